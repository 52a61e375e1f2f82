import json
import os
import signal
import socket
import urllib.request

import psutil
import pytest

import looprig
from looprig.system.network import free_port
from tests.support.experiments import board_seats, game
from tests.support.processes import eventually, taps

LONG = {"batches": 100, "step_px": 1.0}


def test_ctrl_c_leaves_a_complete_record_and_no_process(lab):
    session = lab.start("demo", "--headless", "--out", "s.mcap", start_new_session=True)
    session.says("has started")
    children = session.children(recursive=True)
    assert len(children) >= 3  # the board, the broker and the recorder
    os.killpg(session.pid, signal.SIGINT)  # as a terminal does
    assert (session.finish(), session.err) == (0, [])
    assert not any(child.is_running() for child in children)
    recorded = looprig.load(lab.folder / "s.mcap")
    assert (recorded.is_finished, recorded.warnings) == (True, [])
    assert list(recorded.seats.kind) == ["human"] * 2 + ["agent"] * 6
    lab.run("replay", "s.mcap", "--verify")


def test_two_boards_play_at_once_and_a_spare_button_is_recorded(lab):
    lab.board("left", taps([1, 1.5]) + taps([1.2], button=4))
    lab.board("right", taps([1.1, 1.3, 1.7]), "--start-ticks", 2**30 - 1000, truth="truth.csv")
    session = lab.session(
        game(board_seats("left", 0) + board_seats("right", 0), **LONG), "--headless"
    )
    eventually(lambda: len(lab.table("truth.csv")) == 6)
    assert session.interrupt() == 0
    recorded = looprig.load(lab.folder / "s.mcap")
    assert recorded.inputs.query("seat < 2").groupby("seat").value.sum().tolist() == [2, 3]
    assert recorded.signals[["input", "value"]].values.tolist() == [["button4", 1], ["button4", 0]]


def test_no_agent_moves_before_the_last_person_has_joined(lab):
    board = lab.board("left")
    board.send_signal(signal.SIGSTOP)
    session = lab.session(game(board_seats("left", 0), countdown_s=0, **LONG), "--headless")
    messages = lab.subscribe(session.broker_port)
    session.says("Waiting for board:left")
    assert {state["status"] for _, state in messages} == {"waiting"}
    board.send_signal(signal.SIGCONT)
    eventually(lambda: len(messages) > 10)
    session.interrupt()
    assert looprig.load(lab.folder / "s.mcap").inputs.time_s.min() > 2


def test_embedded_broker_carries_the_state_and_only_if_asked_the_events(lab):
    session = lab.session(game(more="[mqtt]\nevents = true", **LONG), "--headless")
    messages = lab.subscribe(session.broker_port)
    eventually(
        lambda: {topic.split("/")[2] for topic, _ in messages} == {"status", "state", "events"}
    )
    state = next(state for topic, state in messages if topic == "looprig/test/state")
    assert set(state) == {
        *("seq", "time_ns", "status", "phase", "batch", "trial"),
        *("cursor", "start", "target", "seconds_left"),
    }


def test_killed_host_leaves_its_last_will(lab):
    port = free_port()
    lab.mosquitto(port)
    session = lab.session(game(**LONG), "--headless", "--broker", f"mqtt://127.0.0.1:{port}")
    messages = lab.subscribe(port, "looprig/test/status")
    eventually(lambda: messages and messages[-1][1]["status"] == "running")
    session.kill()
    eventually(lambda: messages[-1][1]["status"] == "offline")


def test_nothing_listens_beyond_loopback_and_other_sites_are_refused(lab):
    session = lab.session(game(**LONG), "--headless")
    session.says("has started")
    family = [psutil.Process(session.pid), *session.children(recursive=True)]
    sockets = [it for process in family for it in process.net_connections()]
    assert [it.laddr.ip for it in sockets if it.status == "LISTEN"] == ["127.0.0.1"] * 2
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    assert b"<canvas>" in direct.open(session.url).read()
    for headers in ({"Origin": "http://other.example"}, {"Host": "other.example"}):
        with pytest.raises(urllib.error.HTTPError, match="403"):
            direct.open(urllib.request.Request(session.url + "socket", headers=headers))


def test_taken_web_port_is_refused_before_a_file_is_made(lab):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        session = lab.session(game(), "--web-port", taken.getsockname()[1])
        assert session.finish() == 2
    assert not (lab.folder / "s.mcap").exists()


def test_check_describes_the_rig(lab):
    lab.board("left", (), "--id", "E661000000000001")
    by_id = board_seats("left", 0).replace('port = "left"', 'id = "E661000000000001"')
    facts = json.loads("".join(lab.run("check", lab.write("e.toml", game(by_id)), "--json").out))
    assert (facts["seats"], facts["boards"]["left"]["id"]) == (9, "e661000000000001")
