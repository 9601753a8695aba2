/* Reading and writing for the rest of the library. Writers here take a path from
 * tg__output_path and write straight to it, in the format that its extension names. */
#ifndef TG_IO_FILES_H
#define TG_IO_FILES_H

#include "Geometry/mask.h"
#include "Geometry/mesh.h"
#include "IO/output.h"
#include "tomogauge/io.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg_points, tg_points_free)

/* Any mesh, as tg_mesh_read gives it; or a point cloud, as a mesh with no triangles. */
tg_status tg__surface_scan_read(tg_mesh **out, const char *path, const tg_read_options *options);

/* PLY with no faces, .xyz, .csv, .txt, .asc or .pts. A mesh in another format may also turn out to
 * have no triangles. */
bool tg__path_is_point_cloud(const char *path);

/* Vertices are floats, so the two readers refuse a mesh that lies too far from the origin for its
 * size. This one gives positions less `origin_mm`. If that is TG__ANY_ORIGIN, it becomes zero or,
 * for such a mesh, a point beside it. */
#define TG__ANY_ORIGIN ((tg__vec){{NAN, NAN, NAN}})
tg_status tg__surface_read_about(tg_mesh **out, tg__vec *origin_mm, const char *path,
                                 const tg_read_options *options, bool takes_points);

/* With no repair, so that the file's own faults can be looked for. */
tg_status tg__mesh_read_as_drawn(tg_mesh **out, const char *path, const tg_read_options *options);

tg_status tg__volume_write(const tg_volume *volume, const char *staged);
tg_status tg__mesh_write(const tg_mesh *mesh, const char *staged);
tg_status tg__transform_write(const tg_transform *transform, const char *staged);

/* The control points of a cubic B-spline, x fastest. */
typedef struct tg__spline_grid {
    int size[3];
    tg__vec origin_mm, spacing_mm;
    const float *shifts; /* `stride` floats apart */
    size_t stride;
} tg__spline_grid;

/* The spline and `then`, as they are: the caller gives the inverse that ITK expects. */
tg_status tg__spline_transform_write(const tg__spline_grid *spline, const tg_transform *then,
                                     const char *staged);

/* Slicer markups for a name that ends in .json, and otherwise a table; both in LPS. */
tg_status tg__points_write(const tg_points *points, const char *staged);

/* Numbers that go with a mesh: one tuple for each vertex, or a field of any length. */
typedef struct tg__array {
    const char *name;
    const void *values; /* float, or double where `is_double` */
    size_t tuples;      /* ignored when writing an array that is not a field */
    int components;     /* 0 counts as 1 */
    bool is_field, is_double;
} tg__array;

/* The first array that is not a field becomes the one that viewers show. */
tg_status tg__vtp_write(const tg_mesh *mesh, const tg__array *arrays, size_t array_count,
                        const char *staged);

/* A VTP file as it stands: nothing is welded or turned. Arrays stored as double stay so; all
 * others become float. */
typedef struct tg__vtp {
    tg_mesh *mesh;
    tg__array *arrays;
    size_t array_count;
} tg__vtp;

tg_status tg__vtp_read(tg__vtp **out, const char *path);
void tg__vtp_free(tg__vtp *vtp);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__vtp, tg__vtp_free)

/* NULL if there is none of that name. */
const tg__array *tg__vtp_array(const tg__vtp *vtp, const char *name);

/* XXH128, in hexadecimal. */
typedef struct tg__hash {
    char text[33];
} tg__hash;

tg__hash tg__hash_bytes(const void *bytes, size_t count);
tg_status tg__hash_file(tg__hash *out, const char *path);

/* Of the grid, the voxel type and the voxels, whatever file they came from. */
tg__hash tg__hash_volume(const tg_volume *volume);
tg__hash tg__hash_mask(const tg__mask *mask);

#endif
