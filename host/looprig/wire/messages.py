"""The messages as classes. Generated from protocol/messages.toml by `make generate`."""

from enum import IntEnum
from struct import Struct
from typing import ClassVar, Self

import msgspec

VERSION = 1
DELIMITER = 126
ESCAPE = 125
ESCAPE_FLIP = 32
FIRST_CONTROL_BYTE = 1
LAST_CONTROL_BYTE = 5
CRC_SIZE = 4
MAX_FRAME_SIZE = 1024
MAX_HOST_FRAME_SIZE = 160
SEQUENCE_MASK = 268435455
COMMAND_WINDOW = 64
ENDLESS = 65535
MOST_DRIFT_PPM = 6000
HEADER_SIZE = 8


class Kind(IntEnum):
    """What an event record reports."""

    EDGE = 0
    OVERRUN_BEGAN = 1
    OVERRUN_ENDED = 2
    FIRED = 3
    ENDED = 4
    EXPIRED = 5
    REFUSED = 6
    MUTED = 7
    UNMUTED = 8
    REFLEX = 9
    DISARMED = 10
    FELL = 11
    TURNED = 12


class Header(msgspec.Struct, frozen=True):
    """The start of every frame."""

    LAYOUT: ClassVar[Struct] = Struct("<BBIH")
    version: int
    type: int
    boot: int
    frame: int

    def pack(self) -> bytes:
        """Its bytes on the wire."""
        return self.LAYOUT.pack(self.version, self.type, self.boot, self.frame)

    @classmethod
    def unpack(cls, data: bytes, at: int = 0) -> Self:
        """Reads one from `data`, beginning at `at`."""
        v = cls.LAYOUT.unpack_from(data, at)
        return cls(v[0], v[1], v[2], v[3])


class Event(msgspec.Struct, frozen=True):
    """Something that happened to an input or an output."""

    LAYOUT: ClassVar[Struct] = Struct("<IHBBH")
    device_us: int
    kind: int
    index: int
    value: int

    def pack(self) -> bytes:
        """Its bytes on the wire."""
        return self.LAYOUT.pack(
            self.device_us & 0xFFFFFFFF, self.device_us >> 32, self.kind, self.index, self.value
        )

    @classmethod
    def unpack(cls, data: bytes, at: int = 0) -> Self:
        """Reads one from `data`, beginning at `at`."""
        v = cls.LAYOUT.unpack_from(data, at)
        return cls(v[0] | v[1] << 32, v[2], v[3], v[4])


class Sample(msgspec.Struct, frozen=True):
    """One reading of the stick, in raw counts."""

    LAYOUT: ClassVar[Struct] = Struct("<IHHH")
    device_us: int
    x: int
    y: int

    def pack(self) -> bytes:
        """Its bytes on the wire."""
        return self.LAYOUT.pack(self.device_us & 0xFFFFFFFF, self.device_us >> 32, self.x, self.y)

    @classmethod
    def unpack(cls, data: bytes, at: int = 0) -> Self:
        """Reads one from `data`, beginning at `at`."""
        v = cls.LAYOUT.unpack_from(data, at)
        return cls(v[0] | v[1] << 32, v[2], v[3])


class Hello(msgspec.Struct, frozen=True):
    """Asks for the identity, and changes nothing."""

    TYPE: ClassVar[int] = 0x10
    LAYOUT: ClassVar[Struct] = Struct("<")

    def pack(self) -> bytes:
        """Its bytes on the wire."""
        return self.LAYOUT.pack()

    @classmethod
    def unpack(cls, data: bytes, at: int = 0) -> Self:
        """Reads one from `data`, beginning at `at`."""
        return cls()


class Start(msgspec.Struct, frozen=True):
    """Opens a session: both streams begin again at 0."""

    TYPE: ClassVar[int] = 0x11
    LAYOUT: ClassVar[Struct] = Struct("<IH")
    session: int
    stick_hz: int

    def pack(self) -> bytes:
        """Its bytes on the wire."""
        return self.LAYOUT.pack(self.session, self.stick_hz)

    @classmethod
    def unpack(cls, data: bytes, at: int = 0) -> Self:
        """Reads one from `data`, beginning at `at`."""
        v = cls.LAYOUT.unpack_from(data, at)
        return cls(v[0], v[1])


class Stop(msgspec.Struct, frozen=True):
    """Closes the session."""

    TYPE: ClassVar[int] = 0x12
    LAYOUT: ClassVar[Struct] = Struct("<")

    def pack(self) -> bytes:
        """Its bytes on the wire."""
        return self.LAYOUT.pack()

    @classmethod
    def unpack(cls, data: bytes, at: int = 0) -> Self:
        """Reads one from `data`, beginning at `at`."""
        return cls()


