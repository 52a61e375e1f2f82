"""Gives the numbers of steps that were read in bulk, as arrays."""

from typing import Any

import numpy as np

from looprig.record.format.repeats import Repeats


class Numbers:
    """Each array has an entry for each step."""

    def __init__(self, repeats: Repeats) -> None:
        self.example = repeats.example
        self.positions = np.frombuffer(repeats.positions, np.int64)
        count = len(self.positions)
        wholes = np.frombuffer(repeats.wholes, np.int64).reshape(count, -1)
        floats = np.fromiter(repeats.floats, float).reshape(count, -1)
        self._by_place = dict(zip(repeats.whole_places, wholes.T, strict=True))
        self._by_place |= zip(repeats.float_places, floats.T, strict=True)

    def at(self, *place: str | int) -> Any:
        """What the steps have at this place: an array, or the one value that they all have."""
        if place in self._by_place:
            return self._by_place[place]
        value: Any = self.example
        for key in place:
            value = value[key] if hasattr(value, "__getitem__") else getattr(value, str(key))
        return value

    def members(self, field: str) -> np.ndarray:
        """Of a list in the steps' input, with a row for each step."""
        members = np.empty((len(self.positions), len(self.at("input", field))), np.int64)
        for index in range(members.shape[1]):
            members[:, index] = self.at("input", field, index)
        return members
