"""An experiment file as an environment of PettingZoo or of Gymnasium."""

import warnings
import weakref
from collections.abc import Iterable, Mapping
from copy import deepcopy
from difflib import get_close_matches
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar

import gymnasium
import pettingzoo

from looprig.core.random import Random
from looprig.engine.stage import to_ns
from looprig.engine.task import defines
from looprig.errors import InputError
from looprig.experiment.archive import Archive
from looprig.experiment.experiment import Experiment
from looprig.experiment.own.policy import LONGEST_STEP_S, SHORTEST_STEP_S
from looprig.experiment.places.seats import AgentSeat
from looprig.experiment.schema.values import MAX_SEED
from looprig.media.survey import survey
from looprig.rl.episodes import Episode
from looprig.rl.interface import interfaces_of

_ByAgent = dict[str, Any]


class ParallelEnvironment(pettingzoo.ParallelEnv[str, Any, Any]):
    """An episode is a whole session. Its agents are called `seat_0`, `seat_1` and so on."""

    metadata: ClassVar = {"name": "looprig", "render_modes": []}  # pyright: ignore[reportIncompatibleVariableOverride]
    render_mode = None

    def __init__(self, experiment: Experiment, seats: list[int], step_s: float) -> None:
        interfaces = interfaces_of(experiment)
        self.step_s, self._step_ns = step_s, to_ns(step_s)
        self._experiment, self._archive = experiment, Archive(experiment.folder)
        self._seats = {f"seat_{seat}": seat for seat in seats}
        self._interfaces = {agent: interfaces[seat] for agent, seat in self._seats.items()}
        self.possible_agents, self.agents = list(self._seats), []
        self.observation_names = interfaces[seats[0]].observation_names
        # Each agent has spaces of its own, since a space has a random stream.
        every = self._interfaces.items()
        self.observation_spaces = {
            agent: deepcopy(interface.observation_space) for agent, interface in every
        }
        self.action_spaces = {agent: deepcopy(interface.action_space) for agent, interface in every}
        self._all_see_the_same = not defines(experiment.paradigm.task, "observe")
        self._next_seed, self._episode = experiment.seed, None
        self._scores: Mapping[int, float] = {}
        self._close_episode = lambda: None
        survey(experiment, self._archive)

    def observation_space(self, agent: str) -> gymnasium.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> gymnasium.Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[_ByAgent, _ByAgent]:
        """`seed` is the session's. With `options={"record": path}`, the episode is saved there."""
        self.close()
        seed = self._next_seed if seed is None else seed
        if not (isinstance(seed, Integral) and 0 <= seed <= MAX_SEED):
            raise InputError(f"a seed is a whole number from 0 to {MAX_SEED}, not {seed!r}")
        self._next_seed = Random(int(seed), "episodes").below(2**32 - 1)
        if misspelt := get_close_matches(
            "record", [str(key) for key in options or () if key != "record"]
        ):
            raise InputError(f"there is no option {misspelt[0]!r}; did you mean 'record'?")
        seats, record = list(self._seats.values()), (options or {}).get("record")
        experiment = self._experiment.with_seed(int(seed))
        self._episode = episode = Episode(experiment, self._archive, seats, record and Path(record))
        self._close_episode = weakref.finalize(self, episode.close)  # also if Python ends
        self.agents, self._scores = list(self.possible_agents), episode.scores(seats)
        return self._observations(episode), self._infos(episode)

    def step(self, actions: _ByAgent) -> tuple[_ByAgent, _ByAgent, _ByAgent, _ByAgent, _ByAgent]:
        """A seat without an action does nothing new. Its reward is what its score has gained."""
        episode, seats = self._episode, self._seats
        if episode is None or not self.agents:
            raise InputError("no episode is under way; call reset()")
        if unknown := actions.keys() - seats.keys():
            raise InputError(f"{unknown.pop()!r} is none of the agents {self.possible_agents}")
        moves = [
            move
            for agent, interface in self._interfaces.items()
            if agent in actions
            for move in interface.moves(seats[agent], actions[agent], episode.now_ns)
        ]
        episode.play(moves, self._step_ns)
        before, self._scores = self._scores, episode.scores(list(seats.values()))
        rewards = {agent: self._scores[seat] - before[seat] for agent, seat in seats.items()}
        truncated = dict.fromkeys(seats, episode.is_cut_short)
        terminated = dict.fromkeys(seats, episode.is_over and not episode.is_cut_short)
        if episode.is_over:
            self.close()
        return self._observations(episode), rewards, terminated, truncated, self._infos(episode)

    def close(self) -> None:
        """Ends the episode, and finishes its record."""
        self.agents = []
        self._close_episode()

    def _observations(self, episode: Episode) -> _ByAgent:
        observe, interfaces = episode.engine.task.observe, self._interfaces
        if self._all_see_the_same:
            shared = interfaces[self.possible_agents[0]].observation(observe(0))
            return {agent: shared.copy() for agent in interfaces}
        return {
            agent: interfaces[agent].observation(observe(n)) for agent, n in self._seats.items()
        }

    def _infos(self, episode: Episode) -> _ByAgent:
        return {agent: {"time_s": episode.now_ns / 1e9} for agent in self._seats}


class SingleEnvironment(gymnasium.Env[Any, Any]):
    """A parallel environment that has only one agent."""

    def __init__(self, parallel: ParallelEnvironment) -> None:
        (self._agent,) = parallel.possible_agents
        self._parallel, self.step_s = parallel, parallel.step_s
        self.observation_space = parallel.observation_space(self._agent)
        self.action_space = parallel.action_space(self._agent)
        self.observation_names = parallel.observation_names

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observations, infos = self._parallel.reset(seed, options)
        super().reset(seed=None if seed is None else int(seed))
        return observations[self._agent], infos[self._agent]

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        results = self._parallel.step({self._agent: action})
        observation, reward, terminated, truncated, info = (
            by_agent[self._agent] for by_agent in results
        )
        return observation, reward, terminated, truncated, info

    def close(self) -> None:
        self._parallel.close()


def open_parallel(
    path: str | PathLike[str], seats: Iterable[int] | None, step_s: float | None
) -> ParallelEnvironment:
    """Raises InputError for a file, seats or a step that will not do."""
    experiment = Experiment.read(Path(path))
    every = range(len(experiment.seats))
    asked = list(every if seats is None else seats)
    if not asked or len(set(asked)) < len(asked) or any(seat not in every for seat in asked):
        raise InputError(f"{path}: has the seats 0 to {every[-1]}; name each once, not {asked}")
    for number, seat in enumerate(experiment.seats):
        if not (number in asked or isinstance(seat, AgentSeat) or experiment.stand_in):
            raise InputError(f"{path}: nobody plays seat {number}; give it an agent, or a stand_in")
    step_s = experiment.paradigm.task.natural_step_s if step_s is None else step_s
    if not SHORTEST_STEP_S <= step_s <= LONGEST_STEP_S:
        raise InputError(f"step_s is from {SHORTEST_STEP_S} to {LONGEST_STEP_S}, not {step_s}")
    if not defines(experiment.paradigm.task, "score"):
        warnings.warn(f"{path}: the task has no method score, so every reward is 0", stacklevel=3)
    return ParallelEnvironment(experiment, sorted(map(int, asked)), step_s)
