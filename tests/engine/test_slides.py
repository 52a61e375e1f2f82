"""What a task hears of its slides: from a screen, or from the clock."""

import numpy as np
import pytest

from looprig import Choice, InputError, Scene, Slide, Tone, to_ns
from looprig.engine.stage import TRIAL_END, TRIAL_START
from looprig.experiment.places.displays import check_slide
from looprig.live.web.participants.preflight import worst_fit
from looprig.offline.checks.foresight import foresee
from looprig.offline.replay import replay
from looprig.record.format.reader import Record
from tests.support.experiments import ByHand
from tests.support.rehearsal import Rehearsal
from tests.support.slides import MASKED, scripted, turn, word


def marks(steps):
    events = (event for step in steps for event in getattr(step, "events", ()))
    return [it for it in events if it.name not in (TRIAL_START, TRIAL_END)]


def watched(**options):
    """At the start of its first trial."""
    return Rehearsal(scripted(**options), is_headless=True).arrive("screen", "keyboard").wait(1)


def test_without_a_screen_slides_take_the_frames_of_60_hz():
    player = ByHand(scripted())
    stage = player.engine.stage
    for seconds, slide, onset_s in ((1.499, 0, None), (1.5, 1, None), (1.534, 2, 1.5 + 2 / 60)):
        player.at(seconds)
        assert (stage.slide, stage.onset_ns()) == (MASKED[slide], onset_s and to_ns(onset_s))
    player.at(2)
    assert (stage.slide, player.task.ended_ns) == (
        None,
        [pytest.approx(1e9 * (1 + 38 / 60), abs=1)],
    )
    assert [(it.name, it.at_ns) for it in marks(player.steps)] == [
        ("prime", to_ns(1.5)),
        ("target", to_ns(1.5 + 2 / 60)),
    ]


@pytest.mark.parametrize(
    ("seconds", "hz", "frames"),
    [(0.0167, 60, 1), (0.001, 60, 1), (0.05, 144, 7), (0.04, 59.94, 2), (0.5, 240, 120)],
)
def test_seconds_become_the_nearest_whole_frames(seconds, hz, frames):
    assert Slide(seconds=seconds).frames_at(hz) == frames


def test_with_a_screen_the_task_waits_for_its_word_and_the_record_replays(tmp_path):
    session = watched().wait(1)
    assert (session.engine.task.ended_ns, marks(session.record)) == ([], [])
    for slide in range(4):
        turn(session.wait(0.25), slide, ago_s=0.01)
    assert session.engine.task.ended_ns == [to_ns(3)]
    assert session.engine.stage.onset_ns() == to_ns(2.74)
    assert [it.at_ns for it in marks(session.record)] == [to_ns(1002.49), to_ns(1002.74)]
    turn(session, 3)  # a second window of the screen
    assert len(session.engine.task.ended_ns) == 1
    path = session.interrupt().save(tmp_path / "s.mcap")
    assert replay(Record(path), session.experiment.paradigm).difference is None


def test_end_that_is_reported_in_a_pause_waits_for_the_pause_to_end():
    session = turn(watched(), 0).give("pause")
    turn(session.wait(5), 3)
    assert session.engine.task.ended_ns == []
    assert session.give("resume").wait(0).engine.task.ended_ns == [to_ns(1)]


def test_onset_is_that_of_the_showing_after_a_pause():
    session = turn(watched().wait(0.5), 2).wait(0.05).give("pause").wait(3).give("resume")
    assert turn(session.wait(0.02), 2).engine.stage.onset_ns() == to_ns(1.57)


@pytest.mark.parametrize(
    ("slide", "message"),
    [(Slide(mark="tagret"), "did you mean 'target'"), (Slide(for_seats={5: word("")}), "0 to 0")],
)
def test_unknown_mark_or_seat_is_refused(slide, message):
    experiment = scripted()
    with pytest.raises(InputError, match=message):
        check_slide(slide, experiment.file, experiment.paradigm.task)


