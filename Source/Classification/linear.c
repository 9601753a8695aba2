/* Naive Bayes and SimpleLogistic. Both score a class by a sum of one term a feature. */
#include "Classification/classifier.h"

/* SimpleLogistic's defaults (Landwehr, Hall and Frank 2005): rounds of boosting are chosen by
 * cross-validation, which stops after PATIENCE rounds without a gain. */
enum {
    FOLDS = 5,
    MOST_ROUNDS = 500,
    PATIENCE = 50
};
static const double MOST_RESPONSE = 3, LEAST_VARIANCE = 1e-4, NEVER = -1e30;

static size_t terms_of_class(const tg_classifier *c)
{
    return 1 + 2 * c->facts.feature_count;
}

static double *new_terms(tg_classifier *c)
{
    return (double *)g_array_set_size(c->terms, c->facts.class_count * terms_of_class(c))->data;
}

static double standard(const tg_classifier *c, const tg__samples *samples, size_t f, size_t i)
{
    return (samples->values[f * samples->count + i] - c->centres[f]) * c->gains[f];
}

tg_status tg__learn_bayes(tg_classifier *c, const tg__samples *samples)
{
    double *terms = new_terms(c), counts[TG__MOST_CLASSES] = {0};
    for (size_t i = 0; i < samples->count; i++)
        counts[samples->classes[i]]++;
    for (size_t k = 0; k < c->facts.class_count; k++)
        terms[k * terms_of_class(c)] = counts[k] ? log(counts[k]) : NEVER;
    for (size_t f = 0; f < c->facts.feature_count; f++) {
        double sums[TG__MOST_CLASSES] = {0}, squares[TG__MOST_CLASSES] = {0};
        for (size_t i = 0; i < samples->count; i++) {
            double x = standard(c, samples, f, i);
            sums[samples->classes[i]] += x;
            squares[samples->classes[i]] += x * x;
        }
        for (size_t k = 0; k < c->facts.class_count; k++) {
            double *own = terms + k * terms_of_class(c), mean = sums[k] / fmax(counts[k], 1);
            double variance = fmax(squares[k] / fmax(counts[k], 1) - mean * mean, LEAST_VARIANCE);
            own[0] -= (log(variance) + mean * mean / variance) / 2;
            own[1 + 2 * f] = mean / variance;
            own[2 + 2 * f] = -0.5 / variance;
            /* How far the class's bell curve diverges from that of all samples. */
            if (counts[k] && c->gains[f])
                c->facts.importance[f] += counts[k] * (variance + mean * mean - 1 - log(variance));
        }
    }
    return TG_OK;
}

/* LogitBoost on the samples outside one fold, or on all. */
typedef struct boosting {
    const tg_classifier *classifier;
    const tg__samples *samples;
    const float *x; /* standardised */
    const uint8_t *folds;
    int fold;
    float *scores, *weights, *pulls; /* a row for each class; a pull is weight times response */
    double *terms;                   /* may be NULL */
    size_t wrong;                    /* within the fold, before the latest round */
} boosting;

typedef struct line {
    size_t feature;
    double slope, intercept;
} line;

static void set_responses(boosting *b)
{
    size_t count = b->samples->count, classes = b->classifier->facts.class_count;
    b->wrong = 0;
    for (size_t i = 0; i < count; i++) {
        size_t best = 0;
        for (size_t k = 1; k < classes; k++)
            best = b->scores[k * count + i] > b->scores[best * count + i] ? k : best;
        bool held_out = b->folds[i] == b->fold;
        b->wrong += held_out && best != b->samples->classes[i];
        float odds[TG__MOST_CLASSES], total = 0;
        for (size_t k = 0; k < classes; k++)
            total += odds[k] =
                expf(fmaxf(b->scores[k * count + i] - b->scores[best * count + i], -40));
        for (size_t k = 0; k < classes; k++) {
            float p = odds[k] / total, is_member = (float)(k == b->samples->classes[i]);
            float pull = held_out ? 0 : is_member - p, fit = is_member ? p : 1 - p;
            b->pulls[k * count + i] = pull;
            b->weights[k * count + i] = fabsf(pull) * MAX(fit, 1 / (float)MOST_RESPONSE);
        }
    }
}

/* The one-feature line with the least weighted squared error. */
TG_VECTORISED static line best_line(const boosting *b, size_t k)
{
    size_t count = b->samples->count;
    const float *weights = b->weights + k * count, *pulls = b->pulls + k * count;
    double total = 1e-30, pull = 0, most = 0;
#pragma omp simd reduction(+ : total, pull)
    for (size_t i = 0; i < count; i++) {
        total += weights[i];
        pull += pulls[i];
    }
    line best = {0, 0, pull / total};
    for (size_t f = 0; f < b->classifier->facts.feature_count; f++) {
        const float *x = b->x + f * count;
        double wx = 0, wxx = 0, px = 0;
#pragma omp simd reduction(+ : wx, wxx, px)
        for (size_t i = 0; i < count; i++) {
            wx += weights[i] * x[i];
            wxx += weights[i] * x[i] * x[i];
            px += pulls[i] * x[i];
        }
        double spread = wxx - wx * wx / total, together = px - wx * pull / total;
        if (spread > 1e-6 * total && together * together / spread > most) {
            most = together * together / spread;
            best = (line){f, together / spread, (pull - together / spread * wx) / total};
        }
    }
    return best;
}

