"""One cap for each subject and day, over all valves and all runs."""

import sqlite3
import threading
from contextlib import closing
from datetime import date, timedelta

import pytest

import looprig
from looprig.boards.link.identify import store_calibration
from looprig.subjects import ledger
from looprig.subjects.ledger import Ledger
from looprig.subjects.subject import Subject
from looprig.system.folders import data_folder
from tests.support.experiments import game
from tests.support.pages import command, picture
from tests.support.processes import eventually

VALVES = """[boards.rig]
port = "rig"
[reward]
cap_ml = {cap_ml}
[[outputs]]
board = "rig"
output = "valve"
on = "trial_end"
width_ms = 10
drop_ml = 0.1
expires_ms = 5000
[[outputs]]
board = "rig"
output = "ttl"
on = "trial_start"
width_ms = 10
drop_ml = 0.05
expires_ms = 5000
[[seats]]
board = "rig"
button = 0
{code}
"""


def text(cap_ml=0.5, code="", trials=99):
    seats = VALVES.format(cap_ml=cap_ml, code=code and f'participant = "{code}"')
    return game(seats, agents=3, batches=1, trials_per_batch=trials, trial_limit_s=0.1, step_px=1.0)


def poured_ml(lab):
    """By the board's own pins."""
    opened = lab.table("truth.csv").query("value == 1").input
    return round(0.1 * (opened == "valve").sum() + 0.05 * (opened == "ttl").sum(), 6)


def test_cap_holds_over_two_valves_and_over_runs_wherever_their_records_go(lab):
    lab.board("rig", truth="truth.csv")
    assert lab.session(text(code="m1", trials=2), "--headless").finish() == 0
    eventually(lambda: poured_ml(lab) == 0.3)
    (lab.folder / "s.mcap").unlink()
    (lab.folder / "elsewhere").mkdir()
    second = lab.session(text(code="M01"), "--headless", out="elsewhere/b.mcap")
    second.says("ended at its cap of reward")
    eventually(lambda: poured_ml(lab) == 0.5)
    recorded = looprig.load(lab.folder / "elsewhere/b.mcap")
    assert (recorded.header.given_ml, recorded.outputs.ml.sum()) == pytest.approx((0.3, 0.2))

    third = lab.session(text(code="m1"), "--headless", out="c.mcap")
    assert (third.finish(), (lab.folder / "c.mcap").exists()) == (2, False)
    third.says("no room for another drop: m1 has had 0.5 of 0.5 ml today")
    assert lab.session(text(code="m2", trials=1), "--headless", out="d.mcap").finish() == 0
    eventually(lambda: poured_ml(lab) == 0.65)


def test_without_a_code_the_rig_is_the_subject_until_the_console_gives_one(lab):
    lab.board("rig")
    assert lab.session(text(0.15), "--headless").finish() == 0
    lab.session(text(0.15), "--headless", out="b.mcap").says("give its seat a code")

    named_late = lab.session(text(99), "--headless", out="c.mcap")
    picture(named_late, lambda it: float(it["reward"].split()[0]) > 0.4)
    command(named_late, "code", seat=0, text="m1")
    assert named_late.interrupt() == 0
    given_ml = looprig.load(lab.folder / "c.mcap").outputs.ml.sum()
    with closing(Ledger()) as book:
        assert book.given_ml(Subject("code:m1", "")) == pytest.approx(given_ml)
        assert book.given_ml(Subject("rig:test", "")) == pytest.approx(0.15)


def test_resumption_that_the_ledger_does_not_know_is_counted_from_its_record(lab):
    lab.board("rig", truth="truth.csv")
    first = lab.session(text(0.9), "--headless")
    eventually(lambda: poured_ml(lab) >= 0.15)
    assert first.interrupt() == 0
    (data_folder() / "ledger.sqlite").unlink()  # as on another computer
    lab.session(text(0.9), "--headless", "--resume", "s.mcap", out="b.mcap").says("at its cap")
    assert 0.8 < poured_ml(lab) <= 0.9


def test_no_valve_opens_before_the_ledger_has_it(lab):
    lab.board("rig", truth="truth.csv")
    session = lab.session(text(99), "--headless")
    eventually(lambda: poured_ml(lab))
    with closing(sqlite3.connect(data_folder() / "ledger.sqlite", isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        (written_ml,) = other.execute("SELECT total(ml) FROM doses").fetchone()
        session.says("without it, no valve opens")
        assert poured_ml(lab) <= round(written_ml, 6)
    assert session.finish() == 1


def test_check_and_simulate_never_count(lab):
    lab.board("rig")
    lab.run("check", lab.write("e.toml", text(trials=2)))
    lab.run("simulate", "e.toml", "--out", "s.mcap"), lab.run("replay", "s.mcap")
    assert not data_folder().exists()


@pytest.mark.parametrize("output", ["valve", "Left_Valve2", "ttl"])
def test_output_that_is_named_or_calibrated_as_a_valve_needs_a_cap(lab, output):
    lab.board("rig")
    store_calibration(str(lab.folder / "rig"), "ttl", {"width_us": 5000, "ml": 0.02})
    wiring = '[boards.rig]\nport = "rig"\n[[outputs]]\nboard = "rig"\n'
    wiring += f'output = "{output}"\non = "move"\n'
    lab.run("check", lab.write("e.toml", game(wiring)), status=2).says("a valve needs a cap")
    session = lab.session(game(wiring), "--headless")
    assert (session.finish(), "a valve needs a cap" in session.err[-1]) == (2, True)


def test_sessions_that_run_at_once_never_exceed_the_cap_and_the_next_day_is_new(monkeypatch):
    monkey, doses = Subject("code:m1", "m1"), []

    def drink(run):
        with closing(Ledger()) as book:
            session = book.begin(run, None, [monkey])
            while dose := book.charge(session, 0.1, 2, "valve", "drop"):
                doses.append(dose)

    threads = [threading.Thread(target=drink, args=(run,)) for run in (1, 2, 3)]
    for act in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            act(thread)
    assert len(doses) == 20

    class Tomorrow(date):
        today = staticmethod(lambda: date.today() + timedelta(days=1))

    with closing(Ledger()) as book:
        book.reduce(doses[0], 0)
        assert book.given_ml(monkey) == pytest.approx(1.9)
        monkeypatch.setattr(ledger, "date", Tomorrow)
        assert book.given_ml(monkey) == 0
