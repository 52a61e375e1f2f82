"""Writes sessions as a BIDS data set of behaviour, with a subject for each person."""

import re
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

import pandas as pd
from msgspec import structs

from looprig.errors import InputError
from looprig.record.export.delimited import write_tsv
from looprig.record.export.dictionary import meaning_of
from looprig.record.export.sharing import OF_DISPLAYS, PERSONAL, public_facts, rows_for
from looprig.record.export.target import Exported, SubjectNumbers, free_stem, rounded, write_json
from looprig.record.tables.frames import frame_of, stacked
from looprig.record.tables.session import Session
from looprig.tables.catalogue import TABLES
from looprig.tables.columns import Column, Role, Table, free_name

_PLACE = (
    Column("group", "integer", "The number of their group in the study"),
    Column("condition", "text", "The group's condition"),
    Column("seat", "integer", "Their seat, from 0"),
    Column("sham", "truth", "Their controller moved nothing, and a model played their seat"),
)
_PARTICIPANTS = Table(
    "A person, as in their first session",
    (Column("participant_id", "text"), Column("code", "text", "The participant's code"), *_PLACE),
)
_VISITS = Table("One of a person's sessions", (Column("session_id", "text"), *_PLACE))
_OF_EVENTS = (
    Column("onset", "number", "When it began", "s", Role.TIME),
    Column("duration", "number", "How long it lasted", "s", Role.SPAN),
    Column(
        "trial_type",
        "text",
        "A trial, a press of this subject's, or a stretch in which inputs were lost",
    ),
    Column(
        "response_time",
        "number",
        "From the onset to the press that ended the trial, if that was this subject's",
        "s",
        Role.SPAN,
    ),
)
_OF_PRESSES = [
    *(
        column
        for column in TABLES["inputs"].columns
        if column.name in ("input", "error_s", "late", "sham")
    ),
    Column("since_onset", "number", "From the trial's onset to this press", "s", Role.SPAN),
]
_OF_THE_RECORD = (*PERSONAL, *OF_DISPLAYS, "gaze", "channel_samples", "code_book", "subject_memory")
_DEFINED_BY_BIDS = ("onset", "duration", "participant_id", "session_id")
# BIDS gives these a meaning of its own, in a table or in its sidecar.
_RESERVED = ("onset", "duration", "trial_type", "response_time", "stim_file", "sample", "channel")
_SIDECAR_KEY = re.compile(
    r"HED\w*|Task\w*|Experiment\w*|Instructions|Cog\w*ID|Institution\w*|Stimulus\w*"
)
_README = """Behavioural data from looprig.

Each subject's events hold the trials, their own presses, and any gaps. Times are seconds from the
session's start, so those of one group share a clock. Files with acq- hold the task's other tables,
which are the whole group's. Each sidecar describes its columns, and that of the events also has
the experiment's settings. A column of the task's whose name BIDS uses begins with task_.

In text, a tab or a line feed is written as Unicode's sign for it, and what a spreadsheet would take
for a formula has an apostrophe in front. sourcedata/ lists the sessions, and all that was left out.
"""


