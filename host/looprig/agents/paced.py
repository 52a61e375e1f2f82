"""Players that are asked at a pace what they want to do: users' agents, and trained policies."""

from collections.abc import Callable, Coroutine, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from msgspec.structs import replace

from looprig.agents.agent import Holds, Move, Plan, Thought
from looprig.core.random import Random
from looprig.engine.stage import to_ns
from looprig.engine.task import Settings


@dataclass(frozen=True, slots=True)
class Verdict:
    """What has come of one decision. Its moves are dated 0 until they are given.

    `latency_s` is how long a simulation takes it to have lasted.
    """

    moves: Sequence[Move] = ()
    notes: dict[str, Any] = field(default_factory=dict)
    latency_s: float = 0


Thinking = Coroutine[Any, Any, Verdict]


class Mind(Protocol):
    """Decides for one seat."""

    def see(self, view: Any, pressed: bool, /) -> None:
        """Takes what the seat observes now, and whether it has just pressed."""
        ...

    def decide(self) -> Verdict | Thinking:
        """From the last that it has seen. A slow one gives a coroutine."""
        ...


@dataclass(frozen=True)
class Rhythm:
    """How often a mind is asked. Only a slow one has `patience_s`, the longest it may think."""

    period_s: float
    jitter: float = 0
    patience_s: float | None = None


@dataclass(frozen=True)
class PacedKind:
    """Such a player, as an experiment file names it. In a live session it has its own process.

    `minds` gets the experiment and the parameters of each seat, and `rhythm` those of one.
    `sources` is the user's code, by file.
    """

    parameters_type: type[Settings]
    minds: Callable[[Any, Mapping[int, Any]], dict[int, Mind]]
    rhythm: Callable[[Any], Rhythm]
    sources: Mapping[str, str] = field(default_factory=dict)


class _Question(NamedTuple):
    was_due_ns: int
    asked_ns: int
    next_due_ns: int


class Pace:
    """When each of some seats is to decide. None is asked again before it has answered."""

    def __init__(self, rhythms: Mapping[int, Rhythm], seed: int, holds: Holds) -> None:
        self.rhythms, self._holds = rhythms, holds
        self._random = {seat: Random(seed, "pace", seat) for seat in rhythms}
        self._due_ns = {
            seat: round(self._random[seat].uniform(0, to_ns(rhythm.period_s)))
            if rhythm.jitter
            else 0
            for seat, rhythm in rhythms.items()
        }
        self._questions: dict[int, _Question] = {}

    @property
    def wake_ns(self) -> int | None:
        """When the next seat is to be asked."""
        return min(self._due_ns.values(), default=None)

    def take_due(self, now_ns: int) -> list[int]:
        """The seats to ask now. Slow thought costs money, and is spared where it moves nothing."""
        asked: list[int] = []
        for seat in sorted(seat for seat, due_ns in self._due_ns.items() if due_ns <= now_ns):
            was_due_ns = self._due_ns[seat] or now_ns  # a first one is due when the agent begins
            self._due_ns[seat] = self._next_ns(seat, now_ns)
            if self.rhythms[seat].patience_s is None or self._holds(seat):
                self._questions[seat] = _Question(was_due_ns, now_ns, self._due_ns.pop(seat))
                asked.append(seat)
        return asked

    def give(self, seat: int, verdict: Verdict, time_ns: int, took_ns: int) -> Iterator[Move]:
        """A seat's moves at the time when it gives them. It sees their effect before its next."""
        rhythm, (was_due_ns, asked_ns, due_ns) = self.rhythms[seat], self._questions.pop(seat)
        if due_ns <= time_ns:
            due_ns = time_ns + 1 if rhythm.jitter else self._next_ns(seat, time_ns)
        self._due_ns[seat] = due_ns
        missed = 0 if rhythm.jitter else (time_ns - was_due_ns) // to_ns(rhythm.period_s)
        if verdict.notes or missed or rhythm.patience_s is not None:
            yield Thought(seat, asked_ns, took_ns, missed, verdict.notes, time_ns)
        for move in verdict.moves:
            yield replace(move, time_ns=time_ns)

    def _next_ns(self, seat: int, now_ns: int) -> int:
        """Without jitter, the beats are multiples of the period, so that delays do not add up."""
        period_ns, jitter = to_ns(self.rhythms[seat].period_s), self.rhythms[seat].jitter
        if not jitter:
            return (now_ns // period_ns + 1) * period_ns
        return now_ns + round(self._random[seat].uniform(1 - jitter, 1 + jitter) * period_ns)


class Paced:
    """Runs minds in this process, on a virtual clock. `finish` waits for a slow one's verdict."""

    def __init__(
        self,
        minds: Mapping[int, Mind],
        pace: Pace,
        finish: Callable[[Thinking, float | None], Verdict],
    ) -> None:
        self._minds, self._pace, self._finish = minds, pace, finish

    def watch(
        self, now_ns: int, observe: Callable[[int], Any], pressed: Sequence[int]
    ) -> int | None:
        for seat, mind in self._minds.items():
            mind.see(observe(seat), seat in pressed)
        return self._pace.wake_ns

    def act(self, now_ns: int) -> Plan:
        actions: list[Move] = []
        for seat in self._pace.take_due(now_ns):
            verdict = self._minds[seat].decide()
            if not isinstance(verdict, Verdict):
                verdict = self._finish(verdict, self._pace.rhythms[seat].patience_s)
            took_ns = to_ns(verdict.latency_s)
            actions += self._pace.give(seat, verdict, now_ns + took_ns, took_ns)
        return Plan(actions, self._pace.wake_ns)
