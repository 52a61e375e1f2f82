/* Obeys commands, within each output's limits: sections 7 and 8 of the protocol. */
#pragma once
#include "link/stream.h"
#include "link/wire.h"

/* A PULSE or a SET. With a width of 0, the value is a level that stays. */
typedef struct {
    uint16_t number;
    uint16_t value;
    uint32_t width_us;
    lr_stamp expires, at;
} lr_command;

/* Fill in the first five, and leave the rest 0. */
typedef struct {
    const char *name;
    uint32_t longest_us; /* 5 s at most */
    uint8_t duty_percent;
    uint8_t bits;
    bool is_valve;

    uint8_t phase;
    uint8_t level;
    bool has_waiting;
    uint16_t pulse_number;
    uint32_t began_us, until_us; /* the end of the pulse, and then that of its rest */
    lr_command waiting;
} lr_output;

typedef struct {
    lr_output *each;
    uint8_t count, refreshed;
    lr_stream *events;
    bool is_busy; /* something is to happen later */
    bool has_newest;
    uint16_t newest;
    uint8_t seen[LR_COMMAND_WINDOW / 8]; /* a bit for each of the newest numbers */
} lr_outputs;

/* Carries a command out, now or at its time, and reports the outcome. A repeat is ignored. */
void lr_outputs_obey(lr_outputs *outputs, uint8_t index, const lr_command *command);

/* Does what is due. Returns true if more is due so soon that nothing else should be begun. */
bool lr_outputs_tend(lr_outputs *outputs);

/* Drives the next resting output again, in case other code has overwritten its pin. */
void lr_outputs_refresh(lr_outputs *outputs);

/* For when the host has gone silent: levels go back to safe, and waiting commands expire. */
void lr_outputs_fall(lr_outputs *outputs, uint32_t now_us);

/* For the end of a session: makes all safe, and forgets the commands. */
void lr_outputs_reset(lr_outputs *outputs);
