"""Gathers the samples of channels, of which there can be many millions."""

from array import array

import numpy as np
import pandas as pd

from looprig.engine.inputs import Readings


class ChannelRows:
    def __init__(self) -> None:
        self._counts = array("q")
        self._blocks = array("q")  # for each: its moment, its kind, its interval, its size, is late
        self._scales = array("d")  # for each: its zero, and what a count is worth
        self._kinds: dict[tuple[str, str, str, str | None], int] = {}

    def take(self, readings: Readings, moment: int, is_late: bool) -> None:
        labels = readings.source, readings.channel, readings.unit, readings.name
        kind = self._kinds.setdefault(labels, len(self._kinds))
        self._counts.extend(readings.counts)
        self._blocks.extend((moment, kind, readings.interval_us, len(readings.counts), is_late))
        self._scales.extend((readings.zero, readings.per_count))

    def table(self, times_s: np.ndarray, errors_s: np.ndarray) -> pd.DataFrame:
        """Takes what `Timeline.place` gives. Its texts are categories, which take little memory."""
        blocks = np.array(self._blocks, np.int64).reshape(-1, 5)
        sizes = blocks[:, 3]
        moments, kinds, intervals_us, is_late = (
            np.repeat(blocks[:, n], sizes) for n in (0, 1, 2, 4)
        )
        zeros, per_count = (np.repeat(np.array(self._scales)[n::2], sizes) for n in (0, 1))
        places = np.arange(len(moments)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        table = {
            "time_s": times_s[moments] + places * intervals_us / 1e6,
            "error_s": errors_s[moments],
            "value": zeros + per_count * np.array(self._counts),
            "late": is_late.astype(bool),
        }
        for place, name in enumerate(("source", "channel", "unit", "name")):
            labels = pd.Categorical([kind[place] for kind in self._kinds])
            table[name] = labels.take(kinds)
        return pd.DataFrame(table)
