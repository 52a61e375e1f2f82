"""A task whose trials a test writes, and the reports of a screen that a test plays."""

import tomllib
from typing import ClassVar

from looprig import Scene, Settings, Slide, Task, Text, to_ns
from looprig.agents.agent import AgentKind
from looprig.engine.inputs import SlideTurn
from looprig.experiment.experiment import Experiment
from looprig.experiment.paradigm import Paradigm
from tests.support.rehearsal import Idle, Nothing


def word(text, *tones):
    return Scene(16, 9, (Text(8, 4, text, 1),), tones=tones)


MASKED = (
    Slide(word("+"), seconds=0.5),
    Slide(word("prime"), frames=2, mark="prime"),
    Slide(word("target"), seconds=0.1, mark="target", onset=True),
)


class Scripted(Task):
    """Trials begin a second apart. A press ends one, or else three seconds do."""

    seat_counts, buttons, events = range(1, 9), ("press",), ("prime", "target")
    tables: ClassVar = {"trials": Nothing, "outcomes": Nothing}

    def __init__(self, stage, settings):
        super().__init__(stage, settings)
        self.ended_ns, self.text = [], "blank"

    def script(self):
        self.shown = self.stage.present(
            MASKED, then=lambda: self.ended_ns.append(self.stage.now_ns)
        )

    def start(self):
        self.stage.after(1, self.begin)

    def begin(self):
        self.stage.begin_trial(Nothing())
        self.stage.after(3, self.on_skip)
        self.script()

    def on_press(self, press):
        if self.stage.attempt is not None:
            self.on_skip()

    def on_skip(self):
        self.stage.end_trial(Nothing())
        self.start()

    def state(self):
        return Nothing()

    def scene(self):
        return word(self.text)


def scripted(seats='[[seats]]\nkey = "Space"', more="", **methods):
    paradigm = Paradigm(
        type("Own", (Scripted,), {"__module__": __name__, **methods}),
        {"idle": AgentKind(Settings, lambda *_: Idle())},
    )
    document = tomllib.loads(f'task = "own"\nseed = 1\n{more}\n[session]\nlobby = false\n{seats}')
    return Experiment.from_document(document, "e.toml", paradigm)


def turn(rehearsal, slide, seat=None, ago_s=0, frames=1, dropped=0, key=None):
    """A screen of 60 Hz says that this slide has come up."""
    key = key or rehearsal.engine.stage.projector.presentation.key
    screen, time_ns = 0 if seat is None else 1 + seat, rehearsal.now_ns - to_ns(ago_s)
    report = SlideTurn(key, slide, frames, dropped, 60, 0, screen, seat, time_ns)
    rehearsal.conductor.apply(rehearsal.now_ns, report)
    return rehearsal
