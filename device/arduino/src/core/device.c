/* Sets a controller up, and shares its time among its parts. */
#include "device.h"

#include "description.h"
#include "link/incoming.h"
#include "link/outgoing.h"

#define SILENCE_US 1000000UL
#define STAMP_SIZE 6
#define STEPS_PER_REFRESH 4
#define READINGS_PER_STEP 6 /* so that commands which come together share a frame of outcomes */

static uint8_t words_per_sample(const lr_board *board) {
    return board->stick_hz ? 2 : board->channel_count;
}

/* Events get half of the room, or all of it if nothing is sampled. */
static void share_room(lr_device *device) {
    const lr_board *board = device->board;
    uint8_t words = words_per_sample(board);
    uint16_t for_samples = words ? board->room_size / 2 : 0;
    device->samples.ring = board->room;
    device->samples.record_size = STAMP_SIZE + 2 * words;
    device->samples.capacity = for_samples / device->samples.record_size;
    device->events.ring = board->room + for_samples;
    device->events.record_size = LR_EVENT_SIZE;
    device->events.capacity = (board->room_size - for_samples) / LR_EVENT_SIZE;
    device->events.clock = device->samples.clock = &device->clock;
}

void lr_begin(lr_device *device, lr_board *board) {
    static const LR_ROM char TOO_LONG[] = "its description is too long; shorten the names";
    uint32_t now_us = lr_port_now_us();
    device->board = board;
    device->clock.low_us = now_us;
    device->random = (uint16_t)board->boot | 1;
    device->calibration = lr_calibration_find();
    share_room(device);
    if (!board->fault && lr_description_room(device) < 0) {
        board->fault = TOO_LONG;
        board->fault_pin = -1;
    }
    if (board->fault) {
        board->stick_hz = board->input_count = board->output_count = board->channel_count = 0;
    }
    device->inputs.each = board->inputs;
    device->inputs.count = board->input_count;
    device->inputs.known_us = now_us;
    device->outputs.each = board->outputs;
    device->outputs.count = board->output_count;
    device->inputs.events = device->outputs.events = &device->events;
}

static void take_scans(lr_device *device) {
    lr_scan scan;
    while (lr_port_next_scan(&scan)) {
        uint8_t *at = lr_stream_add(&device->samples, scan.time_us);
        for (uint8_t word = 0; at && word < words_per_sample(device->board); word++) {
            at = lr_put_u16(at, scan.counts[word]);
        }
    }
}

static void notice_silence(lr_device *device, uint32_t now_us) {
    if (device->is_host_silent || !lr_has_come(device->heard_us + SILENCE_US, now_us)) return;
    device->is_host_silent = true;
    lr_outputs_fall(&device->outputs, now_us);
}

bool lr_step(lr_device *device) {
    uint32_t now_us = lr_port_now_us();
    device->clock = lr_stamp_near(&device->clock, now_us);

    if (lr_outputs_tend(&device->outputs)) return true;
    bool has_more = device->inputs.count && lr_inputs_tend(&device->inputs);
    if (lr_outputs_tend(&device->outputs)) return true;
    has_more |= lr_talk(device);
    for (uint8_t readings = 0; readings < READINGS_PER_STEP; readings++) {
        if (lr_outputs_tend(&device->outputs)) return true;
        if (!lr_listen(device)) break;
        has_more = true;
    }
    take_scans(device);
    notice_silence(device, now_us);
    if (!has_more && ++device->idle_steps % STEPS_PER_REFRESH == 0) {
        lr_outputs_refresh(&device->outputs);
    }
    return has_more;
}
