import math

import numpy as np
import pytest

import looprig
from looprig.engine.inputs import Samples
from looprig.engine.stage import to_ns
from looprig.errors import InputError
from looprig.offline.rehearse import rehearse
from looprig.tasks.rotation.agents import AGENTS
from looprig.tasks.rotation.schedule import Schedule
from looprig.tasks.rotation.science.reproduction import responses_of
from tests.support.experiments import ByHand, alone
from tests.support.processes import eventually


def heading(degrees):
    return -math.sin(math.radians(degrees)), math.cos(math.radians(degrees))


class Hand(ByHand):
    """Moves a stick that has the usual dead zone, to places given in centimetres and degrees."""

    def __init__(self, *blocks):
        super().__init__(alone("rotation", "default", schedule=list(blocks)))

    def move(self, time_s, *places):
        radii = [(0.08 + 0.92 * cm * 0.85 / 15) * (cm > 0) for cm, _ in places]
        points = [np.multiply(heading(it[1]), r) for it, r in zip(places, radii, strict=True)]
        x, y = np.round(32768 + 32767 * np.transpose(points)).astype(int).tolist()
        offsets_us = tuple(range(0, 1000 * len(x), 1000))
        self.at(time_s + 0.01, Samples(0, "stick", offsets_us, x, y, "hand", to_ns(time_s)))

    def reach(self, *places):
        self.move(0, (0, 0))
        self.move(1, *places)
        return self.rows("outcomes")[0]


def test_paper_has_1420_trials_and_a_schedule_of_ones_own_replaces_them():
    solutions = Schedule().solutions()
    assert len(solutions) == 1420
    assert solutions[99:106] == [0, 0, 5, 10, 15, 20, 20]
    assert solutions[133:136] == [0, -5, -10]
    blocks = [{"rotation": [30, -10], "trials": 3}, {"clamp": True}]
    assert Schedule(schedule=blocks).solutions() == pytest.approx(
        [-30, 10, -30, math.nan], nan_ok=True
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"schedule": [{"rotation": 360}]}, r"schedule\[0\]\.rotation\[0\]: must be less"),
        ({"schedule": [{"trials": 3}]}, "either a rotation or clamp"),
        ({"schedule": [{"rotation": 3}], "cycles": 2}, "takes the place of"),
    ],
)
def test_doubtful_schedule_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        alone("rotation", "default", **settings)


def test_trial_begins_only_after_an_unbroken_rest_in_the_start():
    hand = Hand({"rotation": 0})
    hand.at(5)
    hand.move(5, (0.9, 0))
    hand.move(5.25, (1.1, 0))
    hand.move(5.3, (0, 0))
    hand.at(5.6)
    assert not hand.rows("trials")
    hand.at(5.62)
    assert hand.task.state().phase == "reach"


@pytest.mark.parametrize(("end", "hit"), [(-18.1, True), (-17.9, False), (20, False)])
def test_response_is_the_first_sample_beyond_12_cm_and_the_cursor_hits_within_2_degrees(end, hit):
    outcome = Hand({"rotation": 20}).reach(
        (2, 0), (11.9, 5), (12.1, 7), (14, 9), (15.1, end), (16, 0)
    )
    assert (outcome.response, outcome.hit) == (pytest.approx(7, abs=0.01), hit)
    assert (outcome.reaction_s, outcome.movement_s) == pytest.approx((0.69, 0.004))


def test_in_a_clamp_the_cursor_goes_straight_and_the_hand_is_still_measured():
    hand = Hand({"clamp": True})
    assert hand.reach((15.1, 40)).response == pytest.approx(40, abs=0.01)
    assert hand.task.state().cursor == pytest.approx((0, 15))
    assert hand.rows("trials")[0].rotation is None


