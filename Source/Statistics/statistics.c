#include "Statistics/statistics.h"

#include "Core/order.h"
#include "Core/random.h"

static int compare_at(const void *a, const void *b, void *values)
{
    double x = ((double *)values)[*(const size_t *)a], y = ((double *)values)[*(const size_t *)b];
    return (x > y) - (x < y);
}

/* The indices of `values` in ascending order. */
static size_t *order_of(const double *values, size_t count)
{
    size_t *order = g_new(size_t, count + 1);
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, compare_at, (void *)values);
    return order;
}

double tg__ranks(double *out, const double *values, size_t count)
{
    g_autofree size_t *order = order_of(values, count);
    double ties = 0;
    for (size_t from = 0, to; from < count; from = to) {
        for (to = from + 1; to < count && values[order[to]] == values[order[from]];)
            to++;
        for (size_t i = from; i < to; i++)
            out[order[i]] = (double)(from + to + 1) / 2;
        ties += pow((double)(to - from), 3) - (double)(to - from);
    }
    return ties;
}

double tg__percentile(const double *values, size_t count, double percent)
{
    g_autofree double *finite = g_new0(double, count + 1);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (isfinite(values[i]))
            finite[kept++] = values[i];
    if (!kept)
        return NAN;
    g_autofree size_t *order = order_of(finite, kept);
    double at = percent / 100 * (double)(kept - 1), below = finite[order[(size_t)at]];
    return below + (at - floor(at)) * (finite[order[(size_t)ceil(at)]] - below);
}

double tg__median(const double *values, size_t count)
{
    g_autofree double *known = g_new0(double, count + 1);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i]))
            known[kept++] = values[i];
    g_autofree size_t *order = order_of(known, kept);
    return kept ? (known[order[(kept - 1) / 2]] + known[order[kept / 2]]) / 2 : NAN;
}

/* Of the mean, less the sample's own: floats then lose nothing. */
static void bootstrap_mean(double interval[2], const double *residuals, size_t count, uint64_t seed)
{
    float means[TG__BOOTSTRAP_DRAWS];
    tg__random random = tg__random_stream(seed, 1);
    for (size_t draw = 0; draw < TG__BOOTSTRAP_DRAWS; draw++) {
        double sum = 0;
        for (size_t i = 0; i < count; i++)
            sum += residuals[tg__random_below(&random, count)];
        means[draw] = (float)(sum / (double)count);
    }
    tg__quantiles(interval, means, NULL, TG__BOOTSTRAP_DRAWS, (double[]){0.025, 0.975}, 2);
}

tg__description tg__describe(const double *values, size_t count, uint64_t seed)
{
    g_autofree double *finite = g_new0(double, count + 1);
    tg__description d = {0,
                         0,
                         NAN,
                         tg__percentile(values, count, 50),
                         {tg__percentile(values, count, 25), tg__percentile(values, count, 75)},
                         {NAN, NAN}};
    for (size_t i = 0; i < count; i++)
        if (isfinite(values[i]))
            d.mean += finite[d.count++] = values[i];
    d.mean /= (double)d.count;
    if (d.count < 2)
        return d;
    double squares = 0;
    for (size_t i = 0; i < d.count; i++) {
        finite[i] -= d.mean;
        squares += finite[i] * finite[i];
    }
    d.sd = sqrt(squares / (double)(d.count - 1));
    bootstrap_mean(d.mean_interval, finite, d.count, seed);
    d.mean_interval[0] += d.mean;
    d.mean_interval[1] += d.mean;
    return d;
}

double tg__sign_test(size_t above, size_t below)
{
    size_t count = above + below;
    double log_term = -(double)count * G_LN2, tail = 0;
    for (size_t k = 0; k <= MIN(above, below); k++) {
        tail += exp(log_term);
        log_term += log((double)(count - k) / (double)(k + 1));
    }
    return MIN(2 * tail, 1);
}

double tg__upper_fence(const double *values, size_t count)
{
    return 2.5 * tg__percentile(values, count, 75) - 1.5 * tg__percentile(values, count, 25);
}

/* The share of all choices of signs whose rank sum is at most `sum`. Ranks come in halves. */
static double exact_tail(const double *ranks, size_t count, double sum)
{
    size_t most = (size_t)(2 * sum);
    g_autofree double *ways = g_new0(double, most + 1);
    ways[0] = 1;
    for (size_t i = 0; i < count; i++)
        for (size_t step = (size_t)(2 * ranks[i]), total = most; total >= step; total--)
            ways[total] += ways[total - step];
    double tail = 0;
    for (size_t total = 0; total <= most; total++)
        tail += ways[total];
    return ldexp(tail, -(int)count);
}

