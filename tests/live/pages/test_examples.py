"""The three examples in real browsers, mixed with agents."""

import json
import re
import shutil
from urllib.parse import urlsplit

import numpy as np
import pytest

from tests.support.examples import copied
from tests.support.pages import (
    close,
    let_it_be_seen,
    open_console,
    open_page,
    open_phone,
    photograph,
    picture,
    recorded,
    shows,
)
from tests.support.processes import eventually

NASTY = '=1+1 <img src=x onerror="document.title=1">{seat}'
ARABIC = "مرحبا، كم ستعطي؟"


def start(lab, path):
    return lab.start("run", path.name, "--out", "s.mcap", "--web-port", 0)


def tap(page, label):
    """Later than a double tap would be."""
    page.wait_for_timeout(350)
    page.get_by_role("button", name=label, exact=True).tap()


def replay_without_files_and_export(lab, task):
    for path in lab.folder.iterdir():
        if path.suffix in (".xlsx", ".toml") or path.name == "figures":
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    lab.run("replay", "s.mcap", "--verify", "--task", task)
    lab.run("export", "s.mcap", "--to", "t")


def colour_at(page, x, y):
    """Of the canvas, at these shares of its width and height."""
    script = """([x, y]) => { const it = document.querySelector('.view canvas');
        return [...it.getContext('2d').getImageData(x * it.width, y * it.height, 1, 1).data] }"""
    return "#" + bytes(page.evaluate(script, [x, y])[:3]).hex()


def test_public_goods_on_phones_with_an_agent_and_a_sham(lab, browser):
    giver = 'agent = "public_goods:Giver"'
    seats = f'{{ phone = true, participant = "Ann" }}, {{ {giver}, sham = {{ phone = true }} }}'
    more = "seed = 1\nsettings = { rounds = 2 }\nmqtt = { events = true }"
    path = copied("public_goods", lab.folder, f"{seats}, {{ {giver}, count = 2 }}", more)
    session, heard = start(lab, path), ([], [], [])
    published = lab.subscribe(session.broker_port)
    console, _ = open_console(browser, session), open_page(browser, session.url, heard[2])
    phones = [open_phone(browser, console, heard[seat], seat) for seat in (0, 1)]
    shows(console, "on page 1 of 1")
    shows(phones[0], "Nobody else is told")
    photograph(phones[0], "goods-before")
    for phone in phones:
        tap(phone, "Next")
    shows(console, "2 of 2 people are ready")
    picture(session, lambda it: not it["missing"])
    console.click("#start")

    chat = phones[0].get_by_role("textbox", name="Chat")
    chat.fill(NASTY)
    picture(session, lambda it: it["phase"] == "play")
    phones[0].reload()
    eventually(lambda: chat.input_value() == NASTY)
    picture(session, lambda it: it["phase"] == "play")
    chat.press("Enter")
    shows(phones[1], NASTY)
    eventually(lambda: chat.input_value() == "")
    phones[1].get_by_role("textbox").fill(ARABIC)
    tap(phones[1], "Send")
    shows(phones[1], f"Seat 1: {ARABIC}")
    for round in (1, 2):
        for phone, gift in zip(phones, (10, 20), strict=True):
            shows(phone, f"Round {round}")
            assert phone.get_by_role("button", name="OK").is_disabled()
            phone.get_by_role("slider", name="How much").fill(str(gift * round))
            photograph(phone, f"goods-{gift}")
            tap(phone, "OK")
        photograph(console, "goods-console")

    for phone in phones:
        shows(phone, "How much did you trust")
        phone.get_by_role("slider").press("End")
        photograph(phone, "goods-trust")
        tap(phone, "OK")
    phones[0].get_by_role("textbox", name="How did you decide?").fill(f"{NASTY}\n{ARABIC}")
    photograph(phones[0], "goods-typed")
    tap(phones[0], "Send")
    tap(phones[1], "Skip")
    shows(phones[0], "The session is over")
    assert [phone.title() for phone in phones] == ["looprig"] * 2
    assert close(session) == 0

    s = recorded(lab)
    people = s.seat_answers.query("kind == 'human'")
    assert people.query("seat == 0").value.tolist() == [NASTY, 10, 20]
    assert people.query("seat == 1 and sham").value.tolist() == [ARABIC, 20, 40]
    assert s.questionnaire_answers.query("seat == 0").answer.tolist() == [
        None,
        7,
        f"{NASTY}\n{ARABIC}",
    ]
    secrets = s.gifts.groupby("seat").endowment.apply(set)
    for seat, messages in enumerate((*heard, [json.dumps(it) for it in published])):
        text = re.sub(
            r'"(probe|\w+_ns|seq|number|longest|size|width|height|x|y)": ?[\d.]+',
            "",
            "".join(messages),
        )
        numbers = {
            int(it)
            for it in re.findall(r"(?<![\w.#])\d+(?![\w.])", re.sub(r"with [\d.]+", "", text))
        }
        own = secrets[seat] if seat < 2 else set()
        assert numbers & set().union(*secrets) == own
        assert (ARABIC in text) == (seat == 1)
    assert "agent" not in "".join(heard[0] + heard[1] + heard[2])
    assert "onerror" not in json.dumps(published)

    # Each is paid for the game that they saw: in the sham seat, with their own gifts in the pot.
    given = s.gifts.pivot(index="attempt", columns="seat", values="given")
    had = s.gifts.groupby("seat").endowment.sum()
    seen = given.to_numpy().sum() - given[1].sum() + 60
    points = [had[0] - 30 + given.to_numpy().sum() / 2, had[1] - 60 + seen / 2]
    lab.run("pay", "s.mcap", "--out", "pay.csv").says("Ann")
    assert lab.table("pay.csv").score.tolist() == points
    assert lab.table("pay.csv").amount.tolist() == pytest.approx(
        5 + 0.002 * np.array(points), abs=0.0051
    )
    replay_without_files_and_export(lab, "public_goods:PublicGoods")
    assert f"'{NASTY}" in set(lab.table("t/seat_answers.csv").value)


