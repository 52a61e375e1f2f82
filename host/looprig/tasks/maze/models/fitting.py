"""Fits the four models of the maze to each player's rounds."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from looprig.analysis.data import Data
from looprig.analysis.science import Fit, crown
from looprig.analysis.workers import Workers
from looprig.core.maze import STRATEGIES
from looprig.tasks.maze.models import rivals
from looprig.tasks.maze.models.labels import labelled, reported
from looprig.tasks.maze.models.recording import NONE, Recording
from looprig.tasks.maze.models.scoring import (
    Credits,
    Evaluation,
    accuracy,
    evaluate,
    heading_credits,
    scored,
    static,
    values_of,
)
from looprig.tasks.maze.science.sources import TableOptions, players

MODELS = ("static", "dynamic", "larl", "perceptron")


class Options(TableOptions):
    """The options of `fit` for the maze."""

    learning_rate: float = Field(default=0.01, gt=0, le=0.1, description="Of LARL.")


def fit(
    sources: Sequence[Data], models: Sequence[str], options: Options, workers: Workers
) -> list[Fit]:
    """Fits each model to each player, and marks the best by held-out accuracy."""
    fits = [
        fit_one(name, rounds, model, options, workers)
        for name, rounds in players(sources, options).items()
        for model in models
    ]
    return crown(fits, lambda result: float(np.nan_to_num(result.scores["accuracy_held_out"])))


def fit_one(
    name: str, rounds: Sequence[Recording], model: str, options: Options, workers: Workers
) -> Fit:
    """Fits one model to one player's rounds."""
    if model == "dynamic":
        return dynamic_fit(name, rounds, evaluate(rounds, workers))
    parameters: dict[str, Any] = {}
    if model == "static":
        weights, in_sample, held_out = scored(rounds, static(rounds), values_of)
        parameters["weights"] = dict(zip(STRATEGIES, weights.tolist(), strict=True))
    elif model == "larl":
        theta, in_sample, held_out = rivals.larl(rounds, options.learning_rate)
        parameters = dict(zip(rivals.FEATURES, theta.tolist(), strict=True))
    else:
        _, in_sample, held_out = rivals.perceptron(rounds, workers)
    credits = {"held_out": held_out, "in_sample": in_sample, "heading": heading_credits(rounds)}
    scores = {f"accuracy_{kind}": accuracy(kind_credits) for kind, kind_credits in credits.items()}
    warning = "one round leaves none to hold out" if len(rounds) == 1 else None
    return Fit(name, model, parameters, scores, warning=warning, details=_details(rounds, credits))


def dynamic_fit(name: str, rounds: Sequence[Recording], evaluation: Evaluation) -> Fit:
    """Its parameters are the weights' means; each step's are in its `per_trial`."""
    per_step = pd.concat(map(weights_table, rounds, evaluation.weights), ignore_index=True)
    parameters = {"mean_weights": per_step[list(STRATEGIES)].mean().to_dict()}
    details = _details(rounds, evaluation.credits)
    return Fit(
        name, "dynamic", parameters, evaluation.scores(), details=details, per_trial=per_step
    )


def weights_table(recording: Recording, weights: np.ndarray) -> pd.DataFrame:
    """A row for each step of a round, with the strategies' weights and the label."""
    columns = dict(zip(STRATEGIES, reported(weights).T, strict=True))
    return pd.DataFrame({**recording.keys, **columns, "label": labelled(weights)})


def _details(rounds: Sequence[Recording], credits: Mapping[str, Credits]) -> dict[str, Any]:
    masks = {
        context: [recording.contexts[context] for recording in rounds]
        for context in rounds[0].contexts
    }
    masks["junctions"] = [recording.is_open.sum(1) > 2 for recording in rounds]
    by_context = {
        context: {kind: accuracy(credits[kind], own) for kind in ("held_out", "in_sample")}
        for context, own in masks.items()
    }
    steps = sum(int((recording.choices != NONE).sum()) for recording in rounds)
    return {"rounds": len(rounds), "steps": steps, "accuracy_by_context": by_context}
