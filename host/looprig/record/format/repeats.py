"""Reads, by the thousand, the steps that differ only in their numbers.

A stick leaves a million steps in an hour, and making objects of each would take most of the time
and memory that loading needs. So the text of one such step becomes a pattern with holes, and the C
core takes what the others have in those holes.
"""

from array import array
from collections.abc import Callable, Sequence
from typing import Any

from msgspec import Raw, Struct, json

from looprig.core.record import FLOAT_HOLE, WHOLE_HOLE, Stretch
from looprig.engine.engine import Step
from looprig.engine.inputs import Edge, Frame, Readings, Samples, Tick
from looprig.engine.stage import TRIAL_END, TRIAL_START

Place = tuple[str | int, ...]
"""The keys and indexes that lead to a number in a step, as ("rows", 0, "at_ns")."""

Choice = Callable[[Step], bool]
"""Says which routine steps may be read in bulk. It must judge the same whatever their numbers."""

# These, and all of a row's values, may differ between the steps of one pattern.
_VARYING = {"applied_ns", "time_ns", "error_ns", "device_us", "at_ns", "attempt"}
_VARYING |= {"seq", "drawn_ns", "offsets_us", "x", "y", "counts"}
_SCALARS = {int, float, bool, str, type(None)}
_MOST_PATTERNS = 64
_decode_floats = json.Decoder(list[float]).decode


class Repeats(Struct, frozen=True):
    """Steps that are like the `example`, which has come before, but for some numbers.

    For each step, `wholes` has a number for each of `whole_places`, and `floats` likewise.
    `positions` are the steps' numbers among the entries of the record.
    """

    example: Step
    positions: "array[int]"
    whole_places: Sequence[Place]
    wholes: "array[int]"
    float_places: Sequence[Place]
    floats: Sequence[float]


class Bulk(Struct, frozen=True):
    """The steps that were left out from among the entries since the last Bulk."""

    repeats: Sequence[Repeats]

    @property
    def last_applied_ns(self) -> int:
        """0 if there are none."""
        last_ones = (
            repeat.wholes[repeat.whole_places.index(("applied_ns",)) - len(repeat.whole_places)]
            for repeat in self.repeats
        )
        return max(last_ones, default=0)


def is_quiet(step: Step) -> bool:
    """Whether it has left no row and no event."""
    return not (step.rows or step.events)


def _is_routine(step: Step) -> bool:
    """Whether it is of a frequent kind, and changes nothing about how later steps are read."""
    input = step.input
    is_plain_frame = isinstance(input, Frame) and input.onset_ns is None
    if not (is_plain_frame or isinstance(input, Edge | Samples | Readings | Tick)):
        return False
    for row in step.rows:
        is_single = row.offsets_ns is None and _SCALARS.issuperset(map(type, row.values.values()))
        if row.table in ("trials", "outcomes") or not is_single:
            return False
    for event in step.events:
        if event.name in (TRIAL_START, TRIAL_END) or event.is_onset or event.slide:
            return False
    return not (step.presented or step.drives or step.memory)


class Patterns:
    """Those of the routine steps that have been seen lately."""

    def __init__(self, choice: Choice) -> None:
        self._choice = choice
        self._known: dict[bytes, tuple[Step, list[Place], list[Place]]] = {}

    def learn(self, step: Step, text: bytes) -> None:
        """Takes any step, with its JSON."""
        if len(self._known) < _MOST_PATTERNS and _is_routine(step) and self._choice(step):
            places: dict[type, list[Place]] = {int: [], float: []}
            pattern = json.encode(_with_holes(json.decode(text), (), places))
            if ("applied_ns",) in places[int]:
                self._known.setdefault(pattern, (step, places[int], places[float]))

    def forget(self) -> None:
        """The next step of each kind will be read by itself."""
        self._known.clear()

    def sift(self, stretch: Stretch) -> tuple[Bulk, Sequence[int]]:
        """The steps that fit a pattern, and the indexes of all other messages.

        Raises ValueError if one has a number that is none.
        """
        found: list[Repeats] = []
        others = array("I", range(len(stretch)))
        for pattern, (example, whole_places, float_places) in list(self._known.items()):
            positions, wholes, floats_json = stretch.gather(pattern, others)
            if positions:
                numbers = whole_places, wholes, float_places, _decode_floats(floats_json)
                found.append(Repeats(example, positions, *numbers))
            else:
                del self._known[pattern]
        return Bulk(found), others


def _with_holes(value: Any, place: Place, places: dict[type, list[Place]]) -> Any:
    """Notes the place of each hole under the type of its number, in the order of the text."""
    if isinstance(value, dict):
        return {key: _with_holes(member, (*place, key), places) for key, member in value.items()}
    if isinstance(value, list):
        return [_with_holes(member, (*place, n), places) for n, member in enumerate(value)]
    is_a_rows_value = place[2:3] == ("values",)
    if type(value) is float and is_a_rows_value:
        places[float].append(place)
        return Raw(FLOAT_HOLE)
    if type(value) is int and (is_a_rows_value or not _VARYING.isdisjoint(place[-2:])):
        places[int].append(place)
        return Raw(WHOLE_HOLE)
    return value
