"""The link under faults, against the real firmware in virtual time."""

import numpy as np
import pytest

from looprig.core.frames import Decoder
from looprig.wire.codec import decode, encode
from looprig.wire.link import Link, Phase, WrongBoardError
from looprig.wire.messages import Ack, Events, Start
from looprig.wire.news import Dropped, Opened, SampleBlock
from tests.support.bench import MS, SECOND, US, Bench, Direction
from tests.support.processes import taps
from tests.wire.soak import deliver, mapping_errors


def assert_all_arrived_on_time(bench):
    assert bench.losses == []
    assert [edge.value for edge in bench.edges] == [1 - level for *_, level in bench.truth]
    for edge, (true_ns, *_) in zip(bench.edges, bench.truth, strict=True):
        assert abs(edge.time_ns - true_ns) <= edge.error_ns


def once(matches, change):
    """Spoils the first bytes that match."""
    spoiled = []

    def spoil(data):
        if spoiled or not matches(data):
            return data
        spoiled.append(data)
        return change(data)

    spoil.spoiled = spoiled
    return spoil


def holds(message):
    return lambda data: any(body[1] == message.TYPE for body in Decoder().feed(data))


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.slow
def test_nothing_is_repeated_reordered_altered_or_silently_lost(seed):
    counts = deliver(30_000, seed)
    assert counts["events delivered"] > 15_000
    assert min(counts[fault] for fault in ("dropped", "flipped", "repeated", "inserted")) > 50


@pytest.mark.parametrize(("seconds", "phase_us"), [(1800, 500), (120, 0), (120, 900)])
@pytest.mark.slow
def test_mapping_follows_a_swinging_drift_through_usb_frames(seconds, phase_us):
    live, refitted = mapping_errors(seconds, phase_us)
    assert refitted[2] < live[2]


@pytest.mark.parametrize("drift_ppm", [100, -100])
@pytest.mark.slow
def test_times_stay_within_their_bound_for_an_hour_of_drift(drift_ppm):
    bench = Bench(taps(range(1, 3600, 7)), drift_ppm=drift_ppm).run(3600)
    assert_all_arrived_on_time(bench)
    assert bench.link.prober.clock.drift_ppm == pytest.approx(drift_ppm, abs=2)


def test_lost_acknowledgement_changes_nothing():
    bench = Bench(taps([0.1, 0.3]))
    bench.down.spoil = once(lambda data: bench.edges and holds(Ack)(data), lambda data: b"")
    assert_all_arrived_on_time(bench.run(1))
    assert bench.down.spoil.spoiled
    assert bench.board.events._state[2] == 0  # it holds none


def test_frame_with_a_flipped_high_stamp_bit_is_rejected_counted_and_soon_sent_again():
    def flip(data):
        return data[:-13] + bytes([data[-13] ^ 0x80]) + data[-12:]

    bench = Bench([(0.1, "button0", 1)]).run_until_open()
    bench.up.spoil = once(holds(Events), flip)
    assert_all_arrived_on_time(bench.run(0.125))
    assert (len(bench.edges), bench.link.bad_frames) == (1, 1)


def test_reboot_is_a_gap_and_a_new_epoch_and_time_does_not_run_backwards():
    bench = Bench(taps(np.arange(0.1, 4, 0.1)), start_ticks=500_000_000).run(2.03)
    first_boot, rebooted_ns = bench.link.boot, bench.now_ns
    bench.reboot()
    (loss,) = bench.run(3).losses
    assert (loss.cause, loss.lost, loss.stream) == ("reboot", None, "all")
    assert rebooted_ns - 100 * MS < loss.from_ns < rebooted_ns < loss.to_ns < rebooted_ns + 200 * MS
    assert bench.link.boot != first_boot
    assert bench.edges[-1].device_us < bench.edges[0].device_us
    assert (np.diff([edge.time_ns for edge in bench.edges]) > 0).all()


def test_board_that_never_returns_is_a_gap_up_to_the_end():
    bench = Bench().run(1)
    bench.unplug()
    _, (loss,) = bench.link.close(bench.run(5).now_ns)
    assert (loss.cause, loss.lost) == ("disconnected", None)
    assert loss.to_ns - loss.from_ns == pytest.approx(5.05 * SECOND, abs=0.06 * SECOND)


def test_board_that_another_program_took_is_a_gap():
    bench = Bench().run(1)
    bench.down.send(bench.now_ns, encode(Start(12345, 0), bench.link.boot))
    assert [loss.cause for loss in bench.run(1).losses] == ["taken"]
    assert bench.link.phase is Phase.OPEN


def test_another_board_is_not_taken_for_the_one_that_was_asked_for():
    bench = Bench()
    bench.link = Link(1, 0, board_id="0123")
    bench.plug()
    with pytest.raises(WrongBoardError):
        bench.run(1)
    assert bench.board.link.session == 0


