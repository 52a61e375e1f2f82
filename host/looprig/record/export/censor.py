"""Filters people out of a record's entries, with all that would tell what they did."""

from collections.abc import Collection, Iterator

from msgspec.structs import replace

from looprig.engine import inputs
from looprig.engine.engine import Step
from looprig.engine.stage import TRIAL_END, TRIAL_START, Row
from looprig.record.format import entries
from looprig.record.format.entries import Entry, Header
from looprig.record.format.header import declarations_of
from looprig.record.format.reader import Record
from looprig.record.format.repeats import Bulk, Choice, is_quiet
from looprig.session.facts import (
    Answer,
    CommandGiven,
    Fact,
    PageDone,
    PhaseChange,
    Presence,
    Scored,
)
from looprig.session.phases import Command
from looprig.tables.columns import Role

_WITHHELD = "withheld"
_PAGE_CLOCK = "page"
_Made = inputs.Edge | inputs.Samples | inputs.Answered


def emptied_columns(header: Header) -> list[str]:
    """As TABLE.COLUMN. Only someone who really played has left a mark on the task."""
    if not _players_among(header, header.redacted):
        return []
    return [
        f"{name}.{column.name}"
        for name, table in declarations_of(header).items()
        for column in table.columns
        if column.tells_of_others
    ]


