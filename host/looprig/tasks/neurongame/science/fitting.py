"""Fits the models to one seat's presses by likelihood, and compares them on held-out batches."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from pydantic import Field
from scipy.optimize import minimize

from looprig.analysis.data import Data
from looprig.analysis.science import Fit, crown
from looprig.analysis.workers import Workers
from looprig.core.neurongame import Likelihood
from looprig.engine.task import Settings
from looprig.errors import InputError
from looprig.tasks.neurongame.agents import AGENTS, SIGHT_DELAY_NS
from looprig.tasks.neurongame.rules import GameSettings
from looprig.tasks.neurongame.science.ticks import BIN_S, Play

# The perceptron's gain and learning rate only ever act as their product.
FREE = {
    "thompson": ("gate", "gain"),
    "bayes": ("gate", "gain"),
    "sarsa": ("gate", "gain", "learning_rate", "discount"),
    "perceptron": ("gate", "learning_rate"),
}
_BOUNDS = {
    "gate": (1e-3, 1),
    "gain": (0.01, 100),
    "learning_rate": (1e-6, 0.02),
    "discount": (0, 0.9),
}
_FOLDS = 4
_MOMENT_S = 1e-6  # a press does not see its own step


class Options(Settings):
    """The options of `fit` for the neuron game."""

    seat: int | None = Field(
        default=None, ge=0, description="By default the people's seats, or all if there are none."
    )
    noise_variance: float = Field(
        default=0.1, ge=0, le=10, description="Of the perceived angle, in rad². It is not fitted."
    )


@dataclass(frozen=True)
class Experience:
    """What one seat saw and did in each of its ticks."""

    batch: np.ndarray
    angle_rad: np.ndarray
    pressed: np.ndarray
    move: np.ndarray
    approach: np.ndarray
    ends_trial: np.ndarray
    is_own: np.ndarray  # not played by a stand-in

    def likelihood(self, model: str) -> Likelihood:
        """Hands these ticks to the C core, which gives the model's press probabilities."""
        parts = self.pressed, np.real(self.move), np.imag(self.move), self.approach, self.ends_trial
        outcomes = zip(*(part.tolist() for part in parts), strict=True)
        begins = np.diff(self.batch, prepend=-1).astype(bool)
        return Likelihood(
            model, zip(self.angle_rad.tolist(), begins.tolist(), outcomes, strict=True)
        )


