"""Plays one trial on a virtual clock and reads its record back, to find faults before a session."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from looprig.engine.engine import Step
from looprig.engine.inputs import Answered
from looprig.engine.stage import TRIAL_END, to_ns
from looprig.errors import InputError
from looprig.experiment.archive import Archive
from looprig.experiment.experiment import Experiment
from looprig.experiment.own.own_code import blaming
from looprig.media.decoding import check_decoding
from looprig.media.survey import survey
from looprig.offline.checks.pages import try_the_pages, try_the_slides
from looprig.offline.replay import replay
from looprig.offline.simulate import start
from looprig.record.format.entries import Ending, Entry
from looprig.record.format.header import new_header
from looprig.record.format.reader import Record
from looprig.record.format.writer import writing
from looprig.record.tables.session import load

LIMIT_S = 60


@dataclass(frozen=True)
class DryRun:
    """`difference` says where its replay parts from it, if it does.

    `unheard` has an agent's answer for each name under which none has fitted a control.
    """

    seconds: float
    has_ended_a_trial: bool
    difference: str | None
    unheard: list[Answered]


def dry_run(experiment: Experiment) -> DryRun:
    """Raises InputError if the task fails, or if its record does not read back."""
    steps: list[Step] = []
    files: list[Entry] = []
    has_ended_a_trial, now_ns = False, 0

    def follow(step: Step) -> None:
        nonlocal has_ended_a_trial
        steps.append(step)
        has_ended_a_trial |= any(event.name == TRIAL_END for event in step.events)
        if step.changed:
            try_the_pages(experiment, engine, media)
        if step.presented:
            try_the_slides(experiment, engine, media)

    with blaming(*experiment.own_code):
        archive = Archive(experiment.folder)
        archive.record_with(files.append)
        media = survey(experiment, archive)
        engine = experiment.engine(archive)
        try_the_pages(experiment, engine, media)
        scheduler = start(experiment, engine, follow)
        while not has_ended_a_trial and (due_ns := scheduler.due_ns) is not None:
            if due_ns > to_ns(LIMIT_S):
                break
            now_ns = max(now_ns, due_ns)
            scheduler.advance(now_ns)

    check_decoding(media.every())

    with tempfile.TemporaryDirectory(prefix="looprig-") as folder:
        path = Path(folder) / "check.mcap"
        with writing(path) as writer:
            writer.write(new_header(experiment, "simulated", started_ns=0))
            for file in files:
                writer.write(file)
            for step in steps:
                writer.write(step, step.applied_ns)
            writer.write(Ending(now_ns, "checked", engine.recordable_state()))
        for warning in load(path).warnings:
            cause = warning.removeprefix(f"{path}: ")
            raise InputError(f"{experiment.origin}: a trial's record does not read back: {cause}")
        difference = replay(Record(path), experiment.paradigm).difference
    return DryRun(now_ns / 1e9, has_ended_a_trial, difference, _unheard(steps))


def _unheard(steps: list[Step]) -> list[Answered]:
    answers = [(step.input, step.late) for step in steps if isinstance(step.input, Answered)]
    heard = {answered.name for answered, is_late in answers if not is_late}
    return list({answer.name: answer for answer, _ in answers if answer.name not in heard}.values())
