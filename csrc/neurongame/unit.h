/* One model player of the NeuronGame: whether it presses, and what it learns. */
#pragma once
#include <stdbool.h>

#include "belief.h"
#include "tiles.h"

typedef enum { LR_BAYES, LR_THOMPSON, LR_SARSA, LR_PERCEPTRON } lr_model;

typedef struct {
    lr_model model;
    double gain;
    double learn_probability;
    double least_exploration;
    double noise_variance;
    double gate;
    double learning_rate;         /* of SARSA and the perceptron */
    double discount, trace_decay; /* of SARSA */
} lr_unit_parameters;

typedef union {
    lr_belief belief;
    lr_sarsa sarsa;
    lr_perceptron perceptron;
} lr_knowledge;

typedef struct {
    lr_unit_parameters parameters;
    lr_random random;
    lr_knowledge knows;
    int presses; /* in this batch */
} lr_unit;

/* What the cursor did, as a whole, around one of the unit's ticks. */
typedef struct {
    bool pressed;
    double dx, dy;
    double approach; /* by how much it came closer to the target */
    bool ends_trial;
} lr_outcome;

/* Clears what the unit has learnt, and its count of presses. */
void lr_unit_forget(lr_unit *unit);

/* The one-degree bin of an angle, from 0 to 359. */
int lr_bin_of(double angle_rad);

/* The bin in which the unit sees the target, with its perceptual noise. */
int lr_unit_perceive(lr_unit *unit, double target_angle_rad);

/* How good a press looks when the target is seen in this bin. For Thompson it is a draw. */
double lr_unit_activation(lr_unit *unit, int bin);

/* The wish to press, from 0 to 1, and the chance of a press that follows from it. */
double lr_wish(const lr_unit_parameters *parameters, double activation);
double lr_press_probability(const lr_unit_parameters *parameters, int presses, double wish);

/* Draws whether the unit presses when it sees the target in this bin. */
bool lr_unit_decide(lr_unit *unit, int bin);

/* Only the linear models use the features. */
bool lr_unit_is_linear(const lr_unit *unit);

/* Updates the unit's model from the outcome of one tick. */
void lr_unit_learn(lr_unit *unit, const lr_features *features, const lr_outcome *outcome);
