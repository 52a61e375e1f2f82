"""Checks that a pin profile fits an Uno or a Leonardo, as its sketch would when it starts."""

import re
from functools import partial
from typing import Any

from looprig.boards.tools.profile_checks import check_names, check_pins
from looprig.boards.tools.profile_file import ProfileFile
from looprig.experiment.validation import PlaceError

FIRST_ANALOG_PIN = {"uno": 14, "leonardo": 18}
_ANALOG_PINS, _SUPPLY_V, _LED = 6, 5.0, 13
_RESERVED = {
    "uno": {0: "is the serial port's", 1: "is the serial port's"},
    "leonardo": {17: "is an LED's"},
}
_PIN_KEYS = ("buttons", "pin", "pins", "x", "y")
# The limits and the sizes of device/arduino/src/avr/sketch.c.
_MOST_INPUTS, _MOST_OUTPUTS, _MOST_CHANNELS, _MOST_HZ = 16, 8, 3, 1000
_MOST_EDGES_PER_S = 65_535
_ROOM, _INPUT_SIZE, _OUTPUT_SIZE, _CHANNEL_SIZE = 480, 30, 42, 14


def in_arduino_terms(document: dict[str, Any]) -> dict[str, Any]:
    """An Arduino's profile may call pins "A0" to "A5", and its channels reach 5 V."""
    first = FIRST_ANALOG_PIN.get(board := str(document.get("board", "pico")))
    if first is None and board != "pico":
        return document  # which is refused for that

    def numbered(key: str, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: numbered(name, member) for name, member in value.items()}
        if isinstance(value, list):
            return [numbered(key, member) for member in value]
        if not (found := key in _PIN_KEYS and re.fullmatch(r"[Aa](\d\d?)", str(value))):
            return value
        if first is None:
            raise PlaceError(
                "board", f'{value} is an Arduino\'s pin; add board = "uno" or "leonardo"'
            )
        if int(found[1]) >= _ANALOG_PINS:
            raise PlaceError(key, f'there is no {value}; use "A0" to "A5"')
        return first + int(found[1])

    document = numbered("", document)
    if first is None:
        return document
    channels = document.get("channels")
    for channel in channels.values() if isinstance(channels, dict) else ():
        if isinstance(channel, dict):
            channel.setdefault("high", _SUPPLY_V)
    return document


def check_for_arduino(file: ProfileFile) -> None:
    """Raises PlaceError."""
    dimmed = [f"outputs.{name}.pwm_hz" for name, row in file.outputs.items() if row.pwm_hz]
    for place in [*dimmed, *(key for key in ("thresholds", "encoders") if getattr(file, key))]:
        raise PlaceError(place, "an Arduino does not have this; remove it, or use a Pico")
    check_pins(file, "pin ", partial(_refusal, file.board))
    check_names(file)
    _check_counts(file)
    for name in file.valves:
        if file.outputs[name].pins:
            raise PlaceError(f"outputs.{name}", "a valve has one pin")
    for name, row in file.channels.items():
        if re.search(r'["\\\x00-\x1f\x7f]', row.unit) or len(row.unit.encode()) > 16:
            raise PlaceError(f"channels.{name}.unit", "must be short, and have no quotes")


def _refusal(board: str, place: str, pin: int) -> str | None:
    analog = range(FIRST_ANALOG_PIN[board], FIRST_ANALOG_PIN[board] + _ANALOG_PINS)
    if place.startswith(("stick", "channels")) and pin not in analog:
        return f'pin {pin} has no ADC; use "A0" to "A5"'
    if pin in _RESERVED[board]:
        return f"pin {pin} {_RESERVED[board][pin]}; use another"
    if pin == _LED:
        return f"the bootloader flashes pin {pin} at each reset; use another"
    if not 0 <= pin < analog.stop:
        return f"the board has no pin {pin}"
    return None


def _check_counts(file: ProfileFile) -> None:
    inputs, outputs = len(file.buttons) + len(file.inputs), len(file.outputs)
    edges_per_s = [row.most_edges_per_s for row in (file, *file.inputs.values())]
    for place, count, most in (
        ("buttons", inputs, _MOST_INPUTS),
        ("outputs", outputs, _MOST_OUTPUTS),
        ("channels", len(file.channels), _MOST_CHANNELS),
        ("channel_hz", file.channel_hz, _MOST_HZ),
        ("most_edges_per_s", max(edges_per_s), _MOST_EDGES_PER_S),
    ):
        if count > most:
            raise PlaceError(place, f"an Arduino takes {most} at most, not {count}")
    if file.stick and file.channels:
        raise PlaceError("channels", "the ADC serves either a stick or channels; give up one")
    size = inputs * _INPUT_SIZE + outputs * _OUTPUT_SIZE + len(file.channels) * _CHANNEL_SIZE
    if size > _ROOM:
        sizes = f"an input takes {_INPUT_SIZE}, an output {_OUTPUT_SIZE}, a channel {_CHANNEL_SIZE}"
        raise PlaceError(
            "outputs", f"all this needs {size} bytes of {_ROOM} ({sizes}); remove some"
        )
