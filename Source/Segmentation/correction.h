/* The scan as the refined method sees it: with what the scanner added taken out, and its edges
 * surveyed again. A scan that needs none of this is used as it is. */
#ifndef TG_SEGMENTATION_CORRECTION_H
#define TG_SEGMENTATION_CORRECTION_H

#include "Segmentation/cone.h"
#include "Segmentation/hardening.h"
#include "Segmentation/rings.h"

typedef struct tg__corrected {
    tg_volume *volume;
    tg__scan *scan;
    tg__edge_survey *edges;
} tg__corrected;

typedef struct tg__correction {
    const tg__scan *scan; /* the corrected one, or the original */
    const tg__edge_survey *edges;
    const tg__scan *with_hardening; /* the stage that hardening and rings were taken from */
    bool is_embedded; /* in something denser than air, as bone is; no model of the beam then fits */
    bool was_hardened;
    tg__rings *rings; /* NULL if there were none */
    tg__hardening hardening;
    tg__cone *cone;           /* NULL if no cone-beam artefact was taken out */
    tg__edge_survey *inserts; /* the edge of a denser material, or NULL */
    tg__mask *streaked;       /* where its streaks outweighed the material; NULL for nowhere */
    /* Once the inserts are painted over: the scan that still shows them, and their voxels. */
    const tg__scan *with_inserts;
    tg__mask *insert_mask;
    bool leaves_out_inserts;

    /* Its stages, each made from the one before. Those that were not needed are empty. */
    tg__corrected without_cone, flattened, painted;
} tg__correction;

/* Borrows its arguments. `scan` must still have its overview. */
tg_status tg__correct(tg__correction **out, const tg__scan *scan, const tg__edge_survey *edges,
                      const tg_segment_options *options);

/* Leaves the inserts out of the material, unless most of them lie in `wanted`. */
tg_status tg__leave_out_inserts(tg__correction *correction, const tg__mask *wanted,
                                const tg_segment_options *options);

/* The corrected scan, with the inserts in it unless they are left out. */
static inline const tg__scan *tg__corrected_scan(const tg__correction *c)
{
    return c->with_inserts && !c->leaves_out_inserts ? c->with_inserts : c->scan;
}

void tg__correction_free(tg__correction *correction);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__correction, tg__correction_free)

#endif