def test_clock_takes_over_from_a_screen_that_the_session_goes_on_without():
    session = turn(turn(watched(), 0).wait(0.5), 1)
    session.leave("screen").wait(1)
    assert session.engine.task.ended_ns == [pytest.approx(1e9 * (1.5 + 8 / 60), abs=2)]
    assert [it.name for it in marks(session.record)] == ["prime", "target"]


@pytest.mark.parametrize("how", ["press", "cancel"])
def test_slides_that_are_taken_off_only_mark_what_was_still_shown(how):
    session = turn(watched(), 0)
    task, key = session.engine.task, session.engine.task.shown.key
    session.tap(0) if how == "press" else task.shown.cancel()
    for slide in (1, 1, 3):
        turn(session, slide, key=key)
    assert (task.ended_ns, [it.name for it in marks(session.record)]) == ([], ["prime"])
    assert session.conductor.views.presentation_for(0) is None


def test_last_slide_without_a_duration_stays_and_then_is_called_as_it_comes_up():
    def script(self):
        slides = [MASKED[0], Slide(word("go"))]
        self.stage.present(slides, then=lambda: self.ended_ns.append(self.stage.now_ns))

    player = ByHand(scripted(script=script))
    player.at(3.9)
    assert (player.task.ended_ns, player.engine.stage.slide.scene) == ([to_ns(1.5)], word("go"))


def test_person_who_is_alone_at_a_phone_times_the_slides_by_it():
    experiment = scripted("[[seats]]\nphone = true", scene_for=lambda self, seat: word("own"))
    session = Rehearsal(experiment, is_headless=True).arrive("screen", "phone:0").wait(1)
    assert turn(session, 3).engine.task.ended_ns == []
    assert turn(session, 3, seat=0).engine.task.ended_ns == [to_ns(1)]


def test_sham_seats_copy_keeps_the_real_tasks_time():
    seats = '[[seats]]\nphone = true\n[[seats]]\nagent = "idle"\nsham = { phone = true }'
    experiment = scripted(seats, scene_for=lambda self, seat: word("own"))
    session = Rehearsal(experiment, is_headless=True).arrive("screen", "phone:0", "phone:1").wait(2)
    copy = session.conductor.views.shams.engine_of(1).task
    assert copy.ended_ns == []
    turn(session, 3)
    assert copy.ended_ns == session.engine.task.ended_ns == [to_ns(2)]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: [Slide(word("a"), seconds=1, frames=2)], "seconds or frames, and not both"),
        (lambda: [Slide(word("a"), seconds=0)], "to skip a slide, leave it out"),
        (lambda: [Slide(word("a"), seconds=np.nan)], "not nan"),
        (lambda: [Slide(word("a"), frames=1.5)], "a whole number of frames"),
        (lambda: [Slide(word("a")), MASKED[0]], "only the last slide may lack"),
        (lambda: [Slide("a", frames=1)], "a Scene or None, not a str"),
        (lambda: [Slide(word("a"), frames=1, onset="sound")], "needs a Sound or a Tone"),
        (lambda: [Slide(word("a", Tone("t", 1, 1, 1, -0.1)))], "put it in the slide before"),
        (lambda: [Slide(Scene.column(Choice("c", options=["a"])))], "Slide.None"),
        (lambda: [word("a")], "a list of Slide, not of Scene"),
        (lambda: MASKED[0], "a list of Slide, not a Slide"),
        (list, "1 to 10000 slides"),
    ],
)
def test_what_cannot_be_shown_is_refused_with_its_cause(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        scripted().engine().stage.present(make())


def test_lobby_knows_the_brief_durations_and_which_a_display_cannot_give():
    asked_s = foresee(scripted()).durations_s
    assert asked_s == {0.1}
    assert [worst_fit(asked_s | {0.0167}, hz) for hz in (60, 120, 75)] == [
        None,
        None,
        "cannot show 16.7 ms (it gives 13.3 ms)",
    ]
