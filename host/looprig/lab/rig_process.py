"""A rig's own process. It runs one session, and posts how that stands. Its input is a Job."""

import asyncio
import logging
import os
import sys
import time
from pathlib import Path

from filelock import Timeout
from msgspec import json
from msgspec.structs import replace

from looprig.engine.engine import Step
from looprig.errors import InputError
from looprig.experiment.experiment import Experiment
from looprig.experiment.placement import Placement
from looprig.files import as_text
from looprig.lab.mailbox import Job, Mailbox, RigStatus
from looprig.live.component import Component, Inbox
from looprig.live.mqtt.broker import Address
from looprig.live.run import Options, run
from looprig.live.web.console import Console
from looprig.live.web.site import Hosting
from looprig.offline.measures import check_measures
from looprig.session.events import Halted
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
        self.status = replace(self.status, written_s=time.time(), **changes)
        self.mailbox.write(self.status)


class _Onlooker(Component):
    takes = (Step,)

    def __init__(self, poster: Poster, console: Console, inbox: Inbox) -> None:
        self._poster, self._console, self._inbox = poster, console, inbox
        self._trials = 0

    async def start(self) -> None:
        self._inbox.spawn(self._keep_posting())

    def take(self, message: Step) -> None:
        for row in message.rows:
            self._trials += row.table == "outcomes"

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
        picture, poster = self._console.picture(now_ns()), self._poster
        return {
            "unfinished": poster.recording if picture.played_s else poster.status.unfinished,
            "headline": picture.headline,
            "troubles": [f"{it.name}: {it.text}. {it.cure}" for it in picture.health if it.cure],
            "trials": self._trials,
            "played_s": picture.played_s,
            "liquid": picture.reward,
            "progress": {str(name): str(value) for name, value in picture.progress.items()},
            "console_url": self._console.url,
        }


def _run(job: Job, poster: Poster) -> None:
    path, subject = Path(job.experiment), job.recording.subject or None
    experiment = Experiment.read(path, Placement(subject, job.rig, job.boards, has_lobby=False))
    if experiment.file.exclusions.measures and not job.resumes:
        check_measures(experiment, path)
    options = Options(
        Path(job.recording.path),
        job.is_headless,
        Address.parse(job.broker, Path(job.broker_ca) if job.broker_ca else None),
        Hosting(port=0),
        Path(job.resumes) if job.resumes else None,
        onlooker=lambda console, inbox: _Onlooker(poster, console, inbox),
    )
    outcome = run(experiment, options)
    is_done = outcome.reason in (End.FINISHED, End.OPERATOR, End.CAP)
    ending = f"The session is {outcome.reason}." if outcome.is_normal else outcome.reason
    _log.info("%s", ending)
    unfinished = None if is_done else poster.status.unfinished
    troubles = [it for it in poster.status.troubles if it.startswith("liquid:")]
    poster.post(
        ending=ending, has_failed=not outcome.is_normal, unfinished=unfinished, troubles=troubles
    )


def main() -> None:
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
        poster.post(ending=as_text(error), has_failed=True, unfinished=unfinished, troubles=[])


if __name__ == "__main__":
    main()
