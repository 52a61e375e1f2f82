"""The real AVR build in simavr, beside the real link, in the chip's own time."""

import random
import re
import subprocess
from itertools import pairwise

import numpy as np
import pytest

from looprig.boards.conform import conform, unseen
from looprig.boards.conform.examiner import Options
from looprig.wire.codec import ProtocolError
from looprig.wire.news import ChannelBlock, Identified, Muted, PulseOutcome, SampleBlock
from tests.arduino.emulated import NOT_DRIVEN, RAM, Host, Wire
from tests.support.c_core import CORE_SOURCES

US, MS, SECOND = 10**3, 10**6, 10**9
EIGHT = {"uno": [2, 3, 4, 5, 6, 7, 14, 15], "leonardo": [0, 1, 2, 3, 7, 8, 9, 10]}
BUTTONS = {"uno": [2, 3, 4, 5], "leonardo": EIGHT["leonardo"]}
TTL = {"uno": 8, "leonardo": 12}
both = pytest.mark.parametrize("board", ["uno", "leonardo"])


def sketch(*calls, loop="", baud=""):
    lines = "".join(f"Looprig.{call};\n" for call in (*calls, f"begin({baud})"))
    return f"void setup() {{\n{lines}}}\nvoid loop() {{ {loop} }}"


def eight_buttons(workshop, board):
    own = sketch(f"buttons({{{', '.join(map(str, EIGHT[board]))}}})")
    return workshop.chip(board, own if board == "uno" else None)


