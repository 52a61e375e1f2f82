import json
import os

import psutil
import pytest

from tests.support import parts
from tests.support.processes import eventually, taps


@pytest.fixture(params=["cpython", "micropython", "socket"])
def interpreter(request):
    if request.param == "micropython":
        parts.micropython()
    return ("--socket",) if request.param == "socket" else ("--interpreter", request.param)


def test_monitor_reports_each_scripted_edge_within_its_bound_across_a_wrap(lab, interpreter):
    edges = [*taps([0.1 + n / 20 for n in range(30)], button=5), (0.5, "x", -0.5)]
    clock = "--drift-ppm", 100, "--start-ticks", 2**30 - 1_000_000
    lab.board("board", edges, *interpreter, *clock, truth="truth.csv")
    lines = map(json.loads, lab.run("device", "monitor", "board", "--json", "--duration", 3).out)
    inputs = [line for line in lines if line["kind"] == "input"]
    assert [line["value"] for line in inputs if line["input"] != "button5"] == [-0.5]
    got = [line for line in inputs if line["input"] == "button5"]
    truth = lab.table("truth.csv").query("input == 'button5'")
    assert [line["value"] for line in got] == list(truth.value) == [1, 0] * 30
    for line, time_ns in zip(got, truth.time_ns, strict=True):
        assert abs(line["time_ns"] - time_ns) <= line["error_ns"]
    assert got[-1]["device_us"] > 2**30


def test_ending_it_removes_the_link(lab, interpreter):
    assert lab.board("board", (), *interpreter).interrupt() == 0
    assert not os.path.lexists(lab.folder / "board")


def test_killing_it_leaves_no_process_and_its_link_can_be_used_again(lab, micropython):
    board = lab.board("board", (), "--interpreter", "micropython")
    (child,) = eventually(psutil.Process(board.pid).children)
    board.kill()
    eventually(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)
    lab.board("board")


def test_socket_board_conforms_and_leaves_nothing_in_the_way_when_it_is_killed(lab):
    board = lab.board("board", (), "--socket")
    lab.run("device", "conform", "board")
    board.kill()
    board.wait()
    lab.run("device", "monitor", "board", status=2).says("that has ended")
    lab.board("board", (), "--socket")


def test_link_replaces_neither_a_file_nor_a_running_board(lab):
    lab.write("file", "precious")
    lab.run("device", "emulate", "--link", "file", status=2).says("never overwritten")
    assert (lab.folder / "file").read_text() == "precious"
    lab.board("board")
    lab.run("device", "emulate", "--link", "board", status=2).says("another virtual board")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,button8,1", "line 2: input is 'button8'; use one of: button0, button1,"),
        ("1,button0,2", "line 2: value is '2'; use 1 for pressed"),
        ("1,x,1.5", "line 2: value is '1.5'; use a value from -1 to 1"),
        ("-1,x,1", "line 2: time_s is '-1'"),
    ],
)
def test_wrong_script_is_refused(lab, row, message):
    script = lab.write("edges.csv", f"time_s,input,value\n{row}\n")
    lab.run("device", "emulate", "--link", "board", "--script", script, status=2).says(message)


def test_monitor_shows_levels_stick_bounces_and_health_in_an_80_column_terminal(lab):
    bouncing = [(0.1 + n / 2000, "button3", 1 - n % 2) for n in range(7)]
    lab.board("board", [*bouncing, (0.2, "x", 1)], "--drift-ppm", 100)
    lines = [" ".join(line.split()) for line in lab.run("device", "monitor", "--duration", 1).out]
    assert len(lines) <= 24
    for shown in (
        "● button3 1 6",
        "○ button4 0 0",
        "x +1.00 65535",
        "round trip",
        "drift",
        "errors in 0",
    ):
        assert any(shown in line for line in lines), shown
