/* Numbered records, kept until the host has acknowledged them: section 4 of the protocol. */
#include "stream.h"

#include <stddef.h>
#include <string.h>

#include "wire.h"

static uint8_t *record_at(const lr_stream *stream, uint16_t place) {
    uint16_t slot = stream->oldest_slot + place;
    if (slot >= stream->capacity) slot -= stream->capacity;
    return stream->ring + (size_t)slot * stream->record_size;
}

/* Never below 0. */
static uint16_t less(uint16_t count, uint16_t by) {
    return count > by ? count - by : 0;
}

static void release(lr_stream *stream, uint16_t count) {
    stream->oldest = (stream->oldest + count) & LR_SEQUENCE_MASK;
    stream->oldest_slot += count;
    if (stream->oldest_slot >= stream->capacity) stream->oldest_slot -= stream->capacity;
    stream->held -= count;
    stream->sent = less(stream->sent, count);
    stream->ever_sent = less(stream->ever_sent, count);
}

void lr_stream_restart(lr_stream *stream, bool is_open) {
    release(stream, stream->held);
    stream->oldest = 0;
    stream->is_watching = false;
    stream->is_open = is_open && stream->capacity;
}

uint8_t *lr_stream_add(lr_stream *stream, uint32_t time_us) {
    if (!stream->is_open) return NULL;
    if (stream->held == stream->capacity) release(stream, 1);
    return lr_put_stamp(record_at(stream, stream->held++), lr_stamp_near(stream->clock, time_us));
}

void lr_report(lr_stream *events, uint32_t time_us, uint8_t kind, uint8_t index, uint16_t value) {
    uint8_t *at = lr_stream_add(events, time_us);
    if (!at) return;
    *at++ = kind;
    *at++ = index;
    lr_put_u16(at, value);
}

uint32_t lr_stream_next(const lr_stream *stream) {
    return (stream->oldest + stream->held) & LR_SEQUENCE_MASK;
}

/* Notes the last frame that has carried records, so that an ACK can show whether they were lost. */
static void watch_what_is_sent(lr_stream *stream) {
    if (stream->is_watching || !stream->sent) return;
    stream->is_watching = true;
    stream->watched_end = stream->oldest + stream->sent;
    stream->watched_frame = stream->last_frame;
}

uint8_t *lr_stream_write(lr_stream *stream, uint8_t *at, const uint8_t *end, uint16_t frame) {
    at = lr_put_u32(at, (stream->oldest + stream->sent) & LR_SEQUENCE_MASK);
    *at++ = stream->sent == 0;
    while (lr_stream_unsent(stream) && end - at >= stream->record_size) {
        memcpy(at, record_at(stream, stream->sent++), stream->record_size);
        at += stream->record_size;
    }
    if (stream->sent > stream->ever_sent) stream->ever_sent = stream->sent;
    stream->last_frame = frame;
    watch_what_is_sent(stream);
    return at;
}

void lr_stream_acknowledge(lr_stream *stream, uint32_t wanted, uint16_t heard_frame,
                           uint16_t next_frame) {
    uint32_t count = (wanted - stream->oldest) & LR_SEQUENCE_MASK;
    if (count <= stream->ever_sent) release(stream, (uint16_t)count);
    uint32_t beyond_watched = (wanted - stream->watched_end) & LR_SEQUENCE_MASK;
    if (beyond_watched < LR_SEQUENCE_MASK / 2) stream->is_watching = false;
    watch_what_is_sent(stream);
    uint16_t since_heard = next_frame - heard_frame;
    uint16_t since_watched = next_frame - stream->watched_frame;
    if (stream->is_watching && since_heard <= since_watched) {
        stream->sent = 0;
        stream->is_watching = false;
    }
}
