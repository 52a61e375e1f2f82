"""What the host and the console tell each other."""

from typing import Literal

from msgspec import Struct, json

from looprig.boards.link.traces import Trace
from looprig.engine.display.scene import Scene
from looprig.engine.engine import Status
from looprig.live.web.messages import Message
from looprig.session.phases import Command, Phase


class Request(Struct, frozen=True):
    """A command from the console. Its Reply has the same `id`."""

    command: Command
    seat: int | None = None
    text: str = ""
    id: int = 0


read_request = json.Decoder(Request).decode


class Reply(Message, frozen=True):
    """Without a `refusal`, the command has been carried out."""

    id: int
    refusal: str = ""


class SeatLink(Struct, frozen=True):
    """A phone's address, or a remote seat's token."""

    seat: int
    text: str


class Links(Message, frozen=True):
    """What the console is told once."""

    title: str
    screen_url: str
    copy_url: str
    codes_url: str
    phones: list[SeatLink]
    remote_tokens: list[SeatLink]


class SeatRow(Struct, frozen=True):
    """`commands` are those that can be given for this seat now."""

    controller: str
    is_person: bool
    has_stand_in: bool
    state: str
    mood: Literal["well", "waiting", "unwell"]
    code: str
    is_code_saved: bool
    answer: str
    commands: list[Command]


class HealthRow(Struct, frozen=True):
    """A row with a `cure` is a warning. `command` goes on without the source, or waits for it."""

    name: str
    text: str
    cure: str
    command: Command | None


class RigRow(Struct, frozen=True):
    """A board's output, or its input or channel with a `trace`. `role` is the task's name."""

    board: str
    name: str
    role: str
    trace: Trace | None = None
    can_try: bool = False


class Question(Struct, frozen=True):
    """The one whose answers the seats show."""

    text: str
    options: list[str]


class PressMark(Struct, frozen=True):
    """A press that had no effect is "late"."""

    time_s: float
    seat: int
    kind: Literal["human", "agent", "late"]


class LogLine(Struct, frozen=True):
    """A note from before a resumption has no time."""

    time_s: float | None
    kind: Literal["news", "warning", "note", "unsaved"]
    text: str


class Picture(Message, frozen=True):
    """How the session stands. `commands` are the main buttons. `lines` come only if they change."""

    now_s: float
    played_s: float
    status: Status
    phase: Phase
    headline: str
    next_step: str
    commands: list[Command]
    missing: list[str]
    is_being_read: bool
    can_skip: bool
    progress: dict[str, object]
    reward: str
    scene: Scene | None
    question: Question | None
    seats: list[SeatRow]
    spares: list[str]
    health: list[HealthRow]
    rig: list[RigRow]
    presses: list[PressMark]
    quality: list[tuple[str, str]] | None
    lines: list[LogLine] | None = None


ToConsole = Links | Picture | Reply