class Ack(msgspec.Struct, frozen=True):
    """The next record that the host wants from each stream."""

    TYPE: ClassVar[int] = 0x13
    LAYOUT: ClassVar[Struct] = Struct("<II")
    events: int
    samples: int

    def pack(self) -> bytes:
        """Its bytes on the wire."""
        return self.LAYOUT.pack(self.events, self.samples)

    @classmethod
    def unpack(cls, data: bytes, at: int = 0) -> Self:
        """Reads one from `data`, beginning at `at`."""
        v = cls.LAYOUT.unpack_from(data, at)
        return cls(v[0], v[1])


class Probe(msgspec.Struct, frozen=True):
    """Asks for the time."""

    TYPE: ClassVar[int] = 0x14
    LAYOUT: ClassVar[Struct] = Struct("<H")
    probe: int

    def pack(self) -> bytes:
        """Its bytes on the wire."""
        return self.LAYOUT.pack(self.probe)

    @classmethod
    def unpack(cls, data: bytes, at: int = 0) -> Self:
        """Reads one from `data`, beginning at `at`."""
        v = cls.LAYOUT.unpack_from(data, at)
        return cls(v[0])


class Pulse(msgspec.Struct, frozen=True):
    """Fires an output once, unless it is too late."""

    TYPE: ClassVar[int] = 0x15
    LAYOUT: ClassVar[Struct] = Struct("<HBIIH")
    command: int
    output: int
    width_us: int
    expires_us: int

    def pack(self) -> bytes:
        """Its bytes on the wire."""
        return self.LAYOUT.pack(
            self.command,
            self.output,
            self.width_us,
            self.expires_us & 0xFFFFFFFF,
            self.expires_us >> 32,
        )

    @classmethod
    def unpack(cls, data: bytes, at: int = 0) -> Self:
        """Reads one from `data`, beginning at `at`."""
        v = cls.LAYOUT.unpack_from(data, at)
        return cls(v[0], v[1], v[2], v[3] | v[4] << 32)


class Store(msgspec.Struct, frozen=True):
    """Gives the board calibrations to keep, as a JSON object."""

    TYPE: ClassVar[int] = 0x16
    LAYOUT: ClassVar[Struct] = Struct("<")
    calibration: bytes

    def pack(self) -> bytes:
        """Its bytes on the wire."""
        return self.LAYOUT.pack() + self.calibration

    @classmethod
    def unpack(cls, data: bytes, at: int = 0) -> Self:
        """Reads one from `data`, beginning at `at`."""
        return cls(data[at + 0 :])


class Set(msgspec.Struct, frozen=True):
    """Gives an output a value, to hold or for a pulse, now or at a time."""

    TYPE: ClassVar[int] = 0x17
    LAYOUT: ClassVar[Struct] = Struct("<HBIIHHIH")
    command: int
    output: int
    width_us: int
    expires_us: int
    value: int
    at_us: int

    def pack(self) -> bytes:
        """Its bytes on the wire."""
        return self.LAYOUT.pack(
            self.command,
            self.output,
            self.width_us,
            self.expires_us & 0xFFFFFFFF,
            self.expires_us >> 32,
            self.value,
            self.at_us & 0xFFFFFFFF,
            self.at_us >> 32,
        )

    @classmethod
    def unpack(cls, data: bytes, at: int = 0) -> Self:
        """Reads one from `data`, beginning at `at`."""
        v = cls.LAYOUT.unpack_from(data, at)
        return cls(v[0], v[1], v[2], v[3] | v[4] << 32, v[5], v[6] | v[7] << 32)


class Arm(msgspec.Struct, frozen=True):
    """Has the board answer an input's edges by itself, so many times; with 0, no more."""

    TYPE: ClassVar[int] = 0x18
    LAYOUT: ClassVar[Struct] = Struct("<HBIIHHBBBIH")
    command: int
    output: int
    width_us: int
    expires_us: int
    value: int
    reflex: int
    input: int
    edge: int
    delay_us: int
    times: int

    def pack(self) -> bytes:
        """Its bytes on the wire."""
        return self.LAYOUT.pack(
            self.command,
            self.output,
            self.width_us,
            self.expires_us & 0xFFFFFFFF,
            self.expires_us >> 32,
            self.value,
            self.reflex,
            self.input,
            self.edge,
            self.delay_us,
            self.times,
        )

    @classmethod
    def unpack(cls, data: bytes, at: int = 0) -> Self:
        """Reads one from `data`, beginning at `at`."""
        v = cls.LAYOUT.unpack_from(data, at)
        return cls(v[0], v[1], v[2], v[3] | v[4] << 32, v[5], v[6], v[7], v[8], v[9], v[10])


