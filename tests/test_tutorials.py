import json

import numpy as np
import pytest

import looprig
from tests.support.bids import errors_in
from tests.support.manual import follow
from tests.support.pages import (
    close,
    command,
    open_console,
    open_page,
    open_phone,
    picture,
    shows,
)
from tests.support.processes import taps


def test_first_group(lab, browser):
    lab.board("hub", taps(np.arange(1, 170, 0.9)) + taps(np.arange(1.2, 170, 1.1), button=1))

    def attend(session):
        console, screen = open_console(browser, session), open_page(browser, session.url)
        phone = open_phone(browser, console)
        shows(console, "2 of 4 people are ready")
        phone.tap("main div")
        screen.keyboard.press("Space")
        shows(console, "4 of 4 people are ready")
        console.click("#start")
        while True:  # these four would take long to reach a target
            now = picture(session, lambda it: it["can_skip"] or it["phase"] == "review")
            if now["phase"] == "review":
                break
            until_s = now["played_s"] + 1
            picture(session, lambda it, s=until_s: it["played_s"] > s or it["phase"] == "review")
            command(session, "skip")
        close(session)

    follow(lab, "first-group.md", attend)
    assert lab.table("tables/participants.csv").seat.tolist() == [0, 1, 2, 3]


def test_first_controller(lab, monkeypatch):
    """The page's `conform --press` needs a hand. tests/boards/test_conform.py covers it."""
    write = lab.write

    def write_a_shorter_trial(name, text):
        return write(name, text.replace("trial_limit_s = 20", "trial_limit_s = 0.3"))

    monkeypatch.setattr(lab, "write", write_a_shorter_trial)
    flash = lab.unix_pico("pico")
    follow(lab, "first-controller.md")
    assert (flash / "main.py").is_file()
    session = looprig.load(lab.folder / "button.mcap")
    assert session.is_finished
    assert (len(session.trials), len(session.gaps)) == (1, 0)


def test_first_measurement(lab):
    lab.board("pico", (), "--jumper", "sync=button0")
    follow(lab, "first-measurement.md")
    report = (lab.folder / "latency.html").read_text()
    assert "Virtual board, display not measured" in report
    for row in ("bytes at the host", "cursor", "subscriber"):
        assert f"edge to {row}" in report


def test_own_agent_and_task(lab):
    follow(lab, "own-code.md")
    assert lab.table("eagerness.csv").success_rate.min() > 0.6
    assert lab.table("played/trials.csv").answered.sum() >= 4
    assert lab.table("waits.csv").groupby("longest_wait_s").wait_s.mean().is_monotonic_increasing
    archived = json.loads((lab.folder / "played/session.json").read_text())["sources"]
    assert archived == {"reaction.py": (lab.folder / "reaction.py").read_text()}

    for module in ("reaction.py", "my_agent.py"):
        lab.write(module, "open('ran', 'w')")
    lab.run("replay", "live.mcap", "--verify")
    lab.run("export", "played.mcap", "--to", "again")
    lab.run("replay", "played.mcap", status=2).says("add --task reaction:Reaction")
    lab.run("analyze", "played.mcap").says("answered")
    assert not (lab.folder / "ran").exists()


@pytest.mark.timeout(600)
def test_study_from_plan_to_report_and_bids(lab):
    def attend(session):
        command(session, "end")

    follow(lab, "study.md", attend)
    plan, people = lab.table("covert.plan.csv"), lab.table("tables/participants.csv")
    assert plan.condition.value_counts().tolist() == [3] * 4
    shams = people.groupby("condition").sham.sum().to_dict()
    assert shams == {"a0": 0, "a2": 6, "a4": 12, "a6": 18}
    assert set(people.groupby("seat").sham.sum()) <= {4, 5}
    presses = lab.table("tables/presses.csv")
    assert (set(presses.kind), presses.participant.isna().all()) == ({"agent"}, True)
    assert (
        people.participant == people.group.map("g{:02}s".format) + people.seat.astype(str)
    ).all()
    assert lab.table("tables/trials.csv").groupby("practice").size().tolist() == [48, 12]
    assert (
        "Over 12 groups, the conditions differ in “Success rate”"
        in (lab.folder / "pilot.html").read_text()
    )
    assert len(list((lab.folder / "bids").glob("sub-*"))) == 96
    assert errors_in(lab.folder / "bids") == []
