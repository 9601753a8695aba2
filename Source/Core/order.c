#include "Core/order.h"

enum {
    DIGIT_BITS = 11,
    DIGITS = 3,
    BUCKETS = 1 << DIGIT_BITS
};

static uint32_t digit_of(uint32_t key, int digit)
{
    return (key >> (digit * DIGIT_BITS)) % BUCKETS;
}

tg_status tg__sort_keyed(uint64_t *items, size_t count)
{
    g_autofree uint64_t *spare = NULL;
    TG_ALLOCATE(spare, count);
    uint32_t starts[DIGITS][BUCKETS] = {0};
    for (size_t i = 0; i < count; i++)
        for (int digit = 0; digit < DIGITS; digit++)
            starts[digit][digit_of(items[i] >> 32, digit)]++;

    uint64_t *from = items, *to = spare;
    for (int digit = 0; digit < DIGITS && count; digit++) {
        uint32_t *start = starts[digit], total = 0;
        if (start[digit_of(from[0] >> 32, digit)] == count)
            continue;
        for (int bucket = 0; bucket < BUCKETS; bucket++) {
            uint32_t size = start[bucket];
            start[bucket] = total;
            total += size;
        }
        for (size_t i = 0; i < count; i++)
            to[start[digit_of(from[i] >> 32, digit)]++] = from[i];
        uint64_t *sorted = to;
        to = from;
        from = sorted;
    }
    if (from != items)
        memcpy(items, from, count * sizeof *items);
    return TG_OK;
}

/* Narrows down the answer's key one digit a pass, from the top. */
double tg__quantile(const float *values, const float *weights, size_t count, double share)
{
    uint64_t prefix = 0;
    double wanted = 0, answer = NAN;
    for (int digit = DIGITS - 1; digit >= 0; digit--) {
        double weight[BUCKETS] = {0}, total = 0;
        float member[BUCKETS];
        for (size_t i = 0; i < count; i++) {
            uint64_t key = tg__float_key(values[i]);
            if (key >> ((digit + 1) * DIGIT_BITS) != prefix)
                continue;
            weight[digit_of(key, digit)] += weights ? weights[i] : 1;
            member[digit_of(key, digit)] = values[i];
        }
        int chosen = -1;
        for (int bucket = 0; bucket < BUCKETS; bucket++)
            total += weight[bucket];
        if (digit == DIGITS - 1)
            wanted = share * total;
        for (int bucket = 0; bucket < BUCKETS; bucket++) {
            if (weight[bucket] <= 0)
                continue;
            if (chosen >= 0)
                wanted -= weight[chosen];
            chosen = bucket;
            if (weight[bucket] >= wanted)
                break;
        }
        if (chosen < 0)
            return NAN;
        prefix = prefix << DIGIT_BITS | (uint64_t)chosen;
        answer = member[chosen];
    }
    return answer;
}
