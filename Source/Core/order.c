#include "Core/order.h"

enum {
    DIGIT_BITS = 11,
    DIGITS = 3,
    MOST_SHARES = 8,
    BLOCK = 1024, /* values that stay in the cache for all shares */
    BUCKETS = 1 << DIGIT_BITS
};

double tg__sum(const float *values, size_t count)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(8)
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

static uint32_t digit_of(uint32_t key, int digit)
{
    return (key >> (digit * DIGIT_BITS)) % BUCKETS;
}

/* A radix sort in which each thread counts and then places a stretch of its own. */
tg_status tg__sort_keyed(uint64_t *items, size_t count)
{
    int stretches = count > TG__THREADED ? tg__threads() : 1;
    g_autofree uint64_t *spare = NULL;
    g_autofree uint32_t(*starts)[BUCKETS] = NULL;
    TG_ALLOCATE(spare, count);
    TG_ALLOCATE(starts, stretches);
    uint64_t *from = items, *to = spare;
    uint64_t bits = 0;
    for (int digit = 0; digit == 0 || bits >> 32 >> (digit * DIGIT_BITS); digit++) {
        memset(starts, 0, stretches * sizeof *starts);
#pragma omp parallel for reduction(| : bits) if (stretches > 1)
        for (int s = 0; s < stretches; s++) {
            tg__stretch own = tg__share_of(count, s, stretches);
            for (size_t i = own.from; i < own.to; i++) {
                starts[s][digit_of(from[i] >> 32, digit)]++;
                bits |= from[i];
            }
        }
        uint32_t total = 0;
        for (int bucket = 0; bucket < BUCKETS; bucket++)
            for (int s = 0; s < stretches; s++) {
                uint32_t size = starts[s][bucket];
                starts[s][bucket] = total;
                total += size;
            }
#pragma omp parallel for if (stretches > 1)
        for (int s = 0; s < stretches; s++) {
            tg__stretch own = tg__share_of(count, s, stretches);
            for (size_t i = own.from; i < own.to; i++)
                to[starts[s][digit_of(from[i] >> 32, digit)]++] = from[i];
        }
        uint64_t *sorted = to;
        to = from;
        from = sorted;
    }
    if (from != items)
        memcpy(items, from, count * sizeof *items);
    return TG_OK;
}

/* The bucket that holds the `wanted` weight, which becomes the weight wanted within it. */
static int choose_bucket(double *wanted, const double *weight)
{
    int chosen = -1;
    for (int bucket = 0; bucket < BUCKETS; bucket++) {
        if (weight[bucket] <= 0)
            continue;
        *wanted -= chosen < 0 ? 0 : weight[chosen];
        chosen = bucket;
        if (weight[bucket] >= *wanted)
            break;
    }
    return chosen;
}

/* Lists the values whose keys start with `start`, up to `digit`. */
TG_VECTORISED static size_t list_near(uint16_t *near, const float *values, size_t count,
                                      uint32_t start, int digit)
{
    size_t found = 0;
    for (size_t first = 0; first < count; first += 32) {
        uint32_t bits = 0;
        int shift = (digit + 1) * DIGIT_BITS, size = (int)MIN(32, count - first);
        for (int i = 0; i < size; i++)
            bits |= (uint32_t)(tg__float_key(values[first + i]) >> shift == start) << i;
        for (; bits; bits &= bits - 1)
            near[found++] = (uint16_t)(first + __builtin_ctz(bits));
    }
    return found;
}

/* Narrows down each answer's key one digit a pass, from the top. */
void tg__quantiles(double *out, const float *values, const float *weights, size_t count,
                   const double *shares, int share_count)
{
    g_autofree double(*weight)[BUCKETS] = g_malloc0_n(share_count, sizeof *weight);
    uint32_t keys[MOST_SHARES];
    double wanted[MOST_SHARES], total = 0;
    for (size_t i = 0; i < count; i++)
        weight[0][digit_of(tg__float_key(values[i]), DIGITS - 1)] += weights ? weights[i] : 1;
    for (int bucket = 0; bucket < BUCKETS; bucket++)
        total += weight[0][bucket];
    for (int s = 0; s < share_count; s++) {
        out[s] = NAN;
        wanted[s] = shares[s] < 1 ? shares[s] * total : INFINITY;
        keys[s] = total > 0 ? choose_bucket(&wanted[s], weight[0]) : 0;
    }
    if (!(total > 0))
        return;
    for (int digit = DIGITS - 2; digit >= 0; digit--) {
        memset(weight, 0, share_count * sizeof *weight);
        for (size_t first = 0; first < count; first += BLOCK) {
            uint16_t near[BLOCK];
            size_t size = MIN(BLOCK, count - first);
            for (int s = 0; s < share_count; s++)
                for (size_t n = 0, found = list_near(near, values + first, size, keys[s], digit);
                     n < found; n++)
                    weight[s][digit_of(tg__float_key(values[first + near[n]]), digit)] +=
                        weights ? weights[first + near[n]] : 1;
        }
        for (int s = 0; s < share_count; s++)
            keys[s] = keys[s] << DIGIT_BITS | choose_bucket(&wanted[s], weight[s]);
    }
    for (int s = 0; s < share_count; s++) {
        uint32_t bits = keys[s] >> 31 ? keys[s] & INT32_MAX : ~keys[s];
        float value;
        memcpy(&value, &bits, sizeof value);
        out[s] = value;
    }
}

double tg__quantile(const float *values, const float *weights, size_t count, double share)
{
    double quantile;
    tg__quantiles(&quantile, values, weights, count, &share, 1);
    return quantile;
}
