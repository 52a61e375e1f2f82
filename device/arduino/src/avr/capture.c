/* Stamps the inputs' edges in their interrupt.
 *
 * An interrupt takes some 12 µs, so the chip could not follow all the bounces of several switches.
 * It turns deaf to a pin at its third edge, until the core has caught up and listens again. If many
 * edges are waiting, it does so at the first. So the queue always has room for each pin's next.
 *
 * A lane is one of the chip's 8-bit ports. Each array over LANES has a bit for each pin.
 */
#include "avr.h"

#define CROWDED 10
#define LATENCY_TICKS 7 /* from an edge until the timer is read, if nothing is in the way */

typedef struct {
    uint16_t ticks;
    uint8_t changed[LANES];
} entry;

static uint8_t used[LANES], active_low[LANES], input_at[LANES][8];

/* The interrupt's side. `once` and `twice` are the pins that have made so many edges. */
static entry queue[CROWDED + 16];
static volatile uint8_t queued;
static uint8_t levels[LANES], listening[LANES], once[LANES], twice[LANES];

/* The core's side. It is told of one pin at a time, and `untold` has the rest of an entry. */
static uint8_t taken, told_levels[LANES], untold[LANES];
static uint32_t untold_us;
static bool has_untold, ends_deafness, is_deaf;

bool lr_avr_can_interrupt(uint8_t pin) {
    uint8_t bit;
    return lane_of(pin, &bit) < LANES_THAT_INTERRUPT;
}

void lr_avr_add_input(uint8_t index, uint8_t pin, bool is_active_high) {
    uint8_t bit, lane = lane_of(pin, &bit);
    pinMode(pin, is_active_high ? INPUT : INPUT_PULLUP);
    used[lane] |= bit;
    if (!is_active_high) active_low[lane] |= bit;
    input_at[lane][__builtin_ctz(bit)] = index;
    is_deaf = true;
}

/* Notes a lane's edges, and stops listening to the pins that have made too many. */
static LR_INLINE void note(entry *edges, uint8_t lane, uint8_t changed, uint8_t crowded) {
    edges->changed[lane] = changed;
    if (!changed) return;
    levels[lane] ^= changed;
    listening[lane] &= ~(changed & (twice[lane] | crowded));
    twice[lane] |= changed & once[lane];
    once[lane] |= changed;
}

/* Interrupts must be off. Returns true if an input has changed. */
static LR_INLINE bool capture(void) {
    uint8_t changed[LANES], any = 0;
    uint16_t ticks = TCNT1;
#define COMPARE(lane, pins) any |= changed[lane] = ((pins) ^ levels[lane]) & listening[lane];
    FOR_EACH_LANE(COMPARE)
    if (!any) return false;

    uint8_t count = queued, crowded = count >= CROWDED ? 0xFF : 0;
    entry *edges = &queue[count];
    edges->ticks = ticks - LATENCY_TICKS;
#define NOTE(lane, pins) note(edges, lane, changed[lane], crowded);
    FOR_EACH_LANE(NOTE)
    let_interrupt(listening);
    queued = count + 1;
    return true;
}

ISR(PCINT0_vect) {
    if (capture()) lr_avr_serve();
}

#if defined(__AVR_ATmega328P__)
ISR(PCINT1_vect, ISR_ALIASOF(PCINT0_vect));
ISR(PCINT2_vect, ISR_ALIASOF(PCINT0_vect));
#else
ISR(INT0_vect, ISR_ALIASOF(PCINT0_vect));
ISR(INT1_vect, ISR_ALIASOF(PCINT0_vect));
ISR(INT2_vect, ISR_ALIASOF(PCINT0_vect));
ISR(INT3_vect, ISR_ALIASOF(PCINT0_vect));
ISR(INT6_vect, ISR_ALIASOF(PCINT0_vect));
#endif

