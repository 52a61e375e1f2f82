"""Runs a record's inputs through the engine again, and compares what comes of them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from msgspec import json
from msgspec.structs import replace

from looprig.engine.engine import Engine, Step, TaskError
from looprig.engine.inputs import Input
from looprig.engine.plain import to_json
from looprig.engine.stage import Row
from looprig.engine.values import from_stored
from looprig.errors import InputError
from looprig.experiment.archive import Archive
from looprig.experiment.experiment import Experiment
from looprig.experiment.own.own_code import blaming
from looprig.experiment.paradigm import Paradigm, find_paradigm, installed_tasks
from looprig.record.format.entries import Damage, Entry, Past
from looprig.record.format.reader import Record
from looprig.system.garbage import seldom_collected

_TOLERANCE = 1e-9  # maths libraries differ in their last digits


@dataclass(frozen=True)
class Replay:
    """`difference` is the first place where the replay and the record part, if there is one."""

    steps: int
    state: Any
    difference: str | None
    rules_have_changed: bool
    is_task_finished: bool


def recorded_experiment(record: Record, paradigm: Paradigm | None = None) -> Experiment:
    """The experiment as it was run. Without a `paradigm`, its task must be an installed one."""
    file = record.header.experiment
    paradigm = paradigm or (find_paradigm(file.task) if file.task in installed_tasks() else None)
    settings = {**(paradigm.former_settings if paradigm else {}), **file.settings}
    return Experiment.from_document(
        file.as_written() | {"settings": settings}, str(record.path), paradigm
    )


def check_replayable(record: Record) -> None:
    """Raises InputError if the record lacks inputs on purpose."""
    if record.header.redacted:
        raise InputError(f"{record.path}: is redacted, and cannot be replayed without its inputs")


def replay(record: Record, paradigm: Paradigm | None = None) -> Replay:
    """Raises InputError if the record is redacted, or its task cannot be made."""
    check_replayable(record)
    comparison = Comparison(record)
    experiment = recorded_experiment(record, paradigm)
    with blaming(*experiment.own_code):
        engine = experiment.engine(Archive(None, record.files))
    with seldom_collected():
        for entry in record:
            comparison.take(entry, engine.step)
    return comparison.result(engine, experiment.paradigm)


class Comparison:
    """Has each of a record's inputs applied, and notes the first `difference` from the record."""

    def __init__(self, record: Record) -> None:
        self.difference: str | None = None
        self._record, self._steps, self._has_hole = record, 0, False

    def take(self, entry: Entry, apply: Callable[[int, Input], Step]) -> None:
        """`apply` is like an engine's `step`."""
        if type(entry) is Step or type(entry) is Past:
            if self._has_hole:
                self._note(
                    f"a damaged chunk or entry has taken the inputs after step {self._steps}"
                )
            self._steps += 1
            if found := _difference_at(entry, apply):
                seconds = (entry.applied_ns - self._record.header.started_ns) / 1e9
                self._note(f"step {self._steps}, at {seconds:.3f} s: {found}")
        elif isinstance(entry, Damage) and entry.lost != 0:
            self._has_hole = True  # at the very end, it is no more than a cut

    def result(self, engine: Engine, paradigm: Paradigm) -> Replay:
        """After the last entry."""
        record, state = self._record, engine.recordable_state()
        if record.ending and record.ending.state is not None:
            self._note(_compare(record.ending.state, state, "the final state"))
        if record.is_altered:
            self._note("the entries do not match the hash that they were sealed with")
        have_changed = paradigm.fingerprint != record.header.rules_sha256
        return Replay(self._steps, state, self.difference, have_changed, engine.stage.is_finished)

    def _note(self, difference: str | None) -> None:
        self.difference = self.difference or difference


def _difference_at(recorded: Past | Step, apply: Callable[[int, Input], Step]) -> str | None:
    try:
        step = apply(recorded.applied_ns, recorded.input)
    except TaskError as failure:
        step = failure.step
        if isinstance(recorded, Step) and (recorded.changed or recorded.rows != step.rows):
            return f"the task raised {type(failure.error).__name__}: {failure.error}"
    except ValueError as error:
        return f"the input cannot be applied: {error}"
    if recorded == step or isinstance(recorded, Past):
        return None
    if recorded.late != step.late:
        return _compare(recorded.late, step.late, "late")
    difference = None
    if recorded.rows != step.rows:
        difference = _compare(_as_json(recorded.rows), _as_json(step.rows), "rows")
    if recorded.presented:  # the published tasks had no slides in 0.1.0, and replay all the same
        difference = difference or _compare(recorded.presented, step.presented, "slides")
    if recorded.memory:  # nor had they a memory
        difference = difference or _compare(_plain(recorded.memory), _plain(step.memory), "memory")
    difference = difference or _compare(recorded.drives, step.drives, "outputs")
    return difference or _compare(recorded.events, step.events, "events")


def _as_json(rows: list[Row]) -> Any:
    """With plain JSON's values only, which is all that format 1 has."""
    return _plain([replace(row, values=from_stored(row.values)) for row in rows])


def _plain(value: object) -> Any:
    return json.decode(to_json(value))


def _compare(recorded: Any, replayed: Any, place: str) -> str | None:
    if recorded == replayed:
        return None
    if isinstance(recorded, float) and isinstance(replayed, float):
        if math.isclose(recorded, replayed, rel_tol=0, abs_tol=_TOLERANCE):
            return None
    elif isinstance(recorded, list) and isinstance(replayed, list):
        if len(recorded) != len(replayed):
            return f"{place}: the record has {len(recorded)} and the replay {len(replayed)}"
        return _compare(dict(enumerate(recorded)), dict(enumerate(replayed)), place)
    elif isinstance(recorded, dict) and isinstance(replayed, dict) and [*recorded] == [*replayed]:
        parts = (_compare(recorded[key], replayed[key], f"{place}.{key}") for key in recorded)
        return next(filter(None, parts), None)
    return f"{place} is {recorded!r} in the record and {replayed!r} in the replay"
