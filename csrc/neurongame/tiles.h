/* The linear models' view of the target's angle: 45 circular tilings of 8 tiles, a degree apart. */
#pragma once
#include <stdbool.h>

#define LR_BINS 360
#define LR_TILINGS 45

/* Start zeroed. Binary for one bin; their expectation where the bin is uncertain. */
typedef struct {
    double active[LR_BINS];
    int from, to; /* all others are 0 */
} lr_features;

/* Both start zeroed. The first index of SARSA's arrays says whether the unit pressed. */
typedef struct {
    double weights[LR_BINS], bias;
} lr_perceptron;

typedef struct {
    double weights[2][LR_BINS], traces[2][LR_BINS];
    bool is_open; /* the tick before still waits for its successor */
    lr_features features;
    bool pressed;
    double reward, rate;
} lr_sarsa;

/* Adds a bin's features, weighted by the probability of that bin. */
void lr_features_add(lr_features *features, int bin, double probability);

/* How good a press looks when the target is seen in this bin. */
double lr_perceptron_activation(const lr_perceptron *perceptron, int bin);

/* Lowers the bias and the active weights, after a press that did not help. */
void lr_perceptron_punish(lr_perceptron *perceptron, const lr_features *features, double rate);

/* The value of pressing less that of not pressing. */
double lr_sarsa_activation(const lr_sarsa *sarsa, int bin);

/* Updates for the tick before, whose successor this is. `rate` is that of this tick's update. */
void lr_sarsa_learn(lr_sarsa *sarsa, const lr_features *features, bool pressed, double reward,
                    double rate, double discount, double trace_decay);

/* Makes the update for the trial's last tick, which has no successor. */
void lr_sarsa_end_trial(lr_sarsa *sarsa);
