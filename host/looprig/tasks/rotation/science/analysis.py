"""Analyses the rotation task, for one person or for several."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from looprig.analysis.data import Data
from looprig.analysis.exclusions import Rule
from looprig.analysis.intervals import Estimate, mean_of_known
from looprig.analysis.reporting.measures import POSITIVE, SHARE, Measure, counted, draw_measures
from looprig.analysis.reporting.report import Report, number
from looprig.analysis.science import Findings
from looprig.analysis.workers import Workers
from looprig.tables.text import aligned
from looprig.tasks.rotation.science import figures
from looprig.tasks.rotation.science.measures import WRONG_SIGN, Robustness, Subject, person, pooled
from looprig.tasks.rotation.science.reaches import Reaches, TableOptions

_MOST_CURVES = 24
_LEAST_ROTATED = 10  # responses, for a report's figure of adaptation
_CAUTION = (
    "With {runs} forward runs the test is weak: even a constant response is not rejected. Read it "
    "beside the adaptation, which the paper wants above 50%, and beside the controls."
)
_BASELINE, _RUNS = "a baseline without rotation", "a baseline and five complete cycles"
MEASURES = {
    "adaptation": Measure(
        "Adaptation",
        "The share of the largest rotation that the responses make up for.",
        needs=f"{_LEAST_ROTATED} trials with a rotation",
    ),
    "b": Measure("Bias b (°)", "The mean response without rotation.", needs=_BASELINE),
    "c": Measure(
        "Largest miss c (°)", "Of any response, less the bias.", POSITIVE, needs=_BASELINE
    ),
    "beta": Measure(
        "Precision β",
        "The inverse temperature: how closely responses without rotation keep to the bias.",
        POSITIVE,
        needs=_BASELINE,
    ),
    "jarzynski": Measure(
        "Jarzynski mean",
        "The mean of exp(-βW) over forward runs. W is a run's work: the loss that the changes of "
        "rotation cause. The theorem says that it is 1.",
        POSITIVE,
        needs=_RUNS,
    ),
    "coverage": Measure(
        "Coverage", "The share of Crooks's line that lies in the data's band.", SHARE, needs=_RUNS
    ),
    "logistic_slope": Measure(
        "Logistic slope",
        "Crooks's slope without smoothing. The theorem says that it is β.",
        needs="forward and backward runs whose works overlap",
    ),
    "mean_work": Measure("Mean work", "Of the forward runs.", needs=_RUNS),
    "not_rejected": Measure(
        "Not rejected",
        "The share whose interval of the Jarzynski mean holds 1.",
        SHARE,
        needs=_RUNS,
    ),
    "hit_rate": Measure("Hit rate", "The share of reaches within 2° of the target.", SHARE),
}


def _has_no_response(data: Data) -> bool:
    return bool(data.used_trials["response"].isna().all())


RULES = (Rule("no_response", "the session has no response", _has_no_response),)


def summarize(data: Data) -> dict[str, float]:
    """One session's measures, for a sweep or a study."""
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
    """Analyses each person, and pools them if there are several."""
    reaches = [Reaches.of(data) for data in sources]
    people = _people(sources, reaches)
    subject = pooled(people) if len(people) > 1 else people[0]
    robustness = Robustness.of(subject.runs) if subject.tests else None
    facts = subject.facts() | {
        "robustness": robustness and robustness.facts(),
        "participants": [{"participant": one.name, **one.facts()} for one in people],
    }
    everyone = [*people, subject] if len(people) > 1 else people
    tests = _tests(everyone)
    tables = [_fits(everyone), tests] if subject.tests else [_fits(everyone)]
    notes = list(subject.limits)
    notes += [
        f"{one.name}: {limit}" for one in people for limit in one.limits if limit not in notes
    ]
    if subject.tests:
        notes.append(_CAUTION.format(runs=len(subject.runs[0])))
    if subject.goes_against:
        notes.append(WRONG_SIGN)
    rotated = sum(
        int(np.sum((np.nan_to_num(made.solutions) != 0) & ~np.isnan(made.responses)))
        for made in reaches
    )

    def draw(report: Report) -> None:
        for note in notes:
            report.paragraph(note)
        _draw_fits(report, subject, people, is_short=rotated < _LEAST_ROTATED)
        report.heading("Adaptation")
        figures.draw_course(report, reaches)
        if len(sources) == 1 and sources[0].experiment:
            paths, used = sources[0].tables["trajectories"], sources[0].used_trials
            figures.draw_trajectories(report, paths[paths["attempt"].isin(used["attempt"])])
        if robustness:
            figures.draw_hysteresis(report, subject)
            report.heading("Fluctuation theorems")
            for name in ("jarzynski", "coverage", "logistic_slope"):
                report.paragraph(f"{MEASURES[name].label}: {MEASURES[name].definition}")
            header, *rows = tests
            report.table("The test of the theorems, and its two controls", header, rows)
            figures.draw_tests(report, subject)
            if len(people) > 1:
                figures.draw_people(report, [one for one in people if one.tests][:_MOST_CURVES])
            figures.draw_robustness(report, robustness)

    who = "The player" if len(people) == 1 else f"{len(people)} people"
    lead = _lead(who, subject, rotated)
    return Findings(facts, lead, "\n\n".join([*map(aligned, tables), *notes]), draw)


def _lead(who: str, subject: Subject, rotated: int) -> str:
    if rotated < _LEAST_ROTATED or math.isnan(subject.adaptation):
        reaches = counted(rotated, "reach", "reaches")
        return f"{who} made {reaches} under a rotation, which is too few to measure adaptation."
    lead = f"{who} made up for {subject.adaptation:.0%} of the largest rotation."
    if subject.tests:
        main, wrong, redrawn = (test.verdict for test in subject.tests.values())
        lead += (
            f" Jarzynski's equality is {main}; with a wrong loss it is {wrong}, and with redrawn "
            f"responses {redrawn}."
        )
    return lead


def _draw_fits(
    report: Report, together: Subject, people: Sequence[Subject], is_short: bool
) -> None:
    """A table of all the people together, and one of each person if there are several."""
    if is_short:
        report.too_little("Adaptation, bias and precision", MEASURES["adaptation"].needs)
        return
    names = ("adaptation", "b", "c", "beta")
    columns = {together.name: {name: Estimate(getattr(together, name)) for name in names}}
    draw_measures(report, "How the responses follow the rotation", columns, MEASURES)
    if len(people) > 1:
        header, *rows = _fits(people)
        report.table("Each person", header, rows)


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
            subject.name,
            number(subject.adaptation, ".0%"),
            *(number(value) for value in (subject.b, subject.c, subject.beta)),
            ", ".join(number(value, "+.1f") for value in subject.facts()["hysteresis"]),
        ]
        for subject in subjects
    ]
    return [
        [
            "",
            "Adaptation",
            "Bias (°)",
            "Largest miss (°)",
            "Precision β",
            "Hysteresis (°): early, middle, late",
        ],
        *rows,
    ]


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
