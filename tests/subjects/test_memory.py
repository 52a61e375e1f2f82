"""What a task keeps for a subject: in the engine, in the record, and from day to day."""

import asyncio
import json
import os
import signal
import sys
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest
from msgspec.structs import replace

import looprig
from looprig.engine.engine import TaskError
from looprig.engine.inputs import Play, Recall, Tick
from looprig.engine.memory import MemoryChange
from looprig.engine.stage import to_ns
from looprig.experiment.experiment import Experiment
from looprig.live.subjects import Subjects
from looprig.record.format.header import new_header
from looprig.session.machine import Session
from looprig.subjects.database import ledger_path
from looprig.subjects.diary import Diary
from looprig.subjects.subject import Claims, coded
from looprig.system.network import free_port
from looprig.tasks.maze.training import Training
from tests.support import parts
from tests.support.pages import close, command, picture, recorded


def started(path, recalled=None):
    engine = Experiment.read(path).engine()
    if recalled:
        engine.step(0, Recall(recalled))
    engine.step(0, Play())
    return engine


def history(lab, code="m1", **options):
    return json.loads("".join(lab.run("subjects", "show", code, "--json", **options).out))


def run(lab, file, out, *options):
    return lab.start("run", file, "--out", out, "--web-port", 0, *options)


def test_recalling_changes_what_the_task_knows_and_not_its_chance(tmp_path, keeper):
    path = tmp_path / keeper()
    fresh, old = started(path), started(path, {"seen": [{"$tuple": [7, 8]}]})
    assert (old.task.seen, old.task.luck) == ([(7, 8)], fresh.task.luck)
    old.step(1, Recall({}))
    assert old.stage.memory == {"seen": [(7, 8)]}


def test_each_change_is_told_once_however_deep_it_lies(tmp_path, keeper):
    engine = started(tmp_path / keeper(trial_s=9))
    memory = engine.stage.memory
    memory.update(nan=float("nan"), deep={"a": [np.zeros(2)]})
    assert set(engine.step(1, Tick()).memory.new) == {"nan", "deep"}
    assert engine.step(2, Tick()).memory is None
    memory["deep"]["a"][0][1] = 5
    del memory["nan"]
    assert engine.step(3, Tick()).memory == MemoryChange({"deep": {"a": [[0, 5]]}}, ("nan",))


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        (1, 1, "keys of stage.memory are text"),
        ("f", print, "memory\\['f'"),
        ("x", "x" * 300_000, "250 kB"),
    ],
    ids=["key", "value", "size"],
)
def test_what_cannot_be_kept_fails_the_task(tmp_path, keeper, key, value, message):
    engine = started(tmp_path / keeper())
    engine.stage.memory[key] = value
    with pytest.raises(TaskError, match=message):
        engine.step(1, Tick())


def test_practice_leaves_no_trace(tmp_path, keeper):
    engine = started(tmp_path / keeper(session="practice_trials = 2"), {"seen": [0]})
    steps = [engine.step(to_ns(0.05 * n), Tick()) for n in (1, 2, 3)]
    assert [it.memory and len(it.memory.new["seen"]) for it in steps] == [None, None, 2]


def test_maze_goes_on_with_its_lesson_until_another_is_asked_for():
    memory = {}
    for _ in range(103):
        Training("corridor", memory).count(True)
    for first, expected in [
        ("corridor", ("t-maze", 3)),
        (None, (None, 0)),
        ("t-maze", ("t-maze", 3)),
        ("chase", ("chase", 0)),
    ]:
        training = Training(first, memory)
        assert (training.name, training.correct) == expected


def test_simulation_and_replay_write_no_ledger(cli, keeper):
    cli("simulate", keeper(), "--out", "s.mcap")
    cli("replay", "s.mcap", "--verify", "--task", "keeper:Keeper")
    cli("check", "e.toml", "--contract")
    assert [len(it) for it in looprig.load("s.mcap").subject_memory.value] == [0, 1, 2, 3]
    assert not ledger_path().exists()


def test_memory_lasts_through_a_crash_and_replays_without_the_ledger(lab, keeper):
    assert run(lab, keeper(), "a.mcap", "--headless").finish() == 0
    session = run(lab, keeper("M01", trials=999), "b.mcap", "--headless")
    picture(session, lambda it: it["played_s"] > 0.5)
    run(lab, keeper(name="twin.toml"), "twin.mcap", "--headless").says("m1 is in another session")
    session.send_signal(signal.SIGKILL)
    session.finish()
    kept = len(history(lab)["memory"]["keeper:Keeper"]["seen"])
    in_record = recorded(lab, "b.mcap").trials.query("completed").ever.tolist()
    assert in_record == list(range(3, 3 + len(in_record)))
    assert kept == pytest.approx(3 + len(in_record), abs=10)  # each has its own last moments

    assert run(lab, keeper(name="c.toml"), "c.mcap", "--headless").finish() == 0
    assert recorded(lab, "c.mcap").trials.ever.tolist() == [kept, kept + 1, kept + 2]
    run(lab, "e.toml", "r.mcap", "--resume", "b.mcap").says("memory of M01 has changed since")
    first, _, last = (it["visit"] for it in history(lab)["runs"])
    assert (first["measures"], last["measures"]) == ({"is_skilled": 0}, {"is_skilled": 1})
    ledger_path().unlink()
    lab.run("replay", "c.mcap", "--verify", "--task", "keeper:Keeper")
    first_row = recorded(lab, "c.mcap").subject_memory.iloc[0]
    assert (first_row.change, len(first_row.value)) == ("recalled", kept)


