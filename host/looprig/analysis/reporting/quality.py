"""How far a session's data can be trusted: gaps, clock error, latency and dropped frames."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from looprig.analysis.data import Data
from looprig.analysis.reporting.report import Report, number
from looprig.tables.catalogue import ANTICIPATED, DROPPED_FRAMES, MISSED_OUTPUTS

_LABELS = {
    "trials": "Trials begun",
    "trials_unfinished": "Trials not finished",
    "trials_with_gaps": "Trials that a gap touches",
    "trials_paused": "Trials with a pause",
    "trials_with_dropouts": "Trials with a dropout",
    "trials_skipped": "Trials skipped",
    "trials_with_stand_ins": "Trials with a stand-in",
    "trials_anticipated": "Trials answered before their onset",
    "trials_with_dropped_frames": "Trials whose slides dropped frames",
    "trials_with_missed_outputs": "Trials in which an output did not happen",
    "people_without_input": "People who gave no input during the task",
    "gaps": "Gaps",
    "inputs_lost": "Inputs known to be lost",
    "presses_late": "Late presses in trials",
    "clock_error_p50_ms": "Clock error bound, median (ms)",
    "clock_error_max_ms": "Clock error bound, largest (ms)",
    "input_latency_p50_ms": "Press to engine, median (ms)",
    "input_latency_p99_ms": "Press to engine, 99th percentile (ms)",
    "screen_latency_p50_ms": "Engine to screen by the browser's word, median (ms)",
    "screen_latency_p99_ms": "Engine to screen by the browser's word, 99th percentile (ms)",
    "light_latency_p50_ms": "Engine to light by photodiode, median (ms)",
    "frames": "Frames shown",
    "frames_dropped": "Frames dropped",
}
_TROUBLES = [key for key in _LABELS if key.startswith("trials_")]
_TROUBLES += ["people_without_input", "gaps", "inputs_lost", "presses_late"]
_SESSIONS_PER_TABLE = 8  # so many columns fit on a page
_ON_TIME_REFRESHES = 2.5  # up to one to wait for, one to draw in, and a margin


def quality(data: Data) -> dict[str, float]:
    """Counts of a session's troubles, and its timing. NaN is what was not measured."""
    trials, gaps, inputs, events = (data.tables[n] for n in ("trials", "gaps", "inputs", "events"))
    people = inputs[~inputs["sham"] & (inputs["kind"] == "human")]
    errors_s = pd.concat(
        [people["error_s"], data.tables["samples"]["error_s"].loc[lambda e: e > 0]]
    )
    events = events[events["slide"].isna()]  # a slide's mark has no time before its onset
    screen_s = events["screen_s"] - events["time_s"]
    frames, screens = data.tables["frames"], data.tables["screens"]
    has_withheld_frames = len(data.tables["participants"]) < len(data.design.people)
    return {
        "trials": len(trials),
        "trials_unfinished": int((~trials["completed"]).sum()),
        "trials_with_gaps": int(trials["gap"].sum()),
        "trials_paused": int(trials["paused"].sum()),
        "trials_with_dropouts": int(trials["dropout"].sum()),
        "trials_skipped": int(trials["skipped"].sum()),
        "trials_with_stand_ins": int(trials["stand_in"].sum()),
        "trials_anticipated": int(trials[data.layout.name_for(ANTICIPATED)].sum()),
        "trials_with_dropped_frames": int((trials[data.layout.name_for(DROPPED_FRAMES)] > 0).sum()),
        "trials_with_missed_outputs": int((trials[data.layout.name_for(MISSED_OUTPUTS)] > 0).sum()),
        "people_without_input": len(_silent_seats(data)),
        "gaps": len(gaps),
        "inputs_lost": int(gaps["lost"].sum()),
        "presses_late": int(trials["late_presses"].sum()),
        "clock_error_p50_ms": _ms(errors_s, 50),
        "clock_error_max_ms": _ms(errors_s, 100),
        "input_latency_p50_ms": _ms(people["applied_s"] - people["time_s"], 50),
        "input_latency_p99_ms": _ms(people["applied_s"] - people["time_s"], 99),
        "screen_latency_p50_ms": _ms(screen_s, 50),
        "screen_latency_p99_ms": _ms(screen_s, 99),
        "light_latency_p50_ms": _ms(events["light_s"] - events["time_s"], 50),
        "frames": math.nan if has_withheld_frames else len(frames),
        "frames_dropped": math.nan if has_withheld_frames else _dropped_frames(frames, screens),
    }


