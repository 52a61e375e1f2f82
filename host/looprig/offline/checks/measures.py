"""Checks the names of measures that a file gives, before anything is recorded with them."""

from collections.abc import Mapping
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from looprig.errors import InputError, choices
from looprig.experiment.experiment import Experiment


def check_measures(experiment: Experiment, file: Path) -> None:
    """A task's measures are known only from a session, so this simulates one.

    Another process does that, so that a live session stays free of the analysis libraries.
    """
    named = dict.fromkeys(experiment.file.exclusions.measures, "exclusions.measures")
    if (place := experiment.file.allocation) and place.measure:
        named[place.measure] = "study.measure"
    if not (named and experiment.stand_in):
        return
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        measures = pool.submit(_measure, file.parent, dict(experiment.written)).result()
    for name in (name for name in named if name not in measures):
        raise InputError(
            f"{file}: {named[name]}: the task has no {name!r}; {choices(name, measures)}"
        )


def _measure(folder: Path, document: dict[str, Any]) -> Mapping[str, float]:
    from looprig.offline.rehearse import measure

    return measure(folder, document)
