import json
import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from looprig.analysis.workers import Workers
from looprig.core.tasksets import NONE, Mind
from looprig.errors import InputError
from looprig.tasks.tasksets.agents import PARAMETERS
from looprig.tasks.tasksets.science import fitting, reproduction
from looprig.tasks.tasksets.science.history import histories, read
from looprig.tasks.tasksets.science.measures import (
    Episodes,
    curves,
    least_squares,
    mutual_dependence,
)
from looprig.tasks.tasksets.science.reference import Reference
from looprig.tasks.tasksets.science.reproduction import played, unplayed

CHECK = "111 221 331 111 221 331 110 220 330 120 131 241 311 131 241 311"
EVENTS = [(10, "created"), (12, "confirmed"), (13, "created"), (16, "rejected")]


def history_of(tmp_path, rows, header="trial,digit,button,outcome"):
    (tmp_path / "t.csv").write_text("\n".join([header, *rows]))
    (history,) = histories(read(tmp_path / "t.csv", None).people)
    return history


@pytest.mark.parametrize(
    ("model", "expected"),
    [("probe", -17.289138), ("max", -14.769615), ("forget", -12.034503), ("rl", -21.318681)],
)
def test_check_vector(tmp_path, model, expected):
    history = history_of(tmp_path, [f"{n},{','.join(it)}" for n, it in enumerate(CHECK.split())])
    parameters = PARAMETERS[model]().model_dump()
    reference = Reference(model, parameters)
    assert Mind(model, parameters, 16).run(history.choices) == pytest.approx(expected, abs=1e-6)
    assert reference.log_likelihood(history.choices.tolist()) == pytest.approx(expected, abs=1e-6)
    if model == "probe":
        table = history.explained(model, parameters)
        happened = table[["created", "confirmed", "rejected"]].stack()
        assert (
            [(row + 1, it) for row, it in happened[happened == 1].index]
            == reference.events
            == EVENTS
        )
        reliabilities = table.loc[9, ["null_reliability", "best_alternative", "actor_reliability"]]
        assert reliabilities.tolist() == pytest.approx([0.3771, 0.1615, 0.4615], abs=1e-4)


@pytest.mark.parametrize("schedule", ["experiment-1", "experiment-2"])
@pytest.mark.parametrize("model", PARAMETERS)
def test_core_agrees_with_the_reference_over_two_days_with_missed_trials(model, schedule):
    choices = played(unplayed(schedule, 3, 1), "probe", PARAMETERS["probe"](lapse=0.1), 1).choices
    choices[::37, 3] = NONE
    parameters = PARAMETERS[model](colour_learning_rate=0.05).model_dump()
    expected = Reference(model, parameters).log_likelihood(choices.tolist())
    assert Mind(model, parameters, 2250).run(choices) == pytest.approx(expected, abs=1e-6)


def test_curves_of_a_case_worked_by_hand(tmp_path):
    """The second episode wants button 2 for digit 1, after button 1. The third wants 3."""
    episodes = [(1, "11"), (2, "1422"), (3, "2 3")]
    rows = [
        (n, wanted, it.strip()) for n, (wanted, presses) in enumerate(episodes) for it in presses
    ]
    lines = [f"{t},1,{button},1,{n},{wanted}" for t, (n, wanted, button) in enumerate(rows)]
    history = history_of(tmp_path, lines, "trial,digit,button,outcome,episode,correct_button")
    found = curves(history, Episodes.of(history))
    first_four = [
        found["all"][kind][:4].tolist() for kind in ("perseverative", "exploratory", "correct")
    ]
    assert first_four == [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 1]]
    guessing = curves(history, Episodes.of(history), np.full((9, 4), 0.25))
    assert least_squares(found, guessing) == 2 * 0.25**2 + 2 * 0.75**2


def test_colours_may_be_spelt_the_american_way_and_may_be_absent(tmp_path):
    history = history_of(
        tmp_path, ["1,1,1,1,Red", "2,1,1,1,N/A", "3,1,1,1,red"], "trial,digit,button,outcome,Color"
    )
    assert history.column("colour").tolist() == [0, NONE, 0]


def test_mutual_dependence_is_one_bit_for_steady_players_of_whom_half_are_right():
    assert mutual_dependence(np.repeat([[0.0], [1.0]], 36, axis=1)) == pytest.approx([1] * 31)
    assert mutual_dependence(np.array([[0, 0, 1, 1, 0, np.nan]])) == pytest.approx([0])


