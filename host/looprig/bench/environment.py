"""Times a task as an environment, in turns with PettingZoo's own rock-paper-scissors."""

import os
from typing import Any

import numpy as np
import pettingzoo

from looprig.bench.results import Result, Timing, this_machine
from looprig.experiment.experiment import Experiment
from looprig.rl.environments import ParallelEnvironment
from looprig.system.clock import now_ns

_STEPS, _RESETS = 2000, 50


def measure_environment(experiment: Experiment, rounds: int) -> Result:
    """Times the steps of the experiment's task and of the baseline, in turns."""
    os.environ["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"
    seats = list(range(len(experiment.seats)))
    ours = ParallelEnvironment(experiment, seats, experiment.paradigm.task.natural_step_s)
    theirs = pettingzoo.make("parallel", "classic/rps-v2", max_cycles=_STEPS)
    numbers = np.arange(rounds)
    pairs_ns = np.array([(_ns_per_action(ours), _ns_per_action(theirs)) for _ in numbers])
    times_ns = _STEPS * pairs_ns.sum(1).cumsum()
    baseline = Timing.of("An action of rps_v2", pairs_ns[:, 1], times_ns, numbers)
    action = Timing.of("An action", pairs_ns[:, 0], times_ns, numbers, baseline)
    resets_ns = [_reset_ns(ours) for _ in range(_RESETS)]
    our_rate, their_rate = 1e9 / np.median(pairs_ns, axis=0)
    return Result(
        "environment",
        f"{experiment.file.task} takes {our_rate:,.0f} actions a second, and rps_v2 takes "
        f"{their_rate:,.0f}. A reset lasts {np.median(resets_ns) / 1e6:.2f} ms.",
        this_machine(),
        {"action": action, "reset": Timing.of("A reset", resets_ns, np.cumsum(resets_ns))},
        "action",
        f"Medians of {rounds} rounds in turns, of {_STEPS} steps each, on one core. Every seat "
        "gives a random action at each step. The actions are drawn beforehand.",
        {"actions_per_s": round(our_rate), "rps_v2_actions_per_s": round(their_rate)},
    )


def _ns_per_action(env: Any) -> float:
    env.reset(seed=0)
    agents = env.possible_agents
    steps = [{agent: env.action_space(agent).sample() for agent in agents} for _ in range(_STEPS)]
    began_ns = now_ns()
    for actions in steps:
        env.step(actions)
        if not env.agents:
            env.reset()
    return (now_ns() - began_ns) / (_STEPS * len(agents))


def _reset_ns(env: ParallelEnvironment) -> int:
    began_ns = now_ns()
    env.reset()
    return now_ns() - began_ns
