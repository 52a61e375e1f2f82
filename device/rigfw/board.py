"""Builds the controller that a pin profile describes, and runs its main loop."""

import gc
import os

import micropython
from machine import disable_irq, enable_irq
from micropython import const

from rigfw import parts, wire
from rigfw.clock import Clock
from rigfw.identity import Identity
from rigfw.inputs.debounce import BEHIND, EVENTS, Debouncer
from rigfw.link.protocol import Link
from rigfw.link.stream import Stream
from rigfw.memory import Buffers
from rigfw.ticks import ticks_add, ticks_diff, ticks_us

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_CHORE_INTERVAL_US = const(1000)
_PATIENCE_US = const(2000)  # for so long, edges and the host's bytes may put the chores off
_BLOCKS_PER_S = const(333)  # of samples: two, which await their ACK, leave room for eight edges
_MOST_LOOKS = const(4)  # in a row
_MOST_READS = const(32)  # in a row
_TICKS_MASK = const(0x3FFFFFFF)
_HALF_PERIOD = const(0x20000000)


class Board:
    """The whole controller. `fault` is the exception that caused a restart, if any."""

    def __init__(
        self, profile: "dict[str, Any]", buffers: Buffers, fault: "str | None" = None
    ) -> None:
        self.clock = Clock()
        self.events = Stream(wire.EVENTS, buffers.events, self.clock)
        self.samples = _stream_of_samples(profile, buffers, self.clock)
        self.sampler = parts.make_sampler(profile, self.samples, buffers)
        self.wheel = parts.make_wheel(profile, self.events)
        self.capture = parts.make_capture(profile, buffers)
        self.debouncer = Debouncer(profile["inputs"], self.capture, self.events)
        self.outputs = parts.make_outputs(profile, self)
        self._scan_period_us = profile["channels"]["period_us"] if profile["channels"] else 0
        self._watchdog = parts.Watchdog()
        fault = fault or ("it hung" if self._watchdog.has_bitten else None)
        self.identity = Identity(profile, self.capture, (self.events, self.samples), fault)
        self._port = parts.Port()
        boot = (int.from_bytes(os.urandom(4), "little") + ticks_us()) % 0x3FFFFFFF + 1
        self.link = Link(self, self._port, boot)

        self._block = 0  # samples in a frame, or 0 while there are none
        self._chore, self._chores_due = 0, ticks_us()
        self._is_reading = self._is_collecting = False
        # These are bound once, since binding allocates and takes time.
        self._drain = self.debouncer.drain
        self._read = self.link.receiver.read
        self._peek, self._has_bytes = self._port.peek, self._port.has_bytes
        self._send_records = self.link.sender.send_records
        self._look = self.look_for_edges
        gc.collect()
        gc.threshold(-1)

    def open_session(self, stick_hz: int) -> bool:
        """Starts a new session. Returns whether it streams samples."""
        self._reset(True)
        self.debouncer.repeat_mutes()
        if self._scan_period_us:
            self.sampler.start(self._scan_period_us)
            self._block = 1
        elif self.sampler and stick_hz:
            stick_hz = min(stick_hz, self.identity.stick_hz)
            self.sampler.start(1_000_000 // stick_hz)
            self._block = max(1, stick_hz // _BLOCKS_PER_S)
        return self._block > 0

    def close_session(self) -> None:
        """Stops sampling, outputs and recording."""
        self._reset(False)

    @micropython.viper
    def step(self) -> object:
        """One pass of the main loop: edges, a poll of the port, and then one short job."""
        link = self.link
        now = int(ticks_us())
        has_all_edges = self._look()
        has_bytes = self._poll()
        late_us = (now - int(self._chores_due)) & _TICKS_MASK
        if late_us >= _HALF_PERIOD:
            late_us = -1
        if late_us >= _PATIENCE_US:
            self._do_chore(now, has_all_edges)
        if has_bytes:
            self._receive()
        elif has_all_edges and late_us >= 0 and late_us < _PATIENCE_US:
            self._do_chore(now, has_all_edges)
        if link.has_work:
            link.transmit()

    @micropython.viper
    def look_for_edges(self) -> bool:
        """Sends new edges at once. Tells whether every change so far has been dealt with."""
        drain = self._drain
        looks = _MOST_LOOKS
        while looks:
            looks -= 1
            found = int(drain())
            if found & int(EVENTS):
                self._send_records(self.events, 0)
                self.link.has_work = True  # there may not have been room for all
                if found != int(EVENTS) or self.events.unsent():
                    self._poll()
            if found <= int(EVENTS):
                return True
            if found == int(BEHIND):
                break  # with bounces, which must not starve the link
        return False

    def slack_us(self) -> int:
        """How long the loop could rest if no edge and no byte came."""
        now = ticks_us()
        if not self.look_for_edges() or self._is_reading or self._chore:
            return 0
        slack_us = self.link.slack_us(now)
        if self.debouncer.is_active or self.outputs.is_busy or self._block or self.wheel:
            slack_us = min(slack_us, ticks_diff(self._chores_due, now))
        return max(slack_us, 0)

    def run(self, rest: "Callable[[int], None] | None" = None) -> None:
        """Runs until Ctrl-C. A real board never rests; a virtual one shares its processor."""
        interrupts = disable_irq()
        enable_irq(interrupts)
        try:
            self._watchdog.start()
            self._loop(rest)
        finally:
            micropython.kbd_intr(-1)  # a second Ctrl-C must not leave a valve open
            self.outputs.close()
            enable_irq(interrupts)  # an exception may have left them off
            self.capture.close()
            for part in (self.sampler, self.wheel):
                if part:
                    part.close()
            self._port.close()
            self._watchdog.stop()  # or it would fire at the REPL, in the middle of a deployment
            micropython.kbd_intr(3)

    def _reset(self, is_open: bool) -> None:
        if self.sampler:
            self.sampler.stop()
        if self.wheel:
            self.wheel.reset()
        self._block = self._chore = 0
        self._is_collecting = False
        self.outputs.reset(is_open)
        self.events.reset(is_open)
        self.samples.reset(is_open)

    @micropython.native
    def _loop(self, rest: "Callable[[int], None] | None") -> None:
        """Compiled, since MicroPython would take a USB packet in between two lines of bytecode."""
        step = self.step
        while True:
            step()
            if rest:
                rest(self.slack_us())

    @micropython.viper
    def _poll(self) -> bool:
        """Lets MicroPython move USB packets both ways, and tells whether there is more to read.

        It takes 400 µs to hand a frame over, so what is urgent is done from a peek beforehand.
        It does no harm that the frame then comes again: a repeated command is ignored.
        """
        size = 0 if self._is_reading else int(self._peek())
        if size:
            link, body = self.link, self._port.peeked
            if link.take_command(body, size, True):
                self.outputs.fire()
            else:
                link.take_header(body)
        return bool(self._has_bytes() or self._is_reading)

    @micropython.viper
    def _receive(self) -> object:
        """Reads and obeys a few frames. Commands that follow each other fire together."""
        link, receiver = self.link, self.link.receiver
        has_command = False
        self._is_reading = True
        reads = _MOST_READS
        while reads:
            reads -= 1
            if not self.events.unsent():  # if any are, they wait for this frame to make room
                self._look()
            size = int(self._read())
            self._is_reading = size >= 0
            if size > 0:
                if link.take(receiver.body, size):
                    if not has_command:
                        reads = _MOST_READS  # whatever came before, for those that come with it
                    has_command = True
                elif has_command:
                    break
                else:
                    reads >>= 2  # a command may be behind it, but the other jobs must not starve
            elif size < 0 and not (has_command and receiver.is_in_frame()):
                break
        self.outputs.fire()

    @micropython.native
    def _do_chore(self, now: int, has_all_edges: bool) -> None:
        """The chores take turns. When the last is done, they rest."""
        chore, self._chore = self._chore, self._chore + 1
        if chore == 0:
            self._keep_time(now, has_all_edges)
            return
        if chore == 1 and self._block:
            self._is_collecting = self.sampler.collect()
            if self.samples.unsent() >= self._block:
                return
        elif chore == 2:
            self.link.send_samples()
        self._chore = 0
        self._chores_due = now if self._is_collecting else ticks_add(now, _CHORE_INTERVAL_US)

    @micropython.native
    def _keep_time(self, now: int, has_all_edges: bool) -> None:
        link = self.link
        self.clock.read()
        self._watchdog.feed()
        if has_all_edges:
            link.settled = now
            if self.debouncer.settle(now):
                link.has_work = True
        if self.outputs.is_busy:
            self.outputs.watch(link.is_host_silent(now))
            link.has_work = True
        if self.wheel and self.wheel.watch(now):
            link.has_work = True
        link.watch(now)


def _stream_of_samples(profile: "dict[str, Any]", buffers: Buffers, clock: Clock) -> Stream:
    channels = profile["channels"]
    if not channels:
        return Stream(wire.SAMPLES, buffers.samples, clock)
    return Stream(wire.SCANS, buffers.samples, clock, channels["scans"] * len(channels["rows"]))
