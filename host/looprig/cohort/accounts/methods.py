"""Writes a report's methods paragraph from what the records hold."""

import json
import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd
from pydantic import ValidationError

from looprig.analysis.data import Data
from looprig.analysis.reporting.measures import counted
from looprig.analysis.reporting.report import Report
from looprig.analysis.science import Findings, Science
from looprig.cohort.accounts.account import Account
from looprig.experiment.paradigm import find_paradigm, installed_tasks
from looprig.experiment.schema.seats import SeatTable
from looprig.session.phases import End

_CONTROLLERS = {
    "board": "at a microcontroller",
    "keyboard": "at a keyboard",
    "mouse": "at a mouse",
    "gamepad": "at a gamepad",
    "lsl": "at a device on Lab Streaming Layer",
    "phone": "on a phone",
}
_COMPARISON = (
    "The conditions were compared by a one-way analysis of variance over the groups, with "
    "Student's intervals for their means, Tukey's for their differences, and Holm's adjustment "
    "for the further measures."
)
_LONGEST_SETTING = 80  # characters; a longer one, such as a maze, is in the record alone


def with_methods(
    findings: Findings, task: str, science: Science, data: Sequence[Data], account: Account
) -> Findings:
    """Ends the report with a paragraph that a paper's methods can start from."""

    def draw(report: Report) -> None:
        findings.draw(report)
        report.heading("Methods")
        report.paragraph(" ".join(_sentences(task, science, data, account, findings.facts)))

    return replace(findings, draw=draw)


def _sentences(
    task: str, science: Science, data: Sequence[Data], account: Account, facts: Mapping[str, Any]
) -> Iterator[str]:
    sessions = [session for session in data if session.experiment]
    paper = f", after {science.paper}" if science.paper else ""
    yield f"The task was {science.title or task}{paper}."
    listed = account.tables()["sessions"]
    yield from _origin(listed)
    simulated = set(listed.loc[listed["mode"] == "simulated", "session"])
    yield from _players(sessions, simulated)
    yield from _settings(task, sessions)
    yield from _course(sessions)
    yield from _clock_error(facts.get("quality", ()))
    yield account.summary()
    if science.method:
        yield science.method
    if len({session.unit for session in data}) > 1:
        yield "Each group or person counted once, however many sessions they had played."
    if "conditions" in facts:
        yield _COMPARISON


def _origin(sessions: pd.DataFrame) -> Iterator[str]:
    for mode, rows in sessions.groupby("mode", sort=False):
        if mode == "table":
            yield f"Trials were read from {counted(len(rows), 'table')}."
        else:
            versions = " and ".join(rows["looprig"].unique())
            how = "simulated" if mode == "simulated" else "run and recorded"
            were = "was" if len(rows) == 1 else "were"
            yield f"{counted(len(rows), 'session')} {were} {how} with looprig {versions}."


def _players(sessions: Sequence[Data], simulated: Collection[str]) -> Iterator[str]:
    """A sentence for each way in which the seats were filled."""
    lineups = Counter(
        (data.allocation and data.allocation.condition, _lineup(data, data.name in simulated))
        for data in sessions
    )
    for (condition, lineup), count in lineups.items():
        where = f"In {counted(count, 'session')}" if len(lineups) > 1 else ""
        where += f" of the condition {condition}" if where and condition else ""
        yield f"{where}, the seats held {lineup}." if where else f"The seats held {lineup}."


def _lineup(data: Data, is_simulated: bool) -> str:
    stand_in = data.design.session.stand_in_in_words
    kinds = Counter(
        ("model", f"({stand_in}) in place of participants")
        if is_simulated and not table.agent
        else _player(seat, table)
        for seat, table in enumerate(data.design.seat_tables)
    )
    return ", ".join(
        f"{counted(n, noun)} {'each ' if n > 1 and noun == 'participant' else ''}{rest}"
        for (noun, rest), n in sorted(kinds.items())
    )


def _player(seat: int, table: SeatTable) -> tuple[str, str]:
    if table.agent:
        return "model", f"({table.agent})" + (" behind a sham controller" if table.sham else "")
    if table.remote:
        return "program", "over MQTT"
    return "participant", _CONTROLLERS[table.source(seat).partition(":")[0]]


def _settings(task: str, sessions: Sequence[Data]) -> Iterator[str]:
    """Those that all the sessions share. The table of sessions has the others."""
    every, defaults = [data.design.settings for data in sessions], _defaults(task)
    stated = [
        f"{name} = {_shown(value)}"
        for name, value in (every[0] if every else {}).items()
        if all(other.get(name) == value for other in every) and value != defaults.get(name)
    ]
    if stated:
        which = "The settings that differed from the defaults" if defaults else "The settings"
        yield f"{which} were {', '.join(stated)}."


def _defaults(task: str) -> dict[str, Any]:
    """Those of a user's own task are not known, since its code is not loaded."""
    if task not in installed_tasks():
        return {}
    with suppress(ValidationError):  # some setting has no default
        return find_paradigm(task).task.settings_type().model_dump(mode="json")
    return {}


def _shown(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_SETTING else "(see the record)"


def _course(sessions: Sequence[Data]) -> Iterator[str]:
    """What the operator, the stand-ins and the valves did, and what went wrong."""
    if ended := sum("end" in set(data.tables["commands"]["command"]) for data in sessions):
        yield f"The operator ended {counted(ended, 'session')} early."
    if stood_in := sum(bool(data.trials["stand_in"].any()) for data in sessions):
        yield f"A model stood in for a participant in {counted(stood_in, 'session')}."
    if crashed := sum("crash" in set(data.tables["gaps"]["cause"]) for data in sessions):
        yield f"The host stopped unexpectedly in {counted(crashed, 'session')}."
    if capped := sum(End.CAP in set(data.tables["session_phases"]["ending"]) for data in sessions):
        yield f"{counted(capped, 'session')} ended at the day's cap of reward."
    outputs = [data.tables["outputs"].query("outcome == 'fired'") for data in sessions]
    if given_ml := sum(table["ml"].sum() for table in outputs):
        yield f"Valves gave {given_ml:.3g} ml in all."


def _clock_error(qualities: Sequence[Mapping[str, float]]) -> Iterator[str]:
    bounds_ms = [quality["clock_error_max_ms"] for quality in qualities]
    if known_ms := [bound_ms for bound_ms in bounds_ms if bound_ms > 0 and math.isfinite(bound_ms)]:
        yield (
            "Timestamps were mapped from the controllers' clocks to the host's, with an error "
            f"bound of at most {max(known_ms):.2g} ms."
        )
