"""Stand-ins for MicroPython's `machine` and `time`. This file runs on MicroPython too."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    # Nanoseconds from the first handshake, the pin, and its level or its ADC counts.
    Change = tuple[int, int, int]

_TICKS_PERIOD = 1 << 30
_CENTRE_COUNTS = 32768


class Hardware:
    """The pins and the crystal. A change interrupts the firmware when it next reads the clock."""

    def __init__(
        self,
        board_id: bytes,
        host_ns: "Callable[[], int]",
        device_us: "Callable[[int], int]",
        script: "Iterator[Change]",
        on_change: "Callable[[int, int, int], None]",
    ) -> None:
        self.board_id = board_id
        self.host_ns = host_ns
        self.values: dict[int, int] = {}
        self.resting_counts: dict[int, int] = {}  # of ADC pins, unless that is the middle
        self.jumpers: list[tuple[int, int, int]] = []  # output pin, input pin, and 1 to invert
        # When each is due, its handler, and its period on the device's clock if it repeats.
        self.timers: dict[object, tuple[int, Callable[[], None], int]] = {}
        self.handlers: dict[int, Callable[[], None]] = {}
        self.next_change_ns: int | None = None
        self._device_us = device_us
        self._script = script
        self._on_change = on_change
        self._origin_ns: int | None = None
        self._next: Change | None = None
        self._interrupt_ns: int | None = None

    def start_script(self) -> None:
        """Only the first call counts."""
        if self._origin_ns is None:
            self._origin_ns = self.host_ns()
            self._load_change()

    def ticks_us(self) -> int:
        """The board's clock. In an interrupt, it shows the time of that interrupt."""
        time_ns = self._interrupt_ns
        if time_ns is None:
            time_ns = self.host_ns()
            self.catch_up(time_ns)
        return self._device_us(time_ns) % _TICKS_PERIOD

    def catch_up(self, time_ns: int) -> None:
        """Lets the changes and timers up to this time interrupt, in their order."""
        while True:
            timer, due_ns = None, time_ns + 1
            for other in self.timers:
                if self.timers[other][0] < due_ns:
                    timer, due_ns = other, self.timers[other][0]
            change_ns = self.next_change_ns
            if self._next and change_ns is not None and change_ns <= min(due_ns, time_ns):
                self.change(change_ns, self._next[1], self._next[2])
                self._load_change()
            elif timer is None:
                return
            else:
                _, ring, period_us = self.timers.pop(timer)
                if period_us:
                    self.timers[timer] = self.after(due_ns, period_us), ring, period_us
                self._interrupt(due_ns, ring)

    def due_ns(self) -> "int | None":
        """When the next change or the end of a pulse will interrupt. Samples can wait."""
        times = [due_ns for due_ns, _, period_us in self.timers.values() if not period_us]
        if self.next_change_ns is not None:
            times.append(self.next_change_ns)
        return min(times) if times else None

    def after(self, time_ns: int, device_us: int) -> int:
        """A host time at which the device's clock shows so much more than at `time_ns`."""
        wanted_us, soonest_ns = self._device_us(time_ns) + device_us, time_ns + 1000
        time_ns += 1000 * device_us
        for _ in range(3):
            time_ns += 1000 * (wanted_us - self._device_us(time_ns))
        return max(time_ns, soonest_ns)

    def now_ns(self) -> int:
        """The host time. In an interrupt, it is the time of that interrupt."""
        return self.host_ns() if self._interrupt_ns is None else self._interrupt_ns

    def change(self, time_ns: int, pin: int, value: int) -> None:
        """The handler sees the clock as it was at `time_ns`, as a hard interrupt would have."""
        if value == self.values.get(pin):
            return
        self._on_change(time_ns, pin, value)
        self.values[pin] = value
        if pin in self.handlers:
            self._interrupt(time_ns, self.handlers[pin])
        for output, input, flip in self.jumpers:
            if output == pin:
                self.change(time_ns, input, value ^ flip)

    def hold_interrupts(self, are_held: bool) -> None:
        """While they are held, the clock stands still."""
        time_ns = self.host_ns()
        if are_held:
            self.catch_up(time_ns)
        self._interrupt_ns = time_ns if are_held else None

    def modules(self) -> "dict[str, Any]":
        """The stand-ins, by the names under which the firmware imports them."""
        return {"machine": _machine(self), "time": _time(self)}

    def _interrupt(self, time_ns: int, handler: "Callable[[], None]") -> None:
        outer, self._interrupt_ns = self._interrupt_ns, time_ns
        handler()
        self._interrupt_ns = outer

    def _load_change(self) -> None:
        self._next = self.next_change_ns = None
        for change in self._script:
            self._next = change
            self.next_change_ns = (self._origin_ns or 0) + change[0]
            break


def steady_crystal(start_ns: int, start_ticks: int, drift_ppm: float) -> "Callable[[int], int]":
    """A function from host time to the time of a clock that drifts at a constant rate."""

    def device_us(time_ns: int) -> int:
        elapsed_ns = time_ns - start_ns
        return start_ticks + (elapsed_ns + int(elapsed_ns * drift_ppm / 1e6)) // 1000

    return device_us


def _time(hardware: Hardware) -> object:
    class Time:
        ticks_us = staticmethod(hardware.ticks_us)

        @staticmethod
        def ticks_add(ticks: int, delta: int) -> int:
            return (ticks + delta) % _TICKS_PERIOD

        @staticmethod
        def ticks_diff(end: int, start: int) -> int:
            return (end - start + _TICKS_PERIOD // 2) % _TICKS_PERIOD - _TICKS_PERIOD // 2

    return Time


def _machine(hardware: Hardware) -> object:
    class Machine:
        class Pin:
            IN, OUT, PULL_UP, PULL_DOWN, IRQ_FALLING, IRQ_RISING = 0, 1, 1, 2, 4, 8

            def __init__(self, pin: int, mode: int, pull: int = -1, value: int = 0) -> None:
                self._pin = pin
                hardware.values.setdefault(pin, 1 if pull == self.PULL_UP else value)

            def value(self, level: "int | None" = None) -> int:
                if level is not None:
                    hardware.change(hardware.now_ns(), self._pin, level)
                return hardware.values[self._pin]

            def irq(self, handler: "Any", trigger: int = 0, hard: bool = False) -> None:
                if handler:
                    hardware.handlers[self._pin] = lambda: handler(self)
                else:
                    hardware.handlers.pop(self._pin, None)

        class ADC:
            def __init__(self, pin: int) -> None:
                self._pin = pin
                hardware.values.setdefault(pin, hardware.resting_counts.get(pin, _CENTRE_COUNTS))

            def read_u16(self) -> int:
                return hardware.values[self._pin]

        class PWM:
            def __init__(self, pin: "Any", freq: int, duty_u16: int) -> None:
                self.duty_u16 = pin.value
                self.duty_u16(duty_u16)

        class Timer:
            ONE_SHOT, PERIODIC = 0, 1

            def __init__(self, number: int) -> None:
                pass

            def init(self, mode: int, period: int, tick_hz: int, callback: "Any") -> None:
                period_us = period * 1_000_000 // tick_hz
                due_ns = hardware.after(hardware.now_ns(), period_us)
                hardware.timers[self] = due_ns, lambda: callback(self), period_us * mode

            def deinit(self) -> None:
                hardware.timers.pop(self, None)

        @staticmethod
        def disable_irq() -> None:
            hardware.hold_interrupts(True)

        @staticmethod
        def enable_irq(_state: None) -> None:
            hardware.hold_interrupts(False)

        @staticmethod
        def unique_id() -> bytes:
            return hardware.board_id

    return Machine
