"""Compares a study's conditions, with the group as the unit."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import fdtrc, stdtrit

from looprig.analysis.data import Data
from looprig.analysis.intervals import Bounds, Estimate, ratio
from looprig.analysis.report import Report, literal, number, panels, pen
from looprig.analysis.science import Findings, Science
from looprig.analysis.units import Values, unit_means
from looprig.errors import InputError, choices
from looprig.tables.text import aligned

LEVEL = 0.05
_MOST_PANELS = 6
_UNBOUNDED = (-math.inf, math.inf)
_FLAGS = ("stand_in", "skipped", "gap")


def anova_p(samples: Sequence[np.ndarray]) -> np.ndarray:
    """One-way, with each sample's groups along its last axis. NaN if it cannot be told."""
    sizes = [it.shape[-1] for it in samples]
    grand = np.concatenate(samples, axis=-1).mean(-1)
    between = sum(
        size * (it.mean(-1) - grand) ** 2 for size, it in zip(sizes, samples, strict=True)
    )
    within = sum(size * it.var(-1) for size, it in zip(sizes, samples, strict=True))
    of_between, of_within = len(sizes) - 1, sum(sizes) - len(sizes)
    return fdtrc(of_between, of_within, ratio(between * of_within, within * of_between))


def primary_measure(named: str | None, measures: Sequence[str]) -> str:
    if named is not None and named not in measures:
        raise InputError(f"the task has no measure {named!r}; {choices(named, measures)}")
    return named or measures[0]


def condition_means(
    sessions: Sequence[Data], values: Sequence[Values], bounds: Bounds
) -> dict[str, dict[str, Estimate]]:
    """By measure and condition: the mean of its groups, for every table and figure of them."""
    groups = _groups(sessions, values)
    return {str(name): _means(groups[name], bounds.get(str(name), _UNBOUNDED)) for name in groups}


def with_conditions(
    findings: Findings, sessions: Sequence[Data], science: Science, measure: str | None = None
) -> Findings:
    """Adds the comparison, if the sessions are of two conditions or more."""
    allotted = [data for data in sessions if data.allocation]
    places = [data.allocation for data in sessions if data.allocation]
    if len({place.condition for place in places}) < 2:
        return findings
    values = [findings.by_session.get(it.name) or science.summarize(it) for it in allotted]
    groups, bounds = _groups(allotted, values), science.bounds_of(allotted)
    means = condition_means(allotted, values, bounds)
    primary = primary_measure(measure or places[0].measure, list(means))
    measures = {
        name: {"means": means[name], "p": _p(groups[name])}
        for name in dict.fromkeys([primary, *means])
    }
    _adjust({name: it for name, it in measures.items() if name != primary})
    contrasts = _contrasts(_samples(groups[primary]), bounds.get(primary, _UNBOUNDED))

    conditions, p = list(groups.index.unique(0)), measures[primary]["p"]
    rows = [
        [
            name,
            number(it["p"], ".2g"),
            *(format(it["means"].get(c, Estimate(math.nan)), ".3g") for c in conditions),
        ]
        for name, it in measures.items()
    ]
    pairs = [
        [
            it["pair"],
            format(Estimate(it["difference"], *it["interval"]), ".3g"),
            number(it["p"], ".2g"),
        ]
        for it in contrasts
    ]
    flags = [
        [data.name, str(place.group), place.condition, *_flagged(data)]
        for data, place in zip(allotted, places, strict=True)
    ]
    tables = {
        f"Means of the groups, with {1 - LEVEL:.0%} intervals, and analyses of variance. Only "
        f"{primary} is the study's test; the other p are adjusted by Holm's method.": [
            ["Measure", "p", *conditions],
            *rows,
        ],
        f"Differences in {primary}, by Tukey's method.": [
            ["", f"Difference [{1 - LEVEL:.0%}]", "p"],
            *pairs,
        ],
        "Flagged trials.": [["Session", "Group", "Condition", "Trials", *_FLAGS], *flags],
    }

    def draw(report: Report) -> None:
        report.heading("Conditions")
        _draw_groups(report, groups[list(measures)[:_MOST_PANELS]], measures)
        for caption, (header, *body) in tables.items():
            report.paragraph(caption)
            report.table(header, body)
        report.heading("All sessions")
        findings.draw(report)

    verdict = "differ" if p < LEVEL else "are not shown to differ"
    verdict = "cannot be compared" if math.isnan(p) else verdict
    lead = f"Over {len(groups)} groups, the conditions {verdict} in {primary}"
    lead += f" (p = {number(p, '.2g')})."
    text = "\n\n".join(
        [*(f"{it}\n{aligned(table)}" for it, table in tables.items()), findings.text]
    )
    facts = {
        "measure": primary,
        "p": p,
        "differ": p < LEVEL,
        "level": LEVEL,
        "contrasts": contrasts,
        "measures": measures,
    }
    facts["groups"] = (
        groups.rename_axis(["condition", "study", "group"]).reset_index().to_dict("records")
    )
    return replace(
        findings,
        facts={**findings.facts, "conditions": facts},
        lead=f"{lead} {findings.lead}",
        text=text,
        draw=draw,
    )


