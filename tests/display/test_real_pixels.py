"""The record against what a browser really put out. They print the figures of docs/timing.md."""

import json
import signal
import time

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from tests.display.sensing_board import DELAY_S
from tests.support.pages import recorded
from tests.support.processes import eventually

both_browsers = pytest.mark.parametrize("name", ["chromium", "firefox"])
TASK = """
from dataclasses import dataclass
from looprig import Rectangle, Scene, Settings, Slide, Task, Tone

class Plan(Settings):
    trials: int

@dataclass(frozen=True)
class Nothing:
    pass

def grey(level, *tones):
    return Scene(4, 3, (Rectangle(2, 1.5, 1, 1, f"rgb({level} {level} {level})"),), "#000", tones)

class Masked(Task):
    settings_type, buttons, events = Plan, ("press",), ("prime",)
    tables = {"trials": Nothing, "outcomes": Nothing}
    done = 0

    def start(self):
        wait_s = self.stage.random("gaps").uniform(0.25, 0.35) if self.done else 10
        is_over = self.done == self.settings.trials
        self.stage.after(wait_s, self.stage.finish if is_over else self.begin)

    def begin(self):
        self.stage.begin_trial(Nothing())
        tone = Tone("beep", 1000, 1000, 0.03, delay_s=0.025 * (self.done % 4))
        self.stage.present([
            Slide(grey(60), seconds=0.1),
            Slide(grey(120), frames=2, mark="prime"),
            Slide(grey(255, tone), frames=3, onset=True),
            Slide(grey(180), frames=1),
            Slide(grey(90), seconds=0.1),
        ], then=lambda: self.stage.after(0.5, self.end))

    def on_press(self, press):
        if self.stage.attempt is not None:
            self.end()

    def end(self):
        self.stage.end_trial(Nothing())
        self.done += 1
        self.start()

    def state(self):
        return Nothing()

    def scene(self):
        return grey(0)
"""
GREENS = np.array([60, 120, 255, 180, 90])
BOX = '[boards.box]\nport = "box"\n[[seats]]\nboard = "box"\nbutton = 0\n'
SENSORS = '[photodiode]\nboard = "box"\n[microphone]\nboard = "box"\n'


def start(lab, trials, more="", out="s.mcap"):
    lab.write("masked.py", TASK)
    settings = f"settings = {{ trials = {trials} }}"
    return lab.session(f'task = "masked:Masked"\n{settings}\n{more}{BOX}', out=out)


def spread(name, values_s):
    values_ms = 1000 * np.asarray(values_s, float)
    median, sd = np.median(values_ms), values_ms.std(ddof=1)
    print(f"{name}: median {median:.2f} ms, SD {sd:.2f}, {values_ms.min():.1f} to {values_ms.max():.1f}, of {len(values_ms)}")  # fmt: skip # noqa: E501
    return median, sd


def slides_and_pixels(booth, session):
    """In step with each other. A slide that one has and the other lacks fails."""
    slides = session.slides.dropna(subset="screen_s").sort_values("screen_s")
    pixels = booth.middle(session)
    pixels = pixels[(pixels.time_s > slides.screen_s.min() - 0.05) & pixels.green.isin(GREENS)]
    assert pixels.green.tolist() == GREENS[slides.slide].tolist()
    return slides.reset_index(), pixels.reset_index()


@both_browsers
def test_slides_sounds_and_response_times_without_any_sensor(lab, booth, name):
    running = start(lab, 100)
    booth.open(running.url, name)
    assert running.finish() == 0
    session = recorded(lab)
    slides, pixels = slides_and_pixels(booth, session)
    whole = ~slides.cut
    exact = (pixels.frames == slides.frames_asked)[whole]
    print(f"exact: {exact.sum()} of {len(exact)}")
    light_ms, light_sd = spread("pixel less onset", pixels.time_s - slides.onset_s)
    response_ms, response_sd = spread(
        "response time less the delay", session.trials.response_time_s - DELAY_S
    )
    sounds, heard_s = session.sound_onsets, booth.truth_s(session, "microphone")
    assert len(sounds) == len(heard_s) == 100
    _, sound_sd = spread("sound less onset", heard_s - sounds.onset_s)
    targets = slides.query("slide == 2").onset_s.to_numpy()
    _, plan_sd = spread("sound's onset less the plan", sounds.onset_s - targets - sounds.delay_s)
    assert exact.mean() >= 0.99
    assert max(light_sd, response_sd) <= 1
    assert response_ms == pytest.approx(light_ms, abs=0.5)
    assert max(sound_sd, plan_sd) <= 3


