"""Turns a record's entries into tables."""

import struct

import numpy as np
import pandas as pd

from looprig.engine import inputs
from looprig.engine.engine import Step
from looprig.engine.stage import TRIAL_END, TRIAL_START
from looprig.engine.values import from_stored
from looprig.experiment.archive import FileUsed
from looprig.record.format import entries
from looprig.record.format.coverage import Coverage
from looprig.record.format.repeats import Bulk, is_quiet
from looprig.record.tables.builders.logbook import Logbook
from looprig.record.tables.builders.outputs import OutputRows, count_missed
from looprig.record.tables.builders.samples import ChannelRows, StickRows
from looprig.record.tables.builders.task_rows import TaskRows
from looprig.record.tables.builders.tenures import Tenures
from looprig.record.tables.builders.trials import flag_trials
from looprig.record.tables.layout import layout_of
from looprig.record.tables.numbers import Numbers
from looprig.record.tables.rows import Rows
from looprig.record.tables.spans import Spans
from looprig.record.tables.timeline import MOMENT, Timeline
from looprig.record.tables.timing.reports import Reports
from looprig.record.tables.timing.timed import timed_tables
from looprig.session.facts import Answer, CommandGiven, PageDone, PhaseChange, Presence, Scored
from looprig.tables.catalogue import DEBRIEFED, MISSED_OUTPUTS, TABLES
from looprig.tables.columns import Role

# While the record is read, a row of these tables has a moment in place of its time and its error.
# Those are known only once the clocks have been refitted.
_AFTER_THE_MOMENT = {
    **{name: TABLES[name].columns[2:] for name in ("signals", "agent_decisions")},
    **{name: TABLES[name].columns[2:-1] for name in ("inputs", "seat_answers")},
}
_MISFITS = (LookupError, TypeError, ValueError, OverflowError, struct.error)


