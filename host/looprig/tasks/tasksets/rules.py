"""The rules of the task-set experiment: a digit, a press, and feedback that sometimes lies."""

from dataclasses import dataclass, replace
from typing import Annotated, ClassVar, Self

from pydantic import Field, model_validator

from looprig import BREAK, GRACE_NS, About, Press, Scene, Slide, Stage, Task, Timer, to_ns
from looprig.tasks.tasksets.closing_test import Answer, draw_questions
from looprig.tasks.tasksets.design import Design
from looprig.tasks.tasksets.schedule import Trial, draw_trials
from looprig.tasks.tasksets.view import View, draw, illustration

_QUESTION_GAP_S, _QUESTION_LIMIT_S = 0.7, 120
_Seconds = Annotated[float, Field(ge=0, le=60)]


class TaskSetsSettings(Design):
    """What an experiment file can set, beside the design."""

    trials: Annotated[int, Field(ge=1, le=100_000)] | None = None
    period_s: _Seconds = 2
    deadline_s: Annotated[float, Field(ge=0.05, le=60)] = 1.5
    feedback_delay_s: _Seconds = 0.1
    feedback_s: Annotated[float, Field(ge=0.01, le=60)] = 0.3
    payoff_s: _Seconds = 5
    closing_test: bool | None = None
    announcement_s: _Seconds = 8
    correction_s: _Seconds = 1.5

    @model_validator(mode="after")
    def _fits_in_its_period(self) -> Self:
        needed_s = self.deadline_s + max(self.feedback_delay_s, GRACE_NS / 1e9) + self.feedback_s
        if self.period_s < needed_s - 1e-9:
            raise ValueError(f"a trial can last {needed_s:g} s; make period_s at least that")
        return self


@dataclass(frozen=True, slots=True)
class Outcome:
    """What was pressed in a trial, and its feedback."""

    button: Annotated[int | None, About("The button that was pressed, from 1; empty if missed")]
    correct: Annotated[bool | None, About("It was the correct one")]
    outcome: Annotated[bool | None, About("The feedback was positive")]
    points: Annotated[int, About("How often it has been so far")]


class TaskSets(Task[TaskSetsSettings, View]):
    """The experiment of Collins and Koechlin (2012), in which hidden rules change."""

    settings_type = TaskSetsSettings
    seat_counts = range(1, 2)
    buttons = ("left_middle", "left_index", "right_index", "right_middle")
    natural_step_s = 0.25  # so that no feedback falls between two steps
    instructions = (
        "For each digit, find out which of the four buttons is right, and press it quickly.\n\n"
        "A rising tone earns a point, and a falling one does not. The tones are sometimes wrong, "
        "and the right buttons may change with time."
    )
    events = ("press", "positive", "negative", "missed")
    tables: ClassVar = {"trials": Trial, "outcomes": Outcome, "answers": Answer}
    varying_settings = ("day",)

    def __init__(self, stage: Stage, settings: TaskSetsSettings) -> None:
        super().__init__(stage, settings)
        self._trials = draw_trials(settings, settings.days, stage.seed)[: settings.trials]
        is_last_day = settings.days[-1] == settings.whole[-1]
        is_tested = is_last_day if settings.closing_test is None else settings.closing_test
        self._questions = draw_questions(settings, stage.random("questions")) if is_tested else []
        self._view = View("waiting", 0, self._trials[0].day)
        self._done = self._points = self._onset_ns = 0
        self._limit: Timer | None = None  # until the answer counts, or the question is given up
        self._was_too_slow, self._is_announced = False, not settings.announcement_s

    def start(self) -> None:
        self._blank()
        self.stage.after(self.settings.period_s, self._go_on)

    def on_press(self, press: Press) -> None:
        button = self.buttons.index(press.control) + 1
        if self.stage.attempt is not None:
            self._respond(button, press.time_ns)
        elif self._view.question and press.time_ns >= self._onset_ns:
            self._choose(button)

    def on_skip(self) -> None:
        self._miss()

    def progress(self) -> dict[str, object]:
        return {"Trials done": f"{self._done} of {len(self._trials)}", "Points": self._points}

    def state(self) -> View:
        return self._view

    def scene(self) -> Scene:
        return draw(self._view, self._was_too_slow, self.settings.feedback_s, self.stage.text)

    def score(self, seat: int) -> float:
        return self._points

    def illustration(self) -> Scene:
        return illustration(self.settings.deadline_s, self.stage.text)

    def closing_words(self, seat: int | None) -> str:
        return self.stage.text("You have earned {points} points.", points=self._points)

    def _blank(self) -> None:
        self._view = View("blank", self._view.trial, self._view.day)

    def _go_on(self) -> None:
        stage, settings = self.stage, self.settings
        self._onset_ns, self._was_too_slow = stage.now_ns, False
        if self._done < len(self._trials):
            trial = self._trials[self._done]
            self._view = View("digit", trial.trial, trial.day, trial.digit, trial.colour)
            stage.begin_trial(trial)
            stage.present([Slide(self.scene(), seconds=settings.deadline_s, onset=True)])
            stage.after(settings.deadline_s, self._blank)
            stage.deadline(settings.deadline_s, self._miss)
        elif self._questions and not self._is_announced:
            self._view, self._is_announced = replace(self._view, phase="announcement"), True
            stage.after(settings.announcement_s, self._go_on)
        elif self._questions:
            self._view = replace(self._view, phase="question", question=self._questions[0][0])
            self._limit = stage.after(_QUESTION_LIMIT_S, lambda: self._answer(None))
        else:
            self._view = replace(self._view, phase="payoff", points=self._points)
            stage.after(settings.payoff_s, stage.finish)

    def _respond(self, button: int, time_ns: int) -> None:
        trial, stage = self._trials[self._done], self.stage
        is_correct = button == trial.correct_button
        is_positive = is_correct != trial.trap

        def give_feedback() -> None:
            shown = trial.digit, trial.colour, button, is_positive
            self._view = View("feedback", trial.trial, trial.day, *shown)
            stage.mark("positive" if is_positive else "negative")
            stage.after(self.settings.feedback_s, self._rest)

        self._points += is_positive
        if self._view.phase == "digit":
            self._view = replace(self._view, phase="pressed")
        stage.mark("press")
        self._end_trial(Outcome(button, is_correct, is_positive, self._points))
        stage.at(time_ns + to_ns(self.settings.feedback_delay_s), give_feedback)

    def _miss(self) -> None:
        self.stage.mark("missed")
        self._was_too_slow = True
        self._end_trial(Outcome(None, None, None, self._points))
        self._rest()

    def _end_trial(self, outcome: Outcome) -> None:
        self._done += 1
        self.stage.end_trial(outcome)

    def _rest(self) -> None:
        self._blank()
        if self._done < len(self._trials) and self._trials[self._done].day != self._view.day:
            self.stage.mark(BREAK)
        self.stage.at(self._onset_ns + to_ns(self.settings.period_s), self._go_on)

    def _choose(self, button: int) -> None:
        """It counts once it has stood for a moment."""
        if self._limit:
            self._limit.cancel()
        if self.settings.correction_s:
            self._view = replace(self._view, phase="answered", button=button)
            self._limit = self.stage.after(self.settings.correction_s, lambda: self._answer(button))
        else:
            self._answer(button)

    def _answer(self, button: int | None) -> None:
        self.stage.emit("answers", replace(self._questions.pop(0)[1], answer=button))
        self._blank()
        self.stage.after(_QUESTION_GAP_S, self._go_on)
