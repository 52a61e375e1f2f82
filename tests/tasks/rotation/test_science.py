import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal

from looprig.analysis.workers import Workers
from looprig.core import rotation as core
from looprig.errors import InputError
from looprig.tasks.rotation.agents import Default, OneState, TwoState, as_states
from looprig.tasks.rotation.schedule import FORWARD, Schedule
from looprig.tasks.rotation.science import fitting
from looprig.tasks.rotation.science.analysis import analyze
from looprig.tasks.rotation.science.measures import BIASES, Robustness, person, pooled
from looprig.tasks.rotation.science.reaches import Reaches, read
from looprig.tasks.rotation.science.reproduction import responses_of, sampler_works, ten_agents
from looprig.tasks.rotation.science.thermodynamics import Works, hat, well, work

RUTTLE = Path(__file__).parents[4] / "shared/data/rotation/Reaches.csv"
PAPER = Schedule().solutions()


def test_check_values():
    on_time = np.array(FORWARD, float)
    runs = np.array([on_time, np.r_[0, on_time[:-1]], np.full(25, 3.3)])
    assert work(runs, FORWARD, well(0)) == pytest.approx([16, 3, 0], abs=1e-9)
    assert hat(np.zeros(1)) == pytest.approx(0.43366, abs=1e-5)
    assert work(on_time, FORWARD, hat) == pytest.approx(-8.72551, abs=1e-5)
    works = Works(np.array([0.0, 1, 2]), np.array([0.5, 1.5]))
    assert works.log_ratio(np.ones(1)) == pytest.approx(2.41656, abs=1e-5)
    assert np.isnan(works.logistic()).all()


@pytest.mark.slow
def test_exact_sampler_obeys_both_theorems_and_the_literal_one_does_not():
    exact, literal = (sampler_works(start, 50_000, seed=1) for start in ("exact", "literal"))
    assert np.exp(-exact.forward).mean() == pytest.approx(1, abs=0.01)
    assert exact.logistic()[0] == pytest.approx(1, abs=0.08)
    assert np.exp(-literal.forward).mean() == pytest.approx(0.68, abs=0.02)


@pytest.mark.slow
def test_groups_of_ten_default_agents_give_the_prototypes_tables():
    groups = [ten_agents(seed) for seed in range(6)]
    grids = [Robustness.of(pooled(group).runs) for group in groups]
    by_beta = np.mean([grid.distances[BIASES.index(0)] for grid in grids], axis=0)
    assert by_beta == pytest.approx([2.72, 2.54, 0.75, 3.26, 5.26, 17.26, 197.26], abs=0.25)
    by_share = np.mean([grid.mixture_distances for grid in grids], axis=0)
    assert by_share == pytest.approx([11.09, 10.57, 8.09, 5.65, 5.26], abs=0.25)
    everyone = pooled(groups[0])
    assert (everyone.adaptation, everyone.beta) == pytest.approx((0.72, 2.8), rel=0.1)
    assert everyone.facts()["hysteresis"] == pytest.approx([8.3, -12.5, 8.3], abs=0.5)


def test_constant_response_is_not_rejected_but_has_not_adapted():
    responses = np.zeros(1420)
    responses[110] = np.nan
    facts = person(Reaches("still", np.array(PAPER), responses)).facts()
    assert (facts["verdict"], facts["adaptation"], facts["beta"]) == ("not rejected", 0, 5)
    assert (facts["forward_runs"], facts["backward_runs"], facts["c"]) == (19, 20, 20)
    assert math.isnan(facts["logistic_slope"])


def test_kalman_filter_gives_the_density_of_the_whole_series():
    """Each response is linear in the noises, so the series is one multivariate normal."""
    p = TwoState(correction=0.3, bias=2, execution_noise=2)
    solutions, seen = [0, 20, 20, math.nan, -10, -10, math.nan, 5], [0, 1, 3, 4, 7]
    units, state, rows = iter(np.eye(25)), np.zeros((2, 25)), []
    one = next(units)
    for solution in solutions:
        aim = p.bias * one + state.sum(0) + p.execution_noise * next(units)
        error = 0 * one if math.isnan(solution) else (solution + p.bias) * one - aim
        rows.append(aim + p.correction * error)
        state[0] = p.fast_retention * state[0] + p.fast_learning_rate * error
        state[1] = p.slow_retention * state[1] + p.slow_learning_rate * error
        state += p.planning_noise * np.array([next(units), next(units)])
    rows, responses = np.array(rows)[seen], np.full(8, np.nan)
    responses[seen] = [1, 9, 8, -1, 4]
    expected = multivariate_normal(rows[:, 0], rows[:, 1:] @ rows[:, 1:].T).logpdf(responses[seen])
    ours = core.Reaches(solutions, responses.tolist()).log_likelihood(as_states(p.model_dump()))
    assert ours == pytest.approx(expected, abs=1e-9)


def table_of(path, people):
    parts = [
        pd.DataFrame(
            {"participant": name, "trial": range(len(PAPER)), "rotation": -it.solutions}
        ).assign(response=it.responses)
        for name, it in people.items()
    ]
    pd.concat(parts).sample(frac=1, random_state=1).to_csv(path, index=False)
    return path


