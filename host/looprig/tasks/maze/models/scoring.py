"""How well the static and the dynamic model predict choices: in sample, and fairly."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import TypeVar

import numpy as np

from looprig.analysis.intervals import mean_of_known
from looprig.analysis.workers import Workers
from looprig.core.maze import policy
from looprig.tasks.maze.models.recording import NONE, Recording
from looprig.tasks.maze.models.weights import dynamic, likeliest

M = TypeVar("M")
_FOLDS = 5
_FORECAST_MOVES = 10
_ROUNDS_PER_JOB = 4

Credits = list[np.ndarray]
"""For each round and step: 1 if right, 1/n in a tie of n, and NaN without a choice."""


def credit(values: np.ndarray, choices: np.ndarray) -> np.ndarray:
    """Scores each choice against `values`, which is step by way. See `Credits`."""
    is_best = values >= values.max(1, keepdims=True) - 1e-9
    return np.where(
        choices == NONE, np.nan, is_best[np.arange(len(choices)), choices] / is_best.sum(1)
    )


def values_of(
    recording: Recording, weights: np.ndarray, utilities: np.ndarray | None = None
) -> np.ndarray:
    """Step by way: the weighted utility. Takes one set of weights, or one for each step."""
    utilities = recording.utilities if utilities is None else utilities
    return np.where(recording.is_open, (weights[..., None] * utilities).sum(1), -np.inf)


def accuracy(credits: Credits, masks: Sequence[np.ndarray] | None = None) -> float:
    """The mean credit, averaged within each round and then across rounds."""
    chosen = (
        credits
        if masks is None
        else [of_round[mask] for of_round, mask in zip(credits, masks, strict=True)]
    )
    return float(mean_of_known([mean_of_known(of_round) for of_round in chosen]))


def training_sets(rounds: Sequence[Recording]) -> list[Sequence[Recording]]:
    """All the rounds, and then all but each fifth of them. A lone round has no fifths."""
    folds = range(min(_FOLDS, len(rounds)) if len(rounds) > 1 else 0)
    rests = (
        [recording for n, recording in enumerate(rounds) if n % _FOLDS != fold] for fold in folds
    )
    return [rounds, *rests]


def scored(
    rounds: Sequence[Recording], models: Sequence[M], predict: Callable[[Recording, M], np.ndarray]
) -> tuple[M, Credits, Credits]:
    """With a model of each training set: the whole one, its credits, and the held-out credits."""
    whole, *others = models
    held_out = [
        credit(predict(recording, others[n % _FOLDS]), recording.choices)
        if others
        else np.full(len(recording), math.nan)
        for n, recording in enumerate(rounds)
    ]
    return (
        whole,
        [credit(predict(recording, whole), recording.choices) for recording in rounds],
        held_out,
    )


def static(
    rounds: Sequence[Recording],
    utilities: Callable[[Recording], np.ndarray] = attrgetter("utilities"),
) -> list[np.ndarray]:
    """The weights of each training set."""
    sets = (
        [(utilities(recording), recording.is_open, recording.choices) for recording in s]
        for s in training_sets(rounds)
    )
    return [likeliest(*map(np.concatenate, zip(*parts, strict=True))) for parts in sets]


def heading_credits(rounds: Sequence[Recording]) -> Credits:
    """Of the static model with two more utilities: to go on as before, and not to turn round."""

    def utilities(recording: Recording) -> np.ndarray:
        moving = np.flatnonzero(recording.moves != NONE)
        last = np.r_[NONE, recording.moves[moving]][
            np.searchsorted(moving, np.arange(len(recording))), None
        ]
        more = np.stack([last == np.arange(4), last ^ 1 != np.arange(4)], axis=1)
        return np.concatenate([recording.utilities, more], axis=1)

    weights = static(rounds, utilities)
    return scored(
        rounds, weights, lambda recording, w: values_of(recording, w, utilities(recording))
    )[2]


@dataclass(frozen=True)
class Evaluation:
    """The dynamic model's raw weights for each round, and the credits of each way of scoring."""

    weights: list[np.ndarray]
    credits: dict[str, Credits]

    def scores(self) -> dict[str, float]:
        """The accuracy by each way of scoring, and the gain on choices of a static player."""
        scores = {f"accuracy_{name}": accuracy(credits) for name, credits in self.credits.items()}
        gain = scores["accuracy_null"] - scores.pop("accuracy_null_static")
        return scores | {"null_gain": gain}