/* Inlined, it would make each tick save all its registers. */
__attribute__((noinline)) bool lr_avr_poll_inputs(void) {
    bool has_changed;
    ATOMIC_BLOCK(ATOMIC_RESTORESTATE) has_changed = capture();
    return has_changed;
}

/* Whether this is the edge at which the port turned deaf to the pin. */
static bool is_last_heard(uint8_t lane, uint8_t bit) {
    if (ends_deafness || listening[lane] & bit) return false;
    for (uint8_t later = taken; later < queued; later++) {
        if (queue[later].changed[lane] & bit) return false;
    }
    return true;
}

/* Fills in the change of the next untold pin. */
static void tell_one(lr_change *change) {
    uint8_t lane = 0, place = 0, bit = 1, any = 0;
    while (!untold[lane]) lane++;
    for (uint8_t bits = untold[lane]; !(bits & bit); bit <<= 1) place++;
    untold[lane] ^= bit;
    change->time_us = untold_us;
    change->input = input_at[lane][place];
    change->is_active = (told_levels[lane] ^ active_low[lane]) & bit;
    change->begins_deafness = is_last_heard(lane, bit);
    change->ends_deafness = ends_deafness;
#define GATHER(lane, pins) any |= untold[lane];
    FOR_EACH_LANE(GATHER)
    has_untold = any;
}

static void unpack(const entry *edges) {
#define UNPACK(lane, pins) told_levels[lane] ^= untold[lane] = edges->changed[lane];
    FOR_EACH_LANE(UNPACK)
    untold_us = lr_avr_time_of(edges->ticks);
    ends_deafness = false;
}

bool lr_port_next_change(lr_change *change) {
    if (!has_untold) {
        if (taken == queued) return false;
        unpack(&queue[taken++]);
    }
    tell_one(change);
    return true;
}

/* The lane's pins that belong to these inputs, among those that the port is deaf to. */
static uint8_t bits_in_lane(uint8_t lane, uint16_t inputs) {
    uint8_t bits = 0, deaf = used[lane] & ~listening[lane];
    for (uint8_t place = 0, bit = 1; deaf; place++, bit <<= 1, deaf >>= 1) {
        if (deaf & 1 && inputs >> input_at[lane][place] & 1) bits |= bit;
    }
    return bits;
}

/* Returns false if an edge has come that the core has not taken. */
static bool empty_queue(void) {
    ATOMIC_BLOCK(ATOMIC_RESTORESTATE) {
        if (taken != queued) return false;
        taken = queued = 0;
#define FORGET(lane, pins) once[lane] = twice[lane] = 0;
        FOR_EACH_LANE(FORGET)
    }
    return true;
}

void lr_port_listen(uint16_t except) {
    if (!taken && !is_deaf) return;
    uint8_t deaf[LANES], any = 0;
#define FIND_DEAF(lane, pins) any |= deaf[lane] = used[lane] & ~listening[lane];
    FOR_EACH_LANE(FIND_DEAF)
    if (!empty_queue()) return;
    is_deaf = any;
    if (any && except) {
        any = 0;
#define LEAVE_OUT(lane, pins) any |= deaf[lane] &= ~bits_in_lane(lane, except);
        FOR_EACH_LANE(LEAVE_OUT)
    }
    if (!any) return;

    /* Each pin is read after it may interrupt again, so that no edge falls between the two. */
    untold_us = lr_port_now_us();
#define LISTEN(lane, pins)                                                                         \
    ATOMIC_BLOCK(ATOMIC_RESTORESTATE) {                                                            \
        listening[lane] |= untold[lane] = deaf[lane];                                              \
        let_interrupt(listening);                                                                  \
        uint8_t found = (pins) & deaf[lane];                                                       \
        levels[lane] = (levels[lane] & ~deaf[lane]) | found;                                       \
        told_levels[lane] = (told_levels[lane] & ~deaf[lane]) | found;                             \
    }
    FOR_EACH_LANE(LISTEN)
    ends_deafness = has_untold = true;
}
