"""The rules of the NeuronGame."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from looprig import BREAK, MAX_SEATS, About, Cursor, Point, Press, Scene, Settings, Stage, Task
from looprig.tasks.neurongame.score import TICK_NS, Score
from looprig.tasks.neurongame.view import HEIGHT_PX, WIDTH_PX, Phase, View, draw, illustration

_DISTANCE_PX = 840
_MARGIN = 0.1  # of the field, in which no trial starts or ends

Seconds = Annotated[float, Field(ge=0, le=3600)]


class GameSettings(Settings):
    """What an experiment file can set."""

    batches: int = Field(default=40, ge=1, le=100_000)
    batches_per_set: int = Field(default=5, ge=1, le=100_000)
    trials_per_batch: int = Field(default=10, ge=1, le=100_000)
    countdown_s: Seconds = 3
    reshuffle_s: Seconds | None = None
    step_px: float = Field(default=10, gt=0, le=_DISTANCE_PX)
    target_radius_px: float = Field(default=20, gt=0, lt=_DISTANCE_PX)
    trial_limit_s: float = Field(default=2600, gt=0, le=86_400)  # 20,000 of the models' ticks
    timing: Literal["live", "lockstep"] = "live"


_Batch = Annotated[int, About("The batch, from 0", tells_of_others=False)]
_Number = Annotated[int, About("The trial of the batch, from 0", tells_of_others=False)]


@dataclass(frozen=True, slots=True)
class Direction:
    """The hidden direction of a seat in a batch."""

    batch: Annotated[int, About("The batch, from 0", is_key=True)]
    seat: Annotated[int, About("The seat, from 0", is_key=True)]
    angle_rad: Annotated[float, About("Its angle, with y downwards", "rad")]
    slot: Annotated[int, About("Its place round the circle, from 0")]


@dataclass(frozen=True, slots=True)
class Trial:
    """A trial of the NeuronGame."""

    batch: _Batch
    trial: _Number
    start_x: Annotated[float, About("Where the cursor starts, to the right", "px")]
    start_y: Annotated[float, About("Where the cursor starts, downwards", "px")]
    target_x: Annotated[float, About("Where the target is, to the right", "px")]
    target_y: Annotated[float, About("Where the target is, downwards", "px")]


@dataclass(frozen=True, slots=True)
class Outcome:
    """How a trial ended."""

    reached: Annotated[bool, About("The cursor reached the target", tells_of_others=False)]


@dataclass(slots=True)  # a frozen one takes four times as long to make
class Move:
    """A press that moved the cursor, in the order applied."""

    batch: _Batch
    trial: _Number
    seat: Annotated[int, About("The seat that pressed")]
    x: Annotated[float, About("The cursor after it, to the right", "px")]
    y: Annotated[float, About("The cursor after it, downwards", "px")]


class NeuronGame(Task[GameSettings, View]):
    """The game of Schmid and Braun (2020): each player's button moves one shared cursor."""

    settings_type = GameSettings
    seat_counts = range(3, MAX_SEATS + 1)  # two directions span only a line
    buttons = ("press",)
    natural_step_s = TICK_NS / 1e9
    instructions = (
        "Together, steer the blue dot to the red target.\n\nYour button moves it one step, in a "
        "direction that is yours alone and that nobody is told. Please do not talk or make signs."
    )
    events = ("reshuffle", "move", "reached")
    tables: ClassVar = {
        "directions": Direction,
        "trials": Trial,
        "outcomes": Outcome,
        "presses": Move,
    }

    def __init__(self, stage: Stage, settings: GameSettings) -> None:
        super().__init__(stage, settings)
        self._phase: Phase = "waiting"
        self._seconds_left = self._ended = self._reached = 0
        self._score, self._approach_px = Score(), 0.0
        self._cursor = Cursor((0, 0), (WIDTH_PX, HEIGHT_PX))
        self._directions = self._deal(batch=0)
        self._next = self._draw_trial(batch=0, trial=0)
        self._show(self._next)

    def start(self) -> None:
        if self._phase in ("waiting", "reshuffle"):
            self._announce_batch()
        else:
            self._emit_directions()
            self._count_down_to_trial()

    def on_press(self, press: Press) -> None:
        self.on_chord((press,))

    def on_chord(self, presses: Sequence[Press]) -> None:
        if self._phase != "trial":
            return
        shown, cursor = self._shown, self._cursor
        before_px = math.dist(cursor.position, self._target)
        for index, press in enumerate(presses):
            cursor.step(self._directions[press.seat].angle_rad, self.settings.step_px, index > 0)
            x, y = cursor.position
            self.stage.emit("presses", Move(shown.batch, shown.trial, press.seat, x, y))
        self.stage.mark("move")
        distance_px = math.dist(cursor.position, self._target)
        self._score.add(self.stage.now_ns, before_px - distance_px)
        self._approach_px += before_px - distance_px
        if distance_px <= self.settings.target_radius_px:
            self.stage.mark("reached")
            self._end_trial(reached=True)

    def on_skip(self) -> None:
        self._end_trial(reached=False)

    def progress(self) -> dict[str, object]:
        settings, (closer, moves) = self.settings, self._score.counts
        return {
            "Batch": f"{self._next.batch + 1} of {settings.batches}",
            "Trial": f"{self._next.trial + 1} of {settings.trials_per_batch}",
            "Success rate": f"{closer / moves:.2f}" if moves else "\N{EN DASH}",
        }

    def state(self) -> View:
        shown, cursor = self._shown, self._cursor.position
        start, target = self._start, self._target
        return View(
            self._phase, shown.batch, shown.trial, cursor, start, target, self._seconds_left
        )

    def scene(self) -> Scene:
        text, settings, coming = self.stage.text, self.settings, self._next
        caption = text(
            "Batch {batch} of {batches}", batch=coming.batch + 1, batches=settings.batches
        )
        if self._phase != "reshuffle":
            trial, trials = coming.trial + 1, settings.trials_per_batch
            caption += "   ·   " + text("Trial {trial} of {trials}", trial=trial, trials=trials)
        return draw(self.state(), caption, settings.target_radius_px, text)

    def score(self, seat: int) -> float:
        """The group's way towards its targets. The whole way to one counts as 1."""
        return self._approach_px / _DISTANCE_PX

    def illustration(self) -> Scene:
        return illustration(self.stage.text)

    def closing_words(self, seat: int | None) -> str:
        counts = {"reached": self._reached, "trials": self._ended}
        return self.stage.text("Targets reached together: {reached} of {trials}", **counts)

    def _deal(self, batch: int) -> list[Direction]:
        random, seats = self.stage.random("directions"), self.stage.seats
        rotation = random.uniform(0, math.tau)
        return [
            Direction(batch, seat, (rotation + slot * math.tau / seats) % math.tau, slot)
            for seat, slot in enumerate(random.shuffled(range(seats)))
        ]

    def _draw_trial(self, batch: int, trial: int) -> Trial:
        """The angle comes first, so that it is uniform; the start is uniform where both fit."""
        random = self.stage.random("targets")
        angle = random.uniform(0, math.tau)
        dx, dy = _DISTANCE_PX * math.cos(angle), _DISTANCE_PX * math.sin(angle)
        x, y = (
            random.uniform(_MARGIN * size - min(span, 0), (1 - _MARGIN) * size - max(span, 0))
            for size, span in ((WIDTH_PX, dx), (HEIGHT_PX, dy))
        )
        return Trial(batch, trial, x, y, x + dx, y + dy)

    def _show(self, trial: Trial) -> None:
        self._shown = trial
        self._start: Point = trial.start_x, trial.start_y
        self._target: Point = trial.target_x, trial.target_y
        self._cursor.place(self._start)

    def _emit_directions(self) -> None:
        for direction in self._directions:
            self.stage.emit("directions", direction)

    def _announce_batch(self) -> None:
        self._emit_directions()
        self.stage.mark("reshuffle")
        seconds = self.settings.reshuffle_s
        seconds = self.settings.countdown_s if seconds is None else seconds
        self._count_down("reshuffle", seconds, self._count_down_to_trial)

    def _count_down_to_trial(self) -> None:
        self._count_down("countdown", self.settings.countdown_s, self._begin_trial)

    def _count_down(self, phase: Phase, seconds: float, then: Callable[[], None]) -> None:
        self._phase, self._seconds_left = phase, math.ceil(seconds)
        rest = max(0, self._seconds_left - 1)
        after = (lambda: self._count_down(phase, rest, then)) if rest else then
        self.stage.after(seconds - rest, after)

    def _begin_trial(self) -> None:
        self._phase, self._seconds_left = "trial", 0
        self._show(self._next)
        self.stage.begin_trial(self._next)
        self.stage.after(self.settings.trial_limit_s, lambda: self._end_trial(reached=False))

    def _end_trial(self, reached: bool) -> None:
        self.stage.end_trial(Outcome(reached))
        self._ended, self._reached = self._ended + 1, self._reached + reached
        batch, trial = self._shown.batch, self._shown.trial
        if trial + 1 < self.settings.trials_per_batch:
            self._next = self._draw_trial(batch, trial + 1)
            self._count_down_to_trial()
        elif batch + 1 < self.settings.batches:
            self._directions = self._deal(batch + 1)
            self._next = self._draw_trial(batch + 1, 0)
            self._announce_batch()
            if (batch + 1) % self.settings.batches_per_set == 0:
                self.stage.mark(BREAK)
        else:
            self._phase = "finished"
            self.stage.finish()
