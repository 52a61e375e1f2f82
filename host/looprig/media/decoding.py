"""Decodes a session's pictures and sounds as a page will, to refuse a bad one beforehand."""

import io
import warnings
from collections.abc import Iterable
from xml.etree import ElementTree

import soundfile
from PIL import Image

from looprig.errors import InputError
from looprig.media.arrays import LONGEST_SIDE_PX
from looprig.media.store import Medium

DECODED_MB = 2000
_SVG = "{http://www.w3.org/2000/svg}svg"
_ENCODINGS = ("PCM_", "FLOAT", "ULAW", "ALAW", "MPEG_LAYER_III", "VORBIS", "OPUS")


def check_decoding(media: Iterable[Medium]) -> None:
    """Raises InputError for the first that a page could not use, or could not hold as well."""
    total = 0
    for medium in media:
        try:
            total += _decoded_size(medium, room=DECODED_MB * 1_000_000 - total)
        except (
            OSError,
            ValueError,
            SyntaxError,
            RuntimeError,
            Image.DecompressionBombError,
        ) as error:
            cause = getattr(error, "error_string", "it is damaged, or of another kind")
            cause = str(error) if type(error) is ValueError else cause
            raise InputError(f"{medium.name}: cannot be decoded: {cause}") from None


def _decoded_size(medium: Medium, room: int) -> int:
    """In bytes."""
    file = io.BytesIO(medium.content)
    if medium.media_type == "image/svg+xml":
        if ElementTree.parse(file).getroot().tag != _SVG:
            raise ValueError('it must begin with <svg xmlns="http://www.w3.org/2000/svg" ...>')
        return len(medium.content)
    if medium.media_type.startswith("image/"):
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(file, formats=("PNG", "JPEG")) as image,
        ):
            if max(image.size) > LONGEST_SIDE_PX:
                raise ValueError(f"a side is over the limit of {LONGEST_SIDE_PX} pixels")
            size = _within(4 * image.width * image.height, room)
            image.load()
        return size
    with soundfile.SoundFile(file) as sound:
        if sound.format not in ("WAV", "WAVEX", "MP3", "OGG") or not sound.subtype.startswith(
            _ENCODINGS
        ):
            raise ValueError(f"browsers do not play {sound.format} as {sound.subtype_info}")
        size = _within(4 * sound.frames * sound.channels, room)
        if not sum(map(len, sound.blocks(65536))):
            raise ValueError("it holds no sound")
    return size


def _within(size: int, room: int) -> int:
    if size > room:
        raise ValueError(f"with it, the decoded media are over the limit of {DECODED_MB} MB")
    return size
