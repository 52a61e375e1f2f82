"""NWB files read back as the tables, by pynwb, and pass DANDI's checks."""

import json
from pathlib import Path

import numpy as np
import pytest

import looprig
from looprig.record.tables.frames import values_of
from tests.support.examples import copied
from tests.support.experiments import game, phones
from tests.support.staged import Staged

pytestmark = pytest.mark.slow
STORED = Path(__file__).with_name("formats")
FACTS = '[subjects.m1]\nspecies = "Mus musculus"\nsex = "F"\nborn = 2026-06-01\n'


def read(path):
    from pynwb import NWBHDF5IO

    return NWBHDF5IO(path).read()


def objections(folder):
    from nwbinspector import Importance, inspect_all, load_config

    least = Importance.CRITICAL
    found = inspect_all(
        folder, config=load_config("dandi"), importance_threshold=least, progress_bar=False
    )
    return [(it.check_function_name, it.message) for it in found]


def assert_equal(stored, frame):
    """A missing number is NaN, missing text is empty, and what is neither is JSON."""
    for name in frame.columns:
        column = next(it for it in (f"looprig_{name}", name, f"{name}_") if it in stored.colnames)
        for value, back in zip(values_of(frame[name]), stored[column].data[:], strict=True):
            if value is None or value != value:
                assert back == "" or np.isnan(back), name
            elif isinstance(back, str) and back != value:
                assert json.loads(back) == json.loads(json.dumps(value)), name
            else:
                assert back == pytest.approx(value, abs=1e-9), name


def assert_it_holds(file, session, *more):
    assert_equal(file.trials, session.trials)
    assert list(file.trials.start_time[:]) == pytest.approx(session.trials.start_s.tolist())
    tables = file.processing["behavior"].data_interfaces
    own = [name for name in session.header.tables if name not in ("trials", "outcomes")]
    for name in ("events", "inputs", "outputs", "signals", *own, *more):
        assert (name in tables) == bool(len(session.tables[name]))
        if name in tables:
            assert_equal(tables[name], session.tables[name])
    assert tables["events"]["time_s"].description.endswith("Unit: s")


@pytest.mark.parametrize("name", ["resumed", "maze", "rotation", "tasksets"])
def test_each_task_reads_back_equal_and_has_nothing_critical(cli, name):
    path = STORED / "1" / f"{name}.mcap"
    cli("export", path, "--to", "n", "--format", "nwb")
    session, files = looprig.load(path), sorted(Path("n").glob("*/*.nwb"))
    assert len(files) == max(1, len(session.participants))
    assert_it_holds(file := read(files[0]), session)
    if len(session.gaps):
        assert_equal(file.invalid_times, session.gaps)
    assert objections("n") == []


def test_two_choice_has_its_subject_outputs_and_channel_but_no_date(cli, tmp_path):
    path = copied("two_choice", tmp_path)
    path.write_text(path.read_text() + FACTS)
    cli("simulate", path, "--script", "animal.csv", "--out", "s.mcap")
    assert "without a species" not in cli("export", "s.mcap", "--to", "n", "--format", "nwb").err
    session, (path,) = looprig.load("s.mcap"), Path("n").glob("sub-001/*.nwb")
    assert_it_holds(file := read(path), session)
    wheel, subject = file.acquisition["wheel"], file.subject
    assert list(wheel.data[:]) == session.channel_samples.value.tolist()
    assert list(wheel.timestamps[:]) == pytest.approx(session.channel_samples.time_s.tolist())
    age = f"P{session.subject_facts.age_days[0]}D"
    assert (subject.species, subject.sex, subject.age) == ("Mus musculus", "F", age)
    assert b"2026-06" not in path.read_bytes()
    assert [it.year for it in (file.session_start_time, *file.file_create_date)] == [1900, 1900]
    assert objections("n") == []


def test_folder_follows_consent_and_leaves_out_notes(cli, tmp_path):
    (tmp_path / "all").mkdir()
    text = game(phones("Ann", "Bob"), agents=6, more='[closing]\nconsent = "May we?"\n')
    for name, answers in (("a", ("yes", "no")), ("b", ("yes", "no"))):
        staged = Staged(tmp_path / f"all/{name}.mcap", text).start().play()
        staged.command("note", text="a secret").consent(*answers).end()
    cli("export", "all", "--to", "n", "--format", "nwb")
    files = sorted(Path("n").glob("*/*.nwb"))
    assert [it.name for it in files] == [f"sub-001_ses-{n}_behavior.nwb" for n in (1, 2)]
    everything = b"".join(it.read_bytes() for it in Path("n").rglob("*.*"))
    assert (b"Ann" in everything, b"Bob" in everything, b"secret" in everything) == (
        True,
        False,
        False,
    )
    assert 1 not in read(files[0]).processing["behavior"]["inputs"]["seat"].data[:]
    assert "agreed on record" in cli.refusal(
        "export", "all", "--to", "m", "--format", "nwb", "--keep", "unanswered"
    )


def test_odd_values_and_names_can_be_written(cli):
    cli("export", STORED / "2/own.mcap", "--to", "n", "--format", "nwb")
    assert len(read(next(Path("n").glob("*/*.nwb"))).trials) > 0
