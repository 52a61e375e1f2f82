"""Reads the entries of a session file. It never runs code that the file holds or names."""

import hashlib
import mmap
import re
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path

from looprig.errors import InputError
from looprig.experiment.archive import FileUsed
from looprig.record.format.chunks import MAGIC, BadBytes, Message, scan
from looprig.record.format.codec import from_bytes
from looprig.record.format.entries import FORMAT, Damage, Ending, Entry, Header, Seal

_HEADER_START = re.compile(rb'{"kind":"header","format":(\d{1,9})')
_MOST_NAMED_DAMAGE = 10
FILE_START = b'{"kind":"file"'


def _is_quiet(data: bytes) -> bool:
    is_timely = data.endswith(b'"late":false,"changed":true,"rows":[],"events":[]}')
    return is_timely and b'"input":{"kind":"samples"' in data


def parse(message: Message) -> Entry:
    """An entry that makes no sense costs only itself: it becomes damage."""
    try:
        return from_bytes(message.data)
    except (ValueError, RecursionError) as error:
        return Damage(0, 0, 1, f"entry {message.sequence} is wrong ({error})")


def _describe(damage: Damage) -> str:
    if damage.fault:
        return f"{damage.fault}; this damaged entry was skipped, and is a gap"
    place = f"the chunk at bytes {damage.from_byte} to {damage.to_byte} is damaged"
    if damage.lost == 0:
        return f"{place}, but no entry was lost"
    return f"{place} and was skipped, which leaves a gap; entries lost: {damage.lost or 'unknown'}"


class Record:
    """Iterating gives the entries after the header, and fills in the other attributes.

    Without `every_sample`, it passes over the blocks of samples that came in time and left no row.
    """

    def __init__(self, path: Path, every_sample: bool = True) -> None:
        self.path = path
        self._every_sample = every_sample
        self.ending: Ending | None = None
        self.damage: list[Damage] = []
        self.is_altered = False
        self._is_sealed = False
        self.header = self._read_header()

    @property
    def has_lost_entries(self) -> bool:
        return any(damage.lost != 0 for damage in self.damage)

    def warnings(self) -> list[str]:
        lines = [f"{self.path}: {_describe(damage)}" for damage in self.damage[:_MOST_NAMED_DAMAGE]]
        if more := self.damage[_MOST_NAMED_DAMAGE:]:
            lines.append(f"{self.path}: is damaged in {len(more)} more places; see its gaps")
        if self.ending is None:
            cure = "; `looprig recover` makes a copy that other MCAP tools can read"
            lines.append(
                f"{self.path}: unfinished: the session was cut short, so it is incomplete"
                + ("" if self._is_sealed else " or still running" + cure)
            )
        if seats := ", ".join(map(str, self.header.redacted)):
            lines.append(f"{self.path}: is redacted, and lacks the person in seat {seats}")
        if self.is_altered:
            lines.append(f"{self.path}: its entries have been changed since they were written")
        return lines

    def __iter__(self) -> Iterator[Entry]:
        self.ending, self.damage, self.is_altered, self._is_sealed = None, [], False, False
        digest = hashlib.sha256()
        for item in self.messages():
            if not self._every_sample and isinstance(item, Message) and _is_quiet(item.data):
                digest.update(item.data)
                continue
            entry = item if isinstance(item, Damage) else parse(item)
            if isinstance(entry, Seal):
                self.is_altered |= entry.sha256 != digest.hexdigest() and not self.has_lost_entries
                self._is_sealed = True
                continue
            if isinstance(item, Message):
                digest.update(item.data)
            if isinstance(entry, Damage):
                self.damage.append(entry)
            elif isinstance(entry, Ending):
                self.ending = entry
            if not isinstance(entry, Header):
                yield entry

    def files(self) -> dict[str, bytes]:
        """Those that the task has read, by name."""
        whole = (item for item in self.messages() if isinstance(item, Message))
        entries = (parse(message) for message in whole if message.data.startswith(FILE_START))
        used = (entry for entry in entries if isinstance(entry, FileUsed))
        return {file.name: file.content for file in used if file.content is not None}

    def messages(self) -> Iterator[Message | Damage]:
        """Not yet parsed, which is much quicker for a reader that wants only a few entries.

        The messages' numbers tell how many a stretch of bad bytes held.
        """
        expected = 0
        bad: BadBytes | None = None
        for item in self._scan():
            if isinstance(item, BadBytes):
                bad = item
                continue
            if bad or item.sequence > expected:
                start, end = (bad.start, bad.end) if bad else (0, 0)
                yield Damage(start, end, max(0, item.sequence - expected))
                bad = None
            if item.sequence >= expected:
                expected = item.sequence + 1
                yield item
        if bad:
            yield Damage(bad.start, bad.end, None)

    def _scan(self) -> Generator[Message | BadBytes, None, None]:
        try:
            if not self.path.stat().st_size:
                raise InputError(f"{self.path}: the file is empty; no session was recorded in it")
            with self.path.open("rb") as file:
                data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        except OSError as error:
            raise InputError(f"{self.path}: cannot be read: {error.strerror}") from None
        with data:
            if not MAGIC.startswith(data[: len(MAGIC)]) and data.find(b"looprig", 0, 64) < 0:
                raise InputError(f"{self.path}: not a session file; those are MCAP files")
            yield from scan(data)

    def _read_header(self) -> Header:
        with closing(self._scan()) as items:
            first = next((item for item in items if isinstance(item, Message)), None)
        if first is None or not (start := _HEADER_START.match(first.data)):
            raise InputError(
                f"{self.path}: has no session header; it was cut short before the session began, "
                "or is not looprig's"
            )
        if (found := int(start[1])) > FORMAT:
            raise InputError(
                f"{self.path}: has format {found}, and this looprig reads up to {FORMAT}; "
                "upgrade looprig"
            )
        header = parse(first)
        if not isinstance(header, Header):
            raise InputError(f"{self.path}: its header makes no sense, so nothing can be read")
        return header
