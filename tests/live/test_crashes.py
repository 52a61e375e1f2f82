"""A host that is killed or runs out of disk, and the session that takes over."""

import os
import resource
import signal
import time

import numpy as np
import psutil
import pytest
from msgspec import structs

import looprig
from looprig.record.format.reader import Record
from looprig.record.format.writer import RecordWriter, writing
from tests.support.experiments import board_seats, game
from tests.support.processes import eventually, taps

LONG = {"batches": 100, "step_px": 1.0}


def has_ended(process):
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


def recorded(lab, name="s.mcap"):
    return looprig.load(lab.folder / name)


@pytest.mark.parametrize("with_children", [False, True], ids=["the host", "every process"])
def test_kill_leaves_a_record_that_is_whole_up_to_its_gap(lab, with_children):
    board = lab.board("left", taps(np.arange(0.1, 100, 0.05), length_s=0.02), truth="truth.csv")
    session = lab.session(game(board_seats("left", 0), **LONG), "--headless")
    session.says("has started")
    eventually(lambda: len(recorded(lab).presses) > 50)
    children = session.children()
    board.send_signal(signal.SIGSTOP)  # so that presses are still on their way
    time.sleep(0.6)  # the length of the stall
    session.kill()
    board.send_signal(signal.SIGCONT)
    for child in children if with_children else ():
        child.kill()
    eventually(lambda: all(map(has_ended, children)))

    s = recorded(lab)
    assert not s.is_finished
    assert "unfinished" in s.warnings[0]
    (gap,) = s.gaps.itertuples()
    assert (gap.cause, np.isnan(gap.to_s)) == ("crash", True)
    true_s = (lab.table("truth.csv").time_ns - s.header.started_ns) / 1e9
    got = s.inputs.query("seat == 0")
    assert len(got) >= (true_s < gap.from_s).sum()
    assert (abs(got.time_s - true_s[: len(got)].to_numpy()) <= got.error_s).all()
    assert s.trials[["completed", "gap"]].values.tolist() == [[False, True]]
    lab.run("replay", "s.mcap", "--verify")


def test_full_disk_stops_the_session_with_a_clear_message_and_a_readable_file(lab):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    session = lab.session(game(**LONG), "--headless", preexec_fn=limit)
    assert session.finish() == 1
    (message,) = session.err
    assert "s.mcap cannot be written: File too large. What it holds can be read." in message
    assert len(recorded(lab).presses) > 5
    lab.run("replay", "s.mcap", "--verify").says("unfinished")


def test_recorder_that_dies_stops_the_session(lab):
    session = lab.session(game(**LONG), "--headless")
    session.says("has started")
    children = session.children()
    next(child for child in children if "looprig.record.process" in child.cmdline()).kill()
    assert session.finish() == 1
    session.says("the recorder has died")


def test_stalled_recorder_delays_no_step_and_loses_none(lab):
    session = lab.session(game(**LONG, agents=200), "--headless")
    session.says("has started")
    children = session.children()
    recorder = next(child for child in children if "looprig.record.process" in child.cmdline())
    messages = lab.subscribe(session.broker_port, "looprig/test/state")
    recorder.suspend()
    try:
        eventually(lambda: len(messages) > 1000)  # several times what a pipe holds
    finally:
        recorder.resume()
    assert session.interrupt() == 0
    published = {tuple(state["cursor"]) for _, state in messages[10:]}
    assert published <= set(recorded(lab).presses[["x", "y"]].itertuples(index=False))
    lab.run("replay", "s.mcap", "--verify")


