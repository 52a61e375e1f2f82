/* The one random number generator: xoshiro256** (Blackman and Vigna 2021), in named streams. */
#pragma once
#include <stdint.h>

typedef struct {
    uint64_t state[4];
} lr_random;

/* Starts a stream. Streams that differ in seed, purpose or seat are independent. */
void lr_random_seed(lr_random *random, uint64_t seed, const char *purpose, int64_t seat);

/* The next 64 random bits. */
uint64_t lr_random_bits(lr_random *random);
/* From 0 to just below 1. */
double lr_random_uniform(lr_random *random);
/* From 0 to bound - 1, without bias. The bound must not be 0. */
uint64_t lr_random_below(lr_random *random, uint64_t bound);
/* An index below `count`, drawn with these chances. The last one gets whatever the others leave. */
int lr_random_choice(lr_random *random, const double *chances, int count);

/* A normal draw with mean 0 and standard deviation 1. */
double lr_random_normal(lr_random *random);
/* An angle in radians, from a von Mises distribution with mean 0. */
double lr_random_von_mises(lr_random *random, double concentration);
