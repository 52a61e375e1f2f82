"""The C core's four models against the NumPy reference, on the same observations."""

import numpy as np
import pytest

from looprig.core.neurongame import Group, Likelihood
from looprig.tasks.neurongame.agents import AGENTS, TICK_NS
from looprig.tasks.neurongame.science.reference import Reference

SEATS = 4
STEPS = 20 * 1j ** np.arange(SEATS)


def parameters_of(model, **changed):
    faster = {"learning_rate": 0.004} if model in ("sarsa", "perceptron") else {}
    return AGENTS[model].parameters_type(**faster, **changed).model_dump()


def script():
    """Four trials of 30 ticks, with cancelled moves, and angles on both sides of 0."""
    random = np.random.default_rng(5)
    for trial, target in enumerate((800 + 9j, -300 + 700j, 500 - 600j, -800 - 7j)):
        cursor = 0j
        for tick in range(30):
            pressed = random.random(SEATS) < 0.4
            move = STEPS @ pressed
            approach = abs(target - cursor) - abs(target - cursor - move)
            yield trial, cursor, target, pressed, move, approach, tick == 29
            cursor += move


def activations(source, bins, repeats):
    return np.array([[source(b) for _ in range(repeats)] for b in bins])


@pytest.mark.parametrize("acts", [True, False], ids=["playing", "along a record"])
@pytest.mark.parametrize("model", AGENTS)
@pytest.mark.slow
def test_agents_come_to_the_activations_of_the_reference(model, acts):
    parameters = parameters_of(model, noise_variance=0)
    reference = Reference(model, parameters, SEATS, seed=1)
    each = dict.fromkeys(range(SEATS), parameters)
    group, now_ns = Group(model, each, 1, period_ns=TICK_NS, jitter=0, delay_ns=0), 0

    def show(trial, playing, cursor, target, pressed=()):
        points = ((it.real, it.imag) for it in (cursor, target))
        group.watch(now_ns, 0, trial, playing, *points, np.flatnonzero(pressed).tolist())

    for trial, cursor, target, pressed, move, approach, is_last in script():
        if cursor == 0 and now_ns % TICK_NS == 0:
            show(trial, True, cursor, target)
            now_ns += TICK_NS // 2
        if acts:
            group.decide(now_ns)
        show(trial, not is_last, cursor + move, target, pressed)
        reference.decide(np.angle(target - cursor))
        reference.learn(pressed, move, approach, is_last)
        now_ns += TICK_NS * 19 // 2 if is_last else TICK_NS
    show(trial, False, cursor, target)

    bins, repeats = range(3, 360, 40), 3000 if model == "thompson" else 1
    ours = activations(lambda b: [group.activation(n, b) for n in range(SEATS)], bins, repeats)
    theirs = activations(lambda b: reference.activations(np.full(SEATS, b)), bins, repeats)
    assert np.abs(theirs.mean(1)).max() > 0.3
    tolerance = 0.05 if model == "thompson" else 1e-8
    assert ours.mean(1) == pytest.approx(theirs.mean(1), abs=tolerance)
    assert ours.std(1) == pytest.approx(theirs.std(1), abs=tolerance)


@pytest.mark.parametrize("model", AGENTS)
def test_likelihood_is_the_chance_of_a_press_in_the_reference(model):
    """With noise, the reference is many players who make seat 0's presses and see differently."""
    parameters, players = parameters_of(model), 1000 if model in ("bayes", "thompson") else 200
    reference, ticks, expected = Reference(model, parameters, players, seed=1), [], []
    random = np.random.default_rng(1)
    for _, cursor, target, pressed, move, approach, is_last in list(script())[:60]:
        angle_rad = np.angle(target - cursor)
        seen = random.normal(angle_rad, 0.1**0.5, players)
        chances = reference.press_probabilities(
            reference.activations(np.degrees(seen).astype(int) % 360)
        )
        expected.append(chances.mean())
        reference.decide(angle_rad)
        reference.learn(np.full(players, pressed[0]), move, approach, is_last)
        ticks.append(
            (angle_rad, False, (bool(pressed[0]), move.real, move.imag, approach, is_last))
        )
    assert np.ptp(expected) > 0.08
    ours = Likelihood(model, ticks).press_probabilities(parameters)
    assert list(ours) == pytest.approx(expected, abs=0.012)
