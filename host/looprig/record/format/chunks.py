"""Finds the intact messages of an MCAP file that may be cut short or damaged."""

import io
import mmap
import re
from collections.abc import Iterator
from dataclasses import dataclass
from struct import Struct
from typing import NamedTuple

from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode
from mcap.records import Chunk
from mcap.stream_reader import get_chunk_data_stream

MAGIC = b"\x89MCAP0\r\n"
_RECORD = Struct("<BQ")  # opcode and length
MESSAGE = Struct("<BQHIQQ")  # opcode, length, channel, sequence, log time and publish time
# A chunk's opcode, then its length, times, size and CRC, then the name of its compression.
_CHUNK_START = re.compile(rb"\x06.{36}(\x04\0\0\0zstd|\x03\0\0\0lz4|\0\0\0\0(?!\0))", re.DOTALL)
_DATA_END = re.compile(rb"\x0f\x04\0{7}")
_LARGEST_CHUNK = 1 << 28


class Message(NamedTuple):
    sequence: int
    data: bytes


@dataclass(frozen=True)
class BadBytes:
    start: int
    end: int


def scan(data: mmap.mmap) -> Iterator[Message | BadBytes]:
    """Trusts no length but that of a chunk whose CRC holds. A torn last chunk is not damage."""
    good_end = at = 0
    is_damaged = False
    while match := _CHUNK_START.search(data, at):
        start = match.start()
        end = start + _RECORD.size + _RECORD.unpack_from(data, start)[1]
        messages = _messages(data[start + _RECORD.size : end]) if end <= len(data) else None
        if messages is None:
            is_damaged = is_damaged or end <= len(data)
            at = start + 1
            continue
        if is_damaged or (good_end and not _holds_only_indexes(data, good_end, start)):
            yield BadBytes(good_end, start)
        yield from messages
        good_end = at = end
        is_damaged = False
    if not _DATA_END.match(data, good_end) and (is_damaged or data[-len(MAGIC) :] == MAGIC):
        data_end = _DATA_END.search(data, good_end)
        if not (data_end and _holds_only_indexes(data, good_end, data_end.start())):
            yield BadBytes(good_end, len(data))


def _holds_only_indexes(data: mmap.mmap, start: int, end: int) -> bool:
    """Other tools put message indexes between the chunks."""
    while start + _RECORD.size <= end and data[start] == Opcode.MESSAGE_INDEX:
        start += _RECORD.size + _RECORD.unpack_from(data, start)[1]
    return start == end


def _messages(content: bytes) -> list[Message] | None:
    try:
        stream = ReadDataStream(io.BytesIO(content))
        chunk = Chunk.read(stream)
        fits = stream.count == len(content) and chunk.uncompressed_size <= _LARGEST_CHUNK
        if not fits or not chunk.uncompressed_crc:
            return None
        records, size = get_chunk_data_stream(chunk, validate_crc=True)
        return list(_split(records.read(size)))
    except Exception:  # damage can upset the parser and the decompressor in any way
        return None


def _split(records: bytes) -> Iterator[Message]:
    """The MCAP library's own parser takes longer than all the rest of reading."""
    at, opcode = 0, int(Opcode.MESSAGE)
    while at < len(records):
        if records[at] == opcode:
            _, length, _, sequence, _, _ = MESSAGE.unpack_from(records, at)
            yield Message(sequence, records[at + MESSAGE.size : at + _RECORD.size + length])
        else:
            _, length = _RECORD.unpack_from(records, at)
        at += _RECORD.size + length
