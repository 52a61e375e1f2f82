"""A mixed session from the lobby to its export, in a browser."""

import json
import sys

import numpy as np

import looprig
from tests.support.experiments import KEY_SEAT, board_seats, game
from tests.support.manual import ROOT
from tests.support.pages import (
    close,
    command,
    open_console,
    open_page,
    open_phone,
    photograph,
    picture,
    recorded,
    shows,
)
from tests.support.processes import eventually, taps

LOBBY = "[session]\nlobby = true"
CODE, NOTE = "=2+2 <i>../a", "@SUM(1) <img src=x onerror=alert(1)>"
FAKE_GAMEPAD = """
  window.pad = { index: 0, timestamp: 0, axes: [0, 0], buttons: [{ pressed: false }] };
  navigator.getGamepads = () => [window.pad];
"""


def test_mixed_session_from_lobby_to_export(lab, browser):
    beat = np.arange(1, 170, 0.37)
    lab.board("hub", taps(beat) + taps(beat + 0.1, button=1) + taps(beat + 0.2, button=5))
    seats = (
        board_seats("hub", 0, 1) + KEY_SEAT + "[[seats]]\nphone = true\n[[seats]]\nremote = true\n"
    )
    long = {"batches": 2, "trials_per_batch": 1, "batches_per_set": 1, "step_px": 2.0}
    session = lab.session(game(seats, agents=3, more=LOBBY + "\n[screen]\nnoise = 0.1", **long))
    published, heard = lab.subscribe(session.broker_port, "looprig/test/state"), []
    example = ROOT / "examples/remote_player.py"
    lab.spawn(sys.executable, example, "127.0.0.1", session.broker_port, "test", 4)
    console, screen = open_console(browser, session), open_page(browser, session.url, heard)
    phone = open_phone(browser, console, heard)

    def presses_by_hand():
        def count():
            return recorded(lab).presses.seat.value_counts().reindex([2, 3], fill_value=0)

        def has_counted():
            phone.tap("main div")
            screen.keyboard.press("Space")
            return (count() > before).all()

        shows(console, "Running.")
        before = count()
        eventually(has_counted)

    shows(console, "2 of 4 people are ready")
    console.locator("input.code").first.fill(CODE)
    console.fill("#note", NOTE)
    console.press("#note", "Enter")
    photograph(console, "lobby"), photograph(screen, "welcome"), photograph(phone, "phone")
    phone.tap("main div")
    screen.keyboard.press("Space")
    shows(console, "4 of 4 people are ready")
    console.click("#start")
    presses_by_hand()

    console.click("#pause")
    shows(console, "Paused for the operator.")
    console.reload()
    screen.reload()
    shows(console, NOTE)
    assert console.locator("input.code").first.input_value() == CODE
    console.click("#resume")
    presses_by_hand()
    screen.reload()
    address = phone.url
    phone.goto("about:blank")
    shows(console, "Waiting for phone:3")
    phone.goto(address)
    presses_by_hand()

    console.locator("[value=hand_over]").first.click()
    shows(console, "an agent stands in")
    console.locator("select.spare").nth(1).select_option("hub button5")
    console.locator("[value=bind]").nth(1).click()
    presses_by_hand()
    photograph(console, "running"), photograph(screen, "playing")
    console.locator("[value=hand_back]").first.click()
    console.click("#skip")
    shows(console, "Paused for a break.")
    console.click("#resume")
    presses_by_hand()
    console.click("#end")
    assert close(session) == 0
    assert console.locator("#lines img").count() == 0

    lab.run("replay", "s.mcap", "--verify")
    lab.run("export", "s.mcap", "--to", "out")
    s = looprig.load(lab.folder / "s.mcap")
    assert s.commands.command.tolist() == [
        "code", "note", "start", "pause", "resume",
        "hand_over", "bind", "hand_back", "skip", "resume", "end", "close",
    ]  # fmt: skip
    assert set(s.presses.seat) == set(range(8))
    assert s.gaps.empty
    assert s.trials[["skipped", "stand_in", "paused"]].values.tolist() == [[True] * 3, [False] * 3]
    assert s.seats.query("seat == 0").kind.tolist() == ["human", "agent", "human"]
    assert s.seats.query("seat == 4").kind.tolist() == ["agent"]
    bound_s = s.commands.query("command == 'bind'").time_s.item()
    assert set(s.signals.query(f"time_s > {bound_s + 0.1}").input) == {"button1"}
    assert s.inputs.query("seat == 3").error_s.between(1e-3, 0.1).all()
    assert s.screens.query("role == 'screen'").window_width_px.iloc[0] == 1280

    assert (s.participants.participant[0], s.notes.text.item()) == (CODE, NOTE)
    assert lab.table("out/participants.csv").participant[0] == "'" + CODE
    assert lab.table("out/notes.csv").text.item() == "'" + NOTE
    lab.run("analyze", "s.mcap", "--report", "r.html")
    assert "&lt;img src=x" in (lab.folder / "r.html").read_text()

    # Participants and the public are told nothing of seats, whether by a key or by a word.
    told = "".join([*heard, *(json.dumps(state) for _, state in published)])
    told = told.replace('"seat":3', "")  # which is the phone's own
    assert min(len(heard), len(published)) > 20
    for secret in (
        "seat",
        "thompson",
        "agent",
        "remote",
        "angle_rad",
        "slot",
        "board",
        "phone",
        CODE,
    ):
        assert secret not in told


