"""What the parts of a live session have in common, and how they reach the session."""

import asyncio
from collections.abc import Coroutine, Iterable, Sequence
from typing import Any, ClassVar, Protocol

from msgspec import Struct

from looprig.engine.inputs import Input
from looprig.engine.rig import Drive
from looprig.engine.stage import Event
from looprig.record.format.entries import Entry
from looprig.session.events import SessionEvent
from looprig.session.facts import CommandGiven

WARNING_LASTS_NS = 30_000_000_000
"""For how long a trouble that has passed is still shown."""

Job = Coroutine[Any, Any, Any]


class Health(Struct, frozen=True):
    """A row of the console's table. If something is wrong it has a `cure`, and `text` says what."""

    name: str
    text: str
    cure: str = ""


class Marked(Struct, frozen=True):
    """The events of one step of the task, and what it asks of outputs. They precede the step."""

    events: Sequence[Event]
    drives: Sequence[Drive] = ()


class Foreseen(Struct, frozen=True):
    """A slide has been drawn. Its mark will be this event, once the screen has shown it."""

    event: Event


class Published(Struct, frozen=True):
    """The task has run, and the newest state has this number."""

    seq: int


class Inbox(Protocol):
    """A component's way into the session. `received_ns` is when a board's last bytes came."""

    received_ns: int

    def apply(self, input: Input) -> None:
        """Gives the engine an input."""

    def tell(self, event: SessionEvent) -> None:
        """Gives the session an event. Raises InputError for a command that it refuses."""

    def rouse(self, source: str) -> None:
        """Lets this agent act now."""

    def record(self, entry: Entry) -> None:
        """Writes an entry to the record without passing it through the engine, and announces it."""

    def announce(self, message: object) -> None:
        """Hands a message to the components that take its type."""

    def spawn(self, job: Job) -> asyncio.Task[Any]:
        """Runs a job until the session is closed. What it raises ends the task."""
        ...

    def fail(self, error: Exception) -> None:
        """Ends the task for this error."""


class Component:
    """A part of a live session that does I/O. It overrides only what it needs.

    `takes` are the types that `take` gets: the engine's steps and their events, the session's
    effects, and what other components record or announce.
    """

    takes: ClassVar[tuple[type, ...]] = ()

    async def start(self) -> None:
        """Called once, before the session opens."""

    def take(self, message: Any) -> None:
        """Must not block, since the next press waits for it."""

    def objection(self, given: CommandGiven) -> str | None:
        """Why the operator's command cannot be carried out, if only this component can know."""
        return None

    def health(self) -> Iterable[Health]:
        """Of what is present. The session itself accounts for what is absent."""
        return ()

    async def close(self, end_ns: int) -> None:
        """Hands in what happened up to the end. Also called if it has not been started."""
