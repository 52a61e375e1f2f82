/* Takes what a sketch declares, and checks it. The first fault goes into the board's description.
 *
 * One pool holds the inputs, then the outputs, then the channels. The rest is room for records.
 */
#include "sketch.h"

#include <ctype.h>

#include "avr.h"
#include "run.h"

#define POOL_SIZE 620
#define LEAST_ROOM 140
#define LEAST_STACK 280
#define CAPTURE_US 14
#define MOST_HZ 1000
#define DEFAULT_BAUD 500000

/* Returns from the function if the rule is broken. */
#define REQUIRE(rule, pin, text)                                                                   \
    do {                                                                                           \
        static const LR_ROM char fault[] = text;                                                   \
        if (!(rule)) return fail(fault, pin);                                                      \
    } while (0)

static uint8_t pool[POOL_SIZE];
static uint16_t pool_used;
static uint32_t used_pins;
static bool has_begun;
static lr_board board = {.scan_period_us = 1000000 / MOST_HZ};

static void fail(const LR_ROM char *fault, int16_t pin) {
    if (board.fault || has_begun) return;
    board.fault = fault;
    board.fault_pin = pin <= INT8_MAX ? (int8_t)pin : -1;
}

/* Points the board at its inputs, outputs, channels and room, which move as the pool fills. */
static void find_the_parts(void) {
    board.inputs = (lr_input *)pool;
    board.outputs = (lr_output *)(board.inputs + board.input_count);
    board.channels = (lr_channel *)(board.outputs + board.output_count);
    board.room = (uint8_t *)(board.channels + board.channel_count);
    board.room_size = POOL_SIZE - pool_used;
}

/* Puts a part into the pool, and moves up what lies after it. */
static void insert(void *place, const void *part, uint8_t size) {
    memmove((uint8_t *)place + size, place, pool + pool_used - (uint8_t *)place);
    memcpy(place, part, size);
    pool_used += size;
}

/* Whether the sketch may still declare something: it has not begun, and has made no mistake. */
static bool is_open(void) {
    if (!has_begun) find_the_parts();
    return !board.fault && !has_begun;
}

/* Whether the text is short enough, and can go into JSON as it is. */
static bool is_plain(const char *text, uint8_t longest) {
    for (const char *at = text; *at; at++) {
        if (*at == '"' || *at == '\\' || iscntrl((uint8_t)*at)) return false;
    }
    return strlen(text) <= longest;
}

static bool is_taken(const char *name) {
    for (uint8_t n = 0; n < board.input_count; n++) {
        if (board.inputs[n].name && !strcmp(board.inputs[n].name, name)) return true;
    }
    for (uint8_t n = 0; n < board.output_count; n++) {
        if (!strcmp(board.outputs[n].name, name)) return true;
    }
    for (uint8_t n = 0; n < board.channel_count; n++) {
        if (!strcmp(board.channels[n].name, name)) return true;
    }
    return !strncmp_P(name, PSTR("button"), 6) && isdigit(name[6]);
}

static void claim_name(const char *name, uint8_t pin) {
    REQUIRE(name && *name && is_plain(name, LR_LONGEST_NAME), pin,
            "a name has 1 to 12 characters, and no quotes");
    REQUIRE(!is_taken(name), pin, "its name is taken");
}

static void claim_memory(uint8_t size, uint8_t pin) {
    REQUIRE(pool_used + size <= POOL_SIZE - LEAST_ROOM, pin, "no memory is left; use fewer pins");
}

static void claim_pin(uint8_t pin) {
    REQUIRE(is_free_pin(pin), pin, "the board has no such pin to spare");
    REQUIRE(pin != LED_BUILTIN, pin, "the bootloader flashes it; use another");
    REQUIRE(!(used_pins >> pin & 1), pin, "it is used twice");
    used_pins |= 1UL << pin;
}

static void claim_analog(uint8_t pin, bool is_inverted) {
    REQUIRE(pin >= A0 && pin <= A5, pin, "it has no ADC; use A0 to A5");
    claim_pin(pin);
    if (is_open()) lr_avr_add_analog(pin, is_inverted);
}

void lr_sketch_input(const char *name, uint8_t pin, bool is_active_high, int32_t quiet_us,
                     uint16_t min_width_us, uint16_t most_edges_per_s) {
    if (!is_open()) return;
    REQUIRE(board.input_count < LR_MOST_INPUTS, pin, "a board has 16 inputs at most");
    REQUIRE(quiet_us >= 0 && quiet_us <= 1000000, pin, "debounce_ms is from 0 to 1000");
    REQUIRE(min_width_us <= LR_LONGEST_MIN_WIDTH_US, pin, "min_width_us is 1000 at most");
    REQUIRE(most_edges_per_s >= 10, pin, "most_edges_per_s is 10 at least");
    if (name) claim_name(name, pin);
    claim_memory(sizeof(lr_input), pin);
    claim_pin(pin);
    if (!is_open()) return;

    if (!lr_avr_can_interrupt(pin)) board.is_polled = true;
    /* The end of a spike is seen late: after the interrupt of its start, or at the next tick. */
    uint16_t lateness_us = lr_avr_can_interrupt(pin) ? CAPTURE_US : TICK_US + CAPTURE_US;
    if (min_width_us) min_width_us = min(min_width_us + lateness_us, LR_LONGEST_MIN_WIDTH_US);
    lr_input input = {
        .name = name,
        .quiet_us = max((uint32_t)quiet_us, min_width_us),
        .min_width_us = min_width_us,
        .bounce_cost_us = lr_bounce_cost_us(most_edges_per_s),
    };
    insert(board.inputs + board.input_count, &input, sizeof input);
    if (!is_active_high) board.inputs_active_low |= 1U << board.input_count;
    lr_avr_add_input(board.input_count++, pin, is_active_high);
}

