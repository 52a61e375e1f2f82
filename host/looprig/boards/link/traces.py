"""Keeps the last seconds of a board's inputs and channels, thinned out for a plot."""

from collections import deque

from msgspec import Struct

from looprig.wire.news import ChannelBlock, InputEdge

POINTS = 100
_POINT_NS = 100_000_000


class Trace(Struct, frozen=True):
    """The least and the most in each tenth of a second, oldest first. An input has no `unit`."""

    name: str
    unit: str | None
    latest: float
    lows: list[float]
    highs: list[float]


class _History:
    def __init__(self, unit: str | None, value: float) -> None:
        self.unit, self.latest = unit, value
        self.points: deque[list[float]] = deque([[value, value]], maxlen=POINTS)
        self.newest = 0  # the number of the last point, in tenths of a second

    def reach(self, time_ns: int) -> None:
        """A value holds until the next."""
        if (passed := min(time_ns // _POINT_NS - self.newest, POINTS)) > 0:
            self.points.extend([self.latest, self.latest] for _ in range(passed))
            self.newest = time_ns // _POINT_NS

    def add(self, time_ns: int, low: float, high: float, latest: float) -> None:
        self.reach(time_ns)
        point, self.latest = self.points[-1], latest
        point[:] = min(point[0], low), max(point[1], high)


class Traces:
    """The recent values of each input and channel, by name."""

    def __init__(self) -> None:
        self._histories: dict[str, _History] = {}

    def take(self, news: InputEdge | ChannelBlock) -> None:
        """Adds an edge, or a block of a channel's samples."""
        if isinstance(news, InputEdge):
            name, unit, before, values = news.input, None, 1 - news.value, [news.value]
        else:
            name, unit, zero, per_count = news.channel
            counts = min(news.counts), max(news.counts), news.counts[-1]
            values = [zero + per_count * count for count in counts]
            before = values[-1]
        if name not in self._histories:
            self._histories[name] = _History(unit, before)
        self._histories[name].add(news.time_ns, min(values), max(values), values[-1])

    def of(self, name: str, now_ns: int, resting: float = 0) -> Trace:
        """One that has not changed yet is at its `resting` value."""
        history = self._histories.get(name) or _History(None, resting)
        history.reach(now_ns)
        lows, highs = zip(*history.points, strict=True)
        return Trace(name, history.unit, history.latest, list(lows), list(highs))
