/* Rings, which uneven detector pixels draw about the axis of rotation.
 *
 * In each slice the voxels that are clear of edges are averaged by their distance from the axis.
 * What stands out from the running median of that profile, and from its noise, is subtracted (after
 * Sijbers and Postnov, 2004). Assumes that the axis runs along z, and within the scan.
 *
 * A ring has as much light as dark, so what has a net sum near the axis is left alone. Its height
 * goes as one over the root of the radius. Where a surface crosses the axis, no voxel of the
 * innermost and highest is clear of it, so they remain, and are to be taken as noise. */
#ifndef TG_SEGMENTATION_RINGS_H
#define TG_SEGMENTATION_RINGS_H

#include "Segmentation/axis.h"
#include "Segmentation/edges.h"

typedef struct tg__rings {
    double strength; /* their SD one voxel from the axis, as a share of the contrast */
    tg__axis axis;
    int bins;
    float *radii;   /* of a slice's voxels, in bins */
    float *heights; /* of each slice's bins, in grey values */
} tg__rings;

/* In `volume`, which has the field of `scan`. NULL if they are too faint to matter. */
tg_status tg__find_rings(tg__rings **out, const tg_volume *volume, const tg__scan *scan,
                         const tg__edge_survey *edges);
void tg__rings_free(tg__rings *rings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__rings, tg__rings_free)

/* From the `values` of `box`, as far as it lies in the field of `scan`. */
void tg__subtract_rings(float *values, const tg__box *box, const tg__rings *rings,
                        const tg__scan *scan);

/* From the whole of `volume`. Threaded. */
tg_status tg__remove_rings(tg_volume *volume, const tg__rings *rings, const tg__scan *scan);

/* The SD of what rings of that strength may leave so many voxels from the axis. */
float tg__ring_remnant(double strength, float radius);

#endif
