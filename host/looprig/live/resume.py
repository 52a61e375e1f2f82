"""Takes up an interrupted session, by running it, its task and its agents along the old record."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import Self

from looprig.engine.engine import Step
from looprig.engine.inputs import Gap, Takeover
from looprig.errors import InputError
from looprig.experiment.archive import Archive
from looprig.experiment.experiment import Experiment
from looprig.experiment.schema.file import GROUND_RULES
from looprig.live.devices.valves import NOT_GIVEN
from looprig.live.recorder import Recorder
from looprig.offline.replay import Comparison, Replay, check_replayable, recorded_experiment
from looprig.record.format.coverage import Coverage
from looprig.record.format.entries import Header, Past, Pulse, PulseAsked, Recalled
from looprig.record.format.reader import Record
from looprig.record.format.repeats import Bulk, is_quiet
from looprig.record.format.upgrade import upgraded
from looprig.record.outline import Outline
from looprig.record.takes import note_sequel, sequels_of
from looprig.session.conductor import Conductor
from looprig.session.facts import CommandGiven, Fact
from looprig.session.memory import Memory
from looprig.session.parts.rewards import FLUSH
from looprig.session.phases import Command
from looprig.system.claims import is_claimed
from looprig.system.clock import now_ns

_ENTRIES_PER_BATCH = 5000
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Resumption:
    """`experiment` is the new file's, with the old session's seed. `facts` are those that hold."""

    record: Record
    experiment: Experiment
    facts: list[Fact]
    file_hashes: dict[str, str] = field(default_factory=dict)

    @classmethod
    def prepare(cls, experiment: Experiment, path: Path, out: Path) -> Self:
        """Ports and models may have changed since, but not the people or the ground rules."""
        record, outline = Record(path), Outline.read(path)
        if (task := record.header.experiment.task) != experiment.file.task:
            raise InputError(f"{path}: is a session of {task}, not of {experiment.file.task}")
        if is_claimed(path):
            raise InputError(f"{path}: its session is still running; end that first")
        check_replayable(record)
        old = recorded_experiment(record, experiment.paradigm)
        if experiment.file.seed is None:
            experiment = experiment.with_seed(old.seed)
        experiment = _with_former_settings(experiment, record.header)
        was, now = _ground_rules(old), _ground_rules(experiment)
        if key := next((key for key in was if was[key] != now.get(key)), None):
            raise InputError(
                f"{experiment.origin}: {key} is {now.get(key)!r}, but {path} was run with "
                f"{was[key]!r}; change it back"
            )
        _check_people(experiment, outline)
        if record.header.resumes is not None and not outline.has_taken_over:
            raise InputError(
                f"{path}: broke off before it had taken over; resume the file before it"
            )
        for other in sequels_of([path.parent, out.parent], record.header):
            raise InputError(f"{path}: has been resumed already; resume {other} instead")
        if out.parent.absolute() != path.parent.absolute():
            note_sequel(out, record.header)
        is_format_1 = record.header.format == 1  # in which other entries tell of facts too
        entries = (
            upgraded(record.header, record.in_bulk(is_quiet)) if is_format_1 else outline.facts
        )
        facts = facts_that_hold(entries, old, experiment)
        return cls(record, experiment, facts, outline.file_hashes)

    def archive(self) -> Archive:
        """The task reads what it read before, and its pictures and sounds must be the same."""
        return Archive(self.experiment.folder, self.record.files, self.file_hashes)

    def given_today_ml(self) -> float:
        """All that the old record says its subject may have had, if it reaches into today."""
        old, doses, coverage = self.record.header, dict[int, float](), Coverage(self.record.header)
        for entry in self.record.in_bulk(is_quiet):
            if isinstance(entry, Bulk):
                coverage.reach(entry.last_applied_ns)
                continue
            coverage.take(entry)
            if isinstance(entry, PulseAsked) and entry.event != FLUSH:
                doses[entry.ticket] = entry.ml or 0
            elif isinstance(entry, Pulse) and entry.outcome in NOT_GIVEN:
                doses.pop(entry.ticket, None)
        ended_s = (old.started_unix_ns + coverage.last_ns - old.started_ns) / 1e9
        return (
            old.given_ml + sum(doses.values()) if date.fromtimestamp(ended_s) >= date.today() else 0
        )

    async def catch_up(self, conductor: Conductor, recorder: Recorder, header: Header) -> None:
        """The old facts and inputs go into the new file too, so that it stands on its own.

        Raises InputError if the old record does not replay, or leaves nothing to do.
        """
        old, coverage = self.record.header, Coverage(self.record.header)
        comparison = Comparison(self.record)
        for fact in self.facts:
            recorder.write(Recalled(fact), header.started_ns)
        for count, entry in enumerate(self.record):
            comparison.take(entry, conductor.recall)
            if comparison.difference:
                break
            if type(entry) is Step or type(entry) is Past:
                recorder.write(Past(entry.applied_ns, entry.input), header.started_ns)
            coverage.take(entry)
            if count % _ENTRIES_PER_BATCH == 0:
                await recorder.drain()
        self._check(comparison.result(conductor.engine, self.experiment.paradigm))

        # The monotonic clock may have begun anew, so the wall clock spans the break.
        last_ns = coverage.last_ns if self.record.ending else coverage.complete_ns
        away_ns = header.started_unix_ns - (old.started_unix_ns + last_ns - old.started_ns)
        cause = "interrupted" if self.record.ending else "crash"
        conductor.apply(now_ns(), Takeover())
        from_ns = header.started_ns - max(0, away_ns)
        conductor.apply(now_ns(), Gap("host", "all", from_ns, now_ns(), None, cause))

    def _check(self, result: Replay) -> None:
        path, file = self.record.path, self.experiment.file
        if result.difference:
            raise InputError(
                f"{path}: cannot be resumed, as it does not replay ({result.difference}); "
                "export what it holds, and begin a new session"
            )
        for line in self.record.warnings():
            _log.warning("%s", line)
        if result.rules_have_changed:
            _log.warning("%s: the task's rules have changed since, but it replays the same", path)
        closing = file.closing
        has_more = closing.questions or closing.consent or closing.debriefing or file.after
        if result.is_task_finished and not has_more:
            raise InputError(f"{path}: its task was finished, so there is nothing to resume")


def facts_that_hold(entries: Iterable[object], old: Experiment, new: Experiment) -> list[Fact]:
    """The old file's codes come first, as if they had been typed."""
    facts: list[Fact] = [
        CommandGiven(0, Command.CODE, seat, code)
        for seat, code in old.file.codes.items()
        if code != new.file.codes.get(seat)
    ]
    for entry in entries:
        if isinstance(entry, Recalled):
            facts.append(entry.fact)
        elif isinstance(entry, Fact):
            facts.append(entry)
    memory, holding = Memory.of(new), list[Fact]()
    for fact in facts:
        if memory.still_holds(fact, old, new):
            memory.take(fact)
            holding.append(fact)
    return holding


