/* Little-endian numbers, and the CRC. A function that writes returns where it has ended. */
#pragma once
#include <stdint.h>

#include "../clock.h"
#include "../compiler.h"

#define LR_CRC_START 0xFFFFFFFFUL

extern const LR_ROM uint32_t lr_crc_table[256];

static LR_INLINE uint32_t lr_crc_add(uint32_t crc, uint8_t byte) {
    return lr_crc_table[(uint8_t)(crc ^ byte)] ^ crc >> 8;
}

static inline uint16_t lr_get_u16(const uint8_t *at) {
    return (uint16_t)(at[0] | (uint16_t)at[1] << 8);
}

static inline uint32_t lr_get_u32(const uint8_t *at) {
    return lr_get_u16(at) | (uint32_t)lr_get_u16(at + 2) << 16;
}

static inline lr_stamp lr_get_stamp(const uint8_t *at) {
    return (lr_stamp){lr_get_u32(at), lr_get_u16(at + 4)};
}

static LR_INLINE uint8_t *lr_put_u16(uint8_t *at, uint16_t value) {
    at[0] = (uint8_t)value;
    at[1] = (uint8_t)(value >> 8);
    return at + 2;
}

static inline uint8_t *lr_put_u32(uint8_t *at, uint32_t value) {
    return lr_put_u16(lr_put_u16(at, (uint16_t)value), (uint16_t)(value >> 16));
}

static LR_INLINE uint8_t *lr_put_stamp(uint8_t *at, lr_stamp stamp) {
    return lr_put_u16(lr_put_u32(at, stamp.low_us), stamp.wraps);
}
