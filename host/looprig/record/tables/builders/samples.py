"""Makes the tables of sticks' and channels' samples, of which there can be many millions."""

import numpy as np
import pandas as pd

from looprig.engine.inputs import Kind, Readings, Samples
from looprig.record.tables.numbers import Numbers
from looprig.record.tables.rows import Rows
from looprig.record.tables.timeline import DELAY, MOMENT, Placed, Timeline
from looprig.tables.catalogue import TABLES
from looprig.tables.columns import Column

_CHANNEL_LABELS = ("source", "channel", "unit", "name")
_CHANNEL = Column("which", "integer", "The number of the row's labels")


class StickRows:
    """The table `samples`. `player` is who made them, and whether at a sham controller."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self.rows = Rows([MOMENT, DELAY, *TABLES["samples"].columns[2:]])

    def take(self, block: Samples, is_late: bool, player: tuple[Kind, bool]) -> int:
        """Returns the block's moment."""
        samples = list(zip(block.offsets_us, block.x, block.y, strict=True))
        reach_us, (kind, is_sham) = max(block.offsets_us, default=0), player
        moment = self._timeline.note(block.time_ns, block.error_ns, block.stamp, reach_us)
        for offset_us, x, y in samples:
            row = moment, offset_us / 1e6, block.seat, block.control, x, y, is_late, is_sham, kind
            self.rows.add(self._timeline.position, row)
        return moment

    def take_many(
        self, example: Samples, numbers: Numbers, player: tuple[Kind, bool]
    ) -> np.ndarray:
        """Returns the blocks' moments."""
        offsets_us, x, y = (numbers.members(name).ravel() for name in ("offsets_us", "x", "y"))
        size, (kind, is_sham) = len(example.x), player
        reach_us = offsets_us.reshape(len(numbers.positions), size).max(axis=1, initial=0)
        moments = self._timeline.note_inputs(numbers, reach_us)
        when = moments.repeat(size), offsets_us / 1e6
        rest = example.seat, example.control, x, y, numbers.example.late, is_sham, kind
        self.rows.extend(numbers.positions.repeat(size), (*when, *rest))
        return moments

    def table(self, placed: Placed) -> pd.DataFrame:
        """Call it once, after the last block."""
        return placed.table_of(self.rows)


class ChannelRows:
    """The table `channel_samples`. Its texts are categories, which take little memory."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._labels: dict[tuple[str | None, ...], int] = {}
        declared = {column.name: column for column in TABLES["channel_samples"].columns}
        self.rows = Rows([MOMENT, DELAY, _CHANNEL, declared["value"], declared["late"]])

    def take(self, block: Readings, is_late: bool) -> int:
        """Returns the block's moment."""
        reach_us, which = block.interval_us * (len(block.counts) - 1), self._number_of(block)
        values = [float(block.zero + block.per_count * count) for count in block.counts]
        moment = self._timeline.note(block.time_ns, block.error_ns, block.stamp, reach_us)
        for number, value in enumerate(values):
            row = moment, number * block.interval_us / 1e6, which, value, is_late
            self.rows.add(self._timeline.position, row)
        return moment

    def take_many(self, example: Readings, numbers: Numbers) -> np.ndarray:
        """Returns the blocks' moments."""
        size = len(example.counts)
        moments = self._timeline.note_inputs(numbers, example.interval_us * (size - 1))
        delays_s = np.tile(np.arange(size) * example.interval_us / 1e6, len(moments))
        values = example.zero + example.per_count * numbers.members("counts").ravel()
        columns = moments.repeat(size), delays_s, self._number_of(example), values
        self.rows.extend(numbers.positions.repeat(size), (*columns, numbers.example.late))
        return moments

    def table(self, placed: Placed) -> pd.DataFrame:
        """Call it once, after the last block."""
        table = placed.table_of(self.rows)
        which = table.pop(_CHANNEL.name).to_numpy()
        for place, name in enumerate(_CHANNEL_LABELS):
            table[name] = pd.Categorical([labels[place] for labels in self._labels]).take(which)
        return table

    def _number_of(self, block: Readings) -> int:
        labels = tuple(getattr(block, name) for name in _CHANNEL_LABELS)
        return self._labels.setdefault(labels, len(self._labels))
