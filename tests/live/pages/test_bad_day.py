"""The console, the screen and phones in a browser, on a day when things go wrong."""

import signal
from urllib.parse import urlsplit

import pytest

from looprig.system.claims import is_claimed
from looprig.system.network import free_port
from tests.support.experiments import KEY_SEAT, game, phones
from tests.support.pages import (
    command,
    expect,
    go_on,
    open_console,
    open_page,
    open_phone,
    photograph,
    picture,
    recorded,
    sees,
    shows,
)
from tests.support.processes import eventually
from tests.support.relay import Relay

LONG = {"batches": 99, "step_px": 1.0}
LOBBY = "[session]\nlobby = true\n"
SHAM = '[[seats]]\nagent = "thompson"\nsham = { phone = true }\n'
SPARE = '[boards.spare]\nport = "spare"\nspare = true\n'
CLOSING = """[closing]
option_s = 1
questions = [{ text = "How many of the players were models?", options = ["none", "some"] }]
debriefing = "{agents} of the players were models. We could not tell you so before."
consent = "May we use your data?"
"""
FRAIL = """from dataclasses import dataclass
import looprig

@dataclass(frozen=True)
class Nothing:
    pass

class Frail(looprig.Task):
    seat_counts, buttons, lives = range(1, 2), ("press",), 1
    tables = {"trials": Nothing, "outcomes": Nothing}

    def start(self):
        self.stage.begin_trial(Nothing())

    def on_press(self, press):
        self.lives = 0

    def state(self):
        return Nothing()

    def scene(self):
        return looprig.Scene(9 / self.lives, 9, ())
"""


def health(console, name):
    return console.locator("#health tr", has=console.get_by_text(name, exact=True))


