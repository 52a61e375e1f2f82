"""The conformance check passes our firmware, and names the rule that a broken one breaks."""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from looprig.boards.conform import RULES, conform, rig, unseen
from looprig.boards.conform.examiner import Options
from looprig.boards.tools.profile import FIRMWARE
from tests.support.bench import BenchWire
from tests.support.rigs import pins_of

JUMPERS = [("ttl", "button0"), ("ttl", "button1")]
RIG_JUMPERS = [("laser", "button0"), ("valve", "lick")]
APPEND = "self._append(ticks, int(wire.KIND_EDGE) | state[at + _INDEX] << 8, level)"
TIMER = "lambda _: self._put(self._held)"

# A bug, words of the rule that it must fail, and the change to the firmware that plants it.
CAUGHT = [
    ("description lacks a key", "valid description", "identity", '"inputs": inputs', '"input": inputs'),
    ("obeys any version", "any version", "link/protocol", "body[int(wire.HEADER_VERSION)] != int(wire.VERSION) or ", ""),
    ("loses one byte value", "every byte value", "link/receiver", "if byte != PADDING:", "if byte not in (PADDING, 0xFE):"),
    ("checks no CRC", "wrong CRC", "link/codec", "if is_intact and ", "if "),
    ("chokes on a long frame", "endless one", "link/receiver", "0 if has_ended else size", "0 if has_ended and size < 200 else size"),
    ("refuses extra bytes", "extra bytes", "link/protocol", "size >= wire.PROBE_SIZE", "size == wire.PROBE_SIZE"),
    ("obeys any boot", "another boot", "link/protocol", "if body[byte] != ours[byte]:", "if False:"),
    ("echo runs backwards", "in order", "link/protocol", "ECHO_RECEIVED_US, self._probe_received", "ECHO_RECEIVED_US, ticks_us() + 5"),
    ("clock counts milliseconds", "count microseconds", "clock", "last = ptr32(self._last)\n        wraps", "ticks -= ticks % 1000\n        last = ptr32(self._last)\n        wraps"),
    ("clock is 1% fast", "0.6%", "clock", "last = ptr32(self._last)\n        wraps", "ticks += ticks // 100\n        last = ptr32(self._last)\n        wraps"),
    ("clock is 1% slow", "0.6%", "clock", "last = ptr32(self._last)\n        wraps", "ticks -= ticks // 100\n        last = ptr32(self._last)\n        wraps"),
    ("clock wraps at 2**20", "0.6%", "clock", "(ticks >> 16) & 0xFF", "(ticks >> 16) & 0x0F"),
    ("slow heartbeat", "every 100 ms", "link/protocol", "const(90_000)", "const(150_000)"),
    ("silence closes the session", "outlasts silence", "link/protocol", "self._probe = -1\n\n    def is_host", "self._open(0, 0)\n\n    def is_host"),
    ("a closed port closes the session", "port was closed", "link/protocol", "        if not self._is_streaming:", "        if not __import__('machine', 0, 0, (), 0).is_port_open():\n            self._open(0, 0)\n        if not self._is_streaming:"),
    ("repeated START starts anew", "repeated START", "link/protocol", "if session == self.session:", "if False:"),
    ("never sends again", "until it is acknowledged", "link/stream", "            state[_SENT] = 0\n", ""),
    ("believes any ACK", "never sent", "link/stream", "if count and count <= state[_EVER_SENT]:", "count = min(count, state[_HELD])\n        if count:"),
    ("samples at half the rate", "rate asked for", "board", "1_000_000 // stick_hz", "2_000_000 // stick_hz"),
    ("skips a sample in 500", "every sample", "inputs/stick", "            self._append(", "            tail % 500 != 7 and self._append("),
    ("stick has 10 bits", "scaled", "inputs/stick", "self._x[tail], self._y[tail]", "self._x[tail] >> 6, self._y[tail] >> 6"),
    ("records wrap at 2**8", "past 255", "link/stream", "(number >> (8 * i)) & 0xFF", "0 if i else number & 0xFF"),
    ("commands wrap at 2**8", "past 255", "outputs/commands", "body[at] | body[at + 1] << 8, body", "body[at], body"),
    ("frames wrap at 2**8", "counted", "link/sender", "body[at + 1] = state[_FRAME] >> 8", "pass"),
    ("hides an overflow", "marked as such", "link/stream", "0 if sent else 1", "0 if sent or number else 1"),
    ("reports only presses", "press and a release", "inputs/debounce", "<< 8, level)\n\n    @", "<< 8, 1)\n\n    @"),
    ("swaps edges, by hand", "press and a release", "inputs/debounce", "<< 8, level)\n\n    @", "<< 8, 1 - level)\n\n    @"),
    ("swaps edges", "is pressed by a pulse", "inputs/debounce", "<< 8, level)\n\n    @", "<< 8, 1 - level)\n\n    @"),
    ("swaps levels", "is pressed by a pulse", "inputs/debounce", "levels |= state[at + _LEVEL] << index", "levels |= (1 - state[at + _LEVEL]) << index"),
    ("levels are always 0", "that is held", "inputs/debounce", "levels |= state[at + _LEVEL] << index", "pass"),
    ("needs no rest after a cut", "cut short", "outputs/limits", "_RESTING if state[at + _PHASE] >= _ACTIVE else _FREE", "_FREE"),
    ("stamps at sending", "that of its edge", "inputs/debounce", APPEND, APPEND.replace("(ticks,", "(ticks_us(),")),
    ("stamps after debouncing", "that of its edge", "inputs/debounce", APPEND, APPEND.replace("(ticks,", "(ticks + state[at + _QUIET_US],")),
    ("stamps 300 µs late", "that of its edge", "inputs/debounce", APPEND, APPEND.replace("(ticks,", "(ticks + 300,")),
    ("stamps edges in milliseconds", "that of its edge", "inputs/debounce", APPEND, APPEND.replace("(ticks,", "(ticks - ticks % 1000,")),
    ("stamps all events in milliseconds", "that of its edge", "link/stream", "_RECORD_SIZE], ticks)", "_RECORD_SIZE], ticks - ticks % 1000)"),
    ("loses a tap's release", "that of its edge", "inputs/debounce", "if state[at + _RAW_LEVEL] != state[at + _LEVEL]:", "if False:"),
    ("does not debounce", "are one press", "inputs/debounce", 'max(row["quiet_us"], row["min_width_us"])', "20"),
    ("loses simultaneous presses", "same moment", "inputs/debounce", "        for place in range(_QUEUE, _QUEUE + count):", "        for place in range(_QUEUE + 1, _QUEUE + count):\n            state[state[place] + _PHASE] = _REPORTED\n            state[state[place] + _LEVEL] ^= 1\n        for place in range(_QUEUE, _QUEUE + min(1, count)):"),
    ("fires stale commands", "stale command", "outputs/commands", "int(self._deadline(frame, int(wire.PULSE_EXPIRES_US)))", "ticks_us() + 1000"),
    ("obeys a repeat", "one outcome", "outputs/commands", "elif behind >= _WINDOW or", "elif False and"),
    ("has no longest pulse", "longer than", "outputs/limits", " and width_us <= state[at + _LONGEST_US]", ""),
    ("lets pulses overlap", "overlap", "outputs/limits", "state[at + _PHASE] != _FREE or ", ""),
    ("needs no rest", "has rested", "outputs/limits", "width_us * 100 // state[at + _DUTY_PERCENT]", "width_us"),
    ("output stays on", "is pressed by a pulse", "outputs/timers", TIMER, "lambda _: None"),
    ("output stays on when the host goes", "host has gone", "outputs/timers", TIMER, "lambda _: __import__('machine', 0, 0, (), 0).is_port_open() and self._put(0)"),
    ("output stays on after STOP", "STOP ends", "outputs/timers", "        self.hold(0)\n", ""),
    ("output stays on after START", "middle of a pulse", "outputs/timers", "        self.hold(0)\n", ""),
    ("STOP lets a pulse run on", "STOP ends", "outputs/limits", "            self._drivers.cut(index)\n", ""),
    ("fires without a session", "nothing fires", "link/protocol", " or not self.session:", ":"),
    ("cuts a value down", "too large", "outputs/limits", "value <= state[at + _MOST_VALUE] and ", ""),
    ("level cannot be cleared", "a level stays", "outputs/limits", "if value or not is_active:", "if value:"),
    ("level outlasts the host", "a level falls", "link/protocol", "const(1_000_000)", "const(9_000_000)"),
    ("level falls too soon", "a level falls", "link/protocol", "const(1_000_000)", "const(300_000)"),
    ("level falls untold", "a level falls", "outputs/limits", "self._report(now, wire.KIND_FELL | index << 8, 0)", "pass"),
    ("valve holds a level", "a valve that is set", "outputs/limits", 'row["valve"], row', '0, row'),
    ("valve is armed endlessly", "a valve that is set", "outputs/reflexes", " and times == wire.ENDLESS", " and False"),
    ("timed pulse comes at once", "for a given time", "outputs/commands", "if kind == int(wire.SET):", "if False:"),
    ("reflex acts once too often", "as often as", "outputs/reflexes", "= delay_us, times", "= delay_us, times + 1"),
    ("reflex is 2 ms late", "as often as", "outputs/reflexes", "= delay_us, times", "= delay_us + 2000, times"),
    ("reflex cannot be disarmed", "a reflex ends", "outputs/reflexes", "        if not times:\n            self._disarm(slot)\n", "        if not times:\n"),
    ("reflex outlasts the host", "a reflex ends", "outputs/commands", "        self.reflexes.disarm_all(now)\n", ""),
    ("misses a record of scans", "at their period", "inputs/channels", "            self._append(", "            self._tail != 7 and self._append("),
    ("encoder is silent at first", "an encoder's count", "inputs/encoder", "= -1, ticks_us()", "= 0, ticks_us()"),
    ("sends control bytes", "escaped", "link/codec", " + _CONTROL_BYTES", ""),
]  # fmt: skip
LISTED = [
    ("constant boot identity", "drawn anew", "board", 'int.from_bytes(os.urandom(4), "little") + ticks_us()', "7"),
    ("clock wraps at 2**32", "does not wrap", "clock", "(wraps >> 2) & 0xFF", "0"),
    ("records wrap at 2**16", "wrap at 2²⁸", "link/stream", "(number >> (8 * i)) & 0xFF", "0 if i > 1 else (number >> (8 * i)) & 0xFF"),
]  # fmt: skip


