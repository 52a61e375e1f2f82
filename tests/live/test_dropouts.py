"""Boards and screens that go away, and come back."""

import os
import select
import signal
import threading
import time
import tty

import numpy as np
import pytest

import looprig
from tests.support.experiments import KEY_SEAT, board_seats, game
from tests.support.pages import recorded
from tests.support.processes import eventually, taps

LONG = {"batches": 100, "step_px": 1.0}
STEADY = taps(np.arange(0.1, 120, 0.1))


def ended(lab, session):
    assert session.interrupt() == 0
    lab.run("replay", "s.mcap", "--verify")
    return looprig.load(lab.folder / "s.mcap")


def let_press(lab, truth="truth.csv", more=20):
    wanted = len(lab.table(truth)) + more
    eventually(lambda: len(lab.table(truth)) >= wanted)


def stalled_board_session(lab, policy):
    board = lab.board("left", STEADY, truth="truth.csv")
    more = f'[session]\non_dropout = "{policy}"'
    session = lab.session(game(board_seats("left", 0), more=more, **LONG), "--headless")
    let_press(lab)
    board.send_signal(signal.SIGSTOP)
    session.says("board:left has dropped out")
    time.sleep(2)  # the length of the stall
    board.send_signal(signal.SIGCONT)
    session.says("board:left is back")
    let_press(lab)
    return ended(lab, session)


def test_stalled_board_pauses_the_session_and_its_presses_arrive_late_and_move_nothing(lab):
    s = stalled_board_session(lab, "pause")
    (pause,) = s.pauses.itertuples()
    got, truth = s.inputs.query("seat == 0"), lab.table("truth.csv")
    true_s = (truth.time_ns[: len(got)].to_numpy() - s.header.started_ns) / 1e9
    assert (abs(got.time_s - true_s) <= got.error_s).all()
    assert s.gaps.empty
    during = got[got.time_s.between(pause.from_s - 0.5, pause.to_s)]
    assert len(during) > 40
    assert during.late.all()
    assert not s.presses.time_s.between(pause.from_s, pause.to_s).any()
    assert not got[got.time_s > pause.to_s].late.all()
    assert list(s.trials.paused) == [True]


def test_agent_stands_in_and_the_record_says_who_held_the_seat_when(lab):
    s = stalled_board_session(lab, "agent")
    tenures = s.seats.query("seat == 0")
    assert list(tenures.source) == ["board:left", "agent:thompson", "board:left"]
    assert list(tenures.to_s[:-1]) == list(tenures.from_s[1:])
    stand_in = s.inputs.query("seat == 0 and source == 'agent:thompson'")
    assert stand_in.applied_s.between(tenures.from_s.iloc[1], tenures.to_s.iloc[1]).all()
    assert s.pauses.empty


def test_experiment_can_choose_to_go_on(lab):
    s = stalled_board_session(lab, "continue")
    assert s.pauses.empty
    assert list(s.seats.query("seat == 0").kind) == ["human"]
    assert (list(s.absences.source), list(s.trials.dropout)) == (["board:left"], [True])
    assert s.trials.late_presses[0] > 20


def test_stalled_host_is_a_pause_and_blames_no_board(lab):
    lab.board("left", STEADY, truth="truth.csv")
    session = lab.session(game(board_seats("left", 0), **LONG), "--headless")
    session.says("has started")
    let_press(lab)
    session.send_signal(signal.SIGSTOP)
    time.sleep(3)  # the length of the stall
    session.send_signal(signal.SIGCONT)
    let_press(lab)
    s = ended(lab, session)
    (pause,) = s.pauses.itertuples()
    assert (pause.reason, pause.to_s - pause.from_s >= 3) == ("the host stalled", True)
    assert s.absences.empty
    assert s.gaps.empty


def test_operator_is_told_when_another_board_is_on_the_port(lab):
    lab.board("left", (), "--id", "1" * 16)
    seats = board_seats("left", 0).replace('port = "left"', 'port = "left"\nid = "2222"')
    lab.session(game(seats), "--headless").says(f"left answers, but it is the board {'1' * 16}")


