"""Drives the output pins by their registers. Every method may be called in a hard interrupt.

A single pin's polarity and its held level are set by its OUTOVER field, which lies between any
peripheral and the pin. So one program serves every state machine that times a pulse.
"""

from array import array

import machine
import micropython
import rp2
from machine import Pin
from micropython import const

from rigfw.pico import chip
from rigfw.pico.programs import MICROSECOND_HZ, pulse_program

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Viper has no structs, so the state is one array of words. Each output has a row with these fields.
_PIN = const(0)  # its first pin
_BITS = const(1)  # how many pins it has, or _DIMMED
_IS_LOW = const(2)  # 1 if it is active low
_BLOCK = const(3)  # of its state machine's PIO, in words from the first
_MACHINE = const(4)  # within that block, or -1
_IDLE_PC = const(5)  # where the program waits for a pulse
_FIELDS = const(6)

_DIMMED = const(16)  # the bits of an output that is driven by PWM
_OUTOVER_SHIFT = const(8)
# OUTOVER is 0 to let the peripheral through, 1 to invert it, 2 to hold the pin low, and 3 for high.
_HIGH = const(3)
_OVERHEAD_US = const(2)  # of the program, before its pulse begins
_TICKS_MASK = const(0x3FFFFFFF)

# Registers, in words.
_PIO_WORDS = const(0x40000)
_SET = const(0x800)
_CLEAR = const(0xC00)
_FSTAT = const(1)
_TXF0 = const(4)
_EXECCTRL0 = const(0x33)
_INSTR0 = const(0x36)
_MACHINE_WORDS = const(6)
_TX_EMPTY_SHIFT = const(24)
_RESTART_SHIFT = const(4)
_GPIO_OUT = const(4)
_PWM_SLICE_WORDS = const(5)
_PWM_CC = const(3)
_PWM_TOP = const(4)

# Instructions. A jump is its address.
_WAIT_FOR_GPIO = const(0x2000)
_PULL_NO_BLOCK = const(0x8080)
_SET_PINDIRS = const(0xE081)
_ONE_PIN = const(0x24000000)  # for the side-set, and for SET


