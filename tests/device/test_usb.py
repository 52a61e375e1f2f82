"""No write blocks, whatever becomes of USB. Release 0.1.0 of the firmware still works."""

import random
from collections import Counter

import numpy as np
import pytest

from looprig.wire.news import PulseOutcome, SampleBlock
from tests.support.bench import MS, Bench, Blocked, ReleasedFirmware
from tests.support.parts import released_firmware
from tests.support.processes import taps
from tests.wire.soak import spoiler
from tests.wire.test_link import assert_all_arrived_on_time


@pytest.fixture
def released(tmp_path):
    (tmp_path / "rigfw").mkdir()
    for path, content in released_firmware().items():
        (tmp_path / path).write_bytes(content)
    return {"firmware": ReleasedFirmware, "root": tmp_path}


def sample_stamps(bench):
    return [block.device_us + it for block in bench.of(SampleBlock) for it in block.offsets_us]


@pytest.mark.parametrize("mishap", [Bench.suspend, Bench.close_port])
def test_every_sample_and_edge_arrives_after_four_seconds_of(mishap):
    bench = Bench(taps(np.arange(0.1, 5, 0.1)), stick_hz=1000).run(0.5)
    mishap(bench, 4)
    assert_all_arrived_on_time(bench.run(2))
    assert set(np.diff(sample_stamps(bench))) == {1000}
    assert len(sample_stamps(bench)) > 6400


@pytest.mark.slow
def test_suspension_at_any_moment_of_a_long_frame_blocks_nothing():
    for start_us in range(0, 12_000, 400):
        bench = Bench()
        bench.up.delay_ns = 5 * MS  # so that the identity fills the buffer
        bench.run(start_us / 1e6).suspend(0.1)
        bench.run_until_open()


def test_the_cable_blocks_a_firmware_that_believes_the_poll(released):
    bench = Bench(stick_hz=1000, **released).run(0.5)
    with pytest.raises(Blocked):
        bench.suspend(4)


def test_released_firmware_gives_edges_samples_and_pulses_through_noise(released):
    bench = Bench(taps(np.arange(0.1, 3, 0.1)), stick_hz=1000, **released).run_until_open()
    bench.up.spoil = bench.down.spoil = spoiler(random.Random(1), Counter())
    for ticket, output in enumerate(("valve", "ttl", "sync")):
        bench.link.commands.add(ticket, output, 5000, bench.now_ns + 500 * MS)
    bench.run(3.5)
    assert [it.outcome for it in bench.of(PulseOutcome)] == ["fired"] * 3
    bench.truth[:] = [row for row in bench.truth if row[1] == 2]
    assert_all_arrived_on_time(bench)
    assert len(sample_stamps(bench)) > 3400


@pytest.mark.parametrize(("stall_ms", "lost"), [(3, []), (30, [pytest.approx(29, abs=1)])])
def test_samples_that_the_released_firmware_misses_in_silence_are_a_gap(released, stall_ms, lost):
    bench = Bench(stick_hz=1000, **released).run(0.5)
    stalled_ns = bench.now_ns
    bench.stall_board(stall_ms / 1000)
    assert [loss.lost for loss in bench.run(0.5).losses] == lost
    for loss in bench.losses:
        assert (loss.stream, loss.cause) == ("samples", "missed")
        assert (loss.from_ns, loss.to_ns) == pytest.approx(
            (stalled_ns, stalled_ns + 30 * MS), abs=2 * MS
        )
