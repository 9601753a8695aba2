/* ITK's simultaneous truth and performance level estimation (STAPLE). */
#ifndef TGW_ITK_STAPLE_H
#define TGW_ITK_STAPLE_H

#include "tomogauge/core.h"

TG_BEGIN_DECLS

/* `votes` holds each rater's `count` voxels of 0 and 1, one rater after another. */
tg_status tgw_staple(float *probabilities, const uint8_t *votes, size_t raters, size_t count,
                     unsigned most_iterations);

TG_END_DECLS
#endif