def readable(measured: Mapping[str, float]) -> list[tuple[str, str]]:
    """What `quality` has measured, each figure with its label."""
    return [
        (label, number(measured[key]))
        for key, label in _LABELS.items()
        if not math.isnan(measured[key])
    ]


def draw_quality(
    report: Report, sessions: Sequence[Data], measured: Mapping[str, Mapping[str, float]]
) -> None:
    """`measured` has each session's `quality`, by its name."""
    report.heading("Data quality")
    known = [
        key
        for key in _LABELS
        if not all(math.isnan(qualities[key]) for qualities in measured.values())
    ]
    troubles = [key for key in known if key in _TROUBLES]
    absent = [
        key for key in troubles if not any(qualities[key] > 0 for qualities in measured.values())
    ]
    if absent == troubles:
        report.paragraph("No input was lost or late, and no trial was disturbed.")
    for data in sessions:
        for seat in _silent_seats(data):
            report.paragraph(
                f"In {data.name}, the person in seat {seat} gave no input during the task."
            )
    report.paragraph(
        "The table omits troubles that did not occur, and times that were not measured. Clock "
        "error and latency are those of people's inputs. A frame counts as dropped if it was "
        f"shown over {_ON_TIME_REFRESHES} refreshes after it was sent."
    )
    names, shown = list(measured), [key for key in known if key not in absent]
    for first in range(0, len(names), _SESSIONS_PER_TABLE):
        part = names[first : first + _SESSIONS_PER_TABLE]
        rows = ([_LABELS[key], *(number(measured[name][key]) for name in part)] for key in shown)
        report.table("Each session's quality", ["", *part], rows)
    gaps = [
        [data.name, number(gap["from_s"], ".3f"), number(gap["to_s"], ".3f"), *_about(gap)]
        for data in sessions
        for _, gap in data.tables["gaps"].iterrows()
    ]
    notes = [
        [data.name, number(time_s, ".1f"), text]
        for data in sessions
        for time_s, text in data.tables["notes"].itertuples(index=False)
    ]
    if notes:
        report.table("The operator's notes", ["Session", "At (s)", "Note"], notes)
    if gaps:
        header = ["Session", "From (s)", "To (s)", "Source", "Cause", "Lost"]
        report.table("Gaps: times in which inputs may have been lost", header, gaps)


def _silent_seats(data: Data) -> list[int]:
    """The people, also at sham controllers, who never pressed, moved or answered after the start.

    What comes from a wired signal or channel has no seat, and may be from any of them.
    """
    tables = data.tables
    if data.design.wires and (len(tables["signals"]) or len(tables["channel_samples"])):
        return []
    seats, participants = tables["seats"], tables["participants"]
    silent = set(seats.loc[seats["kind"] == "human", "seat"].tolist())
    silent |= set(participants.loc[participants["sham"].astype(bool), "seat"].tolist())
    for rows in (tables["inputs"], tables["samples"], tables["seat_answers"]):
        is_play = (rows["kind"] == "human") & (rows["time_s"] >= seats["from_s"].min())
        silent -= set(rows.loc[is_play, "seat"].unique().tolist())
    return sorted(silent)


def _about(gap: pd.Series) -> list[str]:
    return [gap["source"], gap["cause"], "unknown" if pd.isna(gap["lost"]) else str(gap["lost"])]


def _ms(seconds: pd.Series, percent: float) -> float:
    known = seconds.dropna().to_numpy(dtype=float)
    return 1000 * float(np.percentile(known, percent)) if len(known) else math.nan


def _dropped_frames(frames: pd.DataFrame, screens: pd.DataFrame) -> float:
    refresh_hz = frames["screen"].map(screens.groupby("screen")["refresh_hz"].last()).astype(float)
    waited = ((frames["time_s"] - frames["drawn_s"].astype(float)) * refresh_hz).dropna()
    return int((waited > _ON_TIME_REFRESHES).sum()) if len(waited) else math.nan
