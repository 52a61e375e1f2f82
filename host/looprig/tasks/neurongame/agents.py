"""The NeuronGame's model players, with the pace and the sight of people, or in lockstep."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Annotated

from pydantic import Field

from looprig.agents.agent import AgentKind, Plan
from looprig.core.neurongame import Group
from looprig.engine.task import Press, Settings
from looprig.tasks.neurongame.rules import GameSettings, NeuronGame
from looprig.tasks.neurongame.score import TICK_NS
from looprig.tasks.neurongame.view import View

_JITTER = 0.25
SIGHT_DELAY_NS = 200_000_000
_Gain = Annotated[float, Field(ge=0, le=1_000_000)]


class Parameters(Settings):
    """In the paper's symbols: rho, beta 1, beta 2, beta 3 and G."""

    gain: _Gain
    learn_probability: float = Field(default=1, ge=0, le=1)
    least_exploration: float = Field(default=0.05, ge=0, le=1)
    noise_variance: float = Field(default=0.1, ge=0, le=1000)
    gate: float = Field(default=0.3878, ge=0, le=1)


class BayesParameters(Parameters):
    """Of the model that presses by the expected utility."""

    gain: _Gain = 4.7


class ThompsonParameters(Parameters):
    """Of the model that presses by one draw from its belief."""

    gain: _Gain = 5


class PerceptronParameters(Parameters):
    """Of the model that learns only from presses that did not help."""

    gain: _Gain = 4
    learning_rate: float = Field(default=1.9e-4, ge=0, le=1)


class SarsaParameters(Parameters):
    """In the paper's symbols: alpha, gamma and lambda."""

    gain: _Gain = 4
    learning_rate: float = Field(default=5.7e-4, ge=0, le=1)
    discount: float = Field(default=0.5, ge=0, le=1)
    trace_decay: float = Field(default=0.5, ge=0, le=1)


class Units:
    """Independent players of one model. They all see one screen, so they share one agent."""

    def __init__(
        self, model: str, seats: Mapping[int, Parameters], settings: GameSettings, seed: int
    ) -> None:
        is_live = settings.timing == "live"
        self._any_seat = min(seats)
        self._group = Group(
            model,
            {seat: parameters.model_dump() for seat, parameters in seats.items()},
            seed,
            period_ns=TICK_NS,
            jitter=_JITTER if is_live else 0,
            delay_ns=SIGHT_DELAY_NS if is_live else 0,
        )

    def watch(
        self, now_ns: int, observe: Callable[[int], View], pressed: Sequence[int]
    ) -> int | None:
        view = observe(self._any_seat)
        playing = view.phase == "trial"
        self._group.watch(
            now_ns, view.batch, view.trial, playing, view.cursor, view.target, pressed
        )
        return self._group.wake_ns

    def act(self, now_ns: int) -> Plan:
        (button,) = NeuronGame.buttons
        presses = [Press(seat, button, time_ns) for seat, time_ns in self._group.decide(now_ns)]
        return Plan(presses, self._group.wake_ns)


AGENTS = {
    "thompson": AgentKind(ThompsonParameters, partial(Units, "thompson")),
    "bayes": AgentKind(BayesParameters, partial(Units, "bayes")),
    "sarsa": AgentKind(SarsaParameters, partial(Units, "sarsa")),
    "perceptron": AgentKind(PerceptronParameters, partial(Units, "perceptron")),
}
