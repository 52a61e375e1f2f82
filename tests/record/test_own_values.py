"""Whatever a task declares and emits is refused before its session, or comes out as it went in."""

import base64
import csv
import json
import math
import pickle
import tempfile
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

import looprig
from looprig.engine.inputs import Edge
from looprig.tables.writer import csv_bytes
from tests.support.bids import errors_in
from tests.support.commands import rows
from tests.support.experiments import phones
from tests.support.staged import Staged

TRIALS = 4
NAMES = """light_s from_s to_s screen_s applied_s asked_s width_s seat kind participant session
group condition study_group source reason text id browser onset duration trial_type response_time
input late sham value excluded anticipated record_excluded screen HED stim_file TaskName größe index
time_s attempt gap practice start_s error_s""".split()  # noqa: SIM905
TABLES = [
    "rows",
    "a b",
    "A_B",
    "a/b",
    "sessions",
    "exclusions",
    "dictionary",
    "Trials",
    "é",
    "gaps",
]
TEXT = st.sampled_from(
    [
        "",
        "n/a",
        "NA",
        "007",
        "-30",
        "=1+1",
        "'=x",
        "+49",
        "a\r=1",
        "x\ny",
        "t\tu",
        '"q"',
        "Zoë",
        "lsl:pc",
    ]
) | st.text(st.characters(codec="utf-8", exclude_characters="\0␉␊"), max_size=5)
INTEGERS = st.integers(-3, 3) | st.integers(-(2**70), 2**70) | st.just(1798758501123456789)
FLOATS = st.floats() | st.sampled_from([0.5, 1e-12, 0.1234567890123, math.inf])
VALUES = {
    "int": INTEGERS,
    "float": FLOATS | INTEGERS,
    "bool": st.booleans(),
    "str": TEXT,
    "list[float]": st.lists(FLOATS, max_size=2),
    "tuple[int, str]": st.tuples(INTEGERS, TEXT),
    "dict[str, int]": st.dictionaries(st.sampled_from(["a", "$float"]), INTEGERS),
    "Decimal": st.decimals(allow_nan=False, allow_infinity=False, places=2),
    "date": st.dates(),
    "object": INTEGERS | FLOATS | TEXT | st.booleans(),
    "complex": st.just(1j),
}
TASK = """
import pickle
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from pathlib import Path

import looprig

{classes}
VALUES = pickle.loads(Path(__file__).with_name("values.pickle").read_bytes())


class Odd(looprig.Task):
    seat_counts, buttons, done = range(1, 2), ("press",), 0
    tables = {{"trials": Plan, "outcomes": Outcome, {table!r}: Row}}

    def start(self):
        if self.done == {trials}:
            return self.stage.finish()
        self.stage.after(1, self.begin)

    def begin(self):
        self.stage.begin_trial(Plan(*VALUES["Plan"][self.done]))
        self.stage.after(1, self.end)

    def end(self):
        self.stage.emit({table!r}, Row(*VALUES["Row"][self.done]))
        self.stage.end_trial(Outcome(*VALUES["Outcome"][self.done]))
        self.done += 1
        self.start()

    def state(self):
        return {{"done": self.done}}

    def scene(self):
        return looprig.Scene(10, 10, ())
"""
FILE = 'task = "odd:Odd"\nseats = [{ key = "Space", participant = "P1" }]'


@st.composite
def columns(draw, names):
    """For each name: its declared type, and its value in each trial."""
    found = {}
    for name in names:
        kind = draw(st.sampled_from([*[*VALUES][:-1] * 4, "complex"]))
        values = VALUES[kind] | st.none() if draw(st.booleans()) else VALUES[kind]
        found[name] = kind, draw(st.lists(values, min_size=TRIALS, max_size=TRIALS))
    return found


@st.composite
def tasks(draw):
    names = draw(st.lists(st.sampled_from(NAMES), min_size=4, max_size=4, unique=True))
    of_rows = draw(st.lists(st.sampled_from(NAMES), min_size=1, max_size=3, unique=True))
    parts = {"Plan": names[:2], "Outcome": names[2:], "Row": of_rows}
    return draw(st.sampled_from(TABLES)), {part: draw(columns(it)) for part, it in parts.items()}