class Censor:
    """Iterating gives the record's entries without these seats' people, and fills in the counts.

    Where one of them really played, their whole seat goes: a stand-in would tell of a dropout.
    """

    def __init__(self, record: Record, seats: Collection[int], codes: Collection[str]) -> None:
        self.inputs, self.notes = 0, 0
        self._record = record
        self._seats = {*seats, *record.header.redacted}
        self._players = _players_among(record.header, self._seats)
        self._codes = [code.casefold() for code in codes]
        self._tables = declarations_of(record.header)
        self.header = _header_without(record.header, self._seats)
        self._their_sources: set[str] = set()
        self._their_sensors = {
            (f"board:{sensor.board}", sensor.input)
            for sensor in record.header.experiment.sensors
            if sensor.seat in self._seats
        }
        self._their_moments_ns: set[int] = set()  # of the events that they caused
        self._other_pages: set[int] = set()
        self._tickets: set[int] = set()
        self._onsets_ns: set[int] = set()  # these two have what remains so far
        self._sequences: set[str] = set()
        self._survey()

    def __iter__(self) -> Iterator[Entry]:
        for entry in self._record:
            if kept := self._take(entry):
                yield kept

    def in_bulk(self, _choice: Choice) -> Iterator[Entry | Bulk]:
        """Like the record's, but only with quiet steps in bulk. The counts leave those out."""
        for entry in self._record.in_bulk(is_quiet):
            if isinstance(entry, Bulk):
                yield Bulk(
                    [repeat for repeat in entry.repeats if self._without_them(repeat.example.input)]
                )
            elif kept := self._take(entry):
                yield kept

    def _survey(self) -> None:
        """Finds the sources and pages that were only theirs."""
        experiment = self._record.header.experiment
        users = {(seat, table.source(seat)) for seat, table in experiment.people.items()}
        for entry in self._record.in_bulk(is_quiet):  # one of each kind comes by itself
            if isinstance(entry, entries.Attached) and entry.description.get("role") in (
                "screen",
                "copy",
            ):
                self._other_pages.add(entry.epoch)
            if not isinstance(entry, Step | entries.Past):
                continue
            input = entry.input
            if isinstance(input, _Made | inputs.Seating):
                users.add((input.seat, input.source))
            if (
                isinstance(input, inputs.ScreenReport)
                and input.stamp
                and input.seat not in self._seats
            ):
                self._other_pages.add(input.stamp.epoch)
            if isinstance(entry, Step) and self._is_theirs(input):
                self._their_moments_ns |= {event.at_ns for event in entry.events}
            elif isinstance(entry, Step) and isinstance(input, _Made):
                is_from_a_page = input.stamp and input.stamp.clock == _PAGE_CLOCK
                if input.stamp and is_from_a_page:
                    self._other_pages.add(input.stamp.epoch)
        shared = {source for seat, source in users if seat not in self._seats}
        shared |= {f"board:{board}" for board in experiment.wired_boards}
        theirs = {source for _, source in users if inputs.kind_of(source) == "human"}
        self._their_sources = theirs - shared | {f"display:{seat}" for seat in self._seats}

    def _take(self, entry: Entry) -> Entry | None:
        match entry:
            case Step():
                if step := self._take_step(entry):
                    self._onsets_ns.update(
                        event.at_ns for event in step.events if event.starts_a_stimulus
                    )
                    self._sequences.update(shown.sequence for shown in step.presented)
                return step
            case entries.Past():
                input = self._without_them(entry.input)
                return input and replace(entry, input=input)
            case entries.Ending() if self._players:
                return replace(entry, state=None)
            case entries.Recalled():
                fact = self._take_fact(entry.fact)
                return fact and entries.Recalled(fact)
            case CommandGiven() | Answer() | PageDone() | PhaseChange():
                return self._take_fact(entry)
            case Scored() if self._players or entry.seat in self._seats:
                pass  # another's score can tell what a player did
            case entries.Described() if entry.seat in self._seats:
                pass
            case Presence() if entry.source in self._their_sources:
                pass
            case entries.Attached() | entries.Probe() if self._is_their_clock(entry):
                pass
            case entries.PulseAsked() if entry.name and self._players:
                self._tickets.add(entry.ticket)  # the task may have answered them with it
            case entries.PulseAsked() if entry.time_ns in self._their_moments_ns:
                self._tickets.add(entry.ticket)
            case entries.Pulse() if entry.ticket in self._tickets:
                pass
            case entries.Gaze():
                pass  # nothing says whose it is
            case _:
                return entry
        return None

    def _take_fact(self, fact: Fact) -> Fact | None:
        match fact:
            case PhaseChange():
                return replace(fact, reason="")  # it may be their dropout
            case CommandGiven(command=Command.NOTE) if self._names_them(fact.text):
                self.notes += 1
            case CommandGiven() | Answer() | PageDone() if fact.seat in self._seats:
                pass
            case CommandGiven(command=Command.CODE) if fact.text.casefold() in self._codes:
                pass  # it was typed into another seat's field by mistake
            case CommandGiven() if fact.text in self._their_sources:
                pass
            case _:
                return fact
        return None

    def _names_them(self, text: str) -> bool:
        return any(code in text.casefold() for code in self._codes)

    def _is_their_clock(self, entry: entries.Attached | entries.Probe) -> bool:
        if entry.clock == _PAGE_CLOCK:
            return entry.epoch not in self._other_pages
        return entry.clock in self._their_sources

    def _is_theirs(self, input: inputs.Input) -> bool:
        if not isinstance(input, _Made | inputs.Seating | inputs.Release):
            return False
        is_persons = input.seat in self._seats and inputs.kind_of(input.source) == "human"
        return is_persons or input.seat in self._players

    def _times_the_others(self, report: inputs.ScreenReport) -> bool:
        """The onsets of what remains are needed. Others tell when they changed the screen."""
        if report.seat in self._seats:
            return False
        if isinstance(report, inputs.Frame):
            return report.onset_ns in self._onsets_ns
        if isinstance(report, inputs.SlideTurn):
            return report.sequence in self._sequences
        return report.slide is not None and report.slide[0] in self._sequences

    def _without_them(self, input: inputs.Input) -> inputs.Input | None:
        match input:
            case inputs.Chord():
                edges = tuple(edge for edge in input.edges if not self._is_theirs(edge))
                return inputs.Chord(edges) if edges else None
            case inputs.Frame() | inputs.SlideTurn() | inputs.Sounded():
                return input if self._times_the_others(input) else None
            case inputs.Readings() | inputs.Reflexed() if self._players:
                return None  # nothing says who has made it
            case inputs.Signal() if input.name and self._players:
                return None
            case inputs.Recall() if self._players:
                return None
            case inputs.Decided() if self._players:
                return None  # its notes may quote them
            case inputs.Watching():
                return None  # it may tell of their dropout
            case inputs.Signal() if (input.source, input.input) in self._their_sensors:
                return None
            case inputs.Signal() if input.input.startswith("button"):
                return None  # a button without a seat may have been theirs
            case inputs.Signal() | inputs.Gap() if input.source in self._their_sources:
                return None
            case inputs.Pause():
                return inputs.Pause(_WITHHELD)  # its reason may be their dropout
            case _:
                return None if self._is_theirs(input) else input

    def _take_step(self, step: Step) -> Step | None:
        """Of a step that they caused, only the course of the trials and what timers did remain."""
        rows, events, presented = step.rows, step.events, step.presented
        input = self._without_them(step.input)
        if input is None and isinstance(step.input, inputs.SlideTurn) and step.changed:
            input = inputs.Tick()  # the slides have run their course, as a timer does
        if input is None:
            self.inputs += self._is_theirs(step.input) and not isinstance(
                step.input, inputs.Seating
            )
            turns = any(event.name in (TRIAL_START, TRIAL_END) for event in events)
            presented = presented if turns else ()
            rows = [
                row
                for row in rows
                if not row.by_input
                or row.table in ("trials", "outcomes")
                or (turns and row.attempt is None)
            ]
            events = [
                event
                for event in events
                if event.name in (TRIAL_START, TRIAL_END)
                or (turns and (event.attempt is None or event.is_onset))
            ]
        if self._players:
            rows = [kept for row in rows if (kept := self._take_row(row))]
        if input is None:
            return (
                Step(step.applied_ns, inputs.Tick(), False, True, rows, events, presented)
                if rows or events
                else None
            )
        drives, memory = ((), None) if self._players else (step.drives, step.memory)
        return replace(step, input=input, rows=rows, events=events, drives=drives, memory=memory)

    def _take_row(self, row: Row) -> Row | None:
        """A trial's plan and outcome stay even if they are theirs, but then with no values."""
        if (table := self._tables.get(row.table)) is None:
            return None
        columns = row.values
        if row.offsets_ns is None:
            columns = {name: [value] for name, value in columns.items()}
        offsets_ns = row.offsets_ns or [0]
        seats = columns.get(table.name_of(Role.SEAT) or "", [None] * len(offsets_ns))
        kept = [
            n for n, seat in enumerate(seats) if not (type(seat) is int and seat in self._players)
        ]
        if not kept and row.table in ("trials", "outcomes"):
            return replace(row, values=dict.fromkeys(table.names))
        if not kept:
            return None
        values = {
            column.name: [None if column.tells_of_others else columns[column.name][n] for n in kept]
            for column in table.columns
        }
        if row.offsets_ns is None:
            return replace(row, values={name: cells[0] for name, cells in values.items()})
        return replace(row, values=values, offsets_ns=[offsets_ns[n] for n in kept])


def _players_among(header: Header, seats: Collection[int]) -> set[int]:
    return header.experiment.human_players & set(seats)


def _header_without(header: Header, seats: Collection[int]) -> Header:
    """The seed goes too, since the task would draw from it all that has been emptied."""
    experiment = header.experiment
    theirs = [table for seat, table in experiment.people.items() if seat in seats]
    tables = [
        table.model_copy(update={"participant": None}) if table in theirs else table
        for table in experiment.seats
    ]
    seed = None if _players_among(header, seats) else experiment.seed
    cleared = experiment.model_copy(update={"seats": tables, "seed": seed, "subjects": {}})
    return replace(header, experiment=cleared, redacted=sorted(seats))
