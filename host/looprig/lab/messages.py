"""What the lab's page is told, and what it can ask."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from looprig.live.web.console_messages import Reply
from looprig.live.web.messages import Message

RigCommand = Literal["start", "stop", "resume"]
RigState = Literal["idle", "starting", "running", "stopping", "silent", "ended", "failed"]
BUSY: tuple[RigState, ...] = ("starting", "running", "stopping", "silent")


class RigRequest(Struct, frozen=True):
    """Its Reply has the same `id`. A resumption takes no other `subject` than its session's."""

    computer: str
    rig: str
    command: RigCommand
    subject: Annotated[str, Meta(max_length=256)] = ""
    id: int = 0


class RigCard(Struct, frozen=True):
    """One rig. `commands` are those that it takes now. Its `console_url` stays on its computer."""

    name: str
    experiment: str
    subject: str
    state: RigState
    headline: str
    troubles: list[str]
    trials: int
    played_s: float
    liquid: str
    progress: dict[str, str]
    record: str
    memory_mb: int
    processor_percent: float
    commands: list[RigCommand]
    console_url: str = ""


class Computer(Struct, frozen=True):
    """A `trouble` says why its rigs may not be as they are shown."""

    name: str
    rigs: list[RigCard]
    trouble: str = ""


class Overview(Message, frozen=True):
    """This computer comes first."""

    title: str
    computers: list[Computer]


ToLab = Overview | Reply
