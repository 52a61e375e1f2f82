"""Lets the ADC convert some pins in turn at its own pace, while DMA fills a ring."""

import machine
import micropython
from micropython import const

from rigfw.memory import DMA_RING_SIZE, Buffers
from rigfw.pico import chip
from rigfw.pico.dma import DmaRing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    object = Any  # viper knows no other name for a Python object

RING_SLOTS = const(4096)

_HALFWORDS = const(1)  # as the size of a transfer
_COUNTER_MASK = const(0x7FFFFFF)
_TICKS_MASK = const(0x3FFFFFFF)
_FIRST_ADC_PIN = const(26)

# The ADC's registers, in words, and their bits.
_CS = const(0)
_FCS = const(2)
_FIFO = const(3)
_DIV = const(4)
_ENABLE = const(1)
_START_MANY = const(8)
_READY = const(0x100)
_FIRST_CHANNEL_SHIFT = const(12)
_ROUND_ROBIN_SHIFT = const(16)
_FIFO_TO_DMA = const(0x1000009)  # on, with a request for each result
_DIVIDER_PER_US = const(48 * 256)  # it counts 256ths of a cycle at 48 MHz
_CONVERSION_US = const(2)


class Adc:
    """It shares the timer's crystal, so the time of each conversion follows from its count."""

    def __init__(self, pins: list[int], buffers: Buffers) -> None:
        """It begins with the first pin, and goes on by rising numbers."""
        self._channels = pins[0] - _FIRST_ADC_PIN << _FIRST_CHANNEL_SHIFT
        for pin in pins:
            machine.ADC(pin)  # this switches the ADC on, and the pin's digital side off
            self._channels |= 1 << pin - _FIRST_ADC_PIN + _ROUND_ROBIN_SHIFT
        self._adc = chip.registers(chip.ADC)
        last_ring = 4 * len(buffers.dma_words) // DMA_RING_SIZE - 2
        self._dma = DmaRing(buffers, last_ring, chip.ADC + 4 * _FIFO, chip.DREQ_ADC, _HALFWORDS)
        self.ring, self.counter = self._dma.ring, self._dma.counter

    @micropython.viper
    def start(self, period_us: int, conversions: int, counter_before: object) -> int:
        """Makes so many conversions in each period, which must divide the divider's 12,288.

        Returns the ticks of the first, and notes what the counter held before it.
        """
        adc, counter, timer = ptr32(self._adc), ptr32(self.counter), ptr32(chip.MICROSECONDS)
        control = _ENABLE | int(self._channels)
        interrupts = machine.disable_irq()
        adc[_FCS] = _FIFO_TO_DMA
        adc[_DIV] = _DIVIDER_PER_US // conversions * period_us - 256
        adc[_CS] = control
        before = counter[0]
        ptr32(counter_before)[0] = before & _COUNTER_MASK
        adc[_CS] = control | _START_MANY
        while counter[0] == before:
            pass
        first = (timer[0] - _CONVERSION_US) & _TICKS_MASK
        machine.enable_irq(interrupts)
        return first

    @micropython.viper
    def stop(self) -> object:
        """Stops converting."""
        adc = ptr32(self._adc)
        adc[_CS] = _ENABLE
        while not adc[_CS] & _READY:
            pass

    def close(self) -> None:
        """Stops, and frees the DMA."""
        self.stop()
        self._leave_fifo()
        self._dma.close()

    @micropython.viper
    def _leave_fifo(self) -> object:
        ptr32(self._adc)[_FCS] = 0
