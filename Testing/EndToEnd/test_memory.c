/* Jobs that are larger than the memory allowed. */
#include "Core/pool.h"
#include "Core/spill.h"
#include "Jobs/Evaluate/room.h"
#include "testing.h"

#include <sys/wait.h>
#include <unistd.h>

enum {
    LIMIT_MB = 300
};

static int thread_count(void)
{
    g_autoptr(GDir) threads = g_dir_open("/proc/self/task", 0, NULL);
    int count = 0;
    while (g_dir_read_name(threads))
        count++;
    return count;
}

TEST(a_block_beyond_the_limit_is_a_file_of_zeros_until_it_is_freed)
{
    size_t bytes = LIMIT_MB * (size_t)1000000;
    int threads = thread_count();
    assert_ok(tg_set_memory(LIMIT_MB));
    char *block = tg__allocate(bytes, 1, true);
    assert_true(tg__is_spilled(block));
    block[bytes - 1] = 7;
    assert_int_equal(block[bytes / 2] + block[bytes - 1], 7);
    int child = fork(), status;
    if (child == 0) {
        alarm(10);
        _exit(!tg__spill_free(block));
    }
    assert_true(waitpid(child, &status, 0) == child && status == 0);
    assert_ptr_equal(tg__shrunk(block, 10), block);
    g_bytes_unref(tg__bytes_take(block, 10));
    assert_false(tg__is_spilled(block));
    for (int tries = 0; tries < 100 && thread_count() > threads; tries++)
        g_usleep(10000);
    assert_int_equal(thread_count(), threads);
    assert_null(tg__allocate((size_t)1 << 60, 1, false));
    assert_contains(tg_last_error(), "TMPDIR");
    assert_ok(tg_set_memory(0));
}

TEST(small_blocks_from_a_pool_go_to_a_file_too)
{
    const size_t bytes = 50001;
    g_auto(tg__pool) pool = {0};
    assert_ok(tg_set_memory(LIMIT_MB));
    for (size_t taken = 0; taken < LIMIT_MB * (size_t)1000000; taken += bytes) {
        char *block = tg__pool_take(&pool, bytes);
        assert_true(block && (uintptr_t)block % 16 == 0);
        block[bytes - 1] = 1;
    }
    assert_true(tg__is_spilled(pool.chunks->data));
    assert_ok(tg_set_memory(0));
}

TEST(a_list_that_grows_beyond_the_limit_moves_to_a_file)
{
    assert_ok(tg_set_memory(LIMIT_MB));
    int *first = tg__grown(NULL, 0, 2, sizeof *first);
    first[0] = 5;
    first[1] = 7;
    g_autofree int *list = tg__grown(first, 2, LIMIT_MB * (size_t)250000, sizeof *list);
    assert_true(tg__is_spilled(list) && list[0] == 5 && list[1] == 7);
    assert_null(tg__grown(list, 2, (size_t)1 << 60, sizeof *list));
    assert_int_equal(list[1], 7);
    assert_ok(tg_set_memory(0));
}

TEST(a_slurm_job_s_memory_is_the_default)
{
    g_setenv("SLURM_MEM_PER_NODE", "512", true);
    assert_near(tg__memory_limit_bytes(), 512 << 20, 0);
    g_unsetenv("SLURM_MEM_PER_NODE");
}

TEST(a_scan_larger_than_the_limit_is_converted_within_it)
{
    write_text("large.nhdr", "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 1000 1000 500\n"
                             "spacings: 1 1 1\nencoding: raw\ndata file: large.raw\n");
    assert_exits(0, "sh -c 'truncate -s 499999999 large.raw && printf A >> large.raw'");
    run converted =
        assert_exits(0, "tomogauge convert large.nhdr large.nii --memory %dM", LIMIT_MB);
    assert_exits(0, "cmp -i 0:352 large.raw large.nii");
#ifndef __SANITIZE_ADDRESS__
    assert_true(converted.peak_mb < 1.1 * LIMIT_MB);
#endif
    assert_string_equal(converted.err, "");
    assert_contains(assert_exits(2, "tomogauge info large.nhdr --memory 20M").err, "needs 300 MB");
}

static json_t *methods_within(double limit_mb)
{
    tg_evaluation *evaluation;
    assert_ok(tg_set_memory(limit_mb));
    assert_ok(tg_evaluate_files(&evaluation, "p/dicom", "p/reference.stl", NULL, NULL));
    g_autofree char *text = tg_evaluation_json(evaluation);
    tg_evaluation_free(evaluation);
    g_autoptr(json_t) results = json_loads(text, 0, NULL);
    return json_incref(json_object_get(results, "methods"));
}

