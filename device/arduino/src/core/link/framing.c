/* Frames to and from the port's bytes: section 1 of the protocol. */
#include "framing.h"

#include "../port.h"

#define BYTES_PER_READING 40

/* For a delimiter: tells whether the frame before it is intact, and makes ready for the next. */
static bool ends_intact(lr_receiver *receiver, uint8_t *size) {
    bool is_empty = !receiver->size && !receiver->is_escaped;
    bool is_intact = receiver->size >= LR_HEADER_SIZE + LR_CRC_SIZE && !receiver->is_escaped &&
                     !receiver->is_too_long;
    if (is_intact) {
        *size = (uint8_t)(receiver->size - LR_CRC_SIZE);
        uint32_t crc = LR_CRC_START;
        const uint8_t *at = receiver->body;
        for (uint8_t left = *size; left; left--) crc = lr_crc_add(crc, *at++);
        is_intact = ~crc == lr_get_u32(at);
    }
    if (!is_intact && !is_empty) receiver->bad_frames++;
    receiver->size = 0;
    receiver->is_escaped = receiver->is_too_long = false;
    return is_intact;
}

lr_reading lr_receive(lr_receiver *receiver, uint8_t *size) {
    for (uint8_t left = BYTES_PER_READING; left; left--) {
        int16_t read = lr_port_read();
        if (read < 0) return LR_NOTHING;
        uint8_t byte = (uint8_t)read;
        if (byte == LR_DELIMITER) {
            if (ends_intact(receiver, size)) return LR_FRAME;
        } else if (receiver->size == LR_MAX_HOST_FRAME_SIZE) {
            receiver->is_too_long = true;
        } else if (receiver->is_escaped) {
            receiver->body[receiver->size++] = byte ^ LR_ESCAPE_FLIP;
            receiver->is_escaped = false;
        } else if (byte == LR_ESCAPE) {
            receiver->is_escaped = true;
        } else {
            receiver->body[receiver->size++] = byte;
        }
    }
    return LR_MORE_TO_READ;
}

static LR_INLINE uint8_t *escape(uint8_t *to, uint8_t byte) {
    if (byte == LR_DELIMITER || byte == LR_ESCAPE ||
        (byte >= LR_FIRST_CONTROL_BYTE && byte <= LR_LAST_CONTROL_BYTE)) {
        *to++ = LR_ESCAPE;
        byte ^= LR_ESCAPE_FLIP;
    }
    *to++ = byte;
    return to;
}

void lr_queue_piece(lr_sender *sender, const uint8_t *end, bool is_last) {
    uint8_t *to = sender->bytes;
    uint32_t crc = sender->crc;
    if (!sender->is_in_a_frame) {
        *to++ = LR_DELIMITER;
        crc = LR_CRC_START;
    }
    for (const uint8_t *from = lr_piece_of(sender); from != end;) {
        uint8_t byte = *from++;
        crc = lr_crc_add(crc, byte);
        to = escape(to, byte);
    }
    sender->crc = crc;
    for (uint8_t left = is_last ? LR_CRC_SIZE : 0; left; left--, crc >>= 8) {
        to = escape(to, (uint8_t)~crc);
    }
    if (is_last) *to++ = LR_DELIMITER;
    sender->is_in_a_frame = !is_last;
    sender->size = (uint8_t)(to - sender->bytes);
    sender->sent = 0;
}

bool lr_send(lr_sender *sender) {
    while (sender->sent < sender->size) {
        uint8_t taken = lr_port_write(sender->bytes + sender->sent, sender->size - sender->sent);
        if (!taken) return false;
        sender->sent += taken;
        if (sender->sent == sender->size && !sender->is_in_a_frame) lr_port_flush();
    }
    return true;
}
