/* Non-rigid registration of surfaces by B-spline free-form deformation (FFD). */
#ifndef TOMOGAUGE_FFD_H
#define TOMOGAUGE_FFD_H

#include "tomogauge/io.h"

TG_BEGIN_DECLS

/* A smooth map of space: it moves what lies inside a surface along with the surface. */
typedef struct tg_ffd tg_ffd;

#define TG_FFD_OPTIONS_VERSION 1
typedef struct tg_ffd_options {
    unsigned version;
    int grid_size;    /* control points along the longest side, 2 to 64; default 16 */
    double stiffness; /* scales the penalty on curvature; default 1 */
} tg_ffd_options;

void tg_ffd_options_init(tg_ffd_options *options);

/* The deformation that takes `moving` onto `fixed`, from where they lie: align them first.
 * Where one has much that the other lacks, that part is left out, and a notice says so. */
tg_status tg_ffd_register(tg_ffd **out, const tg_mesh *moving, const tg_mesh *fixed,
                          const tg_ffd_options *options);

/* Beyond the moving surface's box, a point moves as the nearest point of the box does. */
void tg_ffd_apply(tg_mesh *mesh, const tg_ffd *ffd);
void tg_ffd_free(tg_ffd *ffd);

/* A rigid pose, and then a deformation. All is borrowed. */
typedef struct tg_mapping {
    tg_transform pose;
    const tg_ffd *ffd;    /* may be NULL */
    const tg_mesh *posed; /* with `ffd`: the moving surface that it was found for */
} tg_mapping;

/* As an ITK text transform (.tfm). Like that of tg_transform_write, the file holds the inverse. */
tg_status tg_mapping_write(const tg_mapping *mapping, const char *path);

/* Takes the NULL-ended `paths` of points, meshes and label volumes through it, and writes them
 * under their own names in `folder`. Labels get the grid of `onto_path` if that is a volume, and
 * otherwise their own, moved. */
tg_status tg_mapping_carry_files(const tg_mapping *mapping, const char *const *paths,
                                 const char *folder, const char *onto_path,
                                 const tg_read_options *options);

TG_END_DECLS
#endif
