"""Puts any task's analyses, fits and reproductions into words, JSON and reports."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import pandas as pd

from looprig.analysis.data import Data
from looprig.analysis.reporting.measures import measure_named
from looprig.analysis.reporting.quality import draw_quality, quality
from looprig.analysis.reporting.report import Report, Term, number
from looprig.analysis.science import Claim, Findings, Fit, Reproduction
from looprig.errors import InputError
from looprig.tables.text import aligned
from looprig.tables.writer import csv_bytes, rows_of

_CLAIM_HEADER = ["Measure", "Model", "Paper", "Ours", "Agrees if", "Reproduced", "Note"]


def with_quality(findings: Findings, data: Sequence[Data], warnings: Sequence[str]) -> Findings:
    """Adds the data quality of the sessions. A user's table has none."""
    sessions = [session for session in data if session.experiment]
    if not sessions:
        return findings
    measured = {data.name: quality(data) for data in sessions}

    def draw(report: Report) -> None:
        for warning in warnings:
            report.paragraph(f"Warning: {warning}.")
        findings.draw(report)
        draw_quality(report, sessions, measured)

    rows = [{"session": data.name, **measured[data.name]} for data in sessions]
    facts = {**findings.facts, "quality": rows}
    return replace(findings, facts=facts | {"warnings": warnings}, draw=draw)


def fit_facts(fits: Sequence[Fit]) -> dict[str, Any]:
    """The fits as `--json` gives them."""
    plain = ("participant", "model", "parameters", "best", "warning")
    return {
        "fits": [
            {**{key: getattr(fit, key) for key in plain}, **fit.scores, **fit.details}
            for fit in fits
        ]
    }


def fit_table(fits: Sequence[Fit]) -> str:
    """The fits as a table for a terminal. A star marks each participant's best model."""
    scores = list(dict.fromkeys(name for fit in fits for name in fit.scores))
    is_contest = len({fit.model for fit in fits}) > 1
    rows = [
        [
            fit.participant,
            fit.model + (" *" if fit.best and is_contest else ""),
            *(
                number(fit.scores.get(name), ".6g" if "likelihood" in name else ".4g")
                for name in scores
            ),
            ", ".join(f"{name} {_shown(value)}" for name, value in fit.parameters.items()),
        ]
        for fit in fits
    ]
    table = aligned([["participant", "model", *scores, "parameters"], *rows])
    return table + ("\n\n* the best model of this participant" if is_contest else "")


def regressors_csv(fits: Sequence[Fit]) -> bytes:
    """The models' values for each trial, as one CSV file."""
    tables = {
        (fit.participant, fit.model): fit.per_trial for fit in fits if fit.per_trial is not None
    }
    if not tables:
        raise InputError("--regressors: these models have none; choose another --model")
    table = pd.concat(tables, names=["participant", "model"]).reset_index(level=[0, 1])
    return csv_bytes(list(table.columns), rows_of(table))


def compared(reproduction: Reproduction) -> Findings:
    """Sets the paper's claims beside what the simulation gave."""
    claims = reproduction.claims
    rows = [_claim_row(claim) for claim in claims]

    def draw(report: Report) -> None:
        named: list[list[Term | str]] = []
        for name, alike in groupby(rows, key=lambda row: row[0]):
            term = measure_named(name, reproduction.measures).term
            first, *others = (rest for _, *rest in alike)
            named += [[term, *first], *([term.label, *rest] for rest in others)]
        report.table("The paper's values beside ours", _CLAIM_HEADER, named)
        reproduction.draw(report)
        report.heading("Methods")
        report.paragraph(reproduction.method)

    facts = [
        {key: getattr(claim, key) for key in ("measure", "model", "paper", "ours", "tolerance")}
        | {"rule": "above" if claim.is_floor else "within", "accepted": claim.accepted}
        | {"reproduced": claim.reproduced, "note": row[-1]}
        for claim, row in zip(claims, rows, strict=True)
    ]
    reproduced = sum(claim.reproduced for claim in claims)
    lead = f"The simulations agree with {reproduced} of {len(claims)} values from the paper."
    text = f"{aligned([_CLAIM_HEADER, *rows])}\n\n{reproduction.method}"
    return Findings({"rows": facts, "method": reproduction.method}, lead, text, draw)


def _claim_row(claim: Claim) -> list[str]:
    low, high = map(number, claim.accepted)
    paper, accepted = number(claim.paper), low if low == high else f"{low} to {high}"
    if claim.is_floor:
        paper, accepted = f"above {paper}", f"above {low}"
    note = claim.note if claim.reproduced else claim.known_miss or claim.note
    verdict = "yes" if claim.reproduced else "NO"
    return [claim.measure, claim.model, paper, number(claim.ours), accepted, verdict, note]


def _shown(value: object) -> str:
    if isinstance(value, dict):
        return f"({', '.join(f'{key} {_shown(member)}' for key, member in value.items())})"
    return number(value) if isinstance(value, float) else str(value)
