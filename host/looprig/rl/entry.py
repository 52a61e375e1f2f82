"""The ways into the environments. They can be imported without the extra `rl`."""

from collections.abc import Iterable
from os import PathLike
from typing import TYPE_CHECKING, Any

from looprig.errors import needing_extra

if TYPE_CHECKING:
    from looprig.agents.paced import Mind
    from looprig.rl.environments import ParallelEnvironment, SingleEnvironment


def parallel_env(
    path: str | PathLike[str], seats: Iterable[int] | None = None, step_s: float | None = None
) -> "ParallelEnvironment":
    """An experiment file as an environment of PettingZoo. Raises InputError if it cannot be one.

    Learners take the `seats`, by default all. The file's agents or its stand-in play the others.
    A step lasts `step_s`, by default the task's `natural_step_s`.
    """
    with needing_extra("rl", "an environment"):
        from looprig.rl.environments import open_parallel
    return open_parallel(path, seats, step_s)


def gym_env(
    path: str | PathLike[str], seat: int = 0, step_s: float | None = None
) -> "SingleEnvironment":
    """One seat of an experiment file as an environment of Gymnasium. See `parallel_env`."""
    parallel = parallel_env(path, [seat], step_s)
    from looprig.rl.environments import SingleEnvironment

    return SingleEnvironment(parallel)


def policy_minds(experiment: Any, seats: Any) -> "dict[int, Mind]":
    """The trained policies of some seats, by their parameters."""
    with needing_extra("rl", "a policy"):
        from looprig.rl.policy import policies
    return dict(policies(experiment, seats))
