"""Finds the brief durations that a task asks of a display, before any is shown."""

from collections.abc import Iterable
from contextlib import suppress

from looprig.core.random import Random
from looprig.engine.inputs import Tick
from looprig.engine.slides import Presented
from looprig.engine.stage import to_ns
from looprig.experiment.experiment import Experiment
from looprig.offline.blind import any_input, opening

_BRIEF_S = 0.5  # any display gives a longer one closely enough
_STEPS, _MOST_SEQUENCES = 2000, 200


def brief_durations(experiment: Experiment) -> set[float]:
    """In seconds, from the beginning of a session that is played blindly. It may miss some."""
    if "Slide" not in experiment.paradigm.source:
        return set()
    engine, random, now_ns = experiment.engine(), Random(0, "durations"), 0
    waiting, presented = opening(len(experiment.seats)), list[Presented]()
    with suppress(Exception):  # the session will tell, if it comes to that too
        for _ in range(len(waiting) + _STEPS):
            if waiting:
                input = waiting.pop(0)
            elif (due_ns := engine.due_ns) is not None and random.below(4):
                now_ns, input = max(now_ns, due_ns), Tick()
            else:
                now_ns += to_ns(0.3)
                input = any_input(engine, random, now_ns)
            presented += engine.step(now_ns, input).presented
            if engine.stage.is_finished or len(presented) >= _MOST_SEQUENCES:
                break
    return brief_ones(presented)


def brief_ones(presented: Iterable[Presented]) -> set[float]:
    """To a tenth of a millisecond, so that there are not endlessly many."""
    asked = (slide.seconds for sequence in presented for slide in sequence.slides)
    return {round(seconds, 4) for seconds in asked if seconds and seconds < _BRIEF_S}
