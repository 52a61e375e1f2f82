/* The four models of Collins and Koechlin (2012): PROBE, MAX, FORGET and plain RL. */
#include "mind.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

static const double FIRST_RELIABILITY = 0.7;
static const double LEAST_RELIABILITY = 1e-150; /* so that no sum of them is 0 */

/* PROBE and MAX also monitor the chance that no set fits. That is their first entry, the null. */
static bool has_null(const lr_mind *mind)
{
    return mind->parameters.kind == LR_PROBE || mind->parameters.kind == LR_MAX;
}

static void normalise(lr_mind *mind)
{
    double sum = 0;
    for (int i = 0; i < mind->count; i++) {
        mind->entries[i].reliability += LEAST_RELIABILITY;
        sum += mind->entries[i].reliability;
    }
    for (int i = 0; i < mind->count; i++)
        mind->entries[i].reliability /= sum;
}

void lr_mind_reset(lr_mind *mind)
{
    for (int i = 0; i <= LR_COLOURS; i++)
        lr_set_blank(&mind->sets[i]);
    mind->stored = 1;
    mind->probing = false;
    mind->trials = mind->actor = 0;
    if (has_null(mind)) {
        mind->entries[0] = (lr_entry){NULL, 1 - FIRST_RELIABILITY, 0};
        mind->entries[1] = (lr_entry){mind->sets, FIRST_RELIABILITY, 0};
        mind->count = 2;
        return;
    }
    /* Sets that began equally reliable would never differ. */
    mind->count = mind->parameters.kind == LR_FORGET ? mind->parameters.capacity : 0;
    for (int i = 0; i < mind->count; i++)
        mind->entries[i] = (lr_entry){&mind->sets[i], ldexp(1, -i), 0};
    normalise(mind);
}

/* The rule may have changed since the last trial, and more likely so if the colour has. */
static void anticipate(lr_mind *mind, int colour)
{
    double change = mind->parameters.volatility;
    if (mind->trials > 0 && colour != mind->colour)
        change += mind->parameters.colour_volatility * (1 - change);
    double to_each = mind->count > 1 ? change / (mind->count - 1) : 0;
    for (lr_entry *entry = mind->entries; entry < mind->entries + mind->count; entry++) {
        entry->reliability = (1 - change) * entry->reliability + to_each * (1 - entry->reliability);
        if (colour != LR_NONE)
            entry->reliability *= entry->set ? entry->set->colours[colour] : 0.5;
    }
    normalise(mind);
}

/* Makes a new set from those in long-term memory, and lets it act. */
static void create(lr_mind *mind, int colour, double reliability)
{
    const lr_mind_parameters *p = &mind->parameters;
    lr_set *set = &mind->sets[mind->stored];
    lr_set_recall(set, mind->sets, mind->stored, colour, p->recollection_entropy);
    reliability = p->confirmation_bias / 2 + (1 - p->confirmation_bias) * reliability;
    for (int i = 0; i < mind->count; i++)
        mind->entries[i].reliability *= 1 - reliability;
    mind->actor = mind->count++;
    mind->entries[mind->actor] = (lr_entry){set, reliability, mind->trials};
}

static void drop(lr_mind *mind, int entry)
{
    mind->count--;
    memmove(&mind->entries[entry], &mind->entries[entry + 1],
            (size_t)(mind->count - entry) * sizeof(lr_entry));
    if (mind->actor > entry)
        mind->actor--;
    normalise(mind);
}

/* The newest set goes into memory, and pushes the least recently used out of the monitor. */
static void store(lr_mind *mind)
{
    mind->stored++;
    int oldest = 1;
    for (int i = 2; i < mind->count; i++)
        if (mind->entries[i].used < mind->entries[oldest].used)
            oldest = i;
    if (mind->count - 1 > mind->parameters.capacity)
        drop(mind, oldest);
}

/* Among the sets, and so not the null. Of two that are equal, it is the less recently used. */
static int most_reliable(const lr_mind *mind)
{
    const lr_entry *entries = mind->entries, *best = &entries[1];
    for (const lr_entry *entry = best + 1; entry < entries + mind->count; entry++)
        if (entry->reliability > best->reliability ||
            (entry->reliability == best->reliability && entry->used < best->used))
            best = entry;
    return (int)(best - entries);
}

/* A set acts if it is more likely right than wrong. While none is, a new one is on probation: it is
 * kept if it becomes reliable itself, and dropped if an old one does. */
static void select_by_probe(lr_mind *mind, int colour, lr_insight *insight)
{
    int best = most_reliable(mind), newest = mind->count - 1;
    if (mind->entries[best].reliability > 0.5) {
        mind->actor = best;
        mind->entries[best].used = mind->trials;
        if (mind->probing && best == newest) {
            insight->confirmed = 1;
            store(mind);
        } else if (mind->probing) {
            insight->rejected = 1;
            drop(mind, newest);
        }
        mind->probing = false;
    } else if (!mind->probing) {
        double entropy = 0;
        for (int i = 0; i < mind->count; i++)
            entropy -= mind->entries[i].reliability * log(mind->entries[i].reliability);
        /* This first reliability makes the entropy of all of them as large as it can be. */
        create(mind, colour, 1 / (1 + exp(entropy)));
        insight->created = 1;
        mind->probing = true;
    }
}

