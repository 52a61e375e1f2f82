/* libFuzzer's way into the reading of a board's streams, with frames whose CRC holds. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "streams.h"

static const int64_t NOW_NS = 5000000000;

static void check(const lr_reader *reader)
{
    assert(reader->found.count <= LR_MOST_ITEMS && reader->number_count <= LR_MOST_NUMBERS);
    for (const lr_finding *it = reader->found.items; it < reader->found.items + reader->found.count; it++) {
        assert(it->kind >= LR_ITEM_EVENTS_LOST || (it->time_ns <= NOW_NS && it->error_ns >= 0));
        int64_t numbers = it->kind == LR_ITEM_BLOCK ? 3 * it->value : it->value;
        if (it->kind == LR_ITEM_BLOCK || it->kind == LR_ITEM_SCANS)
            assert(it->index + numbers <= (int64_t)reader->number_count);
    }
}

/* After two bytes of set-up, the input is frames, each as its size and its payload. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2)
        return 0;
    lr_fix fix = {1000000000, -1e5, 1e5, -7e-3, 7e-3};
    lr_mapping mapping = {&fix, 1, 3000000000, 2000, 4000000000};
    lr_reader *reader = calloc(1, sizeof *reader);
    *reader = (lr_reader){.is_open = true, .mapping = &mapping, .longest_interval_us = data[1] * 10};
    reader->has_scans = data[0] > 0;
    reader->events = (lr_stream){.record_size = LR_EVENT_SIZE, .disorder_us = 5000};
    reader->samples.record_size = data[0] ? 6 + 2u * data[0] : LR_SAMPLE_SIZE;
    lr_forget_stamps(&reader->events, 3000000000);
    lr_forget_stamps(&reader->samples, 3000000000);

    uint8_t *wire = malloc(40 * size), body[LR_MAX_FRAME_SIZE] = {LR_VERSION};
    size_t length = 0;
    for (size_t at = 2; at < size;) {
        size_t wanted = (data[at] / 3u + 1) * 11, taken = wanted < size - at ? wanted : size - at;
        body[LR_HEADER_TYPE] = LR_EVENTS + data[at] % 3;
        memcpy(body + LR_HEADER_SIZE, data + at + 1, taken - 1);
        length += lr_seal(body, LR_HEADER_SIZE + taken - 1, wire + length);
        at += taken;
    }
    for (size_t at = 0; at < length; at += (size_t)reader->found.used) {
        lr_read(reader, wire + at, length - at, NOW_NS);
        assert(reader->found.used > 0);
        check(reader);
    }
    free(wire);
    free(reader);
    return 0;
}
