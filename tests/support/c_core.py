"""The C firmware's portable core, built for this computer, as a firmware of the bench."""

import ctypes
import os
import shlex
import subprocess
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

from looprig.boards.arduino.sketch import LIBRARY
from looprig.boards.virtual.on_cpython import Firmware
from tests.support.bench import USB_BUFFER

CORE_SOURCES = sorted(LIBRARY.glob("src/core/**/*.c"))
OUTPUT_PINS = 15, 14, 16  # valve, ttl and code, where the bench has them


@cache
def core():
    """With CFLAGS, as the sanitizers set them."""
    with TemporaryDirectory() as folder:
        flags = "-O1", "-std=c11", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC"
        sources = *CORE_SOURCES, Path(__file__).with_name("native_port.c")
        command = [os.environ.get("CC", "cc"), *flags, *shlex.split(os.environ.get("CFLAGS", ""))]
        library = Path(folder) / "core.so"
        subprocess.run([*command, "-I", LIBRARY / "src", *sources, "-o", library], check=True)
        loaded = ctypes.CDLL(str(library))
    loaded.step.restype = ctypes.c_bool
    return loaded


def variable(name, kind=ctypes.c_uint32):
    return kind.in_dll(core(), name)


class CoreFirmware(Firmware):
    """There is one core in a process, so only the newest board works."""

    step_us, has_channels = 250, False

    def __init__(self, hardware, bench, *more):
        super().__init__(hardware, bench, *more)
        self._hardware, self._bench = hardware, bench
        ctypes.memset(variable("storage", ctypes.c_uint8 * 813), 0xFF, 813)

    def power_up(self, _profile):
        self.module("micropython").kbd_intr(-1)
        return _Board(self._hardware, self._bench, self.module("machine"), self)


class _Board:
    def __init__(self, hardware, bench, machine, options):
        self._hardware, self._bench, self._core = hardware, bench, core()
        self._step_us, self._is_busy, self._scans = options.step_us, False, (0, 0)
        self._now, self._room = variable("now_us"), variable("write_room")
        self._period = variable("scan_period_us")
        self._written = variable("written", ctypes.c_char * 2**14), variable("written_count")
        self._driven = variable("driven", ctypes.c_uint8 * 2**15), variable("driven_count")
        self._adcs, self._timer = [machine.ADC(26), machine.ADC(27)], machine.Timer(-1)
        self.link = SimpleNamespace(_boot=bench.random.randrange(1, 2**32), session=0)
        self._now.value = self._device_us()
        self._core.begin(ctypes.c_uint32(self.link._boot), 8, 5000, options.has_channels)
        for number in range(8):
            pin = machine.Pin(2 + number, machine.Pin.IN, machine.Pin.PULL_UP)
            pin.irq(partial(self._note_edge, number))
            if not pin.value():
                self._note_edge(number, pin)
        for pin in OUTPUT_PINS:
            hardware.values.setdefault(pin, 0)

    def slack_us(self):
        return 0 if self._is_busy else self._step_us

    def step(self):
        bench, (written, count), (driven, drives) = self._bench, self._written, self._driven
        self._hardware.catch_up(bench.now_ns)
        if bench.can_read():
            data = bytes(iter(lambda: bench.read_byte() if bench.can_read() else None, None))
            self._core.add_bytes(data, len(data))
        self._now.value = self._device_us()
        self._room.value = bench.room if bench.is_port_open else USB_BUFFER
        self._is_busy = self._core.step()
        if count.value:
            bench.write(ctypes.string_at(written, count.value))
        for n in range(drives.value):
            self._hardware.change(bench.now_ns, OUTPUT_PINS[driven[2 * n]], driven[2 * n + 1])
        count.value = drives.value = 0
        self.link.session = self._core.session()
        if (self.link.session, self._period.value) != self._scans:
            self._scans = self.link.session, self._period.value
            self._timer.deinit()
            if self._period.value:
                self._timer.init(1, self._period.value, 1_000_000, self._scan)

    def _device_us(self):
        return self._bench.crystal(self._hardware.now_ns()) % 2**32

    def _note_edge(self, number, pin):
        self._core.add_change(ctypes.c_uint32(self._device_us()), number, not pin.value(), False)

    def _scan(self, _timer):
        counts = (adc.read_u16() for adc in self._adcs)
        self._core.add_scan(ctypes.c_uint32(self._device_us()), *counts)
