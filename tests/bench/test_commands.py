"""The harness measures every stage and loses no sample. Speed is no test's business."""

import base64
import gzip
import io
import json
import re
import signal
import time
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from looprig.bench.clock import measure_skew
from looprig.bench.parts.decoder import PlainDecoder, decoder_speedup
from looprig.bench.rig import Jumper, run_rig
from tests.support import parts
from tests.support.experiments import board_seats, game
from tests.support.processes import eventually

PHOTODIODE = '[photodiode]\nboard = "left"\n'


def measured(lab, *arguments, status=0):
    return json.loads("".join(lab.run("bench", *arguments, "--json", status=status).out))


def counts(result):
    return {key: (it["count"], it["lost"]) for key, it in result["timings"].items()}


def test_latency_has_every_stage_beside_its_baseline_and_a_report(lab):
    parts.mosquitto(), parts.chromium()
    result = measured(lab, "latency", "--rounds", 2, "--presses", 20, "--lsl", "--report", "r.html")
    timings, found = result["timings"], counts(result)
    assert found.pop("timer_lateness")[0] > 0
    assert found.pop("cursor_to_frame")[0] == 10
    assert (len(found), set(found.values())) == (13, {(40, 0)})
    assert {key: it["baseline"]["label"] for key, it in timings.items() if "baseline" in it} == {
        "written_to_cursor": "a bare asyncio reader",
        "written_to_subscriber": "a bare aiomqtt forwarder",
        "against_lsl": "a bare LSL forwarder",
        "against_lsl_same_depth": "a bare LSL forwarder",
        "against_lsl_in_c": "a bare LSL forwarder",
        "written_to_command": "a bare asyncio echo",
        "written_to_pin": "a bare asyncio echo",
        "timer_lateness": "asyncio.sleep",
    }
    stages = "edge_to_stamp stamp_to_written written_to_host host_to_cursor cursor_to_subscriber"
    each = pd.DataFrame({key: timings[key]["samples_us"] for key in stages.split()})
    assert (each >= 0).all(axis=None)
    assert list(each.sum(axis=1)) == pytest.approx(timings["edge_to_subscriber"]["samples_us"])
    assert "display not measured" in result["headline"]
    assert (result["rig"]["board"], result["rig"]["broker"]) == ("virtual", "Mosquitto")

    page = (lab.folder / "r.html").read_text()
    assert (page.count("<img"), "http" in re.sub('"data:.*?"', "", page)) == (2, False)
    raw = base64.b64decode(re.search('download=.*?base64,(.*?)"', page)[1])
    samples = pd.read_csv(io.BytesIO(gzip.decompress(raw))).query("timing == 'host_to_cursor'")
    assert list(samples.sample_us) == pytest.approx(timings["host_to_cursor"]["samples_us"])


def test_latency_opens_no_port_beyond_loopback_unless_lsl_is_asked_for(lab):
    bench = lab.start("bench", "latency", "--rounds", 1000)
    eventually(lambda: "Round 1" in "".join(bench.err))
    family = bench.children(recursive=True)
    assert {it.laddr.ip for process in family for it in process.net_connections()} == {"127.0.0.1"}
    bench.terminate()
    bench.finish()


def test_record_bench_does_each_job_on_both_sessions(lab):
    figures = measured(lab, "record", "--times", 0.05)["figures"]
    jobs = [f"{it}_{job}" for it in ("stick", "presses") for job in ("load", "export", "replay")]
    assert all(figures[f"{job}_s"] > 0 < figures[f"{job}_mb"] for job in (*jobs, "stick_resume"))


def test_stall_of_the_host_cannot_hide_its_own_samples(lab):
    bench = lab.start("bench", "load", "--boards", 1, "--rate", 200, "--duration", 4, "--json")

    def traced_host():
        hosts = [it for it in bench.children() if "looprig.bench.parts.host" in it.cmdline()]
        return next((it for it in hosts if any("pts" in f for f in _descriptors(it))), None)

    host = eventually(traced_host)
    time.sleep(2)
    host.send_signal(signal.SIGSTOP)
    time.sleep(0.5)
    host.send_signal(signal.SIGCONT)
    assert bench.finish() == 0
    timing = json.loads("".join(bench.out))["timings"]["load_1_200"]
    assert (timing["count"], timing["lost"]) == (800, 0)
    assert sum(us > 100_000 for us in timing["samples_us"]) > 50


