/* The two parts of reading a record that touch every byte: finding the messages in MCAP chunks,
 * and taking the numbers out of messages that differ in nothing else. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LR_MESSAGE_PREFIX_SIZE 31
/* In a pattern, these bytes stand for a whole number, and for one with a point or an exponent. */
#define LR_WHOLE_HOLE 1
#define LR_FLOAT_HOLE 2
#define LR_MOST_HOLES 1000 /* a pattern with more matches nothing */

/* Messages with consecutive numbers. Message n lies in `text` from ends[n] to ends[n + 1]. */
typedef struct {
    uint8_t *text;
    uint32_t *ends;
    uint32_t first, count;
} lr_stretch;

/* Whether these are MCAP records from end to end, as the content of a chunk must be. */
bool lr_are_records(const uint8_t *records, size_t size);

/* Fills the stretch from such records, and returns how many of their bytes it has used. Messages
 * numbered below `expected` are passed over. `text` needs `size` bytes, and `ends` needs
 * size / LR_MESSAGE_PREFIX_SIZE + 1 entries. */
size_t lr_next_stretch(const uint8_t *records, size_t size, uint64_t expected, lr_stretch *stretch);

/* Writes the indexes of the messages that begin with the prefix, and returns how many there are. */
size_t lr_starting_with(const lr_stretch *stretch, const uint8_t *prefix, size_t prefix_size,
                        uint32_t *indexes);

/* What the messages that match a pattern have in its holes. Each pointer moves on as it is filled. */
typedef struct {
    int64_t *sequences; /* of the messages themselves */
    int64_t *wholes;
    uint8_t *floats; /* as their text, each followed by a comma */
} lr_harvest;

/* Tries the pattern on the `count` messages whose indexes are in `candidates`, and returns how many
 * match. The other candidates move to the front, in order. The harvest needs room for one more
 * message than can match; for the floats, twice the stretch's text is enough. */
size_t lr_gather(const lr_stretch *stretch, const uint8_t *pattern, size_t pattern_size,
                 uint32_t *candidates, size_t count, lr_harvest *harvest);
