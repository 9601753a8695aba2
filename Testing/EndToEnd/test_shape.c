#include "populations.h"

#include "Geometry/field.h"
#include "IO/files.h"

enum {
    CUBOIDS = 6,
    PEARS = 6
};

static json_t *pear_model(void)
{
    if (!exists("model")) {
        write_pears("pears", PEARS, 3);
        assert_exits(0, "tomogauge shape build pears --landmarks 162 --iterations 72 --paper-files "
                        "--out model");
    }
    return read_json("model/results.json");
}

static tg_mesh *unposed(const char *folder, int index)
{
    tg_mesh *mesh = mesh_at(text_of("%s/surfaces/%d.ply", folder, index));
    tg_transform back = tg__inverse(pose_of(index));
    tg_mesh_transform(mesh, &back);
    return mesh;
}

static double mean_gap(const tg_mesh *a, const tg_mesh *b)
{
    double sum = 0;
    assert_int_equal(a->vertex_count, b->vertex_count);
    for (size_t v = 0; v < a->vertex_count; v++)
        sum += tg__distance(tg__load(a->vertices[v]), tg__load(b->vertices[v]));
    return sum / (double)a->vertex_count;
}

static void assert_pears_correspond(const char *folder)
{
    g_autoptr(tg_mesh) first = unposed(folder, 0);
    for (int i = 1; i < PEARS; i++) {
        g_autoptr(tg_mesh) other = unposed(folder, i);
        assert_between(mean_gap(first, other), 0.1, 5);
    }
}

static size_t landmark_nearest(const tg_mesh *mesh, tg__vec point)
{
    size_t best = 0;
    for (size_t v = 0; v < mesh->vertex_count; v++)
        if (tg__distance(tg__load(mesh->vertices[v]), point) <
            tg__distance(tg__load(mesh->vertices[best]), point))
            best = v;
    return best;
}

TEST(cuboids_vary_in_one_mode_and_keep_their_corners)
{
    write_cuboids("cuboids", CUBOIDS);
    assert_exits(0, "tomogauge shape build cuboids --out boxes");
    json_t *results = read_json("boxes/results.json");
    assert_between(number_at(results, "quality.after.compactness.1"), 0.98, 1);
    assert_true(json_is_true(json_at(results, "converged")));
    g_autoptr(tg_mesh) middle = unposed("boxes", CUBOIDS / 2);
    double mean_share = 0;
    for (int i = 0; i < CUBOIDS; i++) {
        g_autoptr(tg_mesh) mesh = unposed("boxes", i);
        tg__vec halves = cuboid_halves(i, CUBOIDS);
        for (int corner = 0; corner < 8; corner++) {
            tg__vec place = cuboid_halves(CUBOIDS / 2, CUBOIDS);
            for (int axis = 0; axis < 3; axis++)
                place.at[axis] *= corner >> axis & 1 ? 1 : -1;
            const float *p = mesh->vertices[landmark_nearest(middle, place)];
            tg__vec folded = tg__vec_of(fabsf(p[0]), fabsf(p[1]), fabsf(p[2]));
            double share = tg__distance(folded, halves) / (2 * tg__length(halves));
            assert_between(share, 0, 0.07);
            mean_share += share / (8 * CUBOIDS);
        }
    }
    assert_between(mean_share, 0, 0.025);
}

TEST(heads_match_heads_in_any_pose_on_any_threads)
{
    json_t *results = pear_model();
    assert_pears_correspond("model");
    assert_between(number_at(results, "quality.after.generalisation_mm.4"), 0,
                   0.7 * number_at(results, "quality.before.generalisation_mm.4"));
    assert_exits(
        0, "tomogauge shape build pears --landmarks 162 --iterations 72 --threads 1 --out serial");
    assert_exits(0, "cmp model/model.vtp serial/model.vtp");
    assert_contains(read_text("model/scores.csv"), "name,mode_1_sd,");
    assert_contains(assert_exits(0, "wc -l model/particles/3_world.particles").out, "162 ");
}

