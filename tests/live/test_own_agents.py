import pytest

import looprig
from tests.support.experiments import game
from tests.support.pages import picture

AGENT = """import time
import looprig

class Frail(looprig.Agent):
    decisions = 0

    def decide(self, view):
        print("thinking")
        self.decisions += 1
        if self.decisions == 8:
            {mishap}
        return True
"""
SEAT = '[[seats]]\nagent = "frail:Frail"\n'


@pytest.mark.parametrize(
    ("mishap", "told"),
    [
        ("1 / 0", "frail:Frail raised ZeroDivisionError: division by zero (frail.py, line 11)"),
        ("return 'kick'", "decide gave 'kick', and not 'press' or a dict or None"),
        ("sum(range(10**18))", "it hangs"),
        ("__import__('os')._exit(1)", "its process has ended"),
    ],
    ids=["raises", "wrong", "hangs", "dies"],
)
def test_agent_that_fails_is_named_and_the_stand_in_plays_on(lab, mishap, told):
    lab.write("frail.py", AGENT.format(mishap=mishap))
    session = lab.session(game(SEAT, batches=99, step_px=1.0), "--headless")
    assert "agent:frail:Frail has dropped out" in session.says(told)
    picture(session, lambda it: it["status"] == "running" and it["seats"][0]["has_stand_in"])
    children = session.children()
    assert session.interrupt() == 0
    assert not any(child.is_running() for child in children)
    s = looprig.load(lab.folder / "s.mcap")
    assert s.seats.query("seat == 0").source.tolist() == ["agent:frail:Frail", "agent:thompson"]
    assert 0 < (s.inputs.source == "agent:frail:Frail").sum() <= 7


def test_agent_that_only_dawdles_gets_its_seat_back(lab):
    lab.write("frail.py", AGENT.format(mishap="time.sleep(2.5)"))
    lab.session(game(SEAT, batches=99, step_px=1.0), "--headless").says("agent:frail:Frail is back")


@pytest.mark.parametrize(
    ("name", "told"),
    [
        ("frail:Frail", "(frail.py, line 11)"),
        ("frail:Fail", "did you mean 'Frail'?"),
        ("frail.py:Frail", "without .py"),
        ("absent:Frail", "there is no absent.py"),
        ("frail:time", "must be a subclass of looprig.Agent"),
    ],
)
def test_simulation_says_what_is_wrong_with_an_agent(lab, name, told):
    lab.write("frail.py", AGENT.format(mishap="1 / 0"))
    lab.write("e.toml", game(SEAT.replace("frail:Frail", name)))
    lab.run("simulate", "e.toml", "--out", "s.mcap", status=2).says(told)
