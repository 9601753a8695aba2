#include "textures.h"

#include "Classification/features.h"

static const tg__feature_set all = {true, true, true, 0.5};

typedef struct lanes {
    float values[TG__MOST_FEATURES * TG__BLOCK];
} lanes;

static lanes features_at(const tg__context *context, tg__box tile, int64_t x, int64_t y, int64_t z)
{
    g_autoptr(tg__window) window = NULL;
    lanes out = {0};
    assert_ok(tg__window_new(&window, context, &tile));
    tg__window_features(out.values, window, x, y, z);
    return out;
}

static double named(const lanes *found, const char *name)
{
    g_auto(GStrv) names = tg__feature_names(&all);
    for (size_t f = 0; names[f]; f++)
        if (strcmp(names[f], name) == 0)
            return found->values[f * TG__BLOCK];
    fail_msg("no feature is called '%s'", name);
    return NAN;
}

/* Its Hessian has the eigenvalues 6, 2 and -4, and its gradient at zero the length 5. */
static double quadric(tg__vec p)
{
    return 2 * p.x * p.x + 2 * p.y * p.y + 2 * p.x * p.y - 2 * p.z * p.z + 3 * p.x + 4 * p.z;
}

static double ramp(tg__vec p)
{
    return 3 * p.x + 4 * p.z;
}

static double speckle(tg__vec p)
{
    return sin(12.9 * p.x * p.y + 78.2 * p.z * p.x + p.y);
}

/* Uneven voxels, stored with the axes turned; voxel (48, 40, 24) is at zero. */
static lanes features_at_zero(double (*value)(tg__vec))
{
    tg_grid grid = {
        {96, 80, 48}, {0.4, 0.5, 1}, {20, -19.2, -24}, {{0, -1, 0}, {1, 0, 0}, {0, 0, 1}}};
    g_autoptr(tg_volume) scan = volume_of(grid, value);
    g_autoptr(tg__context) context = NULL;
    assert_ok(tg__context_new(&context, scan, &all, (tg__grey_map){0, 0.125}));
    return features_at(context, (tg__box){{48, 40, 24}, {64, 41, 25}}, 48, 40, 24);
}

/* Derivatives are for each scale_mm, and grey values are an eighth of the scan's. */
TEST(derivatives_are_those_of_a_quadric_in_millimetres)
{
    lanes found = features_at_zero(quadric);
    static const char *const scales[] = {"0.38", "0.75", "1.5", "3"};
    for (size_t i = 0; i < G_N_ELEMENTS(scales); i++) {
        assert_near(32 * named(&found, text_of("Hessian high at %s mm", scales[i])), 6, 0.02);
        assert_near(32 * named(&found, text_of("Hessian middle at %s mm", scales[i])), 2, 0.02);
        assert_near(32 * named(&found, text_of("Hessian low at %s mm", scales[i])), -4, 0.02);
        assert_near(32 * named(&found, text_of("Laplacian at %s mm", scales[i])), 4, 0.02);
    }
    assert_near(16 * named(&found, "gradient at 0.75 mm"), 5, 0.01);
    assert_near(8 * named(&found, "smoothed at 3 mm"), 2 * 3 * 3, 2.5);
    assert_near(named(&found, "position x"), 0, 1e-5);
}

TEST(the_tensor_of_a_ramp_points_along_it_in_patient_axes)
{
    lanes found = features_at_zero(ramp);
    assert_near(16 * named(&found, "tensor high of 0.35 at 2.5 mm"), 5, 0.01);
    assert_near(16 * named(&found, "tensor low of 0.35 at 2.5 mm"), 0, 0.15);
    assert_near(named(&found, "direction xx of 0.35 at 2.5 mm"), 9.0 / 25, 0.001);
    assert_near(named(&found, "direction xz of 1 at 5 mm"), 12.0 / 25, 0.005);
    assert_near(named(&found, "direction yy of 0.35 at 1.2 mm"), 0, 0.001);
}

TEST(any_tile_gives_the_same_bits)
{
    tg__random random = tg__random_stream(3, 0);
    for (int validation = 0; validation < 12; validation++) {
        tg_grid grid = tg_grid_make(1, 1, 1, 0.5);
        tg__box tile;
        for (int axis = 0; axis < 3; axis++) {
            grid.size[axis] = 1 + (int64_t)tg__random_below(&random, validation < 3 ? 3 : 45);
            grid.spacing_mm[axis] = 0.2 + tg__random_uniform(&random);
            tile.low[axis] = (int64_t)tg__random_below(&random, grid.size[axis]);
            tile.high[axis] = tile.low[axis] + 1 +
                              (int64_t)tg__random_below(&random, grid.size[axis] - tile.low[axis]);
        }
        g_autoptr(tg_volume) scan = volume_of(grid, speckle);
        g_autoptr(tg__context) context = NULL;
        assert_ok(tg__context_new(&context, scan, &all, (tg__grey_map){0, 1}));
        int64_t x = tile.low[0], y = tile.high[1] - 1, z = tile.low[2], lane = x % TG__LANES;
        lanes part = features_at(context, tile, x, y, z),
              whole = features_at(context, tg__grid_box(&grid), x - lane, y, z);
        for (int f = 0; f < TG__MOST_FEATURES; f++)
            assert_true(part.values[f * TG__BLOCK] == whole.values[f * TG__BLOCK + lane]);
    }
}

static double bone_share, gain, offset;

static double three_tissues(tg__vec p)
{
    tg__random random = tg__random_stream((uint64_t)gain, (uint64_t)(p.x + 64 * p.y + 4096 * p.z));
    double tissue = p.x < 40 * bone_share ? 1000 : p.y < 20 ? 0 : -1000;
    return gain * (tissue + 40 * tg__random_normal(&random)) + offset;
}

static double air(tg__vec p)
{
    return three_tissues(tg__add(p, tg__vec_of(40, 20, 0)));
}

TEST(grey_values_follow_the_scanner_and_not_the_content)
{
    static const double cases[][3] = {
        {0.3, 1, 0}, {0.3, 3, 5000}, {0.08, 2, -700}, {0, 1, 0}, {0.3, 1, 0}};
    tg_grid grid = tg_grid_make(40, 40, 40, 1);
    tg__grey_profile profile;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        bone_share = cases[i][0];
        gain = cases[i][1];
        offset = cases[i][2];
        g_autoptr(tg_volume) scan = volume_of(grid, i < 4 ? three_tissues : air);
        if (i == 0)
            assert_ok(tg__grey_profile_of(&profile, scan));
        tg__grey_map map;
        assert_ok(tg__grey_map_for(&map, &profile, scan, true));
        for (int tissue = -1000; tissue <= 1000; tissue += 1000)
            assert_near((gain * tissue + offset - map.low) * map.gain,
                        (tissue - profile.low) / (profile.high - profile.low), 0.01);
    }
}

RUN_TESTS(cmocka_unit_test(derivatives_are_those_of_a_quadric_in_millimetres),
          cmocka_unit_test(the_tensor_of_a_ramp_points_along_it_in_patient_axes),
          cmocka_unit_test(any_tile_gives_the_same_bits),
          cmocka_unit_test(grey_values_follow_the_scanner_and_not_the_content))
