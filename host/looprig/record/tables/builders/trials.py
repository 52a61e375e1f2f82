"""Joins each trial's plan to its outcome, and flags those that something disturbed."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from looprig.record.tables.frames import column_of, values_of
from looprig.tables import catalogue
from looprig.tables.columns import Table

_INSTANT_S = 1e-9


def is_touched(starts_s: pd.Series, ends_s: pd.Series, spans: pd.DataFrame) -> pd.Series:
    """Whether each trial overlaps any of the spans. A span without an end lasts for ever."""
    touched = pd.Series(False, index=starts_s.index)
    for from_s, to_s in zip(spans["from_s"], spans["to_s"].fillna(np.inf), strict=True):
        touched |= (starts_s <= to_s) & (ends_s >= from_s)
    return touched


def join_trials(
    layout: Table,
    begun: pd.DataFrame,
    plans: pd.DataFrame,
    outcomes: pd.DataFrame,
    gaps: pd.DataFrame,
    last_s: float,
) -> pd.DataFrame:
    """`begun` has the first row of each attempt: its plan, unless damage has taken that.

    Then the trial is taken to start as that damage ends.
    """
    plans, outcomes = (_by_attempt(part, begun["attempt"], layout) for part in (plans, outcomes))
    planned_s, ended_s = plans.pop("time_s"), outcomes.pop("time_s")
    trials = pd.concat([plans, outcomes, begun.rename(columns={"time_s": "start_s"})], axis=1)
    damage_ends_s = gaps["to_s"][gaps["cause"] == "damaged"]
    for row in np.flatnonzero(planned_s.isna()).tolist():
        first_row_s = begun["time_s"].iloc[row]
        before_s = damage_ends_s[damage_ends_s <= first_row_s]
        trials.loc[trials.index[row], "start_s"] = max(before_s, default=first_row_s)
    trials["completed"] = ended_s.notna()
    trials["end_s"] = ended_s.fillna(trials["start_s"].shift(-1)).fillna(last_s)
    return trials


def _by_attempt(part: pd.DataFrame, attempts: pd.Series, layout: Table) -> pd.DataFrame:
    """The task's columns and the time, with a row for each attempt, which may be empty."""
    rows = {attempt: row for row, attempt in enumerate(values_of(part["attempt"]))}
    aligned: dict[str, pd.Series] = {}
    for column in (
        *(column for column in layout.columns if column.is_own and column.name in part),
        catalogue.TIME,
    ):
        values = values_of(part[column.name])
        cells = [values[rows[attempt]] if attempt in rows else None for attempt in attempts]
        aligned[column.name] = column_of(cells, column.type)
    return pd.DataFrame(aligned)


def flag_trials(
    trials: pd.DataFrame, tables: Mapping[str, pd.DataFrame], spans: Mapping[str, pd.DataFrame]
) -> None:
    """Adds a flag for each of `spans`, and counts the late inputs."""
    # A break begins as one trial ends and may end as the next begins, and has touched neither.
    margin_s = _INSTANT_S * (trials["end_s"] > trials["start_s"])
    inner_s = trials["start_s"] + margin_s, trials["end_s"] - margin_s
    for flag, disturbed in spans.items():
        ends_s = inner_s if flag == "paused" else (trials["start_s"], trials["end_s"])
        trials[flag] = is_touched(*ends_s, disturbed)
    presses = tables["inputs"][tables["inputs"]["value"] == 1]
    for name, table in (("late_presses", presses), ("late_samples", tables["samples"])):
        late_s = np.sort(table["time_s"][table["late"] & ~table["sham"]])
        first, last = (np.searchsorted(late_s, trials[end]) for end in ("start_s", "end_s"))
        trials[name] = last - first
