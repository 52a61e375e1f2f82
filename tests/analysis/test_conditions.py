import numpy as np
import pandas as pd
import pytest
from scipy.stats import f_oneway, tukey_hsd

from looprig.analysis.conditions import anova_p
from looprig.analysis.data import Data
from looprig.analysis.reporting.study_findings import with_conditions
from looprig.analysis.science import Findings, Science
from looprig.analysis.workers import Workers
from looprig.errors import InputError
from looprig.experiment.schema.file import ExperimentFile
from looprig.experiment.studies.allocation import read_plan
from looprig.experiment.studies.study import Study
from looprig.offline.power import power, simulate_pool
from tests.support.experiments import game

STUDY = "[study]\ngroups = 4\n[conditions]\nnone = { agents = 0 }\nsix = { agents = 6 }\n"


@pytest.fixture
def study(tmp_path):
    quick = {"batches": 1, "trials_per_batch": 1, "step_px": 21.2}
    (tmp_path / "s.toml").write_text(
        game("[[seats]]\nphone = true\ncount = 8\n" + STUDY, agents=0, **quick)
    )
    return Study.read(tmp_path / "s.toml")


def test_group_is_the_unit_however_often_it_was_run():
    cases = [("a", 1, 1), ("a", 1, 11), ("a", 2, 4), ("b", 3, 8), ("b", 4, 7), ("b", 5, 11)]
    flags = dict.fromkeys(["stand_in", "skipped", "gap"], False)
    sessions = [
        Data(
            str(value),
            {"trials": pd.DataFrame({"completed": [True] * trials, **flags})},
            ExperimentFile(
                task="t", seats=[], allocation={"study": "s", "group": group, "condition": name}
            ),
        )
        for (name, group, value), trials in zip(cases, [9, 1, 9, 9, 9, 9], strict=True)
    ]
    science = Science(lambda data: {"score": float(data.name)}, print, lambda _: {})
    facts = with_conditions(Findings({}, "", "", print), sessions, science).facts["conditions"]
    assert facts["p"] == pytest.approx(f_oneway([2, 4], [8, 7, 11]).pvalue)
    assert facts["contrasts"][0]["difference"] == pytest.approx(26 / 3 - 3)
    tukey = tukey_hsd([8, 7, 11], [2, 4]).confidence_interval(0.95)
    assert facts["contrasts"][0]["interval"] == pytest.approx([tukey.low[0, 1], tukey.high[0, 1]])


@pytest.mark.slow
def test_without_a_difference_one_study_in_twenty_claims_one(study):
    """The people are Thompson agents too. A study is twelve of 96 simulated groups."""
    _, pool = simulate_pool(study, ["none", "six"], 48, None, Workers(1))
    random, values = np.random.default_rng(1), np.concatenate(list(pool.values()))
    studies = np.array([random.permutation(values)[:12] for _ in range(4000)])
    assert np.mean(anova_p(np.split(studies, 4, axis=1)) < 0.05) == pytest.approx(0.05, abs=0.015)
    assert anova_p(list(pool.values())) > 0.01


def test_power_is_that_of_a_t_test_for_normal_groups():
    values = np.random.default_rng(1).normal(size=100_000)
    assert power({"a": values, "b": values + 1}, 17, extra_sd=0) == pytest.approx(0.807, abs=0.025)
    assert power({"a": values * 0, "b": values * 0 + 1}, 17, extra_sd=1) == pytest.approx(
        0.807, abs=0.025
    )


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1;six;5;0 1", "six needs 6 of the people's seats"),
        ("1;sex;5;", "did you mean 'six'"),
        ("1;none;5;\n1;none;6;", "line 3"),
    ],
)
def test_plan_that_was_edited_wrongly_is_refused(study, row, message):
    study.path.with_suffix(".plan.csv").write_text(f"Group;Condition;Seed;Agent seats\n{row}")
    with pytest.raises(InputError, match=message):
        read_plan(study)
