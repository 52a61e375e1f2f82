"""Tasks that drive a virtual board, in whole sessions."""

import json
import signal
from contextlib import closing

import numpy as np
import pytest

from looprig.subjects.ledger import Ledger
from looprig.subjects.subject import coded
from tests.lab.rigs import rounds
from tests.support.examples import copied
from tests.support.pages import (
    close,
    command,
    open_console,
    open_page,
    photograph,
    picture,
    recorded,
)
from tests.support.processes import eventually


def given_ml():
    with closing(Ledger()) as ledger:
        return ledger.given_ml(coded("m1"))


def start_two_choice(lab, *options, trials=4, cap_ml=1, out="s.mcap", choice_s=5):
    path = copied("two_choice", lab.folder)
    settings = f"trials = {trials}, drinking_s = 0.3, choice_s = {choice_s}"
    text = path.read_text().replace("trials = 6, drinking_s = 0.6", settings)
    path.write_text(text.replace("cap_ml = 1", f"cap_ml = {cap_ml}"))
    return lab.start("run", path, "--out", out, "--web-port", 0, *options)


def levels(lab, name):
    return lab.table("truth.csv").query("input == @name").value.tolist()


def test_two_choice_task_runs_on_a_virtual_board_and_replays(lab):
    lab.board("box", rounds(90), "--profile", "two-choice", truth="truth.csv")
    assert start_two_choice(lab, "--headless").finish() == 0
    lab.run("replay", "s.mcap", "--verify", "--task", "two_choice:TwoChoice")
    session, truth = recorded(lab), lab.table("truth.csv").query("value > 0")
    truth["time_s"] = (truth.time_ns - session.header.started_ns) / 1e9
    drops = session.outputs.query("event == 'reflex' and action == 'pulse'")
    opened = truth[truth.input.str.startswith("valve")]
    assert 0 < len(opened) <= 4
    assert drops.output.tolist() == opened.input.tolist()
    assert (np.abs(drops.time_s.to_numpy() - opened.time_s) <= drops.error_s.to_numpy()).all()
    pokes_s = truth.query("input == 'poke_left'").time_s.to_numpy()
    assert all(0 <= (at_s - pokes_s[pokes_s <= at_s][-1]) <= 0.0005 for at_s in opened.time_s)
    assert given_ml() == pytest.approx(0.005 * len(opened)) == drops.ml.sum()
    assert levels(lab, "light_middle") == pytest.approx([0.3, 0] * 4, abs=1e-4)
    assert set(session.channel_samples.value.diff().dropna()) == {45}
    assert not session.trials.missed_outputs.any()


def test_killed_host_leaves_the_rig_safe_and_its_armed_drop_counted_and_a_resumption_goes_on(lab):
    pokes = [
        (n / 2 + 0.1 * (1 - level), "poke_middle", level) for n in range(200) for level in (1, 0)
    ]
    lab.board("box", pokes, "--profile", "two-choice", truth="truth.csv")
    session = start_two_choice(lab, "--headless", choice_s=600)
    eventually(lambda: levels(lab, "light_left") or levels(lab, "light_right"))
    eventually(lambda: "arm" in set(recorded(lab).outputs.action))
    session.send_signal(signal.SIGKILL)
    eventually(lambda: [*levels(lab, "light_left"), *levels(lab, "light_right")][-1] == 0)
    assert given_ml() == 0.005 == recorded(lab).outputs.ml.sum()

    session = start_two_choice(lab, "--headless", "--resume", "s.mcap", choice_s=600, out="r.mcap")
    eventually(lambda: given_ml() == 0.01)
    assert session.interrupt() == 0
    assert given_ml() == 0.005  # the board has told that this one was not given
    assert (
        lab.table("truth.csv")
        .query("input.str.startswith('light')")
        .groupby("input")
        .value.last()
        .sum()
        == 0
    )


def test_reflexes_end_the_session_at_the_cap(lab):
    lab.board("box", rounds(90), "--profile", "two-choice", truth="truth.csv")
    session = start_two_choice(lab, "--headless", trials=50, cap_ml=0.012)
    assert session.finish() == 0
    session.says("The cap is reached")
    assert sum(levels(lab, "valve_left") + levels(lab, "valve_right")) == 2
    assert given_ml() == pytest.approx(0.01)


def test_level_that_fell_in_a_stall_flags_its_trial_and_comes_back(lab):
    pokes = [
        (n / 2 + 0.1 * (1 - level), "poke_middle", level) for n in range(200) for level in (1, 0)
    ]
    lab.board("box", pokes, "--profile", "two-choice", truth="truth.csv")
    session = start_two_choice(lab, "--headless", choice_s=600)
    sides = eventually(lambda: [it for it in ("light_left", "light_right") if levels(lab, it)])
    session.send_signal(signal.SIGSTOP)
    eventually(lambda: len(levels(lab, sides[0])) == 2)
    session.send_signal(signal.SIGCONT)
    eventually(lambda: len(levels(lab, sides[0])) == 3)
    assert session.interrupt() == 0
    assert levels(lab, sides[0]) == pytest.approx([0.3, 0] * 2, abs=1e-4)
    assert recorded(lab).trials.missed_outputs.tolist() == [1]


