"""Answers inputs' edges without the host. It runs in the alarm's interrupt, whatever the loop does.

It reads the capture's ring for itself, and has its own simple debouncing: the first change after a
quiet time counts. Only a reflex that drives a valve waits for the minimum width.

A pulse without a delay is quicker still, if its output has a state machine and is no valve. That
machine is primed to wait for the input's pin, and the interrupt only finds out that it has sprung.
"""

from array import array

import micropython
from micropython import const

from rigfw import wire
from rigfw.link.codec import get
from rigfw.outputs.limits import BY_REFLEX, NEVER_US, Limits
from rigfw.outputs.reports import Reports
from rigfw.ticks import ticks_us

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from rigfw.board import Board

    object = Any  # viper knows no other name for a Python object

COUNT = const(8)
LONGEST_DELAY_US = const(10_000_000)

# The state is one array of words, which begins with these fields. The first two are as in the
# debouncer, and the alarm reads the first four.
_UNREAD = const(0)
_PINS = const(1)
_WATCHED_PINS = const(2)
_RING_WORDS = const(3)
_THRESHOLDS = const(4)  # the level of each, as a bit
_ARMED_BITS = const(5)  # of the rows in use
_ORIGIN = const(6)
_ROWS = const(7)

# A row for each reflex.
_COMMAND = const(0)
_WORD = const(1)  # _PINS or _THRESHOLDS
_BIT = const(2)
_WANTED = const(3)  # the level of that bit at which it acts
_QUIET_US = const(4)
_MIN_WIDTH_US = const(5)
_OUTPUT = const(6)
_VALUE = const(7)
_WIDTH_US = const(8)
_DELAY_US = const(9)
_TIMES_LEFT = const(10)
_TRIGGER = const(11)  # 0, or if it can be primed: its pin, the wanted level, and _CAN_PRIME
_IS_PRIMED = const(12)
_RAW_LEVEL = const(13)
_LEVEL = const(14)
_IS_BOUNCING = const(15)
_LAST = const(16)  # the ticks of the last raw change
_EDGE = const(17)  # those of the last edge that it acts on
_IS_DUE = const(18)  # it waits out its delay
_FIELDS = const(19)

_MOST_WORDS = const(64)  # in one look, so that a flood leaves the loop the time to mute it
_CAN_PRIME = const(0x40)
_MOST_CHANGES = const(4)
_PRIMED_US = const(5)  # from the edge to a primed output's pin
_RECENT_US = const(1000)
_COUNTER_MASK = const(0x7FFFFFF)
_TICKS_MASK = const(0x3FFFFFFF)
_HALF_PERIOD = const(0x20000000)


