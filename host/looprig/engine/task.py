"""The interface of a task: its rules, written once for live play, simulation and replay."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Generic, TypeVar

from msgspec import Struct
from pydantic import BaseModel, BeforeValidator, ConfigDict

from looprig.core.cursor import Point
from looprig.engine.display.controls import Value
from looprig.engine.display.scene import Scene
from looprig.engine.four_way import DIRECTIONS
from looprig.engine.stage import Stage

MAX_SEATS = 256
"""The most seats that a session can have."""
ANSWER_BUTTONS = tuple(f"answer_{number}" for number in range(1, 10))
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


class Answer(Struct, frozen=True):
    """What a seat has given to the control with this `name`, and the task time at which it did."""

    seat: int
    name: str
    value: Value
    time_ns: int


class SignalChange(Struct, frozen=True):
    """One of the task's `signals` has become 1 or 0, at this task time."""

    name: str
    value: int
    time_ns: int


class ChannelSamples(Struct, frozen=True):
    """New samples of one of the task's `channels`, in its unit, and their task times."""

    name: str
    times_ns: Sequence[int]
    values: Sequence[float]


S = TypeVar("S", bound=Settings)
V = TypeVar("V")


class Task(ABC, Generic[S, V]):
    """A task has settings of type S, and shows each seat a view of type V.

    It must take time and chance from its stage alone, so that a session replays exactly.
    """

    settings_type: ClassVar[type[Settings]] = Settings
    """The class of `self.settings`, which the experiment file's [settings] fill in."""
    seat_counts: ClassVar[range] = range(1, MAX_SEATS + 1)
    """How many seats there may be."""
    buttons: ClassVar[tuple[str, ...]] = ()
    """The names of each seat's buttons."""
    stick: ClassVar[str | None] = None
    """The name of each seat's stick, if it has one."""
    is_four_way: ClassVar[bool] = False
    """Whether four buttons or keys will do for the stick."""
    follows_levels: ClassVar[bool] = False
    """Whether it only cares what is held now. Then a press or a movement is never too late, and one
    that was made in a pause counts at the pause's end."""
    full_deflection_cm: ClassVar[float] = 10
    """How far from its centre a manipulandum is when the stick is fully out."""
    instructions: ClassVar[str] = ""
    """For the participants, unless the experiment file has its own."""
    events: ClassVar[tuple[str, ...]] = ()
    """What it marks on its stage, beside the start and the end of each trial."""
    signals: ClassVar[tuple[str, ...]] = ()
    """The names of digital inputs that belong to no seat, such as a beam or a lick sensor."""
    channels: ClassVar[tuple[str, ...]] = ()
    """The names of sampled inputs: analog channels, and encoders."""
    outputs: ClassVar[tuple[str, ...]] = ()
    """The names of what it drives, such as lights, valves and a recorder's codes."""
    tables: ClassVar[Mapping[str, type[Any]]] = {}
    """The dataclass of each table's rows, those of "trials" and "outcomes" among them."""
    varying_settings: ClassVar[tuple[str, ...]] = ()
    """The settings that may differ between sessions that are pooled, such as the day."""
    natural_step_s: ClassVar[float] = 0.1
    """How long a step lasts when the task is an environment, or a policy plays it."""

    def __init__(self, stage: Stage, settings: S) -> None:
        self.stage = stage
        self.settings = settings

    @classmethod
    def controls(cls) -> tuple[str, ...]:
        """What the buttons or keys of a seat stand for. With only answers, there are nine."""
        if takes_only_answers(cls):
            return ANSWER_BUTTONS
        return tuple(DIRECTIONS) if cls.is_four_way else cls.buttons

    @abstractmethod
    def start(self) -> None:
        """Leads into the first trial that has not been finished.

        It is called again when an interrupted session is resumed, with all timers cancelled.
        """

    def on_press(self, press: Press) -> None:
        """Takes a button that has gone down."""
        return

    def on_chord(self, presses: Sequence[Press]) -> None:
        """Takes presses that were made at one instant."""
        for press in presses:
            self.on_press(press)

    def on_release(self, release: Press) -> None:
        """Takes a button that has come up."""
        return

    def on_motion(self, motion: Motion) -> None:
        """Takes readings of a stick."""
        return

    def on_answer(self, answer: Answer) -> None:
        """Takes only what a control in that seat's present view could have given."""
        return

    def on_signal(self, signal: SignalChange) -> None:
        """Takes each edge of a signal that was made during play, however late it has arrived."""
        return

    def on_samples(self, samples: ChannelSamples) -> None:
        """Takes a channel's samples every few milliseconds. An encoder has some when it turns."""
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
    def scene(self) -> Scene:
        """What everyone sees, on the main screen."""

    def scene_for(self, seat: int) -> Scene | None:
        """What only this seat sees, on its own display. With None, it has no view of its own."""
        return None

    def score(self, seat: int) -> float | None:
        """The seat's total so far, such as its points. It is recorded, and pay follows from it."""
        return None

    def illustration(self) -> Scene | None:
        """A picture of the task, which is shown below its instructions. About 1600 by 360 fits."""
        return None

    def closing_words(self, seat: int | None) -> str:
        """The score in a sentence, for the end. For the main screen, `seat` is None."""
        return ""

    def media(self) -> Sequence[Any]:
        """The pictures and sounds that pages load before the start: names, or Image and Sound.

        Without this method, they are those that the task's code, settings and tables name.
        """
        return ()

    @staticmethod
    def measures(tables: Mapping[str, Any]) -> Mapping[str, float]:
        """A session's own measures, from its data frames. Trials that do not count are left out."""
        return {}


def defines(task: type[Task[Any, Any]], method: str) -> bool:
    """Whether it has its own version of a method. An attribute such as `score = 0` is none."""
    own, plain = getattr(task, method), getattr(Task, method)
    if own is plain or not inspect.isroutine(own):
        return False
    try:
        inspect.signature(own).bind(*inspect.signature(plain).parameters)
    except TypeError:
        return False
    return True


def heeds_releases(task: type[Task[Any, Any]]) -> bool:
    """Then it matters for how long a button is held."""
    return task.on_release is not Task.on_release


def takes_only_answers(task: type[Task[Any, Any]]) -> bool:
    """Then a seat's buttons serve only to work the controls."""
    return not (task.buttons or task.stick) and defines(task, "on_answer")


def has_controls(task: type[Task[Any, Any]]) -> bool:
    """Without any, its players act only through signals and channels."""
    return bool(task.controls() or task.stick)


def has_seat_views(task: type[Task[Any, Any]]) -> bool:
    """Whether a seat's own display has anything to show of it."""
    return defines(task, "scene_for") or defines(task, "on_answer")


def illustration_of(task: Task[Any, Any]) -> Scene | None:
    """Raises what the task does, or TypeError."""
    picture = task.illustration() if defines(type(task), "illustration") else None
    if not isinstance(picture, Scene | None):
        raise TypeError(f"illustration() must give a Scene or None, not {type(picture).__name__}")
    return picture


def closing_words_of(task: Task[Any, Any], seat: int | None) -> str:
    """Raises what the task does, or TypeError."""
    words = task.closing_words(seat) if defines(type(task), "closing_words") else ""
    if not isinstance(words, str):
        raise TypeError(f"closing_words() must give a str, not {type(words).__name__}")
    return words
