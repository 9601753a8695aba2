/* A denser material in or on the one that is measured, such as metal pins in resin. */
#ifndef TG_SEGMENTATION_INSERTS_H
#define TG_SEGMENTATION_INSERTS_H

#include "Segmentation/edges.h"

/* The edge between the material of `edges` and a clearly denser one; NULL if there is none. */
tg_status tg__survey_inserts(tg__edge_survey **out, const tg__scan *scan,
                             const tg__edge_survey *edges);

/* The voxels on the dense side of that edge. */
tg_status tg__insert_mask(tg__mask **out, const tg__scan *scan, const tg__edge_survey *inserts);

/* Where the correction outside the inserts was about as large as the material's contrast, so that
 * its error may pass for material or for a gap. NULL if nowhere. */
tg_status tg__find_streaks(tg__mask **out, const tg__scan *original, const tg__scan *corrected,
                           const tg__edge_survey *edges, const tg__edge_survey *inserts);

/* Within `streaked`, takes from `mask` what is thin, and fills its thin gaps and its cavities. */
tg_status tg__even_out_streaks(tg__mask *mask, const tg__mask *streaked, const tg__mask *inserts);

/* Blur spreads an insert's grey value, and would wrap it in false material. This fills the insert
 * and that margin from the voxels around them, layer by layer. */
tg_status tg__paint_over_inserts(tg_volume *volume, const tg__mask *mask,
                                 const tg__edge_survey *edges, const tg__edge_survey *inserts);

#endif
