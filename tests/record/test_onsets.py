"""Onsets and response times, from what screens and sensors have told."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

import looprig
from looprig import InputError, Slide, Tone, to_ns
from looprig.engine.inputs import Frame, Signal, Sounded, Stamp
from looprig.live.stored_lags import path_of, store_lags, stored_lags
from looprig.record.format.entries import Attached
from looprig.record.format.lags import Lags
from looprig.record.tables.timing.sensors import rises_of, sensed
from looprig.wire.clock import Precision
from tests.support.rehearsal import Rehearsal
from tests.support.slides import scripted, turn, word

NAN = np.nan
STAMP = Stamp("nobody's", 0, 0)
BOX = '[boards.box]\nport = "box"\n'
LAGS = Lags(0.012, 0.03, "2027-01-01", 1920, 1080, 59.95, "Firefox")


@pytest.mark.parametrize(
    ("told_s", "lights_s", "expected_s"),
    [
        ([1, 1.06, 1.4], [1.03, 1.43], [1.03, NAN, 1.43]),
        ([1, 1.3], [1.33], [NAN, 1.33]),
        ([1], [0.5, 1.03, 1.2], [1.03]),
        ([1], [1.6], [NAN]),
        ([], [1], []),
        ([1, 1.033, 1.067], [1.07, 1.104, 1.137], [1.07, 1.104, 1.137]),
        ([1, 1.033, 2, 3], [1.053, 2.02, 3.02], [NAN, 1.053, 2.02, 3.02]),
        ([1, 2, 3, 3.033], [1.02, 2.02, 3.037, 3.07], [1.02, 2.02, 3.037, 3.07]),
    ],
    ids=[
        *("a shared flash", "a missed flash", "stray light", "too late", "no event"),
        *("a lag beyond their distance", "a burst's first is missed", "a burst is a frame late"),
    ],
)
def test_light_goes_to_the_flash_that_caused_it(told_s, lights_s, expected_s):
    told_s = np.array(told_s, float)
    found_s = sensed(told_s - 0.025, told_s, np.array(lights_s, float), tolerance_s=0.008)
    assert list(found_s) == pytest.approx(expected_s, nan_ok=True)


def test_flicker_of_a_colour_wheel_is_one_flash():
    times_s = [1, 1.002, 1.0083, 1.0103, 1.0333, 1.0353]
    edges = pd.DataFrame({"time_s": times_s, "value": [1, 0] * 3})
    assert list(rises_of(edges, quiet_s=1 / 120)) == [1, 1.0333]


def started(experiment, *sources):
    """At the start of its first trial, one second into the session."""
    return Rehearsal(experiment, is_headless=True).arrive("screen").arrive(*sources).wait(1)


def show(session, seat=None, late_s=0, dropped=0):
    """The masked sequence up to its target, which comes 0.55 s after the call."""
    for slide, wait_s, frames in ((0, 1 / 60, 30), (1, 0.5, 2), (2, 2 / 60, 6)):
        turn(session.wait(wait_s), slide, seat, -late_s, frames, dropped * (slide == 2))
    return session


def sense(session, input, after_s):
    for value, more_s in ((1, 0), (0, 0.01)):
        time_ns = session.now_ns + to_ns(after_s + more_s)
        session.conductor.apply(
            session.now_ns, Signal(input, value, "board:box", time_ns, 0, STAMP)
        )


def test_slides_say_what_was_asked_and_shown_and_a_dropped_frame_flags_its_trial():
    session = show(started(scripted()), dropped=1)
    turn(session.wait(0.1), 3).wait(0.2).tap(0)
    turn(session.wait(1), 0, frames=30).wait(0.1).tap(0)
    tables = turn(session, None).tables()
    slides, trials = tables["slides"], tables["trials"]
    assert slides.frames_asked.tolist() == [30, 2, 6] * 2
    assert slides.frames_shown.tolist() == [30, 2, 6, 6, 0, 0]
    assert slides.cut.tolist() == [False] * 3 + [True, False, False]
    assert list(slides.onset_s) == pytest.approx(
        [1 + 1 / 60, 1.5 + 1 / 60, 1.55, 2.85, NAN, NAN], nan_ok=True
    )
    assert slides.offset_s[2] == pytest.approx(1.65)
    assert trials.dropped_frames.tolist() == [1, 0]
    assert trials.onset_source.tolist() == ["screen", "unseen"]
    assert trials.anticipated.tolist() == [False, True]
    assert list(trials.response_time_s) == pytest.approx([0.3, NAN], nan_ok=True)
    assert tables["events"].query("event == 'target'").screen_s.tolist() == pytest.approx([1.55])


def test_without_a_screen_no_slide_has_an_onset_and_response_times_are_nominal():
    session = (
        Rehearsal(scripted("[[seats]]\ngamepad = 0"), is_headless=True).arrive().wait(2).tap(0)
    )
    tables = session.tables()
    assert tables["slides"].onset_s.isna().all()
    (trial,) = tables["trials"].itertuples()
    assert (trial.onset_source, trial.response_time_s) == ("nominal", pytest.approx(0.5 - 2 / 60))


@pytest.mark.parametrize(("pauses_first", "expected_s"), [(True, 0.3), (False, NAN)])
def test_only_a_pause_after_the_onset_takes_the_response_time(pauses_first, expected_s):
    session = started(scripted())
    if pauses_first:
        show(session.give("pause").wait(5).give("resume"))
    else:
        turn(show(session).give("pause").wait(5).give("resume"), 2)
    tables = session.wait(0.3).tap(0).tables()
    times_s = [tables[name].response_time_s[0] for name in ("trials", "inputs")]
    assert (times_s, tables["trials"].paused[0]) == (
        pytest.approx([expected_s] * 2, nan_ok=True),
        True,
    )


def test_redaction_keeps_the_response_times_of_the_others(cli):
    seats = "".join(
        f'[[seats]]\ngamepad = {n}\ndisplay = true\nparticipant = "p{n}"\n' for n in (0, 1)
    )
    session = show(started(scripted(seats)))
    turn(turn(session.wait(0.04), 2, seat=0), 2, seat=1).wait(0.3).tap(0).interrupt().save(
        Path("s.mcap")
    )
    cli("redact", "s.mcap", "--participant", "p1", "--out", "r.mcap")
    redacted = looprig.load("r.mcap")
    assert redacted.trials.response_time_s.tolist() == pytest.approx([0.3])
    assert set(redacted.slides.display.dropna()) == {0}


def test_redaction_gives_no_event_the_time_of_a_later_onsets_frame(cli):
    def script(self):
        self.stage.after(0.1, lambda: self.stage.mark("cue"))
        self.stage.after(0.2, lambda: self.stage.mark("target", onset=True))

    seats = "".join(f'[[seats]]\ngamepad = {n}\nparticipant = "p{n}"\n' for n in (0, 1))
    session = started(scripted(seats, script=script))
    for is_onset in (False, True):
        now_ns = session.wait(0.1).now_ns
        frame = Frame(1, now_ns, now_ns + to_ns(0.02), 0, STAMP, None, now_ns if is_onset else None)
        session.conductor.apply(now_ns, frame)
    session.interrupt().save(Path("s.mcap"))
    cli("redact", "s.mcap", "--participant", "p1", "--out", "r.mcap")
    whole, redacted = (looprig.load(f"{it}.mcap").events.set_index("event").screen_s for it in "sr")
    assert whole["cue"] < whole["target"] == redacted["target"]
    assert np.isnan(redacted["cue"])


def test_each_seats_response_runs_from_its_own_screen():
    seats = "[[seats]]\ngamepad = 0\n[[seats]]\ngamepad = 1\ndisplay = true"

    def on_press(self, press):
        if press.seat == 1:
            self.on_skip()

    session = show(started(scripted(seats, on_press=on_press)))
    turn(session.wait(0.04), 2, seat=1).wait(0.2).tap(0).wait(0.1).tap(1)
    tables = session.tables()
    presses = tables["inputs"].query("value == 1")
    assert presses.response_time_s.tolist() == pytest.approx([0.24, 0.3])
    assert tables["trials"].response_time_s.tolist() == pytest.approx([0.3])
    assert tables["slides"].query("slide == 2").display.tolist() == [pd.NA, 1]


def test_response_time_runs_from_the_light_of_a_marked_event_and_not_from_the_trials_start():
    def script(self):
        self.stage.after(0.4, lambda: self.stage.mark("target", onset=True))

    more = BOX + '[photodiode]\nboard = "box"\non = "target"'
    session = started(scripted(more=more, script=script))
    for is_shown in (True, False):
        marked_ns = session.wait(0.4).now_ns
        frame = Frame(
            1, marked_ns, marked_ns + to_ns(0.02), 0, STAMP, None, marked_ns if is_shown else None
        )
        session.conductor.apply(marked_ns, frame)
        sense(session, "photodiode", 0.035)
        session.wait(0.3).tap(0).wait(1)
    trials = session.tables()["trials"][:2]
    assert trials.onset_source.tolist() == ["photodiode", "unseen"]
    assert list(trials.response_time_s) == pytest.approx([0.265, NAN], nan_ok=True)


def test_response_time_can_run_from_a_sound_that_a_microphone_times():
    def script(self):
        self.stage.present([Slide(word("", Tone("go", 440, 440, 0.1, 0.2)), onset="sound")])

    session = started(scripted(more=BOX + '[microphone]\nboard = "box"', script=script))
    for is_heard in (True, False):
        key = turn(session, 0).wait(0.2).engine.stage.projector.presentation.key
        session.conductor.apply(
            session.now_ns, Sounded(None, "go", (key, 0), 0.2, 0.02, 0, None, session.now_ns)
        )
        if is_heard:
            sense(session, "microphone", 0.03)
        session.wait(0.25).tap(0).wait(1)
    tables = session.tables()
    assert tables["sound_onsets"].attempt.tolist() == [0, 1]
    assert tables["trials"].onset_source.tolist() == ["microphone", "speaker+lag", "unseen"]
    assert tables["trials"].response_time_s[:2].tolist() == pytest.approx([0.22, 0.22])


@pytest.mark.parametrize(
    ("change", "source", "expected_s"),
    [
        ({}, "screen+lag", 0.288),
        ({"refresh_hz": 144}, "screen", 0.3),
        ({"browser": "Chrome/1"}, "screen", 0.3),
    ],
)
def test_stored_lag_is_applied_only_to_the_display_that_it_was_measured_on(
    change, source, expected_s
):
    session = started(scripted())
    session.record.header = replace(session.record.header, lags=LAGS)
    facts = {"width_px": 1920, "height_px": 1080, "refresh_hz": 60.01, "browser": "Firefox/153"}
    session.record.write(Attached(session.now_ns, "page", 0, Precision(), facts | change))
    (trial,) = show(session).wait(0.3).tap(0).tables()["trials"].itertuples()
    assert (trial.onset_source, trial.response_time_s) == (source, pytest.approx(expected_s))


def test_stored_lags_open_are_replaced_and_are_refused_when_damaged():
    assert stored_lags("rig") is None
    store_lags("rig", replace(LAGS, light_s=0.5))
    store_lags("rig", LAGS)
    assert stored_lags("rig") == LAGS
    shutil.copy(Path(__file__).with_name("formats") / "lags-1.json", path_of("booth"))
    assert stored_lags("booth") == LAGS
    path_of("rig").write_text('{"format": 1, "lags": {"light_s": 12}}')
    with pytest.raises(InputError, match=r"holds no lags of a rig .*delete it"):
        stored_lags("rig")
