import json
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax

from looprig.analysis.exclusions import rules_for, screened
from looprig.analysis.workers import Workers
from looprig.core.maze import DEAD, NORMAL, SCARED, STRATEGIES
from looprig.errors import InputError
from looprig.offline.rehearse import rehearse
from looprig.tasks.maze.items import Items
from looprig.tasks.maze.layout import maze_of, maze_text
from looprig.tasks.maze.models.change_points import best_cuts
from looprig.tasks.maze.models.labels import labelled
from looprig.tasks.maze.models.recording import Recording
from looprig.tasks.maze.models.scoring import evaluate
from looprig.tasks.maze.models.weights import dynamic, likeliest
from looprig.tasks.maze.science import episodes, gaze, habits
from looprig.tasks.maze.science.analysis import derive
from looprig.tasks.maze.science.declaration import SCIENCE
from looprig.tasks.maze.science.sources import TableOptions, players, read, session_rounds
from looprig.tasks.maze.situation import Situation
from looprig.tasks.maze.view import pixels
from tests.support.experiments import alone

MONKEY = Path(__file__).parents[4] / "shared/data/maze/paper_rounds.csv"
PAPER = maze_of(maze_text("paper", None))
needs_monkey = pytest.mark.skipif(not MONKEY.exists(), reason="the data are not the project's")


def played(agent, rounds, parameters=None):
    settings = {"rounds": rounds, "games": rounds, "round_limit_s": 60}
    return rehearse(alone("maze", agent, 1, parameters, **settings).document())


@pytest.fixture(scope="module")
def data():
    return played("rule", 14)


@pytest.mark.slow
def test_stand_ins_rounds_are_not_the_players(data):
    trials = data.tables["trials"].assign(stand_in=lambda it: it.index > 0)
    data = replace(data, tables={**data.tables, "trials": trials})
    data, _ = screened(data, rules_for(data, SCIENCE.flags, SCIENCE.rules))
    assert len([*session_rounds(data)]) == 1


def test_utilities_of_a_case_worked_by_hand():
    """From P, five paths go either way. Two turn up at once, and one down at the next gap."""
    items = Items(((12, 27), (7, 26), (16, 27), (2, 5)), ((10, 28),), (22, 28), "apple")
    situation = Situation((14, 27), ((10, 29), (17, 27)), (NORMAL, SCARED), items)
    by_strategy = dict(
        zip(STRATEGIES, np.reshape(situation.utilities(PAPER), (6, 4))[:, :2], strict=True)
    )
    left, right = (3 * 2 + 2 + 4) / 5, (5 * 2 + 12) / 5
    expected = {"local": [left / right, 1], "global": [1, 1 / 3], "evade_blinky": [4 / 5, 1]}
    expected |= {"evade_clyde": [1, 1], "approach": [1 / 3, 1], "energizer": [1, 0]}
    assert by_strategy == {name: pytest.approx(it) for name, it in expected.items()}


def test_newtons_weights_are_those_of_a_general_optimiser(data):
    it = max(session_rounds(data), key=len)
    for steps in (slice(0, 6), slice(10, 30), slice(0, len(it) - 5)):
        utilities, is_open, choices = it.utilities[steps], it.is_open[steps], it.choices[steps]

        def cost(w, utilities=utilities, is_open=is_open, choices=choices):
            chances = log_softmax(np.where(is_open, w @ utilities, -np.inf), axis=1)
            return 5e-4 * w @ w - chances[np.arange(len(choices)), choices][choices >= 0].sum()

        expected = minimize(cost, np.ones(6), bounds=[(0, None)] * 6, tol=1e-13).x
        assert likeliest(utilities, is_open, choices) == pytest.approx(expected, abs=0.02)


def test_each_planted_strategy_is_given_its_own_label_most_often(data):
    truth = derive(data)["true_weights"][list(STRATEGIES)].idxmax(axis=1)
    found = np.concatenate([labelled(dynamic(it, it.choices)) for it in session_rounds(data)])
    table = pd.crosstab(truth, found).loc[lambda it: it.sum(axis=1) > 100]
    assert len(table) >= 2
    assert table.idxmax(axis=1).tolist() == table.index.tolist()


