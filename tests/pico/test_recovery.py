"""The emulated Pico after an exception, a hang and a suspension, and with less memory.

rp2040js cannot reset, so rp2040.mjs boots a new chip with the same flash when the watchdog fires.
"""

import json

import numpy as np
import pytest

from looprig.boards.tools.profile import shipped_profiles
from looprig.wire.news import PulseOutcome
from tests.pico.host import VALVE, VALVE_IS_OPEN, Host, install, write_files
from tests.support.parts import released_firmware

# As release 0.1.0 wrote it.
RELEASED_PROFILE = {
    "name": "test",
    "build": "0123456789ab",
    "capture": "best",
    "calibration_file": "looprig-calibration.json",
    "inputs": [
        {"name": f"button{n}", "pin": 2 + n, "active": 0, "quiet_us": 5000} for n in range(8)
    ],
    "stick": {"x": 26, "y": 27, "invert_x": False, "invert_y": False},
    "outputs": [
        {"name": "valve", "pin": 15, "active": 1, "longest_us": 5_000_000, "duty_percent": 90},
        {"name": "sync", "pin": 13, "active": 1, "longest_us": 100_000, "duty_percent": 50},
    ],
}


def works(host):
    """A press, a pulse and half a second of samples."""
    host.news, start_us = [], host.pico.now_us
    host.pico.schedule([(start_us + 10_000, 3, 0), (start_us + 50_000, 3, 1)])
    host.link.commands.add(9, "sync", 1000, host.now_ns + 10**8)
    press, release = host.run(0.5).edges("button1")
    assert (press.device_us, release.device_us) == pytest.approx(
        start_us + np.array([1e4, 5e4]), abs=3
    )
    assert ([it.outcome for it in host.of(PulseOutcome)], host.losses) == (["fired"], [])
    assert len(host.sample_stamps_us) > 490


@pytest.mark.parametrize(
    ("fault", "said", "resets", "open_ms"),
    [
        ("1 / 0", "ZeroDivisionError", 0, 10),
        ("exec('while 1: pass')", "it hung", 1, 2010),
        ("machine.disable_irq(); exec('while 1: pass')", "it hung", 1, 2010),
    ],
)
def test_it_restarts_with_its_valve_shut_as_a_gap(pico, tmp_path, fault, said, resets, open_ms):
    install(pico, tmp_path, each_step=f"if {VALVE_IS_OPEN}: {fault}")
    host = Host(pico)
    assert host.link.description.restarted is None
    pico.driven.clear()
    host.link.commands.add(0, "valve", 5_000_000, host.now_ns + 10**8)
    (loss,) = host.run(2.5).run_until_open().losses
    assert (loss.cause, pico.resets) == ("reboot", resets)
    assert said in host.link.description.restarted
    (opened_us, first), (shut_us, _), *_ = levels = [
        (us, it) for us, pin, it in pico.driven if pin == VALVE
    ]
    assert (first, [level for _, level in levels].count(1)) == (1, 1)
    assert shut_us - opened_us < 1000 * open_ms
    print(f"after {fault}: a gap of {(loss.to_ns - loss.from_ns) / 1e9:.1f} s")
    works(host)
    pico.raw_repl()
    pico.step(2_500_000)  # as a deployment takes
    assert (pico.execute("print(1)"), pico.resets) == ("1\r\n", resets)


def test_many_exceptions_use_nothing_up(pico, tmp_path):
    install(pico, tmp_path, each_step="due += 1; 1 / (due > 15)")
    works(Host(pico))


@pytest.mark.parametrize("firmware", ["current", "released"])
def test_suspension_of_usb_for_longer_than_the_watchdog(pico, tmp_path, firmware):
    """Release 0.1.0 loses samples here, which shows that the emulated suspension bites."""
    install(pico, tmp_path) if firmware == "current" else install_released(pico)
    host = Host(pico).run(0.1)
    pico.schedule([(pico.now_us + 2_000_000, 2, 0)])
    pico.step(2_500_000, usb="suspended")
    pico.step(1, usb="awake")
    host.run(2)
    assert len(host.edges("button0")) == 1
    if firmware == "current":
        assert (host.losses, pico.resets) == ([], 0)
        assert set(np.diff(host.sample_stamps_us)) == {1000}
        assert len(host.sample_stamps_us) > 4500
    else:
        assert [loss.cause for loss in host.losses] == ["missed"]


def test_heap_as_small_as_a_pico_ws(pico, tmp_path):
    install(pico, tmp_path, before="ballast = bytearray(gc.mem_free() - 170_000)")
    host = Host(pico)
    works(host)
    print(f"with 170 kB of heap it holds {host.link.description.holds}; free: {host.heap()[2]}")


@pytest.mark.parametrize("name", shipped_profiles())
def test_shipped_profile_leaves_room_on_a_pico(pico, tmp_path, name):
    install(pico, tmp_path, profile=shipped_profiles()[name].read_text())
    host = Host(pico, stick_hz=0)
    holds, free = host.link.description.holds, host.heap()[2]
    print(f"{name} holds {holds}; free: {free}")
    assert free > 15_000


@pytest.mark.parametrize("capture", ["best", "interrupt"])
def test_largest_profile_boots_in_a_small_heap(pico, tmp_path, capture):
    ballast = "ballast = bytearray(gc.mem_free() - 180_000)"
    install(pico, tmp_path, capture, before=ballast, profile=largest_profile())
    host = Host(pico, stick_hz=0).run(0.1)
    holds, free = host.link.description.holds, host.heap()[2]
    print(f"the largest profile with 180 kB of heap, {capture}: it holds {holds}; free: {free}")
    assert (host.link.description.restarted, host.losses) == (None, [])
    assert free > 10_000


def largest_profile():
    """It has every part, every pin, sixteen inputs and sixteen outputs."""
    limits = 'active = "high", longest_ms = 1, duty = 0.5'
    lines = ['capture = "CAPTURE"', "buttons = [0, 1, 2, 3, 4]", "encoders.w.pins = [5, 6]"]
    lines += [f"channels.c{pin}.pin = {pin}" for pin in (26, 27, 28)]
    lines += [f'thresholds.t{n} = {{ channel = "c26", on = 2, off = 1 }}' for n in range(11)]
    lines += [f"outputs.{chr(90 + pin)} = {{ pin = {pin}, {limits} }}" for pin in range(7, 23)]
    return "\n".join(lines)


def install_released(pico):
    settings = json.dumps(RELEASED_PROFILE).encode()
    write_files(pico, released_firmware() | {"rigfw/profile.json": settings})


def test_released_firmware_works_with_this_host(pico, tmp_path):
    install_released(pico)
    host = Host(pico)
    works(host)
    assert host.run(5).losses == []