def taps(start_ns, pin, count, every_ns=16 * MS, seed=0):
    chance = random.Random(seed)
    times_ns = (start_ns + n * every_ns // 2 + chance.randrange(MS) for n in range(2 * count))
    return [(time_ns, pin, n % 2) for n, time_ns in enumerate(times_ns)]


def stamp_errors_us(chip, edges, truth_ns):
    """Against the chip's own clock, which counts from when its sketch set it going."""
    return np.array([it.device_us for it in edges]) - chip.clock_us(np.array(truth_ns))


def pulses(chip, pin):
    changes = [(time_ns, level) for time_ns, it, level in chip.driven if it == pin]
    return [(on, off) for (on, level), (off, _) in pairwise(changes) if level == 1]


def show(name, values):
    median, p99, worst = np.percentile(np.abs(values), [50, 99, 100])
    print(f"{name}: median {median:.1f}, p99 {p99:.1f}, worst {worst:.1f} µs")


@both
def test_example_compiles_without_warnings_and_leaves_room(workshop, board):
    _, said = workshop.build(board)
    assert not re.findall(r"(?m)^(?!/usr/).*warning:.*$", said)
    variables = int(re.search(r"Global variables use (\d+)", said)[1])
    chip = workshop.chip(board)
    chip.wire(TTL[board], BUTTONS[board][0])
    list(conform(Wire(chip), Options(jumpers=[("ttl", "button0")])))
    stack = chip.call("deepest_stack")
    print(f"{board}: {variables} bytes of variables and {stack} of stack, of {RAM[board]}")
    assert RAM[board] - variables - stack >= (RAM[board] / 4 if board == "leonardo" else 150)


def test_core_compiles_for_a_cortex_m(tmp_path):
    flags = "-mcpu=cortex-m0", "-mthumb", "-std=c11", "-Os", "-Wall", "-Wextra", "-Wpedantic"
    command = "arm-none-eabi-gcc", *flags, "-Werror", "-r", "-nostdlib", "-o", tmp_path / "core.o"
    subprocess.run([*command, *CORE_SOURCES], check=True)
    needed = subprocess.check_output(["arm-none-eabi-nm", "-uj", tmp_path / "core.o"], text=True)
    assert all(re.match(r"lr_port_|mem|__aeabi_|__gnu_", name) for name in needed.split())
    assert "lr_port_drive" in needed


@both
@pytest.mark.parametrize("drift_ppm", [5000, -5000])
def test_it_keeps_every_rule_that_can_be_tried(workshop, board, drift_ppm):
    chip, (first, second, third, *others) = (
        workshop.chip(board, drift_ppm=drift_ppm),
        BUTTONS[board],
    )
    jumpers = [("ttl", "button0"), ("ttl", "button1")]
    for pin in (first, second):
        chip.wire(TTL[board], pin)
    if board == "uno":
        chip.wire(9, third)
        jumpers.append(("valve", "button2"))

    def press(_request):
        pins = others if board == "uno" else [third, *others]
        chip.schedule([edge for pin in pins for edge in taps(chip.now_ns + MS, pin, 1, seed=pin)])

    verdicts = list(conform(Wire(chip), Options(ask=press, jumpers=jumpers)))
    assert [it for it in verdicts if it.result == "fail"] == []
    unchecked = {it.rule for it in verdicts if it.unchecked} - {it.__doc__ for it in unseen.RULES}
    assert all("sending resumes at the oldest" in rule for rule in unchecked)


@pytest.mark.parametrize(("board", "stick_hz"), [("uno", 0), ("uno", 1000), ("leonardo", 0)])
def test_one_edge_is_stamped_within_10_us_and_sent_soon(workshop, board, stick_hz):
    host = Host(chip := workshop.chip(board), stick_hz)
    chip.schedule(truth := taps(chip.now_ns + MS, 2, 600))  # across the wrap of its clock
    host.run(9.7)
    truth_ns = [time_ns for time_ns, *_ in truth]
    assert (len(host.edges()), host.losses) == (1200, [])
    assert host.edges()[0].device_us < 2**32 < host.edges()[-1].device_us
    errors_us = stamp_errors_us(chip, host.edges(), truth_ns)
    assert all(
        abs(it.time_ns - ns) <= it.error_ns for it, ns in zip(host.edges(), truth_ns, strict=True)
    )

    frames = re.finditer(
        rb"~}!#", bytes(byte for _, byte in host.sent)
    )  # of version 1, with events
    sent_ns = np.array([host.sent[it.start()][0] for it in frames])
    delays_us = (sent_ns[np.searchsorted(sent_ns, truth_ns)] - truth_ns) / US
    show(f"{board}, stick at {stick_hz} Hz: stamp", errors_us)
    show(f"edge to first byte, {np.mean(delays_us <= 300):.0%} within 300", delays_us)
    assert np.abs(errors_us).max() <= 10
    assert stick_hz or np.median(delays_us) <= 300


@both
def test_eight_bouncing_buttons_are_each_one_press_within_the_declared_error(workshop, board):
    host, chance = Host(chip := eight_buttons(workshop, board)), random.Random(1)
    edges, firsts_ns = [], [[] for _ in range(8)]
    for turn in range(200):
        for number, pin in enumerate(EIGHT[board]):
            time_ns = chip.now_ns + (1 + 30 * turn) * MS + chance.randrange(1 + turn % 5 * 20 * US)
            firsts_ns[number].append(time_ns)
            for bounce in range(2 * chance.randrange(12) + 1):
                edges.append((time_ns, pin, (turn + bounce) % 2))
                time_ns += chance.randrange(30 * US, 200 * US)
    chip.schedule(edges)
    host.run(6.1)
    assert host.losses == []
    errors_us = []
    for number in range(8):
        got = host.edges(f"button{number}")
        assert [it.value for it in got] == [1, 0] * 100
        errors_us += list(stamp_errors_us(chip, got, firsts_ns[number]))
    show(
        f"{board}: eight at once, which declares {host.link.description.stamp_error_us}", errors_us
    )
    assert np.abs(errors_us).max() <= host.link.description.stamp_error_us


def test_pins_that_cannot_interrupt_are_polled_and_declared_so(workshop):
    host = Host(chip := workshop.chip("leonardo", sketch("buttons({4, 5, 6, 12, A0, A5})")))
    truth = {pin: taps(chip.now_ns + MS, pin, 50, seed=pin) for pin in (4, 5, 6, 12, 18, 23)}
    chip.schedule([edge for edges in truth.values() for edge in edges])
    board = host.run(0.9).link.description
    errors_us = [
        stamp_errors_us(chip, host.edges(f"button{n}"), [time_ns for time_ns, *_ in edges])
        for n, edges in enumerate(truth.values())
    ]
    show(f"polled, which declares {board.stamp_error_us}", errors_us)
    assert (board.capture, host.losses) == ("polling", [])
    assert np.abs(errors_us).max() <= board.stamp_error_us


@both
def test_spikes_make_no_press_and_a_brief_trigger_makes_one(workshop, board):
    host = Host(chip := workshop.chip(board))
    for pin, width_ns in ((2, 8 * US), (3, 60 * US)):
        starts_ns = [time_ns for time_ns, *_ in taps(chip.now_ns + MS, pin, 50, every_ns=20 * MS)]
        chip.schedule([(ns + up * width_ns, pin, up) for ns in starts_ns for up in (0, 1)])
        host.run(1.1)
    assert [it.value for it in host.edges()] == [1, 0] * 100
    assert ({it.input for it in host.edges()}, host.losses) == (
        {f"button{BUTTONS[board].index(3)}"},
        [],
    )


@both
@pytest.mark.parametrize("level_us", [9, 25, 70])
def test_flood_is_muted_and_costs_the_others_nothing(workshop, board, level_us):
    host = Host(chip := workshop.chip(board), stick_hz=1000)
    flood = [
        (chip.now_ns + MS + n * level_us * US, 3, n % 2)
        for n in range(min(60_000, 1_500_000 // level_us))
    ]
    chip.schedule(flood + (truth := taps(chip.now_ns + MS, 2, 90)))
    host.run(1.6)
    calm, flooding = (f"button{BUTTONS[board].index(pin)}" for pin in (2, 3))
    errors_us = stamp_errors_us(chip, host.edges(calm), [time_ns for time_ns, *_ in truth])
    assert np.abs(errors_us).max() <= host.link.description.stamp_error_us
    assert ([it.input for it in host.of(Muted)], len(host.edges(flooding))) == ([flooding], 1)
    assert {(it.stream, it.cause) for it in host.losses} == {(flooding, "muted")}


@both
def test_stalled_host_loses_nothing_and_an_overflow_is_a_counted_gap(workshop, board):
    host = Host(chip := workshop.chip(board))
    chip.schedule(taps(chip.now_ns + MS, 2, 100))
    host.is_stalled = True
    host.run(1.7).is_stalled = False
    assert (len(host.run(0.3).edges()), host.losses) == (200, [])

    chip.schedule(taps(chip.now_ns + MS, 2, 45))
    host.is_deaf = True
    host.run(0.8).is_deaf = False
    (loss,), holds = host.run(0.5).losses, host.link.description.holds[0]
    assert (loss.cause, loss.lost, len(host.edges())) == ("overflow", 90 - holds, 200 + holds)


@both
def test_reset_is_a_gap_after_which_it_has_the_same_id(workshop, board):
    host = Host(chip := workshop.chip(board))
    chip.call("reset")
    host.run(1.3).run_until_open()
    before, after = host.of(Identified)
    assert (before.description.id == after.description.id, before.boot != after.boot) == (
        True,
        True,
    )
    assert [it.cause for it in host.losses] == ["reboot"]
    assert Host(workshop.chip(board, seed=2)).link.board_id != host.link.board_id


def test_leonardo_has_its_id_as_its_usb_serial_number(workshop):
    host = Host(chip := workshop.chip("leonardo"))
    assert chip.ask_usb(0x80, 6, 0x0303, 0, 64)[2:].decode("utf-16-le") == host.link.board_id


def test_leonardo_in_a_session_still_resets_for_an_upload(workshop):
    host = Host(chip := workshop.chip("leonardo"))
    chip.ask_usb(0x21, 0x20, 0, 0, 7, data=(1200).to_bytes(4, "little") + b"\0\0\x08")
    chip.ask_usb(0x21, 0x22, 0, 0, 0)
    host.run(0.2)
    assert len(chip.resets_ns) == 1


@both
def test_pulses_and_levels_end_though_the_sketchs_loop_hangs(workshop, board):
    hanging = sketch('output("ttl", 8, HIGH, 100, 0.5)', "buttons({2})", loop="for (;;) {}")
    host, widths_us = Host(chip := workshop.chip(board, hanging)), range(100, 5000, 49)
    for ticket, width_us in enumerate(widths_us):
        host.link.commands.add(ticket, "ttl", width_us, chip.now_ns + SECOND)
        host.run(0.015)
    errors_us = [(off - on) / US for on, off in pulses(chip, 8)] - np.array(widths_us)
    show(f"{board}: a pulse's width", errors_us)
    assert 0 <= errors_us.min() <= errors_us.max() <= 500
    fired_ns = [it.time_ns for it in host.of(PulseOutcome)]
    assert len(fired_ns) == len(widths_us)

    host.link.commands.add(-1, "ttl", 0, chip.now_ns + SECOND)
    host.run(0.2).is_stalled = True
    silent_ns = chip.now_ns
    host.run(1.2)
    assert 0.85 * SECOND < pulses(chip, 8)[-1][1] - silent_ns < 1.1 * SECOND


@both
def test_sketch_that_hangs_with_interrupts_off_is_reset(workshop, board):
    hang = "if (digitalRead(8)) { noInterrupts(); for (;;) {} }"
    host = Host(chip := workshop.chip(board, sketch('valve("v", 8, HIGH, 500, 0.5)', loop=hang)))
    host.link.commands.add(0, "v", 500_000, chip.now_ns + SECOND)
    host.run(0.1)
    ((on_ns, off_ns),) = pulses(chip, 8)
    assert off_ns - on_ns < 20 * MS
    assert [level for _, pin, level in chip.driven if pin == 8] == [0, 1, NOT_DRIVEN, 0]


@both
def test_code_changes_together_and_channels_read_true(workshop, board):
    pins = [4, 5, 6, 7, 8, 9, 12, {"uno": 19, "leonardo": 23}[board]]
    code = 'code("eeg", {4, 5, 6, 7, 8, 9, 12, A5}, HIGH, 100, 0.5)'
    channels = 'channel("force", A0, "N", -2.5, 100)', 'channel("b", A1)', 'channel("c", A2)'
    chip = workshop.chip(board, sketch(*channels, code, baud=1_000_000))
    for channel, millivolts in zip(
        {"uno": (0, 1, 2), "leonardo": (7, 6, 5)}[board], (1000, 2000, 4000), strict=True
    ):
        chip.call("set_volts", channel, millivolts)
    host = Host(chip)
    host.link.commands.add(0, "eeg", 5000, chip.now_ns + SECOND, value=0b10110101)
    host.run(1)
    rises_ns = [on for pin in pins for on, _ in pulses(chip, pin)]
    assert [bool(pulses(chip, pin)) for pin in pins] == [1, 0, 1, 0, 1, 1, 0, 1]
    assert max(rises_ns) - min(rises_ns) <= US
    for name, expected in (("force", 18), ("b", 2), ("c", 4)):
        blocks = [it for it in host.of(ChannelBlock) if it.channel.name == name]
        values = [it.channel.zero + it.channel.per_count * it.counts[0] for it in blocks]
        assert values == pytest.approx([expected] * len(values), rel=0.015)
        assert (len(values) >= 995, host.losses) == (True, [])


def test_stick_keeps_any_rate_and_can_be_inverted(workshop):
    chip = workshop.chip("uno", sketch("stick(A0, A1, false, true)"))
    for channel in (0, 1):
        chip.call("set_volts", channel, 1250)
    blocks = Host(chip, stick_hz=333).run(2).of(SampleBlock)
    stamps_us = [it.device_us + offset for it in blocks for offset in it.offsets_us]
    assert 1e6 / np.diff(stamps_us).mean() == pytest.approx(333, rel=0.001)
    assert (blocks[-1].x[0], blocks[-1].y[0]) == pytest.approx((16384, 49152), abs=200)


@pytest.mark.parametrize(
    ("calls", "told"),
    [
        (["buttons({2, 2})"], "pin 2: it is used twice"),
        (['output("ttl", 13, HIGH, 100, 0.5)'], "pin 13: the bootloader flashes it"),
        (['output("ttl", 8, HIGH, 100, 50)'], "pin 8: duty is from 0.01 to 0.9"),
        (['input("a\\"b", 2, LOW)'], "no quotes"),
        (["stick(0, 1)"], "pin 0: it has no ADC"),
    ],
)
def test_wrong_sketch_says_what_is_wrong(workshop, calls, told):
    with pytest.raises(ProtocolError, match=told):
        Host(workshop.chip("uno", sketch(*calls)))


@pytest.mark.parametrize("baud", [500_000, 1_000_000])
def test_eight_commands_at_once_all_fire_without_a_repeat(workshop, baud):
    outputs = [f'output("o{pin}", {pin}, HIGH, 100, 0.5)' for pin in range(2, 10)]
    host = Host(chip := workshop.chip("uno", sketch(*outputs, baud=baud)))
    for turn in range(20):
        for pin in range(2, 10):
            host.link.commands.add(10 * turn + pin, f"o{pin}", 10_000, chip.now_ns + SECOND)
        host.run(0.0513)
    spreads_us = np.ptp([[on for on, _ in pulses(chip, pin)] for pin in range(2, 10)], axis=0) / US
    show(f"at {baud} baud, from the first of eight pulses to the last", spreads_us)
    assert (len(spreads_us), host.link.heartbeat.bad_frames) == (20, 0)


def test_leonardo_reads_on_after_an_empty_packet(workshop):
    host = Host(chip := workshop.chip("leonardo"))
    chip.run_until(chip.now_ns + MS)
    assert chip.call("send_empty_packet") == 0
    host.link.commands.add(0, "ttl", 1000, chip.now_ns + SECOND)
    assert [it.outcome for it in host.run(0.1).of(PulseOutcome)] == ["fired"]


def test_pin_that_the_sketch_has_overwritten_goes_safe_again(workshop):
    meddling = "if (millis() == 500) PORTB |= 1;"
    chip = workshop.chip("uno", sketch('valve("v", 8, HIGH, 500, 0.5)', loop=meddling))
    Host(chip).run(1)
    assert 0 < max(off - on for on, off in pulses(chip, 8)) < 2 * MS
    assert chip.driven[-1][1:] == (8, 0)


def test_ringing_on_two_cables_makes_no_press(workshop):
    host = Host(chip := workshop.chip("uno"))
    for turn in range(40):
        start_ns = chip.now_ns + (1 + 30 * turn) * MS + 7 * turn * US
        spikes = (2, 0), (2, 30), (3, 70 + turn), (3, 100 + turn)
        chip.schedule(
            [(start_ns + (us + 15 * up) * US, pin, up) for pin, us in spikes for up in (0, 1)]
        )
    assert host.run(1.3).edges() == []
    assert {it.cause for it in host.losses} <= {"muted"}


def test_sketch_that_leaves_no_stack_says_so(workshop):
    greedy = "volatile char notes[250];\n" + sketch("buttons({2})", loop="notes[millis() % 250]++;")
    with pytest.raises(ProtocolError, match="too many variables"):
        Host(workshop.chip("uno", greedy))


def test_analog_read_in_the_sketch_costs_samples_and_falsifies_none(workshop):
    chip = workshop.chip("uno", sketch("stick(A0, A1)", loop="delay(analogRead(A2) % 2 + 3);"))
    chip.call("set_volts", 2, 0)
    host = Host(chip, stick_hz=1000).run(2)
    counts = [it for block in host.of(SampleBlock) for it in (*block.x, *block.y)]
    assert counts == pytest.approx([32768] * len(counts), abs=300)
    assert {it.cause for it in host.losses} == {"missed"}
