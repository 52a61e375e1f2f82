"""Estimates how many groups a study needs, from a pool of simulated ones."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import islice

import numpy as np

from looprig.analysis.conditions import LEVEL, anova_p, primary_measure
from looprig.analysis.workers import Workers
from looprig.errors import InputError
from looprig.experiment.studies.allocation import allot
from looprig.experiment.studies.study import Study
from looprig.offline.rehearse import measure

_STUDIES = 2000


def simulate_pool(
    study: Study, conditions: Sequence[str], size: int, named: str | None, workers: Workers
) -> tuple[str, dict[str, np.ndarray]]:
    """The measure's name, and its value in `size` groups of each of these conditions."""
    allotted = islice(allot(study, study.base.seed), size * len(study.conditions))
    groups = [group for group in allotted if group.condition in conditions]
    documents = [dict(study.experiment(group).written) for group in groups]
    results = workers.map(partial(measure, study.path.parent.absolute()), documents, "Simulating")
    name = primary_measure(named or study.table.measure, list(results[0]))
    values = np.array([result.get(name, np.nan) for result in results])
    if not np.isfinite(values).all():
        raise InputError(
            f"{study.path}: some groups have no finite {name}; choose another --measure"
        )
    return name, {
        condition: values[[group.condition == condition for group in groups]]
        for condition in conditions
    }


def power(pool: Mapping[str, np.ndarray], per_condition: int, extra_sd: float) -> float:
    """The share of studies drawn from the pool that find a difference."""
    random, shape = np.random.default_rng(0), (_STUDIES, per_condition)
    samples = [
        random.choice(values, shape) + random.normal(0, extra_sd, shape) for values in pool.values()
    ]
    return float(np.mean(anova_p(samples) < LEVEL))
