"""The real AVR build in simavr: in its own time beside the real link, or behind a pty."""

import ctypes
import fcntl
import os
import random
import select
import struct
import threading
import tty
from collections import deque
from contextlib import contextmanager, suppress
from functools import partial

from looprig.system.clock import now_ns
from looprig.wire.link import Link, Phase
from looprig.wire.news import InputEdge, Loss

# The port and the bit of each of Arduino's pins, from the boards' schematics.
PINS = {
    "uno": "D0 D1 D2 D3 D4 D5 D6 D7 B0 B1 B2 B3 B4 B5 C0 C1 C2 C3 C4 C5",
    "leonardo": "D2 D3 D1 D0 D4 C6 D7 E6 B4 B5 B6 B7 D6 C7 B3 B1 B2 B0 F7 F6 F5 F4 F1 F0",
}
CHIPS = {"uno": b"atmega328p", "leonardo": b"atmega32u4"}
RAM = {"uno": 2048, "leonardo": 2560}
BOOTLOADER_AT = 0x7C00
NOT_DRIVEN = 2
_SENT, _RESET = 255, 254
_TCGETS2 = 0x802C542A


class _Deed(ctypes.Structure):
    _fields_ = [("cycle", ctypes.c_uint64), ("what", ctypes.c_uint32), ("value", ctypes.c_uint32)]


def flash_of(*hex_files):
    flash = bytearray(b"\xff" * 32768)
    for line in (line for path in hex_files for line in path.read_text().split()):
        record = bytes.fromhex(line[1:])
        size, address, kind = struct.unpack_from(">BHB", record)
        if kind == 0:
            flash[address : address + size] = record[4 : 4 + size]
    return bytes(flash)


class Chip:
    """Times are true nanoseconds since it was made. Its crystal may be off by `drift_ppm`."""

    def __init__(self, library, board, sketch=None, *, bootloader=None, drift_ppm=0, seed=1):
        files = [path for path in (sketch, bootloader) if path]
        self.board, self._library, flash = board, library, flash_of(*files)
        library.create.restype, library.now.restype = ctypes.c_void_p, ctypes.c_uint64
        library.clock_start.restype = ctypes.c_uint64
        start = BOOTLOADER_AT if bootloader else 0
        self._it = ctypes.c_void_p(library.create(CHIPS[board], flash, len(flash), start, seed))
        self._pins = [8 * "BCDEF".index(it[0]) + int(it[1]) for it in PINS[board].split()]
        self._cycle_ns = 62.5 / (1 + drift_ppm / 1e6)
        self._deeds = (_Deed * 2**16)()
        self.driven = []  # (time, pin, level) of each change of an output
        self.resets_ns = []

    def call(self, name, *arguments):
        return getattr(self._library, name)(self._it, *arguments)

    @property
    def now_ns(self):
        return round(self.call("now") * self._cycle_ns)

    def run_until(self, time_ns):
        """Returns what it has sent, as (time, byte)."""
        sent = []
        for deed in self._deeds[: self.call("run", self._cycles(time_ns), self._deeds)]:
            deed_ns = round(deed.cycle * self._cycle_ns)
            if deed.what == _SENT:
                sent.append((deed_ns, deed.value))
            elif deed.what == _RESET:
                self.resets_ns.append(deed_ns)
            elif deed.what in self._pins:
                self.driven.append((deed_ns, self._pins.index(deed.what), deed.value))
        return sent

    def schedule(self, edges):
        """Each is (time, pin, level), and later than all before. Pins are high at first."""
        for time_ns, pin, level in sorted(edges):
            self.call("schedule", self._cycles(time_ns), self._pins[pin], level)

    def wire(self, output, input):
        self.call("wire", self._pins[output], self._pins[input])

    def send(self, data):
        self.call("send_bytes", data, len(data))

    def ask_usb(self, *request, data=b""):
        """A control transfer: its type, request, value, index and length."""
        stages = [(0, struct.pack("<BBHHH", *request)), *([(1, data)] if data else [])]
        for stage, sent in stages:
            self.call("control", stage, sent, len(sent))
            self.run_until(self.now_ns + 200_000)
        answer = ctypes.create_string_buffer(64)
        size = self.call("control", 2, answer, 64)
        return answer.raw[:size]

    def clock_us(self, times_ns):
        """What its firmware's clock showed. That begins 2**23 µs before its wrap."""
        return 2**32 - 2**23 + (times_ns / self._cycle_ns - self.call("clock_start")) / 16

    def _cycles(self, time_ns):
        return ctypes.c_uint64(round(time_ns / self._cycle_ns))


