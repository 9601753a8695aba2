/* Reading and writing volumes, meshes and points. Files appear whole or not at all. */
#ifndef TOMOGAUGE_IO_H
#define TOMOGAUGE_IO_H

#include "tomogauge/mesh.h"
#include "tomogauge/options.h"
#include "tomogauge/volume.h"

TG_BEGIN_DECLS

typedef enum tg_raw_type {
    TG_RAW_UNSTATED,
    TG_RAW_UINT8,
    TG_RAW_INT8,
    TG_RAW_UINT16,
    TG_RAW_INT16,
    TG_RAW_UINT32,
    TG_RAW_INT32,
    TG_RAW_FLOAT32,
    TG_RAW_FLOAT64
} tg_raw_type;

#define TG_READ_OPTIONS_VERSION 2
typedef struct tg_read_options {
    unsigned version;
    double spacing_mm[3]; /* replaces the file's voxel size; 0 (default) keeps it */
    int series;           /* which of several volumes, from 1; 0 (default) expects just one */
    double mesh_unit_mm;  /* millimetres in a mesh's unit; 0 (default): the file's own, or 1 */
    /* Version 2 */
    bool flip[3]; /* mirrors the scan: reverses its columns, rows or slices */
    /* For a file of voxels with no header; a size of 0 (default) expects a header beside it. */
    bool raw_is_big_endian;
    tg_raw_type raw_type;
    int64_t raw_size[3];
    int64_t raw_offset_bytes;
} tg_read_options;

const tg_option_table *tg_read_option_table(void);
void tg_read_options_init(tg_read_options *options);
#define tg_read_options_init(options)                                                              \
    tg_options_init(options, TG_READ_OPTIONS_VERSION, tg_read_option_table())

/* `path` is a file, or a folder of DICOM files or slice images. */
tg_status tg_volume_read(tg_volume **out, const char *path, const tg_read_options *options);
tg_status tg_volume_write(const tg_volume *volume, const char *path);

/* The mesh comes back welded, wound outwards and with at least one triangle. */
tg_status tg_mesh_read(tg_mesh **out, const char *path, const tg_read_options *options);
tg_status tg_mesh_write(const tg_mesh *mesh, const char *path);

/* While a guard lives, no output in this process replaces or deletes a file that was read since
 * the guard was made: the write fails with TG_ERROR_OUTPUT. Calls that both read and write, such as
 * tg_evaluate_files, guard their own inputs without one. */
typedef struct tg_input_guard tg_input_guard;
tg_input_guard *tg_input_guard_new(void);
void tg_input_guard_free(tg_input_guard *guard);

/* Says that `path` will be written, so that reading it fails at once and no work is wasted. */
tg_status tg_input_guard_expect(tg_input_guard *guard, const char *path);

/* Whether the extension names a mesh format. */
bool tg_path_is_mesh(const char *path);

typedef struct tg_points {
    size_t count;
    double (
        *positions_mm)[3]; /* NaN for one that was skipped, which keeps its place in the order */
    char **names;          /* one a point; empty where the file gives none */
} tg_points;

/* Slicer markups (.mrk.json, .fcsv) or CSV. */
tg_status tg_points_read(tg_points **out, const char *path);
void tg_points_free(tg_points *points);

/* ITK text transforms (.tfm). `transform` moves a model; the file holds its inverse, as ITK and
 * 3D Slicer expect. */
tg_status tg_transform_read(tg_transform *out, const char *path);
tg_status tg_transform_write(const tg_transform *transform, const char *path);

/* `pose` moves a mesh as it was read, in millimetres. This moves it as the file at `path` stores
 * it, in the unit that the options (may be NULL) give. */
tg_transform tg_pose_of_file(const tg_transform *pose, const char *path,
                             const tg_read_options *options);

TG_END_DECLS
#endif
