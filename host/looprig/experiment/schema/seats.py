"""The tables of an experiment file that say who plays, with what, and on which display."""

import hashlib
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from looprig.engine.task import MAX_SEATS, ONE_OR_MORE, Settings
from looprig.experiment.schema.values import Index, Name, ShortText

_Coordinate = Annotated[float, Field(ge=-1e6, le=1e6)]
_Channels = Annotated[list[Index], Field(min_length=2)]


class BoardTable(Settings):
    """`[boards.NAME]`: where a board is found."""

    port: Annotated[str, Field(min_length=1)] | None = None
    id: Name | None = None
    spare: bool = False
    stick_hz: int = Field(default=1000, ge=1, le=1000)


_Centimetres = Annotated[float, Field(ge=1, le=10_000)]


class DisplayTable(Settings):
    """How wide a display's picture is, and how far from the eyes."""

    width_cm: _Centimetres | None = None
    distance_cm: _Centimetres | None = None

    @model_validator(mode="after")
    def _has_both_or_none(self) -> Self:
        if (self.width_cm is None) != (self.distance_cm is None):
            raise ValueError("give both width_cm and distance_cm")
        return self


class SeatDisplayTable(DisplayTable):
    """`photodiode` and `microphone` name the boards whose inputs time its light and its sound."""

    photodiode: str | None = None
    microphone: str | None = None


MOST_DELAYS = 1000
_Delays = Annotated[list[Annotated[float, Field(ge=0, le=86_400)]], Field(max_length=MOST_DELAYS)]


class TimingTable(Settings):
    """A person's delays from an onset to their first move, and from one move to the next."""

    first_s: Annotated[_Delays, Field(min_length=1)]
    between_s: _Delays = Field(default=[])

    @property
    def fingerprint(self) -> str:
        """Tells one person's timing from another's, and nothing of it."""
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:8]


class SeatTable(Settings):
    """`[[seats]]`: who takes one seat or several, and with which controller."""

    board: str | None = None
    button: Annotated[list[Index], ONE_OR_MORE] = Field(default=[])
    key: Annotated[list[str], ONE_OR_MORE] = Field(default=[])
    mouse: bool = False
    gamepad: Annotated[int, Field(ge=0, le=15)] | None = None
    phone: bool = False
    lsl: ShortText | None = None
    channels: _Channels = Field(default=[0, 1], max_length=2)
    centre_cm: list[_Coordinate] = Field(default=[0, 0], min_length=2, max_length=2)
    remote: bool = False
    display: bool | SeatDisplayTable = False
    agent: str | None = None
    parameters: dict[str, Any] = Field(default={})
    fit: str | None = None
    timing: TimingTable | None = None
    participant: ShortText | None = None
    sham: "SeatTable | None" = None
    count: int = Field(default=1, ge=1, le=MAX_SEATS)

    @property
    def has_person(self) -> bool:
        """Somebody sits there, if only at a sham controller."""
        return self.sham is not None or not (self.agent or self.remote)

    @property
    def own_display(self) -> SeatDisplayTable | None:
        """That of the person: their phone, or a page beside their controller."""
        display = self.display or (self.sham and self.sham.display)
        if isinstance(display, SeatDisplayTable):
            return display
        return SeatDisplayTable() if display or (self.sham or self).phone else None

    def source(self, seat: int) -> str:
        """That of the person's controller."""
        table = self.sham or self
        sources = {
            f"board:{table.board}": table.board,
            "keyboard": table.key,
            "mouse": table.mouse,
            f"gamepad:{table.gamepad}": table.gamepad is not None,
            f"lsl:{table.lsl}": table.lsl,
        }
        return next((source for source, is_it in sources.items() if is_it), f"phone:{seat}")


class ScreenTable(DisplayTable):
    """`[screen]`: the main screen."""

    instructions: str = Field(default="", max_length=4000)
    noise: float = Field(default=0, ge=0, le=1)
