"""Talks to a board outside any session: asks who it is, and gives it calibrations to keep."""

import json
import time
from typing import Any

import serial

from looprig.boards.link.transport import OpenPort, open_port
from looprig.core.frames import Decoder
from looprig.errors import InputError
from looprig.wire.codec import ProtocolError, decode, encode
from looprig.wire.description import Description
from looprig.wire.messages import Hello, Identity, Stop, Store

SOFT_RESET = b"\x04"
_REPEAT_S = 0.5
_PATIENCE_S = 3  # covers a board that resets when its port opens


def identify(
    name: str, patience_s: float = _PATIENCE_S, heard: bytearray | None = None
) -> Description | None:
    """Changes nothing on the board. None if nothing answers; `heard` gets all that came."""
    with open_port(name) as port:
        answer = _ask(port, encode(Hello()), patience_s, heard)
    return answer and answer[1]


def restart(name: str, patience_s: float, heard: bytearray) -> Description | None:
    """Starts main.py from MicroPython's prompt, and asks who it is.

    Opening a port discards what waits in it, so the port opens first: no traceback is lost.
    """
    with open_port(name) as port:
        port.write(SOFT_RESET)
        answer = _ask(port, encode(Hello()), patience_s, heard)
    return answer and answer[1]


def store_calibration(name: str, key: str, value: dict[str, Any]) -> None:
    text = json.dumps({key: value}, separators=(",", ":")).encode()
    with open_port(name) as port:
        if answer := _ask(port, encode(Hello()), _PATIENCE_S):
            boot = answer[0]
            answer = _ask(port, encode(Stop(), boot) + encode(Store(text), boot), _PATIENCE_S)
    if answer is None or not _is_close(answer[1].calibration, json.loads(text)):
        raise InputError(f"the board on {name} did not keep the calibration; deploy it again")


def _is_close(kept: object, given: object) -> bool:
    """A Pico's floats have single precision."""
    if isinstance(kept, dict) and isinstance(given, dict):
        return all(_is_close(kept.get(key), value) for key, value in given.items())
    if isinstance(kept, float) and isinstance(given, float):
        return abs(kept - given) <= 1e-5 * abs(given)
    return kept == given


def _ask(
    port: OpenPort, question: bytes, patience_s: float, heard: bytearray | None = None
) -> tuple[int, Description] | None:
    """Repeats the question until an identity answers it. Returns the boot and the description."""
    decoder, give_up = Decoder(), time.monotonic() + patience_s
    try:
        while (asked := time.monotonic()) < give_up:
            port.write(question)
            while time.monotonic() < asked + _REPEAT_S:
                data = port.read(max(1, port.in_waiting))
                if heard is not None:
                    heard += data
                for decoded in map(decode, decoder.feed(data)):
                    if decoded and isinstance(decoded[2], Identity):
                        return decoded[0], Description.parse(decoded[2].description)
    except serial.SerialTimeoutException:
        pass  # nothing there reads
    except (ProtocolError, OSError) as error:
        raise InputError(f"the board on {port.name} cannot be used: {error}") from None
    return None
