/* libFuzzer's way into the reading of chunks. Buffers have exactly the sizes that record.h asks for. */
#include <assert.h>
#include <stdlib.h>

#include "record.h"

enum { PATTERN_SIZE = 6 };

static void gather(const lr_stretch *stretch, const uint8_t *pattern)
{
    size_t count = stretch->count, text_size = stretch->ends[count];
    size_t room = text_size / PATTERN_SIZE + 1;
    uint32_t *candidates = malloc(count * sizeof *candidates);
    assert(lr_starting_with(stretch, pattern, 0, candidates) == count);
    lr_harvest start = {malloc(8 * room), malloc(8 * room * PATTERN_SIZE), malloc(2 * text_size + 1)};
    lr_harvest harvest = start;
    size_t matched = lr_gather(stretch, pattern, PATTERN_SIZE, candidates, count, &harvest);
    assert(matched <= count && harvest.sequences == start.sequences + matched);
    free(candidates);
    free(start.sequences);
    free(start.wholes);
    free(start.floats);
}

/* The input is a pattern, and then a chunk's content. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *records = data + PATTERN_SIZE;
    if (size < PATTERN_SIZE || !lr_are_records(records, size -= PATTERN_SIZE))
        return 0;
    lr_stretch stretch = {malloc(size), malloc((size / LR_MESSAGE_PREFIX_SIZE + 1) * 4), 0, 0};
    for (uint64_t used = 0, expected = 0; used < size; expected = (uint64_t)stretch.first + stretch.count) {
        used += lr_next_stretch(records + used, size - used, expected, &stretch);
        gather(&stretch, data);
    }
    free(stretch.text);
    free(stretch.ends);
    return 0;
}
