/* Extends the port's 32 bits of microseconds to the protocol's 48. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "compiler.h"

typedef struct {
    uint32_t low_us;
    uint16_t wraps;
} lr_stamp;

/* Right for two times that lie less than 35 minutes apart. */
static inline bool lr_has_come(uint32_t time_us, uint32_t now_us) {
    return (int32_t)(now_us - time_us) >= 0;
}

/* The stamp of a time within a quarter of a wrap, or 17 minutes, before or after `clock`. */
static LR_INLINE lr_stamp lr_stamp_near(const lr_stamp *clock, uint32_t time_us) {
    uint8_t quarter = (uint8_t)(time_us >> 24) >> 6;
    uint8_t clocks_quarter = (uint8_t)(clock->low_us >> 24) >> 6;
    uint16_t wraps = clock->wraps;
    if (quarter == 0 && clocks_quarter == 3) wraps++;
    if (quarter == 3 && clocks_quarter == 0) wraps--;
    return (lr_stamp){time_us, wraps};
}

static inline bool lr_is_before(lr_stamp stamp, lr_stamp other) {
    return stamp.wraps == other.wraps ? stamp.low_us < other.low_us : stamp.wraps < other.wraps;
}
