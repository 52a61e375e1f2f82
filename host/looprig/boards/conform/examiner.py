"""Plays a host that does exactly what a rule needs, and keeps all that the device sends."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

from looprig.core.frames import Decoder
from looprig.errors import InputError, choices
from looprig.wire.clock import Exchange
from looprig.wire.codec import decode, encode
from looprig.wire.description import Description
from looprig.wire.messages import (
    SEQUENCE_MASK,
    Ack,
    DeviceMessage,
    Echo,
    Event,
    Events,
    Heartbeat,
    Hello,
    HostMessage,
    Identity,
    Probe,
    Samples,
    Scans,
    Start,
)

M = TypeVar("M")
_EMULATOR_SLOWNESS = 30


class Broken(Exception):
    """The device breaks the rule."""


class NotApplicable(Exception):
    """The rule does not concern this device."""


class Unchecked(NotApplicable):
    """The rule concerns this device, and could not be tried. The text says how it can be."""


class Wire(Protocol):
    """What the examiner needs of its connection to a device."""

    def now_ns(self) -> int: ...
    def write(self, data: bytes, /) -> None: ...
    def read(self) -> bytes:
        """Waits some milliseconds at most."""
        ...

    def hang_up(self, seconds: float, /) -> None:
        """Closes the port, and opens it again after this time."""


@dataclass(frozen=True)
class Options:
    """Only the outputs that `fire` and `jumpers` name are ever asked to fire.

    `ask` has a person press buttons. A jumper is a wire from an output to an input.
    """

    fire: str | None = None
    ask: Callable[[str], None] | None = None
    is_emulated: bool = False
    jumpers: Sequence[tuple[str, str]] = ()


def require(condition: object, fault: str) -> None:
    """Raises Broken with this fault unless the condition holds."""
    if not condition:
        raise Broken(fault)


class Examiner:
    """The host's side of the rules that `device conform` checks."""

    description: Description

    def __init__(self, wire: Wire, options: Options) -> None:
        self.wire = wire
        self.options = options
        self.has_greeted = False
        self.boot = self.frame = self.session = 0
        self.decoder = Decoder()
        self.headers: list[list[tuple[int, int]]] = [[]]  # boot and frame, for each opening
        self.control_bytes = self.bad_frames = 0
        self.heard: list[DeviceMessage] = []
        self.wanted = {Events: 0, Samples: 0}
        self.records: dict[type, list[bytes]] = {Events: [], Samples: []}
        self.acknowledges = True
        self._probes = 0
        self._slowness = _EMULATOR_SLOWNESS if options.is_emulated else 1

    def send(self, message: HostMessage, boot: int | None = None) -> None:
        """Sends a message, by default with the device's own boot number."""
        self.wire.write(encode(message, self.boot if boot is None else boot, self.frame))

    def listen(self, patience_s: float) -> Iterator[DeviceMessage]:
        """Yields the messages that come within this time."""
        give_up_ns = self.wire.now_ns() + patience_s * self._slowness * 1e9
        while self.wire.now_ns() < give_up_ns:
            yield from self._read()

    def expect(self, kind: type[M], matches: Callable[[M], object] = bool, why: str = "") -> M:
        """Waits for a message of this kind that matches. Raises Broken if none comes."""
        for message in self.listen(2):
            if isinstance(message, kind) and matches(message):
                return message
        raise Broken(why or f"no {kind.__name__.upper()} came")

    def greet(self) -> Identity:
        """What came before the answer, such as a banner or a torn frame, is not held against it."""
        self.has_greeted = False
        for _ in range(3):
            self.send(Hello(), boot=0)
            try:
                identity = self.expect(Identity)
            except Broken:
                continue
            del self.headers[-1][:-1]
            self.boot, self.has_greeted = self.headers[-1][0][0], True
            return identity
        raise Broken("no IDENTITY came")

    def hang_up(self, seconds: float) -> Identity:
        """Closes the port for a time, and greets the device again."""
        self.wire.hang_up(seconds * self._slowness)
        self.headers.append([])
        return self.greet()

    def index_of(self, option: str, kind: str, name: str) -> int:
        """The number of an `input` or an `output` that the user has named."""
        outputs = [output.name for output in self.description.outputs]
        known = outputs if kind == "output" else list(self.description.inputs)
        if name not in known:
            cure = choices(name, known) if known else f"it has no {kind}s"
            raise InputError(f"{option}: the board has no {kind} {name!r}; {cure}")
        return known.index(name)

    def exchange(self, probe: int | None = None) -> Exchange:
        """Once its echo is here, the device has dealt with all that was sent before it."""
        self._probes = (self._probes + 1) & 0x7FFF
        number = self._probes if probe is None else probe
        sent_ns = self.wire.now_ns()
        self.send(Probe(number))
        echo = self.expect(Echo, lambda reply: reply.probe == number, f"probe {number} got no ECHO")
        return Exchange(sent_ns, echo.received_us, echo.replied_us, self.wire.now_ns())

    def during(self, seconds: float, action: Callable[[], object] = bool) -> list[DeviceMessage]:
        """Acts, and gives what comes until the device's own clock has moved on by `seconds`."""
        start = len(self.heard)
        action()
        until_us = self.exchange().replied_us + seconds * 1e6
        for _ in range(round(100 + 10_000 * seconds)):
            if self.exchange().replied_us >= until_us:
                return self.heard[start:]
            for _ in range(3):
                self._read()
        raise Broken("its clock stands still, or does not count microseconds")

    def open_session(self, stick_hz: int = 0, acknowledges: bool = True) -> Heartbeat:
        """Starts a new session, and returns the heartbeat that confirms it."""
        self.session, self.acknowledges = 0, acknowledges
        session = secrets.randbits(29) + 1
        self.send(Start(session, stick_hz))
        start = len(self.heard)
        beat = self.expect(
            Heartbeat, lambda reply: reply.session == session, "START got no HEARTBEAT"
        )
        self.session, self.wanted = session, {Events: 0, Samples: 0}
        self.records = {Events: [], Samples: []}
        for message in self.heard[self.heard.index(beat, start) :]:
            self._take(message)
        return beat

    def levels(self) -> int:
        """Asks for a heartbeat, which a frame for another boot gets with or without a session."""
        self.exchange()
        self.send(Probe(0), boot=self.boot ^ 0x100)
        return self.expect(Heartbeat).levels

    def sample_stamps_us(self) -> list[int]:
        """The timestamps of the samples that have come."""
        return [int.from_bytes(record[:6], "little") for record in self.records[Samples]]

    def events(self) -> list[Event]:
        """The events that have come."""
        return [Event.unpack(record) for record in self.records[Events]]

    def _read(self) -> list[DeviceMessage]:
        data, messages = self.wire.read(), []
        dropped_before, bodies = self.decoder.dropped, self.decoder.feed(data)
        if self.has_greeted:
            self.control_bytes += sum(1 <= byte <= 5 for byte in data)
            self.bad_frames += self.decoder.dropped - dropped_before
        for boot, frame, message in filter(None, map(decode, bodies)):
            self.frame = frame
            self.headers[-1].append((boot, frame))
            self.heard.append(message)
            messages.append(message)
            self._take(message)
        has_news = any(
            isinstance(message, Events | Samples | Scans | Heartbeat) for message in messages
        )
        if has_news and self.session and self.acknowledges:
            self.send(Ack(self.wanted[Events], self.wanted[Samples]))
        return messages

    def _take(self, message: DeviceMessage) -> None:
        if isinstance(message, Events | Samples | Scans) and self.session and self.acknowledges:
            kind, size = Events if isinstance(message, Events) else Samples, Event.LAYOUT.size
            if isinstance(message, Scans) and (scans := self.description.scans):
                size = 6 + 2 * scans[1] * len(self.description.channels)
            for index in range(len(message.records) // size):
                if (message.first + index) & SEQUENCE_MASK == self.wanted[kind]:
                    self.records[kind].append(message.records[index * size :][:size])
                    self.wanted[kind] += 1


Rule = Callable[[Examiner], None]
