"""A virtual board whose sensors watch an X display's pixels and listen to a null sink.

It also stands for a person: button0 goes down a fixed time after the middle has turned white.
`truth.csv` has its inputs, and `middle.csv` each change of the middle pixel's green.
"""

import mmap
import os
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np

from looprig.boards.virtual import runner
from looprig.boards.virtual.cables import linked_cable
from looprig.boards.virtual.emulator import VirtualBoard
from looprig.boards.virtual.hardware import Hardware, steady_crystal
from looprig.boards.virtual.on_cpython import Firmware
from looprig.system.clock import now_ns

DELAY_S = 0.2
_POLL_US, _SILENCE_NS, _LOUD = 150, 8_000_000, 300


class Senses:
    def __init__(self, board, hardware, framebuffer, sink):
        self.pins, self.hardware = board.pins, hardware
        with framebuffer.open("rb") as file:
            self.pixels = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
        header = struct.unpack(">25I", self.pixels[:100])  # of the XWD format
        start, width, height, row = header[0] + 12 * header[19], header[4], header[5], header[12]
        self.middle_at = start + row * (height // 2 - 20) + 4 * (width // 2 - 20) + 1
        self.patch_at = start + row * (height - 30) + 4 * (width - 30) + 1
        self.middle, self.loud_ns, self.monitor = None, 0, None
        self.log = Path("middle.csv").open("w", buffering=1)  # noqa: SIM115
        self.log.write("time_ns,green\n")
        if sink:
            options = "--raw", "--format=s16le", "--channels=1", "--rate=48000", "--latency-msec=1"
            command = "parec", f"--device={sink}.monitor", *options
            self.monitor = subprocess.Popen(command, stdout=subprocess.PIPE).stdout.fileno()
            os.set_blocking(self.monitor, False)

    def look(self):
        middle, patch, time_ns = self.pixels[self.middle_at], self.pixels[self.patch_at], now_ns()
        self.hardware.catch_up(time_ns)
        self.set("photodiode", patch > 250, time_ns)
        if middle != self.middle:
            self.middle = middle
            self.log.write(f"{time_ns},{middle}\n")
            if middle == 255:
                self.later("button0", 1, time_ns + round(1e9 * DELAY_S))
                self.later("button0", 0, time_ns + round(1e9 * (DELAY_S + 0.03)))
        if self.monitor:
            self.listen(time_ns)

    def listen(self, time_ns):
        try:
            heard = os.read(self.monitor, 1 << 16)
        except BlockingIOError:
            return
        if (np.abs(np.frombuffer(heard[: len(heard) // 2 * 2], "<i2")) > _LOUD).any():
            self.loud_ns = time_ns
        self.set("microphone", time_ns - self.loud_ns < _SILENCE_NS, time_ns)

    def set(self, name, is_on, time_ns):
        _, pin, level = self.pins.change(0, name, int(is_on))
        self.hardware.change(time_ns, pin, level)

    def later(self, name, is_on, time_ns):
        self.hardware.timers[object()] = time_ns, lambda: self.set(name, is_on, time_ns), 0


def main(framebuffer, sink=None):
    board = VirtualBoard(Path("box"))
    with linked_cable(board.link, False) as cable, Path("truth.csv").open("w") as truth:
        truth.write("time_ns,input,value\n")
        crystal = steady_crystal(now_ns(), 0, drift_ppm=40)
        write = runner.truth_writer(truth, board.profile)
        hardware = Hardware(bytes.fromhex(board.id), now_ns, crystal, iter(()), write)
        senses, firmware = (
            Senses(board, hardware, Path(framebuffer), sink),
            Firmware(hardware, cable),
        )

        def wait(slack_us):
            cable.wait(min(slack_us, _POLL_US))
            senses.look()

        print("Virtual board", flush=True)
        runner.run(lambda: firmware.power_up(board.profile), hardware, wait)


if __name__ == "__main__":
    main(*sys.argv[1:])
