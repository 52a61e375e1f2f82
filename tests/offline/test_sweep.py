import json
import sys
from itertools import product

import pandas as pd
import pytest

import looprig
from looprig.analysis.data import Data
from looprig.analysis.means import summarize
from looprig.analysis.workers import Workers
from looprig.errors import InputError
from looprig.experiment.experiment import Experiment
from looprig.offline.simulate import simulate
from looprig.offline.sweep import sweep
from looprig.offline.variations import Variation, cells
from looprig.system.network import free_port
from tests.support import tiny_tasks
from tests.support.experiments import KEY_SEAT, experiment, game, tiny
from tests.support.processes import eventually, is_listening

SWEEP = "sweep", "e.toml", "--vary", "step_px=30,60", "--vary", "seats=bayes*8,sarsa*2+thompson*3"


def documents(text, *varied):
    return [it for _, it in cells(experiment(text), [Variation.parse(it) for it in varied])]


def test_one_worker_two_workers_and_a_dask_cluster_give_one_table(lab):
    lab.write("e.toml", game())
    address = f"tcp://127.0.0.1:{(port := free_port())}"
    dask, closed = (sys.executable, "-m", "dask"), ("--host", "127.0.0.1", "--no-dashboard")
    lab.spawn(*dask, "scheduler", *closed, "--port", port, "--dashboard-address", "127.0.0.1:0")
    lab.run(*SWEEP, "--runs", 3, "--out", "one.csv", "--workers", 1)
    eventually(lambda: is_listening(port))
    alone = "--nthreads", 1, "--no-nanny", "--dashboard-address", "127.0.0.1:0"
    workers = [lab.spawn(*dask, "worker", address, *closed, *alone) for _ in range(2)]
    lab.run(*SWEEP, "--runs", 3, "--out", "two.csv", "--workers", 2)
    for worker in workers:
        worker.says("Registered to")
    lab.run(*SWEEP, "--runs", 3, "--out", "dask.csv", "--scheduler", address)

    assert len({(lab.folder / f"{name}.csv").read_text() for name in ("one", "two", "dask")}) == 1
    table = lab.table("one.csv")
    assert list(table)[:5] == ["step_px", "seats", "run", "seed", "success_rate"]
    assert table.seed.tolist() == [7, 8, 9] * 4
    assert table.success_rate.is_unique


def test_killed_sweep_goes_on_with_the_seed_that_it_drew(lab):
    lab.write("e.toml", game().replace("seed = 7\n", ""))
    command, journal = (*SWEEP, "--runs", 10, "--out", "t.csv"), lab.folder / "t.csv.partial"
    first = lab.start(*command, "--workers", 1)
    eventually(lambda: journal.exists() and journal.read_text().count("\n") > 3)
    first.kill()
    first.wait()
    journal.write_text(journal.read_text() + '[39, {"succ')
    lab.run(*SWEEP, "--runs", 9, "--out", "t.csv", status=2).says("belongs to another sweep")
    lab.run(*command, "--workers", 1).says("were done before")
    assert not journal.exists()

    table = lab.table("t.csv")
    varied = [Variation.parse(text) for text in SWEEP[3::2]]
    sweep(experiment(game(seed=table.seed[0])), varied, 10, lab.folder / "whole.csv", Workers(1))
    pd.testing.assert_frame_equal(table, lab.table("whole.csv"))


def test_bare_name_is_a_setting_or_a_parameter_of_the_agents_that_have_it():
    text = game(KEY_SEAT + '[[seats]]\nagent = "sarsa"\n')
    (one,) = documents(text, "timing=lockstep", "discount=.25", "gain=2", "seats[2].count=3")
    assert one["settings"]["timing"] == "lockstep"
    assert one["seats"] == [
        {"key": "Space"},
        {"agent": "sarsa", "parameters": {"discount": 0.25, "gain": 2}},
        {"agent": "thompson", "count": 3, "parameters": {"gain": 2}},
    ]
    models = documents(game(), "learning_rate=1e-3", "agent=sarsa,perceptron")
    assert [it["seats"][0]["agent"] for it in models] == ["sarsa", "perceptron"]


def test_fitted_seat_gets_the_fit_of_each_participant_and_model(tmp_path):
    cases = [
        (who, model, gain) for gain, (who, model) in enumerate(product("ab", ("bayes", "sarsa")))
    ]
    fits = [
        {"participant": w, "model": m, "parameters": {"gain": g}, "best": m == "bayes"}
        for w, m, g in cases
    ]
    (tmp_path / "f.json").write_text(json.dumps({"fits": fits}))
    (tmp_path / "e.toml").write_text(game('[[seats]]\nfit = "f.json"\nparticipant = "a"\n'))
    varied = [
        Variation.parse(it) for it in ("gate=1", "seats.0.participant=a,b", "agent=bayes,sarsa")
    ]
    seats = [it["seats"][0] for _, it in cells(Experiment.read(tmp_path / "e.toml"), varied)]
    assert seats == [{"agent": m, "parameters": {"gain": g, "gate": 1}} for _, m, g in cases]


@pytest.mark.parametrize(
    ("varied", "message"),
    [
        ("step_px", "write a key and its values"),
        ("step_px=1,,2", "write a key and its values"),
        ("steppx=1", "did you mean 'step_px'"),
        ("step_px=5,nan", r"with step_px=nan: settings\.step_px"),
        ("discount=0", "no seat has an agent to which it applies"),
        ("seats.4.count=1", "has no such place"),
        ("seats=bayes*2", "needs 3 to 256 seats"),
    ],
)
def test_bad_value_is_refused_before_anything_runs(varied, message):
    with pytest.raises(InputError, match=message):
        documents(game(), varied)


def test_task_without_measures_is_summed_up_by_its_trials(tmp_path):
    simulate(tiny(tiny_tasks.REACTING), tmp_path / "s.mcap")
    session = looprig.load(tmp_path / "s.mcap")
    summary = summarize(Data("s", session.tables, layout=session.declarations["trials"]))
    assert [summary[it] for it in ("trials", "trial_s", "value_got")] == pytest.approx(
        [3, 0.4, 0.4]
    )
