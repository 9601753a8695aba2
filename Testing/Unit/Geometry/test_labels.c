#include "Geometry/labels.h"
#include "Geometry/mask.h"
#include "testing.h"

static const float LABELS[] = {1, 2, 77, 200};

/* Mostly empty, and wider than a chunk of either search. */
static tg_volume *sprinkled(tg_voxel_type type)
{
    tg_grid grid = tg_grid_make(1091, 50, 40, 1);
    tg_volume *volume;
    assert_ok(tg_volume_new(&volume, &grid, type));
    tg__random random = tg__random_stream(type, 0);
    int64_t count = tg__grid_voxels(&grid);
    for (int i = 0; i < 900; i++)
        tg__volume_store(volume, (int64_t)tg__random_below(&random, count), 1, &LABELS[i % 3]);
    tg__volume_store(volume, count - 1, 1, &LABELS[3]);
    return volume;
}

TEST(labels_are_listed_in_order_and_masked_exactly)
{
    tg_set_threads(3);
    for (tg_voxel_type type = TG_UINT8; type <= TG_FLOAT32; type++) {
        g_autoptr(tg_volume) volume = sprinkled(type);
        g_autoptr(GArray) labels = tg__labels_new();
        g_array_append_vals(labels, (int64_t[]){2, 5}, 2);
        assert_ok(tg__labels_add_volume(labels, volume));
        assert_int_equal(labels->len, 5);
        assert_memory_equal(labels->data, ((int64_t[]){1, 2, 5, 77, 200}), sizeof(int64_t[5]));
        for (int label = 0; label <= 200; label += 200) {
            g_autoptr(tg__mask) mask = NULL;
            assert_ok(tg__mask_from_labels(&mask, volume, label));
            int64_t expected = 0;
            for (int64_t row = 0; row < 50 * 40; row++) {
                float values[1091];
                tg__volume_load(values, volume, row * 1091, 1091);
                for (int x = 0; x < 1091; x++)
                    if (label ? values[x] == (float)label : values[x] != 0) {
                        assert_true(tg__mask_get(mask, x, row % 50, row / 50));
                        expected++;
                    }
            }
            assert_int_equal(tg__mask_count(mask), expected);
        }
    }
}

TEST(grey_values_are_not_labels)
{
    g_autoptr(tg_volume) volume = sprinkled(TG_FLOAT32);
    g_autoptr(GArray) labels = tg__labels_new();
    float *voxels = volume->voxels;
    voxels[5] = -3;
    voxels[6] = -0.0F;
    assert_ok(tg__labels_add_volume(labels, volume));
    assert_int_equal(labels->len, 5);
    assert_int_equal(g_array_index(labels, int64_t, 0), -3);
    voxels[7] = 0.5F;
    assert_fails(tg__labels_add_volume(labels, volume), TG_ERROR_INPUT, "not a label volume");
    for (int i = 0; i < 5000; i++)
        voxels[400 * i] = (float)i;
    voxels[7] = 0;
    assert_fails(tg__labels_add_volume(labels, volume), TG_ERROR_INPUT, "not a label volume");
}

RUN_TESTS(cmocka_unit_test(labels_are_listed_in_order_and_masked_exactly),
          cmocka_unit_test(grey_values_are_not_labels))
