"""Deployment through the real mpremote, onto the unix build of MicroPython."""

import json
import os
import select
import threading
import time
import tty
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from looprig.boards.link import discovery, identify
from looprig.boards.link.transport import open_port
from looprig.boards.tools import deploy
from looprig.boards.tools.firmware import PROFILE_PATH, firmware_files
from looprig.boards.tools.profile import Profile
from looprig.boards.tools.survey import survey
from looprig.cli import app
from looprig.errors import InputError
from tests.support.experiments import board_seats, game
from tests.support.parts import released_firmware
from tests.support.processes import eventually

DEPLOY = "device", "deploy", "pico", "--profile"


def listed(lab):
    (port,) = json.loads("".join(lab.run("device", "list", "pico", "--json").out))["ports"]
    return port["state"], port["firmware"], port["profile"]


def contents(flash):
    return {str(p.relative_to(flash)): p.read_bytes() for p in flash.rglob("*") if p.is_file()}


def test_bare_board_becomes_a_controller_and_can_be_deployed_again_while_it_runs(lab):
    flash = lab.unix_pico("pico")
    assert listed(lab) == ("micropython", "MicroPython v1.29.0", None)
    lab.run(*DEPLOY, "hub").says("e6e6e6e6e6e6e6e6 runs looprig 0.1.0 as a hub")
    assert listed(lab) == ("controller", "looprig 0.1.0", "hub")

    (flash / "rigfw/stale.py").write_text("from an older firmware")
    (flash / "looprig-calibration.json").write_text('{"valve": {"width_us": 5, "ml": 1}}')
    lab.run(*DEPLOY, "reward").says("wrote 2 of")
    files = contents(flash)
    assert json.loads(files.pop("looprig-calibration.json"))["valve"]["ml"] == 1
    assert files == firmware_files(Profile.find("reward"))[0]


def test_deployment_in_mid_pulse_after_the_host_was_killed_shuts_the_valve(lab):
    lab.unix_pico("pico")
    valve = 'outputs.valve = { pin = 15, active = "high", longest_ms = 5000, duty = 0.9 }'
    lab.run(*DEPLOY, lab.write("long.toml", f"buttons = [2]\n{valve}"))
    output = '[[outputs]]\nboard = "pico"\noutput = "valve"\non = "trial_start"\nwidth_ms = 5000\n'
    output += "drop_ml = 1\n[reward]\ncap_ml = 100\n"
    session = lab.session(game(board_seats("pico", 0), more=output, step_px=1.0), "--headless")
    pins = lab.folder / "pins.txt"
    eventually(lambda: pins.read_text().endswith("15 1\n"))
    session.kill()
    session.wait()
    lab.run(*DEPLOY, "hub")  # which stops the timer that would have ended the pulse
    assert pins.read_text().endswith("15 1\n15 0\n")


def test_someone_elses_main_is_set_aside_only_when_asked(lab):
    flash = lab.unix_pico("pico")
    (flash / "main.py").write_text("print('mine')")
    (flash / "main.1.py").write_text("older")
    before = contents(flash)
    lab.run(*DEPLOY, "hub", status=2).says("has a main.py of its own; --replace-main")
    assert contents(flash) == before
    lab.run(*DEPLOY, "hub", "--replace-main").says("its main.py is now main.2.py")
    assert [(flash / f"main.{n}.py").read_text() for n in (1, 2)] == ["older", "print('mine')"]


def test_interrupted_deployment_starts_nothing_and_can_be_repeated(lab):
    flash = lab.unix_pico("pico")
    first = lab.start(*DEPLOY, "hub")
    eventually((flash / "rigfw/clock.py").exists)
    first.kill()
    first.wait()
    assert not (flash / "main.py").exists()
    lab.run(*DEPLOY, "hub")
    assert contents(flash) == firmware_files(Profile.find("hub"))[0]


def test_old_micropython_is_refused_with_the_way_to_flash_it(lab, monkeypatch):
    flash = lab.unix_pico("pico")
    monkeypatch.setattr(deploy, "OLDEST_MICROPYTHON", (9, 0))
    with pytest.raises(InputError, match=r"runs MicroPython 1\.\d+.*9\.0 is needed.*BOOTSEL"):
        deploy.deploy(str(lab.folder / "pico"), Profile.find("hub"), print)
    assert contents(flash) == {}


def test_firmware_that_does_not_start_is_reported_in_the_boards_words(lab, monkeypatch):
    lab.unix_pico("pico")
    files, build = firmware_files(Profile.find("hub"))
    files["rigfw/clock.py"] = b"raise ValueError('no clock')"
    monkeypatch.setattr(deploy, "firmware_files", lambda _: (files, build))
    monkeypatch.setattr(deploy, "_START_S", 3)
    # A busy host opens the port long after it meant to.
    monkeypatch.setattr(identify, "open_port", lambda name: time.sleep(1) or open_port(name))
    with pytest.raises(deploy.DeploymentError, match="ValueError: no clock"):
        deploy.deploy(str(lab.folder / "pico"), Profile.find("hub"), print)


