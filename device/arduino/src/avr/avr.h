/* What the parts of the AVR's port give each other, beside core/port.h. */
#pragma once
#include <util/atomic.h>

#include "chip.h"

#ifdef __cplusplus
extern "C" {
#endif
#include "../core/compiler.h"
#include "../core/port.h"

#define LR_AVR_MOST_OUTPUTS 8

/* clock.c */
void lr_avr_start_clock(void);
/* The time at which timer 1 showed this, within the last 32 ms. */
uint32_t lr_avr_time_of(uint16_t ticks);

/* capture.c */
bool lr_avr_can_interrupt(uint8_t pin);
void lr_avr_add_input(uint8_t index, uint8_t pin, bool is_active_high);
/* For the pins that cannot interrupt. Returns true if an input has changed. */
bool lr_avr_poll_inputs(void);

/* drive.c: an output's pins are added one after the other, from its lowest bit. */
void lr_avr_add_output_pin(uint8_t output, uint8_t pin, bool is_active_high);

/* analog.c */
void lr_avr_add_analog(uint8_t pin, bool is_inverted);
void lr_avr_tick_analog(void);

/* uart.c or usb.cpp */
void lr_avr_start_serial(uint32_t baud);

/* eeprom.c */
extern char lr_avr_id[];
extern uint32_t lr_avr_boot;

/* run.c: runs the core until it has no more to do. It returns with interrupts off. */
void lr_avr_serve(void);

#ifdef __cplusplus
}
#endif
