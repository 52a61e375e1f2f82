"""Analyses the task-set experiment, for one participant or for several."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

import pandas as pd
from pydantic import Field

from looprig.analysis.data import Data
from looprig.analysis.exclusions import Rule
from looprig.analysis.intervals import as_facts, mean_across
from looprig.analysis.report import Report, number
from looprig.analysis.science import Findings
from looprig.analysis.workers import Workers
from looprig.engine.task import Settings
from looprig.errors import InputError
from looprig.experiment.fitted import read_fits
from looprig.experiment.validation import validate
from looprig.tables.catalogue import ATTEMPT
from looprig.tables.columns import Column, Table
from looprig.tables.text import aligned
from looprig.tasks.tasksets import fitting
from looprig.tasks.tasksets.agents import PARAMETERS, Probe
from looprig.tasks.tasksets.figures import draw_curves, mean_curves
from looprig.tasks.tasksets.history import History, has_no_press, histories
from looprig.tasks.tasksets.measures import CONTRASTS, Episodes, curves, summary

_CONDITIONS = ("recurrent", "open", "four-recurrent", "cued", "control", "transfer", "rehearsal")
_SHARES = (
    *("correct", "correct_first", "correct_late", "exploratory_first", "exploratory_late"),
    *("missed", "exploits_mappings", "exploits_colours", "early"),
    *(f"early_{condition}" for condition in _CONDITIONS),
)
BOUNDS: dict[str, tuple[float, float]] = dict.fromkeys(_SHARES, (0, 1))
BOUNDS |= dict.fromkeys((*CONTRASTS, "mutual_dependence_gap"), (-1, 1))
BOUNDS |= dict.fromkeys(("points", "response_time_s"), (0, math.inf))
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
    against: Literal["probe", "max", "forget", "rl", "none"] = Field(
        default="probe", description="The model that the report sets beside the players."
    )
    fits: Path | None = Field(
        default=None, description="Its parameters, from `fit --out`. By default it is fitted anew."
    )


def summarize(data: Data) -> dict[str, float]:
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
    people = histories(sources)
    for history in (it for it in people if not it.has_episodes):
        raise InputError(f"{history.name}: the curves need the columns episode and correct_button")
    episodes = [Episodes.of(history) for history in people]
    observed = list(map(curves, people, episodes))
    values = list(map(summary, people, observed))
    names = list(dict.fromkeys(name for person in values for name in person))
    means = mean_across(values, {it: (0, 1) for it in names if it.startswith("early")} | BOUNDS)
    table = [["Measure", "Mean [99%]"], *([name, format(it, ".4g")] for name, it in means.items())]
    columns = [name for name in _PER_PERSON if name in names]
    rows = [
        [it.name, *(number(own.get(name)) for name in columns)]
        for it, own in zip(people, values, strict=True)
    ]

    def draw(report: Report) -> None:
        report.table(table[0], table[1:])
        if len(people) > 1:
            report.table(["", *columns], rows)
        report.heading("After a change of the mapping")
        draw_curves(
            report,
            mean_curves(observed),
            "Perseverative responses would have been right in the episode before, and exploratory "
            "ones in neither. Mutual dependence is between successive correct responses, in "
            "windows of five trials; it peaks when a whole mapping is recalled at once.",
        )
        if options.against != "none":
            fitted = _parameters(people, options, workers)
            chances = (
                it.explained(options.against, fitted[it.name]).to_numpy()[:, :4] for it in people
            )
            report.heading(f"Against {options.against.upper()}")
            draw_curves(
                report,
                mean_curves(observed),
                "Dots are the players. Lines are what the model, fitted to each of them, expects "
                "in the same trials.",
                mean_curves(list(map(curves, people, episodes, chances))),
            )

    facts = as_facts(means) | {"curves": mean_curves(observed)}
    facts["participants"] = [
        {"participant": it.name, **own} for it, own in zip(people, values, strict=True)
    ]
    who = people[0].name if len(people) == 1 else f"{len(people)} participants"
    lead = f"{who}: {means['correct'].value:.1%} correct.{_onsets(people)}"
    return Findings(facts, lead, aligned(table), draw)


def _onsets(people: Sequence[History]) -> str:
    sources = [it.trials["onset_source"] for it in people if "onset_source" in it.trials]
    counts = pd.concat(sources).value_counts().to_dict() if sources else {}
    told = ", ".join(f"{source} ({count} trials)" for source, count in counts.items())
    return f" Onsets for response times: {told}." if told else ""


def _parameters(
    people: Sequence[History], options: Options, workers: Workers
) -> Mapping[str, Mapping[str, float]]:
    model = options.against
    if options.fits is None:
        fits = fitting.fit_histories(people, [model], fitting.Options(seeds=1), workers)
        return {fit.participant: fit.parameters for fit in fits}
    found = {it.participant: it.parameters for it in read_fits(options.fits) if it.model == model}
    for history in (it for it in people if it.name not in found):
        raise InputError(f"{options.fits}: has no fit of {model} to {history.name}; fit it first")
    kind, place = PARAMETERS[model], str(options.fits)
    return {
        name: validate(kind, parameters, place).model_dump() for name, parameters in found.items()
    }