def test_tracking_shows_each_player_only_their_own_axis(lab, browser):
    lab.board("left", [(n / 5, "y", 0.9) for n in range(1, 300)])
    path = copied("tracking", lab.folder)
    path.write_text("""task = "tracking:Tracking"
        settings = { trials = 2, trial_s = 30.0 }
        session = { lobby = false, stand_in = "tracking:Follower", on_dropout = "agent" }
        boards.left.port = "left"
        seats = [{ phone = true }, { board = "left", display = true }]""")
    session, heard = start(lab, path), ([], [])
    console, _ = open_console(browser, session), open_page(browser, session.url)
    phone, booth = (open_phone(browser, console, heard[seat], seat) for seat in (0, 1))
    picture(session, lambda it: it["phase"] == "play" and not it["missing"])
    eventually(lambda: colour_at(phone, 0.5, 0.5) == "#4db2ff")
    eventually(lambda: colour_at(booth, 0.5, 0.5) == "#8d97a9")  # its dot has gone up the track
    phone.tap("main div", position={"x": 250, "y": 60})
    photograph(phone, "tracking-phone")
    photograph(booth, "tracking-booth")
    for seat, axis in ((0, "y"), (1, "x")):
        scenes = [json.loads(it)["scene"] for it in heard[seat] if '"polygon"' in it]
        assert {scene["shapes"][2][axis] for scene in scenes} == {5}
    booth.close()
    picture(session, lambda it: it["seats"][1]["has_stand_in"])
    console.click("#end")
    assert close(session) == 0
    s = recorded(lab)
    assert s.seats.query("seat == 1").kind.tolist()[-1] == "agent"
    assert set(s.samples.query("kind == 'human'").seat) == {0, 1}
    replay_without_files_and_export(lab, "tracking:Tracking")


