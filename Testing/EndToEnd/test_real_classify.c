#include "textures.h"

TEST(cells_and_vessels_are_found_in_the_half_that_was_not_labelled)
{
    const char *scan = real_data(
        "volumes/uct-mouse-cortex-labelled/S1_proj4_x1450-1650_y1450-1650_z895-994_r0.nii");
    g_autoptr(tg_volume) labels =
        volume_at(real_data("volumes/uct-mouse-cortex-labelled/labels_A1_A2.nii.gz")),
                         half = NULL;
    size_t count = tg__grid_voxels(&labels->grid) / 2;
    assert_int_equal(labels->type, TG_UINT8);
    assert_ok(tg_volume_new(&half, &labels->grid, TG_UINT8));
    memcpy(half->voxels, labels->voxels, count);
    memset((uint8_t *)half->voxels + count, 255, count);
    assert_ok(tg_volume_write(half, "half.nrrd"));
    assert_exits(
        0, "tomogauge classify train '%s' half.nrrd --unlabelled 255 --sample 0.01 --out model",
        scan);
    assert_exits(0, "tomogauge classify apply model '%s' --out found.nrrd", scan);
    g_autoptr(tg_volume) found = volume_at("found.nrrd");
    memset(found->voxels, 0, count);
    memset(labels->voxels, 0, count);
    print_message("Jaccard: cells %.3f, vessels %.3f\n", jaccard_of(found, labels, 1),
                  jaccard_of(found, labels, 2));
    assert_between((jaccard_of(found, labels, 1) + jaccard_of(found, labels, 2)) / 2, 0.53, 1);
}

RUN_TESTS(cmocka_unit_test(cells_and_vessels_are_found_in_the_half_that_was_not_labelled))
