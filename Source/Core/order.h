/* Sorting, order statistics and sums. */
#ifndef TG_CORE_ORDER_H
#define TG_CORE_ORDER_H

#include "Core/core.h"

/* A 32-bit key above a 32-bit index. */
static inline uint64_t tg__keyed(uint32_t key, size_t index)
{
    return (uint64_t)key << 32 | index;
}

/* A key that orders as the value does. */
static inline uint32_t tg__float_key(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits >> 31 ? ~bits : bits | 0x80000000U;
}

/* In a fixed order. */
double tg__sum(const float *values, size_t count);

/* Sorts by key in linear time. Equal keys keep their order. */
tg_status tg__sort_keyed(uint64_t *items, size_t count);

/* The lowest value with at least `share` of the weight at or below it. NULL weights are equal;
 * values of zero weight are ignored. NaN if there is no weight. Linear time. */
double tg__quantile(const float *values, const float *weights, size_t count, double share);

/* The same for up to eight shares, in the same three passes over the values. */
void tg__quantiles(double *out, const float *values, const float *weights, size_t count,
                   const double *shares, int share_count);

#endif
