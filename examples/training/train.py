"""Trains one policy for all seats of the NeuronGame with Stable-Baselines3, into neuron.onnx.

It needs: pip install stable-baselines3 onnxscript

A player is not told its direction, so it needs a memory. `Memory` keeps running sums of how the
cursor moved with and without its press. PPO learns when to press, given what those sums suggest.
"""

from pathlib import Path

import numpy as np
import torch
from gymnasium.spaces import Box
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecEnv

import looprig

HERE = Path(__file__).parent
GAMES, ACTIONS = 8, 1_500_000
MEMORY, FEATURES = 10, 4


class Memory(torch.nn.Module):
    """From observations, last actions and memories to features and new memories, a row a seat."""

    def __init__(self, names):
        super().__init__()
        self.cursor, self.target = names.index("cursor[0]"), names.index("target[0]")
        self.batch, self.trial = names.index("batch"), names.index("trial")
        self.is_playing = names.index("phase=trial")

    def forward(self, observation, last_action, memory):
        cursor, target = (observation[:, at : at + 2] for at in (self.cursor, self.target))
        batch, trial = (observation[:, at : at + 1] for at in (self.batch, self.trial))
        old_cursor, old_batch, old_trial, sums = memory.split([2, 1, 1, 6], dim=1)
        move, is_same_batch = (cursor - old_cursor) / 20, batch == old_batch
        is_step = is_same_batch & (trial == old_trial) & (move.norm(dim=1, keepdim=True) < 5)
        is_step &= observation[:, self.is_playing, None] > 0
        sample = torch.cat([move, torch.ones_like(batch)], dim=1) * is_step
        rested, pressed = last_action.split(1, dim=1)
        sums = sums * is_same_batch + torch.cat([sample * pressed, sample * rested], dim=1)

        with_press, presses, without, rests = sums.split([2, 1, 2, 1], dim=1)
        own = with_press / (presses + 1) - without / (rests + 1)
        way = torch.nn.functional.normalize(target - cursor, dim=1)
        features = [
            (own * way).sum(dim=1, keepdim=True),
            own.norm(dim=1, keepdim=True),
            (torch.minimum(presses, rests) + 1).rsqrt(),
            (target - cursor).norm(dim=1, keepdim=True) / 840,
        ]
        return torch.cat(features, dim=1), torch.cat([cursor, batch, trial, sums], dim=1)


class Seats(VecEnv):
    """Each seat of several games is one of the library's environments."""

    def __init__(self, games):
        self.games, self.agents = games, games[0].possible_agents
        self.remember = Memory(games[0].observation_names)
        features = Box(-np.inf, np.inf, (FEATURES,))
        super().__init__(len(games) * len(self.agents), features, games[0].action_space("seat_0"))
        self.memory = torch.zeros(self.num_envs, MEMORY)

    def reset(self):
        observations = [game.reset(seed)[0] for seed, game in enumerate(self.games)]
        return self.features(observations, torch.zeros(self.num_envs, 2))

    def step_async(self, actions):
        self.actions = actions

    def step_wait(self):
        observations, rewards, ends = [], [], []
        for game, actions in zip(self.games, np.split(self.actions, len(self.games)), strict=True):
            seen, gains, *_ = game.step(dict(zip(self.agents, actions, strict=True)))
            rewards += gains.values()
            ends += [not game.agents] * len(self.agents)
            observations.append(seen if game.agents else game.reset()[0])
        ends = np.array(ends)
        last_action = torch.eye(2)[self.actions]
        self.memory[ends], last_action[ends] = 0, 0
        steps_gained = 40 * np.array(rewards)
        return self.features(observations, last_action), steps_gained, ends, [{} for _ in ends]

    def features(self, observations, last_action):
        rows = torch.tensor(np.array([row for seen in observations for row in seen.values()]))
        features, self.memory = self.remember(rows, last_action, self.memory)
        return features.numpy()

    def get_attr(self, name, indices=None):
        return [getattr(self.games[0], name)] * self.num_envs

    def close(self):
        for game in self.games:
            game.close()

    set_attr = env_method = env_is_wrapped = (
        None  # the library asks for these, and never calls them
    )


class Player(torch.nn.Module):
    """The memory and the trained network in one, so that a seat needs no code."""

    def __init__(self, remember, policy):
        super().__init__()
        self.remember, self.policy = remember, policy

    def forward(self, observation, last_action, memory):
        features, memory = self.remember(observation, last_action, memory)
        return self.policy.action_net(self.policy.mlp_extractor.forward_actor(features)), memory


def main():
    torch.set_num_threads(1)
    seats = Seats([looprig.parallel_env(HERE / "training.toml") for _ in range(GAMES)])
    model = PPO("MlpPolicy", seats, n_steps=256, batch_size=1024, n_epochs=4, gamma=0.9, seed=0)
    model.learn(ACTIONS)
    sizes = len(seats.games[0].observation_names), 2, MEMORY
    torch.onnx.export(
        Player(seats.remember, model.policy).eval(),
        tuple(torch.zeros(1, size) for size in sizes),
        HERE / "neuron.onnx",
        input_names=["observation", "last_action", "memory"],
        output_names=["logits", "next_memory"],
        external_data=False,
    )


if __name__ == "__main__":
    main()
