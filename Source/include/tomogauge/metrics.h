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

#define TG_METRICS_OPTIONS_VERSION 1
typedef struct tg_metrics_options {
    unsigned version;
    int64_t label;       /* 0 (default): all non-zero labels as one object */
    double tolerance_mm; /* NaN (default): none */
    double percentile;   /* for hausdorff_percentile_mm; default 99 */
} tg_metrics_options;

void tg_metrics_options_init(tg_metrics_options *options);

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

/* Every label that either object has, ascending; free the list with tg_labels_free. */
tg_status tg_labels_list(int64_t **out, size_t *count, const tg_object *reference,
                         const tg_object *test);
void tg_labels_free(int64_t *labels);

/* The object {"voxel": ..., "surface": ...} for metrics[0], with "labels": {"<label>": ...} for
 * the `label_count` that follow it. Free it with tg_text_free. */
char *tg_metrics_json(const tg_metrics *metrics, const int64_t *labels, size_t label_count);

TG_END_DECLS
#endif
