"""Notes each person's score as it changes, so that they can be paid after a crash too."""

import math
from collections.abc import Callable, Iterable, Iterator

from looprig.session.facts import Scored


class Scores:
    """`score_of` gives a seat's total, or None."""

    def __init__(self, seats: Iterable[int], score_of: Callable[[int], float | None]) -> None:
        self._noted: dict[int, float | None] = dict.fromkeys(seats)
        self._score_of = score_of

    def changes(self, time_ns: int) -> Iterator[Scored]:
        """Since it was last asked."""
        for seat, noted in self._noted.items():
            score = self._score_of(seat)
            if score is not None and not math.isfinite(score):
                raise ValueError(f"score({seat}) gave {score}, which cannot be paid")
            if score != noted:
                self._noted[seat] = score
                yield Scored(time_ns, seat, score)
