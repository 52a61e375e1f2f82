"""Two plain players for any environment: one that moves at random, and one that never does."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from looprig.agents.agent import AgentKind, Hold, Move, Plan, Reach
from looprig.core.random import Random
from looprig.engine.stage import to_ns
from looprig.engine.task import Settings
from looprig.tasks.environment.hands import grips_of
from looprig.tasks.environment.settings import EnvironmentSettings

_HOLD_S = 0.1, 0.5


class AtRandom:
    """Holds each grip, or each place of the stick, for a moment."""

    def __init__(self, seats: Mapping[int, Any], settings: EnvironmentSettings, seed: int) -> None:
        self._random = {seat: Random(seed, "decisions", seat) for seat in seats}
        self._due_ns = dict.fromkeys(seats, 0)
        self._grips = [(), *grips_of(settings)] if settings.buttons else []
        self._buttons = sorted({button for grip in self._grips for button in grip})

    def watch(
        self, now_ns: int, observe: Callable[[int], Any], pressed: Sequence[int]
    ) -> int | None:
        return min(self._due_ns.values(), default=None)

    def act(self, now_ns: int) -> Plan:
        moves: list[Move] = []
        for seat, random in self._random.items():
            if self._due_ns[seat] > now_ns:
                continue
            self._due_ns[seat] = now_ns + to_ns(random.uniform(*_HOLD_S))
            if self._grips:
                grip = self._grips[random.below(len(self._grips))]
                moves += (Hold(seat, button, button in grip, now_ns) for button in self._buttons)
            else:
                deflection = random.uniform(-1, 1), random.uniform(-1, 1)
                moves.append(Reach(seat, "stick", now_ns, 1000, [deflection]))
        return Plan(moves, min(self._due_ns.values()))


AGENTS = {
    "random": AgentKind(Settings, AtRandom),
    "idle": AgentKind(Settings, lambda _seats, settings, seed: AtRandom({}, settings, seed)),
}
