"""Notes each person's score as it changes, so that they can be paid after a crash too."""

import math
from collections.abc import Callable, Iterable, Iterator

from looprig.session.facts import Scored

_REST_NS = 250_000_000


class Scores:
    """`score_of` gives a seat's total, or None. Ask for `changes` again at `due_ns`."""

    def __init__(self, seats: Iterable[int], score_of: Callable[[int], float | None]) -> None:
        self.due_ns: int | None = None
        self._noted: dict[int, float | None] = dict.fromkeys(seats)
        self._score_of = score_of
        self._rested_ns = 0

    def puts_off(self, time_ns: int) -> bool:
        """A score that changes with every press is noted only a few times a second."""
        self.due_ns = self._rested_ns if time_ns < self._rested_ns else None
        return self.due_ns is not None

    def changes(self, time_ns: int) -> Iterator[Scored]:
        """Since it was last asked."""
        self.due_ns = None
        for seat, noted in self._noted.items():
            score = self._score_of(seat)
            if score is not None and not math.isfinite(score):
                raise ValueError(f"score({seat}) gave {score}, which cannot be paid")
            if score != noted:
                self._noted[seat], self._rested_ns = score, time_ns + _REST_NS
                yield Scored(time_ns, seat, score)