def rig_pins():
    with TemporaryDirectory() as folder:
        return pins_of(Path(folder))


def planted(folder, module, old, new):
    shutil.copytree(FIRMWARE / "rigfw", folder / "rigfw")
    source = folder / f"rigfw/{module}.py"
    assert source.read_text().count(old) == 1
    source.write_text(source.read_text().replace(old, new))
    return folder


def verdict_on(root, words, seed, jumpers=JUMPERS):
    """Of the one rule with these words, after the handshake and what makes many frames."""
    (rule,) = [rule for rule in RULES if words in rule.__doc__]
    busy = [it for it in RULES if "every byte value" in it.__doc__] * 2 * (rule is RULES[-1])
    wire, fire = BenchWire(root, seed), "ttl"
    if rule in rig.RULES:
        wire, fire, jumpers = BenchWire(root, seed, pins=rig_pins()), None, RIG_JUMPERS
    rules = [RULES[0], *busy, *([] if rule is RULES[0] else [rule])]
    return list(conform(wire, Options(fire, wire.press_all, jumpers=jumpers), rules))[-1]


@pytest.mark.parametrize("drift_ppm", [0, 5900, -5900])
@pytest.mark.slow
def test_our_firmware_keeps_every_rule_that_can_be_tried(drift_ppm):
    wire = BenchWire(FIRMWARE, drift_ppm=drift_ppm)
    verdicts = list(conform(wire, Options(ask=wire.press_all, jumpers=JUMPERS)))
    assert [it for it in verdicts if it.result == "fail"] == []
    not_passed = rig.valves_hold_no_level, *rig.RULES[-3:], *unseen.RULES  # it has no such parts
    assert [it.rule for it in verdicts if it.result != "pass"] == [it.__doc__ for it in not_passed]