@pytest.fixture
def usb(monkeypatch):
    """What the system would list. No machine that runs tests has USB devices."""
    ports = []
    monkeypatch.setattr(discovery, "comports", lambda: ports)

    class Listed(SimpleNamespace):
        def __lt__(self, other):
            return self.device < other.device

    def plug(device, vid, pid):
        ports.append(
            Listed(device=str(device), vid=vid, pid=pid, serial_number="1", description="")
        )

    return plug


def test_list_and_deploy_all_send_nothing_to_what_is_no_pico(lab, usb):
    far, near = os.openpty()
    tty.setraw(near)
    usb(os.ttyname(near), 0x0403, 0x6001)
    flashes = [lab.unix_pico(name) for name in ("a", "b")]
    for name in "ab":
        usb(lab.folder / name, 0x2E8A, 0x0005)
    lab.board("virtual")
    assert (
        CliRunner().invoke(app, ["device", "deploy", "--all", "--profile", "button"]).exit_code == 0
    )
    assert all((flash / "main.py").exists() for flash in flashes)
    assert [it.state for it in survey([])] == [
        "not asked",
        "controller",
        "controller",
        "controller",
    ]
    assert not select.select([far], [], [], 0)[0]
    assert [it.state for it in survey([os.ttyname(near)])] == ["silent"]


def test_fleet_is_updated_and_each_board_keeps_its_profile(lab, usb):
    def fleet(*command):
        result = CliRunner().invoke(app, ["device", *command])
        return result.exit_code, result.output

    def builds():
        return [
            (it["profile"], it["stale"]) for it in json.loads(fleet("list", "--json")[1])["ports"]
        ]

    own = "buttons = [7, 6]\ndebounce_ms = 2.5\nstick = { x = 27, y = 26, invert_x = true }\n"
    own += 'inputs.lick = { pin = 3, active = "high" }\n'
    own += 'outputs.valve = { pin = 15, active = "low", longest_ms = 80.5, duty = 0.29 }'
    own = Profile.find(str(lab.folder / lab.write("own.toml", own)))
    settings = own.for_firmware("0123456789ab")
    del settings["file"]  # the form that 0.1.0 kept
    settings["outputs"][0]["pin"] = settings["outputs"][0].pop("pins")[0]
    for row in settings["inputs"]:
        del row["min_width_us"], row["most_edges_per_s"]
    old = lab.unix_pico("a", released_firmware() | {PROFILE_PATH: json.dumps(settings).encode()})
    lab.unix_pico("b")
    for name in "ab":
        usb(lab.folder / name, 0x2E8A, 0x0005)

    assert builds() == [("own", True), (None, None)]
    assert "updates the stale boards" in fleet("list")[1]
    status, said = fleet("deploy", "--all")
    assert (status, "b: has no profile to keep" in said) == (2, True)
    assert contents(old) == firmware_files(own)[0]
    status, said = fleet("deploy", "--all", "--profile", "box")
    assert (status, "a: keeps its profile own" in said) == (0, True)
    assert builds() == [("own", False), ("box", False)]
    assert (
        "own is replaced by box"
        in fleet("deploy", "--all", "--profile", "box", "--replace-profile")[1]
    )
    assert builds() == [("box", False)] * 2


def test_firmware_restarts_after_an_exception_with_its_outputs_safe_and_can_be_deployed(lab):
    files, path = firmware_files(Profile.find("reward"))[0], "rigfw/outputs/commands.py"
    faulty = files[path].replace(
        b"if is_host_silent:", b"raise OSError('planted')\n            if 0:"
    )
    lab.unix_pico("faulty", files | {path: faulty})
    output = '[[outputs]]\nboard = "faulty"\noutput = "ttl"\non = "trial_start"\nwidth_ms = 100\n'
    session = lab.session(game(board_seats("faulty", 0), more=output, step_px=1.0), "--headless")
    session.says("has restarted by itself")
    session.says("(reboot)")
    assert session.interrupt() == 0
    assert "14 1\n14 0\n" in (lab.folder / "pins.txt").read_text()
    assert (lab.folder / "pins.txt").read_text().endswith("14 0\n")
    lab.run("device", "deploy", "faulty").says("as a reward")


def test_with_no_board_the_way_to_flash_one_is_explained(usb):
    assert "BOOTSEL" in CliRunner().invoke(app, ["device", "list"]).output
    assert "BOOTSEL" in str(
        CliRunner().invoke(app, ["device", "deploy", "--profile", "hub"]).exception
    )


@pytest.mark.slow
def test_list_sends_no_ctrl_c_to_a_program_that_echoes():
    far, near = os.openpty()
    tty.setraw(near)
    heard = bytearray()

    def echo():
        while True:
            heard.extend(data := os.read(far, 100))
            os.write(far, data)

    threading.Thread(target=echo, daemon=True).start()
    assert [it.state for it in survey([os.ttyname(near)])] == ["silent"]
    assert heard
    assert not set(heard) & {1, 2, 3, 4, 5}
