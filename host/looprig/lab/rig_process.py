"""A rig's own process. It runs one session, and posts how that stands. Its input is a Job."""

import asyncio
import logging
import os
import sys
import time
from collections.abc import Collection, Mapping
from functools import partial
from pathlib import Path

from filelock import Timeout
from msgspec import json
from msgspec.structs import replace

from looprig.errors import InputError
from looprig.experiment.experiment import Experiment
from looprig.experiment.places.placement import Placement
from looprig.files import as_text
from looprig.lab.mailbox import Job, Mailbox, Recording, RigStatus, trouble_of
from looprig.live.component import Component, Inbox
from looprig.live.devices.budget import Budget
from looprig.live.mqtt.broker import Address
from looprig.live.run import Options, run
from looprig.live.web.console import Console
from looprig.live.web.site import Hosting
from looprig.offline.checks.measures import check_measures
from looprig.record.format.reader import Record
from looprig.session.events import Halted
from looprig.session.machine import Session
from looprig.session.phases import End
from looprig.system.clock import now_ns

_INTERVAL_S = 0.5
_log = logging.getLogger("looprig.lab")


class Poster:
    """Keeps the rig's status, from before its session until after it."""

    def __init__(self, job: Job, mailbox: Mailbox) -> None:
        self.mailbox, self.recording = mailbox, job.recording
        self.status = RigStatus(os.getpid(), job.recording, mailbox.read().unfinished)

    def post(self, **changes: object) -> None:
        """Writes the rig's status, with these changes."""
        self.status = replace(self.status, written_s=time.time(), **changes)
        self.mailbox.write(self.status)


class _Onlooker(Component):
    def __init__(
        self,
        poster: Poster,
        console: Console,
        session: Session,
        budget: Budget | None,
        inbox: Inbox,
    ) -> None:
        self._poster, self._console, self._inbox = poster, console, inbox
        self._session, self._budget = session, budget

    async def start(self) -> None:
        self._inbox.spawn(self._keep_posting())

    async def close(self, end_ns: int) -> None:
        self._poster.status = replace(self._poster.status, **self._facts())

    async def _keep_posting(self) -> None:
        while not await asyncio.to_thread(self._post, self._facts()):
            await asyncio.sleep(_INTERVAL_S)
        self._inbox.tell(Halted(End.INTERRUPTED))

    def _post(self, facts: dict[str, object]) -> bool:
        """Tells whether the session is to stop."""
        self._poster.post(**facts)
        return self._poster.mailbox.is_asked_to_stop

    def _facts(self) -> dict[str, object]:
        picture, recording = self._console.picture(now_ns()), self._recording()
        return {
            "recording": recording,
            "unfinished": recording if picture.played_s else self._poster.status.unfinished,
            "headline": picture.headline,
            "troubles": [trouble_of(health) for health in picture.health if health.cure],
            "trials": self._session.trials_done,
            "played_s": picture.played_s,
            "intake": self._budget.intake if self._budget else None,
            "progress": {str(name): str(value) for name, value in picture.progress.items()},
            "console_url": self._console.url,
        }

    def _recording(self) -> Recording:
        """With the code that holds now."""
        subject = _only_code(self._session.experiment.people, self._session.memory.codes)
        return replace(self._poster.recording, subject=subject)


def _subject_of(job: Job) -> str:
    """A resumption begins with its record's code, and takes the corrections that were saved."""
    if job.resumes is None:
        return job.recording.subject
    file = Record(Path(job.resumes)).header.experiment
    return _only_code(file.people, file.codes)


def _only_code(seats: Collection[int], codes: Mapping[int, str]) -> str:
    """Of the only person or animal. A group has none."""
    return codes.get(next(iter(seats)), "") if len(seats) == 1 else ""


def _run(job: Job, poster: Poster) -> None:
    path, subject = Path(job.experiment), _subject_of(job) or None
    experiment = Experiment.read(path, Placement(subject, job.rig, job.boards, has_lobby=False))
    if experiment.file.exclusions.measures and not job.resumes:
        check_measures(experiment, path)
    options = Options(
        Path(job.recording.path),
        job.is_headless,
        Address.parse(job.broker, Path(job.broker_ca) if job.broker_ca else None),
        Hosting(port=0),
        Path(job.resumes) if job.resumes else None,
        onlooker=partial(_Onlooker, poster),
    )
    outcome = run(experiment, options)
    is_done = outcome.reason in (End.FINISHED, End.OPERATOR, End.CAP)
    ending = f"The session is {outcome.reason}." if outcome.is_normal else outcome.reason
    _log.info("%s", ending)
    unfinished = None if is_done else poster.status.unfinished
    poster.post(ending=ending, has_failed=not outcome.is_normal, unfinished=unfinished)


def main() -> None:
    """Runs the job that comes on standard input, unless the rig is running already."""
    job = json.decode(sys.stdin.buffer.read(), type=Job)
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("looprig").setLevel(logging.INFO)
    mailbox = Mailbox(job.rig)
    try:
        mailbox.lock.acquire(timeout=1)
    except Timeout:
        sys.exit(f"{job.rig} is running already")
    poster = Poster(job, mailbox)
    poster.post()
    unfinished = poster.status.unfinished
    try:
        _run(job, poster)
    except (InputError, OSError) as error:
        _log.error("%s", error)
        poster.post(ending=as_text(error), has_failed=True, unfinished=unfinished)


if __name__ == "__main__":
    main()
