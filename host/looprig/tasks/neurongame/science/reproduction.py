"""The paper's figures beside those of fresh simulations."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from pydantic import Field

from looprig.analysis.intervals import Estimate, mean_across
from looprig.analysis.reporting.measures import Measure
from looprig.analysis.science import Claim, Reproduction, Simulate
from looprig.analysis.workers import Workers
from looprig.engine.task import Settings
from looprig.tasks.neurongame.science.analysis import profile_of
from looprig.tasks.neurongame.science.figures import Profile, draw_comparison, mean_profile
from looprig.tasks.neurongame.science.measures import BOUNDS, MEASURES, Run
from looprig.tasks.neurongame.science.ticks import BIN_S, Play

_MODELS = ("bayes", "thompson", "sarsa", "perceptron")
# For each model: the paper's value, and how far ours may be from it.
_PAPER = {
    "success_rate": [(value, 0.015) for value in (0.84, 0.84, 0.73, 0.58)],
    "correct_response_rate": [(value, 0.02) for value in (0.75, 0.75, 0.66, 0.55)],
    "synchronisation_depth": [(0.135, 0.025), (0.135, 0.025), (0.06, 0.02), (0, 0.02)],
    "cooperation": [(0.0045, 0.0006), (0.0043, 0.0006), (0.0023, 0.0006), (0.0002, 0.00015)],
    "learning_curve_start": [(0.5, 0.06)] * 4,
    "learning_curve_end": [(value, 0.06) for value in (0.8, 0.8, 0.7, 0.6)],
    "learning_duration": [(value, 0.35 * value) for value in (50, 50, 100, 400)],
    "final_stv": [(0, 0.1)] * 4,
    "decoding_error": [(value, 0.05) for value in (0.18, 0.18, 0.18, 0.25)],
}
_FITTED = "one parameter of the model was fitted to this"
_NOTES = {
    "success_rate": _FITTED,
    "correct_response_rate": _FITTED,
    "synchronisation_depth": "the paper plots it; a range stands for its curve",
}
_STV = "by the paper's formula even a perfect player has 0.36"
_START_TICKS = 5

_OF_THE_PAPER = {
    "learning_curve_start": Measure("Success early in a batch", "Where figure 6's curve starts."),
    "learning_curve_end": Measure("Success over a whole batch", "Where that curve ends."),
    "synchronisation_depth": Measure(
        "Depth of synchronisation", "That of neighbours, less that of opposites."
    ),
}


class Options(Settings):
    """The options of `reproduce` for the neuron game."""

    runs: int = Field(default=5, ge=1, le=1000, description="Of 40 batches, for each model.")
    seed: int = Field(default=1, ge=0, le=2**62, description="Of the first run.")


def paper_experiment(model: str, seed: int) -> dict[str, Any]:
    """The experiment file for the paper's simulation: eight agents in lockstep."""
    settings = {"step_px": 21.2, "timing": "lockstep"}
    seats = [{"agent": model, "count": 8}]
    return {"task": "neurongame", "seed": seed, "settings": settings, "seats": seats}


def reproduce(simulate: Simulate, options: Options, workers: Workers) -> Reproduction:
    """Simulates each model, and compares the results with the paper's."""
    seeds = range(options.seed, options.seed + options.runs)
    slowest_first = [paper_experiment(model, seed) for model in _MODELS[::-1] for seed in seeds]
    runs = workers.map(partial(_profile, simulate), slowest_first, "Simulating")[::-1]
    profiles = [
        _mean(model, runs[index * len(seeds) : (index + 1) * len(seeds)])
        for index, model in enumerate(_MODELS)
    ]
    method = (
        f"Means of {options.runs} runs of 40 batches, by eight agents in lockstep, with steps of "
        f"21.2 px and bins of {1000 * BIN_S:.0f} ms. The tolerances are meant for five runs or "
        "more. No human data are public. The ranking of the models depends on their parameters: "
        "a faster SARSA comes about as close to the paper's people as Bayes does."
    )
    return Reproduction(
        list(_claims(profiles)),
        method,
        partial(draw_comparison, profiles=profiles),
        MEASURES | _OF_THE_PAPER,
    )


def _mean(model: str, runs: Sequence[Profile]) -> Profile:
    values = [{name: estimate.value for name, estimate in run.estimates.items()} for run in runs]
    return mean_profile(model, runs, [1] * len(runs), mean_across(values, BOUNDS))


def _profile(simulate: Simulate, document: dict[str, Any]) -> Profile:
    run = Run(Play.of(simulate(document)), BIN_S)
    return profile_of(run, {name: Estimate(value) for name, value in run.group().values().items()})


def _claims(profiles: Sequence[Profile]) -> Iterator[Claim]:
    ours = [
        {name: estimate.value for name, estimate in profile.estimates.items()}
        for profile in profiles
    ]
    for values, profile in zip(ours, profiles, strict=True):
        learning = profile.curves["success_by_tick"]
        values["learning_curve_start"] = float(np.interp(_START_TICKS, learning.x, learning.y))
        values["learning_curve_end"] = float(learning.y[-1])
        depth = values["synchronisation_nearest"] - values["synchronisation_opposite"]
        values["synchronisation_depth"] = depth
    for measure, published in _PAPER.items():
        miss, note = _STV if measure == "final_stv" else None, _NOTES.get(measure, "")
        for model, (paper, tolerance), values in zip(_MODELS, published, ours, strict=True):
            yield Claim(measure, model, paper, values[measure], tolerance, miss, note)

    by_threshold = np.array([profile.curves["success_by_threshold"].y for profile in profiles])
    durations = [values["learning_duration"] for values in ours]
    shapes = {
        "success_falls_with_threshold": (np.diff(by_threshold) <= 0).all(),
        "belief_models_succeed_most": (by_threshold[:2].min(0) >= by_threshold[2:].max(0)).all(),
        "belief_models_learn_first": max(durations[:2]) < durations[2] < durations[3],
    }
    for measure, holds in shapes.items():
        yield Claim(measure, "all", 1, float(holds), 0, note="1 means that it holds")