@pytest.mark.parametrize("is_planted", [True, False])
@pytest.mark.slow
def test_synthetic_gaze_and_pupil_effects_are_found_only_if_planted(is_planted):
    """Labels are made up too. The gaze hops every 0.2 s, to anything or by the label."""
    data, random = played("rule", 12), np.random.default_rng(1)
    plan = ["local"] * 12 + ["approach"] * 12 + ["vague"] * 6 + ["energizer"] * 12
    labels, samples = [], []
    for it, (_, rows) in zip(
        session_rounds(data), data.tables["steps"].groupby("attempt"), strict=True
    ):
        labels.append(np.resize(plan, len(it)))
        for step, (time_s, seen) in enumerate(zip(rows.time_s, it.situations, strict=True)):
            things = [
                seen.ghosts[0],
                *seen.items.energizers[:1],
                seen.player,
                *seen.items.pellets[:3],
            ]
            favourite = (
                {"approach": 0, "energizer": 1}.get(labels[-1][step]) if is_planted else None
            )
            dilation = 3 * (is_planted and step % len(plan) in (1, 13))
            for hop_s in (-0.2, 0):
                tile = things[random.integers(len(things)) if favourite is None else favourite]
                samples += [
                    (time_s + hop_s + n / 100, *pixels(tile), random.normal(50 + dilation, 3))
                    for n in range(20)
                ]
    table = pd.DataFrame(samples, columns=["time_s", "x_px", "y_px", "pupil"]).sort_values("time_s")
    rounds = list(session_rounds(replace(data, tables={**data.tables, "gaze": table})))
    fixations, pupil = gaze.fixations(rounds, labels), gaze.pupil_responses(rounds, labels)
    found = [fixations[it]["found"] for it in ("ghosts_in_approach", "energizers_in_energizer")]
    assert [*found, pupil["found"]] == [is_planted] * 3
    targets = fixations["saccade_targets"]
    assert (targets["approach"]["ghost"] > 2 * targets["local"]["ghost"]) == is_planted


def test_attack_death_and_detour_of_a_round_made_by_hand():
    """He goes one right, then left to an energizer at x = 20 and on to a pellet at 7, and dies."""
    xs = [24, 25, *range(24, 6, -1)]
    situations = [
        Situation(
            (x, 9),
            ((6, 9), None),
            (NORMAL, DEAD),
            Items(((7, 9), (26, 33), (27, 33))[x == 7 :], ((20, 9),) * (x > 20)),
        )
        for x in xs
    ]
    it = Recording({}, PAPER, situations, 2, {})
    chasing, roaming = np.array(["local"] * 6 + ["approach"] * 14), np.array(["global"] * 20)
    ((attack,), (death,)) = episodes.attacks(it, chasing), episodes.deaths(it, chasing)
    assert list(attack.values()) == [6, "planned", 5, 14, 19]
    assert list(death.values()) == [6, "suicide", 14, 8 + 3 + 5 + 3 - 13]  # to 27:33, and to 7:9
    assert [
        it["kind"] for it in (*episodes.attacks(it, roaming), *episodes.deaths(it, roaming))
    ] == ["accidental", "other"]
    assert habits.richest_choices([it]).groupby("tile").steps.sum().index.tolist() == [
        "crossing",
        "fork",
        "straight",
    ]
    assert list(habits.global_runs(it, roaming)) == [{"extra_moves": 2, "extra_turns": 1}]


