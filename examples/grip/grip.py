"""Squeeze when the disc turns green. The force is logged, and an EEG recorder gets codes."""

from dataclasses import dataclass

from looprig import Agent, Circle, Scene, Settings, Slide, Task

SQUEEZED = 100  # a code. To it is added the peak, in newtons


class GripSettings(Settings):
    trials: int = 60
    hold_s: float = 1


@dataclass(frozen=True)
class Trial:
    wait_s: float


@dataclass(frozen=True)
class Outcome:
    peak_n: float
    squeezed_after_s: float | None


@dataclass(frozen=True)
class State:
    is_go: bool


def disc(colour):
    return Scene(16, 9, (Circle(8, 4.5, 1, colour),))


class Grip(Task):
    settings_type, seat_counts = GripSettings, range(1, 2)
    signals, channels, outputs, events = ("squeeze",), ("force",), ("eeg",), ("go",)
    tables = {"trials": Trial, "outcomes": Outcome}
    instructions = "Squeeze the handle as soon as the disc turns green."
    done, is_go = 0, False

    def start(self):
        self.is_go = False
        self.stage.after(0.5, self.begin if self.done < self.settings.trials else self.stage.finish)

    def begin(self):
        wait_s = self.stage.random("waits").uniform(0.5, 1)
        self.stage.begin_trial(Trial(wait_s))
        slides = [Slide(disc("#888"), seconds=wait_s), Slide(disc("#2b4"), mark="go", onset=True)]
        self.stage.present(slides, then=self.go)

    def go(self):
        self.is_go, self.peak_n, self.after_s = True, 0.0, None
        self.stage.after(self.settings.hold_s, self.end)

    def on_samples(self, samples):
        if self.is_go:
            self.peak_n = max(self.peak_n, *samples.values)

    def on_signal(self, signal):
        if self.is_go and signal.value and self.after_s is None:
            self.after_s = (signal.time_ns - self.stage.onset_ns()) / 1e9

    def end(self):
        self.stage.code("eeg", SQUEEZED + round(min(self.peak_n, 100)))
        self.stage.end_trial(Outcome(self.peak_n, self.after_s))
        self.done += 1
        self.start()

    def state(self):
        return State(self.is_go)

    def scene(self):
        return Scene(16, 9, ())


class Hand(Agent):
    def decide(self, view):
        force_n = self.random.uniform(30, 50) if view.is_go else 0
        return {"force": force_n, "squeeze": int(view.is_go)}
