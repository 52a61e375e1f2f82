/* The one random number generator: xoshiro256** (Blackman and Vigna 2021), in named streams. */
#include "random.h"

#include "angles.h"

/* SplitMix64 (Steele, Lea and Flood 2014), which turns similar keys into unrelated ones. */
static uint64_t mix(uint64_t key)
{
    key += 0x9E3779B97F4A7C15;
    key = (key ^ (key >> 30)) * 0xBF58476D1CE4E5B9;
    key = (key ^ (key >> 27)) * 0x94D049BB133111EB;
    return key ^ (key >> 31);
}

static uint64_t rotate_left(uint64_t bits, int by)
{
    return (bits << by) | (bits >> (64 - by));
}

void lr_random_seed(lr_random *random, uint64_t seed, const char *purpose, int64_t seat)
{
    uint64_t key = mix(mix(seed) ^ (uint64_t)seat);
    for (; *purpose; purpose++)
        key = mix(key ^ (uint8_t)*purpose);
    for (int i = 0; i < 4; i++) {
        key = mix(key);
        random->state[i] = key;
    }
}

uint64_t lr_random_bits(lr_random *random)
{
    uint64_t *s = random->state;
    uint64_t bits = rotate_left(s[1] * 5, 7) * 9, shifted = s[1] << 17;
    s[2] ^= s[0];
    s[3] ^= s[1];
    s[1] ^= s[2];
    s[0] ^= s[3];
    s[2] ^= shifted;
    s[3] = rotate_left(s[3], 45);
    return bits;
}

double lr_random_uniform(lr_random *random)
{
    return (double)(lr_random_bits(random) >> 11) / 9007199254740992.0; /* 2^53 */
}

uint64_t lr_random_below(lr_random *random, uint64_t bound)
{
    /* 2^64 modulo the bound: with so many values left out, each remainder is equally likely. */
    uint64_t surplus = (0 - bound) % bound;
    uint64_t bits;
    do
        bits = lr_random_bits(random);
    while (bits < surplus);
    return bits % bound;
}

int lr_random_choice(lr_random *random, const double *chances, int count)
{
    double draw = lr_random_uniform(random);
    for (int index = 0; index < count - 1; index++) {
        draw -= chances[index];
        if (draw < 0)
            return index;
    }
    return count - 1;
}

/* Box and Muller (1958). */
double lr_random_normal(lr_random *random)
{
    double radius = sqrt(-2 * log(1 - lr_random_uniform(random)));
    return radius * cos(LR_TURN * lr_random_uniform(random));
}

/* Best and Fisher (1979), with the limits at both ends, where their formula cancels. */
double lr_random_von_mises(lr_random *random, double concentration)
{
    if (concentration < 1e-5)
        return LR_TURN * (lr_random_uniform(random) - 0.5);
    if (concentration > 1e5)
        return lr_random_normal(random) / sqrt(concentration);
    double tau = 1 + sqrt(1 + 4 * concentration * concentration);
    double rho = (tau - sqrt(2 * tau)) / (2 * concentration);
    double r = (1 + rho * rho) / (2 * rho);
    for (;;) {
        double z = cos(LR_PI * lr_random_uniform(random));
        double f = (1 + r * z) / (r + z);
        double c = concentration * (r - f);
        double u = 1 - lr_random_uniform(random);
        if (u < c * (2 - c) || log(c / u) + 1 >= c) {
            double angle = acos(fmax(-1, fmin(1, f)));
            return lr_random_bits(random) >> 63 ? angle : -angle;
        }
    }
}