def test_session_and_its_exported_steps_give_the_same_fits_and_a_fit_can_play(lab):
    lab.write(
        "e.toml",
        'task = "maze"\nseed = 1\nsettings = { rounds = 5, round_limit_s = 20 }\n'
        'session.practice_trials = 1\nseats = [{ agent = "rule" }]',
    )
    lab.run("simulate", "e.toml", "--out", "s.mcap")
    lab.run("export", "s.mcap", "--to", "out")
    from_session, from_table = (
        json.loads("".join(lab.run("fit", *source, "--json", "--workers", 1).out))["fits"]
        for source in (
            ("s.mcap", "--out", "fits.json"),
            ("out/steps.csv", "--task", "maze", "--model", "static"),
        )
    )
    assert [fit["model"] for fit in from_session] == ["static", "dynamic", "larl", "perceptron"]
    assert from_table[0]["parameters"] == from_session[0]["parameters"]
    assert {f"accuracy_{it}" for it in ("held_out", "forecast", "heading", "null")} < set(
        from_session[1]
    )
    lab.run("analyze", "s.mcap", "--report", "r.html", "--workers", 1).says("of held-out moves")
    lab.run(
        "check",
        lab.write("f.toml", 'task = "maze"\nseats = [{ fit = "fits.json" }]'),
    )


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("pac_x", 1, "is it another --maze"),
        ("pellets", "2;6", "write tiles"),
        ("clyde_mode", "angry", "use one of"),
        ("clyde_mode", "", "needs one"),
    ],
)
def test_doubtful_table_is_refused(data, tmp_path, column, value, message):
    data.tables["steps"][:3].assign(**{column: value}).to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(InputError, match=f"line 2: {column} is .*{message}"):
        read(tmp_path / "t.csv", TableOptions())


@needs_monkey
def test_real_rounds_agree_with_the_authors():
    (rounds,) = players(read(MONKEY, TableOptions()).people, TableOptions()).values()
    theirs = pd.read_csv(MONKEY).sort_values(["day", "game", "round", "step"])
    utilities, is_open = (
        np.concatenate([getattr(it, name) for it in rounds]) for name in ("utilities", "is_open")
    )
    for index, name in enumerate(STRATEGIES):
        stored = np.array([it.replace("x", "-1").split() for it in theirs[f"ref_u_{name}"]], float)
        ours = np.where(is_open, utilities[:, index], -1)
        both = [it >= it.max(1, keepdims=True) - 1e-5 for it in (ours, stored)]
        assert np.mean(both[0].argmax(1) == both[1].argmax(1)) >= 0.96, name
    evaluation = evaluate(rounds, Workers(1))
    assert evaluation.scores()["accuracy_in_sample"] == pytest.approx(0.945, abs=0.02)
    assert evaluation.scores()["accuracy_static"] == pytest.approx(0.857, abs=0.03)
    assert (
        np.mean(np.concatenate([labelled(it) for it in evaluation.weights]) == theirs.ref_label)
        >= 0.8
    )


@needs_monkey
def test_strategies_planted_on_real_situations_are_recovered_as_by_the_prototype():
    """Each for 15 to 30 steps, in half of which it prefers some way."""
    (rounds,) = players(read(MONKEY, TableOptions()).people, TableOptions()).values()
    random, hits = np.random.default_rng(0), []
    for it in rounds * 8:
        utilities, planted = np.where(it.is_open[:, None], it.utilities, np.nan), []
        prefers = np.nanmax(utilities, axis=2) > np.nanmin(utilities, axis=2) + 1e-9
        while len(planted) < len(it):
            steps = random.integers(15, 31)
            shares = prefers[len(planted) :][:steps].mean(0)
            planted += [random.choice(np.flatnonzero(shares >= min(0.5, shares.max())))] * steps
        planted = np.array(planted[: len(it)])
        values = np.nan_to_num(10 * utilities[np.arange(len(it)), planted], nan=-np.inf)
        choices = (values + random.gumbel(size=values.shape)).argmax(1).astype(np.int32)
        hits += list(labelled(dynamic(it, choices)) == np.array(STRATEGIES)[planted])
    assert np.mean(hits) == pytest.approx(0.74, abs=0.03)


def test_change_points_are_the_best_of_all_that_could_be_tried():
    series = np.random.default_rng(0).normal(size=(9, 3))

    def spread(cuts):
        return sum(((part - part.mean(0)) ** 2).sum() for part in np.split(series, cuts))

    tried = [list(min(combinations(range(1, 9), count), key=spread)) for count in range(5)]
    assert best_cuts(series, 4) == tried
