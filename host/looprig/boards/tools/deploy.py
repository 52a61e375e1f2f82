"""Installs the firmware and a pin profile on a board that runs MicroPython, through mpremote.

The board's main.py goes first and comes back last, so half a deployment never runs.
"""

import hashlib
import io
import json
import re
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from typing import Any

from mpremote.transport import TransportError
from mpremote.transport_serial import SerialTransport

from looprig.boards.link.discovery import VIRTUAL, port_named
from looprig.boards.link.identify import SOFT_RESET, restart
from looprig.boards.link.transport import open_port
from looprig.boards.tools.firmware import FOLDER, PROFILE_PATH, firmware_files
from looprig.boards.tools.keeping import profile_to_put
from looprig.boards.tools.profile import Profile
from looprig.errors import DeploymentError, InputError
from looprig.experiment.validation import PlaceError
from looprig.wire.description import Description

OLDEST_MICROPYTHON = (1, 25)
HOW_TO_FLASH = (
    "To put MicroPython on a Pico: hold its BOOTSEL button while you plug it in, and copy the UF2 "
    "file from https://micropython.org/download/RPI_PICO (RPI_PICO2 for a Pico 2) to the drive "
    "that appears."
)
_OUR_MAIN = re.compile(rb"from rigfw\.\w+ import main")
_TRIES = 4
_START_S = 90  # a Pico compiles the firmware in five; an emulator takes far longer


def deploy(
    port: str,
    profile: Profile | None,
    tell: Callable[[str], None],
    *,
    replace_main: bool = False,
    replace_profile: bool = True,
) -> Description:
    """The board keeps the profile that it has if none is given.

    Without `replace_profile`, it also keeps one that has another name than the given one.
    """
    if (known := port_named(port)) and known.label == VIRTUAL:
        raise InputError(f"{port}: a virtual board takes its profile from `emulate --profile`")
    open_port(port).close()  # for its clearer errors
    try:
        with _raw_repl(port) as board:
            tell(f"{port}: {_check_version(board, port)}")
            kept = _kept_profile(board)
            given = profile_to_put(port, kept and kept.name, profile, replace_profile, tell)
            profile = given or kept
            assert profile
            files, build = firmware_files(profile)
            _clear_main(board, port, replace_main, tell)
            written = _install(board, files)
            tell(f"{port}: wrote {written} of {len(files)} files, and all match their hashes")
    except (TransportError, OSError) as error:
        cause = str(error).strip().splitlines()[-1:] or [type(error).__name__]
        raise DeploymentError(f"{port}: interrupted ({cause[0]}); deploy again") from None

    heard = bytearray()
    description = restart(port, _START_S, heard)
    if description is None or description.build != build:
        said = heard[max(0, heard.find(b"Traceback")) :].split(b"\r\nMicroPython")[0][:600]
        raise DeploymentError(
            f"{port}: the firmware did not start. The board said: {said.decode(errors='replace')}"
        )
    return description


@contextmanager
def _raw_repl(port: str) -> Iterator[SerialTransport]:
    """Stops the board's program. After a failure, starts whichever main.py it then has."""
    board = SerialTransport(port, timeout=10)
    try:
        _enter(board, port)
        try:
            yield board
        except BaseException:
            with suppress(OSError):
                board.exit_raw_repl()
                board.serial.write(SOFT_RESET)
            raise
        board.exit_raw_repl()
    finally:
        board.serial.close()


def _enter(board: SerialTransport, port: str) -> None:
    """Firmware with an open session obeys Ctrl-C only after half a second of silence."""
    board.is_pty = False  # or mpremote waits in reads that ignore its own time limit
    for attempt in range(_TRIES):
        with suppress(TransportError), redirect_stdout(io.StringIO()):
            board.enter_raw_repl(timeout_overall=1 + 2 * attempt)
            return
        time.sleep(0.6)
    other = "For an Arduino, give its profile, such as --profile uno."
    raise InputError(f"{port}: MicroPython does not answer there. {other} {HOW_TO_FLASH}")


def _evaluate(board: SerialTransport, expression: str) -> Any:
    return board.eval(expression)


def _check_version(board: SerialTransport, port: str) -> str:
    board.exec("import os, sys")
    name, version = _evaluate(board, "(sys.implementation.name, sys.implementation.version[:3])")
    found = f"{name} {'.'.join(map(str, version))}".replace("micropython", "MicroPython")
    if name != "micropython" or version < OLDEST_MICROPYTHON:
        needed = ".".join(map(str, OLDEST_MICROPYTHON))
        raise InputError(
            f"{port}: runs {found}, and MicroPython {needed} is needed. {HOW_TO_FLASH}"
        )
    return found


def _kept_profile(board: SerialTransport) -> Profile | None:
    if not board.fs_exists(PROFILE_PATH):
        return None
    try:
        return Profile.from_firmware(json.loads(board.fs_readfile(PROFILE_PATH)))
    except (ValueError, LookupError, TypeError, PlaceError):
        return None


def _clear_main(
    board: SerialTransport, port: str, replace: bool, tell: Callable[[str], None]
) -> None:
    present = _evaluate(board, "os.listdir()")
    if "main.py" not in present:
        return
    if _OUR_MAIN.search(board.fs_readfile("main.py")):
        board.fs_rmfile("main.py")
        return
    if not replace:
        raise InputError(f"{port}: has a main.py of its own; --replace-main sets that aside")
    spare = next(
        name for n in range(1, len(present) + 1) if (name := f"main.{n}.py") not in present
    )
    board.exec(f"os.rename('main.py', {spare!r})")
    tell(f"{port}: its main.py is now {spare}")


def _files_in(board: SerialTransport, folder: str) -> Iterator[str]:
    for entry in board.fs_listdir(folder):
        path = f"{folder}/{entry.name}"
        yield from _files_in(board, path) if stat.S_ISDIR(entry.st_mode) else [path]


def _install(board: SerialTransport, files: dict[str, bytes]) -> int:
    for folder in sorted({path.rpartition("/")[0] for path in files} - {""}):
        if not board.fs_exists(folder):
            board.fs_mkdir(folder)
    present = set(_files_in(board, FOLDER))
    for stale in present - files.keys():
        board.fs_rmfile(stale)
    draft, written = f"{FOLDER}/draft", 0
    for path, content in files.items():
        digest = hashlib.sha256(content).digest()
        if path in present and board.fs_hashfile(path, "sha256") == digest:
            continue
        board.fs_writefile(draft, content, chunk_size=1024)
        if board.fs_hashfile(draft, "sha256") != digest:
            raise TransportError(f"{path} arrived damaged")
        board.exec(f"os.rename({draft!r}, {path!r})")
        written += 1
    return written
