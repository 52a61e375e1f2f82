"""Seats whose agent keeps a person's timing, from a file that `looprig timing` wrote."""

from pathlib import Path
from typing import Any

from msgspec import DecodeError, json

from looprig.errors import InputError
from looprig.experiment.archive import existing, portable
from looprig.files import read_text

_LIMIT_MB = 1


def with_timings(document: dict[str, Any], origin: str, folder: Path) -> dict[str, Any]:
    """The experiment with its timings spelt out, so that no record depends on their files."""
    if not isinstance(document.get("seats"), list):
        return document
    seats = list(document["seats"])
    for index, table in enumerate(seats):
        if isinstance(table, dict) and isinstance(name := table.get("timing"), str):
            try:
                seats[index] = {**table, "timing": _read(existing(folder, portable(name)))}
            except InputError as error:
                raise InputError(f"{origin}: seats[{index}].timing: {error}") from None
    return {**document, "seats": seats}


def _read(path: Path) -> dict[str, Any]:
    if path.suffix.lower() == ".mcap":
        raise InputError(f"{path}: is a record; make a file of it with `looprig timing`")
    try:
        return json.decode(read_text(path, _LIMIT_MB), type=dict[str, list[float]])
    except (DecodeError, RecursionError) as error:
        raise InputError(f"{path}: is not from `looprig timing`: {error}") from None
