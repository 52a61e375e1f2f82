"""Turns the changes that a capture has noted into events, by section 5 of PROTOCOL.md.

A capture fills a ring with pairs of words: the level of each pin as a bit, and a count of
microseconds that runs down from its `origin`. Its `counter` runs down by one for each word.

Each input is in one of these phases:

    RESTING      Its next edge begins a burst.
    UNREPORTED   A burst has begun. It is a spike unless the new level lasts the minimum width.
    REPORTED     The burst has been reported, and its further edges are bounces.
    DEAF         It has flooded. The capture ignores it, so it costs nothing.
    MUTED        It has flooded, and the capture listens again. Any edge makes it DEAF.

Every edge adds to its input's debt, which time pays off. An input floods when that is too high.
"""

from array import array

import micropython
from micropython import const

from rigfw import wire
from rigfw.link.stream import Stream
from rigfw.ticks import ticks_diff, ticks_us

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from rigfw.parts import Capture

    ptr8 = bytearray

# What `drain` tells, as bits.
EVENTS = const(1)  # there are some that must be sent at once
WAITING = const(2)  # a new level has yet to last its minimum width
BEHIND = const(4)  # there are more changes

_COUNTER_MASK = const(0x7FFFFFF)
_GAVE_UP = const(0x20000000)  # beside the levels: the capture has stopped listening to that change

_RESTING = const(0)
_UNREPORTED = const(1)
_REPORTED = const(2)
_DEAF = const(3)
_MUTED = const(4)

# Viper has no structs, so the state is one array of words. It begins with these fields.
_UNREAD = const(0)  # what the counter held before the next unread word was written
_PINS = const(1)
_INPUT_BITS = const(2)
_WAITING_BITS = const(3)  # of the inputs whose new level has yet to last the minimum width
_ORIGIN = const(4)
_RING_WORDS = const(5)
_KNOWN = const(6)  # the ticks up to which every change has been taken
_LASTED_BITS = const(7)  # of the inputs whose new level has, and is yet to be reported
_FOUND = const(8)  # EVENTS, once there is one that must not wait
_QUEUE = const(9)  # of those inputs' rows, as they are sorted
_ROWS = const(_QUEUE + 16)

# Then comes a row for each bit of the capture, whether or not it is an input. In the code, `at` is
# where a row begins.
_INDEX = const(0)
_QUIET_US = const(1)
_MIN_WIDTH_US = const(2)
_BOUNCE_COST_US = const(3)
_PHASE = const(4)
_FIRST = const(5)  # the ticks of the burst's first edge; in a flood, when it was last told
_LAST = const(6)
_RAW_LEVEL = const(7)  # 1 is active
_LEVEL = const(8)  # as reported
_BOUNCES = const(9)
_DEBT_US = const(10)
_TURN = const(11)  # the counter at its first edge, which orders edges of one microsecond too
_FIRST_DEBT_US = const(12)  # just after the burst's first edge
_FIELDS = const(13)

_BOUNCES_PER_EVENT = const(8)  # what they cost
_MOST_DEBT_US = const(100_000)
_URGENT_DEBT_US = const(10_000)  # with more, its events wait for the chores, and share a frame
# Edges that come faster than they can be taken or sent cost more, to be cut before they pile up.
_TOO_FAST_US = const(2)
_SURCHARGE = const(7)
_LONGEST_BOUNCE_BACK_US = const(1000)  # a spike that lies further back is not part of the press
_DEAF_US = const(1000)
_LEAST_CALM_US = const(10_000)  # that ends a flood
_REPEAT_MUTE_US = const(1_000_000)
_WORDS_PER_DRAIN = const(64)
_RING_MARGIN = const(256)  # words
_TICKS_MASK = const(0x3FFFFFFF)
_HALF_PERIOD = const(0x20000000)


