"""Writes docs/tables.md from the tables' declarations. With --check, fails if it is out of date."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from looprig.analysis.science import science_of
from looprig.cohort.accounts.account import EXCLUSIONS, SESSIONS
from looprig.cohort.gather import EXCLUDED
from looprig.experiment.paradigm import find_paradigm, installed_tasks
from looprig.record.export.csv_files import LABELS, PARTICIPANT
from looprig.record.export.dictionary import DICTIONARY
from looprig.tables import catalogue
from looprig.tables.columns import Column, Table

PAGE = Path(__file__).parents[1] / "docs/tables.md"
_OPENING = """# Tables and columns

`make generate` writes this page from the declarations that also give each export its
`dictionary.csv`. [The record](record.md) says how to get the tables, and how to read a cell.
"""


def page() -> Iterator[str]:
    """The page's lines."""
    yield _OPENING
    yield "## In every session\n"
    of_trials = (
        *catalogue.OF_TRIALS,
        catalogue.ANTICIPATED,
        catalogue.DEBRIEFED,
        catalogue.DROPPED_FRAMES,
        catalogue.MISSED_OUTPUTS,
        catalogue.KIND,
        EXCLUDED,
    )
    about = "An attempt at a trial. These follow the task's columns; only exports have `excluded`"
    yield from _table("trials", Table(about, of_trials))
    for name, table in catalogue.TABLES.items():
        yield from _table(name, table)

    yield "## In an export\n"
    for name, table in {
        "sessions": SESSIONS,
        "exclusions": EXCLUSIONS,
        "dictionary": DICTIONARY,
    }.items():
        yield from _table(name, table)
    yield "The export of a folder begins each of the sessions' tables with these:\n"
    yield from _columns((*LABELS, PARTICIPANT))

    yield "## Of the tasks\n"
    yield "Their other tables have these too; `kind` if a row has a seat or a lone player.\n"
    yield from _columns((catalogue.TIME, catalogue.ATTEMPT, catalogue.PRACTICE, catalogue.KIND))
    for task in sorted(installed_tasks()):
        paradigm = find_paradigm(task)
        tables = dict(paradigm.tables)
        own = (*tables.pop("trials").columns, *tables.pop("outcomes").columns)
        yield from _table(f"{task}: trials", Table("An attempt at a trial", own))
        for name, table in tables.items():
            yield from _table(f"{task}: {name}", table)
        for name, table in science_of(paradigm).derived.items():
            yield from _table(f"{task}: {name}, in exports", table)


def _table(title: str, table: Table) -> Iterator[str]:
    yield f"### {title}\n"
    yield f"{table.meaning}.\n"
    yield from _columns(table.columns)


def _columns(columns: Iterable[Column]) -> Iterator[str]:
    yield "| Column | Type | Unit | Meaning |\n|---|---|---|---|"
    for column in columns:
        yield f"| `{column.name}` | {column.type} | {column.unit} | {column.meaning} |"
    yield ""


if __name__ == "__main__":
    text = "\n".join(page())
    if "--check" not in sys.argv:
        PAGE.write_text(text, encoding="utf-8")
    elif PAGE.read_text(encoding="utf-8") != text:
        sys.exit("docs/tables.md is out of date; run: make generate")
