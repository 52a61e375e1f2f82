"""Writes entries as a standard MCAP file, in chunks that can each be checked and read alone."""

import hashlib
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, get_args

from mcap import records
from mcap.data_stream import RecordBuilder
from mcap.opcode import Opcode
from msgspec import json
from zstandard import ZstdCompressor

from looprig.files import draft
from looprig.record.format.chunks import MAGIC, MESSAGE
from looprig.record.format.codec import schema_of, to_bytes
from looprig.record.format.entries import Entry, Header, Seal

_ENTRY_TYPES: tuple[type[Entry], ...] = get_args(Entry)
_CHUNK_SIZE = 1 << 18
_MESSAGE_FIELDS_SIZE = 22
_OPCODE = int(Opcode.MESSAGE)
_TOPICS = {entry: topic for topic, entry in enumerate(_ENTRY_TYPES)}


def encode(entry: Entry) -> tuple[int, bytes]:
    """The number of the entry's topic, and its JSON."""
    return _TOPICS[type(entry)], to_bytes(entry)


class RecordWriter:
    """The MCAP library's own writer is four times slower, and grows with every chunk."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._definitions = _serialise(*_definitions())
        self._parts = [self._definitions]
        self._size = self._chunks = self._sequence = 0
        self._first_ns = self._chunk_ns = self._time_ns = 0
        self._counts = [0] * len(_ENTRY_TYPES)
        self._hash = hashlib.sha256()
        self._compress = ZstdCompressor(level=1).compress
        file.write(MAGIC + _serialise(records.Header(profile="looprig", library="looprig")))

    def write(self, entry: Entry, time_ns: int = 0) -> None:
        """Adds an entry to the chunk that is being filled."""
        self.write_encoded(*encode(entry), time_ns)

    def write_encoded(self, topic: int, data: bytes, time_ns: int) -> None:
        """`time_ns` is only for other tools, which sort the messages by it."""
        if time_ns > self._time_ns:
            self._time_ns = time_ns
        if topic == _TOPICS[Header]:
            # Nothing can be read without the header, so it stands in two chunks.
            self._first_ns = self._chunk_ns = self._time_ns
            self._add(topic, data)
            self.flush()
            self._size = _CHUNK_SIZE
        self._add(topic, data)
        self._hash.update(data)
        self._sequence += 1
        if self._size >= _CHUNK_SIZE:
            self.flush()

    def flush(self) -> None:
        """Writes that chunk to the file."""
        if content := b"".join(self._parts):
            chunk = records.Chunk(
                compression="zstd",
                data=self._compress(content),
                message_start_time=self._chunk_ns,
                message_end_time=self._time_ns,
                uncompressed_crc=zlib.crc32(content),
                uncompressed_size=len(content),
            )
            self._parts, self._size, self._chunk_ns = [], 0, self._time_ns
            self._chunks += 1
            self._file.write(_serialise(chunk))
        self._file.flush()

    def finish(self) -> None:
        """Seals the record with its hash, and writes MCAP's summary."""
        self.write(Seal(self._hash.hexdigest()))
        self.flush()
        self._file.write(_serialise(records.DataEnd(data_section_crc=0)))
        statistics = records.Statistics(
            attachment_count=0,
            channel_count=len(self._counts),
            channel_message_counts=dict(enumerate(self._counts)),
            chunk_count=self._chunks,
            message_count=sum(self._counts),
            message_start_time=self._first_ns,
            message_end_time=self._time_ns,
            metadata_count=0,
            schema_count=len(self._counts),
        )
        footer = records.Footer(self._file.tell(), summary_offset_start=0, summary_crc=0)
        self._file.write(self._definitions + _serialise(statistics, footer) + MAGIC)

    def _add(self, topic: int, data: bytes) -> None:
        time_ns, length = self._time_ns, _MESSAGE_FIELDS_SIZE + len(data)
        prefix = MESSAGE.pack(_OPCODE, length, topic, self._sequence, time_ns, time_ns)
        self._parts += (prefix, data)
        self._size += length
        self._counts[topic] += 1


def _definitions() -> Iterator[records.McapRecord]:
    """A schema and a channel for each kind of entry. Schemas are numbered from 1."""
    for entry, topic in _TOPICS.items():
        schema = json.encode(schema_of(entry))
        yield records.Schema(topic + 1, schema, "jsonschema", f"looprig.{_kind(entry).title()}")
    for entry, topic in _TOPICS.items():
        yield records.Channel(topic, f"/{_kind(entry)}", "json", {}, topic + 1)


def _kind(entry: type[Entry]) -> str:
    return str(entry.__struct_config__.tag)


def _serialise(*parts: records.McapRecord) -> bytes:
    builder = RecordBuilder()
    for part in parts:
        part.write(builder)
    return builder.end()


@contextmanager
def writing(path: Path) -> Iterator[RecordWriter]:
    """A new session file, written in this process, whole or not at all."""
    with draft(path) as file:
        writer = RecordWriter(file)
        yield writer
        writer.finish()
