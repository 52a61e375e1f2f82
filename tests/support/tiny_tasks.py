"""Three small tasks that between them use all of the task interface, each with an agent."""

import math
from dataclasses import dataclass
from typing import ClassVar

from looprig.agents.agent import AgentKind, Plan, Reach
from looprig.core.cursor import Cursor
from looprig.engine.display.scene import Circle, Scene, Text, Tone
from looprig.engine.stage import to_ns
from looprig.engine.task import Press, Settings, Task
from looprig.experiment.paradigm import Paradigm


class Trials(Settings):
    trials: int = 3


@dataclass(frozen=True)
class Cue:
    trial: int
    value: float


@dataclass(frozen=True)
class Result:
    value_got: float | None


@dataclass(frozen=True)
class View:
    cue: Cue | None
    position: tuple[float, float]


class TinyTask(Task[Trials, View]):
    settings_type = Trials
    seat_counts = range(1, 2)
    tables: ClassVar = {"trials": Cue, "outcomes": Result}

    def __init__(self, stage, settings):
        super().__init__(stage, settings)
        self.cursor = Cursor((-1, -1), (1, 1))
        self.done = 0
        self.cue = None

    def start(self):
        self.cue = None
        self.stage.after(0.5, self.begin)

    def begin(self):
        self.cue = Cue(self.done, self.stage.random("cues").uniform(-1, 1))
        self.cursor.place((0, 0))
        self.onset_ns = self.stage.now_ns
        self.stage.begin_trial(self.cue)

    def end(self, value):
        self.stage.end_trial(Result(value))
        self.done, self.cue = self.done + 1, None
        self.start() if self.done < self.settings.trials else self.stage.finish()

    def observe(self, seat):
        return self.state()

    def state(self):
        return View(self.cue, self.cursor.position)

    def scene(self):
        x, y = self.cursor.position
        shapes = Circle(100 + 90 * x, 100 - 90 * y, 5, "white"), Text(100, 20, "<b>tiny</b>", 12)
        tones = (Tone(f"cue {self.done}", 400, 800, 0.1),) if self.cue else ()
        return Scene(200, 200, shapes, tones=tones)


class Pointing(TinyTask):
    """On a stick: reach out at the cue's angle."""

    stick = "stick"

    def on_motion(self, motion):
        for deflection in motion.deflections:
            self.cursor.follow(deflection, scale=1)
            if self.cue and math.hypot(*deflection) > 0.8:
                self.end(math.atan2(deflection[1], deflection[0]))


class Reacting(TinyTask):
    """With a deadline: press within a second of the cue."""

    buttons = ("respond",)

    def begin(self):
        super().begin()
        self.stage.deadline(1, lambda: self.end(None))

    def on_press(self, press):
        if self.cue:
            self.end((press.time_ns - self.onset_ns) / 1e9)


class Drifting(TinyTask):
    """At 60 Hz: the cursor glides for two seconds, and each press turns it round."""

    buttons = ("turn",)

    def begin(self):
        super().begin()
        self.heading, self.frames = 1, 0
        self.stage.every(60, self.frame)

    def frame(self):
        self.frames += 1
        self.cursor.drive((self.heading, 0), speed=0.25, duration_s=1 / 60)
        if self.frames == 120:
            self.end(self.cursor.position[0])

    def on_press(self, press):
        if self.cue:
            self.heading = -self.heading


class Responder:
    """Answers each cue 0.4 s after it."""

    def __init__(self, action):
        self.action, self.seen, self.wake_ns = action, None, None

    def watch(self, now_ns, observe, pressed):
        cue = observe(0).cue
        if cue and cue != self.seen:
            self.seen, self.wake_ns = cue, now_ns
        return self.wake_ns

    def act(self, now_ns):
        time_ns, self.wake_ns = self.wake_ns + to_ns(0.4), None
        return Plan([self.action(self.seen, time_ns)])


def reach(cue, time_ns):
    line = [(i / 100 * math.cos(cue.value), i / 100 * math.sin(cue.value)) for i in range(100)]
    return Reach(0, "stick", time_ns, 1000, line)


def paradigm(task, action):
    return Paradigm(task, {"responder": AgentKind(Settings, lambda *_: Responder(action))})


POINTING = paradigm(Pointing, reach)
REACTING = paradigm(Reacting, lambda cue, time_ns: Press(0, "respond", time_ns))
DRIFTING = paradigm(Drifting, lambda cue, time_ns: Press(0, "turn", time_ns))
