/* A rare class is oversampled to be learned at all, and its probability then runs high. So the
 * weights of the classes, and the smoothing, are those that overlap best on held-out voxels. */
#include "Classification/training.h"

#include <float.h>

/* A change must gain this much mean Jaccard, or it is taken for noise. */
static const double LEAST_GAIN = 5e-4, MOST_WEIGHT = 16;

typedef struct candidate {
    size_t width;
    double weights[TG__MOST_CLASSES], jaccard[TG__MOST_CLASSES], accuracy, score;
} candidate;

static void score(candidate *v, const tg__validation_votes *validation, size_t classes)
{
    uint32_t confusion[TG__MOST_CLASSES][TG__MOST_CLASSES] = {0};
    for (size_t i = 0; i < validation->count; i++) {
        const float *votes = validation->votes + (i * validation->widths + v->width) * classes;
        size_t winner = 0;
        double best = votes[0] * v->weights[0];
        for (size_t k = 1; k < classes; k++) {
            winner = votes[k] * v->weights[k] > best ? k : winner;
            best = MAX(best, votes[k] * v->weights[k]);
        }
        confusion[validation->classes[i]][winner]++;
    }
    double right = 0, all = 0, tried = 0;
    v->score = 0;
    for (size_t k = 0; k < classes; k++) {
        double truly = 0, called = 0, both = confusion[k][k] * validation->stands_for[k];
        for (size_t j = 0; j < classes; j++) {
            truly += confusion[k][j] * validation->stands_for[k];
            called += confusion[j][k] * validation->stands_for[j];
        }
        v->jaccard[k] = truly > 0 ? both / (truly + called - both) : NAN;
        v->score += truly > 0 ? v->jaccard[k] : 0;
        tried += truly > 0;
        right += both;
        all += truly;
    }
    v->accuracy = all > 0 ? right / all : NAN;
    v->score /= fmax(tried, 1);
}

static void tune_weights(candidate *best, const tg__validation_votes *validation, size_t classes)
{
    /* Each about the square root of the last: a search from coarse to fine. */
    static const double factors[] = {2, 1.4, 1.18};
    for (size_t i = 0; i < G_N_ELEMENTS(factors) * classes * 2; i++)
        for (bool gained = true; gained;) {
            candidate v = *best;
            size_t k = i / 2 % classes;
            v.weights[k] *= pow(factors[i / 2 / classes], i % 2 ? 1 : -1);
            score(&v, validation, classes);
            gained =
                v.score > best->score + LEAST_GAIN && fabs(log(v.weights[k])) < log(MOST_WEIGHT);
            *best = gained ? v : *best;
        }
}

void tg__score_validation(tg_classifier *classifier, const tg__validation_votes *validation,
                          bool tune)
{
    size_t classes = classifier->facts.class_count, best = 0;
    candidate candidates[G_N_ELEMENTS(validation->smoothing_mm)] = {0};
#pragma omp parallel for schedule(dynamic)
    for (size_t width = 0; width < validation->widths; width++) {
        candidate *v = &candidates[width];
        v->width = width;
        memcpy(v->weights, classifier->weights, sizeof v->weights);
        score(v, validation, classes);
        bool all_tried = true;
        for (size_t k = 0; k < classes; k++)
            all_tried = all_tried && !isnan(v->jaccard[k]);
        if (tune && all_tried)
            tune_weights(v, validation, classes);
        else if (width > 0)
            v->score = 0;
    }
    for (size_t width = 1; width < validation->widths; width++)
        best = candidates[width].score > candidates[best].score + LEAST_GAIN ? width : best;
    memcpy(classifier->weights, candidates[best].weights, sizeof classifier->weights);
    memcpy(classifier->facts.held_out_jaccard, candidates[best].jaccard, classes * sizeof(double));
    classifier->facts.held_out_accuracy = candidates[best].accuracy;
    classifier->facts.smoothing_mm = validation->smoothing_mm[best];
}

tg_status tg__expect(tg__expectation *sums, const tg_classifier *classifier,
                     const tg__context *context, const tg__box *box)
{
    const tg_grid *grid = &context->scan->grid;
    size_t classes = classifier->facts.class_count, count = tg__box_voxels(box);
    double smoothing_mm = classifier->facts.smoothing_mm;
    g_autofree uint8_t *shares = NULL;
    g_autofree float *smooth = NULL;
    tg__box reach = tg__smoothing_reach(*box, smoothing_mm, grid);
    TG_ALLOCATE(shares, classes * tg__box_voxels(&reach));
    TG_ALLOCATE(smooth, classes * count);
    tg__votes votes = {reach, shares};
    TG_TRY(tg__vote(&votes, classifier, context, (tg__fold_map){0, TG__NO_FOLD}));
    for (size_t k = 0; k < classes; k++)
        TG_TRY(tg__smooth_votes(smooth + k * count, &votes, k, box, smoothing_mm, grid));
    for (size_t i = 0; i < count; i++) {
        size_t winner = 0;
        float total = FLT_MIN;
        for (size_t k = 0; k < classes; k++) {
            total += smooth[k * count + i];
            winner = smooth[k * count + i] > smooth[winner * count + i] ? k : winner;
        }
        for (size_t k = 0; k < classes; k++)
            sums->present[k] += smooth[k * count + i] / total;
        sums->called[winner]++;
        sums->right[winner] += smooth[winner * count + i] / total;
    }
    return TG_OK;
}

void tg__cap_at_expectation(tg_classifier_facts *facts, const tg__expectation *sums)
{
    double right = 0, all = 0;
    for (size_t k = 0; k < facts->class_count; k++) {
        double expected = sums->right[k] / (sums->called[k] + sums->present[k] - sums->right[k]);
        if (sums->called[k] > 0 && expected < facts->held_out_jaccard[k])
            facts->held_out_jaccard[k] = expected;
        right += sums->right[k];
        all += sums->called[k];
    }
    if (right / all < facts->held_out_accuracy)
        facts->held_out_accuracy = right / all;
}
