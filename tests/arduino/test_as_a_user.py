"""The commands of a hardware engineer, against emulated boards behind a pty."""

import json
import random

import pytest

import looprig
from looprig.boards.arduino.sketch import write_sketch
from looprig.boards.link.identify import identify, store_calibration
from looprig.boards.tools.profile import Profile
from looprig.system.clock import now_ns
from tests.arduino.emulated import Host, plugged
from tests.arduino.test_firmware import BUTTONS, MS, TTL, both, sketch, taps
from tests.support.experiments import board_seats, game
from tests.support.processes import eventually


def test_deploy_replaces_another_sketch_through_the_bootloader_when_told_to(lab, workshop):
    def listed():
        (port,) = json.loads("".join(lab.run("device", "list", "uno", "--json").out))["ports"]
        return port

    (lab.folder / "other").mkdir()
    lab.write("other/other.ino", "void setup() {}\nvoid loop() {}")
    chip = workshop.chip("uno", lab.folder / "other/other.ino", has_bootloader=True)
    with plugged(chip, lab.folder / "uno"):
        lab.run("device", "deploy", "uno", "--profile", "uno", status=2).says("--replace-main")
        lab.run("device", "deploy", "uno", "--profile", "uno", "--replace-main").says("as a uno")
        first = listed()
        assert (first["state"], first["profile"], first["stale"]) == ("controller", "uno", False)
        store_calibration(str(lab.folder / "uno"), "valve", {"width_us": 50_000, "ml": 0.02})

        own = 'board = "uno"\nbuttons = ["A0"]\nchannels.force = { pin = "A1", unit = "µN??/" }'
        lab.run("device", "deploy", "uno", "--profile", lab.write("own.toml", own)).says("replaced")
        lab.run("device", "deploy", "uno").says("keeps the calibration of valve")
        board = identify(str(lab.folder / "uno"))
    assert (board.id, board.inputs) == (first["id"], ("button0",))
    assert board.channels == (("force", "µN??/", 0, 5),)
    assert board.calibration == {"valve": {"width_us": 50_000, "ml": 0.02}}


@pytest.mark.parametrize(("inputs", "outputs"), [(16, 0), (4, 8), (9, 5)])
def test_largest_profiles_that_the_host_allows_run(workshop, tmp_path, inputs, outputs):
    pins = iter([pin for pin in range(24) if pin not in (13, 17)])
    rows = [
        f'inputs.input_{n:06} = {{ pin = {next(pins)}, active = "low" }}' for n in range(inputs)
    ]
    limits = 'active = "low", longest_ms = 5000, duty = 0.29'
    rows += [f"outputs.output_{n:05} = {{ pin = {next(pins)}, {limits} }}" for n in range(outputs)]
    (tmp_path / "p.toml").write_text("\n".join(['board = "leonardo"', *rows]))
    written = write_sketch(Profile.find(str(tmp_path / "p.toml")), tmp_path / "big")
    board = Host(workshop.chip("leonardo", written)).link.description
    assert (len(board.inputs), [it.duty for it in board.outputs]) == (inputs, [0.29] * outputs)


@pytest.mark.parametrize(
    ("board", "baud"), [("uno", 500_000), ("uno", 1_000_000), ("leonardo", "")]
)
def test_conform_passes_with_a_jumper(lab, workshop, board, baud):
    calls = "buttons({2, 3})", f'output("ttl", {TTL[board]}, HIGH, 100, 0.5)'
    chip = workshop.chip(board, sketch(*calls, baud=baud), has_bootloader=True)
    for pin in (2, 3):
        chip.wire(TTL[board], pin)
    with plugged(chip, lab.folder / "board"):
        jumpers = "--jumper", "ttl=button0", "--jumper", "ttl=button1"
        print(lab.run("device", "conform", "board", *jumpers).says("Rules kept"))


@both
def test_game_beside_agents_has_each_edge_inside_its_bound(lab, workshop, board):
    pins, chance = BUTTONS[board][:4], random.Random(0)
    chip = workshop.chip(board, has_bootloader=True, drift_ppm=5000)
    with plugged(chip, lab.folder / "pad") as cable:
        text = game(board_seats("pad", *range(4)), agents=4, step_px=1.0)
        session = lab.session(text, "--headless")
        session.says("has started")
        eventually(lambda: len(looprig.load(lab.folder / "s.mcap").trials))
        start_ns = now_ns() + 200 * MS
        truth = [taps(start_ns, pin, 30, 150 * MS, chance.random()) for pin in pins]
        bounces = [
            (time_ns + bounce * 150_000, pin, (level + bounce) % 2)
            for time_ns, pin, level in (edge for edges in truth for edge in edges)
            for bounce in range(7)
        ]
        cable.schedule(bounces)
        eventually(lambda: now_ns() > start_ns + 4700 * MS)
        assert session.interrupt() == 0

    s = looprig.load(lab.folder / "s.mcap")
    for seat, edges in enumerate(truth):
        got = s.inputs.query(f"seat == {seat}")
        true_s = [(time_ns - s.header.started_ns) / 1e9 for time_ns, *_ in edges]
        assert got.value.tolist() == [1, 0] * 30
        assert ((got.time_s - true_s).abs() <= got.error_s).all()
        assert (s.presses.seat == seat).sum() == 30
    print(f"{board}: the median bound is {1e6 * got.error_s.median():.0f} µs")
    assert s.tables["gaps"].empty
    lab.run("replay", "s.mcap", "--verify")
