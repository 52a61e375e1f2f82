"""A trained policy as the player of a seat. What runs it is imported only where it plays."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from looprig.agents.paced import Mind, PacedKind, Rhythm
from looprig.engine.task import Settings, Task
from looprig.experiment.archive import portable

POLICY = "policy"
LARGEST_POLICY_MB = 500
SHORTEST_STEP_S, LONGEST_STEP_S = 0.005, 3600


class PolicyParameters(Settings):
    """`step_s` is the one that it was trained with, if that was not the task's natural one."""

    file: Annotated[str, Field(min_length=1), AfterValidator(portable)]
    step_s: Annotated[float, Field(ge=SHORTEST_STEP_S, le=LONGEST_STEP_S)] | None = None
    greedy: bool = False


def policy_kind(task: type[Task[Any, Any]]) -> PacedKind:
    """It is asked on the beat of an environment's steps."""

    def rhythm(parameters: PolicyParameters) -> Rhythm:
        return Rhythm(parameters.step_s or task.natural_step_s)

    def minds(experiment: Any, seats: Mapping[int, PolicyParameters]) -> dict[int, Mind]:
        return resolve_name("looprig.rl.entry:policy_minds")(experiment, seats)

    return PacedKind(PolicyParameters, minds, rhythm)
