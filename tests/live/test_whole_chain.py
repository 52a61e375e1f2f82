"""Firmware on MicroPython, a pty, the host with agents, Mosquitto, a subscriber and Chromium."""

import json

import numpy as np
import pytest

from looprig.system.network import free_port
from tests.support.experiments import KEY_SEAT, board_seats, game
from tests.support.processes import eventually, taps
from tests.support.records import change_one, moved_the_cursor, rewrite

BLUE_PIXELS = """() => {
  const canvas = document.querySelector("canvas");
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  let count = 0;
  for (let at = 0; at < data.length; at += 4) count += data[at] === 0x4d && data[at + 2] === 0xff;
  return count;
}"""


def test_whole_chain(lab, micropython, browser):
    page = browser.new_page()
    page.on("pageerror", lambda error: pytest.fail(str(error)))
    port = free_port()
    lab.mosquitto(port)
    messages = lab.subscribe(port)
    edges = taps(np.arange(0.2, 150, 0.31), button=0) + taps(np.arange(0.3, 150, 0.43), button=7)
    lab.board("left", edges, "--interpreter", "micropython", "--drift-ppm", 80, truth="truth.csv")
    seats = board_seats("left", 0, 7) + KEY_SEAT
    text = game(seats, agents=13, batches=2, trials_per_batch=1, step_px=30.0, target_radius_px=150)
    session = lab.session(text, "--broker", f"mqtt://127.0.0.1:{port}", "--json")
    page.goto(session.url)
    eventually(lambda: any(state.get("phase") == "trial" for _, state in messages))
    for _ in range(3):
        page.keyboard.press("Space")
    page.keyboard.press("KeyQ")
    eventually(lambda: page.evaluate(BLUE_PIXELS) > 100)
    assert session.finish() == 0
    assert json.loads("".join(session.out))["reason"] == "finished"

    lab.run("export", "s.mcap", "--to", "out")
    inputs, presses, trials, directions, frames, gaps = (
        lab.table(f"out/{name}.csv")
        for name in ("inputs", "presses", "trials", "directions", "frames", "gaps")
    )
    assert gaps.empty
    assert list(inputs.query("seat == 2").value) == [1, 0] * 3
    assert len(frames) > 10

    # Every scripted edge up to the session's end is there once, at its true time.
    started_ns = json.loads((lab.folder / "out/session.json").read_text())["started_ns"]
    truth = lab.table("truth.csv").eval(f"time_s = (time_ns - {started_ns}) / 1e9")
    for seat, button in enumerate(["button0", "button7"]):
        got, true = inputs[inputs.seat == seat], truth[truth.input == button]
        assert len(got) >= (true.time_s <= trials.end_s.max()).sum() > 4
        true = true[: len(got)]
        assert list(got.value) == list(true.value)
        assert (abs(got.time_s.to_numpy() - true.time_s.to_numpy()) <= got.error_s).all()

    # The cursor is the sum of the steps.
    angles = directions.set_index(["batch", "seat"]).angle_rad
    assert {0, 1} < set(presses.seat)
    for trial in trials.itertuples():
        cursor = np.array([trial.start_x, trial.start_y])
        for press in presses[presses.attempt == trial.attempt].itertuples():
            angle = angles[press.batch, press.seat]
            cursor = np.clip(
                cursor + 30 * np.array([np.cos(angle), np.sin(angle)]), 0, [1980, 1080]
            )
            assert cursor == pytest.approx([press.x, press.y])

    # The subscriber, the record and the replay agree on where it ended.
    eventually(
        lambda: ("looprig/test/status", {"status": "ended", "task": "neurongame"}) in messages
    )
    assert {topic for topic, _ in messages} == {"looprig/test/state", "looprig/test/status"}
    states = [state for topic, state in messages if topic.endswith("state")]
    assert (np.diff([state["seq"] for state in states]) > 0).all()
    assert states[-1]["cursor"] == pytest.approx(cursor)
    replayed = json.loads("".join(lab.run("replay", "s.mcap", "--verify", "--json").out))
    assert replayed["state"].items() <= states[-1].items()

    def is_human_move(step):
        return moved_the_cursor(step) and step["input"]["seat"] == 0

    rewrite(lab.folder / "s.mcap", lab.folder / "changed.mcap", change_one(is_human_move, seat=1))
    lab.run("replay", "changed.mcap", "--verify", status=1).says("seat is 0 in the record and 1 in")
