import numpy as np
import pandas as pd
import pytest

import looprig
from looprig.engine.display.scene import Text
from looprig.engine.inputs import Edge
from looprig.engine.stage import to_ns
from looprig.errors import InputError
from looprig.offline.rehearse import rehearse
from looprig.tasks.tasksets.science.measures import remembered
from tests.support.experiments import ByHand, alone
from tests.support.processes import taps


class Player(ByHand):
    """The first digit comes at 2 s."""

    def __init__(self, **settings):
        super().__init__(alone("tasksets", "probe", **settings))

    def push(self, button, made_s, arrives_s=None):
        edge = Edge(0, self.task.buttons[button - 1], 1, "hand", to_ns(made_s))
        return self.at(arrives_s or made_s, edge)

    def sees(self, time_s):
        self.at(time_s)
        return self.task.state().phase


def test_feedback_follows_the_first_press_by_100_ms_and_the_digits_keep_their_beat():
    player = Player(schedule="recurrent", trials=200)
    for number in range(200):
        onset_s = 2 + 2 * number
        assert [player.sees(onset_s + dt) for dt in (-0.001, 0)] == ["blank", "digit"]
        trial, is_right = player.rows("trials")[-1], number % 3 > 0
        player.push(
            trial.correct_button if is_right else trial.correct_button % 4 + 1, onset_s + 0.6
        )
        player.push(trial.correct_button, onset_s + 0.65)
        assert [player.sees(onset_s + dt) for dt in (0.699, 0.7, 0.999)] == [
            "pressed",
            *["feedback"] * 2,
        ]
        (tone,), shapes = player.engine.task.scene().tones, player.engine.task.scene().shapes
        shows_digit = any(isinstance(it, Text) and it.text == str(trial.digit) for it in shapes)
        assert (tone.to_hz > tone.from_hz) == shows_digit == (is_right != trial.trap)
        assert player.sees(onset_s + 1) == "blank"
    assert [player.sees(time_s) for time_s in (402, 409.9, 410)] == [
        *["announcement"] * 2,
        "question",
    ]
    assert player.rows("outcomes")[-1].points == sum(it.outcome for it in player.rows("outcomes"))


@pytest.mark.parametrize(("made_s", "button"), [(3.499, 2), (3.501, None)])
def test_press_counts_if_it_was_made_inside_the_deadline_though_it_arrives_after(made_s, button):
    player = Player()
    assert player.sees(3.5) == "blank"
    player.push(2, made_s, arrives_s=3.52)
    assert player.sees(3.7) == ("feedback" if button else "blank")
    assert player.sees(4) == "digit"
    assert player.rows("outcomes")[0].button == button


def test_trial_must_fit_in_its_period():
    with pytest.raises(InputError, match=r"a trial can last 1\.9 s; make period_s"):
        Player(period_s=1.8)


@pytest.mark.parametrize(("slip", "exploits"), [(None, [1, 1]), (0, [0, 1]), (9, [1, 0])])
def test_closing_test_comes_on_the_last_day_and_tells_who_remembers(slip, exploits):
    assert (
        not rehearse(alone("tasksets", "rl", schedule="experiment-2", trials=1).document())
        .tables["answers"]
        .size
    )
    player = Player(schedule="experiment-2", day=2, trials=1, participant=5)
    family = player.task.settings.family
    colours = {6: family[0], 7: family[1], 1: family[2], 2: family[2]}
    for number in range(10):
        asked_s = 13 + 3 * number
        assert player.sees(asked_s) == "question"
        question = player.task.state().question
        if question.colour:
            button = question.mappings.index(colours[question.colour]) + 1
        else:
            button = 4 if question.mappings[0] in family[:3] else 1
        player.push(button % 4 + 1, asked_s)  # a slip of the finger, which is corrected
        player.push(5 - button if number == slip else button, asked_s + 0.5)
        assert player.sees(asked_s + 1.9) == "answered"
        player.push(1, asked_s + 2.1)  # too late
    assert player.sees(43) == "payoff"
    assert list(remembered(pd.DataFrame(player.rows("answers"))).values()) == exploits


def test_press_in_the_rhythm_of_the_digits_answers_no_closing_question():
    player = Player(schedule="recurrent", trials=1)
    for time_s in (2.6, 4.025, 6.025):
        player.push(1, time_s)
    assert (player.sees(12), player.rows("answers")) == ("question", [])


def test_miss_looks_unlike_a_wrong_press():
    def words_after(button):
        player = Player()
        if button:
            player.push(button, 2.5)
        player.at(3.9)
        return [it.text for it in player.engine.task.scene().shapes if isinstance(it, Text)]

    assert (words_after(None), words_after(1)) == (["Too slow"], ["+"])


def test_agent_on_a_second_day_alone_plays_as_if_it_had_played_the_first():
    both, second = (
        rehearse(alone("tasksets", "probe", schedule="experiment-2", day=day).document()).tables[
            "trials"
        ]
        for day in ("both", 2)
    )
    assert second.button.tolist() == both.query("day == 2").button.tolist()


def test_response_times_run_from_the_light_to_the_boards_stamp(lab):
    """A jumper lights the photodiode at each digit, and the presses keep a beat of their own."""
    edges = taps(np.arange(0.1, 60, 0.173), button=2)
    lab.board("box", edges, "--jumper", "ttl=photodiode", "--drift-ppm", 60, truth="truth.csv")
    timing = "trials = 12\nperiod_s = 0.4\ndeadline_s = 0.25\nfeedback_s = 0.05\npayoff_s = 0"
    rig = '[boards.box]\nport = "box"\n[photodiode]\nboard = "box"\n'
    rig += '[[outputs]]\nboard = "box"\noutput = "ttl"\non = "trial_start"\nwidth_ms = 40\n'
    seat = '[[seats]]\nboard = "box"\nbutton = [0, 1, 2, 3]'
    assert (
        lab.session(f'task = "tasksets"\n[settings]\n{timing}\n{rig}{seat}', "--headless").finish()
        == 0
    )

    session = looprig.load(lab.folder / "s.mcap")
    trials = session.trials.query("onset_source == 'photodiode' and button == 3")
    assert len(trials) >= 8
    truth = lab.table("truth.csv").query("value == 1")
    lights_s, presses_s = (
        (truth.time_ns[truth.input == name].to_numpy() - session.header.started_ns) / 1e9
        for name in ("photodiode", "button2")
    )
    lights_s = lights_s[np.searchsorted(lights_s, trials.start_s)]
    presses_s = presses_s[np.abs(presses_s - trials.end_s.to_numpy(float)[:, None]).argmin(1)]
    true_s = presses_s - lights_s  # on a busy computer, a press can come before the jumper's light
    assert trials.anticipated.tolist() == (true_s < 0).tolist()
    assert trials.response_time_s.dropna().tolist() == pytest.approx(true_s[true_s >= 0], abs=1e-4)
