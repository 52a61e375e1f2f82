"""Says what a measure is, in a reader's words, and tabulates measures in a report."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from looprig.analysis.intervals import Bounds, Estimate
from looprig.analysis.reporting.report import Report, Term

SHARE, SIGNED_SHARE, POSITIVE = (0.0, 1.0), (-1.0, 1.0), (0.0, math.inf)
_UNKNOWN = Estimate(math.nan)


@dataclass(frozen=True)
class Measure:
    """`bounds` are the values that it can have, and `form` is the format of one.

    `needs` says what data would be enough for it. It follows the words "That needs".
    """

    label: str
    definition: str = ""
    bounds: tuple[float, float] = (-math.inf, math.inf)
    form: str = ".3g"
    needs: str = "more trials"

    @property
    def term(self) -> Term:
        """Its name and definition, as a report shows them."""
        return Term(self.label, self.definition)


Measures = Mapping[str, Measure]
"""By the name that each has in the JSON."""

RESPONSE_TIME = Measure(
    "Response time (s)", "The mean time from the stimulus to the press.", POSITIVE, needs="a press"
)


def bounds_of(measures: Measures) -> Bounds:
    """The range that each measure can take."""
    return {name: measure.bounds for name, measure in measures.items()}


def measure_named(name: str, measures: Measures) -> Measure:
    """One that is not among them goes by its name."""
    return measures.get(name) or Measure(name.replace("_", " ").capitalize())


def counted(count: int, one: str, several: str = "") -> str:
    """Like "1 batch" or "1,200 trials"."""
    return f"{count:,} {one if count == 1 else several or one + 's'}"


def draw_measures(
    report: Report, caption: str, columns: Mapping[str, Mapping[str, Estimate]], measures: Measures
) -> None:
    """A row for each of the measures that the columns have. Unknown ones get a sentence instead."""
    rows: list[list[Term | str]] = []
    unknown: list[Measure] = []
    for name in dict.fromkeys(name for column in columns.values() for name in column):
        measure = measure_named(name, measures)
        estimates = [column.get(name, _UNKNOWN) for column in columns.values()]
        if all(math.isnan(estimate.value) for estimate in estimates):
            unknown.append(measure)
        else:
            rows.append([measure.term, *(format(estimate, measure.form) for estimate in estimates)])
    if rows:
        report.table(caption, ["Measure", *columns], rows)
    say_what_is_needed(report, unknown)


def say_what_is_needed(report: Report, unknown: list[Measure]) -> None:
    """Measures that need the same share a sentence."""
    for needs in dict.fromkeys(measure.needs for measure in unknown):
        labels = [measure.label for measure in unknown if measure.needs == needs]
        report.too_little("; ".join(labels), needs)
