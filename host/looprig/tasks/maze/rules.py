"""The rules of the maze: games of rounds, and the drops that they earn."""

import math
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from looprig import REWARD, About, InputError, Motion, Scene, Settings, Stage, Task
from looprig.tasks.maze.actors import (
    FRAMES_PER_S,
    FRAMES_PER_STEP,
    TILE_UNITS,
    Actor,
    Conduct,
    Mode,
)
from looprig.tasks.maze.items import has_room, scatter
from looprig.tasks.maze.layout import (
    DOWN,
    LEFT,
    RIGHT,
    STEPS,
    UP,
    WAYS,
    Tile,
    maze_of,
    maze_text,
    shipped,
    turned,
)
from looprig.tasks.maze.round import Round
from looprig.tasks.maze.training import LESSONS, LessonName, Training
from looprig.tasks.maze.view import Figure, Phase, View, draw, illustration

_PUSHED = 0.4  # of a stick's full deflection
_Seconds = Annotated[float, Field(ge=0, le=3600)]
Result = Literal["caught", "cleared", "stopped"]
_Game = Annotated[int, About("The game, from 1")]
_Round = Annotated[int, About("The round of the game, from 1")]
_Lesson = Annotated[str | None, About("The lesson of the training; empty in the full game")]
_GhostX = Annotated[int | None, About("The ghost's column, from 1", "tile")]
_GhostY = Annotated[int | None, About("The ghost's row, from 1 at the top", "tile")]
_GhostMode = Annotated[str | None, About("`chase`, `corner`, `scared`, `flashing` or `dead`")]
_Tiles = Annotated[str, About("The tiles on which they still lie, like `2:6 7:9`")]


class MazeSettings(Settings):
    """Once checked, `maze` is the maze's text."""

    maze: str = Field(default="paper", validate_default=True)
    items: Literal[73, 88] = 88
    games: int = Field(default=20, ge=1, le=100_000)
    rounds: int = Field(default=1000, ge=1, le=100_000)
    lesson: LessonName | None = None
    ready_s: _Seconds = 1
    time_out_s: _Seconds = 5
    round_limit_s: float = Field(default=600, gt=0, le=86_400)

    @field_validator("maze")
    @classmethod
    def _read_maze(cls, given: str, info: ValidationInfo) -> str:
        try:
            return maze_text(given, info.context)
        except InputError as error:
            raise ValueError(error) from None

    @model_validator(mode="after")
    def _has_room(self) -> Self:
        if not has_room(maze_of(self.maze), self.items):
            raise ValueError(
                f"the maze is too small for {self.items} items; place them with o and O"
            )
        return self


@dataclass(frozen=True, slots=True)
class Trial:
    """A round of the maze."""

    trial: Annotated[int, About("The round of the session, from 0")]
    game: _Game
    round: _Round
    lesson: _Lesson


@dataclass(frozen=True, slots=True)
class Outcome:
    """How a round ended."""

    result: Annotated[Result, About("`caught`, `cleared` or `stopped`")]
    drops: Annotated[int, About("The drops earned in the round")]


@dataclass(frozen=True, slots=True)
class StepRow:
    """The maze at a step of 25 frames."""

    game: _Game
    round: _Round
    step: Annotated[int, About("The step of the round, from 0")]
    pac_x: Annotated[int, About("The player's column, from 1", "tile")]
    pac_y: Annotated[int, About("The player's row, from 1 at the top", "tile")]
    blinky_x: _GhostX
    blinky_y: _GhostY
    blinky_mode: _GhostMode
    clyde_x: _GhostX
    clyde_y: _GhostY
    clyde_mode: _GhostMode
    joystick: Annotated[str | None, About("The way that the stick is pushed")]
    pellets: _Tiles
    energizers: _Tiles
    fruit: _Tiles
    fruit_kind: Annotated[str | None, About("Which fruit it is")]
    lesson: _Lesson


@dataclass(frozen=True, slots=True)
class Reward:
    """Drops that were earned."""

    cause: Annotated[str, About("What earned them")]
    drops: Annotated[int, About("How many they are")]