def test_fits_recover_the_learners_and_play_as_a_seat(lab):
    models = {"=one": OneState(retention=0.9, bias=3), "two": TwoState()}
    table_of(
        lab.folder / "t.csv", {name: responses_of(it, PAPER, 1) for name, it in models.items()}
    )
    lab.run("fit", "t.csv", status=2).says("add --task TASK")
    lab.run("fit", "t.csv", "--task", "rotation", "--out", "fits.json", "--workers", 1)
    fits = json.loads((lab.folder / "fits.json").read_text())["fits"]
    best = {fit["participant"]: fit for fit in fits if fit["best"]}
    for name, model in models.items():
        found = best[name]["parameters"]
        assert found.pop("bias") == pytest.approx(model.bias, abs=1)  # the mean of a noisy baseline
        assert found == pytest.approx(model.model_dump(exclude={"bias"}), rel=0.25, abs=0.03)

    seat = '[[seats]]\nfit = "fits.json"\nparticipant = "two"'
    lab.write("e.toml", f'task = "rotation"\n[settings]\nbaseline_trials = 9\ncycles = 5\n{seat}')
    lab.run("simulate", "e.toml", "--out", "s.mcap")
    lab.run("export", "s.mcap", "--to", "out")
    from_session, from_table = (
        json.loads("".join(lab.run("analyze", *source, "--json").out))
        for source in (("s.mcap", "--report", "r.html"), ("out/trials.csv", "--task", "rotation"))
    )
    assert from_session["jarzynski"] == pytest.approx(from_table["jarzynski"])
    assert "confirmed" not in (lab.folder / "r.html").read_text()


def test_correction_within_the_reach_can_be_fitted_too(tmp_path):
    options = fitting.Options(free_correction=True)
    data = read(
        table_of(tmp_path / "t.csv", {"a": responses_of(Default(), PAPER, 1)}), options
    ).people
    (fit,) = fitting.fit(data, ["one-state"], options, Workers(1))
    assert fit.parameters == pytest.approx(Default().model_dump(), rel=0.25, abs=0.3)
    assert fit.parameters["correction"] == pytest.approx(0.3, abs=0.05)


LAYOUTS = {
    "long": ("participant,trial,rotation,response\nA,2,-30,12.5\nA,1,0,1\nA,3,,NA\n", {}),
    "renamed": (
        "Sub;N;Hand angle;Ideal\nA;1;1;0\nA;2;12,5;30\nA;3;;999\n",
        {"participant_column": "sub", "trial_column": "n", "response_column": "hand angle"}
        | {"rotation_column": "Ideal", "flip_rotation": True, "clamp_code": 999},
    ),
    "wide": ("rotation,A\n0,1\n-30,12.5\n360,\n", {"wide": True, "clamp_code": 360}),
}


@pytest.mark.parametrize(("text", "options"), LAYOUTS.values(), ids=LAYOUTS)
def test_every_layout_gives_the_same_reaches_and_says_what_does_not_apply(tmp_path, text, options):
    (tmp_path / "t.csv").write_text(text)
    (data,) = read(tmp_path / "t.csv", fitting.Options(**options)).people
    reaches = Reaches.of(data)
    assert reaches.name == "A"
    np.testing.assert_equal(
        [reaches.solutions, reaches.responses], [[0, 30, np.nan], [1, 12.5, np.nan]]
    )
    findings = analyze([data], fitting.Options(), Workers(1))
    assert findings.facts["adaptation"] == pytest.approx(11.5 / 30)
    assert "the theorems do not apply" in findings.text


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("A,1,360,2", "line 2: rotation is '360'.*--clamp-code 360"),
        ("A,1,0,350", "line 2: response is '350'"),
        ("A,1,0,2\nA,1,0,3", "line 3: trial is '1'; it stands twice"),
        ("A,1,0,2\n,2,0,3", "line 3: participant is empty"),
        ("A,1,0,2\nA,3,0,3", "line 3: trial is '3'; the one before it is missing"),
        ("", "has no rows"),
    ],
)
def test_doubtful_table_is_refused(tmp_path, rows, message):
    (tmp_path / "t.csv").write_text(f"participant,trial,rotation,response\n{rows}\n")
    with pytest.raises(InputError, match=message):
        read(tmp_path / "t.csv", fitting.Options())


def test_wide_table_takes_no_count_for_a_person(tmp_path):
    (tmp_path / "t.csv").write_text("Block,rotation,A\n1,0,2\n1,0,-1\n2,0,3\n")
    with pytest.raises(InputError, match="add --ignore-columns Block"):
        read(tmp_path / "t.csv", fitting.Options(wide=True))
    (data,) = read(tmp_path / "t.csv", fitting.Options(wide=True, ignore_columns="block")).people
    assert data.name == "A"


def test_clamp_does_not_end_the_baseline_and_few_runs_get_no_verdict():
    solutions = np.array([math.nan, *Schedule(baseline_trials=3, cycles=4).solutions()])
    subject = person(Reaches("pilot", solutions, np.nan_to_num(solutions) + 2))
    assert (subject.b, subject.tests) == (2, {})
    assert "at least 5 complete runs" in subject.limits[0]


@pytest.mark.skipif(not RUTTLE.exists(), reason="Ruttle's recordings are not part of the project")
@pytest.mark.slow
def test_real_people_have_the_known_median_rates():
    options = fitting.Options(wide=True, rotation_column="distortion", clamp_code=360)
    fits = fitting.fit(read(RUTTLE, options).people, ["one-state"], options, Workers(1))
    medians = pd.DataFrame([fit.parameters for fit in fits]).median()
    assert len(fits) == 32
    assert (medians.retention, medians.learning_rate) == pytest.approx((0.89, 0.21), abs=0.03)
