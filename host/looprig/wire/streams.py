"""Makes news of a board's records, and accounts for those that never come.

The C core takes each record exactly once and gives it its time: see csrc/streams.c.
"""

from collections.abc import Iterable

from msgspec.structs import replace

from looprig.core.streams import BLOCK, EVENTS_LOST, SAMPLES_LOST, SCANS, Item, Reader, Stream
from looprig.wire.cadence import Cadence, Hole
from looprig.wire.clock import Clock
from looprig.wire.description import Description
from looprig.wire.messages import MOST_DRIFT_PPM, SEQUENCE_MASK, Event, Heartbeat, Kind
from looprig.wire.news import (
    FIRING_ERROR_NS,
    ChannelBlock,
    Fell,
    InputEdge,
    Loss,
    Muted,
    News,
    PulseReport,
    SampleBlock,
)

_EDGE = int(Kind.EDGE)  # members of an enum are slow to look up
_REPORTS = (Kind.FIRED, Kind.EXPIRED, Kind.REFUSED, Kind.REFLEX, Kind.DISARMED)
_STAMP_SIZE = 6
_UNPACED_INTERVAL_US = 1_000_000  # between samples that nobody has asked for
_BLOCK_US = 50_000  # a device may keep the samples of so long, until a block is full


class Streams:
    """The events and the samples of one of a board's sessions, which begins at `opened_ns`."""

    def __init__(
        self, reader: Reader, description: Description, clock: Clock, opened_ns: int, stick_hz: int
    ) -> None:
        self._description, self._numbers = description, reader.numbers
        self._scans, self._scan_us = 1, 0  # how many a record has, and their period
        words, records_hz = 2, float(stick_hz)
        if description.channels and description.scans:
            self._scan_us, self._scans = description.scans
            words = self._scans * len(description.channels)
            records_hz = 1e6 / (self._scan_us * self._scans)
        fixes, disorder_us = clock.fixes, description.debounce_us
        self.events = Stream(reader, "events", fixes, Event.LAYOUT.size, disorder_us, opened_ns)
        self.samples = Stream(reader, "samples", fixes, _STAMP_SIZE + 2 * words, 0, opened_ns)
        longest_us = 1.5e6 / records_hz if records_hz else _UNPACED_INTERVAL_US
        reader.expect_samples(bool(self._scan_us), longest_us)
        self._turns: tuple[int, int] | None = None  # the encoder's last count, and its position
        unnamed = (f"input{index}" for index in range(len(description.inputs), 256))
        self._inputs = (*description.inputs, *unnamed)
        self._clock = clock
        self._cadence = Cadence(records_hz) if records_hz else None
        self._overrun_ns = self._unbroken_ns = opened_ns  # no event since the second was dropped
        self._muted_ns: dict[str, int] = {}  # from when on each muted input's loss is untold
        # A clock that steps forwards looks like missed samples, until a probe tells them apart.
        self._unconfirmed: list[Loss] = []
        self._stepped_ns = 0  # when the last step was found

    @property
    def complete_ns(self) -> int:
        """All that happened before this time has arrived, or lies in a reported loss."""
        times_ns = [self.events.complete_ns, self.samples.complete_ns, *self._muted_ns.values()]
        if self._cadence and (hole := self._cadence.suspected):
            times_ns.append(self._missed(hole).from_ns)
        return min(*times_ns, *(loss.from_ns for loss in self._unconfirmed))

    def vouch(self, heartbeat: Heartbeat, news: list[News]) -> None:
        """Takes from a heartbeat up to when each stream is complete."""
        if heartbeat.events == self.events.wanted:
            self.events.vouch(heartbeat.device_us)
        unsent = (heartbeat.samples - self.samples.wanted) & SEQUENCE_MASK
        if not self._cadence:
            if not unsent:
                self.samples.vouch(heartbeat.device_us)
        elif unsent * self._cadence.period_us < _BLOCK_US:
            # While the stick is sampled, only its samples or their absence vouch for a time.
            for hole in self._cadence.hear(heartbeat.device_us):
                news.append(self._missed(hole))
                self.samples.vouch(hole.to_us)

    def confirm_clock(self) -> list[Loss]:
        """A probe has agreed with the mapping, so the samples that seem missed are."""
        losses, self._unconfirmed = self._unconfirmed, []
        return [loss for loss in losses if loss.to_ns > self._stepped_ns]

    def follow_step(self, wrong_since_ns: int, complete_ns: int, now_ns: int) -> list[Loss]:
        """The clock has stepped. `complete_ns` is what that was by the mapping before.

        Of the samples that seem missed, only those from well before the step surely are.
        """
        for stream in (self.events, self.samples):
            stream.forget_stamps(min(complete_ns, wrong_since_ns))
        losses, self._unconfirmed, self._stepped_ns = self._unconfirmed, [], now_ns
        if not self._cadence:
            return []
        self._cadence.restart()
        before_ns = wrong_since_ns - 2000 * self._cadence.period_us
        return [
            loss if loss.to_ns <= wrong_since_ns else replace(loss, to_ns=wrong_since_ns, lost=None)
            for loss in losses
            if loss.from_ns < before_ns
        ]

    def close(self, end_ns: int) -> list[Loss]:
        """The losses that have begun and have not been told."""
        holes = self._cadence.restart() if self._cadence else []
        return [*self._end_mutes(end_ns), *self.confirm_clock(), *map(self._missed, holes)]

    def tell(self, items: Iterable[Item], news: list[News]) -> None:
        """Adds what the reader has found to `news`."""
        for item in items:
            kind, index, value, device_us, time_ns, error_ns = item
            if kind == _EDGE:
                news.append(InputEdge(self._inputs[index], value, device_us, time_ns, error_ns))
            elif kind == BLOCK:
                news.append(self._block(item))
            elif kind == SCANS:
                news += self._channel_blocks(item)
            elif kind == EVENTS_LOST:  # what the board has said of its mutes may be among them
                news += self._end_mutes(time_ns)
                news.append(Loss("events", time_ns, time_ns + error_ns, value, "overflow"))
                self._unbroken_ns = time_ns
            elif kind == SAMPLES_LOST:
                news += map(self._missed, self._cadence.restart() if self._cadence else ())
                lost = value * self._scans
                news.append(Loss("samples", time_ns, time_ns + error_ns, lost, "overflow"))
            else:
                self._tell_event(item, news)

    def _tell_event(self, item: Item, news: list[News]) -> None:
        kind, index, value, device_us, time_ns, error_ns = item
        if kind in _REPORTS:
            news.append(PulseReport(kind, value, device_us, time_ns, error_ns + FIRING_ERROR_NS))
        elif kind == Kind.TURNED and (wheel := self._description.wheel):
            position = self._turn_to(index << 16 | value)
            news.append(ChannelBlock(wheel, device_us, time_ns, error_ns, 0, (position,)))
        elif kind == Kind.FELL and index < len(self._description.outputs):
            output = self._description.outputs[index].name
            news.append(Fell(output, time_ns, error_ns + FIRING_ERROR_NS, device_us))
        elif kind == Kind.OVERRUN_BEGAN:
            self._overrun_ns = time_ns - error_ns
        elif kind == Kind.OVERRUN_ENDED:
            news.append(Loss("events", self._overrun_ns, time_ns + error_ns, None, "overrun"))
        elif kind in (Kind.MUTED, Kind.UNMUTED):
            span_ns = time_ns - error_ns, time_ns + error_ns
            news += self._tell_mute(self._inputs[index], kind, bool(value), *span_ns)

    def _turn_to(self, count: int) -> int:
        """The position, in counts from the session's first. The board's count has 24 bits."""
        before, position = self._turns or (count, 0)
        position += (count - before + 2**23) % 2**24 - 2**23
        self._turns = count, position
        return position

    def _tell_mute(
        self, input: str, kind: int, is_repeat: bool, earliest_ns: int, latest_ns: int
    ) -> list[News]:
        """Each word of a muted input, but the first, ends a piece of its loss."""
        news: list[News] = []
        is_muted = kind == Kind.MUTED
        if is_muted and input not in self._muted_ns:
            news.append(Muted(input, earliest_ns))
        if is_repeat or not is_muted:
            from_ns = self._muted_ns.pop(input, self._unbroken_ns)
            news.append(Loss(input, from_ns, latest_ns, None, "muted"))
        if is_muted:
            self._muted_ns.setdefault(input, earliest_ns)
        return news

    def _end_mutes(self, end_ns: int) -> list[Loss]:
        muted_ns, self._muted_ns = self._muted_ns, {}
        return [Loss(name, ns, max(ns, end_ns), None, "muted") for name, ns in muted_ns.items()]

    def _block(self, item: Item) -> SampleBlock:
        _, first, count, device_us, time_ns, error_ns = item
        numbers = tuple(self._numbers[first : first + 3 * count])
        offsets_us, x, y = numbers[:count], numbers[count:-count], numbers[-count:]
        self._watch_cadence([device_us + offset_us for offset_us in offsets_us])
        return SampleBlock(device_us, time_ns, error_ns, offsets_us, x, y)

    def _channel_blocks(self, item: Item) -> list[ChannelBlock]:
        _, first, count, device_us, time_ns, error_ns = item
        words, channels = tuple(self._numbers[first : first + count]), self._description.analog
        reach_us = (self._scans - 1) * self._scan_us
        error_ns += reach_us * MOST_DRIFT_PPM // 1000  # the others are spaced by its clock
        self._watch_cadence([device_us])
        when = device_us, time_ns, error_ns, self._scan_us
        return [
            ChannelBlock(channel, *when, words[place :: len(channels)])
            for place, channel in enumerate(channels)
        ]

    def _watch_cadence(self, stamps_us: list[int]) -> None:
        if self._cadence:
            self._unconfirmed += map(self._missed, self._cadence.take(stamps_us))

    def _missed(self, hole: Hole) -> Loss:
        from_ns, error_ns = self._clock.to_host(hole.from_us)
        to_ns = sum(self._clock.to_host(hole.to_us))
        return Loss("samples", from_ns - error_ns, to_ns, hole.missed * self._scans, "missed")
