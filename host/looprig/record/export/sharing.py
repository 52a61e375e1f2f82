"""Makes tables fit to be shared: without notes, dates, addresses or the names of machines."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd
from msgspec import structs

from looprig.record.tables.session import Session
from looprig.tables.columns import Role, Table

_STREAM = r"lsl:.*"  # a stream is often named after its computer
PERSONAL = ("samples", "closing_answers", "seat_answers", "questionnaire_answers", "subject_facts")
OF_DISPLAYS = ("slides", "sound_onsets")


def shareable(session: Session) -> Session:
    """A session without the operator's notes, and without its private tables and columns."""
    commands = session.tables["commands"]
    tables = session.tables | {"commands": commands[commands["command"] != "note"]}
    declarations, tables = without_private(session.declarations, tables)
    return replace(session, tables=tables, declarations=declarations)


def rows_for(seat: int | None, name: str, table: Table, frame: pd.DataFrame) -> pd.DataFrame:
    """What goes into one subject's files. Of some tables, that is only their own rows."""
    if name in PERSONAL:
        return frame[(frame["seat"] == seat) & (frame["kind"] == "human")]
    if name in OF_DISPLAYS and not table.own_names:
        return frame[frame["display"].isna() | (frame["display"] == seat).fillna(False)]
    return frame


def without_private(
    declarations: Mapping[str, Table], tables: Mapping[str, pd.DataFrame]
) -> tuple[dict[str, Table], dict[str, pd.DataFrame]]:
    """The declarations and the tables, less all that is declared private."""
    public: dict[str, Table] = {}
    frames: dict[str, pd.DataFrame] = {}
    for name, table in declarations.items():
        if not table.is_private:
            columns = tuple(column for column in table.columns if column.role is not Role.PRIVATE)
            public[name] = structs.replace(table, columns=columns)
            frames[name] = frame = tables[name][public[name].names].copy(deep=False)
            for column in table.names_of(Role.SOURCE):
                frame[column] = frame[column].replace(_STREAM, "lsl", regex=True)
    return public, frames


def public_parameters(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """An agent's, without the name of its file and the address of its server."""
    return {
        key: "withheld" if key == "file" or "://" in str(value) else value
        for key, value in parameters.items()
    }


def public_facts(session: Session) -> dict[str, Any]:
    """Only what is named here leaves the header."""
    header, experiment = session.header, session.header.experiment
    seats = [
        table.model_dump(include={"agent", "count"}, exclude_none=True)
        | {"parameters": public_parameters(table.parameters)}
        | ({"timing": table.timing.fingerprint} if table.timing else {})
        for table in experiment.seats
    ]
    stand_in = {"stand_in_parameters": public_parameters(experiment.session.stand_in_parameters)}
    place = experiment.allocation
    return {
        "task": experiment.task,
        "seed": experiment.seed,
        "settings": experiment.settings,
        "session": experiment.session.model_dump(exclude_none=True) | stand_in,
        "seats": seats,
        "allocation": place.model_dump(exclude={"study"}, exclude_none=True) if place else {},
        "mode": header.mode,
        "looprig": header.versions["looprig"],
        "redacted": header.redacted,
        "finished": session.is_finished,
    }
