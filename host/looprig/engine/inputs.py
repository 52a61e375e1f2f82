"""All that can reach the engine. Times are nanoseconds on the host's monotonic clock."""

from typing import Any, Literal

from msgspec import Struct

from looprig.core.cursor import Calibration
from looprig.engine.display.controls import Value

Kind = Literal["human", "agent"]


class Tagged(Struct, frozen=True, tag_field="kind", tag=str.lower):
    """Its JSON names its class. A Struct is like a dataclass, but quicker to make and to store."""


class Stamp(Struct, frozen=True):
    """A time as a board or a page gave it, kept so that the mapping can be refitted."""

    clock: str
    epoch: int
    device_us: int


class Edge(Tagged, frozen=True):
    """A seat's button went down (1) or up (0)."""

    seat: int
    control: str
    value: int
    source: str
    time_ns: int
    error_ns: int = 0
    stamp: Stamp | None = None


class Chord(Tagged, frozen=True):
    """Presses that agents made at one instant, which act as one move."""

    edges: tuple[Edge, ...]


class Samples(Tagged, frozen=True):
    """A block of a seat's stick readings, in raw counts. The times are those of the first."""

    seat: int
    control: str
    offsets_us: tuple[int, ...]
    x: tuple[int, ...]
    y: tuple[int, ...]
    source: str
    time_ns: int
    error_ns: int = 0
    stamp: Stamp | None = None


class Answered(Tagged, frozen=True):
    """A seat has given a value to the control with this name."""

    seat: int
    name: str
    value: Value
    source: str
    time_ns: int
    error_ns: int = 0
    stamp: Stamp | None = None


class Decided(Tagged, frozen=True):
    """An agent has given a decision, which took so long. Its `notes` are in their stored form."""

    seat: int
    source: str
    time_ns: int
    took_ns: int
    is_outdated: bool
    missed_steps: int
    notes: dict[str, Any]


class Release(Tagged, frozen=True):
    """The session lets go of a button or a stick for a source that cannot, or not in time.

    With `unheard_since_ns`, the true release will never be known, and was no earlier than that.
    """

    seat: int
    control: str
    source: str
    unheard_since_ns: int | None = None


class Signal(Tagged, frozen=True, omit_defaults=True):
    """An edge on an input that belongs to no seat. If it is wired, it has the task's `name`."""

    input: str
    value: int
    source: str
    time_ns: int
    error_ns: int = 0
    stamp: Stamp | None = None
    name: str | None = None


class Readings(Tagged, frozen=True):
    """Samples of a channel, `interval_us` apart. The times are those of the first.

    A value is `zero`, and `per_count` for each count. If it is wired, it has the task's `name`.
    """

    channel: str
    name: str | None
    unit: str
    zero: float
    per_count: float
    interval_us: int
    counts: tuple[int, ...]
    source: str
    time_ns: int
    error_ns: int = 0
    stamp: Stamp | None = None


class Reflexed(Tagged, frozen=True):
    """The reflex with this number has acted on its board. Unless it `is_certain`, it may have."""

    number: int
    is_certain: bool = True


class Frame(Tagged, frozen=True, omit_defaults=True):
    """A screen says that it has shown the state with this number, as it was at `drawn_ns`.

    A seat's own display has that `seat`. If the frame is the first to show the stimulus of a
    trial's start or a marked onset, `onset_ns` is the time of that event. Format 1 does not say.
    """

    seq: int
    drawn_ns: int
    time_ns: int
    error_ns: int
    stamp: Stamp
    seat: int | None = None
    onset_ns: int | None = None


class SlideTurn(Tagged, frozen=True, tag="turn"):
    """The page with the number `screen` says that a slide has come up, and the one before has gone.

    The number after the last slide's is the sequence's end. With None, it was broken off.
    `frames` is what the slide takes on this display, and `dropped` counts the frames that the page
    missed in the slide before. A page that stalled may have shown it up to `doubt_ns` later.
    """

    sequence: str
    slide: int | None
    frames: int | None
    dropped: int
    refresh_hz: float
    doubt_ns: int
    screen: int
    seat: int | None
    time_ns: int
    error_ns: int = 0
    stamp: Stamp | None = None


class Sounded(Tagged, frozen=True):
    """A page says that a sound has left its output, `latency_s` after the browser made it.

    A tone has no `name`. One from a slide has that `slide`, as its sequence and its number there.
    """

    name: str | None
    key: str
    slide: tuple[str, int] | None
    delay_s: float
    latency_s: float
    screen: int
    seat: int | None
    time_ns: int
    error_ns: int = 0
    stamp: Stamp | None = None


class Watching(Tagged, frozen=True):
    """Whether a screen's reports time the slides from now on: the main one's, or a `seat`'s."""

    is_watched: bool
    seat: int | None = None


class Gap(Tagged, frozen=True):
    """Inputs are missing between these times. `lost` is None if they cannot be counted.

    `stream` is `all`, `events`, `samples` or the name of one input. If that input is a seat's
    button, `button` is the seat and the control. If it is wired, it has that `signal`'s name.
    """

    source: str
    stream: str
    from_ns: int
    to_ns: int
    lost: int | None
    cause: str
    button: tuple[int, str] | None = None
    signal: str | None = None

    @property
    def is_harmful(self) -> bool:
        """Whether it may have cost a seat or the task something."""
        return self.cause != "muted" or bool(self.button or self.signal)


class Seating(Tagged, frozen=True):
    """From now on, only this source's inputs count for the seat."""

    seat: int
    player: Kind
    source: str
    calibration: Calibration | None = None


class Recall(Tagged, frozen=True):
    """What the task has kept for its subject, as it is stored. It counts only before the start."""

    memory: dict[str, Any]


class Tick(Tagged, frozen=True):
    """Time has passed."""


class Play(Tagged, frozen=True, omit_defaults=True):
    """Starts the task, or ends a pause: now, or as if that had been at `since_ns`."""

    since_ns: int | None = None


class Pause(Tagged, frozen=True):
    """Stops task time, until the next Play."""

    reason: str


class Skip(Tagged, frozen=True):
    """Ends the trial that is under way."""


class Takeover(Tagged, frozen=True):
    """A new process, with a new clock, takes up an interrupted session. It waits for Play."""


class Stop(Tagged, frozen=True):
    """Ends the task before its own end."""

    reason: str


Action = Edge | Chord | Samples
ScreenReport = Frame | SlideTurn | Sounded
Input = (
    Action
    | Answered
    | Decided
    | Release
    | Signal
    | Readings
    | Reflexed
    | Recall
    | ScreenReport
    | Watching
    | Gap
    | Seating
    | Tick
    | Play
    | Pause
    | Skip
    | Takeover
    | Stop
)


def kind_of(source: str) -> Kind:
    """Whether a person or a model is behind a source."""
    return "agent" if source.startswith(("agent:", "remote:")) else "human"


def edges_of(input: Input) -> tuple[Edge, ...]:
    """The edges in an input: one, those of a chord, or none."""
    if isinstance(input, Edge):
        return (input,)
    return input.edges if isinstance(input, Chord) else ()
