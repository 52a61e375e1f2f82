"""A whole session without I/O: the test is the clock, the operator and every source."""

import asyncio
import tomllib
from dataclasses import dataclass
from typing import ClassVar
from unittest.mock import patch

from msgspec.structs import replace

from looprig.agents.agent import AgentKind, Plan
from looprig.agents.scheduler import Scheduler
from looprig.engine.display.scene import Paragraph, Scene, Text, controls_in
from looprig.engine.engine import Step
from looprig.engine.inputs import Answered, Edge
from looprig.engine.stage import BREAK, to_ns
from looprig.engine.task import Settings, Task
from looprig.errors import InputError
from looprig.experiment.experiment import Experiment
from looprig.experiment.paradigm import Paradigm
from looprig.live.resume import Resumption, facts_that_hold
from looprig.offline.replay import recorded_experiment
from looprig.record.format.entries import Ending, Entry
from looprig.record.format.header import new_header
from looprig.record.format.upgrade import upgraded
from looprig.record.format.writer import writing
from looprig.record.tables.tabulate import Tabulator
from looprig.session.conductor import Conductor
from looprig.session.effects import Tell
from looprig.session.events import Arrived, Halted, Left, Opened
from looprig.session.facts import CommandGiven
from looprig.session.machine import Session
from looprig.session.phases import Command, End
from looprig.session.sources import source_named

BUTTONS = tuple(f"button{number}" for number in range(3))
CLOSING = """[closing]
option_s = 1
questions = [{ text = "Models?", options = ["none", "some"] }]
debriefing = "There were {agents} models."
consent = "May we?"
"""


@dataclass(frozen=True)
class Nothing:
    pass


class Holding(Task):
    """Four trials of two seconds, with a break after the second. It knows which seats are down."""

    seat_counts, buttons = range(1, 9), ("press",)
    tables: ClassVar = {"trials": Nothing, "outcomes": Nothing}

    def __init__(self, stage, settings):
        super().__init__(stage, settings)
        self.down, self.done = set(), 0

    def start(self):
        self.stage.after(0.25, self.begin)

    def begin(self):
        self.stage.begin_trial(Nothing())
        self.stage.after(2, self.on_skip)

    def on_skip(self):
        self.stage.end_trial(Nothing())
        self.done += 1
        if self.done == 2:
            self.stage.mark(BREAK)
        self.start() if self.done < 4 else self.stage.finish()

    def on_press(self, press):
        self.down.add(press.seat)

    def on_release(self, release):
        self.down.discard(release.seat)

    def state(self):
        return Nothing()

    def scene(self):
        return Scene(9, 9, (Text(0, 0, f"trial {self.done}", 1),))


class Idle:
    def watch(self, now_ns, observe, pressed):
        return None

    def act(self, now_ns):
        return Plan([])


HOLDING = Paradigm(Holding, {"idle": AgentKind(Settings, lambda *_: Idle())})


def holding(seats, more=""):
    document = tomllib.loads(f'task = "holding"\nseed = 1\n{more}\n{seats}')
    return Experiment.from_document(document, "e.toml", HOLDING)


class Recorded(list):
    """Entries in memory, which stand in for a record and for the recorder."""

    header = ending = path = None
    is_altered = False

    def warnings(self):
        return []

    def write(self, entry, time_ns=0):
        self.append(entry)

    async def drain(self):
        pass


