#include "cohorts.h"

#include "IO/files.h"

#include <glib/gstdio.h>

static const char *text_at(json_t *root, const char *path)
{
    return json_string_value(json_at(root, path));
}

static json_t *compare(const char *arguments)
{
    assert_exits(0, "tomogauge compare %s --out out", arguments);
    return read_json("out/results.json");
}

static void write_cohort(void)
{
    if (exists("truth"))
        return;
    write_eggs("truth", 6, 0, 0);
    write_eggs("upper", 6, 2, 0);
    write_eggs("lower", 6, 0, -1.5);
}

static const char *const BOTH = "--reference truth --algorithm upper=upper --algorithm lower=lower";

TEST(planted_errors_are_found_in_their_place_at_any_thread_count)
{
    write_cohort();
    json_t *results = compare(text_of("%s --tolerance 0.2", BOTH));
    assert_string_equal(text_at(results, "ranking.0"), "lower");
    assert_near(number_at(results, "tests.0.p"), 2.0 / 64, 1e-12);
    assert_contains(read_text("out/regions.csv"), ",over,no");
    assert_contains(read_text("out/regions.csv"), ",under,no");
    g_autoptr(tg__vtp) vtp = NULL;
    assert_ok(tg__vtp_read(&vtp, "out/regions.vtp"));
    const float *upper_best = tg__vtp_array(vtp, "best_1_upper")->values;
    const float *upper_error = tg__vtp_array(vtp, "signed_mm_1_upper")->values;
    const float *lower_error = tg__vtp_array(vtp, "signed_mm_2_lower")->values;
    for (size_t v = 0; v < vtp->mesh->vertex_count; v++) {
        float z = vtp->mesh->vertices[v][2];
        if (fabsf(z) < 4)
            continue;
        assert_int_equal(upper_best[v], z < 0);
        assert_near(upper_error[v], z > 0 ? 2 : 0, 0.4);
        assert_near(lower_error[v], z > 0 ? 0 : -1.5, 0.4);
    }
    const char *regions = read_text("out/regions.csv"), *metrics = read_text("out/metrics.csv");
    compare(text_of("%s --tolerance 0.2 --threads 1", BOTH));
    assert_string_equal(read_text("out/regions.csv"), regions);
    assert_string_equal(read_text("out/metrics.csv"), metrics);

    json_t *alone = parse_json(
        assert_exits(0, "tomogauge metrics truth/case-2.nrrd upper/case-2.nrrd --json").out);
    assert_contains(metrics, text_of("case-2,upper,all,measured,mean_distance_mm,%.9g,surface\n",
                                     number_at(alone, "surface.mean_distance_mm")));
}

TEST(missing_and_empty_results_count_against_the_algorithm)
{
    write_cohort();
    write_eggs("patchy", 7, 0, 0);
    g_unlink("patchy/case-1.nrrd");
    write_text("patchy/case-2.nrrd", "");
    g_autoptr(tg_volume) nothing = NULL;
    tg_grid grid = tg_grid_make(4, 4, 4, 1);
    assert_ok(tg_volume_new(&nothing, &grid, TG_UINT8));
    assert_ok(tg_volume_write(nothing, "patchy/case-3.nrrd"));
    g_unlink("patchy/case-4.nrrd");
    write_text("patchy/case-4.stl", "solid none\nendsolid none\n");
    json_t *results =
        compare("--reference truth --algorithm patchy=patchy --algorithm upper=upper --regions 3");
    assert_string_equal(text_at(results, "ranking.0"), "upper");
    assert_near(number_at(results, "algorithms.patchy.failures"), 4, 0);
    assert_string_equal(text_at(results, "failures.0.status"), "missing");
    assert_string_equal(text_at(results, "failures.3.status"), "empty");
    assert_string_equal(text_at(results, "unmatched.0"), "patchy: case-7");
    assert_int_equal(json_array_size(json_at(results, "regions")), 3);
    assert_string_equal(text_at(results, "regions.0.best.0"), "upper");

    results =
        compare("--reference truth --algorithm patchy=patchy --algorithm upper=upper --regions 1 "
                "--exclude case-1 --exclude case-2 --exclude case-3 --exclude case-4");
    /* Two cases show nothing. */
    assert_int_equal(json_array_size(json_at(results, "regions.0.best")), 0);
    assert_near(number_at(results, "regions.0.algorithms.patchy.median_distance_mm"), 0, 1e-4);
    assert_string_equal(text_at(results, "regions.0.algorithms.upper.tendency"), "neither");
    assert_string_equal(text_at(results, "ranking.0"), "upper");
}

