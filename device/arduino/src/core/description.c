/* Writes the JSON of IDENTITY, a piece at a time: section 3 of the protocol. */
#include "description.h"

#define CALIBRATION_PER_PIECE 48
#define WRITE(text)                                                                                \
    do {                                                                                           \
        static const LR_ROM char constant[] = text;                                                \
        at = put_constant(at, constant);                                                           \
    } while (0)

/* A section has one piece, or one for each of its items. */
enum {
    ID, FIRMWARE, PROFILE, BUILD, FAULT_PIN, FAULT, QUIET_TIMES, PRECISION, HOLDS, POLARITY, INPUT,
    AFTER_INPUTS, OUTPUT, AFTER_OUTPUTS, BITS, AFTER_BITS, CHANNEL, AFTER_CHANNELS, CALIBRATION,
    CLOSING, SECTIONS
};

static uint8_t *put_constant(uint8_t *at, const LR_ROM char *text) {
    while (*text) *at++ = (uint8_t)*text++;
    return at;
}

static uint8_t *put_quoted(uint8_t *at, const char *text) {
    *at++ = '"';
    while (*text) *at++ = (uint8_t)*text++;
    *at++ = '"';
    return at;
}

/* Below 10^9. It subtracts, since a division takes 40 µs on an AVR. */
static uint8_t *put_number(uint8_t *at, uint32_t number) {
    static const LR_ROM uint32_t POWERS[] = {100000000, 10000000, 1000000, 100000,
                                             10000,     1000,     100,     10};
    const uint8_t *start = at;
    for (uint8_t place = 0; place < sizeof POWERS / sizeof *POWERS; place++) {
        uint8_t digit = 0;
        for (uint32_t power = POWERS[place]; number >= power; number -= power) digit++;
        if (digit || at > start) *at++ = '0' + digit;
    }
    *at++ = (uint8_t)('0' + number);
    return at;
}

static uint8_t *put_signed(uint8_t *at, int32_t number) {
    if (number < 0) *at++ = '-';
    return put_number(at, (uint32_t)(number < 0 ? -number : number));
}

static uint8_t *put_decimal(uint8_t *at, lr_decimal number) {
    at = put_signed(at, number.digits);
    *at++ = 'e';
    return put_signed(at, number.exponent);
}

static uint8_t *put_pair(uint8_t *at, uint32_t first, uint32_t second) {
    *at++ = '[';
    at = put_number(at, first);
    *at++ = ',';
    at = put_number(at, second);
    *at++ = ']';
    return at;
}

static uint8_t *put_quiet_times(uint8_t *at, const lr_board *board) {
    uint32_t longest_us = 0, least_us = board->input_count ? UINT32_MAX : 0;
    for (uint8_t index = 0; index < board->input_count; index++) {
        uint32_t quiet_us = board->inputs[index].quiet_us;
        if (quiet_us > longest_us) longest_us = quiet_us;
        if (quiet_us < least_us) least_us = quiet_us;
    }
    WRITE(",\"debounce_us\":");
    at = put_number(at, longest_us);
    WRITE(",\"least_debounce_us\":");
    return put_number(at, least_us);
}

static uint8_t *put_input(uint8_t *at, const lr_board *board, uint8_t index) {
    if (board->inputs[index].name) return put_quoted(at, board->inputs[index].name);
    uint8_t number = 0;
    while (index--) number += !board->inputs[index].name;
    WRITE("\"button");
    at = put_number(at, number);
    *at++ = '"';
    return at;
}

static uint8_t *put_output(uint8_t *at, const lr_output *output) {
    WRITE("{\"name\":");
    at = put_quoted(at, output->name);
    WRITE(",\"longest_us\":");
    at = put_number(at, output->longest_us);
    WRITE(",\"duty\":");
    at = put_decimal(at, (lr_decimal){output->duty_percent, -2});
    *at++ = '}';
    return at;
}

static uint8_t *put_channel(uint8_t *at, const lr_channel *channel) {
    *at++ = '[';
    at = put_quoted(at, channel->name);
    *at++ = ',';
    at = put_quoted(at, channel->unit);
    *at++ = ',';
    at = put_decimal(at, channel->low);
    *at++ = ',';
    at = put_decimal(at, channel->high);
    *at++ = ']';
    return at;
}

static uint8_t *put_calibration(uint8_t *at, lr_calibration kept, uint8_t piece) {
    uint16_t from = (uint16_t)piece * CALIBRATION_PER_PIECE;
    for (uint16_t n = from; n < kept.size && n < from + CALIBRATION_PER_PIECE; n++) {
        *at++ = lr_port_load(kept.address + n);
    }
    return at;
}

