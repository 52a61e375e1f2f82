"""The interface of a model player. Its times are task time, which stops in a pause."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from msgspec import Struct

from looprig.core.cursor import Point
from looprig.engine.task import Answer, Press, Settings

V_contra = TypeVar("V_contra", contravariant=True)


class Hold(Struct, frozen=True):
    """A button or a signal is to be down or up from now on. If it already is, nothing happens."""

    seat: int
    control: str
    is_down: bool
    time_ns: int


class Reach(Struct, frozen=True):
    """A movement of a seat's stick: deflections at a steady interval, the first at `time_ns`."""

    seat: int
    control: str
    time_ns: int
    interval_us: int
    deflections: Sequence[Point]


class Pick(Struct, frozen=True):
    """An answer by its `place` on the control: an option's number, or a share of a slider."""

    seat: int
    name: str
    place: float
    time_ns: int


class Supply(Struct, frozen=True):
    """A value of one of the task's signals or channels. A script has no `seat`."""

    seat: int | None
    name: str
    value: float
    time_ns: int


class Thought(Struct, frozen=True):
    """Only for the record: how long a decision took, and what the agent noted of it."""

    seat: int
    asked_ns: int
    took_ns: int
    missed_steps: int
    notes: dict[str, Any]
    time_ns: int


Move = Press | Hold | Reach | Answer | Pick | Supply | Thought
Holds = Callable[[int], bool]
"""Tells whether an agent holds a seat now. A stand-in mostly does not."""


class Plan(Struct, frozen=True):
    """Actions, each with its own time, and when to ask for more; None waits for the screen."""

    actions: Sequence[Move] = ()
    wake_ns: int | None = None


class Actor(Protocol[V_contra]):
    """Plays one or more seats."""

    def watch(
        self, now_ns: int, observe: Callable[[int], V_contra], pressed: Sequence[int], /
    ) -> int | None:
        """Sees the task after each change, and returns when it wants to act.

        `pressed` lists those of its seats whose presses or answers were part of the change. It
        should learn from these and not from its plans: then it can learn along a record, or beside
        a person.
        """
        ...

    def act(self, now_ns: int, /) -> Plan:
        """Decides what is due at this time."""
        ...


@dataclass(frozen=True)
class AgentKind:
    """A model that comes with a task, and that an experiment file can name.

    `create` gets the parameters of each seat that the model plays, the settings and the seed.
    """

    parameters_type: type[Settings]
    create: Callable[[Mapping[int, Any], Any, int], Actor[Any]]
