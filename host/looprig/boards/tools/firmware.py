"""The firmware's files as they go onto a board, and the build that they make."""

import hashlib
import json
import re
from functools import cache

from looprig.boards.tools.profile import FIRMWARE, Profile
from looprig.wire.description import Description

FOLDER = "rigfw"
PROFILE_PATH = f"{FOLDER}/profile.json"


def firmware_files(profile: Profile) -> tuple[dict[str, bytes], str]:
    """The files by their paths on the board, main.py last, and their build.

    A build is the hash of the code, a hyphen, and the hash of the profile.
    """
    build = f"{short_hash(_code(), 8)}-{short_hash(profile.for_firmware(), 4)}"
    return {PROFILE_PATH: json.dumps(profile.for_firmware(build)).encode(), **_code()}, build


def is_stale(board: Description) -> bool | None:
    """Whether deploying would change its code. None unless it is a board that we deploy to."""
    if not board.build or not board.firmware.startswith("looprig "):
        return None
    return not board.build.startswith(f"{short_hash(_code(), 8)}-")


@cache
def _code() -> dict[str, bytes]:
    """Each `wire.NAME` becomes its number.

    MicroPython folds a constant only within its own file, and takes 3 µs to look up any other.
    """
    table = (FIRMWARE / FOLDER / "wire.py").read_text(encoding="utf-8")
    numbers = dict(re.findall(r"(\w+) = const\((\d+)\)", table))
    files: dict[str, bytes] = {}
    for path in [*sorted(FIRMWARE.glob(f"{FOLDER}/**/*.py")), FIRMWARE / "main.py"]:
        source = path.read_text(encoding="utf-8")
        source = re.sub(r"\bwire\.([A-Z_]+)\b", lambda found: numbers[found[1]], source)
        files[path.relative_to(FIRMWARE).as_posix()] = source.encode()
    return files


def short_hash(value: object, digits: int) -> str:
    """The first hexadecimal digits of the SHA-256 of a value's `repr`."""
    return hashlib.sha256(repr(value).encode()).hexdigest()[:digits]
