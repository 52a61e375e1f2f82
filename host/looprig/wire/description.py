"""What a board says of itself in the handshake."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, model_validator

from looprig.core.cursor import Calibration
from looprig.wire.codec import ProtocolError


class OutputLimits(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    longest_us: int = Field(gt=0)
    duty: float = Field(gt=0, le=1)


class ValveCalibration(BaseModel):
    model_config = ConfigDict(frozen=True)

    width_us: int = Field(gt=0)
    ml: float = Field(gt=0, allow_inf_nan=False)


_STICK = TypeAdapter(Calibration)


class Description(BaseModel):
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

    @classmethod
    def parse(cls, text: bytes) -> Self:
        try:
            return cls.model_validate_json(text)
        except ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"])) or "its JSON"
            raise ProtocolError(f"its description is wrong at {place}: {fault['msg']}") from None

    @property
    def stick_calibration(self) -> Calibration:
        return _STICK.validate_python(self.calibration.get("stick", {}))

    def valve_calibration(self, output: str) -> ValveCalibration | None:
        stored = self.calibration.get(output)
        return None if stored is None else ValveCalibration.model_validate(stored)

    def output_index(self, name: str) -> int | None:
        return next((n for n, output in enumerate(self.outputs) if output.name == name), None)

    @model_validator(mode="after")
    def _has_sound_calibrations(self) -> Self:
        stick = self.stick_calibration
        axes = zip(stick.low, stick.centre, stick.high, strict=True)
        if not (
            all(low < centre < high for low, centre, high in axes) and 0 <= stick.dead_zone < 1
        ):
            raise ValueError("the stick's calibration is impossible")
        for output in self.outputs:
            self.valve_calibration(output.name)
        return self
