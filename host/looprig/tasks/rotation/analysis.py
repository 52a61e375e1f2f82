"""Analyses the rotation task, for one person or for several."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from looprig.analysis.data import Data
from looprig.analysis.exclusions import Rule
from looprig.analysis.intervals import mean_of_known
from looprig.analysis.report import Report, number
from looprig.analysis.science import Findings
from looprig.analysis.workers import Workers
from looprig.tables.text import aligned
from looprig.tasks.rotation import figures
from looprig.tasks.rotation.measures import WRONG_SIGN, Robustness, Subject, person, pooled
from looprig.tasks.rotation.reaches import Reaches, TableOptions

_MOST_CURVES = 24
_CAUTION = (
    "With 20 cycles the test is weak: even a constant response is not rejected. Read it beside "
    "the adaptation, which the paper wants above 50%, and beside the controls."
)


BOUNDS: dict[str, tuple[float, float]] = dict.fromkeys(
    ("coverage", "not_rejected", "hit_rate"), (0.0, 1.0)
)
BOUNDS |= dict.fromkeys(("c", "beta", "jarzynski"), (0, math.inf))


def _has_no_response(data: Data) -> bool:
    return bool(data.used_trials["response"].isna().all())


RULES = (Rule("no_response", "the session has no response", _has_no_response),)


def summarize(data: Data) -> dict[str, float]:
    if _has_no_response(data):
        return {"hit_rate": 0}
    subject = person(Reaches.of(data))
    facts, main = subject.facts(), subject.tests.get("main")
    names = ("adaptation", "b", "c", "beta", "jarzynski", "coverage", "logistic_slope", "mean_work")
    return {name: facts.get(name, math.nan) for name in names} | {
        "not_rejected": main.is_not_rejected if main else math.nan,
        "hit_rate": float(mean_of_known(data.used_trials["hit"].astype(float))),
    }


def analyze(sources: Sequence[Data], options: TableOptions, workers: Workers) -> Findings:
    reaches = [Reaches.of(data) for data in sources]
    people = _people(sources, reaches)
    subject = pooled(people) if len(people) > 1 else people[0]
    robustness = Robustness.of(subject.runs) if subject.tests else None
    facts = subject.facts() | {
        "robustness": robustness and robustness.facts(),
        "participants": [{"participant": it.name, **it.facts()} for it in people],
    }
    everyone = [*people, subject] if len(people) > 1 else people
    tables = [_fits(everyone), *([_tests(everyone)] if subject.tests else [])]
    notes = [*subject.limits, *([_CAUTION] if subject.tests else [])]
    notes += [f"{it.name}: {limit}" for it in people for limit in it.limits if limit not in notes]
    notes += [WRONG_SIGN] * subject.goes_against

    def draw(report: Report) -> None:
        for note in notes:
            report.paragraph(note)
        for header, *rows in tables:
            report.table(header, rows)
        report.heading("Adaptation")
        figures.draw_course(report, reaches)
        if len(sources) == 1 and sources[0].experiment:
            paths, used = sources[0].tables["trajectories"], sources[0].used_trials
            figures.draw_trajectories(report, paths[paths["attempt"].isin(used["attempt"])])
        if robustness:
            figures.draw_hysteresis(report, subject)
            report.heading("Fluctuation theorems")
            figures.draw_tests(report, subject)
            if len(people) > 1:
                figures.draw_people(report, [it for it in people if it.tests][:_MOST_CURVES])
            figures.draw_robustness(report, robustness)

    who = subject.name if len(people) == 1 else f"{len(people)} people, pooled"
    lead = f"{who}: adaptation {number(subject.adaptation, '.0%')}."
    if subject.tests:
        main, wrong, redrawn = (test.verdict for test in subject.tests.values())
        lead += (
            f" Jarzynski's equality is {main}; with a wrong loss it is {wrong}, and with redrawn "
            f"responses {redrawn}."
        )
    return Findings(facts, lead, "\n\n".join([*map(aligned, tables), *notes]), draw)


def _people(sources: Sequence[Data], reaches: Sequence[Reaches]) -> list[Subject]:
    """A person's sessions are pooled first, so that the person counts once."""
    sessions: dict[str, list[Subject]] = defaultdict(list)
    for data, own in zip(sources, reaches, strict=True):
        sessions[data.person].append(person(own))
    return [
        own[0] if len(own) == 1 else replace(pooled(own), name=name)
        for name, own in sessions.items()
    ]


def _fits(subjects: Sequence[Subject]) -> list[list[str]]:
    rows = [
        [
            it.name,
            number(it.adaptation, ".0%"),
            *(number(value) for value in (it.b, it.c, it.beta)),
            ", ".join(number(value, "+.1f") for value in it.facts()["hysteresis"]),
        ]
        for it in subjects
    ]
    return [["", "Adaptation", "b (°)", "c (°)", "β", "Hysteresis (°): early, middle, late"], *rows]


def _tests(subjects: Sequence[Subject]) -> list[list[str]]:
    rows = [["", "Test", "Jarzynski mean [99%]", "Verdict", "Coverage", "Logistic slope"]]
    for subject in subjects:
        for name, test in subject.tests.items():
            jarzynski, facts = test.works.jarzynski(test.beta), test.facts()
            slope = facts["logistic_slope"]
            cells = [format(jarzynski, ".3g"), test.verdict, format(facts["coverage"], ".0%")]
            cells.append("undefined" if math.isnan(slope) else number(slope))
            rows.append([subject.name, figures.TEST_LABELS[name], *cells])
    return rows
