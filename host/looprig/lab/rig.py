"""The lab's side of one rig: it starts its process, watches it, and stops it."""

import os
import re
import subprocess
import time
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import date, datetime
from itertools import count
from pathlib import Path

import psutil
from msgspec import json

from looprig.errors import InputError
from looprig.files import create, make_folder
from looprig.lab.file import Lab
from looprig.lab.mailbox import Job, Mailbox, Recording, RigStatus, log_of, trouble_of
from looprig.lab.messages import BUSY, RigCard, RigCommand, RigState
from looprig.live.devices.budget import health_of
from looprig.subjects.intake import Intake
from looprig.subjects.ledger import Ledger
from looprig.system.children import launch_module
from looprig.tables.labels import likeness

_SILENT_S = 10  # a session posts twice a second


class Rig:
    """`broker` gives the address of the one that its sessions are to use."""

    def __init__(self, lab: Lab, name: str, broker: Callable[[], str]) -> None:
        self.name, self._lab, self._table = name, lab, lab.file.rigs[name]
        self._broker, self._mailbox = broker, Mailbox(name)
        self._child: subprocess.Popen[bytes] | None = None  # unless an earlier lab started it
        self._recording: Recording | None = None
        self._family: dict[int, psutil.Process] = {}
        self._recounted: dict[float, Intake] = {}  # by when the status was written

    def card(self) -> RigCard:
        """The rig as the lab's page shows it."""
        status, state = self._look()
        recording = status.recording or Recording("", self._table.subject)
        if state not in BUSY and self._recording is None and not status.unfinished:
            recording = Recording(recording.path, self._table.subject)
        commands: list[RigCommand] = ["stop"] if state in BUSY else ["start"]
        if state not in BUSY and status.unfinished:
            commands.append("resume")
        memory_mb, processor_percent = self._cost(status.process) if state in BUSY else (0, 0)
        intake = self._recounted.get(status.written_s, status.intake)
        return RigCard(
            name=self.name,
            experiment=Path(self._table.experiment).name,
            subject=recording.subject,
            state=state,
            headline=_headline(state, status),
            troubles=_troubles(state, status, intake),
            trials=status.trials,
            played_s=status.played_s,
            liquid=f"{intake.given_ml:.2f} of {intake.cap_ml:g} ml" if intake else "",
            progress=status.progress,
            record=Path(recording.path).name if Path(recording.path).is_file() else "",
            memory_mb=memory_mb,
            processor_percent=processor_percent,
            commands=commands,
            console_url=status.console_url if state == "running" else "",
        )

    def recount(self) -> None:
        """After its session, the day's liquid can still change. This may wait for the ledger."""
        status = self._mailbox.read()
        if status.intake:
            with suppress(InputError), closing(Ledger()) as ledger:
                self._recounted = {status.written_s: status.intake.recounted(ledger)}

    def subject_for(self, command: RigCommand, asked: str) -> str:
        """Whom that command would run. Raises InputError for a resumption with another subject."""
        unfinished, asked = self._look()[0].unfinished, asked.strip()
        if not (command == "resume" and unfinished):
            return asked
        if asked and likeness(asked) != likeness(unfinished.subject):
            raise InputError(
                f"{self.name}'s unfinished session is of {unfinished.subject or 'no code'}, not of "
                f"{asked}. Start begins a new one. To resume it, clear the subject; a wrong code "
                "can then be corrected in its console"
            )
        return unfinished.subject

    def obey(self, command: RigCommand, subject: str) -> None:
        """Raises InputError if it cannot."""
        status, state = self._look()
        if command == "stop":
            self._stop(status, state)
        elif state in BUSY:
            raise InputError(f"{self.name} is running already")
        elif command == "start":
            self._start(subject, None)
        elif status.unfinished:
            self._start(status.unfinished.subject, status.unfinished.path)
        else:
            raise InputError(f"{self.name} has no session to resume")

    def _look(self) -> tuple[RigStatus, RigState]:
        """Until a new process has posted, the status is the last one's."""
        is_alive = self._child.poll() is None if self._child else False
        is_alive = is_alive or self._mailbox.is_running()
        status = self._mailbox.read()
        posted_path = status.recording.path if status.recording else None
        if self._recording and posted_path != self._recording.path:
            status = RigStatus(
                self._child.pid if self._child else 0, self._recording, status.unfinished
            )
        if not is_alive:
            if status.recording is None:
                return status, "idle"
            return status, "failed" if status.has_failed or not status.ending else "ended"
        if status.headline and time.time() - status.written_s > _SILENT_S:
            return status, "silent"
        if self._mailbox.is_asked_to_stop or status.ending:
            return status, "stopping"
        return status, "running" if status.headline else "starting"

    def _start(self, subject: str, resumes: str | None) -> None:
        file, record = self._lab.file, self._new_record(subject)
        boards = {
            name: board.model_dump(exclude_none=True) for name, board in self._table.boards.items()
        }
        recording = Recording(str(record), subject)
        how = self._table.headless, self._broker(), file.broker_ca
        job = Job(self.name, self._table.experiment, boards, *how, recording, resumes)
        self._mailbox.ask_to_stop(False)
        with create(log_of(record)) as log:
            module = "looprig.lab.rig_process"
            self._child = launch_module(module, json.encode(job), self._lab.folder, log)
        self._recording = recording

    def _stop(self, status: RigStatus, state: RigState) -> None:
        """One that hangs is killed, if it has been asked before."""
        if state not in BUSY:
            raise InputError(f"{self.name} is not running")
        if state == "silent" and self._mailbox.is_asked_to_stop:
            with suppress(psutil.Error):
                psutil.Process(status.process).kill()
        self._mailbox.ask_to_stop()

    def _new_record(self, subject: str) -> Path:
        make_folder(folder := self._lab.folder / self._lab.file.records)
        parts = re.sub(r"[^\w-]", "_", subject)[:40], f"{datetime.now():%Y%m%d-%H%M%S}", self.name
        stem = "-".join(filter(None, parts)).lstrip("-")
        paths = (folder / f"{stem}{f'-{n}' if n > 1 else ''}.mcap" for n in count(1))
        return next(
            path for path in paths if not (os.path.lexists(path) or os.path.lexists(log_of(path)))
        )

    def _cost(self, process: int) -> tuple[int, float]:
        """Of the rig's process and its children, since the last look."""
        with suppress(psutil.Error):
            first = self._family.get(process) or psutil.Process(process)
            family = [
                self._family.get(process.pid, process) for process in (first, *first.children())
            ]
            self._family = {process.pid: process for process in family}
            memory_mb = sum(process.memory_info().rss for process in family) // 10**6
            return memory_mb, sum(process.cpu_percent() for process in family)
        return 0, 0


def _troubles(state: RigState, status: RigStatus, intake: Intake | None) -> list[str]:
    """Once a session is over only its liquid matters, and only on that day."""
    if state == "running":
        return status.troubles
    if intake and status.ending and date.fromtimestamp(status.written_s) == date.today():
        return [trouble_of(health) for health in health_of(intake, is_over=True)]
    return []


def _headline(state: RigState, status: RigStatus) -> str:
    match state:
        case "idle":
            return "Not started."
        case "starting":
            return "Starting."
        case "running":
            return status.headline
        case "stopping":
            return "Stopping."
        case "silent":
            return "Its process does not answer. Stop asks it to end, and a second Stop kills it."
        case "ended" | "failed":
            return status.ending or "Its process has died. The record holds what it had."
