/* Statistical shape models. Documentation/shape-models.md describes the method and the files. */
#ifndef TOMOGAUGE_SHAPE_H
#define TOMOGAUGE_SHAPE_H

#include "tomogauge/io.h"

TG_BEGIN_DECLS

typedef enum tg_shape_features {
    TG_SHAPE_NO_FEATURES,
    TG_SHAPE_CURVATURE,    /* shape index and curvedness */
    TG_SHAPE_FEATURE_FILES /* NAME.txt beside each mesh */
} tg_shape_features;

#define TG_SHAPE_OPTIONS_VERSION 2
typedef struct tg_shape_options {
    unsigned version;
    const tg_read_options *read; /* NULL (default): the defaults */
    int64_t label;               /* 0 (default): all non-zero labels as one object */
    int iterations;              /* at most; default 1200 */
    /* For building only. */
    int landmarks;              /* default 642; spheres take 162, 642, 2562, 10242 or 40962 */
    const char *landmark_path;  /* a mesh of the unit sphere, in their place; default NULL */
    double model_radius_voxels; /* sets the noise; 0 (default): the inputs' resolution does */
    tg_shape_features features; /* default none */
    bool features_only;         /* leave position out of the cost; default false */
    bool keep_size;             /* size is part of shape; default false */
    bool skip_unusable;         /* leave such inputs out instead of failing; default false */
    bool paper_files;           /* also write .pts, .fce, .par and .txt; default false */
    /* For tg_shape_parameterize only. */
    bool conformal; /* keep angles and leave areas uncorrected; default false */
    /* From version 2. */
    bool keep_sides;         /* never mirror a shape to match the others; default false */
    const char *groups_path; /* a table of groups and covariates; default NULL */
    const char *points_path; /* points to be carried to every subject; default NULL */
    const char
        *points_on; /* a subject's name, or "mean"; NULL (default): that of the points' file */
} tg_shape_options;

/* The table has the options of building. */
const tg_option_table *tg_shape_option_table(void);
void tg_shape_options_init(tg_shape_options *options);
#define tg_shape_options_init(options)                                                             \
    tg_options_init(options, TG_SHAPE_OPTIONS_VERSION, tg_shape_option_table())

typedef struct tg_shape_summary {
    size_t subjects, repaired, outliers, landmarks, modes_for_95_percent, iterations;
    double first_mode_share;
    double generalisation_before_mm, generalisation_mm; /* leaving one out, with up to 10 modes */
    double worst_coverage_mm;
} tg_shape_summary;

/* Builds a model and writes it to `folder` with its report. `inputs` is a NULL-ended list of
 * meshes, label volumes, .pts files, list files (.txt), or one folder of them. `summary` may be
 * NULL. */
tg_status tg_shape_build(tg_shape_summary *summary, const char *const *inputs, const char *folder,
                         const tg_shape_options *options);

/* The same, with the gist of the results as a few lines of text. Free it with tg_text_free. */
tg_status tg_shape_build_summarised(char **text, const char *const *inputs, const char *folder,
                                    const tg_shape_options *options);

typedef struct tg_shape_map_summary {
    size_t vertices;
    double angle_distortion, area_distortion; /* mean factors; 1 is none */
} tg_shape_map_summary;

/* Maps one shape to the unit sphere. A `path` ending in .pts gets the surface with .fce and .par
 * beside it, one ending in .vtp the surface with the map as arrays, and any other mesh format the
 * sphere itself. */
tg_status tg_shape_parameterize(tg_shape_map_summary *summary, const char *input, const char *path,
                                const tg_shape_options *options);

typedef struct tg_shape_model tg_shape_model;

/* `path` is a model.vtp, or the folder that holds it. */
tg_status tg_shape_model_read(tg_shape_model **out, const char *path);
void tg_shape_model_free(tg_shape_model *model);

size_t tg_shape_model_modes(const tg_shape_model *model);

/* The mean moved by `scores_sd` standard deviations along each of the first `count` modes. */
tg_status tg_shape_sample(tg_mesh **out, const tg_shape_model *model, const double *scores_sd,
                          size_t count);

/* Standard normal scores, the same for the same seed. */
void tg_shape_random_scores(double *scores_sd, size_t count, uint64_t seed);

typedef struct tg_shape_projection {
    size_t modes;
    double *scores_sd;
    tg_mesh *surface; /* the model's landmarks on the shape, in its own frame */
    tg_mesh *rebuilt; /* the closest that those modes come to them, likewise */
    double mahalanobis_distance, scale;
    double mean_distance_mm, largest_distance_mm; /* from the shape's surface to `rebuilt` */
} tg_shape_projection;

/* Finds the model's landmarks on a new shape, in any pose, and scores it on `modes` modes (0: as
 * many as hold 95% of the variance). With a `folder`, also writes the result and a report there. */
tg_status tg_shape_project(tg_shape_projection **out, const tg_shape_model *model,
                           const char *input, size_t modes, const char *folder,
                           const tg_shape_options *options);
void tg_shape_projection_free(tg_shape_projection *projection);

TG_END_DECLS
#endif
