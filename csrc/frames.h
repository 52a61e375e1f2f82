/* Frames of protocol/PROTOCOL.md: finding them in a byte stream, and sealing them for one. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "wire.h"

/* Starts zeroed. */
typedef struct {
    uint8_t frame[LR_MAX_FRAME_SIZE + 1];
    size_t size; /* one more than fits, once the frame is too long */
    bool escaped;
    uint64_t dropped;
} lr_decoder;

/* Takes bytes up to the end of the next intact frame, and moves `data` on. Returns the size of its
 * body, which is in the decoder's `frame` until the next call; or 0 if the bytes have run out. */
size_t lr_next_frame(lr_decoder *decoder, const uint8_t **data, const uint8_t *end);

/* Feeds bytes to the decoder, and returns how many frames they complete. Their bodies go end to end
 * into `bodies`, which needs size + LR_MAX_FRAME_SIZE bytes, and the size of each one into
 * `sizes`, which needs size / LR_HEADER_SIZE + 1 entries. */
size_t lr_decode(lr_decoder *decoder, const uint8_t *data, size_t size, uint8_t *bodies,
                 uint32_t *sizes);

/* Writes a body as it goes on the wire, and returns its length there.
 * `out` needs 2 * (size + LR_CRC_SIZE) + 2 bytes. */
size_t lr_seal(const uint8_t *body, size_t size, uint8_t *out);
