"""Raises boards and rates until something gives, and measures what a crowd and idling cost."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from looprig.bench.latency import PRESSES_PER_S
from looprig.bench.parts import peers
from looprig.bench.parts.decoder import decoder_speedup
from looprig.bench.parts.fleet import BUTTONS, Fleet
from looprig.bench.results import Result, Timing, in_words, this_machine
from looprig.bench.session import endless_experiment, session_under_test
from looprig.engine.task import MAX_SEATS
from looprig.live.mqtt.broker import Address

_LADDER = ((1, 1000), (8, 5000), (16, 10_000), (32, 20_000), (32, 50_000), (32, 100_000))
_MOST_P99_US = 5000
_PARTS = 10
_SLOT_NS = 2000  # no two edges share one
_CROWD_ROUNDS = 5

Tell = Callable[[str], None]


@dataclass(frozen=True)
class _Run:
    """`edges` has a row for each; `memory` is measured after each tenth of the run."""

    edges: pd.DataFrame
    per_s: float
    cores: float
    memory: list[int]

    def timing(self, label: str, start: str = "given_ns", in_round: int = 0) -> Timing:
        """By default from when the board had the edge: a stalled host also holds back its write."""
        edges = self.edges
        return Timing.of(label, edges["updated_ns"] - edges[start], edges["edge_ns"], in_round)


def measure_load(step: tuple[int, int] | None, duration_s: float, tell: Tell) -> Result:
    """Given a step of boards and inputs a second, runs that alone."""
    timings: dict[str, Timing] = {}
    figures: dict[str, float | str] = {}
    with peers.broker(None) as (address, broker):
        held, limit = "", "the ladder ends there"
        for boards, per_s in [step] if step else _LADDER:
            noun = "boards" if boards > 1 else "board"
            label, key = f"{boards} {noun} at {per_s:,} a second", f"load_{boards}_{per_s}"
            tell(f"{label} ...")
            run = _run(address, boards, per_s, duration_s, agents=0)
            timings[key] = run.timing(label)
            figures |= {f"{key}_cores": run.cores, f"{key}_inputs_per_s": run.per_s}
            if step:
                timings["from_edge"] = run.timing("the same, from when it was due", "edge_ns")
                timings["from_write"] = run.timing("the same, from its write", "written_ns")
                figures |= _flatness(run)
            if fault := _what_gave(run, timings[key], per_s):
                limit = f"with {label}, {fault}"
                break
            held = key
        checked = held or next(iter(timings))
        if not step:
            tell("A crowd of agents, an idle session, and the decoder ...")
            timings["crowd"] = _crowd(address, duration_s)
            figures["idle_cores"] = _run(address, 1, 0, duration_s, agents=0).cores
            figures["decoder_speedup"] = decoder_speedup()

    rig = {
        "board": "virtual",
        "firmware": "the C firmware's core",
        "broker": broker,
        **this_machine(),
    }
    verdict = f"{timings[held].label} held" if held else "no load held"
    headline = f"Virtual boards: {verdict}" + ("." if step and held else f"; {limit}.")
    methods = (
        f"Load was measured with the harness of {rig['software']}, on {rig['machine']}, with "
        "virtual controllers behind pseudo-terminals on that computer, recording, and MQTT through "
        f"{broker}. With {timings[checked].label} for {duration_s:g} s, from a controller's press "
        f"to the cursor's update: {in_words(timings[checked])}."
    )
    return Result(
        "load", headline, rig, timings, checked, methods, figures, None if held else limit
    )


def _what_gave(run: _Run, timing: Timing, per_s: int) -> str | None:
    if timing.lost:
        return f"{timing.lost} inputs were lost"
    if (p99_us := timing.percentile_us(99) or 0) > _MOST_P99_US:
        return f"p99 rose to {p99_us / 1000:.1f} ms"
    if run.per_s < 0.98 * per_s:
        return f"the boards managed only {run.per_s:,.0f} a second"
    return f"host and recorder took {run.cores:.2f} cores" if run.cores >= 1 else None


def _flatness(run: _Run) -> dict[str, float]:
    """The second tenth against the last; in the first, all is still warming up."""
    parts = np.array_split(run.timing("").samples_us, _PARTS)
    return {
        "p99_us_early": float(np.nanpercentile(parts[1], 99)),
        "p99_us_late": float(np.nanpercentile(parts[-1], 99)),
        "memory_mb_early": run.memory[1] / 1e6,
        "memory_mb_late": run.memory[-1] / 1e6,
    }


def _crowd(address: Address, duration_s: float) -> Timing:
    def rounds() -> Iterator[list[Timing]]:
        for number in range(_CROWD_ROUNDS):
            runs = [_run(address, 1, 2 * PRESSES_PER_S, duration_s, n) for n in (agents, 0)]
            yield [run.timing("", in_round=number) for run in runs]

    def joined(label: str, parts: tuple[Timing, ...]) -> Timing:
        columns = zip(
            *((part.samples_us, part.times_s, part.rounds) for part in parts), strict=True
        )
        samples_us, times_s, numbers = map(np.concatenate, columns)
        return Timing(label, samples_us, times_s, numbers)

    agents = MAX_SEATS - BUTTONS
    crowded, alone = zip(*rounds(), strict=True)
    ours = joined(f"{BUTTONS} people beside {agents} agents", crowded)
    return replace(ours, baseline=joined("no agents", alone))


def _run(address: Address, count: int, per_s: int, duration_s: float, agents: int) -> _Run:
    # A Poisson stream, drawn beforehand, in which each edge turns a random button over.
    random, total = np.random.default_rng(0), round(per_s * duration_s)
    slots = np.sort(random.choice(round(duration_s * 1e9 / _SLOT_NS), total, replace=False))
    with Fleet(count) as fleet:
        ports = {f"b{number}": {"port": port} for number, port in enumerate(fleet.ports)}
        seats = [(name, button) for name in ports for button in range(BUTTONS)]
        experiment = endless_experiment(ports, seats, agents)
        with session_under_test(experiment, address, fleet.wait) as session:
            began_ns = fleet.plan(_SLOT_NS * slots, random.integers(len(seats), size=total))
            fleet.run_until(began_ns)
            usage = [session.usage()]
            for part in range(1, _PARTS + 1):
                fleet.run_until(began_ns + round(duration_s * 1e9 * part / _PARTS))
                usage.append(session.usage())
            fleet.wait(0.3)
            trace = session.stop()
        table = fleet.table().merge(trace, how="left")

    cores, memory = (usage[-1][0] - usage[0][0]) / duration_s, [size for _, size in usage[1:]]
    written_s = max(duration_s, (table["written_ns"].max() - began_ns) / 1e9)
    return _Run(table, len(table) / written_s, cores, memory)
