"""The four models once more, in plain Python, to check and time the C core."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from looprig.analysis.science import Race
from looprig.core.tasksets import Mind
from looprig.tasks.tasksets.agents import PARAMETERS
from looprig.tasks.tasksets.science.reproduction import played, unplayed


def _shares(weights: Iterable[float]) -> list[float]:
    total = sum(weights := list(weights))
    return [weight / total if total else 1 / len(weights) for weight in weights]


def _softmax(values: Iterable[float], beta: float) -> list[float]:
    return _shares(math.exp(beta * value) for value in values)


class _Set:
    def __init__(self) -> None:
        self.q = [[0.25] * 4 for _ in range(3)]
        self.n = [[0.25] * 4 for _ in range(3)]
        self.f: dict[int, float] = {}

    def fit(self, colour: int) -> float:
        return self.f.get(colour, 0.5)

    def policy(self, digit: int, beta: float) -> list[float]:
        return _softmax(_shares(self.q[digit]), beta)

    def learn(self, digit: int, button: int, reward: int, rate: float, weight: float = 1) -> None:
        for other in range(3):
            aim = reward if other == digit else (1 - reward) / 2
            self.q[other][button] += weight * rate * (aim - self.q[other][button])
        for other in [button] if reward else {0, 1, 2, 3} - {button}:
            self.n[digit][other] += weight if reward else weight / 3


class Reference:
    """`events` gets the number of each trial, from 1, in which a set is made, kept or dropped."""

    def __init__(self, model: str, parameters: Mapping[str, float]) -> None:
        self._model, self._p = model, parameters
        self.events: list[tuple[int, str]] = []
        self._reset()

    def log_likelihood(self, choices: Iterable[Sequence[int]]) -> float:
        """The log likelihood of the choices, from which the model learns as it goes."""
        total = 0.0
        for trial, (resets, digit, colour, button, reward, *_) in enumerate(choices, start=1):
            if resets:
                self._reset()
            mixture = self._see(trial, digit, colour)
            if button >= 0:
                chance = sum(share * policy[button] for share, policy in mixture)
                total += math.log((1 - self._p["lapse"]) * chance + self._p["lapse"] / 4)
                self._learn(digit, colour, button, reward)
        return total

    def _reset(self) -> None:
        self._null, self._actor = _Set(), _Set()
        self._memory, self._recent = [self._actor], [self._actor]
        self._probe: _Set | None = None
        self._colour: int | None = None
        self._tables: dict[int, _Set] = {}
        self._belief = {self._null: 0.3, self._actor: 0.7}
        if self._model == "forget":
            self._believe({_Set(): 2.0**-index for index in range(int(self._p["capacity"]))})

    def _believe(self, weights: Mapping[_Set, float]) -> None:
        self._belief = dict(zip(weights, _shares(weights.values()), strict=True))

    def _see(self, trial: int, digit: int, colour: int) -> list[tuple[float, list[float]]]:
        p, beta = self._p, self._p["inverse_temperature"]
        if self._model == "rl":
            share = p["colour_weight"] if colour >= 0 else 0.0
            table = self._tables.setdefault(colour, _Set())
            by_colour = table.policy(digit, p["second_inverse_temperature"])
            return [(1 - share, self._actor.policy(digit, beta)), (share, by_colour)]
        tau, others = p["volatility"], max(1, len(self._belief) - 1)
        if self._colour not in (None, colour):
            tau += p["colour_volatility"] * (1 - tau)
        self._colour = colour
        before = self._belief.items()
        self._believe(
            {
                task_set: task_set.fit(colour) * ((1 - tau) * mu + tau * (1 - mu) / others)
                for task_set, mu in before
            }
        )
        if self._model == "forget":
            shares = _softmax(self._belief.values(), p["second_inverse_temperature"])
            return [
                (share, task_set.policy(digit, beta))
                for share, task_set in zip(shares, self._belief, strict=True)
            ]
        self._select(trial, colour)
        return [(1, self._actor.policy(digit, beta))]

    def _select(self, trial: int, colour: int) -> None:
        belief, null = self._belief, self._belief[self._null]
        best = max([*self._recent, *filter(None, [self._probe])], key=belief.__getitem__)
        if self._model == "max" and null > belief[best] + 1e-9:
            self._use(self._create(trial, colour, null / (1 + null)))
        elif self._model == "max" or belief[best] > 0.5:
            if self._probe:
                self.events.append((trial, "confirmed" if best is self._probe else "rejected"))
            self._use(best)
        elif not self._probe:
            entropy = -sum(share * math.log(share) for share in belief.values())
            self._actor = self._probe = self._create(trial, colour, 1 / (1 + math.exp(entropy)))

    def _use(self, actor: _Set) -> None:
        self._actor, self._probe = actor, None
        if actor not in self._recent:
            self._memory.append(actor)
        self._recent = [*(task_set for task_set in self._recent if task_set is not actor), actor][
            -int(self._p["capacity"]) :
        ]
        self._believe(
            {task_set: self._belief[task_set] for task_set in (self._null, *self._recent)}
        )

    def _create(self, trial: int, colour: int, prior: float) -> _Set:
        self.events.append((trial, "created"))
        new, eta, theta = _Set(), self._p["recollection_entropy"], self._p["confirmation_bias"]
        old = list(
            zip(
                _shares(task_set.fit(colour) for task_set in self._memory),
                self._memory,
                strict=True,
            )
        )
        for s in range(3):
            for a in range(4):
                new.q[s][a] = eta / 4 + (1 - eta) * sum(w * task_set.q[s][a] for w, task_set in old)
                new.n[s][a] = eta / 4 + (1 - eta) * sum(
                    w * _shares(task_set.n[s])[a] for w, task_set in old
                )
        prior = theta / 2 + (1 - theta) * prior
        self._belief = {
            task_set: (1 - prior) * share for task_set, share in self._belief.items()
        } | {new: prior}
        return new

    def _learn(self, digit: int, colour: int, button: int, reward: int) -> None:
        p, seen = self._p, (digit, button, reward)
        if self._model == "rl":
            self._tables[colour].learn(*seen, p["colour_learning_rate"])
        else:
            hopes = {task_set: _shares(task_set.n[digit])[button] for task_set in self._belief}
            self._believe(
                {
                    task_set: self._belief[task_set] * (g if reward else 1 - g)
                    for task_set, g in hopes.items()
                }
            )
            for task_set, mu in self._belief.items():
                if colour >= 0 and task_set is not self._null:
                    task_set.f[colour] = task_set.fit(colour) + p["colour_learning_rate"] * (
                        mu - task_set.fit(colour)
                    )
                if self._model == "forget":
                    task_set.learn(*seen, p["learning_rate"], mu)
                    for row in (*task_set.q, *task_set.n):
                        row[:] = [x + p["decay"] * (1 - mu) * (0.25 - x) for x in row]
        if self._model != "forget":
            self._actor.learn(*seen, p["learning_rate"])


def races() -> list[Race]:
    """For each model, the same likelihood in C and in Python, to be timed."""
    choices = played(unplayed("experiment-1", 0, 1), "probe", PARAMETERS["probe"](), 1).choices
    rows = choices.tolist()

    def in_core(mind: Mind) -> None:
        mind.reset()
        mind.run(choices)

    found: list[Race] = []
    for model, kind in PARAMETERS.items():
        mind = Mind(model, kind().model_dump(), len(rows))
        reference = Reference(model, kind().model_dump())
        jobs = partial(in_core, mind), partial(reference.log_likelihood, rows)
        found.append(Race(f"A trial of {model}'s likelihood", len(rows), *jobs))
    return found