def test_resumed_session_goes_on_from_the_interrupted_trial_twice_over(lab):
    text = game(agents=24, batches=1, trials_per_batch=3, target_radius_px=100, step_px=20.0)
    text = text.replace("seed = 7", "")

    def play_into(name, trial, *options):
        session = lab.session(text, "--headless", *options, out=name)
        session.says("has started")
        eventually(lambda: (recorded(lab, name).presses.trial == trial).sum() > 5)
        return session

    first = play_into("a.mcap", 1)
    children = first.children()
    for process in (*children, first):
        process.kill()
    eventually(lambda: all(map(has_ended, children)))
    cut = (lab.folder / "a.mcap").read_bytes()[:-20]
    (lab.folder / "a.mcap").write_bytes(cut + bytes(4096))  # as a power cut can leave it
    before = (lab.folder / "a.mcap").read_bytes()
    assert play_into("b.mcap", 1, "--resume", "a.mcap").interrupt() == 0
    assert lab.session(text, "--headless", "--resume", "b.mcap", out="c.mcap").finish() == 0

    a, b, c = (recorded(lab, f"{name}.mcap") for name in "abc")
    layout = ["trial", "start_x", "target_y"]
    for old, new, cause in ((a, b, "crash"), (b, c, "interrupted")):
        assert not old.trials.completed.iloc[-1]
        assert new.trials[layout].iloc[0].equals(old.trials[layout].iloc[-1])
        assert list(new.directions.angle_rad) == list(a.directions.angle_rad)
        assert (list(new.gaps.cause), new.header.resumes) == ([cause], old.header.started_unix_ns)
        assert new.gaps.from_s[0] < 0 <= new.gaps.to_s[0]
        assert len(new.seats) == 24
    assert c.trials.trial.iloc[-1] == 2
    assert (lab.folder / "a.mcap").read_bytes() == before
    (lab.folder / "b.mcap").unlink()
    lab.run("replay", "c.mcap", "--verify")

    again = lab.session(text, "--resume", "c.mcap", out="d.mcap")
    assert (again.finish(), "nothing to resume" in again.err[-1]) == (2, True)
    other = lab.session(text.replace("20.0", "10.0"), "--resume", "a.mcap", out="d.mcap")
    assert (other.finish(), "settings.step_px is 10.0, but" in other.err[-1]) == (2, True)


def test_running_session_and_a_takeover_that_broke_off_cannot_be_resumed(lab):
    def refusal(old):
        session = lab.session(game(**LONG), "--headless", "--resume", old, out="new.mcap")
        assert session.finish() == 2
        return session.err[-1]

    running = lab.session(game(**LONG), "--headless")
    running.says("has started")
    assert "still running" in refusal("s.mcap")
    running.interrupt()
    with writing(lab.folder / "broken.mcap") as writer:
        writer.write(structs.replace(Record(lab.folder / "s.mcap").header, resumes=1))
    assert "resume the file before it" in refusal("broken.mcap")


def test_agents_know_after_resuming_what_they_had_learnt(lab):
    """Untaught agents press at random, so that half of their presses would help."""
    settings = {"agents": 64, "batches": 1, "trials_per_batch": 8, "step_px": 2.0}
    learning = game(**settings)
    lab.run("simulate", lab.write("e.toml", learning), "--out", "whole.mcap")
    with (lab.folder / "old.mcap").open("wb") as file:
        whole, writer = Record(lab.folder / "whole.mcap"), RecordWriter(file)
        writer.write(whole.header)
        for entry in list(whole)[:-300]:
            writer.write(entry)
        writer.flush()
    session = lab.session(learning, "--headless", "--resume", "old.mcap")
    session.says("has started")
    eventually(lambda: len(recorded(lab).presses) > 200)
    session.interrupt()
    s = recorded(lab)
    trial, presses = s.trials.iloc[0], s.presses[:200]
    heading = np.arctan2(trial.target_y - trial.start_y, trial.target_x - trial.start_x)
    angles = presses.seat.map(s.directions.set_index("seat").angle_rad)
    assert (np.cos(angles - heading) > 0).mean() > 0.68


def test_computer_is_kept_awake_for_as_long_as_the_session_runs(lab):
    """No machine that runs tests can be put to sleep, so a script takes the inhibitor's place."""
    script = '#!/bin/sh\necho "$1" > held\nshift 3\n"$@"\nmv held released\n'
    (lab.folder / lab.write("systemd-inhibit", script)).chmod(0o755)
    environment = {**os.environ, "PATH": f"{lab.folder}:{os.environ['PATH']}"}
    session = lab.session(game(**LONG), "--headless", env=environment)
    session.says("has started")
    eventually((lab.folder / "held").exists)
    session.send_signal(signal.SIGKILL)
    eventually((lab.folder / "released").exists)
    assert (lab.folder / "released").read_text() == "--what=sleep:idle\n"
