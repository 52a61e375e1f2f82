"""Times the C frame decoder against the plain Python that one would write instead."""

import zlib
from collections.abc import Callable
from statistics import median

from looprig.core.frames import Decoder
from looprig.system.clock import now_ns
from looprig.wire.codec import encode
from looprig.wire.messages import (
    CRC_SIZE,
    DELIMITER,
    ESCAPE,
    ESCAPE_FLIP,
    HEADER_SIZE,
    Event,
    Events,
    Sample,
    Samples,
)

_READ_SIZE = 4096


class PlainDecoder:
    """A byte at a time, with the CRC from zlib."""

    def __init__(self) -> None:
        self._frame = bytearray()
        self._is_escaped = False

    def feed(self, data: bytes) -> list[bytes]:
        """Returns the bodies of the intact frames that these bytes complete."""
        bodies, frame, is_escaped = list[bytes](), self._frame, self._is_escaped
        for byte in data:
            if byte == DELIMITER:
                if len(frame) >= HEADER_SIZE + CRC_SIZE and not is_escaped:
                    body = bytes(frame[:-CRC_SIZE])
                    if zlib.crc32(body) == int.from_bytes(frame[-CRC_SIZE:], "little"):
                        bodies.append(body)
                frame.clear()
            elif byte != ESCAPE:
                frame.append(byte ^ ESCAPE_FLIP if is_escaped else byte)
            is_escaped = byte == ESCAPE
        self._is_escaped = is_escaped
        return bodies


def decoder_speedup(rounds: int = 5) -> float:
    """On what a board sends with a stick at 1 kHz and 250 edges a second."""
    stream = b""
    for n in range(2000):
        block = b"".join(Sample(4000 * n + 1000 * i, 31 * n, 17 * n).pack() for i in range(4))
        stream += encode(Samples(4 * n, 0, block), 0x12345678, 2 * n)
        stream += encode(
            Events(n, 0, Event(4000 * n, 0, n % 8, n % 2).pack()), 0x12345678, 2 * n + 1
        )
    reads = [stream[at : at + _READ_SIZE] for at in range(0, len(stream), _READ_SIZE)]

    def timed(feed: Callable[[bytes], list[bytes]]) -> tuple[int, list[list[bytes]]]:
        began_ns = now_ns()
        bodies = [feed(data) for data in reads]
        return now_ns() - began_ns, bodies

    ratios: list[float] = []
    for _ in range(rounds):
        (ours_ns, ours), (plain_ns, plain) = timed(Decoder().feed), timed(PlainDecoder().feed)
        if ours != plain:
            raise RuntimeError("the two decoders disagree")
        ratios.append(plain_ns / ours_ns)
    return median(ratios)
