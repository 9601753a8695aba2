/* Disjoint sets over 0 .. count - 1. A set's root is its lowest member. */
#ifndef TG_CORE_SETS_H
#define TG_CORE_SETS_H

#include "Core/core.h"

static inline void tg__sets_reset(uint32_t *parents, size_t count)
{
#pragma omp parallel for simd if (parallel : count > 8 * TG__THREADED)
    for (size_t i = 0; i < count; i++)
        parents[i] = (uint32_t)i;
}

static inline uint32_t tg__sets_parent(const uint32_t *parents, uint32_t member)
{
    return __atomic_load_n(&parents[member], __ATOMIC_RELAXED);
}

/* Halves the path on its way. Whichever thread writes last, a parent stays an ancestor. */
static inline uint32_t tg__sets_root(uint32_t *parents, uint32_t member)
{
    for (;;) {
        uint32_t parent = tg__sets_parent(parents, member),
                 above = tg__sets_parent(parents, parent);
        if (above == parent)
            return parent;
        __atomic_store_n(&parents[member], above, __ATOMIC_RELAXED);
        member = above;
    }
}

/* Threads may join side by side. */
static inline void tg__sets_join(uint32_t *parents, uint32_t a, uint32_t b)
{
    while ((a = tg__sets_root(parents, a)) != (b = tg__sets_root(parents, b))) {
        uint32_t higher = MAX(a, b);
        if (__atomic_compare_exchange_n(&parents[higher], &higher, MIN(a, b), true,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            return;
    }
}

/* Turns `parents` into set numbers from 0, in order of first member. Returns how many. */
static inline size_t tg__sets_number(uint32_t *parents, size_t count)
{
    uint32_t sets = 0;
    for (size_t i = 0; i < count; i++)
        parents[i] = parents[i] == i ? sets++ : parents[parents[i]];
    return sets;
}

#endif
