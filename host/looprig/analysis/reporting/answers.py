"""Counts the answers to the closing questions, for each condition."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from looprig.analysis.data import Data
from looprig.analysis.reporting.report import Report
from looprig.analysis.science import Findings


class _Answer(NamedTuple):
    question: str
    answer: str
    condition: str | None
    debriefed: bool


def with_closing_answers(findings: Findings, data: Sequence[Data]) -> Findings:
    """Adds how many people gave each answer, if any question was answered."""
    counts = Counter(
        answer for session in data if session.experiment for answer in _answers_of(session)
    )
    if not counts:
        return findings

    def draw(report: Report) -> None:
        findings.draw(report)
        report.heading("Closing answers")
        conditions = sorted({answer.condition for answer in counts}, key=str)
        header = ["Answer", *(condition or "People" for condition in conditions)]
        for question, options in _options(data).items():
            for is_late in sorted(
                {count.debriefed for count in counts if count.question == question}
            ):
                rows = (
                    [
                        option,
                        *(str(counts[_Answer(question, option, c, is_late)]) for c in conditions),
                    ]
                    for option in options
                )
                report.table(
                    question + (" (after the debriefing)" if is_late else ""), header, rows
                )

    facts = [{**answer._asdict(), "people": people} for answer, people in counts.items()]
    return replace(findings, facts={**findings.facts, "closing_answers": facts}, draw=draw)


def _answers_of(data: Data) -> list[_Answer]:
    condition = data.allocation.condition if data.allocation else None
    rows = data.tables["closing_answers"].dropna(subset="answer").to_dict("records")
    return [
        _Answer(row["question"], row["answer"], condition, bool(row["debriefed"])) for row in rows
    ]


def _options(data: Sequence[Data]) -> dict[str, dict[str, None]]:
    """Each question's options, in the order in which they were offered."""
    options: dict[str, dict[str, None]] = {}
    for session in (session for session in data if session.experiment):
        for question in session.design.closing.questions:
            options.setdefault(question.text, {}).update(dict.fromkeys(question.options))
        for answer in _answers_of(session):
            options.setdefault(answer.question, {})[answer.answer] = None
    return options
