"""A record that is deleted, moved or stalled during its session, and a group on two rigs."""

import shutil
import signal

import pytest

import looprig
from tests.support.experiments import game, phones
from tests.support.processes import eventually

LONG = {"batches": 100, "step_px": 1.0}


@pytest.mark.parametrize(
    ("mishap", "now_at"),
    [
        (lambda data: (data / "s.mcap").unlink(), "data/s.mcap"),
        (shutil.rmtree, "data/s.mcap"),
        (lambda data: data.rename(data.with_name("renamed")), "renamed/s.mcap"),
        (lambda data: (data.parent / "other").replace(data / "s.mcap"), "data/s-rescued-1.mcap"),
    ],
    ids=["deleted", "folder deleted", "folder renamed", "replaced"],
)
def test_record_is_saved_whole_and_its_true_path_is_printed(lab, mishap, now_at):
    (lab.folder / "data").mkdir()
    lab.write("other", "somebody's file")
    session = lab.session(game(**LONG), "--headless", out="data/s.mcap")
    session.says("has started")
    before = eventually(lambda: len(looprig.load(lab.folder / "data/s.mcap").presses))
    mishap(lab.folder / "data")
    assert now_at in session.says("The record was")
    eventually(lambda: len(looprig.load(lab.folder / now_at).presses) > before + 30)
    assert session.interrupt() == 0
    assert session.out[-1].endswith(f"{now_at}.\n")
    assert looprig.load(lab.folder / now_at).warnings == []
    lab.run("replay", now_at, "--verify")


def test_ctrl_c_says_that_it_waits_for_a_stalled_disk_and_loses_nothing(lab):
    session = lab.session(game(**LONG), "--headless")
    session.says("has started")
    children = session.children()
    recorder = next(child for child in children if "looprig.record.process" in child.cmdline())
    recorder.suspend()
    try:
        session.send_signal(signal.SIGINT)
        session.says("Waiting for the disk to take the data of s.mcap")
    finally:
        recorder.resume()
    assert session.finish() == 0
    assert looprig.load(lab.folder / "s.mcap").is_finished


def test_group_cannot_be_started_while_another_rig_has_it_in_the_lobby(lab):
    lab.write("s.toml", game(phones("A") + "[study]\ngroups = 1\n[conditions]\na = {}\n", agents=7))
    lab.run("study", "plan", "s.toml")
    run = "run", "s.toml", "--group", 1, "--headless", "--web-port", 0
    first = lab.start(*run)
    first.says("Screen:")
    lab.run(*run, status=2).says("group 1 is being run now")
    lab.run("study", "plan", "s.toml").says("running")
    assert first.interrupt() == 0
    lab.start(*run).says("Screen:")
