/* A trained classifier, and the learners that make one. */
#ifndef TG_CLASSIFICATION_CLASSIFIER_H
#define TG_CLASSIFICATION_CLASSIFIER_H

#include "Classification/features.h"
#include "Core/random.h"
#include "tomogauge/classify.h"

enum {
    TG__MOST_CLASSES = TG_MOST_LEARNED_CLASSES,
    TG__MOST_TREES = 256,
    TG__MOST_DEPTH = 200,
    TG__LEAF = 255,
    /* Space is cut into blocks of four kinds, or folds. Tree t never sees fold t % TG__FOLDS. */
    TG__FOLDS = 4,
    TG__NO_FOLD = TG__FOLDS
};

typedef struct tg__tree_node {
    uint32_t link;   /* a feature or TG__LEAF in the low byte; above it a child or leaf number */
    float threshold; /* values up to it go to that child, and others to the next node */
} tg__tree_node;

struct tg_classifier {
    tg_classifier_facts facts;
    tg__feature_set set;
    tg__grey_profile profile;
    bool normalise, connected[TG__MOST_CLASSES];
    double voxel_mm;                  /* of the first training scan */
    double weights[TG__MOST_CLASSES]; /* probabilities are multiplied by these */
    /* Learners other than C4.5 see (feature - centre) * gain. */
    float centres[TG__MOST_FEATURES], gains[TG__MOST_FEATURES];
    /* Trees: children come after their parents. A leaf is each class's share, out of 255. */
    GArray *roots, *nodes, *leaves;
    /* Bayes and logistic: for each class a constant, then each feature's factor and its square's.
     */
    GArray *terms;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg_classifier, tg_classifier_free)

/* With nothing learned yet. */
tg_classifier *tg__classifier_new(tg_learner learner, const tg__feature_set *set);

/* As its file holds it. */
GBytes *tg__classifier_bytes(const tg_classifier *classifier);

typedef struct tg__samples {
    size_t count;
    float *values; /* feature f of sample i is values[f * count + i] */
    uint8_t *classes, *folds;
} tg__samples;

/* Learns from the samples whose fold is not `left_out`, which may be -1. */
tg_status tg__learn(tg_classifier *classifier, const tg__samples *samples, int left_out,
                    const tg_train_options *options);

tg_status tg__learn_forest(tg_classifier *classifier, const tg__samples *samples, int trees,
                           uint64_t seed);
tg_status tg__learn_c45(tg_classifier *classifier, const tg__samples *samples);
tg_status tg__learn_bayes(tg_classifier *classifier, const tg__samples *samples);
tg_status tg__learn_logistic(tg_classifier *classifier, const tg__samples *samples, uint64_t seed);

/* Each class's probability, out of 255, for a block of voxels. With a `fold`, a forest asks only
 * the trees that never saw it. */
typedef uint8_t tg__shares[TG__MOST_CLASSES][TG__BLOCK];
void tg__predict(tg__shares out, const tg_classifier *classifier, const float *features, int fold);
void tg__predict_forest(tg__shares out, const tg_classifier *classifier, const float *features,
                        int fold);
void tg__predict_c45(tg__shares out, const tg_classifier *classifier, const float *features);
void tg__predict_by_terms(tg__shares out, const tg_classifier *classifier, const float *features);

/* The forest as a processor without wide vectors asks it; the result is the same. */
void tg__predict_forest_portably(tg__shares out, const tg_classifier *classifier,
                                 const float *features, int fold);

#endif
