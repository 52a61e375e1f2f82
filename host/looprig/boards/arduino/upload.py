"""Compiles a sketch and uploads it, with the tools of Arduino's that are installed."""

import shutil
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import serial

from looprig.boards.link.discovery import list_ports
from looprig.errors import DeploymentError

_DEBIAN_HARDWARE = Path("/usr/share/arduino/hardware"), Path("/usr/share/arduino-builder")
_PROGRAMMERS = {
    "uno": ("-p", "atmega328p", "-c", "arduino", "-b", "115200"),
    "leonardo": ("-p", "atmega32u4", "-c", "avr109", "-b", "57600"),
}
_TOOL_S, _BOOTLOADER_S = 300, 5


def can_upload() -> bool:
    """With arduino-cli, or with Debian's arduino-builder, core and avrdude."""
    has_debians = all(map(shutil.which, ("arduino-builder", "avrdude", "avr-gcc")))
    return bool(shutil.which("arduino-cli")) or (has_debians and _DEBIAN_HARDWARE[0].is_dir())


def upload(sketch: Path, board: str, port: str) -> None:
    """Raises DeploymentError, with what the tool has said. Builds beside the sketch's folder."""
    if shutil.which("arduino-cli"):
        target = "--fqbn", f"arduino:avr:{board}", "--port", port
        _run("arduino-cli", "compile", "--upload", "--verify", *target, sketch.parent)
        return
    program, _ = compile_sketch(sketch, board, sketch.parent.with_name("build"))
    port = _enter_bootloader(port) if board == "leonardo" else port
    # avrdude would take a colon in a path for the end of it.
    flashing = "-P", Path(port).absolute(), "-D", "-U", f"flash:w:{program.name}:i"
    _run("avrdude", *_PROGRAMMERS[board], *flashing, folder=program.parent)


def compile_sketch(
    sketch: Path, board: str, folder: Path, *options: str | Path
) -> tuple[Path, str]:
    """With Debian's tools. Returns the program, and all that they have said."""
    folder.mkdir(parents=True, exist_ok=True)
    hardware = (word for path in _DEBIAN_HARDWARE for word in ("-hardware", path))
    # Debian's core uses this, and its compiler does not give it to C++.
    mending = "-prefs", "compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__"
    target = "-fqbn", f"arduino:avr:{board}", "-build-path", folder
    tools = *hardware, "-tools", "/usr/bin", *mending
    said = _run("arduino-builder", "-compile", *tools, *target, *options, sketch)
    return folder / f"{sketch.name}.hex", said


def _enter_bootloader(port: str) -> str:
    """A Leonardo does so when its port closes at 1,200 baud. It may return by another name."""
    before, give_up = {found.name for found in list_ports()}, time.monotonic() + _BOOTLOADER_S
    with suppress(OSError):  # it may be there already
        serial.Serial(port, 1200).close()
    while time.monotonic() < give_up:
        time.sleep(0.1)
        now = {found.name for found in list_ports()}
        if new := now - before:
            time.sleep(0.3)  # until the system has given it its permissions
            return min(new)
        before = now
    return port


def _run(*command: str | Path, folder: Path | None = None) -> str:
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            timeout=_TOOL_S,
        )
    except subprocess.TimeoutExpired:
        raise DeploymentError(f"{command[0]} has not finished in {_TOOL_S} s") from None
    if done.returncode:
        raise DeploymentError(f"{command[0]} has failed. It said:\n{done.stdout.strip()[-1200:]}")
    return done.stdout
