"""The files by which a rig's process and the lab's reach each other, even after one's restart."""

import os
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout
from msgspec import DecodeError, Struct, json

from looprig.files import make_folder, writing_to
from looprig.live.component import Health
from looprig.live.web.console_messages import HealthRow
from looprig.subjects.intake import Intake
from looprig.system.folders import data_folder


class Recording(Struct, frozen=True):
    """The `subject` follows the console's corrections. The file keeps its name."""

    path: str
    subject: str


class Job(Struct, frozen=True):
    """The session that a rig's process is to run. Its paths are from the lab file's folder."""

    rig: str
    experiment: str
    boards: dict[str, dict[str, str]]
    is_headless: bool
    broker: str
    broker_ca: str | None
    recording: Recording
    resumes: str | None


class RigStatus(Struct, frozen=True):
    """How a rig's last session stands. One that was not killed has an `ending`.

    `unfinished` is what a resumption would go on with.
    """

    process: int = 0
    recording: Recording | None = None
    unfinished: Recording | None = None
    ending: str | None = None
    has_failed: bool = False
    written_s: float = 0  # on the wall clock
    headline: str = ""
    troubles: list[str] = []
    trials: int = 0
    played_s: float = 0
    intake: Intake | None = None
    progress: dict[str, str] = {}
    console_url: str = ""


def trouble_of(health: Health | HealthRow) -> str:
    """As a card words it."""
    return f"{health.name}: {health.text}. {health.cure}"


class Mailbox:
    """The rig's process holds the `lock` for as long as it lives."""

    def __init__(self, rig: str) -> None:
        folder = data_folder() / "rigs" / rig
        make_folder(folder)
        self._status, self._stop = folder / "status.json", folder / "stop"
        self.lock = FileLock(folder / "lock", thread_local=False)

    def is_running(self) -> bool:
        """Whether a process holds the rig's lock."""
        try:
            with self.lock.acquire(timeout=0):
                return False
        except Timeout:
            return True

    def read(self) -> RigStatus:
        """The status that the rig has posted last, or a blank one."""
        with suppress(OSError, DecodeError):
            return json.decode(self._status.read_bytes(), type=RigStatus)
        return RigStatus()

    def write(self, status: RigStatus) -> None:
        """Only its owner may read it, since it has the console's token."""
        draft = self._status.with_suffix(".new")
        with suppress(OSError):  # the session matters more. On Windows, a reader is in the way
            with open(draft, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.write(json.encode(status))
            draft.replace(self._status)

    def ask_to_stop(self, is_asked: bool = True) -> None:
        """Leaves the request to stop, or takes it away."""
        with writing_to(self._stop):
            if is_asked:
                self._stop.touch()
            else:
                self._stop.unlink(missing_ok=True)

    @property
    def is_asked_to_stop(self) -> bool:
        """Whether that request is there."""
        return self._stop.exists()


def log_of(record: Path) -> Path:
    """What a terminal would have been told."""
    return record.with_suffix(".log")
