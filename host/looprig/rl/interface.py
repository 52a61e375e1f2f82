"""What a seat observes and can do, which is the same in training and in a session."""

from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from pkgutil import resolve_name
from typing import Any, Protocol, get_args

from gymnasium.spaces import Space

from looprig.agents.agent import Move
from looprig.engine.declarations import resolved_annotation
from looprig.engine.display.controls import Choice, Control
from looprig.engine.engine import TaskError
from looprig.engine.task import Task, defines
from looprig.experiment.experiment import Experiment
from looprig.offline.checks.blind import play_blindly
from looprig.rl.actions import Actions
from looprig.rl.observations import Observations

_BLIND_STEPS = 5000


class Interface(Protocol):
    """`observation_names` says what each number of an observation is, where that is known."""

    observation_space: Space[Any]
    action_space: Space[Any]
    observation_names: list[str]

    def observation(self, view: Any, /) -> Any:
        """A seat's view, as a member of the observation space."""
        ...

    def moves(self, seat: int, action: Any, time_ns: int, /) -> list[Move]:
        """The moves that an action stands for."""
        ...

    def episode(self, view: Any, /) -> int | None:
        """Changes where a learner would have been reset. With None, it would not be asked."""
        ...


def interfaces_of(experiment: Experiment) -> list[Interface]:
    """One for each seat. Raises InputError for a view that cannot become numbers."""
    seats = range(len(experiment.seats))
    if own := experiment.paradigm.interface:
        return [resolve_name(own)(experiment.paradigm.task, seat) for seat in seats]
    return [_Derived(experiment)] * len(seats)


class _Derived:
    """Follows from a task's declarations. A whole session is one episode."""

    def __init__(self, experiment: Experiment) -> None:
        task, seen = experiment.paradigm.task, cache(lambda: _explore(experiment))
        observations = Observations(_view_type(task), lambda: seen().views)
        actions = Actions(task, seen().controls if defines(task, "on_answer") else {})
        self.observation_space: Space[Any] = observations.space
        self.action_space: Space[Any] = actions.space
        self.observation_names = observations.names
        self.observation, self.moves = observations.of, actions.moves

    def episode(self, view: Any) -> int | None:
        return 0


@dataclass
class _Seen:
    """Of a Choice whose options vary, `controls` has the one with the most."""

    views: list[Any] = field(default_factory=list)
    controls: dict[str, Control] = field(default_factory=dict)


def _explore(experiment: Experiment) -> _Seen:
    """With one seed always, so that the layout depends only on the task and its settings."""
    engine, seen = experiment.with_seed(0).engine(), _Seen()
    with suppress(TaskError):  # an episode will tell, if it comes to that too
        for step in islice(play_blindly(engine), engine.stage.seats + _BLIND_STEPS):
            for seat in range(engine.stage.seats) if step.changed else ():
                seen.views.append(deepcopy(engine.task.observe(seat)))
                for name, control in engine.controls_of(seat).items():
                    seen.controls[name] = max(seen.controls.get(name, control), control, key=_size)
    return seen


def _size(control: Control) -> int:
    return len(control.options) if isinstance(control, Choice) else 0


def _view_type(task: type[Task[Any, Any]]) -> Any:
    method = task.observe if defines(task, "observe") else task.state
    if "return" in method.__annotations__:
        return resolved_annotation(method, "return", method.__annotations__["return"])
    declared = get_args(getattr(task, "__orig_bases__", [Task])[0])
    return declared[1] if len(declared) == 2 else Any
