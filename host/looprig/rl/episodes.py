"""Plays a session on a virtual clock, one step at a time, with learners in some of its seats."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from looprig.agents.agent import Move, Plan
from looprig.agents.moves import AGENT_CALIBRATION
from looprig.agents.scheduler import Player, Scheduler
from looprig.engine.engine import Status
from looprig.engine.inputs import Play, Seating
from looprig.engine.stage import to_ns
from looprig.experiment.archive import Archive
from looprig.experiment.experiment import Experiment
from looprig.experiment.places.seats import AgentSeat
from looprig.record.format.entries import Ending
from looprig.record.format.header import new_header
from looprig.record.format.writer import RecordWriter, writing
from looprig.session.parts.scores import Scores

_SOURCE = "agent:learner"


class _Learners:
    """Makes the moves that it has been handed."""

    def __init__(self) -> None:
        self.moves: Sequence[Move] = ()

    def watch(self, now_ns: int, observe: Callable[[int], Any], pressed: Sequence[int]) -> None:
        return None

    def act(self, now_ns: int) -> Plan:
        return Plan(self.moves)


class Episode:
    """Learners hold the `seats`. With a path to `record` at, it is saved there when it is closed.

    They observe after the timers of a step's first instant, and act together with all agents that
    act in that instant. A policy in a seat does just the same.
    """

    def __init__(
        self, experiment: Experiment, archive: Archive, seats: Sequence[int], record: Path | None
    ) -> None:
        self.now_ns, self.engine = 0, experiment.engine(archive)
        self._experiment, self._archive, self._learners = experiment, archive, _Learners()
        player = Player(lambda _holds: self._learners, _SOURCE, ())
        others = replace(experiment, taken=frozenset(seats)).players()
        self._scheduler = scheduler = Scheduler(self.engine, [player, *others])
        self._files, self._writer = ExitStack(), None
        if record:
            self._writer = self._begin_record(record)
        calibration = AGENT_CALIBRATION if experiment.paradigm.task.stick else None
        for number, seat in enumerate(experiment.seats):
            holder = seat if isinstance(seat, AgentSeat) else experiment.stand_in or seat
            learner = Seating(number, "agent", _SOURCE, calibration)
            scheduler.apply(0, learner if number in seats else experiment.seating(number, holder))
        scheduler.apply(0, Play())
        scheduler.fire_timers(0)

    @property
    def is_over(self) -> bool:
        """Whether the task has ended."""
        return self.engine.status is Status.ENDED

    @property
    def is_cut_short(self) -> bool:
        """Whether the session's time limit has ended it."""
        limit_s = self._experiment.file.session.limit_s
        return bool(self.is_over and limit_s and self.engine.stage.now_ns >= to_ns(limit_s))

    def play(self, moves: Sequence[Move], step_ns: int) -> None:
        """Makes the moves now, and lets a step's time pass."""
        scheduler, now_ns, end_ns = self._scheduler, self.now_ns, self.now_ns + step_ns
        if moves:
            self._learners.moves = moves
            scheduler.rouse(_SOURCE)
        while (due_ns := scheduler.due_ns) is not None and due_ns < end_ns:
            now_ns = max(now_ns, due_ns)
            scheduler.advance(now_ns)
        scheduler.fire_timers(end_ns)
        self.now_ns = end_ns

    def scores(self, seats: Sequence[int]) -> Mapping[int, float]:
        """Each seat's score so far, or 0 if the task keeps none."""
        return {seat: self.engine.score_of(seat) or 0.0 for seat in seats}

    def close(self) -> None:
        """Finishes the record, if there is one."""
        writer, self._writer = self._writer, None
        if writer is None:
            return
        with self._files:
            self._archive.record_with(lambda file: None)
            for scored in Scores(self._experiment.people, self.engine.score_of).changes(
                self.now_ns
            ):
                writer.write(scored, self.now_ns)
            reason = "finished" if self.is_over else "the environment was reset or closed"
            writer.write(Ending(self.now_ns, reason, self.engine.recordable_state()), self.now_ns)

    def _begin_record(self, path: Path) -> RecordWriter:
        writer = self._files.enter_context(writing(path))
        writer.write(new_header(self._experiment, "simulated", started_ns=0))
        self._archive.record_with(writer.write)
        self._scheduler.on_step = lambda step: writer.write(step, step.applied_ns)
        return writer
