"""Long runs of the real firmware against the real link, in virtual time: `make soak`."""

import math
import random
from bisect import bisect_right
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise

import numpy as np

from looprig.wire.clock import Exchange, board_precision
from looprig.wire.news import Identified, InputEdge, SampleBlock
from looprig.wire.refit import RefittedClock
from tests.support.bench import MS, SECOND, US, Bench, Direction


def spoiler(chance, faults):
    """Drops, flips, repeats or inserts bytes, about once in a thousand."""

    def spoil(data):
        while data and chance.random() < min(0.5, len(data) / 1000):
            at, size = chance.randrange(len(data)), chance.choice([1, 1, 2, 10, 100])
            fault = chance.choice(["dropped", "flipped", "repeated", "inserted"])
            faults[fault] += 1
            if fault == "dropped":
                data = data[:at] + data[at + size :]
            elif fault == "flipped":
                data = data[:at] + bytes([data[at] ^ 1 << chance.randrange(8)]) + data[at + 1 :]
            else:
                extra = data[at:][:size] if fault == "repeated" else chance.randbytes(size)
                data = data[:at] + extra + data[at:]
        return data

    return spoil


def presses(chance, count):
    """About 700 edges a second. A button rests for longer than its quiet time."""
    time_s, free_s, levels = 0.0, [0.0] * 8, [0] * 8
    while count:
        time_s += chance.expovariate(1500)
        button = chance.randrange(8)
        if time_s >= free_s[button]:
            free_s[button], levels[button], count = time_s + 0.006, 1 - levels[button], count - 1
            yield time_s, f"button{button}", levels[button]


def upset(bench, chance, faults):
    fault = chance.choice(["host stall", "board stall", "disconnect", "reboot", "long outage"])
    faults[fault] += 1
    if fault == "host stall":
        bench.stall_host(chance.uniform(0, 3))
    elif fault == "board stall":
        bench.stall_board(chance.expovariate(3))
    elif fault == "reboot":
        bench.reboot()
    else:
        bench.unplug()
        bench.run(chance.uniform(0, 20 if fault == "long outage" else 2))
        bench.plug()


def deliver(edges, seed, start_ticks=2**30 - 3_000_000, **options):
    """Plays edges and a stick through every kind of fault, and checks each against the truth."""
    chance, counts = random.Random(seed), Counter()
    bench = Bench(
        presses(chance, edges), stick_hz=400, start_ticks=start_ticks, seed=seed, **options
    )
    samples = bench.log_samples()
    bench.run_until_open()
    bench.up.spoil, bench.down.spoil = spoiler(chance, counts), spoiler(chance, counts)
    while bench.hardware.next_change_ns:
        bench.run(chance.expovariate(1 / 6))
        upset(bench, chance, counts)
    bench.up.spoil = bench.down.spoil = lambda data: data
    bench.run(8)
    samples = [sample for sample in samples if sample[0] < bench.link.complete_ns - SECOND]

    got, boot = {"events": [], "samples": []}, None
    for news in bench.news:
        if isinstance(news, Identified):
            boot = news.boot
        elif isinstance(news, InputEdge):
            key = boot, news.device_us, 2 + int(news.input[-1]), 1 - news.value
            got["events"].append((key, news.time_ns, news.error_ns))
        elif isinstance(news, SampleBlock):
            for offset, x, y in zip(news.offsets_us, news.x, news.y, strict=True):
                key = boot, news.device_us + offset, x, y
                got["samples"].append((key, news.time_ns + offset * US, news.error_ns))
    last_sample = samples[-1][1:]
    del got["samples"][[key for key, *_ in got["samples"]].index(last_sample) + 1 :]

    truth = [(t, *bench.stamp_at(t), pin, value) for t, pin, value in bench.truth]
    assert len(truth) == edges
    for stream, true in (("events", truth), ("samples", samples)):
        losses = [loss for loss in bench.losses if loss.stream in (stream, "all")]
        counts += _audit(stream, true, got[stream], losses)
    return counts + Counter(gaps=len(bench.losses))


def _audit(stream, truth, got, losses):
    place = {row[1:]: index for index, row in enumerate(truth)}
    places = [place[key] for key, *_ in got]  # fails for one that was altered
    assert (np.diff(places) > 0).all(), "one was repeated or reordered"
    for index, (_, time_ns, error_ns) in zip(places, got, strict=True):
        assert abs(time_ns - truth[index][0]) <= error_ns, "a time is outside its bound"

    missing_ns = np.delete([row[0] for row in truth], places)
    is_explained = np.zeros(len(missing_ns), dtype=bool)
    for loss in losses:
        is_explained |= (loss.from_ns <= missing_ns) & (missing_ns <= loss.to_ns)
    assert is_explained.all(), "one was lost outside a reported gap"

    # A counted gap that stands alone has the size of the hole in what arrived.
    holes = [(truth[a + 1][0], b - a - 1) for a, b in pairwise(places) if b > a + 1]
    for loss in losses:
        if (
            loss.lost
            and sum(o.from_ns <= loss.to_ns and loss.from_ns <= o.to_ns for o in losses) == 1
        ):
            assert holes[bisect_right(holes, (loss.from_ns, 0))][1] == loss.lost
    return Counter({f"{stream} delivered": len(got), f"{stream} in gaps": len(missing_ns)})


def mapping_errors(seconds, phase_us):
    """Drift swings by 100 ppm each way in 30 minutes, and both directions wait for 1 ms frames.

    Returns the error at p99, the share inside the bound and the median bound: live, then refitted.
    """

    def crystal(time_ns):
        swing = math.tau / (1800 * SECOND)
        return int(time_ns - 100e-6 / swing * math.cos(swing * time_ns)) // 1000

    chance = random.Random(phase_us)
    edges = [(n / 2 + chance.random() / 4, "button0", 1 - n % 2) for n in range(2 * seconds)]
    up, down = (Direction(20 * US, MS, phase) for phase in (phase_us * US, 0))
    bench = Bench(edges, crystal=crystal, up=up, down=down).run(seconds + 1)
    refitted = RefittedClock(bench.of(Exchange), board_precision(1))
    live = [(edge.time_ns, edge.error_ns) for edge in bench.edges]
    figures = []
    for mapped in (live, [refitted.to_host(edge.device_us, 0) for edge in bench.edges]):
        times_ns, bounds_ns = np.transpose(mapped)
        errors_ns = np.abs(times_ns - [time_ns for time_ns, *_ in bench.truth])
        inside = np.mean(errors_ns <= bounds_ns)
        figures.append((np.percentile(errors_ns, 99) / US, inside, np.median(bounds_ns) / US))
        assert figures[-1][0] <= 250
        assert figures[-1][1] >= 0.999
        assert figures[-1][2] <= 500
    return figures


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        print("1,000,000 edges, and a stick beside them:")
        for name, count in sorted(
            sum(pool.map(deliver, [100_000] * 10, range(10)), Counter()).items()
        ):
            print(f"  {name:20}{count:10,}")
        print("Two hours at each phase: p99 error (µs), share inside the bound, median bound (µs)")
        phases_us = range(0, 1000, 125)
        for phase_us, both in zip(
            phases_us, pool.map(mapping_errors, [7200] * 8, phases_us), strict=True
        ):
            live, refitted = ("{:4.0f} {:7.2%} {:4.0f}".format(*figures) for figures in both)
            print(f"  {phase_us:3} µs   live {live}   refitted {refitted}")
