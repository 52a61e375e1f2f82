"""Runs the firmware on the unix build of MicroPython, with the pty as standard input and output.

Its argument is the descriptor of a file of JSON lines: the options, and then the script's changes.
"""

import json
import select
import sys
import time

import runner
from hardware import Hardware, steady_crystal


def host_ns() -> int:
    """On this build, ticks are the host's monotonic clock, and do not wrap."""
    return time.ticks_us() * 1000  # pyright: ignore[reportOperatorIssue]


def main() -> None:
    """Runs the board. The argument is a descriptor from which it reads its options."""
    lines = open(int(sys.argv[1]))
    options = json.loads(lines.readline())
    poll = select.poll()
    poll.register(sys.stdin, select.POLLIN)
    poll.register(options["lifeline"], select.POLLIN)

    def wait(duration_us: int) -> None:
        # Polls count in milliseconds, so the last one is slept in slices.
        ready = poll.poll(duration_us // 1000)
        if any(stream is not sys.stdin for stream, _ in ready):
            sys.exit()
        if not ready and duration_us < 1000:
            time.sleep_us(min(duration_us, 100))

    truth = open(options["truth"], "a") if options["truth"] else None
    hardware = Hardware(
        bytes.fromhex(options["id"]),
        host_ns,
        steady_crystal(host_ns(), options["start_ticks"], options["drift_ppm"]),
        (json.loads(line) for line in lines),
        runner.truth_writer(truth, options["profile"]),
    )
    hardware.jumpers = options["jumpers"]
    hardware.resting_counts = runner.resting_counts(options["profile"])
    sys.modules.update(hardware.modules())
    sys.path.insert(0, options["firmware"])
    firmware = __import__("rigfw.board")
    buffers = firmware.memory.Buffers(options["profile"])
    runner.run(lambda: firmware.board.Board(options["profile"], buffers), hardware, wait)


main()
