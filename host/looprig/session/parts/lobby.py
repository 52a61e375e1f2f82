"""Counts the seats that have checked in before the start."""

from collections.abc import Collection

from looprig.core.random import Random
from looprig.engine.stage import to_ns

_EARLIEST_S, _LATEST_S = 0.8, 9


class Lobby:
    """Seats without a person check in after the first person, as scattered as people are."""

    def __init__(self, seats: int, people: Collection[int], seed: int) -> None:
        self.ready: set[int] = set()
        self._models = [seat for seat in range(seats) if seat not in people]
        self._random = Random(seed, "lobby")
        self._due_ns: dict[int, int] = {}

    @property
    def due_ns(self) -> int | None:
        """When the next model checks in."""
        return min(self._due_ns.values(), default=None)

    def check_in(self, seat: int, time_ns: int) -> None:
        """A person has pressed."""
        if not self.ready:
            self._due_ns = {model: time_ns + self._delay_ns() for model in self._models}
        self.ready.add(seat)

    def advance(self, time_ns: int) -> None:
        """Checks in the models whose time has come."""
        self.ready |= {seat for seat, due_ns in self._due_ns.items() if due_ns <= time_ns}
        self._due_ns = {seat: ns for seat, ns in self._due_ns.items() if seat not in self.ready}

    def _delay_ns(self) -> int:
        """The product of two draws makes most early, and a few late."""
        share = self._random.uniform(0, 1) * self._random.uniform(0, 1)
        return to_ns(_EARLIEST_S + share * (_LATEST_S - _EARLIEST_S))
