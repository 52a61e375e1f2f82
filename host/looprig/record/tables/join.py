"""Joins a resumed session to its beginning."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice, pairwise
from pathlib import Path

import pandas as pd

from looprig.record.format.entries import Header
from looprig.record.tables.frames import frame_of, stacked, values_of
from looprig.record.tables.session import Session
from looprig.tables.columns import Role, Table


def join(paths: Sequence[Path], parts: Sequence[Session]) -> Session:
    """Times count from the start of the first part."""
    first, last = parts[0], parts[-1]
    warnings = [
        warning
        for part in parts
        for warning in part.warnings
        if part is last or "unfinished:" not in warning
    ]
    warnings += missing_beginning(paths[0], first.header)
    if len(parts) == 1:
        return replace(first, warnings=warnings)

    placed, offset_s, pages = [first], 0.0, 0
    for path, before, part in zip(paths[1:], parts, parts[1:], strict=False):
        after_s, is_by_wall_clock = _start_after(before, part)
        if not is_by_wall_clock and before.header.mode == "live":
            warnings.append(
                f"{path}: the computer's clock had been set back, so the length of the break "
                "before it is uncertain"
            )
        offset_s += after_s
        pages += _pages(before)
        placed.append(_moved(part, offset_s, pages))
        placed[-2:] = _with_one_break(placed[-2], placed[-1])

    declarations = {name: table for part in parts for name, table in part.declarations.items()}
    tables = {
        name: _joined(table, [part.tables[name] for part in placed if name in part.tables])
        for name, table in declarations.items()
    }
    return Session(first.header, tables, last.is_finished, warnings, declarations)


def missing_beginning(path: Path, header: Header) -> list[str]:
    """A warning, if the earliest of a session's files that are at hand is not its first."""
    if header.resumes is None:
        return []
    return [
        f"{path}: resumes another file, so its beginning is missing, and times count from its own "
        "start; for the whole session, keep its files in one folder, and name the folder to export"
    ]


def start_of_last_s(parts: Sequence[Session]) -> float:
    """What `join` adds to the times of the last part."""
    return sum(_start_after(before, part)[0] for before, part in pairwise(parts))


def _start_after(before: Session, part: Session) -> tuple[float, bool]:
    """How long after the one the other started, and whether the wall clock could tell that.

    The monotonic clock is the second choice, since it begins anew when the computer does.
    """
    length_s = _end_s(before)
    by_wall_s = (part.header.started_unix_ns - before.header.started_unix_ns) / 1e9
    if by_wall_s >= length_s:
        return by_wall_s, True
    by_monotonic_s = (part.header.started_ns - before.header.started_ns) / 1e9
    return max(length_s, by_monotonic_s if before.header.mode == "live" else 0), False


def _end_s(session: Session) -> float:
    times = (
        session.tables[name][column].dropna()
        for name, table in session.declarations.items()
        for column in table.names_of(Role.TIME)
    )
    return max((float(column.max()) for column in times if len(column)), default=0)


def _pages(session: Session) -> int:
    numbers = (
        session.tables[name][column].dropna()
        for name, table in session.declarations.items()
        for column in table.names_of(Role.PAGE)
    )
    return max((int(column.max()) + 1 for column in numbers if len(column)), default=0)


def _moved(part: Session, after_s: float, pages: int) -> Session:
    tables = {name: table.copy(deep=False) for name, table in part.tables.items()}
    for name, table in part.declarations.items():
        for role, step in ((Role.TIME, after_s), (Role.PAGE, pages)):
            for column in table.names_of(role):
                tables[name][column] = tables[name][column] + step
    return replace(part, tables=tables)


def _with_one_break(before: Session, part: Session) -> tuple[Session, Session]:
    """A crash is a gap without an end in the one part. The next has it too, with its end."""
    old, new = before.tables["gaps"], part.tables["gaps"].copy()
    is_open, is_break = old["to_s"].isna(), new["cause"].isin(["crash", "interrupted"])
    is_break &= new["to_s"].notna()
    if not is_break.any():  # damage has taken it
        return before, part
    broke_off_s = min([_end_s(before), *old["from_s"][is_open]])
    new.loc[is_break, "from_s"] = broke_off_s
    return (
        replace(before, tables=before.tables | {"gaps": old[~is_open]}),
        replace(part, tables=part.tables | {"gaps": new}),
    )


def _joined(table: Table, frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """A row whose key an earlier part has brings that row up to date.

    One of the task's own is dropped if it repeats all of that row's values, and else it stays.
    """
    whole = stacked(table, frames)
    if not table.key:
        return whole
    told_apart_by = [*table.key, *table.own_names]
    rows: list[dict[str, object]] = []
    earlier: dict[str, dict[str, object]] = {}
    cells = zip(*(values_of(whole[name]) for name in table.names), strict=True)
    for frame in frames:
        new = [dict(zip(table.names, row, strict=True)) for row in islice(cells, len(frame))]
        keys = [repr([row[name] for name in told_apart_by]) for row in new]
        for key, row in zip(keys, new, strict=True):
            if key not in earlier:
                rows.append(row)
            elif not table.own_names:
                earlier[key] |= {name: cell for name, cell in row.items() if cell is not None}
        earlier = dict(zip(keys, new, strict=True)) | earlier
    if len(rows) == len(whole):
        return whole
    joined = frame_of(table, (list(row.values()) for row in rows))
    return joined.astype({"attempt": "Int64"}) if table.own_names else joined
