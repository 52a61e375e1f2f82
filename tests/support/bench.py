"""The real firmware and the real link in virtual time, joined by a cable that can misbehave.

The board's end acts as MicroPython's shared/tinyusb/mp_usbd_cdc.c does. It has a buffer of 256
bytes. Unless the host has the port open and USB is awake, a poll always says that there is room.
With the port closed, a write overwrites the oldest bytes. Otherwise, one that does not fit blocks.
"""

import os
import random
from bisect import bisect_left
from collections import deque
from types import SimpleNamespace

from looprig.boards.tools.profile import FIRMWARE
from looprig.boards.virtual.hardware import Hardware, steady_crystal
from looprig.boards.virtual.on_cpython import Firmware
from looprig.boards.virtual.runner import resting_counts
from looprig.boards.virtual.script import Pins
from looprig.tables.scripts import Cue
from looprig.wire.link import Link, Phase
from looprig.wire.news import InputEdge, Loss

US, MS, SECOND = 10**3, 10**6, 10**9
NEVER = 2**62
USB_BUFFER, HOST_BUFFER = 256, 4096
STEP_NS = 15 * US
PINS = Pins()


class Blocked(AssertionError):
    """This write would have held up the firmware."""


class CurrentFirmware(Firmware):
    def __init__(self, hardware, serial, *more):
        super().__init__(hardware, serial, *more)
        self.module("rigfw.link.port").Port.usb_frame_number = serial.usb_frame_number


class ReleasedFirmware(Firmware):
    """That of 0.1.0, from a root that holds its files."""

    def power_up(self, profile):
        outputs = [row | {"pin": row["pins"][0]} for row in profile["outputs"]]
        return self.module("rigfw.board").Board(profile | {"outputs": outputs})


class Direction:
    """Bytes arrive after a delay, or with the next frame if there is a period."""

    def __init__(self, delay_ns=50 * US, period_ns=0, phase_ns=0):
        self.delay_ns, self.period_ns, self.phase_ns = delay_ns, period_ns, phase_ns
        self.spoil = lambda data: data
        self.flying = deque()

    def send(self, now_ns, data):
        due_ns = now_ns + self.delay_ns
        if self.period_ns:
            due_ns += (self.phase_ns - due_ns) % self.period_ns
        self.flying.append((due_ns, data))

    @property
    def due_ns(self):
        return self.flying[0][0] if self.flying else NEVER

    def take(self, now_ns):
        data = b""
        while self.due_ns <= now_ns:
            data += self.flying.popleft()[1]
        return data


