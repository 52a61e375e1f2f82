/* Many boards in one thread of this computer, for `looprig bench load`. */
#include "fleet.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/select.h>
#include <unistd.h>

#include "core/device.h"
#include "host_clock.h"

enum { BUFFER_SIZE = 4096, MOST_UNWRITTEN = 8192, ROOM_SIZE = 65530 };
static const int64_t CHORES_NS = 1000000; /* an idle board is stepped this often */

typedef struct {
    lr_device device;
    lr_board description;
    lr_input inputs[LR_FLEET_BUTTONS];
    char id[24];
    int descriptor;
    bool has_work;
    uint8_t inbox[BUFFER_SIZE], outbox[BUFFER_SIZE];
    size_t inbox_size, inbox_taken, outbox_size;
    /* A ring, with counts of the edges that the board has been given, has taken, and has written. */
    lr_fleet_edge *edges[MOST_UNWRITTEN];
    size_t given, taken, written;
    uint8_t room[ROOM_SIZE];
} board;

struct lr_fleet {
    int64_t started_ns, chores_due_ns;
    int64_t now_ns; /* It stands still while the boards work, so that no edge is given too late. */
    lr_fleet_edge *next, *end;
    int count;
    board boards[];
};

/* The port's functions take no arguments, so these say whose turn it is. */
static _Thread_local lr_fleet *this_fleet;
static _Thread_local board *this_board;

static uint32_t stamp_of(int64_t time_ns) {
    return (uint32_t)((time_ns - this_fleet->started_ns) / 1000);
}

lr_fleet *lr_fleet_new(const int *descriptors, int count, int64_t started_ns) {
    lr_fleet *fleet = this_fleet = calloc(1, sizeof *fleet + (size_t)count * sizeof(board));
    if (!fleet) return NULL;
    *fleet = (lr_fleet){.started_ns = started_ns, .now_ns = started_ns, .count = count};
    for (int number = 0; number < count; number++) {
        board *it = this_board = &fleet->boards[number];
        it->descriptor = descriptors[number];
        snprintf(it->id, sizeof it->id, "bench-%d", number);
        it->description = (lr_board){
            .id = it->id, .boot = (uint32_t)number + 1, .stamp_error_us = 1,
            .inputs = it->inputs, .input_count = LR_FLEET_BUTTONS,
            .room = it->room, .room_size = ROOM_SIZE,
        };
        lr_begin(&it->device, &it->description);
    }
    return fleet;
}

void lr_fleet_free(lr_fleet *fleet) {
    free(fleet);
}

void lr_fleet_plan(lr_fleet *fleet, lr_fleet_edge *edges, size_t count) {
    fleet->next = edges;
    fleet->end = edges + count;
}

static void sleep_and_read(lr_fleet *fleet, int64_t until_ns) {
    fd_set readable;
    int highest = 0;
    FD_ZERO(&readable);
    for (board *it = fleet->boards; it < fleet->boards + fleet->count; it++) {
        FD_SET(it->descriptor, &readable);
        if (it->descriptor > highest) highest = it->descriptor;
    }
    int64_t sleep_ns = until_ns - clock_ns();
    struct timeval timeout = {0, sleep_ns > 0 ? (int)(sleep_ns / 1000) : 0};
    if (select(highest + 1, &readable, NULL, NULL, &timeout) <= 0) return;
    for (board *it = fleet->boards; it < fleet->boards + fleet->count; it++) {
        if (!FD_ISSET(it->descriptor, &readable) || it->inbox_taken < it->inbox_size) continue;
        ssize_t size = read(it->descriptor, it->inbox, BUFFER_SIZE);
        it->inbox_size = size > 0 ? (size_t)size : 0;
        it->inbox_taken = 0;
        it->has_work = true;
    }
}

static void give_due_edges(lr_fleet *fleet) {
    for (; fleet->next != fleet->end && fleet->next->due_ns <= fleet->now_ns; fleet->next++) {
        board *it = &fleet->boards[fleet->next->board];
        if (it->given - it->taken == MOST_UNWRITTEN) return;
        if (it->given - it->written == MOST_UNWRITTEN) it->written++; /* the board has dropped it */
        fleet->next->given_ns = fleet->now_ns;
        it->edges[it->given++ % MOST_UNWRITTEN] = fleet->next;
        it->has_work = true;
    }
}

static void work(board *it) {
    this_board = it;
    it->has_work = false;
    while (lr_step(&it->device) && it->outbox_size < BUFFER_SIZE) continue;
    if (!it->outbox_size) return;
    int64_t written_ns = clock_ns();
    ssize_t size = write(it->descriptor, it->outbox, it->outbox_size);
    if (size <= 0) return;
    it->outbox_size -= (size_t)size;
    memmove(it->outbox, it->outbox + size, it->outbox_size);
    if (it->outbox_size || lr_stream_unsent(&it->device.events)) return;
    for (; it->written < it->taken; it->written++) {
        it->edges[it->written % MOST_UNWRITTEN]->written_ns = written_ns;
    }
}

void lr_fleet_run(lr_fleet *fleet, int64_t until_ns) {
    this_fleet = fleet;
    do {
        bool is_edge_first = fleet->next != fleet->end && fleet->next->due_ns < fleet->chores_due_ns;
        sleep_and_read(fleet, is_edge_first ? fleet->next->due_ns : fleet->chores_due_ns);
        fleet->now_ns = clock_ns();
        give_due_edges(fleet);
        bool are_chores_due = fleet->now_ns >= fleet->chores_due_ns;
        if (are_chores_due) fleet->chores_due_ns = fleet->now_ns + CHORES_NS;
        for (board *it = fleet->boards; it < fleet->boards + fleet->count; it++) {
            if (it->has_work || are_chores_due) work(it);
        }
    } while (fleet->now_ns < until_ns);
}

/* ---- The port ---- */

uint32_t lr_port_now_us(void) {
    return stamp_of(this_fleet->now_ns);
}

int16_t lr_port_read(void) {
    board *it = this_board;
    return it->inbox_taken < it->inbox_size ? it->inbox[it->inbox_taken++] : -1;
}

uint8_t lr_port_write(const uint8_t *bytes, uint8_t count) {
    size_t room = BUFFER_SIZE - this_board->outbox_size;
    if (count > room) count = (uint8_t)room;
    memcpy(this_board->outbox + this_board->outbox_size, bytes, count);
    this_board->outbox_size += count;
    return count;
}

bool lr_port_next_change(lr_change *change) {
    if (this_board->taken == this_board->given) return false;
    const lr_fleet_edge *edge = this_board->edges[this_board->taken++ % MOST_UNWRITTEN];
    *change = (lr_change){
        .time_us = stamp_of(edge->due_ns), .input = (uint8_t)edge->button, .is_active = edge->value,
    };
    return true;
}

/* These boards are never deaf, and have no outputs, no analog inputs and no storage. */
void lr_port_flush(void) {}
void lr_port_listen(uint16_t except) { (void)except; }
void lr_port_drive(uint8_t output, uint8_t value) { (void)output, (void)value; }
void lr_port_scan_every(uint32_t period_us) { (void)period_us; }
bool lr_port_next_scan(lr_scan *scan) { return (void)scan, false; }
uint8_t lr_port_load(uint16_t address) { return (void)address, 0xFF; }
void lr_port_store(uint16_t address, uint8_t byte) { (void)address, (void)byte; }
