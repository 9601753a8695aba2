#include "Metrics/columns.h"

#define SHARE .decimals = 3, .worse = -1
#define DISTANCE .decimals = 3, .worse = 1

static const tg__metric METRICS[TG__METRIC_COUNT] = {
    {"mean_distance_mm", "surface", .title = "Mean distance (mm)", DISTANCE},
    {"hausdorff_mm", "surface", .title = "Hausdorff (mm)", .decimals = 2, .worse = 1},
    {"dice", "voxel", .title = "Dice", SHARE, .zero_if_missing = true},
    {"jaccard", "voxel", .title = "Jaccard", SHARE, .zero_if_missing = true},
    {"sensitivity", "voxel", .title = "Sensitivity", SHARE, .zero_if_missing = true},
    {"specificity", "voxel", .title = "Specificity", .decimals = 4, .worse = -1},
    {"precision", "voxel", .title = "Precision", SHARE},
    {"volume_similarity", "voxel", .title = "Volume similarity", SHARE, .zero_if_missing = true},
    {"hausdorff95_mm", "surface", .title = "HD95 (mm)", .decimals = 2, .worse = 1},
    {"rmse_mm", "surface", .title = "RMS distance (mm)", DISTANCE},
    {"chamfer_mm2", "surface", .title = "Chamfer (mm²)", DISTANCE},
    {"surface_dice", "surface", .title = "Surface Dice", SHARE, .zero_if_missing = true},
    {"signed_mean_mm", "surface", .title = "Signed mean (mm)", .decimals = 3},
    {"signed_sd_mm", "surface", .title = "Signed SD (mm)", .decimals = 3},
    {"test_to_reference_mm", "surface", .title = "Result to reference (mm)", .decimals = 3},
    {"reference_to_test_mm", "surface", .title = "Reference to result (mm)", .decimals = 3},
    {"test_area_mm2", "surface", .title = "Area (mm²)"},
    [TG__REFERENCE_AREA] = {"reference_area_mm2", "surface", .title = "Reference area (mm²)"},
    {"true_positives", "voxel", .title = "True positives (voxels)"},
    {"false_positives", "voxel", .title = "False positives (voxels)"},
    {"false_negatives", "voxel", .title = "False negatives (voxels)"},
    {"assd_mm", "surface", .title = "ASSD (mm)", DISTANCE},
    [TG__REFERENCE_VOLUME] = {"reference_volume_ml", "volume", "reference_ml",
                              .title = "Reference volume (mL)", .decimals = 2},
    {"test_volume_ml", "volume", "test_ml", .title = "Volume (mL)", .decimals = 2},
    {"volume_bias_ml", "volume", .title = "Volume bias (mL)", .decimals = 2},
    {"volume_bias_percent", "volume", .title = "Volume bias (%)", .decimals = 1},
    [TG__FIRST_LESION_METRIC] = {"lesion_f1", "lesions", "f1", "Lesion F1", SHARE,
                                 .zero_if_missing = true},
    {"lesion_dice", "lesions", "dice", "Lesion Dice", SHARE, .zero_if_missing = true},
    {"lesions_found", "lesions", "found", "Lesions found", .decimals = 2},
    {"lesions_missed", "lesions", "missed", "Lesions missed", .decimals = 2},
    {"lesions_false", "lesions", "false", "False lesions", .decimals = 2}};

const tg__metric *tg__metric_at(size_t number)
{
    return &METRICS[number];
}
