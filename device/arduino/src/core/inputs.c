/* Turns the port's changes into events: section 5 of the protocol.
 *
 * Every edge adds to its input's debt, which time pays off. When that is too high, it is muted.
 * It is also muted when an edge that should be reported came while the port was deaf to it, since
 * that edge has no true stamp.
 */
#include "inputs.h"

#include <stddef.h>

#include "link/wire.h"
#include "port.h"

enum {
    RESTING,    /* Its next edge begins a burst. */
    UNREPORTED, /* A burst has begun. It is a spike unless the new level lasts the minimum width. */
    REPORTED,   /* The burst has been reported, and its further edges are bounces. */
    MUTED,      /* `first_us` is when that was last said. */
};

/* The bits of `doubts`: what the port may have missed while it was deaf to the input. */
enum {
    MISSED_LAST_EDGE = 1, /* The present level was found afterwards, so its time is unknown. */
    MISSED_PRESS = 2,     /* The deafness began at a new level, which may have lasted. */
};

#define CHANGES_PER_CALL 4
#define BOUNCES_PER_EVENT 8 /* what they cost */
#define MOST_DEBT_US 100000UL
#define LONGEST_BOUNCE_BACK_US 1000 /* a spike that lies further back is not part of the press */
#define DEAF_TO_FLOODS_US 1000
#define LEAST_CALM_US 10000
#define REPEAT_MUTE_US 1000000UL

static uint16_t bit_of(uint8_t index) {
    return (uint16_t)(1U << index);
}

/* Makes an event of the level that the input has not reported last. */
static void report(lr_inputs *inputs, uint8_t index, uint32_t time_us) {
    lr_input *input = &inputs->each[index];
    input->level = !input->level;
    input->phase = REPORTED;
    input->debt_us += (uint32_t)(BOUNCES_PER_EVENT - 1) * input->bounce_cost_us;
    inputs->waiting &= (uint16_t)~bit_of(index);
    lr_report(inputs->events, time_us, LR_KIND_EDGE, index, input->level);
}

static void mute(lr_inputs *inputs, uint8_t index, uint32_t from_us) {
    lr_input *input = &inputs->each[index];
    /* A flood's first edge is reported, however short. A later one among spikes is no press. */
    if (input->phase == UNREPORTED && input->was_calm) report(inputs, index, input->first_us);
    input->phase = MUTED;
    input->first_us = input->last_us;
    inputs->muted |= bit_of(index);
    inputs->waiting &= (uint16_t)~bit_of(index);
    lr_report(inputs->events, from_us, LR_KIND_MUTED, index, 0);
}

/* Reports each new level that has lasted its minimum width by now, the oldest first. */
static void report_lasting(lr_inputs *inputs, uint32_t now_us) {
    while (inputs->waiting) {
        const lr_input *oldest = NULL, *input = inputs->each;
        uint8_t index = 0, oldest_index = 0;
        for (uint16_t bits = inputs->waiting; bits; bits >>= 1, index++, input++) {
            if (!(bits & 1) || !lr_has_come(input->last_us + input->min_width_us, now_us)) continue;
            if (oldest && (int8_t)(input->turn - oldest->turn) > 0) continue;
            oldest = input;
            oldest_index = index;
        }
        if (!oldest) return;
        report(inputs, oldest_index, oldest->first_us);
    }
}

/* The input has been quiet for long enough. If it rests at another level than was reported, that is
 * an edge too. */
static void end_burst(lr_inputs *inputs, uint8_t index) {
    lr_input *input = &inputs->each[index];
    bool has_changed = input->raw_level != input->level;
    bool may_be_a_press = input->phase == UNREPORTED && input->doubts & MISSED_PRESS;
    if (may_be_a_press || (has_changed && input->doubts & MISSED_LAST_EDGE)) {
        input->was_calm = false; /* so that no press is made up */
        mute(inputs, index, input->first_us);
        return;
    }
    if (has_changed) report(inputs, index, input->last_us);
    input->phase = RESTING;
}

/* An edge begins a burst, or is a bounce in one. `since_us` is the time since the input's last. */
static void take_edge(lr_inputs *inputs, const lr_change *edge, uint32_t since_us) {
    lr_input *input = &inputs->each[edge->input];
    uint16_t bit = bit_of(edge->input);
    bool is_new_level = edge->is_active != input->level;
    input->debt_us = input->debt_us > since_us ? input->debt_us - since_us : 0;
    input->debt_us += input->bounce_cost_us;

    if (input->phase == UNREPORTED && is_new_level && !edge->ends_deafness) {
        bool is_old = edge->time_us - input->first_us > input->quiet_us;
        bool has_paused = since_us > LONGEST_BOUNCE_BACK_US;
        if (is_old && !has_paused && input->doubts & MISSED_PRESS) {
            mute(inputs, edge->input, edge->time_us); /* a flood, too fast for any level to last */
            return;
        }
        if (is_old || has_paused) input->phase = RESTING;
    }
    if (input->phase == RESTING) {
        input->phase = UNREPORTED;
        input->first_us = edge->time_us;
        input->turn = inputs->turns++;
        input->doubts = 0;
        input->was_calm = input->debt_us < MOST_DEBT_US / 2;
    } else {
        input->bounces++;
    }
    if (input->phase == UNREPORTED && is_new_level && !edge->begins_deafness) {
        inputs->waiting |= bit;
    } else {
        inputs->waiting &= (uint16_t)~bit;
    }
    if (input->debt_us > MOST_DEBT_US) mute(inputs, edge->input, edge->time_us);
}

