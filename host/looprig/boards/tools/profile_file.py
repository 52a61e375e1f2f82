"""The keys of a pin profile, and the values that each one may have."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from looprig.engine.task import Settings

_Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$", max_length=12)]
_Unit = Annotated[str, Field(max_length=8)]
_Quantity = Annotated[float, Field(ge=-1e9, le=1e9)]
_Milliseconds = Annotated[float, Field(ge=0, le=1000)]
_Level = Literal["high", "low"]
_MinWidth = Annotated[int, Field(ge=0, le=1000)]
_EdgeRate = Annotated[int, Field(ge=10, le=125_000)]

_MIN_WIDTH_US = 20
_MOST_EDGES_PER_S = 400  # as many as the default debouncing can let through


class StickTable(Settings):
    """`[stick]`: the two analog pins of a stick."""

    x: int
    y: int
    invert_x: bool = False
    invert_y: bool = False


class InputTable(Settings):
    """A named digital input, such as a photodiode or a beam."""

    pin: int
    active: _Level
    debounce_ms: _Milliseconds = 5
    min_width_us: _MinWidth = _MIN_WIDTH_US
    most_edges_per_s: _EdgeRate = _MOST_EDGES_PER_S


class OutputTable(Settings):
    """No limit has a default: a wrong guess could hold a valve open. `pins` are a code's bits."""

    pin: int | None = None
    pins: Annotated[list[int], Field(min_length=2, max_length=8)] | None = None
    active: _Level
    longest_ms: float = Field(ge=0.01, le=5000)  # with the least duty, its rest must fit the ticks
    duty: float = Field(ge=0.01, le=0.9)
    valve: bool = False
    pwm_hz: Annotated[int, Field(ge=100, le=100_000)] | None = None

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if (self.pin is None) == (self.pins is None):
            raise ValueError("give either pin, or pins for a code")
        if self.pins and self.pwm_hz:
            raise ValueError("a code cannot have pwm_hz")
        return self

    @property
    def all_pins(self) -> list[int]:
        """Its one pin, or the pins of a code."""
        return self.pins or [self.pin or 0]


class ChannelTable(Settings):
    """`low` and `high` are its values at 0 V and at the board's supply."""

    pin: int
    unit: _Unit = "V"
    low: _Quantity = 0
    high: _Quantity = 3.3

    @model_validator(mode="after")
    def _has_a_range(self) -> Self:
        if self.low == self.high:
            raise ValueError("low and high, its values at the two ends, must differ")
        return self


class ThresholdTable(Settings):
    """It goes on when its channel reaches `on`, and off when that is back at `off`."""

    channel: str
    on: _Quantity
    off: _Quantity
    debounce_ms: Annotated[float, Field(ge=2, le=1000)] = 5


class EncoderTable(Settings):
    """`hz` is the most that it reports in a second."""

    pins: Annotated[list[int], Field(min_length=2, max_length=2)]
    unit: _Unit = "counts"
    per_count: _Quantity = 1
    hz: int = Field(default=200, ge=1, le=500)

    @model_validator(mode="after")
    def _can_be_counted(self) -> Self:
        if self.pins[1] != self.pins[0] + 1:
            raise ValueError(
                "its pins must follow each other; to reverse it, make per_count negative"
            )
        if not self.per_count:
            raise ValueError("per_count cannot be 0")
        return self


class ProfileFile(Settings):
    """A whole profile, as it is written."""

    board: Literal["pico", "uno", "leonardo"] = "pico"
    buttons: list[int] = Field(default=[])
    active: _Level = "low"
    debounce_ms: _Milliseconds = 5
    min_width_us: _MinWidth = _MIN_WIDTH_US
    most_edges_per_s: _EdgeRate = _MOST_EDGES_PER_S
    capture: Literal["best", "interrupt"] = "best"
    stick: StickTable | None = None
    inputs: dict[_Name, InputTable] = Field(default={})
    outputs: dict[_Name, OutputTable] = Field(default={})
    channels: dict[_Name, ChannelTable] = Field(default={})
    channel_hz: int = Field(default=1000, ge=100, le=5000)
    thresholds: dict[_Name, ThresholdTable] = Field(default={})
    encoders: dict[_Name, EncoderTable] = Field(default={})

    @property
    def valves(self) -> list[str]:
        """The outputs that say so, or have the word in their name."""
        return [
            name
            for name, output in self.outputs.items()
            if output.valve or "valve" in name.casefold()
        ]
