#include "benchmark.h"
#include "cohorts.h"

static tg_status compare(void *options)
{
    tg_comparison *comparison;
    tg_status status = tg_compare(&comparison, "out", options);
    tg_comparison_free(comparison);
    return status;
}

static void time_eggs(int cases, int algorithms)
{
    const char *truth = text_of("%d/truth", cases);
    g_autoptr(GString) line = g_string_new(NULL);
    tg_algorithm list[10];
    write_eggs(truth, cases, 0, 0);
    for (int a = 0; a < algorithms; a++) {
        list[a] = (tg_algorithm){text_of("a%d", a), text_of("%d/a%d", cases, a)};
        write_eggs(list[a].folder, cases, 0.2 * a - 0.5, 1.2 - 0.15 * a);
        g_string_append_printf(line, " --algorithm %s=%s", list[a].name, list[a].folder);
    }
    time_line(text_of("%d cases by %d algorithms", cases, algorithms),
              "tomogauge compare --reference %s%s --out out", truth, line->str);
    print_message("report.html: %.1f MB\n", (double)strlen(read_text("out/report.html")) / 1e6);
    tg_compare_options options;
    tg_compare_options_init(&options);
    options.reference = truth;
    options.algorithms = list;
    options.algorithm_count = algorithms;
    if (cases < 100)
        time_call("tg_compare", compare, &options);
}

TEST(small)
{
    time_eggs(5, 2);
}
TEST(usual)
{
    time_eggs(50, 3);
}
TEST(large)
{
    time_eggs(500, 10);
}

TEST(real_organs_beside_simpleitk)
{
    const char *data = real_data("shapes/headneck-2-raters");
    const char *line = text_of("tomogauge compare --reference '%s/oncologist' --algorithm "
                               "'rater=%s/radiographer' --every-label --out out",
                               data, data);
    run ours = time_line("metrics of 35 cases by 8 organs", "%s --no-regions", line);
    time_peer("SimpleITK", ours, "compare_peer.py '%s/oncologist' '%s/radiographer'", data, data);
    time_peer("SimpleITK, cropped to each organ", ours,
              "compare_peer.py '%s/oncologist' '%s/radiographer' --crop", data, data);
    time_line("with regions", "%s", line);
}

/* An ellipsoid of those radii in voxels, with waves of `ripple` times its size. */
static void write_organ(const char *path, tg_grid grid, tg__vec radii, double ripple)
{
    g_autoptr(tg_volume) mask = NULL;
    assert_ok(tg_volume_new(&mask, &grid, TG_UINT8));
    for (int64_t i = 0; i < tg__grid_voxels(&grid); i++) {
        int64_t index[] = {i % grid.size[0], i / grid.size[0] % grid.size[1],
                           i / grid.size[0] / grid.size[1]};
        tg__vec at;
        for (int axis = 0; axis < 3; axis++)
            at.at[axis] = ((double)index[axis] - (double)grid.size[axis] / 2) / radii.at[axis];
        ((uint8_t *)mask->voxels)[i] =
            tg__length(at) < 1 + ripple &&
            tg__length(at) < 1 + ripple * sin(5 * at.x) * cos(4 * at.y + 3 * at.z);
    }
    assert_ok(tg_volume_write(mask, path));
}

TEST(arrays_in_python_beside_scipy)
{
    const char *python = g_getenv("TOMOGAUGE_PEER_PYTHON");
    if (!python)
        skip();
    for (int i = 0; i < 2; i++) {
        write_organ(text_of("small-%d.nrrd", i), tg_grid_make(36, 52, 36, 1), tg__vec_of(9, 19, 7),
                    0.15 * i);
        write_organ(text_of("large-%d.nrrd", i), tg_grid_make(512, 512, 200, 0.8),
                    tg__vec_of(130, 100, 55), 0.05 * i);
    }
    run ran = assert_exits(0,
                           "env 'PYTHONPATH=" TEST_BUILD_DIR "/python' '%s' '" TEST_SOURCE_DIR
                           "/Testing/Benchmarks/peers/metrics_arrays.py' "
                           "small=small-0.nrrd,small-1.nrrd large=large-0.nrrd,large-1.nrrd",
                           python);
    print_message("%s", ran.out);
}

RUN_TESTS(cmocka_unit_test(arrays_in_python_beside_scipy), cmocka_unit_test(small),
          cmocka_unit_test(usual), cmocka_unit_test(large),
          cmocka_unit_test(real_organs_beside_simpleitk))