/* A change is an edge, or the level that the port has found after it was deaf to the input. */
static void take(lr_inputs *inputs, const lr_change *change) {
    lr_input *input = &inputs->each[change->input];
    bool is_edge = change->is_active != input->raw_level;
    uint32_t before_us = input->last_us, since_us = change->time_us - before_us;
    bool has_been_quiet = since_us >= input->quiet_us;
    inputs->restless |= bit_of(change->input);

    if (!change->ends_deafness) {
        if (inputs->waiting) report_lasting(inputs, change->time_us);
        bool is_in_a_burst = input->phase == UNREPORTED || input->phase == REPORTED;
        if (is_in_a_burst && has_been_quiet) end_burst(inputs, change->input);
    }
    if (is_edge || input->phase != MUTED) input->last_us = change->time_us;
    input->doubts &= (uint8_t)~MISSED_LAST_EDGE;
    if (change->ends_deafness) input->doubts |= MISSED_LAST_EDGE;
    if (change->ends_deafness && input->raw_level != input->level) input->doubts |= MISSED_PRESS;
    input->raw_level = change->is_active;
    if (input->phase == MUTED) return;
    if (change->ends_deafness && input->phase == RESTING) {
        mute(inputs, change->input, inputs->known_us);
    } else if (change->ends_deafness && has_been_quiet) {
        mute(inputs, change->input, before_us); /* whole bursts may have been missed */
    } else if (is_edge) {
        take_edge(inputs, change, since_us);
    } else if (input->phase == UNREPORTED && input->raw_level != input->level) {
        inputs->waiting |= bit_of(change->input); /* the new level has outlasted the deafness */
    }
}

/* Ends the muting of an input that has calmed down, or else repeats that it is muted. */
static void watch_flood(lr_inputs *inputs, uint8_t index, uint32_t now_us) {
    lr_input *input = &inputs->each[index];
    uint32_t calm_us = input->quiet_us > LEAST_CALM_US ? input->quiet_us : LEAST_CALM_US;
    if (lr_has_come(input->last_us + calm_us, now_us)) {
        input->phase = RESTING;
        input->level = input->raw_level;
        input->debt_us = 0;
        inputs->muted &= (uint16_t)~bit_of(index);
        lr_report(inputs->events, now_us, LR_KIND_UNMUTED, index, input->level);
    } else if (lr_has_come(input->first_us + REPEAT_MUTE_US, now_us)) {
        input->first_us = now_us;
        lr_report(inputs->events, now_us, LR_KIND_MUTED, index, 1);
    }
}

/* What the time since each input's last edge has decided. */
static void settle(lr_inputs *inputs, uint32_t now_us) {
    if (inputs->waiting) report_lasting(inputs, now_us);
    lr_input *input = inputs->each;
    uint8_t index = 0;
    for (uint16_t bits = inputs->restless; bits; bits >>= 1, index++, input++) {
        if (!(bits & 1)) continue;
        if (input->phase == MUTED) {
            watch_flood(inputs, index, now_us);
        } else if (lr_has_come(input->last_us + input->quiet_us, now_us)) {
            end_burst(inputs, index);
        }
        if (input->phase == RESTING) inputs->restless &= (uint16_t)~bit_of(index);
    }
    inputs->known_us = now_us;
}

/* Takes at most so many changes. Returns false if more may be waiting. */
static bool take_all(lr_inputs *inputs, uint8_t most) {
    lr_change change;
    while (most--) {
        if (!lr_port_next_change(&change)) return true;
        take(inputs, &change);
    }
    return false;
}

bool lr_inputs_tend(lr_inputs *inputs) {
    if (!take_all(inputs, CHANGES_PER_CALL)) return true;
    uint32_t now_us = lr_port_now_us();
    /* The port listens to a muted input only once a millisecond, to see whether it still floods. */
    uint16_t ignored = inputs->muted;
    if (ignored && now_us - inputs->heard_floods_us >= DEAF_TO_FLOODS_US) {
        inputs->heard_floods_us = now_us;
        ignored = 0;
    }
    lr_port_listen(ignored);
    /* The levels that it has found, and any edges meanwhile. */
    if (!take_all(inputs, inputs->count + CHANGES_PER_CALL)) return true;
    settle(inputs, now_us);
    return inputs->waiting != 0;
}

void lr_inputs_repeat_mutes(lr_inputs *inputs, uint32_t now_us) {
    for (uint8_t index = 0; index < inputs->count; index++) {
        if (!(inputs->muted & bit_of(index))) continue;
        lr_report(inputs->events, now_us, LR_KIND_MUTED, index, 0);
    }
}
