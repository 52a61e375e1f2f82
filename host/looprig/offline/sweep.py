"""Simulates every combination of some values, and keeps each result as soon as it is there."""

import hashlib
import json
import math
import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from looprig.analysis.workers import Workers
from looprig.errors import InputError
from looprig.experiment.experiment import Experiment
from looprig.experiment.schema.values import MAX_SEED
from looprig.files import writing_to
from looprig.offline.rehearse import measure
from looprig.offline.variations import Variation, cells
from looprig.tables.writer import write_table

MOST_RUNS = 1_000_000
Measures = dict[str, float]


def sweep(
    experiment: Experiment, variations: Sequence[Variation], runs: int, out: Path, workers: Workers
) -> tuple[int, int]:
    """Returns how many rows there are, and how many of them an earlier attempt had made.

    Run n has the same seed in every combination, so that they differ in their values alone.
    """
    if os.path.lexists(out):
        raise InputError(f"{out}: exists, and is never overwritten; choose a new name")
    if runs * math.prod(len(variation.values) for variation in variations) > MOST_RUNS:
        raise InputError(f"more than {MOST_RUNS} runs in all; split the sweep")
    grid = list(cells(experiment, variations))
    design = grid, runs, experiment.paradigm.fingerprint, experiment.sources
    plan = hashlib.sha256(repr(design).encode()).hexdigest()
    journal = _Journal(out.parent / f"{out.name}.partial", plan, experiment.seed)
    folder = experiment.folder and experiment.folder.absolute()
    kept = len(journal.results)

    rows = [
        (values, run, {**document, "seed": (journal.seed + run) % (MAX_SEED + 1)})
        for values, document in grid
        for run in range(runs)
    ]
    missing = [index for index in range(len(rows)) if index not in journal.results]
    documents = (rows[index][2] for index in missing)
    try:
        for job, measures in workers.each(partial(measure, folder), documents, "Simulating"):
            journal.add(missing[job], measures)
    finally:
        if not journal.results:
            journal.path.unlink(missing_ok=True)

    results = [journal.results[index] for index in range(len(rows))]
    names = list(dict.fromkeys(name for measures in results for name in measures))
    lines = (
        [*values, run, document["seed"], *(measures.get(name) for name in names)]
        for (values, run, document), measures in zip(rows, results, strict=True)
    )
    keys = [variation.key for variation in variations]
    headers = [f"{name}_measured" if name in (*keys, "run", "seed") else name for name in names]
    write_table(out, [*keys, "run", "seed", *headers], lines)
    journal.path.unlink()
    return len(rows), kept


class _Journal:
    """A line of JSON for the plan and its seed, and one for each finished run."""

    def __init__(self, path: Path, plan: str, seed: int) -> None:
        self.path, self._plan = path, plan
        try:
            with writing_to(path), path.open("a+b") as file:
                file.seek(0)
                content = file.read()
                whole = content[: content.rfind(b"\n") + 1]  # a kill can tear the last line
                file.truncate(len(whole))
            (old_plan, self.seed), *done = [*map(json.loads, whole.splitlines())] or [(plan, seed)]
            self.results: dict[int, Measures] = dict(done)
        except (ValueError, TypeError):
            raise InputError(f"{path}: is damaged; delete it to begin the sweep again") from None
        if old_plan != plan:
            raise InputError(f"{path}: belongs to another sweep; finish that one, or delete it")

    def add(self, index: int, measures: Measures) -> None:
        with writing_to(self.path), self.path.open("a", encoding="utf-8") as file:
            if not file.tell():
                file.write(json.dumps([self._plan, self.seed]) + "\n")
            file.write(json.dumps([index, measures]) + "\n")
        self.results[index] = measures