def write_task(folder, table, parts):
    classes = "".join(
        f"@dataclass\nclass {part}:\n"
        + "".join(f"    {name}: {kind} | None\n" for name, (kind, _) in own.items())
        for part, own in parts.items()
    )
    values = {
        part: list(zip(*(it for _, it in own.values()), strict=True)) for part, own in parts.items()
    }
    (folder / "odd.py").write_text(TASK.format(classes=classes, table=table, trials=TRIALS))
    (folder / "values.pickle").write_bytes(pickle.dumps(values))
    (folder / "e.toml").write_text(FILE)


def is_missing(value):
    return value is None or value is pd.NA or (isinstance(value, float) and math.isnan(value))


def assert_loaded(got, sent):
    if is_missing(sent):
        assert is_missing(got)
    elif isinstance(sent, int) and isinstance(got, float):  # an integer is a valid float
        assert got == sent
        assert not isinstance(sent, bool)
    else:
        assert repr(got) == repr(sent)


def as_json(sent):
    if isinstance(sent, list | tuple):
        return [as_json(it) for it in sent]
    if isinstance(sent, dict):
        return {key: as_json(it) for key, it in sent.items()}
    if isinstance(sent, float) and not math.isfinite(sent):
        return None if math.isnan(sent) else str(sent)
    if isinstance(sent, bytes):
        return base64.b64encode(sent).decode()
    return sent.isoformat() if isinstance(sent, date) else sent


def assert_written(cell, sent, missing):
    """As the manual tells a reader to take a cell."""
    cell = cell.replace("␉", "\t").replace("␊", "\n")
    if is_missing(sent):
        assert cell == missing
    elif isinstance(sent, int):
        assert Decimal(cell) == sent or float(cell) == sent
    elif isinstance(sent, float):
        assert float(cell) == sent
    elif isinstance(sent, list | tuple | dict):
        assert repr(json.loads(cell)) == repr(as_json(sent))
    else:
        assert cell[:1] not in tuple("=+@\t\r")
        is_guarded = cell.startswith("'") and cell.lstrip("'")[:1] in tuple("=+-@\t\r")
        assert (cell[1:] if is_guarded else cell) == str(as_json(sent))


def bids_rows(folder, pattern, **only):
    """With the task's own names, which the sidecar gives where BIDS needed another."""
    (path,) = folder.glob(f"sub-001/ses-1/beh/{pattern}.tsv")
    sidecar = json.loads(path.with_suffix(".json").read_text())
    renamed = {
        name: about["Description"].removeprefix("The task's column ").partition(".")[0]
        for name, about in sidecar.items()
        if name.startswith("task_")
    }
    found = [row for row in rows(path) if only.items() <= row.items()]
    return [row | {own: row[name] for name, own in renamed.items()} for row in found]


