"""Environments of Gymnasium and PettingZoo as tasks."""

import gymnasium
import numpy as np
import pytest

import looprig
from looprig.engine.engine import Step
from looprig.engine.inputs import Pause, Play, Release, Samples
from looprig.session.parts.held import HeldControls
from tests.support.experiments import ByHand, alone
from tests.support.pages import close, open_console, open_page, photograph, picture, recorded, shows
from tests.support.policies import write_left_paddle
from tests.support.processes import taps

CAR = {"name": "MountainCar-v0", "buttons": {"left": 0, "right": 2}, "idle": 1, "rate_hz": 10.0}
PONG = """
task = "environment"
seed = 1
boards.pad.port = "pad"
seats = [
    { agent = "policy", parameters = { file = "left.onnx" } },
    { board = "pad", button = [0, 1] },
]
[settings]
name = "butterfly/cooperative_pong-v6"
buttons = { up = 1, down = 2 }
options = { max_cycles = 60 }
episodes = 2
rest_s = 0.2
ready_s = 0.2
"""
UNSEEDED = """
import random
import gymnasium

class Shaky(gymnasium.ObservationWrapper):
    def observation(self, observation):
        return observation + random.random()

def make(**options):
    return Shaky(gymnasium.make("CartPole-v1", **options))
"""


def test_record_is_what_the_library_gives_for_that_seed_and_those_actions(cli, tmp_path):
    text = (
        'task = "environment"\nseats = [{ agent = "random" }]\n[settings]\nname = "CartPole-v1"\n'
    )
    (tmp_path / "e.toml").write_text(text + "buttons = { push = 1 }\nepisodes = 3")
    cli("simulate", "e.toml", "--out", "s.mcap")
    s, env = looprig.load("s.mcap"), gymnasium.make("CartPole-v1")
    assert len(s.trials) == 3
    for trial in s.trials.itertuples():
        env.reset(seed=trial.env_seed)
        steps = s.tables["env_steps"].query(f"episode == {trial.episode}")
        ends = [env.step(action)[2] for action in steps.action]
        assert ends == [False] * (trial.steps - 1) + [True]
        assert np.diff(steps.time_s) == pytest.approx(1 / 50)
        assert trial.mean_return == trial.steps
    cli("replay", "s.mcap", "--verify")
    assert "mean_return" in cli("analyze", "s.mcap").out


def test_held_button_acts_at_every_step_and_a_brief_tap_at_one():
    hand = ByHand(alone("environment", "idle", ready_s=0.0, **CAR))
    for time_s, value in ((0.25, 1), (0.45, 0), (0.62, 1), (0.63, 0)):
        hand.at(time_s, hand.edge(time_s, value=value))
    hand.at(0.85)
    assert [row.action for row in hand.rows("env_steps")] == [1, 0, 0, 1, 1, 0, 1]


def test_check_says_that_an_environment_does_not_follow_its_seed(cli, tmp_path):
    (tmp_path / "shaky.py").write_text(UNSEEDED)
    text = 'task = "shaky:make"\nseats = [{ agent = "idle" }]\nsettings.buttons = { push = 1 }'
    (tmp_path / "e.toml").write_text(text)
    result = cli("check", "e.toml", "--json")
    assert "not reproducible from its seed" in result.err
    assert result.json["replays"] is False


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ({"name": "MountainCar"}, "did you mean 'MountainCar-v0'"),
        ({"name": "os:MountainCar-v0"}, 'a name has no ":"'),
        ({"name": "classic/chess-v6"}, "take turns"),
        ({"buttons": {"left": 3}}, r"buttons.left: 3 is no action of Discrete\(3\)"),
        ({"buttons": {}, "stick": ["x"]}, "gives 1 numbers for a Box"),
        ({"options": {"gravity": 1}}, "unexpected keyword"),
    ],
)
def test_settings_that_do_not_fit_are_named(change, told):
    with pytest.raises(looprig.InputError, match=told):
        alone("environment", "idle", **CAR | change)


def test_pong_with_a_board_and_a_policy_is_shown_and_replays(lab, browser):
    write_left_paddle(lab.folder / "left.onnx")
    times_s = np.arange(0.5, 170, 1.0)
    lab.board("pad", taps(times_s, 0, 0.3) + taps(times_s + 0.5, 1, 0.3))
    session = lab.session(PONG + "[session]\nlobby = true")
    console, screen = open_console(browser, session), open_page(browser, session.url)
    shows(console, "1 of 1 people are ready")
    picture(session, lambda it: not it["missing"])
    console.click("#start")
    picture(session, lambda it: it["played_s"] > 0.7)
    photograph(screen, "pong")
    assert close(session) == 0
    lab.run("replay", "s.mcap", "--verify")

    s = recorded(lab)
    steps, edges = s.tables["env_steps"], s.inputs.query("seat == 1 and not late")
    assert s.trials.completed.tolist() == [True, True]
    assert set(steps.query("seat == 0").action) > {0}
    for step in steps.query("seat == 1").itertuples():  # what was down moved the paddle
        before = edges[edges.applied_s < step.time_s]
        if len(before) and before.value.iloc[-1]:
            assert step.action == {"up": 1, "down": 2}[before.input.iloc[-1]]
    assert len(s.tables["frames"]) > len(steps) / 8


def test_what_is_held_at_the_end_of_a_pause_counts():
    hand = ByHand(alone("environment", "idle", ready_s=0.0, **CAR))
    hand.at(0.25, Pause("asked"))
    hand.at(1, hand.edge(1))
    hand.at(2.25, Play())
    hand.at(2.45, hand.edge(2.45, value=0))
    hand.at(2.55)
    assert [row.action for row in hand.rows("env_steps")] == [1, 0, 0, 1]


def test_stick_that_is_moved_in_a_pause_is_where_it_was_left():
    settings = {"name": "Pendulum-v1", "stick": ["x"], "rate_hz": 10.0, "ready_s": 0.0}
    hand = ByHand(alone("environment", "idle", **settings))
    hand.at(0.15, Samples(0, "stick", (0,), (65535,), (32768,), "hand", 150_000_000))
    hand.at(0.25, Pause("asked"))
    hand.at(1, Samples(0, "stick", (0,), (0,), (32768,), "hand", 10**9))
    hand.at(2.25, Play())
    hand.at(2.35)
    assert [row.action for row in hand.rows("env_steps")] == [[2], [-2]]


def test_phones_stick_that_is_let_go_in_a_pause_is_released_in_any_task():
    held = HeldControls(alone("rotation", "default").paradigm.task)

    def follow(x, is_late):
        samples = Samples(0, "stick", (0,), (x,), (32768,), "phone:0", 0)
        return held.follow(Step(0, samples, is_late, not is_late, [], []))

    assert [*follow(65535, is_late=False), *follow(60000, is_late=True)] == []
    assert follow(32768, is_late=True) == [Release(0, "stick", "phone:0", None)]
