"""The class that users' agents are made of."""

import inspect
from collections.abc import Awaitable, Mapping
from numbers import Real
from typing import Any, ClassVar

from looprig.agents.paced import Rhythm
from looprig.core.cursor import Point
from looprig.core.random import Random
from looprig.engine.display.controls import Value
from looprig.engine.task import Settings
from looprig.engine.values import UnstorableError, to_stored

Decision = bool | str | Point | Mapping[str, Value | Point] | None
LONGEST_S = 3600


class Agent:
    """Plays one seat. It has its `seat`, its `parameters`, and a `random` stream of its own."""

    period_s: ClassVar[float] = 0.13
    """Between decisions. It is never asked again before it has answered."""
    period_jitter: ClassVar[float] = 0.25
    """The share by which each period may differ. With 0, it keeps a steady rate."""
    latency_s: float = 0
    """How long an `async` decision lasts in a simulation. `decide` may set it each time."""
    patience_s: ClassVar[float] = 60
    """The longest that an `async` decision may really take."""
    _notes_for_the_record: Mapping[str, Any] = {}

    class Parameters(Settings):
        """What an experiment file may give under `parameters`."""

    def __init__(self, seat: int, parameters: Any, random: Random) -> None:
        self.seat = seat
        self.parameters = parameters
        self.random = random

    def see(self, view: Any, pressed: bool, /) -> None:
        """Is shown each change of the task, and told whether its own move was part of it."""

    def decide(self, view: Any, /) -> Decision | Awaitable[Decision]:
        """True presses the seat's first button, a name that one, and (x, y) moves its stick.

        A signal's name gives it a brief 1. A dict holds buttons down with True, lets them go with
        False, and gives the stick, controls, signals and channels values, all by their names.
        None does nothing. If it is `async`, it may take seconds.
        """
        raise NotImplementedError("an agent needs a method decide")

    def note(self, **values: object) -> None:
        """Puts these into the record with the decision that is under way, such as a prompt."""
        try:
            self._notes_for_the_record = {**self._notes_for_the_record, **to_stored(values)}
        except UnstorableError as error:
            raise TypeError(f"note: {error}") from None


def take_notes(agent: Agent) -> dict[str, Any]:
    """Those of the decision that it has just made."""
    notes, agent._notes_for_the_record = agent._notes_for_the_record, {}
    return dict(notes)


def rhythm_of(kind: type[Agent]) -> Rhythm:
    """Raises ValueError, with the attribute that is wrong."""
    is_slow = inspect.iscoroutinefunction(kind.decide)
    check_range("period_s", kind.period_s, 0.005, LONGEST_S)
    check_range("period_jitter", kind.period_jitter, 0, 0.9)
    if is_slow:
        check_range("patience_s", kind.patience_s, 1, LONGEST_S)
    return Rhythm(kind.period_s, kind.period_jitter, kind.patience_s if is_slow else None)


def check_range(name: str, value: object, low: float, high: float) -> None:
    """Raises ValueError."""
    if not (isinstance(value, Real) and low <= float(value) <= high):
        raise ValueError(f"{name} must be from {low} to {high}, not {value!r}")
