"""Captures changes without the processor: PIO stamps them, and DMA fills a ring.

inputs/debounce.py has the ring's layout.
"""

import machine
import micropython
import rp2
from micropython import const

from rigfw.memory import DMA_RING_SIZE, Buffers
from rigfw.pico import chip
from rigfw.pico.dma import DmaRing
from rigfw.pico.programs import CAPTURE_HZ, capture_program

_PIO_RXF0 = const(0x20)
_WORDS = const(2)  # as the size of a transfer
# A pin's INOVER field, which decides what the chip's peripherals see of it.
_AS_IT_IS = const(0)
_LOW = const(2)
_INOVER_SHIFT = const(16)
_TICKS_MASK = const(0x3FFFFFFF)


class PioCapture:
    """It watches every pin from the lowest input to the highest. The others are held low for it."""

    NAME = "pio"
    stamp_error_us = 3
    ring_words = DMA_RING_SIZE // 4

    def __init__(self, pins: list[machine.Pin], numbers: list[int], buffers: Buffers) -> None:
        self._numbers = numbers
        self._watched = range(min(numbers), max(numbers) + 1)
        self._io_bank = chip.registers(chip.IO_BANK)
        for number in self._watched:
            _override(self._io_bank, number, _AS_IT_IS if number in numbers else _LOW)
        self.bits = bytes(number - min(numbers) for number in numbers)
        self.first_pins = sum(pins[index].value() << bit for index, bit in enumerate(self.bits))

        self._program = capture_program(len(self._watched))
        self._machine = rp2.StateMachine(0)
        self._machine.init(self._program, freq=CAPTURE_HZ, in_base=machine.Pin(min(numbers)))
        self._machine.exec("mov(osr, null)")
        self._machine.exec("mov(y, invert(null))")  # so that it begins by pushing the levels
        self._dma = DmaRing(buffers, 0, chip.PIO0 + _PIO_RXF0, chip.DREQ_PIO0_RX0, _WORDS)
        self.ring, self.counter = self._dma.ring, self._dma.counter
        enable = chip.registers(chip.PIO0 + chip.SET_BITS)
        interrupts = machine.disable_irq()
        self.origin = _release(enable, chip.MICROSECONDS)
        machine.enable_irq(interrupts)

    @staticmethod
    def is_exact() -> bool:
        """Whether PIO's divider can give its rate exactly. If not, its time would drift."""
        return 256 * int(machine.freq() or 0) % CAPTURE_HZ == 0

    def deafen(self, index: int, level: int) -> None:
        """Ignores an input, which last had this level."""
        _override(self._io_bank, self._numbers[index], _LOW + level)

    def listen(self, index: int) -> None:
        """Notes an input's changes again, beginning with one that it has made meanwhile."""
        _override(self._io_bank, self._numbers[index], _AS_IT_IS)

    @micropython.viper
    def keep_up(self, flooding: int) -> object:
        """PIO takes no time from the loop, so it never has to give up."""

    def close(self) -> None:
        """Frees the state machine, DMA and pins."""
        self._machine.active(0)
        self._dma.close()
        rp2.PIO(0).remove_program(self._program)
        for number in self._watched:
            _override(self._io_bank, number, _AS_IT_IS)


@micropython.viper
def _override(registers: ptr32, number: int, value: int) -> object:
    control = 2 * number + 1
    others = registers[control] ^ (registers[control] & (3 << _INOVER_SHIFT))
    registers[control] = others | value << _INOVER_SHIFT


@micropython.viper
def _release(control: ptr32, timer: ptr32) -> int:
    """Starts state machine 0 and reads the timer, a few cycles apart."""
    control[0] = 1
    return timer[0] & _TICKS_MASK
