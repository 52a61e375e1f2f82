/* Runs the core from interrupts, so that it depends on nothing in the sketch's loop. */
#pragma once
#include "../core/board.h"

void lr_avr_run(lr_board *board, uint32_t baud);
