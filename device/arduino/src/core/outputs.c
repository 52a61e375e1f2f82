/* Obeys commands, within each output's limits: sections 7 and 8 of the protocol. */
#include "outputs.h"

#include "port.h"

/* An output is ACTIVE during a pulse, and then RESTING for as long as its duty demands. */
enum { FREE, ACTIVE, RESTING };

#define SOON_US 300 /* longer than between two steps */

static lr_stamp stamp_now(const lr_outputs *outputs) {
    return lr_stamp_near(outputs->events->clock, lr_port_now_us());
}

static void end_pulse(lr_outputs *outputs, uint8_t index) {
    lr_output *output = &outputs->each[index];
    lr_port_drive(index, output->level);
    uint32_t now_us = lr_port_now_us();
    uint32_t ended_us = lr_has_come(output->until_us, now_us) ? output->until_us : now_us;
    uint32_t width_us = ended_us - output->began_us;
    output->phase = RESTING;
    output->until_us = output->began_us + width_us * 100 / output->duty_percent;
    lr_report(outputs->events, now_us, LR_KIND_ENDED, index, output->pulse_number);
}

/* Begins the command's pulse, or sets its level. Returns false if a limit forbids that. */
static bool give(lr_outputs *outputs, uint8_t index, const lr_command *command) {
    lr_output *output = &outputs->each[index];
    uint32_t width_us = command->width_us;
    uint8_t value = (uint8_t)command->value;
    if (command->value >> output->bits || width_us > output->longest_us) return false;
    if (output->is_valve && value && !width_us) width_us = output->longest_us;
    if (width_us && (!value || output->phase != FREE || output->level)) return false;

    if (value || output->phase != ACTIVE) lr_port_drive(index, value);
    uint32_t now_us = lr_port_now_us();
    lr_report(outputs->events, now_us, LR_KIND_FIRED, index, command->number);
    if (width_us) {
        output->phase = ACTIVE;
        output->pulse_number = command->number;
        output->began_us = now_us;
        output->until_us = now_us + width_us;
        outputs->is_busy = true;
    } else if (!output->is_valve) {
        output->level = value;
    } else if (output->phase == ACTIVE) {
        end_pulse(outputs, index);
    }
    return true;
}

static void carry_out(lr_outputs *outputs, uint8_t index, const lr_command *command, lr_stamp now) {
    if (lr_is_before(command->expires, now)) {
        lr_report(outputs->events, now.low_us, LR_KIND_EXPIRED, index, command->number);
    } else if (index >= outputs->count || !give(outputs, index, command)) {
        lr_report(outputs->events, now.low_us, LR_KIND_REFUSED, index, command->number);
    }
}

static uint8_t *seen_byte(lr_outputs *outputs, uint16_t number) {
    return &outputs->seen[number % LR_COMMAND_WINDOW / 8];
}

static uint8_t seen_bit(uint16_t number) {
    return (uint8_t)(1 << number % 8);
}

/* Tells whether a command's number has not been seen before, and notes it as seen. */
static bool is_new(lr_outputs *outputs, uint16_t number) {
    int16_t ahead = outputs->has_newest ? (int16_t)(number - outputs->newest) : LR_COMMAND_WINDOW;
    if (ahead <= -LR_COMMAND_WINDOW) return false;
    for (uint8_t back = 0; back < ahead && back < LR_COMMAND_WINDOW; back++) {
        *seen_byte(outputs, number - back) &= (uint8_t)~seen_bit(number - back);
    }
    if (ahead > 0) outputs->newest = number;
    outputs->has_newest = true;
    if (*seen_byte(outputs, number) & seen_bit(number)) return false;
    *seen_byte(outputs, number) |= seen_bit(number);
    return true;
}

void lr_outputs_obey(lr_outputs *outputs, uint8_t index, const lr_command *command) {
    if (!is_new(outputs, command->number)) return;
    lr_stamp now = stamp_now(outputs);
    if (index >= outputs->count || !lr_is_before(now, command->at)) {
        carry_out(outputs, index, command, now);
    } else if (outputs->each[index].has_waiting) {
        lr_report(outputs->events, now.low_us, LR_KIND_REFUSED, index, command->number);
    } else {
        outputs->each[index].waiting = *command;
        outputs->each[index].has_waiting = outputs->is_busy = true;
    }
}

bool lr_outputs_tend(lr_outputs *outputs) {
    if (!outputs->is_busy) return false;
    lr_stamp now = stamp_now(outputs);
    bool is_busy = false, is_due_soon = false;
    lr_output *output = outputs->each;
    for (uint8_t index = 0; index < outputs->count; index++, output++) {
        if (output->phase == FREE && !output->has_waiting) continue;
        is_busy = true;
        if (output->phase == ACTIVE && lr_has_come(output->until_us, now.low_us)) {
            end_pulse(outputs, index);
        }
        if (output->phase == RESTING && lr_has_come(output->until_us, now.low_us)) {
            output->phase = FREE;
        }
        if (output->has_waiting && !lr_is_before(now, output->waiting.at)) {
            output->has_waiting = false;
            carry_out(outputs, index, &output->waiting, now);
        }
        if (output->phase == ACTIVE && output->until_us - now.low_us < SOON_US) is_due_soon = true;
        if (output->has_waiting && output->waiting.at.low_us - now.low_us < SOON_US) {
            is_due_soon = true;
        }
    }
    outputs->is_busy = is_busy;
    return is_due_soon;
}

void lr_outputs_refresh(lr_outputs *outputs) {
    if (!outputs->count) return;
    if (++outputs->refreshed == outputs->count) outputs->refreshed = 0;
    const lr_output *output = &outputs->each[outputs->refreshed];
    if (output->phase != ACTIVE) lr_port_drive(outputs->refreshed, output->level);
}

void lr_outputs_fall(lr_outputs *outputs, uint32_t now_us) {
    for (uint8_t index = 0; index < outputs->count; index++) {
        lr_output *output = &outputs->each[index];
        if (output->level) {
            lr_port_drive(index, 0);
            lr_report(outputs->events, lr_port_now_us(), LR_KIND_FELL, index, 0);
        }
        if (output->has_waiting) {
            lr_report(outputs->events, now_us, LR_KIND_EXPIRED, index, output->waiting.number);
        }
        output->level = 0;
        output->has_waiting = false;
    }
}

void lr_outputs_reset(lr_outputs *outputs) {
    lr_outputs_fall(outputs, lr_port_now_us());
    for (uint8_t index = 0; index < outputs->count; index++) {
        if (outputs->each[index].phase == ACTIVE) end_pulse(outputs, index);
    }
    outputs->has_newest = false;
}
