"""Writes the tables of one session, or the stacked tables of several, as CSV files."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from msgspec import structs

from looprig.errors import InputError
from looprig.record.export.delimited import append_csv
from looprig.record.export.dictionary import DICTIONARY, dictionary_of
from looprig.record.export.sharing import public_facts
from looprig.record.export.target import Exported, free_stem, rounded, write_json
from looprig.record.tables.frames import column_of
from looprig.record.tables.session import Session
from looprig.tables import catalogue
from looprig.tables.columns import Column, Role, Table

LABELS = (
    Column("session", "text", "The session's name, or its number if the export is shared"),
    Column("group", "integer", "The number of the study's group"),
    Column("condition", "text", "The group's condition"),
)
PARTICIPANT = Column(
    "participant",
    "text",
    "The code of the person whose row this is, and never that of a person for whom a model played. "
    "A lone player without a code has the session's name",
)
_LONGEST_STEM = 60
_Choices = tuple[list[Any], np.ndarray]  # some values, and for each row the index of its own


class CsvFiles:
    """If it `stacks` sessions, each row says whose it is."""

    def __init__(self, folder: Path, stacks: bool, is_shared: bool) -> None:
        self._folder, self._stacks, self._is_shared = folder, stacks, is_shared
        self._files: dict[str, tuple[str, Table]] = {}
        self._stems: dict[str, str] = {}
        self._facts: list[dict[str, Any]] = []

    def add(self, exported: Exported) -> None:
        session = exported.session
        self._facts.append({"name": exported.name, **self._facts_of(session)})
        for name, table in session.declarations.items():
            frame = rounded(table, session.tables[name])
            if self._stacks:
                table, frame = _labelled(exported, table, frame)
            if name not in self._stems:
                self._stems[name] = self._new_file(name, table)
            if self._files[self._stems[name]][1].names != table.names:
                raise InputError(
                    f"{exported.name}: its {name} have other columns than those of the sessions "
                    "before it; export it apart"
                )
            append_csv(self._folder / self._stems[name], frame)

    def finish(self, declarations: Mapping[str, Table], tables: Mapping[str, pd.DataFrame]) -> None:
        for name, table in declarations.items():
            append_csv(self._folder / self._new_file(name, table), tables[name])
        file = self._new_file("dictionary", DICTIONARY)
        append_csv(self._folder / file, dictionary_of(self._files))
        if self._stacks:
            write_json(self._folder / "sessions.json", self._facts)
        else:
            write_json(self._folder / "session.json", self._facts[0])

    def _new_file(self, name: str, table: Table) -> str:
        stem = re.sub(r"[^\w-]", "_", name)[:_LONGEST_STEM]
        file = free_stem(stem, [file.removesuffix(".csv") for file in self._files]) + ".csv"
        self._files[file] = name, table
        return file

    def _facts_of(self, session: Session) -> dict[str, Any]:
        if self._is_shared:
            return public_facts(session)
        outcome = {"finished": session.is_finished, "warnings": session.warnings}
        return structs.asdict(session.header) | outcome


def _labelled(exported: Exported, table: Table, frame: pd.DataFrame) -> tuple[Table, pd.DataFrame]:
    """A label whose name the table has already begins with `study_`."""
    place = exported.session.header.experiment.allocation
    alike = exported.name, place and place.group, place and place.condition
    firsts = np.zeros(len(frame), np.uint8)
    labels = {label: ([value], firsts) for label, value in zip(LABELS, alike, strict=True)}
    if (
        catalogue.CODE not in table.columns
        and (owners := _owners(exported, table, frame)) is not None
    ):
        labels[PARTICIPANT] = owners
    added = table.appending(*labels, prefix="study_").columns[len(table.columns) :]
    front = {
        column.name: column_of(values, column.type).array[choices]
        for column, (values, choices) in zip(added, labels.values(), strict=True)
    }
    labelled = pd.concat([pd.DataFrame(front), frame.reset_index(drop=True)], axis=1)
    return structs.replace(table, columns=(*added, *table.columns)), labelled


def _owners(exported: Exported, table: Table, frame: pd.DataFrame) -> _Choices | None:
    """The person whose each row is. None if the table's rows are the whole group's."""
    header, people = exported.session.header, dict(exported.people)
    seat, kind = table.name_of(Role.SEAT), table.name_of(Role.KIND)
    choices = np.zeros(len(frame), np.int16)
    if len(header.experiment.seat_tables) == 1:
        if not (exported.session.tables["seats"]["kind"] == "human").any() and not seat:
            return [exported.name], choices  # a model played throughout
        people.setdefault(0, exported.name)
    elif not seat:
        return None
    seats = frame[seat] if seat else pd.Series(0, frame.index)
    is_persons = frame[kind].isin(["human"]).to_numpy() if kind else True
    for choice, number in enumerate(people, 1):
        choices[seats.isin([number]).to_numpy() & is_persons] = choice
    return [None, *people.values()], choices