def test_console_plots_the_inputs_and_tries_the_outputs_before_the_start(lab, browser):
    lab.board("box", rounds(90), "--profile", "two-choice", truth="truth.csv")
    session = start_two_choice(lab)
    console = open_console(browser, session)
    open_page(browser, session.url)
    for output in ("light_left", "valve_right"):
        console.get_by_role("button", name=f"Try box.{output}").click()
        eventually(lambda output=output: levels(lab, output) == [1, 0])
    picture(
        session, lambda it: any((row["trace"] or {}).get("latest", 0) >= 135 for row in it["rig"])
    )
    photograph(console, "rig")
    assert given_ml() == 0.005
    console.click("#start")
    picture(session, lambda it: it["phase"] == "play")
    assert "while the task runs" in command(session, "try", text="box.light_left")
    assert not command(session, "end")
    assert close(session) == 0


def test_force_is_logged_and_a_slides_code_goes_out_with_its_onset(lab, browser):
    force = [(n / 4, "force", 40 * (n % 2)) for n in range(400)]
    lab.board("box", force, "--profile", "eeg", truth="truth.csv")
    path = copied("grip", lab.folder, '{ board = "box" }', "settings = { trials = 4 }")
    path.write_text(
        path.read_text().replace('"grip:Hand"', '"grip:Hand", lobby = false')
        + "expires_ms = 2000\n"
    )
    session = lab.start("run", path, "--out", "s.mcap", "--web-port", 0)
    open_page(browser, session.url)
    assert session.finish() == 0
    lab.run("replay", "s.mcap", "--verify", "--task", "grip:Grip")
    done = recorded(lab)
    assert done.outputs.value.tolist() == [1, 2, 140] * 4
    assert sum(levels(lab, "eeg.7")) == sum(levels(lab, "eeg.1")) == 4
    codes, onsets_s = (
        done.outputs.query("event == 'go'"),
        done.slides.query("is_onset").onset_s.to_numpy(),
    )
    # It was asked for at the predicted onset. On a busy computer, it may still have come later.
    assert np.median(np.abs(codes.asked_s - onsets_s)) < 0.003
    samples = done.channel_samples
    assert (set(samples.value.round(2)), set(samples.unit)) == ({0, 40}, {"N"})
    assert samples.time_s.diff().dropna().between(0, 0.0025).all()


def test_monitor_gives_channels_and_thresholds(lab):
    lab.board("box", [(0.3, "force", 25), (0.6, "force", 5)], "--profile", "eeg")
    lines = map(json.loads, lab.run("device", "monitor", "box", "--json", "--duration", 1.5).out)
    told = [(it["kind"], it["input"], round(it["value"])) for it in lines if "input" in it]
    assert [it for it in told if it[0] == "sample"] == [("sample", "force", n) for n in (0, 25, 5)]
    assert [it for it in told if it[0] == "input"] == [("input", "squeeze", n) for n in (1, 0)]


DRINKING = """
from looprig import Reflex, to_ns
from two_choice import TwoChoice

class Drinking(TwoChoice):
    def start(self):
        stage = self.stage
        stage.set("valve_right", False, at_ns=to_ns(1.2))
        stage.after(1.1, lambda: stage.set("valve_right", True))
        stage.after(2, lambda: stage.arm(Reflex("lick", "valve_left", times=None)))
        stage.after(2.5, lambda: stage.reward("valve_left", 30))
"""


def test_cap_is_reached_by_what_was_given_and_not_by_what_a_reflex_has_in_stock(lab):
    lab.board("box", (), "--profile", "two-choice", truth="truth.csv")
    path = copied("two_choice", lab.folder)
    lab.write("drinking.py", DRINKING)
    text = path.read_text().replace("two_choice:TwoChoice", "drinking:Drinking")
    path.write_text(text.replace("cap_ml = 1", "cap_ml = 0.1"))
    session = lab.start("run", path, "--out", "s.mcap", "--web-port", 0, "--headless")
    assert session.finish() == 0
    open_s = np.ptp(lab.table("truth.csv").query("input == 'valve_right'").time_ns) / 1e9
    true_ml = 0.005 * (sum(levels(lab, "valve_left")) + open_s / 0.03)
    assert 0.089 < true_ml <= 0.1
    assert recorded(lab).outputs.ml.sum() == pytest.approx(true_ml, abs=1e-4)
    assert given_ml() == pytest.approx(true_ml, abs=0.002)
