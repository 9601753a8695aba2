#include "textures.h"

#include "Rendering/renderer.h"

enum {
    SIZE = 96,
    MIDDLE = SIZE / 2
};

static uint8_t pixels[SIZE][SIZE][3];
static double pixel_mm;

static tg_render_options from_the_front(const tg_material *materials, size_t count)
{
    return (tg_render_options){.version = TG_RENDER_OPTIONS_VERSION,
                               .size = SIZE,
                               .materials = materials,
                               .material_count = count};
}

static void draw(const tg_volume *volume, const tg_render_options *options, double turn_degrees)
{
    g_autoptr(tg_renderer) renderer = NULL;
    assert_ok(tg_renderer_new(&renderer, volume, options));
    assert_ok(tg_renderer_draw((uint8_t *)pixels, renderer, turn_degrees));
    pixel_mm = 2 * renderer->radius_mm / SIZE;
}

/* The area of one channel, and its centre in pixels from the left. */
static double area_mm2(int channel, double *centre)
{
    double sum = 0, moment = 0;
    for (int i = 0; i < SIZE * SIZE; i++) {
        int value = pixels[i / SIZE][i % SIZE][channel];
        sum += value / 255.0;
        moment += value / 255.0 * (i % SIZE);
    }
    if (centre)
        *centre = moment / sum;
    return sum * pixel_mm * pixel_mm;
}

static double ball(tg__vec p)
{
    return 12 - tg__distance(p, tg__vec_of(40, 30, 30));
}

static double two_boxes(tg__vec p)
{
    bool inside = fabs(p.y - 20.5) < 5 && fabs(p.z - 20.5) < 5;
    return inside * (fabs(p.x - 8.5) < 5 ? 3 : fabs(p.x - 70.5) < 5 ? 8 : 0);
}

static double fog(tg__vec p G_GNUC_UNUSED)
{
    return 1;
}

TEST(a_ball_on_uneven_voxels_is_round_and_can_be_clipped)
{
    tg_grid grid = tg_grid_make(120, 80, 40, 0.6);
    grid.spacing_mm[2] = 1.2;
    g_autoptr(tg_volume) volume = volume_of(grid, ball);
    const tg_material solid[] = {
        {-3, 0xffffff, 0}, {-0.05, 0xffffff, 0}, {0, 0xffffff, 1}, {3, 0xffffff, 1}};
    tg_render_options options = from_the_front(solid, 4);
    for (int turn = 0; turn < 360; turn += 70) {
        options.elevation_degrees = turn / 4.0;
        draw(volume, &options, turn);
        assert_near(area_mm2(0, NULL) / (G_PI * 144), 1, 0.025);
    }
    options.elevation_degrees = 0;
    options.planes = &(tg_clip_plane){{40, 30, 30}, {0, 0, 5}};
    options.plane_count = 1;
    draw(volume, &options, 0);
    assert_near(area_mm2(0, NULL) / (G_PI * 144), 0.5, 0.025);
    assert_true(pixels[MIDDLE + 12][MIDDLE][0] == 255 && pixels[MIDDLE - 12][MIDDLE][0] == 0);

    options.plane_count = 0;
    options.shading = true;
    draw(volume, &options, 0);
    assert_true(pixels[MIDDLE - 10][MIDDLE - 10][0] > pixels[MIDDLE + 10][MIDDLE + 10][0] + 30);
    options.cut = true;
    draw(volume, &options, 0);
    assert_int_equal(pixels[MIDDLE - 10][MIDDLE - 10][0], pixels[MIDDLE + 10][MIDDLE + 10][0]);
}

TEST(fog_absorbs_by_beer_and_lambert_at_any_step)
{
    g_autoptr(tg_volume) volume = volume_of(tg_grid_make(60, 20, 30, 1), fog);
    for (int i = 0; i < 8; i++) {
        double opacity = i & 1 ? 0.02 : 0.003, depth_mm = i & 2 ? 60 : 20;
        const tg_material white[] = {{1, 0xffffff, opacity}, {2, 0xffffff, opacity}};
        tg_render_options options = from_the_front(white, 2);
        options.classes = i & 4;
        draw(volume, &options, i & 2 ? 90 : 0);
        assert_near(pixels[MIDDLE][MIDDLE][1], 255 * (1 - pow(1 - opacity, depth_mm * 200 / 70)),
                    1.5);
    }
}

TEST(the_patients_left_is_on_the_right_and_near_hides_far)
{
    g_autoptr(tg_volume) volume = volume_of(tg_grid_make(80, 40, 40, 1), two_boxes);
    const tg_material boxes[] = {{8, 0x0000ff, 1}, {3, 0xff0000, 1}};
    tg_render_options options = from_the_front(boxes, 2);
    options.classes = true;
    double red, blue;
    draw(volume, &options, 0);
    assert_near(area_mm2(0, &red), 100, 12);
    assert_near(area_mm2(2, &blue), 100, 12);
    assert_near((blue - red) * pixel_mm, 62, 1);
    draw(volume, &options, 90);
    assert_near(area_mm2(0, NULL), 0, 3);
    assert_near(area_mm2(2, NULL), 100, 12);
}

TEST(skipping_empty_space_changes_no_pixel)
{
    g_autoptr(tg_volume) scan = NULL, labels = NULL;
    g_autoptr(tg_renderer) renderer = NULL;
    static uint8_t plodding[sizeof pixels];
    assert_ok(tg_implant_scan(&scan, &labels, false,
                              &(tg_implant_options){TG_IMPLANT_OPTIONS_VERSION, 1, 64, 1, 60}));
    tg_render_options options = from_the_front(&(tg_material){2, 0x00ff00, 0.5}, 1);
    options.classes = true;
    options.elevation_degrees = -33;
    assert_ok(tg_renderer_new(&renderer, labels, &options));
    assert_ok(tg_renderer_draw((uint8_t *)pixels, renderer, 50));
    size_t bricks = renderer->bricks[0] * renderer->bricks[1] * renderer->bricks[2];
    assert_non_null(memchr(renderer->clearance, 3, bricks));
    memset(renderer->clearance, 0, bricks);
    memset(renderer->faint, 0, bricks);
    assert_ok(tg_renderer_draw(plodding, renderer, 50));
    assert_memory_equal(pixels, plodding, sizeof pixels);
}

RUN_TESTS(cmocka_unit_test(a_ball_on_uneven_voxels_is_round_and_can_be_clipped),
          cmocka_unit_test(fog_absorbs_by_beer_and_lambert_at_any_step),
          cmocka_unit_test(the_patients_left_is_on_the_right_and_near_hides_far),
          cmocka_unit_test(skipping_empty_space_changes_no_pixel))
