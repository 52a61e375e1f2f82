"""The four models once more, in NumPy and over all seats at once, to check and time the C core.

It shares no formula with the core: the belief is integrated with SciPy's Bessel functions.
"""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
from scipy.special import i0e, ive

from looprig.analysis.science import Race
from looprig.core.neurongame import Group
from looprig.tasks.neurongame.agents import AGENTS, TICK_NS

_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(32)
_ODD = np.arange(1, 32, 2)
_SERIES = 4 / np.pi * np.sinc(_ODD / 360) / _ODD**2
_FEATURES = ((np.arange(360)[:, None] - np.arange(360)) % 360 < 45).astype(float)


class Reference:
    """Lockstep units of one model, in one batch. A tick is `decide`, and then `learn`."""

    def __init__(self, model: str, parameters: Mapping[str, float], seats: int, seed: int) -> None:
        self._model, self._p, self._seats = model, parameters, np.arange(seats)
        self._random = np.random.default_rng(seed)
        self._presses, self._counts = np.zeros(seats), np.zeros(seats)
        self._sums = np.zeros(seats, complex)
        self._concentrations, self._mixture = np.zeros((seats, 32)), np.full((seats, 32), 1 / 32)
        self._moments = np.zeros((seats, len(_ODD)))
        self._weights, self._traces = np.zeros((2, seats, 2, 360))
        self._bias = np.zeros(seats)
        self._bins = np.zeros(seats, int)
        self._before: tuple[np.ndarray, np.ndarray, float] | None = None

    def activations(self, bins: np.ndarray) -> np.ndarray:
        """Each seat's inclination to press, given the bin in which it sees the target."""
        if self._model == "bayes":
            offsets = np.radians(bins + 0.5) - np.angle(self._sums)
            return (self._moments * _SERIES * np.cos(_ODD * offsets[:, None])).sum(1)
        if self._model == "thompson":
            within_bin, draws = self._random.random((2, len(bins)))
            node = (self._mixture.cumsum(1) < draws[:, None]).sum(1).clip(max=31)
            own = self._random.vonmises(
                np.angle(self._sums), self._concentrations[self._seats, node]
            )
            return np.pi / 2 - np.abs(np.angle(np.exp(1j * (np.radians(bins + within_bin) - own))))
        return ((self._weights[:, 1] - self._weights[:, 0]) * _FEATURES[bins]).sum(1) + self._bias

    def press_probabilities(self, activations: np.ndarray) -> np.ndarray:
        """Turns activations into chances of pressing, with exploration and the gate."""
        exploration = np.maximum(self._p["least_exploration"], 0.85**self._presses)
        wish = 0.5 + np.arctan(self._p["gain"] * activations) / np.pi
        return self._p["gate"] * (exploration / 2 + (1 - exploration) * wish)

    def decide(self, angle_rad: float) -> np.ndarray:
        """Draws which seats press, given the target's true angle."""
        seen = self._random.normal(angle_rad, self._p["noise_variance"] ** 0.5, len(self._seats))
        self._bins = np.floor(np.degrees(seen)).astype(int) % 360
        chances = self.press_probabilities(self.activations(self._bins))
        return self._random.random(len(chances)) < chances

    def learn(self, pressed: np.ndarray, move: complex, approach: float, ends_trial: bool) -> None:
        """Updates every seat from the outcome of a tick."""
        self._presses += pressed
        reward = float(np.sign(approach)) if abs(move) > 1e-6 else 0
        features = _FEATURES[self._bins]
        if self._model == "sarsa":
            actions = pressed.astype(int)
            if self._before:
                future = (self._weights[self._seats, actions] * features).sum(1)
                self._reinforce(*self._before, self._p["discount"] * future)
            self._before = None if ends_trial else (features, actions, reward)
            if ends_trial:
                self._reinforce(features, actions, reward, 0)
                self._traces[:] = 0
        elif self._model == "perceptron" and reward <= 0:
            self._weights[pressed, 1] -= self._p["learning_rate"] * features[pressed]
            self._bias[pressed] -= self._p["learning_rate"]
        elif self._model != "perceptron" and abs(move) > 1e-6 and pressed.any():
            self._believe(pressed, move / abs(move))

    def _reinforce(
        self, features: np.ndarray, actions: np.ndarray, reward: float, future: np.ndarray | float
    ) -> None:
        taken = self._seats, actions
        surprise = reward + future - (self._weights[taken] * features).sum(1)
        self._traces[taken] = np.maximum(self._traces[taken], features)
        self._weights += self._p["learning_rate"] * surprise[:, None, None] * self._traces
        self._traces *= self._p["discount"] * self._p["trace_decay"]

    def _believe(self, who: np.ndarray, direction: complex) -> None:
        self._sums[who] += direction
        self._counts[who] += 1
        length, count = np.abs(self._sums[who])[:, None], self._counts[who][:, None]
        r = np.minimum(length / count, 1 - 1e-12)
        likely = np.minimum(50, r * (2 - r**2) / (1 - r**2))
        spread = (1 + likely) * np.sqrt(2 / count)
        low, high = np.maximum(0, likely - 6 * spread), np.minimum(50, likely + 10 * spread)
        kappa = low + (high - low) * (_NODES + 1) / 2
        x = length * kappa
        log_density = np.log(i0e(x)) + x - count * (np.log(i0e(kappa)) + kappa)
        mixture = _NODE_WEIGHTS * np.exp(log_density - log_density.max(1, keepdims=True))
        mixture /= mixture.sum(1, keepdims=True)
        self._concentrations[who], self._mixture[who] = x, mixture
        if self._model == "bayes":
            ratios = [ive(32, x) / ive(31, x)]
            for k in range(31, 0, -1):
                ratios.append(x / (2 * k + x * ratios[-1]))
            self._moments[who] = (np.cumprod(ratios[:0:-1], axis=0)[::2] * mixture).sum(2).T