def test_trial_without_a_reach_ends_without_a_response():
    hand = Hand({"rotation": 0})
    hand.move(0, (0, 0))
    hand.at(11)
    assert [(it.response, it.hit) for it in hand.rows("outcomes")] == [(None, False)]


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.slow
def test_agents_reach_as_their_trial_level_model_responds(agent):
    blocks = [
        {"rotation": 0, "trials": 2},
        {"rotation": -30, "trials": 5},
        {"clamp": True, "trials": 3},
    ]
    experiment = alone("rotation", agent, schedule=blocks)
    tables = rehearse(experiment.document()).tables
    direct = responses_of(
        experiment.seats[0].parameters, experiment.settings.solutions(), experiment.seed
    )
    assert tables["trials"].response.to_numpy() == pytest.approx(direct.responses, abs=0.05)

    path = tables["trajectories"].query("trial == 4")
    progress = (path.time_s - path.time_s.iloc[0]) / 0.5
    least_jerk = 16.5 * (10 * progress**3 - 15 * progress**4 + 6 * progress**5)
    assert np.hypot(path.hand_x_cm, path.hand_y_cm).tolist() == pytest.approx(
        least_jerk.tolist(), abs=0.01
    )


def test_reaches_through_the_boards_adc_keep_their_angles_and_replay(lab):
    true, edges = [-20, 20, 13.7, -41.2], []
    for trial in range(40):  # the first few may pass before the session has started
        for ms in range(0, 150, 5):  # the two axes change together, a step at a time
            edges += [
                (0.6 * trial + ms / 1000, axis, ms / 150 * it)
                for axis, it in zip("xy", heading(true[trial % 4]), strict=True)
            ]
        edges += [(0.6 * trial + 0.2, axis, 0) for axis in "xy"]
    lab.board("stick", edges)
    settings = "schedule = [{rotation = [20, -20], trials = 8}]\nhold_s = 0.1\nfeedback_s = 0"
    rig = '[boards.stick]\nport = "stick"\n[[seats]]\nboard = "stick"'
    assert (
        lab.session(f'task = "rotation"\n[settings]\n{settings}\n{rig}', "--headless").finish() == 0
    )
    lab.run("replay", "s.mcap", "--verify")

    session = looprig.load(lab.folder / "s.mcap")
    trials = session.trials.query("late_samples == 0")
    assert len(trials) >= 6
    errors = trials.response.to_numpy(float)[:, None] - true
    assert np.abs(errors).min(1).max() < 0.2
    assert set(np.abs(errors).argmin(1)) == {0, 1, 2, 3}
    ends = session.trajectories.groupby("trial").last().loc[trials.trial]
    cursor = np.degrees(np.arctan2(-ends.cursor_x_cm, ends.cursor_y_cm))
    assert cursor.tolist() == pytest.approx((trials.response + trials.rotation).tolist(), abs=0.2)
    assert trials.hit.tolist() == (abs(cursor) < 2).tolist()
    assert np.median(np.diff(session.trajectories.time_s)) == pytest.approx(0.001, rel=0.05)


def test_mouse_reaches_in_a_browser(lab, browser):
    settings = "schedule = [{rotation = [-30, 30]}]\nhold_s = 0.05\nfeedback_s = 0"
    session = lab.session(f'task = "rotation"\n[settings]\n{settings}\n[[seats]]\nmouse = true')
    messages = lab.subscribe(session.broker_port)
    page = browser.new_page(viewport={"width": 1000, "height": 800})
    page.goto(session.url)
    session.says("has started")
    for trial in range(2):

        def has_begun(trial=trial):
            page.mouse.move(500 + len(messages) % 2, 400)
            return any((it.get("phase"), it.get("trial")) == ("reach", trial) for _, it in messages)

        eventually(has_begun)
        page.mouse.move(500, 400)
        page.mouse.move(500 - 190, 400 - 190 * 3**0.5, steps=12)
    assert session.finish() == 0
    trials = looprig.load(lab.folder / "s.mcap").trials
    assert trials.response.tolist() == pytest.approx([30, 30], abs=0.3)
    assert trials.hit.tolist() == [True, False]
