/* A task set: what to press for each digit, what will come of it, and which colours go with it. */
#pragma once
#include <stdbool.h>

#define LR_DIGITS 3
#define LR_BUTTONS 4
#define LR_COLOURS 16

typedef struct {
    double values[LR_DIGITS][LR_BUTTONS];
    double counts[LR_DIGITS][LR_BUTTONS];
    double colours[LR_COLOURS];
} lr_set;

/* Makes a set that has learnt nothing. */
void lr_set_blank(lr_set *set);

/* The chance of a positive outcome. */
double lr_set_prediction(const lr_set *set, int digit, int button);

/* Adds `share` times the set's policy to the chances of the buttons. */
void lr_set_add_policy(const lr_set *set, int digit, double beta, double share, double *chances);

/* Updates the values and counts from one press, scaled by `weight`. */
void lr_set_learn(lr_set *set, int digit, int button, bool positive, double rate, double weight);

/* Moves the values and counts this share of the way to blank. */
void lr_set_fade(lr_set *set, double share);

/* A new set from those in memory, weighted by the colour unless that is negative. `entropy` is
 * the share of it that is blank. */
void lr_set_recall(lr_set *set, const lr_set *memory, int count, int colour, double entropy);

/* Shares that add up to 1, each in proportion to exp(beta * value). */
void lr_softmax(const double *values, int count, double beta, double *shares);
