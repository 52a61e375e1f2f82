"""Makes the tables of one of a cohort's sessions, and decides which of its trials count."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from looprig.analysis.data import Data
from looprig.analysis.exclusions import OUT_OF_RANGE, TOO_FEW_TRIALS, Rule, rules_for, screened
from looprig.analysis.science import Science
from looprig.cohort.members import Member
from looprig.errors import InputError, choices
from looprig.record.export.censor import Censor, emptied_columns
from looprig.record.export.redact import codes_of
from looprig.record.format.reader import Record
from looprig.record.tables.builders.logbook import stated_facts
from looprig.record.tables.frames import column_of, frame_of, values_of
from looprig.record.tables.join import join
from looprig.record.tables.session import Session, load, session_of
from looprig.tables.catalogue import CODE
from looprig.tables.labels import likeness
from looprig.tables.writer import rows_of


@dataclass(frozen=True)
class Screening:
    """`data` has all trials, and `rules` has for each the one that leaves it out."""

    data: Data
    rules: list[Rule | None]

    @property
    def for_analysis(self) -> Data:
        """What a task's science gets."""
        return self.data.without_practice()


def load_member(member: Member, every_sample: bool = False) -> Session:
    """Joined, without those who are withheld, and with the codes that the cohort has settled on."""
    paths = [part.path for part in member.parts]
    if member.withheld:
        codes = {code for part in member.parts for code in codes_of(part, member.withheld)}
        records = [Record(path) for path in paths]
        censors = [Censor(record, member.withheld, codes) for record in records]
        parts = [
            session_of(record, censor.header, censor.in_bulk, every_sample)
            for record, censor in zip(records, censors, strict=True)
        ]
    else:
        parts = [load(path, every_sample) for path in paths]
    session = join(paths, [_without_others_facts(part, member.codes) for part in parts])
    tables = session.tables | {"subject_facts": _completed_facts(session, member.codes)}
    for name in (name for name, table in session.declarations.items() if CODE in table.columns):
        codes = [member.codes.get(seat) for seat in values_of(tables[name]["seat"])]
        tables[name] = tables[name].assign(participant=column_of(codes, "text"))
    return replace(session, tables=tables)


def _without_others_facts(part: Session, codes: Mapping[int, str]) -> Session:
    """A file has the facts of its own last codes. A later file or the user may correct those."""
    people, facts = part.tables["participants"], part.tables["subject_facts"]
    recorded = zip(values_of(people["seat"]), values_of(people["participant"]), strict=True)
    seats = [
        seat for seat, code in recorded if code and likeness(code) == likeness(codes.get(seat, ""))
    ]
    return replace(part, tables=part.tables | {"subject_facts": facts[facts["seat"].isin(seats)]})


def _completed_facts(session: Session, codes: Mapping[int, str]) -> pd.DataFrame:
    """Of a subject whom no file describes, the experiment's `[subjects]` may still tell."""
    stated = stated_facts(session.header, codes)
    rows: dict[Any, list[Any]] = {seat: [seat, *facts, "human"] for seat, facts in stated.items()}
    rows |= {seat: [seat, *facts] for seat, *facts in rows_of(session.tables["subject_facts"])}
    return frame_of(session.declarations["subject_facts"], (rows[seat] for seat in sorted(rows)))


def screen(member: Member, session: Session, science: Science, keep: Collection[str]) -> Screening:
    """Applies the rules of exclusion to a session's trials."""
    layout = session.declarations["trials"]
    data = Data(member.name, session.tables, member.experiment, layout, people=member.people)
    rules = rules_for(data, science.flags, science.rules, keep)
    if emptied_columns(session.header):
        meaning = "the task's values tell of a person who is left out, and are empty"
        rules.insert(1, Rule("consent", meaning, lambda _: True))
    stated = member.experiment.exclusions
    if (least := stated.least_trials) and TOO_FEW_TRIALS not in keep:
        meaning = f"the session has fewer than {least} trials that count"
        rules.append(Rule(TOO_FEW_TRIALS, meaning, lambda data: data.is_used.sum() < least))
    if OUT_OF_RANGE not in keep:
        rules += (_range_rule(science, name, *ends) for name, ends in stated.measures.items())
    return Screening(*screened(data, rules))


def _range_rule(science: Science, name: str, low: float, high: float) -> Rule:
    def applies(data: Data) -> bool:
        measures = science.summarize(data.without_practice())
        if name not in measures and name not in science.measures(data):
            cure = f"--keep {OUT_OF_RANGE} goes on without the ranges; {choices(name, measures)}"
            raise InputError(f"{data.name}: exclusions.measures: the task has no {name!r}; {cure}")
        value = measures.get(name, math.nan)
        return value < low or value > high

    return Rule(OUT_OF_RANGE, f"the session's {name} is not within {low:g} to {high:g}", applies)
