/* Detection scores, lesion by lesion.
 *
 * A lesion is a body of voxels joined by faces, edges or corners. One of the reference is found if
 * the test mask shares a voxel with it; one of the test mask that meets none is false. A found
 * lesion's Dice is against the whole of the test lesions that meet it. */
#ifndef TG_METRICS_LESIONS_H
#define TG_METRICS_LESIONS_H

#include "Geometry/mask.h"
#include "tomogauge/metrics.h"

/* Two masks on one grid. One block holds the result and its list: release it with g_free. */
tg_status tg__score_lesions(tg_lesion_scores **out, const tg__mask *reference,
                            const tg__mask *test);

#endif