class Debouncer:
    """Follows all of a board's digital inputs.

    `is_active` says that one of them is not resting, so that `settle` has to be called soon.
    """

    def __init__(self, inputs: "list[dict[str, Any]]", capture: "Capture", events: Stream) -> None:
        self.count = len(inputs)
        self.is_active = False
        self._capture, self._ring, self._counter = capture, capture.ring, capture.counter
        self._append = events.append
        self._active_levels = bytes(row["active"] for row in inputs)
        self._rows = array("i", (_ROWS + bit * _FIELDS for bit in capture.bits))
        state = self._state = array("i", [0] * (max(self._rows, default=_ROWS) + _FIELDS))
        for index, row in enumerate(inputs):
            at = self._rows[index]
            state[at + _INDEX] = index
            state[at + _QUIET_US] = max(row["quiet_us"], row["min_width_us"])
            state[at + _MIN_WIDTH_US] = row["min_width_us"]
            state[at + _BOUNCE_COST_US] = 1_000_000 // _BOUNCES_PER_EVENT // row["most_edges_per_s"]
            state[_INPUT_BITS] |= 1 << capture.bits[index]
        state[_ORIGIN], state[_KNOWN] = capture.origin, ticks_us()
        state[_RING_WORDS] = capture.ring_words
        self._adopt(capture.first_pins)

    @micropython.viper
    def drain(self) -> int:
        """Takes some changes. Returns the bits EVENTS, WAITING and BEHIND."""
        state, counter = ptr32(self._state), ptr32(self._counter)
        words = (state[_UNREAD] - counter[0]) & (_COUNTER_MASK - 1)  # only whole pairs
        if not words and not state[_WAITING_BITS]:
            return 0
        if words > state[_RING_WORDS] - _RING_MARGIN:  # they might be overwritten as they are read
            self._skip(words - (state[_RING_WORDS] >> 1))
            return EVENTS | BEHIND
        self._take_changes(words)
        now = int(ticks_us())
        is_behind = state[_UNREAD] != counter[0] & _COUNTER_MASK
        if state[_WAITING_BITS] | state[_LASTED_BITS]:
            self._report_lasting(state[_KNOWN] if is_behind else now)
        self.is_active = True
        found = state[_FOUND] | (WAITING if state[_WAITING_BITS] else 0)
        state[_FOUND] = 0
        return found | (BEHIND if is_behind else 0)

    @micropython.viper
    def settle(self, now: int) -> bool:
        """Ends the bursts that have gone quiet, and listens to the inputs that have flooded.

        All changes up to `now` must have been drained. Some may be later. Tells whether there may
        be new events.
        """
        state = ptr32(self._state)
        state[_KNOWN] = now
        if not self.is_active:
            return False
        rows = ptr32(self._rows)
        is_active = False
        flooding = 0
        for index in range(int(self.count)):
            at = rows[index]
            phase = state[at + _PHASE]
            if phase >= _DEAF:
                self._watch_flood(at, now)
            elif phase != _RESTING:
                quiet_us = (now - state[at + _LAST]) & _TICKS_MASK
                if quiet_us >= state[at + _QUIET_US] and quiet_us < _HALF_PERIOD:
                    self._end_burst(at)
            if state[at + _PHASE] != _RESTING:
                is_active = True
            if state[at + _PHASE] >= _DEAF:
                flooding |= 1 << index
        self._capture.keep_up(flooding)
        self.is_active = is_active
        return True

    @micropython.viper
    def write_bounces(self, body: ptr8, start: int) -> int:
        """Writes a u16 for each input, and returns their levels as bits."""
        state, rows = ptr32(self._state), ptr32(self._rows)
        levels = 0
        for index in range(int(self.count)):
            at = rows[index]
            body[start + 2 * index] = state[at + _BOUNCES] & 0xFF
            body[start + 2 * index + 1] = state[at + _BOUNCES] >> 8
            levels |= state[at + _LEVEL] << index
        return levels

    def copy_place(self, target: "array[int]") -> None:
        """Writes two words: where the next change lies in the ring, and the levels before it."""
        target[_UNREAD], target[_PINS] = self._state[_UNREAD], self._state[_PINS]

    def is_in_a_burst(self, index: int) -> bool:
        """Whether the input has yet to come to rest."""
        return self._state[self._rows[index] + _PHASE] != _RESTING

    def repeat_mutes(self) -> None:
        """Tells a new session of the inputs that are flooding already."""
        for index in range(self.count):
            if self._state[self._rows[index] + _PHASE] >= _DEAF:
                self._append(ticks_us(), wire.KIND_MUTED | index << 8, 0)

    @micropython.viper
    def _take_changes(self, words: int) -> object:
        """Reads some of the ring's unread words, and takes each edge in them.

        It is not split up, because a call takes as much time as three bounces do.
        """
        state, ring = ptr32(self._state), ptr32(self._ring)
        is_piling_up = words > state[_RING_WORDS] >> 2
        if words > _WORDS_PER_DRAIN:
            words = _RING_MARGIN if is_piling_up else _WORDS_PER_DRAIN
        while words:
            if is_piling_up:
                unread = (state[_UNREAD] - ptr32(self._counter)[0]) & _COUNTER_MASK
                if unread > state[_RING_WORDS] - _RING_MARGIN:
                    return  # the capture is about to overwrite it, and `drain` will skip it
            slot = (0 - state[_UNREAD]) & (state[_RING_WORDS] - 1)
            state[_UNREAD] = (state[_UNREAD] - 2) & _COUNTER_MASK
            words -= 2
            pins = ring[slot]
            changed = (pins ^ state[_PINS]) & state[_INPUT_BITS]
            state[_PINS] = pins & state[_INPUT_BITS]
            ticks = state[_KNOWN] = (state[_ORIGIN] - ring[slot + 1]) & _TICKS_MASK
            at = _ROWS
            bit = 1
            while changed:
                while not changed & bit:
                    at += _FIELDS
                    bit <<= 1
                changed ^= bit
                since_us = (ticks - state[at + _LAST]) & _TICKS_MASK

                # What the time since the input's last edge has decided.
                phase = state[at + _PHASE]
                if phase == _UNREPORTED:
                    state[_WAITING_BITS] = state[_WAITING_BITS] ^ bit
                    if state[_WAITING_BITS] & bit:  # the last two edges were a spike
                        age_us = (ticks - state[at + _FIRST]) & _TICKS_MASK
                        if since_us > _LONGEST_BOUNCE_BACK_US or age_us > state[at + _QUIET_US]:
                            phase = _RESTING
                    elif since_us >= state[at + _MIN_WIDTH_US]:
                        state[_LASTED_BITS] = state[_LASTED_BITS] | bit
                        phase = state[at + _PHASE] = _REPORTED
                if phase == _REPORTED and since_us >= state[at + _QUIET_US]:
                    self._report_lasting(ticks)
                    self._end_burst(at)
                    phase = _RESTING

                # The edge itself.
                state[at + _LAST] = ticks
                state[at + _RAW_LEVEL] = state[at + _RAW_LEVEL] ^ 1
                if phase == _RESTING:
                    state[at + _PHASE] = _UNREPORTED
                    state[at + _FIRST] = ticks
                    state[at + _TURN] = state[_UNREAD]
                    state[_WAITING_BITS] = state[_WAITING_BITS] | bit
                elif phase < _DEAF:
                    state[at + _BOUNCES] = (state[at + _BOUNCES] + 1) & 0xFFFF
                else:
                    if phase == _MUTED:
                        self._deafen(at)
                    continue

                # Its cost.
                debt_us = state[at + _DEBT_US] - since_us
                debt_us = (debt_us if debt_us > 0 else 0) + state[at + _BOUNCE_COST_US]
                if is_piling_up and since_us < _TOO_FAST_US:
                    debt_us += _SURCHARGE * state[at + _BOUNCE_COST_US]
                state[at + _DEBT_US] = debt_us
                if phase == _RESTING:
                    state[at + _FIRST_DEBT_US] = debt_us
                if debt_us > _MOST_DEBT_US or pins & _GAVE_UP:
                    self._mute(at, bit)

    @micropython.viper
    def _report_lasting(self, now: int) -> object:
        """Reports each new level that has lasted its minimum width by now, the oldest first."""
        state = ptr32(self._state)
        lasted, waiting = state[_LASTED_BITS], state[_WAITING_BITS]
        count = 0
        at = _ROWS
        bit = 1
        while bit <= lasted | waiting:
            if waiting & bit:
                width_us = (now - state[at + _LAST]) & _TICKS_MASK
                if width_us >= state[at + _MIN_WIDTH_US] and width_us < _HALF_PERIOD:
                    waiting ^= bit
                    lasted |= bit
            if lasted & bit:  # it is sorted into the queue
                place = _QUEUE + count
                while place > _QUEUE:
                    earlier_by = state[at + _TURN] - state[state[place - 1] + _TURN]
                    if (earlier_by - 1) & _COUNTER_MASK > _COUNTER_MASK >> 1:
                        break
                    state[place] = state[place - 1]
                    place -= 1
                state[place] = at
                count += 1
            at += _FIELDS
            bit <<= 1
        state[_WAITING_BITS] = waiting
        state[_LASTED_BITS] = 0
        for place in range(_QUEUE, _QUEUE + count):
            self._report(state[place], state[state[place] + _FIRST])

    @micropython.viper
    def _report(self, at: int, ticks: int) -> object:
        """Makes an event of the level that the input has not reported last."""
        state = ptr32(self._state)
        level = state[at + _LEVEL] = state[at + _LEVEL] ^ 1
        state[at + _PHASE] = _REPORTED
        cost_us = (_BOUNCES_PER_EVENT - 1) * state[at + _BOUNCE_COST_US]
        if state[at + _DEBT_US] < _URGENT_DEBT_US:
            state[_FOUND] = EVENTS
        else:
            cost_us *= 1 + _SURCHARGE
        state[at + _DEBT_US] = state[at + _DEBT_US] + cost_us
        self._append(ticks, int(wire.KIND_EDGE) | state[at + _INDEX] << 8, level)

    @micropython.viper
    def _end_burst(self, at: int) -> object:
        """If the input has come to rest at another level than was reported, that is an edge too."""
        state = ptr32(self._state)
        if state[at + _RAW_LEVEL] != state[at + _LEVEL]:
            is_reported = state[at + _PHASE] == _REPORTED
            self._report(at, state[at + _LAST] if is_reported else state[at + _FIRST])
        state[at + _PHASE] = _RESTING

    def _mute(self, at: int, bit: int) -> None:
        """Tells the host that an input floods, and stops listening to it."""
        state = self._state
        self._report_lasting(state[at + _LAST])
        state[_WAITING_BITS] &= ~bit
        # A flood's first edge is reported, however short. A later one among spikes is no press.
        began_the_flood = state[at + _FIRST_DEBT_US] < _MOST_DEBT_US // 2
        if state[at + _PHASE] == _UNREPORTED and began_the_flood:
            self._report(at, state[at + _FIRST])
        self._deafen(at)
        state[at + _FIRST] = state[at + _LAST]
        self._append(state[at + _LAST], wire.KIND_MUTED | state[at + _INDEX] << 8, 0)

    def _deafen(self, at: int) -> None:
        index, raw_level = self._state[at + _INDEX], self._state[at + _RAW_LEVEL]
        self._state[at + _PHASE] = _DEAF
        self._capture.deafen(index, int(raw_level == self._active_levels[index]))

    @micropython.native
    def _watch_flood(self, at: int, now: int) -> None:
        """Listens to a flooding input now and then, and unmutes it once it has calmed down."""
        state = self._state
        index, calm_us = state[at + _INDEX], ticks_diff(now, state[at + _LAST])
        if state[at + _PHASE] == _DEAF:
            if calm_us >= _DEAF_US:
                state[at + _PHASE], state[at + _LAST] = _MUTED, now
                self._capture.listen(index)
        elif calm_us >= max(_LEAST_CALM_US, state[at + _QUIET_US]):
            # When it came to this level is not known, so that makes no edge.
            level = state[at + _LEVEL] = state[at + _RAW_LEVEL]
            state[at + _PHASE], state[at + _DEBT_US] = _RESTING, 0
            self._append(now, wire.KIND_UNMUTED | index << 8, level)
            return
        if ticks_diff(now, state[at + _FIRST]) >= _REPEAT_MUTE_US:
            state[at + _FIRST] = now
            self._append(now, wire.KIND_MUTED | index << 8, 1)

    @micropython.viper
    def _skip(self, words: int) -> object:
        """The loop has stalled. Reports the oldest changes as missed, and goes on after them."""
        state, ring, rows = ptr32(self._state), ptr32(self._ring), ptr32(self._rows)
        state[_UNREAD] = (state[_UNREAD] - words) & _COUNTER_MASK
        slot = (0 - state[_UNREAD] - 2) & (state[_RING_WORDS] - 1)  # of the last that is skipped
        pins, ticks = ring[slot], (state[_ORIGIN] - ring[slot + 1]) & _TICKS_MASK
        for index in range(int(self.count)):
            if state[rows[index] + _PHASE] == _REPORTED:
                self._end_burst(rows[index])
        self._append(state[_KNOWN], int(wire.KIND_OVERRUN_BEGAN), 0)
        self._append(ticks, int(wire.KIND_OVERRUN_ENDED), 0)
        state[_KNOWN] = ticks
        self._adopt(pins & state[_INPUT_BITS])

    def _adopt(self, pins: int) -> None:
        """Takes the levels from these bits, without making up a time for them."""
        state = self._state
        state[_PINS], state[_WAITING_BITS] = pins, 0
        for index in range(self.count):
            at = self._rows[index]
            is_high = pins >> self._capture.bits[index] & 1
            state[at + _RAW_LEVEL] = int(is_high == self._active_levels[index])
            if state[at + _PHASE] < _DEAF:
                state[at + _PHASE], state[at + _LEVEL] = _RESTING, state[at + _RAW_LEVEL]