def _groups(sessions: Sequence[Data], values: Sequence[Values]) -> pd.DataFrame:
    """A row for each group, by its condition, study and number. All sessions are a study's."""
    places = {data.unit: data.allocation for data in sessions if data.allocation}
    means = unit_means(sessions, values)
    keys = [(place.condition, place.study, place.group) for place in places.values()]
    rows = [means[unit] for unit in places]
    return pd.DataFrame(rows, pd.MultiIndex.from_tuples(keys), dtype=float).sort_index()


def _flagged(data: Data) -> list[str]:
    trials = data.tables["trials"]
    return [str(len(trials)), *(str(trials[flag].sum()) for flag in _FLAGS)]


def _samples(values: pd.Series) -> dict[str, np.ndarray]:
    """Of the conditions that have any value."""
    return {str(name): it.to_numpy() for name, it in values.dropna().groupby(level=0)}


def _means(values: pd.Series, bounds: tuple[float, float]) -> dict[str, Estimate]:
    """With Student's interval at the test's level, cut to the values that the measure can have."""
    means: dict[str, Estimate] = {}
    for name, sample in _samples(values).items():
        mean, margin = sum(sample.tolist()) / len(sample), math.nan
        if len(sample) > 1 and math.isfinite(mean):
            error = sample.std(ddof=1) / math.sqrt(len(sample))
            margin = float(stdtrit(len(sample) - 1, 1 - LEVEL / 2) * error)
        means[name] = Estimate(mean, *np.clip([mean - margin, mean + margin], *bounds).tolist())
    return means


def _p(values: pd.Series) -> float:
    samples = _samples(values)
    if len(samples) < 2 or np.isinf(values).any():
        return math.nan
    return float(anova_p([*samples.values()]))


def _adjust(measures: Mapping[str, dict[str, Any]]) -> None:
    known = sorted(
        (it for it in measures.values() if not math.isnan(it["p"])), key=lambda it: it["p"]
    )
    least = 0.0
    for rank, it in enumerate(known):
        least = it["p"] = min(1, max(least, (len(known) - rank) * it["p"]))


def _contrasts(
    samples: Mapping[str, np.ndarray], bounds: tuple[float, float]
) -> list[dict[str, Any]]:
    """Tukey's, from the same spread within conditions as the analysis of variance."""
    from scipy.stats import studentized_range  # it takes half a second to import

    freedom = sum(len(sample) - 1 for sample in samples.values())
    if len(samples) < 2 or not freedom or any(np.isinf(it).any() for it in samples.values()):
        return []
    variance = sum(len(sample) * sample.var() for sample in samples.values()) / freedom
    if not variance:
        return []
    ranges: Any = studentized_range(len(samples), freedom)
    critical, span = ranges.isf(LEVEL), bounds[1] - bounds[0]
    contrasts: list[dict[str, Any]] = []
    for (first, one), (second, other) in combinations(samples.items(), 2):
        difference = other.mean() - one.mean()
        error = math.sqrt(variance / 2 * (1 / len(one) + 1 / len(other)))
        ends = np.clip([difference - critical * error, difference + critical * error], -span, span)
        contrasts.append(
            {
                "pair": f"{second} less {first}",
                "difference": difference,
                "interval": ends.tolist(),
                "p": float(ranges.sf(abs(difference) / error)),
            }
        )
    return contrasts


def _draw_groups(
    report: Report, groups: pd.DataFrame, measures: Mapping[str, dict[str, Any]]
) -> None:
    figure, axes = panels(groups.shape[1], min(3, groups.shape[1]))
    conditions = list(groups.index.unique(0))
    for ax, name in zip(axes, map(str, groups), strict=True):
        for condition, sample in _samples(groups[name]).items():
            at = conditions.index(condition)
            ax.plot(at + np.linspace(-0.12, 0.12, len(sample)), sample, "o", color=pen(at)["color"])
            ax.hlines(measures[name]["means"][condition].value, at - 0.3, at + 0.3, color="black")
        ax.set_xticks(range(len(conditions)), [literal(it) for it in conditions])
        ax.set(xlabel="Condition", ylabel=literal(name))
    report.figure(figure, "Each dot is a group, and each line a condition's mean.")
