"""Who a session's subjects are, and that each is in one session at a time."""

import hashlib
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from looprig.errors import InputError
from looprig.experiment.schema.file import ExperimentFile
from looprig.system.folders import data_folder
from looprig.tables.labels import likeness


@dataclass(frozen=True)
class Subject:
    """`key` is the ledger's name for them, and `name` is for messages."""

    key: str
    name: str

    @property
    def has_code(self) -> bool:
        """Whether it has a code of its own, and is not just whoever is in the rig."""
        return not self.key.startswith("rig:")


def coded(code: str) -> Subject:
    """Codes that are much alike are one subject."""
    return Subject(f"code:{likeness(code)}", code)


def subjects_by_seat(file: ExperimentFile, codes: Mapping[int, str]) -> dict[int, Subject]:
    """Everyone who has a code. The codes of a study's takes are one subject."""
    subjects, place = dict[int, Subject](), file.allocation
    for seat, code in codes.items():
        if place and code == place.code_of(seat):
            subjects[seat] = Subject(f"study:{place.study}:{place.group}:{seat}", code)
        elif code:
            subjects[seat] = coded(code)
    return subjects


def subjects_of(file: ExperimentFile, codes: Mapping[int, str]) -> list[Subject]:
    """Everyone who has a code, and otherwise the rig."""
    the_rig = Subject(f"rig:{file.rig}", f"the rig {file.rig!r}")
    return list(subjects_by_seat(file, codes).values()) or [the_rig]


class Claims:
    """A session's hold on its subjects. It also ends with the process."""

    def __init__(self) -> None:
        self._locks: dict[str, BaseFileLock] = {}

    def add(self, subjects: Collection[Subject]) -> None:
        """Raises InputError if another session has one of them."""
        for subject in (subject for subject in subjects if subject.key not in self._locks):
            lock = FileLock(_lock_path(subject), timeout=0.2, thread_local=False)
            with suppress(OSError):  # a session that keeps nothing needs no data folder
                try:
                    lock.acquire()
                except Timeout:
                    raise InputError(
                        f"{subject.name} is in another session on this computer just now; "
                        "end that one, or correct the code"
                    ) from None
                self._locks[subject.key] = lock

    def keep_only(self, subjects: Collection[Subject] = ()) -> None:
        """Releases every claim but those on these subjects."""
        for key in self._locks.keys() - {subject.key for subject in subjects}:
            self._locks.pop(key).release()


def is_in_a_session(subject: Subject) -> bool:
    """Whether a running session has claimed the subject."""
    claims = Claims()
    try:
        claims.add([subject])
    except InputError:
        return True
    claims.keep_only()
    return False


def _lock_path(subject: Subject) -> Path:
    """A person's code does not reach a file's name."""
    return data_folder() / "claims" / hashlib.sha256(subject.key.encode()).hexdigest()[:16]
