"""Poke the middle to begin, and then the side that lights up. The board itself gives the water."""

from dataclasses import dataclass

from looprig import Reflex, Scene, Settings, Task

SIDES = ("left", "right")


class ChoiceSettings(Settings):
    trials: int = 200
    brightness: float = 0.3
    choice_s: float = 5
    drinking_s: float = 2


@dataclass(frozen=True)
class Trial:
    side: str


@dataclass(frozen=True)
class Outcome:
    chosen: str | None
    licks: int
    wheel_deg: float


@dataclass(frozen=True)
class State:
    phase: str


class TwoChoice(Task):
    settings_type, seat_counts = ChoiceSettings, range(1, 2)
    signals = ("poke_left", "poke_middle", "poke_right", "lick")
    channels = ("wheel",)
    outputs = ("light_left", "light_middle", "light_right", "valve_left", "valve_right")
    tables = {"trials": Trial, "outcomes": Outcome}
    done, phase, wheel_deg = 0, "resting", 0.0

    def start(self):
        self.light(None)
        if self.done == self.settings.trials:
            self.stage.finish()
        else:
            self.phase = "ready"
            self.light("middle")

    def light(self, place):
        for name in (*SIDES, "middle"):
            self.stage.set(f"light_{name}", self.settings.brightness if name == place else 0)

    def on_signal(self, signal):
        if not signal.value:
            return
        if (self.phase, signal.name) == ("ready", "poke_middle"):
            self.offer(SIDES[self.stage.random("sides").below(2)])
        elif self.phase == "choosing" and signal.name in ("poke_left", "poke_right"):
            self.choose(signal.name.removeprefix("poke_"))
        elif (self.phase, signal.name) == ("drinking", "lick"):
            self.licks += 1

    def on_samples(self, samples):
        self.wheel_deg = samples.values[-1]

    def offer(self, side):
        self.phase, self.licks, self.began_deg = "choosing", 0, self.wheel_deg
        self.stage.begin_trial(Trial(side))
        self.water = self.stage.arm(Reflex(f"poke_{side}", f"valve_{side}"))
        self.light(side)
        self.limit = self.stage.after(self.settings.choice_s, lambda: self.end(None))

    def choose(self, side):
        self.phase = "drinking"
        self.limit.cancel()
        self.water.disarm()  # after a wrong poke, the right one gives nothing
        self.light(None)
        self.stage.after(self.settings.drinking_s, lambda: self.end(side))

    def end(self, chosen):
        self.stage.end_trial(Outcome(chosen, self.licks, self.wheel_deg - self.began_deg))
        self.done += 1
        self.start()

    def state(self):
        return State(self.phase)

    def scene(self):
        return Scene(1, 1, ())
