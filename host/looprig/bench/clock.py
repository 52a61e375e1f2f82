"""Measures the clock mapping: its error against the truth, and the skew between boards."""

from collections.abc import Iterator

import numpy as np

from looprig.bench.displays.stimuli import BenchBoard, Stimulator, Stimulus, taps
from looprig.bench.parts import peers
from looprig.bench.parts.host import AGENT
from looprig.bench.results import Result, Timing, in_words, this_machine
from looprig.bench.rig import RigRun
from looprig.bench.session import endless_experiment, session_under_test
from looprig.core.random import Random
from looprig.errors import InputError
from looprig.record.tables.session import load

_PRESSES_PER_S = 10
_DRIFT_PPM = 100


def measure_clock(count: int, duration_s: float) -> Result:
    """One edge is wired to all the boards, whose clocks drift by up to 100 ppm either way."""
    drifts_ppm = np.linspace(_DRIFT_PPM, -_DRIFT_PPM, count).tolist()
    boards = [BenchBoard(number, drift_ppm) for number, drift_ppm in enumerate(drifts_ppm)]
    ports = {f"b{number}": {"port": board.port} for number, board in enumerate(boards)}

    def wired() -> Iterator[Stimulus]:
        presses = round(duration_s * _PRESSES_PER_S)
        for time_ns, _, *edge in taps(
            lambda: (boards[0], 0), _PRESSES_PER_S, presses, Random(0, "")
        ):
            yield from ((time_ns, board, edge[0], edge[1]) for board in boards)

    experiment = endless_experiment(ports, [(name, 0) for name in ports], agents=0)
    with (
        Stimulator(boards) as stimulator,
        peers.broker(None) as (address, _),
        session_under_test(experiment, address, stimulator.wait) as running,
    ):
        stimulator.play(wired())
        stimulator.wait(0.2)
        trace, session = running.stop(), load(running.record)

    true_ns = np.array([time_ns for time_ns, *_ in boards[0].edges])
    live = trace[trace["device_us"] != AGENT].sort_values(["seat", "device_us"])
    inputs = session.inputs.query("seat < @count").sort_values(["seat", "time_s"])
    live_ns = live["time_ns"].to_numpy().reshape(count, -1)
    refit_ns = session.header.started_ns + 1e9 * inputs["time_s"].to_numpy().reshape(count, -1)
    bounds_ns, times_ns = 1e9 * inputs["error_s"].to_numpy(), np.tile(true_ns, count)
    errors_ns = np.abs(refit_ns - true_ns).ravel()
    timings = {
        "error_live": Timing.of("error, live", np.abs(live_ns - true_ns).ravel(), times_ns),
        "error_refitted": Timing.of("error, refitted for export", errors_ns, times_ns),
        "bound": Timing.of("stated bound, refitted", bounds_ns, times_ns),
        "skew_live": Timing.of("skew between boards, live", np.ptp(live_ns, axis=0), true_ns),
        "skew_refitted": Timing.of("skew, refitted", np.ptp(refit_ns, axis=0), true_ns),
    }
    rig = {"board": "virtual", "firmware": boards[0].firmware, **this_machine()}
    error = in_words(timings["error_live"])
    methods = (
        f"Clock mapping was measured with the harness of {rig['software']}, on {rig['machine']}. "
        f"One edge was given to {count} virtual controllers, with clocks off by up to {_DRIFT_PPM} "
        f"ppm, behind pseudo-terminals and so without USB. Error against the true time: {error}. "
        f"Largest difference between controllers: {in_words(timings['skew_live'])}."
    )
    inside = {"share_inside_bound": float(np.mean(errors_ns <= bounds_ns))}
    headline = f"Virtual boards. Mapping error: {error}."
    return Result("clock", headline, rig, timings, "error_live", methods, {**inside})


def measure_skew(run: RigRun) -> Result:
    """A real rig has no truth, but its boards' bounds must overlap on each shared edge."""
    count = len(run.session.header.experiment.boards)
    if count < 2:
        raise InputError("skew needs two boards or more, with one output wired to them all")
    presses = [run.presses(seat) for seat in range(count)]
    times_s, bounds_s = (
        np.array([press[name] for press in presses]) for name in ("time_s", "error_s")
    )
    asked_ns = 1e9 * run.stimuli["asked_s"]
    timings = {
        "skew_refitted": Timing.of("skew, refitted", 1e9 * np.ptp(times_s, axis=0), asked_ns),
        "bound": Timing.of("stated bound, refitted", 1e9 * bounds_s.max(axis=0), asked_ns),
    }
    agree = (times_s - bounds_s).max(axis=0) <= (times_s + bounds_s).min(axis=0)
    skew = in_words(timings["skew_refitted"])
    methods = (
        f"Synchrony was measured with the harness of {run.rig['software']}, on "
        f"{run.rig['machine']}, by wiring one edge to {count} {run.rig['board']} controllers "
        f"({run.rig['firmware']}). Largest difference between their times for an edge: {skew}."
    )
    headline = f"{run.rig['board'].title()} boards. Skew: {skew}."
    overlap = {"share_with_overlapping_bounds": float(agree.mean())}
    return Result("clock", headline, run.rig, timings, "skew_refitted", methods, {**overlap})