def evaluate(rounds: Sequence[Recording], workers: Workers) -> Evaluation:
    """Fits the dynamic model to each round, and scores it and its baselines."""
    whole, *others = models = static(rounds)
    cases = [
        (recording.bare(), others[n % _FOLDS] if others else 0 * whole, whole, n)
        for n, recording in enumerate(rounds)
    ]
    jobs = [cases[at : at + _ROUNDS_PER_JOB] for at in range(0, len(cases), _ROUNDS_PER_JOB)]
    weights, found, redrawn = zip(
        *(result for job in workers.map(_evaluate, jobs, "Fitting") for result in job), strict=True
    )
    credits = {name: [result[name] for result in found] for name in found[0]}
    null_rounds = [
        recording.with_choices(choices) for recording, choices in zip(rounds, redrawn, strict=True)
    ]
    credits |= {"static": scored(rounds, models, values_of)[2], "heading": heading_credits(rounds)}
    credits["null_static"] = scored(null_rounds, static(null_rounds), values_of)[2]
    return Evaluation(list(weights), credits)


def _evaluate(
    cases: Sequence[tuple[Recording, np.ndarray, np.ndarray, int]],
) -> list[tuple[np.ndarray, dict[str, np.ndarray], np.ndarray]]:
    """Each is a round, static weights that have not seen it, those that have, and a seed."""
    results = []
    for recording, fallback, whole, seed in cases:
        weights, redrawn = dynamic(recording, recording.choices), _redrawn(recording, whole, seed)
        unseen = {
            "held_out": _held_out(recording, 1),
            "held_out_blocks": _held_out(recording, 5),
            "forecast": _forecast(recording),
        }
        filled = {
            name: np.where(w.any(1, keepdims=True), w, fallback) for name, w in unseen.items()
        }
        credits = {
            name: credit(values_of(recording, w), recording.choices)
            for name, w in {**filled, "in_sample": weights}.items()
        }
        credits["null"] = credit(values_of(recording, dynamic(recording, redrawn)), redrawn)
        results.append((weights, credits, redrawn))
    return results


def _held_out(recording: Recording, block: int) -> np.ndarray:
    weights, folds = (
        np.zeros(recording.utilities.shape[:2]),
        np.arange(len(recording)) // block % _FOLDS,
    )
    for is_hidden in (folds == fold for fold in np.unique(folds)):
        weights[is_hidden] = dynamic(
            recording, np.where(is_hidden, NONE, recording.choices).astype(np.int32)
        )[is_hidden]
    return weights


def _forecast(recording: Recording) -> np.ndarray:
    weights = np.zeros(recording.utilities.shape[:2])
    moving = np.flatnonzero((recording.moves != NONE) & (recording.choices != NONE))
    made = np.searchsorted(moving, np.arange(len(recording)))
    for count in np.unique(made[made > 0]):
        last = moving[max(0, count - _FORECAST_MOVES) : count]
        weights[made == count] = likeliest(
            recording.utilities[last], recording.is_open[last], recording.choices[last]
        )
    return weights


def _redrawn(recording: Recording, weights: np.ndarray, seed: int) -> np.ndarray:
    """Choices that the static model might have made in the same situations."""
    steps = zip(
        recording.utilities.reshape(len(recording), -1).tolist(),
        recording.is_open.tolist(),
        strict=True,
    )
    ends = np.cumsum([policy(*step, weights.tolist()) for step in steps], axis=1)
    draws = np.random.default_rng(seed).random((len(recording), 1)) * ends[:, -1:]
    return np.where(recording.choices == NONE, NONE, (ends <= draws).sum(1)).astype(np.int32)
