"""Makes files of NumPy's arrays. It uses only their own methods, so NumPy need not be loaded."""

import io
import wave
from typing import Any

LONGEST_SIDE_PX = 8192


def png_of(array: Any) -> bytes:
    """Raises ValueError, with what is wrong."""
    from PIL import Image

    shape = array.shape
    if not (len(shape) == 2 or (len(shape) == 3 and shape[2] in (3, 4))):
        raise ValueError(f"an Image has rows, columns and perhaps 3 or 4 colours, not {shape}")
    if not all(0 < side <= LONGEST_SIDE_PX for side in shape[:2]):
        raise ValueError(f"an Image can have 1 to {LONGEST_SIDE_PX} pixels a side, not {shape}")
    white = 1 if array.dtype.kind in "fb" else 255
    _require_within(array, 0, white, "an Image")
    file = io.BytesIO()
    pixels = array if array.dtype == "uint8" else (array * (255 / white)).round().astype("uint8")
    Image.fromarray(pixels).save(file, "PNG", compress_level=1)
    return file.getvalue()


def wav_of(array: Any, rate_hz: int) -> bytes:
    """Raises ValueError, with what is wrong."""
    if not array.size or array.ndim == 0 or array.shape[1:] not in ((), (1,), (2,)):
        raise ValueError(f"a Sound has samples, in one or two columns, not {array.shape}")
    if not 8000 <= rate_hz <= 96_000:
        raise ValueError(f"the rate_hz of a Sound is from 8,000 to 96,000, not {rate_hz}")
    _require_within(array, -1, 1, "a Sound")
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((array.size // len(array), 2, int(rate_hz), 0, "NONE", ""))
        sound.writeframes((array * 32767.0).round().astype("int16").tobytes())
    return file.getvalue()


def _require_within(array: Any, low: int, high: int, what: str) -> None:
    least, most = array.min(), array.max()
    if not low - 1e-6 <= least <= most <= high + 1e-6:
        raise ValueError(
            f"{what} of {array.dtype} goes from {low} to {high}, not {least} to {most}"
        )
