/* Keeps what STORE gives.
 *
 * The storage has two banks, after a byte that says which one counts. A bank has a size, a CRC and
 * a text. The other bank is written first, and that byte last, so a loss of power loses nothing.
 */
#include "calibration.h"

#include <stddef.h>

#include "link/bytes.h"
#include "port.h"

#define BANK_SIZE ((LR_STORAGE_SIZE - 1) / 2)
#define HEAD_SIZE 6
#define LONGEST_TEXT (BANK_SIZE - HEAD_SIZE)

/* The text between the braces of a JSON object. It is in `memory`, or else in the storage. */
typedef struct {
    const uint8_t *memory;
    uint16_t address, size;
} members;

static uint16_t text_address(uint8_t bank) {
    return 1 + (bank ? BANK_SIZE : 0) + HEAD_SIZE;
}

static uint8_t char_at(const members *text, uint16_t at) {
    if (at >= text->size) return 0;
    return text->memory ? text->memory[at] : lr_port_load(text->address + at);
}

/* Where the member that begins here ends, or 0 if it is malformed. */
static uint16_t end_of_member(const members *text, uint16_t at) {
    uint8_t depth = 0;
    bool is_quoted = false, has_colon = false;
    if (char_at(text, at) != '"') return 0;
    for (; at < text->size; at++) {
        uint8_t character = char_at(text, at);
        if (character < ' ') return 0;
        if (character == '"') is_quoted = !is_quoted;
        if (is_quoted) {
            if (character == '\\') at++;
            continue;
        }
        if (character == ',' && !depth) break;
        if (character == ':') has_colon = true;
        if (character == '{' || character == '[') depth++;
        if ((character == '}' || character == ']') && !depth--) return 0;
    }
    return has_colon && !depth && !is_quoted ? at : 0;
}

/* Past the comma, and any spaces after it. */
static uint16_t next_member(const members *text, uint16_t end) {
    do end++;
    while (char_at(text, end) == ' ');
    return end;
}

static bool is_well_formed(const members *text) {
    for (uint16_t at = 0, end; (end = end_of_member(text, at)); at = next_member(text, end)) {
        if (end == text->size) return true;
    }
    return false;
}

/* Whether `given` has a member with the same key as the one that begins at `member` in `old`. */
static bool has_key_of(const members *given, const members *old, uint16_t member) {
    for (uint16_t at = 0; at < given->size; at = next_member(given, end_of_member(given, at))) {
        for (uint16_t n = 1; char_at(given, at + n) == char_at(old, member + n); n++) {
            if (char_at(given, at + n) == '"') return true;
        }
    }
    return false;
}

static uint32_t crc_of(lr_calibration stored) {
    uint32_t crc = LR_CRC_START;
    for (uint16_t at = 0; at < stored.size; at++) {
        crc = lr_crc_add(crc, lr_port_load(stored.address + at));
    }
    return crc;
}

lr_calibration lr_calibration_find(void) {
    uint16_t address = text_address(lr_port_load(0));
    uint8_t head[HEAD_SIZE];
    for (uint8_t at = 0; at < HEAD_SIZE; at++) head[at] = lr_port_load(address - HEAD_SIZE + at);
    lr_calibration found = {address, lr_get_u16(head)};
    if (found.size > LONGEST_TEXT || crc_of(found) != lr_get_u32(head + 2)) found.size = 0;
    return found;
}

/* This and the next return false if there is no room. */
static bool append(lr_calibration *to, uint8_t character, uint16_t room) {
    if (to->size >= room || to->size >= LONGEST_TEXT) return false;
    lr_port_store(to->address + to->size++, character);
    return true;
}

static bool append_all(lr_calibration *to, const members *from, uint16_t at, uint16_t end,
                       uint16_t room) {
    if (to->size && !append(to, ',', room)) return false;
    for (; at < end; at++) {
        if (!append(to, char_at(from, at), room)) return false;
    }
    return true;
}

void lr_calibration_add(lr_calibration *kept, const uint8_t *object, uint8_t size, uint16_t room) {
    if (size < 2 || object[0] != '{' || object[size - 1] != '}') return;
    members given = {object + 1, 0, size - 2}, old = {NULL, kept->address, kept->size};
    if (!is_well_formed(&given)) return;

    uint8_t bank = !lr_port_load(0);
    lr_calibration merged = {text_address(bank), 0};
    for (uint16_t at = 0, end; (end = end_of_member(&old, at)); at = next_member(&old, end)) {
        if (!has_key_of(&given, &old, at) && !append_all(&merged, &old, at, end, room)) return;
    }
    if (!append_all(&merged, &given, 0, given.size, room)) return;

    uint8_t head[HEAD_SIZE];
    lr_put_u32(lr_put_u16(head, merged.size), crc_of(merged));
    for (uint8_t at = 0; at < HEAD_SIZE; at++) {
        lr_port_store(merged.address - HEAD_SIZE + at, head[at]);
    }
    lr_port_store(0, bank);
    *kept = merged;
}
