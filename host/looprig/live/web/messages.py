"""What the host and the participants' pages tell each other. A page's times are on its own clock.

`make generate` writes these, and the console's messages, into pages/messages.d.ts.
"""

from typing import Annotated, Literal

from msgspec import Meta, Struct, json

from looprig.engine.display.controls import Value
from looprig.engine.display.scene import Scene
from looprig.engine.engine import Status

_Microseconds = Annotated[int, Meta(ge=0, lt=2**48)]
_Counts = Annotated[int, Meta(ge=0, le=65535)]
_Pixels = Annotated[int, Meta(ge=1, le=100_000)]
_Count = Annotated[int, Meta(ge=0, lt=2**40)]
_Hertz = Annotated[float, Meta(gt=0, le=1000)]
_Seconds = Annotated[float, Meta(ge=0, le=3600)]
_Name = Annotated[str, Meta(max_length=64)]


class Message(Struct, frozen=True, tag_field="type", tag=str.lower, omit_defaults=True):
    """Its JSON has a `type`, and leaves out what has its default."""


# From a page to the host.


class Echo(Message, frozen=True):
    """`devices` are those that the page can hear now, such as "keyboard" or "gamepad:0".

    `awake_by` is how it keeps its display on. `lacks` is the key of a picture or a sound that it
    has yet to load, and `is_broken` says that it cannot decode that.
    """

    probe: int
    received_us: _Microseconds
    replied_us: _Microseconds
    visible: bool
    devices: list[_Name]
    awake_by: Literal["lock", "video", "nothing"] = "nothing"
    lacks: Annotated[str, Meta(max_length=80)] = ""
    is_broken: bool = False


class Button(Message, frozen=True):
    """A key, a pad or a gamepad's button went down or up."""

    code: _Name
    down: bool
    at_us: _Microseconds


class Moves(Message, frozen=True):
    """Each move is a time, and a place in a stick's counts."""

    device: _Name
    moves: Annotated[
        list[tuple[_Microseconds, _Counts, _Counts]], Meta(min_length=1, max_length=16)
    ]


class Respond(Message, frozen=True):
    """A control has been given a value."""

    name: _Name
    value: Value
    at_us: _Microseconds


class Shown(Message, frozen=True):
    """The scene with this number came on the display."""

    number: int
    at_us: _Microseconds


class Turned(Message, frozen=True):
    """A slide came on the display. `looprig.engine.inputs.SlideTurn` explains the fields."""

    sequence: _Name
    slide: _Count | None
    frames: _Count | None
    dropped: _Count
    refresh_hz: _Hertz
    doubt_us: _Microseconds
    at_us: _Microseconds


class Coming(Message, frozen=True):
    """A marked slide has just been drawn, and will come on the display at this time."""

    sequence: _Name
    slide: _Count
    at_us: _Microseconds


class Played(Message, frozen=True):
    """A sound left the output. A tone has no `source`, and a scene's own sound no `slide`."""

    source: Annotated[str, Meta(max_length=80)] | None
    key: Annotated[str, Meta(max_length=200)]
    slide: tuple[_Name, _Count] | None
    delay_s: _Seconds
    latency_s: _Seconds
    at_us: _Microseconds


class Display(Message, frozen=True):
    """What the page is shown on."""

    width_px: _Pixels
    height_px: _Pixels
    window_width_px: _Pixels
    window_height_px: _Pixels
    refresh_hz: _Hertz
    has_sound: bool
    browser: _Name


Report = Echo | Button | Moves | Respond | Shown | Turned | Coming | Played | Display
read_report = json.Decoder(Report).decode


# From the host to a page.


class Patch(Struct, frozen=True):
    """Where the photodiode looks."""

    corner: str
    size_px: float


class Viewing(Struct, frozen=True):
    """How wide a display's picture is, and how far from the eyes."""

    width_cm: float
    distance_cm: float


class Setup(Message, frozen=True):
    """The codes of the buttons and the devices of the sticks to report.

    A seat's own display has that `seat`, and a phone has `labels` for its pads. `media` are the
    keys of those to load at once.
    """

    buttons: list[str]
    sticks: list[str]
    noise: float
    patch: Patch | None = None
    seat: int | None = None
    labels: tuple[str, ...] = ()
    is_moved: bool = False
    media: tuple[str, ...] = ()
    viewing: Viewing | None = None


class Probe(Message, frozen=True):
    """Asks for an Echo."""

    probe: int


class PageSlide(Struct, frozen=True):
    """A slide as one page shows it. `flash` says how much it matters that the patch marks it."""

    scene: Scene | None
    seconds: float | None
    frames: int | None
    flash: Literal["none", "mark", "onset"]


class PageSequence(Struct, frozen=True):
    """Slides to show from the one numbered `first`. If it `waits`, those under way end first."""

    slides: list[PageSlide]
    first: int
    waits: bool


class Draw(Message, frozen=True, tag="scene"):
    """`flashes` counts the events for which the patch lights up.

    `key` names the slides that are in front of the scene, and its first Draw has their `sequence`.
    """

    number: int
    scene: Scene | None
    flashes: int
    status: Status
    key: str = ""
    sequence: PageSequence | None = None


class Taken(Message, frozen=True):
    """A phone's tap has arrived. That does not tell whether it moved anything."""

    code: str


class Receipt(Message, frozen=True):
    """Says whether the control with this name was still there for the answer."""

    name: str
    is_taken: bool


class Code(Struct, frozen=True):
    """A phone's address, and its QR code as a data URL."""

    seat: int
    url: str
    image: str


class Codes(Message, frozen=True):
    """For the page of QR codes."""

    codes: list[Code]


class Connected(Message, frozen=True):
    """The seats whose phones are connected, for the page of QR codes."""

    seats: list[int]


ToPlayers = Setup | Probe | Draw | Taken | Receipt
ToCodes = Codes | Connected
