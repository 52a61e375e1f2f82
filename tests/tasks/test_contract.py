"""What holds for every task: the published ones, and three tiny ones."""

import dataclasses
import json
import math
import tomllib
from itertools import takewhile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import structs
from msgspec.json import encode as to_json

import looprig
from looprig.agents.scheduler import Scheduler
from looprig.engine.engine import Status
from looprig.engine.inputs import Edge, Pause, Play, Samples, Takeover, Tick
from looprig.engine.stage import to_ns
from looprig.errors import InputError
from looprig.experiment.experiment import Experiment
from looprig.experiment.paradigm import find_paradigm, installed_tasks
from looprig.offline.replay import replay
from looprig.offline.simulate import play, simulate
from looprig.record.format.reader import Record
from tests.support import experiments, tiny_tasks
from tests.support.bids import errors_in
from tests.support.experiments import ByHand, alone, tiny

TYPES = {"integer": {int}, "number": {int, float}, "truth": {bool}, "text": {str}}

EXPERIMENTS = {
    "neurongame": experiments.experiment(experiments.game()),
    "rotation": alone("rotation", "default", schedule=[{"rotation": [0, 20]}, {"clamp": True}]),
    "tasksets": alone("tasksets", "probe", schedule="cued", trials=8),
    "maze": alone("maze", "rule", rounds=3, round_limit_s=6.0),
    "stick": tiny(tiny_tasks.POINTING),
    "deadline": tiny(tiny_tasks.REACTING),
    "60 Hz": tiny(tiny_tasks.DRIFTING),
}
every_task = pytest.mark.parametrize("experiment", EXPERIMENTS.values(), ids=EXPERIMENTS)


def steps_of(experiment):
    steps = []
    assert play(experiment, steps.append).reason == "finished"
    return steps


def rows_of(steps):
    return [(row.table, row.values, row.attempt) for step in steps for row in step.rows]


@pytest.mark.parametrize("task", installed_tasks())
def test_published_task_is_under_contract_and_its_template_is_valid(task):
    assert task in EXPERIMENTS
    document = tomllib.loads(find_paradigm(task).template)
    assert Experiment.from_document(document, "template").file.task == task


@pytest.mark.parametrize("task", installed_tasks())
@pytest.mark.parametrize("wrong", [math.nan, math.inf, -1, 10**30])
def test_every_number_of_a_task_and_its_agents_refuses_nonsense_by_name(task, wrong):
    document, paradigm = EXPERIMENTS[task].document(), find_paradigm(task)
    (seat,) = document["seats"]
    cases = [(key, {"settings": {key: wrong}}) for key in paradigm.task.settings_type.model_fields]
    cases += [
        (key, {"seats": [seat | {"agent": agent, "parameters": {key: wrong}}]})
        for agent, kind in paradigm.agents.items()
        for key in kind.parameters_type.model_fields
        if (key, wrong) != ("bias", -1)  # an angle
    ]
    cases += [(key, {"session": {key: wrong}}) for key in document["session"]]
    for key, change in cases:
        with pytest.raises(InputError, match=rf"\.{key}\b"):
            Experiment.from_document(document | change, "e.toml")


@every_task
def test_seed_decides_the_session(experiment):
    assert steps_of(experiment) == steps_of(experiment)
    assert rows_of(steps_of(experiment)) != rows_of(steps_of(experiment.with_seed(99)))


@every_task
def test_record_replays_and_loads(experiment, tmp_path):
    simulate(experiment, tmp_path / "s.mcap")
    assert replay(Record(tmp_path / "s.mcap"), experiment.paradigm).difference is None
    trials = looprig.load(tmp_path / "s.mcap").trials
    assert len(trials) >= 3
    assert trials.completed.all()
    assert (trials.start_s < trials.end_s).all()


@every_task
def test_rows_have_their_declared_types(experiment):
    rows = [row for step in steps_of(experiment) for row in step.rows]
    declared = experiment.paradigm.tables
    assert {row.table for row in rows} == set(declared)
    for row in rows:
        assert list(row.values) == declared[row.table].names
        for column in declared[row.table].columns:
            cells = row.values[column.name] if row.offsets_ns else [row.values[column.name]]
            assert set(map(type, cells)) - {type(None)} <= TYPES[column.type]


@every_task
def test_looking_changes_nothing_and_all_that_is_shown_is_json(experiment):
    engine = experiment.engine()
    for step in steps_of(experiment):
        assert engine.step(step.applied_ns, step.input) == step
        assert dataclasses.is_dataclass(engine.task.state())
        assert engine.task.observe(0) == engine.task.observe(0)
        shown = to_json([engine.task.scene(), engine.task.state()])
        json.loads(shown, parse_constant=pytest.fail)


