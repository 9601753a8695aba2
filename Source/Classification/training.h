/* Training: a census of the labels, a sample of voxels, the learner, and a held-out trial. */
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
typedef struct tg__census {
    size_t class_count;
    int64_t labels[TG__MOST_CLASSES], voxels[TG__MOST_CLASSES];
    int64_t borders; /* pairs of neighbours with different labels */
    GArray *slices;  /* int64_t: the labelled voxels in every slice of every example */
} tg__census;

tg_status tg__census_add(tg__census *census, const tg_volume *labels,
                         const tg_train_options *options);

/* Which voxels are taken. */
typedef struct tg__lottery {
    const tg__census *census;
    const tg_train_options *options;
    double chances[TG__MOST_CLASSES], trial_chances[TG__MOST_CLASSES];
    double grid_step, tile_chance;
} tg__lottery;

/* For slice sampling, also zeroes the slices that are not taken in the census. */
tg__lottery tg__lottery_of(tg__census *census, const tg_train_options *options);

typedef struct tg__pick {
    int32_t at[3];
    uint8_t class_index, fold;
} tg__pick;

/* Adds the tile's voxels to learn from, and those for the trial. `first_slice` is the place of the
 * example's first slice in the census. */
void tg__draw(GArray *picks, GArray *trial_picks, const tg__lottery *lottery,
              const tg_volume *labels, size_t first_slice, const tg__box *tile, tg__fold_map folds);

/* Votes on held-out voxels, smoothed by each width on offer. */
typedef struct tg__trial_votes {
    size_t count, widths;
    double smoothing_mm[5];
    const uint8_t *classes;
    const float *votes;                  /* for each voxel, for each width, each class */
    double stands_for[TG__MOST_CLASSES]; /* how many voxels one of each class does */
} tg__trial_votes;

/* Sets the held-out accuracy, and with `tune` first the smoothing and the weights of the classes.
 */
void tg__score_trial(tg_classifier *classifier, const tg__trial_votes *trial, bool tune);

#endif
