/* The phantom paper's study, on simulated scans: three geometries by every method, measured our way
 * and the paper's. The table and the bar charts go to build/studies/phantoms. */
#include "solids.h"

#include "Report/page.h"

static const char *const shapes[] = {"sphere", "aneurysm", "face"};
static const struct {
    const char *name, *options;
} recipes[] = {
    {"ours", ""},
    {"paper's", "--methods otsu,gmm,region-growing --align pca --gmm-sd 3 --binary-surface"}};
static const struct {
    const char *path, *label;
} metrics[] = {{"voxel.dice", "Dice"},
               {"voxel.jaccard", "Jaccard"},
               {"voxel.volume_similarity", "Volume similarity"},
               {"voxel.sensitivity", "Sensitivity"},
               {"voxel.specificity", "Specificity"},
               {"voxel.precision", "Precision"},
               {"surface.chamfer_mm2", "Chamfer (mm²)"},
               {"surface.mean_distance_mm", "Mean distance (mm)"},
               {"surface.rmse_mm", "RMSE (mm)"}};

static void add_bars(json_t *plot, const char *name, json_t *results[], const char *path)
{
    json_t *heights = json_array();
    for (size_t shape = 0; shape < G_N_ELEMENTS(shapes); shape++)
        json_array_append(heights, json_at(results[shape], path));
    tg__plot_add(plot, name, "bars", json_pack("[sss]", shapes[0], shapes[1], shapes[2]), heights);
}

static void add_charts(tg__page *page, json_t *results[2][3])
{
    const char *method;
    json_t *unused, *plot = tg__plot_new("Foreground voxels", "", "Share of the grid");
    tg__page_section(page, "By geometry");
    add_bars(plot, "reference", results[0], "methods.refined.voxel.foreground_share");
    tg__page_widget(page, "plot", plot, NULL);
    for (size_t m = 0; m < G_N_ELEMENTS(metrics); m++) {
        plot = tg__plot_new(metrics[m].label, "", metrics[m].label);
        for (size_t r = 0; r < G_N_ELEMENTS(recipes); r++)
            json_object_foreach(json_at(results[r][0], "methods"), method, unused)
                add_bars(plot, text_of("%s, %s", method, recipes[r].name), results[r],
                         text_of("methods.%s.%s", method, metrics[m].path));
        tg__page_widget(page, "plot", plot, NULL);
    }
}

TEST(three_geometries_by_every_method)
{
    json_t *results[2][3], *scores;
    const char *method;
    g_autoptr(tg__table) table = tg__table_new("Geometry", "Choices", "Method", NULL);
    for (size_t m = 0; m < G_N_ELEMENTS(metrics); m++)
        tg__table_cells(table, "s", metrics[m].label);
    for (size_t shape = 0; shape < G_N_ELEMENTS(shapes); shape++) {
        assert_exits(0, "tomogauge phantom %s --width 512 --out p", shapes[shape]);
        for (size_t r = 0; r < G_N_ELEMENTS(recipes); r++) {
            assert_exits(0, "tomogauge evaluate p/dicom --reference p/reference.stl %s --out r",
                         recipes[r].options);
            results[r][shape] = read_json("r/results.json");
            json_object_foreach(json_at(results[r][shape], "methods"), method, scores)
            {
                tg__table_row(table, "sss", shapes[shape], recipes[r].name, method);
                for (size_t m = 0; m < G_N_ELEMENTS(metrics); m++)
                    tg__table_cells(table, "o", json_incref(json_at(scores, metrics[m].path)));
            }
        }
        assert_true(number_at(results[0][shape], "methods.refined.surface.mean_distance_mm") <
                    number_at(results[1][shape], "methods.otsu.surface.mean_distance_mm"));
    }
    g_autoptr(tg__output) output = NULL;
    g_autoptr(tg__page) page =
        tg__page_new("The phantom study", "Simulated scans of 512 × 512 × 427 voxels of 0.09 mm");
    g_autoptr(json_t) provenance = tg__results_new("phantom study");
    tg__page_table(page, table);
    add_charts(page, results);
    assert_ok(tg__output_folder(&output, TEST_BUILD_DIR "/studies/phantoms", "study"));
    assert_ok(tg__table_write(output, "metrics.csv", table));
    assert_ok(tg__page_write(output, page, provenance));
    assert_ok(tg__output_commit(output));
    g_print("%s", read_text(TEST_BUILD_DIR "/studies/phantoms/metrics.csv"));
}

TEST(known_errors_are_read_back)
{
    const char *const phantoms[] = {
        "aneurysm",           "aneurysm --holder --padding", "aneurysm --offset 0.02",
        "face --shading 0.4", "face --offset -0.02",         "face --scale 0.995"};
    g_print(
        "phantom, pose error, Dice, mean distance, signed mean, floor, the part's (um), scale\n");
    for (size_t i = 0; i < G_N_ELEMENTS(phantoms); i++) {
        assert_exits(0, "tomogauge phantom %s --width 512 --seed %zu --out p", phantoms[i], 10 + i);
        assert_exits(0, "tomogauge evaluate p/dicom --reference p/reference.stl --methods refined "
                        "--budget --out r");
        g_autoptr(tg_mesh) reference = NULL;
        assert_ok(tg_mesh_read(&reference, "p/reference.stl", NULL));
        json_t *r = read_json("r/results.json"), *truth = read_json("p/truth.json");
        tg_transform found = transform_at(r, "alignment.reference_to_scan"),
                     pose = transform_at(truth, "reference_to_scan");
        g_print(
            "%s, %.2f, %.4f, %.1f, %+.1f, %+.1f, %+.1f, %.4f\n", phantoms[i],
            1000 * pose_error(&found, &pose, reference), number_at(r, "methods.refined.voxel.dice"),
            1000 * number_at(r, "methods.refined.surface.mean_distance_mm"),
            1000 * number_at(r, "budget.measured.signed_mean_mm"),
            1000 * number_at(r, "budget.floor.signed_mean_mm"),
            1000 * number_at(r, "budget.part.signed_mean_mm"), number_at(r, "alignment.scale.0"));
        if (number_at(truth, "scale") == 1)
            assert_near(number_at(r, "budget.part.signed_mean_mm"), number_at(truth, "offset_mm"),
                        0.002);
    }
}

RUN_TESTS(cmocka_unit_test(three_geometries_by_every_method),
          cmocka_unit_test(known_errors_are_read_back))
