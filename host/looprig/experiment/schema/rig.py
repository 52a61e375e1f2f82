"""The tables of an experiment file that say how the rig is wired and connected."""

from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from looprig.engine.task import ONE_OR_MORE, Settings
from looprig.experiment.schema.seats import _Channels, _Coordinate
from looprig.experiment.schema.values import ShortText

_Interval = Annotated[float, Field(ge=0.02, le=3600)]
_Millilitres = Annotated[float, Field(gt=0, le=100)]


class GazeTable(Settings):
    """`channels` are x, y and perhaps the pupil. `screen` is its left, top, right and bottom."""

    stream: ShortText
    channels: _Channels = Field(default=[0, 1, 2], max_length=3)
    screen: list[_Coordinate] = Field(default=[0, 0, 1, 1], min_length=4, max_length=4)

    @model_validator(mode="after")
    def _has_a_size(self) -> Self:
        if self.screen[0] == self.screen[2] or self.screen[1] == self.screen[3]:
            raise ValueError("screen must be left, top, right and bottom, which have to differ")
        return self


class LslTable(Settings):
    """`[lsl]`: what is sent to Lab Streaming Layer, and what is taken from it."""

    markers: bool = False
    presses: bool = False
    gaze: GazeTable | None = None


class MqttTable(Settings):
    """`[mqtt]`: what is published beside the state."""

    events: bool = False


class OutputTable(Settings):
    """Pulses one output of a board, `on` events of the task or at random within `every_s`.

    `drop_ml` is what a pulse gives, if the output is a valve.
    """

    board: str
    output: str
    on: Annotated[list[str], ONE_OR_MORE] = Field(default=[])
    every_s: Annotated[list[_Interval], Field(min_length=2, max_length=2)] | None = None
    width_ms: Annotated[float, Field(ge=0.01, le=5000)] | None = None
    expires_ms: float = Field(default=50, ge=1, le=60_000)
    drop_ml: _Millilitres | None = None


class WireTable(Settings):
    """Where one of the task's names is, as BOARD.NAME. The other keys are as for [[outputs]]."""

    to: Annotated[str, Field(max_length=200)]
    width_ms: Annotated[float, Field(ge=0.01, le=5000)] | None = None
    expires_ms: float = Field(default=50, ge=1, le=60_000)
    drop_ml: _Millilitres | None = None

    @model_validator(mode="after")
    def _names_a_board(self) -> Self:
        if not (self.board and self.pin):
            raise ValueError(f'write BOARD.NAME, like "box.poke_left", and not {self.to!r}')
        return self

    @property
    def board(self) -> str:
        """The name of the board that it leads to."""
        return self.to.partition(".")[0]

    @property
    def pin(self) -> str:
        """The board's name for it."""
        return self.to.partition(".")[2]

    @property
    def as_output(self) -> OutputTable:
        """The same wire, as an entry of `[[outputs]]` would have it."""
        pulse = {"width_ms": self.width_ms, "expires_ms": self.expires_ms, "drop_ml": self.drop_ml}
        return OutputTable(board=self.board, output=self.pin, **pulse)


def as_wire(value: object) -> object:
    """A text is short for its key `to`, and false for no wire at all."""
    if isinstance(value, str) or value is False:
        return None if value is False else {"to": value}
    return value


class CodesTable(WireTable):
    """The number that each of these events puts on one output."""

    events: dict[str, Annotated[int, Field(ge=1, le=255)]] = Field(min_length=1)


class RewardTable(Settings):
    """The cap on all valves, and with a `board`, the valve that gives the task's drops.

    `width_ms` is that of a drop, and by default the one that the valve was calibrated with.
    """

    board: str | None = None
    output: str = "valve"
    drop_ml: _Millilitres | None = None
    cap_ml: float = Field(gt=0, le=100_000)
    least_ml: float = Field(default=0, ge=0)
    width_ms: Annotated[float, Field(ge=0.01, le=5000)] | None = None

    @model_validator(mode="after")
    def _leaves_room(self) -> Self:
        if self.least_ml > self.cap_ml:
            raise ValueError("least_ml is above cap_ml; lower it")
        return self

    @property
    def valve(self) -> OutputTable | None:
        """The valve as an output, if the table names a board."""
        if self.board is None:
            return None
        return OutputTable(
            board=self.board, output=self.output, width_ms=self.width_ms, drop_ml=self.drop_ml
        )


class PhotodiodeTable(Settings):
    """`board` has the main screen's photodiode. The other keys are for those of seats too."""

    board: str | None = None
    on: Annotated[list[str], ONE_OR_MORE] = Field(default=["trial_start"], min_length=1)
    corner: Literal["top-left", "top-right", "bottom-left", "bottom-right"] = "bottom-right"
    size_px: int = Field(default=80, ge=1, le=4000)


class MicrophoneTable(Settings):
    """`[microphone]`: the board that timestamps the onsets of sounds."""

    board: str


class Sensor(NamedTuple):
    """A board's input that times the light or the sound of a seat's display, or of the main one."""

    input: Literal["photodiode", "microphone"]
    board: str
    seat: int | None
