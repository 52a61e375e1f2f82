/* A task set: what to press for each digit, what will come of it, and which colours go with it.
 *
 * As in the paper, `s` is a stimulus (a digit) and `a` an action (a button).
 */
#include "set.h"

#include <math.h>

static const double BLANK = 1.0 / LR_BUTTONS, BLANK_COLOUR = 0.5;

static double total(const double *buttons)
{
    return buttons[0] + buttons[1] + buttons[2] + buttons[3];
}

void lr_set_blank(lr_set *set)
{
    for (int s = 0; s < LR_DIGITS; s++)
        for (int a = 0; a < LR_BUTTONS; a++)
            set->values[s][a] = set->counts[s][a] = BLANK;
    for (int c = 0; c < LR_COLOURS; c++)
        set->colours[c] = BLANK_COLOUR;
}

double lr_set_prediction(const lr_set *set, int digit, int button)
{
    return set->counts[digit][button] / total(set->counts[digit]);
}

/* The values lie between 0 and 1, and beta is at most 500, so nothing overflows. */
void lr_softmax(const double *values, int count, double beta, double *shares)
{
    double sum = 0;
    for (int i = 0; i < count; i++) {
        shares[i] = exp(beta * values[i]);
        sum += shares[i];
    }
    for (int i = 0; i < count; i++)
        shares[i] /= sum;
}

void lr_set_add_policy(const lr_set *set, int digit, double beta, double share, double *chances)
{
    double sum = total(set->values[digit]), relative[LR_BUTTONS], policy[LR_BUTTONS];
    for (int a = 0; a < LR_BUTTONS; a++)
        relative[a] = sum > 0 ? set->values[digit][a] / sum : BLANK;
    lr_softmax(relative, LR_BUTTONS, beta, policy);
    for (int a = 0; a < LR_BUTTONS; a++)
        chances[a] += share * policy[a];
}

void lr_set_learn(lr_set *set, int digit, int button, bool positive, double rate, double weight)
{
    /* A button that is right for one digit is wrong for the others. */
    for (int s = 0; s < LR_DIGITS; s++) {
        double aim = s == digit ? positive : (1 - positive) / 2.0;
        set->values[s][button] += weight * rate * (aim - set->values[s][button]);
    }
    /* Positive feedback counts for this button. Negative feedback is shared among the others. */
    for (int a = 0; a < LR_BUTTONS; a++) {
        if (positive && a == button)
            set->counts[digit][a] += weight;
        else if (!positive && a != button)
            set->counts[digit][a] += weight / (LR_BUTTONS - 1);
    }
}

void lr_set_fade(lr_set *set, double share)
{
    for (int s = 0; s < LR_DIGITS; s++)
        for (int a = 0; a < LR_BUTTONS; a++) {
            set->values[s][a] += share * (BLANK - set->values[s][a]);
            set->counts[s][a] += share * (BLANK - set->counts[s][a]);
        }
}

void lr_set_recall(lr_set *set, const lr_set *memory, int count, int colour, double entropy)
{
    lr_set mean = {0};
    double weights = 0;
    for (const lr_set *old = memory; old < memory + count; old++) {
        double weight = colour < 0 ? 1 : fmax(old->colours[colour], 1e-300);
        weights += weight;
        for (int s = 0; s < LR_DIGITS; s++) {
            double per_count = weight / total(old->counts[s]);
            for (int a = 0; a < LR_BUTTONS; a++) {
                mean.values[s][a] += weight * old->values[s][a];
                mean.counts[s][a] += per_count * old->counts[s][a];
            }
        }
    }
    lr_set_blank(set);
    for (int s = 0; s < LR_DIGITS; s++)
        for (int a = 0; a < LR_BUTTONS; a++) {
            set->values[s][a] = mean.values[s][a] / weights;
            set->counts[s][a] = mean.counts[s][a] / weights;
        }
    lr_set_fade(set, entropy);
}