class Identity(msgspec.Struct, frozen=True):
    """Who the board is and what it has, as JSON."""

    TYPE: ClassVar[int] = 0x20
    LAYOUT: ClassVar[Struct] = Struct("<I")
    session: int
    description: bytes

    def pack(self) -> bytes:
        """Its bytes on the wire."""
        return self.LAYOUT.pack(self.session) + self.description

    @classmethod
    def unpack(cls, data: bytes, at: int = 0) -> Self:
        """Reads one from `data`, beginning at `at`."""
        v = cls.LAYOUT.unpack_from(data, at)
        return cls(v[0], data[at + 4 :])


class Heartbeat(msgspec.Struct, frozen=True):
    """The board is alive, and this is how far its streams have got."""

    TYPE: ClassVar[int] = 0x21
    LAYOUT: ClassVar[Struct] = Struct("<IIHIIHH")
    session: int
    device_us: int
    events: int
    samples: int
    levels: int
    bad_frames: int
    bounces: bytes

    def pack(self) -> bytes:
        """Its bytes on the wire."""
        return (
            self.LAYOUT.pack(
                self.session,
                self.device_us & 0xFFFFFFFF,
                self.device_us >> 32,
                self.events,
                self.samples,
                self.levels,
                self.bad_frames,
            )
            + self.bounces
        )

    @classmethod
    def unpack(cls, data: bytes, at: int = 0) -> Self:
        """Reads one from `data`, beginning at `at`."""
        v = cls.LAYOUT.unpack_from(data, at)
        return cls(v[0], v[1] | v[2] << 32, v[3], v[4], v[5], v[6], data[at + 22 :])


class Echo(msgspec.Struct, frozen=True):
    """When a probe came, and when this answer left."""

    TYPE: ClassVar[int] = 0x22
    LAYOUT: ClassVar[Struct] = Struct("<HIHIH")
    probe: int
    received_us: int
    replied_us: int

    def pack(self) -> bytes:
        """Its bytes on the wire."""
        return self.LAYOUT.pack(
            self.probe,
            self.received_us & 0xFFFFFFFF,
            self.received_us >> 32,
            self.replied_us & 0xFFFFFFFF,
            self.replied_us >> 32,
        )

    @classmethod
    def unpack(cls, data: bytes, at: int = 0) -> Self:
        """Reads one from `data`, beginning at `at`."""
        v = cls.LAYOUT.unpack_from(data, at)
        return cls(v[0], v[1] | v[2] << 32, v[3] | v[4] << 32)


class Events(msgspec.Struct, frozen=True):
    """Consecutive records of the event stream."""

    TYPE: ClassVar[int] = 0x23
    LAYOUT: ClassVar[Struct] = Struct("<IB")
    first: int
    oldest: int
    records: bytes

    def pack(self) -> bytes:
        """Its bytes on the wire."""
        return self.LAYOUT.pack(self.first, self.oldest) + self.records

    @classmethod
    def unpack(cls, data: bytes, at: int = 0) -> Self:
        """Reads one from `data`, beginning at `at`."""
        v = cls.LAYOUT.unpack_from(data, at)
        return cls(v[0], v[1], data[at + 5 :])


class Samples(msgspec.Struct, frozen=True):
    """Consecutive records of the sample stream."""

    TYPE: ClassVar[int] = 0x24
    LAYOUT: ClassVar[Struct] = Struct("<IB")
    first: int
    oldest: int
    records: bytes

    def pack(self) -> bytes:
        """Its bytes on the wire."""
        return self.LAYOUT.pack(self.first, self.oldest) + self.records

    @classmethod
    def unpack(cls, data: bytes, at: int = 0) -> Self:
        """Reads one from `data`, beginning at `at`."""
        v = cls.LAYOUT.unpack_from(data, at)
        return cls(v[0], v[1], data[at + 5 :])


class Scans(msgspec.Struct, frozen=True):
    """Consecutive records of the sample stream, from a board that has channels."""

    TYPE: ClassVar[int] = 0x25
    LAYOUT: ClassVar[Struct] = Struct("<IB")
    first: int
    oldest: int
    records: bytes

    def pack(self) -> bytes:
        """Its bytes on the wire."""
        return self.LAYOUT.pack(self.first, self.oldest) + self.records

    @classmethod
    def unpack(cls, data: bytes, at: int = 0) -> Self:
        """Reads one from `data`, beginning at `at`."""
        v = cls.LAYOUT.unpack_from(data, at)
        return cls(v[0], v[1], data[at + 5 :])


HostMessage = Hello | Start | Stop | Ack | Probe | Pulse | Store | Set | Arm
DeviceMessage = Identity | Heartbeat | Echo | Events | Samples | Scans
