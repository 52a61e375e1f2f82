"""The parts of a scene that give answers. On a page they are the browser's own controls.

Each is placed by its centre. In a column, it needs no place and no width.
"""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Literal

from looprig.engine.values import is_text

MOST_OPTIONS, LONGEST_TEXT, LONGEST_NAME = 50, 2000, 64

Value = bool | int | float | str


@dataclass(frozen=True, slots=True)
class Choice:
    """A button for each of `options`. The answer is the option.

    `caption` stands above the buttons, and a screen reader says it. `labels` are shown in place of
    the options. The option that is `value` is marked.
    """

    name: str
    x: float = 0
    y: float = 0
    width: float = 0
    options: Sequence[Value] = ()
    caption: str = ""
    labels: Sequence[str] = ()
    value: Value | None = None
    shape: Literal["choice"] = "choice"

    def __post_init__(self) -> None:
        _check_name(self.name)
        options = tuple(
            getattr(option, "tolist", lambda plain=option: plain)() for option in self.options
        )
        if isinstance(self.options, str) or not 0 < len(options) <= MOST_OPTIONS:
            raise ValueError(
                f"the Choice {self.name!r} needs a list of 1 to {MOST_OPTIONS} options"
            )
        if not all(map(is_value, options)):
            raise ValueError(f"the options of {self.name!r} must be text, numbers or truth values")
        if self.labels and len(self.labels) != len(options):
            raise ValueError(f"the Choice {self.name!r} needs a label for each option, or none")
        object.__setattr__(self, "options", options)
        object.__setattr__(self, "labels", tuple(map(str, self.labels or options)))

    def _accepted(self, value: Value) -> Value | None:
        return next((option for option in self.options if option == value), None)


@dataclass(frozen=True, slots=True)
class Slider:
    """A number from `low` to `high`, which a button confirms.

    By default `step` is 1 between two integers, and else a hundredth of the range. `ends` are
    shown in place of the two numbers. Without a `value` to begin at, it has no handle until it is
    touched, so that nothing anchors the answer.
    """

    name: str
    x: float = 0
    y: float = 0
    width: float = 0
    low: float = 0
    high: float = 100
    step: float = 0
    caption: str = ""
    ends: Sequence[str] = ()
    value: float | None = None
    shape: Literal["slider"] = "slider"

    def __post_init__(self) -> None:
        _check_name(self.name)
        low, high, step = (
            int(number) if isinstance(number, Integral) else float(number)
            for number in (self.low, self.high, self.step)
        )
        if not (math.isfinite(high - low + step) and low <= high and step >= 0):
            raise ValueError(f"the Slider {self.name!r} cannot go from {low} to {high} by {step}")
        if len(self.ends) not in (0, 2):
            raise ValueError(f"the Slider {self.name!r} needs two ends, or none")
        is_whole = isinstance(high - low, int) or low == high
        step = step or (1 if is_whole else round((high - low) / 100, 12))
        for name, value in {"low": low, "high": high, "step": step}.items():
            object.__setattr__(self, name, value)
        object.__setattr__(self, "ends", tuple(self.ends))

    def _accepted(self, value: Value) -> Value | None:
        if isinstance(value, str | bool):
            return None
        nearest = fitted(self, value)
        return nearest if abs(float(nearest) - value) <= 1e-6 * self.step else None


@dataclass(frozen=True, slots=True)
class TextBox:
    """Text of 1 to `longest` characters, up to 2,000. With one line, Enter sends it."""

    name: str
    x: float = 0
    y: float = 0
    width: float = 0
    caption: str = ""
    longest: int = 500
    lines: int = 1
    shape: Literal["textbox"] = "textbox"

    def __post_init__(self) -> None:
        _check_name(self.name)
        if not 0 < self.longest <= LONGEST_TEXT:
            raise ValueError(f"the TextBox {self.name!r} can take 1 to {LONGEST_TEXT} characters")

    def _accepted(self, value: Value) -> Value | None:
        if not (isinstance(value, str) and value.strip() and len(value) <= self.longest):
            return None
        is_plain = all(
            unicodedata.category(character) != "Cc" or character in "\n\t" for character in value
        )
        return value if is_plain else None


Control = Choice | Slider | TextBox


def accepted(control: Control | None, value: Value) -> Value | None:
    """The value as the task gets it. None if this control could not have given it."""
    return control._accepted(value) if control and is_value(value) else None


def fitted(control: Control | None, value: Value) -> Value:
    """For a slider, its step that is nearest to the value. Any other value stays as it is."""
    if not isinstance(control, Slider) or isinstance(value, str | bool):
        return value
    last = math.floor((control.high - control.low) / control.step + 1e-9)
    steps = round((min(max(value, control.low), control.high) - control.low) / control.step)
    return round(control.low + min(steps, last) * control.step, 12)


def is_value(value: object) -> bool:
    """Whether a page and a record can both hold it exactly."""
    return is_text(value) or (isinstance(value, int | float) and abs(value) <= 2**53)


def _check_name(name: object) -> None:
    if not (isinstance(name, str) and is_text(name) and 0 < len(name) <= LONGEST_NAME):
        raise ValueError(
            f"a control begins with a name of 1 to {LONGEST_NAME} characters: {name!r}"
        )
