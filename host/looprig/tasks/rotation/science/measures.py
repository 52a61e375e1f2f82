"""What one person's reaches show, and what several people's show together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from looprig.analysis.intervals import mean_of_known
from looprig.tasks.rotation.science.reaches import Reaches
from looprig.tasks.rotation.science.thermodynamics import (
    Loss,
    Works,
    half_width,
    hat,
    holds_one,
    likeliest_beta,
    well,
)

BIASES = (-10, -3, -1, 0, 1, 3, 10)
BETAS = (0.01, 0.1, 1, 3, 4, 10, 100)
MIXTURES, MIXTURE_BETA = (0, 0.25, 0.5, 0.75, 1), 4
WRONG_SIGN = "The responses go against the rotation. Does the table need --flip-rotation?"
_FEWEST_RUNS = 5
_WINDOWS = slice(0, 5), slice(8, 17), slice(20, 25)


@dataclass(frozen=True)
class Test:
    """Works, and the beta at which the theorems are tried on them."""

    works: Works
    beta: float

    @cached_property
    def is_not_rejected(self) -> bool:
        """Whether the interval of the Jarzynski mean contains 1."""
        return holds_one(self.works.jarzynski(self.beta))

    @property
    def verdict(self) -> str:
        """The test's result in words."""
        return "not rejected" if self.is_not_rejected else "rejected"

    def facts(self) -> dict[str, Any]:
        """The test's results, for JSON."""
        jarzynski, (slope, intercept) = self.works.jarzynski(self.beta), self.works.logistic()
        return {
            "jarzynski": jarzynski.value,
            "jarzynski_interval": [jarzynski.low, jarzynski.high],
            "verdict": self.verdict,
            "coverage": self.works.coverage(self.beta),
            "logistic_slope": slope,
            "logistic_intercept": intercept,
            "mean_work": float(self.works.forward.mean()),
        }


@dataclass(frozen=True)
class Subject:
    """A person, or several pooled. `tests` are the main one and the two controls, if they apply.

    `runs` has the responses of the complete forward and backward runs.
    """

    name: str
    adaptation: float
    b: float
    c: float
    beta: float
    runs: tuple[np.ndarray, np.ndarray]
    tests: dict[str, Test]
    limits: list[str]

    @property
    def goes_against(self) -> bool:
        """Whether the responses adapt the wrong way, which suggests a flipped sign."""
        return self.adaptation < -0.1

    @property
    def hysteresis(self) -> np.ndarray:
        """At each step of a run: the backward response less the forward one."""
        return mean_of_known(self.runs[1], 0)[::-1] - mean_of_known(self.runs[0], 0)

    def facts(self) -> dict[str, Any]:
        """The subject's results, for JSON."""
        main, *controls = [test.facts() for test in self.tests.values()] or [{}]
        return {
            **{name: getattr(self, name) for name in ("adaptation", "b", "c", "beta")},
            "forward_runs": len(self.runs[0]),
            "backward_runs": len(self.runs[1]),
            "hysteresis": [float(self.hysteresis[window].mean()) for window in _WINDOWS],
            "hysteresis_by_step": self.hysteresis,
            **main,
            "controls": dict(zip(list(self.tests)[1:], controls, strict=True)),
            "not_analysed": self.limits,
        }


def person(reaches: Reaches) -> Subject:
    """Analyses one person's reaches, as far as their schedule allows."""
    solutions, responses, baseline = reaches.solutions, reaches.responses, reaches.baseline
    runs, tests, limits = reaches.runs(), dict[str, Test](), list[str]()
    b = c = beta = math.nan
    if len(baseline):
        b = float(baseline.mean())
        c = half_width(solutions, responses, b)
        beta = likeliest_beta(baseline, b, c)
    else:
        limits.append("There is no baseline without rotation, so bias and precision are unknown.")

    if not (len(runs[0]) and len(runs[1])):
        limits.append(
            "There is no complete forward and backward run of the paper's cycle, so hysteresis, "
            "work and the theorems do not apply."
        )
    elif min(map(len, runs)) < _FEWEST_RUNS:
        limits.append(f"The theorems need at least {_FEWEST_RUNS} complete runs of either kind.")
    elif len(baseline):
        pool = responses[reaches.cycle_trials]
        redrawn = np.random.default_rng(0).choice(pool[~np.isnan(pool)], len(responses))
        tests = {
            "main": Test(Works.of(runs, well(b)), beta),
            "mexican_hat": Test(Works.of(runs, hat), 1),
            "redrawn": Test(Works.of(reaches.runs(redrawn), well(b)), beta),
        }

    sizes = np.nan_to_num(np.abs(solutions))
    is_largest = (sizes == sizes.max()) & (sizes > 0)
    adaptation = mean_of_known((responses - np.nan_to_num(b))[is_largest] / solutions[is_largest])
    return Subject(reaches.name, float(adaptation), b, c, beta, runs, tests, limits)


def pooled(people: Sequence[Subject]) -> Subject:
    """Everyone's works, each with their own b, tried at the median beta."""
    adaptation = float(mean_of_known([subject.adaptation for subject in people]))
    fitted = [
        (subject.b, subject.c, subject.beta) for subject in people if not math.isnan(subject.b)
    ] or [[math.nan] * 3]
    b, c, beta = np.median(fitted, axis=0).tolist()
    forward, backward = map(np.concatenate, zip(*(subject.runs for subject in people), strict=True))
    tested, tests = [subject.tests for subject in people if subject.tests], dict[str, Test]()
    for name in tested[0] if tested else ():
        works = [(own[name].works.forward, own[name].works.backward) for own in tested]
        joined = Works(*map(np.concatenate, zip(*works, strict=True)))
        tests[name] = Test(joined, float(np.median([own[name].beta for own in tested])))
    limits = [limit for limit in people[0].limits if all(limit in other.limits for other in people)]
    return Subject("pooled", adaptation, b, c, beta, (forward, backward), tests, limits)


@dataclass(frozen=True)
class Robustness:
    """d for each b and beta, the mean work for each b, and d for each share of the true loss."""

    distances: np.ndarray
    mean_works: np.ndarray
    mixture_distances: np.ndarray

    @classmethod
    def of(cls, runs: tuple[np.ndarray, np.ndarray]) -> "Robustness":
        """Computes the distances from the forward and backward runs."""

        def mixed(share: float) -> Loss:
            return lambda miss: share * well(0)(miss) + (1 - share) * hat(miss)

        by_bias = [Works.of(runs, well(bias)) for bias in BIASES]
        return cls(
            np.array([[works.distance(beta) for beta in BETAS] for works in by_bias]),
            np.array([np.r_[works.forward, works.backward].mean() for works in by_bias]),
            np.array([Works.of(runs, mixed(share)).distance(MIXTURE_BETA) for share in MIXTURES]),
        )

    def facts(self) -> dict[str, Any]:
        """The distances and their axes, for JSON."""
        return {"b": BIASES, "beta": BETAS, "lambda": MIXTURES, **vars(self)}
