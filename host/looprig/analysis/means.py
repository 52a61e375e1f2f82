"""The science of a task that has none of its own: the means of the numbers in its trials."""

import math
from collections.abc import Sequence

import pandas as pd
from pandas.api.types import infer_dtype

from looprig.analysis.data import Data
from looprig.analysis.intervals import Bounds, as_facts, mean_across
from looprig.analysis.science import Findings, Science
from looprig.analysis.units import unit_means
from looprig.analysis.workers import Workers
from looprig.engine.task import Settings
from looprig.tables.columns import free_name
from looprig.tables.text import aligned

_NUMERIC = ("boolean", "integer", "floating", "mixed-integer-float")
_OF_EVERY_TASK = ("trials", "trial_s", "response_time_s")
# The other keys of an analysis's JSON, which no measure may replace.
_TAKEN = (*_OF_EVERY_TASK, "task", "intervals", "conditions", "quality", "warnings", "cohort")


def summarize(data: Data) -> dict[str, float]:
    trials = data.used_trials
    means = {"trials": len(trials), "trial_s": (trials["end_s"] - trials["start_s"]).mean()}
    means |= {name: _mean(values) for name, values in _numbers(data).items()}
    if trials["response_time_s"].notna().any():
        means["response_time_s"] = trials["response_time_s"].mean()
    return means


def bounds(data: Data) -> Bounds:
    shares = [name for name, values in _numbers(data).items() if infer_dtype(values) == "boolean"]
    return dict.fromkeys(_OF_EVERY_TASK, (0, math.inf)) | dict.fromkeys(shares, (0, 1))


def analyze(sessions: Sequence[Data], options: Settings, workers: Workers) -> Findings:
    units = unit_means(sessions, [summarize(data) for data in sessions])
    means = mean_across(list(units.values()), SCIENCE.bounds_of(sessions))
    table = [["Measure", "Mean [99%]"], *([name, format(it, ".4g")] for name, it in means.items())]
    lead = "The means of the trials' numbers."
    return Findings(as_facts(means), lead, aligned(table), lambda it: it.table(table[0], table[1:]))


def _numbers(data: Data) -> dict[str, pd.Series]:
    """The known values in each of the task's columns of numbers, by the name of their measure."""
    numbers: dict[str, pd.Series] = {}
    for column in (it for it in data.layout.columns if it.is_own):
        values = data.used_trials[column.name].dropna()
        is_declared = not len(values) and column.type in ("integer", "number", "truth")
        if is_declared or infer_dtype(values) in _NUMERIC:
            numbers[free_name(column.name, [*_TAKEN, *numbers], "task_")] = values
    return numbers


def _mean(values: pd.Series) -> float:
    try:
        return sum(map(float, values)) / len(values) if len(values) else math.nan
    except OverflowError:  # an integer beyond any float
        return math.nan


SCIENCE = Science(summarize, analyze, bounds)
