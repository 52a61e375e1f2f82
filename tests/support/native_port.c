/* A port of the C firmware's core whose clock, pins and bytes are a test's to set. */
#include <string.h>

#include "core/device.h"

enum { QUEUE = 1 << 14, ROOM = 400 };

uint32_t now_us, scan_period_us, write_room, written_count, driven_count;
uint8_t written[QUEUE], driven[QUEUE][2], storage[LR_STORAGE_SIZE];
int32_t stores_left; /* before the power fails, if it is not negative */

static lr_change changes[QUEUE];
static lr_scan scans[QUEUE];
static uint8_t incoming[QUEUE];
static struct queue {
    uint32_t added, taken;
} change_queue, scan_queue, byte_queue;

static lr_input inputs[LR_MOST_INPUTS];
static lr_output outputs[3];
static lr_channel channels[2];
static uint8_t room[ROOM];
static lr_board board;
static lr_device device;

/* Buttons, and the outputs valve, ttl and code. */
void begin(uint32_t boot, int buttons, uint32_t quiet_us, bool has_channels) {
    memset(&device, 0, sizeof device);
    change_queue = scan_queue = byte_queue = (struct queue){0};
    scan_period_us = 0;
    stores_left = -1;
    for (int n = 0; n < buttons; n++) {
        inputs[n] = (lr_input){
            .quiet_us = quiet_us, .min_width_us = 20, .bounce_cost_us = lr_bounce_cost_us(400)};
    }
    outputs[0] = (lr_output){"valve", 500000, 50, 1, .is_valve = true};
    outputs[1] = (lr_output){"ttl", 100000, 50, 1, .is_valve = false};
    outputs[2] = (lr_output){"code", 100000, 50, 4, .is_valve = false};
    channels[0] = (lr_channel){"force", "N", {-25, -1}, {1, 2}};
    channels[1] = (lr_channel){"light", "V", {0, 0}, {5, 0}};
    board = (lr_board){
        .id = "native", .boot = boot, .stamp_error_us = 1,
        .inputs = inputs, .input_count = buttons,
        .outputs = outputs, .output_count = 3,
        .stick_hz = has_channels ? 0 : 1000,
        .channels = channels, .channel_count = has_channels ? 2 : 0, .scan_period_us = 2000,
        .room = room, .room_size = ROOM,
    };
    lr_begin(&device, &board);
}

bool step(void) { return lr_step(&device); }
uint32_t session(void) { return device.session; }

void add_change(uint32_t time_us, int input, bool is_active, bool ends_deafness) {
    changes[change_queue.added++ % QUEUE] =
        (lr_change){time_us, input, is_active, .ends_deafness = ends_deafness};
}

void add_scan(uint32_t time_us, int x, int y) {
    scans[scan_queue.added++ % QUEUE] = (lr_scan){time_us, {x, y}};
}

void add_bytes(const uint8_t *bytes, int count) {
    while (count--) incoming[byte_queue.added++ % QUEUE] = *bytes++;
}

uint32_t lr_port_now_us(void) { return now_us; }

int16_t lr_port_read(void) {
    return byte_queue.taken == byte_queue.added ? -1 : incoming[byte_queue.taken++ % QUEUE];
}

uint8_t lr_port_write(const uint8_t *bytes, uint8_t count) {
    if (count > write_room) count = write_room;
    memcpy(written + written_count, bytes, count);
    written_count += count;
    write_room -= count;
    return count;
}

void lr_port_flush(void) {}

bool lr_port_next_change(lr_change *change) {
    if (change_queue.taken == change_queue.added) return false;
    *change = changes[change_queue.taken++ % QUEUE];
    return true;
}

void lr_port_listen(uint16_t except) { (void)except; }

void lr_port_drive(uint8_t output, uint8_t value) {
    driven[driven_count][0] = output;
    driven[driven_count++][1] = value;
}

void lr_port_scan_every(uint32_t period_us) {
    scan_period_us = period_us;
    scan_queue.taken = scan_queue.added;
}

bool lr_port_next_scan(lr_scan *scan) {
    if (scan_queue.taken == scan_queue.added) return false;
    *scan = scans[scan_queue.taken++ % QUEUE];
    return true;
}

uint8_t lr_port_load(uint16_t address) { return storage[address]; }

void lr_port_store(uint16_t address, uint8_t byte) {
    if (stores_left) storage[address] = byte;
    if (stores_left > 0) stores_left--;
}