def races(seats: int = 8, ticks: int = 600) -> list[Race]:
    """Each side sees the same screens, and learns from the same presses."""
    random = np.random.default_rng(1)
    pressed = random.random((ticks, seats)) < 0.2
    moves = 21.2 * pressed @ np.exp(2j * np.pi * np.arange(seats) / seats)
    cursors, target = moves.cumsum(), 840 + 0j
    approaches = abs(target - cursors + moves) - abs(target - cursors)
    angles_rad = np.angle(target - cursors + moves)
    script = list(
        zip(angles_rad.tolist(), pressed, moves.tolist(), approaches.tolist(), strict=True)
    )
    screens = [
        (n * TICK_NS + TICK_NS // 2, (at.real, at.imag), np.flatnonzero(who).tolist())
        for n, (at, who) in enumerate(zip(cursors.tolist(), pressed, strict=True))
    ]

    def in_core(model: str, parameters: Mapping[str, float]) -> None:
        each = dict.fromkeys(range(seats), parameters)
        group = Group(model, each, 1, period_ns=TICK_NS, jitter=0, delay_ns=0)
        group.watch(0, 0, 0, True, (0, 0), (840, 0), [])
        for now_ns, cursor, who in screens:
            group.decide(now_ns)
            group.watch(now_ns, 0, 0, True, cursor, (840, 0), who)

    def in_numpy(model: str, parameters: Mapping[str, float]) -> None:
        reference = Reference(model, parameters, seats, 1)
        for angle_rad, who, move, approach in script:
            reference.decide(angle_rad)
            reference.learn(who, move, approach, ends_trial=False)

    def each_race() -> Iterator[Race]:
        for model, kind in AGENTS.items():
            job = model, kind.parameters_type().model_dump()
            label = f"A tick of {seats} {model} agents"
            yield Race(label, ticks, partial(in_core, *job), partial(in_numpy, *job))

    return list(each_race())
