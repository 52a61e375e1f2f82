"""Plays a session on a virtual clock, as fast as it will go. Agents take the people's seats."""

from collections.abc import Callable
from pathlib import Path

from looprig.agents.scheduler import Player, Scheduler
from looprig.engine.engine import Engine, Status, Step
from looprig.engine.inputs import Play
from looprig.errors import InputError
from looprig.experiment.archive import Archive
from looprig.experiment.experiment import Experiment
from looprig.experiment.own.own_code import OwnCodeError, blaming, is_own
from looprig.experiment.places.seats import AgentSeat
from looprig.experiment.studies.study import Group, Study
from looprig.files import as_text
from looprig.media.survey import survey
from looprig.offline.checks.pages import try_the_pages, try_the_slides
from looprig.record.format.entries import Ending, Entry
from looprig.record.format.header import new_header
from looprig.record.format.writer import writing
from looprig.session.parts.scores import Scores

_LONGEST_TRIAL_NS = 2 * 86_400 * 10**9


def play(
    experiment: Experiment,
    on_step: Callable[[Step], None],
    on_other: Callable[[Entry], None] = lambda entry: None,
    script: Player | None = None,
) -> Ending:
    """`on_other` gets the files that the task uses, and the people's scores at the end."""
    if not (
        script
        or experiment.stand_in
        or all(isinstance(seat, AgentSeat) for seat in experiment.seats)
    ):
        raise InputError(
            f"{experiment.origin}: {experiment.file.task} has no agents of its own; "
            'give every seat one, like agent = "my_module:MyAgent"'
            + (", or give --script" if experiment.paradigm.task.signals else "")
        )
    with blaming(*experiment.own_code):
        archive = Archive(experiment.folder)
        archive.record_with(on_other)
        media = survey(experiment, archive)
        engine, tries_pages = experiment.engine(archive), is_own(experiment.file.task)

        def follow(step: Step) -> None:
            on_step(step)
            if step.events and step.changed:
                try_the_pages(experiment, engine, media)
            if step.presented:
                try_the_slides(experiment, engine, media)

        now_ns, reason = run_out(
            start(experiment, engine, follow if tries_pages else on_step, script)
        )
        for scored in Scores(experiment.people, engine.score_of).changes(now_ns):
            on_other(scored)
    return Ending(now_ns, reason, engine.recordable_state())


def start(
    experiment: Experiment,
    engine: Engine,
    on_step: Callable[[Step], None],
    script: Player | None = None,
) -> Scheduler:
    """Begins play at time 0."""
    scheduler = Scheduler(engine, [*experiment.players(), *([script] if script else [])])
    scheduler.on_step = on_step
    seat_the_agents(experiment, scheduler)
    return scheduler


def seat_the_agents(experiment: Experiment, scheduler: Scheduler) -> None:
    """And lets them play. Without a stand-in, a person's seat stays silent."""
    for number, seat in enumerate(experiment.seats):
        holder = seat if isinstance(seat, AgentSeat) else experiment.stand_in or seat
        scheduler.apply(0, experiment.seating(number, holder))
    scheduler.apply(0, Play())


def run_out(scheduler: Scheduler) -> tuple[int, str]:
    """Returns the time at which nothing more was to be done, and why."""
    engine, now_ns = scheduler.engine, 0
    while (due_ns := scheduler.due_ns) is not None:
        if due_ns > engine.stage.boundary_ns + _LONGEST_TRIAL_NS:
            return now_ns, "no trial began or ended for two days"
        now_ns = max(now_ns, due_ns)
        scheduler.advance(now_ns)
    return (
        now_ns,
        "finished" if engine.status is Status.ENDED else "the task waits, and no agent acts",
    )


def simulate(experiment: Experiment, out: Path, script: Player | None = None) -> Ending:
    """If the task fails once it has made rows, the record is kept, and ends with that failure."""
    failure, last_ns, has_rows = None, 0, False
    with writing(out) as writer:

        def write(entry: Entry) -> None:
            nonlocal last_ns, has_rows
            if isinstance(entry, Step):
                last_ns, has_rows = entry.applied_ns, has_rows or bool(entry.rows)
            try:
                writer.write(entry, last_ns)
            except OSError as error:  # or the task would be blamed
                raise InputError(f"{out}: cannot be written: {error.strerror}") from None

        writer.write(new_header(experiment, "simulated", started_ns=0))
        try:
            ending = play(experiment, write, write, script)
        except OwnCodeError as error:
            if not has_rows:
                raise
            failure, ending = error, Ending(last_ns, as_text(error), None)
        writer.write(ending)
    if failure:
        raise failure
    return ending


def simulate_group(job: tuple[Path, Group, Path]) -> None:
    """Takes a study file, one of its groups, and the file to write."""
    path, group, out = job
    if (reason := simulate(Study.read(path).experiment(group), out).reason) != "finished":
        raise InputError(f"{path}: the simulation of group {group.number} stopped: {reason}")
