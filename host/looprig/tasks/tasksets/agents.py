"""The model players of the task-set experiment. Their defaults are the paper's fits to people."""

from array import array
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Annotated

from pydantic import Field

from looprig.agents.agent import AgentKind, Plan
from looprig.core.random import Random
from looprig.core.tasksets import CHOOSE, MOST_MONITORED, Mind
from looprig.engine.stage import to_ns
from looprig.engine.task import Press, Settings
from looprig.tasks.tasksets.rules import TaskSets, TaskSetsSettings
from looprig.tasks.tasksets.schedule import draw_trials
from looprig.tasks.tasksets.view import View

_MOST_TRIALS = 2250
_RESPONSE_SHARES = 0.25, 0.55  # of the deadline
_Share = Annotated[float, Field(ge=0, le=1)]
_Beta = Annotated[float, Field(ge=0, le=500)]
_Capacity = Annotated[int, Field(ge=1, le=MOST_MONITORED)]


class Learning(Settings):
    """The parameters that all four models have."""

    learning_rate: _Share = 0.41
    inverse_temperature: _Beta = 32
    lapse: _Share = 0.01
    colour_learning_rate: _Share = 0.006


class Monitoring(Learning):
    """Those of the models that keep several task sets, and judge which one holds."""

    capacity: _Capacity = 3
    volatility: _Share = 0.03
    colour_volatility: _Share = 0.55


class Probe(Monitoring):
    """Of PROBE, which tries out a new set whenever no old one is reliable."""

    recollection_entropy: _Share = 0.72
    confirmation_bias: _Share = 0.74


class Max(Probe):
    """Of MAX, which keeps every set that it makes."""

    capacity: _Capacity = 1


class Forget(Monitoring):
    """Of FORGET, which has a fixed number of sets that fade while they are not reliable."""

    capacity: _Capacity = 2
    decay: _Share = 0.14
    second_inverse_temperature: _Beta = 10


class Reinforcement(Learning):
    """Of plain reinforcement learning, which has no sets."""

    second_inverse_temperature: _Beta = 10
    colour_weight: _Share = 0.5


class Player:
    """It guesses in the closing test. Before a second day of colours, it plays the first unseen."""

    def __init__(
        self, model: str, seats: Mapping[int, Learning], settings: TaskSetsSettings, seed: int
    ) -> None:
        self._mind = Mind(model, seats[0].model_dump(), _MOST_TRIALS, seed)
        self._random, self._deadline_s = Random(seed, "responses"), settings.deadline_s
        self._digits = {day.number: day.digits for day in settings.whole}
        self._view = self._seen = View("waiting", -1, settings.days[0].number)
        self._wake_ns: int | None = None
        if settings.days[0].kind == "transfer":
            first_day = (
                (
                    0,
                    trial.digit - 1,
                    (trial.colour or 0) - 1,
                    CHOOSE,
                    0,
                    trial.correct_button - 1,
                    trial.trap,
                )
                for trial in draw_trials(settings, settings.whole[:1], seed)
            )
            self._mind.run(array("i", [value for trial in first_day for value in trial]))

    def watch(
        self, now_ns: int, observe: Callable[[int], View], pressed: Sequence[int]
    ) -> int | None:
        before, view = self._view, observe(0)
        self._view = view
        if view == before:
            return self._wake_ns
        if view.phase == "digit" and view.digit and view.trial != self._seen.trial:
            if view.day != self._seen.day and view.colour is None:
                self._mind.reset()  # the other day has other digits
            self._mind.see(self._digits[view.day].index(view.digit), (view.colour or 0) - 1)
            self._seen = view
        elif view.phase == "feedback" and view.button:
            self._mind.learn(view.button - 1, bool(view.positive))
        self._wake_ns = None
        if view.phase in ("digit", "question"):
            self._wake_ns = now_ns + to_ns(
                self._deadline_s * self._random.uniform(*_RESPONSE_SHARES)
            )
        return self._wake_ns

    def act(self, now_ns: int) -> Plan:
        self._wake_ns = None
        button = self._random.below(4) if self._view.question else self._mind.choose()
        return Plan([Press(0, TaskSets.buttons[button], now_ns)])


PARAMETERS = {"probe": Probe, "max": Max, "forget": Forget, "rl": Reinforcement}
AGENTS = {name: AgentKind(kind, partial(Player, name)) for name, kind in PARAMETERS.items()}
