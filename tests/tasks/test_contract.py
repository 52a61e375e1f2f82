"""What holds for every task: the published ones, and three tiny ones."""

import math
import tomllib
from itertools import takewhile

import pytest

import looprig
from looprig.agents.scheduler import Scheduler
from looprig.engine.engine import Status
from looprig.engine.inputs import Play, Takeover
from looprig.engine.stage import to_ns
from looprig.errors import InputError
from looprig.experiment.experiment import Experiment
from looprig.experiment.paradigm import find_paradigm, installed_tasks
from looprig.offline.checks.contract import RULES, hold_to, steps_of
from looprig.offline.simulate import simulate
from tests.support import experiments, tiny_tasks
from tests.support.bids import errors_in
from tests.support.experiments import alone, tiny

EXPERIMENTS = {
    "neurongame": experiments.experiment(experiments.game()),
    "rotation": alone("rotation", "default", schedule=[{"rotation": [0, 20]}, {"clamp": True}]),
    "tasksets": alone("tasksets", "probe", schedule="cued", trials=8),
    "maze": alone("maze", "rule", rounds=3, round_limit_s=6.0),
    "environment": alone(
        "environment", "random", name="CartPole-v1", buttons={"push": 1}, episodes=3
    ),
    "stick": tiny(tiny_tasks.POINTING),
    "deadline": tiny(tiny_tasks.REACTING),
    "60 Hz": tiny(tiny_tasks.DRIFTING),
}
every_task = pytest.mark.parametrize("experiment", EXPERIMENTS.values(), ids=EXPERIMENTS)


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
    needed = document["settings"] if task == "environment" else {}
    keys = paradigm.task.settings_type.model_fields
    cases = [(key, {"settings": needed | {key: wrong}}) for key in keys]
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
@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.__name__)
def test_contract(experiment, rule):
    hold_to(rule, experiment)


@every_task
def test_another_seed_gives_another_session(experiment):
    assert rows_of(steps_of(experiment)) != rows_of(steps_of(experiment.with_seed(99)))


@every_task
def test_every_table_gets_rows_and_every_trial_is_completed(experiment, tmp_path):
    simulate(experiment, tmp_path / "s.mcap")
    assert {table for table, *_ in rows_of(steps_of(experiment))} == set(experiment.paradigm.tables)
    trials = looprig.load(tmp_path / "s.mcap").trials
    assert len(trials) >= 3
    assert trials.completed.all()
    assert (trials.start_s < trials.end_s).all()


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
    number = "trial" if "trial" in rows[1].values else "episode"
    assert (rows[2].values[number], rows[2].attempt) == (rows[1].values[number], 2)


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