@every_task
def test_pause_changes_nothing_but_the_clock(experiment):
    steps, engine, pause_ns = steps_of(experiment), experiment.engine(), to_ns(100)
    middle = next(n for n in range(len(steps) // 2, 0, -1) if isinstance(steps[n].input, Tick))
    paused = [engine.step(step.applied_ns, step.input) for step in steps[: middle + 1]]
    engine.step(steps[middle].applied_ns, Pause("test"))
    engine.step(steps[middle].applied_ns + pause_ns, Play())
    for step in steps[middle + 1 :]:
        input = step.input
        if hasattr(input, "time_ns"):
            input = structs.replace(input, time_ns=input.time_ns + pause_ns)
        paused.append(engine.step(step.applied_ns + pause_ns, input))
    assert rows_of(paused) == rows_of(steps)


@every_task
def test_takeover_begins_the_interrupted_trial_again_and_the_agents_play_on(experiment):
    scheduler, rows = Scheduler(experiment.engine(), experiment.players()), []
    scheduler.on_step = lambda step: rows.extend(it for it in step.rows if it.table == "trials")
    steps = steps_of(experiment)
    for step in takewhile(lambda _: len(rows) < 2, steps):
        scheduler.apply(step.applied_ns, step.input)
    scheduler.apply(5, Takeover())
    assert scheduler.engine.status is Status.WAITING
    for number, seat in enumerate(experiment.seats):
        scheduler.apply(5, experiment.seating(number, seat))
    scheduler.apply(now_ns := 6, Play())
    while (due_ns := scheduler.due_ns) is not None:
        scheduler.advance(now_ns := max(now_ns, due_ns))
    assert scheduler.engine.status is Status.ENDED
    assert (rows[2].values["trial"], rows[2].attempt) == (rows[1].values["trial"], 2)


@every_task
@settings(max_examples=25)
@given(st.lists(st.tuples(st.floats(0, 0.4), st.floats(0, 0.3), st.integers(0, 65535))))
def test_any_inputs_give_the_same_steps_with_or_without_ticks_between(experiment, moves):
    task, seats = experiment.paradigm.task, len(experiment.seats)
    sparse, ticking, now_s = ByHand(experiment), ByHand(experiment), 0
    for wait_s, age_s, number in moves:
        ticking.at(now_s + wait_s / 2)
        now_s += wait_s
        when = "hand", to_ns(now_s - age_s)
        if number % 11 == 0:
            input = Pause("test") if number % 2 else Play()
        elif task.stick:
            input = Samples(0, task.stick, (0,), (number,), (number * 7 % 65536,), *when)
        else:
            input = Edge(number % seats, task.buttons[0], number % 3 > 0, *when)
        assert sparse.at(now_s, input).late == ticking.at(now_s, input).late
    assert rows_of(sparse.steps) == rows_of(ticking.steps)
    assert sparse.task.state() == ticking.task.state()


def changed(experiment, **session):
    document = experiment.document() | {"session": session}
    return Experiment.from_document(document, "changed", experiment.paradigm)


@every_task
def test_practice_is_marked_and_leaves_the_rest_as_it_was(experiment):
    def trials_of(rows):
        return [row.values for row in rows if row.table == "trials"]

    plain = [row for step in steps_of(experiment) for row in step.rows]
    rows = [row for step in steps_of(changed(experiment, practice_trials=2)) for row in step.rows]
    assert len(trials_of(row for row in rows if row.practice)) == 2
    assert trials_of(row for row in rows if not row.practice) == trials_of(plain)


@every_task
def test_session_ends_at_its_limit(experiment):
    assert steps_of(changed(experiment, limit_s=2.25))[-1].applied_ns == to_ns(2.25)


@pytest.mark.slow
def test_every_published_task_makes_valid_bids(cli, tmp_path):
    for task in installed_tasks():
        document = EXPERIMENTS[task].document()
        count = document["seats"][0]["count"]
        document["seats"] = [{"phone": True, "participant": f'=a\t"/{task}'}]
        document["seats"] += [{"phone": True, "count": count - 1}] * (count > 1)
        simulate(Experiment.from_document(document, task), tmp_path / f"{task}.mcap")
    cli("export", ".", "--to", "bids", "--format", "bids")
    assert errors_in(tmp_path / "bids") == []


def test_tiny_tasks_give_what_their_agents_did():
    def results(name):
        rows = rows_of(steps_of(EXPERIMENTS[name]))
        cues = [row["value"] for table, row, _ in rows if table == "trials"]
        return cues, [row["value_got"] for table, row, _ in rows if table == "outcomes"]

    cues, angles = results("stick")
    assert angles == pytest.approx(cues, abs=1e-4)
    assert results("deadline")[1] == [0.4] * 3
    assert results("60 Hz")[1] == pytest.approx([0.25 * (0.4 - 1.6)] * 3)