class Host:
    """The real link, which reads and writes every quarter of a millisecond of the chip's time."""

    def __init__(self, chip, stick_hz=0):
        self.chip, self.news, self.sent = chip, [], []
        self.is_stalled = self.is_deaf = False
        self._unread = b""
        self.link = Link(1, stick_hz)
        self.link.plug(chip.now_ns)
        self.run_until_open()

    def run_until_open(self):
        for _ in range(300):
            if self.run(0.01).link.phase is Phase.OPEN:
                return self
        raise AssertionError("the link never opened")

    def run(self, seconds):
        chip, end_ns = self.chip, self.chip.now_ns + round(seconds * 1e9)
        while chip.now_ns < end_ns:
            if not self.is_stalled:
                chip.send(self.link.outgoing(chip.now_ns))
            self.sent += (sent := chip.run_until(chip.now_ns + 250_000))
            self._unread += b"" if self.is_deaf else bytes(byte for _, byte in sent)
            if not self.is_stalled:
                data, self._unread = self._unread, b""
                self.news += self.link.receive(data, chip.now_ns) + self.link.poll(chip.now_ns)
        return self

    def of(self, kind):
        return [item for item in self.news if isinstance(item, kind)]

    def edges(self, input=None):
        return [edge for edge in self.of(InputEdge) if input in (None, edge.input)]

    @property
    def losses(self):
        return self.of(Loss)


class Wire:
    """For the conformance check, in the chip's own time."""

    def __init__(self, chip):
        self.chip, self.write, self._random = chip, chip.send, random.Random(0)

    def now_ns(self):
        return self.chip.now_ns

    def read(self):
        sent = self.chip.run_until(self.now_ns() + self._random.randrange(100_000, 400_000))
        return bytes(byte for _, byte in sent)

    def hang_up(self, seconds):
        self.chip.call("set_reading", False)
        self.chip.run_until(self.now_ns() + round(seconds * 1e9))
        self.chip.call("set_reading", True)


class Cable:
    """A pty. Opening it resets an Uno, and at another baud rate than the chip's all is garbled.

    The chip's time is the host's less `origin_ns`. It may lag, but never runs ahead, and gets no
    byte before that was written. So the host's bounds must hold against the chip's own times.
    """

    def __init__(self, chip, link):
        self.chip, self.origin_ns = chip, now_ns() - chip.now_ns
        self.jobs, self.is_over = deque(), False
        self._far, near = os.openpty()
        tty.setraw(near)
        link.symlink_to(os.ttyname(near))
        os.close(near)
        os.set_blocking(self._far, False)

    def carry(self):
        poll, chip, was_open = select.poll(), self.chip, False
        poll.register(self._far, select.POLLIN)
        while not self.is_over:
            events = sum(mask for _, mask in poll.poll(1))
            is_open, data = not events & select.POLLHUP, b""
            with suppress(OSError):
                data = os.read(self._far, 4096)
            until_ns = now_ns() - self.origin_ns
            while chip.now_ns < until_ns:
                sent = chip.run_until(min(until_ns, chip.now_ns + 2_000_000) + 100)
                if is_open and sent:
                    with suppress(OSError):
                        os.write(self._far, self._as_heard(bytes(byte for _, byte in sent)))
            if is_open and not was_open and chip.board == "uno":
                chip.call("reset")
            chip.send(self._as_heard(data))
            was_open = is_open
            while self.jobs:
                self.jobs.popleft()()
        os.close(self._far)

    def schedule(self, edges):
        """As the chip's, in the host's time."""
        edges = [(time_ns - self.origin_ns, pin, level) for time_ns, pin, level in edges]
        self.jobs.append(partial(self.chip.schedule, edges))

    def _as_heard(self, data):
        if not data or self.chip.board == "leonardo":
            return data
        (baud,) = struct.unpack_from("I", fcntl.ioctl(self._far, _TCGETS2, bytes(44)), 40)
        is_near = abs(baud / self.chip.call("baud") - 1) < 0.03
        return data if is_near else bytes(byte ^ 0xA5 for byte in data)


@contextmanager
def plugged(chip, link):
    cable = Cable(chip, link)
    carrier = threading.Thread(target=cable.carry)
    carrier.start()
    try:
        yield cable
    finally:
        cable.is_over = True
        carrier.join()
        link.unlink()
