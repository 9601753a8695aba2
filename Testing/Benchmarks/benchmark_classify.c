#include "benchmark.h"
#include "textures.h"

/* A scan of the given size, of the implant phantom repeated. */
static void write_large(const char *from, const char *to, int64_t x, int64_t y, int64_t z)
{
    g_autoptr(tg_volume) small = volume_at(from), large = NULL;
    tg_grid grid = tg_grid_make(x, y, z, small->grid.spacing_mm[0]);
    const int64_t *size = small->grid.size;
    g_autofree float *row = g_new(float, size[0]);
    assert_ok(tg_volume_new(&large, &grid, small->type));
    for (int64_t i = 0; i < y * z; i++) {
        tg__volume_load(row, small,
                        tg__voxel_index(&small->grid, 0, i % y % size[1], i / y % size[2]),
                        size[0]);
        for (int64_t first = 0; first < x; first += size[0])
            tg__volume_store(large, i * x + first, MIN(size[0], x - first), row);
    }
    assert_ok(tg_volume_write(large, to));
}

static void beside_the_peer(const char *what, const char *files)
{
    g_auto(GStrv) paths = g_strsplit(files, " ", 4);
    run ours =
        time_line(text_of("%s: train", what),
                  "tomogauge classify train %s %s --sample 0.01 --out model", paths[0], paths[1]);
    ours.seconds += time_line(text_of("%s: apply", what),
                              "tomogauge classify apply model %s --out found.nrrd", paths[2])
                        .seconds;
    g_autoptr(tg_volume) found = volume_at("found.nrrd"), truth = volume_at(paths[3]);
    print_message("  Jaccard %.3f and %.3f\n", jaccard_of(found, truth, 1),
                  jaccard_of(found, truth, 2));
    time_peer(text_of("%s: scikit-learn", what), ours, "classify_peer.py %s", files);
}

TEST(small_scans)
{
    for (int i = 0; i < 2; i++) {
        g_autoptr(tg_volume) scan = NULL, labels = NULL;
        woven_scan(&scan, &labels, 128, i + 1);
        assert_ok(tg_volume_write(scan, text_of("woven%d.nrrd", i)));
        assert_ok(tg_volume_write(labels, text_of("bundles%d.nrrd", i)));
    }
    beside_the_peer("fibres, 1 M voxels", "woven0.nrrd bundles0.nrrd woven1.nrrd bundles1.nrrd");
    assert_exits(0, "tomogauge phantom implant --width 160 --out pair");
    beside_the_peer(
        "implant, 3 M voxels",
        "pair/week1.nrrd pair/week1-labels.nrrd pair/week4.nrrd pair/week4-labels.nrrd");
}

TEST(a_large_scan)
{
    assert_exits(0, "tomogauge phantom implant --width 128 --out pair");
    write_large("pair/week1.nrrd", "large.mha", 512, 512, 427);
    write_large("pair/week1-labels.nrrd", "large-labels.mha", 512, 512, 427);
    time_line("512 x 512 x 427: train",
              "tomogauge classify train large.mha large-labels.mha --out model");
    time_line("512 x 512 x 427: apply", "tomogauge classify apply model large.mha --out found.mha");
    time_line("512 x 512 x 427: apply in 700 MB",
              "tomogauge classify apply model large.mha --memory 700M --out less.mha");
    assert_exits(0, "cmp found.mha less.mha");
}

RUN_TESTS(cmocka_unit_test(small_scans), cmocka_unit_test(a_large_scan))
