"""The rotation of each trial. A solution is the hand angle that hits: minus the rotation."""

import math
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from typing import Annotated, Self

from pydantic import Field, model_validator

from looprig import ONE_OR_MORE, Settings

MOST_TRIALS = 1_000_000
_HALF = (0, 5, 10, 15, 20, 20, 20, 20, 20, 15, 10, 5)
FORWARD = (*_HALF, *(-angle for angle in _HALF), 0)
BACKWARD = FORWARD[::-1]
CYCLE = (*FORWARD, *[0] * 8, *BACKWARD, *[0] * 8)

_Degrees = Annotated[float, Field(ge=-180, le=180)]


class Block(Settings):
    """`rotation` is repeated until there are `trials`. In a clamp the cursor cannot miss."""

    rotation: Annotated[list[_Degrees], ONE_OR_MORE] = Field(default=[])
    clamp: bool = False
    trials: Annotated[int, Field(ge=1, le=MOST_TRIALS)] | None = None

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if self.clamp == bool(self.rotation):
            raise ValueError("a block needs either a rotation or clamp = true")
        return self

    @property
    def length(self) -> int:
        """How many trials it has."""
        return self.trials or len(self.rotation) or 1


class Schedule(Settings):
    """The paper's cycles of rotations, or the user's own blocks."""

    baseline_trials: int = Field(default=100, ge=0, le=100_000)
    cycles: int = Field(default=20, ge=0, le=10_000)
    schedule: list[Block] = Field(default=[])

    @model_validator(mode="after")
    def _has_one_meaning(self) -> Self:
        if self.schedule and (self.baseline_trials, self.cycles) != (100, 20):
            raise ValueError(
                "a schedule takes the place of baseline_trials and cycles; remove them"
            )
        if not self.baseline_trials + self.cycles:
            raise ValueError("there are no trials; raise baseline_trials or cycles")
        if sum(block.length for block in self.schedule) > MOST_TRIALS:
            raise ValueError(f"the schedule has over {MOST_TRIALS} trials; shorten it")
        return self

    def solutions(self) -> list[float]:
        """NaN is an error clamp."""
        if not self.schedule:
            return [0.0] * self.baseline_trials + [*map(float, CYCLE)] * self.cycles
        return [
            0 - rotation
            for block in self.schedule
            for rotation in islice(cycle(block.rotation or [math.nan]), block.length)
        ]


def run_starts(solutions: Sequence[float], run: Sequence[float]) -> Iterator[int]:
    """Where the trials go through a forward or a backward run."""
    for start in range(len(solutions) - len(run) + 1):
        if solutions[start + 1] == run[1] and tuple(solutions[start : start + len(run)]) == run:
            yield start


def restarts(solutions: Sequence[float]) -> list[bool]:
    """Whether each trial begins the session, or a forward or a backward run."""
    starts = {0, *run_starts(solutions, FORWARD), *run_starts(solutions, BACKWARD)}
    return [trial in starts for trial in range(len(solutions))]
