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
    assert_ok(tg__output_folder(&output, TEST_BUILD_DIR "/studies/phantoms"));
    assert_ok(tg__table_write(output, "metrics.csv", table));
    assert_ok(tg__page_write(output, page, provenance));
    assert_ok(tg__output_commit(output));
    g_print("%s", read_text(TEST_BUILD_DIR "/studies/phantoms/metrics.csv"));
}

RUN_TESTS(cmocka_unit_test(three_geometries_by_every_method))
