/* Frames to and from the port's bytes: section 1 of the protocol. */
#pragma once
#include "bytes.h"
#include "wire.h"

#define LR_PIECE_SIZE 64

typedef struct {
    uint8_t size;
    bool is_escaped, is_too_long;
    uint16_t bad_frames;
    uint8_t body[LR_MAX_HOST_FRAME_SIZE];
} lr_receiver;

typedef enum { LR_NOTHING, LR_MORE_TO_READ, LR_FRAME } lr_reading;

/* Reads some bytes. With LR_FRAME, an intact one of `*size` bytes, less its CRC, is in `body`. */
lr_reading lr_receive(lr_receiver *receiver, uint8_t *size);

/* A frame goes out in pieces, so that a long one needs no more memory than a short one. */
typedef struct {
    bool is_in_a_frame; /* its next piece is due once this one has gone */
    uint8_t size, sent;
    uint32_t crc;
    uint8_t bytes[2 * (LR_PIECE_SIZE + LR_CRC_SIZE) + 2];
} lr_sender;

/* Where to put the next piece. It lies so far back that escaping it in place never overtakes it. */
static inline uint8_t *lr_piece_of(lr_sender *sender) {
    return sender->bytes + sizeof sender->bytes - LR_PIECE_SIZE;
}

/* The piece has been filled up to `end`. */
void lr_queue_piece(lr_sender *sender, const uint8_t *end, bool is_last);

/* Writes as much as the port takes. Returns false if some is left. */
bool lr_send(lr_sender *sender);