class BidsFiles:
    """The target of `export --format bids`."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._numbers = folder, SubjectNumbers()

    def add(self, exported: Exported) -> None:
        for seat, subject in self._numbers.enter(exported).items():
            self._write_visit(subject.label, f"ses-{len(subject.places)}", exported, seat)

    def finish(self, declarations: Mapping[str, Table], tables: Mapping[str, pd.DataFrame]) -> None:
        root, subjects = self._folder, self._numbers.subjects.values()
        if not subjects:
            raise InputError("no seat was a person's, so BIDS has no subject; export CSV instead")
        people = ((subject.label, subject.code, *subject.places[0]) for subject in subjects)
        _write(root / "participants.tsv", _PARTICIPANTS, frame_of(_PARTICIPANTS, people))
        for subject in subjects:
            visits = ((f"ses-{n}", *place) for n, place in enumerate(subject.places, start=1))
            path = root / subject.label / f"{subject.label}_sessions.tsv"
            _write(path, _VISITS, frame_of(_VISITS, visits))
        (root / "sourcedata").mkdir()
        for name, table in declarations.items():
            _write(root / "sourcedata" / f"{name}.tsv", table, tables[name])
        generator = {"Name": "looprig", "Version": version("looprig")}
        about = {"Name": "Sessions of looprig", "BIDSVersion": "1.10.0", "DatasetType": "raw"}
        write_json(root / "dataset_description.json", {**about, "GeneratedBy": [generator]})
        (root / "README").write_text(_README, encoding="utf-8")

    def _write_visit(self, subject: str, visit: str, exported: Exported, seat: int) -> None:
        session = exported.session
        task = _label(session.header.experiment.task.rpartition(":")[2])
        folder = self._folder / subject / visit / "beh"
        folder.mkdir(parents=True)
        stem = f"{subject}_{visit}_task-{task}"
        facts = {
            "TaskName": task,
            "ExperimentSession": exported.name,
            "Experiment": public_facts(session),
        }
        _write(folder / f"{stem}_events.tsv", *_events(session, seat), **facts)
        labels: list[str] = []
        for name, table in session.declarations.items():
            if name == "trials" or (table == TABLES.get(name) and name not in _OF_THE_RECORD):
                continue
            frame = rows_for(seat, name, table, session.tables[name])
            labels.append(free_stem(_label(name), labels))
            if len(frame):
                path = folder / f"{stem}_acq-{labels[-1]}_beh.tsv"
                _write(path, *_with_free_names(table, frame, ()), TaskName=task)


def _write(path: Path, table: Table, frame: pd.DataFrame, **facts: object) -> None:
    """With its sidecar."""
    write_tsv(path, rounded(table, frame))
    columns = {
        column.name: {"Description": meaning_of(column)}
        | ({"Units": column.unit} if column.unit else {})
        for column in table.columns
        if column.name not in _DEFINED_BY_BIDS
    }
    write_json(path.with_suffix(".json"), facts | columns)


def _events(session: Session, seat: int) -> tuple[Table, pd.DataFrame]:
    inputs, answers, gaps = (session.tables[name] for name in ("inputs", "seat_answers", "gaps"))
    ours = [column.name for column in _OF_PRESSES]
    layout, trials = _with_free_names(
        session.declarations["trials"], session.tables["trials"], ours
    )
    edges = inputs[(inputs["seat"] == seat) & (inputs["kind"] == "human")]
    presses = edges[edges["value"] == 1].rename(columns={"response_time_s": "since_onset"})
    made = pd.concat([table[["time_s", "seat", "kind", "late"]] for table in (inputs, answers)])
    theirs = made[(made["seat"] == seat) & (made["kind"] == "human") & ~made["late"]]
    is_their_response = trials["end_s"].isin(theirs["time_s"])
    onsets_s = trials["onset_s"].fillna(trials["start_s"])  # BIDS needs one, also if it was unseen
    parts = [
        trials.assign(
            onset=onsets_s,
            duration=(trials["end_s"] - onsets_s).clip(lower=0),
            trial_type="trial",
            response_time=trials["response_time_s"].where(is_their_response),
        ),
        presses[ours].assign(onset=presses["time_s"], duration=0.0, trial_type="press"),
        pd.DataFrame({"onset": gaps["from_s"], "duration": gaps["to_s"] - gaps["from_s"]}).assign(
            trial_type="gap"
        ),
    ]
    of_trials = (
        column for column in layout.columns if column.name not in ("onset_s", "response_time_s")
    )
    table = Table("An event", (*_OF_EVENTS, *of_trials, *_OF_PRESSES))
    return table, stacked(table, parts).sort_values("onset", kind="stable")


def _with_free_names(
    table: Table, frame: pd.DataFrame, ours: Sequence[str]
) -> tuple[Table, pd.DataFrame]:
    """Renames the task's columns whose names BIDS needs, or we do. Their sidecar says so."""
    taken, columns = [*table.names, *_RESERVED, *ours], list(table.columns)
    for index, column in enumerate(columns):
        if column.name in (*_RESERVED, *_DEFINED_BY_BIDS, *ours) or _SIDECAR_KEY.fullmatch(
            column.name
        ):
            taken.append(name := free_name(column.name, taken, "task_"))
            meaning = f"The task's column {column.name}. {column.meaning}".strip()
            columns[index] = structs.replace(column, name=name, meaning=meaning)
    renamed = structs.replace(table, columns=tuple(columns))
    return renamed, frame.set_axis(renamed.names, axis=1)


def _label(text: str) -> str:
    return re.sub("[^A-Za-z0-9]", "", text)[:60] or "x"
