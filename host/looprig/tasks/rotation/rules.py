"""The rules of the rotation task: rest in the middle, reach out, see the result, and return."""

import math
from dataclasses import dataclass
from typing import Annotated, ClassVar

from pydantic import Field

from looprig import About, Cursor, Motion, Point, Scene, Slide, Stage, Task, Timer
from looprig.tasks.rotation.schedule import Schedule
from looprig.tasks.rotation.view import (
    FULL_DEFLECTION_CM,
    HIT_DEG,
    START_CM,
    TARGET_CM,
    Phase,
    State,
    View,
    angle_deg,
    draw,
    illustration,
)

_RESPONSE_CM = 12
_FIELD_CM = 2 * FULL_DEFLECTION_CM  # no wall is ever met
_Number = Annotated[int, About("The trial, from 0")]


class RotationSettings(Schedule):
    """What an experiment file can set, beside the schedule."""

    hold_s: float = Field(default=0.3, gt=0, le=60)
    feedback_s: float = Field(default=0.5, ge=0, le=60)
    trial_limit_s: float = Field(default=10, gt=0, le=60)


@dataclass(frozen=True, slots=True)
class Trial:
    """A reach, with the rotation that it was made under."""

    trial: _Number
    rotation: Annotated[
        float | None, About("Of the cursor, counter-clockwise; empty in an error clamp", "deg")
    ]


@dataclass(frozen=True, slots=True)
class Outcome:
    """Where a reach went, and how long it took."""

    response: Annotated[float | None, About("The hand's angle from the target, at 12 cm", "deg")]
    hit: Annotated[bool, About("The cursor went through the target")]
    reaction_s: Annotated[float | None, About("From the target's onset until the hand left", "s")]
    movement_s: Annotated[float | None, About("From then until the target's distance", "s")]


@dataclass(slots=True)  # a frozen one takes four times as long to make
class Position:
    """A reading of the stick during a reach."""

    trial: _Number
    hand_x_cm: Annotated[float, About("The hand, to the right of the start", "cm")]
    hand_y_cm: Annotated[float, About("The hand, towards the target", "cm")]
    cursor_x_cm: Annotated[float, About("The cursor, to the right of the start", "cm")]
    cursor_y_cm: Annotated[float, About("The cursor, towards the target", "cm")]


class Rotation(Task[RotationSettings, View]):
    """Reaching under a visuomotor rotation, as in Hack et al. (2023)."""

    settings_type = RotationSettings
    seat_counts = range(1, 2)
    stick = "stick"
    natural_step_s = 0.02
    full_deflection_cm = FULL_DEFLECTION_CM
    instructions = (
        "Rest the blue dot in the middle. When the target appears, reach through it in one quick, "
        "straight movement, and come back."
    )
    events = ("moved", "hit", "missed")
    tables: ClassVar = {"trials": Trial, "outcomes": Outcome, "trajectories": Position}

    def __init__(self, stage: Stage, settings: RotationSettings) -> None:
        super().__init__(stage, settings)
        self._solutions = settings.solutions()
        self._phase: Phase = "waiting"
        self._trial = self._finished = self._hits = 0
        self._integrator = Cursor((-_FIELD_CM, -_FIELD_CM), (_FIELD_CM, _FIELD_CM))
        self._hand: Point | None = None
        self._cursor: Point | None = None
        self._hold: Timer | None = None
        self._hit = False
        self._left_ns: int | None = None
        self._response: float | None = None
        self._path: list[tuple[int, Position]] = []

    def start(self) -> None:
        self._hand = self._cursor = None
        self._return()

    def on_motion(self, motion: Motion) -> None:
        for time_ns, (x, y) in zip(motion.times_ns, motion.deflections, strict=True):
            self._hand = x * FULL_DEFLECTION_CM, y * FULL_DEFLECTION_CM
            if self._phase == "reach":
                self._follow_reach(time_ns, self._hand)
            elif self._phase in ("return", "hold"):
                self._follow_return()

    def on_skip(self) -> None:
        self._end_trial(None)

    def progress(self) -> dict[str, object]:
        trial = f"{min(self._trial + 1, len(self._solutions))} of {len(self._solutions)}"
        return {"Trial": trial, "Hits": f"{self._hits} of {self._finished}"}

    def observe(self, seat: int) -> View:
        return View(self._phase, self._trial, self._cursor, self._hit, self._hand)

    def state(self) -> State:
        return State(self._phase, self._trial, self._cursor, self._hit)

    def scene(self) -> Scene:
        return draw(self.state(), len(self._solutions), self.stage.text)

    def score(self, seat: int) -> float:
        return self._hits

    def illustration(self) -> Scene:
        return illustration(self.stage.text)

    def closing_words(self, seat: int | None) -> str:
        return self.stage.text("Hits: {hits} of {trials}", hits=self._hits, trials=self._finished)

    def _return(self) -> None:
        self._trial = self._finished
        if self._trial == len(self._solutions):
            self._phase = "finished"
            self.stage.finish()
        else:
            self._phase = "return"
            self._follow_return()

    def _follow_return(self) -> None:
        self._cursor = self._hand
        is_home = self._hand is not None and math.hypot(*self._hand) <= START_CM
        if is_home and self._phase == "return":
            self._phase = "hold"
            self._hold = self.stage.after(self.settings.hold_s, self._begin_trial)
        elif not is_home and self._phase == "hold" and self._hold:
            self._phase = "return"
            self._hold.cancel()

    def _begin_trial(self) -> None:
        solution = self._solutions[self._trial]
        self._phase, self._hit = "reach", False
        self._left_ns, self._response, self._path = None, None, []
        self.stage.begin_trial(Trial(self._trial, None if math.isnan(solution) else 0 - solution))
        self.stage.present([Slide(onset=True)])  # the task's own scene, in which the cursor moves
        self.stage.after(self.settings.trial_limit_s, lambda: self._end_trial(None))

    def _follow_reach(self, time_ns: int, hand: Point) -> None:
        distance_cm, solution = math.hypot(*hand), self._solutions[self._trial]
        turn_deg = angle_deg(hand) if math.isnan(solution) else solution
        self._integrator.follow(hand, 1, math.radians(-turn_deg))
        self._cursor = cursor = self._integrator.position
        self._path.append((time_ns, Position(self._trial, *hand, *cursor)))
        if self._left_ns is None and distance_cm > START_CM:
            self._left_ns = time_ns
            self.stage.mark("moved")
        if self._response is None and distance_cm > _RESPONSE_CM:
            self._response = angle_deg(hand)
        if distance_cm >= TARGET_CM:
            self._hit = abs(angle_deg(cursor)) <= HIT_DEG
            self._cursor = cursor[0] * TARGET_CM / distance_cm, cursor[1] * TARGET_CM / distance_cm
            self._end_trial(time_ns)

    def _end_trial(self, arrived_ns: int | None) -> None:
        left_ns, onset_ns = self._left_ns, self.stage.onset_ns()
        reaction_s = None if left_ns is None or onset_ns is None else (left_ns - onset_ns) / 1e9
        movement_s = None if left_ns is None or arrived_ns is None else (arrived_ns - left_ns) / 1e9
        self.stage.emit_series("trajectories", self._path)
        self.stage.mark("hit" if self._hit else "missed")
        self.stage.end_trial(Outcome(self._response, self._hit, reaction_s, movement_s))
        self._hits += self._hit
        self._phase, self._finished = "feedback", self._trial + 1
        self.stage.after(self.settings.feedback_s, self._return)
