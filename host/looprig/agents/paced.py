"""The simple way to write an agent: it is asked at a steady pace what it wants to do."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, ClassVar

from looprig.agents.agent import Move, Plan, Reach, Supply
from looprig.core.cursor import Point
from looprig.core.random import Random
from looprig.engine.controls import Value, is_value
from looprig.engine.plain import to_plain
from looprig.engine.stage import to_ns
from looprig.engine.task import Answer, Press, Settings, Task, defines

Decision = bool | str | Point | Mapping[str, Value] | None
_JITTER = 0.25


class Agent:
    """Plays one seat. It has its `seat`, its `parameters`, and a `random` stream of its own."""

    period_s: ClassVar[float] = 0.13
    """Between decisions, give or take a quarter."""

    class Parameters(Settings):
        """What an experiment file may give under `parameters`."""

    def __init__(self, seat: int, parameters: Any, random: Random) -> None:
        self.seat = seat
        self.parameters = parameters
        self.random = random

    def see(self, view: Any, pressed: bool, /) -> None:
        """Is shown each change of the task, and told whether its own move was part of it."""

    def decide(self, view: Any, /) -> Decision:
        """True presses the seat's first button, a name that one, and (x, y) moves its stick.

        A signal's name gives it a brief 1. A dict gives controls, signals and channels values by
        their names. None does nothing.
        """
        raise NotImplementedError("an agent needs a method decide")


class Pace:
    """When each of some seats is to decide."""

    def __init__(self, period_s: float, seats: Sequence[int], seed: int) -> None:
        self._period_ns = to_ns(period_s)
        self._random = {seat: Random(seed, "pace", seat) for seat in seats}
        self._due_ns = {
            seat: round(it.uniform(0, self._period_ns)) for seat, it in self._random.items()
        }

    @property
    def wake_ns(self) -> int:
        return min(self._due_ns.values())

    def take_due(self, now_ns: int) -> list[int]:
        due = [seat for seat, due_ns in self._due_ns.items() if due_ns <= now_ns]
        for seat in due:
            stretch = self._random[seat].uniform(1 - _JITTER, 1 + _JITTER)
            self._due_ns[seat] = now_ns + round(stretch * self._period_ns)
        return due


class Minds:
    """A user's agents, one for each seat, with the last that each has seen."""

    def __init__(
        self, kind: type[Agent], task: type[Task[Any, Any]], seats: Mapping[int, Any], seed: int
    ) -> None:
        self._task, self._takes_answers = task, defines(task, "on_answer")
        self._supplied = {*task.signals, *task.channels}
        self._agents = {
            seat: kind(seat, it, Random(seed, "decisions", seat)) for seat, it in seats.items()
        }
        self._views: Mapping[int, Any] = {}

    def see(self, views: Mapping[int, Any], pressed: Sequence[int]) -> None:
        self._views = views
        for seat, agent in self._agents.items():
            agent.see(views[seat], seat in pressed)

    def decide(self, seats: Sequence[int], now_ns: int) -> Iterator[Move]:
        buttons, stick = self._task.buttons, self._task.stick
        for seat in seats:
            decision = self._agents[seat].decide(self._views[seat])
            if isinstance(decision, Mapping) and (self._takes_answers or self._supplied):
                yield from self._named(seat, decision, now_ns)
            elif isinstance(decision, str) and decision in self._task.signals:
                yield from (Supply(seat, decision, value, now_ns) for value in (1, 0))
            elif isinstance(decision, tuple | list) and stick and all(map(math.isfinite, decision)):
                x, y = decision
                yield Reach(seat, stick, now_ns, 1000, [(float(x), float(y))])
            elif decision in buttons or (decision == True and buttons):  # noqa: E712 - NumPy's too
                yield Press(seat, decision if isinstance(decision, str) else buttons[0], now_ns)
            elif decision:
                forms = {
                    "(x, y)": stick,
                    "a dict": self._takes_answers or self._supplied,
                    "None": True,
                }
                allowed = [
                    *map(repr, (*buttons, *self._task.signals)),
                    *(form for form in forms if forms[form]),
                ]
                raise ValueError(f"decide gave {decision!r}, and not {' or '.join(allowed)}")

    def _named(self, seat: int, values: Mapping[str, Value], now_ns: int) -> Iterator[Move]:
        for name, value in to_plain(dict(values)).items():
            if name in self._supplied:
                is_number = isinstance(value, int | float) and math.isfinite(value)
                if not is_number or (name in self._task.signals and value not in (0, 1)):
                    raise ValueError(
                        f"decide gave {name!r}: {value!r}, which that input cannot have"
                    )
                yield Supply(seat, name, float(value), now_ns)
            elif self._takes_answers and isinstance(name, str) and is_value(value):
                yield Answer(seat, name, value, now_ns)
            else:
                raise ValueError(f"decide gave {name!r}: {value!r}, which no control can take")


class Paced:
    """Runs a user's agents in this process."""

    def __init__(
        self, kind: type[Agent], task: type[Task[Any, Any]], seats: Mapping[int, Any], seed: int
    ) -> None:
        self._seats = list(seats)
        self._minds = Minds(kind, task, seats, seed)
        self._pace = Pace(kind.period_s, self._seats, seed)

    def watch(self, now_ns: int, observe: Callable[[int], Any], pressed: Sequence[int]) -> int:
        self._minds.see({seat: observe(seat) for seat in self._seats}, pressed)
        return self._pace.wake_ns

    def act(self, now_ns: int) -> Plan:
        actions = list(self._minds.decide(self._pace.take_due(now_ns), now_ns))
        return Plan(actions, self._pace.wake_ns)
