"""Finds what a task will ask of its displays and its rig, before a session begins."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from msgspec.structs import replace

from looprig.engine.display.slides import Presented
from looprig.engine.rig import Drive
from looprig.experiment.experiment import Experiment
from looprig.offline.checks.blind import play_blindly

_BRIEF_S = 0.5  # any display gives a longer one closely enough
_STEPS, _MOST_SEQUENCES = 2000, 200


@dataclass(frozen=True)
class Foresight:
    """The brief durations of its slides, and each different thing that it asks of an output."""

    durations_s: set[float]
    drives: list[Drive]


def foresee(experiment: Experiment) -> Foresight:
    """Plays the beginning of a session blindly, and so may miss some."""
    presented, drives = list[Presented](), dict[Drive, None]()
    if experiment.paradigm.task.outputs or "Slide" in experiment.paradigm.source:
        with suppress(Exception):  # the session will tell, if it comes to that too
            for step in islice(play_blindly(experiment.engine()), len(experiment.seats) + _STEPS):
                presented += step.presented
                drives |= dict.fromkeys(replace(drive, at_ns=0) for drive in step.drives)
                if len(presented) >= _MOST_SEQUENCES:
                    break
    return Foresight(brief_ones(presented), list(drives))


def brief_ones(presented: Iterable[Presented]) -> set[float]:
    """To a tenth of a millisecond, so that there are not endlessly many."""
    asked = (slide.seconds for sequence in presented for slide in sequence.slides)
    return {round(seconds, 4) for seconds in asked if seconds and seconds < _BRIEF_S}