static void move_mask(const char *path, double by_mm)
{
    g_autoptr(tg_volume) mask = NULL;
    assert_ok(tg_volume_read(&mask, path, NULL));
    mask->grid.origin_mm[0] += by_mm;
    assert_ok(tg_volume_write(mask, path));
}

TEST(one_far_off_case_is_counted_and_moves_no_region)
{
    write_eggs("nine", 9, 0, 0);
    write_eggs("close", 9, 0, 0);
    write_eggs("swollen", 9, 1, 1);
    move_mask("close/case-1.nrrd", 200);
    json_t *results =
        compare("--reference nine --algorithm close=close --algorithm swollen=swollen");
    assert_near(number_at(results, "algorithms.close.far_off"), 1, 0);
    assert_near(number_at(results, "algorithms.close.best_share"), 1, 0);
    assert_near(number_at(results, "algorithms.swollen.best_share"), 0, 0);
    assert_near(number_at(results, "regions.0.algorithms.close.failures"), 1, 0);
    assert_near(number_at(results, "regions.0.algorithms.close.mean_distance_mm"), 0, 1e-4);
    assert_null(strstr(read_text("out/regions.csv"), ",under,"));
    assert_string_equal(text_at(results, "regions.0.algorithms.swollen.tendency"), "over");
}

TEST(an_algorithm_that_finds_nothing_is_best_nowhere)
{
    write_cohort();
    write_eggs("astray", 6, 0, 0);
    g_mkdir("blank", 0777);
    for (int c = 1; c <= 6; c++) {
        move_mask(text_of("astray/case-%d.nrrd", c), 200);
        write_text(text_of("blank/case-%d.nrrd", c), "");
    }
    json_t *results =
        compare("--reference truth --algorithm blank=blank --algorithm astray=astray");
    assert_near(number_at(results, "algorithms.blank.best_share"), 0, 0);
    assert_near(number_at(results, "algorithms.astray.best_share"), 0, 0);
}

static json_t *summary_row(json_t *results, const char *label, const char *group,
                           const char *metric)
{
    json_t *row, *rows = json_at(results, "summary");
    for (size_t i = 0; (row = json_array_get(rows, i)); i++)
        if (strcmp(text_at(row, "label"), label) == 0 &&
            strcmp(text_at(row, "group"), group) == 0 &&
            strcmp(text_at(row, "metric"), metric) == 0)
            break;
    assert_non_null(row);
    return row;
}

/* A row of 1 mL voxels: `ones` of label 1, a gap, and one of label 2. */
static void write_bar(const char *folder, int number, int ones)
{
    g_autoptr(tg_volume) bar = NULL;
    tg_grid grid = tg_grid_make(12, 2, 2, 10);
    assert_ok(tg_volume_new(&bar, &grid, TG_UINT8));
    memset(bar->voxels, 1, ones);
    ((uint8_t *)bar->voxels)[11] = 2;
    g_mkdir(folder, 0777);
    assert_ok(tg_volume_write(bar, text_of("%s/%d.nrrd", folder, number)));
}

