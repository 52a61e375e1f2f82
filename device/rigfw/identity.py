"""What the board says of itself, and the calibrations that it keeps in flash."""

import json
import os

import machine

from rigfw import VERSION, wire
from rigfw.link.stream import Stream

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from rigfw.parts import Capture

_ROOM = wire.MAX_FRAME_SIZE - wire.IDENTITY_SIZE - wire.CRC_SIZE
_MOST_STICK_HZ = 1000
_LONGEST_FAULT = 60
_FULL_OUTPUTS = 4  # the others are described more briefly, so that sixteen fit in a frame
_THRESHOLD_ERROR_US = 450  # a conversion's age, and the time between two looks
_REFLEXES = 8


class Identity:
    """The description that IDENTITY carries."""

    def __init__(
        self,
        profile: "dict[str, Any]",
        capture: "Capture",
        streams: "tuple[Stream, Stream]",
        fault: "str | None",
    ) -> None:
        is_virtual = profile["capture"] == "virtual"
        quiet_us = [max(row["quiet_us"], row["min_width_us"]) for row in profile["inputs"]] or [0]
        self.stick_hz = _MOST_STICK_HZ if profile["stick"] else 0
        inputs = [row["name"] for row in profile["inputs"] + profile["thresholds"]]
        self.input_count = len(inputs)
        stamp_error_us = 1 if is_virtual else capture.stamp_error_us
        self._path = profile["calibration_file"]
        self._facts = {
            "id": machine.unique_id().hex(),
            "firmware": "looprig " + VERSION,
            "profile": profile["name"],
            "build": profile["build"],
            "inputs": inputs,
            "debounce_us": max(quiet_us),
            "capture": "virtual" if is_virtual else capture.NAME,
            "stamp_error_us": max(
                stamp_error_us, _THRESHOLD_ERROR_US * bool(profile["thresholds"])
            ),
            "stick_hz": self.stick_hz,
            "outputs": [
                {"name": o["name"], "longest_us": o["longest_us"], "duty": o["duty_percent"] / 100}
                for o in profile["outputs"][:_FULL_OUTPUTS]
            ],
        }
        self._facts.update(_additions(profile))
        self._extras: dict[str, Any] = {
            "least_debounce_us": min(quiet_us),
            "holds": [stream.capacity for stream in streams],
        }
        if not is_virtual:  # whose jumpers join what is active, whatever the levels
            self._extras["active_low"] = [
                _low_bits(profile[kind]) for kind in ("inputs", "outputs")
            ]
        if fault:
            self._extras["restarted"] = fault[:_LONGEST_FAULT]
        try:
            with open(self._path) as file:
                self._calibration = json.load(file)
        except (OSError, ValueError):
            self._calibration = {}
        self.description = self._describe(self._calibration)

    def store(self, text: bytes) -> None:
        """Saves calibrations. Never call it in a session: writing flash stops interrupts."""
        calibration = dict(self._calibration)
        try:
            calibration.update(json.loads(text.decode()).items())
            description = self._describe(calibration)
            if len(description) > _ROOM:
                return
            with open(self._path + ".new", "w") as file:
                json.dump(calibration, file)
            os.rename(self._path + ".new", self._path)
        except (OSError, ValueError, AttributeError):
            return  # the host sees from the identity that nothing was kept
        self._calibration, self.description = calibration, description

    def _describe(self, calibration: "dict[str, Any]") -> bytearray:
        """If not everything fits in a frame, the calibrations matter more than the extras."""
        self._facts["calibration"] = calibration
        whole = _encode(dict(self._facts, **self._extras))
        return whole if len(whole) <= _ROOM else _encode(self._facts)


def _additions(profile: "dict[str, Any]") -> "dict[str, Any]":
    """The keys of sections 8 to 10 of PROTOCOL.md, for what this profile has."""
    outputs, channels, encoder = profile["outputs"], profile["channels"], profile["encoder"]
    facts: dict[str, Any] = {}
    if outputs:
        facts["sets"], facts["reflexes"] = True, _REFLEXES
        facts["valves"] = sum(row["valve"] << index for index, row in enumerate(outputs))
    if any(row["bits"] > 1 for row in outputs):
        facts["bits"] = [row["bits"] for row in outputs]
    if len(outputs) > _FULL_OUTPUTS:
        more = outputs[_FULL_OUTPUTS:]
        facts["more_outputs"] = [
            [o["name"], o["longest_us"], o["duty_percent"] / 100] for o in more
        ]
    if channels:
        facts["channels"] = [[c["name"], c["unit"], c["low"], c["high"]] for c in channels["rows"]]
        facts["scans"] = [channels["period_us"], channels["scans"]]
    if encoder:
        facts["encoder"] = [encoder["name"], encoder["unit"], encoder["per_count"]]
    return facts


def _encode(facts: "dict[str, Any]") -> bytearray:
    return bytearray(json.dumps(facts, separators=(",", ":")).encode())


def _low_bits(rows: "list[dict[str, Any]]") -> int:
    return sum((1 - row["active"]) << index for index, row in enumerate(rows))
