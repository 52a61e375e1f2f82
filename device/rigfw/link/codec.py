"""Integers, CRCs and escapes in byte buffers, compiled to machine code by viper."""

from array import array

import micropython

from rigfw import wire

TYPE_CHECKING = False
if TYPE_CHECKING:
    ptr8 = bytearray


def _crc_of(byte: int) -> int:
    for _ in range(8):
        byte = (byte >> 1) ^ (0xEDB88320 if byte & 1 else 0)
    return byte


_CRC_TABLE = array("I", (_crc_of(byte) for byte in range(256)))
_CONTROL_BYTES = list(range(wire.FIRST_CONTROL_BYTE, wire.LAST_CONTROL_BYTE + 1))
_ESCAPED = [wire.DELIMITER, wire.ESCAPE] + _CONTROL_BYTES
_FLIPS = bytearray(wire.ESCAPE_FLIP if byte in _ESCAPED else 0 for byte in range(256))


@micropython.viper
def put(buffer: ptr8, at: int, size: int, value: int) -> object:
    """Writes a little-endian field."""
    for i in range(size):
        buffer[at + i] = (value >> (8 * i)) & 0xFF


@micropython.viper
def get(buffer: ptr8, at: int, size: int) -> int:
    """Reads a field, up to its lowest 30 bits."""
    value = 0
    for i in range(size):
        value |= (buffer[at + i] & (0x3F if i == 3 else 0xFF)) << (8 * i)
    return value


@micropython.viper
def copy(target: ptr8, at: int, source: ptr8, start: int, size: int) -> object:
    """Copies bytes without allocating."""
    for i in range(size):
        target[at + i] = source[start + i]


@micropython.viper
def seal(body: ptr8, size: int, out: ptr8) -> int:
    """Appends its CRC to a body, writes both into `out` as on the wire, and returns that length."""
    table = ptr32(_CRC_TABLE)
    flips = ptr8(_FLIPS)
    crc = -1
    low_bytes = 0xFFFFFF  # the mask undoes the sign that a shift drags in
    read = 0
    written = 1
    end = size + 4
    while read < end:
        if read < size:
            byte = body[read]
            crc = table[(crc ^ byte) & 0xFF] ^ ((crc >> 8) & low_bytes)
        else:
            byte = body[read] = (crc & 0xFF) ^ 0xFF
            crc >>= 8
        if flips[byte]:
            out[written] = int(wire.ESCAPE)
            written += 1
            byte ^= flips[byte]
        out[written] = byte
        read += 1
        written += 1
    out[0] = out[written] = int(wire.DELIMITER)
    return written + 1


@micropython.viper
def unseal(at: int, end: int, raw: ptr8, body: ptr8) -> int:
    """Undoes `seal` for the bytes between two delimiters. Returns the body's size, or 0 if bad."""
    table = ptr32(_CRC_TABLE)
    crc = -1
    low_bytes = 0xFFFFFF
    size = flip = 0
    while at < end:
        byte = raw[at]
        at += 1
        if byte == int(wire.ESCAPE):
            flip = int(wire.ESCAPE_FLIP)
        else:
            byte = body[size] = byte ^ flip
            crc = table[(crc ^ byte) & 0xFF] ^ ((crc >> 8) & low_bytes)
            size += 1
            flip = 0
    # After a body and its own CRC, the register always holds this.
    is_intact = crc & 0xFFFF == 0x20E3 and (crc >> 16) & 0xFFFF == 0xDEBB
    size -= int(wire.CRC_SIZE)
    return size if is_intact and not flip and size >= int(wire.HEADER_SIZE) else 0
