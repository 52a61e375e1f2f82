"""Reads the entries of a session file. It never runs code that the file holds or names."""

import hashlib
import mmap
import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

from looprig.core.record import Stretch, stretches
from looprig.engine.engine import Step
from looprig.errors import InputError
from looprig.experiment.archive import FileUsed
from looprig.record.format.chunks import MAGIC, BadBytes, scan
from looprig.record.format.codec import from_bytes
from looprig.record.format.entries import FORMAT, Damage, Ending, Entry, Header, Seal
from looprig.record.format.repeats import Bulk, Choice, Patterns

_HEADER_START = re.compile(rb'{"kind":"header","format":(\d{1,9})')
_MOST_NAMED_DAMAGE = 10
_BATCH_BYTES = 1 << 20  # of chunks that are split into messages together
_OF_THE_FILE = (Header, Ending, Damage, Seal)


def parse(text: bytes, position: int) -> Entry:
    """An entry that makes no sense costs only itself: it becomes damage."""
    try:
        return from_bytes(text)
    except (ValueError, RecursionError) as error:
        return Damage(0, 0, 1, f"entry {position} is wrong ({error})")


def entries_in(stretch: Stretch, kinds: Sequence[str]) -> Iterator[Entry]:
    """Those of these kinds, in order, found without looking at the others one by one."""
    for index in stretch.starting_with([b'{"kind":"%s"' % kind.encode() for kind in kinds]):
        yield parse(stretch.message(index), stretch.first + index)


def _parsed(stretch: Stretch, indexes: Sequence[int]) -> list[Entry]:
    text, ends, first = stretch.text, stretch.ends, stretch.first
    return [parse(text[ends[index] : ends[index + 1]], first + index) for index in indexes]


def _sifted(stretch: Stretch, patterns: Patterns) -> tuple[Bulk, Sequence[int], list[Entry]]:
    """The steps that fit the patterns, and the other entries with their indexes.

    If any entry makes no sense, all are read one by one, so that its gap ends with the next.
    """
    with suppress(ValueError):
        bulk, indexes = patterns.sift(stretch)
        entries = _parsed(stretch, indexes)
        if Damage not in map(type, entries):
            for index, entry in zip(indexes, entries, strict=True):
                if type(entry) is Step:
                    patterns.learn(entry, stretch.message(index))
            return bulk, indexes, entries
    patterns.forget()
    indexes = range(len(stretch))
    return Bulk(()), indexes, _parsed(stretch, indexes)


def _describe(damage: Damage) -> str:
    if damage.fault:
        return f"{damage.fault}; this damaged entry was skipped, and is a gap"
    place = f"the chunk at bytes {damage.from_byte} to {damage.to_byte} is damaged"
    if damage.lost == 0:
        return f"{place}, but no entry was lost"
    return f"{place} and was skipped, which leaves a gap; entries lost: {damage.lost or 'unknown'}"


