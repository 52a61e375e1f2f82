"""Gives a task its subject's memory, and keeps that and the session's summary in the ledger."""

import asyncio
import logging
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import date
from pathlib import Path

from looprig.engine.engine import Engine, Step
from looprig.engine.inputs import Recall
from looprig.engine.memory import Stored
from looprig.errors import InputError
from looprig.experiment.schema.file import ExperimentFile
from looprig.experiment.schema.study import SubjectTable
from looprig.files import as_text
from looprig.live.component import Component, Health, Inbox
from looprig.record.format.entries import Described, Header
from looprig.session.effects import Recode
from looprig.session.facts import CommandGiven
from looprig.session.machine import Session
from looprig.session.phases import Command
from looprig.subjects.database import ledger_path
from looprig.subjects.diary import Diary, Visit, owner_of
from looprig.subjects.subject import Claims, Subject, subjects_by_seat, subjects_of
from looprig.subjects.tally import Tally
from looprig.system.clock import now_ns

_log = logging.getLogger(__name__)


def check_resumption(file: ExperimentFile, codes: Mapping[int, str], resumed: Header) -> None:
    """Going on with an old session would take its subject back to that day's memory."""
    subjects = subjects_by_seat(file, codes).values()
    if not (subjects and ledger_path().exists()):
        return
    diary = Diary()
    session = diary.session_of(resumed.started_unix_ns)
    is_outdated = session and diary.has_memory_since(owner_of(subjects), file.task, session)
    diary.close()
    if is_outdated:
        names = ", ".join(subject.name for subject in subjects)
        raise InputError(
            f"--resume: the task's memory of {names} has changed since that session; "
            "begin a new one, which goes on from there"
        )


