"""The science of a user's task: its own measures, and the means of the numbers in its trials."""

import math
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import pandas as pd
from pandas.api.types import infer_dtype

from looprig.analysis.data import Data
from looprig.analysis.intervals import as_facts, mean_across
from looprig.analysis.reporting.measures import (
    POSITIVE,
    RESPONSE_TIME,
    SHARE,
    Measure,
    bounds_of,
    counted,
    draw_measures,
)
from looprig.analysis.reporting.report import Report, number
from looprig.analysis.science import Findings, Science
from looprig.analysis.units import Values, unit_means
from looprig.analysis.workers import Workers
from looprig.engine.task import Settings, Task, defines
from looprig.errors import InputError
from looprig.experiment.own.own_code import blaming
from looprig.tables.columns import Column, free_name
from looprig.tables.text import aligned

_NUMERIC = ("boolean", "integer", "floating", "mixed-integer-float")
_OF_EVERY_TASK = {
    "trials": Measure("Trials", "How many trials of a session count.", POSITIVE, ".6g"),
    "trial_s": Measure("Length of a trial (s)", "The mean time from start to end.", POSITIVE),
    "response_time_s": RESPONSE_TIME,
}
# The other keys of an analysis's JSON, which no measure may replace.
_OTHER_KEYS = (
    "task",
    "intervals",
    "conditions",
    "quality",
    "warnings",
    "cohort",
    "closing_answers",
)
_TAKEN = (*_OF_EVERY_TASK, *_OTHER_KEYS)


def summarize(data: Data) -> dict[str, float]:
    """The number of trials, their length, and the mean of each of their columns of numbers."""
    trials = data.used_trials
    means = {"trials": len(trials), "trial_s": (trials["end_s"] - trials["start_s"]).mean()}
    means |= {name: _mean(values) for name, (_, values) in _numbers(data).items()}
    if trials["response_time_s"].notna().any():
        means["response_time_s"] = trials["response_time_s"].mean()
    return means


def describe(data: Data) -> dict[str, Measure]:
    """What each of the measures of `summarize` is."""
    measures = dict(_OF_EVERY_TASK)
    for name, (column, values) in _numbers(data).items():
        is_share = infer_dtype(values) == "boolean"
        how = "The share of trials in which this holds" if is_share else "The mean over the trials"
        definition = f"{how}: {column.meaning}." if column.meaning else f"{how}."
        label = f"{name} ({column.unit})" if column.unit else name
        measure = Measure(label, definition, needs="a trial in which the task gives it")
        measures[name] = replace(measure, bounds=SHARE) if is_share else measure
    return measures


def science_with(task: type[Task[Any, Any]] | None) -> Science:
    """The task's own measures come first, so that the first of them is a study's default."""

    def own_of(data: Data) -> dict[str, float]:
        return _own_measures(task, data) if task and defines(task, "measures") else {}

    def analyze(sessions: Sequence[Data], options: Settings, workers: Workers) -> Findings:
        return _findings(sessions, [own_of(data) for data in sessions])

    return Science(
        summarize=lambda data: _values(data, own_of(data)),
        analyze=analyze,
        measures=lambda data: _measures(data, own_of(data)),
    )


def _values(data: Data, own: Values) -> dict[str, float]:
    means = {name: value for name, value in summarize(data).items() if name not in own}
    return {**own, **means}


def _measures(data: Data, own: Values) -> dict[str, Measure]:
    """One of the task's own may take the name of a mean, and has no known bounds."""
    definition = "One of the task's own measures."
    return describe(data) | {name: Measure(name, definition, form=".4g") for name in own}


def _findings(sessions: Sequence[Data], own: Sequence[Values]) -> Findings:
    measures: dict[str, Measure] = {}
    for data, values in zip(sessions, own, strict=True):
        measures |= _measures(data, values)
    units = unit_means(sessions, list(map(_values, sessions, own)))
    means = mean_across(list(units.values()), bounds_of(measures))
    heading = "Mean [99% interval]" if len(units) > 1 else "Value"

    def draw(report: Report) -> None:
        draw_measures(report, "The task's measures", {heading: means}, measures)

    trials = counted(sum(len(data.used_trials) for data in sessions), "trial")
    lead = f"{trials} of {counted(len(sessions), 'session')} can be analysed."
    # A mean of the trials' plans, such as their numbers, is no finding.
    findings = [name for values in own for name in values if not math.isnan(means[name].value)]
    timed = sum(int(data.used_trials["response_time_s"].notna().sum()) for data in sessions)
    if findings:
        lead = f"Over {trials}, “{findings[0]}” was {number(means[findings[0]].value)}."
    elif timed:
        mean_s = number(means["response_time_s"].value)
        lead = f"The mean response time was {mean_s} s, in the {timed} of {trials} that have one."
    rows = [[name, format(mean, ".4g")] for name, mean in means.items()]
    return Findings(as_facts(means), lead, aligned([["Measure", heading], *rows]), draw)


def _own_measures(task: type[Task[Any, Any]], data: Data) -> dict[str, float]:
    """The task gets copies, without the trials that do not count and their rows in other tables."""
    left_out = set(range(int(data.trials["attempt"].max()) + 1 if len(data.trials) else 0))
    left_out -= set(data.used_trials["attempt"])
    tables = {
        name: (table[~table["attempt"].isin(left_out)] if "attempt" in table else table).copy()
        for name, table in data.tables.items()
    }
    name = f"{task.__module__}:{task.__name__}"
    with blaming(name):
        measures = dict(task.measures(tables))
    for key, value in measures.items():
        if not (isinstance(key, str) and (isinstance(value, Real) or pd.isna(value) is True)):
            raise InputError(f"{name}: measures must give numbers by name, not {key!r}: {value!r}")
    return {
        free_name(key, _OTHER_KEYS, "task_"): math.nan if pd.isna(value) else float(value)
        for key, value in measures.items()
    }


def _numbers(data: Data) -> dict[str, tuple[Column, pd.Series]]:
    """Each of the task's columns of numbers, with its known values, by the name of its measure."""
    numbers: dict[str, tuple[Column, pd.Series]] = {}
    for column in (column for column in data.layout.columns if column.is_own):
        values = data.used_trials[column.name].dropna()
        is_declared = not len(values) and column.type in ("integer", "number", "truth")
        if is_declared or infer_dtype(values) in _NUMERIC:
            numbers[free_name(column.name, [*_TAKEN, *numbers], "task_")] = column, values
    return numbers


def _mean(values: pd.Series) -> float:
    try:
        return sum(map(float, values)) / len(values) if len(values) else math.nan
    except OverflowError:  # an integer beyond any float
        return math.nan
