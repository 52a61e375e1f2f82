/* The two linear models of the NeuronGame: a perceptron, and SARSA with replacing traces. */
#include "tiles.h"

/* Traces fade to this, since arithmetic on numbers close to underflow is many times slower. */
static const double LEAST_TRACE = 1e-30;

static double total(const double *values, int from, int to)
{
    /* There are two sums, so that an addition need not wait for the one before. */
    double sum = 0, more = 0;
    for (; from + 1 < to; from += 2) {
        sum += values[from];
        more += values[from + 1];
    }
    return sum + more + (from < to ? values[from] : 0);
}

/* A bin's features are the LR_TILINGS that end at it, round the circle. */
static double sum_at(const double *weights, int bin)
{
    int from = bin + 1 - LR_TILINGS;
    if (from >= 0)
        return total(weights, from, bin + 1);
    return total(weights, 0, bin + 1) + total(weights, LR_BINS + from, LR_BINS);
}

static double dot(const double *weights, const lr_features *features)
{
    double products[LR_BINS];
    for (int i = features->from; i < features->to; i++)
        products[i] = weights[i] * features->active[i];
    return total(products, features->from, features->to);
}

static void add_between(lr_features *features, int from, int to, double probability)
{
    for (int i = from; i < to; i++)
        features->active[i] += probability;
    if (from < features->from || features->to == 0)
        features->from = from;
    if (to > features->to)
        features->to = to;
}

void lr_features_add(lr_features *features, int bin, double probability)
{
    int from = bin + 1 - LR_TILINGS;
    add_between(features, from < 0 ? 0 : from, bin + 1, probability);
    if (from < 0)
        add_between(features, LR_BINS + from, LR_BINS, probability);
}

double lr_perceptron_activation(const lr_perceptron *perceptron, int bin)
{
    return sum_at(perceptron->weights, bin) + perceptron->bias;
}

void lr_perceptron_punish(lr_perceptron *perceptron, const lr_features *features, double rate)
{
    for (int i = features->from; i < features->to; i++)
        perceptron->weights[i] -= rate * features->active[i];
    perceptron->bias -= rate;
}

double lr_sarsa_activation(const lr_sarsa *sarsa, int bin)
{
    return sum_at(sarsa->weights[true], bin) - sum_at(sarsa->weights[false], bin);
}

/* Makes the temporal-difference update for the open tick, and then multiplies the traces by
 * `fading`. `future_value` is the discounted value of the tick after it. */
static void update(lr_sarsa *sarsa, double future_value, double fading)
{
    double value = dot(sarsa->weights[sarsa->pressed], &sarsa->features);
    double step = sarsa->rate * (sarsa->reward + future_value - value);
    double *own = sarsa->traces[sarsa->pressed];
    for (int i = sarsa->features.from; i < sarsa->features.to; i++)
        own[i] += sarsa->features.active[i] * (1 - own[i]);
    for (int pressed = 0; pressed < 2; pressed++)
        for (int i = 0; i < LR_BINS; i++) {
            double trace = sarsa->traces[pressed][i];
            sarsa->weights[pressed][i] += step * trace;
            sarsa->traces[pressed][i] = fading * trace + LEAST_TRACE;
        }
}

void lr_sarsa_learn(lr_sarsa *sarsa, const lr_features *features, bool pressed, double reward,
                    double rate, double discount, double trace_decay)
{
    if (sarsa->is_open)
        update(sarsa, discount * dot(sarsa->weights[pressed], features), discount * trace_decay);
    sarsa->is_open = true;
    sarsa->features = *features;
    sarsa->pressed = pressed;
    sarsa->reward = reward;
    sarsa->rate = rate;
}

void lr_sarsa_end_trial(lr_sarsa *sarsa)
{
    if (sarsa->is_open)
        update(sarsa, 0, 0);
    sarsa->is_open = false;
}
