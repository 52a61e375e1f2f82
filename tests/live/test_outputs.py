"""Markers, sync pulses and the photodiode in a running session."""

from contextlib import closing

import numpy as np
import pytest

import looprig
from looprig.subjects.ledger import Ledger
from looprig.subjects.subject import Subject
from tests.support.experiments import board_seats, game
from tests.support.processes import eventually

SHORT = {"batches": 1, "trials_per_batch": 4, "trial_limit_s": 0.6, "step_px": 1.0}
WATCH_PATCH = """() => {
  const canvas = document.querySelector("canvas");
  window.patch = [];
  const look = () => {
    const corner = canvas.getContext("2d").getImageData(canvas.width - 5, 5, 1, 1).data[0];
    if (corner !== window.patch.at(-1)) window.patch.push(corner);
    requestAnimationFrame(look);
  };
  look();
}"""

CAP = "[reward]\ncap_ml = 100\n"


def output(name, rule):
    return f'[[outputs]]\nboard = "left"\noutput = "{name}"\nexpires_ms = 500\n{rule}\n'


def test_events_and_sync_become_pulses_that_are_recorded_at_their_true_times(lab):
    lab.board("left", truth="truth.csv")
    outputs = output("ttl", 'on = "trial_start"\nwidth_ms = 2')
    outputs += output("valve", 'on = "trial_end"\nwidth_ms = 150\ndrop_ml = 0.1') + CAP
    outputs += output("sync", "every_s = [0.1, 0.3]")
    assert (
        lab.session(game(board_seats("left", 0), more=outputs, **SHORT), "--headless").finish() == 0
    )

    s, truth = looprig.load(lab.folder / "s.mcap"), lab.table("truth.csv")
    assert set(s.outputs.outcome) == {"fired"}
    for name, width_s in (("ttl", 0.002), ("valve", 0.15), ("sync", 0.005)):
        rises, falls = (truth.query(f"input == '{name}' and value == {v}").time_ns for v in (1, 0))
        got = s.outputs[s.outputs.output == name]
        true_s = (rises.to_numpy() - s.header.started_ns) / 1e9
        # A busy machine can stop the virtual board between setting a pin and reading the clock.
        assert (abs(got.time_s - true_s) <= got.error_s + 0.01).all()
        assert (falls.to_numpy() - rises.to_numpy()) / 1e9 == pytest.approx(width_s, abs=0.01)
    assert list(s.outputs.query("output == 'ttl'").asked_s) == list(s.trials.start_s)
    assert (s.outputs.output == "valve").sum() == 4  # the last one outlasts the task, whole
    assert np.diff(s.outputs.query("event == 'sync'").time_s).std() > 0.01


def test_patch_flashes_at_each_trial_and_its_light_is_the_onset(lab, browser):
    """A jumper lights the virtual photodiode, since no light leaves a headless browser."""
    lab.board("left", (), "--jumper", "ttl=photodiode")
    photodiode = '[photodiode]\nboard = "left"\ncorner = "top-right"\n'
    more = photodiode + output("ttl", 'on = "trial_start"\nwidth_ms = 100')
    session = lab.session(game(board_seats("left", 0), more=more, **SHORT, reshuffle_s=2))
    page = browser.new_page()
    page.goto(session.url)
    session.says("has started")
    eventually(lambda: len(looprig.load(lab.folder / "s.mcap").frames) > 1)
    page.evaluate(WATCH_PATCH)
    assert session.finish() == 0
    assert page.evaluate("window.patch") == [0, *[255, 0] * 4]

    s = looprig.load(lab.folder / "s.mcap")
    onsets = s.events.query("event == 'trial_start'")
    assert list(onsets.attempt) == [0, 1, 2, 3]
    assert list(onsets.light_s) == pytest.approx(list(s.outputs.time_s), abs=0.01)
    assert (onsets.screen_s > onsets.time_s).all()
    assert s.events.query("event != 'trial_start'").light_s.isna().all()


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (output("vale", 'on = "move"'), "the board has no output 'vale'; did you mean 'valve'?"),
        (output("ttl", 'on = "move"\nwidth_ms = 101'), "the board allows ttl 100 ms"),
    ],
)
def test_output_that_the_board_cannot_give_is_refused(lab, more, message):
    lab.board("left")
    lab.run("check", lab.write("e.toml", game(board_seats("left", 0), more=more)), status=2).says(
        message
    )


def test_ctrl_c_begins_no_further_pulse(lab):
    lab.board("left", truth="truth.csv")
    valve = output("valve", 'on = "move"\nwidth_ms = 500\ndrop_ml = 0.1') + CAP
    valve = valve.replace("ms = 500\non", "ms = 30000\non")
    session = lab.session(game(board_seats("left", 0), more=valve, step_px=1.0), "--headless")
    eventually(lambda: len(lab.table("truth.csv")) > 2)
    assert session.interrupt() == 0
    s = looprig.load(lab.folder / "s.mcap")
    assert set(s.outputs.outcome) == {"fired", "expired"}
    assert s.outputs.time_s.max() < s.inputs.applied_s.max() + 0.9
    with closing(Ledger()) as ledger:  # what expired is not counted
        assert ledger.given_ml(Subject("rig:test", "")) == pytest.approx(s.outputs.ml.sum())