class Rehearsal:
    """`told` is all that the operator is told, and `effects` all else that is not recorded."""

    loop = asyncio.new_event_loop()

    def __init__(self, experiment, is_headless=False, resumes=None, header=None):
        """`resumes` has a record's entries, and its `header` and `ending`."""
        self.experiment, self.is_headless = experiment, is_headless
        self.now_ns, self.told, self.effects = to_ns(1000), [], []
        self.record, facts = Recorded(), None
        if resumes is not None:
            old = experiment if header else recorded_experiment(resumes, experiment.paradigm)
            facts = facts_that_hold(upgraded(resumes.header, resumes), old, experiment)
        header = header or new_header(experiment, "live", self.now_ns)
        self.record.header = replace(header, resumes=None if resumes is None else 1)
        self.session = Session(experiment, is_headless, facts)
        scheduler = Scheduler(experiment.engine(), experiment.players())
        self.conductor = Conductor(self.session, scheduler, self._emit, repr)
        self.engine = scheduler.engine
        if resumes is not None:
            resumption = Resumption(resumes, experiment, facts)
            with patch("looprig.live.resume.now_ns", lambda: self.now_ns):
                self.loop.run_until_complete(
                    resumption.catch_up(self.conductor, self.record, self.record.header)
                )
        self.tell(Opened())

    def resumed(self, experiment=None):
        """As after a crash, unless it has been closed."""
        if experiment:
            return Rehearsal(experiment, self.is_headless, self.record)
        return Rehearsal(self.experiment, self.is_headless, self.record, self.record.header)

    @property
    def phase(self):
        return self.session.phase

    @property
    def words(self):
        """All that stands on the screen."""
        shapes = self.conductor.views.on_screen().shapes
        return " ".join(shape.text for shape in shapes if isinstance(shape, Text | Paragraph))

    def tell(self, event):
        self.conductor.tell(self.now_ns, event)
        if self.session.is_done and not self.record.ending:
            self.record.ending = Ending(self.now_ns, str(self.session.end_reason), None)
            self.record.write(self.record.ending)
        return self

    def arrive(self, *sources):
        """By default, all that are needed."""
        for name in sources or map(str, self.session.needed()):
            self.tell(Arrived(source_named(name), None, BUTTONS if "board:" in name else ()))
        return self

    def leave(self, source):
        return self.tell(Left(source_named(source), "it is away", self.now_ns))

    def give(self, command, seat=None, text=""):
        return self.tell(CommandGiven(self.now_ns, Command(command), seat, text))

    def refusal(self, command, seat=None, text=""):
        try:
            self.give(command, seat, text)
        except InputError as error:
            return str(error)

    def interrupt(self):
        return self.tell(Halted(End.INTERRUPTED))

    def edge(self, seat, value, control="press"):
        source = self.session.memory.controllers[seat].source
        self.conductor.apply(self.now_ns, Edge(seat, control, value, source, self.now_ns))
        return self

    def tap(self, seat):
        return self.edge(seat, 1).edge(seat, 0)

    def view(self, seat):
        """What the seat's own display shows, as text."""
        return repr(self.conductor.views.of_seat(seat))

    def answer(self, seat, value, name=None):
        """By default, to the first control in its view."""
        name = name or next(iter(controls_in(self.conductor.views.of_seat(seat))))
        source = self.session.memory.controllers[seat].source
        self.conductor.apply(self.now_ns, Answered(seat, name, value, source, self.now_ns))
        return self

    def wait(self, seconds):
        until_ns = self.now_ns + to_ns(seconds)
        while (due_ns := self.conductor.due_ns) is not None and due_ns <= until_ns:
            self.now_ns = max(self.now_ns, due_ns)
            self.conductor.advance(self.now_ns)
        self.now_ns = until_ns
        return self

    def until(self, words):
        for _ in range(1000):
            if words in self.words:
                return self
            self.wait(0.1)
        raise AssertionError(f"the screen never said {words!r}, but says {self.words!r}")

    def tables(self):
        tabulator = Tabulator(self.record.header)
        for entry in self.record:
            tabulator.take(entry)
        return tabulator.tables()

    def save(self, path):
        with writing(path) as writer:
            for entry in (self.record.header, *self.record):
                writer.write(entry)
        return path

    def _emit(self, message):
        if isinstance(message, Step | Entry):
            self.record.write(message)
        elif isinstance(message, Tell):
            self.told.append(message.text)
        else:
            self.effects.append(message)
