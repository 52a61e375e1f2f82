"""Copies all that can be read of a session file into a standard MCAP file."""

from pathlib import Path

from looprig.record.format.entries import Seal, time_of
from looprig.record.format.reader import Record
from looprig.record.format.writer import writing


def recover(record: Record, out: Path) -> int:
    """Returns the number of entries. The copy still says what the original had lost."""
    count = 1
    with writing(out) as writer:
        writer.write(record.header, record.header.started_ns)
        for entry in record:
            writer.write(entry, time_of(entry) or 0)
            count += 1
        if record.is_altered:
            writer.write(Seal("altered"))  # a fresh seal alone would vouch for the change
    return count
