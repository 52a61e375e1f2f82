"""A report's numbers are those that the exported tables give, and stay in their range."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from looprig.analysis.reporting.report import Report
from looprig.engine.inputs import Gap
from looprig.experiment.studies.study import Group, Study
from tests.support.experiments import game, task_sets
from tests.support.reports import words_of
from tests.support.staged import Staged, played

STUDY = """[[seats]]
phone = true
count = 6
[session]
stand_in = "sarsa"
practice_trials = 1
[study]
groups = 5
[conditions]
few = { agents = 1 }
many = { agents = 4 }
"""
GROUPS = [
    ("few", (0,)),
    ("few", (1,)),
    ("few", (2,)),
    ("many", (0, 1, 2, 3)),
    ("many", (2, 3, 4, 5)),
]


@pytest.fixture
def study(cli):
    """Group 1 has a gap, and was run twice: the first take was cut short."""
    Path("s.toml").write_text(game(STUDY, agents=0))
    study = Study.read(Path("s.toml"))
    for number, (condition, seats) in enumerate(GROUPS, 1):
        group = Group(number, condition, number, seats)
        played(study.file_of(number), study.experiment(group, take=2 if number == 1 else 1))
    first = (
        Staged(study.file_of(1, 2), study.experiment(Group(1, "few", 9, (0,))))
        .start()
        .play(trials=3)
    )
    first.apply(Gap("phone:1", "all", first.now_ns, first.now_ns, None, "taken")).end()


def success_rate(trials, presses):
    """Of the ticks of 130 ms in which the cursor moved, the share that came closer."""
    closer = []
    for trial in trials.itertuples():
        own = presses[presses.attempt == trial.attempt]
        last_tick = math.ceil((trial.end_s - trial.start_s) / 0.13 - 1e-6) - 1
        ticks = np.minimum((own.time_s - trial.start_s) // 0.13, last_tick)
        path = np.r_[
            complex(trial.start_x, trial.start_y), own.groupby(ticks)[["x", "y"]].last() @ [1, 1j]
        ]
        approach = -np.diff(np.abs(path - complex(trial.target_x, trial.target_y)))
        closer += list(approach[np.abs(np.diff(path)) > 1e-6] > 0)
    return np.mean(closer)


@pytest.mark.slow
def test_study_report_is_recomputed_from_the_exported_tables_alone(cli, study):
    cli("export", "data", "--to", "t")
    trials, presses = pd.read_csv("t/trials.csv"), pd.read_csv("t/presses.csv")
    sessions = pd.DataFrame(
        (*key, success_rate(used, presses[presses.session == key[2]]), len(used))
        for key, used in trials[trials.excluded.isna()].groupby(["condition", "group", "session"])
    ).set_axis(["condition", "group", "session", "rate", "trials"], axis=1)
    groups = sessions.groupby(["condition", "group"]).apply(
        lambda it: np.average(it.rate, weights=it.trials)
    )
    test = stats.ttest_ind(groups["many"], groups["few"])

    facts = cli("analyze", "data", "--json", "--report", "r.html").json
    page = words_of("r.html")
    assert facts["success_rate"] == pytest.approx(groups.mean())
    assert f"Over 5 groups, the conditions {'differ' if test.pvalue < 0.05 else 'are not'}" in page
    assert f"in “Success rate” (p = {test.pvalue:.2g})" in page
    low, high = test.confidence_interval(0.95)
    assert f"{groups['many'].mean() - groups['few'].mean():.3g} [{low:.3g}, {high:.3g}]" in page
    for condition in ("few", "many"):
        rates = groups[condition]
        low, high = np.clip(
            stats.t.interval(0.95, len(rates) - 1, rates.mean(), stats.sem(rates)), 0, 1
        )
        assert f"{rates.mean():.3g} [{low:.3g}, {high:.3g}]" in page
    assert f"Analyses use {trials.excluded.isna().sum()} of {len(trials)} recorded trials" in page


def test_task_set_report_is_recomputed_from_the_exported_tables_alone(cli):
    for number in range(3):
        Path("d").mkdir(exist_ok=True)
        session = Staged(
            Path(f"d/{number}.mcap"), task_sets(f"P{number}", trials=30, participant=number)
        )
        session.start().play(20).move_seat(0, None).play(30).move_seat(0, "keyboard").play().end()
    cli("export", "d", "--to", "t")
    used = pd.read_csv("t/trials.csv").query("excluded.isna()")
    means = used.groupby("participant")[["correct", "response_time_s"]].mean().mean()
    cli("analyze", "d", "--against", "none", "--report", "r.html")
    page = words_of("r.html")
    assert f"Correct | {means.correct:.3g} [" in page
    assert f"Response time (s) | {means.response_time_s:.3g} [" in page


@pytest.mark.slow
def test_figures_show_the_tables_numbers_and_tell_people_from_models(cli, study, monkeypatch):
    figures = {}
    monkeypatch.setattr(
        Report, "figure", lambda _, it, caption, needs=None: figures.update({caption[:9]: it})
    )
    facts = cli("analyze", "data", "--json", "--report", "r.html").json
    table = facts["conditions"]["measures"]["success_rate"]["means"]
    lines = [list(line.get_xdata()) for line in figures["Figure 2."].axes[0].lines]
    assert lines == [
        part for it in table.values() for part in ([it["low"], it["high"]], [it["value"]])
    ]

    rates = facts["by_condition"]["few"]["seat_rates"]
    assert [it is not None for it in rates["models"]] == [True] * 3 + [False] * 3
    assert None not in rates["people"]
    by_person = [
        seat["correct_response_rate"]
        for session in facts["sessions"][2:4]  # groups 2 and 3 had a person in seat 0
        for seat in session["seats"][:1]
    ]
    assert rates["people"][0] == pytest.approx(np.mean(by_person))
    drawn = figures["Figure 3."].axes[1].collections[0]
    assert drawn.get_offsets()[:, 1].tolist() == rates["people"]
    assert len(drawn.get_facecolors()) == 1


@pytest.mark.slow
def test_intervals_stay_in_range_and_agree_with_the_test(cli, study):
    Path("data/s-g03.mcap").unlink()
    for measure in ("success_rate", "correct_response_rate", "press_rate", "final_stv"):
        facts = cli("analyze", "data", "--json", "--measure", measure).json["conditions"]
        for mean in facts["measures"][measure]["means"].values():
            assert 0 <= mean["low"] <= mean["value"] <= mean["high"] <= 1
        ((low, high),) = [it["interval"] for it in facts["contrasts"]]
        assert -1 <= low < high <= 1
        assert facts["differ"] == (not low < 0 < high)
