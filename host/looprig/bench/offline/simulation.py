"""Times a simulated session, and a task's models in the C core against their references."""

from collections.abc import Callable

import numpy as np

from looprig.analysis.science import science_of
from looprig.bench.results import Result, Timing, this_machine
from looprig.engine.engine import Step
from looprig.errors import InputError
from looprig.experiment.experiment import Experiment
from looprig.experiment.paradigm import find_paradigm
from looprig.offline.simulate import play
from looprig.system.clock import now_ns


def usual_experiment(task: str) -> Experiment:
    """The experiment that a task names as its benchmark."""
    document = science_of(find_paradigm(task)).benchmark
    if document is None:
        raise InputError(f"{task} has no usual benchmark; name an experiment file")
    return Experiment.from_document(dict(document), task)


def measure_simulation(experiment: Experiment, rounds: int) -> Result:
    """Times a whole simulated session, and then the task's models."""
    counts = {"steps": 0, "trials": 0}

    def count(step: Step) -> None:
        counts["steps"] += 1
        counts["trials"] += sum(row.table == "trials" for row in step.rows)

    play_s = play(experiment, count).time_ns / 1e9
    numbers = np.arange(rounds)
    session_ns = [_timed(lambda: play(experiment, lambda step: None)) for _ in numbers]
    timings = {"session": Timing.of("A whole session", session_ns, np.cumsum(session_ns), numbers)}
    figures: dict[str, float | str] = dict(counts)
    for index, race in enumerate(science_of(experiment.paradigm).races()):
        pairs_ns = np.array([(_timed(race.core), _timed(race.reference)) for _ in numbers])
        core_ns, reference_ns = pairs_ns.T / race.rounds
        times_ns = pairs_ns.sum(1).cumsum()
        baseline = Timing.of("The reference", reference_ns, times_ns, numbers)
        timings[f"race_{index}"] = Timing.of(race.label, core_ns, times_ns, numbers, baseline)
        figures[f"{race.label}: times faster"] = round(float(np.median(reference_ns / core_ns)), 1)
    seconds = float(np.median(session_ns)) / 1e9
    return Result(
        "simulate",
        f"{counts['trials']} trials of {experiment.file.task} ({play_s:.0f} s of play) ran "
        f"through the engine in {seconds:.2f} s.",
        this_machine(),
        timings,
        "session",
        f"Medians of {rounds} rounds on one core, without writing a record. The C core is timed "
        "as Python calls it, in turns with a reference that does the same job.",
        figures,
    )


def _timed(job: Callable[[], object]) -> int:
    began_ns = now_ns()
    job()
    return now_ns() - began_ns
