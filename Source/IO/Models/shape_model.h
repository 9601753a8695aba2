/* model.vtp: a shape model as VTK XML. Documentation/shape-models.md gives the arrays. */
#ifndef TG_IO_MODELS_SHAPE_MODEL_H
#define TG_IO_MODELS_SHAPE_MODEL_H

#include "Geometry/mesh.h"

typedef struct tg__stored_shape_model {
    tg_mesh *mean;
    float (*sphere)[3]; /* each landmark on the unit sphere; NULL for a template's */
    size_t mode_count;
    double *modes; /* unit rows, three numbers a landmark */
    double *variances_mm2;
    size_t subjects;
    double voxel_mm;
    bool scaled;
} tg__stored_shape_model;

tg_status tg__shape_model_file_write(const tg__stored_shape_model *model, const char *staged);

/* `out` starts as zeros, and is to be cleared also on failure. Messages name the file. */
tg_status tg__shape_model_file_read(tg__stored_shape_model *out, const char *path);
void tg__stored_shape_model_clear(tg__stored_shape_model *model);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__stored_shape_model, tg__stored_shape_model_clear)

/* The error for a model whose `part` is not as it should be. */
tg_status tg__shape_model_is_damaged(const char *part);

#endif
