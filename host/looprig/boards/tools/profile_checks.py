"""Checks that a pin profile fits a Pico, and says what to give up if it does not."""

import re
from collections.abc import Callable, Iterator

from looprig.boards.tools.profile_file import ProfileFile
from looprig.errors import choices
from looprig.experiment.validation import PlaceError

_ADC_PINS = (26, 27, 28)
_RESERVED_PINS = {
    23: "controls the power supply",
    24: "senses USB power",
    25: "drives the LED",
    29: "measures the supply",
}
_MOST_INPUTS = _MOST_OUTPUTS = 16
_MOST_SAMPLES_PER_S = 5000
# State machine 0 stamps the inputs, 1 is the alarm, and 4 counts an encoder if there is one.
_PULSE_MACHINES = (4, 5, 6, 7, 2, 3)
_DESCRIPTION_ROOM = 1008  # bytes in a frame
_DESCRIPTION_FIXED = 330  # with the longest name of a profile
_CALIBRATION_SIZE = 40  # beside the valve's name


def pulse_machines(file: ProfileFile) -> dict[str, int]:
    """The state machine of each output that has one: the valves, and then the plain pins."""
    plain = [name for name, output in file.outputs.items() if not (output.pins or output.pwm_hz)]
    machines = _PULSE_MACHINES[bool(file.encoders) :]
    return dict(zip(dict.fromkeys([*file.valves, *plain]), machines, strict=False))


def check_profile(file: ProfileFile) -> None:
    """Raises PlaceError."""
    _check_counts(file)
    check_pins(file, "GP", _refusal)
    check_names(file)
    _check_outputs(file)
    _check_channels(file)
    _check_encoder(file)
    if (excess := _description_size(file) - _DESCRIPTION_ROOM) > 0:
        cure = "shorten the names by that much in all, or give up some outputs"
        raise PlaceError(
            "outputs", f"the board's description is {excess} characters too long; {cure}"
        )


def _pins(file: ProfileFile) -> Iterator[tuple[str, int]]:
    yield from ((f"buttons[{number}]", pin) for number, pin in enumerate(file.buttons))
    if file.stick:
        yield from (("stick.x", file.stick.x), ("stick.y", file.stick.y))
    yield from ((f"inputs.{name}.pin", row.pin) for name, row in file.inputs.items())
    yield from ((f"channels.{name}.pin", row.pin) for name, row in file.channels.items())
    for name, row in file.encoders.items():
        yield from ((f"encoders.{name}.pins", pin) for pin in row.pins)
    for name, row in file.outputs.items():
        yield from (
            (f"outputs.{name}.{'pins' if row.pins else 'pin'}", pin) for pin in row.all_pins
        )


def _check_counts(file: ProfileFile) -> None:
    if len(file.buttons) + len(file.inputs) + len(file.thresholds) > _MOST_INPUTS:
        raise PlaceError("buttons", f"a board has at most {_MOST_INPUTS} inputs; remove some")
    if (count := len(file.outputs)) > _MOST_OUTPUTS:
        raise PlaceError(
            "outputs", f"a board has at most {_MOST_OUTPUTS}, not {count}; remove some"
        )
    if len(file.encoders) > 1:
        raise PlaceError("encoders", "a board has one at most; put the others on other boards")


def check_pins(file: ProfileFile, label: str, refusal: Callable[[str, int], str | None]) -> None:
    """`refusal` says what is wrong with a pin in a place. `label` goes before a pin's number."""
    users: dict[int, str] = {}
    for place, pin in _pins(file):
        if problem := refusal(place, pin):
            raise PlaceError(place, problem)
        if pin in users:
            raise PlaceError(place, f"{label}{pin} is already {users[pin]}; use another")
        users[pin] = place
    if not users:
        raise PlaceError("buttons", "the profile uses no pin; add buttons, a stick or outputs")


def _refusal(place: str, pin: int) -> str | None:
    if place.startswith(("stick", "channels")) and pin not in _ADC_PINS:
        return f"GP{pin} has no ADC; use 26, 27 or 28"
    if pin in _RESERVED_PINS:
        return f"GP{pin} is reserved: it {_RESERVED_PINS[pin]}; use another"
    if not 0 <= pin <= _ADC_PINS[-1]:
        return f"there is no GP{pin}; use the GP number, not the leg's"
    return None


def check_names(file: ProfileFile) -> None:
    """Raises PlaceError for one that stands twice, or is a button's or the stick's."""
    taken: set[str] = set()
    for table in ("inputs", "outputs", "channels", "thresholds", "encoders"):
        for name in getattr(file, table):
            if name in taken or re.fullmatch(r"button\d+|x|y|stick", name):
                raise PlaceError(f"{table}.{name}", "that name is taken; choose another")
            taken.add(name)