/* The most reliable set acts. If the null is more reliable still, a new set is made and kept. */
static void select_by_max(lr_mind *mind, int colour, lr_insight *insight)
{
    double null = mind->entries[0].reliability;
    mind->actor = most_reliable(mind);
    if (null > mind->entries[mind->actor].reliability + 1e-9) {
        insight->created = 1;
        create(mind, colour, null / (1 + null));
        store(mind);
    }
    mind->entries[mind->actor].used = mind->trials;
}

static void describe(const lr_mind *mind, lr_insight *insight)
{
    insight->null_reliability = mind->entries[0].reliability;
    insight->actor_reliability = mind->entries[mind->actor].reliability;
    insight->monitored = mind->count - 1;
    insight->probing = mind->probing;
    for (int i = 1; i < mind->count; i++) {
        double other = i == mind->actor ? 0 : mind->entries[i].reliability;
        if (other > insight->best_alternative) {
            insight->second_alternative = insight->best_alternative;
            insight->best_alternative = other;
        } else if (other > insight->second_alternative) {
            insight->second_alternative = other;
        }
    }
}

void lr_mind_see(lr_mind *mind, int digit, int colour, lr_insight *insight)
{
    const lr_mind_parameters *p = &mind->parameters;
    double beta = p->inverse_temperature, *chances = insight->chances;
    *insight = (lr_insight){0};
    anticipate(mind, colour);
    mind->trials++;
    mind->digit = digit;
    mind->colour = colour;

    if (has_null(mind)) {
        if (p->kind == LR_PROBE)
            select_by_probe(mind, colour, insight);
        else
            select_by_max(mind, colour, insight);
        lr_set_add_policy(mind->entries[mind->actor].set, digit, beta, 1, chances);
        describe(mind, insight);
    } else if (p->kind == LR_FORGET) {
        double reliabilities[LR_ENTRIES] = {0}, shares[LR_ENTRIES];
        for (int i = 0; i < mind->count; i++)
            reliabilities[i] = mind->entries[i].reliability;
        lr_softmax(reliabilities, mind->count, p->second_inverse_temperature, shares);
        for (int i = 0; i < mind->count; i++)
            lr_set_add_policy(mind->entries[i].set, digit, beta, shares[i], chances);
    } else { /* RL's own table comes first, and then one for each colour */
        double share = colour == LR_NONE ? 0 : p->colour_weight;
        lr_set_add_policy(mind->sets, digit, beta, 1 - share, chances);
        if (colour != LR_NONE)
            lr_set_add_policy(&mind->sets[1 + colour], digit, p->second_inverse_temperature, share,
                              chances);
    }
    for (int a = 0; a < LR_BUTTONS; a++)
        chances[a] = (1 - p->lapse) * chances[a] + p->lapse / LR_BUTTONS;
}

int lr_mind_choose(lr_mind *mind, const lr_insight *insight)
{
    return lr_random_choice(&mind->random, insight->chances, LR_BUTTONS);
}

void lr_mind_learn(lr_mind *mind, int button, bool positive)
{
    const lr_mind_parameters *p = &mind->parameters;
    int digit = mind->digit, colour = mind->colour;
    if (p->kind == LR_RL) {
        lr_set_learn(mind->sets, digit, button, positive, p->learning_rate, 1);
        if (colour != LR_NONE)
            lr_set_learn(&mind->sets[1 + colour], digit, button, positive,
                         p->colour_learning_rate, 1);
        return;
    }

    lr_entry *end = mind->entries + mind->count;
    for (lr_entry *entry = mind->entries; entry < end; entry++) {
        double chance = entry->set ? lr_set_prediction(entry->set, digit, button) : 1.0 / LR_BUTTONS;
        entry->reliability *= positive ? chance : 1 - chance;
    }
    normalise(mind);
    for (lr_entry *entry = mind->entries; entry < end; entry++) {
        if (entry->set && colour != LR_NONE)
            entry->set->colours[colour] +=
                p->colour_learning_rate * (entry->reliability - entry->set->colours[colour]);
        if (p->kind == LR_FORGET) {
            lr_set_learn(entry->set, digit, button, positive, p->learning_rate, entry->reliability);
            lr_set_fade(entry->set, p->decay * (1 - entry->reliability));
        }
    }
    if (has_null(mind))
        lr_set_learn(mind->entries[mind->actor].set, digit, button, positive, p->learning_rate, 1);
}

double lr_mind_run(lr_mind *mind, lr_choice *choices, int count, lr_insight *insights)
{
    /* A logarithm for every trial would take long, so chances are multiplied while they can be. */
    double log_likelihood = 0, product = 1;
    for (int t = 0; t < count; t++) {
        lr_choice *choice = &choices[t];
        lr_insight own, *insight = insights ? &insights[t] : &own;
        if (choice->resets)
            lr_mind_reset(mind);
        lr_mind_see(mind, choice->digit, choice->colour, insight);
        if (choice->button == LR_CHOOSE) {
            choice->button = lr_mind_choose(mind, insight);
            choice->positive = (choice->button == choice->correct) != choice->trap;
        }
        if (choice->button == LR_NONE)
            continue;
        product *= insight->chances[choice->button];
        if (product < 1e-50) {
            log_likelihood += log(product);
            product = 1;
        }
        lr_mind_learn(mind, choice->button, choice->positive);
    }
    return log_likelihood + log(product);
}
