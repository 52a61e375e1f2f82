/* Keeps what STORE gives: the members of a JSON object, without its braces. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint16_t address, size; /* in the port's storage */
} lr_calibration;

/* What is stored, or nothing if that is not intact. */
lr_calibration lr_calibration_find(void);

/* Adds an object's members, in place of older ones with their keys. It changes nothing if the text
 * is no object, or if all would take more than `room` bytes. */
void lr_calibration_add(lr_calibration *kept, const uint8_t *object, uint8_t size, uint16_t room);
