"""A trained policy in a seat. It observes and acts just as a learner in the environment does."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from looprig.agents.paced import Verdict
from looprig.core.random import Random
from looprig.experiment.archive import existing
from looprig.experiment.experiment import Experiment
from looprig.experiment.own.policy import PolicyParameters
from looprig.rl.interface import Interface, interfaces_of
from looprig.rl.network import Network


class Policy:
    """The mind of a seat that an ONNX network plays."""

    def __init__(self, seat: int, interface: Interface, network: Network) -> None:
        self._seat, self._interface, self._network = seat, interface, network
        self._view: Any = None
        self._episode: int | None = None

    def see(self, view: Any, pressed: bool) -> None:
        self._view = view

    def decide(self) -> Verdict:
        episode = self._interface.episode(self._view)
        if episode is None:
            return Verdict()
        if episode != self._episode:
            self._episode = episode
            self._network.forget()
        action = self._network.act(self._interface.observation(self._view))
        return Verdict(self._interface.moves(self._seat, action, 0))


def policies(
    experiment: Experiment, seats: Mapping[int, PolicyParameters]
) -> Iterator[tuple[int, Policy]]:
    """Each with its seat. Raises InputError for one that does not fit there."""
    interfaces = interfaces_of(experiment)
    for seat, parameters in seats.items():
        interface, path = interfaces[seat], existing(experiment.folder or Path(), parameters.file)
        random = None if parameters.greedy else Random(experiment.seed, "decisions", seat)
        network = Network(path, interface.observation_space, interface.action_space, random)
        yield seat, Policy(seat, interface, network)
