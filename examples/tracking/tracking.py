"""Two players follow a moving target with one cursor. Each moves, and sees, only one axis."""

import math
from dataclasses import dataclass

from looprig import FAINT_INK, Agent, Circle, Line, Polygon, Scene, Settings, Task, Text


class TrackingSettings(Settings):
    trials: int = 3
    trial_s: float = 10.0


@dataclass(frozen=True)
class Trial:
    trial: int


@dataclass(frozen=True)
class Outcome:
    error: float


@dataclass(frozen=True)
class Axis:
    target: float
    cursor: float


class Tracking(Task):
    settings_type, seat_counts, stick = TrackingSettings, range(2, 3), "stick"
    tables = {"trials": Trial, "outcomes": Outcome}
    instructions = "Keep the blue dot under the red arrow. Your partner has the other direction."

    def __init__(self, stage, settings):
        super().__init__(stage, settings)
        self.done, self.cursor, self.target, self.errors = 0, [0.0, 0.0], [0.0, 0.0], []

    def start(self):
        if self.done == self.settings.trials:
            self.stage.finish()
            return
        self.errors, began_ns = [], self.stage.now_ns
        speeds = [self.stage.random("speeds").uniform(0.6, 1.4) for _ in range(2)]
        self.stage.begin_trial(Trial(self.done))
        self.stage.every(30, lambda: self.move(speeds, (self.stage.now_ns - began_ns) / 1e9))
        self.stage.after(self.settings.trial_s, self.end)

    def move(self, speeds, time_s):
        self.target = [0.8 * math.sin(speed * time_s) for speed in speeds]
        self.errors.append(math.dist(self.cursor, self.target))

    def on_motion(self, motion):
        self.cursor[motion.seat] = motion.deflections[-1][motion.seat]

    def end(self):
        self.stage.end_trial(Outcome(sum(self.errors) / max(len(self.errors), 1)))
        self.done += 1
        self.start()

    def state(self):
        return Trial(self.done)

    def observe(self, seat):
        return Axis(self.target[seat], self.cursor[seat])

    def scene(self):
        return Scene(16, 9, (Text(8, 4.5, f"Trial {self.done + 1}", 1),))

    def scene_for(self, seat):
        def at(along, across=0.0):
            return (5 + 4.5 * along, 5 + across) if seat == 0 else (5 + across, 5 - 4.5 * along)

        target = self.target[seat]
        arrow = Polygon([at(target, -0.5), at(target - 0.1, -1.4), at(target + 0.1, -1.4)], "red")
        track = Line([at(-1), at(1)], FAINT_INK, line=0.08)
        return Scene(10, 10, (track, arrow, Circle(*at(self.cursor[seat]), 0.4, "#4db2ff")))


class Follower(Agent):
    period_s = 0.05

    def decide(self, view):
        place = view.cursor + 0.4 * (view.target - view.cursor) + self.random.normal(0, 0.01)
        return place, place
