"""Writes a copy of a record without one of its people."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from looprig.errors import InputError
from looprig.record.export.censor import Censor, emptied_columns
from looprig.record.format import entries
from looprig.record.format.entries import time_of
from looprig.record.format.reader import Record
from looprig.record.format.writer import writing
from looprig.record.outline import Outline


@dataclass(frozen=True)
class Redaction:
    """How many of the seat's inputs and of the notes are out, and which columns are empty."""

    seat: int
    inputs: int
    notes: int
    emptied: list[str]


def seat_of(outline: Outline, code: str) -> int:
    """The seat of the person with this code. Raises InputError if there is none."""
    for seat, known in outline.codes.items():
        if known == code:
            return seat
    # No likely code is suggested, since in a study that would be the neighbour's.
    known = ", ".join(
        f"seat {seat} has {repr(outline.codes[seat]) if seat in outline.codes else 'none'}"
        for seat in outline.header.experiment.people
    )
    raise InputError(f"{outline.path}: nobody has the code {code!r}; use --seat: {known}")


def codes_of(outline: Outline, seats: Collection[int]) -> set[str]:
    """All that these seats were ever called, but for what is now another's code."""
    given = *outline.header.experiment.codes.items(), *outline.typed_codes
    others = {code for seat, code in outline.codes.items() if seat not in seats}
    return {code for seat, code in given if code and seat in seats} - others


def redact(record: Record, seat: int, out: Path) -> Redaction:
    """Writes a copy without the person in this seat."""
    experiment = record.header.experiment
    if seat not in experiment.people:
        raise InputError(f"{record.path}: seat {seat} was not a person's")
    if len(experiment.seat_tables) == 1:
        raise InputError(f"{record.path}: has one player, so all of it is theirs; delete the file")
    censor = Censor(record, {seat}, codes_of(Outline.read(record.path), {seat}))
    with writing(out) as writer:
        writer.write(censor.header, record.header.started_ns)
        for entry in censor:
            writer.write(entry, time_of(entry) or 0)
        if record.is_altered:
            writer.write(entries.Seal("altered"))
    return Redaction(seat, censor.inputs, censor.notes, emptied_columns(censor.header))
