/* Training: a count of the labels, a sample of voxels, the learner, and a held-out validation. */
#ifndef TG_CLASSIFICATION_TRAINING_H
#define TG_CLASSIFICATION_TRAINING_H

#include "Classification/apply.h"

/* Labelled scans on matching grids, handed over one at a time. */
typedef struct tg__examples {
    size_t count;
    /* The volumes last until `release`; several may be out side by side. */
    tg_status (*load)(const tg_volume **scan, const tg_volume **labels, size_t index,
                      void *payload);
    void (*release)(size_t index, void *payload);
    /* Names the example in the message of a failure. */
    tg_status (*blame)(tg_status status, size_t index, void *payload);
    void *payload;
} tg__examples;

/* `given`, checked and with its defaults filled in. */
tg_status tg__train_options(tg_train_options *out, const tg_train_options *given);

/* `learning_seconds` (may be NULL) gets the time in the learner alone. */
tg_status tg__train(tg_classifier **out, double *learning_seconds, const tg__examples *examples,
                    const tg_train_options *options);

/* The labelled voxels of all examples. */
typedef struct tg__label_counts {
    size_t class_count;
    int64_t labels[TG__MOST_CLASSES], voxels[TG__MOST_CLASSES];
    int64_t borders; /* pairs of neighbours with different labels */
    int64_t ends;    /* and with just one label between them */
    GArray *slices;  /* int64_t: the labelled voxels in every slice of every example */
} tg__label_counts;

tg_status tg__count_labels(tg__label_counts *counts, const tg_volume *labels,
                           const tg_train_options *options);

/* Which voxels are taken. */
typedef struct tg__sampling_plan {
    const tg__label_counts *counts;
    const tg_train_options *options;
    double chances[TG__MOST_CLASSES], validation_chances[TG__MOST_CLASSES];
    double grid_step, tile_chance;
} tg__sampling_plan;

/* For slice sampling, also zeroes the slices that are not taken in the counts. */
tg__sampling_plan tg__plan_sampling(tg__label_counts *counts, const tg_train_options *options);

typedef struct tg__pick {
    int32_t at[3];
    uint8_t class_index, fold;
} tg__pick;

/* Adds the tile's voxels to learn from, and those for the validation. `first_slice` is the place of
 * the example's first slice in the counts. */
void tg__draw(GArray *picks, GArray *validation_picks, const tg__sampling_plan *plan,
              const tg_volume *labels, size_t first_slice, const tg__box *tile, tg__fold_map folds);

/* Votes on held-out voxels, smoothed by each width on offer. */
typedef struct tg__validation_votes {
    size_t count, widths;
    double smoothing_mm[5];
    const uint8_t *classes;
    const float *votes;                  /* for each voxel, for each width, each class */
    double stands_for[TG__MOST_CLASSES]; /* how many voxels one of each class does */
} tg__validation_votes;

/* For each class: its voxels, their summed probability of being so, and every voxel's. */
typedef struct tg__expectation {
    double called[TG__MOST_CLASSES], right[TG__MOST_CLASSES], present[TG__MOST_CLASSES];
} tg__expectation;

/* Adds the voxels of `box`, as the classifier would label them. */
tg_status tg__expect(tg__expectation *sums, const tg_classifier *classifier,
                     const tg__context *context, const tg__box *box);

/* Lowers the held-out figures to those that the classifier's own probabilities promise. */
void tg__cap_at_expectation(tg_classifier_facts *facts, const tg__expectation *sums);

/* Sets the held-out accuracy, and with `tune` first the smoothing and the weights of the classes.
 */
void tg__score_validation(tg_classifier *classifier, const tg__validation_votes *validation,
                          bool tune);

#endif