TEST(the_summary_has_each_label_and_group_in_three_forms)
{
    for (int c = 1; c <= 5; c++) {
        write_bar("bars", c, 4);
        if (c < 5)
            write_bar("longer", c, 4 + c);
    }
    write_text("sites.csv", "Case;Age;Site\n1.nrrd;50;A&B\n2;61;A&B\n3;40;c\n4;44;c\n5;70;c\n");
    json_t *results = compare("--reference bars --algorithm u_net=longer --label 1 --label 1,2 "
                              "--groups sites.csv --group-by Site --lesions --no-regions "
                              "--convention monai");
    json_t *bias = summary_row(results, "1", "all", "volume_bias_ml");
    const struct {
        const char *key;
        double value;
    } right[] = {{"cases", 5},    {"failures", 1}, {"n", 4},     {"mean", 2.5},
                 {"median", 2.5}, {"q1", 1.75},    {"q3", 3.25}, {"sd", 1.290994449}};
    for (size_t i = 0; i < G_N_ELEMENTS(right); i++)
        assert_near(number_at(bias, right[i].key), right[i].value, 1e-8);
    assert_between(number_at(bias, "ci_low"), 1.25, 1.75);
    assert_between(number_at(bias, "ci_high"), 3.25, 3.75);
    /* The missing result counts, with a Dice of 0. */
    assert_near(number_at(summary_row(results, "1", "c", "dice"), "mean"),
                (8.0 / 11 + 8.0 / 12) / 3, 1e-9);
    assert_near(number_at(summary_row(results, "1+2", "A&B", "lesions_found"), "mean"), 2, 0);
    assert_contains(read_text("out/summary.csv"), ",monai\n");
    assert_contains(read_text("out/summary.md"), "| A\\&B | u\\_net | 2 | 0 | 0.844 ± 0.063 |");
    assert_contains(read_text("out/summary.tex"), "A\\&B & u\\_net & 2 & 0 & 0.844 $\\pm$ 0.063 &");
    assert_contains(read_text("out/lesions.csv"), "1,u_net,1,found,15,0,0,4,0.888888889\n");
}

TEST(labels_are_taken_alone_merged_or_each)
{
    write_cohort();
    json_t *results = compare(text_of("%s --no-regions --every-label --rank-by dice", BOTH));
    assert_string_equal(text_at(results, "labels.1.ranking.0"), "lower");
    assert_string_equal(text_at(results, "labels.2.ranking.0"), "upper");
    assert_near(number_at(results, "tests.0.p_holm"), 4.0 / 64, 1e-12);
    assert_near(
        number_at(compare(text_of("%s --no-regions --label 2", BOTH)), "algorithms.upper.median"),
        0, 1e-4);
    double merged =
        number_at(compare(text_of("%s --no-regions --label 1,2", BOTH)), "algorithms.upper.median");
    assert_near(number_at(compare(text_of("%s --no-regions", BOTH)), "algorithms.upper.median"),
                merged, 0);
}

TEST(the_consensus_is_what_most_agree_on)
{
    write_cohort();
    json_t *results =
        compare("--reference consensus --algorithm upper=upper --algorithm lower=lower "
                "--algorithm truth=truth --rank-by dice --regions 2 --save-consensus");
    assert_string_equal(text_at(results, "ranking.0"), "truth");
    assert_near(number_at(results, "algorithms.truth.median"), 1, 1e-9);
    run saved =
        assert_exits(0, "tomogauge metrics truth/case-3.nrrd out/consensus/case-3.nrrd --json");
    assert_near(number_at(parse_json(saved.out), "voxel.dice"), 1, 0);
}

TEST(a_manifest_of_corresponding_meshes_is_used_as_it_is)
{
    g_autoptr(GString) manifest = g_string_new("Case;Algorithm;Path\n1;lost;nowhere.ply\n");
    g_mkdir("meshes", 0777);
    for (int c = 1; c <= 5; c++)
        for (int grown = 0; grown < 2; grown++) {
            double radius = 10 + c + grown * (c == 5 ? 3 : 0.5);
            g_autoptr(tg_mesh) sphere = sphere_mesh(tg__vec_of(c, 0, 0), radius, 3);
            assert_ok(tg_mesh_write(sphere, text_of("meshes/%d-%d.ply", c, grown)));
            g_string_append_printf(manifest, "%d;%s;%d-%d.ply\n", c, grown ? "Grown" : "Reference",
                                   c, grown);
        }
    write_text("meshes/list.csv", manifest->str);
    json_t *results = compare("meshes/list.csv --regions 1");
    assert_string_equal(text_at(results, "correspondence"), "given");
    assert_near(number_at(results, "regions.0.area_mm2"), 4 * G_PI * 13 * 13, 15);
    assert_near(number_at(results, "regions.0.algorithms.Grown.signed_mean_mm"), 1, 0.01);
    assert_near(number_at(results, "algorithms.lost.failures"), 5, 0);
    assert_int_equal(json_array_size(json_at(results, "outliers")), 1);
    assert_string_equal(text_at(results, "outliers.0.case"), "5");
}

