import pytest

from looprig.wire.cadence import Cadence, Hole
from looprig.wire.news import SampleBlock
from tests.support.bench import SECOND, Bench


def steady(first_us, count):
    return list(range(first_us, first_us + 1000 * count, 1000))


@pytest.mark.parametrize(
    ("stamps_us", "holes"),
    [
        (steady(0, 30), []),
        ([n * 1000 + n % 2 * 450 for n in range(30)], []),  # jitter
        ([0, 3400, 3600, 4500, 4700, *steady(5000, 20)], []),  # late, and made up for
        (steady(0, 5) + steady(6000, 20), [Hole(4000, 6000, 1)]),
        ([0, 9000, 9100, 9200, *steady(10_000, 20)], [Hole(0, 9000, 6)]),  # made up for in part
        ([0, 2000, 3000, *steady(6000, 20)], [Hole(0, 6000, 3)]),
    ],
)
@pytest.mark.parametrize("block", [1, 4])
def test_holes_worked_by_hand(stamps_us, holes, block):
    cadence = Cadence(1000)
    blocks = [stamps_us[at : at + block] for at in range(0, len(stamps_us), block)]
    assert [hole for stamps in blocks for hole in cadence.take(stamps)] == holes


def test_stall_that_outlasts_the_boards_own_ring_is_a_counted_gap():
    bench = Bench(stick_hz=1000)
    samples = bench.log_samples()
    bench.run(0.5).stall_board(1.5)
    (loss,) = [it for it in bench.run(3).losses if it.stream == "samples"]
    stamps = {block.device_us + it for block in bench.of(SampleBlock) for it in block.offsets_us}
    missing = [ns for ns, _, stamp, *_ in samples[:-10] if stamp not in stamps]
    assert (loss.cause, loss.lost) == ("missed", len(missing))
    assert loss.from_ns < missing[0] < missing[-1] < loss.to_ns


def test_stick_that_falls_silent_on_a_live_board_is_a_gap_as_it_goes():
    bench = Bench(stick_hz=1000).run(0.5)
    silent_ns = bench.now_ns
    bench.board.sampler.stop()
    losses = bench.run(4).losses
    assert {(loss.stream, loss.cause) for loss in losses} == {("samples", "missed")}
    assert losses[0].from_ns < silent_ns < silent_ns + 2 * SECOND < losses[-1].to_ns
    assert bench.link.complete_ns <= losses[-1].to_ns
