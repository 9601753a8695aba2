/* From a classifier and a scan to smoothed probabilities. */
#ifndef TG_CLASSIFICATION_APPLY_H
#define TG_CLASSIFICATION_APPLY_H

#include "Classification/classifier.h"

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg_classification, tg_classification_clear)

/* Fails if the scan's voxels are of quite another size than the classifier knows. */
tg_status tg__context_for(tg__context **out, const tg_classifier *classifier,
                          const tg_volume *scan);

/* Which fold each voxel of a scan is in: cubes of `side`, or with a side of 0 all in `first`. */
typedef struct tg__fold_map {
    int64_t side;
    int first;
} tg__fold_map;

static inline int tg__fold_at(tg__fold_map map, int64_t x, int64_t y, int64_t z)
{
    return map.side
               ? (int)((map.first + x / map.side + y / map.side + 2 * (z / map.side)) % TG__FOLDS)
               : map.first;
}

/* Each class's probability in a box, out of 255, before smoothing. */
typedef struct tg__votes {
    tg__box box;
    uint8_t *shares; /* class after class */
} tg__votes;

/* Fills `votes`, whose shares the caller provides. Threaded. */
tg_status tg__vote(const tg__votes *votes, const tg_classifier *classifier,
                   const tg__context *context, tg__fold_map folds);

/* The voxels that smoothing `box` by so much reads. */
tg__box tg__smoothing_reach(tg__box box, double smoothing_mm, const tg_grid *grid);

/* One class's smoothed votes in `box`. */
tg_status tg__smooth_votes(float *out, const tg__votes *votes, size_t class_index,
                           const tg__box *box, double smoothing_mm, const tg_grid *grid);

/* The place of a label among the classifier's; fails, listing them, if it is not there. */
tg_status tg__class_of_label(size_t *out, const tg_classifier *classifier, int64_t label);

/* The voxels of one value, which may be 0. */
tg_status tg__mask_of_value(tg__mask **out, const tg_volume *labels, int64_t value);

/* Adds `labels` to those marked in `connected`. */
tg_status tg__mark_connected(bool *connected, const tg_classifier *classifier,
                             const int64_t *labels, size_t count);

#define TG__FULL_LEAD 30000

/* By how much the likeliest class of the object leads that of the rest, as TG_INT16 with
 * TG__FULL_LEAD for certainty. A label of 0 takes all non-zero labels as the object. */
tg_status tg__classify_object(tg_volume **out, const tg_classifier *classifier,
                              const tg_volume *scan, int64_t label);

#endif