tg__wilcoxon tg__wilcoxon_test(const double *first, const double *second, size_t count)
{
    g_autofree double *sizes = g_new0(double, count + 1), *ranks = g_new0(double, count + 1);
    size_t pairs = 0;
    for (size_t i = 0; i < count; i++)
        if (first[i] != second[i])
            sizes[pairs++] = fabs(first[i] - second[i]);
    if (!pairs)
        return (tg__wilcoxon){.p = 1};
    double ties = tg__ranks(ranks, sizes, pairs), n = (double)pairs, higher = 0;
    for (size_t i = 0, pair = 0; i < count; i++) {
        higher += first[i] > second[i] ? ranks[pair] : 0;
        pair += first[i] != second[i];
    }
    double mean = n * (n + 1) / 4, statistic = MIN(higher, 2 * mean - higher);
    double sd = sqrt(n * (n + 1) * (2 * n + 1) / 24 - ties / 48);
    bool exact = count <= 13 || (count <= 50 && pairs == count && ties == 0);
    double p =
        exact ? 2 * exact_tail(ranks, pairs, statistic) : erfc((mean - statistic) / sd / G_SQRT2);
    return (tg__wilcoxon){pairs, statistic, MIN(p, 1), higher < mean};
}

void tg__holm(double *p, size_t count)
{
    g_autofree size_t *order = order_of(p, count);
    double highest = 0;
    for (size_t i = 0; i < count; i++)
        p[order[i]] = highest = fmax(highest, fmin(p[order[i]] * (double)(count - i), 1));
}

static double kendall_tau(const double *a, const double *b, size_t count)
{
    double agreement = 0, a_pairs = 0, b_pairs = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < i; j++) {
            int x = (a[i] > a[j]) - (a[i] < a[j]), y = (b[i] > b[j]) - (b[i] < b[j]);
            agreement += x * y;
            a_pairs += x * x;
            b_pairs += y * y;
        }
    return agreement / sqrt(a_pairs * b_pairs);
}

/* Of cases drawn by `random`, or of all with NULL. */
static void place(double *places, double *means, const double *ranks, size_t cases,
                  size_t algorithms, tg__random *random)
{
    memset(means, 0, algorithms * sizeof *means);
    for (size_t n = 0; n < cases; n++) {
        const double *row = ranks + (random ? tg__random_below(random, cases) : n) * algorithms;
        for (size_t i = 0; i < algorithms; i++)
            means[i] += row[i];
    }
    /* Rounded, so that equal means tie whatever the order of their terms. */
    for (size_t i = 0; i < algorithms; i++)
        means[i] = rint(means[i] / (double)cases * 1e9) / 1e9;
    tg__ranks(places, means, algorithms);
}

void tg__bootstrap_ranking(tg__stability *out, double *tau, const double *ranks, size_t cases,
                           size_t algorithms, uint64_t seed)
{
    g_autofree double *means = g_new0(double, algorithms), *full = g_new0(double, algorithms);
    g_autofree double *drawn = g_new0(double, algorithms);
    g_autofree double *history = g_new0(double, algorithms *TG__BOOTSTRAP_DRAWS);
    place(full, means, ranks, cases, algorithms, NULL);
    for (size_t i = 0; i < algorithms; i++)
        out[i] = (tg__stability){means[i], .place = full[i]};
    tg__random random = tg__random_stream(seed, 0);
    double tau_sum = 0, tau_count = 0;
    for (size_t draw = 0; draw < TG__BOOTSTRAP_DRAWS; draw++) {
        place(drawn, means, ranks, cases, algorithms, &random);
        double top = INFINITY, own_tau = kendall_tau(full, drawn, algorithms);
        for (size_t i = 0; i < algorithms; i++)
            top = MIN(top, history[i * TG__BOOTSTRAP_DRAWS + draw] = drawn[i]);
        /* k algorithms that tie for first each have the place (k + 1) / 2. */
        for (size_t i = 0; i < algorithms; i++)
            out[i].first_share += (drawn[i] == top) / (2 * top - 1);
        tau_sum += isnan(own_tau) ? 0 : own_tau;
        tau_count += !isnan(own_tau);
    }
    *tau = tau_sum / tau_count;
    for (size_t i = 0; i < algorithms; i++) {
        const double *places = history + i * TG__BOOTSTRAP_DRAWS;
        out[i].first_share /= TG__BOOTSTRAP_DRAWS;
        out[i].low_place = floor(tg__percentile(places, TG__BOOTSTRAP_DRAWS, 2.5));
        out[i].high_place = ceil(tg__percentile(places, TG__BOOTSTRAP_DRAWS, 97.5));
    }
}
