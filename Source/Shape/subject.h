/* One member of a population, made ready for correspondence. */
#ifndef TG_SHAPE_SUBJECT_H
#define TG_SHAPE_SUBJECT_H

#include "Shape/repair.h"
#include "Shape/sphere_map.h"
#include "tomogauge/metrics.h"

typedef struct tg__specimen {
    tg_mesh *mesh;  /* of genus 0; the landmarks lie on it */
    tg_mesh *guide; /* the same, smoothed, which gives steadier slopes */
    tg__vec *sphere;
    uint32_t (*neighbours)[3];
    float *features; /* feature_count for each vertex */
    size_t feature_count;
    double voxel_mm;    /* or what stands for it in a mesh */
    char **identifiers; /* of the patient, as in tg_volume */
    tg__repairs repairs;
    tg__distortion distortion;
    bool kept_given_map, refused_given_map;
} tg__specimen;

/* What a subject is made from. The arrays are optional, and go with the vertices of a mesh. */
typedef struct tg__shape_source {
    tg_object object;
    tg__vec *sphere; /* used if it is one-to-one and the mesh needs no repair */
    float *features;
    size_t feature_count;
} tg__shape_source;

void tg__shape_source_clear(tg__shape_source *source);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__shape_source, tg__shape_source_clear)

/* `out` starts as zeros, and is to be cleared also on failure. */
tg_status tg__specimen_prepare(tg__specimen *out, const tg__shape_source *source, int64_t label,
                               bool even);
void tg__specimen_clear(tg__specimen *subject);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__specimen, tg__specimen_clear)

/* Replaces the features with the shape index and the logarithmic curvedness. */
tg_status tg__specimen_add_curvature(tg__specimen *subject);

/* Koenderink's shape index (cup -1, cap 1) and curvedness (1/mm) at each vertex. */
tg_status tg__curvature(float (*out)[2], const tg_mesh *mesh, int smoothing_rounds);

/* For each subject, the rotation that takes the sphere of `pattern` to its own, from a search over
 * all poses. `as_given` gets those for the poses as they lie, and `*differ` says whether that is a
 * second answer worth trying: all the subjects lie alike, yet the search turned some. */
tg_status tg__starting_rotations(tg_transform *searched, tg_transform *as_given, bool *differ,
                                 const tg__specimen *subjects, size_t count,
                                 const tg__specimen *pattern);

/* The subject of the most usual proportions. */
tg_status tg__typical_subject(size_t *index, const tg__specimen *subjects, size_t count);

#endif
