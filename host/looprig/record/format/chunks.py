"""Finds the intact chunks of an MCAP file that may be cut short or damaged."""

import mmap
import re
import sys
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from struct import Struct

from mcap.opcode import Opcode
from mcap.records import Chunk
from mcap.stream_reader import get_chunk_data_stream
from zstandard import ZstdDecompressor

from looprig.core.record import are_records

MAGIC = b"\x89MCAP0\r\n"
_RECORD = Struct("<BQ")  # opcode and length
MESSAGE = Struct("<BQHIQQ")  # opcode, length, channel, sequence, log time and publish time
# A chunk's opcode, then its length, times, size and CRC, then the name of its compression.
_CHUNK_START = re.compile(rb"\x06.{36}(?:\x04\0\0\0(zstd)|\x03\0\0\0(lz4)|\0\0\0\0(?!\0))", re.S)
_CHUNK_FIELDS = Struct("<xQ16xQI")  # its length, and the size and the CRC of its content
_LENGTH = Struct("<Q")
_DATA_END = re.compile(rb"\x0f\x04\0{7}")
_LARGEST_CHUNK = 1 << 28
_FORGOTTEN_AT_ONCE = 1 << 22


@dataclass(frozen=True)
class BadBytes:
    """A part of the file that is no intact chunk."""

    start: int
    end: int


def scan(data: mmap.mmap) -> Iterator[bytes | BadBytes]:
    """Gives the content of each chunk, and what lies between them.

    It trusts no length but that of a chunk whose CRC holds. A torn last chunk is not damage.
    """
    good_end = at = forgotten = 0
    is_damaged, file_size = False, len(data)
    zstd = ZstdDecompressor()
    while match := _CHUNK_START.search(data, at):
        start = match.start()
        length, size, crc = _CHUNK_FIELDS.unpack_from(data, start)
        end = start + _RECORD.size + length
        content = _content(data, match, end, size, crc, zstd) if end <= file_size else None
        if content is None:
            is_damaged = is_damaged or end <= file_size
            at = start + 1
            continue
        if is_damaged or (0 < good_end != start and not _holds_only_indexes(data, good_end, start)):
            yield BadBytes(good_end, start)
        yield content
        if end - forgotten >= _FORGOTTEN_AT_ONCE and sys.platform != "win32":
            data.madvise(mmap.MADV_DONTNEED)  # or all that has been read would count as our memory
            forgotten = end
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


def _content(
    data: mmap.mmap, match: re.Match[bytes], end: int, size: int, crc: int, zstd: ZstdDecompressor
) -> bytes | None:
    """None if the chunk is damaged.

    A session has 25 chunks a second, and the MCAP library would make a decompressor for each.
    """
    try:
        start = match.end() + _LENGTH.size
        is_whole = _LENGTH.unpack_from(data, match.end())[0] == end - start
        if not (is_whole and crc and size <= _LARGEST_CHUNK):
            return None
        if match[1]:
            content = zstd.decompress(data[start:end], size)
        else:  # another tool has written it
            compression = "lz4" if match[2] else ""
            stream, size = get_chunk_data_stream(Chunk(compression, data[start:end], 0, 0, 0, size))
            content = stream.read(size)
    except Exception:  # damage can upset a decompressor in any way
        return None
    return content if zlib.crc32(content) == crc and are_records(content) else None
