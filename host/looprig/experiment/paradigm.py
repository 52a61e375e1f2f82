"""A task with all that ships beside it, and how it is found."""

import hashlib
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.metadata import entry_points
from importlib.resources import files
from pathlib import Path
from typing import Any, Self, cast

from looprig.agents.agent import AgentKind
from looprig.engine.declarations import declare_table
from looprig.engine.task import Settings, Task
from looprig.errors import InputError, choices
from looprig.experiment.own.own_code import is_own, load_own
from looprig.experiment.own.task_checks import check_task
from looprig.tables.columns import Table

_ENTRY_POINTS = "looprig.tasks"
ENVIRONMENT = "environment"
"""The task that plays an environment of Gymnasium or PettingZoo."""


@dataclass(frozen=True)
class Paradigm:
    """The first of `agents` stands in for people. `template` and `demo` are experiment files.

    In `demo`, the board named `virtual` is given a virtual board whose buttons press themselves.
    `endless` are settings with which one trial begins at once, never ends, and changes its state at
    every press: the latency harness plays that. `science` is "module:name" of its `Science`,
    which a live session never imports. The task that `is_main` is the commands' default.
    `sources` is the code of a user's own task, by file. Where a task's seats and controls depend on
    its settings, `task_for` makes the class for them. `interface` is "module:name" of what a
    learner observes and does, if that does not follow from the task's declarations. A record
    that is older than one of the task's settings replays with its value in `former_settings`.
    """

    task: type[Task[Any, Any]]
    agents: Mapping[str, AgentKind]
    template: str = ""
    demo: str = ""
    endless: Mapping[str, Any] = field(default_factory=dict)
    science: str | None = None
    is_main: bool = False
    sources: Mapping[str, str] = field(default_factory=dict)
    task_for: Callable[[type[Task[Any, Any]], Any], type[Task[Any, Any]]] | None = None
    interface: str | None = None
    former_settings: Mapping[str, Any] = field(default_factory=dict)
    why_replays_differ: str = "the task must take time and chance from its stage alone"

    @classmethod
    def in_package(
        cls, name: str, task: type[Task[Any, Any]], agents: Mapping[str, AgentKind], **more: Any
    ) -> Self:
        """With the template.toml, demo.toml and science of the package of that name."""
        template, demo = (
            files(name).joinpath(file).read_text(encoding="utf-8")
            for file in ("template.toml", "demo.toml")
        )
        return cls(
            task, agents, template, demo, science=f"{name}.science.declaration:SCIENCE", **more
        )

    def with_settings(self, settings: Settings) -> Self:
        """Raises PlaceError for settings that do not fit the task."""
        return replace(self, task=self.task_for(self.task, settings)) if self.task_for else self

    @cached_property
    def tables(self) -> dict[str, Table]:
        """The declarations of the task's own tables."""
        return {name: declare_table(name, row) for name, row in self.task.tables.items()}

    @property
    def first_agent(self) -> str | None:
        """The name of the agent that plays where none is named, if the task has any."""
        return next(iter(self.agents), None)

    @property
    def source(self) -> str:
        """The code of the rules."""
        texts = [self.sources[name] for name in sorted(self.sources)]
        return "\0".join(texts) or inspect.getsource(inspect.getmodule(self.task) or self.task)

    @property
    def fingerprint(self) -> str:
        """Changes when the source of the rules does."""
        return hashlib.sha256(self.source.encode()).hexdigest()


def installed_tasks() -> list[str]:
    """The names of the tasks that installed packages offer."""
    return [entry.name for entry in entry_points(group=_ENTRY_POINTS)]


def main_task() -> str:
    """The name of the task that commands use by default."""
    return next(name for name in installed_tasks() if find_paradigm(name).is_main)


def find_paradigm(name: str, folder: Path | None = None) -> Paradigm:
    """A user's own task is loaded only if a `folder` says where to look for it."""
    for entry in entry_points(group=_ENTRY_POINTS, name=name):
        return entry.load()
    if not is_own(name):
        raise InputError(f"no task {name!r} is installed; {choices(name, installed_tasks())}")
    if folder is None:
        raise InputError(f"{name} is somebody's own code; to run it, add --task {name}")
    own, sources = load_own(name, folder)
    if isinstance(own, type) and issubclass(own, Task):
        own = Paradigm(own, {})
    elif inspect.isfunction(own) or (hasattr(own, "reset") and hasattr(own, "step")):
        plain, make = find_paradigm(ENVIRONMENT), cast(Callable[..., Any], own)
        own = replace(plain, task=type("Own", (plain.task,), {"make": staticmethod(make)}))
    if not isinstance(own, Paradigm):
        raise InputError(f"{name} must be a subclass of looprig.Task, or make an environment")
    check_task(name, own.task)
    return replace(own, sources=sources)
