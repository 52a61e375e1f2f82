"""Frames of the serial protocol: found in a byte stream, and sealed for one."""

from io import BytesIO

from looprig.core._native import ffi, lib

_PIECE_SIZE = 4096
_BYTES = ffi.typeof("uint8_t[]")
_MOST_FRAMING = 2 * lib.LR_CRC_SIZE + 2


class Decoder:
    """Takes bytes in pieces of any size, and gives the bodies of the frames that are intact."""

    def __init__(self) -> None:
        self._decoder = ffi.new("lr_decoder *")
        self._bodies = ffi.new("uint8_t[]", _PIECE_SIZE + lib.LR_MAX_FRAME_SIZE)
        self._sizes = ffi.new("uint32_t[]", _PIECE_SIZE // lib.LR_HEADER_SIZE + 1)
        self._view = ffi.buffer(self._bodies)

    @property
    def dropped(self) -> int:
        """How many damaged frames it has met."""
        return self._decoder.dropped

    def feed(self, data: bytes) -> list[bytes]:
        """Returns the bodies of the intact frames that these bytes complete."""
        if len(data) > _PIECE_SIZE:
            pieces = (data[at : at + _PIECE_SIZE] for at in range(0, len(data), _PIECE_SIZE))
            return [body for piece in pieces for body in self.feed(piece)]
        count = lib.lr_decode(self._decoder, data, len(data), self._bodies, self._sizes)
        if count < 2:
            return [self._view[: self._sizes[0]]] if count else []
        return list(map(BytesIO(self._view).read, ffi.unpack(self._sizes, count)))


def seal(body: bytes) -> bytes:
    """A frame as it goes on the wire: the body and its CRC, escaped, between delimiters."""
    out = ffi.new(_BYTES, 2 * len(body) + _MOST_FRAMING)
    return ffi.buffer(out, lib.lr_seal(body, len(body), out))[:]
