/* One model player of the NeuronGame: whether it presses, and what it learns. */
#include "unit.h"

#include <string.h>

#include "../angles.h"

static const double EXPLORATION_DECAY = 0.85; /* per press */
static const double LEAST_MOVE_PX = 1e-6;     /* opposite presses cancel */

void lr_unit_forget(lr_unit *unit)
{
    memset(&unit->knows, 0, sizeof unit->knows);
    unit->presses = 0;
}

int lr_bin_of(double angle_rad)
{
    int bin = (int)floor(angle_rad * 180 / LR_PI) % LR_BINS;
    return bin < 0 ? bin + LR_BINS : bin;
}

int lr_unit_perceive(lr_unit *unit, double target_angle_rad)
{
    double noise_rad = sqrt(unit->parameters.noise_variance) * lr_random_normal(&unit->random);
    return lr_bin_of(target_angle_rad + noise_rad);
}

double lr_unit_activation(lr_unit *unit, int bin)
{
    switch (unit->parameters.model) {
    case LR_BAYES:
        return lr_belief_expected_utility(&unit->knows.belief, bin);
    case LR_THOMPSON:
        return lr_belief_sampled_utility(&unit->knows.belief, bin, &unit->random);
    case LR_SARSA:
        return lr_sarsa_activation(&unit->knows.sarsa, bin);
    default:
        return lr_perceptron_activation(&unit->knows.perceptron, bin);
    }
}

double lr_wish(const lr_unit_parameters *parameters, double activation)
{
    double drive = parameters->gain * activation;
    return isnan(drive) ? 0.5 : 0.5 + atan(drive) / LR_PI; /* SARSA can diverge */
}

double lr_press_probability(const lr_unit_parameters *parameters, int presses, double wish)
{
    double exploration = fmax(parameters->least_exploration, pow(EXPLORATION_DECAY, presses));
    return parameters->gate * (exploration / 2 + (1 - exploration) * wish);
}

bool lr_unit_decide(lr_unit *unit, int bin)
{
    const lr_unit_parameters *p = &unit->parameters;
    double wish = lr_wish(p, lr_unit_activation(unit, bin));
    return lr_random_uniform(&unit->random) < lr_press_probability(p, unit->presses, wish);
}

bool lr_unit_is_linear(const lr_unit *unit)
{
    return unit->parameters.model == LR_SARSA || unit->parameters.model == LR_PERCEPTRON;
}

/* Draws whether the unit learns from this outcome at all. */
static bool heeds(lr_unit *unit)
{
    return lr_random_uniform(&unit->random) < unit->parameters.learn_probability;
}

static int sign(double value)
{
    return (value > 0) - (value < 0);
}

void lr_unit_learn(lr_unit *unit, const lr_features *features, const lr_outcome *outcome)
{
    const lr_unit_parameters *p = &unit->parameters;
    bool moved = hypot(outcome->dx, outcome->dy) > LEAST_MOVE_PX;
    double reward = moved ? sign(outcome->approach) : 0;
    if (p->model == LR_SARSA) {
        double rate = heeds(unit) ? p->learning_rate : 0;
        lr_sarsa_learn(&unit->knows.sarsa, features, outcome->pressed, reward, rate, p->discount,
                       p->trace_decay);
        if (outcome->ends_trial)
            lr_sarsa_end_trial(&unit->knows.sarsa);
    } else if (p->model == LR_PERCEPTRON) {
        if (outcome->pressed && reward <= 0 && heeds(unit))
            lr_perceptron_punish(&unit->knows.perceptron, features, p->learning_rate);
    } else if (outcome->pressed && moved && heeds(unit)) {
        lr_belief_observe(&unit->knows.belief, outcome->dx, outcome->dy);
        if (p->model == LR_BAYES)
            lr_belief_integrate(&unit->knows.belief);
    }
}
