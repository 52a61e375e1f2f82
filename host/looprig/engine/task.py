"""The interface of a task: its rules, written once for live play, simulation and replay."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Generic, TypeVar

from msgspec import Struct
from pydantic import BaseModel, BeforeValidator, ConfigDict

from looprig.core.cursor import Point
from looprig.engine.four_way import DIRECTIONS
from looprig.engine.scene import Scene
from looprig.engine.stage import Stage

MAX_SEATS = 256
ONE_OR_MORE = BeforeValidator(lambda value: value if isinstance(value, list) else [value])
"""Annotates a list for which a single value may stand."""


class Settings(BaseModel):
    """A table of an experiment file. Unknown keys, wrong types, NaN and infinity are refused."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)


class Press(Struct, frozen=True):
    """A button of a seat, and the task time at which it moved."""

    seat: int
    control: str
    time_ns: int


class Motion(Struct, frozen=True):
    """Readings of a seat's stick: calibrated deflections, with y upwards, and their task times."""

    seat: int
    control: str
    times_ns: Sequence[int]
    deflections: Sequence[Point]


S = TypeVar("S", bound=Settings)
V = TypeVar("V")


class Task(ABC, Generic[S, V]):
    """A task has settings of type S, and shows each seat a view of type V.

    It must take time and chance from its stage alone, so that a session replays exactly.
    """

    settings_type: ClassVar[type[Settings]] = Settings
    seat_counts: ClassVar[range] = range(1, MAX_SEATS + 1)
    buttons: ClassVar[tuple[str, ...]] = ()
    """The names of each seat's buttons."""
    stick: ClassVar[str | None] = None
    """The name of each seat's stick, if it has one."""
    is_four_way: ClassVar[bool] = False
    """Whether four buttons or keys will do for the stick."""
    full_deflection_cm: ClassVar[float] = 10
    """How far from its centre a manipulandum is when the stick is fully out."""
    instructions: ClassVar[str] = ""
    """For the participants, unless the experiment file has its own."""
    events: ClassVar[tuple[str, ...]] = ()
    """What it marks on its stage, beside the start and the end of each trial."""
    tables: ClassVar[Mapping[str, type[Any]]] = {}
    """The dataclass of each table's rows, those of "trials" and "outcomes" among them."""
    varying_settings: ClassVar[tuple[str, ...]] = ()
    """The settings that may differ between sessions that are pooled, such as the day."""

    def __init__(self, stage: Stage, settings: S) -> None:
        self.stage = stage
        self.settings = settings

    @classmethod
    def controls(cls) -> tuple[str, ...]:
        """What the buttons or keys of a seat stand for."""
        return tuple(DIRECTIONS) if cls.is_four_way else cls.buttons

    @abstractmethod
    def start(self) -> None:
        """Leads into the first trial that has not been finished.

        It is called again when an interrupted session is resumed, with all timers cancelled.
        """

    def on_press(self, press: Press) -> None:
        return

    def on_chord(self, presses: Sequence[Press]) -> None:
        """Takes presses that were made at one instant."""
        for press in presses:
            self.on_press(press)

    def on_release(self, release: Press) -> None:
        return

    def on_motion(self, motion: Motion) -> None:
        return

    def on_skip(self) -> None:
        """Ends the trial that is under way. A task without this cannot be made to skip one."""
        return

    def progress(self) -> Mapping[str, object]:
        """Figures for the operator's console."""
        return {}

    def observe(self, seat: int) -> V:
        """What the player in this seat can see, and no more."""
        return self.state()

    @abstractmethod
    def state(self) -> Any:
        """A dataclass of what everyone can see. It is published."""

    @abstractmethod
    def scene(self) -> Scene: ...
