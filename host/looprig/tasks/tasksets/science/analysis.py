"""Analyses the task-set experiment, for one participant or for several."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field

from looprig.analysis.data import Data
from looprig.analysis.exclusions import Rule
from looprig.analysis.intervals import as_facts, mean_across
from looprig.analysis.reporting.measures import SHARE, bounds_of, counted, draw_measures
from looprig.analysis.reporting.report import Report, number
from looprig.analysis.science import Findings
from looprig.analysis.workers import Workers
from looprig.core.tasksets import NONE
from looprig.engine.task import Settings
from looprig.errors import InputError
from looprig.experiment.fitted import read_fits
from looprig.experiment.validation import validate
from looprig.tables.catalogue import ATTEMPT
from looprig.tables.columns import Column, Table
from looprig.tables.text import aligned
from looprig.tasks.tasksets.agents import PARAMETERS, Probe
from looprig.tasks.tasksets.science import fitting
from looprig.tasks.tasksets.science.figures import draw_curves, mean_curves
from looprig.tasks.tasksets.science.history import History, has_no_press, histories
from looprig.tasks.tasksets.science.measures import MEASURES, Curves, Episodes, curves, summary

_LEAST_EPISODES = 3  # after a change of the mapping, for a report's curves
_LEAST_TRIALS = 30  # for a report's rates
_EPISODES_FOR_EVERY_TRIAL = 100  # of each condition; with fewer, a curve's points are of 3 trials
_TERMS = (
    "A mapping says which button goes with each digit. An episode is the trials from one change "
    "of the mapping to the next. In recurrent episodes a few mappings come back, and in open "
    "ones each is new. In cued episodes the digits' colour tells the mapping. On the day after, "
    "rehearsal and control episodes have known colours, and transfer ones have a known mapping "
    "under a new colour."
)
RULES = (Rule("no_response", "the session has no press", has_no_press),)
REGRESSORS = Table(
    "PROBE's view of a trial",
    (
        Column("day", "integer", "The day of the experiment"),
        Column("trial", "integer", "The trial, from 0"),
        ATTEMPT,
        *(Column(f"chance_{n}", "number", f"Its chance of button {n}") for n in range(1, 5)),
        Column("actor_reliability", "number", "Of the task set that it acts on"),
        Column("null_reliability", "number", "Of the belief that no set fits"),
        Column("best_alternative", "number", "The reliability of the best other set"),
        Column("second_alternative", "number", "The reliability of the next one"),
        Column("monitored", "integer", "How many sets it monitors"),
        Column("probing", "integer", "1 while it acts on a probe"),
        Column("created", "integer", "1 if it makes a probe"),
        Column("confirmed", "integer", "1 if it confirms the probe"),
        Column("rejected", "integer", "1 if it rejects the probe"),
        Column("parameters", "text", "Whose they are: `the seat's` or `the paper's`"),
    ),
)
_PER_PERSON = (
    "correct",
    "early",
    "gap",
    "missed",
    "points",
    "exploits_mappings",
    "exploits_colours",
)


class Options(Settings):
    """The options of `analyze` for this task."""

    against: Literal["probe", "max", "forget", "rl", "none"] = Field(
        default="probe", description="The model that the report sets beside the players."
    )
    fits: Path | None = Field(
        default=None, description="Its parameters, from `fit --out`. By default it is fitted anew."
    )


def summarize(data: Data) -> dict[str, float]:
    """One session's measures, for a sweep or a study."""
    if has_no_press(data):
        return {"missed": 1}
    (history,) = histories([data])
    return summary(history, curves(history, Episodes.of(history)))


def derive(data: Data) -> dict[str, pd.DataFrame]:
    """PROBE's regressors, with the seat's parameters if it is PROBE, and else the paper's."""
    (seat,) = data.design.seats
    if data.trials["condition"].dropna().iloc[0] == "rehearsal":
        return {}
    is_own = seat.agent == "probe"
    parameters = seat.parameters if is_own else Probe().model_dump()
    table = fitting.regressors(histories([data])[0], "probe", parameters)
    return {"regressors": table.assign(parameters="the seat's" if is_own else "the paper's")}


