/* One member of a population, made ready for correspondence. */
#ifndef TG_SHAPE_SUBJECT_H
#define TG_SHAPE_SUBJECT_H

#include "Shape/repair.h"
#include "Shape/sphere_map.h"
#include "tomogauge/metrics.h"

typedef struct tg__shape {
    tg_mesh *mesh;   /* the landmarks lie on it */
    tg_mesh *guide;  /* the same, smoothed, which gives steadier slopes */
    tg__vec *sphere; /* with the next: NULL unless it was mapped to the sphere */
    uint32_t (*neighbours)[3];
    float *features; /* feature_count for each vertex */
    size_t feature_count;
    double voxel_mm;    /* or what stands for it in a mesh */
    char **identifiers; /* of the patient, as in tg_volume */
    tg__repairs repairs;
    tg__distortion distortion;
    bool is_mirrored; /* x is negated in all of it */
    bool kept_given_map, refused_given_map;
} tg__shape;

/* What a subject is made from. The arrays are optional, and go with the vertices of a mesh. */
typedef struct tg__shape_source {
    tg_object object;
    double voxel_mm; /* once the labels have become a mesh; else 0 */
    char **identifiers;
    tg__vec *sphere; /* used if it is one-to-one and the mesh needs no repair */
    float *features;
    size_t feature_count;
} tg__shape_source;

void tg__shape_source_clear(tg__shape_source *source);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__shape_source, tg__shape_source_clear)

/* Replaces labels by the surface of `label`, or with 0 of all. */
tg_status tg__shape_source_to_surface(tg__shape_source *source, int64_t label);

static inline tg_transform tg__mirror(void)
{
    return tg__scaling(tg__vec_of(-1, 1, 1));
}

void tg__shape_source_mirror(tg__shape_source *source);

/* From a source that is a surface: repairs it under `policy`, as tg__repair does, and evens it out.
 * `out` starts as zeros, and is to be cleared also on failure. */
tg_status tg__shape_prepare(tg__shape *out, const tg__shape_source *source,
                            const tg__repair_policy *policy);

/* Then maps a sphere; `even` keeps areas as well as angles. */
tg_status tg__shape_map(tg__shape *subject, const tg__shape_source *source, bool even);
void tg__shape_clear(tg__shape *subject);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__shape, tg__shape_clear)

/* Replaces the features with the shape index and the logarithmic curvedness. */
tg_status tg__shape_add_curvature(tg__shape *subject);

/* Koenderink's shape index (cup -1, cap 1) and curvedness (1/mm) at each vertex. */
tg_status tg__curvature(float (*out)[2], const tg_mesh *mesh, int smoothing_rounds);

#endif
