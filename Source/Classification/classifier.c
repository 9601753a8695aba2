#include "Classification/classifier.h"

tg_classifier *tg__classifier_new(tg_learner learner, const tg__feature_set *set)
{
    tg_classifier *c = g_new0(tg_classifier, 1);
    c->set = *set;
    c->facts.learner = learner;
    c->facts.feature_names = tg__feature_names(set);
    c->facts.feature_count = g_strv_length(c->facts.feature_names);
    c->facts.importance = g_new0(double, c->facts.feature_count);
    c->facts.held_out_accuracy = NAN;
    for (int k = 0; k < TG__MOST_CLASSES; k++) {
        c->facts.held_out_jaccard[k] = NAN;
        c->weights[k] = 1;
    }
    c->roots = g_array_new(false, true, sizeof(uint32_t));
    c->nodes = g_array_new(false, true, sizeof(tg__tree_node));
    c->leaves = g_array_new(false, true, sizeof(uint8_t));
    c->terms = g_array_new(false, true, sizeof(double));
    return c;
}

void tg_classifier_free(tg_classifier *classifier)
{
    if (!classifier)
        return;
    g_strfreev(classifier->facts.feature_names);
    g_free(classifier->facts.importance);
    GArray *arrays[] = {classifier->roots, classifier->nodes, classifier->leaves,
                        classifier->terms};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    g_free(classifier);
}

const tg_classifier_facts *tg_classifier_describe(const tg_classifier *classifier)
{
    return &classifier->facts;
}

static void standardise(tg_classifier *c, const tg__samples *samples)
{
#pragma omp parallel for
    for (size_t f = 0; f < c->facts.feature_count; f++) {
        const float *values = samples->values + f * samples->count;
        double mean = 0, squares = 0;
        for (size_t i = 0; i < samples->count; i++)
            mean += values[i] / (double)samples->count;
        for (size_t i = 0; i < samples->count; i++)
            squares += (values[i] - mean) * (values[i] - mean);
        double sd = sqrt(squares / (double)samples->count);
        c->centres[f] = (float)mean;
        c->gains[f] = sd > 1e-9 + 1e-6 * fabs(mean) ? (float)(1 / sd) : 0;
    }
}

static tg_status learn_from_all(tg_classifier *c, const tg__samples *samples,
                                const tg_train_options *options)
{
    standardise(c, samples);
    tg_learner learner = c->facts.learner;
    TG_TRY(learner == TG_LEARNER_FOREST
               ? tg__learn_forest(c, samples, options->trees, options->seed)
           : learner == TG_LEARNER_BAYES ? tg__learn_bayes(c, samples)
           : learner == TG_LEARNER_C45   ? tg__learn_c45(c, samples)
                                         : tg__learn_logistic(c, samples, options->seed));
    double total = 0;
    for (size_t f = 0; f < c->facts.feature_count; f++)
        total += c->facts.importance[f];
    for (size_t f = 0; total > 0 && f < c->facts.feature_count; f++)
        c->facts.importance[f] /= total;
    return TG_OK;
}

tg_status tg__learn(tg_classifier *classifier, const tg__samples *samples, int left_out,
                    const tg_train_options *options)
{
    if (left_out < 0)
        return learn_from_all(classifier, samples, options);
    size_t features = classifier->facts.feature_count, count = 0;
    for (size_t i = 0; i < samples->count; i++)
        count += samples->folds[i] != left_out;
    g_autofree float *values = NULL;
    g_autofree uint8_t *classes = NULL;
    TG_ALLOCATE(values, features * count);
    TG_ALLOCATE(classes, count);
    for (size_t i = 0, kept = 0; i < samples->count; i++) {
        if (samples->folds[i] == left_out)
            continue;
        for (size_t f = 0; f < features; f++)
            values[f * count + kept] = samples->values[f * samples->count + i];
        classes[kept++] = samples->classes[i];
    }
    return learn_from_all(classifier, &(tg__samples){count, values, classes, NULL}, options);
}

void tg__predict(tg__shares out, const tg_classifier *classifier, const float *features, int fold)
{
    if (classifier->facts.learner == TG_LEARNER_FOREST)
        tg__predict_forest(out, classifier, features, fold);
    else if (classifier->facts.learner == TG_LEARNER_C45)
        tg__predict_c45(out, classifier, features);
    else
        tg__predict_by_terms(out, classifier, features);
}
