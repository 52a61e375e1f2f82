"""Agents that hold buttons, keep a rate, think for long, and keep a person's timing."""

import json

import numpy as np
import pytest

import looprig
from looprig.experiment.studies.study import Study
from tests.support.examples import copied
from tests.support.experiments import game, phones
from tests.support.manual import ROOT

AGENTS = """
import asyncio
import looprig

class Steady(looprig.Agent):
    period_s, period_jitter = 0.25, 0

    def decide(self, view):
        return True

class Holder(Steady):
    turn = 0

    def decide(self, view):
        self.turn += 1
        return {"press": self.turn % 4 in (1, 2, 3)}

class Slow(looprig.Agent):
    latency_s = 2

    async def decide(self, view):
        await asyncio.sleep(self.parameters.really_s)
        self.note(phase=view.phase)
        return True

    class Parameters(looprig.Settings):
        really_s: float = 0

class Patient(Slow):
    period_s, period_jitter = 0.5, 0

    async def decide(self, view):
        return view.phase == "trial" and await super().decide(view)

class Quitter(looprig.Agent):
    async def decide(self, view):
        raise SystemExit

class Stuck(looprig.Agent):
    patience_s = 1

    async def decide(self, view):
        await asyncio.Event().wait()
"""


def endless(seat, limit_s):
    more = f"[session]\nlimit_s = {limit_s}"
    return game(f"[[seats]]\n{seat}\n", agents=7, more=more, step_px=0.1, countdown_s=0)


@pytest.fixture
def simulated(cli, tmp_path):
    def simulate(text):
        (tmp_path / "able.py").write_text(AGENTS)
        (tmp_path / "e.toml").write_text(text)
        cli("simulate", "e.toml", "--out", "simulated.mcap", status=None)
        cli("replay", "simulated.mcap", "--verify")
        return looprig.load("simulated.mcap")

    return simulate


def test_agent_keeps_a_steady_rate(simulated):
    own = simulated(endless('agent = "able:Steady"', 1.1)).inputs.query("seat == 0")
    assert own.time_s.tolist() == [0, 0.25, 0.5, 0.75, 1]


def test_agent_holds_and_releases(simulated):
    own = simulated(endless('agent = "able:Holder"', 1.9)).inputs.query("seat == 0")
    assert own[["time_s", "value"]].to_numpy().tolist() == [[0, 1], [0.75, 0], [1, 1], [1.75, 0]]


def test_slow_agent_acts_when_it_has_decided_and_as_often_live_as_simulated(lab, simulated):
    s = simulated(endless('agent = "able:Slow"', 7))
    times_s, decisions = s.inputs.query("seat == 0").time_s, s.tables["agent_decisions"]
    assert 2 <= times_s.iloc[0] <= 2.13
    assert np.diff(times_s) == pytest.approx([2, 2])
    assert (decisions.took_s.tolist(), decisions.notes[0]) == ([2] * 3, {"phase": "trial"})

    seat = 'agent = "able:Slow"\nparameters = { really_s = 2.0 }'
    lab.session(endless(seat, 7), "--headless").finish()
    live = looprig.load("s.mcap")
    own, decisions = live.inputs.query("seat == 0"), live.tables["agent_decisions"]
    assert abs(len(own) - len(times_s)) <= 1
    assert (decisions.took_s >= 2).all()
    assert own.time_s.tolist() == decisions.time_s.tolist()
    assert own.time_s.iloc[0] >= live.trials.start_s[0] + 2
    assert (live.tables["absences"].empty, live.tables["pauses"].empty) == (True, True)
    assert (live.inputs.time_s < own.time_s.iloc[0]).any()  # the others played on


def test_slow_agent_that_never_decides_is_named(lab, cli):
    lab.write("able.py", AGENTS)
    session = lab.session(endless('agent = "able:Stuck"', 600), "--headless")
    assert "has dropped out" in session.says("within its patience_s of 1 s")
    assert "patience_s" in cli.refusal("simulate", "experiment.toml", "--out", "simulated.mcap")


