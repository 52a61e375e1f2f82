/* Turns the port's changes into events: section 5 of the protocol. */
#pragma once
#include "link/stream.h"

#define LR_MOST_INPUTS 16
#define LR_LONGEST_MIN_WIDTH_US 1000

/* Fill in the first four, and leave the rest 0. */
typedef struct {
    const char *name; /* NULL for a button, which gets the next number */
    uint32_t quiet_us; /* at least the minimum width */
    uint16_t min_width_us;
    uint16_t bounce_cost_us; /* see lr_bounce_cost_us */

    uint8_t phase;
    uint8_t turn;          /* of its burst, which orders edges of one microsecond too */
    bool level, raw_level; /* as it was reported, and as it is */
    uint8_t doubts;        /* what the port may have missed of this burst */
    bool was_calm;         /* when its burst began */
    uint16_t bounces;
    uint32_t first_us, last_us, debt_us;
} lr_input;

/* For an input that is to be muted above so many reported edges a second, from 10. */
static inline uint16_t lr_bounce_cost_us(uint16_t most_edges_per_s) {
    return (uint16_t)(125000UL / most_edges_per_s);
}

typedef struct {
    lr_input *each;
    uint8_t count, turns;
    lr_stream *events;
    uint16_t restless, waiting, muted; /* a bit for each input */
    uint32_t known_us;                 /* every change up to then has been taken */
    uint32_t heard_floods_us;
} lr_inputs;

/* Takes some changes. Returns true if it should be called again at once. */
bool lr_inputs_tend(lr_inputs *inputs);

/* Tells a new session of the inputs that are flooding already. */
void lr_inputs_repeat_mutes(lr_inputs *inputs, uint32_t now_us);
