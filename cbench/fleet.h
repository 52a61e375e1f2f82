/* Many boards in one thread of this computer, for `looprig bench load`. Each is the C firmware's
 * core behind a pty, with buttons that do not bounce. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#define LR_FLEET_BUTTONS 8

/* The fleet fills in when the board was given it, and when it had written it. */
typedef struct {
    int64_t due_ns, board, button, value, given_ns, written_ns;
} lr_fleet_edge;

typedef struct lr_fleet lr_fleet;

/* Each board gets one descriptor, which must not block. Their clocks count from `started_ns`, on
 * that of Python's perf_counter. Returns NULL without memory. */
lr_fleet *lr_fleet_new(const int *descriptors, int count, int64_t started_ns);
void lr_fleet_free(lr_fleet *fleet);

/* The edges to come, in the order of their times. They must last as long as the fleet runs. */
void lr_fleet_plan(lr_fleet *fleet, lr_fleet_edge *edges, size_t count);

void lr_fleet_run(lr_fleet *fleet, int64_t until_ns);