def test_code_typed_in_the_lobby_decides_and_a_later_one_gets_no_others_memory(lab, keeper):
    assert run(lab, keeper(), "a.mcap", "--headless").finish() == 0
    session = run(lab, keeper("", session="", trials=999), "b.mcap")
    other = run(lab, keeper("m3", name="other.toml", trials=9999), "other.mcap", "--headless")
    other.says("has started")
    assert "m3 is in another session" in command(session, "code", seat=0, text="m3")
    assert not command(session, "code", seat=0, text="m1")
    for source in ("screen", "keyboard"):
        command(session, "excuse", text=source)
    assert not command(session, "start")
    picture(session, lambda it: it["played_s"] > 0.3)
    assert not command(session, "code", seat=0, text="m2")
    session.says("another subject's memory")
    assert not command(session, "code", seat=0, text="m1")
    session.says("memory is kept again, for m1")
    assert "memory" not in [row["name"] for row in picture(session)["health"]]
    assert not command(session, "code", seat=0, text="m2")
    assert not command(session, "end")
    assert close(session) == 0
    assert recorded(lab, "b.mcap").trials.ever[0] == 3
    assert len(history(lab)["memory"]["keeper:Keeper"]["seen"]) == 3
    assert (history(lab, "m2")["memory"], len(history(lab, "m2")["runs"])) == ({}, 1)


@pytest.mark.parametrize(
    ("is_known", "kept_for", "own", "expected"),
    [
        (True, "m1", {"seen": [9]}, {"seen": [0]}),
        (True, None, {"seen": [9]}, {"seen": [9]}),
        (True, None, {}, {}),
        (False, None, {}, {"seen": [0]}),
        (False, None, {"seen": [9]}, {"seen": [9]}),
    ],
    ids=["its own", "corrected", "corrected to a new subject", "from elsewhere", "with one here"],
)
def test_resumed_session_keeps_its_memory_only_for_the_subject_whose_it_is(
    tmp_path, keeper, is_known, kept_for, own, expected
):
    path, task, m1 = tmp_path / keeper(), "keeper:Keeper", coded("m1")
    experiment, engine = Experiment.read(path), started(path, {"seen": [0]})
    header = replace(new_header(experiment, "live", 0), resumes=1)

    async def resume():
        inbox = SimpleNamespace(spawn=asyncio.create_task)
        subjects = Subjects(Session(experiment, True), engine, header, path, Claims(), inbox)
        await subjects.start()
        await subjects.close(0)

    with closing(Diary()) as diary:
        diary.remember(m1.key, task, None, own)
        if is_known:
            diary.begin(1, None, [m1])
        if kept_for:
            diary.remember(coded(kept_for).key, task, 1, {"seen": [0, 1]})
        asyncio.run(resume())
        assert diary.memory(m1.key, task) == expected


MAZE = """task = "maze"
settings = {{ lesson = "corridor", rounds = {rounds}, ready_s = 0.2 }}
boards.box = {{ port = "box", stick_hz = 100 }}
reward = {{ board = "box", drop_ml = 0.01, width_ms = 10, cap_ml = 9, least_ml = 1 }}
seats = [{{ board = "box", participant = "m1" }}]
"""


def test_animal_goes_through_the_mazes_lessons_in_five_runs_on_three_days(lab):
    """A correction spares the test most of the corridor's hundred rounds."""
    lab.mosquitto(port := free_port("127.0.0.1"))
    environment = {**os.environ, "PYTHONPATH": str(parts.ROOT)}
    lab.spawn(sys.executable, "-m", "tests.support.monkey", port, env=environment).says("Virtual")
    drops_by_day = {}

    def begin(day, out, rounds, *options):
        environment["TZ"] = ("ANY+23:59", "ANY0", "ANY-23:59")[day]  # yesterday, today, tomorrow
        file = lab.write("maze.toml", MAZE.format(rounds=rounds))
        options = "--out", out, "--headless", "--web-port", 0, *options
        return lab.start(
            "run", file, *options, "--broker", f"mqtt://127.0.0.1:{port}", env=environment
        )

    def standing(day):
        drops_by_day[day] = len(lab.table("truth.csv").query("input == 'valve' and value == 1"))
        drops = drops_by_day[day] - drops_by_day.get(day - 1, 0)
        told = history(lab, env=environment)
        assert len(told["days"]) == day + 1
        return told["memory"]["maze"], told["days"][-1]["total_ml"] - 0.01 * drops

    def check(day, lesson, correct):
        memory, excess_ml = standing(day)
        assert (memory["lesson"], memory["correct"]) == (lesson, correct)
        return round(excess_ml, 6)

    first = begin(0, "1.mcap", rounds=1)
    assert (first.finish(), check(0, "corridor", 1)) == (0, 0)
    first.says("more. Give that by hand")
    lab.run(
        "subjects", "correct", "m1", "--memory", "correct=97", "--why", "a test", env=environment
    )
    assert (begin(0, "2.mcap", rounds=1).finish(), check(0, "corridor", 98)) == (0, 0)

    crashing = begin(1, "3.mcap", 3)
    cleared_s = picture(crashing, lambda it: it["progress"]["Game"] == 2)["played_s"]
    picture(crashing, lambda it: it["played_s"] > cleared_s + 0.3)
    crashing.send_signal(signal.SIGKILL)
    crashing.finish()
    assert (excess_ml := check(1, "corridor", 99)) in (0, 0.01)  # a drop counts before it is given
    assert begin(1, "4.mcap", 3, "--resume", "3.mcap").finish() == 0
    assert check(1, "t-maze", 1) == excess_ml

    assert (begin(2, "5.mcap", rounds=1).finish(), check(2, "t-maze", 2)) == (0, 0)
    assert recorded(lab, "5.mcap").trials.lesson.tolist() == ["t-maze"]
    lab.run("replay", "4.mcap", "--verify")
