"""Finds the ports of boards from what the system knows, without sending a byte."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_cache_path
from serial.tools.list_ports import comports
from serial.tools.list_ports_common import ListPortInfo

from looprig.system.folders import data_folder
from looprig.wire.description import Description

VIRTUAL = "virtual board"
C_FIRMWARE = "looprig-c "
_PICO = (0x2E8A, 0x0005)  # the USB vendor and product of every Pico that runs MicroPython
_ARDUINO_ID = re.compile(r"lr[0-9a-f]{12}", re.IGNORECASE)


@dataclass(frozen=True)
class Port:
    """The USB serial number of a Pico or a Leonardo is its board id. An Uno's is remembered."""

    name: str
    board_id: str | None
    is_supported: bool
    label: str

    @property
    def is_arduino(self) -> bool:
        """Whether it is known to run our C firmware."""
        return bool(_ARDUINO_ID.fullmatch(self.board_id or ""))


def list_ports() -> list[Port]:
    """The USB serial ports, and then those of the running virtual boards."""
    real = [_port_of(usb) for usb in sorted(comports()) if usb.vid is not None]
    return [*real, *_virtual_ports()]


def port_named(name: str) -> Port | None:
    """Also by a link to it."""
    path = os.path.realpath(name)
    return next((port for port in list_ports() if os.path.realpath(port.name) == path), None)


def ports_of(board_id: str) -> list[str]:
    """The names of the ports whose serial number is this id."""
    return [port.name for port in list_ports() if (port.board_id or "").lower() == board_id.lower()]


def remember(name: str, board: Description) -> None:
    """Notes which Arduino has answered on this port.

    Opening a port resets an Uno, which may be running another apparatus. So none is asked who it is
    until the user has named its port.
    """
    if not board.firmware.startswith(C_FIRMWARE):
        return
    for usb in comports():
        if usb.vid is not None and os.path.realpath(usb.device) == os.path.realpath(name):
            with suppress(OSError):  # then it has to be named again
                (note := _note_on(usb)).parent.mkdir(parents=True, exist_ok=True)
                for other in note.parent.iterdir():
                    if other.read_text(encoding="utf-8") == board.id:
                        other.unlink()
                note.write_text(board.id, encoding="utf-8")


def _port_of(usb: ListPortInfo) -> Port:
    board_id = usb.serial_number
    if (usb.vid, usb.pid) != _PICO and not _ARDUINO_ID.fullmatch(board_id or ""):
        try:
            board_id = _note_on(usb).read_text(encoding="utf-8")
        except OSError:
            return Port(usb.device, board_id, False, usb.description)
    return Port(usb.device, board_id, True, usb.description)


def _note_on(usb: ListPortInfo) -> Path:
    """Many copies of the Uno have no serial number, and are known by their socket."""
    mark = repr((usb.vid, usb.pid, usb.serial_number or usb.location))
    return data_folder() / "arduinos" / hashlib.sha256(mark.encode()).hexdigest()[:16]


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