class Subjects(Component):
    """The ledger is written on a thread of its own, and only for a session that needs it.

    That is one with liquid, a memory, or a subject whose facts are known. Other participants' codes
    stay in their records alone.
    """

    takes = (Step, Recode)

    def __init__(
        self,
        session: Session,
        engine: Engine,
        header: Header,
        record: Path,
        claims: Claims,
        inbox: Inbox,
    ) -> None:
        self._session, self._engine, self._file = session, engine, session.experiment.file
        self._header, self._record, self._claims, self._inbox = header, record, claims, inbox
        self._thread, self._tally = ThreadPoolExecutor(1), Tally()
        self._diary: Diary | None = None
        self._subjects: dict[int, Subject] = {}
        self._is_known = self._is_entered = self._has_news = False
        self._owner: str | None = None  # for whom the memory is kept
        self._first_owner: str | None = None  # with whose memory the task began
        self._is_anothers = False
        self._writing: asyncio.Task[None] | None = None

    async def start(self) -> None:
        self._meet(self._session.memory.codes)

    def take(self, message: Step | Recode) -> None:
        if isinstance(message, Recode):
            self._meet(message.codes)
        elif message.rows or message.memory:
            outcomes = [row for row in message.rows if row.table == "outcomes" and not row.practice]
            for row in outcomes:
                self._tally.add(row.values)
            if outcomes or message.memory:
                self._write_soon()

    def objection(self, given: CommandGiven) -> str | None:
        if given.command is Command.CODE and given.seat is not None:
            try:
                self._claims.add(subjects_by_seat(self._file, {given.seat: given.text}).values())
            except InputError as error:
                return f"{error}."
        return None

    def health(self) -> Iterator[Health]:
        if self._engine.stage.kept.stored and self._subjects and not self._owner:
            cure = "To go on from the right subject's, end this session and begin another."
            yield Health("memory", "the task began with another subject's, so it is not kept", cure)
        elif self._engine.stage.kept.stored and not self._subjects:
            yield Health("memory", "it is not kept, since nobody has a code")

    async def close(self, end_ns: int) -> None:
        if self._engine.has_started:
            self._write_soon()
        if self._writing:
            await asyncio.wait([self._writing])
        self._thread.shutdown()
        if self._diary:
            self._diary.close()

    def _meet(self, codes: Mapping[int, str]) -> None:
        """It waits for the disk, since the task must not start before it has its memory."""
        self._subjects = subjects_by_seat(self._file, codes)
        self._claims.keep_only(self._subjects.values())
        memory, described = self._thread.submit(self._look_up, self._subjects).result()
        for entry in described:
            self._inbox.record(entry)
        self._is_known, recalled = bool(described), self._engine.stage.kept.recalled
        owner = owner_of(self._subjects.values())
        if not self._engine.has_started:
            self._owner = self._first_owner = owner
            if memory != recalled:
                self._inbox.apply(Recall(memory))
            return
        if self._first_owner is None:
            self._first_owner = self._thread.submit(self._resumed_owner, owner, memory).result()
        is_theirs = owner == self._first_owner or memory == recalled
        self._owner = owner if is_theirs else None
        if self._subjects:
            self._tell_whose_memory(is_theirs)
        self._write_soon()

    def _resumed_owner(self, owner: str, memory: Stored) -> str:
        """For whom the session that this one resumes has kept its memory. It is empty for nobody.

        One from another computer is taken to be this `owner`'s, unless they have a `memory` here.
        """
        resumes = self._header.resumes
        if resumes and ledger_path().exists() and (session := self._opened().session_of(resumes)):
            return self._opened().owner_of_memory(session) or ""
        return "" if memory else owner

    def _tell_whose_memory(self, is_theirs: bool) -> None:
        names = ", ".join(subject.name for subject in self._subjects.values())
        if not is_theirs:
            _log.warning(
                "The task began with another subject's memory, so that is not kept for %s.", names
            )
        elif self._is_anothers:
            _log.info("The task's memory is kept again, for %s.", names)
        self._is_anothers = not is_theirs

    def _look_up(self, subjects: Mapping[int, Subject]) -> tuple[Stored, list[Described]]:
        """The memory as it was before this session, and the facts of those who have any."""
        stated = {seat: self._file.subject(subject.name) for seat, subject in subjects.items()}
        if not (subjects and (ledger_path().exists() or self._file.subjects)):
            return {}, []
        diary, described = self._opened(), list[Described]()
        for seat, subject in subjects.items():
            if facts := stated[seat]:
                diary.describe(subject, facts, as_text(f"from {self._session.experiment.origin}"))
            facts, weights_g = diary.facts(subject), diary.weights_g(subject)
            weight_g = next(reversed(weights_g.values()), None)
            if self._file.subjects and not stated[seat] and facts == SubjectTable():
                _log.warning("[subjects] has no facts on %s. Is its code right?", subject.name)
            if facts != SubjectTable() or weight_g or stated[seat]:
                age_days = facts.born and (date.today() - facts.born).days
                known = facts.species, facts.sex, facts.born, age_days, weight_g
                described.append(Described(now_ns(), seat, *known))
        session = diary.session_of(self._header.resumes or self._header.started_unix_ns)
        return diary.memory(owner_of(subjects.values()), self._file.task, session), described

    def _write_soon(self) -> None:
        is_remembered = self._subjects and self._engine.stage.kept.stored
        if not (self._file.reward or self._is_known or is_remembered or self._is_entered):
            return
        self._has_news = True
        if self._writing is None or self._writing.done():
            self._writing = self._inbox.spawn(self._write_the_newest())

    async def _write_the_newest(self) -> None:
        while self._has_news:
            self._has_news = False
            subjects = subjects_of(self._file, self._session.memory.codes)
            news = subjects, self._owner, self._engine.stage.kept.stored, self._visit()
            await asyncio.wrap_future(self._thread.submit(self._write, *news))

    def _write(
        self, subjects: list[Subject], owner: str | None, memory: Stored, visit: Visit
    ) -> None:
        """Taking a code away does not take the session from its subject.

        A session with liquid is moved to another code by its Budget alone, or the two would race.
        """
        diary, run = self._opened(), self._header.started_unix_ns
        with diary.transaction():
            session = diary.session_of(run)
            if session is None or (subjects[0].has_code and not self._file.reward):
                session = diary.begin(run, self._header.resumes, subjects)
            diary.note_visit(run, visit)
            if owner and memory != diary.memory(owner, visit.task, but_of=session):
                diary.remember(owner, visit.task, session, memory)
            else:
                diary.forget(session)
        self._is_entered = True

    def _visit(self) -> Visit:
        file, progress = self._file, {}
        with suppress(Exception):  # the console tells of a task that fails in this
            progress = {str(key): str(value) for key, value in self._engine.task.progress().items()}
        limits = (file.reward.least_ml, file.reward.cap_ml) if file.reward else (0, None)
        trials = self._tally.trials, self._tally.measures(), progress
        return Visit(file.task, file.rig, as_text(self._record.absolute()), *trials, *limits)

    def _opened(self) -> Diary:
        self._diary = self._diary or Diary()
        return self._diary
