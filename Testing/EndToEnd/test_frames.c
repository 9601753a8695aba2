/* Units and handedness, from the user's files to the written pose. */
#include "IO/Meshes/mesh_formats.h"
#include "dicom_fixtures.h"

#include <png.h>

/* Three arms of different lengths, which differ from their mirror image. */
static void write_corner(const char *path, double unit_mm)
{
    g_auto(tg__mesh_builder) all = {.mesh = g_new0(tg_mesh, 1)};
    for (int axis = 0; axis < 3; axis++) {
        tg__vec high = {{3, 3, 3}};
        high.at[axis] = 7 + 4 * axis;
        g_autoptr(tg_mesh) arm = box_mesh((tg__vec){0}, tg__scale(high, 1 / unit_mm));
        assert_ok(tg__builder_append(&all, arm));
    }
    assert_ok(tg_mesh_write(all.mesh, path));
}

static void assert_places_inches(const char *path)
{
    tg_transform found, truth;
    assert_ok(tg_transform_read(&found, path));
    assert_ok(tg_transform_read(&truth, "p/reference_to_scan.tfm"));
    tg__vec tip_mm = {{3, 3, 15}};
    assert_near(
        tg__distance(tg__apply(&found, tg__scale(tip_mm, 1 / 25.4)), tg__apply(&truth, tip_mm)), 0,
        0.1);
}

TEST(the_pose_places_a_file_in_inches_and_is_taken_back)
{
    write_corner("mm.stl", 1);
    write_corner("in.stl", 25.4);
    assert_exits(0, "tomogauge phantom mm.stl --width 64 --out p");
#define IN_INCHES "p/dicom --reference in.stl --reference-units inches "
    assert_exits(0, "tomogauge align " IN_INCHES "--out found.tfm");
    assert_places_inches("found.tfm");
    assert_exits(0, "tomogauge align " IN_INCHES "--transform found.tfm --out again.tfm");
    assert_places_inches("again.tfm");
    assert_exits(0, "tomogauge evaluate " IN_INCHES "--out evaluated");
    assert_places_inches("evaluated/reference_to_scan.tfm");
}

/* As NRecon writes them: seen from above, and numbered from below. */
static void write_slices(const char *prefix, const tg_volume *scan)
{
    const int64_t *size = scan->grid.size;
    g_autofree uint8_t *pixels = g_malloc(size[0] * size[1]);
    for (int k = 0; k < size[2]; k++) {
        for (int64_t i = 0; i < size[0] * size[1]; i++)
            pixels[i] =
                (uint8_t)((voxel_at(scan, i % size[0], size[1] - 1 - i / size[0], k) + 1500) / 9);
        png_image image = {.version = PNG_IMAGE_VERSION, .width = size[0], .height = size[1]};
        const char *path = text_of("%s%04d.png", prefix, k);
        write_text(path, "");
        assert_true(png_image_write_to_file(&image, path, 0, pixels, 0, NULL));
    }
}

TEST(a_skyscan_stack_is_no_mirror_image_and_another_can_be_flipped)
{
    write_corner("mm.stl", 1);
    assert_exits(0, "tomogauge phantom mm.stl --width 64 --out p");
    g_autoptr(tg_volume) scan = read_volume("p/dicom", NULL);
    write_slices("stack/a_rec", scan);
#define EVALUATE                                                                                   \
    "tomogauge evaluate stack --reference mm.stl --methods refined --tolerance 0.9 --out r "
    const char *spacing = text_of("--spacing %.9f", scan->grid.spacing_mm[0]);
    const char *said = run_line(EVALUATE "%s", spacing).out;
    assert_contains(said, "mirror image");
    assert_contains(said, "--flip");
    assert_exits(0, EVALUATE "%s --flip z", spacing);
    write_text("stack/a_rec.log", text_of("[Reconstruction]\nPixel Size (um)=%.6f\n",
                                          1000 * scan->grid.spacing_mm[0]));
    assert_exits(0, EVALUATE);
}

RUN_TESTS(cmocka_unit_test(the_pose_places_a_file_in_inches_and_is_taken_back),
          cmocka_unit_test(a_skyscan_stack_is_no_mirror_image_and_another_can_be_flipped))