TEST(the_papers_files_carry_the_correspondence)
{
    double optimised = number_at(pear_model(), "quality.after.total_variance_mm2");
    run ran =
        assert_exits(0, "tomogauge shape build model/paper/list.txt --landmarks "
                        "model/paper/landmarks.pts --model-radius 100 --iterations 12 --out again");
    assert_string_equal(ran.err, "");
    assert_pears_correspond("again");
    json_t *again = read_json("again/results.json");
    assert_near(number_at(again, "quality.before.total_variance_mm2"), optimised, 0.1 * optimised);
    assert_between(number_at(again, "voxel_mm"), 0.17, 0.25);
    assert_between(number_at(again, "iterations"), 1, 12);
}

TEST(features_lower_their_own_cost_and_survive_files)
{
    pear_model();
    assert_exits(0, "tomogauge shape build pears --landmarks 162 --features curvature "
                    "--features-only --iterations 36 --paper-files --out curved");
    assert_pears_correspond("curved");
    assert_contains(read_text("curved/paper/shapes/0.txt"), "DIMENSION=2\n");
    assert_exits(0, "tomogauge shape build curved/paper/shapes --landmarks 162 --features files "
                    "--iterations 36 --out filed");
    assert_pears_correspond("filed");
    write_text("curved/paper/shapes/2.txt", "\xEF\xBB\xBF# two rows\r\n1 2\r\n3 4\r\n");
    run ran =
        assert_exits(1, "tomogauge shape build curved/paper/list.txt --features files --out no");
    assert_contains(ran.err, "2.txt: it has 2 rows");
}

TEST(a_subject_projects_to_its_own_scores_in_any_pose)
{
    pear_model();
    assert_exits(0, "tomogauge shape build pears --iterations 90 --out fine-model");
    g_auto(GStrv) cells = g_strsplit(strstr(read_text("fine-model/scores.csv"), "\n2,"), ",", 4);
    g_autoptr(tg_mesh) mesh = mesh_at("pears/2.ply"),
                       landmarks = mesh_at("fine-model/surfaces/2.ply");
    tg_transform pose = tg__then(tg__scaling(tg__vec_of(1.2, 1.2, 1.2)), pose_of(99));
    tg_mesh_transform(mesh, &pose);
    tg_mesh_transform(landmarks, &pose);
    assert_ok(tg_mesh_write(mesh, "new.stl"));
    assert_exits(0, "tomogauge shape project fine-model/model.vtp new.stl --modes 5 --out scored");
    json_t *results = read_json("scored/results.json");
    assert_near(number_at(results, "scores_sd.0"), g_ascii_strtod(cells[1], NULL), 0.25);
    assert_near(number_at(results, "scores_sd.1"), g_ascii_strtod(cells[2], NULL), 0.25);
    assert_near(number_at(results, "scale"), 1.2, 0.15);
    g_autoptr(tg_mesh) rebuilt = mesh_at("scored/rebuilt.ply");
    assert_between(mean_gap(rebuilt, landmarks), 0, 0.5);
    assert_contains(
        assert_exits(2, "tomogauge shape sample fine-model --scores 1,1,1,1,1,1 --out x.ply").err,
        "5 modes");
}

TEST(labels_are_mapped_and_bad_shapes_are_all_named)
{
    pear_model();
    tg_grid grid = tg_grid_make(80, 50, 30, 1);
    memcpy(grid.origin_mm, (double[]){-40, -20, -12}, sizeof grid.origin_mm);
    g_autoptr(tg_mesh) pear = pear_mesh(20, 3);
    g_autoptr(tg__mask) mask = NULL;
    g_autoptr(tg_volume) labels = NULL;
    assert_ok(tg__voxelise(&mask, pear, &grid));
    assert_ok(tg__mask_to_volume(&labels, mask));
    *(uint8_t *)labels->voxels = 1;
    assert_ok(tg_volume_write(labels, "specked.nii.gz"));
    assert_contains(
        assert_exits(0, "tomogauge shape parameterize specked.nii.gz --out map.vtp").err,
        "1 stray piece");
    assert_exits(0, "tomogauge shape parameterize specked.nii.gz --conformal --out map.pts");
    assert_true(exists("map.par") && exists("map.fce"));
    assert_contains(
        assert_exits(1, "tomogauge shape parameterize specked.nii.gz --label 4 --out x.vtp").err,
        "label 4");

    write_text("private/flat.pts", "0 0 0\n1 0 0\n0 1 0\n");
    write_text("private/flat.fce", "0 1 2\n");
    const char *line =
        "tomogauge shape build private/flat.pts specked.nii.gz missing.stl pears/0.ply "
        "--iterations 0 --out mixed";
    run ran = assert_exits(1, "%s", line);
    assert_contains(ran.err, "flat.pts: it encloses no volume");
    assert_contains(ran.err, "missing.stl");
    assert_false(exists("mixed"));
    assert_exits(0, "%s --skip-unusable", line);
    assert_true(exists("mixed/surfaces/specked.ply"));
    assert_string_equal(
        json_string_value(json_at(read_json("mixed/results.json"), "skipped.1.name")), "flat");
    assert_null(strstr(read_text("mixed/results.json"), "private"));
}

