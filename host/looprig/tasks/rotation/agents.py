"""The rotation task's model players: trial-level models, with an arm that makes smooth reaches."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, Literal

from pydantic import Field

from looprig.agents.agent import AgentKind, Plan, Reach
from looprig.core.cursor import Point
from looprig.core.rotation import Learner, Sampler
from looprig.engine.task import Settings
from looprig.tasks.rotation.rules import RotationSettings
from looprig.tasks.rotation.schedule import restarts
from looprig.tasks.rotation.view import FULL_DEFLECTION_CM, START_CM, View, angle_deg

_REACH_CM, _REACH_MS, _REACTION_MS = 16.5, 500, 250
_GLANCE_MS = 112  # by then the cursor has left the start, and shows how it is turned
_RETURN_SAMPLES, _RETURN_INTERVAL_US = 32, 10_000

_Share = Annotated[float, Field(ge=0, le=1)]
_Noise = Annotated[float, Field(ge=0, le=90)]


class Metropolis(Settings):
    """The parameters of a player that samples its angle by Metropolis-Hastings."""

    beta: float = Field(default=1, ge=0, le=100)
    width: float = Field(default=1, ge=0.01, le=180)
    step: _Noise = 5
    start: Literal["exact", "literal"] = "exact"

    def model(self, seed: int) -> Sampler:
        """The C core's player with these parameters."""
        fields = self.model_dump(exclude={"start"})
        return Sampler({**fields, "starts_literally": self.start == "literal"}, seed)


class StateSpace(Settings):
    """The parameters that all state-space learners have."""

    execution_noise: _Noise = 3
    planning_noise: _Noise = 0.6
    correction: float = Field(default=0, ge=0, lt=1)
    bias: float = Field(default=0, ge=-90, le=90)

    def model(self, seed: int) -> Learner:
        """The C core's player with these parameters."""
        return Learner(as_states(self.model_dump()), seed)


class OneState(StateSpace):
    """A learner with one state."""

    retention: _Share = 0.98
    learning_rate: _Share = 0.14


class Default(OneState):
    """A one-state learner that learns quickly, and corrects within a reach."""

    learning_rate: _Share = 0.3
    planning_noise: _Noise = 1
    correction: float = Field(default=0.3, ge=0, lt=1)


class TwoState(StateSpace):
    """A learner with a fast and a slow state."""

    fast_retention: _Share = 0.556
    fast_learning_rate: _Share = 0.213
    slow_retention: _Share = 0.985
    slow_learning_rate: _Share = 0.097
    execution_noise: _Noise = 1
    planning_noise: _Noise = 1.3


def as_states(parameters: Mapping[str, float]) -> dict[str, Any]:
    """As the core takes them: the rates in a list, with an entry for each state."""
    fields = {name: parameters[name] for name in StateSpace.model_fields}
    for rate in ("retention", "learning_rate"):
        names = (rate, f"fast_{rate}", f"slow_{rate}")
        fields |= {rate: [parameters[name] for name in names if name in parameters]}
    return fields


class Arm:
    """Sets out along its model's angle, sees how the cursor is turned, and ends at its response."""

    def __init__(
        self, seats: Mapping[int, Metropolis | StateSpace], settings: RotationSettings, seed: int
    ) -> None:
        self._model = seats[0].model(seed)
        self._restarts = restarts(settings.solutions())
        self._view = View("waiting", 0, None, False, None)
        self._answered, self._response = -1, 0.0
        self._busy_ns = 0

    def watch(
        self, now_ns: int, observe: Callable[[int], View], pressed: Sequence[int]
    ) -> int | None:
        view = self._view = observe(0)
        is_under_way = view.phase in ("reach", "feedback") and view.trial > self._answered
        if is_under_way and view.hand and view.cursor and math.hypot(*view.hand) > START_CM:
            solution = math.remainder(angle_deg(view.hand) - angle_deg(view.cursor), 360)
            (self._response,) = self._model.respond([solution], [self._restarts[view.trial]])
            self._answered = view.trial
        return max(now_ns, self._busy_ns) if view.phase in ("return", "reach") else None

    def act(self, now_ns: int) -> Plan:
        view, interval_us, time_ns = self._view, 1000, now_ns
        if view.phase == "return":
            x, y = view.hand or (0, 0)
            shares = (1 - _smooth((n + 1) / _RETURN_SAMPLES) for n in range(_RETURN_SAMPLES))
            path, interval_us = [(x * share, y * share) for share in shares], _RETURN_INTERVAL_US
        elif view.trial > self._answered or math.hypot(*view.hand or (0, 0)) <= START_CM:
            path = _line(self._model.angle, range(_GLANCE_MS))
            time_ns = now_ns + _REACTION_MS * 10**6
        else:
            path = _line(self._response, range(_GLANCE_MS, _REACH_MS + 1))
        self._busy_ns = time_ns + len(path) * interval_us * 1000
        deflections = [(x / FULL_DEFLECTION_CM, y / FULL_DEFLECTION_CM) for x, y in path]
        return Plan([Reach(0, "stick", time_ns, interval_us, deflections)], self._busy_ns)


def _smooth(share: float) -> float:
    """The path of least jerk (Flash and Hogan 1985), from 0 to 1."""
    return share**3 * (10 - 15 * share + 6 * share**2)


def _line(angle: float, times_ms: range) -> list[Point]:
    x, y = -math.sin(math.radians(angle)), math.cos(math.radians(angle))
    distances_cm = (_REACH_CM * _smooth(time_ms / _REACH_MS) for time_ms in times_ms)
    return [(x * distance_cm, y * distance_cm) for distance_cm in distances_cm]


AGENTS = {
    "default": AgentKind(Default, Arm),
    "one-state": AgentKind(OneState, Arm),
    "two-state": AgentKind(TwoState, Arm),
    "metropolis": AgentKind(Metropolis, Arm),
}
