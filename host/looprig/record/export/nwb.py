"""Writes sessions as NWB files, one for each subject and session, as DANDI lays them out."""

# pynwb makes its classes' signatures as it is imported, so a type checker cannot see them.
# pyright: reportCallIssue=false, reportInvalidTypeForm=false, reportAttributeAccessIssue=false

import json
import uuid
from collections.abc import Mapping
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
from pynwb import NWBHDF5IO, NWBFile
from pynwb.core import DynamicTable
from pynwb.epoch import TimeIntervals
from pynwb.file import Subject

from looprig.engine.plain import to_json
from looprig.record.export.delimited import write_tsv
from looprig.record.export.nwb_tables import columns_of, interval_columns, legal, series_of
from looprig.record.export.sharing import OF_DISPLAYS, PERSONAL, public_facts, rows_for
from looprig.record.export.target import (
    Exported,
    NumberedSubject,
    SubjectNumbers,
    free_stem,
    rounded,
)
from looprig.record.tables.frames import values_of
from looprig.record.tables.session import Session
from looprig.tables.catalogue import TABLES
from looprig.tables.columns import Table

_NO_DATE = datetime(1900, 1, 1, tzinfo=UTC)  # NWB needs one, and shared data have none
_UNIDENTIFIED = "http://purl.obolibrary.org/obo/NCBITaxon_32644"
_ANY_AGE = "P0D/"
_OF_THE_RECORD = (
    *PERSONAL, *OF_DISPLAYS, "inputs", "signals", "events", "outputs", "code_book", "seats",
    "pauses", "gaze", "subject_memory",
)  # fmt: skip


class NwbFiles:
    """`warnings` gets a line if a subject's facts are missing."""

    def __init__(self, folder: Path, warnings: list[str]) -> None:
        self._folder, self._warnings, self._numbers = folder, warnings, SubjectNumbers()
        self._undescribed: set[str] = set()
        self._models = NumberedSubject("sub-models", None)

    def add(self, exported: Exported) -> None:
        subjects: Mapping[Any, NumberedSubject] = self._numbers.enter(exported)
        if not exported.session.header.experiment.people:
            self._models.places.append(())
            subjects = {None: self._models}
        for seat, subject in subjects.items():
            visit = f"ses-{len(subject.places)}"
            file = _file_of(exported, visit, self._subject(exported.session, seat, subject))
            _add_tables(file, exported.session, seat)
            (folder := self._folder / subject.label).mkdir(exist_ok=True)
            with NWBHDF5IO(folder / f"{subject.label}_{visit}_behavior.nwb", "w") as writer:
                writer.write(file)

    def finish(self, declarations: Mapping[str, Table], tables: Mapping[str, pd.DataFrame]) -> None:
        for name, table in declarations.items():
            write_tsv(self._folder / f"{name}.tsv", rounded(table, tables[name]))
        if self._undescribed:
            self._warnings.append(
                f"subjects without a species, a sex or an age: {len(self._undescribed)}; their "
                "files say `unknown`. For later sessions, give these under [subjects]"
            )

    def _subject(self, session: Session, seat: int | None, subject: NumberedSubject) -> Subject:
        rows = session.tables["subject_facts"]
        rows = rows[rows["seat"] == seat]
        species, sex, age_days, weight_g = (
            next(iter(values_of(rows[name])), None)
            for name in ("species", "sex", "age_days", "weight_g")
        )
        if seat is not None and None in (species, sex, age_days):
            self._undescribed.add(subject.label)
        about = "Models played every seat."
        if seat is not None:
            place = dict(
                zip(("group", "condition", "seat", "sham"), subject.places[-1], strict=True)
            )
            about = json.dumps({"code": subject.code, **place}, ensure_ascii=False)
        return Subject(
            subject_id=subject.label.removeprefix("sub-"),
            species=species or _UNIDENTIFIED,
            sex=sex or "U",
            age=_ANY_AGE if age_days is None else f"P{max(age_days, 0)}D",
            weight=f"{weight_g / 1000:.9g} kg" if weight_g else None,
            description=about,
        )


def _file_of(exported: Exported, visit: str, subject: Subject) -> NWBFile:
    header = exported.session.header
    return NWBFile(
        session_description=(
            f"Session {exported.name} of this export: {header.experiment.task}, {header.mode}. "
            "Its date is withheld. Times are seconds from its start, on one clock for its group."
        ),
        identifier=str(uuid.uuid4()),
        session_start_time=_NO_DATE,
        file_create_date=_NO_DATE,
        session_id=visit.removeprefix("ses-"),
        experiment_description=f"The task {header.experiment.task}. `protocol` has its settings.",
        protocol=to_json(public_facts(exported.session)).decode(),
        keywords=["behavior", "looprig"],
        was_generated_by=[("looprig", version("looprig"))],
        subject=subject,
    )


def _add_tables(file: NWBFile, session: Session, seat: int | None) -> None:
    """NWB wants no empty table."""
    tables: list[DynamicTable] = []
    for name, table in session.declarations.items():
        frame = rounded(table, rows_for(seat, name, table, session.tables[name]))
        meaning = f"Each row: {table.meaning or f'a row of the task table {name}'}"
        if frame.empty:
            continue
        if name == "trials":
            columns = interval_columns(table, frame, "start_s", "end_s")
            file.trials = TimeIntervals(name="trials", description=meaning, columns=columns)
        elif table == TABLES["gaps"]:
            columns = interval_columns(table, frame, "from_s", "to_s")
            file.invalid_times = TimeIntervals(
                name="invalid_times", description=meaning, columns=columns
            )
        elif table == TABLES["channel_samples"]:
            for series in series_of(frame):
                file.add_acquisition(series)
        elif name in _OF_THE_RECORD or table.own_names or name not in TABLES:
            name = free_stem(legal(name), [other.name for other in tables])
            tables.append(
                DynamicTable(name=name, description=meaning, columns=columns_of(table, frame))
            )
    if tables:
        about = "The session's tables. A column's description ends with its unit."
        file.create_processing_module(name="behavior", description=about, data_interfaces=tables)
