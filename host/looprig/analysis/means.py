"""The science of a user's task: its own measures, and the means of the numbers in its trials."""

import math
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any

import pandas as pd
from pandas.api.types import infer_dtype

from looprig.analysis.data import Data
from looprig.analysis.intervals import Bounds, as_facts, mean_across
from looprig.analysis.science import Findings, Science
from looprig.analysis.units import unit_means
from looprig.analysis.workers import Workers
from looprig.engine.task import Settings, Task, defines
from looprig.errors import InputError
from looprig.experiment.own_code import blaming
from looprig.tables.columns import free_name
from looprig.tables.text import aligned

_NUMERIC = ("boolean", "integer", "floating", "mixed-integer-float")
_OF_EVERY_TASK = ("trials", "trial_s", "response_time_s")
# The other keys of an analysis's JSON, which no measure may replace.
_OTHER_KEYS = ("task", "intervals", "conditions", "quality", "warnings", "cohort")
_TAKEN = (*_OF_EVERY_TASK, *_OTHER_KEYS)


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


def science_with(task: type[Task[Any, Any]] | None) -> Science:
    """The task's own measures come first, so that the first of them is a study's default."""
    if task is None or not defines(task, "measures"):
        return _science(summarize, "The means of the trials' numbers.")

    def with_own(data: Data) -> dict[str, float]:
        own = _own_measures(task, data)
        return own | {name: value for name, value in summarize(data).items() if name not in own}

    return _science(with_own, "The task's own measures, and the means of the trials' numbers.")


def _science(measure: Callable[[Data], Mapping[str, float]], lead: str) -> Science:
    def limits(data: Data) -> Bounds:
        """One of the task's own may have taken the name of a mean, and has no known limits."""
        own, means = measure(data), summarize(data)
        return {
            name: ends for name, ends in bounds(data).items() if own.get(name) == means.get(name)
        }

    def analyze(sessions: Sequence[Data], options: Settings, workers: Workers) -> Findings:
        units = unit_means(sessions, [measure(data) for data in sessions])
        means = mean_across(list(units.values()), science.bounds_of(sessions))
        header = ["Measure", "Mean [99%]"]
        rows = [[name, format(mean, ".4g")] for name, mean in means.items()]
        text = aligned([header, *rows])
        return Findings(as_facts(means), lead, text, lambda report: report.table(header, rows))

    science = Science(measure, analyze, bounds if measure is summarize else limits)
    return science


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