static tg_status boost(size_t index, void *payload)
{
    boosting *b = (boosting *)payload + index;
    size_t count = b->samples->count, classes = b->classifier->facts.class_count;
    double shrink = (double)(classes - 1) / (double)classes;
    set_responses(b);
    /* Taking the mean over the classes from every score would change no probability. */
    for (size_t k = 0; k < classes; k++) {
        line l = best_line(b, k);
        float slope = (float)(shrink * l.slope), intercept = (float)(shrink * l.intercept);
        for (size_t i = 0; i < count; i++)
            b->scores[k * count + i] += slope * b->x[l.feature * count + i] + intercept;
        if (b->terms) {
            b->terms[k * terms_of_class(b->classifier)] += intercept;
            b->terms[k * terms_of_class(b->classifier) + 1 + 2 * l.feature] += slope;
        }
    }
    return TG_OK;
}

static tg_status cross_validate(int *rounds, boosting *folds)
{
    size_t fewest = SIZE_MAX;
    *rounds = 0;
    for (int round = 0; round <= MOST_ROUNDS && round <= *rounds + PATIENCE; round++) {
        TG_TRY(tg__progress("learning", (double)round / MOST_ROUNDS));
        TG_TRY(tg__parallel(NULL, FOLDS, boost, folds));
        size_t wrong = 0;
        for (int fold = 0; fold < FOLDS; fold++)
            wrong += folds[fold].wrong;
        if (wrong < fewest) {
            fewest = wrong;
            *rounds = round;
        }
    }
    return TG_OK;
}

/* Each class is dealt out evenly, a shuffled hand at a time. */
static void deal_folds(uint8_t *folds, const tg__samples *samples, uint64_t seed)
{
    tg__random random = tg__random_stream(seed, 0);
    size_t dealt[TG__MOST_CLASSES] = {0}, starts[TG__MOST_CLASSES] = {0};
    for (size_t i = 0; i < samples->count; i++) {
        uint8_t k = samples->classes[i];
        if (dealt[k] % FOLDS == 0)
            starts[k] = tg__random_below(&random, FOLDS);
        folds[i] = (starts[k] + dealt[k]++) % FOLDS;
    }
}

tg_status tg__learn_logistic(tg_classifier *c, const tg__samples *samples, uint64_t seed)
{
    size_t count = samples->count, features = c->facts.feature_count,
           classes = c->facts.class_count;
    g_autofree float *x = NULL, *rows = NULL;
    g_autofree uint8_t *folds = NULL;
    TG_ALLOCATE(x, features * count);
    TG_ALLOCATE_ZEROS(rows, (FOLDS + 1) * 3 * classes * count);
    TG_ALLOCATE(folds, count);
    for (size_t i = 0; i < features * count; i++)
        x[i] = (float)standard(c, samples, i / count, i % count);
    deal_folds(folds, samples, seed);
    boosting runs[FOLDS + 1];
    for (int fold = 0; fold <= FOLDS; fold++) {
        float *own = rows + fold * 3 * classes * count;
        runs[fold] = (boosting){
            c,    samples, x, folds, fold, own, own + classes * count, own + 2 * classes * count,
            NULL, 0};
    }
    int rounds;
    TG_TRY(cross_validate(&rounds, runs));
    const double *terms = runs[FOLDS].terms = new_terms(c);
    for (int round = 0; round < rounds; round++)
        TG_TRY(boost(FOLDS, runs));
    for (size_t f = 0; f < features; f++)
        for (size_t k = 0; k < classes * classes; k++)
            c->facts.importance[f] += fabs(terms[k / classes * terms_of_class(c) + 1 + 2 * f] -
                                           terms[k % classes * terms_of_class(c) + 1 + 2 * f]);
    return TG_OK;
}

TG_VECTORISED void tg__predict_by_terms(tg__shares out, const tg_classifier *c,
                                        const float *features)
{
    const double *terms = (const double *)c->terms->data;
    size_t classes = c->facts.class_count;
    double scores[TG__MOST_CLASSES][TG__BLOCK], best[TG__BLOCK];
    for (size_t k = 0; k < classes; k++, terms += terms_of_class(c)) {
        for (int i = 0; i < TG__BLOCK; i++)
            scores[k][i] = terms[0];
        for (size_t f = 0; f < c->facts.feature_count; f++)
            for (int i = 0; i < TG__BLOCK; i++) {
                double x = (features[f * TG__BLOCK + i] - c->centres[f]) * c->gains[f];
                scores[k][i] += x * (terms[1 + 2 * f] + x * terms[2 + 2 * f]);
            }
        for (int i = 0; i < TG__BLOCK; i++)
            best[i] = k && best[i] > scores[k][i] ? best[i] : scores[k][i];
    }
    for (int i = 0; i < TG__BLOCK; i++) {
        float odds[TG__MOST_CLASSES], total = 0;
        for (size_t k = 0; k < classes; k++) {
            double behind = scores[k][i] - best[i];
            total += odds[k] = behind == 0 ? 1 : behind > -8 ? expf((float)behind) : 0;
        }
        for (size_t k = 0; k < classes; k++)
            out[k][i] = total > 0 ? (uint8_t)rintf(255 * odds[k] / total) : 0;
    }
}