def _check_people(experiment: Experiment, old: Outline) -> None:
    """The new file may say what the old one did, what the console made of that, or nothing."""
    seats = {code: seat for seat, code in old.codes.items()}
    for seat, code in experiment.file.codes.items():
        if code in (old.header.experiment.codes.get(seat), old.codes.get(seat)):
            continue
        if seat in old.codes:
            raise InputError(
                f"{experiment.origin}: seat {seat} has the code {code!r}, but in {old.path} it was "
                f"{old.codes[seat]!r}; change it back, or begin a new session for another person"
            )
        if code in seats:
            raise InputError(
                f"{experiment.origin}: {code!r} has seat {seat}, but in {old.path} had seat "
                f"{seats[code]}; change it back"
            )


def _with_former_settings(experiment: Experiment, old: Header) -> Experiment:
    """A session that began before a setting existed goes on as it began."""
    former = experiment.paradigm.former_settings
    newer = {key: value for key, value in former.items() if key not in old.experiment.settings}
    return replace(experiment, settings=experiment.settings.model_copy(update=newer))


def _ground_rules(experiment: Experiment) -> dict[str, object]:
    settings = experiment.settings.model_dump()
    place = experiment.file.allocation
    return {
        "the group": place and place.group,
        "seed": experiment.seed,
        "the number of seats": len(experiment.seats),
        **{f"session.{key}": getattr(experiment.file.session, key) for key in GROUND_RULES},
        **{f"settings.{key}": value for key, value in settings.items()},
    }