@pytest.mark.slow
def test_our_firmware_keeps_the_rules_with_channels_and_an_encoder_too():
    wire = BenchWire(FIRMWARE, pins=rig_pins())
    verdicts = {it.rule: it for it in conform(wire, Options(jumpers=RIG_JUMPERS))}
    assert [it for it in verdicts.values() if it.result == "fail"] == []
    assert [verdicts[it.__doc__].result for it in rig.RULES] == ["pass"] * 9 + ["skip"]


@pytest.mark.parametrize(("seed", "bug"), list(enumerate(CAUGHT)), ids=[it[0] for it in CAUGHT])
@pytest.mark.slow
def test_planted_bug_fails_its_rule(tmp_path, seed, bug):
    _, words, *change = bug
    assert verdict_on(FIRMWARE, words, seed).result == "pass"
    assert verdict_on(planted(tmp_path, *change), words, seed).result == "fail"


@pytest.mark.parametrize("bug", LISTED, ids=[it[0] for it in LISTED])
def test_planted_bug_that_cannot_be_seen_is_listed_with_a_way_to_see_it(tmp_path, bug):
    _, words, *change = bug
    verdict = verdict_on(planted(tmp_path, *change), words, 0)
    assert (verdict.result, verdict.unchecked, bool(verdict.detail)) == ("skip", True, True)


