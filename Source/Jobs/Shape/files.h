/* The files of shape models: model.vtp, and those of Heimann's ITK classes (.pts, .fce, .par,
 * feature .txt and the list file). */
#ifndef TG_STUDIES_SHAPE_FILES_H
#define TG_STUDIES_SHAPE_FILES_H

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

/* The second half of tg__specimen_read. */
tg_status tg__specimen_of_source(tg__specimen *out, tg__shape_source *source, const char *path,
                                 const tg_shape_options *options, bool for_model);

/* Reads and prepares a shape; the message of a failure names `path`. A model takes a .par file's
 * map, or else an even one; otherwise the map is always new, and as the options say. */
tg_status tg__specimen_read(tg__specimen *out, const char *path, const tg_shape_options *options,
                            bool for_model);

/* The base name of a subject's file, less what its own tags say of the patient. */
char *tg__specimen_file_name(const tg__specimen *subject, const char *path);

/* Tells the user what was changed. */
void tg__specimen_notices(const tg__specimen *subject, const char *path);

/* What was repaired, in words; empty if nothing was. */
char *tg__repairs_text(const tg__repairs *repairs);

/* Writes NAME.pts and NAME.fce, and NAME.par and NAME.txt where the subject has them. */
tg_status tg__paper_files_write(const tg__specimen *subject, const char *staged_pts);

/* One point a line. */
tg_status tg__point_lines_write(float (*points)[3], size_t count, const char *staged);

/* Longitude (theta, -180 to 180) or the angle from the pole (phi, 0 to 180), in degrees. */
float tg__sphere_angle(tg__vec direction, bool longitude);

#endif
