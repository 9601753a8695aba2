/* The cone-beam artefact, taken out of a reconstructed scan without its raw data or its geometry.
 *
 * Away from the source's plane, a face that is nearly level is smeared along the axis, and casts
 * sheets into the air beside it. The segmented materials give that artefact (shadow_zone.h) for any
 * path of the source. The path is fitted where the scan is clear of edges, the artefact is
 * subtracted, and the materials are segmented again, for a few rounds.
 *
 * What is put back was never measured: it follows from the materials being even. So the artefact's
 * size is kept, for the uncertainty. Assumes a scan on one circle about its third axis. Where the
 * model explains too little, as for a helix, nothing is changed. */
#ifndef TG_SEGMENTATION_CONE_H
#define TG_SEGMENTATION_CONE_H

#include "Segmentation/edges.h"
#include "Segmentation/shadow_zone.h"

typedef struct tg__cone {
    bool smears_faces; /* flat ones lie within its angle of level */
    tg__columns columns;
    tg__source_path path;
    double most_slope;
    int reach;       /* of an edge's blur, in steps */
    float contrast;  /* the first material's */
    float *artefact; /* by columns, as a share of that */
} tg__cone;

/* `out` is NULL if there is no such artefact. `insert` is the edge of a denser material, or NULL.
 * A scan that has neither that nor hardening is tried only if its level faces look faint. */
tg_status tg__fit_cone(tg__cone **out, const tg__scan *scan, const tg__edge_survey *edges,
                       const tg__edge_survey *insert, bool is_hardened);
void tg__cone_free(tg__cone *cone);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__cone, tg__cone_free)

/* A copy of the scan's voxels without it. */
tg_status tg__remove_cone(tg_volume **out, const tg__scan *scan, const tg__cone *cone);

/* `corrected` is `scan` less another artefact, which was modelled for level rays. The cone smeared
 * that one too, so this gives back what was never there. */
tg_status tg__allow_for_cone(tg_volume *corrected, const tg__scan *scan, const tg__cone *cone);

/* Of the rays through the middle of a slice. */
double tg__cone_slope(const tg__cone *cone, int64_t z);

/* The artefact's greatest size just above and below a voxel, as a share of the contrast. */
float tg__cone_size(const tg__cone *cone, const int64_t voxel[3]);

/* The sum of its sizes along the axis around a voxel, in voxels. A level face there moves by some
 * times this for an error of 1 in the level. */
float tg__cone_smear(const tg__cone *cone, const int64_t voxel[3]);

#endif
