"""Makes the unix build of MicroPython behave like a board: it has a REPL, and runs main.py.

Its flash is the current folder. Its arguments are the folder of hardware.py, and a truth file.
"""

import sys
import time

sys.path[:] = ["", sys.argv[1]]
from hardware import Hardware, steady_crystal  # noqa: E402

read, write = sys.stdin.buffer.read, sys.stdout.buffer.write
BANNER = b"\r\nMicroPython v1.29.0 on 2026-01-01; a unix board\r\n>>> "
WINDOW = 128
RAW_BANNER = b"raw REPL; CTRL-B to exit\r\n>"
truth = open(sys.argv[2], "a")  # noqa: PTH123, SIM115


def host_ns():
    time.sleep_us(20)  # a board never rests, but this one has to share its processor
    return time.ticks_us() * 1000


def note(time_ns, pin, value):
    print(pin, value, file=truth)
    truth.flush()


def soft_reset():
    for name in [name for name in sys.modules if name.startswith("rigfw")]:
        del sys.modules[name]
    crystal = steady_crystal(host_ns(), 0, 0)
    sys.modules.update(Hardware(b"\xe6" * 8, host_ns, crystal, iter(()), note).modules())
    write(b"MPY: soft reboot\r\n")
    return {}


def run_main():
    try:
        with open("main.py") as file:  # noqa: PTH123
            exec(file.read(), {})
    except OSError:
        pass
    except BaseException as error:
        sys.print_exception(error, sys.stdout)
    write(BANNER)


def execute(program, names):
    try:
        exec(program, names)
        write(b"\x04\x04>")
    except Exception as error:
        write(b"\x04")
        sys.print_exception(error, sys.stdout)
        write(b"\x04>")


def raw_paste():
    """Takes a program with flow control, a window at a time."""
    program = bytearray()
    write(b"R\x01" + WINDOW.to_bytes(2, "little") + b"\x01")
    while (byte := read(1)) not in b"\x03\x04":
        program += byte
        if len(program) % WINDOW == 0:
            write(b"\x01")
    write(b"\x04")
    return bytes(program) if byte == b"\x04" else b""  # Ctrl-C abandons it


def raw_repl(names):
    program = b""
    write(RAW_BANNER)
    while (byte := read(1)) != b"\x02":
        if byte == b"\x01" and program == b"\x05A":
            execute(raw_paste(), names)
        elif byte == b"\x01":
            write(RAW_BANNER)
        elif byte == b"\x04" and not program:
            names = soft_reset()
            write(RAW_BANNER)
        elif byte == b"\x04":
            write(b"OK")
            execute(program, names)
        program = b"" if byte in b"\x01\x03\x04" else program + byte
    write(BANNER)


soft_reset()
run_main()
while byte := read(1):
    if byte == b"\x01":
        raw_repl({})
    elif byte == b"\x04":
        soft_reset()
        run_main()
    else:
        write({b"\x02": BANNER, b"\r": b"\r\n>>> "}.get(byte, byte))