class Tabulator:
    """`faults` names the entries that did not fit their tables. Each has left a gap.

    Without `every_sample`, it passes over the sticks' samples that came in time and had no effect.
    """

    def __init__(self, header: entries.Header, every_sample: bool = True) -> None:
        self.layout = layout_of(header)
        self.faults: list[str] = []
        self._header, self._every_sample = header, every_sample
        self._has_ended = False
        self._stopped_s: float | None = None
        self._timeline = Timeline(header.started_ns)
        self._coverage = Coverage(header)
        self._spans = Spans(self._timeline, self._coverage)
        self._tenures = Tenures(header.experiment)
        self._logbook = Logbook(header)
        self._reports = Reports(self._timeline)
        self._task_rows = TaskRows(header, self.layout, self._timeline)
        self._rows = {name: Rows([MOMENT, *rest]) for name, rest in _AFTER_THE_MOMENT.items()}
        self._sticks, self._channels = StickRows(self._timeline), ChannelRows(self._timeline)
        self._shams = header.experiment.people.keys() - header.experiment.human_players
        self._enders: dict[int, inputs.Input] = {}  # the input that ended each attempt
        self._attempt: int | None = None  # that is under way
        self._outputs = OutputRows(header, self._timeline)

    def can_take_in_bulk(self, step: Step) -> bool:
        """Of a routine step."""
        return not self._outputs.needs(step)

    def take(self, entry: entries.Entry | Bulk, position: int | None = None) -> None:
        """`position` is the entry's number in its record. It is needed only beside a Bulk."""
        self._timeline.position = self._timeline.position + 1 if position is None else position
        try:
            if type(entry) is Step:
                self._coverage.reach(entry.applied_ns)
                self._spans.end_damage()
                self._take_step(entry)
            elif isinstance(entry, Bulk):
                self._coverage.reach(entry.last_applied_ns)
                self._take_bulk(entry)
            else:
                self._coverage.take(entry)
                if entries.time_of(entry) is not None:
                    self._spans.end_damage()
                self._take_other(entry)
        except _MISFITS as error:
            self.faults.append(f"an entry at {self._spans.now_s:.3f} s is damaged ({error!r})")
            self._spans.begin_damage()

    def tables(self) -> dict[str, pd.DataFrame]:
        """Call it once, after the last entry."""
        placed, now_s = self._timeline.place(), self._spans.now_s
        times_s, errors_s = placed.times_s, placed.errors_s
        tables = {name: placed.table_of(rows) for name, rows in self._rows.items()}
        tables["seats"] = self._tenures.table(now_s)
        tables |= self._spans.tables(self._has_ended)
        tables |= self._logbook.tables(self._tenures)
        tables |= self._task_rows.tables(
            placed, self._tenures, tables["gaps"], self._stopped_s or now_s
        )
        reported = self._reports.tables(placed)
        tables["samples"] = self._sticks.table(placed)
        rig = self._outputs.tables(times_s, errors_s, tables["gaps"])
        tables = rig | {"channel_samples": self._channels.table(placed)} | tables
        self._complete_trials(tables)
        timed = timed_tables(reported, tables, self._header, self.layout["trials"], self._enders)
        tables = timed | tables  # a task of 0.1.0 may have a table of one of these names
        return {name: tables[name][table.names] for name, table in self.layout.items()}

    def _complete_trials(self, tables: dict[str, pd.DataFrame]) -> None:
        trials, seats, layout = tables["trials"], tables["seats"], self.layout["trials"]
        # In a simulation, models were meant to hold every seat.
        people = self._header.experiment.human_players if self._header.mode == "live" else ()
        is_stand_in = (seats["kind"] == "agent") & seats["seat"].isin(people)
        spans = {
            "gap": self._tenures.while_needed(self._spans.harmful_gaps()),
            "paused": tables["pauses"],
            "dropout": self._tenures.while_needed(tables["absences"]),
            "stand_in": seats[is_stand_in],
        }
        flag_trials(trials, tables, spans)
        trials[layout.name_for(MISSED_OUTPUTS)] = count_missed(trials, tables["outputs"])
        trials[layout.name_for(DEBRIEFED)] = self._logbook.began_debriefed
        skipped = [n for n, ender in self._enders.items() if isinstance(ender, inputs.Skip)]
        trials["skipped"] = trials["attempt"].isin(skipped)
        if (kind := layout.name_of(Role.KIND)) and not layout.name_of(Role.SEAT):
            trials[kind] = trials[kind].mask(trials["stand_in"], "agent")

    def _take_bulk(self, bulk: Bulk) -> None:
        for repeats in bulk.repeats:
            numbers = Numbers(repeats)
            causes = self._take_inputs(numbers)
            self._reports.take_many(numbers)
            for index, row in enumerate(numbers.example.rows):
                if row.by_input and causes is not None:
                    moments = causes
                else:
                    moments = self._timeline.note_times(numbers, numbers.at("rows", index, "at_ns"))
                self._task_rows.take_many(numbers, index, moments)
        for rows in (
            *(*self._rows.values(), *self._task_rows.rows.values(), self._logbook.gaze),
            *(self._sticks.rows, self._channels.rows, self._reports.events, self._reports.frames),
        ):
            rows.settle()

    def _take_inputs(self, numbers: Numbers) -> np.ndarray | None:
        """Like `_take_input`, for many steps."""
        step = numbers.example
        match input := step.input:
            case inputs.Edge(seat, control, value, source):
                kind, is_sham = self._who_made(seat, source)
                moments = self._timeline.note_inputs(numbers)
                origin = source, self._timeline.seconds(numbers.at("applied_ns")), kind
                columns = moments, seat, control, value, step.late, is_sham, *origin
                self._rows["inputs"].extend(numbers.positions, columns)
                return moments
            case inputs.Samples() if self._wants_samples(step):
                player = self._who_made(input.seat, input.source)
                return self._sticks.take_many(input, numbers, player)
            case inputs.Readings():
                return self._channels.take_many(input, numbers)
            case _:
                return None

    def _take_other(self, entry: entries.Entry) -> None:
        timeline = self._timeline
        match entry:
            case entries.Probe():
                timeline.learn(entry)
            case entries.Attached():
                timeline.learn(entry)
                self._logbook.take(entry, timeline.position)
            case entries.Recalled(fact):
                self._logbook.recall(fact)
            case CommandGiven() | Answer() | PhaseChange() | entries.Refusals() | entries.Gaze():
                self._logbook.take(entry, timeline.position)
            case PageDone() | Scored() | entries.Described():
                self._logbook.take(entry, timeline.position)
            case FileUsed():
                self._logbook.take_file(entry)
            case Presence(time_ns, source, present):
                (self._spans.arrive if present else self._spans.leave)(source, time_ns)
            case entries.PulseAsked() | entries.Pulse():
                self._outputs.take(entry)
            case entries.Ending():
                self._has_ended = True
            case entries.Damage() if entry.lost != 0:
                self._spans.begin_damage()
            case _:
                pass

    def _take_step(self, step: Step) -> None:
        cause = self._take_input(step.input, step)
        self._reports.take(step)
        self._outputs.take_step(step)
        if step.memory or isinstance(step.input, inputs.Recall):
            self._logbook.take_memory(step)
        for event in step.events:
            if event.name in (TRIAL_START, TRIAL_END):
                self._attempt = event.attempt if event.name == TRIAL_START else None
        for row in step.rows:
            moment = cause if row.by_input and cause is not None else self._timeline.note(row.at_ns)
            if row.table == "outcomes" and row.by_input:
                self._enders[row.attempt or 0] = step.input
            if row.table == "trials":
                self._spans.see_play(None)
            self._task_rows.take(row, moment)

    def _take_input(self, input: inputs.Input, step: Step) -> int | None:
        """Returns the moment at which a player or the operator made the input."""
        rows, note, seconds = self._rows, self._timeline.note, self._timeline.seconds
        position, moment = self._timeline.position, None
        match input:
            case inputs.Chord():
                for edge in input.edges:
                    moment = self._take_input(edge, step)
            case inputs.Edge(seat, control, value, source):
                kind, is_sham = self._identify(input, step)
                moment = note(input.time_ns, input.error_ns, input.stamp)
                origin = source, seconds(step.applied_ns), kind
                rows["inputs"].add(
                    position, [moment, seat, control, value, step.late, is_sham, *origin]
                )
            case inputs.Answered(seat, name, value, source):
                kind, is_sham = self._identify(input, step)
                moment = note(input.time_ns, input.error_ns, input.stamp)
                origin = source, seconds(step.applied_ns), self._attempt, kind
                rows["seat_answers"].add(
                    position, [moment, seat, name, value, step.late, is_sham, *origin]
                )
            case inputs.Decided(seat, source, time_ns, took_ns, is_outdated, missed_steps, notes):
                timing = took_ns / 1e9, is_outdated, missed_steps
                decision = seat, source, *timing, from_stored(notes) or None, self._attempt, "agent"
                rows["agent_decisions"].add(position, [note(time_ns), *decision])
            case inputs.Samples():
                player = self._identify(input, step)
                if self._wants_samples(step):
                    moment = self._sticks.take(input, step.late, player)
            case inputs.Release(seat, control, source, int(since_ns)):
                # All that is known is that it was not let go before the source was lost.
                kind, is_sham = self._who_made(seat, source)
                moment = note(step.applied_ns, step.applied_ns - since_ns)
                origin = source, seconds(step.applied_ns), kind
                rows["inputs"].add(position, [moment, seat, control, 0, False, is_sham, *origin])
            case inputs.Signal(pin, value, source, time_ns, error_ns, stamp, name):
                moment = note(time_ns, error_ns, stamp)
                rows["signals"].add(position, [moment, source, pin, value, name, step.late])
            case inputs.Readings():
                moment = self._channels.take(input, step.late)
            case inputs.Gap():
                self._spans.lose(input)
            case inputs.Seating(seat, _, source):
                self._tenures.begin(seat, source, self._spans.now_s, self._timeline.position)
            case inputs.Skip():
                moment = note(step.applied_ns)  # in a pause, the task's own time stands still
            case inputs.Pause(reason):
                self._spans.pause(reason)
            case inputs.Play():
                self._spans.end_pause()
            case inputs.Takeover():
                self._attempt = None
            case inputs.Stop():
                self._spans.end_pause()
                self._stopped_s = self._spans.now_s
            case _:
                pass
        return moment

    def _wants_samples(self, step: Step) -> bool:
        return self._every_sample or step.late or not is_quiet(step)

    def _identify(
        self, input: inputs.Edge | inputs.Samples | inputs.Answered, step: Step
    ) -> tuple[inputs.Kind, bool]:
        """Who made the input, and whether at a sham controller.

        One that took effect also shows who holds the seat, in case damage has taken that news.
        """
        seat, source = input.seat, input.source
        if not step.late:
            self._spans.see_play(source)
            if not self._tenures.is_held_by(seat, source):
                self._tenures.begin(seat, source, self._spans.now_s, self._timeline.position)
        return self._who_made(seat, source)

    def _who_made(self, seat: int, source: str) -> tuple[inputs.Kind, bool]:
        kind = inputs.kind_of(source)
        return kind, kind == "human" and seat in self._shams
