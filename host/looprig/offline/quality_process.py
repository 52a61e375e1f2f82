"""Prints the quality of a running session's data as JSON, for its console.

It is a process of its own, so that the session never loads the analysis libraries.
"""

import json
import sys
from itertools import chain
from pathlib import Path

from looprig.analysis.data import Data
from looprig.analysis.quality import quality, readable
from looprig.record.format.entries import Ending
from looprig.record.format.reader import Record
from looprig.record.tables.session import session_of


def main(path: Path) -> None:
    """The record has no end yet. Here it gets one, or it would pass for that of a crash."""
    record = Record(path, every_sample=False)
    session = session_of(record, record.header, chain(record, [Ending(0, "", None)]))
    data = Data(path.stem, session.tables, record.header.experiment, session.declarations["trials"])
    print(json.dumps(readable(quality(data))))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
