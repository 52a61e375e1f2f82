"""Live sessions on a virtual clock, in which a test decides what happens, and when."""

import asyncio
import tomllib
from contextlib import ExitStack
from itertools import count

from msgspec.structs import replace

from looprig.agents.scheduler import Scheduler
from looprig.engine.inputs import Chord, Edge, Play, Samples, Seating, Stop
from looprig.engine.stage import to_ns
from looprig.experiment.experiment import Experiment
from looprig.experiment.places.seats import AgentSeat
from looprig.live.resume import Resumption
from looprig.record.format.entries import Ending
from looprig.record.format.header import new_header
from looprig.record.format.writer import writing
from looprig.session.conductor import Conductor
from looprig.session.facts import CONSENT, Answer, CommandGiven
from looprig.session.machine import Session
from looprig.session.phases import Command
from looprig.system.clock import now_ns

_DAYS = count()
DAY_NS = 86_400 * 10**9


class Staged:
    """The stand-in acts for each person, and the record says that the person did.

    Times are seconds from the start. Unless `unix_ns` says when, each is a day after the last.
    """

    def __init__(self, path, experiment, resumes=None, unix_ns=None, chunk_steps=None):
        if isinstance(experiment, str):
            experiment = Experiment.from_document(
                tomllib.loads(experiment), "e.toml", None, path.parent
            )
        resumption = resumes and Resumption.prepare(experiment, resumes, path)
        self.path, self.experiment = path, experiment
        self.now_ns, self._chunk_steps, self._steps = now_ns(), chunk_steps, count(1)
        header = new_header(experiment, "live", self.now_ns, resumes and resumption.record.header)
        unix_ns = unix_ns or header.started_unix_ns + next(_DAYS) * DAY_NS
        self.header = replace(header, started_unix_ns=unix_ns)
        self._sources = {
            seat: person.source
            for seat, person in experiment.people.items()
            if not isinstance(experiment.seats[seat], AgentSeat)
        }
        self._stack = ExitStack()
        self._writer = self._stack.enter_context(writing(path))
        self.write(self.header)
        self.scheduler = Scheduler(experiment.engine(), experiment.players())
        if resumption:
            conductor = Conductor(Session(experiment, True), self.scheduler, self.write, repr)
            asyncio.run(resumption.catch_up(conductor, self, self.header))
            self.now_ns = now_ns()
        self.scheduler.on_step = self._write_step

    def write(self, entry, time_ns=0):
        self._writer.write(entry, time_ns)

    async def drain(self):
        """With `write`, this lets it stand in for the recorder."""

    def at(self, seconds):
        return self.header.started_ns + to_ns(seconds)

    def apply(self, input):
        self.scheduler.apply(self.now_ns, input)
        return self

    def start(self):
        for number, seat in enumerate(self.experiment.seats):
            holder = seat if isinstance(seat, AgentSeat) else self.experiment.stand_in or seat
            self.apply(self.experiment.seating(number, holder))
        return self.apply(Play())

    def move_seat(self, seat, source):
        """With None, the stand-in has it in its own name."""
        self._sources = {**self._sources, seat: source}
        return self.apply(self.experiment.seating(seat, self.experiment.stand_in))

    def play(self, until_s=None, trials=None):
        """To the end, to a time, or until so many trials have begun."""
        stage = self.scheduler.engine.stage
        while (due_ns := self.scheduler.due_ns) is not None:
            if until_s is not None and due_ns > self.at(until_s):
                break
            if trials is not None and stage.attempt == trials - 1:
                break
            self.now_ns = max(self.now_ns, due_ns)
            self.scheduler.advance(self.now_ns)
        if until_s is not None:
            self.now_ns = max(self.now_ns, self.at(until_s))
        return self

    def command(self, command, seat=None, text=""):
        self.write(CommandGiven(self.now_ns, Command(command), seat, text))
        return self

    def consent(self, *answers):
        """One for each person, in the order of their seats."""
        for seat, answer in zip(self.experiment.people, answers, strict=True):
            if answer:
                self.write(Answer(self.now_ns, seat, CONSENT, answer))
        return self

    def flush(self):
        """Ends a chunk, and gives the size of the file."""
        self._writer.flush()
        return self.path.stat().st_size

    def end(self):
        self.apply(Stop("test"))
        self.write(Ending(self.now_ns, "test", self.scheduler.engine.recordable_state()))
        self._stack.close()
        return self.path

    def _write_step(self, step):
        self.write(replace(step, input=self._as_the_persons(step.input)), step.applied_ns)
        if self._chunk_steps and next(self._steps) % self._chunk_steps == 0:
            self._writer.flush()

    def _as_the_persons(self, input):
        if isinstance(input, Chord):
            return Chord(tuple(map(self._as_the_persons, input.edges)))
        if isinstance(input, Edge | Samples | Seating) and self._sources.get(input.seat):
            input = replace(input, source=self._sources[input.seat])
            return replace(input, player="human") if isinstance(input, Seating) else input
        return input


def played(path, experiment, **options):
    """A whole session in which nothing goes wrong."""
    path.parent.mkdir(exist_ok=True)
    return Staged(path, experiment, **options).start().play().end()
