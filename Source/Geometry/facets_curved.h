/* Curved regions of facets: whole smooth pieces of the mesh (facets_pieces.c), or else what grows
 * from seeds of a few facets (facets_seeds.c). */
#ifndef TG_GEOMETRY_FACETS_CURVED_H
#define TG_GEOMETRY_FACETS_CURVED_H

#include "Geometry/facets.h"

enum {
    TG__LEAST_FIT_POINTS = 12, /* twice a cone's parameters */
    TG__MOST_FIT_POINTS = 200,
    TG__MOST_TRIANGLES_IN_STRIP = 64,
    /* Trials that come to nothing are what an organic part costs. Each region earns more. */
    TG__MOST_BARREN_TRIALS = 100,
    TG__TRIALS_PER_REGION = 20
};

/* A facet's normal is within half a sharp edge's angle of the surface's at its vertices. */
#define TG__FACET_COSINE 0.927

/* Simplest first. */
static const tg_fit_kind TG__CURVED_KINDS[] = {TG_FIT_CYLINDER, TG_FIT_CONE, TG_FIT_SPHERE};

typedef struct tg__region {
    tg__primitive shape;
    double sense; /* 1 if the shape's normals point out of the material, else -1 */
    double least_cosine, area_mm2;
    GArray *facets;
} tg__region;

typedef struct tg__grower {
    tg__facets *facets;
    const tg_mesh *mesh;
    double tolerance_mm;
    uint32_t *facet_marks, *vertex_marks, mark;
    bool *is_tried;
    GArray *points;
    uint32_t vertex_mark;
} tg__grower;

/* In no region, and not marked in this trial. */
static inline bool tg__facet_is_free(const tg__grower *g, uint32_t facet)
{
    return facet != TG__NO_FACE && g->facets->each[facet].region == facet &&
           g->facet_marks[facet] != g->mark;
}

/* The points of a trial, each once. A vertex is given as the side that starts at it. */
void tg__grower_forget_points(tg__grower *g);
void tg__grower_add_vertex(tg__grower *g, size_t side);

bool tg__is_apex(const tg__grower *g, const tg__primitive *shape, tg__vec at);

/* From a sample: these lists are short and many, which tg__quantile is not made for. */
double tg__rough_quantile(const float *values, size_t count, double share);

/* From facets' cosines to the shape, the cosine below which one is a flat. */
double tg__flat_cosine(const float *cosines, size_t count);

/* The cosine of a facet's widest angle to the shape; -1 if a vertex is outside it, or deeper within
 * than a chord at that angle reaches. */
double tg__chord_cosine(const tg__grower *g, const tg__primitive *shape, const tg__facet *facet,
                        double least_cosine, bool *is_at_rim);

/* Makes it one of the facets' curved regions. */
void tg__region_keep(tg__grower *g, const tg__region *r);

/* Tries each smooth piece of the free facets as one face, from edge to edge. */
void tg__try_smooth_pieces(tg__grower *g, uint32_t most_triangles_in_facet);

/* Facets, as keyed items, are tried in order, for as long as enough of them give regions. */
void tg__try_seeds(tg__grower *g, const uint64_t *order, size_t count);

#endif