class PicoDrivers:
    """The outputs of a Pico, numbered as in the profile."""

    CAN_PRIME = True  # a state machine can wait for an input's pin by itself
    LEAD_US = 190  # from when the alarm reads the clock until a pin changes

    def __init__(self, rows: "list[dict[str, Any]]") -> None:
        self._rows, self._count = rows, len(rows)
        self._timer = chip.MICROSECONDS
        self._pio, self._io_bank = chip.registers(chip.PIO0), chip.registers(chip.IO_BANK)
        self._sio, self._pwm = chip.registers(chip.SIO), chip.registers(chip.PWM)
        self._xor = chip.GPIO_OUT_XOR // 4
        self._state = array("i", [0] * _FIELDS * max(1, len(rows)))
        self._program = pulse_program()
        self._machines: list[Any] = []
        for index, row in enumerate(rows):
            self._set_up(index, row)

    @micropython.viper
    def fire(self, widths_us: ptr32) -> int:
        """Begins a pulse on each output whose width is not 0. Returns the time, in ticks."""
        state, pio = ptr32(self._state), ptr32(self._pio)
        timer, count = ptr32(self._timer), int(self._count)
        for index in range(count):
            width_us = widths_us[index]
            if width_us:
                at = index * _FIELDS
                fifo = state[at + _BLOCK] + _TXF0 + state[at + _MACHINE]
                pio[fifo] = width_us - 1
        return (timer[0] + _OVERHEAD_US) & _TICKS_MASK

    @micropython.viper
    def pulse(self, index: int, width_us: int) -> int:
        """As `fire`, for one output."""
        state, at = ptr32(self._state), index * _FIELDS
        pio, timer = ptr32(self._pio), ptr32(self._timer)
        pio[state[at + _BLOCK] + _TXF0 + state[at + _MACHINE]] = width_us - 1
        return (timer[0] + _OVERHEAD_US) & _TICKS_MASK

    @micropython.viper
    def drive(self, index: int, value: int) -> int:
        """Gives an output a value until further notice. Returns the time, in ticks."""
        state, timer, at = ptr32(self._state), ptr32(self._timer), index * _FIELDS
        pin, bits, is_low = state[at + _PIN], state[at + _BITS], state[at + _IS_LOW]
        if bits == 1:
            control, override = ptr32(self._io_bank), is_low
            if value:
                override = _HIGH - is_low
            others = control[2 * pin + 1] ^ (control[2 * pin + 1] & 3 << _OUTOVER_SHIFT)
            control[2 * pin + 1] = others | override << _OUTOVER_SHIFT
        elif bits == _DIMMED:
            pwm = ptr32(self._pwm)
            first, shift = ((pin >> 1) & 7) * _PWM_SLICE_WORDS, 16 * (pin & 1)
            # The value's share of the period. It is scaled in steps, so as to fit in 32 bits.
            counts = (((value + (value >> 15)) >> 1) * (pwm[first + _PWM_TOP] + 1)) >> 8
            others = pwm[first + _PWM_CC] & 0xFFFF << (16 - shift)
            pwm[first + _PWM_CC] = others | ((counts & 0xFFFFFF) >> 7) << shift
        else:  # one write changes all its pins
            sio = ptr32(self._sio)
            sio[int(self._xor)] = (sio[_GPIO_OUT] ^ value << pin) & ((1 << bits) - 1) << pin
        return timer[0] & _TICKS_MASK

    @micropython.viper
    def cut(self, index: int) -> object:
        """Ends an output's pulse, its level and its priming."""
        if ptr32(self._state)[index * _FIELDS + _MACHINE] >= 0:
            self._restart(index, 0)
        self.drive(index, 0)

    @micropython.viper
    def prime(self, index: int, trigger: int, width_us: int) -> object:
        """Lets the output's state machine wait for an input's pin, and then give a pulse.

        The low five bits of `trigger` are that pin, and the sixth is the level to wait for.
        """
        state, pio, at = ptr32(self._state), ptr32(self._pio), index * _FIELDS
        fifo = state[at + _BLOCK] + _TXF0 + state[at + _MACHINE]
        self._restart(index, 2)
        pio[fifo] = _WAIT_FOR_GPIO | ((trigger >> 5) & 1) << 7 | (trigger & 31)
        pio[fifo] = width_us - 1

    @micropython.viper
    def has_sprung(self, index: int) -> bool:
        """Whether a primed machine has begun its pulse. Only then has it emptied its FIFO."""
        state, at = ptr32(self._state), index * _FIELDS
        status = ptr32(self._pio)[state[at + _BLOCK] + _FSTAT]
        return (status >> (_TX_EMPTY_SHIFT + state[at + _MACHINE])) & 1 == 1

    @micropython.viper
    def unprime(self, index: int) -> bool:
        """Cancels a priming. Returns False if the pulse has already begun.

        The machine is stopped while we look, so that it cannot begin in between.
        """
        state, pio, at = ptr32(self._state), ptr32(self._pio), index * _FIELDS
        block, bit = state[at + _BLOCK], 1 << state[at + _MACHINE]
        pio[block + _CLEAR] = bit
        if (pio[block + _FSTAT] >> _TX_EMPTY_SHIFT) & bit:
            pio[block + _SET] = bit
            return False
        self._restart(index, 0)
        return True

    def close(self) -> None:
        """Takes the pins back from PIO and PWM, which a soft reset would freeze at any level."""
        for index, row in enumerate(self._rows):
            self.cut(index)
            for pin in row["pins"]:
                Pin(pin, Pin.OUT, value=1 - row["active"])
        for _, state_machine in self._machines:
            state_machine.active(0)
        for block in {number >> 2 for number, _ in self._machines}:
            rp2.PIO(block).remove_program(self._program)

    def _set_up(self, index: int, row: "dict[str, Any]") -> None:
        """Fills in an output's row, and connects its pins at their safe level.

        It writes the registers itself, since `Pin` would make an inverted pin active for a moment.
        """
        state, at = self._state, index * _FIELDS
        number, is_low = row["machine"], 1 - row["active"]
        state[at + _PIN], state[at + _BITS] = row["pins"][0], row["bits"]
        state[at + _IS_LOW] = is_low
        state[at + _BLOCK], state[at + _MACHINE] = (number >> 2) * _PIO_WORDS, number & 3
        function = chip.FUNCTION_SIO
        if number:
            function = chip.FUNCTION_PIO0 + (number >> 2)
            self._start_machine(index, number, row["pins"][0])
        else:
            state[at + _MACHINE] = -1
        if row["bits"] == _DIMMED:
            function = chip.FUNCTION_PWM
            _start_pwm(row["pins"][0], row["pwm_hz"])
        for pin in row["pins"]:
            machine.mem32[chip.SIO + chip.GPIO_OUT_CLR] = 1 << pin
            machine.mem32[chip.SIO + chip.GPIO_OE_SET] = 1 << pin
            machine.mem32[chip.PADS + chip.CLEAR_BITS + 4 + 4 * pin] = chip.PAD_IS_OFF
            control = chip.IO_BANK + 4 + 8 * pin
            for_capture = machine.mem32[control] & 3 << 16  # INOVER, which the capture sets
            machine.mem32[control] = for_capture | is_low << _OUTOVER_SHIFT | function

    def _start_machine(self, index: int, number: int, pin: int) -> None:
        state_machine = rp2.StateMachine(number)
        state_machine.init(self._program, freq=MICROSECOND_HZ)
        registers = chip.PIO0 + 4 * (
            self._state[index * _FIELDS + _BLOCK] + _MACHINE_WORDS * (number & 3)
        )
        machine.mem32[registers + 4 * (_INSTR0 + 1)] = _ONE_PIN | pin << 10 | pin << 5  # PINCTRL
        # The program waits at its wrap target, which EXECCTRL has in bits 7 to 11.
        self._state[index * _FIELDS + _IDLE_PC] = (
            machine.mem32[registers + 4 * _EXECCTRL0] >> 7 & 31
        )
        machine.mem32[registers + 4 * _INSTR0] = _SET_PINDIRS
        self._machines.append((number, state_machine))
        self._restart(index, 0)

    @micropython.viper
    def _restart(self, index: int, before_idle: int) -> object:
        """Empties a machine's FIFO, and restarts it this many instructions before its idle wait."""
        state, pio, at = ptr32(self._state), ptr32(self._pio), index * _FIELDS
        block, number = state[at + _BLOCK], state[at + _MACHINE]
        instruction = block + _INSTR0 + _MACHINE_WORDS * number
        pio[block + _CLEAR] = 1 << number
        pio[block + _SET] = 1 << (_RESTART_SHIFT + number)
        pio[instruction] = _PULL_NO_BLOCK  # which also sets the pin low
        pio[instruction] = _PULL_NO_BLOCK
        pio[instruction] = state[at + _IDLE_PC] - before_idle
        pio[block + _SET] = 1 << number


def _start_pwm(pin: int, hz: int) -> None:
    """Starts a pin's PWM at a duty of 0. Two pins share a slice, and so its rate."""
    registers = chip.PWM + 4 * _PWM_SLICE_WORDS * (pin >> 1 & 7)
    cycles = int(machine.freq() or 0) // hz
    divider = cycles // 0xFFFF + 1
    machine.mem32[registers + 4] = divider << 4
    machine.mem32[registers + 4 * _PWM_CC] = 0
    machine.mem32[registers + 4 * _PWM_TOP] = cycles // divider - 1
    machine.mem32[registers] = 1