def test_pictures_from_a_workbook_with_sounds_and_german_words(lab, browser):
    (lab.folder / "secret.png").write_text("not the session's")
    path = copied("pictures", lab.folder, "{ key = ['D', 'J'] }", "seed = 2")
    session, heard = start(lab, path), []
    console = open_console(browser, session)
    screen = open_page(browser, session.url, heard)
    screen.evaluate("""() => { window.played = [];
        const start = AudioBufferSourceNode.prototype.start;
        AudioBufferSourceNode.prototype.start = function () {
            played.push(this.buffer.duration); return start.call(this) } }""")

    def fetched():
        urls = screen.evaluate("performance.getEntriesByType('resource').map((it) => it.name)")
        return [url for url in urls if "/media/" in url]

    shows(screen, "Sie sehen gleich")
    picture(session, lambda it: not it["missing"])
    photograph(screen, "pictures-before")
    shutil.rmtree(lab.folder / "figures")
    screen.get_by_role("button", name="Weiter").click()
    shows(screen, "Ist die Figur rund oder eckig?")
    assert len(set(fetched())) == 6
    eventually(lambda: recorded(lab).screens.has_sound.any())
    photograph(screen, "pictures-lobby")
    console.click("#start")
    for trial, how in enumerate(("d", "j", "rund", "eckig")):
        picture(session, lambda it: it["phase"] == "play")
        screen.get_by_role("button", name="eckig").wait_for()
        photograph(screen, f"pictures-{trial}")
        let_it_be_seen(screen)
        screen.get_by_role("button", name=how).click() if trial > 1 else screen.keyboard.press(how)
        screen.wait_for_function(f"() => played.length > {trial}")
        screen.get_by_role("button", name="eckig").wait_for(state="detached")
    shows(screen, "Vielen Dank")
    assert screen.evaluate("played") == pytest.approx([0.2] * 4, abs=0.001)
    assert len(fetched()) == 6
    assert not re.search("oval|ring|triangle|square", "".join(heard))

    address = urlsplit(fetched()[0])
    root = f"http://{address.netloc}/media"

    def status_of(url):
        return screen.evaluate("async (url) => (await fetch(url)).status", url)

    assert status_of(fetched()[0]) == 200
    assert status_of(f"{root}/{address.path[7:]}?token=wrong") == 403
    for name in ("secret.png", "..%2Fpictures.py", "trials.xlsx", "0" * 64 + ".png"):
        assert status_of(f"{root}/{name}?token=") == 404
    assert close(session) == 0

    replay_without_files_and_export(lab, "pictures:Pictures")
    trials, files = lab.table("t/trials.csv"), lab.table("t/task_files.csv")
    assert trials.chosen.tolist() == ["round", "angular"] * 2
    assert (set(trials.onset_source), trials.response_time_s.notna().all()) == ({"screen"}, True)
    assert dict(zip(files.name, files.archived, strict=True)) == {"trials.xlsx": 1} | dict.fromkeys(
        trials.picture, 0
    )


SHAPES = """
import dataclasses, numpy, looprig
from looprig import *

@dataclasses.dataclass
class Nothing:
    pass

class Shapes(Task):
    buttons, tables = ("press",), {"trials": Nothing, "outcomes": Nothing}
    def start(self): pass
    def state(self): return Nothing()
    def scene(self):
        ramp = numpy.tile(numpy.linspace(0, 1, 64), (8, 1))
        return Scene(20, 10, (
            Rectangle(10, 5, 4, 1, "#ff0000", rotation_deg=90),
            Circle(3, 5, 1, "#ffffff", opacity=0.5),
            Image(ramp, 16, 5, 4),
            Paragraph("שלום עולם!", 10, 8.5, 8, 0.5),
            Paragraph("这是一段很长的文字" * 6, 10, 1.2, 8, 0.5, height=1.5),
        ), "#000000", layout="degrees")
"""


def test_shapes_in_degrees_and_text_that_runs_from_the_right(lab, browser):
    lab.write("shapes.py", SHAPES)
    measured = "[screen]\nwidth_cm = 40\ndistance_cm = 57.29578"  # a degree is a centimetre: 25 px
    session = lab.session(f'task = "shapes:Shapes"\nseats = [{{ key = "A" }}]\n{measured}')
    size = {"width": 1000, "height": 500}
    screen = open_page(browser, session.url, viewport=size, screen=size)
    eventually(lambda: colour_at(screen, 0.5, 0.5) == "#ff0000")
    photograph(screen, "shapes")
    points = {(500, 297): "#ff0000", (500, 303): "#000000", (515, 250): "#000000"}
    assert {at: colour_at(screen, at[0] / 1000, at[1] / 500) for at in points} == points
    assert colour_at(screen, 0.325, 0.5) in ("#7f7f7f", "#808080")
    assert colour_at(screen, 0.61, 0.5) < "#30" < "#d0" < colour_at(screen, 0.69, 0.5)
    right = """it => { const range = new Range(); range.selectNodeContents(it);
        return range.getBoundingClientRect().right }"""
    assert screen.get_by_text("שלום").evaluate(right) == pytest.approx(600, abs=1)
    assert screen.get_by_text("这是").bounding_box()["height"] <= 38
