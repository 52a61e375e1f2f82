/* Runs the core from interrupts, so that it depends on nothing in the sketch's loop. */
#include <avr/wdt.h>

#include "../core/device.h"
#include "avr.h"
#include "run.h"

#define WATCHDOG_SETTINGS (_BV(WDIE) | _BV(WDE) | _BV(WDP3) | _BV(WDP2) | _BV(WDP1) | _BV(WDP0))
#define OUR_WATCHDOG _BV(WDE) /* a reset after 16 ms */

static lr_device device;
static bool is_polled;
static uint8_t ticks_per_step;
static volatile bool is_serving, is_wanted;

/* In a session, the chip resets if the core cannot run, which lets go of all pins. A watchdog that
 * is set otherwise is left alone: that is how a Leonardo gets into its bootloader. */
static void mind_watchdog(void) {
    uint8_t settings = WDTCSR & WATCHDOG_SETTINGS;
    if (settings == OUR_WATCHDOG) {
        wdt_reset();
        if (!device.session) wdt_disable();
    } else if (!settings && device.session) {
        wdt_enable(WDTO_15MS);
    }
}

/* Inlined, it would keep interrupts off while all its registers are saved. */
__attribute__((noinline)) static void step(void) {
    if (lr_step(&device)) is_wanted = true;
    mind_watchdog();
}

void lr_avr_serve(void) {
    cli();
    is_wanted = true;
    if (is_serving) return;
    is_serving = true;
    while (is_wanted) {
        is_wanted = false;
        sei();
        step();
        cli();
    }
    is_serving = false;
}

/* An edge may interrupt this, so that its stamp does not wait. The core's step for that edge waits
 * until the scan has been seen to. */
ISR(TICK_vect, ISR_NOBLOCK) {
    static uint8_t ticks;
    static volatile bool is_ticking;
    bool was_serving;
    ATOMIC_BLOCK(ATOMIC_FORCEON) {
        if (is_ticking) return;
        was_serving = is_serving;
        is_serving = is_ticking = true;
    }
    if (is_polled && lr_avr_poll_inputs()) is_wanted = true;
    lr_avr_tick_analog();
    if (++ticks == ticks_per_step) {
        ticks = 0;
        is_wanted = true;
    }
    cli();
    is_ticking = false;
    is_serving = was_serving;
    if (is_wanted) lr_avr_serve();
    sei();
}

void lr_avr_run(lr_board *board, uint32_t baud) {
    board->id = lr_avr_id;
    board->boot = lr_avr_boot;
    is_polled = board->is_polled;
    lr_avr_start_clock();
    lr_begin(&device, board);
    lr_avr_start_serial(baud);
    bool needs_ticks = is_polled || board->stick_hz || board->channel_count;
    ticks_per_step = needs_ticks ? LR_STEP_US / TICK_US : 1;
    ATOMIC_BLOCK(ATOMIC_FORCEON) start_interrupts(LR_STEP_US / ticks_per_step);
}
