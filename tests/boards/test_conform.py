"""The conformance check passes our firmware, and names the rule that a broken one breaks."""

import shutil

import pytest

from looprig.boards.conform import conform
from looprig.boards.conform.examiner import Options
from looprig.boards.tools.profile import FIRMWARE
from looprig.wire.link import Link
from tests.support.bench import Bench

# The rule that must fail, and the change to the firmware.
BREAKAGES = [
    ("valid description", "identity", '"inputs":', '"input":'),
    ("any version", "link", "body[wire.HEADER_VERSION] != wire.VERSION or ", ""),
    ("every byte value", "receiver", "if byte == _CTRL_C:", "if byte == 0xFE:\n                continue\n            if byte == _CTRL_C:"),
    ("wrong CRC", "receiver", "whole and is_intact(self.body, size)", "whole"),
    ("endless one", "receiver", "self._state[_SIZE] = 0", "self._state[_SIZE] = size * (size > 160)"),
    ("extra bytes", "link", "size >= wire.PROBE_SIZE", "size == wire.PROBE_SIZE"),
    ("another boot", "link", "get(body, wire.HEADER_BOOT, 4) != self._boot or ", ""),
    ("in order", "link", "ECHO_RECEIVED_US, self._probe_received", "ECHO_RECEIVED_US, ticks_us() + 5"),
    ("500 ppm", "clock", "last = ptr32(self._last)\n        wraps", "ticks += ticks // 500\n        last = ptr32(self._last)\n        wraps"),
    ("every 100 ms", "link", "const(90_000)", "const(150_000)"),
    ("outlasts silence", "link", "self._probe = -1\n\n    def slack", "self._open(0, 0)\n\n    def slack"),
    ("repeated START", "link", "if session != self.session:", "if True:"),
    ("until it is acknowledged", "stream", "            state[_SENT] = 0\n", ""),
    ("never sent", "stream", "if count and count <= state[_EVER_SENT]:", "count = min(count, state[_HELD])\n        if count:"),
    ("rate asked for", "stick", "1_000_000 // hz", "2_000_000 // hz"),
    ("marked as such", "stream", "0 if sent else 1", "0 if sent or number else 1"),
    ("press and a release", "debounce", "index << 8, level)\n\n    @", "index << 8, 1)\n\n    @"),
    ("stale command", "outputs", "self._clock.has_passed(body, wire.PULSE_EXPIRES_US)", "False"),
    ("one outcome", "outputs", "if not self._is_new(command):", "if False:"),
    ("longest", "outputs", " <= self.longest_us", ""),
    ("overlap", "outputs", "self.is_resting or is_huge", "is_huge"),
    ("escaped", "codec", " + list(range(FIRST_CONTROL_BYTE, LAST_CONTROL_BYTE + 1))", ""),
]  # fmt: skip


class BenchWire:
    """Takes the place of the bench's own host."""

    def __init__(self, root):
        self.bench = Bench(root=root)
        self.bench.link, self.heard = Link(1, 0), []
        self.bench.up.spoil = lambda data: self.heard.append(data) or b""

    def now_ns(self):
        return self.bench.now_ns

    def write(self, data):
        self.bench.down.send(self.bench.now_ns, data)

    def read(self):
        self.bench.run(0.0005)
        data, self.heard[:] = b"".join(self.heard), []
        return data

    def press_all(self, _request):
        for level in (0, 1):
            for pin in range(2, 10):
                self.bench.hardware.change(self.bench.now_ns, pin, level)
            self.bench.run(0.02)


def verdicts(root):
    wire = BenchWire(root)
    return conform(wire, Options(fire="ttl", ask=wire.press_all))


def test_our_firmware_keeps_every_rule():
    assert {verdict.result for verdict in verdicts(FIRMWARE)} == {"pass"}


@pytest.mark.parametrize(("rule", "module", "old", "new"), BREAKAGES, ids=[b[0] for b in BREAKAGES])
@pytest.mark.slow
def test_broken_firmware_fails_its_rule(tmp_path, rule, module, old, new):
    shutil.copytree(FIRMWARE / "rigfw", tmp_path / "rigfw")
    source = tmp_path / f"rigfw/{module}.py"
    assert old in source.read_text()
    source.write_text(source.read_text().replace(old, new))
    assert next(verdict for verdict in verdicts(tmp_path) if rule in verdict.rule).result == "fail"


def test_command_prints_a_line_for_each_rule_and_fires_nothing_unasked(lab):
    lab.board("board", truth="truth.csv")
    *lines, summary = lab.run("device", "conform", "board").out
    assert {line[:4] for line in lines} == {"PASS", "SKIP"}
    assert summary == f"Rules kept: {len(lines) - 3}, broken: 0, not tried: 3.\n"
    assert lab.table("truth.csv").empty


def test_command_fails_a_board_that_is_no_controller(lab):
    lab.unix_pico("pico")
    lab.run("device", "conform", "pico", status=1).says("FAIL  1, 3: HELLO")
