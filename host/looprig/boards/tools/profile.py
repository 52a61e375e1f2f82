"""Pin profiles: which pin of a board does what, and the form in which a Pico takes that."""

import re
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any, Self

from looprig.boards.arduino.pins import check_for_arduino, in_arduino_terms
from looprig.boards.tools.profile_checks import check_profile, pulse_machines
from looprig.boards.tools.profile_file import InputTable, ProfileFile
from looprig.errors import InputError, choices
from looprig.experiment.toml import read_toml
from looprig.experiment.validation import PlaceError, validate

FIRMWARE = Path(str(files("looprig.firmware")))
_RECORD_US, _MOST_WORDS = 4000, 20  # of a record of scans
_DIMMED_BITS = 16


def arduino_profiles() -> dict[str, Path]:
    """Those that come with looprig."""
    return {path.stem: path for path in sorted(FIRMWARE.glob("arduino/extras/*.toml"))}


def shipped_profiles() -> dict[str, Path]:
    """Those for a Pico."""
    return {path.stem: path for path in sorted(FIRMWARE.glob("profiles/*.toml"))}


@dataclass(frozen=True)
class Profile:
    """A pin profile that has been checked, with its name."""

    name: str
    file: ProfileFile

    @classmethod
    def find(cls, name_or_path: str) -> Self:
        """Reads a shipped profile by its name, or the user's own by its path."""
        shipped = shipped_profiles() | arduino_profiles()
        path = shipped.get(name_or_path, Path(name_or_path))
        if not path.suffix and not path.is_file():
            raise InputError(f"no profile {name_or_path!r}; {choices(name_or_path, shipped)}")
        try:
            file = validate(ProfileFile, in_arduino_terms(read_toml(path)))
            (check_profile if file.board == "pico" else check_for_arduino)(file)
        except PlaceError as error:
            raise InputError(f"{path}: {error}") from None
        return cls(re.sub(r"[^\w-]", "_", path.stem, flags=re.ASCII)[:24], file)

    @classmethod
    def from_firmware(cls, settings: dict[str, Any]) -> Self:
        """The profile that a board keeps. One from 0.1.0 has only the firmware's own form of it."""
        file = validate(ProfileFile, settings.get("file") or _file_of(settings))
        check_profile(file)
        return cls(settings["name"], file)

    def for_firmware(self, build: str = "") -> dict[str, Any]:
        """What rigfw.board.Board takes."""
        if (file := self.file).board != "pico":
            raise InputError(f"the profile {self.name} is for an Arduino; here it takes a Pico's")
        return {
            "name": self.name,
            "build": build,
            "capture": file.capture,
            "calibration_file": "looprig-calibration.json",
            "inputs": _inputs(file),
            "stick": file.stick and file.stick.model_dump(),
            "outputs": _outputs(file),
            "channels": _channels(file),
            "thresholds": _thresholds(file),
            "encoder": _encoder(file),
            "file": file.model_dump(exclude_defaults=True),
        }


def _inputs(file: ProfileFile) -> list[dict[str, Any]]:
    of_buttons = file.model_dump(include=set(InputTable.model_fields))
    buttons = {
        f"button{n}": InputTable(pin=pin, **of_buttons) for n, pin in enumerate(file.buttons)
    }
    return [
        {
            "name": name,
            "pin": row.pin,
            "active": int(row.active == "high"),
            "quiet_us": round(row.debounce_ms * 1000),
            "min_width_us": row.min_width_us,
            "most_edges_per_s": row.most_edges_per_s,
        }
        for name, row in (buttons | file.inputs).items()
    ]


def _outputs(file: ProfileFile) -> list[dict[str, Any]]:
    """An output without a state machine has the `machine` 0."""
    return [
        {
            "name": name,
            "pins": row.all_pins,
            "active": int(row.active == "high"),
            "longest_us": round(row.longest_ms * 1000),
            "duty_percent": int(row.duty * 100 + 1e-6),
            "valve": int(name in file.valves),
            "bits": _DIMMED_BITS if row.pwm_hz else len(row.all_pins),
            "pwm_hz": row.pwm_hz,
            "machine": pulse_machines(file).get(name, 0),
        }
        for name, row in file.outputs.items()
    ]


def _channels(file: ProfileFile) -> dict[str, Any] | None:
    """In the order of their pins, which is the ADC's."""
    if not file.channels:
        return None
    rows = [{"name": name, **row.model_dump()} for name, row in file.channels.items()]
    period_us = round(1e6 / file.channel_hz)
    scans = max(1, min(_RECORD_US // period_us, _MOST_WORDS // len(rows)))
    scans += len(rows) * scans < 2  # a record has two words at least
    return {
        "rows": sorted(rows, key=lambda row: row["pin"]),
        "period_us": period_us,
        "scans": scans,
    }


def _thresholds(file: ProfileFile) -> list[dict[str, Any]]:
    order = sorted(file.channels, key=lambda name: file.channels[name].pin)
    rows: list[dict[str, Any]] = []
    for name, row in file.thresholds.items():
        low, high = file.channels[row.channel].low, file.channels[row.channel].high
        on, off = (round(65535 * (value - low) / (high - low)) for value in (row.on, row.off))
        place, quiet_us = order.index(row.channel), round(row.debounce_ms * 1000)
        rows.append({"name": name, "channel": place, "on": on, "off": off, "quiet_us": quiet_us})
    return rows


def _encoder(file: ProfileFile) -> dict[str, Any] | None:
    for name, row in file.encoders.items():
        counting = {"unit": row.unit, "per_count": row.per_count, "period_us": 1_000_000 // row.hz}
        return {"name": name, "pin": row.pins[0], **counting}
    return None


def _file_of(settings: dict[str, Any]) -> dict[str, Any]:
    """What that firmware did not have gets its default."""
    inputs = {
        row["name"]: _wiring_of(row) | {"debounce_ms": row["quiet_us"] / 1000}
        for row in settings["inputs"]
    }
    buttons = [inputs.pop(name) for name in list(inputs) if re.fullmatch(r"button\d+", name)]
    of_buttons = {key: value for row in buttons for key, value in row.items() if key != "pin"}
    outputs = {
        row["name"]: _wiring_of(row)
        | {"longest_ms": row["longest_us"] / 1000, "duty": row["duty_percent"] / 100}
        for row in settings["outputs"]
    }
    return of_buttons | {
        "buttons": [row["pin"] for row in buttons],
        "capture": settings["capture"],
        "stick": settings["stick"],
        "inputs": inputs,
        "outputs": outputs,
    }


def _wiring_of(row: dict[str, Any]) -> dict[str, Any]:
    return {"pin": row["pin"], "active": "high" if row["active"] else "low"}
