"""Prints the quality of a running session's data as JSON, for its console.

It is a process of its own, so that the session never loads the analysis libraries.
"""

import json
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from looprig.analysis.data import Data
from looprig.analysis.reporting.quality import quality, readable
from looprig.engine.engine import Step
from looprig.engine.inputs import Gap
from looprig.record.format.entries import Ending, Entry, time_of
from looprig.record.format.reader import Record
from looprig.record.format.repeats import Bulk, Choice
from looprig.record.outline import headers_in
from looprig.record.tables.join import join
from looprig.record.tables.session import load, session_of
from looprig.session.facts import Presence
from looprig.session.sources import SourceKind, source_named


def main(path: Path) -> None:
    """Counts the parts that the session has resumed too, if they lie in its folder."""
    record = Record(path)
    paths, parts = (
        [path],
        [session_of(record, record.header, partial(_as_if_closed, record), False)],
    )
    beside = {header.started_unix_ns: other for other, header in headers_in([path.parent])}
    while earlier := beside.pop(parts[0].header.resumes or 0, None):
        paths.insert(0, earlier)
        parts.insert(0, load(earlier, every_sample=False))
    session = join(paths, parts)
    data = Data(path.stem, session.tables, record.header.experiment, session.declarations["trials"])
    figures = readable(quality(data))
    if session.header.resumes is not None:
        figures.insert(0, ("Earlier parts are in another folder, and not counted", ""))
    print(json.dumps(figures))


def _as_if_closed(record: Record, choice: Choice) -> Iterator[Entry | Bulk]:
    """With what closing would add: a gap for each board that is still away, and an end."""
    away_since_ns: dict[str, int] = {}
    last_ns = record.header.started_ns
    for entry in record.in_bulk(choice):
        time_ns = entry.last_applied_ns if isinstance(entry, Bulk) else time_of(entry)
        last_ns = max(last_ns, time_ns or 0)
        if isinstance(entry, Presence) and entry.present:
            away_since_ns.pop(entry.source, None)
        elif isinstance(entry, Presence) and source_named(entry.source).kind is SourceKind.BOARD:
            away_since_ns[entry.source] = entry.time_ns
        yield entry
    for source, since_ns in away_since_ns.items():
        gap = Gap(source, "all", since_ns, last_ns, None, "disconnected")
        yield Step(last_ns, gap, False, False, [], [])
    yield Ending(last_ns, "", None)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
