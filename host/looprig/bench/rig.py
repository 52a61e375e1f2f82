"""Measures the real rig that an experiment file names, through a jumper and a photodiode.

An output of the first board is wired to a button. The board stamps both that press and the light
that answers it, so no host clock comes between them.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from looprig.bench.parts import peers
from looprig.bench.parts.host import AGENT, MARK, MARKED_SEAT, TRACE_COLUMNS
from looprig.bench.results import Result, Timing, in_words, this_machine
from looprig.bench.session import endless_experiment, session_under_test
from looprig.boards.rig import check_rig
from looprig.errors import InputError
from looprig.experiment.experiment import Experiment
from looprig.experiment.places.seats import AgentSeat
from looprig.record.tables.session import Session, load

_INTERVAL_S = (0.2, 0.4)  # the patch is white for 100 ms, and must go dark again
PRESSES_PER_S = 2 / sum(_INTERVAL_S)
_PULSE_MS = 20
_USUAL_DELAY_S = 0.002  # of a command, by USB's frames


@dataclass(frozen=True)
class Jumper:
    """The wire by which a board presses its own button."""

    output: str
    button: int

    @classmethod
    def parse(cls, text: str) -> "Jumper":
        """From the text of `--jumper`, such as `sync=button0`."""
        output, _, input = text.partition("=")
        if not (input.startswith("button") and input[6:].isdecimal()):
            raise InputError(f"--jumper {text}: write it like sync=button0")
        return cls(output, int(input[6:]))


@dataclass(frozen=True)
class RigRun:
    """`stimuli` has a row for each pulse that was planned for the jumper."""

    session: Session
    stimuli: pd.DataFrame
    trace: pd.DataFrame
    states: list[tuple[int, int]]
    rig: dict[str, str]

    def presses(self, seat: int) -> pd.DataFrame:
        """The press that each stimulus made on this seat; empty where it made none."""
        inputs = self.session.inputs.query(f"seat == {seat} and value == 1").sort_values("time_s")
        ours = self.trace.query(f"seat == {seat} and value == 1 and device_us != {AGENT}")
        inputs = inputs.assign(**{name: ours[name].to_numpy() for name in TRACE_COLUMNS[3:]})
        presses = pd.merge_asof(
            self.stimuli[["asked_s"]],
            inputs,
            left_on="asked_s",
            right_on="time_s",
            direction="forward",
        )
        presses = presses.where(presses["time_s"] - presses["asked_s"] < _INTERVAL_S[0])
        if presses["time_s"].isna().all():
            raise InputError(f"no pulse reached the button of seat {seat}; check the jumper")
        return presses


def run_rig(
    path: Path,
    jumper: Jumper,
    presses: int,
    broker_url: str | None,
    *,
    every_board: bool = False,
    loop_output: str | None = None,
    headless: bool = True,
) -> RigRun:
    """Runs a session on the file's boards, in which the jumper presses the button."""
    if loop_output == jumper.output:
        raise InputError(f"--loop {loop_output}: that output presses the button; name another")
    named = Experiment.read(path)
    if not (boards := check_rig(named)):
        raise InputError(
            f"{path}: names no board, so there is no rig to measure; add [boards.NAME]"
        )
    photodiode = named.file.patch if named.file.patch.board and not every_board else None
    first = (photodiode and photodiode.board) or next(iter(boards))
    seats = [(name, jumper.button) for name in (boards if every_board else [first])]
    agents = sum(isinstance(seat, AgentSeat) for seat in named.seats)
    experiment = endless_experiment(named.document()["boards"], seats, agents)
    stimulus = {"output": jumper.output, "every_s": _INTERVAL_S, "width_ms": _PULSE_MS}
    answer = [{"output": loop_output, "on": MARK, "width_ms": _PULSE_MS}] if loop_output else []
    experiment["outputs"] = [{"board": first, **table} for table in (stimulus, *answer)]
    if photodiode:
        experiment["photodiode"] = photodiode.model_dump() | {"on": MARK}

    with (
        peers.broker(broker_url) as (address, broker),
        peers.subscribers(address) as from_subscribers,
        session_under_test(experiment, address, headless=headless, origin=str(path)) as running,
    ):
        time.sleep((presses + 1) / PRESSES_PER_S)
        trace, session = running.stop(), load(running.record)
        states = from_subscribers()["states"]

    stimuli = session.outputs.query("event == 'sync'")[:-1]  # the last may have met the end
    board = boards[first]
    rig = {
        "board": "virtual" if board.capture == "virtual" else "real",
        "firmware": f"{board.firmware}, stamps by {board.capture} within {board.stamp_error_us} µs",
        "display": _display(session),
        "broker": broker,
    }
    return RigRun(session, stimuli.reset_index(drop=True), trace, states, rig | this_machine())