@both_browsers
def test_sensors_tell_apart_slides_that_are_two_frames_apart(lab, booth, name):
    running = start(lab, 60, SENSORS)
    booth.open(running.url, name)
    assert running.finish() == 0
    session = recorded(lab)
    slides, pixels = slides_and_pixels(booth, session)
    marked = slides.slide.isin([1, 2])
    assert set(slides.onset_source[marked]) == {"photodiode"}
    assert set(slides.onset_source[~marked]) == {"screen+lag"}
    # The sensor sees the corner, which Xvfb may draw a moment after the middle.
    lit_s = booth.truth_s(session, "photodiode")
    errors_s = [np.abs(lit_s - onset_s).min() for onset_s in slides.onset_s[marked]]
    assert max(errors_s) <= 0.0002
    assert np.abs(pixels.time_s - slides.onset_s)[marked].max() < 0.5 / 60
    median, sd = spread("response time less the delay", session.trials.response_time_s - DELAY_S)
    assert max(abs(median), sd) <= 1
    heard_s = booth.truth_s(session, "microphone")
    assert session.sound_onsets.microphone_s.tolist() == pytest.approx(heard_s, abs=0.001)


STALLS = """() => {
    let seed = 7;
    const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
    const block = () => { for (const end = performance.now() + 20 + 130 * random(); performance.now() < end;); };
    const again = () => setTimeout(() => {
        random() < 0.5 ? block() : requestAnimationFrame(() => setTimeout(block));
        again();
    }, 200 + 500 * random());
    again();
}"""  # noqa: E501


@pytest.mark.parametrize("stalled", ["page", "host"])
def test_record_says_what_the_pixels_say_through_stalls(lab, booth, stalled):
    running = start(lab, 60)
    chromium = booth.open(running.url)
    running.says("has started")
    time.sleep(8)
    if stalled == "page":
        with sync_playwright() as playwright:
            address = chromium.says("DevTools listening").split()[-1]
            playwright.chromium.connect_over_cdp(address).contexts[0].pages[0].evaluate(STALLS)
    random = np.random.default_rng(3)
    while stalled == "host" and running.poll() is None:
        running.send_signal(signal.SIGSTOP)
        time.sleep(random.choice([0.05, 0.15, 0.4, 1.2]))
        running.send_signal(signal.SIGCONT)
        time.sleep(random.uniform(0.3, 1.5))
    assert running.finish() == 0
    session = recorded(lab)
    slides, pixels = slides_and_pixels(booth, session)
    wrong = (pixels.frames != slides.frames_asked) & ~slides.cut
    agree = pixels.frames == slides.frames_shown
    lags_s = pixels.time_s - slides.onset_s
    spread("pixel less onset", lags_s)
    print(f"{wrong.sum()} of a wrong length; the record is right for {agree.sum()} of {len(agree)}")
    flagged = set(session.trials.query("dropped_frames > 0").attempt)
    assert set(slides.attempt[wrong]) <= flagged
    assert wrong.sum() > 10 if stalled == "page" else session.trials.paused.any()
    assert agree.mean() >= 0.99


def test_bench_measures_the_lags_and_a_later_session_applies_them(lab, booth):
    lab.write(
        "rig.toml",
        f'task = "rotation"\n{SENSORS}[boards.box]\nport = "box"\n[[seats]]\nmouse = true',
    )
    options = "--flashes", 100, "--store", "--json", "--web-port", 0, "--report", "display.html"
    bench = lab.start("bench", "display", "rig.toml", *options)
    chromium = booth.open(bench.url)

    def begins():
        for action in (("mousemove", 100, 400, "click", 1), ("key", "space")):
            lab.spawn("xdotool", *action, env=booth.env).finish()
            time.sleep(2)
        return (lab.table("truth.csv").input == "microphone").sum() > 2

    eventually(begins)
    assert bench.finish() == 0, bench.err
    result = json.loads("".join(bench.out))
    print(result["headline"])
    assert result["figures"]["flashes_exact"] >= 99

    chromium.end()
    running = start(lab, 40)
    booth.open(running.url)
    assert running.finish() == 0
    session = recorded(lab)
    assert set(session.trials.onset_source) == {"screen+lag"}
    median, sd = spread("response time less the delay", session.trials.response_time_s - DELAY_S)
    assert max(abs(median), sd) <= 1
    heard_s = booth.truth_s(session, "microphone")[-40:]
    assert abs(spread("sound less onset", heard_s - session.sound_onsets.onset_s)[0]) <= 3
