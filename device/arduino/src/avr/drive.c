/* Drives the outputs' pins. Those of one output change together, whatever ports they are on. */
#include "avr.h"

#define PORTS 5

static uint8_t pins[24], pin_count;
static struct {
    uint8_t first, count;
    bool is_active_high;
} outputs[LR_AVR_MOST_OUTPUTS];

void lr_avr_add_output_pin(uint8_t output, uint8_t pin, bool is_active_high) {
    if (!outputs[output].count++) outputs[output].first = pin_count;
    outputs[output].is_active_high = is_active_high;
    pins[pin_count++] = pin;
    digitalWrite(pin, !is_active_high); /* first, so that it is never active */
    pinMode(pin, OUTPUT);
}

void lr_port_drive(uint8_t output, uint8_t value) {
    uint8_t toggles[PORTS] = {0};
    const uint8_t *pin = &pins[outputs[output].first];
    if (!outputs[output].is_active_high) value = ~value;
    for (uint8_t count = outputs[output].count; count--; pin++, value >>= 1) {
        uint8_t port = digitalPinToPort(*pin), bit = digitalPinToBitMask(*pin);
        bool is_high = *portOutputRegister(port) & bit;
        if (is_high != (value & 1)) toggles[port - 2] |= bit; /* Arduino counts from A as 1 */
    }
    /* Writing a 1 to a PIN register toggles that pin, and leaves the others alone. */
#define TOGGLE(index, letter) PIN##letter = toggles[index];
    ATOMIC_BLOCK(ATOMIC_RESTORESTATE) {
        FOR_EACH_PORT(TOGGLE)
    }
}
