/* A player's belief about the direction of its own button.
 *
 * After c unit vectors whose sum has length R and angle P, the belief over the direction v and the
 * concentration k is proportional to exp(k R cos(v - P)) / I0(k)^c. Quadrature over k makes it a
 * mixture of von Mises(P, k R). A press towards the angle a has the utility pi/2 - distance(a, v).
 */
#include "belief.h"

#include <stdbool.h>

#include "../angles.h"

#define BIN_RAD (LR_PI / 180)

/* Without a cap the belief cannot be normalised while all observations agree. */
static const double MAX_CONCENTRATION = 50;

/* Gauss-Legendre nodes and weights of order 32: the positive half. */
static const double QUADRATURE[LR_BELIEF_NODES / 2][2] = {
    {0.048307665687738324, 0.096540088514727659}, {0.14447196158279649, 0.095638720079274708},
    {0.23928736225213706, 0.093844399080804511}, {0.33186860228212767, 0.09117387869576378},
    {0.42135127613063533, 0.087652093004403783}, {0.50689990893222936, 0.083311924226946707},
    {0.5877157572407623, 0.078193895787070228}, {0.66304426693021523, 0.072345794108848338},
    {0.73218211874028971, 0.065822222776361683}, {0.79448379596794239, 0.058684093478535565},
    {0.84936761373256997, 0.050998059262376091}, {0.89632115576605209, 0.042835898022226836},
    {0.93490607593773967, 0.034273862913021765}, {0.96476225558750639, 0.025392065309262024},
    {0.98561151154526838, 0.016274394730905743}, {0.99726386184948157, 0.0070186100094705058},
};

/* The logarithm of the Bessel function I0 at each node: Abramowitz and Stegun 9.6.12 below 15, and
 * the asymptotic series 9.7.1 above. Each series is summed for all nodes side by side, so that the
 * compiler can do several at a time. */
static void log_bessel_i0(const double x[LR_BELIEF_NODES], double logs[LR_BELIEF_NODES])
{
    enum { POWER_TERMS = 28, ASYMPTOTIC_TERMS = 12 };
    double quarter_square[LR_BELIEF_NODES], inverse[LR_BELIEF_NODES];
    double power[LR_BELIEF_NODES], asymptotic[LR_BELIEF_NODES];
    bool has_small = false, has_large = false;
    for (int j = 0; j < LR_BELIEF_NODES; j++) {
        bool is_small = x[j] < 15;
        quarter_square[j] = is_small ? x[j] * x[j] / 4 : 0;
        inverse[j] = is_small ? 0 : 1 / (8 * x[j]);
        power[j] = asymptotic[j] = 1;
        has_small |= is_small;
        has_large |= !is_small;
    }
    for (int k = has_small ? POWER_TERMS : 0; k >= 1; k--)
        for (int j = 0; j < LR_BELIEF_NODES; j++)
            power[j] = 1 + power[j] * quarter_square[j] * (1.0 / (k * k));
    for (int k = has_large ? ASYMPTOTIC_TERMS : 0; k >= 1; k--)
        for (int j = 0; j < LR_BELIEF_NODES; j++)
            asymptotic[j] = 1 + asymptotic[j] * inverse[j] * ((2.0 * k - 1) * (2 * k - 1) / k);
    for (int j = 0; j < LR_BELIEF_NODES; j++)
        logs[j] = x[j] < 15 ? log(power[j]) : x[j] + log(asymptotic[j] / sqrt(LR_TURN * x[j]));
}

void lr_belief_observe(lr_belief *belief, double dx, double dy)
{
    double length = hypot(dx, dy);
    belief->sum_x += dx / length;
    belief->sum_y += dy / length;
    belief->count++;
    belief->direction_rad = atan2(belief->sum_y, belief->sum_x);

    /* The nodes span the likely concentrations, about the estimate of Banerjee et al. (2005). */
    double resultant = hypot(belief->sum_x, belief->sum_y), r = resultant / belief->count;
    double likely = MAX_CONCENTRATION;
    if (r < 1)
        likely = fmin(likely, r * (2 - r * r) / (1 - r * r));
    double spread = (1 + likely) * sqrt(2.0 / belief->count);
    double low = fmax(0, likely - 6 * spread), high = fmin(MAX_CONCENTRATION, likely + 10 * spread);

    double nodes[LR_BELIEF_NODES], log_density[LR_BELIEF_NODES], log_scale[LR_BELIEF_NODES];
    for (int j = 0; j < LR_BELIEF_NODES; j++) {
        double node = j % 2 ? QUADRATURE[j / 2][0] : -QUADRATURE[j / 2][0];
        nodes[j] = low + (high - low) * (1 + node) / 2;
        belief->concentration[j] = nodes[j] * resultant;
    }
    log_bessel_i0(belief->concentration, log_density);
    log_bessel_i0(nodes, log_scale);
    double peak = -INFINITY, total = 0;
    for (int j = 0; j < LR_BELIEF_NODES; j++) {
        log_density[j] -= belief->count * log_scale[j];
        peak = log_density[j] > peak ? log_density[j] : peak;
    }
    for (int j = 0; j < LR_BELIEF_NODES; j++) {
        belief->weight[j] = QUADRATURE[j / 2][1] * exp(log_density[j] - peak);
        total += belief->weight[j];
    }
    for (int j = 0; j < LR_BELIEF_NODES; j++)
        belief->weight[j] /= total;
}

