/* Overlap and distance between two objects, as they lie. Documentation/metrics.md defines them. */
#ifndef TOMOGAUGE_METRICS_H
#define TOMOGAUGE_METRICS_H

#include "tomogauge/io.h"

TG_BEGIN_DECLS

typedef struct tg_voxel_metrics {
    int64_t true_positives, false_positives, false_negatives, true_negatives; /* or -1 */
    double dice, jaccard, sensitivity, specificity, precision, volume_similarity;
    double foreground_share; /* of the reference, in the grid less padding */
    const char *undefined;   /* static text: why some of these are NaN; NULL if none is */
} tg_voxel_metrics;

typedef struct tg_surface_metrics {
    double mean_distance_mm, rmse_mm, chamfer_mm2, hausdorff_mm, hausdorff95_mm;
    double hausdorff_percentile_mm; /* at the options' percentile */
    /* Of the test surface; positive is excess material. */
    double signed_mean_mm, signed_sd_mm;
    double signed_percentiles_mm[7];                   /* minimum, 1, 5, 50, 95, 99, maximum */
    double test_to_reference_mm, reference_to_test_mm; /* the directed means */
    /* Shares of the area within the tolerance; NaN without one. */
    double test_within_tolerance, reference_within_tolerance, surface_dice;
    double test_area_mm2, reference_area_mm2; /* the measured area */
    const char *undefined; /* static text: why the distances are NaN; NULL if they are not */
} tg_surface_metrics;

/* The mean distance over both surfaces, pooled by area. */
double tg_assd_mm(const tg_surface_metrics *metrics);

/* What the distances run between. */
typedef enum tg_convention {
    TG_CONVENTION_SURFACE, /* points and triangles, weighted by area */
    TG_CONVENTION_MONAI    /* the centres of border voxels, each alike; the areas are NaN */
} tg_convention;

/* "surface" or "monai"; NULL past the last. The text is that name and a few words on it. */
const char *tg_convention_name(tg_convention convention);
const char *tg_convention_text(tg_convention convention);

#define TG_METRICS_OPTIONS_VERSION 2
typedef struct tg_metrics_options {
    unsigned version;
    int64_t label;       /* 0 (default): all non-zero labels as one object */
    double tolerance_mm; /* NaN (default): none */
    double percentile;   /* for hausdorff_percentile_mm; default 99 */
    /* Version 2. */
    tg_convention convention;
    /* The rest are for tg_score_objects. NULL (default), or in place of `label` a NULL-ended list
     * of labels or segments' names, in which "1,2" merges two. */
    const char *const *label_sets;
    bool every_label; /* also each label by itself */
    bool lesions;
} tg_metrics_options;

const tg_option_table *tg_metrics_option_table(void);
void tg_metrics_options_init(tg_metrics_options *options);
#define tg_metrics_options_init(options)                                                           \
    tg_options_init(options, TG_METRICS_OPTIONS_VERSION, tg_metrics_option_table())

/* An object given as a label volume or as a mesh: exactly one is set. */
typedef struct tg_object {
    tg_volume *labels;
    tg_mesh *mesh;
} tg_object;

tg_status tg_object_read(tg_object *out, const char *path, const tg_read_options *options);
/* Both at once. The options' mesh unit applies to the reference alone. */
tg_status tg_object_read_pair(tg_object *reference, tg_object *test, const char *reference_path,
                              const char *test_path, const tg_read_options *options);
void tg_object_clear(tg_object *object);

typedef struct tg_metrics {
    tg_voxel_metrics voxel;
    tg_surface_metrics surface;
} tg_metrics;

tg_status tg_measure(tg_metrics *out, const tg_object *reference, const tg_object *test,
                     const tg_metrics_options *options);

typedef enum tg_lesion_kind {
    TG_LESION_FOUND,  /* of the reference, and the test object shares a voxel with it */
    TG_LESION_MISSED, /* of the reference, and it does not */
    TG_LESION_FALSE   /* of the test object, and meets none of the reference */
} tg_lesion_kind;

typedef struct tg_lesion {
    tg_lesion_kind kind;
    double centre_mm[3], volume_ml;
    double dice; /* against the test lesions that meet it */
} tg_lesion;

typedef struct tg_lesion_scores {
    size_t count, counts[3]; /* in all, and by kind */
    double f1, dice;         /* the mean Dice, in which missed and false lesions have 0 */
    tg_lesion *each;
} tg_lesion_scores;

/* Only the library allocates one, so it may grow. */
typedef struct tg_score {
    char *name; /* of its labels: "all", "1+2", "femur" */
    tg_convention convention;
    tg_metrics metrics;
    double assd_mm;
    double reference_volume_ml, test_volume_ml; /* NaN for an open mesh */
    tg_lesion_scores *lesions;                  /* NULL unless asked for */
} tg_score;

typedef struct tg_scores tg_scores;

/* All that `metrics` prints. A label that neither object has is an error. */
tg_status tg_score_objects(tg_scores **out, const tg_object *reference, const tg_object *test,
                           const tg_metrics_options *options);
void tg_scores_free(tg_scores *scores);

/* Borrowed; NULL past the last. If there are several sets of labels, the first score is of all of
 * them together, and each set's follows. */
const tg_score *tg_scores_at(const tg_scores *scores, size_t index);

/* The first score, with the others under "labels". Free it with tg_text_free. */
char *tg_scores_json(const tg_scores *scores);

/* Every label that either object has, ascending; free the list with tg_labels_free. */
tg_status tg_labels_list(int64_t **out, size_t *count, const tg_object *reference,
                         const tg_object *test);
void tg_labels_free(int64_t *labels);

/* The object {"voxel": ..., "surface": ...} for metrics[0], with "labels": {"<label>": ...} for
 * the `label_count` that follow it. Free it with tg_text_free. */
char *tg_metrics_json(const tg_metrics *metrics, const int64_t *labels, size_t label_count);

TG_END_DECLS
#endif
