"""Declares each table of a session: the record's own, and the task's with what the record adds."""

from msgspec.structs import replace

from looprig.record.format.entries import Header
from looprig.record.format.header import declarations_of
from looprig.tables import catalogue
from looprig.tables.columns import Column, Role, Table

_NO_ROWS = Table("", ())


def layout_of(header: Header) -> dict[str, Table]:
    """The declarations of all of a session's tables, by name."""
    is_alone = len(header.experiment.seat_tables) == 1
    return catalogue.TABLES | task_layout(declarations_of(header), is_alone)


def task_layout(declared: dict[str, Table], is_alone: bool) -> dict[str, Table]:
    """A plan and its outcome are one row of `trials`. A player who `is_alone` has every row."""

    def with_kind(table: Table, *more: Column) -> Table:
        has_player = is_alone or table.name_of(Role.SEAT)
        return table.appending(*more, catalogue.KIND) if has_player else table.appending(*more)

    plans, outcomes = declared.get("trials", _NO_ROWS), declared.get("outcomes", _NO_ROWS)
    trials = Table(
        "An attempt at a trial",
        (*plans.columns, *outcomes.columns, *catalogue.OF_TRIALS),
        key=("attempt",),
    )
    tables = {
        "trials": with_kind(
            trials,
            catalogue.ANTICIPATED,
            catalogue.DEBRIEFED,
            catalogue.DROPPED_FRAMES,
            catalogue.MISSED_OUTPUTS,
        )
    }
    for name, table in declared.items():
        if name not in ("trials", "outcomes"):
            columns = (catalogue.TIME, *table.columns, catalogue.ATTEMPT, catalogue.PRACTICE)
            key = (*table.key, catalogue.PRACTICE.name) if table.key else ()
            tables[name] = with_kind(replace(table, columns=columns, key=key))
    return tables
