"""The virtual board's pins by their names, and the edge scripts that drive them."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from looprig.boards.tools.profile import Profile
from looprig.tables.reader import read_table

Change = tuple[int, int, int]

_LONGEST_S = 30 * 86_400


class Pins:
    def __init__(self, profile: Profile | None = None) -> None:
        usual = Path(__file__).with_name("profile.toml")
        profile = profile or replace(Profile.find(str(usual)), name="virtual")
        self.profile: dict[str, Any] = profile.for_firmware() | {"capture": "virtual"}
        self.inputs = {row["name"]: row for row in self.profile["inputs"]}
        self.outputs = {row["name"]: row for row in self.profile["outputs"]}
        self.axes = {axis: self.profile["stick"][axis] for axis in "xy" if self.profile["stick"]}

    def change(self, time_s: float, input: str, value: float) -> Change:
        """A value of 1 is pressed or lit, whichever level that is."""
        if row := self.inputs.get(input):
            return round(time_s * 1e9), row["pin"], int(value == row["active"])
        counts = round(32768 + value * (32768 if value < 0 else 32767))
        return round(time_s * 1e9), self.axes[input], counts

    def read_script(self, path: Path) -> list[Change]:
        table = read_table(path, ["time_s", "input", "value"])
        names = {name.lower(): name for name in (*self.inputs, *self.axes)}
        inputs = [names.get(name.lower().replace(" ", "")) for name in table.columns["input"]]
        rows = zip(table.numbers("time_s"), inputs, table.numbers("value"), strict=True)
        changes: list[Change] = []
        for row, (time_s, input, value) in enumerate(rows):
            if not 0 <= time_s <= _LONGEST_S:
                raise table.error(row, "time_s", f"use seconds from 0 to {_LONGEST_S}")
            if input is None:
                raise table.error(row, "input", f"use one of: {', '.join(names.values())}")
            if input in self.inputs and value not in (0, 1):
                raise table.error(row, "value", "use 1 for pressed and 0 for released")
            if abs(value) > 1:
                raise table.error(row, "value", "use a deflection from -1 to 1")
            changes.append(self.change(time_s, input, value))
        return sorted(changes, key=lambda change: change[0])
