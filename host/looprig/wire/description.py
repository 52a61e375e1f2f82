"""What a board says of itself in the handshake."""

from functools import cached_property
from typing import Annotated, Any, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, model_validator

from looprig.core.cursor import Calibration
from looprig.wire.codec import ProtocolError


class OutputLimits(BaseModel):
    """An output's longest pulse, and the share of the time for which it may be active."""

    model_config = ConfigDict(frozen=True)

    name: str
    longest_us: int = Field(gt=0)
    duty: float = Field(gt=0, le=1)


class ValveCalibration(BaseModel):
    """A pulse's width, and the volume that it gives."""

    model_config = ConfigDict(frozen=True)

    width_us: int = Field(gt=0)
    ml: float = Field(gt=0, allow_inf_nan=False)


class Channel(NamedTuple):
    """An analog channel or an encoder. A value is `zero` plus `per_count` for each count."""

    name: str
    unit: str
    zero: float
    per_count: float


_Finite = Annotated[float, Field(allow_inf_nan=False)]
_Positive = Annotated[int, Field(gt=0)]
_STICK = TypeAdapter(Calibration)


class Description(BaseModel):
    """The JSON of IDENTITY. Section 3 of protocol/PROTOCOL.md has its keys."""

    model_config = ConfigDict(frozen=True, extra="allow")

    id: str = Field(pattern=r"^[A-Za-z0-9-]{1,32}$")
    firmware: str
    inputs: tuple[str, ...] = Field(max_length=16)
    debounce_us: int = Field(ge=0)
    capture: str
    stamp_error_us: int = Field(ge=0)
    stick_hz: int = Field(default=0, ge=0)
    outputs: tuple[OutputLimits, ...] = ()
    calibration: dict[str, Any] = Field(default={})
    profile: str | None = None
    build: str | None = None
    least_debounce_us: int | None = Field(default=None, ge=0)
    holds: tuple[int, int] | None = None  # events, and samples
    active_low: tuple[int, int] | None = None  # a bit for each input, and for each output
    restarted: str | None = None
    fault: str | None = None
    sets: bool = False
    reflexes: int = Field(default=0, ge=0)
    valves: int = 0  # a bit for each output
    bits: tuple[Annotated[int, Field(ge=1, le=16)], ...] = ()
    channels: tuple[tuple[str, str, _Finite, _Finite], ...] = ()
    scans: tuple[_Positive, _Positive] | None = None  # their period, and how many a record has
    encoder: tuple[str, str, _Finite] | None = None

    @model_validator(mode="before")
    @classmethod
    def _with_all_outputs(cls, facts: Any) -> Any:
        if not (isinstance(facts, dict) and isinstance(facts.get("more_outputs"), list)):
            return facts
        facts, keys = dict(facts), OutputLimits.model_fields
        try:
            more = [dict(zip(keys, row, strict=True)) for row in facts.pop("more_outputs")]
            return facts | {"outputs": [*facts.get("outputs", ()), *more]}
        except TypeError:
            raise ValueError("more_outputs must be a list of lists, after one of outputs") from None

    @classmethod
    def parse(cls, text: bytes) -> Self:
        """Raises ProtocolError, with the place, if the description is wrong."""
        try:
            description = cls.model_validate_json(text)
        except ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"])) or "its JSON"
            raise ProtocolError(f"its description is wrong at {place}: {fault['msg']}") from None
        if description.fault:
            raise ProtocolError(f"it says that it is set up wrongly: {description.fault}")
        return description

    @property
    def stick_calibration(self) -> Calibration:
        """The one that the board keeps, or else the default."""
        return _STICK.validate_python(self.calibration.get("stick", {}))

    @cached_property
    def analog(self) -> list[Channel]:
        """Its analog channels, each with its conversion from counts."""
        return [
            Channel(name, unit, low, (high - low) / 65535)
            for name, unit, low, high in self.channels
        ]

    @cached_property
    def wheel(self) -> Channel | None:
        """Its encoder as a channel, if it has one."""
        return self.encoder and Channel(self.encoder[0], self.encoder[1], 0, self.encoder[2])

    @property
    def all_channels(self) -> list[Channel]:
        """The analog ones, and the encoder."""
        return [*self.analog, self.wheel] if self.wheel else self.analog

    def limits_of(self, output: str) -> OutputLimits:
        """Of an output that the board has."""
        return self.outputs[self.output_index(output) or 0]

    def bits_of(self, output: str) -> int:
        """1 for a plain pin, up to 8 for a code, and 16 for one that can be dimmed."""
        index = self.output_index(output) or 0
        return self.bits[index] if index < len(self.bits) else 1

    def has_valve(self, output: str) -> bool:
        """Whether the board itself treats that output as one."""
        return bool(self.valves >> (self.output_index(output) or 0) & 1)

    def may_be_a_valve(self, output: str) -> bool:
        """Also by its name, or by its calibration."""
        return self.has_valve(output) or "valve" in output.casefold() or output in self.calibration

    def valve_calibration(self, output: str) -> ValveCalibration | None:
        """The one that the board keeps for this output, if any."""
        stored = self.calibration.get(output)
        return None if stored is None else ValveCalibration.model_validate(stored)

    def output_index(self, name: str) -> int | None:
        """The output's number on the wire, or None if the board has no such output."""
        return next((n for n, output in enumerate(self.outputs) if output.name == name), None)

    @model_validator(mode="after")
    def _has_sound_calibrations(self) -> Self:
        stick = self.stick_calibration
        axes = zip(stick.low, stick.centre, stick.high, strict=True)
        if not (
            all(low < centre < high for low, centre, high in axes) and 0 <= stick.dead_zone < 1
        ):
            raise ValueError("the stick's calibration is impossible")
        if self.channels and not self.scans:
            raise ValueError("it has channels, and no scans")
        for output in self.outputs:
            self.valve_calibration(output.name)
        return self
