"""Press the arrow's side, unless a tone says stop. A masked arrow of two frames comes first."""

from dataclasses import dataclass

from looprig import Agent, Scene, Settings, Slide, Task, Text, Tone

ARROWS = {"left": "<<", "right": ">>"}


class StopSettings(Settings):
    trials: int = 120
    step_s: float = 0.05


@dataclass(frozen=True)
class Trial:
    prime: str
    target: str
    stop_delay_s: float | None


@dataclass(frozen=True)
class Outcome:
    pressed: str | None


@dataclass(frozen=True)
class State:
    target: str | None = None
    has_sounded: bool = False


def picture(text, *tones):
    return Scene(16, 9, (Text(8, 4.5, text, 1.5),), tones=tones)


class StopSignal(Task):
    settings_type, seat_counts, buttons = StopSettings, range(1, 2), ("left", "right")
    tables, events = {"trials": Trial, "outcomes": Outcome}, ("prime", "target")
    instructions = "Press on the side that the arrow points to. If you hear a tone, do not press."
    done, delay_s = 0, 0.25
    seen = State()

    def start(self):
        self.seen = State()
        self.stage.after(0.7, self.begin if self.done < self.settings.trials else self.stage.finish)

    def begin(self):
        random = self.stage.random("trials")
        prime, target = (self.buttons[random.below(2)] for _ in range(2))
        self.trial = Trial(prime, target, self.delay_s if random.below(4) == 0 else None)
        tones = [Tone("stop", 900, 900, 0.1, self.delay_s)] if self.trial.stop_delay_s else []
        self.stage.begin_trial(self.trial)
        slides = [
            Slide(picture("+"), seconds=0.5),
            Slide(picture(ARROWS[prime]), frames=2, mark="prime"),
            Slide(picture("XX"), seconds=0.1),
            Slide(picture(ARROWS[target], *tones), mark="target", onset=True),
        ]
        self.stage.present(slides, then=self.wait_for_a_press)

    def wait_for_a_press(self):
        self.seen = State(self.trial.target)
        self.stage.deadline(1, lambda: self.end(None))
        if self.trial.stop_delay_s:
            self.stage.after(self.delay_s, self.hear)

    def hear(self):
        self.seen = State(self.trial.target, has_sounded=True)

    def on_press(self, press):
        if self.seen.target:
            self.end(press.control)

    def end(self, pressed):
        if self.trial.stop_delay_s:  # the staircase: later after a stop, and sooner after a press
            step_s = -self.settings.step_s if pressed else self.settings.step_s
            self.delay_s = round(min(max(self.delay_s + step_s, 0.05), 0.9), 3)
        self.stage.end_trial(Outcome(pressed))
        self.done += 1
        self.start()

    def state(self):
        return self.seen

    def scene(self):
        return picture("")


class Racer(Agent):
    period_s = 0.05

    def decide(self, view):
        return not view.has_sounded and self.random.below(8) == 0 and view.target
