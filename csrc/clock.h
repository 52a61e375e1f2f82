/* Bounds on the offset between a device's clock and the host's, carried from probe to probe. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#define LR_FIXES_KEPT 300

/* What is certain at one device time: host time less device time, and its rate of change. */
typedef struct {
    int64_t device_ns;
    double low_ns, high_ns;
    double low_drift, high_drift;
} lr_fix;

typedef struct {
    double offset_ns, error_ns;
} lr_estimate;

/* At least one fix, whose offsets count from `origin_ns`. `own_error_ns` is that of any stamp. */
typedef struct {
    const lr_fix *fixes;
    size_t count;
    int64_t origin_ns, own_error_ns;
    int64_t probed_ns; /* when the last exchange began */
} lr_mapping;

typedef struct {
    int64_t time_ns, error_ns;
} lr_time;

/* Adds a measurement to a run of at most LR_FIXES_KEPT fixes. Returns the run's new length. */
size_t lr_clock_extend(lr_fix *run, size_t count, lr_fix measured);

/* Narrows measurements, which are in order, by all the others. `spare` is as long as they are. */
void lr_clock_refit(lr_fix *fixes, lr_fix *spare, size_t count);

/* The offset at a device time, with its error bound. There must be at least one fix. */
lr_estimate lr_clock_estimate(const lr_fix *fixes, size_t count, int64_t device_ns);

/* The host time of a stamp, and the most that it can be wrong by. */
lr_time lr_clock_time(const lr_mapping *mapping, int64_t device_us);

/* A stamp that the device is sure to reach by this host time, which lies ahead. */
int64_t lr_clock_latest_stamp_before(const lr_mapping *mapping, int64_t time_ns);

/* The same as lr_clock_time, for `count` stamps. */
void lr_clock_times(const lr_mapping *mapping, const int64_t *stamps_us, size_t count,
                    int64_t *times_ns, int64_t *errors_ns);