@pytest.mark.parametrize("words", ["that of its edge", "same moment", "host has gone", "STOP ends"])
def test_without_a_jumper_the_rules_of_pins_are_listed(words):
    verdict = verdict_on(FIRMWARE, words, 0, jumpers=[])
    assert verdict.unchecked
    assert "--jumper sync=button0" in verdict.detail


def test_command_fires_nothing_unasked_and_ends_with_what_it_has_not_checked(lab):
    lab.board("board", truth="truth.csv")
    rules, unchecked = "".join(lab.run("device", "conform", "board").out).split("\n\n")
    *lines, summary = rules.splitlines()
    assert {line[:4] for line in lines} == {"PASS", "SKIP"}
    assert summary == f"Rules kept: {len(lines) - 28}, broken: 0, not tried: 28."
    assert unchecked.startswith("Not checked, and how you can check it:\n- ")
    assert unchecked.count("\n- ") == 25
    assert lab.table("truth.csv").empty


def test_command_passes_a_jumpered_board_but_for_its_clock_that_is_1_percent_off(lab):
    wires = "--jumper", "ttl=button0", "--jumper", "ttl=photodiode"
    lab.board("board", (), *wires, "--drift-ppm", 10_000)
    said = lab.run("device", "conform", "board", *wires, "--json", status=1).out
    (broken,) = [it for it in json.loads("".join(said))["rules"] if it["result"] == "fail"]
    assert "0.6%" in broken["rule"]


@pytest.mark.parametrize(
    ("jumper", "message"),
    [("ttl", "write OUTPUT=INPUT"), ("tll=button0", "no output 'tll'"), ("ttl=b", "no input 'b'")],
)
def test_command_refuses_a_wrong_jumper(lab, jumper, message):
    lab.board("board")
    lab.run("device", "conform", "board", "--jumper", jumper, status=2).says(message)


def test_command_fails_a_board_that_is_no_controller(lab):
    lab.unix_pico("pico")
    lab.run("device", "conform", "pico", status=1).says("FAIL  1, 3: HELLO")
