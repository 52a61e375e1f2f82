"""The kinds of seat. A `source` is what the record calls the origin of a seat's inputs."""

from dataclasses import dataclass

from looprig.agents.agent import AgentKind
from looprig.agents.mimic import Timing
from looprig.agents.paced import PacedKind
from looprig.engine.task import Settings


@dataclass(frozen=True)
class BoardSeat:
    """`inputs` are the board's names for the seat's controls. With none, it has the stick."""

    board: str
    inputs: tuple[str, ...]

    @property
    def source(self) -> str:
        return f"board:{self.board}"


@dataclass(frozen=True)
class KeySeat:
    """A person on keys of the keyboard."""

    keys: tuple[str, ...]
    source = "keyboard"


@dataclass(frozen=True)
class MouseSeat:
    """A person on the mouse."""

    source = "mouse"


@dataclass(frozen=True)
class GamepadSeat:
    """A person on a gamepad."""

    index: int
    buttons: tuple[int, ...]

    @property
    def source(self) -> str:
        return f"gamepad:{self.index}"


@dataclass(frozen=True)
class PhoneSeat:
    """A person on a phone."""

    number: int

    @property
    def source(self) -> str:
        return f"phone:{self.number}"


@dataclass(frozen=True)
class StreamSeat:
    """Two channels of an LSL stream, which hold a position in centimetres."""

    stream: str
    channels: tuple[int, ...]
    centre_cm: tuple[float, ...]

    @property
    def source(self) -> str:
        return f"lsl:{self.stream}"


@dataclass(frozen=True)
class RemoteSeat:
    """A model in another program, which plays over MQTT."""

    number: int

    @property
    def source(self) -> str:
        return f"remote:{self.number}"


HumanSeat = BoardSeat | KeySeat | MouseSeat | GamepadSeat | PhoneSeat | StreamSeat


def button_count(seat: HumanSeat) -> int:
    """Of its buttons or keys. A stick, a mouse and a phone have none."""
    match seat:
        case BoardSeat(inputs=buttons) | KeySeat(keys=buttons) | GamepadSeat(buttons=buttons):
            return len(buttons)
        case _:
            return 0


@dataclass(frozen=True)
class AgentSeat:
    """`kind` is None for a user's own agent in a record, which is never loaded.

    At the `sham` controller sits a person, whose inputs are recorded and move nothing.
    """

    agent: str
    parameters: Settings
    kind: AgentKind | PacedKind | None
    sham: HumanSeat | None = None
    timing: Timing | None = None

    @property
    def source(self) -> str:
        return f"agent:{self.agent}"

    @property
    def has_own_process(self) -> bool:
        """Then it can drop out of a live session, as a person can."""
        return not isinstance(self.kind, AgentKind)


Seat = HumanSeat | RemoteSeat | AgentSeat