def measure_rig(run: RigRun, tell: Callable[[str], None]) -> Result:
    """Works out the time of each stage from such a run."""
    session, press = run.session, run.presses(MARKED_SEAT)
    started_ns = session.header.started_ns
    # A host that stalls gives its stimulus late, after the stall. That time is charged to it.
    delay_s = run.stimuli["time_s"] - run.stimuli["asked_s"]
    charge_s = (delay_s - delay_s.median() - _USUAL_DELAY_S).clip(lower=0)
    edge_ns = started_ns + 1e9 * (press["time_s"] - charge_s)

    def since_edge(label: str, end_ns: Any) -> Timing:
        return Timing.of(f"edge to {label}", end_ns - edge_ns, 1e9 * run.stimuli["asked_s"])

    def answers(table: pd.DataFrame, asked: str, column: str) -> Any:
        by_step = table.set_index(table[asked].round(7))[column]
        return started_ns + 1e9 * press["applied_s"].round(7).map(by_step)

    timings = {
        "edge_to_host": since_edge("bytes at the host", press["received_ns"]),
        "edge_to_cursor": since_edge("cursor", press["updated_ns"]),
        "edge_to_subscriber": since_edge(
            "subscriber", peers.first_after(press["applied_ns"], run.states)
        ),
    }
    marks, pulses = (
        table.query(f"event == '{MARK}'") for table in (session.events, session.outputs)
    )
    if len(pulses):
        timings["edge_to_pin"] = since_edge("output pin", answers(pulses, "asked_s", "time_s"))
    if marks["screen_s"].notna().any():
        frame_ns = answers(marks, "time_s", "screen_s")
        timings["edge_to_frame"] = since_edge("frame (the browser's word)", frame_ns)
    fault = None
    kind = f"{run.rig['board'].title()} board"
    if marks["light_s"].notna().any():
        checked, lead, end = "edge_to_light", f"{kind}. Edge to light", "light at a photodiode"
        timings[checked] = since_edge("light", answers(marks, "time_s", "light_s"))
    else:
        checked, end = "edge_to_subscriber", "an MQTT subscriber (the display was not measured)"
        lead = f"{kind}, display not measured. Edge to subscriber"
        if session.header.experiment.photodiode:
            fault = "the photodiode saw no light; is it over the patch, and is the screen open?"
            tell(fault)

    figure = in_words(timings[checked])
    methods = (
        f"Latency was measured with the harness of {run.rig['software']}, on {run.rig['machine']}, "
        f"with a {run.rig['board']} controller ({run.rig['firmware']}) and the display "
        f"{run.rig['display']}. An output of the controller, wired to one of its buttons, made "
        f"presses at random intervals of {_INTERVAL_S[0]} to {_INTERVAL_S[1]} s during a recorded "
        f"session of the task {session.header.experiment.task}, in one endless trial, without "
        f"the experiment's own outputs or stick. From the press to {end}: {figure}."
    )
    bound = {"clock_bound_us": float(np.nanmedian(press["error_s"]) * 1e6)}
    return Result(
        "latency", f"{lead}: {figure}.", run.rig, timings, checked, methods, {**bound}, fault
    )


def _display(session: Session) -> str:
    if session.screens.empty:
        return "not open"
    screen = session.screens.iloc[-1]
    size = f"{screen.width_px} x {screen.height_px} px"
    return f"{size} at {screen.refresh_hz:.0f} Hz in {screen.browser}"
