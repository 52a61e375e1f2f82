/* The clock of Python's perf_counter. */
#pragma once
#include <stdint.h>
#include <time.h>

static inline int64_t clock_ns(void) {
    struct timespec time;
#ifdef __APPLE__
    clock_gettime(CLOCK_UPTIME_RAW, &time);
#else
    clock_gettime(CLOCK_MONOTONIC, &time);
#endif
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}
