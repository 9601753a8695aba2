/* Seeded random numbers (SplitMix64). Give each parallel task a stream of its own. */
#ifndef TG_CORE_RANDOM_H
#define TG_CORE_RANDOM_H

#include "Core/core.h"

typedef struct tg__random {
    uint64_t state;
} tg__random;

static inline uint64_t tg__random_bits(tg__random *random)
{
    uint64_t z = random->state += 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
}

static inline tg__random tg__random_stream(uint64_t seed, uint64_t stream)
{
    tg__random random = {seed};
    random.state = tg__random_bits(&random) ^ stream;
    random.state = tg__random_bits(&random);
    return random;
}

/* In [0, 1). */
static inline double tg__random_uniform(tg__random *random)
{
    return (double)(tg__random_bits(random) >> 11) * 0x1p-53;
}

static inline size_t tg__random_below(tg__random *random, size_t count)
{
    return (size_t)(tg__random_uniform(random) * (double)count);
}

static inline double tg__random_normal(tg__random *random)
{
    double radius = sqrt(-2 * log(1 - tg__random_uniform(random)));
    return radius * cos(2 * G_PI * tg__random_uniform(random));
}

#endif
