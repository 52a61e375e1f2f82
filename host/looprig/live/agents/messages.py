"""What a session and the process of its agents say to each other."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from looprig.agents.paced import Verdict


@dataclass(frozen=True)
class Begin:
    """The agents are to be made anew. `life` counts how often they have been."""

    life: int


@dataclass(frozen=True)
class See:
    """What each seat observes now, and which seats have just pressed."""

    views: Mapping[int, Any]
    pressed: Sequence[int]


@dataclass(frozen=True)
class Decide:
    """Without any seats, it asks whether the process is ready."""

    seats: Sequence[int]


@dataclass(frozen=True)
class Verdicts:
    """The answer to a Decide, or for slow agents a part of it."""

    life: int
    by_seat: Mapping[int, Verdict]


@dataclass(frozen=True)
class Failure:
    """An agent has raised an error, or cannot be loaded."""

    reason: str


Request = Begin | See | Decide
Reply = Verdicts | Failure
