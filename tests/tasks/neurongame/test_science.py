import json
import tomllib

import numpy as np
import pytest

from looprig.analysis.workers import Workers
from looprig.offline.rehearse import rehearse
from looprig.tasks.neurongame.science import fitting
from looprig.tasks.neurongame.science.analysis import summarize
from looprig.tasks.neurongame.science.reproduction import paper_experiment
from tests.support.experiments import experiment, game
from tests.support.records import as_if_live

# The mean and the SD between runs of an independent prototype, for Bayes, Thompson, SARSA and the
# perceptron.
PROTOTYPE = {
    "success_rate": [(0.842, 0.003), (0.841, 0.003), (0.723, 0.002), (0.577, 0.001)],
    "correct_response_rate": [(0.751, 0.004), (0.750, 0.004), (0.670, 0.002), (0.557, 0.001)],
    "cooperation": [(4.27e-3, 1.7e-4), (4.27e-3, 2.1e-4), (2e-3, 1.2e-4), (1.8e-4, 5e-5)],
    "learning_duration": [(36, 2), (38, 3), (82, 4), (434, 14)],
    "decoding_error": [(0.179, 0.015), (0.180, 0.015), (0.155, 0.015), (0.270, 0.026)],
    "final_stv": [(0.49, 0.01), (0.49, 0.01), (0.68, 0.01), (0.83, 0.01)],
    "settling": [(70, 4), (73, 3), (134, 3), (486, 8)],
    "synchronisation_nearest": [(0.401, 0.005), (0.401, 0.005), (0.367, 0.005), (0.354, 0.005)],
    "correlation_opposite": [(-0.084, 0.004), (-0.084, 0.004), (-0.028, 0.004), (0.002, 0.004)],
    "ticks_per_batch": [(626, 5), (627, 5), (1221, 10), (4217, 59)],
}


@pytest.mark.parametrize(
    ("column", "model"), [*enumerate(("bayes", "thompson", "sarsa", "perceptron"))]
)
@pytest.mark.slow
def test_one_run_of_the_paper_is_within_four_sd_of_the_prototype(column, model):
    measured = summarize(rehearse(paper_experiment(model, seed=1)))
    for name, columns in PROTOTYPE.items():
        mean, sd = columns[column]
        assert measured[name] == pytest.approx(mean, abs=4 * sd), name


@pytest.mark.parametrize("model", ["thompson", "bayes"])
@pytest.mark.slow
def test_live_agents_play_as_well_as_those_in_lockstep(model):
    document = paper_experiment(model, seed=7)
    document["settings"]["timing"] = "live"
    measured = summarize(rehearse(document))
    assert measured["success_rate"] == pytest.approx(0.84, abs=0.015)
    assert measured["correct_response_rate"] == pytest.approx(0.75, abs=0.02)


@pytest.mark.parametrize("timing", ["lockstep", "live"])
@pytest.mark.slow
def test_fitting_tells_the_families_of_a_mixed_group_apart(timing):
    fast = "parameters = { learning_rate = 0.002, discount = 0, gain = 8 }"
    seats = f'[[seats]]\nagent = "sarsa"\n{fast}\n[[seats]]\nagent = "perceptron"\n'
    seats += "parameters = { learning_rate = 0.002 }\n"
    text = game(seats, agents=6, batches=4, trials_per_batch=10, step_px=21.2, timing=timing)
    data = rehearse(tomllib.loads(text))
    winners = []
    for seat in range(3):
        fits = fitting.fit([data], list(fitting.FREE), fitting.Options(seat=seat), Workers(1))
        winners += [fit for fit in fits if fit.best]
    assert [fit.model.replace("bayes", "thompson") for fit in winners] == [
        "sarsa", "perceptron", "thompson",
    ]  # fmt: skip
    assert [fit.parameters["gate"] for fit in winners] == pytest.approx([0.3878] * 3, abs=0.06)


def test_mixed_session_is_analysed_fitted_and_played_again_with_the_fit(lab):
    for seed in (1, 2):
        played = experiment(game(seed=seed, batches=3, trials_per_batch=4))
        as_if_live(played, lab.folder / f"<b>$x^{seed}$.mcap", people=[0, 5])
    name = "<b>$x^1$.mcap"

    facts = json.loads("".join(lab.run("analyze", name, "--json").out))
    assert [seat["kind"] for seat in facts["seats"]].count("human") == 2
    assert set(facts["kinds"]) == {"human", "agent"}
    low, high = facts["intervals"]["success_rate"]
    assert low < facts["success_rate"] < high
    (quality,) = facts["quality"]
    assert quality["input_latency_p50_ms"] == pytest.approx(1, abs=0.01)
    assert (quality["frames_dropped"], quality["gaps"], facts["bin_s"]) == (0, 0, 0.13)

    both = lab.run("analyze", ".", "--bin-ms", "260", "--json", "--report", "r.html")
    both = json.loads("".join(both.out))
    rates = [session["success_rate"] for session in both["sessions"]]
    assert both["success_rate"] == pytest.approx(np.mean(rates))
    assert rates[0] != facts["success_rate"]
    page = (lab.folder / "r.html").read_text()
    assert all(f"Figure {number}" in page for number in range(1, 10))
    assert "bins of 260 ms" in page
    assert "<b>" not in page

    fitted = lab.run("fit", name, "--model", "bayes", "--out", "fits.json", "--json")
    fits = json.loads("".join(fitted.out))["fits"]
    assert [fit["participant"] for fit in fits] == ["seat 0", "seat 5"]
    seat = '[[seats]]\nfit = "fits.json"\n'
    lab.run("check", lab.write("e.toml", game(seat)), status=2).says("say whose fit")
    lab.write("e.toml", game(seat + 'participant = "seat 5"\n'))
    lab.run("simulate", "e.toml", "--out", "again.mcap")
    (lab.folder / "fits.json").unlink()
    lab.run("export", "again.mcap", "--to", "out")
    table = json.loads((lab.folder / "out/session.json").read_text())["experiment"]["seats"][0]
    assert (table["agent"], table["parameters"]["gain"]) == ("bayes", fits[1]["parameters"]["gain"])
