"""The host's side of Arduinos. What needs their compiler or their chip is in tests/arduino."""

import os
import re
import sys
from types import SimpleNamespace

import pytest
from serial.tools.list_ports_common import ListPortInfo

from looprig.boards.arduino import deploy, sketch, upload
from looprig.boards.link import discovery, identify
from looprig.boards.tools.profile import Profile
from looprig.errors import InputError
from looprig.wire.codec import ProtocolError
from looprig.wire.description import Description

ID = "lr0123456789ab"
FACTS = {"inputs": [], "debounce_us": 0, "capture": "interrupt", "stamp_error_us": 25}
OUTPUT = 'active = "high", longest_ms = 5, duty = 0.5'


def described(id=ID, **facts):
    return Description(id=id, firmware="looprig-c 0.1.0", **FACTS, **facts)


@pytest.fixture
def usb(monkeypatch):
    """What the system would list, by name."""
    ports = {}
    monkeypatch.setattr(discovery, "comports", lambda: list(ports.values()))

    def plug(name, socket, serial_number=None):
        ports[name] = port = ListPortInfo(name, skip_link_detection=True)
        port.vid, port.pid, port.location, port.serial_number = 1, 2, socket, serial_number

    return SimpleNamespace(plug=plug, ports=ports)


@pytest.fixture
def board(usb, monkeypatch, tmp_path):
    """An Uno on the port `uno`, and a stand-in for arduino-cli that keeps what it was given."""
    tool = tmp_path / "bin/arduino-cli"
    tool.parent.mkdir()
    copy = "shutil.copy(sys.argv[-1] + '/controller.ino', 'uploaded.ino')"
    note = "print(*sys.argv[1:-1], file=open('asked.txt', 'w'))"
    tool.write_text(f"#!{sys.executable}\nimport shutil, sys\n{copy}\n{note}")
    tool.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tool.parent}{os.pathsep}{os.environ['PATH']}")

    def answer(name):
        if not (uploaded := tmp_path / "uploaded.ino").exists():
            return None
        profile, build = re.search(r'label\("(.*)", "(.*)"', uploaded.read_text()).groups()
        discovery.remember(name, description := described(profile=profile, build=build))
        return description

    usb.plug("uno", "1-1")
    monkeypatch.setattr(deploy, "identify", answer)
    monkeypatch.setattr(deploy, "open_port", lambda name: SimpleNamespace(close=lambda: None))


def test_leonardo_is_found_by_its_serial_number_and_an_uno_once_it_has_answered(usb):
    usb.plug("leonardo", "1-1", "LRFFFFFFFFFFFF")
    usb.plug("uno", "1-2")
    assert (discovery.ports_of("lrffffffffffff"), discovery.ports_of(ID)) == (["leonardo"], [])
    assert not discovery.port_named("uno").is_supported

    discovery.remember("uno", described())
    del usb.ports["uno"]
    usb.plug("renamed", "1-2")
    assert discovery.ports_of(ID) == ["renamed"]
    usb.plug("elsewhere", "1-3")
    discovery.remember("elsewhere", described())
    assert discovery.ports_of(ID) == ["elsewhere"]


def test_unknown_arduino_is_not_opened_unless_it_is_named(usb, cli, monkeypatch):
    usb.plug("uno", "1-2")
    monkeypatch.setattr(identify, "open_port", pytest.fail)
    assert "name its port" in cli("device", "list").out
    assert "name its port" in cli.refusal("device", "deploy", "--all", "--profile", "uno")


def test_deploy_uses_arduino_cli_and_then_keeps_the_profile(board, cli, tmp_path, monkeypatch):
    (own := tmp_path / "own.toml").write_text('board = "uno"\nbuttons = [2, "A1"]')
    assert "--replace-main" in cli.refusal("device", "deploy", "uno", "--profile", own)
    cli("device", "deploy", "uno", "--profile", own, "--replace-main")
    asked = "compile --upload --verify --fqbn arduino:avr:uno --port uno\n"
    assert (tmp_path / "asked.txt").read_text() == asked
    own.unlink()

    monkeypatch.setattr(sketch, "_library", lambda: {"src/Looprig.h": b"newer"})
    assert sketch.is_stale(deploy.identify("uno"))
    cli("device", "deploy", "--all", "--profile", "hub")
    assert not sketch.is_stale(deploy.identify("uno"))
    assert "buttons({2, A1}, LOW, 5, 20, 400)" in (tmp_path / "uploaded.ino").read_text()
    assert "another kind of board" in cli.refusal("device", "deploy", "uno", "--profile", "hub")
    assert "is an Arduino Uno" in cli.refusal("device", "deploy", "uno", "--profile", "leonardo")


def test_without_tools_it_writes_a_sketch_that_holds_the_library(board, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(upload.shutil, "which", lambda _: None)
    assert "Arduino IDE" in cli("device", "deploy", "uno", "--profile", "uno", status=1).err
    cli("device", "deploy", "--profile", "uno", "--sketch", "box")
    for name in ("looprig_uno", "box"):
        assert 'valve("valve", 9, HIGH, 500' in (tmp_path / name / f"{name}.ino").read_text()
        assert (tmp_path / name / "src/core/link/framing.c").is_file()
    assert "never overwritten" in cli.refusal(
        "device", "deploy", "--profile", "uno", "--sketch", "box"
    )


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("buttons = [0]", "pin 0 is the serial port's"),
        ('buttons = [14, "A0"]', "pin 14 is already buttons"),
        ('buttons = ["A6"]', "there is no A6"),
        ("buttons = [20]", "no pin 20"),
        ("stick = { x = 0, y = 1 }", 'use "A0" to "A5"'),
        (f"outputs.a = {{ pin = 13, {OUTPUT} }}", "the bootloader flashes pin 13"),
        (f"outputs.a = {{ pin = 9, pwm_hz = 500, {OUTPUT} }}", "pwm_hz: an Arduino does not have"),
        ('channel_hz = 2000\nchannels.a.pin = "A0"', "1000 at most"),
        ('channels.a = { pin = "A0", unit = \'"\' }', "no quotes"),
        (
            f"buttons = {[*range(2, 13), *range(14, 19)]}\noutputs.a = {{ pin = 19, {OUTPUT} }}",
            "522 bytes of 480",
        ),
    ],
)
def test_profile_that_does_not_fit_is_refused(tmp_path, text, told):
    (tmp_path / "p.toml").write_text(f'board = "uno"\n{text}')
    with pytest.raises(InputError, match=told):
        Profile.find(str(tmp_path / "p.toml"))


def test_fault_that_a_board_reports_is_shown():
    with pytest.raises(ProtocolError, match="pin 2: it is used twice"):
        Description.parse(described(fault="pin 2: it is used twice").model_dump_json().encode())
