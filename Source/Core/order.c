#include "Core/order.h"

enum {
    DIGIT_BITS = 11,
    DIGITS = 3,
    MOST_SHARES = 8,
    BUCKETS = 1 << DIGIT_BITS
};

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
    for (int digit = 0; digit < DIGITS; digit++) {
        memset(starts, 0, stretches * sizeof *starts);
#pragma omp parallel for if (stretches > 1)
        for (int s = 0; s < stretches; s++) {
            tg__stretch own = tg__share_of(count, s, stretches);
            for (size_t i = own.from; i < own.to; i++)
                starts[s][digit_of(from[i] >> 32, digit)]++;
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

/* Narrows down each answer's key one digit a pass, from the top. */
void tg__quantiles(double *out, const float *values, const float *weights, size_t count,
                   const double *shares, int share_count)
{
    g_autofree double(*weight)[BUCKETS] = g_malloc0_n(share_count, sizeof *weight);
    uint8_t askers[BUCKETS] = {0}; /* a bit for each share whose answer has this top digit */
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
        askers[keys[s]] |= 1 << s;
    }
    if (!(total > 0))
        return;
    for (int digit = DIGITS - 2; digit >= 0; digit--) {
        memset(weight, 0, share_count * sizeof *weight);
        for (size_t i = 0; i < count; i++) {
            uint32_t key = tg__float_key(values[i]);
            for (unsigned bits = askers[digit_of(key, DIGITS - 1)]; bits; bits &= bits - 1) {
                int s = __builtin_ctz(bits);
                if (key >> ((digit + 1) * DIGIT_BITS) == keys[s])
                    weight[s][digit_of(key, digit)] += weights ? weights[i] : 1;
            }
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
