/* Folds for scribbles. Voxels along one stroke are nearly alike, so a stroke that is part learned
 * and part tested scores far too well: each goes into one fold whole. */
#ifndef TG_CLASSIFICATION_STROKES_H
#define TG_CLASSIFICATION_STROKES_H

#include "Classification/classifier.h"

typedef struct tg__strokes tg__strokes;

/* `loads` has the voxels of each class in each fold so far; a stroke goes where they are fewest. */
tg_status tg__strokes_find(tg__strokes **out, int64_t (*loads)[TG__FOLDS], const tg_volume *labels,
                           const int64_t *classes, size_t class_count);
void tg__strokes_free(tg__strokes *strokes);

/* Of a voxel that has that class. */
int tg__stroke_fold(const tg__strokes *strokes, size_t class_index, const int32_t at[3]);

#endif
