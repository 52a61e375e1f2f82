/* A controller that speaks looprig's serial protocol, in portable C and with no allocation.
 *
 * Write the functions of port.h, describe the board as in board.h, and call the two below.
 */
#pragma once
#include "board.h"
#include "calibration.h"
#include "link/framing.h"
#include "port.h"

#define LR_STEP_US 250

/* A piece of the description. */
typedef struct {
    uint8_t section, item;
} lr_place;

/* It begins as zeros. Only the core changes it. */
typedef struct {
    lr_board *board;
    lr_stamp clock;   /* at the start of this step */
    uint32_t session; /* or 0 */

    /* What is owed to the host. */
    bool owes_identity, owes_heartbeat, owes_echo;
    lr_place described;
    uint16_t probe;
    uint32_t probe_received_us, echo_due_us, heartbeat_due_us, samples_due_us;
    uint16_t frame; /* the next one's number */
    uint16_t random;

    uint32_t heard_us;
    bool is_host_silent;
    uint8_t idle_steps;
    lr_calibration calibration;
    lr_inputs inputs;
    lr_outputs outputs;
    lr_stream events, samples;
    lr_sender sender;
    lr_receiver receiver;
} lr_device;

/* A board with a fault, which this may find too, loses its inputs and outputs. */
void lr_begin(lr_device *device, lr_board *board);

/* Does a short stretch of work. Call it every LR_STEP_US, at once after an edge, and again for as
 * long as it returns true. It ends the pulses, so call it from a timer's interrupt, which the
 * inputs' interrupts can interrupt in turn. It must not interrupt itself. */
bool lr_step(lr_device *device);
