/* A body and its organs from a few points on the skin and a database of other subjects.
 * Documentation/reconstruct.md describes the methods and the files. */
#ifndef TOMOGAUGE_RECONSTRUCT_H
#define TOMOGAUGE_RECONSTRUCT_H

#include "tomogauge/io.h"

TG_BEGIN_DECLS

typedef struct tg_database tg_database;

#define TG_DATABASE_OPTIONS_VERSION 1
typedef struct tg_database_options {
    unsigned version;
    const int64_t *organs; /* their labels; there may be none */
    size_t organ_count;
    int vertices;                 /* about how many the outer surface gets; default 2500 */
    const char *groups_path;      /* a CSV table with `name` and `group`; default none */
    const char *landmarks_folder; /* a file of named points for each subject; default none */
    const tg_read_options *read;
} tg_database_options;

void tg_database_options_init(tg_database_options *options);

/* A subject is a label volume, or a folder with the meshes `outer` and `organ-<label>`; with no
 * organs, also one mesh. */
tg_status tg_database_build(tg_database **out, const char *const *subjects, size_t count,
                            const tg_database_options *options);
tg_status tg_database_write(const tg_database *database, const char *folder);
tg_status tg_database_read(tg_database **out, const char *folder);
void tg_database_free(tg_database *database);

size_t tg_database_subject_count(const tg_database *database);

/* The mean distance between the subjects' surfaces and the template as it fits them. */
double tg_database_residual_mm(const tg_database *database);

enum {
    TG_RECONSTRUCT_METHOD_COUNT = 14
};

/* "posterior", then the paper's methods; NULL-ended. */
const char *const *tg_reconstruct_methods(void);

#define TG_RECONSTRUCT_OPTIONS_VERSION 1
typedef struct tg_reconstruct_options {
    unsigned version;
    const char *method; /* default "posterior" */
    const char *group;  /* learn from this group alone; default NULL, everyone */
    double alpha;       /* the landmarks' weight in the paper's methods; default 0.5 */
    double noise_mm;    /* the digitiser's standard deviation; default 1 */
    /* The body rests on the plane normal . x = level, whose normal points into the bed. */
    double bed_normal[3]; /* default 0, 1, 0: a patient on their back */
    double bed_level_mm;  /* default NaN: unknown */
    uint64_t seed;        /* draws the model for 7A, 9A, F3, F7 and F12; default 0 */
} tg_reconstruct_options;

void tg_reconstruct_options_init(tg_reconstruct_options *options);

typedef struct tg_fitted_surface {
    int64_t label; /* 0 for the outer surface */
    tg_mesh *mesh;
    float *sd_mm;      /* of each vertex, along the normal; NULL unless the method is "posterior" */
    double mean_sd_mm; /* likewise NaN */
} tg_fitted_surface;

/* Everything is in the points' frame. */
typedef struct tg_reconstruction {
    const char *method;
    size_t surface_count;
    tg_fitted_surface *surfaces; /* the outer surface first */
    size_t point_count, landmark_count;
    float (*points_mm)[3]; /* those that were used */
    float *misses_mm;      /* how far each lies outside the outer surface */
    double mean_miss_mm;
    double next_point_mm[3]; /* where to digitise next; NaN unless the method is "posterior" */
    double next_point_gain;  /* the share of the variance that it would remove */
    /* Of each point that was used, in the order given. A point without a name has its number. */
    char **point_names;
    /* How far it lies outside the skin that the other points give, in millimetres and in standard
     * deviations; NaN unless the method is "posterior". */
    float *left_out_mm, *left_out_sd;
    size_t doubtful_point; /* one that lies too far for chance, or SIZE_MAX */
} tg_reconstruction;

/* Points named as the database's landmarks are taken for them; two or more give the pose. */
tg_status tg_reconstruct(tg_reconstruction **out, const tg_database *database,
                         const tg_points *points, const tg_reconstruct_options *options);
tg_status tg_reconstruction_write(const tg_reconstruction *reconstruction, const char *folder);
void tg_reconstruction_free(tg_reconstruction *reconstruction);

#define TG_RECONSTRUCT_STUDY_OPTIONS_VERSION 1
typedef struct tg_reconstruct_study_options {
    unsigned version;
    int models;      /* the most subjects that stand in turn for a random model; default 40 */
    bool point_sets; /* whether to compare the layouts of points too; default true */
    uint64_t seed;   /* for the digitiser's noise, tilt and offset; default 0 */
} tg_reconstruct_study_options;

void tg_reconstruct_study_options_init(tg_reconstruct_study_options *options);

/* Mean errors in the order of tg_reconstruct_methods; NaN for a method that could not run. */
typedef struct tg_reconstruct_scores {
    double outer_mm[TG_RECONSTRUCT_METHOD_COUNT], inner_mm[TG_RECONSTRUCT_METHOD_COUNT];
    double outer_coverage, inner_coverage; /* of the posterior's 95% intervals */
} tg_reconstruct_scores;

/* Reconstructs each subject from the others, and writes the results into `folder`. */
tg_status tg_reconstruct_study(tg_reconstruct_scores *out, const tg_database *database,
                               const char *folder, const tg_reconstruct_study_options *options);

TG_END_DECLS
#endif
