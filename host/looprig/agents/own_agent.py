"""The class that users' agents are made of, and the moves that their decisions stand for."""

import inspect
import math
from collections.abc import Awaitable, Iterator, Mapping
from numbers import Real
from typing import Any, ClassVar

from looprig.agents.agent import Hold, Move, Reach, Supply
from looprig.agents.paced import Rhythm, Thinking, Verdict
from looprig.core.cursor import Point
from looprig.core.random import Random
from looprig.engine.controls import Value, is_value
from looprig.engine.plain import to_plain
from looprig.engine.task import Answer, Press, Settings, Task, defines, heeds_releases
from looprig.engine.values import UnstorableError, to_stored

Decision = bool | str | Point | Mapping[str, Value | Point] | None
_LONGEST_S = 3600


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


def rhythm_of(kind: type[Agent]) -> Rhythm:
    """Raises ValueError, with the attribute that is wrong."""
    is_slow = inspect.iscoroutinefunction(kind.decide)
    _check_range("period_s", kind.period_s, 0.005, _LONGEST_S)
    _check_range("period_jitter", kind.period_jitter, 0, 0.9)
    if is_slow:
        _check_range("patience_s", kind.patience_s, 1, _LONGEST_S)
    return Rhythm(kind.period_s, kind.period_jitter, kind.patience_s if is_slow else None)


def _check_range(name: str, value: object, low: float, high: float) -> None:
    if not (isinstance(value, Real) and low <= float(value) <= high):
        raise ValueError(f"{name} must be from {low} to {high}, not {value!r}")


class OwnMind:
    """A user's agent, with the last that it has seen."""

    def __init__(self, agent: Agent, seat: int, task: type[Task[Any, Any]]) -> None:
        self._agent, self._seat, self._task = agent, seat, task
        self._is_slow = inspect.iscoroutinefunction(agent.decide)
        self._takes_answers = defines(task, "on_answer")
        self._view: Any = None

    def see(self, view: Any, pressed: bool) -> None:
        self._view = view
        self._agent.see(view, pressed)

    def decide(self) -> Verdict | Thinking:
        if self._is_slow:
            return self._think(self._agent.decide(self._view))
        return self._verdict(self._agent.decide(self._view), latency_s=0)

    async def _think(self, deciding: Any) -> Verdict:
        decision = await deciding
        _check_range("latency_s", self._agent.latency_s, 0, _LONGEST_S)
        return self._verdict(decision, self._agent.latency_s)

    def _verdict(self, decision: Any, latency_s: float) -> Verdict:
        notes, self._agent._notes_for_the_record = self._agent._notes_for_the_record, {}
        return Verdict(list(self._moves(decision)), dict(notes), latency_s)

    def _moves(self, decision: Any) -> Iterator[Move]:
        task, seat = self._task, self._seat
        if isinstance(decision, Mapping):
            for name, value in to_plain(dict(decision)).items():
                yield self._named_move(name, value)
        elif isinstance(decision, str) and decision in task.signals:
            yield from (Supply(seat, decision, value, 0) for value in (1, 0))
        elif task.stick and _is_deflection(decision):
            yield self._named_move(task.stick, decision)
        elif decision in task.buttons or (decision == True and task.buttons):  # noqa: E712 - NumPy's too
            button = decision if isinstance(decision, str) else task.buttons[0]
            if heeds_releases(task):
                yield from (Hold(seat, button, is_down, 0) for is_down in (True, False))
            else:
                yield Press(seat, button, 0)
        elif decision:
            names = [repr(name) for name in (*task.buttons, *task.signals)]
            allowed = [*names, *(["(x, y)"] if task.stick else []), "a dict", "None"]
            raise ValueError(f"decide gave {decision!r}, and not {' or '.join(allowed)}")

    def _named_move(self, name: object, value: Any) -> Move:
        task, seat = self._task, self._seat
        if isinstance(name, str):
            if name in task.signals or name in task.channels:
                is_number = isinstance(value, int | float) and math.isfinite(value)
                if is_number and (name in task.channels or value in (0, 1)):
                    return Supply(seat, name, float(value), 0)
            elif name in task.buttons and value in (True, False):
                return Hold(seat, name, bool(value), 0)
            elif name == task.stick and _is_deflection(value):
                return Reach(seat, name, 0, 1000, [(float(value[0]), float(value[1]))])
            elif self._takes_answers and is_value(value):
                return Answer(seat, name, value, 0)
        raise ValueError(f"decide gave {name!r}: {value!r}, which no control or input can take")


def _is_deflection(value: Any) -> bool:
    return (
        isinstance(value, tuple | list)
        and len(value) == 2
        and all(isinstance(axis, Real) and math.isfinite(axis) for axis in value)
    )
