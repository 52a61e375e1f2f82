"""What a session file tells without making its tables: who was in it, and how far it got."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from looprig.errors import InputError
from looprig.experiment.archive import FileUsed
from looprig.record.format.entries import Damage, Ending, Entry, Header, Recalled, time_of
from looprig.record.format.reader import Record, entries_in, parse
from looprig.session.facts import Answer, CommandGiven, Fact
from looprig.session.phases import Command

_STEP = b'{"kind":"step"'
_KINDS = ("order", "answer", "page", "phase", "recalled", "file", "ending")
_SIGN_OF_PLAY = re.compile(rb'"input":{"kind":"play"[,}]|"rows":\[{')


@dataclass
class Outline:
    """`typed_codes` are the codes given in the console, in order, with their seats.

    A resumed session `has_taken_over` once it has caught up with the one before it.
    `length_ns` runs until its last step. A consent does not stand if entries after it are lost,
    since one of them may have withdrawn it.
    """

    path: Path
    header: Header
    entries: int = 0
    length_ns: int = 0
    has_taken_over: bool = False
    has_played: bool = False
    has_lost_entries: bool = False
    withdrawn: set[int] = field(default_factory=set)
    typed_codes: list[tuple[int, str]] = field(default_factory=list)
    consents: dict[int, str] = field(default_factory=dict)
    file_hashes: dict[str, str] = field(default_factory=dict)
    facts: list[Fact] = field(default_factory=list)

    @classmethod
    def read(cls, path: Path) -> Self:
        """Goes once through a session file."""
        record = Record(path)
        outline, last_step, has_ended = cls(path, record.header), None, False
        for stretch in record.stretches():
            if isinstance(stretch, Damage):
                if stretch.lost != 0 and not has_ended:
                    outline.has_lost_entries = True
                    outline.consents = refusals_among(outline.consents)
                continue
            outline.entries += len(stretch)
            for entry in entries_in(stretch, _KINDS):
                has_ended |= isinstance(entry, Ending)
                outline._take(entry)
            if steps := stretch.starting_with([_STEP]):
                last_step = stretch.message(steps[-1])
            texts = (stretch.message(index) for index in steps)
            outline.has_played = outline.has_played or any(map(_SIGN_OF_PLAY.search, texts))
        if last_step:
            outline.has_taken_over = True
            last_ns = time_of(parse(last_step, outline.entries)) or 0
            outline.length_ns = max(0, last_ns - record.header.started_ns)
        return outline

    @property
    def codes(self) -> dict[int, str]:
        """The last code that each seat was given."""
        codes = self.header.experiment.codes | dict(self.typed_codes)
        return {seat: code for seat, code in codes.items() if code}

    def _take(self, entry: Entry) -> None:
        entry = entry.fact if isinstance(entry, Recalled) else entry
        if isinstance(entry, Fact):
            self.facts.append(entry)
        match entry:
            case CommandGiven(command=Command.CODE, seat=int(seat), text=code):
                self.typed_codes.append((seat, code))
            case CommandGiven(command=Command.WITHDRAW, seat=int(seat)):
                self.withdrawn.add(seat)
            case FileUsed(name, sha256):
                self.file_hashes[name] = sha256
            case Answer() as answer if answer.is_consent:
                self.consents[answer.seat] = answer.answer
            case _:
                pass


def refusals_among(consents: dict[int, str]) -> dict[int, str]:
    """The seats that have refused their consent."""
    return {seat: answer for seat, answer in consents.items() if answer == "no"}


def headers_in(folders: Iterable[Path]) -> Iterator[tuple[Path, Header]]:
    """The header of each readable session file in these folders."""
    for folder in dict.fromkeys(folders):
        for path in sorted(folder.glob("*.mcap")):
            with suppress(InputError):  # it is some other file
                yield path, Record(path).header
