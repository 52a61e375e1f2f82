"""The paper's two flat models: linear reinforcement learning, and a perceptron."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from looprig.analysis.workers import Workers
from looprig.core.maze import ENERGIZER, NORMAL, PELLET, SCARED
from looprig.tasks.maze.items import ENERGIZER_DROPS, FRUIT_DROPS, GHOST_DROPS, PELLET_DROPS
from looprig.tasks.maze.layout import FAR
from looprig.tasks.maze.models.recording import NONE, Recording, distances
from looprig.tasks.maze.models.scoring import Credits, scored, training_sets

FEATURES = ("pellets_near", "pellet", "pellets_far", "energizer", "blinky", "clyde", "scared_ghost")
_DISCOUNT = 0.3
_ABSENT = 100


def larl(rounds: Sequence[Recording], learning_rate: float) -> tuple[np.ndarray, Credits, Credits]:
    """Learns values along the player's own moves, in one pass."""
    features = {id(recording): _features(recording) for recording in rounds}
    juice = {id(recording): _juice(recording) for recording in rounds}

    def train(some: Sequence[Recording]) -> np.ndarray:
        theta = np.zeros(len(FEATURES))
        for recording in some:
            moving = np.flatnonzero(recording.moves != NONE)
            taken = features[id(recording)][moving, recording.moves[moving]]
            ahead = _DISCOUNT * np.r_[taken[1:], 0 * taken[:1]] - taken
            for own, change, drops in zip(taken, ahead, juice[id(recording)][moving], strict=True):
                theta += learning_rate * (drops + change @ theta) * own
        return theta

    def predict(recording: Recording, theta: np.ndarray) -> np.ndarray:
        return np.where(recording.is_open, features[id(recording)] @ theta, -np.inf)

    return scored(rounds, [train(some) for some in training_sets(rounds)], predict)


def perceptron(rounds: Sequence[Recording], workers: Workers) -> tuple[Any, Credits, Credits]:
    """Trains the perceptron. Returns it with its in-sample and held-out credits."""
    inputs = {id(recording): _inputs(recording) for recording in rounds}
    examples = (
        (
            np.concatenate([inputs[id(recording)] for recording in some]),
            np.concatenate([recording.choices for recording in some]),
        )
        for some in training_sets(rounds)
    )
    networks = workers.map(_train_network, examples, "Training")
    return scored(
        rounds,
        networks,
        lambda recording, network: np.eye(4)[network.predict(inputs[id(recording)])],
    )


def _train_network(examples: tuple[np.ndarray, np.ndarray]) -> Any:
    from sklearn.neural_network import MLPClassifier  # it takes a second to import
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    inputs, choices = (array[examples[1] != NONE] for array in examples)
    network: Any = MLPClassifier((64,), "identity", alpha=1e-4, random_state=0)
    pipeline = make_pipeline(StandardScaler(), network.set_params(batch_size=128))
    with warnings.catch_warnings(action="ignore"):  # of few rounds, and of its last epochs
        return pipeline.fit(inputs, choices)


def _features(recording: Recording) -> np.ndarray:
    """Step by way by feature, each from the neighbouring tile."""
    away, is_pellet = (
        distances(recording.maze)[recording.neighbours],
        (recording.items == PELLET)[:, None],
    )
    ghosts = distances(recording.maze)[recording.neighbours[:, :, None], recording.ghosts[:, None]]
    normal, scared = (
        np.where(recording.moods[:, None] == mood, ghosts, FAR) for mood in (NORMAL, SCARED)
    )
    pellet, energizer = (
        recording.nearest_item(kind, recording.neighbours) for kind in (PELLET, ENERGIZER)
    )
    spans = pellet, energizer, normal[..., 0], normal[..., 1], scared.min(2)
    pellet, *others = (np.where(span == FAR, 0, span / 50) for span in spans)
    near = (is_pellet & (away <= 5)).sum(2)
    far = (is_pellet * (away > 5) / np.maximum(away, 1)).sum(2)
    return np.stack([near / 10, pellet, far / 10, *others], axis=2)


def _juice(recording: Recording) -> np.ndarray:
    """Between each step and the next."""
    fruit = [
        FRUIT_DROPS.get(situation.items.fruit_kind or "", 0) for situation in recording.situations
    ]
    left = np.array([0, PELLET_DROPS, ENERGIZER_DROPS])[recording.items].sum(1) + fruit
    drops = np.r_[-np.diff(left), 0]
    drops[recording.captures - 1] += GHOST_DROPS
    return drops


def _inputs(recording: Recording) -> np.ndarray:
    fruit = [
        recording.maze.index[s.items.fruit] if s.items.fruit else NONE for s in recording.situations
    ]
    spans = [
        distances(recording.maze)[recording.neighbours, np.c_[tiles]]
        for tiles in (*recording.ghosts.T, fruit)
    ]
    spans.append(recording.nearest_item(ENERGIZER, recording.neighbours))
    counts = recording.pellets_within(10), (recording.items == PELLET).sum(1)
    return np.column_stack(
        [recording.moods, *(np.minimum(span, _ABSENT) for span in spans), *counts]
    ).astype(float)
