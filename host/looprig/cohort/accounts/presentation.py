"""Puts what a cohort holds and leaves out into an analysis's words, JSON and report."""

from dataclasses import replace
from typing import Any

import pandas as pd

from looprig.analysis.reporting.report import Report
from looprig.analysis.science import Findings
from looprig.cohort.accounts.account import SESSIONS, Account
from looprig.tables.writer import rows_of

_SHOWN = {
    "session": "Session",
    "mode": "Mode",
    "group": "Group",
    "condition": "Condition",
    "looprig": "Version",
    "trials_recorded": "Trials",
    "trials_used": "Used",
    "trials_excluded": "Left out",
}


def cohort_facts(account: Account) -> dict[str, Any]:
    """The account's tables, as `--json` gives them."""
    return {
        name: [dict(zip(table.columns, row, strict=True)) for row in rows_of(table)]
        for name, table in account.tables().items()
    }


def with_cohort(findings: Findings, account: Account) -> Findings:
    """The findings, followed by the cohort's sessions and exclusions."""

    def draw(report: Report) -> None:
        findings.draw(report)
        tables = account.tables()
        report.heading("Sessions")
        _draw_sessions(report, tables["sessions"])
        report.heading("Exclusions")
        report.paragraph(account.summary())
        _draw_exclusions(report, tables["exclusions"])

    facts = {**findings.facts, "cohort": cohort_facts(account)}
    return replace(findings, facts=facts, text=f"{findings.text}\n\n{account.summary()}", draw=draw)


def _draw_sessions(report: Report, sessions: pd.DataFrame) -> None:
    differing = list(sessions.columns[len(SESSIONS.columns) :])
    names = [*(name for name in _SHOWN if sessions[name].notna().any()), *differing]
    if differing:
        report.paragraph("The last columns are all that the sessions differ in.")
    rows = (["" if cell is None else str(cell) for cell in row] for row in rows_of(sessions[names]))
    report.table("The sessions and their trials", [_SHOWN.get(name, name) for name in names], rows)


def _draw_exclusions(report: Report, exclusions: pd.DataFrame) -> None:
    """The trials that one session has lost for one reason share a row."""
    if exclusions.empty:
        return
    rows: list[list[str]] = []
    for _, alike in exclusions.groupby(["file", "level", "why"], sort=False):
        first = alike.iloc[0]
        attempts = _ranges(alike["attempt"].dropna().tolist())
        rows.append(
            [first["file"], first["level"], str(alike["trials"].sum()), attempts, first["why"]]
        )
    report.table("What was left out", ["File", "Left out", "Trials", "Attempts", "Why"], rows)


def _ranges(numbers: list[int]) -> str:
    """Like "0 to 3, 7"."""
    known = set(numbers)
    firsts = [number for number in numbers if number - 1 not in known]
    lasts = [number for number in numbers if number + 1 not in known]
    pairs = zip(firsts, lasts, strict=True)
    return ", ".join(str(first) if first == last else f"{first} to {last}" for first, last in pairs)
