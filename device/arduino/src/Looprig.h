/* Makes an Uno or a Leonardo a controller for looprig. In setup(), name the pins and then begin().
 *
 * It runs from interrupts, so loop() is yours. It takes Serial, the EEPROM, timer 1, the timer of
 * tone(), the pins' interrupts, and with a stick or channels the ADC. Names must be string
 * literals. If something here is wrong, `looprig device list PORT` says what.
 */
#pragma once
#include <Arduino.h>

#include "avr/sketch.h"

struct LooprigClass {
    /* A list in braces, such as {2, 3, A0}. */
    struct Pins {
        template <class... Pin>
        Pins(Pin... pins) : count(sizeof...(pins)), each{uint8_t(pins)...} {}
        uint8_t count, each[16];
    };

    /* button0, button1 and so on, as in buttons({2, 3}). Each closes its pin to ground. With HIGH
     * it closes to 5 V, and needs a resistor to ground.
     *
     * debounce_ms is the quiet time that ends a burst of bounces. A press that is shorter than
     * min_width_us is a spike. An input that makes more than most_edges_per_s is muted. */
    static void buttons(const Pins &pins, uint8_t active = LOW, double debounce_ms = 5,
                        uint16_t min_width_us = 20, uint16_t most_edges_per_s = 400) {
        for (uint8_t n = 0; n < pins.count; n++) {
            input(nullptr, pins.each[n], active, debounce_ms, min_width_us, most_edges_per_s);
        }
    }

    /* An input with a name, such as "photodiode" or "trigger". */
    static void input(const char *name, uint8_t pin, uint8_t active, double debounce_ms = 5,
                      uint16_t min_width_us = 20, uint16_t most_edges_per_s = 400) {
        lr_sketch_input(name, pin, active, whole(1000 * debounce_ms), min_width_us,
                        most_edges_per_s);
    }

    /* No pulse is longer than longest_ms, up to 5000. Pulses fill at most the share `duty` of the
     * time, from 0.01 to 0.9. An output whose name has "valve" in it is a valve. */
    static void output(const char *name, uint8_t pin, uint8_t active, double longest_ms,
                       double duty) {
        lr_sketch_output(name, &pin, 1, active, whole(1000 * longest_ms), percent(duty), false);
    }

    /* An output that can hold no level. */
    static void valve(const char *name, uint8_t pin, uint8_t active, double longest_ms,
                      double duty) {
        lr_sketch_output(name, &pin, 1, active, whole(1000 * longest_ms), percent(duty), true);
    }

    /* A number on up to eight pins, from its lowest bit. */
    static void code(const char *name, const Pins &pins, uint8_t active, double longest_ms,
                     double duty) {
        lr_sketch_output(name, pins.each, pins.count, active, whole(1000 * longest_ms),
                         percent(duty), false);
    }

    /* On two of A0 to A5. x should grow to the right, and y upwards. */
    static void stick(uint8_t x_pin, uint8_t y_pin, bool invert_x = false, bool invert_y = false) {
        lr_sketch_stick(x_pin, y_pin, invert_x, invert_y);
    }

    /* In place of a stick, up to three of these. low and high are its values at 0 V and at 5 V. */
    static void channel(const char *name, uint8_t pin, const char *unit = "V", float low = 0,
                        float high = 5) {
        lr_sketch_channel(name, pin, unit, low, high);
    }

    /* How often each channel is sampled: from 100 to 1,000 times a second, which is the default. */
    static void channelRate(uint16_t hz) { lr_sketch_channel_rate(hz); }

    /* By this, `looprig device deploy` knows a sketch as one of its own, which it may replace. */
    static void label(const char *profile, const char *build) { lr_sketch_label(profile, build); }

    /* 500000 or 1000000. The host finds out which, and a Leonardo's USB ignores it. */
    static void begin(uint32_t baud = 500000) { lr_sketch_begin(baud); }

  private:
    static int32_t whole(double value) { return value >= 0 && value < 1e9 ? value + 0.5 : -1; }
    static int32_t percent(double share) { return whole(100 * share - 0.499); }
};

static const LooprigClass Looprig = {};
