"""Finds the times that a study's groups have been run, and the other files of a session."""

import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from looprig.errors import InputError
from looprig.files import writing_to
from looprig.record.format.entries import Header
from looprig.record.format.reader import Record
from looprig.record.outline import Outline, headers_in
from looprig.system.claims import is_claimed
from looprig.system.folders import data_folder


@dataclass(frozen=True)
class Take:
    """One run of one of a study's groups."""

    path: Path
    group: int
    number: int
    is_running: bool


def takes_of(folders: Iterable[Path], study: str, group: int | None = None) -> list[Take]:
    """The study's live sessions in these folders, but for those that ended in the lobby."""
    takes: list[Take] = []
    for path, header in headers_in(folders):
        place = header.experiment.allocation
        if place and place.study == study and group in (None, place.group):
            is_running = is_claimed(path)
            if header.mode == "live" and (is_running or Outline.read(path).has_played):
                takes.append(Take(path, place.group, place.take, is_running))
    return takes


def take_number(path: Path) -> int:
    """Which run of its group a record is. Outside a study it is 1."""
    place = Record(path).header.experiment.allocation
    return place.take if place else 1


def sequels_of(folders: Iterable[Path], header: Header) -> list[Path]:
    """The files that continue this session, but for those that broke off while catching up."""
    notes = _notes_on(header).glob("*")
    noted = (Path(os.fsdecode(note.read_bytes())) for note in notes)
    return [
        path
        for path, other in headers_in([*folders, *noted])
        if other.resumes == header.started_unix_ns
        and (is_claimed(path) or Outline.read(path).has_taken_over)
    ]


def note_sequel(out: Path, resumed: Header) -> None:
    """Lets `sequels_of` find a resumption that is recorded into another folder."""
    folder, notes = os.fsencode(out.parent.absolute()), _notes_on(resumed)
    with writing_to(notes):
        notes.mkdir(parents=True, exist_ok=True)
        (notes / hashlib.sha256(folder).hexdigest()).write_bytes(folder)


def _notes_on(header: Header) -> Path:
    return data_folder() / "resumed" / str(header.started_unix_ns)


def prequels_of(path: Path, header: Header) -> list[Path]:
    """The files beside it that this one continues, in order. Of copies, the fullest counts."""
    beside, prequels = dict(headers_in([path.parent])), list[Path]()
    while copies := [other for other in beside if beside[other].started_unix_ns == header.resumes]:
        prequels.insert(0, max(copies, key=lambda copy: Outline.read(copy).entries))
        header = beside.pop(prequels[0])
    return prequels


def check_alone(path: Path, header: Header) -> None:
    """Two rigs that start at the same moment see each other only once both have their files."""
    place = header.experiment.allocation
    if place is None and header.resumes is None:
        return
    for other, theirs in headers_in([path.parent]):
        if header.resumes is not None:
            is_rival = theirs.resumes == header.resumes
        else:
            is_rival = theirs.experiment.allocation == place
        if is_rival and theirs.started_unix_ns != header.started_unix_ns and is_claimed(other):
            raise InputError(f"{other}: is running the same group or resumption just now")
