"""An environment of either library, behind one interface in which agents are seats."""

import os
import zlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np
import pettingzoo

from looprig.errors import InputError, choices
from looprig.tasks.environment.settings import Action, EnvironmentSettings

# The frames go to a browser. Left alone, pygame would open a window, print, and take Ctrl-C.
_QUIET_PYGAME = {
    "SDL_VIDEODRIVER": "dummy",
    "SDL_AUDIODRIVER": "dummy",
    "SDL_NO_SIGNAL_HANDLERS": "1",
    "PYGAME_HIDE_SUPPORT_PROMPT": "1",
}


class World:
    """`playing` are the seats whose episode is not over. `make` is a user's own function."""

    def __init__(self, settings: EnvironmentSettings, make: Callable[..., Any] | None) -> None:
        os.environ.update(_QUIET_PYGAME)
        options = {**settings.options, "render_mode": "rgb_array"}
        self._env: Any = make(**options) if make else _registered(settings.name or "", options)
        env = self._env
        if isinstance(env, pettingzoo.ParallelEnv):
            self._agents = list(env.possible_agents)
            self.observation_spaces = [env.observation_space(agent) for agent in self._agents]
            self.action_spaces = [env.action_space(agent) for agent in self._agents]
        elif isinstance(env, gymnasium.Env):
            self._agents = []
            self.observation_spaces, self.action_spaces = (
                [env.observation_space],
                [env.action_space],
            )
        else:
            raise InputError(
                f"a {type(env).__name__} is no gymnasium.Env or pettingzoo.ParallelEnv"
            )
        self.own_rate_hz: float | None = getattr(env, "metadata", {}).get("render_fps")
        self.observations: list[Any] = [None] * len(self.action_spaces)
        self.playing: list[int] = []

    def reset(self, seed: int) -> None:
        """Begins an episode."""
        observations, _ = self._env.reset(seed=seed)
        self._take(observations if self._agents else {0: observations}, is_over=False)

    def step(self, actions: Mapping[int, Any]) -> dict[int, float]:
        """Takes an action for each seat that is playing, and gives the rewards."""
        if not self._agents:
            observation, reward, terminated, truncated, _ = self._env.step(actions[0])
            self._take({0: observation}, terminated or truncated)
            return {0: float(reward)}
        observations, rewards, *_ = self._env.step(
            {self._agents[n]: action for n, action in actions.items()}
        )
        self._take(observations, is_over=False)
        return {
            n: float(rewards[agent]) for n, agent in enumerate(self._agents) if agent in rewards
        }

    def frame(self) -> np.ndarray:
        """The environment's picture of itself."""
        if np.ndim(frame := self._env.render()) != 3:
            raise InputError("the environment's render() gives no picture in the mode rgb_array")
        return np.array(frame)

    def checksum(self, seat: int) -> int:
        """Of its observation, by which a replay can tell if the environment goes otherwise."""
        return _checksum(self.observations[seat], 0)

    def action(self, seat: int, given: Action) -> Any:
        """As its space has it. A single number stands for all of an array."""
        space = self.action_spaces[seat]
        if not space.shape:
            return given
        return np.array(np.broadcast_to(np.asarray(given), space.shape), space.dtype)

    def scaled(self, seat: int, shares: Sequence[float]) -> np.ndarray:
        """The point of a Box that is these shares away from its middle."""
        box: Any = self.action_spaces[seat]
        middle, reach = (box.high + box.low) / 2, (box.high - box.low) / 2
        return np.clip(middle + reach * np.array(shares), box.low, box.high).astype(box.dtype)

    def _take(self, observations: Mapping[Any, Any], is_over: bool) -> None:
        for seat, agent in enumerate(self._agents or [0]):
            self.observations[seat] = observations.get(agent, self.observations[seat])
        if self._agents:
            self.playing = [n for n, agent in enumerate(self._agents) if agent in self._env.agents]
        else:
            self.playing = [] if is_over else [0]


def _registered(name: str, options: dict[str, Any]) -> Any:
    if name in gymnasium.registry:
        return gymnasium.make(name, **options)
    if name in pettingzoo.parallel_registry:
        return pettingzoo.make("parallel", name, **options)
    if name in pettingzoo.aec_registry:
        raise InputError(
            f"in {name} the players take turns; only parallel environments can be played"
        )
    known = [*gymnasium.registry, *pettingzoo.parallel_registry]
    raise InputError(f"no environment is called {name!r}; {choices(name, known)}")


def _checksum(value: Any, so_far: int) -> int:
    if isinstance(value, Mapping | tuple):
        for member in value.values() if isinstance(value, Mapping) else value:
            so_far = _checksum(member, so_far)
        return so_far
    return zlib.crc32(b"" if value is None else np.asarray(value).tobytes(), so_far)
