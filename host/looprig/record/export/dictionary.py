"""The data dictionary: what each column of an export holds."""

from collections.abc import Mapping

import pandas as pd

from looprig.record.tables.frames import frame_of
from looprig.tables.columns import Column, Table

DICTIONARY = Table(
    "A column of one of the tables, or without a `column`, the table itself",
    (
        Column("file", "text", "The table's file"),
        Column("table", "text", "The table's name"),
        Column("column", "text", "The column's name"),
        Column("type", "text", "`integer`, `number`, `truth` (1 or 0), `text`, or `any` of them"),
        Column("unit", "text", "Its unit, if it has one"),
        Column("meaning", "text", "What it holds; of a table, what one row is"),
        Column("owner", "text", "Who declares it: the `task` or `looprig`"),
    ),
)
_UNDESCRIBED = "The task does not describe it"


def dictionary_of(files: Mapping[str, tuple[str, Table]]) -> pd.DataFrame:
    """Takes the name and the declaration of the table in each file."""
    rows: list[tuple[str | None, ...]] = []
    for file, (name, table) in files.items():
        owner = "task" if table.own_names else "looprig"
        rows.append((file, name, None, None, None, table.meaning or _UNDESCRIBED, owner))
        for column in table.columns:
            about = column.type, column.unit or None, meaning_of(column)
            rows.append((file, name, column.name, *about, "task" if column.is_own else "looprig"))
    return frame_of(DICTIONARY, rows)


def meaning_of(column: Column) -> str:
    """What a column holds, or a note that its task does not say."""
    return column.meaning or _UNDESCRIBED
