"""Times each stage from a virtual board's edge onwards, in turns with the baselines."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from looprig.bench.displays.stimuli import BenchBoard, Cable, Stimulator, taps
from looprig.bench.parts import peers
from looprig.bench.parts.against_lsl import Heard, listen_at_each_depth
from looprig.bench.parts.host import AGENT, MARK, MARKED_SEAT
from looprig.bench.results import Result, Timing, in_words, this_machine
from looprig.bench.session import SessionUnderTest, endless_experiment, session_under_test
from looprig.core.random import Random
from looprig.engine.engine import Step
from looprig.engine.inputs import Frame
from looprig.record.format.reader import Record
from looprig.system.clock import now_ns

PRESSES_PER_S = 100  # more than eight people manage
_PLAIN_SEAT, _SHOWN_SEAT, _BESIDE_LSL_SEAT = 1, 2, 3
_SHOWN_PER_S = 12
_BROWSER_START_S = 4


@dataclass(frozen=True)
class _Noted:
    """What each process saw. A round lasts from its start in `rounds_ns` to the next."""

    cables: dict[str, Cable]
    board: BenchBoard
    trace: pd.DataFrame
    peers: dict[str, Any]
    frames: list[tuple[int, int]]
    rounds_ns: list[int]
    beside_lsl: list[Heard]


def measure_latency(
    rounds: int,
    presses: int,
    agents: int,
    broker_url: str | None,
    with_lsl: bool,
    tell: Callable[[str], None],
) -> Result:
    """Each round has so many presses for looprig, and as many for each baseline."""
    cables = {name: Cable() for name in ("reader", "forwarder", "echo", "sleep")}
    board = BenchBoard(0, holds_writes=True)
    random = Random(0, "stimuli")
    seats = [("bench", button) for button in range(4)]
    experiment = endless_experiment({"bench": {"port": board.port}}, seats, agents)
    experiment["outputs"] = [{"board": "bench", "output": "ttl", "on": MARK, "width_ms": 0.5}]
    turns = [(board, _PLAIN_SEAT), (board, MARKED_SEAT), *((cable, 0) for cable in cables.values())]
    cables |= {"lsl": Cable()} if with_lsl else {}
    browser, rounds_ns, beside_lsl = peers.find_browser(), list[int](), list[Heard]()

    def play(turns: list[tuple[Cable, int]]) -> None:
        for turn in random.shuffled(turns):
            stimulator.play(taps(lambda: turn, PRESSES_PER_S, presses, random))  # noqa: B023

    with (
        Stimulator([board, *cables.values()]) as stimulator,
        peers.broker(broker_url) as (address, broker),
        peers.baselines(
            address, {name: cable.port for name, cable in cables.items()}
        ) as from_baselines,
        session_under_test(experiment, address, stimulator.wait) as session,
    ):
        with peers.subscribers(address, wait=stimulator.wait) as from_subscriber:
            for number in range(rounds):
                tell(f"Round {number + 1} of {rounds} ...")
                rounds_ns.append(now_ns())
                play(turns)
            rounds_ns.append(now_ns())
            stimulator.wait(0.2)
            heard = from_subscriber()
        if with_lsl:
            tell("Beside Lab Streaming Layer ...")
            a_round = partial(play, [(board, _BESIDE_LSL_SEAT), (cables["lsl"], 0)])
            beside_lsl += listen_at_each_depth(address, rounds, a_round, stimulator.wait)
        if browser:  # last, since it would take a processor from all the others
            tell("With a browser ...")
            with peers.headless_browser(browser, session.url):
                stimulator.wait(_BROWSER_START_S)
                stimulator.play(
                    taps(lambda: (board, _SHOWN_SEAT), _SHOWN_PER_S, presses // 2, random)
                )
                stimulator.wait(0.3)
        stimulator.wait(0.2)
        trace, noted = session.stop(), heard | from_baselines()
        timings = _timings(
            _Noted(cables, board, trace, noted, frames_of(session), rounds_ns, beside_lsl)
        )

    display = "not measured; a headless browser reported its frames" if browser else "not measured"
    rig = {"board": "virtual", "firmware": board.firmware, "display": display, "broker": broker}
    rig |= this_machine()
    total = timings["edge_to_subscriber"]
    methods = (
        f"Latency was measured with the harness of {rig['software']}, on {rig['machine']}. A "
        "virtual controller ran the firmware behind a pseudo-terminal, so the figures leave out "
        f"USB and the display. Presses came at random intervals, {PRESSES_PER_S} a second, in a "
        f"session with {agents} model players, recording, and MQTT through {broker}. From the "
        f"controller's write to the cursor's update: {in_words(timings['written_to_cursor'])}. "
        f"From the press to a subscriber: {in_words(total)}."
    )
    headline = f"Virtual board, display not measured. Edge to subscriber: {in_words(total)}."
    return Result("latency", headline, rig, timings, "edge_to_subscriber", methods)


def frames_of(session: SessionUnderTest) -> list[tuple[int, int]]:
    """When each scene was drawn, and when the page said that it was shown."""
    inputs = (entry.input for entry in Record(session.record) if isinstance(entry, Step))
    return sorted((input.drawn_ns, input.time_ns) for input in inputs if isinstance(input, Frame))


def _timings(noted: _Noted) -> dict[str, Timing]:
    def stage(label: str, rows: pd.DataFrame, start: str, end: Any, baseline: Any = None) -> Timing:
        end_ns = rows[end] if isinstance(end, str) else end
        rounds = np.searchsorted(noted.rounds_ns, rows["edge_ns"]) - 1
        return Timing.of(label, end_ns - rows[start], rows["edge_ns"], rounds, baseline)

    def bare(label: str, name: str, arrivals_ns: list[int]) -> Timing:
        """Nothing is merged or lost on these paths, so the nth arrival is of the nth frame."""
        rows = noted.cables[name].table()
        rows["arrived_ns"] = pd.Series(arrivals_ns, dtype=float)
        return stage(label, rows[rows["value"] == 1], "written_ns", "arrived_ns")

    def next_of(rows: pd.DataFrame, times_ns: list[int]) -> np.ndarray:
        return peers.first_after(rows["written_ns"], np.repeat(times_ns, 2))

    board, trace = noted.board, noted.trace
    edges = board.table().merge(trace, how="left")
    edges = edges[edges["value"] == 1]
    edges["heard_ns"] = peers.first_after(edges["applied_ns"], noted.peers["states"])
    edges["stamp_ns"] = edges["edge_ns"]  # the virtual board's interrupts are ideal
    plain, loop, shown = (
        edges[edges["seat"] == n] for n in (_PLAIN_SEAT, MARKED_SEAT, _SHOWN_SEAT)
    )

    reader = bare("a bare asyncio reader", "reader", noted.peers["reader"])
    forwarder = bare("a bare aiomqtt forwarder", "forwarder", noted.peers["others"])
    echoes = noted.cables["echo"].table().query("value == 1")
    echoed_ns = next_of(echoes, [time_ns for time_ns, _ in noted.cables["echo"].read])
    echo = stage("a bare asyncio echo", echoes, "written_ns", echoed_ns)
    naps = pd.DataFrame(noted.peers["sleep"], columns=["edge_ns", "late_ns"])
    sleep = stage("asyncio.sleep", naps, "edge_ns", naps["edge_ns"] + naps["late_ns"])
    timers = trace[trace["device_us"] == AGENT].rename(columns={"time_ns": "edge_ns"})
    timers = timers[timers["edge_ns"].between(noted.rounds_ns[0], noted.rounds_ns[-1])]

    timings = {
        "edge_to_stamp": stage("edge to stamp (ideal when virtual)", plain, "edge_ns", "stamp_ns"),
        "stamp_to_written": stage("stamp to bytes written", plain, "stamp_ns", "written_ns"),
        "written_to_host": stage(
            "bytes written to bytes at the host", plain, "written_ns", "received_ns"
        ),
        "host_to_cursor": stage("bytes at the host to cursor", plain, "received_ns", "updated_ns"),
        "cursor_to_subscriber": stage("cursor to subscriber", plain, "updated_ns", "heard_ns"),
        "edge_to_subscriber": stage("edge to subscriber", plain, "edge_ns", "heard_ns"),
        "written_to_cursor": stage(
            "bytes written to cursor", plain, "written_ns", "updated_ns", reader
        ),
        "written_to_subscriber": stage(
            "bytes written to subscriber", plain, "written_ns", "heard_ns", forwarder
        ),
        "written_to_command": stage(
            "bytes written to command back",
            loop,
            "written_ns",
            next_of(loop, board.commands_ns()),
            echo,
        ),
        "written_to_pin": stage(
            "bytes written to output pin", loop, "written_ns", next_of(loop, board.fired_ns), echo
        ),
        "timer_lateness": stage("timer lateness", timers, "edge_ns", "applied_ns", sleep),
    }
    for heard in noted.beside_lsl:
        timings[heard.depth.key] = _against_lsl(heard, edges, noted.cables["lsl"].table())
    if noted.frames:
        frame_ns = peers.first_after(shown["applied_ns"], noted.frames)
        timings["cursor_to_frame"] = stage(
            "cursor to frame (the browser's word)", shown, "updated_ns", frame_ns
        )
    return timings


def _against_lsl(heard: Heard, edges: pd.DataFrame, forwarded: pd.DataFrame) -> Timing:
    def timing(label: str, rows: pd.DataFrame, baseline: Timing | None = None) -> Timing:
        rows = rows[rows["value"] == 1]
        rounds = np.searchsorted(heard.rounds_ns, rows["edge_ns"])
        took_ns = rows["heard_ns"] - rows["written_ns"]
        return Timing.of(label, took_ns, rows["edge_ns"], rounds, baseline)

    span_ns = heard.rounds_ns[0], heard.rounds_ns[-1]
    ours = edges[(edges["seat"] == _BESIDE_LSL_SEAT) & edges["edge_ns"].between(*span_ns)]
    ours = ours.assign(heard_ns=peers.first_after(ours["applied_ns"], heard.states))
    theirs = forwarded[forwarded["edge_ns"].between(*span_ns)].reset_index(drop=True)
    theirs["heard_ns"] = pd.Series(heard.lsl_ns, dtype=float)
    return timing(heard.depth.label, ours, timing("a bare LSL forwarder", theirs))
