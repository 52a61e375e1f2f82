/* Chooses the next frame for the host, and writes it. */
#include "outgoing.h"

#include "../description.h"

#define HEARTBEAT_US 90000UL
#define UNACKNOWLEDGED_US 20000 /* then a heartbeat asks for an ACK */
#define BLOCK_US 4000
#define RECORDS_PER_BLOCK 4

static uint8_t *begin_frame(lr_device *device, uint8_t type) {
    uint8_t *at = lr_piece_of(&device->sender);
    *at++ = LR_VERSION;
    *at++ = type;
    return lr_put_u16(lr_put_u32(at, device->board->boot), device->frame++);
}

static uint8_t *put_time(const lr_device *device, uint8_t *at, uint32_t time_us) {
    return lr_put_stamp(at, lr_stamp_near(&device->clock, time_us));
}

static void queue_description(lr_device *device, uint8_t *at) {
    at = lr_describe(device, &device->described, at);
    bool is_last = lr_is_described(device->described);
    if (is_last) device->described = (lr_place){0, 0};
    lr_queue_piece(&device->sender, at, is_last);
}

static void queue_identity(lr_device *device) {
    device->owes_identity = false;
    queue_description(device, lr_put_u32(begin_frame(device, LR_IDENTITY), device->session));
}

static void queue_heartbeat(lr_device *device) {
    const lr_inputs *inputs = &device->inputs;
    uint16_t levels = 0;
    for (uint8_t index = inputs->count; index--;) {
        levels = (uint16_t)(levels << 1 | inputs->each[index].level);
    }
    /* An edge that has yet to last its minimum width has no number. */
    uint32_t told_us = inputs->count ? inputs->known_us : device->clock.low_us;
    if (inputs->waiting) told_us -= LR_LONGEST_MIN_WIDTH_US;

    uint8_t *at = lr_put_u32(begin_frame(device, LR_HEARTBEAT), device->session);
    at = put_time(device, at, told_us);
    at = lr_put_u32(at, lr_stream_next(&device->events));
    at = lr_put_u32(at, lr_stream_next(&device->samples));
    at = lr_put_u16(lr_put_u16(at, levels), device->receiver.bad_frames);
    for (uint8_t index = 0; index < inputs->count; index++) {
        at = lr_put_u16(at, inputs->each[index].bounces);
    }
    lr_queue_piece(&device->sender, at, true);
    device->owes_heartbeat = false;
    device->heartbeat_due_us = device->clock.low_us + HEARTBEAT_US;
}

static void queue_echo(lr_device *device) {
    uint8_t *at = lr_put_u16(begin_frame(device, LR_ECHO), device->probe);
    at = put_time(device, at, device->probe_received_us);
    lr_queue_piece(&device->sender, put_time(device, at, lr_port_now_us()), true);
    device->owes_echo = false;
}

static void queue_records(lr_device *device, lr_stream *stream, uint8_t type) {
    uint16_t frame = device->frame;
    const uint8_t *end = lr_piece_of(&device->sender) + LR_PIECE_SIZE;
    lr_queue_piece(&device->sender, lr_stream_write(stream, begin_frame(device, type), end, frame),
                   true);
}

/* A due time is never set more than `most_ahead_us` ahead. So one that seems to be further ahead is
 * from long ago, before the clock wrapped, and is due too. */
static bool is_due(uint32_t due_us, uint32_t now_us, uint32_t most_ahead_us) {
    return due_us - now_us - 1 >= most_ahead_us;
}

/* Returns false if nothing is to be said now. */
static bool queue_frame(lr_device *device) {
    uint32_t now_us = device->clock.low_us;
    uint16_t samples = lr_stream_unsent(&device->samples);
    if (device->owes_heartbeat ||
        (device->session && is_due(device->heartbeat_due_us, now_us, HEARTBEAT_US))) {
        queue_heartbeat(device);
    } else if (device->owes_identity) {
        queue_identity(device);
    } else if (device->owes_echo && lr_has_come(device->echo_due_us, now_us)) {
        queue_echo(device);
    } else if (lr_stream_unsent(&device->events)) {
        queue_records(device, &device->events, LR_EVENTS);
        if (device->heartbeat_due_us - now_us > UNACKNOWLEDGED_US) {
            device->heartbeat_due_us = now_us + UNACKNOWLEDGED_US;
        }
    } else if (samples >= RECORDS_PER_BLOCK ||
               (samples && is_due(device->samples_due_us, now_us, BLOCK_US))) {
        queue_records(device, &device->samples, device->board->stick_hz ? LR_SAMPLES : LR_SCANS);
        device->samples_due_us = now_us + BLOCK_US;
    } else {
        return false;
    }
    return true;
}

bool lr_talk(lr_device *device) {
    lr_sender *sender = &device->sender;
    if (sender->sent == sender->size) {
        if (sender->is_in_a_frame) {
            queue_description(device, lr_piece_of(sender));
        } else if (!queue_frame(device)) {
            return false;
        }
    }
    return lr_send(sender);
}
