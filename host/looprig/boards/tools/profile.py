"""Pin profiles: which pin of a Pico or a Pico 2 does what, checked before it gets near a board."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field

from looprig.engine.task import Settings
from looprig.errors import InputError, choices
from looprig.experiment.toml import read_toml
from looprig.experiment.validation import PlaceError, validate

FIRMWARE = Path(str(files("looprig.firmware")))
_ADC_PINS = (26, 27, 28)
_RESERVED_PINS = {
    23: "controls the power supply",
    24: "senses USB power",
    25: "drives the LED",
    29: "measures the supply",
}
_MOST_INPUTS = 16
_MOST_OUTPUTS = 4

_Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$", max_length=12)]
_Milliseconds = Annotated[float, Field(ge=0, le=1000)]
_Level = Literal["high", "low"]
_MinWidth = Annotated[int, Field(ge=0, le=1000)]
_EdgeRate = Annotated[int, Field(ge=10, le=125_000)]

_MIN_WIDTH_US = 20
_MOST_EDGES_PER_S = 400  # as many as the default debouncing can let through


class _Stick(Settings):
    x: int
    y: int
    invert_x: bool = False
    invert_y: bool = False


class _Input(Settings):
    pin: int
    active: _Level
    debounce_ms: _Milliseconds = 5
    min_width_us: _MinWidth = _MIN_WIDTH_US
    most_edges_per_s: _EdgeRate = _MOST_EDGES_PER_S


class _Output(Settings):
    """No key has a default: a wrong guess could hold a valve open."""

    pin: int
    active: _Level
    longest_ms: float = Field(ge=0.01, le=5000)  # with the least duty, its rest must fit the ticks
    duty: float = Field(ge=0.01, le=0.9)


class _ProfileFile(Settings):
    buttons: list[int] = Field(default=[])
    active: _Level = "low"
    debounce_ms: _Milliseconds = 5
    min_width_us: _MinWidth = _MIN_WIDTH_US
    most_edges_per_s: _EdgeRate = _MOST_EDGES_PER_S
    capture: Literal["best", "interrupt"] = "best"
    stick: _Stick | None = None
    inputs: dict[_Name, _Input] = Field(default={})
    outputs: dict[_Name, _Output] = Field(default={})


def shipped_profiles() -> dict[str, Path]:
    return {path.stem: path for path in sorted(FIRMWARE.glob("profiles/*.toml"))}


@dataclass(frozen=True)
class Profile:
    name: str
    file: _ProfileFile

    @classmethod
    def find(cls, name_or_path: str) -> Self:
        shipped = shipped_profiles()
        path = shipped.get(name_or_path, Path(name_or_path))
        if not path.suffix and not path.is_file():
            raise InputError(f"no profile {name_or_path!r}; {choices(name_or_path, shipped)}")
        try:
            file = validate(_ProfileFile, read_toml(path))
            _check(file)
        except PlaceError as error:
            raise InputError(f"{path}: {error}") from None
        return cls(re.sub(r"[^\w-]", "_", path.stem, flags=re.ASCII)[:24], file)

    @classmethod
    def from_firmware(cls, settings: dict[str, Any]) -> Self:
        """The profile that a board keeps. What an older firmware did not have gets its default."""
        inputs = {row["name"]: _input_table(row) for row in settings["inputs"]}
        buttons = [inputs.pop(name) for name in list(inputs) if re.fullmatch(r"button\d+", name)]
        of_buttons = {key: value for row in buttons for key, value in row.items() if key != "pin"}
        outputs = {
            row["name"]: _wiring_table(row)
            | {"longest_ms": row["longest_us"] / 1000, "duty": row["duty_percent"] / 100}
            for row in settings["outputs"]
        }
        document = {
            "buttons": [row["pin"] for row in buttons],
            "capture": settings["capture"],
            "stick": settings["stick"],
            "inputs": inputs,
            "outputs": outputs,
        }
        file = validate(_ProfileFile, document | of_buttons)
        _check(file)
        return cls(settings["name"], file)

    def for_firmware(self, build: str = "") -> dict[str, Any]:
        """What rigfw.board.Board takes."""
        file = self.file
        of_buttons = file.model_dump(include=set(_Input.model_fields))
        buttons = {
            f"button{number}": _Input(pin=pin, **of_buttons)
            for number, pin in enumerate(file.buttons)
        }
        inputs = [
            _wiring(name, row)
            | {
                "quiet_us": round(row.debounce_ms * 1000),
                "min_width_us": row.min_width_us,
                "most_edges_per_s": row.most_edges_per_s,
            }
            for name, row in (buttons | file.inputs).items()
        ]
        outputs = [
            _wiring(name, row)
            | {
                "longest_us": round(row.longest_ms * 1000),
                "duty_percent": int(row.duty * 100 + 1e-6),
            }
            for name, row in file.outputs.items()
        ]
        return {
            "name": self.name,
            "build": build,
            "capture": file.capture,
            "calibration_file": "looprig-calibration.json",
            "inputs": inputs,
            "stick": file.stick and file.stick.model_dump(),
            "outputs": outputs,
        }


def _wiring(name: str, row: _Input | _Output) -> dict[str, Any]:
    return {"name": name, "pin": row.pin, "active": int(row.active == "high")}


def _wiring_table(row: dict[str, Any]) -> dict[str, Any]:
    return {"pin": row["pin"], "active": "high" if row["active"] else "low"}


def _input_table(row: dict[str, Any]) -> dict[str, Any]:
    kept = {key: row[key] for key in ("min_width_us", "most_edges_per_s") if key in row}
    return _wiring_table(row) | {"debounce_ms": row["quiet_us"] / 1000} | kept


def _pins(file: _ProfileFile) -> Iterator[tuple[str, int]]:
    yield from ((f"buttons[{number}]", pin) for number, pin in enumerate(file.buttons))
    if file.stick:
        yield from (("stick.x", file.stick.x), ("stick.y", file.stick.y))
    yield from ((f"inputs.{name}.pin", row.pin) for name, row in file.inputs.items())
    yield from ((f"outputs.{name}.pin", row.pin) for name, row in file.outputs.items())


def _check(file: _ProfileFile) -> None:
    users: dict[int, str] = {}
    for place, pin in _pins(file):
        if place.startswith("stick") and pin not in _ADC_PINS:
            raise PlaceError(place, f"GP{pin} has no ADC; use 26, 27 or 28")
        if pin in _RESERVED_PINS:
            raise PlaceError(place, f"GP{pin} is reserved: it {_RESERVED_PINS[pin]}; use another")
        if not 0 <= pin <= _ADC_PINS[-1]:
            raise PlaceError(place, f"there is no GP{pin}; use the GP number, not the leg's")
        if pin in users:
            raise PlaceError(place, f"GP{pin} is already {users[pin]}; use another")
        users[pin] = place
    if not users:
        raise PlaceError("buttons", "the profile uses no pin; add buttons, a stick or outputs")
    if len(file.buttons) + len(file.inputs) > _MOST_INPUTS:
        raise PlaceError("buttons", f"a board has at most {_MOST_INPUTS} inputs; remove some")
    if len(file.outputs) > _MOST_OUTPUTS:
        count = len(file.outputs)
        raise PlaceError(
            "outputs", f"a board has at most {_MOST_OUTPUTS}, not {count}; remove some"
        )
    for table, names in (("inputs", file.inputs), ("outputs", file.outputs)):
        for name in names:
            is_twice = table == "outputs" and name in file.inputs
            if is_twice or re.fullmatch(r"button\d+|x|y|stick", name):
                raise PlaceError(f"{table}.{name}", "that name is taken; choose another")
