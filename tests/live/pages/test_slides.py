"""Slides in whole sessions, with a real browser. `make test-display` checks their times."""

import json

import looprig
from tests.support.examples import copied
from tests.support.pages import close, open_console, open_page, photograph, picture, recorded, shows
from tests.support.processes import eventually

STALL = "() => { for (const end = performance.now() + 80; performance.now() < end;); }"
WEBKITS_AUDIO_CLOCK = """() => {
  AudioContext.prototype.getOutputTimestamp = function () {
    return { contextTime: this.currentTime, performanceTime: 2 * performance.now() };
  };
}"""
BRIEF = """
from dataclasses import dataclass
from looprig import Scene, Task, Text

@dataclass(frozen=True)
class Nothing:
    pass

class Brief(Task):
    buttons, events, text, done = ("press",), ("flash",), "+", 0
    tables = {"trials": Nothing, "outcomes": Nothing}

    def start(self):
        self.stage.after(0.4, self.begin if self.done < 6 else self.stage.finish)

    def begin(self):
        self.stage.begin_trial(Nothing())
        self.text = "flash"
        self.stage.mark("flash", onset=True)
        self.stage.after(0.8 if self.done % 2 else 1e-6, self.end)

    def end(self):
        self.text, self.done = "mask", self.done + 1
        self.stage.end_trial(Nothing())
        self.start()

    def state(self):
        return Nothing()

    def scene(self):
        return Scene(16, 9, (Text(8, 4, self.text, 1),))
"""


def test_stop_signal_runs_live_through_a_stall_and_a_reload_and_replays(lab, browser):
    more = "seed = 4\nsettings = { trials = 8 }"
    path = copied("stop_signal", lab.folder, "{ key = ['F', 'J'] }", more)
    code = path.with_suffix(".py")
    code.write_text(code.read_text().replace("seconds=0.1)", "seconds=0.04)"))
    session = lab.start("run", path, "--out", "s.mcap", "--web-port", 0)
    console, screen = open_console(browser, session), open_page(browser, session.url)
    shows(console, "cannot show 40 ms (it gives")
    screen.click("body")
    picture(session, lambda it: not it["missing"])
    photograph(console, "slides-lobby")
    console.click("#start")
    screen.bring_to_front()

    def has_dropped_frames():
        screen.evaluate(STALL)
        screen.wait_for_timeout(200)
        return "dropped frames" in console.inner_text("body")

    eventually(has_dropped_frames)
    photograph(console, "slides-dropped")
    screen.reload()
    screen.click("body")
    eventually(lambda: recorded(lab).trials.completed.sum() >= 3)
    while picture(session)["phase"] != "review":
        screen.keyboard.press("f")
        screen.wait_for_timeout(700)
    assert close(session) == 0

    lab.run("replay", "s.mcap", "--task", "stop_signal:StopSignal")
    done = looprig.load(lab.folder / "s.mcap")
    trials, slides = done.trials, done.slides
    assert (len(trials), trials.dropped_frames.any()) == (8, True)
    primes = slides.query("mark == 'prime'").dropna(subset="onset_s")
    assert (set(primes.attempt), set(primes.frames_asked)) == (set(range(8)), {2})
    assert (primes.frames_shown[~primes.cut].dropna() >= 2).all()
    pressed = trials[trials.pressed.notna() & ~trials.paused]
    targets_s = slides.query("is_onset").groupby("attempt").onset_s.max()
    assert len(pressed)
    assert (pressed.onset_s == pressed.attempt.map(targets_s)).all()
    stops = trials.dropna(subset="stop_delay_s")
    assert set(done.sound_onsets.attempt) <= set(stops.attempt)


def test_scene_that_went_before_a_frame_showed_it_has_no_onset(lab, browser):
    lab.write("brief.py", BRIEF)
    session = lab.session('task = "brief:Brief"\n[[seats]]\nkey = "Space"')
    open_page(browser, session.url)
    assert session.finish() == 0
    assert recorded(lab).trials.onset_source.tolist() == ["unseen", "screen"] * 3


def test_bench_without_sensors_gives_the_browsers_word_and_stores_nothing(lab, browser):
    lab.run("bench", "display", "--store", status=2).says("needs a FILE with [photodiode]")
    bench = lab.start(
        "bench", "display", "--flashes", 8, "--web-port", 0, "--json", "--report", "r.html"
    )
    screen = open_page(browser, bench.url)
    bench.says("has started")
    screen.evaluate(WEBKITS_AUDIO_CLOCK)  # with which no flash may wait for its beep
    screen.keyboard.press("Space")
    assert bench.finish() == 0
    result = json.loads("".join(bench.out))
    assert "of 8 flashes lasted the frames asked for, by the browser's word" in result["headline"]
    assert "light was not measured; sound was not measured" in (lab.folder / "r.html").read_text()
