/* Takes a board's bytes to the new records of its two streams, with their times on the host's
 * clock. The rules are those of "Streams" in protocol/PROTOCOL.md. */
#include "streams.h"

#include <stdlib.h>

#include "bytes.h"

enum {
    FRAMING_BYTES = LR_CRC_SIZE + 2,
    STAMP_SIZE = 6,
    MOST_RECORDS = LR_MAX_FRAME_SIZE / (STAMP_SIZE + 2), /* in one frame */
    MOST_WORDS = LR_MAX_FRAME_SIZE / 2
};
static const int64_t STEP_US = 1000000; /* a stamp so far out of order shows a step of the clock */
static const int64_t FARTHEST_NS = 1000000000000000000; /* so that no sum here can overflow */

static int64_t smaller(int64_t one, int64_t other)
{
    return one < other ? one : other;
}

static int64_t larger(int64_t one, int64_t other)
{
    return one > other ? one : other;
}

static lr_time to_host(const lr_mapping *mapping, int64_t device_us)
{
    lr_time time = lr_clock_time(mapping, device_us);
    return (lr_time){
        larger(-FARTHEST_NS, smaller(time.time_ns, FARTHEST_NS)),
        smaller(time.error_ns, FARTHEST_NS),
    };
}

static int64_t stamp_of(const uint8_t *record)
{
    return (int64_t)lr_little_endian(record, STAMP_SIZE);
}

static int64_t word_at(const uint8_t *bytes)
{
    return (int64_t)lr_little_endian(bytes, 2);
}

int64_t lr_complete_ns(const lr_stream *stream, const lr_mapping *mapping)
{
    if (stream->complete_us < 0)
        return stream->opened_ns;
    lr_time time = to_host(mapping, stream->complete_us - stream->disorder_us);
    return larger(time.time_ns - time.error_ns, stream->opened_ns);
}

void lr_vouch(lr_stream *stream, int64_t device_us)
{
    stream->vouched_us = larger(device_us, stream->vouched_us);
    stream->complete_us = larger(device_us, stream->complete_us);
}

void lr_forget_stamps(lr_stream *stream, int64_t complete_ns)
{
    stream->opened_ns = complete_ns;
    stream->complete_us = stream->vouched_us = stream->last_us = -1;
}

/* The time of a record whose stamp cannot be true: midway between the last time that we know and
 * its arrival. The next probe will show that the clock has stepped. */
static lr_time place_by_arrival(lr_stream *stream, const lr_mapping *mapping, int64_t now_ns)
{
    int64_t earliest_ns = smaller(lr_complete_ns(stream, mapping), mapping->probed_ns);
    stream->last_ns = larger(stream->last_ns, (earliest_ns + now_ns) / 2);
    return (lr_time){stream->last_ns, stream->last_ns - earliest_ns + 1};
}

/* The time of a record: not after its arrival, and in the order of the stamps. */
static lr_time place(lr_stream *stream, const lr_mapping *mapping, int64_t device_us, int64_t now_ns)
{
    lr_time time = to_host(mapping, device_us);
    bool is_ahead = time.time_ns - time.error_ns > now_ns;
    bool is_too_old = time.time_ns + time.error_ns < stream->opened_ns - 1000 * stream->disorder_us;
    bool is_out_of_order = device_us < stream->vouched_us - stream->disorder_us - STEP_US;
    if (is_ahead || is_too_old || is_out_of_order)
        return place_by_arrival(stream, mapping, now_ns);

    time.time_ns = smaller(time.time_ns, now_ns);
    stream->complete_us = larger(stream->complete_us, device_us);
    if (device_us >= stream->last_us) {
        if (time.time_ns < stream->last_ns)
            time = (lr_time){stream->last_ns, time.error_ns + stream->last_ns - time.time_ns};
        stream->last_us = device_us;
        stream->last_ns = time.time_ns;
    }
    return time;
}

static void add_finding(lr_reader *reader, int64_t kind, int64_t index, int64_t value,
                        int64_t device_us, lr_time time)
{
    lr_found *found = &reader->found;
    found->items[found->count++] =
        (lr_finding){kind, index, value, device_us, time.time_ns, time.error_ns};
}

static void add_events(lr_reader *reader, const uint8_t *record, size_t count, int64_t now_ns)
{
    for (; count; count--, record += LR_EVENT_SIZE) {
        int64_t device_us = stamp_of(record), value = word_at(record + LR_EVENT_VALUE);
        lr_time time = place(&reader->events, reader->mapping, device_us, now_ns);
        add_finding(reader, record[LR_EVENT_KIND], record[LR_EVENT_INDEX], value, device_us, time);
    }
}

/* A block has the time of its first sample, and the others are spaced by the device's clock. So its
 * error bound must be wide enough for the last sample too. */
static void add_block(lr_reader *reader, const uint8_t *records, size_t count, int64_t now_ns)
{
    lr_stream *stream = &reader->samples;
    int64_t first_us = stamp_of(records), last_us = stamp_of(records + (count - 1) * LR_SAMPLE_SIZE);
    lr_time first = place(stream, reader->mapping, first_us, now_ns);
    lr_time last = place(stream, reader->mapping, last_us, now_ns);
    int64_t stray_ns = llabs(first.time_ns + 1000 * (last_us - first_us) - last.time_ns);
    first.error_ns = larger(first.error_ns, last.error_ns + stray_ns);
    stream->vouched_us = stream->complete_us; /* its stamps are in order */

    int64_t index = (int64_t)reader->number_count;
    add_finding(reader, LR_ITEM_BLOCK, index, (int64_t)count, first_us, first);
    int64_t *offsets_us = reader->numbers + reader->number_count;
    int64_t *x = offsets_us + count, *y = x + count;
    reader->number_count += 3 * count;
    for (size_t n = 0; n < count; n++, records += LR_SAMPLE_SIZE) {
        offsets_us[n] = stamp_of(records) - first_us;
        x[n] = word_at(records + LR_SAMPLE_X);
        y[n] = word_at(records + LR_SAMPLE_Y);
    }
}

