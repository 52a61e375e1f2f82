/* Frames of protocol/PROTOCOL.md: finding them in a byte stream, and sealing them for one. */
#include "frames.h"

#include <string.h>

#include "crc_table.h"

/* Any message followed by its own CRC-32 has this CRC. */
static const uint32_t CRC_RESIDUE = 0x2144DF1C;

static uint32_t crc32_of(const uint8_t *data, size_t size)
{
    const uint32_t(*table)[256] = CRC_TABLE;
    uint32_t crc = 0xFFFFFFFF;
    /* CRC-32 is linear, so eight bytes can be looked up side by side ("slicing by 8"). */
    for (; size >= 8; size -= 8, data += 8)
        crc = table[7][(crc ^ data[0]) & 0xFF] ^ table[6][(crc >> 8 ^ data[1]) & 0xFF] ^
              table[5][(crc >> 16 ^ data[2]) & 0xFF] ^ table[4][crc >> 24 ^ data[3]] ^
              table[3][data[4]] ^ table[2][data[5]] ^ table[1][data[6]] ^ table[0][data[7]];
    for (; size; size--, data++)
        crc = (crc >> 8) ^ table[0][(crc ^ *data) & 0xFF];
    return ~crc;
}

static bool is_frame(const uint8_t *frame, size_t size)
{
    return size >= LR_HEADER_SIZE + LR_CRC_SIZE && size <= LR_MAX_FRAME_SIZE &&
           crc32_of(frame, size) == CRC_RESIDUE;
}

/* Adds bytes that hold no delimiter to the frame. */
static void unescape(lr_decoder *decoder, const uint8_t *data, const uint8_t *end)
{
    uint8_t *frame = decoder->frame;
    size_t held = decoder->size;
    unsigned flip = decoder->escaped ? LR_ESCAPE_FLIP : 0;
    for (; data < end && held <= LR_MAX_FRAME_SIZE; data++) {
        if (*data == LR_ESCAPE) {
            flip = LR_ESCAPE_FLIP;
        } else {
            frame[held++] = (uint8_t)(*data ^ flip);
            flip = 0;
        }
    }
    decoder->size = held;
    decoder->escaped = flip;
}

size_t lr_next_frame(lr_decoder *decoder, const uint8_t **data, const uint8_t *end)
{
    while (*data < end) {
        const uint8_t *delimiter = memchr(*data, LR_DELIMITER, (size_t)(end - *data));
        if (!delimiter)
            break;
        unescape(decoder, *data, delimiter);
        *data = delimiter + 1;
        size_t size = decoder->size;
        bool was_escaped = decoder->escaped;
        decoder->size = 0;
        decoder->escaped = false;
        if (!was_escaped && is_frame(decoder->frame, size))
            return size - LR_CRC_SIZE;
        if (size || was_escaped)
            decoder->dropped++;
    }
    unescape(decoder, *data, end);
    *data = end;
    return 0;
}

size_t lr_decode(lr_decoder *decoder, const uint8_t *data, size_t size, uint8_t *bodies,
                 uint32_t *sizes)
{
    const uint8_t *end = data + size;
    size_t count = 0, body_size;
    while ((body_size = lr_next_frame(decoder, &data, end))) {
        memcpy(bodies, decoder->frame, body_size);
        bodies += body_size;
        sizes[count++] = (uint32_t)body_size;
    }
    return count;
}

static uint8_t *put_escaped(uint8_t *out, uint8_t byte)
{
    bool is_control = byte >= LR_FIRST_CONTROL_BYTE && byte <= LR_LAST_CONTROL_BYTE;
    if (is_control || byte == LR_DELIMITER || byte == LR_ESCAPE) {
        *out++ = LR_ESCAPE;
        byte ^= LR_ESCAPE_FLIP;
    }
    *out++ = byte;
    return out;
}

size_t lr_seal(const uint8_t *body, size_t size, uint8_t *out)
{
    uint32_t crc = crc32_of(body, size);
    uint8_t *end = out;
    *end++ = LR_DELIMITER;
    for (size_t i = 0; i < size; i++)
        end = put_escaped(end, body[i]);
    for (int i = 0; i < LR_CRC_SIZE; i++)
        end = put_escaped(end, (uint8_t)(crc >> (8 * i)));
    *end++ = LR_DELIMITER;
    return (size_t)(end - out);
}