class Bench:
    """`edges` are (seconds from the first handshake, input, value)."""

    def __init__(self, edges=(), *, stick_hz=0, start_ticks=0, drift_ppm=0, seed=0, **options):
        self.now_ns = 1000 * SECOND
        self.random = random.Random(seed)
        self.up = options.get("up") or Direction()
        self.down = options.get("down") or Direction()
        pins = options.get("pins", PINS)
        self.profile = options.get("profile", pins.profile)
        self.crystal = options.get("crystal") or steady_crystal(self.now_ns, start_ticks, drift_ppm)
        self.truth = []  # (host time, pin, value)
        self.news = []
        self.host_stalled_until = self.board_stalled_until = 0
        self.ctrl_c_stops = 0
        self._board_due_ns = self.now_ns
        self._ctrl_c_is_on = True
        self._unread = deque()
        self._unsent_bytes = 0
        self._held = b""  # in the board's buffer, while nothing can leave it
        self._suspended_ns = None
        self.is_port_open = True
        self._host_buffer = b""
        self.hardware = Hardware(
            b"\xe6\x61" * 4,
            lambda: self.now_ns,
            lambda time_ns: self.crystal(time_ns),
            pins.changes(Cue(*edge) for edge in edges),
            lambda *row: self.truth.append(row),
        )
        self.hardware.resting_counts = resting_counts(pins.profile)
        system = {"os": SimpleNamespace(urandom=self._bytes, rename=os.rename)}
        firmware_type, root = (
            options.get("firmware", CurrentFirmware),
            options.get("root", FIRMWARE),
        )
        self.firmware = firmware_type(self.hardware, self, system, root)
        self.firmware.module("micropython").kbd_intr = self._set_ctrl_c
        self.board = self.firmware.power_up(self.profile)
        self._boots = [(0, self.board.link._boot, self.crystal)]
        self.link = Link(seed + 1, stick_hz)
        self.plug()

    # What a test does.

    def run(self, seconds):
        end_ns = self.now_ns + round(seconds * SECOND)
        while self.now_ns < end_ns:
            board_ns = max(self._board_due_ns, self.board_stalled_until)
            host_ns = self.now_ns if self._host_buffer else self._link_due_ns
            up_ns = self.up.due_ns if len(self._host_buffer) < HOST_BUFFER else NEVER
            soonest = min(board_ns, max(host_ns, self.host_stalled_until), up_ns, self.down.due_ns)
            self.now_ns = max(self.now_ns, min(soonest, end_ns))
            self._carry()
            if self.now_ns >= max(self._board_due_ns, self.board_stalled_until):
                self._step_board()
            if self.now_ns >= self.host_stalled_until:
                self._step_host()
        return self

    def run_until_open(self):
        for _ in range(60_000):
            if self.link.phase is Phase.OPEN:
                return self
            self.run(0.001)
        raise AssertionError("the link never opened")

    def stall_host(self, seconds):
        self.host_stalled_until = self.now_ns + round(seconds * SECOND)

    def stall_board(self, seconds):
        self.board_stalled_until = self.now_ns + round(seconds * SECOND)

    def wake_board(self):
        self._board_due_ns = self.now_ns

    def unplug(self):
        """The board keeps its power. To it, this is a suspension."""
        self._suspended_ns = self.now_ns
        self.up.flying.clear()
        self.down.flying.clear()
        self._unsent_bytes, self._host_buffer = 0, b""
        self.news += self.link.unplug("unplugged")

    def plug(self):
        self._suspended_ns, self._held, self._unsent_bytes = None, b"", 0
        self.link.plug(self.now_ns)

    def suspend(self, seconds):
        """As when the host sleeps, or its hub does. Nothing is lost."""
        self._suspended_ns = self.now_ns
        self.stall_host(seconds)
        self.run(seconds)
        self._suspended_ns = None
        self._release_held()

    def close_port(self, seconds):
        self.news += self.link.unplug("closed")
        self.is_port_open = False
        self.run(seconds)
        self.is_port_open, self._host_buffer = True, b""
        self._release_held()
        self.link.plug(self.now_ns)

    def reboot(self, banner=b"MPY: soft reboot\r\n"):
        self.hardware.catch_up(self.now_ns)
        self.crystal = steady_crystal(self.now_ns, 0, self.random.uniform(-100, 100))
        self._ctrl_c_is_on = True
        self._unread.clear()
        self.up.flying.clear()
        self._unsent_bytes, self._held = 0, b""
        self.hardware.timers = {
            timer: entry for timer, entry in self.hardware.timers.items() if not entry[2]
        }
        self.board = self.firmware.power_up(self.profile)
        self._boots.append((self.now_ns, self.board.link._boot, self.crystal))
        self.write(banner)

    def stamp_at(self, time_ns):
        """The boot, and what its clock really showed."""
        _, boot, crystal = self._boots[bisect_left(self._boots, (time_ns,)) - 1]
        return boot, crystal(time_ns)

    def log_samples(self):
        """Makes the stick noisy. The list fills with (host time, boot, stamp, x, y)."""
        samples, bench = [], self

        def read_u16(adc):
            if adc._pin == 26:
                counts = bench.random.getrandbits(16), bench.random.getrandbits(16)
                time_ns = bench.hardware.now_ns()
                samples.append((time_ns, *bench.stamp_at(time_ns), *counts))
            return samples[-1][adc._pin - 23]

        self.firmware.module("machine").ADC.read_u16 = read_u16
        self.reboot(b"")  # the firmware binds the method when it starts
        return samples

    def of(self, kind):
        return [item for item in self.news if isinstance(item, kind)]

    @property
    def edges(self):
        return self.of(InputEdge)

    @property
    def losses(self):
        return self.of(Loss)

    # The board's end of the cable.

    def can_read(self):
        return bool(self._unread)

    def read_byte(self):
        return self._unread.popleft()

    @property
    def room(self):
        return USB_BUFFER - self._unsent_bytes - len(self._held)

    def can_write(self):
        return not self._is_connected or self.room > 0

    def write(self, data):
        if not self.is_port_open:
            self._held = (self._held + data)[-USB_BUFFER:]
            return
        if self._unsent_bytes + len(self._held) + len(data) > USB_BUFFER:
            raise Blocked
        self._held += data
        if self._suspended_ns is None:
            self._release_held()

    def usb_frame_number(self):
        return (self._suspended_ns or self.now_ns) // MS % 2048

    @property
    def _is_connected(self):
        is_suspended = self._suspended_ns and self.now_ns >= self._suspended_ns + 3 * MS
        return self.is_port_open and not is_suspended

    def _release_held(self):
        if self._held:
            self._unsent_bytes += len(self._held)
            self.up.send(self.now_ns, self._held)
            self._held = b""

    @property
    def _link_due_ns(self):
        return NEVER if self.link.due_ns is None else self.link.due_ns

    def _bytes(self, count):
        return self.random.randbytes(count)

    def _set_ctrl_c(self, character):
        self._ctrl_c_is_on = character == 3

    def _carry(self):
        if len(self._host_buffer) < HOST_BUFFER and (data := self.up.take(self.now_ns)):
            self._unsent_bytes -= len(data)
            self._host_buffer += self.up.spoil(data)
        if data := self.down.take(self.now_ns):
            data = self.down.spoil(data)
            self._unread.extend(data)
            self._board_due_ns = min(self._board_due_ns, self.now_ns)
            if self._ctrl_c_is_on and b"\x03" in data:
                self.ctrl_c_stops += 1
                self.reboot()

    def _step_board(self):
        try:
            self.board.step()
        except KeyboardInterrupt:
            self.ctrl_c_stops += 1
            self.reboot()
        if self.board.link.session:
            self.hardware.start_script()
        wake_ns = min(self.now_ns + self.board.slack_us() * US, self.hardware.due_ns() or NEVER)
        self._board_due_ns = max(wake_ns, self.now_ns + STEP_NS)

    def _step_host(self):
        data, self._host_buffer = self._host_buffer, b""
        if not data and (self._link_due_ns) > self.now_ns:
            return
        self.news += self.link.receive(data, self.now_ns) + self.link.poll(self.now_ns)
        if data := self.link.outgoing(self.now_ns):
            self.down.send(self.now_ns, data)


class BenchWire:
    """Takes the place of the bench's own host."""

    def __init__(self, root=FIRMWARE, seed=0, **options):
        self.bench = bench = Bench(root=root, seed=seed, **options)
        bench.link, self.heard = Link(1, 0), []
        bench.up.spoil = lambda data: self.heard.append(data) or b""
        bench.hardware.jumpers = [(14, 2, 1), (14, 3, 1), (15, 5, 1)]
        bench.firmware.module("machine").is_port_open = lambda: bench.is_port_open

    def now_ns(self):
        return self.bench.now_ns

    def write(self, data):
        self.bench.down.send(self.bench.now_ns, data)

    def read(self):
        self.bench.run(self.bench.random.uniform(0.0002, 0.0008))
        data, self.heard[:] = b"".join(self.heard), []
        return data

    def hang_up(self, seconds):
        self.bench.close_port(seconds)
        self.bench.link = Link(1, 0)

    def press_all(self, _request):
        for level in (0, 1):
            for pin in range(4, 10):
                self.bench.hardware.change(self.bench.now_ns, pin, level)
            self.bench.run(0.02)
