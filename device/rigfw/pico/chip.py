"""Where the chip's registers are, by the Pico SDK's maps of the RP2040 and the RP2350."""

import sys

import uctypes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

if "RP2040" in sys.implementation._machine:
    IO_BANK, ADC, TIMER, WATCHDOG = 0x40014000, 0x4004C000, 0x40054000, 0x40058000
    PADS, PWM, DREQ_ADC = 0x4001C000, 0x40050000, 36
    GPIO_OUT_CLR, GPIO_OUT_XOR, GPIO_OE_SET = 0x18, 0x1C, 0x24
else:
    IO_BANK, ADC, TIMER, WATCHDOG = 0x40028000, 0x400A0000, 0x400B0000, 0x400D8000
    PADS, PWM, DREQ_ADC = 0x40038000, 0x400A8000, 48
    GPIO_OUT_CLR, GPIO_OUT_XOR, GPIO_OE_SET = 0x20, 0x28, 0x38
USB_MEMORY, USB, PIO0, PIO1 = 0x50100000, 0x50110000, 0x50200000, 0x50300000
SIO, DREQ_PIO0_RX0 = 0xD0000000, 4
FUNCTION_PWM, FUNCTION_SIO, FUNCTION_PIO0 = 4, 5, 6
PAD_IS_OFF = 0x180  # its output is disabled, or on the RP2350, it is isolated

SET_BITS, CLEAR_BITS = 0x2000, 0x3000  # added to an address, these write only the bits that are 1


def registers(address: int, size: int = 256) -> "Any":
    """The registers as a buffer for viper's `ptr32`. Their address is too large for a small int."""
    return uctypes.bytearray_at(address, size)


MICROSECONDS = registers(TIMER + 0x28)