def test_timing_is_taken_from_a_persons_record(cli, tmp_path):
    record = ROOT / "tests/record/formats/2/answers.mcap"
    cli("timing", record, "--seat", 0, "--out", "t.json")
    s = looprig.load(record)
    first_s, second_s = s.tables["seat_answers"].query("seat == 0 and not late").time_s
    timing = json.loads((tmp_path / "t.json").read_text())
    assert timing["first_s"] == pytest.approx([first_s - s.trials.start_s[0]])
    assert timing["between_s"] == pytest.approx([second_s - first_s])
    assert "people sat in 0" in cli.refusal("timing", record, "--seat", 9, "--out", "u.json")
    assert not (tmp_path / "u.json").exists()


def test_presses_keep_the_persons_timing(simulated, tmp_path):
    (tmp_path / "t.json").write_text('{"first_s": [1.5], "between_s": [0.6, 0.8]}')
    own = simulated(endless('agent = "able:Steady"\ntiming = "t.json"', 60)).inputs.query(
        "seat == 0"
    )
    between_s = np.diff(own.time_s)
    assert own.time_s.iloc[0] == 1.5
    assert 0.6 <= between_s.min() < 0.62
    assert 0.78 < between_s.max() <= 0.8


def test_answers_keep_the_persons_timing(cli, tmp_path):
    seats = '{ agent = "public_goods:Giver", count = 4, timing = { first_s = [9.0, 11.0] } }'
    cli("simulate", copied("public_goods", tmp_path, seats), "--out", "s.mcap")
    answers = looprig.load("s.mcap").tables["seat_answers"]
    assert (len(answers), answers.late.any()) == (20, False)
    assert answers.response_time_s.between(9, 11).all()


def test_decision_says_what_it_has_missed_and_doing_nothing_at_once_is_free(simulated):
    seat, more = '[[seats]]\nagent = "able:Patient"\n', "[session]\nlimit_s = 5.5"
    settings = {"step_px": 0.1, "countdown_s": 1.2, "reshuffle_s": 0.0, "trial_limit_s": 3.0}
    decisions = simulated(game(seat, agents=7, more=more, **settings)).tables["agent_decisions"]
    assert decisions.time_s.tolist() == [0, 0.5, 1, 3.5]
    assert decisions.missed_steps.tolist() == [0, 0, 0, 4]
    assert not decisions.outdated.any()


def test_decision_that_outlasts_its_trial_is_outdated(simulated):
    seat, more = '[[seats]]\nagent = "able:Slow"\n', "[session]\nlimit_s = 4.5"
    text = game(seat, agents=7, more=more, step_px=0.1, countdown_s=0, trial_limit_s=3.0)
    assert simulated(text).tables["agent_decisions"].outdated.tolist() == [False, True]


def test_agent_that_exits_is_named(cli, tmp_path):
    (tmp_path / "able.py").write_text(AGENTS)
    (tmp_path / "e.toml").write_text(endless('agent = "able:Quitter"', 5))
    assert "ended by SystemExit" in cli.refusal("simulate", "e.toml", "--out", "s.mcap")


def test_condition_has_a_timing_that_shows_in_what_is_pooled_and_shared(cli, tmp_path):
    (tmp_path / "t.json").write_text('{"first_s": [1.5]}')
    study = '[study]\ngroups = 2\n[conditions]\na.agents = 1\nb = { agents = 1, timing = "t.json" }'
    (tmp_path / "e.toml").write_text(game(phones("x", "y"), agents=6) + study)
    plain, timed = (it.document()["seats"][0] for it in Study.read(tmp_path / "e.toml").examples())
    assert (plain.get("timing"), timed["timing"]["first_s"]) == (None, [1.5])

    (tmp_path / "data").mkdir()
    for name, timing in (("a", ""), ("b", 'timing = "t.json"')):
        (tmp_path / "e.toml").write_text(game() + timing)
        cli("simulate", "e.toml", "--out", f"data/{name}.mcap")
    assert "with the timing" in cli.refusal("export", "data", "--to", "pooled")
    cli("export", "data/b.mcap", "--to", "shared", "--share")
    assert "timing" in json.loads((tmp_path / "shared/session.json").read_text())["seats"][0]
