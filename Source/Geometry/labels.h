/* The labels of a volume, as ascending GArrays of distinct int64_t. */
#ifndef TG_GEOMETRY_LABELS_H
#define TG_GEOMETRY_LABELS_H

#include "Geometry/mask.h"

static inline GArray *tg__labels_new(void)
{
    return g_array_new(false, false, sizeof(int64_t));
}

void tg__labels_merge(GArray *labels, const GArray *more);

/* Adds a volume's non-zero values, and the segments that others cover. Fails if they are not whole
 * numbers or are too many to be labels. */
tg_status tg__labels_add_volume(GArray *labels, const tg_volume *volume);

/* The voxels of a label, with those that other segments cover; with 0, all that are not 0. That is
 * refused if they are several labels and fill the grid, as one of them is then the background. */
tg_status tg__mask_of_number(tg__mask **out, const tg_volume *labels, int64_t number);

/* The same for a number as text, or a segment's name in any case; NULL means 0. `known` says
 * whether the volume has such a label: if not, the mask is empty. */
tg_status tg__mask_of_label(tg__mask **out, bool *known, const tg_volume *labels, const char *word);

/* Segments' numbers by their names, which are folded to one case. */
GHashTable *tg__segment_numbers(const tg_volume *labels);

/* If `labels` has one of those names under another number, its segments take the numbers of their
 * namesakes, and the others numbers that are free. The voxels stay as they are. */
tg_status tg__segments_match(const tg_volume *labels, GHashTable *numbers);

#endif
