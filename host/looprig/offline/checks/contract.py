"""What must hold for every task. Each rule plays the experiment in simulation."""

import tempfile
from collections.abc import Callable
from itertools import takewhile
from os import PathLike
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from looprig.agents.scheduler import Scheduler
from looprig.core.random import Random
from looprig.engine.engine import Engine, Step, TaskError
from looprig.engine.inputs import (
    Chord,
    Pause,
    Play,
    Samples,
    Takeover,
    Tick,
)
from looprig.engine.stage import to_ns
from looprig.engine.task import defines
from looprig.errors import InputError
from looprig.experiment.archive import Archive
from looprig.experiment.experiment import Experiment
from looprig.experiment.own.own_code import blaming
from looprig.experiment.studies.study import Study, is_study
from looprig.media.survey import survey
from looprig.offline.checks.blind import any_input, opening
from looprig.offline.checks.pages import try_the_pages
from looprig.offline.rehearse import measure
from looprig.offline.replay import replay
from looprig.offline.simulate import play, run_out, seat_the_agents, simulate
from looprig.record.format.reader import Record
from looprig.record.tables.session import load

_TYPES = {"integer": {int}, "number": {int, float}, "truth": {bool}, "text": {str}}
_PAUSE_NS = to_ns(100)
_RANDOM_INPUTS, _RANDOM_RUNS = 150, 6


class BreachError(Exception):
    """A rule does not hold."""


def check_contract(path: str | PathLike[str]) -> None:
    """Holds an experiment file's task to the rules that the published tasks keep.

    Its agents must be able to play it to the end. Raises InputError, with each rule that it breaks.
    """
    file, broken = Path(path), list[str]()
    experiment = Study.read(file).base if is_study(file) else Experiment.read(file)
    steps_of(experiment)
    for rule in RULES:
        try:
            hold_to(rule, experiment)
        except (BreachError, InputError) as error:
            broken.append(f"\n- {rule.__doc__} But {error}")
    if broken:
        raise InputError(f"{path}: the task breaks its contract:{''.join(broken)}")


def hold_to(rule: Callable[[Experiment], None], experiment: Experiment) -> None:
    """Raises BreachError, or InputError for what the user's code has raised."""
    with blaming(*experiment.own_code):
        try:
            return rule(experiment)
        except BreachError as error:
            breach = error
        except TaskError as failure:
            raise failure.error from None
    raise breach


def steps_of(experiment: Experiment) -> list[Step]:
    """Of a whole simulated session."""
    steps: list[Step] = []
    if (reason := play(experiment, steps.append).reason) != "finished":
        raise InputError(f"{experiment.origin}: the simulation stopped: {reason}")
    return steps


def seed_decides(experiment: Experiment) -> None:
    """One seed gives one session."""
    cure = "take time and chance from the stage, and keep lists on the instance, not the class"
    _require(steps_of(experiment) == steps_of(experiment), f"two runs differ; {cure}")


def record_replays(experiment: Experiment) -> None:
    """Its record loads, and replays without the task's files."""
    with tempfile.TemporaryDirectory(prefix="looprig-") as folder:
        simulate(experiment, path := Path(folder) / "contract.mcap")
        difference = replay(Record(path), experiment.paradigm).difference
        session = load(path)
    _require(not difference, f"it differs at {difference}")
    _require(not session.warnings, "; ".join(session.warnings))
    _require(session.trials["completed"].any(), "no trial was completed")


def rows_have_their_types(experiment: Experiment) -> None:
    """Each value in a table has its column's type."""
    for row in (row for step in steps_of(experiment) for row in step.rows):
        for column in experiment.paradigm.tables[row.table].columns:
            cells = row.values[column.name] if row.offsets_ns else [row.values[column.name]]
            for cell in cells if column.type in _TYPES else ():
                is_float = isinstance(cell, dict) and "$float" in cell and column.type == "number"
                is_right = cell is None or is_float or type(cell) in _TYPES[column.type]
                _require(is_right, f"{row.table}.{column.name} has {cell!r}, and is {column.type}")


