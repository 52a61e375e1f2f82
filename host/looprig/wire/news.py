"""What a link has to tell. Times are on the host's clock, unless they are named for the device."""

from typing import Literal

from msgspec import Struct

from looprig.wire.clock import Exchange
from looprig.wire.description import Channel, Description


class Identified(Struct, frozen=True):
    """A board has answered. What follows belongs to this boot."""

    description: Description
    boot: int


class Opened(Struct, frozen=True):
    """Inputs flow."""


class Dropped(Struct, frozen=True):
    """Inputs have stopped flowing. The board keeps them if it has power."""

    reason: str


class InputEdge(Struct, frozen=True):
    """A digital input has become active (1) or has ceased to be (0)."""

    input: str
    value: int
    device_us: int
    time_ns: int
    error_ns: int


class Muted(Struct, frozen=True):
    """An input floods, and the board has stopped reporting it. Losses will tell for how long."""

    input: str
    from_ns: int


class SampleBlock(Struct, frozen=True):
    """The times are those of the first sample."""

    device_us: int
    time_ns: int
    error_ns: int
    offsets_us: tuple[int, ...]
    x: tuple[int, ...]
    y: tuple[int, ...]


class Loss(Struct, frozen=True):
    """Whatever is missing happened between these times. `lost` is None if it cannot be counted.

    `stream` is `all`, `events`, `samples`, or the name of an input that was muted.
    """

    stream: str
    from_ns: int
    to_ns: int
    lost: int | None
    cause: str


FIRING_ERROR_NS = 100_000  # the protocol allows this between a pulse and its stamp


class PulseReport(Struct, frozen=True):
    """An event about a command, as the board gave it. The link turns it into an outcome."""

    kind: int
    command: int
    device_us: int
    time_ns: int
    error_ns: int


Outcome = Literal["fired", "expired", "refused", "unknown"]


class PulseOutcome(Struct, frozen=True):
    """Each pulse that was asked for gets exactly one. Without a stamp, the host decided it."""

    ticket: int
    outcome: Outcome
    time_ns: int
    error_ns: int = 0
    device_us: int | None = None


class Reflexed(Struct, frozen=True):
    """The reflex that was armed with this ticket has acted."""

    ticket: int
    time_ns: int
    error_ns: int
    device_us: int


class Disarmed(Struct, frozen=True):
    """That reflex will not act again. If it `is_counted`, each time that it did has been told."""

    ticket: int
    is_counted: bool


class Fell(Struct, frozen=True):
    """An output has let go of its level, since the host was silent."""

    output: str
    time_ns: int
    error_ns: int
    device_us: int


class ChannelBlock(Struct, frozen=True):
    """Samples of a channel or of the encoder, `interval_us` apart, with the times of the first."""

    channel: Channel
    device_us: int
    time_ns: int
    error_ns: int
    interval_us: int
    counts: tuple[int, ...]


News = (
    Identified
    | Opened
    | Dropped
    | InputEdge
    | Muted
    | SampleBlock
    | Loss
    | Exchange
    | PulseReport
    | PulseOutcome
    | Reflexed
    | Disarmed
    | Fell
    | ChannelBlock
)