TEST(the_numbers_are_the_same_from_scratch_files)
{
    assert_exits(0, "tomogauge phantom aneurysm --width 160 --out p");
    g_autofree char *ballast = g_malloc(LIMIT_MB * 1000000L);
    g_autoptr(json_t) within = methods_within(LIMIT_MB);
    assert_true(tg__should_spill(5 << 20));
    g_autoptr(json_t) unlimited = methods_within(0);
    assert_true(ballast && json_equal(within, unlimited));
}

TEST(a_job_that_fits_nowhere_is_refused_with_its_need)
{
    tg__job_size size = {1e9, .scan_bytes = 2e9};
    assert_true(tg__usual_need_bytes(size) > size.scan_bytes + size.voxels);
    size.voxels = 1e15;
    assert_fails(tg__check_room(size, 0), TG_ERROR_MEMORY, "needs 1000000.0 GB");
    size.voxels = 0;
    assert_fails(tg__check_room(size, 1e13), TG_ERROR_MEMORY, "needs 2250000.0 GB");
}

TEST(a_reference_in_other_units_is_not_refused_for_memory)
{
#ifdef __SANITIZE_ADDRESS__
    skip(); /* its own memory passes the limit, and there is no scratch disk */
#endif
    assert_exits(0, "tomogauge phantom aneurysm --width 200 --out p");
    run done = assert_exits(3,
                            "env TMPDIR=/proc " TEST_PROGRAM
                            " evaluate p/dicom --reference p/reference.stl --reference-units "
                            "inches --tolerance 0.1 --out u --memory %dM",
                            LIMIT_MB);
    assert_contains(done.out, "unit");
}

static double gyroid(tg__vec at)
{
    tg__vec phase = tg__scale(at, G_PI / 2);
    double wall = 0.5 - fabs(sin(phase.x) * cos(phase.y) + sin(phase.y) * cos(phase.z) +
                             sin(phase.z) * cos(phase.x));
    return fmin(wall, 9 - fmax(fabs(at.x), fmax(fabs(at.y), fabs(at.z))));
}

TEST(a_lattice_takes_under_140_bytes_a_triangle)
{
#ifdef __SANITIZE_ADDRESS__
    skip();
#endif
    enum {
        SIDE = 200
    };
    tg_grid grid = tg_grid_make(SIDE, SIDE, SIDE, 0.1);
    tg__random random = tg__random_stream(1, 0);
    g_autoptr(tg_volume) scan = NULL;
    g_autoptr(tg_mesh) surface = NULL;
    assert_ok(tg_volume_new(&scan, &grid, TG_INT16));
    for (int i = 0; i < SIDE * SIDE * SIDE; i++) {
        int x = i % SIDE, y = i / SIDE % SIDE, z = i / SIDE / SIDE;
        double depth = gyroid(tg__vec_of(0.1 * x - 10, 0.1 * y - 10, 0.1 * z - 10));
        ((int16_t *)scan->voxels)[i] =
            (int16_t)(1000 * CLAMP(0.5 + 2 * depth, 0, 1) + 20 * tg__random_normal(&random));
    }
    assert_ok(tg_volume_write(scan, "lattice.mha"));
    assert_exits(0, "tomogauge mesh lattice.mha --out lattice.ply");
    run evaluated = assert_exits(
        0,
        "tomogauge evaluate lattice.mha --reference lattice.ply --align none --threads 2 --out l");
    assert_ok(tg_mesh_read(&surface, "lattice.ply", NULL));
    assert_between(evaluated.peak_mb * (1 << 20) / (double)surface->triangle_count, 50, 140);
}

RUN_TESTS(cmocka_unit_test(a_block_beyond_the_limit_is_a_file_of_zeros_until_it_is_freed),
          cmocka_unit_test(a_list_that_grows_beyond_the_limit_moves_to_a_file),
          cmocka_unit_test(a_slurm_job_s_memory_is_the_default),
          cmocka_unit_test(small_blocks_from_a_pool_go_to_a_file_too),
          cmocka_unit_test(a_scan_larger_than_the_limit_is_converted_within_it),
          cmocka_unit_test(a_job_that_fits_nowhere_is_refused_with_its_need),
          cmocka_unit_test(a_reference_in_other_units_is_not_refused_for_memory),
          cmocka_unit_test(a_lattice_takes_under_140_bytes_a_triangle),
          cmocka_unit_test(the_numbers_are_the_same_from_scratch_files))