def experience(play: Play, seat: int, delay_s: float) -> Experience:
    """As a live agent has it: the screen `delay_s` late, and all movement within half a tick.

    A tick with a press is centred on that press.
    """
    trials, presses = play.trials, play.presses
    late = replace(play, trials=trials.assign(length_s=trials["length_s"] - delay_s))
    counts = late.tick_counts(BIN_S)
    first, row = counts.cumsum() - counts, np.repeat(np.arange(len(trials)), counts)
    at_s = delay_s + (np.arange(len(row)) - first[row] + 0.5) * BIN_S
    own = presses[presses["seat"] == seat]
    own_row, own_s = own["row"].to_numpy(), own["at_s"].to_numpy()
    tick = first[own_row] + np.clip((own_s - delay_s) // BIN_S, 0, counts[own_row] - 1).astype(int)
    pressed = np.zeros(len(row), bool)
    pressed[tick], at_s[tick] = True, own_s

    # Trials are set a second apart on one axis, so that one search finds the cursor in any.
    offset_s = trials["from_s"].to_numpy() + np.arange(len(trials))
    times_s = offset_s[presses["row"]] + presses["at_s"].to_numpy()
    travelled = np.r_[0, presses["step"].to_numpy().cumsum()]
    before = travelled[np.searchsorted(presses["row"], np.arange(len(trials)))]
    at_start = (trials["target"] - trials["start"]).to_numpy() + before

    def to_target(after_s: float) -> np.ndarray:
        return at_start[row] - travelled[np.searchsorted(times_s, offset_s[row] + at_s + after_s)]

    begun, ended = to_target(-BIN_S / 2), to_target(BIN_S / 2)
    batch = trials["batch"].to_numpy()[row]
    is_own = play.is_undisturbed[row, seat] | ~play.is_human[:, seat].any()
    angle_rad, ends_trial = np.angle(to_target(-delay_s - _MOMENT_S)), np.diff(row, append=-1) != 0
    approach = np.abs(begun) - np.abs(ended)
    return Experience(batch, angle_rad, pressed, begun - ended, approach, ends_trial, is_own)


def fit(
    sessions: Sequence[Data], models: Sequence[str], options: Options, workers: Workers
) -> list[Fit]:
    """Fits each model to each chosen seat, and marks each seat's best."""
    jobs = [
        (participant, model, lived, options.noise_variance)
        for data in sessions
        for participant, lived in _participants(data, options, len(sessions) > 1)
        for model in models
    ]
    return crown(workers.map(_fit_one, jobs, "Fitting"), _merit)


def _merit(fit: Fit) -> float:
    held_out = fit.scores["held_out_log_likelihood"]
    return -fit.scores["bic"] if math.isnan(held_out) else held_out


def _participants(
    data: Data, options: Options, is_one_of_many: bool
) -> Iterator[tuple[str, Experience]]:
    play = Play.of(data)
    is_human = np.asarray(play.is_human.any(0))
    if options.seat is not None and options.seat >= len(is_human):
        raise InputError(f"--seat {options.seat}: {data.name} has seats 0 to {len(is_human) - 1}")
    usual = np.flatnonzero(is_human | ~is_human.any()).tolist()
    codes = {seat: code for seat, code in data.people.items() if is_human[seat]}
    is_lockstep = data.settings(GameSettings).timing == "lockstep"
    for seat in usual if options.seat is None else [options.seat]:
        delay_s = 0 if is_lockstep and not is_human[seat] else SIGHT_DELAY_NS / 1e9
        prefix = f"{data.name} " if is_one_of_many else ""
        name = prefix + codes.get(seat, f"seat {seat}")
        if is_human[seat] and not play.is_undisturbed[:, seat].any():
            raise InputError(
                f"{name}: a stand-in played in each of their trials; fit others by --seat"
            )
        yield name, experience(play, seat, delay_s)


def _fit_one(job: tuple[str, str, Experience, float]) -> Fit:
    participant, model, lived, noise_variance = job
    defaults = AGENTS[model].parameters_type().model_dump() | {"noise_variance": noise_variance}
    likelihood, names = lived.likelihood(model), FREE[model]

    def parameters(point: np.ndarray) -> dict[str, float]:
        return defaults | {name: _from_axis(name, x) for name, x in zip(names, point, strict=True)}

    def log_likelihood(point: np.ndarray, counts: np.ndarray) -> float:
        chance = np.asarray(likelihood.press_probabilities(parameters(point)))
        return float(np.log(np.where(lived.pressed, chance, 1 - chance)[counts] + 1e-12).sum())

    def best(start: np.ndarray, counts: np.ndarray) -> np.ndarray:
        bounds = [[_to_axis(name, end) for end in _BOUNDS[name]] for name in names]
        scale = math.sqrt(counts.sum())  # makes the first step about one unit long
        return minimize(
            lambda point: -log_likelihood(point, counts) / scale,
            start,
            method="L-BFGS-B",
            bounds=[(low, high) for low, high in bounds],
            options={"ftol": 1e-6, "eps": 1e-6},
        ).x

    guess = defaults | {"gate": float(np.clip(2 * lived.pressed.mean(), *_BOUNDS["gate"]))}
    point = best(np.array([_to_axis(name, guess[name]) for name in names]), lived.is_own)
    batches = np.unique(lived.batch[lived.is_own])
    fold = np.searchsorted(batches, lived.batch) % _FOLDS
    hidden = [lived.is_own & (fold == n) for n in range(min(_FOLDS, len(batches)))]
    held_out, warning = math.nan, "one batch leaves none to hold out, so BIC decides"
    if len(hidden) > 1:
        held_out = sum(
            log_likelihood(best(point, lived.is_own & ~is_hidden), is_hidden)
            for is_hidden in hidden
        )
        warning = None if lived.pressed.any() else "the seat never pressed"
    total, ticks = log_likelihood(point, lived.is_own), int(lived.is_own.sum())
    scores: Mapping[str, float] = {
        "log_likelihood": total,
        "held_out_log_likelihood": held_out,
        "bic": len(names) * math.log(ticks) - 2 * total,
    }
    found = {name: parameters(point)[name] for name in (*names, "noise_variance")}
    return Fit(participant, model, found, scores, warning=warning, details={"ticks": ticks})


def _to_axis(name: str, value: float) -> float:
    return value if name == "discount" else math.log(value)


def _from_axis(name: str, x: float) -> float:
    return float(x) if name == "discount" else math.exp(x)
