/* Telling the part from whatever else was in the scanner. */
#ifndef TG_SEGMENTATION_FOREIGN_H
#define TG_SEGMENTATION_FOREIGN_H

#include "Geometry/mesh.h"
#include "Segmentation/scan.h"

/* Where the posed reference is, on the scan's grid. */
typedef struct tg__footprint {
    tg__mask *inside; /* NULL for an open reference */
    tg__mask *body;   /* the inside and the surface */
    tg__mask *near;   /* within `reach` voxels of that */
    int slack, reach; /* in voxels: the part's own error, and that with the blur's */
} tg__footprint;

/* `solid` is NULL for an open reference. `samples` are the surface, with vertices a few voxels
 * apart at most. */
tg_status tg__footprint_find(tg__footprint *out, const tg_mesh *solid, const tg_mesh *samples,
                             const tg__scan *scan, double reach_mm);
void tg__footprint_clear(tg__footprint *footprint);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__footprint, tg__footprint_clear)

/* Moves from `mask` to `foreign` the bodies that are detached and away from the reference, and any
 * excess that runs on to the edge of the field. `touched` gets the voxels around such a holder.
 * Either may be NULL for none. With an open reference a holder has no known end, and stays in the
 * mask.
 */
tg_status tg__remove_foreign(tg__mask **foreign, tg__mask **touched, tg__mask *mask,
                             const tg__footprint *reference, const tg__scan *scan);

#endif
