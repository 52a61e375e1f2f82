"""Gathers what was asked of the outputs, and what came of it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from looprig.engine.engine import Step
from looprig.engine.rig import Drive
from looprig.experiment.schema.rig import OutputTable
from looprig.record.format.entries import Header, Pulse, PulseAsked
from looprig.record.tables.builders.trials import is_touched
from looprig.record.tables.frames import frame_of
from looprig.record.tables.spans import ENDURING_CAUSES
from looprig.record.tables.timeline import Timeline
from looprig.tables.catalogue import TABLES
from looprig.wire.news import FIRING_ERROR_NS

_NOT_A_TRIALS = ("sync", "tried", "manual", "flush", "restored")
# A trial that an edge ends has that edge's time, and asks for its outputs just after.
_ASKING_S = 0.01


@dataclass
class _Row:
    asked: PulseAsked
    moment: int
    outcome: str = "unknown"
    untold_ml: float = 0  # of an arming's stock, what the board has not accounted for


class OutputRows:
    """A live session has entries for its outputs. In a simulation, the task's steps tell."""

    def __init__(self, header: Header, timeline: Timeline) -> None:
        self._file, self._timeline = header.experiment, timeline
        self._is_simulated = header.mode == "simulated"
        self._rows: list[_Row] = []
        self._awaited: dict[int, _Row] = {}
        self._armings: dict[int, _Row] = {}

    def take(self, entry: PulseAsked | Pulse) -> None:
        """Takes in a request to an output, or its outcome."""
        if isinstance(entry, PulseAsked):
            self._rows.append(_Row(entry, self._timeline.note(entry.time_ns)))
            self._awaited[entry.ticket] = self._rows[-1]
            if entry.stock_ml:
                self._rows[-1].untold_ml, self._armings[entry.ticket] = (
                    entry.stock_ml,
                    self._rows[-1],
                )
        elif row := self._awaited.pop(entry.ticket, None):
            row.moment = self._timeline.note(entry.time_ns, entry.error_ns, entry.stamp)
            row.outcome, asked = entry.outcome, row.asked
            if entry.outcome == "fired" and asked.arming in self._armings:
                arming = self._armings[asked.arming]
                arming.untold_ml = round(arming.untold_ml - asked.ml, 9) if asked.ml else 0

    def needs(self, step: Step) -> bool:
        """Whether one of its events makes a row."""
        file, codes = self._file, self._file.event_codes
        names = {
            *(name for table in file.outputs for name in table.on),
            *(codes.events if codes else ()),
        }
        return self._is_simulated and any(event.name in names for event in step.events)

    def take_step(self, step: Step) -> None:
        """In a simulation, adds a row for each output that the step would have driven."""
        if not self._is_simulated:
            return
        file, codes = self._file, self._file.event_codes
        for event in step.events:
            for table in (table for table in file.outputs if event.name in table.on):
                self._simulate(table, Drive("pulse", "", event.at_ns), event.name)
            if codes and event.name in codes.events:
                drive = Drive("code", "", event.at_ns, codes.events[event.name])
                self._simulate(codes.as_output, drive, event.name)
        for drive in step.drives:
            wire = file.wires.get(drive.output)
            self._simulate(wire and wire.as_output, drive, "reflex" if drive.reflex else "task")

    def tables(
        self, times_s: np.ndarray, errors_s: np.ndarray, gaps: pd.DataFrame
    ) -> dict[str, pd.DataFrame]:
        """Takes what `Timeline.place` gives."""
        outputs = frame_of(
            TABLES["outputs"], [self._cells(row, times_s, errors_s) for row in self._rows]
        )
        outputs["ml"] = outputs["ml"].mask(outputs["outcome"].isin(["expired", "refused"]))
        _shorten_openings(outputs)
        gaps = gaps[~gaps["cause"].isin(ENDURING_CAUSES)]  # those are no sign of a loss of power
        ends_s = outputs["time_s"] + outputs["width_s"].fillna(0)
        outputs["gap"] = is_touched(outputs["time_s"], ends_s, gaps)
        outputs.loc[~outputs["outcome"].isin(["fired", "simulated"]), ["time_s", "error_s"]] = (
            np.nan
        )
        return {"outputs": outputs, "code_book": frame_of(TABLES["code_book"], self._code_book())}

    def _simulate(self, table: OutputTable | None, drive: Drive, cause: str) -> None:
        """Only a board knows a width or a volume that the experiment file does not give."""
        is_pulse = drive.action in ("pulse", "reward", "code")
        width_ms = 1000 * drive.seconds if drive.seconds else table and table.width_ms
        width_us = round(1000 * width_ms) if width_ms else -1
        where = (f"board:{table.board}", table.output) if table else ("", drive.output)
        pulse = (width_us, table and table.drop_ml) if is_pulse else (0, None)
        what = drive.output or None, drive.action, drive.value
        asked = PulseAsked(0, drive.at_ns, *where, cause, *pulse, *what)
        self._rows.append(_Row(asked, self._timeline.note(drive.at_ns), "simulated"))

    def _cells(self, row: _Row, times_s: np.ndarray, errors_s: np.ndarray) -> list[Any]:
        asked = row.asked
        firing_s = 0 if self._is_simulated else FIRING_ERROR_NS / 1e9  # which refitting leaves out
        return [
            *(float(times_s[row.moment]), float(errors_s[row.moment]) + firing_s, row.outcome),
            *(self._timeline.seconds(asked.time_ns), asked.source, asked.output, asked.event),
            *(
                asked.width_us / 1e6 if asked.width_us >= 0 else None,
                row.untold_ml or asked.ml,
                False,
            ),
            *(asked.name, asked.action, asked.value),
        ]

    def _code_book(self) -> list[tuple[str, str, int, str | None]]:
        book: list[tuple[str, str, int, str | None]] = []
        if codes := self._file.event_codes:
            book += (
                (f"board:{codes.board}", codes.pin, n, event) for event, n in codes.events.items()
            )
        sent = (row.asked for row in self._rows if row.asked.action == "code" and row.asked.name)
        return [*book, *sorted({(row.source, row.output, int(row.value), None) for row in sent})]


def _shorten_openings(outputs: pd.DataFrame) -> None:
    """A valve that was set open has given less than its longest pulse, if it was shut sooner."""
    sets = outputs[(outputs["action"] == "set") & (outputs["outcome"] == "fired")]
    following = sets.sort_values("time_s").groupby(["source", "output"])["time_s"].shift(-1)
    shares = ((following - sets["time_s"]) / sets["width_s"])[sets["ml"] > 0].clip(upper=1).dropna()
    for column in ("width_s", "ml"):
        outputs.loc[shares.index, column] *= shares


def count_missed(trials: pd.DataFrame, outputs: pd.DataFrame) -> np.ndarray:
    """For each trial, from its start to its end with both included."""
    has_failed = outputs["outcome"].isin(["expired", "refused", "unknown"])
    is_missed = (has_failed & ~outputs["event"].isin(_NOT_A_TRIALS)) | (
        outputs["event"] == "silence"
    )
    asked_s = np.sort(outputs["asked_s"][is_missed].to_numpy(float))
    ends_s = trials["end_s"].to_numpy(float) + _ASKING_S
    return np.searchsorted(asked_s, ends_s, "right") - np.searchsorted(asked_s, trials["start_s"])
