/* Takes a board's bytes to the new records of its two streams, with their times on the host's
 * clock. Every other frame is left to the caller. */
#pragma once
#include "clock.h"
#include "frames.h"

#define LR_ACK_AFTER_BYTES 80 /* reading an ACK is slow work for a Pico, so not each frame gets one */
#define LR_MOST_ITEMS 512
#define LR_MOST_NUMBERS 2048

/* The kinds of items beyond those of event records, which are below 256. */
#define LR_ITEM_BLOCK 256 /* `value` samples; from `index` on, `numbers` has offsets, x and y */
#define LR_ITEM_SCANS 257 /* from `index` on, `numbers` has the record's `value` counts */
#define LR_ITEM_EVENTS_LOST 258 /* `value` records, made after time_ns and by error_ns later */
#define LR_ITEM_SAMPLES_LOST 259

typedef struct {
    int64_t kind, index, value, device_us, time_ns, error_ns;
} lr_finding;

/* A stamp of -1 means that there has been none. */
typedef struct {
    uint32_t wanted;     /* the number of the next record */
    size_t record_size;
    int64_t disorder_us; /* by which a record's stamp may lie before an earlier record's */
    int64_t opened_ns;
    int64_t complete_us; /* all before this has come, or lies in a loss that was told */
    int64_t vouched_us;  /* no record is still to come from before this */
    int64_t last_us, last_ns; /* of the latest record so far */
} lr_stream;

/* What one call has found. If `body_size` is not 0, it has stopped at a frame of another kind. */
typedef struct {
    int64_t used, body_size, count;
    lr_finding items[LR_MOST_ITEMS];
} lr_found;

/* Starts zeroed. Until it `is_open`, all frames are left to the caller. */
typedef struct {
    bool is_open;
    uint32_t boot;
    uint16_t frame;   /* the number of the last frame from that boot */
    int64_t heard_ns; /* and when it came */
    int64_t unacknowledged_bytes;
    const lr_mapping *mapping;
    lr_stream events, samples;
    bool has_scans;
    double longest_interval_us; /* between the samples of one block */
    lr_found found;
    lr_decoder decoder;
    size_t number_count;
    int64_t numbers[LR_MOST_NUMBERS];
} lr_reader;

/* Reads until the bytes run out, another kind of frame comes, or `found` is nearly full. */
void lr_read(lr_reader *reader, const uint8_t *data, size_t size, int64_t now_ns);

/* All that happened before this time has arrived, or lies in a loss that was told. */
int64_t lr_complete_ns(const lr_stream *stream, const lr_mapping *mapping);

/* The device has said that no record is still to come from before this time. */
void lr_vouch(lr_stream *stream, int64_t device_us);

/* The stream begins at this time, or its clock has stepped: earlier stamps do not compare. */
void lr_forget_stamps(lr_stream *stream, int64_t complete_ns);
