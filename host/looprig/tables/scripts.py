"""Reads a script of what happens at a rig's inputs, for a virtual board or a simulation."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from looprig.tables.reader import read_table

_LONGEST_S = 30 * 86_400

Allowed = tuple[float, float] | None
"""An input's lowest and highest value. With None, it is digital."""


class Cue(NamedTuple):
    """One row of a script: an input takes a value at a time."""

    time_s: float
    input: str
    value: float


def read_script(path: Path, inputs: Mapping[str, Allowed]) -> list[Cue]:
    """In the order of their times. Raises InputError, with the place, for a row that is wrong."""
    table = read_table(path, ["time_s", "input", "value"])
    names = {name.lower(): name for name in inputs}
    named = [names.get(name.lower().replace(" ", "")) for name in table.columns["input"]]
    rows = zip(table.numbers("time_s"), named, table.numbers("value"), strict=True)
    cues: list[Cue] = []
    for row, (time_s, input, value) in enumerate(rows):
        if not 0 <= time_s <= _LONGEST_S:
            raise table.error(row, "time_s", f"use seconds from 0 to {_LONGEST_S}")
        if input is None:
            raise table.error(row, "input", f"use one of: {', '.join(inputs)}")
        if (allowed := inputs[input]) is None and value not in (0, 1):
            raise table.error(row, "value", "use 1 for pressed and 0 for released")
        if allowed and not allowed[0] <= value <= allowed[1]:
            raise table.error(row, "value", f"use a value from {allowed[0]:g} to {allowed[1]:g}")
        cues.append(Cue(time_s, input, value))
    return sorted(cues, key=lambda cue: cue.time_s)