def _descriptors(process):
    return [str(path.resolve()) for path in Path(f"/proc/{process.pid}/fd").iterdir()]


def test_rig_is_measured_from_edge_to_light_through_a_jumper_and_a_photodiode(lab):
    lab.board(
        "left", (), "--jumper", "sync=button0", "--jumper", "ttl=photodiode", truth="truth.csv"
    )
    lab.write("e.toml", game(board_seats("left", 3), more=PHOTODIODE))
    options = "latency", "e.toml", "--presses", 10, "--loop", "ttl", "--headless"
    result = measured(lab, *options, "--max-p99-ms", 0.001, status=1)
    assert result["headline"].startswith("Virtual board. Edge to light: median")
    assert result["passed"] is False
    assert {"edge_to_cursor", "edge_to_subscriber", "edge_to_pin"} < set(result["timings"])

    rises = lab.table("truth.csv").query("value == 1").groupby("input").time_ns.apply(list)
    true_us = [
        (lit - pressed) / 1000
        for pressed, lit in zip(rises["button0"], rises["photodiode"], strict=False)
    ]
    got_us = [us for us in result["timings"]["edge_to_light"]["samples_us"] if us is not None]
    assert len(got_us) >= 5
    assert pd.Series(got_us).sub(true_us[: len(got_us)]).abs().median() < 20


def test_rig_without_a_photodiode_says_that_the_display_was_not_measured(lab):
    lab.board("left", (), "--jumper", "sync=button0")
    lab.write("e.toml", game(board_seats("left", 0)))
    bench = lab.run("bench", "latency", "e.toml", "--presses", 4, "--headless")
    assert "display not measured" in bench.out[0]
    lab.write("e.toml", game(board_seats("left", 0), more=PHOTODIODE))
    options = "e.toml", "--presses", 4, "--headless", "--max-p99-ms", 1000
    lab.run("bench", "latency", *options, status=1).says("saw no light")


def test_rig_without_its_jumper_gets_a_message_and_no_report(lab):
    lab.board("left")
    lab.write("e.toml", game(board_seats("left", 0)))
    options = "e.toml", "--presses", 4, "--headless", "--report", "r.html"
    lab.run("bench", "latency", *options, status=2).says("check the jumper")
    assert not (lab.folder / "r.html").exists()


def test_clock_is_measured_against_the_truth_and_between_boards(lab):
    result = measured(lab, "clock", "--boards", 3, "--duration", 2)
    assert (counts(result)["error_live"], counts(result)["skew_live"]) == ((120, 0), (40, 0))
    assert result["figures"]["share_inside_bound"] == 1


def test_plain_decoder_passes_the_vectors_and_agrees_with_the_c_one():
    for vector in parts.VECTORS["messages"]:
        assert PlainDecoder().feed(bytes.fromhex(vector["wire"])) == [bytes.fromhex(vector["body"])]
    assert decoder_speedup(rounds=1) > 0


def test_skew_of_a_rig_needs_two_boards(lab):
    lab.board("left", (), "--jumper", "sync=button0")
    lab.write("e.toml", game(board_seats("left", 0)))
    lab.run("bench", "clock", "e.toml", "--duration", 1, status=2).says("two boards or more")


def test_skew_of_a_rig_comes_from_the_edges_that_its_boards_share(lab):
    """No wire joins two virtual boards, so the second one's edges are made up, 300 µs later."""
    lab.board("left", (), "--jumper", "sync=button0")
    text = game(board_seats("left", 0)).replace('port = "left"', f'port = "{lab.folder}/left"')
    run = run_rig(lab.folder / lab.write("e.toml", text), Jumper("sync", 0), 5, None)
    inputs = run.session.inputs.query("seat == 0")
    run.session.tables["inputs"] = pd.concat(
        [inputs, inputs.assign(seat=1, time_s=inputs.time_s + 3e-4)]
    )
    run.session.header.experiment.boards["right"] = {}
    trace = run.trace.query("seat == 0")
    result = measure_skew(replace(run, trace=pd.concat([trace, trace.assign(seat=1)])))
    assert result.timings["skew_refitted"].percentile_us(50) == pytest.approx(300)