/* Whether a sample belongs to one block with the sample before it. After a long interval it does
 * not, since the clock may have stepped. */
static bool follows_on(const lr_reader *reader, const uint8_t *record)
{
    int64_t interval_us = stamp_of(record) - stamp_of(record - LR_SAMPLE_SIZE);
    return interval_us >= 0 && (double)interval_us < reader->longest_interval_us;
}

static void add_samples(lr_reader *reader, const uint8_t *records, size_t count, int64_t now_ns)
{
    size_t first = 0;
    for (size_t next = 1; next <= count; next++) {
        const uint8_t *record = records + next * LR_SAMPLE_SIZE;
        if (next == count || !follows_on(reader, record)) {
            add_block(reader, records + first * LR_SAMPLE_SIZE, next - first, now_ns);
            first = next;
        }
    }
}

static void add_scans(lr_reader *reader, const uint8_t *record, size_t count, int64_t now_ns)
{
    lr_stream *stream = &reader->samples;
    size_t words = (stream->record_size - STAMP_SIZE) / 2;
    for (; count; count--, record += stream->record_size) {
        int64_t device_us = stamp_of(record);
        lr_time time = place(stream, reader->mapping, device_us, now_ns);
        stream->vouched_us = stream->complete_us;
        int64_t index = (int64_t)reader->number_count;
        add_finding(reader, LR_ITEM_SCANS, index, (int64_t)words, device_us, time);
        for (size_t n = 0; n < words; n++)
            reader->numbers[reader->number_count++] = word_at(record + STAMP_SIZE + 2 * n);
    }
}

/* The device no longer has these records. They were made before the one that it has sent. */
static void add_overflow(lr_reader *reader, lr_stream *stream, int64_t lost, int64_t next_us)
{
    lr_time next = to_host(reader->mapping, next_us + stream->disorder_us);
    int64_t from_ns = lr_complete_ns(stream, reader->mapping);
    int64_t kind = stream == &reader->events ? LR_ITEM_EVENTS_LOST : LR_ITEM_SAMPLES_LOST;
    lr_time span = {from_ns, next.time_ns + next.error_ns - from_ns};
    add_finding(reader, kind, 0, lost, next_us, span);
}

/* Takes each record exactly once. Tells whether any was new. All three messages begin alike. */
static bool take_records(lr_reader *reader, const uint8_t *body, size_t size, int64_t now_ns)
{
    uint8_t type = body[LR_HEADER_TYPE];
    if (type != LR_EVENTS && (type == LR_SCANS) != reader->has_scans)
        return false; /* it is not what the board has described */
    lr_stream *stream = type == LR_EVENTS ? &reader->events : &reader->samples;
    const uint8_t *records = body + LR_EVENTS_RECORDS;
    size_t count = (size - LR_EVENTS_RECORDS) / stream->record_size;
    uint32_t first = (uint32_t)lr_little_endian(body + LR_EVENTS_FIRST, 4);
    /* How many of these records we have had already. */
    uint32_t known = (stream->wanted - first) & LR_SEQUENCE_MASK;
    if (known > LR_SEQUENCE_MASK / 2) { /* some are missing before these */
        if (!body[LR_EVENTS_OLDEST] || !count)
            return false; /* they will be sent again */
        add_overflow(reader, stream, LR_SEQUENCE_MASK + 1 - known, stamp_of(records));
        known = 0;
    }
    if (known >= count)
        return false;
    stream->wanted = (first + (uint32_t)count) & LR_SEQUENCE_MASK;
    records += known * stream->record_size;
    if (type == LR_EVENTS)
        add_events(reader, records, count - known, now_ns);
    else if (type == LR_SAMPLES)
        add_samples(reader, records, count - known, now_ns);
    else
        add_scans(reader, records, count - known, now_ns);
    return true;
}

static bool is_of_a_stream(const lr_reader *reader, const uint8_t *body, size_t size)
{
    uint8_t type = body[LR_HEADER_TYPE];
    return reader->is_open && size >= LR_EVENTS_SIZE && body[LR_HEADER_VERSION] == LR_VERSION &&
           (type == LR_EVENTS || type == LR_SAMPLES || type == LR_SCANS) &&
           lr_little_endian(body + LR_HEADER_BOOT, 4) == reader->boot;
}

static bool has_room_for_a_frame(const lr_reader *reader)
{
    return reader->found.count + MOST_RECORDS < LR_MOST_ITEMS &&
           reader->number_count + MOST_WORDS <= LR_MOST_NUMBERS;
}

void lr_read(lr_reader *reader, const uint8_t *data, size_t size, int64_t now_ns)
{
    const uint8_t *next = data, *body = reader->decoder.frame;
    size_t body_size;
    reader->number_count = 0;
    reader->found.count = reader->found.body_size = 0;
    while (has_room_for_a_frame(reader) &&
           (body_size = lr_next_frame(&reader->decoder, &next, data + size))) {
        reader->unacknowledged_bytes += (int64_t)body_size + FRAMING_BYTES;
        if (!is_of_a_stream(reader, body, body_size)) {
            reader->found.body_size = (int64_t)body_size;
            break;
        }
        reader->frame = (uint16_t)word_at(body + LR_HEADER_FRAME);
        reader->heard_ns = now_ns;
        if (!take_records(reader, body, body_size, now_ns))
            reader->unacknowledged_bytes = LR_ACK_AFTER_BYTES; /* the device needs to hear */
    }
    reader->found.used = next - data;
}