def test_assistant_runs_a_covert_session_through_every_phase(lab, browser):
    more = f"{LOBBY}practice_trials = 1\n{CLOSING}"
    session, heard, told = lab.session(game(phones("Ann") + SHAM, 2, more=more, **LONG)), [], []
    console = open_console(browser, session)

    def look(phase, headline):
        expect(console.locator("#status")).to_contain_text(headline)
        for name, page in (("console", console), ("screen", screen), ("phone", ann)):
            photograph(page, f"{phase}-{name}")

    # With only the console open, all that is needed has a row and a cure.
    for name in ("screen", "phone:0", "phone:1"):
        expect(health(console, name).locator(".cure")).not_to_be_empty()
    photograph(console, "alone-console")
    codes = open_page(browser, console.get_attribute("#codes", "href"), told)
    expect(codes.locator("a")).to_have_text(["Seat 0", "Seat 1"])
    screen = open_page(browser, session.url, heard)
    ann, sham = (open_phone(browser, console, told, number) for number in (0, 1))
    expect(codes.locator("a.taken")).to_have_count(2)
    photograph(codes, "lobby-codes")
    expect(health(console, "phone:1")).not_to_contain_text("not connected")
    for number, phone in enumerate((ann, sham)):
        expect(phone.locator("h1")).to_have_text(f"Seat {number}")
        phone.evaluate(
            "() => { document.querySelector('.tick').animate = () => (self.ticked = 1); }"
        )
        phone.tap("main div")
        phone.wait_for_function("() => self.ticked")
    look("lobby", "2 of 2 people are ready")
    console.click("#start")
    look("practice", "Practice.")
    console.click("#skip")
    look("break", "Paused for a break.")
    console.click("#resume")
    look("play", "Running.")

    picture(session, lambda it: it["can_skip"])
    address = sham.url
    sham.goto("about:blank")
    look("pause", "Waiting for phone:1")
    health(console, "phone:1").get_by_text("Go on without").dblclick(delay=300)
    expect(console.locator("#status")).to_have_text("Running.")
    sham.goto(address)
    expect(health(console, "phone:1")).to_contain_text("it is connected")
    health(console, "phone:1").get_by_text("Wait for it").click()

    console.click("#end")
    sees(screen, heard, "Please answer on your own screen.")
    ann.get_by_role("button", name="none").tap()
    sham.goto("about:blank")
    expect(console.locator("#seats .state").nth(1)).to_contain_text("its page is closed")
    look("questions", "Question 1 of 1.")
    assert not [word for word in ("agent", "sham", "thompson") if word in "".join(told + heard)]
    console.locator("select.answer").nth(1).select_option("some")
    asked = []
    console.on("dialog", lambda dialog: asked.append(dialog.message))
    console.locator("[value=answer]").nth(1).click()
    look("debriefing", "Debriefing.")
    expect(console.locator("#next-step")).to_contain_text("It waits for you")
    ann.get_by_text("were models").tap()
    tapped_s = picture(session)["now_s"]
    picture(session, lambda it: it["now_s"] > tapped_s + 1)
    console.dblclick("#next")
    look("consent", "Consent.")
    ann.get_by_role("button", name="yes").tap()
    expect(ann.get_by_role("button", name="yes")).to_have_attribute("aria-pressed", "true")
    go_on(console, "#next")

    expect(console.locator("#quality")).to_contain_text("Trials with a pause1")
    console.locator("input.code").nth(1).fill("Bo")
    console.fill("#note", "after the end")
    console.press("#note", "Enter")
    expect(console.locator("li.note")).to_contain_text("after the end")
    assert recorded(lab).notes.text.tolist() == ["after the end"]
    look("review", "Review.")
    console.locator("input.code").nth(1).fill("Ann")
    console.locator("input.code").nth(1).press("Enter")
    shows(console, "To swap two codes")
    go_on(console, "#close")
    assert session.finish() == 0
    assert "has not been saved" in asked[0]
    assert "Consent is missing" in asked[0]
    look("closed", "The session is closed.")

    s = recorded(lab)
    assert s.closing_answers.answer.tolist() == ["none", "some"]
    assert s.participants.participant.tolist() == ["Ann", "Bo"]
    assert s.participants.consent.fillna("").tolist() == ["yes", ""]
    assert list(dict.fromkeys(s.session_phases.phase)) == [
        "lobby", "practice", "break", "play", "pause",
        "questions", "debriefing", "consent", "review", "closed",
    ]  # fmt: skip


def test_crash_and_resumption_as_the_pages_tell_them(lab, browser):
    lab.board("spare")
    text, port = game(KEY_SEAT + phones("Ann") + SPARE, 2, more=LOBBY, **LONG), free_port()
    session, heard = lab.session(text, "--web-port", port), []
    console, screen = open_console(browser, session), open_page(browser, session.url, heard)
    phone = open_phone(browser, console)

    # An arrow key in the list only chooses, and a move can be taken back.
    seat = console.locator("#seats tr").first
    seat.locator("select.spare").press("ArrowDown")
    expect(seat.locator("[value=bind]")).to_be_visible()
    assert picture(session)["seats"][0]["controller"] == "keyboard Space"
    for button, controller in (("bind", "board:spare button0"), ("unbind", "keyboard Space")):
        seat.locator(f"[value={button}]").click()
        expect(seat.locator(".controller")).to_have_text(controller)
    assert not command(session, "bind", seat=1, text="spare button2")
    shows(phone, "Your seat has been moved")
    assert not command(session, "unbind", seat=1)
    expect(phone.locator("main div")).to_be_visible()
    assert not command(session, "bind", seat=0, text="spare button1")
    console.click("#start")
    picture(session, lambda it: it["can_skip"])
    console.fill("#note", "before")
    console.press("#note", "Enter")
    expect(console.locator("li.note")).to_contain_text("before")

    session.send_signal(signal.SIGSTOP)
    console.fill("#note", "too late")
    console.press("#note", "Enter")
    shows(console, "may not have been done or saved")
    session.kill()
    expect(console.locator("#next-step")).to_contain_text("--resume")
    assert console.input_value("#note") == "too late"
    photograph(console, "lost-console"), photograph(phone, "lost-phone")

    eventually(lambda: not is_claimed(lab.folder / "s.mcap"))
    again = lab.session(text, "--web-port", port, "--resume", "s.mcap", out="again.mcap")
    shows(console, "This console was for an earlier session.")
    shows(phone, "This link is from an earlier session.")
    sees(screen, heard, "The session continues")
    console.goto(again.console_url)
    shows(console, "This continues an earlier session.")
    expect(console.locator("li.note")).to_have_text(["earlierbefore"])
    expect(seat.locator(".controller")).to_have_text("board:spare button1")
    photograph(console, "resumed-console"), photograph(screen, "resumed-screen")


