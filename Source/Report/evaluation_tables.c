/* Every metric of a method: where it stands in results.json, its name on the page, and its meaning.
 */
#include "Report/evaluation.h"

static const struct metric {
    const char *group, *key, *label, *definition;
} metrics[] = {
    {"surface", "mean_distance_mm", "Mean distance (mm)",
     "The mean of the two directed means; also called the average Hausdorff distance. All "
     "distances are point to triangle and weighted by area."},
    {"surface", "signed_mean_mm", "Signed mean (mm)",
     "The mean deviation of the part's surface. Positive is excess material."},
    {"surface", "signed_sd_mm", "Signed SD (mm)", "The standard deviation of that deviation."},
    {"surface", "rmse_mm", "RMSE (mm)", "The root of the mean of the two directed mean squares."},
    {"surface", "chamfer_mm2", "Chamfer (mm²)", "The sum of the two directed mean squares."},
    {"surface", "hausdorff95_mm", "Hausdorff 95% (mm)",
     "The larger of the two directed 95th percentiles."},
    {"surface", "hausdorff_percentile_mm", "Hausdorff, chosen percentile (mm)",
     "The same at the percentile in the settings."},
    {"surface", "hausdorff_mm", "Hausdorff (mm)", "The greatest distance, either way."},
    {"surface", "test_within_tolerance", "Part within tolerance",
     "The share of the part's measured area within the tolerance of the reference."},
    {"surface", "reference_within_tolerance", "Reference within tolerance",
     "The share of the reference's measured area within the tolerance of the part."},
    {"surface", "surface_dice", "Surface Dice",
     "The area within the tolerance on both surfaces, over both areas."},
    {"voxel", "dice", "Dice", "2 TP / (2 TP + FP + FN), on the scan's grid; the F1 score."},
    {"voxel", "jaccard", "Jaccard", "TP / (TP + FP + FN)."},
    {"voxel", "sensitivity", "Sensitivity", "TP / (TP + FN)."},
    {"voxel", "specificity", "Specificity", "TN / (TN + FP), over the whole grid less padding."},
    {"voxel", "precision", "Precision", "TP / (TP + FP)."},
    {"voxel", "volume_similarity", "Volume similarity", "1 − |FN − FP| / (2 TP + FP + FN)."},
    {"voxel", "true_positives", "True positives", NULL},
    {"voxel", "false_positives", "False positives", NULL},
    {"voxel", "false_negatives", "False negatives", NULL},
    {"voxel", "true_negatives", "True negatives", NULL},
    {"voxel", "foreground_share", "Foreground share",
     "The reference's voxels over the whole grid less padding."},
    {NULL, "level", "Grey level",
     "The grey value at the surface; for the refined method, its typical value."},
    {NULL, "volume_mm3", "Volume (mm³)", NULL},
    {NULL, "area_mm2", "Area (mm²)", NULL},
    {NULL, "foreign_volume_mm3", "Foreign material (mm³)",
     "Bodies detached from the part and away from the reference, and any excess that runs on to "
     "the edge of the field. It is left out of the scores."},
    {NULL, "unmeasured_area_mm2", "Unmeasured (mm²)",
     "Area of the reference that a holder touches or that lies outside the field."}};

static json_t *value_of(json_t *method, const struct metric *metric)
{
    return json_incref(json_object_get(
        metric->group ? json_object_get(method, metric->group) : method, metric->key));
}

tg__table *tg__metrics_by_method(json_t *results)
{
    tg__table *table = tg__table_new("Metric", NULL);
    const char *name;
    json_t *method, *methods = json_object_get(results, "methods");
    json_object_foreach(methods, name, method) tg__table_cells(table, "s", name);
    for (size_t i = 0; i < G_N_ELEMENTS(metrics); i++) {
        tg__table_row(table, "s", metrics[i].label);
        json_object_foreach(methods, name, method)
            tg__table_cells(table, "o", value_of(method, &metrics[i]));
    }
    return table;
}

tg__table *tg__metric_definitions(void)
{
    tg__table *table = tg__table_new("Term", "Definition", NULL);
    tg__table_row(table, "ss", "Verdict",
                  "A pass needs the required share of the area within the tolerance, both ways, "
                  "and no resolvable patch beyond twice "
                  "the tolerance. It must hold at the tolerance less U; a fail must hold at the "
                  "tolerance plus U.");
    tg__table_row(
        table, "ss", "Uncertainty U",
        "The surface's shift under the scan's noise (2 SD) and under a change of level by 5% of "
        "the contrast, with the "
        "pose's error, in quadrature. It does not cover an error in the scanner's voxel size.");
    tg__table_row(table, "ss", "Edge width",
                  "The distance over which an edge rises from 10% to 90%. A patch is resolvable "
                  "from its square up.");
    tg__table_row(table, "ss", "Wall thickness",
                  "The diameter of the largest sphere between two opposed faces.");
    for (size_t i = 0; i < G_N_ELEMENTS(metrics); i++)
        if (metrics[i].definition)
            tg__table_row(table, "ss", metrics[i].label, metrics[i].definition);
    return table;
}

tg_status tg__write_evaluation_tables(tg__output *output, json_t *results)
{
    g_autoptr(tg__table) table = tg__table_new("method", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(metrics); i++)
        tg__table_cells(table, "s", metrics[i].key);
    const char *name;
    json_t *each;
    json_object_foreach(json_object_get(results, "methods"), name, each)
    {
        tg__table_row(table, "s", name);
        for (size_t i = 0; i < G_N_ELEMENTS(metrics); i++)
            tg__table_cells(table, "o", value_of(each, &metrics[i]));
    }
    TG_TRY(tg__table_write(output, "metrics.csv", table));

    g_autoptr(tg__table) patches =
        tg__table_new("peak_mm", "area_mm2", "width_mm", "x_mm", "y_mm", "z_mm", NULL);
    size_t index;
    json_array_foreach(json_object_get(json_object_get(results, "patches"), "worst"), index, each)
    {
        double peak, area, width, x, y, z;
        json_unpack(each, "{sF sF sF s[FFF]}", "peak_mm", &peak, "area_mm2", &area, "width_mm",
                    &width, "place_mm", &x, &y, &z);
        tg__table_row(patches, "ffffff", peak, area, width, x, y, z);
    }
    return tg__table_write(output, "patches.csv", patches);
}
