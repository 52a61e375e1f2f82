"""Fits state-space learners to one person's responses, by the likelihood of a Kalman filter."""

import math
from collections.abc import Sequence

import numpy as np
from pydantic import Field
from scipy.optimize import minimize

from looprig.analysis.data import Data
from looprig.analysis.science import Fit, crown
from looprig.analysis.workers import Workers
from looprig.core import rotation as core
from looprig.tasks.rotation.agents import as_states
from looprig.tasks.rotation.science.measures import WRONG_SIGN, person
from looprig.tasks.rotation.science.reaches import Reaches, TableOptions

# The rates from which each search sets out.
STARTS = {
    "one-state": [
        {"retention": retention, "learning_rate": rate}
        for retention, rate in ((0.98, 0.05), (0.8, 0.3))
    ],
    "two-state": [
        {"fast_retention": fast, "fast_learning_rate": rate}
        | {"slow_retention": slow, "slow_learning_rate": rate / 4}
        for fast, slow, rate in ((0.6, 0.99, 0.2), (0.2, 0.9, 0.3), (0.85, 0.999, 0.1))
    ],
}
_BOUNDS = {"execution_noise": (0.01, 90), "planning_noise": (0, 90), "correction": (0, 0.95)}
_FEWEST_RESPONSES = 30


class Options(TableOptions):
    """The options of `fit` for the rotation task."""

    free_correction: bool = Field(
        default=False, description="Also fit how much of the error is mended within the reach."
    )


def fit(
    sources: Sequence[Data], models: Sequence[str], options: Options, workers: Workers
) -> list[Fit]:
    """Fits each model to each person, and marks the best by BIC."""
    jobs = [
        (Reaches.of(data), model, options.free_correction) for data in sources for model in models
    ]
    return crown(workers.map(_fit_one, jobs, "Fitting"), lambda result: -result.scores["bic"])


def _fit_one(job: tuple[Reaches, str, bool]) -> Fit:
    reaches, model, frees_correction = job
    responses = reaches.responses[~np.isnan(reaches.responses)]
    likelihood = core.Reaches(reaches.solutions.tolist(), reaches.responses.tolist())
    bias = float(np.clip(reaches.baseline.mean(), -90, 90)) if len(reaches.baseline) else 0
    fixed, step = {"correction": 0, "bias": bias}, float(np.diff(responses, prepend=0).std())
    noises = {"execution_noise": step / 2, "planning_noise": step / 5}
    starts = [
        start | noises | ({"correction": 0.1} if frees_correction else {})
        for start in STARTS[model]
    ]
    names = list(starts[0])

    def cost(point: np.ndarray) -> float:
        parameters = fixed | dict(zip(names, point.tolist(), strict=True))
        return -likelihood.log_likelihood(as_states(parameters)) / len(responses)

    bounds = [_BOUNDS.get(name, (0, 1)) for name in names]
    searches = (minimize(cost, list(start.values()), bounds=bounds, tol=1e-11) for start in starts)
    best = min(searches, key=lambda search: np.nan_to_num(search.fun, nan=np.inf))
    found = dict(zip(names, best.x.tolist(), strict=True))
    if model == "two-state" and found["fast_retention"] > found["slow_retention"]:
        found = dict(zip(names, best.x[[2, 3, 0, 1, *range(4, len(names))]].tolist(), strict=True))
    total = -best.fun * len(responses)
    scores = {"log_likelihood": total, "bic": len(names) * math.log(len(responses)) - 2 * total}
    warning = WRONG_SIGN if person(reaches).goes_against else None
    if len(responses) < _FEWEST_RESPONSES or not np.nan_to_num(reaches.solutions).any():
        warning = "there are too few responses or rotations to tell the parameters"
    parameters = found | {name: value for name, value in fixed.items() if name not in found}
    return Fit(
        reaches.name, model, parameters, scores, warning=warning, details={"trials": len(responses)}
    )
