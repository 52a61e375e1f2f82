/* Scans the analog inputs: each tick reads one conversion, and starts the next. */
#include "avr.h"

#define QUEUE_SIZE 4 /* a power of two */
#define FIRST_SAMPLE_US 8 /* from the start of a conversion until it holds the voltage */

static uint8_t count, muxes[LR_MOST_CHANNELS];
static bool is_inverted[LR_MOST_CHANNELS];

static struct {
    uint16_t ticks, counts[LR_MOST_CHANNELS];
} queue[QUEUE_SIZE];
static volatile uint8_t filled, taken;
static volatile bool is_running;
static uint8_t started; /* conversions of the scan that is under way */
static uint32_t period_us, due_us;

void lr_avr_add_analog(uint8_t pin, bool inverts) {
    is_inverted[count] = inverts;
    muxes[count++] = _BV(REFS0) | _BV(ADLAR) | adc_channel_of(pin);
    ADCSRA = _BV(ADEN) | _BV(ADPS2) | _BV(ADPS1); /* a conversion takes 56 µs */
}

void lr_port_scan_every(uint32_t new_period_us) {
    is_running = false;
    period_us = new_period_us;
    due_us = lr_port_now_us();
    started = 0;
    taken = filled;
    ATOMIC_BLOCK(ATOMIC_RESTORESTATE) is_running = period_us;
}

/* Tells whether a scan is due, and has room in the queue. */
static bool begins_scan(void) {
    uint32_t now_us = lr_port_now_us();
    if ((int32_t)(now_us - due_us) < 0) return false;
    /* A scan that could not be taken in time is left out, and the host reports it. */
    while ((int32_t)(now_us - due_us) >= 0) due_us += period_us;
    return (uint8_t)(filled - taken) < QUEUE_SIZE;
}

/* Inlined, it would make each tick save all its registers. */
__attribute__((noinline)) static void advance(void) {
    if (ADCSRA & _BV(ADSC)) return;
    if (started && ADMUX != muxes[started - 1]) started = 0; /* analogRead has spoilt it */
    if (started) queue[filled % QUEUE_SIZE].counts[started - 1] = ADC;
    if (started == count) {
        ATOMIC_BLOCK(ATOMIC_RESTORESTATE) filled++;
        started = 0;
    }
    if (!started && !begins_scan()) return;
    ADMUX = muxes[started];
    ATOMIC_BLOCK(ATOMIC_RESTORESTATE) {
        ADCSRA |= _BV(ADSC);
        if (!started) queue[filled % QUEUE_SIZE].ticks = TCNT1;
    }
    started++;
}

void lr_avr_tick_analog(void) {
    if (is_running) advance();
}

/* A scan is stamped with the middle of its readings. */
bool lr_port_next_scan(lr_scan *scan) {
    if (taken == filled) return false;
    uint8_t slot = taken % QUEUE_SIZE;
    scan->time_us = lr_avr_time_of(queue[slot].ticks) + FIRST_SAMPLE_US + (count - 1) * TICK_US / 2;
    for (uint8_t channel = 0; channel < count; channel++) {
        uint16_t counts = queue[slot].counts[channel];
        counts |= counts >> 10; /* so that the largest 10-bit reading is 65,535 */
        scan->counts[channel] = is_inverted[channel] ? ~counts : counts;
    }
    ATOMIC_BLOCK(ATOMIC_RESTORESTATE) taken++;
    return true;
}
