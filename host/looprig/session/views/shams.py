"""Keeps the view of a sham seat believable.

The real task obeys the model in that seat, so its view would show moves that the person did not
make. So the person gets a copy of the task, in which they hold the seat and all else is as in the
real one. The model's choice waits until the person has made theirs, which keeps the two in step.
Nothing of a copy is recorded: it follows from the record's inputs.
"""

from msgspec.structs import replace

from looprig.engine.display.controls import TextBox, fitted
from looprig.engine.engine import Engine, Step, TaskError
from looprig.engine.inputs import (
    Answered,
    Chord,
    Edge,
    Input,
    Release,
    Samples,
    Seating,
    Tick,
    Watching,
    kind_of,
)
from looprig.engine.task import has_seat_views
from looprig.session.machine import Session
from looprig.session.sources import source_named


class Shams:
    """Without views of the seats, a sham needs no copy, and there is none."""

    def __init__(self, session: Session, real: Engine) -> None:
        experiment = session.experiment
        seats = experiment.people.keys() - experiment.file.human_players
        seats = seats if has_seat_views(experiment.paradigm.task) else ()
        self.copies = {seat: experiment.engine(real.stage.files) for seat in sorted(seats)}
        self._session, self._real = session, real
        self._answered_in: dict[tuple[int, str], int | None] = {}  # the attempt, by seat and name
        self._held: dict[tuple[int, str], Answered] = {}
        self._now_ns = 0

    @property
    def due_ns(self) -> int | None:
        """When a copy's next timer is."""
        timers = (copy.due_ns for copy in self.copies.values())
        return min((due_ns for due_ns in timers if due_ns is not None), default=None)

    def engine_of(self, seat: int) -> Engine:
        """The one that this seat is shown."""
        return self.copies.get(seat, self._real)

    def follow(self, step: Step) -> bool:
        """Takes a step of the real task. Tells whether a copy has run."""
        self._now_ns = step.applied_ns
        ran = [self._step(seat, self._as_seen_by(seat, step)) for seat in self.copies]
        for copy in self.copies.values():
            self._share_the_screen(copy)
        return any(ran)

    def advance(self, time_ns: int) -> bool:
        """Fires the copies' timers. Tells whether there were any."""
        self._now_ns = time_ns
        ran = [self._step(seat, Tick()) for seat in self.copies]
        return any(ran)

    def holds_back(self, answered: Answered) -> bool:
        """Keeps a model's answer, if the person in its seat is still thinking about theirs."""
        if kind_of(answered.source) == "human":
            return False
        self._held.pop((answered.seat, answered.name), None)
        if is_held := self._is_thinking(answered.seat, answered.name):
            self._held[answered.seat, answered.name] = answered
        return is_held

    def released(self, time_ns: int) -> list[Answered]:
        """The answers that need wait no longer. One from a trial that is over is dropped."""
        free = [key for key in self._held if not self._is_thinking(*key)]
        stage = self._real.stage
        return [
            replace(answered, time_ns=time_ns, error_ns=0)
            for answered in map(self._held.pop, free)
            if answered.time_ns - stage.host_offset_ns >= stage.boundary_ns
            or self._answered_in.get((answered.seat, answered.name), -1) == stage.attempt
        ]

    def _share_the_screen(self, copy: Engine) -> None:
        """The screen reports on the real task's slides. Others of a copy's go by the clock."""
        projector = self._real.stage.projector
        real, own, watching = (
            projector.presentation,
            copy.stage.projector.presentation,
            projector.watching,
        )
        if not (real and own and real.keeps_time_for(own)):
            watching = Watching(False, watching.seat)
        copy.stage.projector.watch(watching, copy.stage.now_ns)

    def _is_thinking(self, seat: int, name: str) -> bool:
        session, copy = self._session, self.copies.get(seat)
        if copy is None or seat not in session.memory.answerers:
            return False
        control, attempt = copy.controls_of(seat).get(name), copy.stage.attempt
        return (
            control is not None
            and not isinstance(control, TextBox)
            and attempt == self._real.stage.attempt
            and self._answered_in.get((seat, name), -1) != attempt
            and session.displays.source_of(seat) in session.attendance.present
        )

    def _as_seen_by(self, seat: int, step: Step) -> Input:
        input, copy = step.input, self.copies[seat]
        if isinstance(input, Chord):
            return Chord(tuple(edge for edge in input.edges if edge.seat != seat))
        if not isinstance(input, Edge | Samples | Answered | Release | Seating):
            return input
        if input.seat == seat:
            return input if kind_of(input.source) == "human" else Tick()
        if isinstance(input, Answered):  # the copy's slider may have another range
            control = copy.controls_of(input.seat).get(input.name)
            return Tick() if step.late else replace(input, value=fitted(control, input.value))
        return input

    def _step(self, seat: int, input: Input) -> bool:
        copy = self.copies[seat]
        own = input if isinstance(input, Edge | Samples | Answered) and input.seat == seat else None
        attempt = copy.stage.attempt
        try:
            if own and not copy.is_held_by(seat, own.source):
                copy.step(self._now_ns, self._seating(seat, own.source))
            step = copy.step(self._now_ns, input)
        except TaskError as failure:
            raise failure.error from None
        if isinstance(own, Answered) and not step.late:
            self._answered_in[seat, own.name] = attempt
        return step.changed

    def _seating(self, seat: int, source: str) -> Seating:
        session = self._session
        arrived = session.attendance.present.get(source_named(source))
        controller = session.memory.controllers[seat]
        seating = session.experiment.seating(seat, controller, arrived and arrived.calibration)
        return replace(seating, source=source)