TEST(a_stranger_is_an_outlier_and_twins_have_no_modes)
{
    pear_model();
    write_cuboids("strangers", 2);
    assert_exits(
        0, "tomogauge shape build pears/0.ply pears/1.ply pears/2.ply pears/3.ply pears/4.ply "
           "strangers/0.ply --landmarks 162 --iterations 24 --out odd");
    assert_contains(read_text("odd/subjects.csv"), "\n0-2,yes,");
    assert_contains(read_text("odd/subjects.csv"), "\n0,no,");
    assert_exits(0, "tomogauge shape build pears/0.ply pears/0.ply --landmarks 162 --out twins");
    assert_exits(0, "tomogauge shape sample twins --random --out twin.stl");
}

TEST(format_1_opens_and_other_files_are_refused)
{
    const char *sample = TEST_SOURCE_DIR "/Data/shape-model-format-1.vtp";
    tg_shape_model *model;
    g_autoptr(tg_mesh) mean = NULL, stretched = NULL;
    assert_ok(tg_shape_model_read(&model, sample));
    assert_int_equal(tg_shape_model_modes(model), 2);
    assert_ok(tg_shape_sample(&mean, model, NULL, 0));
    assert_ok(tg_shape_sample(&stretched, model, (double[]){1}, 1));
    tg_shape_model_free(model);
    assert_near(mean_gap(mean, stretched), 1.713, 0.001);

    g_autoptr(tg__vtp) file = NULL;
    assert_ok(tg__vtp_read(&file, sample));
    ((float *)tg__vtp_array(file, "mode_002")->values)[0] = 50;
    assert_ok(tg__vtp_write(file->mesh, file->arrays, file->array_count, "damaged.vtp"));
    assert_fails(tg_shape_model_read(&model, "damaged.vtp"), TG_ERROR_INPUT, "damaged (mode_002)");
    *(double *)tg__vtp_array(file, "tomogauge_shape_model_format")->values = 3;
    assert_ok(tg__vtp_write(file->mesh, file->arrays, file->array_count, "newer.vtp"));
    assert_fails(tg_shape_model_read(&model, "newer.vtp"), TG_ERROR_INPUT, "format 3");
    assert_ok(tg_mesh_write(mean, "plain.vtp"));
    assert_fails(tg_shape_model_read(&model, "plain.vtp"), TG_ERROR_INPUT, "not a shape model");
}

static bool stop_in_correspondence(const char *stage, double fraction G_GNUC_UNUSED,
                                   void *payload G_GNUC_UNUSED)
{
    return strcmp(stage, "correspondence") != 0;
}

TEST(a_cancelled_build_leaves_nothing)
{
    pear_model();
    tg_set_progress(stop_in_correspondence, NULL);
    tg_status status =
        tg_shape_build(NULL, (const char *[]){"pears/0.ply", "pears/1.ply", NULL}, "stopped", NULL);
    tg_set_progress(NULL, NULL);
    assert_int_equal(status, TG_CANCELLED);
    assert_false(exists("stopped"));
}

RUN_TESTS(cmocka_unit_test(cuboids_vary_in_one_mode_and_keep_their_corners),
          cmocka_unit_test(heads_match_heads_in_any_pose_on_any_threads),
          cmocka_unit_test(the_papers_files_carry_the_correspondence),
          cmocka_unit_test(features_lower_their_own_cost_and_survive_files),
          cmocka_unit_test(a_subject_projects_to_its_own_scores_in_any_pose),
          cmocka_unit_test(labels_are_mapped_and_bad_shapes_are_all_named),
          cmocka_unit_test(a_stranger_is_an_outlier_and_twins_have_no_modes),
          cmocka_unit_test(format_1_opens_and_other_files_are_refused),
          cmocka_unit_test(a_cancelled_build_leaves_nothing))
