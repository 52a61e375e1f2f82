/* Numbered records, kept until the host has acknowledged them: section 4 of the protocol. */
#pragma once
#include "bytes.h"

typedef struct {
    uint8_t *ring;
    const lr_stamp *clock;
    uint8_t record_size;
    bool is_open;
    uint16_t capacity, oldest_slot;
    uint32_t oldest; /* its number */
    /* Counts of records, from the oldest on. */
    uint16_t held, sent, ever_sent;
    /* If the host has had the watched frame, it must have had all records before `watched_end`.
     * That holds also when they have been dropped since. */
    bool is_watching;
    uint32_t watched_end;
    uint16_t watched_frame, last_frame;
} lr_stream;

/* Drops all records, and numbers the next one 0. A stream that is not open takes none. */
void lr_stream_restart(lr_stream *stream, bool is_open);

/* Makes a record, in place of the oldest if need be. Returns where its bytes after the stamp go,
 * or NULL without a session. */
uint8_t *lr_stream_add(lr_stream *stream, uint32_t time_us);

/* Adds a record to the stream of events. */
void lr_report(lr_stream *events, uint32_t time_us, uint8_t kind, uint8_t index, uint16_t value);

/* The number that the next new record will get. */
uint32_t lr_stream_next(const lr_stream *stream);

static inline uint16_t lr_stream_unsent(const lr_stream *stream) {
    return stream->held - stream->sent;
}

/* Writes the payload of the frame with this number, with as many unsent records as fit. */
uint8_t *lr_stream_write(lr_stream *stream, uint8_t *at, const uint8_t *end, uint16_t frame);

/* Takes an ACK, and frees the records before `wanted`. If the host lacks records although it has
 * heard a later frame than theirs, they are sent again. */
void lr_stream_acknowledge(lr_stream *stream, uint32_t wanted, uint16_t heard_frame,
                           uint16_t next_frame);
