/* What a board has. Fill one in, and give it to lr_begin. It and all that it points to must last.
 *
 * Texts go into JSON as they are, so they must not hold quotes or backslashes.
 */
#pragma once
#include "compiler.h"
#include "inputs.h"
#include "outputs.h"

#define LR_LONGEST_NAME 12
#define LR_LONGEST_UNIT 16 /* bytes */
#define LR_LONGEST_LABEL 32 /* of an id, a profile's name or a build */

/* digits × 10^exponent */
typedef struct {
    int32_t digits;
    int8_t exponent;
} lr_decimal;

typedef struct {
    const char *name, *unit;
    lr_decimal low, high; /* its values at 0 and at 65,535 counts */
} lr_channel;

typedef struct {
    const char *id;              /* unique to the board, and the same after a restart */
    uint32_t boot;               /* not 0, and new at each start */
    const char *profile, *build; /* may be NULL */
    uint16_t stamp_error_us;
    bool is_polled; /* some input is */

    lr_input *inputs;
    uint8_t input_count;
    lr_output *outputs;
    uint8_t output_count;
    uint16_t inputs_active_low, outputs_active_low; /* a bit for each */

    uint16_t stick_hz; /* the highest rate, or 0 without a stick */
    lr_channel *channels;
    uint8_t channel_count; /* 0 beside a stick */
    uint32_t scan_period_us;

    uint8_t *room; /* for records that the host has not acknowledged */
    uint16_t room_size;

    /* What is wrong with all this, in up to 50 characters, or NULL. The host shows it. */
    const LR_ROM char *fault;
    int8_t fault_pin; /* or -1 */
} lr_board;
