/* Cracks within the reference's material, and whiskers, supports and films outside it.
 *
 * They are the segmentation's own gaps and spurs of up to four voxels, and the fainter ridges that
 * deblurring found. A crack is a sheet; what is round is a pore, and is not listed here. Assumes
 * that the part lies within the footprint's reach of the reference. */
#ifndef TG_SEGMENTATION_THIN_H
#define TG_SEGMENTATION_THIN_H

#include "Geometry/search.h"
#include "Segmentation/defect.h"
#include "Segmentation/foreign.h"
#include "Segmentation/methods.h"

/* As a GArray of tg__defect, certain and large ones first. `holder` may be NULL. `reference` is the
 * surface that the footprint was made from. */
tg_status tg__find_thin_defects(GArray **out, const tg__segmented *refined, const tg__mask *holder,
                                const tg__footprint *footprint, const tg__search *reference);

#endif
