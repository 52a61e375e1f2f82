"""Keys that are let go elsewhere, and timestamps that cannot be believed."""

import os
import subprocess

import pytest

from looprig.live.web.messages import Echo
from looprig.live.web.participants.page_clock import PageClock
from tests.support import parts
from tests.support.experiments import game
from tests.support.pages import open_page, picture, recorded
from tests.support.processes import eventually
from tests.support.x_display import x_display

MAZE = """task = "maze"
[settings]
ready_s = 0.2
[session]
on_dropout = "continue"
[[seats]]
key = ["ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight"]
"""
SAFARIS_GAMEPAD = """() => {
  self.pad = { index: 0, timestamp: 250000, axes: [0, 0], buttons: [{ pressed: false }] };
  navigator.getGamepads = () => [self.pad];
}"""
MS = 1_000_000


def edges(lab):
    return recorded(lab).inputs.query("kind == 'human'").value.tolist()


def test_key_that_is_let_go_in_another_window_does_not_stay_down(lab):
    """No automation here, since under that a page believes that it always has the focus."""
    environment = os.environ | lab.enter_context(x_display(1280, 720))

    def x(*words):
        command = [parts.xdotool(), *words]
        return subprocess.run(
            command, env=environment, capture_output=True, text=True
        ).stdout.split()

    def window(url, title, left):
        options = "--no-sandbox --no-first-run --disable-gpu --disable-background-networking"
        place = f"--window-position={left},0 --window-size=600,500"
        profile = f"--user-data-dir={lab.folder / title}"
        lab.spawn(
            parts.chromium(),
            *f"{options} {place}".split(),
            profile,
            f"--app={url}",
            env=environment,
        )
        return eventually(lambda: x("search", "--onlyvisible", "--name", f"^{title}$"))[0]

    session = lab.session(MAZE)
    screen = window(session.url, "looprig", 0)
    console = window(session.console_url, "looprig console", 640)
    x("windowfocus", screen)
    picture(session, lambda it: it["status"] == "running" and not it["missing"])
    x("keydown", "Left")
    eventually(lambda: edges(lab) == [1])
    x("windowfocus", console)
    picture(session, lambda it: it["missing"] == ["keyboard"])
    eventually(lambda: edges(lab) == [1, 0])
    x("keyup", "Left")
    x("windowfocus", screen)
    picture(session, lambda it: not it["missing"])
    x("key", "Left")
    eventually(lambda: len(edges(lab)) >= 4)
    assert session.interrupt() == 0
    assert edges(lab) == [1, 0, 1, 0]


def test_key_that_is_down_when_the_screen_reloads_is_released(lab, browser):
    session = lab.session(MAZE)
    screen = open_page(browser, session.url)
    session.says("has started")
    screen.keyboard.down("ArrowLeft")
    eventually(lambda: edges(lab) == [1])
    screen.reload()
    session.says("keyboard is back")
    assert session.interrupt() == 0
    assert edges(lab) == [1, 0]
    lab.run("replay", "s.mcap", "--verify")


def test_gamepad_whose_timestamps_are_on_another_clock_is_timed_rightly(lab, browser):
    session = lab.session(game("[[seats]]\ngamepad = 0\n", batches=99, step_px=1.0))
    screen = open_page(browser, session.url)
    screen.evaluate(SAFARIS_GAMEPAD)
    picture(session, lambda it: it["can_skip"])
    screen.evaluate("pad.buttons[0].pressed = true")
    eventually(lambda: edges(lab) == [1])
    assert session.interrupt() == 0
    (press,) = recorded(lab).inputs.query("seat == 0 and value == 1").itertuples()
    assert not press.late
    assert press.time_s == pytest.approx(press.applied_s, abs=0.25)


def synchronised():
    """A page whose clock is the host's, 2 ms away. It is now 100 s."""
    clock = PageClock(epoch=0)
    for sent_ms in range(98_000, 100_000, 100):
        probe, at_us = clock.prober.send(sent_ms * MS), 1000 * (sent_ms + 2)
        clock.take_echo(Echo(probe, at_us, at_us, True, []), (sent_ms + 4) * MS)
    return clock


@pytest.mark.parametrize("at_s", [0.25, 90, 98.5, 100.5, 350])
def test_stamp_that_its_arrival_does_not_bear_out_is_not_believed(at_s):
    assert synchronised().place(round(at_s * 1e6), 100_000 * MS) == (100_000 * MS, 100 * MS, None)


def test_stamp_just_before_its_arrival_is_believed():
    time_ns, error_ns, stamp = synchronised().place(99_950_000, 100_000 * MS)
    assert abs(time_ns - 99_950 * MS) <= error_ns < 5 * MS
    assert stamp.device_us == 99_950_000
