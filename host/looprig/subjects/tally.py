"""Sums up a session's outcomes as they come, for its point on a learning curve."""

from collections import Counter, defaultdict
from collections.abc import Mapping

_MOST_TEXTS = 8  # a column with more is no category


class Tally:
    """The running totals of a session's outcomes."""

    def __init__(self) -> None:
        self.trials = 0
        self._sums, self._counts = defaultdict[str, float](float), Counter[str]()
        self._texts = defaultdict[str, Counter[str]](Counter)

    def add(self, outcome: Mapping[str, object]) -> None:
        """Counts one trial's outcome."""
        self.trials += 1
        for column, value in outcome.items():
            if isinstance(value, int | float) and abs(value) < 1e100:
                self._sums[column] += value
                self._counts[column] += 1
            elif isinstance(value, str) and len(self._texts[column]) <= _MOST_TEXTS:
                self._texts[column][value] += 1

    def measures(self) -> dict[str, float]:
        """The mean of each column of numbers or truths, and the share of each category."""
        measures = {column: self._sums[column] / count for column, count in self._counts.items()}
        for column, counts in self._texts.items():
            if len(counts) <= _MOST_TEXTS:
                shares = {f"{column} = {text}": n / self.trials for text, n in counts.items()}
                measures |= dict(sorted(shares.items()))
        return measures
