/* The two parts of reading a record that touch every byte: finding the messages in MCAP chunks,
 * and taking the numbers out of messages that differ in nothing else. */
#include "record.h"

#include <string.h>

#include "bytes.h"

enum {
    MESSAGE_OPCODE = 5,
    RECORD_PREFIX_SIZE = 9, /* the opcode and the length */
    SEQUENCE_AT = 11,
    MOST_DIGITS = 18 /* so many always fit in 63 bits */
};

bool lr_are_records(const uint8_t *records, size_t size)
{
    while (size >= RECORD_PREFIX_SIZE) {
        uint64_t length = lr_little_endian(records + 1, 8);
        if (length > size - RECORD_PREFIX_SIZE)
            return false;
        size_t record_size = RECORD_PREFIX_SIZE + (size_t)length;
        if (records[0] == MESSAGE_OPCODE && record_size < LR_MESSAGE_PREFIX_SIZE)
            return false;
        records += record_size;
        size -= record_size;
    }
    return size == 0;
}

size_t lr_next_stretch(const uint8_t *records, size_t size, uint64_t expected, lr_stretch *stretch)
{
    size_t used = 0;
    stretch->count = stretch->ends[0] = 0;
    while (used < size) {
        const uint8_t *record = records + used;
        size_t record_size = RECORD_PREFIX_SIZE + (size_t)lr_little_endian(record + 1, 8);
        if (record[0] == MESSAGE_OPCODE) {
            uint64_t sequence = lr_little_endian(record + SEQUENCE_AT, 4);
            if (stretch->count && sequence > expected)
                break;
            if (sequence >= expected) {
                size_t text_size = record_size - LR_MESSAGE_PREFIX_SIZE;
                uint32_t start = stretch->ends[stretch->count];
                memcpy(stretch->text + start, record + LR_MESSAGE_PREFIX_SIZE, text_size);
                if (!stretch->count)
                    stretch->first = (uint32_t)sequence;
                stretch->ends[++stretch->count] = start + (uint32_t)text_size;
                expected = sequence + 1;
            }
        }
        used += record_size;
    }
    return used;
}

size_t lr_starting_with(const lr_stretch *stretch, const uint8_t *prefix, size_t prefix_size,
                        uint32_t *indexes)
{
    size_t count = 0;
    for (uint32_t index = 0; index < stretch->count; index++) {
        uint32_t start = stretch->ends[index], size = stretch->ends[index + 1] - start;
        if (size >= prefix_size && !memcmp(stretch->text + start, prefix, prefix_size))
            indexes[count++] = index;
    }
    return count;
}

static bool is_digit(uint8_t byte)
{
    return byte >= '0' && byte <= '9';
}

/* Adds the whole number that the text begins with to the harvest. Returns where the text goes on,
 * or NULL if it begins with no such number. */
static const uint8_t *take_whole(const uint8_t *text, const uint8_t *end, lr_harvest *harvest)
{
    bool is_negative = text < end && *text == '-';
    if (is_negative)
        text++;
    const uint8_t *digits = text;
    int64_t value = 0;
    for (; text < end && text - digits < MOST_DIGITS && is_digit(*text); text++)
        value = 10 * value + (*text - '0');
    *harvest->wholes++ = is_negative ? -value : value;
    return text > digits ? text : NULL;
}

/* The same for a float. It is kept as text for the caller to parse, since C's own strtod depends on
 * the locale. */
static const uint8_t *take_float(const uint8_t *text, const uint8_t *end, lr_harvest *harvest)
{
    bool is_float = false;
    for (; text < end; text++) {
        if (*text == '.' || *text == 'e')
            is_float = true;
        else if (!is_digit(*text) && *text != '-' && *text != '+')
            break;
        *harvest->floats++ = *text;
    }
    *harvest->floats++ = ',';
    return is_float ? text : NULL;
}

/* Tells whether the text is the pattern with numbers in its holes, and harvests those numbers. */
static bool match(const uint8_t *text, const uint8_t *end, const uint8_t *pattern,
                  const uint8_t *pattern_end, const size_t *literal_sizes, lr_harvest *harvest)
{
    for (;; pattern++) {
        size_t size = *literal_sizes++;
        if ((size_t)(end - text) < size || memcmp(text, pattern, size))
            return false;
        text += size;
        pattern += size;
        if (pattern == pattern_end)
            return text == end;
        if (*pattern == LR_WHOLE_HOLE)
            text = take_whole(text, end, harvest);
        else
            text = take_float(text, end, harvest);
        if (!text)
            return false;
    }
}

/* Finds the sizes of the parts between the holes. Tells whether there are few enough. */
static bool measure(const uint8_t *pattern, size_t size, size_t literal_sizes[LR_MOST_HOLES + 1])
{
    size_t holes = 0;
    literal_sizes[0] = 0;
    for (size_t n = 0; n < size; n++) {
        if (pattern[n] != LR_WHOLE_HOLE && pattern[n] != LR_FLOAT_HOLE)
            literal_sizes[holes]++;
        else if (holes == LR_MOST_HOLES)
            return false;
        else
            literal_sizes[++holes] = 0;
    }
    return true;
}

size_t lr_gather(const lr_stretch *stretch, const uint8_t *pattern, size_t pattern_size,
                 uint32_t *candidates, size_t count, lr_harvest *harvest)
{
    size_t matched = 0, literal_sizes[LR_MOST_HOLES + 1];
    if (!measure(pattern, pattern_size, literal_sizes))
        return 0;
    for (size_t n = 0; n < count; n++) {
        uint32_t index = candidates[n];
        const uint8_t *text = stretch->text + stretch->ends[index];
        const uint8_t *end = stretch->text + stretch->ends[index + 1];
        lr_harvest more = *harvest; /* a copy, so that a failed match leaves nothing behind */
        if (match(text, end, pattern, pattern + pattern_size, literal_sizes, &more)) {
            *more.sequences++ = (int64_t)stretch->first + index;
            *harvest = more;
            matched++;
        } else {
            candidates[n - matched] = index;
        }
    }
    return matched;
}