class Record:
    """Iterating gives the entries after the header, and fills in the other attributes.

    `position` is the number, in the file, of the entry that was given last.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.position = 0
        self.ending: Ending | None = None
        self.damage: list[Damage] = []
        self.is_altered = False
        self._is_sealed = False
        self._digest = hashlib.sha256()
        self.header = self._read_header()

    @property
    def has_lost_entries(self) -> bool:
        """Whether damage has, or may have, cost it any entries."""
        return any(damage.lost != 0 for damage in self.damage)

    def warnings(self) -> list[str]:
        """What a user should be told: where it is damaged, and whether it breaks off."""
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
        self._begin_reading()
        for stretch in self.stretches():
            if isinstance(stretch, Damage):
                self.damage.append(stretch)
                yield stretch
            else:
                indexes = range(len(stretch))
                yield from self._hand_out(stretch, indexes, _parsed(stretch, indexes))

    def in_bulk(self, choice: Choice) -> Iterator[Entry | Bulk]:
        """Like iterating, but most of the chosen routine steps come in bulk, which is far quicker.

        They come a little after their neighbours in the file, though never after later damage.
        """
        self._begin_reading()
        patterns = Patterns(choice)
        for stretch in self.stretches():
            if isinstance(stretch, Damage):
                patterns.forget()  # the steps that follow tell what the damage has taken
                self.damage.append(stretch)
                yield stretch
            else:
                bulk, indexes, entries = _sifted(stretch, patterns)
                yield from self._hand_out(stretch, indexes, entries)
                yield bulk

    def files(self) -> dict[str, bytes]:
        """Those that the task has read, by name."""
        used = (entry for entry in self.of_kinds("file") if isinstance(entry, FileUsed))
        return {file.name: file.content for file in used if file.content is not None}

    def of_kinds(self, *kinds: str) -> Iterator[Entry]:
        """Only these entries, which is much quicker."""
        for stretch in self.stretches():
            if isinstance(stretch, Stretch):
                yield from entries_in(stretch, kinds)

    def stretches(self) -> Iterator[Stretch | Damage]:
        """The messages, not yet parsed. Their numbers tell how many a part with bad bytes held."""
        expected = 0
        bad: BadBytes | None = None
        for batch in self._batches():
            if isinstance(batch, BadBytes):
                bad = batch
                continue
            for stretch in stretches(batch, expected):
                if bad or stretch.first > expected:
                    start, end = (bad.start, bad.end) if bad else (0, 0)
                    yield Damage(start, end, stretch.first - expected)
                    bad = None
                expected = stretch.first + len(stretch)
                yield stretch
        if bad:
            yield Damage(bad.start, bad.end, None)

    def _begin_reading(self) -> None:
        self.ending, self.damage, self.is_altered, self._is_sealed = None, [], False, False
        self._digest = hashlib.sha256()

    def _hand_out(
        self, stretch: Stretch, indexes: Sequence[int], entries: list[Entry]
    ) -> Iterator[Entry]:
        """Gives these entries of a stretch, and hashes all of its messages but the seals."""
        text, hashed = memoryview(stretch.text), 0
        for index, entry in zip(indexes, entries, strict=True):
            self.position = stretch.first + index
            if type(entry) not in _OF_THE_FILE:
                yield entry
            elif isinstance(entry, Seal):
                self._digest.update(text[hashed : stretch.ends[index]])
                hashed = stretch.ends[index + 1]
                is_different = entry.sha256 != self._digest.hexdigest()
                self.is_altered |= is_different and not self.has_lost_entries
                self._is_sealed = True
            elif isinstance(entry, Damage):
                self.damage.append(entry)
                yield entry
            elif isinstance(entry, Ending):
                self.ending = entry
                yield entry
        self._digest.update(text[hashed:])

    def _batches(self) -> Iterator[bytes | BadBytes]:
        contents: list[bytes] = []
        size = 0
        for item in self._scan():
            if isinstance(item, bytes):
                contents.append(item)
                size += len(item)
            if size >= _BATCH_BYTES or isinstance(item, BadBytes):
                yield b"".join(contents)
                contents, size = [], 0
            if isinstance(item, BadBytes):
                yield item
        yield b"".join(contents)

    def _scan(self) -> Generator[bytes | BadBytes, None, None]:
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
            contents = (item for item in items if isinstance(item, bytes))
            first = next(
                (stretch.message(0) for part in contents for stretch in stretches(part, 0)), b""
            )
        if not (start := _HEADER_START.match(first)):
            raise InputError(
                f"{self.path}: has no session header; it was cut short before the session began, "
                "or is not looprig's"
            )
        if (found := int(start[1])) > FORMAT:
            raise InputError(
                f"{self.path}: has format {found}, and this looprig reads up to {FORMAT}; "
                "upgrade looprig"
            )
        header = parse(first, 0)
        if not isinstance(header, Header):
            raise InputError(f"{self.path}: its header makes no sense, so nothing can be read")
        return header
