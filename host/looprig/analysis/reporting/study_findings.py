"""Puts the comparison of a study's conditions into words, tables and a figure."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from looprig.analysis.conditions import LEVEL, Comparison, samples_of
from looprig.analysis.data import Data
from looprig.analysis.intervals import Estimate
from looprig.analysis.reporting.measures import (
    Measures,
    bounds_of,
    measure_named,
    say_what_is_needed,
)
from looprig.analysis.reporting.report import Report, literal, number, panels, pen
from looprig.analysis.science import Findings, Science
from looprig.tables.text import aligned

_MOST_PANELS = 6
_FLAGS = ("stand_in", "skipped", "gap")
_MEANS = f"Means of the groups, with {1 - LEVEL:.0%} intervals"
_TESTS = (
    "Each p is of a one-way analysis of variance, with the group as the unit. Only the first "
    "measure is the study's test. The other p are adjusted by Holm's method."
)
_PAIRS_HEADER = ["Conditions", f"Difference [{1 - LEVEL:.0%}]", "p"]


def with_conditions(
    findings: Findings, sessions: Sequence[Data], science: Science, measure: str | None = None
) -> Findings:
    """Adds the comparison, if the sessions are of two conditions or more."""
    allotted = [data for data in sessions if data.allocation and data.is_used.any()]
    places = [data.allocation for data in allotted if data.allocation]
    if len({place.condition for place in places}) < 2:
        return findings
    values = [
        findings.by_session.get(session.name) or science.summarize(session) for session in allotted
    ]
    measures = science.measures_of(allotted)
    comparison = Comparison.of(allotted, values, bounds_of(measures), measure or places[0].measure)

    def draw(report: Report) -> None:
        report.heading("Conditions")
        _draw_comparison(report, comparison, measures)
        report.heading("All sessions")
        findings.draw(report)

    return replace(
        findings,
        facts={**findings.facts, "conditions": comparison.facts()},
        lead=f"{_verdict(comparison, measures)} {findings.lead}",
        text=f"{_text(comparison, allotted)}\n\n{findings.text}",
        draw=draw,
    )


def _verdict(comparison: Comparison, measures: Measures) -> str:
    p, label = comparison.p[comparison.primary], measure_named(comparison.primary, measures).label
    groups = f"Over {len(comparison.groups)} groups"
    if math.isnan(p):
        return (
            f"{groups}, the conditions cannot be compared in “{label}”. That needs two groups in a "
            "condition, with finite values that differ."
        )
    verdict = "differ" if p < LEVEL else "are not shown to differ"
    return f"{groups}, the conditions {verdict} in “{label}” (p = {p:.2g})."


def _cells(comparison: Comparison, name: str, form: str) -> list[str]:
    """A measure's mean in each condition, and its p."""
    means = (
        comparison.means[name].get(condition, Estimate(math.nan))
        for condition in comparison.conditions
    )
    p = comparison.p[name]
    return [*(format(mean, form) for mean in means), "no test" if math.isnan(p) else f"{p:.2g}"]


def _pairs(comparison: Comparison) -> list[list[str]]:
    return [
        [contrast.pair, f"{contrast.difference:.3g}", number(contrast.p, ".2g")]
        for contrast in comparison.contrasts
    ]


def _text(comparison: Comparison, sessions: Sequence[Data]) -> str:
    means = [[name, *_cells(comparison, name, ".3g")] for name in comparison.means]
    flags = [
        [data.name, str(data.allocation.group), data.allocation.condition, str(len(data.trials))]
        + [str(data.trials[flag].sum()) for flag in _FLAGS]
        for data in sessions
        if data.allocation
    ]
    tables = {
        f"{_MEANS}. {_TESTS}": [["Measure", *comparison.conditions, "p"], *means],
        f"Differences in {comparison.primary}, by Tukey's method.": [
            _PAIRS_HEADER,
            *_pairs(comparison),
        ],
        "Flagged trials.": [["Session", "Group", "Condition", "Trials", *_FLAGS], *flags],
    }
    return "\n\n".join(f"{caption}\n{aligned(table)}" for caption, table in tables.items())


def _draw_comparison(report: Report, comparison: Comparison, measures: Measures) -> None:
    described = {name: measure_named(name, measures) for name in comparison.means}
    known = [name for name, means in comparison.means.items() if means]
    if known:
        _draw_groups(report, comparison, {name: described[name] for name in known[:_MOST_PANELS]})
        rows = ([described[name].term, *_cells(comparison, name, ".3g")] for name in known)
        report.table(_MEANS, ["Measure", *comparison.conditions, "p"], rows)
        report.paragraph(_TESTS)
    say_what_is_needed(report, [described[name] for name in described if name not in known])
    if comparison.contrasts:
        caption = f"Differences in “{described[comparison.primary].label}”, by Tukey's method"
        report.table(caption, _PAIRS_HEADER, _pairs(comparison))


def _draw_groups(report: Report, comparison: Comparison, measures: Measures) -> None:
    figure, axes = panels(len(measures), min(3, len(measures)))
    conditions = comparison.conditions
    for ax, (name, measure) in zip(axes, measures.items(), strict=True):
        for condition, sample in samples_of(comparison.groups[name]).items():
            at = conditions.index(condition)
            ax.plot(at + np.linspace(-0.12, 0.12, len(sample)), sample, "o", color=pen(at)["color"])
            mean = comparison.means[name][condition].value
            ax.plot([at - 0.3, at + 0.3], [mean, mean], color="black")
        tilt = 30 if sum(map(len, conditions)) > 30 else 0
        ax.set_xticks(
            range(len(conditions)), [literal(condition) for condition in conditions], rotation=tilt
        )
        ax.set(xlabel="Condition", ylabel=literal(measure.label))
    report.figure(figure, "The groups. Each dot is one, and each line is a condition's mean.")
