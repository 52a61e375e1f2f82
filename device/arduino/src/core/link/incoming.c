/* Obeys the host's frames: sections 1 to 3 of the protocol. */
#include "incoming.h"

#include "../description.h"

#define ECHO_HOLD_MASK 1023 /* µs */

static uint32_t scan_period_us(const lr_board *board, uint16_t stick_hz) {
    if (board->channel_count) return board->scan_period_us;
    if (stick_hz > board->stick_hz) stick_hz = board->stick_hz;
    return stick_hz ? 1000000UL / stick_hz : 0;
}

/* Session 0 is none. */
static void enter_session(lr_device *device, uint32_t session, uint16_t stick_hz) {
    if (session == device->session) return;
    lr_outputs_reset(&device->outputs);
    device->session = session;
    lr_stream_restart(&device->events, session != 0);
    lr_stream_restart(&device->samples, session != 0);
    lr_port_scan_every(session ? scan_period_us(device->board, stick_hz) : 0);
    lr_inputs_repeat_mutes(&device->inputs, device->heard_us);
}

static void take_probe(lr_device *device, uint16_t probe) {
    uint16_t random = device->random; /* Marsaglia's xorshift, with the shifts for 16 bits */
    random ^= (uint16_t)(random << 7);
    random ^= random >> 9;
    random ^= (uint16_t)(random << 8);
    device->random = random;
    device->owes_echo = true;
    device->probe = probe;
    device->probe_received_us = device->heard_us;
    device->echo_due_us = device->heard_us + (random & ECHO_HOLD_MASK);
}

/* The calibration must not change under an identity that is being sent. The host will repeat it. */
static void store(lr_device *device, const uint8_t *object, uint8_t size) {
    if (device->owes_identity || device->described.section) return;
    uint16_t room = (uint16_t)(lr_description_room(device) + device->calibration.size);
    if (!device->board->fault) lr_calibration_add(&device->calibration, object, size, room);
    device->owes_identity = true;
}

static void take_command(lr_device *device, const uint8_t *body) {
    lr_command command = {
        .number = lr_get_u16(body + LR_PULSE_COMMAND),
        .value = 1,
        .width_us = lr_get_u32(body + LR_PULSE_WIDTH_US),
        .expires = lr_get_stamp(body + LR_PULSE_EXPIRES_US),
    };
    if (body[LR_HEADER_TYPE] == LR_SET) { /* it begins as PULSE does */
        command.value = lr_get_u16(body + LR_SET_VALUE);
        command.at = lr_get_stamp(body + LR_SET_AT_US);
    } else if (!command.width_us) {
        command.width_us = UINT32_MAX; /* a pulse of no width is no level, and is refused */
    }
    lr_outputs_obey(&device->outputs, body[LR_PULSE_OUTPUT], &command);
}

static void take_ack(lr_device *device, const uint8_t *body) {
    uint16_t heard = lr_get_u16(body + LR_HEADER_FRAME), next = device->frame;
    lr_stream_acknowledge(&device->events, lr_get_u32(body + LR_ACK_EVENTS), heard, next);
    lr_stream_acknowledge(&device->samples, lr_get_u32(body + LR_ACK_SAMPLES), heard, next);
}

static void obey(lr_device *device, const uint8_t *body, uint8_t size) {
    bool is_open = device->session != 0;
    switch (body[LR_HEADER_TYPE]) {
    case LR_START:
        if (size < LR_START_SIZE) return;
        enter_session(device, lr_get_u32(body + LR_START_SESSION),
                      lr_get_u16(body + LR_START_STICK_HZ));
        device->owes_heartbeat = true;
        return;
    case LR_STOP:
        enter_session(device, 0, 0);
        return;
    case LR_PROBE:
        if (size >= LR_PROBE_SIZE) take_probe(device, lr_get_u16(body + LR_PROBE_PROBE));
        return;
    case LR_ACK:
        if (is_open && size >= LR_ACK_SIZE) take_ack(device, body);
        return;
    case LR_PULSE:
        if (is_open && size >= LR_PULSE_SIZE) take_command(device, body);
        return;
    case LR_SET:
        if (is_open && size >= LR_SET_SIZE) take_command(device, body);
        return;
    case LR_STORE:
        if (!is_open) store(device, body + LR_STORE_CALIBRATION, size - LR_STORE_CALIBRATION);
        return;
    default:
        return;
    }
}

bool lr_listen(lr_device *device) {
    uint8_t size = 0;
    lr_reading reading = lr_receive(&device->receiver, &size);
    if (reading != LR_FRAME) return reading == LR_MORE_TO_READ;

    const uint8_t *body = device->receiver.body;
    if (body[LR_HEADER_TYPE] == LR_HELLO) {
        device->owes_identity = true;
    } else if (body[LR_HEADER_VERSION] != LR_VERSION) {
        return true;
    } else if (lr_get_u32(body + LR_HEADER_BOOT) != device->board->boot) {
        device->owes_heartbeat = true;
    } else {
        /* Only a host that knows this boot keeps the levels up. */
        device->heard_us = lr_port_now_us();
        device->is_host_silent = false;
        obey(device, body, size);
    }
    return true;
}
