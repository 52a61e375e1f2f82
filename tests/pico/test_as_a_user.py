"""The commands of a hardware engineer, against the emulated Pico behind a pty."""

import json

import looprig
from tests.support.experiments import board_seats, game
from tests.support.processes import eventually


def test_from_a_bare_pico_to_a_game(lab, pico, monkeypatch):
    monkeypatch.setattr("tests.support.processes.PATIENCE_S", 600)

    def listed():
        (port,) = json.loads("".join(lab.run("device", "list", "pico", "--json").out))["ports"]
        return port["state"], port["firmware"], port["profile"]

    def tap_each(pins, times=1):
        presses = [(pin, 20_000 * n) for n, pin in enumerate(pins * times, 1)]
        start_us = pico.now_us + 5000
        pico.schedule(
            [(start_us + at + 8000 * up, pin, up) for pin, at in presses for up in (0, 1)]
        )
        eventually(lambda: pico.now_us > start_us + presses[-1][1] + 50_000)

    with pico.behind(lab.folder / "pico"):
        assert listed() == ("micropython", "MicroPython v1.25.0", None)
        lab.run("device", "deploy", "pico", "--profile", "reward").says("stamped by pio")
        # Real wires, one of them between an output that is active high and a button.
        pico.connect({"wires": {14: 10, 13: 2}})
        wires = "--jumper", "ttl=photodiode", "--jumper", "sync=button0"
        conform = lab.start("device", "conform", "pico", "--emulated", *wires)
        assert conform.finish() == 0, conform.out
        print("".join(conform.out))
        # Whether pulses come close enough to make a bounce depends on the host's speed.
        skipped = [it for it in conform.out if it.startswith("SKIP") and "quiet time" not in it]
        # The clock's rate, the buttons by hand, a valve without a jumper, three for the channels,
        # encoder and codes that this profile lacks, and the six that no host can try.
        assert len(skipped) == 1 + 1 + 1 + 3 + 6
        pico.connect({"wires": {}})
        pico.schedule([(pico.now_us, 2, 1)])

        lab.run("device", "deploy", "pico", "--profile", "hub").says("wrote 2 of")
        assert listed() == ("controller", "looprig 0.1.0", "hub")

        # The emulator runs slower than the host's clock, so its stamps seem old.
        patient = "[session]\nlate_after_s = 10"
        text = game(board_seats("pico", *range(8)), agents=0, more=patient, step_px=1.0)
        session = lab.session(text, "--headless")
        session.says("has started")
        eventually(lambda: len(looprig.load(lab.folder / "s.mcap").trials))
        tap_each([*range(2, 10)], times=3)
        assert session.interrupt() == 0

    s = looprig.load(lab.folder / "s.mcap")
    assert list(s.inputs.query("value == 1").seat) == list(s.presses.seat) == [*range(8)] * 3
    lab.run("replay", "s.mcap", "--verify")