def looking_changes_nothing(experiment: Experiment) -> None:
    """Every view can be shown, and looking at it changes nothing."""
    archive = Archive(experiment.folder)
    engine, media = experiment.engine(archive), survey(experiment, archive)
    for step in steps_of(experiment):
        is_same = engine.step(step.applied_ns, step.input) == step
        _require(is_same, "the session goes otherwise once it is looked at")
        if step.changed:
            try_the_pages(experiment, engine, media)
            _require(_look(engine) == _look(engine), "two looks differ")


def pause_changes_nothing(experiment: Experiment) -> None:
    """A pause changes nothing but the clock."""
    steps, engine = steps_of(experiment), experiment.engine()
    middles = (n for n in range(len(steps) // 2, 0, -1) if not isinstance(steps[n].input, Samples))
    middle = next(middles) + 1
    paused = [engine.step(step.applied_ns, step.input) for step in steps[:middle]]
    engine.step(paused[-1].applied_ns, Pause("contract"))
    engine.step(paused[-1].applied_ns + _PAUSE_NS, Play())
    paused += (
        engine.step(step.applied_ns + _PAUSE_NS, _later(step.input)) for step in steps[middle:]
    )
    _require(_rows_of(paused) == _rows_of(steps), "the tables differ")


def resumption_plays_on(experiment: Experiment) -> None:
    """After a crash in a trial, start() leads on to the end."""
    scheduler, steps = Scheduler(experiment.engine(), experiment.players()), steps_of(experiment)
    stage = scheduler.engine.stage
    interrupted = min(1, max(row.attempt or 0 for step in steps for row in step.rows))
    for step in takewhile(lambda _: stage.attempt != interrupted, steps):
        scheduler.apply(step.applied_ns, step.input)
    scheduler.apply(0, Takeover())
    seat_the_agents(experiment, scheduler)
    _require((reason := run_out(scheduler)[1]) == "finished", reason)


def any_inputs_do_no_harm(experiment: Experiment) -> None:
    """It takes any inputs in any order, and how often the host wakes makes no difference."""
    for run in range(_RANDOM_RUNS):
        random, now_ns = Random(run, "contract"), 0
        sparse, ticking = experiment.engine(), experiment.engine()
        steps: tuple[list[Step], list[Step]] = [], []
        waiting = opening(len(experiment.seats))
        for _ in range(len(waiting) + _RANDOM_INPUTS):
            wait_ns = to_ns(random.uniform(0, 0.4))
            steps[1].append(ticking.step(now_ns + wait_ns // 2, Tick()))
            now_ns += wait_ns
            input = waiting.pop(0) if waiting else any_input(sparse, random, now_ns)
            for engine, taken in zip((sparse, ticking), steps, strict=True):
                taken.append(engine.step(now_ns, input))
        _require(_rows_of(steps[0]) == _rows_of(steps[1]), "the tables differ")
        _require(sparse.recordable_state() == ticking.recordable_state(), "the states differ")


def measures_can_be_taken(experiment: Experiment) -> None:
    """Its own measures can be taken of a session."""
    if defines(experiment.paradigm.task, "measures"):
        measure(experiment.folder, experiment.document())


def _look(engine: Engine) -> str:
    seats = range(engine.stage.seats)
    return repr([(engine.task.observe(seat), engine.score_of(seat)) for seat in seats])


def _later(input: Any) -> Any:
    if isinstance(input, Chord):
        return Chord(tuple(map(_later, input.edges)))
    return replace(input, time_ns=input.time_ns + _PAUSE_NS) if hasattr(input, "time_ns") else input


def _rows_of(steps: list[Step]) -> list[object]:
    rows = [(row.table, row.values, row.attempt) for step in steps for row in step.rows]
    return [*rows, *(replace(drive, at_ns=0) for step in steps for drive in step.drives)]


def _require(holds: object, otherwise: str) -> None:
    if not holds:
        raise BreachError(otherwise)


RULES = (
    seed_decides,
    record_replays,
    rows_have_their_types,
    looking_changes_nothing,
    pause_changes_nothing,
    resumption_plays_on,
    any_inputs_do_no_harm,
    measures_can_be_taken,
)
