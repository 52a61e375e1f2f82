/* Numbers as the protocol and MCAP write them. */
#pragma once
#include <stdint.h>

static inline uint64_t lr_little_endian(const uint8_t *bytes, int size)
{
    uint64_t value = 0;
    while (size--)
        value = value << 8 | bytes[size];
    return value;
}
