/* The specimen's points on the nominal's faces, filtered for fitting.
 *
 * A point belongs to the face under it. Points near a sharp edge are set apart, as blur rounds the
 * edge. The rest are averaged in cubic cells, so that noise does not read as form. Averages are
 * taken of distances from a surface, not of positions, which would shrink a curved face. */
#ifndef TG_INSPECTION_EXTRACTION_H
#define TG_INSPECTION_EXTRACTION_H

#include "Geometry/features.h"
#include "Geometry/search.h"

/* In units of the specimen's resolution. */
#define TG__EDGE_MARGIN 2.0
#define TG__CELL_WIDTH 4.0

/* A measured surface. Uncertainties are at 95%. */
typedef struct tg__measured_points {
    size_t count;
    float (*points)[3], (*normals)[3];
    const float *areas_mm2;        /* 0 where unmeasured */
    const float *uncertainties_mm; /* NaN where a point is not to be trusted */
    const float *systematic_mm;    /* the part that averaging does not reduce */
    const uint32_t *closest;       /* the nominal's triangle */
    tg_transform to_nominal;
    double resolution_mm;
    double level_mm; /* the part of the systematic error that is the same everywhere */
} tg__measured_points;

typedef struct tg__extraction {
    const tg__features *features;
    const tg__search *search; /* of the features' mesh */
    const tg__measured_points *specimen;
    double margin_mm;
    tg_mesh *edges; /* a sliver along each sharp edge */
    tg__search *edge_search;
} tg__extraction;

tg_status tg__extraction_begin(tg__extraction *out, const tg__features *features,
                               const tg__search *search, const tg__measured_points *specimen);
void tg__extraction_clear(tg__extraction *extraction);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__extraction, tg__extraction_clear)

static inline tg__vec tg__extracted_point(const tg__extraction *e, size_t i)
{
    return tg__apply(&e->specimen->to_nominal, tg__load(e->specimen->points[i]));
}

static inline tg__vec tg__extracted_normal(const tg__extraction *e, size_t i)
{
    return tg__apply_to_direction(&e->specimen->to_nominal, tg__load(e->specimen->normals[i]));
}

/* The nominal's triangle under a point, or TG__NO_TRIANGLE if the point is not measured. */
static inline uint32_t tg__extracted_triangle(const tg__extraction *e, size_t i)
{
    return e->specimen->areas_mm2[i] > 0 && !isnan(e->specimen->uncertainties_mm[i])
               ? e->specimen->closest[i]
               : TG__NO_TRIANGLE;
}

/* Each point's distance from the nearest sharp edge; infinite beyond `reach_mm`. */
tg_status tg__edge_distances(float *out, const tg__extraction *extraction, float (*points)[3],
                             size_t count, double reach_mm);

/* A cell's width, raised if need be so that keys do not repeat within `extent_mm`. */
static inline double tg__cell_width(double wanted_mm, double extent_mm)
{
    return MAX(wanted_mm, extent_mm / 1000);
}

/* Ten bits an axis. The odd offset keeps designed faces off the cells' walls. */
static inline uint32_t tg__cell_key(tg__vec at, double width_mm)
{
    uint32_t key = 0;
    for (int axis = 0; axis < 3; axis++)
        key = key << 10 | ((uint32_t)(int64_t)floor(at.at[axis] / width_mm + 0.3183) & 1023);
    return key;
}

/* Whether items that tg__sort_keyed has sorted hold this key. */
bool tg__keys_hold(const uint64_t *items, size_t count, uint32_t key);

#endif
