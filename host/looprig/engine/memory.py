"""What a task keeps for its subject from one session to the next, and how that changes."""

from contextlib import suppress
from copy import deepcopy
from typing import Any

from msgspec import Struct, json

from looprig.engine.values import UnstorableError, from_stored, is_text, to_stored

LARGEST_BYTES = 250_000
Stored = dict[str, Any]
"""A memory with each of its values in the stored form."""


class MemoryChange(Struct, frozen=True, omit_defaults=True):
    """The keys that have `new` values, in their stored form, and those that are `gone`."""

    new: Stored = {}
    gone: tuple[str, ...] = ()


class TaskMemory:
    """`values` is the task's dict. `recalled` is how it began, and `stored` how it is now."""

    def __init__(self) -> None:
        self.values: dict[str, Any] = {}
        self.recalled: Stored = {}
        self.stored: Stored = {}
        self._seen: dict[str, Any] = {}

    def recall(self, stored: Stored) -> None:
        """Begins again from what was stored."""
        self.values = {key: from_stored(value) for key, value in stored.items()}
        self.recalled, self.stored, self._seen = stored, stored, deepcopy(self.values)

    def take_change(self) -> MemoryChange | None:
        """Since the last call, however deep it lies. Raises TypeError if it cannot be kept."""
        with suppress(ValueError):  # NumPy's arrays cannot be compared in this way
            if self.values == self._seen:
                return None
        before, self.stored = self.stored, stored_form(self.values)
        self._seen = deepcopy(self.values)
        new = {
            key: value
            for key, value in self.stored.items()
            if key not in before or before[key] != value
        }
        gone = tuple(key for key in before if key not in self.stored)
        return MemoryChange(new, gone) if new or gone else None


def stored_form(values: dict[str, Any]) -> Stored:
    """Raises TypeError, and names the key."""
    stored: Stored = {}
    for key, value in values.items():
        if not is_text(key):
            raise TypeError(f"the keys of stage.memory are text, and not {key!r}")
        try:
            stored[key] = to_stored(value)
        except UnstorableError as error:
            raise TypeError(f"stage.memory[{key!r}]: {error}") from None
    if len(json.encode(stored)) > LARGEST_BYTES:
        raise TypeError(f"stage.memory is over {LARGEST_BYTES // 1000} kB; put data into tables")
    return stored
