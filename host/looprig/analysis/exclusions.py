"""Decides which of a session's trials an analysis leaves out, and gives each its reason."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from looprig.analysis.data import Data
from looprig.tables import catalogue


@dataclass(frozen=True)
class Rule:
    """`applies` marks trials. It sees which ones the rules before it have left in use."""

    reason: str
    meaning: str
    applies: Callable[[Data], ArrayLike]


def _flag(name: str, meaning: str) -> Rule:
    return Rule(name, meaning, lambda data: data.trials[name])


def _is_anticipated(data: Data) -> pd.Series:
    return data.trials[data.layout.name_for(catalogue.ANTICIPATED)]


def _is_debriefed(data: Data) -> pd.Series:
    return data.trials[data.layout.name_for(catalogue.DEBRIEFED)]


def _is_unseen(data: Data) -> pd.Series:
    """Models need no screen."""
    return (data.trials["onset_source"] == "unseen") & bool(data.design.human_players)


def _has_dropped_frames(data: Data) -> pd.Series:
    return data.trials[data.layout.name_for(catalogue.DROPPED_FRAMES)]


def _has_missed_outputs(data: Data) -> pd.Series:
    return data.trials[data.layout.name_for(catalogue.MISSED_OUTPUTS)]


def _is_damaged(data: Data) -> np.ndarray:
    gaps, trials = data.tables["gaps"], data.trials
    is_damaged = np.zeros(len(trials), bool)
    for from_s, to_s in gaps.loc[gaps["cause"] == "damaged", ["from_s", "to_s"]].to_numpy():
        is_damaged |= (trials["end_s"] >= from_s) & ~(trials["start_s"] > to_s)
    return is_damaged


_ALWAYS = (
    _flag("practice", "it was practice"),
    Rule("damaged", "a part of its record is damaged", _is_damaged),
)
FLAGS = {
    rule.reason: rule
    for rule in (
        Rule("unfinished", "it was broken off", lambda data: ~data.trials["completed"]),
        _flag("gap", "inputs were lost during it"),
        _flag("stand_in", "a model held a person's seat"),
        _flag("skipped", "the operator ended it"),
        Rule("anticipated", "the press came before the stimulus was shown", _is_anticipated),
        Rule("unseen", "its stimulus was never shown or sounded", _is_unseen),
        Rule("debriefed", "the group had been debriefed before it", _is_debriefed),
        _flag("paused", "a pause fell in it"),
        _flag("dropout", "the screen or a controller was away"),
        _flag("late_presses", "presses arrived too late to count"),
        _flag("late_samples", "readings of the stick arrived too late to count"),
        Rule("dropped_frames", "a screen missed frames of its slides", _has_dropped_frames),
        Rule("missed_outputs", "an output did not happen", _has_missed_outputs),
    )
}
"""The rules that a task, an experiment file or a command can choose."""
OUT_OF_RANGE, TOO_FEW_TRIALS = "out_of_range", "too_few_trials"
USUAL_FLAGS = ("unfinished", "gap", "stand_in", "skipped", "anticipated", "unseen")


def rules_for(
    data: Data, flags: Collection[str], own: Sequence[Rule], keep: Collection[str] = ()
) -> list[Rule]:
    """The task's `flags` and `own` rules, with those that the experiment file states."""
    stated = data.design.exclusions
    chosen = {"debriefed", *flags, *stated.trials} - {*stated.keep, *keep}
    of_flags = (rule for reason, rule in FLAGS.items() if reason in chosen)
    ranges = () if OUT_OF_RANGE in keep else _ranges(data)
    return [*_ALWAYS, *of_flags, *ranges, *own]


def screened(data: Data, rules: Sequence[Rule]) -> tuple[Data, list[Rule | None]]:
    """The data with its reasons, and for each trial the first rule that applies to it."""
    excluded = np.full(len(data.trials), "", object)
    data, applied = replace(data, excluded=excluded), np.full(len(excluded), None)
    for rule in rules:
        if data.is_used.any():
            is_new = data.is_used & np.asarray(rule.applies(data), bool)
            excluded[is_new], applied[is_new] = rule.reason, rule
    return data, applied.tolist()


def _ranges(data: Data) -> Iterator[Rule]:
    for name, (low, high) in data.design.exclusions.within.items():
        meaning = f"{name} is not within {low:g} to {high:g}"
        yield Rule(OUT_OF_RANGE, meaning, partial(_is_outside, name, low, high))


def _is_outside(name: str, low: float, high: float, data: Data) -> np.ndarray:
    """A missing value is not outside."""
    values = pd.to_numeric(data.trials[name], errors="coerce").to_numpy(float, na_value=np.nan)
    return (values < low) | (values > high)
