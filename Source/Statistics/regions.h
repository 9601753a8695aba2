/* Connected regions of a surface whose vertices behave alike. */
#ifndef TG_STATISTICS_REGIONS_H
#define TG_STATISTICS_REGIONS_H

#include "Geometry/mesh.h"

enum {
    TG__MOST_AUTOMATIC_REGIONS = 24
};

/* Ward's agglomerative clustering, in which only regions that share an edge merge. `features` has
 * `dimensions` numbers a vertex, and is overwritten. With `wanted` 0, merging stops before the
 * first of the last merges that would lose over 2% of the variance. Separate pieces never merge.
 * Regions are numbered from 0, the largest first. */
tg_status tg__cluster_regions(uint32_t *region_of_vertex, size_t *count, const tg_mesh *mesh,
                              const float *areas, float *features, size_t dimensions,
                              size_t wanted);

#endif
