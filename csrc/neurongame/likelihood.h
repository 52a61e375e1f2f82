/* How likely a model is to press at each tick of somebody's play, with its noise integrated out. */
#pragma once
#include "unit.h"

#define LR_NODES 12

typedef struct {
    double target_angle_rad;
    bool begins_batch;
    lr_outcome outcome;
} lr_tick;

/* The distribution of a unit's activation at one tick. */
typedef struct {
    double activation[LR_NODES], probability[LR_NODES];
    int presses;
} lr_inclination;

/* Learns along the ticks. The gain, the gate and exploration have no part in this half. */
void lr_incline(lr_unit *unit, const lr_tick *ticks, int count, lr_inclination *inclinations);

/* Turns each tick's inclination into the probability of a press. */
void lr_press_probabilities(const lr_unit_parameters *parameters,
                            const lr_inclination *inclinations, int count, double *probabilities);
