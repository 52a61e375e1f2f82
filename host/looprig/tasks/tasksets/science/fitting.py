"""Fits the models by differential evolution, since their likelihoods jump."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.optimize import Bounds, differential_evolution

from looprig.analysis.data import Data
from looprig.analysis.science import Fit, crown
from looprig.analysis.workers import Workers
from looprig.core.tasksets import NONE, Mind
from looprig.engine.task import Settings
from looprig.tasks.tasksets.agents import PARAMETERS, Probe
from looprig.tasks.tasksets.science.history import History, histories
from looprig.tasks.tasksets.science.measures import Episodes, curves, least_squares

# The least and the most of each, and whether it is searched on a log scale. Others are 0 to 1.
_AXES = {
    "capacity": (0.5, 6.49, False),
    "learning_rate": (0.01, 1, False),
    "inverse_temperature": (1, 100, True),
    "second_inverse_temperature": (1, 100, True),
    "lapse": (1e-4, 0.5, True),
    "colour_learning_rate": (1e-4, 1, True),
    "volatility": (0.005, 0.2, True),
}
_DISAGREEMENT = 2  # in log likelihood


class Options(Settings):
    """The options of `fit` for the task-set experiment."""

    seeds: int = Field(default=3, ge=1, le=100, description="Independent searches for each fit.")
    generations: int | None = Field(
        default=None, ge=2, le=100_000, description="By default 150, and twice that with colours."
    )
    volatility: Annotated[float, Field(ge=0, le=1)] | Literal["free"] | None = Field(
        default=None,
        description='A number, or "free". By default free for people, and 0.03 for agents.',
    )


@dataclass(frozen=True)
class Search:
    """One run of differential evolution, for one model, participant and seed."""

    model: str
    choices: np.ndarray
    free: tuple[str, ...]
    fixed: Mapping[str, float]
    members: int
    generations: int
    seed: int

    @classmethod
    def of(cls, history: History, model: str, options: Options, seed: int) -> "Search":
        """Chooses the free parameters and the size of the search."""
        usual = "free" if history.is_person else Probe().volatility
        volatility = usual if options.volatility is None else options.volatility
        names = list(PARAMETERS[model].model_fields)
        fixed = {"volatility": volatility} if volatility != "free" and "volatility" in names else {}
        free = [name for name in names if name not in fixed]
        if not history.has_colours:
            free = [name for name in free if not name.startswith("colour")]
            free = [name for name in free if (model, name) != ("rl", "second_inverse_temperature")]
        members, generations = (
            (20, 50) if len(free) <= 3 else (40, 300 if history.has_colours else 150)
        )
        return cls(
            model,
            history.choices,
            tuple(free),
            fixed,
            members,
            options.generations or generations,
            seed,
        )

    def parameters(self, points: np.ndarray) -> list[dict[str, float]]:
        """For points of the unit cube, one in each column."""
        columns: list[list[float]] = []
        for name, shares in zip(self.free, points, strict=True):
            low, high, is_logarithmic = _AXES.get(name, (0, 1, False))
            values = low * (high / low) ** shares if is_logarithmic else low + (high - low) * shares
            columns.append(
                (np.floor(values + 0.5).astype(int) if name == "capacity" else values).tolist()
            )
        return [
            {**dict(zip(self.free, row, strict=True)), **self.fixed}
            for row in zip(*columns, strict=True)
        ]

    def run(self) -> tuple[float, dict[str, float]]:
        """The best log likelihood that it finds, and where."""
        mind, choices = Mind(self.model, {}, len(self.choices)), self.choices.copy()

        def cost(parameters: Mapping[str, float]) -> float:
            mind.reset(parameters)
            return -mind.run(choices)

        def costs(points: np.ndarray) -> Any:
            return np.array([cost(parameter_set) for parameter_set in self.parameters(points)])

        random = np.random.default_rng(self.seed)
        best = differential_evolution(
            costs,
            Bounds(np.zeros(len(self.free)), np.ones(len(self.free))),
            strategy="rand1bin",
            init=random.random((self.members, len(self.free))),
            maxiter=self.generations - 1,
            mutation=(0.4, 0.9),
            recombination=0.9,
            tol=0,
            polish=False,
            vectorized=True,
            updating="deferred",
            rng=random,
        )
        return -float(best.fun), self.parameters(best.x[:, None])[0]


def fit(
    sources: Sequence[Data], models: Sequence[str], options: Options, workers: Workers
) -> list[Fit]:
    """Joins each participant's days, and fits each model to them."""
    return fit_histories(histories(sources), models, options, workers)


def fit_histories(
    people: Sequence[History], models: Sequence[str], options: Options, workers: Workers
) -> list[Fit]:
    """Fits each model to each history, and marks the best by BIC."""
    cases, seeds = [(history, model) for history in people for model in models], options.seeds
    searches = [Search.of(*case, options, seed) for case in cases for seed in range(seeds)]
    found = workers.map(Search.run, searches, "Fitting")
    fits = [
        _scored(history, searches[n * seeds], found[n * seeds : (n + 1) * seeds])
        for n, (history, _) in enumerate(cases)
    ]
    return crown(fits, lambda result: -result.scores["bic"])


def regressors(history: History, model: str, parameters: Mapping[str, float]) -> pd.DataFrame:
    """Only PROBE and MAX have more to tell than their chances."""
    explained = history.explained(model, parameters)
    shown = explained if model in ("probe", "max") else explained.filter(like="chance")
    keys = [name for name in ("day", "trial", "attempt") if name in history.trials]
    return pd.concat([history.trials[keys], shown], axis=1)


def _scored(
    history: History, search: Search, found: Sequence[tuple[float, dict[str, float]]]
) -> Fit:
    (total, parameters), totals = (
        max(found, key=lambda result: result[0]),
        [result[0] for result in found],
    )
    answered = int((history.column("button") != NONE).sum())
    per_trial, squares = regressors(history, search.model, parameters), math.nan
    if history.has_episodes:
        episodes, chances = Episodes.of(history), per_trial.filter(like="chance").to_numpy()
        squares = least_squares(curves(history, episodes), curves(history, episodes, chances))
    bic = len(search.free) * math.log(answered) - 2 * total
    warnings: list[str] = []
    if (spread := max(totals) - min(totals)) > _DISAGREEMENT:
        warnings.append(f"the seeds disagree by {spread:.1f} in log likelihood; add --generations")
    if history.trials["condition"].iloc[0] == "rehearsal":
        warnings.append("the first day is missing, so the model starts blank; add its session")
    return Fit(
        history.name,
        search.model,
        parameters,
        {"log_likelihood": total, "least_squares": squares, "bic": bic},
        warning="; ".join(warnings) or None,
        details={"trials": answered, "seed_log_likelihoods": totals},
        per_trial=per_trial,
    )
