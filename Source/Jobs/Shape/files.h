/* The files of shape models: model.vtp, and those of Heimann's ITK classes (.pts, .fce, .par,
 * feature .txt and the list file). */
#ifndef TG_JOBS_SHAPE_FILES_H
#define TG_JOBS_SHAPE_FILES_H

#include "IO/files.h"
#include "Shape/model.h"
#include "Shape/subject.h"

tg_status tg__shape_model_write(const tg_shape_model *model, const char *staged);

/* `given`, checked, or the defaults if it is NULL. */
tg_status tg__shape_options(tg_shape_options *out, const tg_shape_options *given);

/* The paths of the shapes: list files, and a folder given alone, are replaced by what they hold. */
tg_status tg__shape_paths(GPtrArray **out, const char *const *inputs);

/* A mesh, a label volume, or a .pts file with its companions. */
tg_status tg__shape_source_read(tg__shape_source *out, const char *path,
                                const tg_shape_options *options);

/* The same as a surface; the message of a failure names `path`. */
tg_status tg__shape_surface_read(tg__shape_source *out, const char *path,
                                 const tg_shape_options *options);

/* Repairs it, maps it to the sphere, and adds the curvature if the options ask. */
tg_status tg__sphere_of_source(tg__shape *out, const tg__shape_source *source,
                               const tg_shape_options *options, bool even);

/* The base name of a subject's file, less what its own tags say of the patient. */
char *tg__shape_file_name(const tg__shape *subject, const char *path);

/* Tells the user what was changed. */
void tg__shape_notices(const tg__shape *subject, const char *path);

/* Writes NAME.pts and NAME.fce, and NAME.par and NAME.txt where the subject has them. */
tg_status tg__paper_files_write(const tg__shape *subject, const char *staged_pts);

/* One point a line. */
tg_status tg__point_lines_write(float (*points)[3], size_t count, const char *staged);

#endif
