/* The labels of a volume, as ascending GArrays of distinct int64_t. */
#ifndef TG_GEOMETRY_LABELS_H
#define TG_GEOMETRY_LABELS_H

#include "Geometry/mask.h"

static inline GArray *tg__labels_new(void)
{
    return g_array_new(false, false, sizeof(int64_t));
}

void tg__labels_merge(GArray *labels, const GArray *more);

/* Adds a volume's non-zero values. Fails if they are not whole numbers or are too many to be
 * labels. */
tg_status tg__labels_add_volume(GArray *labels, const tg_volume *volume);

/* The voxels of the label that `word` gives by its number; with NULL or "0", of all that are not 0.
 * `known` says whether the volume has such a label: if not, the mask is empty. */
tg_status tg__mask_of_label(tg__mask **out, bool *known, const tg_volume *labels, const char *word);

#endif
