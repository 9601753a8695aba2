/* A rare class is oversampled to be learned at all, and its probability then runs high. So the
 * weights of the classes, and the smoothing, are those that overlap best on held-out voxels. */
#include "Classification/training.h"

/* A change must gain this much mean Jaccard, or it is taken for noise. */
static const double LEAST_GAIN = 5e-4, MOST_WEIGHT = 16;

typedef struct verdict {
    size_t width;
    double weights[TG__MOST_CLASSES], jaccard[TG__MOST_CLASSES], accuracy, score;
} verdict;

static void score(verdict *v, const tg__trial_votes *trial, size_t classes)
{
    uint32_t confusion[TG__MOST_CLASSES][TG__MOST_CLASSES] = {0};
    for (size_t i = 0; i < trial->count; i++) {
        const float *votes = trial->votes + (i * trial->widths + v->width) * classes;
        size_t winner = 0;
        double best = votes[0] * v->weights[0];
        for (size_t k = 1; k < classes; k++) {
            winner = votes[k] * v->weights[k] > best ? k : winner;
            best = MAX(best, votes[k] * v->weights[k]);
        }
        confusion[trial->classes[i]][winner]++;
    }
    double right = 0, all = 0, tried = 0;
    v->score = 0;
    for (size_t k = 0; k < classes; k++) {
        double truly = 0, called = 0, both = confusion[k][k] * trial->stands_for[k];
        for (size_t j = 0; j < classes; j++) {
            truly += confusion[k][j] * trial->stands_for[k];
            called += confusion[j][k] * trial->stands_for[j];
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

static void tune_weights(verdict *best, const tg__trial_votes *trial, size_t classes)
{
    static const double factors[] = {2, 1.4, 1.18};
    for (size_t i = 0; i < G_N_ELEMENTS(factors) * classes * 2; i++)
        for (bool gained = true; gained;) {
            verdict v = *best;
            size_t k = i / 2 % classes;
            v.weights[k] *= pow(factors[i / 2 / classes], i % 2 ? 1 : -1);
            score(&v, trial, classes);
            gained =
                v.score > best->score + LEAST_GAIN && fabs(log(v.weights[k])) < log(MOST_WEIGHT);
            *best = gained ? v : *best;
        }
}

void tg__score_trial(tg_classifier *classifier, const tg__trial_votes *trial, bool tune)
{
    size_t classes = classifier->facts.class_count, best = 0;
    verdict verdicts[G_N_ELEMENTS(trial->smoothing_mm)] = {0};
#pragma omp parallel for schedule(dynamic)
    for (size_t width = 0; width < trial->widths; width++) {
        verdict *v = &verdicts[width];
        v->width = width;
        memcpy(v->weights, classifier->weights, sizeof v->weights);
        score(v, trial, classes);
        bool all_tried = true;
        for (size_t k = 0; k < classes; k++)
            all_tried = all_tried && !isnan(v->jaccard[k]);
        if (tune && all_tried)
            tune_weights(v, trial, classes);
        else if (width > 0)
            v->score = 0;
    }
    for (size_t width = 1; width < trial->widths; width++)
        best = verdicts[width].score > verdicts[best].score + LEAST_GAIN ? width : best;
    memcpy(classifier->weights, verdicts[best].weights, sizeof classifier->weights);
    memcpy(classifier->facts.held_out_jaccard, verdicts[best].jaccard, classes * sizeof(double));
    classifier->facts.held_out_accuracy = verdicts[best].accuracy;
    classifier->facts.smoothing_mm = trial->smoothing_mm[best];
}
