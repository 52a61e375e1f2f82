/* All that the core needs of a microcontroller. To take it to another, write these functions.
 *
 * The core calls them only from lr_begin and lr_step. None may wait, except lr_port_store.
 */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#define LR_MOST_CHANNELS 3
#define LR_STORAGE_SIZE 813

/* ---- The clock ---- */

/* From a hardware timer. It wraps at 2^32. */
uint32_t lr_port_now_us(void);

/* ---- Bytes ---- */

/* The next byte from the host, or -1. */
int16_t lr_port_read(void);
/* Returns how many of them it has taken, which is 0 if there is no room now. */
uint8_t lr_port_write(const uint8_t *bytes, uint8_t count);
/* A frame is complete, and should leave at once. */
void lr_port_flush(void);

/* ---- Pins ---- */

/* An edge, stamped in its interrupt. At the start, each input counts as not active. */
typedef struct {
    uint32_t time_us;
    uint8_t input;
    bool is_active;
    bool begins_deafness; /* The port will not see this level end. */
    bool ends_deafness; /* It is no edge, but the level that lr_port_listen has found. */
} lr_change;

/* The oldest change that has not been taken. */
bool lr_port_next_change(lr_change *change);

/* A port may turn deaf to an input that has made several edges since it last listened. That bounds
 * its queue, and the cost of a flood. This makes it listen again, but for the inputs whose bits are
 * set, and report each one's level. It is called when all changes have been taken. */
void lr_port_listen(uint16_t except);

/* 0 is the safe state. A code's pins must change together. */
void lr_port_drive(uint8_t output, uint8_t value);

/* ---- Analog inputs ---- */

/* One reading of each channel, or of a stick's x and y, scaled to 65,535. */
typedef struct {
    uint32_t time_us;
    uint16_t counts[LR_MOST_CHANNELS];
} lr_scan;

/* Forgets earlier scans. With 0, no more are taken. */
void lr_port_scan_every(uint32_t period_us);
bool lr_port_next_scan(lr_scan *scan);

/* ---- LR_STORAGE_SIZE bytes that outlast a loss of power ---- */

uint8_t lr_port_load(uint16_t address);
/* It is never called in a session. */
void lr_port_store(uint16_t address, uint8_t byte);