@settings(max_examples=30, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
@given(tasks())
@pytest.mark.slow
def test_odd_task_is_refused_or_comes_out_of_everything_as_it_went_in(cli, tmp_path, task):
    table, parts = task
    folder = Path(tempfile.mkdtemp(dir=tmp_path))
    write_task(folder, table, parts)
    kinds = {name: kind for own in parts.values() for name, (kind, _) in own.items()}
    is_wrong = (
        any(kind == "complex" for own in parts.values() for kind, _ in own.values())
        or table == "gaps"
        or kinds.keys() & {"time_s", "attempt", "practice", "error_s"}
        or {*parts["Plan"], *parts["Outcome"]} & {"gap", "start_s"}
    )
    if cli("check", folder / "e.toml", status=2 if is_wrong else 0).status:
        return

    whole = looprig.load(Staged(folder / "whole.mcap", FILE).start().play().end())
    first = Staged(folder / "a.mcap", FILE).start().play(4.5).end()
    second = Staged(folder / "b.mcap", FILE, first).start().play().end()
    (folder / "d").mkdir()
    for path in (first, second):
        path.rename(folder / "d" / path.name)
    cli("export", folder / "whole.mcap", "--to", folder / "one")
    cli("export", folder / "d", "--to", folder / "joined")
    cli("export", folder / "d", "--to", folder / "shared", "--share")
    cli("export", folder / "d", "--to", folder / "bids", "--format", "bids")
    cli("analyze", folder / "d", "--json")

    for name, own in (("trials", parts["Plan"] | parts["Outcome"]), (table, parts["Row"])):
        written = []
        for export in ("one", "joined", "shared"):
            described = rows(folder / export / "dictionary.csv")
            (file,) = {
                it["file"] for it in described if it["table"] == name and it["owner"] == "task"
            }
            written.append((rows(folder / export / file), ""))
            assert [it["column"] for it in described if it["file"] == file][1:] == [
                *written[-1][0][0]
            ]
        pattern, only = ("*_events", {"trial_type": "trial"}) if name == "trials" else ("*_beh", {})
        written.append((bids_rows(folder / "bids", pattern, **only), "n/a"))
        for column, (_, values) in own.items():
            for got, sent in zip(whole.tables[name][column].tolist(), values, strict=True):
                assert_loaded(got, sent)
            for found, missing in written:
                for row, sent in zip(found, values, strict=True):
                    assert_written(row[column], sent, missing)


def test_bids_with_the_names_and_the_text_that_it_reserves_is_valid(cli, tmp_path):
    texts = ["a\tb", "x\ny", "n/a", ""]
    reserved = ("onset", "response_time", "HED", "stim_file", "TaskName", "trial_type")
    parts = {"Plan": reserved[:3], "Outcome": reserved[3:], "Row": (*reserved, "duration")}
    write_task(
        tmp_path, "a b", {part: dict.fromkeys(it, ("str", texts)) for part, it in parts.items()}
    )
    cli(
        "export",
        Staged(tmp_path / "s.mcap", FILE).start().play().end(),
        "--to",
        "b",
        "--format",
        "bids",
    )
    assert errors_in(tmp_path / "b") == []


def test_excel_is_told_the_encoding_and_a_carriage_return_splits_no_row(cli, tmp_path):
    own = {"who": ("str", ["Zoë", "a\r=1+1", "-30", "=A1"])}
    write_task(
        tmp_path, "rows", {"Plan": own, "Outcome": {"day": ("date", [date.min] * 4)}, "Row": own}
    )
    cli("export", Staged(tmp_path / "s.mcap", FILE).start().play().end(), "--to", "t")
    assert Path("t/rows.csv").read_bytes().startswith(b"\xef\xbb\xbftime_s,who,")
    with Path("t/rows.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row[1] for row in csv.reader(file)] == ["who", "Zoë", "a\r=1+1", "-30", "'=A1"]


@pytest.mark.parametrize("name", ["-30", "-x", "007"])
def test_condition_of_any_name_survives_its_plan(cli, name):
    text = 'task = "rotation"\nseats = [{ mouse = true }]\nstudy.groups = 1\n'
    text += f"conditions.{name} = {{}}"
    Path("s.toml").write_text(text)
    assert cli("study", "plan", "s.toml", "--json").json["groups"][0]["condition"] == name


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        ({1: 2, "1": 3}, '[[1, 2], ["1", 3]]'),
        ([math.nan, math.inf], '[null, "inf"]'),
        (timedelta(days=1), "P1D"),
        (b"\xff", "/w=="),
    ],
)
def test_cell_loses_nothing_and_follows_a_standard(value, cell):
    assert list(csv.reader(csv_bytes(["v"], [[value]]).decode().splitlines()))[1] == [cell]


RACE = """
from dataclasses import dataclass
import looprig

@dataclass(frozen=True)
class Nothing:
    pass

class Race(looprig.Task):
    seat_counts, buttons = range(2, 3), ("press",)
    tables = {"trials": Nothing, "outcomes": Nothing}

    def start(self):
        self.stage.begin_trial(Nothing())

    def on_press(self, press):
        self.stage.end_trial(Nothing())
        self.start()

    def state(self):
        return Nothing()

    def scene(self):
        return looprig.Scene(9, 9, ())
"""


def test_response_time_in_bids_is_the_subjects_own(cli):
    Path("race.py").write_text(RACE)
    session = Staged(Path("s.mcap"), 'task = "race:Race"\n' + phones("A", "B")).start()
    for second, seat in ((1, 0), (3, 1), (6, 1)):
        session.play(second).apply(Edge(seat, "press", 1, f"phone:{seat}", session.now_ns))
        session.apply(Edge(seat, "press", 0, f"phone:{seat}", session.now_ns))
    cli("export", session.end(), "--to", "b", "--format", "bids")
    events = (pd.read_csv(it, sep="\t") for it in sorted(Path("b").rglob("*_events.tsv")))
    assert [it.response_time.dropna().round().tolist() for it in events] == [[1], [2, 3]]