TEST(a_batch_ranks_its_methods)
{
    assert_exits(0, "tomogauge phantom sphere --width 48 --out part");
    write_text("jobs.csv", "name,scan,reference\ngood,part/dicom,part/reference.stl\n"
                           "broken,nowhere,part/reference.stl\n");
    assert_exits(1, "tomogauge batch jobs.csv --out batch");
    json_t *results = compare("batch"), *job = read_json("batch/good/results.json");
    assert_int_equal(json_array_size(json_at(results, "ranking")), 4);
    double last = 0;
    for (int place = 0; place < 4; place++) {
        const char *method = text_at(results, text_of("ranking.%d", place));
        double distance = number_at(job, text_of("methods.%s.surface.mean_distance_mm", method));
        assert_near(number_at(results, text_of("algorithms.%s.median", method)), distance, 1e-9);
        assert_between(distance, last, INFINITY);
        last = distance;
    }
    assert_string_equal(text_at(results, "failures.0.case"), "broken");
}

TEST(bad_input_is_explained_and_leaves_nothing)
{
    write_cohort();
    write_eggs("damaged", 6, 0, 0);
    write_text("damaged/case-5.nrrd", "NRRD0004\nnonsense");
    write_eggs("twice", 1, 0, 0);
    write_egg("twice/case-1.nii.gz", 1, 0, 0);
    g_mkdir("renamed", 0777);
    write_egg("renamed/other.nrrd", 1, 0, 0);
    write_text("columns.csv", "case,file\n1,a.nrrd\n");
    write_text("alone.csv", "case,algorithm,path\n1,a,upper/case-1.nrrd\n");
    static const struct {
        int status;
        const char *arguments, *message;
    } faults[] = {
        {2, "--reference truth", "--algorithm"},
        {2, "--reference truth --algorithm upper", "NAME=DIR"},
        {2, "--reference truth --algorithm a=upper --algorithm a=lower", "name of its own"},
        {2, "--reference truth --algorithm a=upper --rank-by beauty", "dice"},
        {2, "--reference truth --algorithm a=upper --exclude nobody", "nobody"},
        {2, "--reference truth --algorithm a=upper --tolerance=-1", "--tolerance"},
        {2, "--reference consensus --algorithm a=upper", "two algorithms"},
        {2, "--reference truth --algorithm a=upper --save-consensus", "--reference consensus"},
        {1, "--reference truth --algorithm a=upper --groups columns.csv", "no row gives a group"},
        {1, "--reference truth --algorithm a=upper --label 1 --label 9 --no-regions", "label 9"},
        {1, "--reference truth --algorithm a=nowhere", "nowhere"},
        {1, "--reference truth --algorithm a=damaged --no-regions", "damaged/case-5.nrrd"},
        {1, "--reference truth --algorithm a=twice", "keep one"},
        {1, "--reference truth --algorithm a=renamed", "manifest"},
        {1, "--reference truth --algorithm a=upper --label 9", "--label"},
        {1, "--reference truth --algorithm a=upper --no-regions --rank-by surface_dice",
         "tolerance"},
        {1, "columns.csv", "case, algorithm and path"},
        {1, "alone.csv", "consensus"},
        {1, "truth", "summary.csv"}};
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        run ran =
            assert_exits(faults[i].status, "tomogauge compare %s --out none", faults[i].arguments);
        assert_contains(ran.err, faults[i].message);
        assert_false(exists("none"));
    }
}

RUN_TESTS(cmocka_unit_test(planted_errors_are_found_in_their_place_at_any_thread_count),
          cmocka_unit_test(missing_and_empty_results_count_against_the_algorithm),
          cmocka_unit_test(one_far_off_case_is_counted_and_moves_no_region),
          cmocka_unit_test(an_algorithm_that_finds_nothing_is_best_nowhere),
          cmocka_unit_test(the_summary_has_each_label_and_group_in_three_forms),
          cmocka_unit_test(labels_are_taken_alone_merged_or_each),
          cmocka_unit_test(the_consensus_is_what_most_agree_on),
          cmocka_unit_test(a_manifest_of_corresponding_meshes_is_used_as_it_is),
          cmocka_unit_test(a_batch_ranks_its_methods),
          cmocka_unit_test(bad_input_is_explained_and_leaves_nothing))
