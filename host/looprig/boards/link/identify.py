"""Talks to a board outside any session: asks who it is, and gives it calibrations to keep."""

import json
import time
from typing import Any, NamedTuple

import serial

from looprig.boards.link.discovery import remember
from looprig.boards.link.transport import (
    ANSWER_S,
    BAUD_RATES,
    RESTART_S,
    OpenPort,
    open_port,
    try_next_baud,
)
from looprig.core.frames import Decoder
from looprig.errors import InputError
from looprig.wire.codec import ProtocolError, decode, encode
from looprig.wire.description import Description
from looprig.wire.messages import Hello, Identity, Stop, Store

SOFT_RESET = b"\x04"


class Answer(NamedTuple):
    """Who a board says it is, and the baud rate at which it answered."""

    boot: int
    description: Description
    baud: int


def identify(
    name: str, patience_s: float = RESTART_S, heard: bytearray | None = None
) -> Description | None:
    """Changes nothing on the board. None if nothing answers; `heard` gets all that came."""
    with open_port(name) as port:
        answer = greet(port, patience_s, heard)
    if answer:
        remember(name, answer.description)
    return answer and answer.description


def restart(name: str, patience_s: float, heard: bytearray) -> Description | None:
    """Starts main.py from MicroPython's prompt, and asks who it is.

    Opening a port discards what waits in it, so the port opens first: no traceback is lost.
    """
    with open_port(name) as port:
        port.write(SOFT_RESET)
        answer = greet(port, patience_s, heard)
    return answer and answer.description


def store_calibration(name: str, key: str, value: dict[str, Any]) -> None:
    """Has the board keep a calibration. Raises InputError unless it confirms that."""
    text, kept = json.dumps({key: value}, separators=(",", ":")).encode(), None
    with open_port(name) as port:
        if answer := greet(port):
            request = encode(Stop(), answer.boot) + encode(Store(text), answer.boot)
            kept = _ask(port, request, RESTART_S, settled_baud=answer.baud)
    if kept is None or not _is_close(kept.description.calibration, json.loads(text)):
        raise InputError(f"the board on {name} did not keep the calibration; deploy it again")


def greet(
    port: OpenPort, patience_s: float = RESTART_S, heard: bytearray | None = None
) -> Answer | None:
    """Tries each baud rate in turn on a newly opened port, and stays at the right one."""
    return _ask(port, encode(Hello()), patience_s, heard)


def _is_close(kept: object, given: object) -> bool:
    """A Pico's floats have single precision."""
    if isinstance(kept, dict) and isinstance(given, dict):
        return all(_is_close(kept.get(key), value) for key, value in given.items())
    if isinstance(kept, float) and isinstance(given, float):
        return abs(kept - given) <= 1e-5 * abs(given)
    return kept == given


def _ask(
    port: OpenPort,
    question: bytes,
    patience_s: float,
    heard: bytearray | None = None,
    settled_baud: int | None = None,
) -> Answer | None:
    """Asks until an identity answers: at each baud rate in turn, unless that is settled."""
    decoder, give_up = Decoder(), time.monotonic() + patience_s
    baud = settled_baud or BAUD_RATES[0]
    try:
        while (asked := time.monotonic()) < give_up:
            port.write(question)
            while time.monotonic() < asked + ANSWER_S:
                data = port.read(max(1, port.in_waiting))
                if heard is not None:
                    heard += data
                for decoded in map(decode, decoder.feed(data)):
                    if decoded and isinstance(decoded[2], Identity):
                        return Answer(decoded[0], Description.parse(decoded[2].description), baud)
            if not settled_baud:
                baud = try_next_baud(port, baud)
    except serial.SerialTimeoutException:
        pass  # nothing there reads
    except (ProtocolError, OSError) as error:
        raise InputError(f"the board on {port.name} cannot be used: {error}") from None
    return None
