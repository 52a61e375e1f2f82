/* What differs between the two chips.
 *
 * Inputs are read in lanes: bytes whose bits lie as in the register that lets them interrupt.
 */
#pragma once
#include <Arduino.h>

#if F_CPU != 16000000L
#error "Looprig needs a board that runs at 16 MHz"
#endif

#define TICK_US 125 /* if pins are polled or scanned; otherwise a tick is one of the core's steps */

#if defined(__AVR_ATmega328P__)

#define LANES 3
#define LANES_THAT_INTERRUPT 3
#define FOR_EACH_LANE(DO) DO(0, PINB) DO(1, PINC) DO(2, PIND)
#define FOR_EACH_PORT(DO) DO(0, B) DO(1, C) DO(2, D)
#define TICK_vect TIMER2_COMPA_vect
#define STAMP_ERROR_US 25

static inline bool is_free_pin(uint8_t pin) {
    return pin >= 2 && pin <= A5; /* 0 and 1 are the serial port */
}

static inline uint8_t adc_channel_of(uint8_t pin) {
    return pin - A0;
}

static inline uint8_t lane_of(uint8_t pin, uint8_t *bit) {
    *bit = digitalPinToBitMask(pin);
    return digitalPinToPort(pin) - 2; /* Arduino counts the ports from A as 1 */
}

static inline void let_interrupt(const uint8_t lanes[LANES]) {
    PCMSK0 = lanes[0];
    PCMSK1 = lanes[1];
    PCMSK2 = lanes[2];
}

static inline void start_interrupts(uint8_t tick_us) {
    PCICR = _BV(PCIE0) | _BV(PCIE1) | _BV(PCIE2);
    TCCR2A = _BV(WGM21);
    bool fits_a_byte = tick_us <= 128; /* in half microseconds; otherwise it counts pairs */
    TCCR2B = fits_a_byte ? _BV(CS21) : _BV(CS21) | _BV(CS20);
    OCR2A = (fits_a_byte ? 2 * tick_us : tick_us / 2) - 1;
    TIMSK2 = _BV(OCIE2A);
}

#elif defined(__AVR_ATmega32U4__)

#define LANES 4
#define LANES_THAT_INTERRUPT 2
#define FOR_EACH_LANE(DO)                                                                          \
    DO(0, PINB) DO(1, (PIND & 0x0F) | (PINE & 0x40)) DO(2, (PIND & 0xF0) | PINC >> 6) DO(3, PINF)
#define FOR_EACH_PORT(DO) DO(0, B) DO(1, C) DO(2, D) DO(3, E) DO(4, F)
#define TICK_vect TIMER3_COMPA_vect
#define STAMP_ERROR_US 30

static inline bool is_free_pin(uint8_t pin) {
    return pin <= A5 && pin != LED_BUILTIN_RX;
}

static inline uint8_t adc_channel_of(uint8_t pin) {
    return analogPinToChannel(pin - A0);
}

static inline uint8_t lane_of(uint8_t pin, uint8_t *bit) {
    volatile uint8_t *port = portInputRegister(digitalPinToPort(pin));
    *bit = digitalPinToBitMask(pin);
    if (port == &PINB) return 0;
    if (port == &PINE || (port == &PIND && *bit & 0x0F)) return 1;
    if (port == &PINC) *bit >>= 6;
    return port == &PINF ? 3 : 2;
}

static inline void let_interrupt(const uint8_t lanes[LANES]) {
    PCMSK0 = lanes[0];
    EIMSK = lanes[1];
}

static inline void start_interrupts(uint8_t tick_us) {
    PCICR = _BV(PCIE0);
    EICRA = _BV(ISC00) | _BV(ISC10) | _BV(ISC20) | _BV(ISC30); /* on either edge */
    EICRB = _BV(ISC60);
    TCCR3A = 0;
    TCCR3B = _BV(WGM32) | _BV(CS31);
    OCR3A = 2 * tick_us - 1;
    TIMSK3 = _BV(OCIE3A);
}

#else
#error "Looprig has a port for the ATmega328P and the ATmega32U4. For another chip, see core/port.h"
#endif
