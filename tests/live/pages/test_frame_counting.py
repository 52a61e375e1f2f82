"""The screen's page in a real browser, whose clock, frames and host the test plays."""

from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from itertools import groupby, pairwise
from threading import Thread

import pytest

from tests.support.pages import open_page
from tests.support.processes import eventually

PAGES = files("looprig.live.web") / "pages"
STAND_INS = """
let [nowMs, callbacks] = [1000, []];
window.sent = [];
performance.now = () => nowMs;
window.requestAnimationFrame = (callback) => callbacks.push(callback);
window.WebSocket = class {
  static OPEN = 1;
  readyState = 1;
  constructor() { window.hear = (message) => this.onmessage({ data: JSON.stringify(message) }); }
  send(text) { sent.push(JSON.parse(text)); }
  close() {}
};
window.setInterval = () => {};
let beat = 0;
// For each refresh, the red of the middle and of the patch. The page runs at none of the `missed`.
window.refresh = async (hz, count, missed) => {
  const seen = [];
  for (let number = 0; number < count; number++) {
    const beatMs = 1000 + (++beat * 1000) / hz;
    nowMs = beatMs + (window.lateMs ?? 1);
    if (!missed.includes(number)) for (const callback of callbacks.splice(0)) callback(beatMs);
    await new Promise((resolve) => setTimeout(resolve));
    const canvas = document.querySelector("canvas");
    const context = canvas.getContext("2d", { alpha: false });
    const red = (x, y) => context.getImageData(x, y, 1, 1).data[0];
    seen.push([red(canvas.width / 2, canvas.height / 2), red(canvas.width - 5, canvas.height - 5)]);
  }
  return seen;
};
"""


def plain(red):
    scene = {"width": 1, "height": 1, "shapes": [], "tones": [], "layout": "fit"}
    return scene | {"background": f"rgb({red} 0 0)"}


def slide(red, flash="none", seconds=None, frames=None):
    return {"scene": plain(red), "seconds": seconds, "frames": frames, "flash": flash}


class Pages(SimpleHTTPRequestHandler):
    """The real files, with the stand-ins ahead of the page's own scripts."""

    def do_GET(self):
        if self.path.startswith("/pages/"):
            return super().do_GET()
        page = (PAGES / "screen.html").read_text()
        self.send_response(200)
        self.send_header("Content-Type", "text/html" if self.path == "/" else "application/json")
        self.end_headers()
        page = page.replace("<title>", f"<script>{STAND_INS}</script><title>")
        return self.wfile.write(page.encode() if self.path == "/" else b"{}")


@pytest.fixture
def open_screen(browser):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Pages, directory=PAGES.parent)) as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()
        yield partial(Screen, browser, f"http://127.0.0.1:{server.server_port}/")
        server.shutdown()


class Screen:
    def __init__(self, browser, url, hz):
        self.page = open_page(browser, url, viewport={"width": 200, "height": 200})
        self.hz, self.number = hz, 0
        eventually(lambda: self.page.evaluate("'hear' in window"))
        patch = {"corner": "bottom-right", "size_px": 20}
        self.hear({"type": "setup", "buttons": [], "sticks": [], "noise": 0, "patch": patch})
        self.draw().refresh(30)

    def hear(self, message):
        self.page.evaluate("(message) => hear(message)", message)

    def draw(self, key="", slides=None, first=0, waits=False, flashes=0):
        self.number += 1
        sequence = slides and {"slides": slides, "first": first, "waits": waits}
        draw = {"type": "scene", "number": self.number, "scene": plain(0), "flashes": flashes}
        self.hear(draw | {"status": "running", "key": key, "sequence": sequence})
        return self

    def refresh(self, count, missed=()):
        """The middle's reds and the patch's, each with its number of frames."""
        seen = self.page.evaluate("(all) => refresh(...all)", [self.hz, count, list(missed)])
        return [
            [(red, len([*run])) for red, run in groupby(reds)] for reds in zip(*seen, strict=True)
        ]

    def turns(self):
        """Each slide's number, and its frames: asked for, until the next report, and dropped."""
        turns = [it for it in self.page.evaluate("sent.splice(0)") if it["type"] == "turned"]
        return [
            (
                it["slide"],
                it["frames"],
                round((then["at_us"] - it["at_us"]) * self.hz / 1e6),
                then["dropped"],
            )
            for it, then in pairwise(turns)
        ]


@pytest.mark.parametrize(("hz", "frames"), [(60, 3), (75, 4), (144, 7), (240, 12)])
def test_seconds_become_whole_frames_and_the_patch_parts_slides_two_frames_apart(
    open_screen, hz, frames
):
    screen = open_screen(hz)
    slides = [slide(1, "mark", frames=2), slide(2, "onset", seconds=0.05), slide(3, frames=1)]
    middle, patch = screen.draw("a", slides, flashes=1).refresh(20)
    assert middle == [(1, 2), (2, frames), (3, 1), (0, 17 - frames)]
    assert patch == [(255, 1), (0, 1), (255, frames), (0, 18 - frames)]
    assert screen.turns() == [(0, 2, 2, 0), (1, frames, frames, 0), (2, 1, 1, 0)]


def test_stall_lengthens_one_slide_skips_none_and_is_reported(open_screen):
    screen = open_screen(60)
    slides = [slide(1, frames=3), slide(2, frames=2), slide(3, frames=6)]
    middle, _ = screen.draw("a", slides).refresh(20, missed=[2, 3, 4, 5, 10])
    assert middle == [(1, 6), (2, 2), (3, 6), (0, 6)]
    assert screen.turns() == [(0, 3, 6, 4), (1, 2, 2, 0), (2, 6, 6, 1)]


def test_slide_stays_until_the_one_that_replaces_it_can_come_up(open_screen):
    screen = open_screen(60)
    screen.draw("a", [slide(1)]).refresh(3)
    screen.page.evaluate("window.lateMs = 9")
    assert screen.draw("b", [slide(2)]).refresh(5)[0] == [(1, 3), (2, 2)]


def test_slides_are_cut_by_the_host_begin_anew_after_a_pause_and_finish_before_the_next(
    open_screen,
):
    screen = open_screen(60)
    slides = [slide(1, frames=2), slide(2, frames=5)]
    assert screen.draw("a", slides).refresh(4)[0] == [(1, 2), (2, 2)]
    assert screen.draw().refresh(3)[0] == [(0, 3)]
    assert screen.draw("a", slides, first=1).refresh(2)[0] == [(2, 2)]
    assert screen.draw("b", [slide(9, frames=1)], waits=True).refresh(6)[0] == [
        (2, 3),
        (9, 1),
        (0, 2),
    ]
    assert screen.draw("b").refresh(3)[0] == [(0, 3)]
    shown = [(number, frames) for number, _, frames, _ in screen.turns()]
    assert shown == [(0, 2), (1, 2), (None, 3), (1, 5), (2, 0), (0, 1)]