class Reflexes:
    """The reflexes that the host has armed.

    While it `is_watching`, `look` has to be called as soon as an input changes. `sources` are the
    buffers in which an alarm can see such a change.
    """

    def __init__(
        self,
        profile: "dict[str, Any]",
        board: "Board",
        limits: Limits,
        drivers: "Any",
        reports: Reports,
    ) -> None:
        self.is_watching = self._is_open = False
        self._inputs, self._outputs = profile["inputs"], profile["outputs"]
        self._limits, self._drivers, self._report = limits, drivers, reports.add
        self._debouncer, capture = board.debouncer, board.capture
        self._ring, self._counter, self._bits = capture.ring, capture.counter, capture.bits
        self._state = array("i", [0] * (_ROWS + COUNT * _FIELDS))
        self._state[_ORIGIN], self._state[_RING_WORDS] = capture.origin, capture.ring_words
        self.thresholds, self.sources = None, [self._state, self._ring, self._counter]
        if profile["thresholds"]:
            from rigfw.inputs.thresholds import Thresholds

            self.thresholds = Thresholds(profile, board.sampler, reports)
            self.sources += (self.thresholds.calm,) + board.sampler.sources

    @micropython.native
    def arm(self, body: bytearray, is_allowed: bool, now: int) -> bool:
        """Takes an ARM, and tells whether it has been obeyed. `is_allowed` is about its output."""
        state, slot, input = self._state, body[wire.ARM_REFLEX], body[wire.ARM_INPUT]
        times, delay_us = get(body, wire.ARM_TIMES, 2), get(body, wire.ARM_DELAY_US, 4)
        if slot >= COUNT:
            return False
        if not times:
            self._disarm(slot)
            return True
        inputs = len(self._inputs) + (self.thresholds.count if self.thresholds else 0)
        is_free = not state[_ARMED_BITS] >> slot & 1
        if not (is_allowed and is_free and input < inputs and delay_us <= LONGEST_DELAY_US):
            return False
        at, output = _ROWS + slot * _FIELDS, body[wire.ARM_OUTPUT]
        if self._outputs[output]["valve"] and times == wire.ENDLESS:
            return False
        state[at + _COMMAND], state[at + _OUTPUT] = get(body, wire.ARM_COMMAND, 2), output
        state[at + _VALUE] = get(body, wire.ARM_VALUE, 2)
        state[at + _WIDTH_US] = get(body, wire.ARM_WIDTH_US, 4)
        state[at + _DELAY_US], state[at + _TIMES_LEFT] = delay_us, times
        self._listen(at, input, body[wire.ARM_EDGE] & 1, now)
        state[_ARMED_BITS] |= 1 << slot
        self.is_watching = True
        return True

    @micropython.native
    def disarm_all(self, now: int) -> None:
        """Disarms every reflex, also those that have been set off and wait out their delay."""
        for slot in range(COUNT):
            self._state[_ROWS + slot * _FIELDS + _IS_DUE] = 0
            self._disarm(slot)
        if self.is_watching:
            self.look(now)

    def reset(self, is_open: bool) -> None:
        """Disarms all, and resets the thresholds."""
        self._state[_ARMED_BITS] = self._state[_WATCHED_PINS] = 0
        self.is_watching = self._is_open = bool(is_open and self.thresholds)
        if self.thresholds:
            self.thresholds.reset()

    @micropython.viper
    def look(self, now: int) -> int:
        """Acts on what has happened. Returns how long it may wait if no input changes."""
        state, thresholds, wait_us = ptr32(self._state), self.thresholds, int(NEVER_US)
        if thresholds:
            wait_us = int(thresholds.look(now))
            state[_THRESHOLDS] = ptr32(thresholds.state)[0]
        if not state[_ARMED_BITS]:
            return wait_us
        # An edge may have come while the thresholds were read. It should not need another look.
        read_at = int(ticks_us()) if thresholds else now
        self._read_ring()
        self._follow(read_at)
        for slot in range(COUNT):
            at = _ROWS + slot * _FIELDS
            if not (state[_ARMED_BITS] >> slot) & 1:
                continue
            if state[at + _IS_DUE]:
                left_us = (state[at + _EDGE] + state[at + _DELAY_US] - now) & _TICKS_MASK
                if left_us >= _HALF_PERIOD or left_us <= (read_at - now) & _TICKS_MASK:
                    self._act(at)
                elif left_us < wait_us:
                    wait_us = left_us
            if state[at + _TRIGGER]:
                self._tend_priming(at, now)
            if state[at + _IS_BOUNCING] or state[at + _RAW_LEVEL] != state[at + _LEVEL]:
                lasts_us = state[at + (_QUIET_US if state[at + _IS_BOUNCING] else _MIN_WIDTH_US)]
                left_us = (state[at + _LAST] + lasts_us - now) & _TICKS_MASK
                left_us = left_us if left_us < _HALF_PERIOD else 0
                wait_us = left_us if left_us < wait_us else wait_us
            if not state[at + _TIMES_LEFT] | state[at + _IS_DUE] | state[at + _IS_PRIMED]:
                state[_ARMED_BITS] = state[_ARMED_BITS] ^ 1 << slot
                self._report(now, int(wire.KIND_DISARMED) | slot << 8, state[at + _COMMAND])
                if not state[_ARMED_BITS]:
                    state[_WATCHED_PINS] = 0
                    self.is_watching = self._is_open
        return wait_us

    @micropython.native
    def _listen(self, at: int, input: int, edge: int, now: int) -> None:
        """Points a reflex at its input. If that is in a burst, it has to become quiet first."""
        state, output = self._state, self._outputs[self._state[at + _OUTPUT]]
        if state[_ARMED_BITS]:
            self._read_ring()
        else:
            self._debouncer.copy_place(state)
        for field in range(_QUIET_US, _OUTPUT):
            state[at + field] = 0
        for field in range(_IS_PRIMED, _FIELDS):
            state[at + field] = 0
        state[at + _TRIGGER], state[at + _LAST] = 0, now
        if input >= len(self._inputs):
            state[at + _WORD], state[at + _WANTED] = _THRESHOLDS, edge
            state[at + _BIT] = input - len(self._inputs)
        else:
            row = self._inputs[input]
            state[at + _WORD], state[at + _BIT] = _PINS, self._bits[input]
            state[at + _WANTED], state[at + _QUIET_US] = int(edge == row["active"]), row["quiet_us"]
            state[at + _IS_BOUNCING] = int(self._debouncer.is_in_a_burst(input))
            state[_WATCHED_PINS] |= 1 << self._bits[input]
            is_at_once = state[at + _WIDTH_US] and not state[at + _DELAY_US]
            if output["valve"]:
                state[at + _MIN_WIDTH_US] = row["min_width_us"]
            elif is_at_once and output["machine"] and self._drivers.CAN_PRIME:
                state[at + _TRIGGER] = row["pin"] | state[at + _WANTED] << 5 | _CAN_PRIME
        level = state[state[at + _WORD]] >> state[at + _BIT] & 1
        state[at + _RAW_LEVEL] = state[at + _LEVEL] = level

    @micropython.native
    def _disarm(self, slot: int) -> None:
        """Lets a reflex end. What has been set off is still done, and `look` frees the row."""
        at = _ROWS + slot * _FIELDS
        if self._state[_ARMED_BITS] >> slot & 1:
            self._state[at + _TIMES_LEFT] = 0
            if self._state[at + _IS_PRIMED]:
                self._limits.unprime(self._state[at + _OUTPUT])

    @micropython.viper
    def _read_ring(self) -> object:
        """Follows the watched pins through the capture's new changes."""
        state, ring = ptr32(self._state), ptr32(self._ring)
        words = (state[_UNREAD] - ptr32(self._counter)[0]) & (_COUNTER_MASK - 1)
        if words > _MOST_WORDS:
            state[_UNREAD] = (state[_UNREAD] - words + _MOST_WORDS) & _COUNTER_MASK
            words = _MOST_WORDS
        changes = _MOST_CHANGES
        while words:
            words -= 2
            slot = (0 - state[_UNREAD]) & (state[_RING_WORDS] - 1)
            state[_UNREAD] = (state[_UNREAD] - 2) & _COUNTER_MASK
            changed = (ring[slot] ^ state[_PINS]) & state[_WATCHED_PINS]
            state[_PINS] = ring[slot]
            if changed and changes:
                changes -= 1
                self._follow((state[_ORIGIN] - ring[slot + 1]) & _TICKS_MASK)

    @micropython.viper
    def _follow(self, ticks: int) -> object:
        """Brings each reflex's input up to this time, at which its word has been read."""
        state = ptr32(self._state)
        armed, at = state[_ARMED_BITS], _ROWS
        while armed:
            has_news = armed & 1
            while has_news:
                since_us = (ticks - state[at + _LAST]) & _TICKS_MASK
                since_us = since_us if since_us < _HALF_PERIOD else 0
                if since_us >= state[at + _QUIET_US]:
                    state[at + _IS_BOUNCING] = 0
                is_new = state[at + _RAW_LEVEL] != state[at + _LEVEL]
                if (
                    is_new
                    and not state[at + _IS_BOUNCING]
                    and since_us >= state[at + _MIN_WIDTH_US]
                ):
                    state[at + _LEVEL] = state[at + _RAW_LEVEL]
                    state[at + _IS_BOUNCING] = 1 if since_us < state[at + _QUIET_US] else 0
                    is_wanted = state[at + _LEVEL] == state[at + _WANTED]
                    if is_wanted and state[at + _TIMES_LEFT] and not state[at + _IS_DUE]:
                        state[at + _EDGE] = state[at + _LAST]
                        state[at + _IS_DUE] = 1 - state[at + _IS_PRIMED]
                raw_level = (state[state[at + _WORD]] >> state[at + _BIT]) & 1
                has_news = raw_level ^ state[at + _RAW_LEVEL]
                if has_news:
                    state[at + _RAW_LEVEL] = raw_level
                    state[at + _LAST] = ticks
            armed >>= 1
            at += _FIELDS

    @micropython.viper
    def _act(self, at: int) -> object:
        """Drives a reflex's output. If the output is busy, the edge does not count."""
        state, limits = ptr32(self._state), self._limits
        output = state[at + _OUTPUT]
        state[at + _IS_DUE] = 0
        if limits.admit(output, state[at + _VALUE], state[at + _WIDTH_US]):
            self._count(at, limits.complete(output, limits.begin(), BY_REFLEX))

    @micropython.viper
    def _tend_priming(self, at: int, now: int) -> object:
        """Primes a reflex's output once its input rests, and notices when it has sprung."""
        state, limits = ptr32(self._state), self._limits
        output, wanted = state[at + _OUTPUT], state[at + _WANTED]
        if not state[at + _IS_PRIMED]:
            is_at_rest = state[at + _RAW_LEVEL] != wanted and state[at + _LEVEL] != wanted
            if is_at_rest and state[at + _TIMES_LEFT] and not state[at + _IS_BOUNCING]:
                primed = limits.prime(output, state[at + _TRIGGER], state[at + _WIDTH_US])
                state[at + _IS_PRIMED] = 1 if primed else 0
        elif not limits.is_primed(output):
            state[at + _IS_PRIMED] = 0  # something else has taken the output
        elif self._drivers.has_sprung(output):
            began = (state[at + _EDGE] + _PRIMED_US) & _TICKS_MASK
            if state[at + _LEVEL] != wanted and (now - began) & _TICKS_MASK > _RECENT_US:
                began = state[at + _LAST] = now  # the edge came after the ring was read
                state[at + _LEVEL] = wanted
                state[at + _IS_BOUNCING] = 1
            state[at + _IS_PRIMED] = 0
            limits.spring(output, began, state[at + _WIDTH_US])
            self._count(at, began)

    @micropython.viper
    def _count(self, at: int, began: int) -> object:
        """Reports that a reflex has fired, and takes one from the times that it has left."""
        state = ptr32(self._state)
        if state[at + _TIMES_LEFT] and state[at + _TIMES_LEFT] != int(wire.ENDLESS):
            state[at + _TIMES_LEFT] = state[at + _TIMES_LEFT] - 1
        self._report(began, int(wire.KIND_REFLEX) | state[at + _OUTPUT] << 8, state[at + _COMMAND])
