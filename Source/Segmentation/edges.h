/* The boundary between two materials, measured at some tens of thousands of probes. */
#ifndef TG_SEGMENTATION_EDGES_H
#define TG_SEGMENTATION_EDGES_H

#include "Geometry/cloud.h"
#include "Segmentation/scan.h"

/* A first idea of a boundary: a grey level, and typical values to either side. */
typedef struct tg__boundary {
    double level, low, high;
} tg__boundary;

typedef struct tg__edge_survey {
    tg__cloud *cloud;      /* sub-voxel points; normals point to the darker side */
    double low, high;      /* the typical grey values to either side */
    double blur_voxels[3]; /* the scan's own sigma, the voxel's width included */
    tg__noise noise;
    double denoise_voxels[3]; /* the smoothing that the refined method uses */
    tg_volume *levels;   /* the grey value of the edge, on a grid that is coarse along y and z */
    int64_t cell_voxels; /* node n along those lies at voxel n * cell_voxels */
} tg__edge_survey;

/* Boundaries that the scan may hold, likeliest first, as a GArray of tg__boundary. */
tg_status tg__list_boundaries(GArray **out, const tg__scan *scan,
                              const tg_segment_options *options);

/* The cloud is empty if the scan has no such edge. A survey that is not `thorough` serves for
 * the typical values only. */
tg_status tg__survey_edges(tg__edge_survey **out, const tg__scan *scan, tg__boundary boundary,
                           bool thorough);
void tg__edge_survey_free(tg__edge_survey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__edge_survey, tg__edge_survey_free)

/* Places to probe: where the overview crosses `level`. Points and normals are in voxel indices. */
tg_status tg__place_probes(tg__cloud **out, const tg__scan *scan, double level, size_t most);

#endif