static uint16_t valves_of(const lr_board *board) {
    uint16_t valves = 0;
    for (uint8_t index = board->output_count; index--;) {
        valves = (uint16_t)(valves << 1 | board->outputs[index].is_valve);
    }
    return valves;
}

static uint8_t pieces_of(const lr_device *device, uint8_t section) {
    const lr_board *board = device->board;
    switch (section) {
    case PROFILE: return board->profile != 0;
    case BUILD: return board->build != 0;
    case FAULT_PIN:
    case FAULT: return board->fault != 0;
    case INPUT: return board->input_count;
    case OUTPUT:
    case BITS: return board->output_count;
    case CHANNEL: return board->channel_count;
    case CALIBRATION:
        return (uint8_t)((device->calibration.size + CALIBRATION_PER_PIECE - 1) /
                         CALIBRATION_PER_PIECE);
    default: return 1;
    }
}

static uint8_t *put_piece(const lr_device *device, lr_place place, uint8_t *at) {
    const lr_board *board = device->board;
    if (place.item && place.section != CALIBRATION) *at++ = ',';
    switch (place.section) {
    case ID:
        WRITE("{\"id\":");
        return put_quoted(at, board->id);
    case FIRMWARE:
        WRITE(",\"firmware\":\"looprig-c " LR_RELEASE "\",\"capture\":");
        if (board->is_polled) {
            WRITE("\"polling\"");
        } else {
            WRITE("\"interrupt\"");
        }
        return at;
    case PROFILE:
        WRITE(",\"profile\":");
        return put_quoted(at, board->profile);
    case BUILD:
        WRITE(",\"build\":");
        return put_quoted(at, board->build);
    case FAULT_PIN:
        WRITE(",\"fault\":\"");
        if (board->fault_pin < 0) return at;
        WRITE("pin ");
        at = put_number(at, (uint32_t)board->fault_pin);
        WRITE(": ");
        return at;
    case FAULT:
        at = put_constant(at, board->fault);
        *at++ = '"';
        return at;
    case QUIET_TIMES: return put_quiet_times(at, board);
    case PRECISION:
        WRITE(",\"stamp_error_us\":");
        at = put_number(at, board->stamp_error_us);
        WRITE(",\"stick_hz\":");
        return put_number(at, board->stick_hz);
    case HOLDS:
        WRITE(",\"sets\":true,\"holds\":");
        at = put_pair(at, device->events.capacity, device->samples.capacity);
        WRITE(",\"valves\":");
        return put_number(at, valves_of(board));
    case POLARITY:
        WRITE(",\"active_low\":");
        at = put_pair(at, board->inputs_active_low, board->outputs_active_low);
        WRITE(",\"inputs\":[");
        return at;
    case INPUT: return put_input(at, board, place.item);
    case AFTER_INPUTS: WRITE("],\"outputs\":["); return at;
    case OUTPUT: return put_output(at, &board->outputs[place.item]);
    case AFTER_OUTPUTS: WRITE("],\"bits\":["); return at;
    case BITS: return put_number(at, board->outputs[place.item].bits);
    case AFTER_BITS: WRITE("],\"channels\":["); return at;
    case CHANNEL: return put_channel(at, &board->channels[place.item]);
    case AFTER_CHANNELS:
        *at++ = ']';
        if (board->channel_count) {
            WRITE(",\"scans\":");
            at = put_pair(at, board->scan_period_us, 1);
        }
        WRITE(",\"calibration\":{");
        return at;
    case CALIBRATION: return put_calibration(at, device->calibration, place.item);
    default: WRITE("}}"); return at;
    }
}

uint8_t *lr_describe(const lr_device *device, lr_place *place, uint8_t *at) {
    at = put_piece(device, *place, at);
    place->item++;
    while (place->item >= pieces_of(device, place->section)) {
        *place = (lr_place){place->section + 1, 0};
    }
    return at;
}

bool lr_is_described(lr_place place) {
    return place.section == SECTIONS;
}

int16_t lr_description_room(const lr_device *device) {
    uint8_t piece[LR_PIECE_SIZE];
    int16_t room = LR_MAX_FRAME_SIZE - LR_IDENTITY_DESCRIPTION - LR_CRC_SIZE;
    for (lr_place place = {0, 0}; !lr_is_described(place);) {
        room -= (int16_t)(lr_describe(device, &place, piece) - piece);
    }
    return room;
}
