"""Builds the controller that a pin profile describes, and runs its main loop."""

import gc
import os

import micropython
from micropython import const

from rigfw import parts, wire
from rigfw.clock import Clock
from rigfw.identity import Identity
from rigfw.inputs.debounce import EVENTS, MORE, Debouncer
from rigfw.link.protocol import Link
from rigfw.link.stream import Stream
from rigfw.memory import Buffers
from rigfw.outputs.commands import Outputs
from rigfw.ticks import ticks_add, ticks_diff, ticks_us

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_CHORE_INTERVAL_US = const(1000)
_BLOCKS_PER_S = const(250)  # of samples
_MOST_LOOKS = const(8)  # in a row: inputs that never rest must not starve the link
_MOST_READS = const(32)  # in a row
_TICKS_MASK = const(0x3FFFFFFF)
_HALF_PERIOD = const(0x20000000)


class Board:
    """`fault` is the exception that ended the board before this one."""

    def __init__(
        self, profile: "dict[str, Any]", buffers: Buffers, fault: "str | None" = None
    ) -> None:
        self.clock = Clock()
        self.events = Stream(wire.EVENTS, buffers.events, self.clock)
        self.samples = Stream(wire.SAMPLES, buffers.samples, self.clock)
        self.outputs = Outputs(profile["outputs"], parts.Pulsers, self.clock, self.events)
        self.stick = (
            parts.Stick(profile["stick"], self.samples, buffers) if profile["stick"] else None
        )
        self.capture = parts.make_capture(profile, buffers)
        self.debouncer = Debouncer(profile["inputs"], self.capture, self.events)
        self._watchdog = parts.Watchdog()
        fault = fault or ("it hung" if self._watchdog.has_bitten else None)
        self.identity = Identity(profile, self.capture, buffers, fault)
        self._port = parts.Port()
        boot = (int.from_bytes(os.urandom(4), "little") + ticks_us()) % 0x3FFFFFFF + 1
        self.link = Link(self, self._port, boot)

        self._block = 0  # samples in a frame, or 0 while the stick is not sampled
        self._chores_due = ticks_us()
        # These are bound once, since binding allocates and takes time.
        self._drain = self.debouncer.drain
        self._read = self.link.receiver.read
        self._peek = self._port.peek
        self._send_records = self.link.sender.send_records
        self._look = self.look_for_edges
        gc.collect()
        gc.threshold(-1)

    def open_session(self, stick_hz: int) -> bool:
        """Forgets the session that was. Tells whether the stick is now sampled."""
        self._reset(True)
        self.debouncer.repeat_mutes()
        if self.stick and stick_hz:
            stick_hz = min(stick_hz, self.identity.stick_hz)
            self.stick.start(1_000_000 // stick_hz)
            self._block = max(1, stick_hz // _BLOCKS_PER_S)
        return self._block > 0

    def close_session(self) -> None:
        self._reset(False)

    @micropython.viper
    def step(self) -> object:
        """One pass of the main loop. Between its parts, which are short, edges go first."""
        look, link = self._look, self.link
        now = int(ticks_us())
        has_all_edges = look()
        size = int(self._peek())
        if size and link.take_command(self._port.peeked, size):
            self.outputs.fire()  # it comes again with the port's bytes, and is then a repeat
        size = int(self._read())
        if size >= 0:
            self._receive(size)
            look()
        if link.has_work:
            link.transmit()
        if (now - int(self._chores_due)) & _TICKS_MASK < _HALF_PERIOD:
            self._do_chores(now, has_all_edges)

    @micropython.viper
    def look_for_edges(self) -> bool:
        """Sends new edges at once. Tells whether every change so far has been dealt with."""
        drain = self._drain
        looks = _MOST_LOOKS
        while looks:
            found = int(drain())
            if not found:
                return True
            if found & int(EVENTS):
                self._send_records(self.events, 0)
                self.link.has_work = True  # there may not have been room for all
            if not found & int(MORE):
                return True
            looks -= 1
        return False

    def slack_us(self) -> int:
        """How long the loop could rest if no edge and no byte came."""
        now = ticks_us()
        if not self.look_for_edges() or self.link.receiver.has_unread():
            return 0
        slack_us = self.link.slack_us(now)
        if self.debouncer.is_active or self.outputs.is_busy or self._block:
            slack_us = min(slack_us, ticks_diff(self._chores_due, now))
        return max(slack_us, 0)

    def run(self, rest: "Callable[[int], None] | None" = None) -> None:
        """Runs until Ctrl-C. A real board never rests; a virtual one shares its processor."""
        try:
            self._watchdog.start()
            self._loop(rest)
        finally:
            micropython.kbd_intr(-1)  # a second Ctrl-C must not leave a valve open
            self.outputs.close()
            self.capture.close()
            if self.stick:
                self.stick.close()
            self._port.close()
            self._watchdog.stop()  # or it would fire at the REPL, in the middle of a deployment
            micropython.kbd_intr(3)

    def _reset(self, is_open: bool) -> None:
        if self.stick:
            self.stick.stop()
        self._block = 0
        self.outputs.reset()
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
    def _receive(self, size: int) -> object:
        """Reads on to the end of a frame. If it is a command, those right behind it fire with it."""
        link, receiver = self.link, self.link.receiver
        has_command = False
        reads = _MOST_READS
        while True:
            self._look()
            if size > 0:
                if not link.take(receiver.body, size):
                    break
                has_command = True
            reads -= 1
            if not reads or (size < 0 and not (has_command and receiver.is_in_frame())):
                break
            size = int(self._read())
        self.outputs.fire()

    @micropython.native
    def _do_chores(self, now: int, has_all_edges: bool) -> None:
        link = self.link
        self._chores_due = ticks_add(now, _CHORE_INTERVAL_US)
        self.clock.read()
        self._watchdog.feed()
        if has_all_edges:
            link.settled = now
            if self.debouncer.settle(now):
                link.has_work = True
        if self.outputs.is_busy:
            self.outputs.watch(now)
            link.has_work = True
        link.watch(now)
        if self.stick and self._block:
            self._look()
            if self.stick.collect():
                self._chores_due = now  # more are waiting
            if self.samples.unsent() >= self._block:
                self._look()
                link.send_samples()