@pytest.mark.slow
def test_200_players_meet_the_prototypes_figures():
    prototype = {
        "probe (optimal)": {
            "correct": (77.2, 2),
            "gap": (12.9, 7.4),
            "mutual_dependence_gap": (10.1, 7.4),
        },
        "probe": {"correct": (76.9, 1.9), "correct_first": (1.4, 1.7), "correct_late": (94.3, 2.1)}
        | {"exploratory_first": (2.7, 2.3), "exploratory_late": (3.8, 1.5), "gap": (7.9, 6.7)}
        | {"mutual_dependence_gap": (2.7, 5.6)},
        "rl": {"gap": (1, 4.6)},
        "forget": {"gap": (-1.2, 6.6)},
        "max": {"gap": (2.8, 6.4)},
        "probe (experiment 2)": {"control_less_open": (23, 20), "transfer_less_open": (16, 19)}
        | {"control_less_transfer": (7, 14)},
    }
    results = reproduction.mean_results(reproduction.Options(), Workers(1))
    for label, figures in prototype.items():
        for name, (percent, sd) in figures.items():
            tolerance = 4 * sd / math.sqrt(200) + 0.5
            assert 100 * results[label][0][name] == pytest.approx(percent, abs=tolerance), (
                label,
                name,
            )
    exploratory = results["probe"][1]["all"]["exploratory"]
    assert (exploratory.max(), exploratory.argmax() + 1) == (
        pytest.approx(0.355, abs=0.022),
        pytest.approx(5.5, abs=1.5),
    )
    control = results["probe (experiment 2)"][1]["control"]["correct"]
    assert control[27:29] == pytest.approx([0.95, 0.78], abs=0.05)


@pytest.mark.parametrize("model", ["probe", "rl"])
@pytest.mark.slow
def test_bic_finds_the_model_that_played(model):
    parameters = PARAMETERS[model]()
    history = played(unplayed("recurrent", 0, 1), model, parameters, 1)
    options = fitting.Options(seeds=1, generations=60)
    (best,) = (
        it
        for it in fitting.fit_histories([history], list(PARAMETERS), options, Workers(1))
        if it.best
    )
    assert (best.model, best.parameters.get("capacity", 3)) == (model, 3)
    assert best.parameters["learning_rate"] == pytest.approx(0.41, abs=0.08)


def test_volatility_is_free_for_people_and_seeds_that_disagree_are_told():
    agent = played(unplayed("recurrent", 0, 1), "probe", PARAMETERS["probe"](), 1)
    options, people = fitting.Options(generations=3), [agent, replace(agent, is_person=True)]
    fits = fitting.fit_histories(people, ["probe"], options, Workers(1))
    counts = [(it.scores["bic"] + 2 * it.scores["log_likelihood"]) / math.log(1125) for it in fits]
    assert counts == pytest.approx([6, 7])
    assert "the seeds disagree by" in fits[0].warning


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("4,1,0,1", "line 5: button is '0'; use 1 to 4"),
        ("4,1,2,", "a press needs one"),
        ("4,7,1,1", "3 digits"),
    ],
)
def test_doubtful_table_is_refused(tmp_path, row, message):
    with pytest.raises(InputError, match=message):
        history_of(tmp_path, ["1,1,1,1", "2,2,1,0", "3,3,,", row])


def test_two_days_in_a_folder_are_one_person_whose_fit_can_play(lab):
    (lab.folder / "data").mkdir()
    for name, day in (("b", 1), ("a", 2)):
        settings = f'schedule = "experiment-2"\nday = {day}\nparticipant = 4\ntrials = 200'
        lab.write(
            "e.toml", f'task = "tasksets"\n[settings]\n{settings}\n[[seats]]\nagent = "probe"'
        )
        lab.run("simulate", "e.toml", "--out", f"data/{name}.mcap")
    quick = "--model", "probe", "--seeds", 1, "--generations", 5, "--workers", 1
    lab.run("fit", "data", *quick, "--out", "fits.json", "--regressors", "r.csv")
    (fit,) = json.loads((lab.folder / "fits.json").read_text())["fits"]
    assert (fit["participant"], fit["trials"]) == ("participant 4", 400)
    assert lab.table("r.csv").day.tolist() == [1] * 200 + [2] * 200
    lab.run("analyze", "data", "--fits", "fits.json", "--report", "r.html", "--workers", 1)
    assert "Against PROBE" in (lab.folder / "r.html").read_text()

    lab.write("e.toml", 'task = "tasksets"\n[settings]\ntrials = 300\n[[seats]]\nfit = "fits.json"')
    lab.run("simulate", "e.toml", "--out", "s.mcap")
    lab.run("export", "s.mcap", "--to", "out")
    table = pd.merge(lab.table("out/trials.csv"), lab.table("out/regressors.csv"))
    assert len(table) == 300
    assert (
        table.created.sum() - table.confirmed.sum() - table.rejected.sum() == table.probing.iloc[-1]
    )
    from_table, from_session = (
        json.loads("".join(lab.run("fit", *source, *quick, "--volatility", 0.03, "--json").out))
        for source in (("out/trials.csv", "--task", "tasksets"), ("s.mcap",))
    )
    assert from_table["fits"][0]["bic"] == from_session["fits"][0]["bic"]
