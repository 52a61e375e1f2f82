"""Says what runs on each port, without stopping any program."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import repeat
from typing import Literal

from looprig.boards.arduino import sketch
from looprig.boards.link.discovery import C_FIRMWARE, Port, list_ports, port_named
from looprig.boards.link.identify import identify
from looprig.boards.link.loopback import LoopbackPort
from looprig.boards.link.transport import RESTART_S, open_port
from looprig.boards.tools.firmware import is_stale
from looprig.errors import InputError

_PATIENCE_S = 1.5
_PROMPT = b"\n>>> "
_BANNER = re.compile(rb"(MicroPython v\S+)[^;\n]*; ([^\r\n]+)\r")


@dataclass(frozen=True)
class Finding:
    """What was found on one port."""

    port: str
    state: Literal["controller", "micropython", "silent", "unavailable", "not asked"]
    id: str | None
    firmware: str | None = None
    profile: str | None = None
    note: str = ""
    build: str | None = None
    stale: bool | None = None  # whether `deploy` would change its code


def survey(named: Sequence[str]) -> list[Finding]:
    """Asks only the ports that are named, or else those that look like a supported board."""
    asked = [port_named(name) or Port(name, None, False, "") for name in named]
    with ThreadPoolExecutor(32) as pool:
        return list(pool.map(_examine, asked or list_ports(), named or repeat(None)))


def _examine(port: Port, named_as: str | None) -> Finding:
    if not (port.is_supported or named_as):
        return Finding(port.name, "not asked", None, note=port.label)
    patience_s = _PATIENCE_S if port.is_supported and not port.is_arduino else RESTART_S
    port, heard = replace(port, name=named_as, label="") if named_as else port, bytearray()
    try:
        if found := identify(port.name, patience_s, heard):
            is_c = found.firmware.startswith(C_FIRMWARE)
            stale = sketch.is_stale(found) if is_c else is_stale(found)
            about = found.firmware, found.profile, port.label, found.build or None, stale
            return Finding(port.name, "controller", found.id, *about)
        if b"~" in heard and (banner := _ask_repl(port.name)):
            version, board = (part.decode(errors="replace") for part in banner.groups())
            return Finding(port.name, "micropython", port.board_id, version, note=board)
    except (InputError, OSError) as error:
        return Finding(port.name, "unavailable", port.board_id, note=str(error))
    return Finding(port.name, "silent", port.board_id, note="it runs some other program")


def _ask_repl(name: str) -> re.Match[bytes] | None:
    """Ends the line that the greeting began. Only a prompt then gets Ctrl-B, for its banner."""
    with open_port(name) as port:
        if isinstance(port, LoopbackPort):  # a virtual board has no prompt
            return None
        port.timeout = _PATIENCE_S
        port.write(b"\r")
        if not port.read_until(_PROMPT).endswith(_PROMPT):
            return None
        port.write(b"\x02")
        return _BANNER.search(port.read_until(_PROMPT))
