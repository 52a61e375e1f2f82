"""Sham buttons, closing questions, consent, and what leaves the lab afterwards."""

import socket
import time

import numpy as np

import looprig
from tests.support.experiments import KEY_SEAT, board_seats, game
from tests.support.pages import (
    close,
    command,
    go_on,
    open_console,
    open_page,
    picture,
    sees,
    shows,
)
from tests.support.processes import taps
from tests.support.records import raw_bytes

CLOSING = """[session]
lobby = true
[closing]
option_s = 0.6
questions = [{ text = "Any models?", options = ["none", "some"] }]
debriefing = "There were {agents} models."
consent = "May we?"
"""
SHAM = '[[seats]]\nagent = "bayes"\nsham = { board = "secret-port", button = 1 }\n'


def test_covert_session_from_sham_to_redaction(lab, browser):
    edges = taps(np.arange(0.5, 170, 0.21)) + taps(np.arange(0.6, 170, 0.33), button=1)
    lab.board("secret-port", edges, "--id", "abcdef0123456789")
    seats = board_seats("secret-port", 0) + 'participant = "Zebra7"\n' + KEY_SEAT + SHAM
    text = game(seats, agents=5, more=CLOSING, batches=9, step_px=1.0).replace(
        '"test"', '"wardrobe"'
    )
    text = text.replace("boards.secret-port", "boards.hub").replace(
        'board = "secret-port"', 'board = "hub"'
    )
    session, heard = lab.session(text), []
    console, screen = open_console(browser, session), open_page(browser, session.url, heard)
    shows(console, "2 of 3 people are ready")
    for note in ("zebra7 sneezed", "a fire alarm"):
        command(session, "note", text=note)
    console.click("#start")
    picture(session, lambda it: it["played_s"] >= 3)
    console.click("#end")

    sees(screen, heard, "Press now for: none")
    screen.keyboard.press("Space")
    assert "There were" not in "".join(heard)
    sees(screen, heard, "There were 6 models.")
    shows(console, "Debriefing.")
    go_on(console, "#next")
    sees(screen, heard, "Press now for: yes")
    screen.keyboard.press("Space")
    assert close(session) == 0
    sees(screen, heard, "There were 6 models.")

    # The board's two keep pressing, so their last option is what counts.
    s = looprig.load(lab.folder / "s.mcap")
    assert s.closing_answers.sort_values("seat").answer.tolist() == ["some", "none", "some"]
    assert s.participants[["sham", "consent"]].values.tolist() == [[0, "no"], [0, "yes"], [1, "no"]]
    shams = s.inputs.query("sham and value == 1")
    assert (len(shams) > 8, set(shams.seat), set(shams.source)) == (True, {2}, {"board:hub"})
    assert not s.presses.time_s.isin(shams.time_s).any()
    assert set(s.presses.query("seat == 2").time_s) <= set(
        s.inputs.query("source == 'agent:bayes'").time_s
    )
    assert not s.trials[["stand_in", "late_presses"]].any(axis=None)
    assert set(s.presses.query("seat == 2").kind) == {"agent"}

    lab.run("analyze", "s.mcap", status=2).says("seat 0 has not agreed")
    lab.run("export", "s.mcap", "--to", "rest").says("seat 2 has not agreed")
    assert set(lab.table("rest/inputs.csv").query("kind == 'human'").seat) == {1}
    lab.run("redact", "s.mcap", "--participant", "Zebra7", "--out", "r.mcap").says(
        "presses.x, presses.y"
    )
    lab.run("redact", "r.mcap", "--seat", 2, "--out", "rr.mcap")
    whole, redacted = raw_bytes(lab.folder / "s.mcap"), raw_bytes(lab.folder / "rr.mcap")
    stamp = whole.split(b'"kind":"edge","seat":0,')[9].split(b'"device_us":')[1].split(b"}")[0]
    for theirs in (
        b"Zebra7",
        b"sneezed",
        b'"kind":"edge","seat":0,',
        b'"answer":"some"',
        b":" + stamp + b"}",
    ):
        assert theirs in whole
        assert theirs not in redacted
    r = looprig.load(lab.folder / "rr.mcap")
    assert r.presses.time_s.tolist() == s.presses.query("seat != 0").time_s.tolist()
    assert (r.notes.text.tolist(), r.inputs.sham.any()) == (["a fire alarm"], False)
    lab.run("replay", "rr.mcap", status=2).says("is redacted")

    lab.run("export", "rr.mcap", "--to", "shared/csv", "--share")
    lab.run("export", "rr.mcap", "--to", "shared/bids", "--format", "bids")
    shared = raw_bytes(lab.folder / "shared").decode()
    private = (
        "alarm",
        "secret-port",
        "abcdef01",
        "wardrobe",
        "Chrome",
        "127.0.0.1",
        str(lab.folder),
        "Linux",
    )
    dates = time.strftime("%Y-%m"), str(s.header.started_unix_ns)[:10]
    assert [it for it in (*private, *dates, f'"{socket.gethostname()}"') if it in shared] == []
