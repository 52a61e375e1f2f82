"""Takes each record of a board's session exactly once, and accounts for those that never come."""

from itertools import pairwise
from struct import Struct

from msgspec.structs import replace

from looprig.wire.cadence import Cadence, Hole
from looprig.wire.clock import Clock
from looprig.wire.description import Description
from looprig.wire.messages import (
    MOST_DRIFT_PPM,
    SEQUENCE_MASK,
    Event,
    Events,
    Heartbeat,
    Kind,
    Sample,
    Samples,
    Scans,
)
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

_RECORD_SIZE = Event.LAYOUT.size
LONE_EDGE = Struct("<6xHIx" + Event.LAYOUT.format[1:])  # after the version, the type and the boot
_EDGE = int(Kind.EDGE)  # members of an enum are slow to look up
_STEP_US = 1_000_000  # a stamp that is out of order by so much shows that the clock has stepped
_BLOCK_US = 50_000  # a device may keep the samples of so long, until a block is full


class _Stream:
    def __init__(
        self,
        name: str,
        clock: Clock,
        disorder_us: int,
        opened_ns: int,
        record_size: int,
        per_record: int = 1,
    ) -> None:
        """A record has `per_record` samples."""
        self.wanted = 0
        self._record_size, self._per_record = record_size, per_record
        self._name = name
        self._clock = clock
        self._disorder_us = disorder_us
        self._opened_ns = opened_ns
        self._complete_us = self._vouched_us = self._last_us = self._last_ns = -1

    @property
    def complete_ns(self) -> int:
        """All that happened before this time has arrived, or lies in a reported loss."""
        if self._complete_us < 0:
            return self._opened_ns
        time_ns, error_ns = self._clock.to_host(self._complete_us - self._disorder_us)
        return max(time_ns - error_ns, self._opened_ns)

    def vouch(self, device_us: int) -> None:
        """The device has said that no record is still to come from before this time."""
        self._vouched_us = max(device_us, self._vouched_us)
        self._complete_us = max(device_us, self._complete_us)

    def vouch_for_placed(self) -> None:
        """For a stream whose stamps are in order."""
        self._vouched_us = self._complete_us

    def forget_stamps(self, complete_ns: int) -> None:
        """The clock has stepped, so that later stamps do not compare with those so far."""
        self._opened_ns = complete_ns
        self._complete_us = self._vouched_us = self._last_us = -1

    def take(self, message: Events | Samples | Scans, losses: list[Loss]) -> bytes | None:
        """The records that are new, or None if the message is out of turn."""
        size = self._record_size
        count = len(message.records) // size
        known = (self.wanted - message.first) & SEQUENCE_MASK
        if known > SEQUENCE_MASK // 2:
            if not message.oldest or not count:
                return None
            first_us = int.from_bytes(message.records[:6], "little")
            to_ns = sum(self._clock.to_host(first_us + self._disorder_us))
            lost = (SEQUENCE_MASK + 1 - known) * self._per_record
            losses.append(Loss(self._name, self.complete_ns, to_ns, lost, "overflow"))
            known = 0
        if known >= count:
            return None
        self.wanted = (message.first + count) & SEQUENCE_MASK
        return message.records[known * size : count * size]

    def place(self, device_us: int, now_ns: int) -> tuple[int, int]:
        """The time of a record: not after its arrival, and in the order of the stamps."""
        time_ns, error_ns = self._clock.to_host(device_us)
        if (
            time_ns - error_ns > now_ns
            or time_ns + error_ns < self._opened_ns - 1000 * self._disorder_us
            or device_us < self._vouched_us - self._disorder_us - _STEP_US
        ):
            return self._place_by_arrival(now_ns)
        if time_ns > now_ns:
            time_ns = now_ns
        if device_us > self._complete_us:
            self._complete_us = device_us
        if device_us >= self._last_us:
            if time_ns < self._last_ns:
                time_ns, error_ns = self._last_ns, error_ns + self._last_ns - time_ns
            self._last_us, self._last_ns = device_us, time_ns
        return time_ns, error_ns

    def _place_by_arrival(self, now_ns: int) -> tuple[int, int]:
        """For a stamp that cannot be true. The next probe will show that the clock has stepped."""
        earliest_ns = min(self.complete_ns, self._clock.probed_ns)
        self._last_ns = max(self._last_ns, (earliest_ns + now_ns) // 2)
        return self._last_ns, self._last_ns - earliest_ns + 1


class Streams:
    def __init__(
        self, description: Description, clock: Clock, opened_ns: int, stick_hz: int
    ) -> None:
        self.events = _Stream("events", clock, description.debounce_us, opened_ns, _RECORD_SIZE)
        self._description, self._scans, self._scan_us = description, 1, 0
        words, records_hz = 2, float(stick_hz)
        if description.channels and description.scans:
            self._scan_us, self._scans = description.scans
            words = self._scans * len(description.channels)
            records_hz = 1e6 / (self._scan_us * self._scans)
        self._scans_layout = Struct(f"<IH{words}H")
        self.samples = _Stream("samples", clock, 0, opened_ns, self._scans_layout.size, self._scans)
        self._turns: tuple[int, int] | None = None  # the encoder's last count, and its position
        self._inputs = description.inputs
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

    def take_lone_edge(self, body: bytes, now_ns: int, news: list[News]) -> int | None:
        """The short way for what a press waits on: a frame of the one edge that is next in turn.

        Returns the frame's number, or None if it is any other frame of events.
        """
        frame, first, low_us, high_us, kind, index, value = LONE_EDGE.unpack(body)
        events = self.events
        if first != events.wanted or kind != _EDGE or index >= len(self._inputs):
            return None
        events.wanted = (first + 1) & SEQUENCE_MASK
        device_us = low_us | high_us << 32
        time_ns, error_ns = events.place(device_us, now_ns)
        news.append(InputEdge(self._inputs[index], value, device_us, time_ns, error_ns))
        return frame

    def take(self, message: Events | Samples | Scans, now_ns: int, news: list[News]) -> bool:
        """Adds what is new to `news`, and tells whether there was any."""
        overflow: list[Loss] = []
        if isinstance(message, Events):
            records = self.events.take(message, overflow)
            for loss in overflow:  # what the board has said of its mutes may be among them
                news += [*self._end_mutes(loss.from_ns), loss]
                self._unbroken_ns = loss.from_ns
            if records:
                self._tell_events(records, now_ns, news)
        elif isinstance(message, Scans) != bool(self._scan_us):
            return False  # it is not what the board has described
        else:
            records = self.samples.take(message, overflow)
            if overflow and self._cadence:
                news += map(self._missed, self._cadence.restart())
            news += overflow
            if records:
                (self._tell_scans if self._scan_us else self._tell_samples)(records, now_ns, news)
        return bool(records)

    def _tell_events(self, records: bytes, now_ns: int, news: list[News]) -> None:
        for low_us, high_us, kind, index, value in Event.LAYOUT.iter_unpack(records):
            device_us = low_us | high_us << 32
            time_ns, error_ns = self.events.place(device_us, now_ns)
            if kind == _EDGE:
                news.append(InputEdge(self._name_of(index), value, device_us, time_ns, error_ns))
            elif kind in (Kind.FIRED, Kind.EXPIRED, Kind.REFUSED, Kind.REFLEX, Kind.DISARMED):
                news.append(
                    PulseReport(kind, value, device_us, time_ns, error_ns + FIRING_ERROR_NS)
                )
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
                news += self._tell_mute(self._name_of(index), kind, bool(value), *span_ns)

    def _turn_to(self, count: int) -> int:
        """The position, in counts from the session's first. The board's count has 24 bits."""
        before, position = self._turns or (count, 0)
        position += (count - before + 2**23) % 2**24 - 2**23
        self._turns = count, position
        return position

    def _name_of(self, index: int) -> str:
        return self._inputs[index] if index < len(self._inputs) else f"input{index}"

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

    def _tell_samples(self, records: bytes, now_ns: int, news: list[News]) -> None:
        lows, highs, x, y = zip(*Sample.LAYOUT.iter_unpack(records), strict=True)
        stamps_us = [low | high << 32 for low, high in zip(lows, highs, strict=True)]
        # After a long interval the clock may have stepped, so what follows is placed by itself.
        longest_us = 1.5 * self._cadence.period_us if self._cadence else _STEP_US
        for at, (stamp_us, next_us) in enumerate(pairwise(stamps_us), start=1):
            if not 0 <= next_us - stamp_us < longest_us:
                self._tell_samples(records[: at * _RECORD_SIZE], now_ns, news)
                self._tell_samples(records[at * _RECORD_SIZE :], now_ns, news)
                return
        first_us = stamps_us[0]
        time_ns, error_ns = self.samples.place(first_us, now_ns)
        # The host spaces the others by the device's clock, so the bound must reach the last too.
        last_ns, last_error_ns = self.samples.place(stamps_us[-1], now_ns)
        stray_ns = abs(time_ns + 1000 * (stamps_us[-1] - first_us) - last_ns)
        offsets_us = tuple(stamp - first_us for stamp in stamps_us)
        error_ns = max(error_ns, last_error_ns + stray_ns)
        news.append(SampleBlock(first_us, time_ns, error_ns, offsets_us, x, y))
        self.samples.vouch_for_placed()
        if self._cadence:
            self._unconfirmed += map(self._missed, self._cadence.take(stamps_us))

    def _tell_scans(self, records: bytes, now_ns: int, news: list[News]) -> None:
        channels, reach_us = self._description.analog, (self._scans - 1) * self._scan_us
        for low_us, high_us, *words in self._scans_layout.iter_unpack(records):
            device_us = low_us | high_us << 32
            time_ns, error_ns = self.samples.place(device_us, now_ns)
            error_ns += reach_us * MOST_DRIFT_PPM // 1000  # the others are spaced by its clock
            for place, channel in enumerate(channels):
                counts = tuple(words[place :: len(channels)])
                news.append(
                    ChannelBlock(channel, device_us, time_ns, error_ns, self._scan_us, counts)
                )
            self.samples.vouch_for_placed()
            if self._cadence:
                self._unconfirmed += map(self._missed, self._cadence.take([device_us]))

    def _missed(self, hole: Hole) -> Loss:
        from_ns, error_ns = self._clock.to_host(hole.from_us)
        to_ns = sum(self._clock.to_host(hole.to_us))
        return Loss("samples", from_ns - error_ns, to_ns, hole.missed * self._scans, "missed")