def test_all_byte_values_pass_both_ways_and_mpremote_can_still_get_in():
    bench = Bench(taps([0.2, 0.6]), stick_hz=1000)
    samples = bench.log_samples()
    bench.run(0.4).down.send(bench.now_ns, bytes(range(256)) + b"\r\x03\x03")
    bench.news += bench.link.receive(bytes(range(256)), bench.now_ns)
    assert_all_arrived_on_time(bench.run(2))
    got = [x for block in bench.of(SampleBlock) for x in block.x]
    assert got == [sample[3] for sample in samples[: len(got)]]
    assert {x & 0xFF for x in got} == set(range(256))
    assert bench.ctrl_c_stops == 0

    bench.stall_host(10)  # as if it had been killed, with the session still open
    bench.run(0.6).down.send(bench.now_ns, b"\r\x03")
    assert bench.run(0.01).ctrl_c_stops == 1


def test_ctrl_c_works_as_ever_once_the_session_is_closed():
    bench = Bench().run(1)
    bench.down.send(bench.now_ns, bench.link.close(0)[0])
    bench.run(0.01).down.send(bench.now_ns, b"\x03")
    assert bench.run(0.01).ctrl_c_stops == 1


def test_every_press_arrives_with_its_true_time_after_the_host_read_nothing_for_15_s():
    bench = Bench(taps(np.arange(0.1, 17, 0.1)), drift_ppm=50).run(1)
    bench.stall_host(15)
    assert_all_arrived_on_time(bench.run(17))


def test_rings_hold_a_minute_of_eight_people_pressing_ten_times_a_second():
    edges = sorted(edge for n in range(8) for edge in taps(np.arange(600) / 10 + 1 + n / 1000, n))
    bench = Bench(edges).run(0.5)
    bench.unplug()
    bench.run(61).plug()
    assert_all_arrived_on_time(bench.run(5))
    assert len(bench.edges) == 9600


@pytest.mark.parametrize(("outage_s", "lost"), [(5, []), (6, [pytest.approx(900, abs=30)])])
def test_ring_holds_five_seconds_of_the_stick_and_an_overflow_is_counted(outage_s, lost):
    bench = Bench(stick_hz=1000)
    samples = bench.log_samples()
    bench.run(1).unplug()
    bench.run(outage_s).plug()
    bench.run(2)
    assert [loss.lost for loss in bench.losses] == lost
    got = sum(len(block.x) for block in bench.of(SampleBlock))
    assert got + sum(loss.lost for loss in bench.losses) == pytest.approx(len(samples), abs=4)


def test_edges_go_ahead_of_a_backlog_of_samples():
    bench = Bench([(4.9, "button0", 1)], stick_hz=1000).run(1)
    bench.unplug()
    bench.run(4).plug()
    bench.news.clear()
    kinds = [type(news).__name__ for news in bench.run(1).news]
    assert kinds[: kinds.index("InputEdge")].count("SampleBlock") <= 2


@pytest.mark.slow
def test_no_time_is_off_by_a_wrap_and_the_bound_widens_in_a_20_minute_outage():
    bench = Bench(taps(range(1, 1230, 10)), start_ticks=2**30 - 1000, drift_ppm=-80).run(15)
    bench.unplug()
    bench.run(1200).plug()
    assert_all_arrived_on_time(bench.run(20))
    before, amid, after = (bench.edges[n].error_ns for n in (2, len(bench.edges) // 2, -1))
    assert max(before, after) < 200 * US < 10 * MS < amid


def test_handshake_survives_a_reset_on_opening_and_its_banner():
    bench = Bench()
    bench.stall_board(1.5)
    bench.run(1.5).reboot(b"\x00\xff~MicroPython v1.25.0; Raspberry Pi Pico with RP2040\r\n>>> ")
    assert len(bench.run(0.5).of(Opened)) == 1
    assert bench.of(Dropped) == bench.losses == []


@pytest.mark.parametrize("way", ["up", "down"])
def test_bound_widens_to_cover_one_direction_that_is_batched_every_16_ms(way):
    edges = taps(np.arange(0.1, 30, 0.37))
    plain, batched = Bench(edges).run(31), Bench(edges, **{way: Direction(0, 16 * MS)}).run(31)
    assert_all_arrived_on_time(batched)
    bounds = [np.mean([edge.error_ns for edge in bench.edges]) for bench in (plain, batched)]
    assert bounds[1] > 2 * bounds[0]
    assert batched.link.prober.round_trip_ns > 5 * MS


def test_sequence_numbers_wrap():
    bench = Bench(taps(np.arange(0.5, 2, 0.1))).run(0.3)
    bench.board.events._state[4] = bench.link._reader.state.events.wanted = 2**28 - 5
    frames = []
    bench.up.spoil = lambda data: frames.extend(map(decode, Decoder().feed(data))) or data
    assert_all_arrived_on_time(bench.run(2))
    assert [message.first for *_, message in frames if isinstance(message, Events)][4:6] == [
        2**28 - 1,
        0,
    ]