def test_spare_phone_keeps_the_seat_when_the_first_comes_back(lab, browser):
    session, network = lab.session(game(phones("Ann"), 3, **LONG), "--headless"), Relay(lab)
    address = open_console(browser, session).get_attribute("#phones a", "href")
    network.to_port = urlsplit(address).port
    first = open_page(browser, address.replace(f":{network.to_port}/", f":{network.port}/"))
    session.says("has started")
    network.is_cut = True
    shows(first, "No connection")
    spare = open_page(browser, address)
    session.says("goes on")
    network.is_cut = False
    shows(first, "Another phone has this seat now.")
    first.reload()
    shows(first, "Another phone has this seat now.")
    assert spare.inner_text("p") == "Connected. Watch the big screen."
    first.click("text=Take the seat back")
    shows(spare, "Another phone has this seat now.")


@pytest.mark.chromium_only("touch with two fingers")
def test_two_fingers_are_one_press_and_presses_keep_their_colour(lab, browser):
    session = lab.session(game(phones("Ann"), 3, **LONG), "--headless")
    console = open_console(browser, session)
    phone = open_phone(browser, console)
    picture(session, lambda it: it["can_skip"])
    fingers = [{"x": 100, "y": 300, "id": 0}, {"x": 200, "y": 400, "id": 1}]
    touches = phone.context.new_cdp_session(phone)
    for kind, points in (
        ("Start", fingers[:1]),
        ("Start", fingers),
        ("End", fingers[:1]),
        ("End", []),
    ):
        touches.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    eventually(lambda: 0 in set(recorded(lab).inputs.query("seat == 0").value))
    assert recorded(lab).inputs.query("seat == 0").value.tolist() == [1, 0]

    console.locator("[value=hand_over]").first.click()
    shows(console, "an agent stands in")
    is_orange = """() => {
      const canvas = document.querySelector("#seats canvas");
      const { data } = canvas.getContext("2d").getImageData(0, 10, canvas.width, 1);
      return data.some((red, at) => at % 4 === 0 && red > 200 && data[at + 2] < 20);
    }"""
    assert console.evaluate(is_orange)


def test_headless_keyboard_is_absent_until_a_screen_is_open(lab, browser):
    session = lab.session(game(KEY_SEAT, **LONG), "--headless")
    console = open_console(browser, session)
    expect(health(console, "keyboard")).to_contain_text(
        "not connected yet; the session goes on without"
    )
    expect(console.locator("#seats .state").first).to_have_text("not connected yet")
    open_page(browser, session.url)
    expect(health(console, "keyboard").locator(".well")).to_be_visible()


def test_console_stays_for_notes_when_the_task_has_failed(lab, browser):
    lab.write("frail.py", FRAIL)
    session = lab.session(f'task = "frail:Frail"\n{LOBBY}{KEY_SEAT}')
    console, screen = open_console(browser, session), open_page(browser, session.url)
    console.click("#start")
    shows(console, "Running.")
    screen.keyboard.press("Space")
    expect(console.locator("#status")).to_contain_text("ZeroDivisionError")
    assert not command(session, "note", text="it broke")
    go_on(console, "#close")
    assert (session.finish(), recorded(lab).notes.text.tolist()) == (1, ["it broke"])
