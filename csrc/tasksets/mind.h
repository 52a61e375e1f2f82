/* The four models of Collins and Koechlin (2012). They play, and explain play, by one code. */
#pragma once
#include <stdint.h>

#include "../random.h"
#include "set.h"

#define LR_MOST_MONITORED 8
#define LR_ENTRIES 10 /* those, the null and a probe */
#define LR_NONE -1    /* no colour, or no press */
#define LR_CHOOSE -2  /* a press that the model is to make */

typedef enum { LR_PROBE, LR_MAX, LR_FORGET, LR_RL } lr_mind_kind;

typedef struct {
    lr_mind_kind kind;
    int capacity;
    double learning_rate, inverse_temperature, lapse;
    double recollection_entropy, confirmation_bias; /* of PROBE and MAX */
    double volatility, colour_volatility, colour_learning_rate;
    double decay;                      /* of FORGET */
    double second_inverse_temperature; /* between FORGET's sets, and of RL's colour tables */
    double colour_weight;              /* of RL */
} lr_mind_parameters;

typedef struct {
    lr_set *set; /* none for the null, which stands for "no set fits" */
    double reliability;
    int used; /* the trial in which it last acted */
} lr_entry;

/* What a model makes of a trial before the press. The events are 1 or 0. */
typedef struct {
    double chances[LR_BUTTONS];
    double actor_reliability, null_reliability, best_alternative, second_alternative;
    double monitored, probing, created, confirmed, rejected;
} lr_insight;

/* Needs its first three fields set, and then lr_mind_reset. `sets` must have room for one for
 * each trial, and LR_COLOURS + 1 more. */
typedef struct {
    lr_mind_parameters parameters;
    lr_set *sets;
    lr_random random;
    int stored; /* sets in long-term memory; a probe lies just after them */
    lr_entry entries[LR_ENTRIES];
    int count, actor;
    bool probing;
    int trials, digit, colour;
} lr_mind;

/* Buttons and digits count from 0. */
typedef struct {
    int32_t resets, digit, colour, button, positive;
    int32_t correct, trap; /* needed only with LR_CHOOSE */
} lr_choice;

/* Returns the model to its state before the first trial. */
void lr_mind_reset(lr_mind *mind);

/* A trial is `see`, and then `learn` unless it was missed. */
void lr_mind_see(lr_mind *mind, int digit, int colour, lr_insight *insight);

/* Draws a button from the insight's chances. */
int lr_mind_choose(lr_mind *mind, const lr_insight *insight);

/* Updates the model from the press and its feedback. */
void lr_mind_learn(lr_mind *mind, int button, bool positive);

/* Goes through trials, and fills in those that it is to choose. Returns the log likelihood of the
 * presses. `insights` may be null. */
double lr_mind_run(lr_mind *mind, lr_choice *choices, int count, lr_insight *insights);