def analyze(sources: Sequence[Data], options: Options, workers: Workers) -> Findings:
    """Analyses each participant, and sets a model's curves beside theirs."""
    people = histories(sources)
    for history in (history for history in people if not history.has_episodes):
        raise InputError(f"{history.name}: the curves need the columns episode and correct_button")
    episodes = [Episodes.of(history) for history in people]
    observed = list(map(curves, people, episodes))
    values = list(map(summary, people, observed))
    names = list(dict.fromkeys(name for person in values for name in person))
    bounds = dict.fromkeys((name for name in names if name.startswith("early")), SHARE)
    means = mean_across(values, {**bounds, **bounds_of(MEASURES)})
    heading = "Mean [99% interval]" if len(people) > 1 else people[0].name
    presses = sum(int(np.sum(history.column("button") != NONE)) for history in people)

    def draw(report: Report) -> None:
        report.paragraph(_TERMS + _onsets(people))
        if presses < _LEAST_TRIALS:
            report.too_little("the rates of correct presses", f"at least {_LEAST_TRIALS} presses")
        else:
            draw_measures(report, "The measures", {heading: means}, MEASURES)
        if len(people) > 1:
            _draw_people(report, people, values)
        _draw_episodes(report, people, episodes, observed, options, workers)

    facts = as_facts(means) | {"curves": mean_curves(observed)}
    facts["participants"] = [
        {"participant": history.name, **own} for history, own in zip(people, values, strict=True)
    ]
    who = "The player" if len(people) == 1 else f"{len(people)} participants"
    lead = (
        f"{who} pressed the right button in {means['correct'].value:.1%} of trials; chance is 25%."
    )
    if presses < _LEAST_TRIALS:
        lead = f"{who} made {counted(presses, 'press', 'presses')}, which is too few to measure."
    table = [["Measure", heading], *([name, format(mean, ".4g")] for name, mean in means.items())]
    return Findings(facts, lead, f"{aligned(table)}\n{_onsets(people).strip()}".strip(), draw)


def _draw_people(
    report: Report, people: Sequence[History], values: Sequence[Mapping[str, float]]
) -> None:
    known = {name for own in values for name, value in own.items() if not math.isnan(value)}
    columns = [name for name in _PER_PERSON if name in known]
    rows = (
        [person.name, *(number(own.get(name)) for name in columns)]
        for person, own in zip(people, values, strict=True)
    )
    report.table("Each participant", ["", *(MEASURES[name].label for name in columns)], rows)


def _draw_episodes(
    report: Report,
    people: Sequence[History],
    episodes: Sequence[Episodes],
    observed: Sequence[Curves],
    options: Options,
    workers: Workers,
) -> None:
    counts = Counter(condition for one in episodes for condition in one.conditions)
    if counts.total() < _LEAST_EPISODES:
        needs = f"{_LEAST_EPISODES} changes of the mapping, which is about 180 trials"
        report.too_little("the curves after a change of the mapping", needs)
        return
    bin_trials = 1 if min(counts.values()) >= _EPISODES_FOR_EVERY_TRIAL else 3
    report.heading("After a change of the mapping")
    caption = (
        "Perseverative responses would have been right in the episode before, and exploratory "
        "ones in neither. Mutual dependence is between successive correct responses, in "
        "windows of five trials; it peaks when a whole mapping is recalled at once."
    )
    draw_curves(report, mean_curves(observed), caption, bin_trials=bin_trials)
    if options.against != "none":
        fitted = _parameters(people, options, workers)
        chances = (
            history.explained(options.against, fitted[history.name]).to_numpy()[:, :4]
            for history in people
        )
        expected = mean_curves(list(map(curves, people, episodes, chances)))
        report.heading(f"Against {options.against.upper()}")
        caption = (
            "Dots are the players. Lines are what the model, fitted to each of them, expects "
            "in the same trials."
        )
        draw_curves(report, mean_curves(observed), caption, expected, bin_trials)


def _onsets(people: Sequence[History]) -> str:
    sources = [
        history.trials["onset_source"] for history in people if "onset_source" in history.trials
    ]
    counts = pd.concat(sources).value_counts().to_dict() if sources else {}
    told = ", ".join(f"{source} ({count} trials)" for source, count in counts.items())
    return f" Response times run from these onsets: {told}." if told else ""


def _parameters(
    people: Sequence[History], options: Options, workers: Workers
) -> Mapping[str, Mapping[str, float]]:
    model = options.against
    if options.fits is None:
        fits = fitting.fit_histories(people, [model], fitting.Options(seeds=1), workers)
        return {fit.participant: fit.parameters for fit in fits}
    found = {
        fit.participant: fit.parameters for fit in read_fits(options.fits) if fit.model == model
    }
    for history in (history for history in people if history.name not in found):
        raise InputError(f"{options.fits}: has no fit of {model} to {history.name}; fit it first")
    kind, place = PARAMETERS[model], str(options.fits)
    return {
        name: validate(kind, parameters, place).model_dump() for name, parameters in found.items()
    }
