"""Keeps each rig's measured lags in the user's data folder."""

from pathlib import Path
from typing import Literal

from msgspec import DecodeError, Struct, json

from looprig.errors import InputError
from looprig.files import draft, make_folder, read_text
from looprig.record.format.lags import Lags
from looprig.system.folders import data_folder


class _LagsFile(Struct, frozen=True):
    format: Literal[1]
    lags: Lags


def path_of(rig: str) -> Path:
    """Where the lags of the rig with this name are kept."""
    return data_folder() / "lags" / f"{rig}.json"


def stored_lags(rig: str) -> Lags | None:
    """Raises InputError if its file is there and cannot be read."""
    if not (path := path_of(rig)).exists():
        return None
    try:
        return json.decode(read_text(path, limit_mb=1), type=_LagsFile).lags
    except DecodeError as error:
        cure = "delete it, and measure them again with `looprig bench display`"
        raise InputError(f"{path}: holds no lags of a rig ({error}); {cure}") from None


def store_lags(rig: str, lags: Lags) -> None:
    """Replaces those that the rig had."""
    make_folder((path := path_of(rig)).parent)
    (new := path.with_suffix(".new")).unlink(missing_ok=True)
    with draft(new) as file:
        file.write(json.format(json.encode(_LagsFile(1, lags))) + b"\n")
    new.replace(path)
