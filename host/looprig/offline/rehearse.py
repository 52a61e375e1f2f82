"""Simulates a session straight into tables, without a file."""

from pathlib import Path
from typing import Any

from looprig.analysis.data import Data
from looprig.analysis.exclusions import rules_for, screened
from looprig.analysis.science import science_of
from looprig.errors import InputError
from looprig.experiment.experiment import Experiment
from looprig.offline.simulate import play
from looprig.record.format.header import new_header
from looprig.record.tables.tabulate import Tabulator
from looprig.system.garbage import seldom_collected


def rehearse(document: dict[str, Any], folder: Path | None = None) -> Data:
    """`document` is the content of an experiment file that lies in `folder`."""
    experiment = Experiment.from_document(document, "the simulation", folder=folder)
    header = new_header(experiment, "simulated", started_ns=0)
    tabulator = Tabulator(header)
    with seldom_collected():
        ending = play(experiment, tabulator.take, tabulator.take)
    if ending.reason != "finished":
        raise InputError(f"the simulation of seed {experiment.seed} stopped: {ending.reason}")
    tabulator.take(ending)
    name, science = f"seed {experiment.seed}", science_of(experiment.paradigm)
    data = Data(name, tabulator.tables(), header.experiment, tabulator.layout["trials"])
    return screened(data, rules_for(data, science.flags, science.rules))[0].without_practice()


def measure(folder: Path | None, document: dict[str, Any]) -> dict[str, float]:
    """Simulates an experiment, and returns its task's measures."""
    paradigm = Experiment.from_document(document, "the simulation", folder=folder).paradigm
    measures = science_of(paradigm).summarize(rehearse(document, folder))
    return {name: float(value) for name, value in measures.items()}