def test_seats_follow_two_boards_that_swap_ports_and_the_loss_of_power_is_a_gap(lab):
    """One board only ever presses button 0, and the other button 1."""

    def plug(port, number, truth=None):
        edges = taps(np.arange(0.1, 120, 0.1), number)
        return lab.board(port, edges, "--id", f"{number:016}", truth=truth)

    boards = [plug("left", 0, "truth.csv"), plug("right", 1)]
    session = lab.session(
        game(board_seats("left", 0) + board_seats("right", 1), **LONG), "--headless"
    )
    session.says("has started")
    let_press(lab)
    for board in boards:
        board.kill()
        board.wait()
    session.says("paused")
    plug("right", 0, "again.csv"), plug("left", 1)
    session.says("goes on")
    let_press(lab, "again.csv")
    s = ended(lab, session)
    assert s.signals.empty
    assert set(s.presses.query(f"time_s > {s.pauses.to_s[0]}").seat) >= {0, 1}
    assert (list(s.gaps.cause), s.gaps.lost.isna().all()) == (["reboot"] * 2, True)
    assert (s.gaps.from_s < s.pauses.from_s[0]).all()
    assert list(s.trials.gap) == [True]


def test_press_between_two_trials_is_in_the_record(lab):
    lab.board("left", STEADY)
    quick = {"batches": 1, "countdown_s": 1, "trial_limit_s": 0.5}
    assert lab.session(game(board_seats("left", 0), **quick), "--headless").finish() == 0
    s = looprig.load(lab.folder / "s.mcap")
    between = f"{s.trials.end_s[0]} < time_s < {s.trials.start_s[1]}"
    assert s.inputs.query(f"seat == 0 and {between}").value.sum() == pytest.approx(10, abs=1)
    assert s.presses.query(between).empty


def test_operator_is_told_of_an_adapter_that_batches_bytes(lab):
    lab.board("board")
    board, (far, near) = os.open(lab.folder / "board", os.O_RDWR | os.O_NOCTTY), os.openpty()
    tty.setraw(near)
    (lab.folder / "left").symlink_to(os.ttyname(near))
    is_over = threading.Event()

    def adapt():
        while not is_over.is_set():
            flush_at = time.monotonic() + 0.016
            while (left_s := flush_at - time.monotonic()) > 0:
                if select.select([far], [], [], left_s)[0]:
                    os.write(board, os.read(far, 4096))
            if select.select([board], [], [], 0)[0]:
                os.write(far, os.read(board, 4096))

    lab.callback(is_over.set)
    threading.Thread(target=adapt, daemon=True).start()
    lab.session(game(board_seats("left", 0), **LONG), "--headless").says("answers slowly")


@pytest.mark.parametrize("mishap", ["closed", "frozen", "unfocused"])
def test_session_waits_for_a_screen_that_is_lost(lab, browser, mishap):
    session = lab.session(game(KEY_SEAT, **LONG))
    page = browser.new_page()
    page.goto(session.url)
    session.says("has started")
    eventually(lambda: len(recorded(lab).trials))
    if mishap == "closed":
        page.goto("about:blank")
        session.says("paused")
        page.goto(session.url)
    elif mishap == "unfocused":  # under automation, a page always claims to have the focus
        page.evaluate("() => { document.hasFocus = () => false; }")
        session.says("paused")
        page.evaluate("() => { delete document.hasFocus; }")
    else:
        page.evaluate("() => { const end = Date.now() + 4000; while (Date.now() < end); }")
    session.says("goes on")
    page.keyboard.press("Space")
    eventually(lambda: 0 in set(recorded(lab).presses.seat))
    s = ended(lab, session)
    assert list(s.pauses.reason) == [
        f"waiting for {'keyboard' if mishap == 'unfocused' else 'screen'}"
    ]
    assert list(s.gaps.source) == ["keyboard"] * (mishap != "closed")  # that one said goodbye
    assert 0 in set(s.presses.seat)
