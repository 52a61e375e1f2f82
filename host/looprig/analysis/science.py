"""What a task can offer beyond play: measures, reports, fits and a reproduction of its paper."""

import math
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, get_type_hints

import pandas as pd

from looprig.analysis.data import Data
from looprig.analysis.exclusions import USUAL_FLAGS, Rule
from looprig.analysis.reporting.measures import Measures
from looprig.analysis.reporting.report import Report
from looprig.analysis.workers import Workers
from looprig.engine.task import Settings
from looprig.experiment.paradigm import Paradigm
from looprig.tables.columns import Table


@dataclass(frozen=True)
class Findings:
    """One result in three forms: for JSON, for the terminal, and for a report if one is wanted.

    `by_session` has each session's measures, if the options make them differ from its summary.
    """

    facts: Mapping[str, Any]
    lead: str
    text: str
    draw: Callable[[Report], None]
    by_session: Mapping[str, Mapping[str, float]] = field(default_factory=dict)


@dataclass(frozen=True)
class Fit:
    """If the model is one of the task's agents, `parameters` are those of a seat.

    `best` marks the winner among one participant's models. `details` are for JSON alone, and
    `per_trial` has what the model makes of each trial.
    """

    participant: str
    model: str
    parameters: Mapping[str, Any]
    scores: Mapping[str, float]
    best: bool = True
    warning: str | None = None
    details: Mapping[str, Any] = field(default_factory=dict)
    per_trial: pd.DataFrame | None = None


def crown(fits: Sequence[Fit], merit: Callable[[Fit], float]) -> list[Fit]:
    """Marks each participant's best fit."""
    best = {fit.participant: fit for fit in sorted(fits, key=merit)}
    return [replace(fit, best=fit is best[fit.participant]) for fit in fits]


@dataclass(frozen=True)
class Claim:
    """A figure of the paper beside ours. A `known_miss` says why it is not expected to hold."""

    measure: str
    model: str
    paper: float
    ours: float
    tolerance: float
    known_miss: str | None = None
    note: str = ""
    is_floor: bool = False  # the paper says only that it is above its value

    @property
    def accepted(self) -> tuple[float, float]:
        """The values of ours that would agree with the paper."""
        if self.is_floor:
            return self.paper + self.tolerance, math.inf
        return self.paper - self.tolerance, self.paper + self.tolerance

    @property
    def reproduced(self) -> bool:
        """Whether our value agrees with the paper's."""
        low, high = self.accepted
        return bool(self.ours > low if self.is_floor else low <= self.ours <= high)


@dataclass(frozen=True)
class Reproduction:
    """A paper's claims beside our results, with the method and the figures."""

    claims: Sequence[Claim]
    method: str
    draw: Callable[[Report], None]
    measures: Measures = field(default_factory=dict)


@dataclass(frozen=True)
class Race:
    """One job, done by the C core and by a reference. `rounds` are its ticks or trials."""

    label: str
    rounds: int
    core: Callable[[], object]
    reference: Callable[[], object]


@dataclass(frozen=True)
class Reading:
    """The people in a user's table, and how many of its rows were passed over, by reason."""

    people: list[Data]
    left_out: Mapping[str, int] = field(default_factory=dict)


Simulate = Callable[[dict[str, Any]], Data]
"""Plays the content of an experiment file."""


@dataclass(frozen=True)
class Science:
    """The fields of each function's `options` are options of its command.

    `read` makes data of a user's table, with the options of `analyze` or `fit`. `fit` takes some
    of `models`. `benchmark` is the content of the experiment file that `bench simulate` times,
    and `usual_length` has the settings that make it as long as a usual session.
    `derive` gives more tables for a session's export, which `derived` declares. `measures` says
    what each of those of `summarize` and `analyze` is. Trials with one of `flags` are left out
    unless the user says otherwise, and those to which one of `rules` applies, always. `analyze`
    also gets a session whose trials are all left out, if a reason among `still_reported` is why.
    `title`, `paper` and `method` are for a report's heading and its methods.
    """

    summarize: Callable[[Data], Mapping[str, float]]
    analyze: Callable[[Sequence[Data], Any, Workers], Findings]
    measures: Callable[[Data], Measures]
    title: str = ""
    paper: str = ""
    method: str = ""
    still_reported: tuple[str, ...] = ()
    flags: tuple[str, ...] = USUAL_FLAGS
    rules: tuple[Rule, ...] = ()
    derived: Mapping[str, Table] = field(default_factory=dict)
    derive: Callable[[Data], Mapping[str, pd.DataFrame]] | None = None
    models: tuple[str, ...] = ()
    fit: Callable[[Sequence[Data], Sequence[str], Any, Workers], list[Fit]] | None = None
    has_regressors: bool = False
    read: Callable[[Path, Any], Reading] | None = None
    reproduce: Callable[[Simulate, Any, Workers], Reproduction] | None = None
    benchmark: Mapping[str, Any] | None = None
    usual_length: Mapping[str, int] = field(default_factory=dict)
    races: Callable[[], Sequence[Race]] = tuple

    def measures_of(self, sessions: Sequence[Data]) -> Measures:
        """The definitions of all measures that any of the sessions has."""
        return {name: measure for data in sessions for name, measure in self.measures(data).items()}


def science_of(paradigm: Paradigm | None) -> Science:
    """A task without one of its own, or that is not loaded, has the means of its trials."""
    if paradigm and paradigm.science:
        return pkgutil.resolve_name(paradigm.science)
    return pkgutil.resolve_name("looprig.analysis.means:science_with")(paradigm and paradigm.task)


def options_of(function: Callable[..., object]) -> type[Settings]:
    """The type of a function's `options` parameter."""
    return get_type_hints(function)["options"]
