"""Finds the ports of boards from what the system knows, without sending a byte."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_cache_path
from serial.tools.list_ports import comports

VIRTUAL = "virtual board"
_PICO = (0x2E8A, 0x0005)  # the USB vendor and product of every Pico that runs MicroPython


@dataclass(frozen=True)
class Port:
    """A Pico's USB serial number is its board id."""

    name: str
    board_id: str | None
    is_supported: bool
    label: str


def list_ports() -> list[Port]:
    real = [
        Port(port.device, port.serial_number, (port.vid, port.pid) == _PICO, port.description)
        for port in sorted(comports())
        if port.vid is not None
    ]
    return [*real, *_virtual_ports()]


def ports_of(board_id: str) -> list[str]:
    return [port.name for port in list_ports() if (port.board_id or "").lower() == board_id.lower()]


@contextmanager
def announced(board_id: str, link: Path) -> Iterator[None]:
    """Lists a virtual board. The lock shows that it lives, even if it could not tidy up."""
    entry = _registry() / f"{board_id}.{os.getpid()}.board"
    entry.parent.mkdir(parents=True, exist_ok=True)
    try:
        with _lock_of(entry):
            entry.with_suffix(".draft").write_text(str(link.absolute()), encoding="utf-8")
            entry.with_suffix(".draft").replace(entry)
            yield
    finally:
        _forget(entry)


def _registry() -> Path:
    return user_cache_path("looprig") / "virtual-boards"


def _lock_of(entry: Path) -> FileLock:
    return FileLock(entry.with_suffix(".lock"), timeout=0)


def _forget(entry: Path) -> None:
    for path in (entry, entry.with_suffix(".lock")):
        with suppress(OSError):  # another process may be at it too
            path.unlink()


def _virtual_ports() -> Iterator[Port]:
    for entry in sorted(_registry().glob("*.board")):
        try:
            with _lock_of(entry):
                pass
        except Timeout:
            with suppress(FileNotFoundError):
                yield Port(
                    entry.read_text(encoding="utf-8"), entry.name.split(".")[0], True, VIRTUAL
                )
        else:
            _forget(entry)
