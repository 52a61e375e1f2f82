/* The clock: timer 1, which counts half microseconds. */
#include "avr.h"

#define OVERFLOW_US 32768

/* The clock starts 8 s before it wraps. A fault in handling the wrap then shows at every start, and
 * not only after 72 minutes. */
static volatile uint32_t overflowed_us = -256UL * OVERFLOW_US;

ISR(TIMER1_OVF_vect) {
    overflowed_us += OVERFLOW_US;
}

void lr_avr_start_clock(void) {
    TCCR1B = TCCR1A = 0; /* Arduino has it running for analogWrite */
    TCNT1 = 0;
    TIFR1 = _BV(TOV1);
    TCCR1B = _BV(CS11);
    TIMSK1 = _BV(TOIE1);
}

static LR_INLINE uint32_t read_clock(uint16_t *ticks) {
    uint32_t base_us;
    bool has_overflowed;
    ATOMIC_BLOCK(ATOMIC_RESTORESTATE) {
        *ticks = TCNT1;
        has_overflowed = TIFR1 & _BV(TOV1);
        base_us = overflowed_us;
    }
    /* The timer may have overflowed before it was read, with its interrupt still to come. */
    if (has_overflowed && *ticks < 0x8000) base_us += OVERFLOW_US;
    return base_us + *ticks / 2;
}

uint32_t lr_port_now_us(void) {
    uint16_t ticks;
    return read_clock(&ticks);
}

uint32_t lr_avr_time_of(uint16_t ticks) {
    uint16_t now_ticks;
    uint32_t now_us = read_clock(&now_ticks);
    return now_us - (uint16_t)((now_ticks / 2 - ticks / 2) % OVERFLOW_US);
}
