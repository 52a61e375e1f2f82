"""A real browser's window on Xvfb, which has no scan-out, with a null sink for its sound."""

import os
import sys
from pathlib import Path

import pytest

from tests.support import parts
from tests.support.speaker import null_speaker
from tests.support.x_display import x_display

WIDTH, HEIGHT = 800, 600
_FIREFOX = """
user_pref("media.autoplay.default", 0);
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("termsofuse.bypassNotification", true);
user_pref("browser.aboutwelcome.enabled", false);
"""


class Booth:
    """The board `box` watches it."""

    def __init__(self, lab):
        self.lab, folder = lab, lab.folder
        self.env = os.environ | {"HOME": str(folder)}
        self.env |= lab.enter_context(x_display(WIDTH, HEIGHT, "-fbdir", folder, "-nocursor"))
        self.env |= lab.enter_context(null_speaker())
        board = Path(__file__).with_name("sensing_board.py")
        lab.spawn(sys.executable, board, "Xvfb_screen0", "speaker", env=self.env).says("Virtual")

    def open(self, url, browser="chromium"):
        profile = self.lab.folder / browser
        profile.mkdir(exist_ok=True)
        if browser == "firefox":
            (profile / "user.js").write_text(_FIREFOX)
            program = parts.find(["firefox-esr", "firefox"], "install the package firefox-esr")
            size = "--width", WIDTH, "--height", HEIGHT
            return self.lab.spawn(
                program, "--profile", profile, "--kiosk", *size, url, env=self.env
            )
        return self.lab.spawn(
            parts.chromium(),
            *(["--no-sandbox"] if os.geteuid() == 0 else []),
            *("--no-first-run", "--disable-background-networking", "--test-type"),
            *(f"--user-data-dir={profile}", "--autoplay-policy=no-user-gesture-required"),
            *("--window-position=0,0", f"--window-size={WIDTH},{HEIGHT}", f"--app={url}"),
            "--remote-debugging-port=0",
            env=self.env,
        )

    def truth_s(self, session, input, value=1):
        rows = self.lab.table("truth.csv").query("input == @input and value == @value")
        return (rows.time_ns.to_numpy() - session.header.started_ns) / 1e9

    def middle(self, session):
        """Each colour that the middle has had, with when it came and for how many frames."""
        rows = self.lab.table("middle.csv")
        rows["time_s"] = (rows.time_ns - session.header.started_ns) / 1e9
        return rows.assign(frames=(-60 * rows.time_s.diff(-1)).round())


@pytest.fixture
def booth(lab):
    return Booth(lab)