def _check_outputs(file: ProfileFile) -> None:
    for name, row in file.outputs.items():
        if row.pins and row.pins != list(range(row.pins[0], row.pins[0] + len(row.pins))):
            problem = "a code's pins must follow each other, from its lowest bit upwards"
            raise PlaceError(f"outputs.{name}", problem)
    for name in file.valves:
        if file.outputs[name].pins or file.outputs[name].pwm_hz:
            raise PlaceError(f"outputs.{name}", "a valve has one pin, and no pwm_hz")
    if untimed := [name for name in file.valves if name not in pulse_machines(file)]:
        count = len(file.valves) - len(untimed)
        cure = f"give up {' and '.join(untimed)}"
        cure += ", or the encoder" if file.encoders and len(untimed) == 1 else ""
        problem = f"each valve needs one of the chip's state machines, and {count} are free"
        raise PlaceError("outputs", f"{problem}; {cure}")
    dimmed = [
        (name, output.pin or 0, output.pwm_hz)
        for name, output in file.outputs.items()
        if output.pwm_hz
    ]
    for place, (name, pin, hz) in enumerate(dimmed):
        for other, other_pin, other_hz in dimmed[:place]:
            if pin % 16 == other_pin % 16:
                raise PlaceError(
                    f"outputs.{name}", f"it shares its PWM with {other}; use another pin"
                )
            if pin % 16 // 2 == other_pin % 16 // 2 and hz != other_hz:
                cure = f"give it the pwm_hz of {other}, or use another pin"
                raise PlaceError(
                    f"outputs.{name}", f"it shares its PWM's rate with {other}; {cure}"
                )


def _check_channels(file: ProfileFile) -> None:
    if file.stick and file.channels:
        cure = "give up one, or make channels of the stick's axes"
        raise PlaceError("channels", f"the ADC serves either a stick or channels; {cure}")
    if (rate := len(file.channels) * file.channel_hz) > _MOST_SAMPLES_PER_S:
        cure = f"lower it to {_MOST_SAMPLES_PER_S // len(file.channels)}, or give up a channel"
        problem = f"that is {rate} samples a second, and a board takes {_MOST_SAMPLES_PER_S}"
        raise PlaceError("channel_hz", f"{problem}; {cure}")
    for name, row in file.thresholds.items():
        if (channel := file.channels.get(row.channel)) is None:
            cure = choices(row.channel, file.channels) if file.channels else "add it"
            raise PlaceError(f"thresholds.{name}.channel", f"no channel {row.channel!r}; {cure}")
        low, high = sorted((channel.low, channel.high))
        if not (low < row.on < high and low < row.off < high):
            raise PlaceError(
                f"thresholds.{name}", f"on and off must lie between {low:g} and {high:g}"
            )
        if abs(row.on - row.off) < (least := (high - low) / 1000):
            cure = f"put them at least {least:.2g} apart, or noise would make edges"
            raise PlaceError(f"thresholds.{name}", f"on and off are too close; {cure}")


def _check_encoder(file: ProfileFile) -> None:
    """The inputs' state machine watches every pin from the lowest of them to the highest."""
    inputs = [*file.buttons, *(row.pin for row in file.inputs.values())]
    for name, row in file.encoders.items():
        if inputs and min(inputs) < row.pins[0] < max(inputs):
            cure = f"use pins below GP{min(inputs)} or above GP{max(inputs)}"
            raise PlaceError(f"encoders.{name}.pins", f"they lie between two inputs; {cure}")


def _description_size(file: ProfileFile) -> int:
    """At most, with a calibration for each valve and for the stick."""
    names = [*file.inputs, *file.thresholds, *file.outputs, *file.channels, *file.encoders]
    size = _DESCRIPTION_FIXED + sum(len(name) + 3 for name in names) + 11 * len(file.buttons)
    size += sum(
        len(f"{round(output.longest_ms * 1000)},{output.duty},[],16,")
        for output in file.outputs.values()
    )
    size += 27 * min(len(file.outputs), 4) + 90 * bool(file.stick)
    size += sum(len(name) + _CALIBRATION_SIZE for name in file.valves)
    size += sum(
        len(f"{channel.unit!a}{channel.low}{channel.high}") + 20
        for channel in file.channels.values()
    )
    return size + sum(
        len(f"{encoder.unit!a}{encoder.per_count}") + 20 for encoder in file.encoders.values()
    )
