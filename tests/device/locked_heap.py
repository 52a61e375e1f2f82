"""A MicroPython program that runs the firmware with the heap locked, so that allocating raises.

Its stand-ins allocate nothing themselves. The ticks wrap in the course of it.
"""

import gc
import sys
import time

import micropython

MASK = 0x3FFFFFFF
NOTHING, READY = (), ((None, 5),)


class Time:
    now = MASK - 200_000
    if time.ticks_add(0, -1) == MASK:
        ticks_add, ticks_diff = time.ticks_add, time.ticks_diff
    else:
        ticks_add = lambda ticks, delta: (ticks + delta) & MASK  # noqa: E731
        ticks_diff = lambda end, start: ((end - start + 0x20000000) & MASK) - 0x20000000  # noqa: E731

    def ticks_us():
        return Time.now


class Machine:
    pins = []  # noqa: RUF012

    class Pin:
        IN = OUT = PULL_UP = PULL_DOWN = IRQ_RISING = IRQ_FALLING = 0

        def __init__(self, *_, **__):
            self.level = 1

        def irq(self, handler, trigger=0, hard=False):
            self.handler = handler
            if self not in Machine.pins:
                Machine.pins.append(self)

        def value(self, level=None):
            return self.level

    class ADC:
        def __init__(self, pin):
            pass

        def read_u16(self):
            return Time.now & 0xFFFF

    class Timer:
        ONE_SHOT, PERIODIC = 0, 1
        all = []  # noqa: RUF012

        def __init__(self, number):
            self.callback, self.mode, self.period, self.due = None, 0, 0, 0
            Machine.Timer.all.append(self)

        def init(self, mode, period, tick_hz, callback):
            self.callback, self.mode, self.period = callback, mode, period
            self.due = Time.ticks_add(Time.now, period)

        def deinit(self):
            self.callback = None

    def disable_irq():
        pass

    def enable_irq(state):
        pass

    def unique_id():
        return b"12345678"


class Port:
    """Stands in for sys, select and both streams."""

    POLLIN, POLLOUT, platform = 1, 4, "test"

    def __init__(self):
        self.stdin = self.stdout = self.buffer = self
        self.inbox, self.at, self.size, self.written = bytearray(200), 0, 0, 0

    def readinto(self, buffer):
        buffer[0] = self.inbox[self.at]
        self.at += 1
        return 1

    def write(self, buffer, start, size=None):
        self.written += size or start

    class poll:
        def register(self, stream, flags):
            self.flags = flags

        def ipoll(self, timeout):
            return READY if self.flags == 4 or port.at < port.size else NOTHING


class Os:
    def urandom(count):
        return (MASK - 1 - Time.now).to_bytes(4, "little")  # for the largest boot identity


class Gc:
    """The WebAssembly build's heap starts small, and grows."""

    collect, threshold = gc.collect, abs

    def mem_free():
        return 480_000


port = Port()
sys.modules["gc"] = Gc
sys.modules.update({"time": Time, "machine": Machine, "select": port, "sys": port, "os": Os})

from rigfw import wire  # noqa: E402
from rigfw.link import codec  # noqa: E402

if sys.platform == "webassembly":
    # Only viper can hold a CRC-32 without allocating, and this build has none.
    def with_heap(function):
        def unlocked(first, second, third, fourth=None):
            micropython.heap_unlock()
            size = function(*(it for it in (first, second, third, fourth) if it is not None))
            micropython.heap_lock()
            return size

        return unlocked

    codec.seal, codec.unseal = with_heap(codec.seal), with_heap(codec.unseal)

from rigfw.board import Board  # noqa: E402
from rigfw.link.codec import put, seal  # noqa: E402
from rigfw.memory import Buffers  # noqa: E402

board = Board(PROFILE, Buffers(PROFILE))  # noqa: F821 - the test puts it first
body = bytearray(64)


@micropython.native
def send(kind, size, first, second):
    body[0], body[1] = wire.VERSION, kind
    put(body, wire.HEADER_BOOT, 4, MASK)
    put(body, wire.HEADER_FRAME, 2, (board.link.sender.next_frame() - 1) & 0xFFFF)
    put(body, 8, 4, first)
    put(body, 12, 4, second)
    port.at, port.size = 0, seal(body, size, port.inbox)


def edge(number):
    pin = Machine.pins[number]
    pin.level ^= 1
    if pin.handler:
        pin.handler(pin)


@micropython.native
def ring_timers():
    for number in range(len(Machine.Timer.all)):
        timer = Machine.Timer.all[number]
        if (callback := timer.callback) and Time.ticks_diff(Time.now, timer.due) >= 0:
            timer.due = Time.ticks_add(Time.now, timer.period)
            timer.callback = callback if timer.mode else None
            callback(timer)


def handlers_alone():
    for number in range(3000):  # more than their ring holds, and until they give up
        Time.now = Time.ticks_add(Time.now, 10)
        edge(number % 8)


@micropython.native
def whole_loop(steps, is_host_there):
    for step in range(steps):
        Time.now = Time.ticks_add(Time.now, 200)
        if step % 7 == 0 or step % 100 < 3:
            edge(step // 7 % 8)
        if step % 10_000 < 6000:
            edge(8)  # a flood
        ring_timers()
        if is_host_there and port.at == port.size:
            if step % 50 < 4:
                send(wire.PROBE, wire.PROBE_SIZE, step, 0)
            elif step % 301 < 8:
                put(body, wire.PULSE_EXPIRES_US + 3, 3, step % 3 * 64)
                send(wire.PULSE, wire.PULSE_SIZE, step | step % 5 << 16 | 60 << 24, 0)
            elif step % 211 < 8:  # a level, or a reflex that sets one
                for at in range(wire.PULSE_EXPIRES_US, wire.ARM_SIZE):
                    body[at] = 0
                put(body, wire.PULSE_EXPIRES_US + 3, 3, 128)
                body[wire.SET_VALUE], body[wire.ARM_TIMES] = step & 1, 3
                send(wire.SET if step % 3 else wire.ARM, wire.ARM_SIZE, step | 1 << 16, 0)
            elif step % 997 < 4:
                send(wire.HELLO, wire.HELLO_SIZE, 0, 0)
            else:
                events, samples = board.events.next_number(), board.samples.next_number()
                send(wire.ACK, wire.ACK_SIZE, max(0, events - 2), max(0, samples - 6))
        board.step()


def lock_holds():
    try:
        return not [MASK]
    except MemoryError:
        return True


def main():
    micropython.heap_lock()
    holds = lock_holds()
    send(wire.START, wire.START_SIZE, MASK, 1000)
    whole_loop(10, False)
    handlers_alone()
    whole_loop(5000, True)
    whole_loop(110_000, False)  # until both rings overflow
    held = board.events.unsent()
    whole_loop(2000, True)
    micropython.heap_unlock()
    print(holds, held, board.samples.next_number(), Time.now, port.written, end=" ")
    # A large frame goes on the stack while the heap is locked, so those are found by counting.
    if sys.platform == "webassembly":
        return print("uncounted")
    before = micropython.mem_total()
    whole_loop(5000, True)
    return print(micropython.mem_total() - before)


main()
