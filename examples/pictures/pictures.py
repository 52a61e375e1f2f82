"""Sort pictures from a trial list into two categories, with a sound for right and for wrong."""

from dataclasses import dataclass

import numpy as np

from looprig import Agent, Choice, Image, Scene, Settings, Sound, Task, Text

CATEGORIES = ("round", "angular")
TIMES_S = np.arange(8820) / 44_100


class PicturesSettings(Settings):
    trial_list: str = "trials.xlsx"
    feedback_s: float = 0.8


@dataclass(frozen=True)
class Trial:
    trial: int
    picture: str
    category: str


@dataclass(frozen=True)
class Outcome:
    chosen: str
    correct: bool


@dataclass(frozen=True)
class State:
    picture: str | None


def beep(hz):
    return 0.3 * np.sin(2 * np.pi * hz * TIMES_S) * np.hanning(len(TIMES_S))


class Pictures(Task):
    settings_type, seat_counts = PicturesSettings, range(1, 2)
    tables = {"trials": Trial, "outcomes": Outcome}
    instructions = "Is the figure round or angular?"

    def __init__(self, stage, settings):
        super().__init__(stage, settings)
        rows = stage.table(settings.trial_list, columns=("picture", "category"))
        rows = stage.random("order").shuffled(rows)
        self.trials = [Trial(n, row["picture"], row["category"]) for n, row in enumerate(rows)]
        self.results, self.shown, self.sounds = [], None, {True: beep(880), False: beep(220)}

    def media(self):
        return [*(trial.picture for trial in self.trials), *self.sounds.values()]

    def start(self):
        self.shown = None
        is_done = len(self.results) == len(self.trials)
        self.stage.after(self.settings.feedback_s, self.stage.finish if is_done else self.begin)

    def begin(self):
        self.shown = self.trials[len(self.results)]
        self.stage.begin_trial(self.shown)

    def on_answer(self, answer):
        self.results.append(answer.value == self.shown.category)
        self.stage.end_trial(Outcome(answer.value, self.results[-1]))
        self.start()

    def state(self):
        return State(self.shown and self.shown.picture)

    def scene(self):
        text = self.stage.text
        if self.shown:
            choice = Choice("kind", 8, 7.5, 9, CATEGORIES, labels=(text("round"), text("angular")))
            return Scene(16, 9, (Image(self.shown.picture, 8, 3.5, height=5), choice))
        if not self.results:
            return Scene(16, 9, (Text(8, 4.5, "+", 1),))
        words = text("Right" if self.results[-1] else "Wrong")
        return Scene(16, 9, (Text(8, 4.5, words, 1), Sound(self.sounds[self.results[-1]])))


class Guesser(Agent):
    period_s = 0.7

    def decide(self, view):
        return view.picture and {"kind": CATEGORIES[self.random.below(2)]}