class MazeGame(Task[MazeSettings, View]):
    """The maze of Yang et al. (2022), in which one player eats pellets and avoids two ghosts."""

    settings_type = MazeSettings
    seat_counts = range(1, 2)
    stick = "stick"
    is_four_way = True
    natural_step_s = FRAMES_PER_STEP / FRAMES_PER_S
    instructions = (
        "Steer the blue dot, and eat all the small and the ringed dots. Whatever you eat earns "
        "drops.\n\nTo turn, hold the new direction until the dot has turned. A short tap is "
        "not enough."
    )
    events = (REWARD, "pellet", "energizer", "fruit", "ghost", "caught", "cleared")
    tables: ClassVar = {"trials": Trial, "outcomes": Outcome, "steps": StepRow, "rewards": Reward}
    varying_settings = ("lesson", "games", "rounds")

    def __init__(self, stage: Stage, settings: MazeSettings) -> None:
        super().__init__(stage, settings)
        self._training = Training(settings.lesson, stage.memory)
        self._phase: Phase = "waiting"
        self._wish: int | None = None
        self._drops = self._drops_before = self._cleared = 0
        self._trial = Trial(0, 1, 1, self._training.name)
        self._round = self._new_game()
        self._is_game_over = False

    def start(self) -> None:
        if self._trial.trial == self.settings.rounds or self._cleared == self.settings.games:
            self._phase = "finished"
            self.stage.finish()
            return
        old = self._round
        if self._is_game_over:
            self._round = self._new_game()
        else:
            self._round = Round(old.maze, old.items, self._conduct, self.stage.random("ghosts"))
        self._phase, self._is_game_over = "ready", False
        self.stage.after(self.settings.ready_s, self._begin_round)

    def on_motion(self, motion: Motion) -> None:
        x, y = motion.deflections[-1]
        self._wish = (LEFT, RIGHT)[x > 0] if abs(x) > abs(y) else (DOWN, UP)[y > 0]
        if math.hypot(x, y) < _PUSHED:
            self._wish = None

    def on_skip(self) -> None:
        self._end_round("stopped")

    def progress(self) -> dict[str, object]:
        name, trial = self._training.name, self._trial
        lesson = (
            {"Lesson": f"{name}: {self._training.correct} of {LESSONS[name].needed}"}
            if name
            else {}
        )
        return {**lesson, "Game": trial.game, "Round": trial.round, "Drops earned": self._drops}

    def state(self) -> View:
        playing = self._round
        ghosts = tuple(
            ghost and self._figure(ghost, playing.mode_of(ghost)) for ghost in playing.ghosts
        )
        shown = (
            self._figure(playing.player),
            not (playing.player.progress or playing.stalled),
            ghosts,
            playing.items,
        )
        return View(
            self._phase, self._trial.trial, playing.frame, playing.maze.text, *shown, self._drops
        )

    def scene(self) -> Scene:
        return draw(self.state(), self._round.maze, self.stage.text)

    def score(self, seat: int) -> float:
        return self._drops

    def illustration(self) -> Scene:
        return illustration(self.settings.round_limit_s, self.stage.text)

    def closing_words(self, seat: int | None) -> str:
        return self.stage.text("You have earned {drops} drops.", drops=self._drops)

    def _figure(self, actor: Actor, mode: Mode | None = None) -> Figure:
        dx, dy = STEPS[actor.heading or 0]
        speed = actor.speed * FRAMES_PER_S / TILE_UNITS if self._phase == "playing" else 0
        return Figure(actor.tile, actor.place, (dx * speed, dy * speed), mode)

    def _new_game(self) -> Round:
        random, text = self.stage.random("items"), self.settings.maze
        self._conduct: Conduct = "chase"
        if name := self._training.name:
            text = turned(shipped(LESSONS[name].maze), random.below(8))
            self._conduct = random.shuffled(LESSONS[name].conducts)[0]
        maze = maze_of(text)
        return Round(
            maze,
            scatter(maze, self.settings.items, random),
            self._conduct,
            self.stage.random("ghosts"),
        )

    def _begin_round(self) -> None:
        self._phase, self._drops_before = "playing", self._drops
        self.stage.begin_trial(self._trial)
        self._emit_step()
        self.stage.every(FRAMES_PER_S, self._frame)
        self.stage.after(self.settings.round_limit_s, self.on_skip)

    def _frame(self) -> None:
        playing = self._round
        for cause, drops in playing.advance(self._wish):
            self._reward(cause, drops)
        is_over = playing.items.are_cleared or playing.is_caught
        if is_over or playing.frame % FRAMES_PER_STEP == 0:
            self._emit_step()
        if is_over:
            self._end_round("cleared" if playing.items.are_cleared else "caught")

    def _reward(self, cause: str, drops: int) -> None:
        self._drops += drops
        self.stage.emit("rewards", Reward(cause, drops))
        self.stage.mark(cause)
        for _ in range(drops):
            self.stage.mark(REWARD)

    def _emit_step(self) -> None:
        playing, trial, items = self._round, self._trial, self._round.items
        blinky, clyde = (
            (*ghost.tile, playing.mode_of(ghost)) if ghost else (None, None, None)
            for ghost in playing.ghosts
        )
        row = StepRow(
            trial.game,
            trial.round,
            math.ceil(playing.frame / FRAMES_PER_STEP),
            *playing.player.tile,
            *blinky,
            *clyde,
            joystick=None if self._wish is None else WAYS[self._wish],
            pellets=_text(*items.pellets),
            energizers=_text(*items.energizers),
            fruit=_text(items.fruit),
            fruit_kind=items.fruit_kind,
            lesson=trial.lesson,
        )
        self.stage.emit("steps", row)

    def _end_round(self, result: Result) -> None:
        """In training, every round is a game of its own."""
        trial, is_cleared = self._trial, result == "cleared"
        if result == "caught":
            self.stage.mark(result)
        elif is_cleared and trial.lesson is None:
            self._reward(result, 20 if trial.round <= 3 else 10 if trial.round <= 5 else 5)
            self._cleared += 1
        self.stage.end_trial(Outcome(result, self._drops - self._drops_before))
        if trial.lesson:
            self._training.count(is_cleared)
        self._phase, self._is_game_over = result, is_cleared or trial.lesson is not None
        place = (trial.game + 1, 1) if self._is_game_over else (trial.game, trial.round + 1)
        self._trial = Trial(trial.trial + 1, *place, self._training.name)
        wait_s = self.settings.time_out_s if result == "caught" else self.settings.ready_s
        self.stage.after(wait_s, self.start)


def _text(*tiles: Tile | None) -> str:
    return " ".join(f"{x}:{y}" for x, y in filter(None, tiles))
