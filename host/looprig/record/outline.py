"""What a session file tells without making its tables: who was in it, and how far it got."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from looprig.errors import InputError
from looprig.experiment.archive import FileUsed
from looprig.record.format.chunks import Message
from looprig.record.format.entries import Header, Recalled, time_of
from looprig.record.format.reader import FILE_START, Damage, Record, parse
from looprig.session.facts import Answer, CommandGiven
from looprig.session.phases import Command

_STEP = b'{"kind":"step"'
_ENDING = b'{"kind":"ending"'
_OF_PEOPLE = (b'{"kind":"order"', b'{"kind":"answer"', b'{"kind":"recalled"')
_SIGNS_OF_PLAY = (b'"input":{"kind":"play"}', b'"rows":[{')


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

    @classmethod
    def read(cls, path: Path) -> Self:
        record = Record(path)
        outline, last_step, has_ended = cls(path, record.header), None, False
        for message in record.messages():
            if isinstance(message, Damage):
                if message.lost != 0 and not has_ended:
                    outline.has_lost_entries = True
                    outline.consents = refusals_among(outline.consents)
                continue
            has_ended |= message.data.startswith(_ENDING)
            outline.entries += 1
            if message.data.startswith(_STEP):
                last_step = message
                if not outline.has_played:
                    outline.has_played = any(sign in message.data for sign in _SIGNS_OF_PLAY)
            elif message.data.startswith((*_OF_PEOPLE, FILE_START)):
                outline._take(message)
        if last_step:
            outline.has_taken_over = True
            outline.length_ns = max(0, (time_of(parse(last_step)) or 0) - record.header.started_ns)
        return outline

    @property
    def codes(self) -> dict[int, str]:
        """The last code that each seat was given."""
        codes = self.header.experiment.codes | dict(self.typed_codes)
        return {seat: code for seat, code in codes.items() if code}

    def _take(self, message: Message) -> None:
        entry = parse(message)
        match entry.fact if isinstance(entry, Recalled) else entry:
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
    return {seat: answer for seat, answer in consents.items() if answer == "no"}


def headers_in(folders: Iterable[Path]) -> Iterator[tuple[Path, Header]]:
    for folder in dict.fromkeys(folders):
        for path in sorted(folder.glob("*.mcap")):
            with suppress(InputError):  # it is some other file
                yield path, Record(path).header