def test_gamepad_presses_and_a_copy_only_shows(lab, browser):
    """No machine that runs tests has a gamepad, so the browser's list of them is made up."""
    session = lab.session(game("[[seats]]\ngamepad = 0\n" + KEY_SEAT, batches=99, step_px=1.0))
    console, screen = open_console(browser, session), open_page(browser, session.url)
    session.says("Waiting for gamepad:0")
    screen.evaluate(f"() => {{{FAKE_GAMEPAD}}}")
    copy = open_page(browser, console.inner_text("#copy"))
    shows(console, "Running.")
    for count, pressed in enumerate(("true", "false") * 2, start=1):
        screen.evaluate(f"pad.buttons[0].pressed = {pressed}, pad.timestamp = performance.now()")
        copy.keyboard.press("Space")
        eventually(lambda count=count: len(recorded(lab).inputs.query("seat < 2")) == count)
    assert copy.evaluate("document.querySelector('canvas').width") == 1280
    assert session.interrupt() == 0
    people = looprig.load(lab.folder / "s.mcap").inputs.query("seat < 2")
    assert people[["source", "value"]].values.tolist() == [["gamepad:0", 1], ["gamepad:0", 0]] * 2


def test_dead_board_is_replaced_by_a_spare_and_codes_survive_a_resumption(lab):
    left = lab.board("left")
    lab.board("spare", taps(np.arange(0.1, 120, 0.1), button=3))
    seats = board_seats("left", 0) + '[boards.spare]\nport = "spare"\nspare = true\n'
    text = game(seats, batches=99, step_px=1.0)
    session = lab.session(text, "--headless")
    picture(session, lambda it: it["status"] == "running" and "spare button3" in it["spares"])
    command(session, "code", seat=0, text="P01")
    left.kill()
    session.says("paused")
    command(session, "bind", seat=0, text="spare button3")
    eventually(lambda: 0 in set(looprig.load(lab.folder / "s.mcap").presses.seat))  # in a trial
    assert session.interrupt() == 0
    assert looprig.load(lab.folder / "s.mcap").seats.query("seat == 0").source.tolist() == [
        "board:left",
        "board:spare",
    ]

    text = game(board_seats("spare", 3), batches=99, step_px=1.0)
    session = lab.session(text, "--headless", "--resume", "s.mcap", out="again.mcap")
    picture(session, lambda it: it["can_skip"])
    assert picture(session)["seats"][0]["code"] == "P01"
    command(session, "skip")
    picture(session, lambda it: it["can_skip"] and it["progress"]["Trial"] == "2 of 2")
    eventually(lambda: 1 in set(looprig.load(lab.folder / "again.mcap").presses.trial))
    assert session.interrupt() == 0
    facts = json.loads("".join(lab.run("analyze", ".", "--json", "--workers", 1).out))
    assert ("sessions" in facts, facts["quality"][0]["trials"]) == (False, 3)