void lr_sketch_output(const char *name, const uint8_t *pins, uint8_t count, bool is_active_high,
                      int32_t longest_us, int32_t duty_percent, bool is_valve) {
    if (!is_open()) return;
    REQUIRE(board.output_count < LR_AVR_MOST_OUTPUTS, pins[0], "a board has 8 outputs at most");
    REQUIRE(count >= 1 && count <= 8, pins[0], "a code has 1 to 8 pins");
    REQUIRE(longest_us >= 10 && longest_us <= 5000000, pins[0], "longest_ms is from 0.01 to 5000");
    REQUIRE(duty_percent >= 1 && duty_percent <= 90, pins[0], "duty is from 0.01 to 0.9");
    claim_name(name, pins[0]);
    claim_memory(sizeof(lr_output), pins[0]);
    for (uint8_t bit = 0; bit < count; bit++) {
        claim_pin(pins[bit]);
    }
    if (!is_open()) return;
    is_valve = is_valve || strcasestr_P(name, PSTR("valve"));
    REQUIRE(!is_valve || count == 1, pins[0], "a valve has one pin");

    lr_output output = {
        .name = name,
        .longest_us = longest_us,
        .duty_percent = duty_percent,
        .bits = count,
        .is_valve = is_valve,
    };
    insert(board.outputs + board.output_count, &output, sizeof output);
    if (!is_active_high) board.outputs_active_low |= 1U << board.output_count;
    for (uint8_t bit = 0; bit < count; bit++) {
        lr_avr_add_output_pin(board.output_count, pins[bit], is_active_high);
    }
    board.output_count++;
}

void lr_sketch_stick(uint8_t x_pin, uint8_t y_pin, bool invert_x, bool invert_y) {
    if (!is_open()) return;
    REQUIRE(!board.stick_hz && !board.channel_count, x_pin, "a board has one stick, or channels");
    claim_analog(x_pin, invert_x);
    claim_analog(y_pin, invert_y);
    board.stick_hz = MOST_HZ;
}

/* To the six digits that a float holds. */
static lr_decimal decimal_of(float value) {
    int8_t exponent = 0;
    for (; value && fabs(value) < 100000 && exponent > -20; exponent--) value *= 10;
    for (; fabs(value) >= 1000000; exponent++) value /= 10;
    return (lr_decimal){lround(value), exponent};
}

void lr_sketch_channel(const char *name, uint8_t pin, const char *unit, float low, float high) {
    if (!is_open()) return;
    REQUIRE(!board.stick_hz, pin, "a board has one stick, or channels");
    REQUIRE(board.channel_count < LR_MOST_CHANNELS, pin, "a board has 3 channels at most");
    REQUIRE(unit && is_plain(unit, LR_LONGEST_UNIT), pin, "its unit is too long, or has quotes");
    REQUIRE(low != high && fabs(low) <= 1e9 && fabs(high) <= 1e9, pin,
            "low and high must differ, and be within 1e9");
    claim_name(name, pin);
    claim_memory(sizeof(lr_channel), pin);
    claim_analog(pin, false);
    if (!is_open()) return;
    lr_channel channel = {name, unit, decimal_of(low), decimal_of(high)};
    insert(board.channels + board.channel_count++, &channel, sizeof channel);
}

void lr_sketch_channel_rate(uint16_t hz) {
    if (!is_open()) return;
    REQUIRE(hz >= 100 && hz <= MOST_HZ, -1, "the channels' rate is from 100 to 1000");
    board.scan_period_us = 1000000 / hz;
}

void lr_sketch_label(const char *profile, const char *build) {
    if (!is_open()) return;
    REQUIRE(is_plain(profile, LR_LONGEST_LABEL) && is_plain(build, LR_LONGEST_LABEL), -1,
            "its label is too long, or has quotes");
    board.profile = profile;
    board.build = build;
}

static void check_whole(uint32_t baud) {
    REQUIRE(baud == 500000 || baud == 1000000, -1, "the baud rate is 500000 or 1000000");
    extern char __heap_start; /* the end of all variables */
    REQUIRE(SP - (uint16_t)&__heap_start >= LEAST_STACK, -1, "the sketch has too many variables");
    REQUIRE(used_pins, -1, "it names no pin before Looprig.begin()");
}

void lr_sketch_begin(uint32_t baud) {
    if (has_begun) return;
    check_whole(baud);
    find_the_parts();
    has_begun = true;
    board.stamp_error_us = STAMP_ERROR_US + (board.is_polled ? TICK_US : 0);
    lr_avr_run(&board, board.fault ? DEFAULT_BAUD : baud);
}