/* Averaging over a von Mises multiplies cos(k a) by Ik/I0, and over the bin by sin(k h) / (k h). */
void lr_belief_integrate(lr_belief *belief)
{
    enum { ORDER = LR_BELIEF_ORDER };
    const double *x = belief->concentration;
    double ratio[ORDER + 1][LR_BELIEF_NODES]; /* Ik / Ik-1, which is stable downwards */
    double moment[LR_BELIEF_NODES];
    for (int j = 0; j < LR_BELIEF_NODES; j++) {
        ratio[ORDER][j] = x[j] / (ORDER - 0.5 + sqrt(ORDER * ORDER + x[j] * x[j]));
        moment[j] = belief->weight[j];
    }
    for (int k = ORDER - 1; k >= 1; k--)
        for (int j = 0; j < LR_BELIEF_NODES; j++)
            ratio[k][j] = x[j] / (2 * k + x[j] * ratio[k + 1][j]);
    for (int k = 1; k < ORDER; k++) {
        double mean = 0, kh = k * BIN_RAD / 2;
        for (int j = 0; j < LR_BELIEF_NODES; j++) {
            moment[j] *= ratio[k][j];
            mean += moment[j];
        }
        belief->moment[k] = mean * sin(kh) / kh;
    }
}

/* The utility is a triangle wave: (4/pi) times the sum of cos(k a) / k^2 over odd k. */
double lr_belief_expected_utility(const lr_belief *belief, int bin)
{
    /* cos((k + 2) a) = 2 cos(2a) cos(k a) - cos((k - 2) a) */
    double cosine = cos((bin + 0.5) * BIN_RAD - belief->direction_rad), before = cosine;
    double factor = 4 * cosine * cosine - 2, utility = 0;
    for (int k = 1; k < LR_BELIEF_ORDER; k += 2) {
        utility += 4 / LR_PI / (k * k) * belief->moment[k] * cosine;
        double next = factor * cosine - before;
        before = cosine;
        cosine = next;
    }
    return utility;
}

double lr_belief_sampled_utility(const lr_belief *belief, int bin, lr_random *random)
{
    double target = (bin + lr_random_uniform(random)) * BIN_RAD;
    int node = lr_random_choice(random, belief->weight, LR_BELIEF_NODES);
    double own = belief->direction_rad + lr_random_von_mises(random, belief->concentration[node]);
    return LR_PI / 2 - lr_circular_distance(target, own);
}

/* The distance d between the seen target and the drawn direction has the distribution function
 * (d + 2 sum of c_k sin(k d) / k) / pi, where c_k is the moment, damped by the noise and turned to
 * the target. */
void lr_belief_utilities(const lr_belief *belief, double target_angle_rad, double noise_variance,
                         int count, double *utilities, double *probabilities)
{
    double series[LR_BELIEF_ORDER], offset_rad = target_angle_rad - belief->direction_rad;
    for (int k = 1; k < LR_BELIEF_ORDER; k++)
        series[k] = belief->moment[k] * exp(-k * k * noise_variance / 2) * cos(k * offset_rad) / k;
    double width_rad = LR_PI / count, below = 0;
    for (int cell = 0; cell < count; cell++) {
        double d = (cell + 1) * width_rad, sum = 0;
        /* sin((k + 1) d) = 2 cos(d) sin(k d) - sin((k - 1) d) */
        double sine = sin(d), before = 0, factor = 2 * cos(d);
        for (int k = 1; k < LR_BELIEF_ORDER; k++) {
            sum += series[k] * sine;
            double next = factor * sine - before;
            before = sine;
            sine = next;
        }
        double within = (d + 2 * sum) / LR_PI;
        utilities[cell] = LR_PI / 2 - (d - width_rad / 2);
        probabilities[cell] = within - below;
        below = within;
    }
}
