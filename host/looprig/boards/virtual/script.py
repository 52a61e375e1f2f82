"""The virtual board's pins by their names, and the edge scripts that drive them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from looprig.boards.tools.profile import Profile
from looprig.boards.virtual.runner import counts_of
from looprig.errors import InputError
from looprig.tables.scripts import Allowed, Cue, read_script

Change = tuple[int, int, int]

_QUADRATURE = 0b11, 0b10, 0b00, 0b01  # the second pin's level and the first's, from rest onwards
_MOST_COUNTS, _MOST_CHANGES = 1_000_000, 5_000_000


class Pins:
    """The inputs, axes and channels that a virtual board's profile has."""

    def __init__(self, profile: Profile | None = None) -> None:
        usual = Path(__file__).with_name("profile.toml")
        profile = profile or replace(Profile.find(str(usual)), name="virtual")
        self.profile: dict[str, Any] = profile.for_firmware() | {"capture": "virtual"}
        self.inputs = {row["name"]: row for row in self.profile["inputs"]}
        self.outputs = {row["name"]: row for row in self.profile["outputs"]}
        self.axes = {axis: self.profile["stick"][axis] for axis in "xy" if self.profile["stick"]}
        channels = self.profile["channels"]
        self.channels = {row["name"]: row for row in channels["rows"]} if channels else {}

    def change(self, time_s: float, input: str, value: float) -> Change:
        """A value of 1 is pressed or lit, whichever level that is."""
        if row := self.inputs.get(input):
            return round(time_s * 1e9), row["pin"], int(value == row["active"])
        if row := self.channels.get(input):
            return round(time_s * 1e9), row["pin"], counts_of(row, value)
        counts = round(32768 + value * (32768 if value < 0 else 32767))
        return round(time_s * 1e9), self.axes[input], counts

    def changes(self, cues: Iterable[Cue]) -> Iterator[Change]:
        """An encoder's value is its position, to which it turns step by step, in no time."""
        encoder, count = self.profile["encoder"], 0
        for cue in cues:
            if not (encoder and cue.input == encoder["name"]):
                yield self.change(*cue)
                continue
            wanted = round(cue.value / encoder["per_count"])
            while count != wanted:
                before, count = count, count + (1 if wanted > count else -1)
                flipped = _QUADRATURE[before % 4] ^ _QUADRATURE[count % 4]
                level = int(bool(_QUADRATURE[count % 4] & flipped))
                yield round(cue.time_s * 1e9), encoder["pin"] + (flipped >> 1), level

    def read_script(self, path: Path) -> list[Change]:
        """The changes of pins that a script asks for. Raises InputError if it is wrong."""
        allowed: dict[str, Allowed] = dict.fromkeys(self.inputs)
        allowed.update(dict.fromkeys(self.axes, (-1, 1)))
        for name, row in self.channels.items():
            allowed[name] = min(row["low"], row["high"]), max(row["low"], row["high"])
        if encoder := self.profile["encoder"]:
            reach = abs(encoder["per_count"]) * _MOST_COUNTS
            allowed[encoder["name"]] = -reach, reach
        changes = list(islice(self.changes(read_script(path, allowed)), _MOST_CHANGES + 1))
        if len(changes) > _MOST_CHANGES:
            raise InputError(f"{path}: makes over {_MOST_CHANGES:,} changes of pins; shorten it")
        return changes
