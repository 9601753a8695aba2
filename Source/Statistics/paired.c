#include "Statistics/paired.h"

#include "Statistics/statistics.h"

/* An error leans one way if its signed part is over this share of its size: five eighths of it then
 * lie on that side. */
static const double LEANING = 0.25;

/* 1 if the cases show that the values lie above zero, -1 below, else 0. Skips NaN. */
static int shown_sign(const double *values, size_t count)
{
    size_t above = 0, below = 0;
    for (size_t i = 0; i < count; i++) {
        above += values[i] > TG__ROUNDING_MM;
        below += values[i] < -TG__ROUNDING_MM;
    }
    return tg__sign_test(above, below) >= TG__SIGNIFICANCE ? 0 : above > below ? 1 : -1;
}

typedef struct sample {
    const tg__error *errors;
    const bool *excluded;
    size_t cases, algorithms;
    double *sizes, *signs; /* room for each case */
} sample;

static tg__error error_at(const sample *s, size_t case_number, size_t algorithm)
{
    return s->excluded[case_number] ? (tg__error){NAN, NAN}
                                    : s->errors[case_number * s->algorithms + algorithm];
}

static tg__judgement describe(const sample *s, size_t algorithm, double tolerance_mm)
{
    tg__judgement j = {0};
    for (size_t c = 0; c < s->cases; c++) {
        tg__error error = error_at(s, c, algorithm);
        s->sizes[c] = error.size_mm;
        s->signs[c] = error.signed_mm;
        j.cases += !isnan(error.size_mm);
        j.failures += isinf(error.size_mm) != 0;
        j.mean_mm += isfinite(error.size_mm) ? error.size_mm : 0;
        j.signed_mean_mm += isfinite(error.size_mm) ? error.signed_mm : 0;
    }
    j.mean_mm /= (double)(j.cases - j.failures);
    j.signed_mean_mm /= (double)(j.cases - j.failures);
    j.median_mm = tg__median(s->sizes, s->cases);
    j.median_signed_mm = tg__median(s->signs, s->cases);
    int sign = shown_sign(s->signs, s->cases);
    j.tendency = sign * j.median_signed_mm > fmax(LEANING * j.median_mm, tolerance_mm) ? sign : 0;
    return j;
}

static bool is_shown_worse(const sample *s, size_t algorithm, size_t than)
{
    for (size_t c = 0; c < s->cases; c++)
        s->signs[c] = (double)error_at(s, c, algorithm).size_mm - error_at(s, c, than).size_mm;
    return shown_sign(s->signs, s->cases) > 0;
}

void tg__judge_algorithms(tg__judgement *out, const tg__error *errors, const bool *excluded,
                          size_t cases, size_t algorithms, double tolerance_mm)
{
    g_autofree double *room = g_new0(double, 2 * cases + 1);
    sample s = {errors, excluded, cases, algorithms, room, room + cases};
    size_t leader = 0;
    for (size_t a = 0; a < algorithms; a++) {
        out[a] = describe(&s, a, tolerance_mm);
        leader = out[a].median_mm < out[leader].median_mm ? a : leader;
    }
    bool any_undecided = false, any_worse = false;
    for (size_t a = 0; a < algorithms; a++) {
        if (!isfinite(out[a].median_mm))
            continue;
        bool is_near = out[a].median_mm <= out[leader].median_mm + tolerance_mm;
        out[a].best = is_near || !is_shown_worse(&s, a, leader);
        any_undecided = any_undecided || (out[a].best && !is_near);
        any_worse = any_worse || !out[a].best;
    }
    for (size_t a = 0; a < algorithms && any_undecided && !any_worse; a++)
        out[a].best = false;
}
