"""Gives an analysis or an export the sessions of a cohort, and accounts for every trial."""

import filecmp
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from looprig.analysis.data import Data
from looprig.analysis.science import Science, science_of
from looprig.analysis.workers import Workers
from looprig.cohort.accounts.account import Account
from looprig.cohort.choices import Choices
from looprig.cohort.identity.likeness import differences
from looprig.cohort.loading import Screening, load_member, screen
from looprig.cohort.members import LeftOut, Member
from looprig.cohort.own_tables import Found, one_for_each_person
from looprig.cohort.selection import Selection
from looprig.errors import InputError
from looprig.experiment.paradigm import find_paradigm, installed_tasks
from looprig.record.export.sharing import shareable
from looprig.record.export.target import Exported
from looprig.record.tables.frames import column_of
from looprig.record.tables.session import Session
from looprig.tables.columns import Column

EXCLUDED = Column("excluded", "text", "Why analyses leave it out; empty if they use it")


def gather_data(
    selection: Selection,
    choices: Choices,
    science: Science,
    options: object,
    workers: Workers,
    account: Account,
    still_reported: Collection[str] = (),
) -> list[Data]:
    """The users' tables, and the sessions with a trial that counts or is `still_reported`."""
    _account_for_left_out(selection, account)
    members, found = selection.members, list[Data]()
    sessions = workers.map(load_member, members, "Reading")
    for member, session, differing in zip(members, sessions, differences(members), strict=True):
        screening = screen(member, session, science, choices.keep)
        account.add_session(member.name, member, session, screening, differing)
        is_reported = any(rule and rule.reason in still_reported for rule in screening.rules)
        if screening.data.is_used.any() or is_reported:
            found.append(screening.for_analysis)
    found += one_for_each_person(_read_tables(selection.tables, science, options, account), found)
    if not found:
        cure = "`looprig export` gives the tables, and --keep REASON takes in flagged trials"
        raise InputError(f"nothing is left to analyse; {cure}")
    return found


def gather_exports(
    selection: Selection, choices: Choices, is_shared: bool, account: Account
) -> Iterator[Exported]:
    """One at a time, with all trials. Shared ones get numbers, since a name may hold a date."""
    _account_for_left_out(selection, account)
    members = selection.members
    if not members:
        raise InputError("nothing is left to export")
    for number, (member, differing) in enumerate(
        zip(members, differences(members, is_shared), strict=True), 1
    ):
        task = member.experiment.task
        needs_own_code = task == choices.task and member.experiment.exclusions.measures
        is_loaded = needs_own_code or task in installed_tasks()
        science = science_of(find_paradigm(task, Path()) if is_loaded else None)
        session = load_member(member, every_sample=True)
        screening = screen(member, session, science, choices.keep)
        label = number if is_shared else member.name
        account.add_session(label, member, session, screening, differing)
        session = _completed(session, screening, science)
        yield Exported(label, shareable(session) if is_shared else session, member.people)


def _account_for_left_out(selection: Selection, account: Account) -> None:
    for left_out in selection.left_out:
        trials = 0
        if left_out.member:
            session = load_member(Member(left_out.member.parts))
            trials = len(session.tables["trials"])
            account.warnings += session.warnings
        account.leave_out(left_out, trials)


def _read_tables(
    paths: list[Path], science: Science, options: object, account: Account
) -> list[Found]:
    found: list[Found] = []
    for path in sorted(paths, key=lambda path: (len(path.name), path)):  # a copy's name is longer
        if science.read is None:
            raise InputError(f"{path}: this task takes session files, not tables")
        reading = science.read(path, options)
        is_copy = any(filecmp.cmp(path, other, shallow=False) for other in dict(found))
        if is_copy or all(_is_among(data, found) for data in reading.people):
            account.leave_out(LeftOut(path, "copy", "is a copy of another file, which counts"), 0)
        else:
            account.add_table(
                path, sum(len(data.trials) for data in reading.people), reading.left_out
            )
            found += ((path, data) for data in reading.people)
    return sorted(found, key=lambda pair: paths.index(pair[0]))


def _is_among(data: Data, found: list[Found]) -> bool:
    return any(data.name == other.name and data.trials.equals(other.trials) for _, other in found)


def _completed(session: Session, screening: Screening, science: Science) -> Session:
    """With each trial's exclusion, and the tables that the task derives from a whole session."""
    layout = session.declarations["trials"].appending(EXCLUDED)
    reasons = column_of([rule and rule.reason for rule in screening.rules], "text")
    tables = {"trials": session.tables["trials"].assign(**{layout.name_for(EXCLUDED): reasons})}
    if science.derive and session.header.resumes is None and screening.data.is_used.any():
        tables |= science.derive(screening.for_analysis)
    declared = {name: science.derived.get(name, layout) for name in tables}
    return replace(
        session, tables=session.tables | tables, declarations=session.declarations | declared
    )
