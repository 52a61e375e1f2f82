"""Writes a report's methods paragraph from what the records hold."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from looprig.analysis.data import Data
from looprig.analysis.reporting.measures import counted
from looprig.analysis.reporting.quality import quality
from looprig.analysis.reporting.report import Report
from looprig.analysis.science import Findings, Science
from looprig.cohort.accounts.account import Account
from looprig.experiment.schema.seats import SeatTable

_CONTROLLERS = {
    "board": "at a microcontroller",
    "keyboard": "at a keyboard",
    "mouse": "at a mouse",
    "gamepad": "at a gamepad",
    "lsl": "at a device on Lab Streaming Layer",
    "phone": "on a phone",
}
_LONGEST_SETTING = 40  # characters; a longer one, such as a maze, is in the record alone


def with_methods(
    findings: Findings, task: str, science: Science, data: Sequence[Data], account: Account
) -> Findings:
    """Ends the report with a paragraph that a paper's methods can start from."""

    def draw(report: Report) -> None:
        findings.draw(report)
        report.heading("Methods")
        report.paragraph(" ".join(_sentences(task, science, data, account)))

    return replace(findings, draw=draw)


def _sentences(
    task: str, science: Science, data: Sequence[Data], account: Account
) -> Iterator[str]:
    sessions = [it for it in data if it.experiment]
    paper = f", after {science.paper}" if science.paper else ""
    yield f"The task was {science.title or task}{paper}."
    yield from _origin(account.tables()["sessions"])
    yield from _players(sessions)
    yield from _settings(sessions)
    yield from _clock_error(sessions)
    yield account.summary()
    if science.method:
        yield science.method
    if len({it.unit for it in data}) > 1:
        yield "Each group or person counted once, however many sessions they had played."


def _origin(sessions: pd.DataFrame) -> Iterator[str]:
    for mode, rows in sessions.groupby("mode", sort=False):
        if mode == "table":
            yield f"Trials were read from {counted(len(rows), 'table')}."
        else:
            versions = " and ".join(rows["looprig"].unique())
            how = "simulated" if mode == "simulated" else "run and recorded"
            were = "was" if len(rows) == 1 else "were"
            yield f"{counted(len(rows), 'session')} {were} {how} with looprig {versions}."


def _players(sessions: Sequence[Data]) -> Iterator[str]:
    """A sentence for each way in which the seats were filled."""
    lineups = Counter((it.allocation and it.allocation.condition, _lineup(it)) for it in sessions)
    for (condition, lineup), count in lineups.items():
        where = f"In {counted(count, 'session')}" if len(lineups) > 1 else ""
        where += f" of the condition {condition}" if where and condition else ""
        yield f"{where}, the seats held {lineup}." if where else f"The seats held {lineup}."


def _lineup(data: Data) -> str:
    kinds = Counter(_player(seat, table) for seat, table in enumerate(data.design.seat_tables))
    return ", ".join(f"{counted(count, noun)} {rest}" for (noun, rest), count in kinds.items())


def _player(seat: int, table: SeatTable) -> tuple[str, str]:
    if table.agent:
        covert = " in place of a person whose controller did nothing" if table.sham else ""
        return "model", f"({table.agent}){covert}"
    if table.remote:
        return "program", "over MQTT"
    return "participant", _CONTROLLERS[table.source(seat).partition(":")[0]]


def _settings(sessions: Sequence[Data]) -> Iterator[str]:
    """Those that all the sessions share. The table of sessions has the others."""
    every = [data.design.settings for data in sessions]
    shared = [
        f"{name} = {value}"
        for name, value in (every[0] if every else {}).items()
        if all(it.get(name) == value for it in every)
        and value not in (None, [])
        and len(str(value)) <= _LONGEST_SETTING
    ]
    if shared:
        yield f"Its settings included {', '.join(shared)}."


def _clock_error(sessions: Sequence[Data]) -> Iterator[str]:
    bounds_ms = [quality(data)["clock_error_max_ms"] for data in sessions]
    if known_ms := [bound_ms for bound_ms in bounds_ms if bound_ms > 0 and math.isfinite(bound_ms)]:
        yield (
            "Timestamps were mapped from the controllers' clocks to the host's, with an error "
            f"bound of at most {max(known_ms):.2g} ms."
        )
