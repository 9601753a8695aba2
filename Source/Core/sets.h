/* Disjoint sets over 0 .. count - 1. A set's root is its lowest member. */
#ifndef TG_CORE_SETS_H
#define TG_CORE_SETS_H

#include "Core/core.h"

static inline void tg__sets_reset(uint32_t *parents, size_t count)
{
    for (size_t i = 0; i < count; i++)
        parents[i] = (uint32_t)i;
}

static inline uint32_t tg__sets_root(uint32_t *parents, uint32_t member)
{
    while (parents[member] != member)
        member = parents[member] = parents[parents[member]];
    return member;
}

static inline void tg__sets_join(uint32_t *parents, uint32_t a, uint32_t b)
{
    a = tg__sets_root(parents, a);
    b = tg__sets_root(parents, b);
    parents[MAX(a, b)] = MIN(a, b);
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
