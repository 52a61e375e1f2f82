/* How likely a model is to press at each tick of somebody's play, with its noise integrated out.
 *
 * The chance of a press is averaged over the angle that the unit may have perceived. The linear
 * models learn from the expected features, which is exact only without noise.
 */
#include "likelihood.h"

#include <math.h>

static const double NODE_SPACING_SD = 0.5;

/* The perceptual error at a node of the quadrature, in standard deviations. */
static double node_sd(int node)
{
    return NODE_SPACING_SD * (node - (LR_NODES - 1) / 2.0);
}

void lr_incline(lr_unit *unit, const lr_tick *ticks, int count, lr_inclination *inclinations)
{
    double variance = unit->parameters.noise_variance, normal[LR_NODES], total = 0;
    for (int k = 0; k < LR_NODES; k++) {
        normal[k] = exp(-node_sd(k) * node_sd(k) / 2);
        total += normal[k];
    }

    for (int t = 0; t < count; t++) {
        const lr_tick *tick = &ticks[t];
        lr_inclination *out = &inclinations[t];
        lr_features features = {0};
        if (tick->begins_batch)
            lr_unit_forget(unit);
        if (unit->parameters.model == LR_THOMPSON) {
            if (t > 0 && ticks[t - 1].outcome.pressed)
                lr_belief_integrate(&unit->knows.belief);
            lr_belief_utilities(&unit->knows.belief, tick->target_angle_rad, variance, LR_NODES,
                                out->activation, out->probability);
        } else {
            for (int k = 0; k < LR_NODES; k++) {
                int bin = lr_bin_of(tick->target_angle_rad + sqrt(variance) * node_sd(k));
                out->activation[k] = lr_unit_activation(unit, bin);
                out->probability[k] = normal[k] / total;
                if (lr_unit_is_linear(unit))
                    lr_features_add(&features, bin, out->probability[k]);
            }
        }
        out->presses = unit->presses;
        unit->presses += tick->outcome.pressed;
        lr_unit_learn(unit, &features, &tick->outcome);
    }
}

void lr_press_probabilities(const lr_unit_parameters *parameters,
                            const lr_inclination *inclinations, int count, double *probabilities)
{
    for (int t = 0; t < count; t++) {
        const lr_inclination *at = &inclinations[t];
        double wish = 0;
        for (int k = 0; k < LR_NODES; k++)
            wish += at->probability[k] * lr_wish(parameters, at->activation[k]);
        probabilities[t] = lr_press_probability(parameters, at->presses, wish);
    }
}
