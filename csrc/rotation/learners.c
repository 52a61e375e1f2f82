/* Trial-level models of reaching under a rotation. Angles are in degrees. */
#include "learners.h"

#include "../angles.h"

/* The sampler's angles lie within this of 0. The fluctuation theorems need a range that does not
 * move with the solution. */
static const double SUPPORT = 90;

static double loss(const lr_sampler *sampler, double angle, double solution)
{
    double miss = (angle - solution) / sampler->width;
    return 1 - exp(-miss * miss);
}

/* Draws the angle at which a chain begins, by rejection sampling. */
static double first_angle(lr_sampler *sampler, double solution)
{
    for (;;) {
        double angle = SUPPORT * (2 * lr_random_uniform(&sampler->random) - 1);
        double energy = sampler->beta * loss(sampler, angle, solution);
        if (sampler->starts_literally) /* the paper's G, plus 1 so that its least is 0 */
            energy = fabs(angle) <= 2 ? 1 - exp(-angle * angle) : fabs(angle) - 1;
        if (lr_random_uniform(&sampler->random) < exp(-energy))
            return angle;
    }
}

void lr_sampler_respond(lr_sampler *sampler, const double *solutions, const bool *restarts,
                        int count, double *responses)
{
    for (int n = 0; n < count; n++) {
        double solution = isnan(solutions[n]) ? sampler->angle : solutions[n];
        if (restarts[n]) {
            sampler->angle = first_angle(sampler, solution);
        } else {
            double next = sampler->angle + sampler->step * lr_random_normal(&sampler->random);
            double rise = loss(sampler, next, solution) - loss(sampler, sampler->angle, solution);
            double chance = fabs(next) <= SUPPORT ? exp(-sampler->beta * rise) : 0;
            if (lr_random_uniform(&sampler->random) < chance)
                sampler->angle = next;
        }
        responses[n] = sampler->angle;
    }
}

/* The error that the learner perceives. In an error clamp there is none. */
static double error_of(const lr_learner *learner, double angle, double solution)
{
    return isnan(solution) ? 0 : solution + learner->bias - angle;
}

static void adapt(const lr_learner *learner, double *state, double error)
{
    for (int i = 0; i < 2; i++)
        state[i] = learner->retention[i] * state[i] + learner->learning_rate[i] * error;
}

static double planning_noise(const lr_learner *learner, int i)
{
    bool is_used = i == 0 || learner->retention[i] > 0 || learner->learning_rate[i] > 0;
    return is_used ? learner->planning_noise : 0;
}

void lr_learner_plan(lr_learner *learner)
{
    learner->angle = learner->bias + learner->state[0] + learner->state[1] +
                     learner->execution_noise * lr_random_normal(&learner->random);
}

void lr_learner_respond(lr_learner *learner, const double *solutions, int count, double *responses)
{
    for (int n = 0; n < count; n++) {
        double error = error_of(learner, learner->angle, solutions[n]);
        responses[n] = learner->angle + learner->correction * error;
        adapt(learner, learner->state, error);
        for (int i = 0; i < 2; i++)
            learner->state[i] += planning_noise(learner, i) * lr_random_normal(&learner->random);
        lr_learner_plan(learner);
    }
}

/* What the Kalman filter believes of the two states. */
typedef struct {
    double mean[2], covariance[2][2];
} state_belief;

/* What it expects of the angle at which the next reach sets out. */
typedef struct {
    double angle, variance;
    double covariance[2]; /* with each state */
} forecast;

static forecast forecast_of(const lr_learner *learner, const state_belief *belief)
{
    forecast next = {.angle = learner->bias + belief->mean[0] + belief->mean[1]};
    for (int i = 0; i < 2; i++)
        next.covariance[i] = belief->covariance[i][0] + belief->covariance[i][1];
    next.variance = next.covariance[0] + next.covariance[1] + pow(learner->execution_noise, 2);
    return next;
}

/* The reach has set out this far from the forecast. */
static void observe(state_belief *belief, const forecast *next, double surprise)
{
    for (int i = 0; i < 2; i++) {
        belief->mean[i] += next->covariance[i] / next->variance * surprise;
        for (int j = 0; j < 2; j++)
            belief->covariance[i][j] -= next->covariance[i] * next->covariance[j] / next->variance;
    }
}

/* Carries the covariance to the next trial. An error that is unknown is as uncertain as the angle,
 * which depends on the states. */
static void carry_covariance(const lr_learner *learner, state_belief *belief, const forecast *next,
                             bool is_error_unknown)
{
    const double *retention = learner->retention, *rate = learner->learning_rate;
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++) {
            double *covariance = &belief->covariance[i][j];
            *covariance *= retention[i] * retention[j];
            if (is_error_unknown)
                *covariance += rate[i] * rate[j] * next->variance -
                               retention[i] * next->covariance[i] * rate[j] -
                               retention[j] * next->covariance[j] * rate[i];
            if (i == j)
                *covariance += pow(planning_noise(learner, i), 2);
        }
}

/* A response tells the angle at which the reach set out, and so the error that was learnt from. */
double lr_learner_log_likelihood(const lr_learner *learner, const double *solutions,
                                 const double *responses, int count)
{
    state_belief belief = {{0}, {{0}}};
    double total = 0;
    for (int n = 0; n < count; n++) {
        forecast next = forecast_of(learner, &belief);
        double angle = next.angle, variance = next.variance;
        bool is_seen = !isnan(responses[n]), is_clamped = isnan(solutions[n]);
        if (is_seen) {
            /* The correction within the reach leaves this share of the angle's spread. */
            double scale = is_clamped ? 1 : 1 - learner->correction;
            double expected = angle + learner->correction * error_of(learner, angle, solutions[n]);
            double surprise = (responses[n] - expected) / scale;
            total -= (log(LR_TURN * variance * scale * scale) + surprise * surprise / variance) / 2;
            angle += surprise;
            observe(&belief, &next, surprise);
        }
        adapt(learner, belief.mean, error_of(learner, angle, solutions[n]));
        carry_covariance(learner, &belief, &next, !is_seen && !is_clamped);
    }
    return total;
}
