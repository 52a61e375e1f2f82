/* Writes the JSON of IDENTITY, a piece at a time: section 3 of the protocol. */
#pragma once
#include "device.h"

/* Writes the piece at `place`, of up to LR_PIECE_SIZE bytes, and moves that on. */
uint8_t *lr_describe(const lr_device *device, lr_place *place, uint8_t *at);
bool lr_is_described(lr_place place);

/* How many more bytes the frame could take. It is negative if the description does not fit. */
int16_t lr_description_room(const lr_device *device);
