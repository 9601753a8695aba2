/* A block with cupping and noise. Its flaws are blurred balls, whose profile is known exactly. */
#include "testing.h"

#include "Inspection/interior.h"
#include "Morphometry/pores.h"

enum {
    SIDE = 64,
    HALF_BLOCK = 26
};
static const double BLUR = 0.8, VOXEL_MM = 0.1;

typedef struct flaw {
    tg__vec centre;
    double diameter, density; /* voxels; as a share of the material's */
} flaw;

static double blurred_ball(double distance, double radius)
{
    double r = fmax(distance, 1e-3), a = (radius - r) / BLUR, b = (radius + r) / BLUR;
    return (erf(a / G_SQRT2) + erf(b / G_SQRT2)) / 2 -
           BLUR / (r * sqrt(2 * G_PI)) * (exp(-a * a / 2) - exp(-b * b / 2));
}

static tg__porosity *pores_of(tg__mask **filled, const flaw *flaws, size_t count, double noise,
                              const tg__mask *designed)
{
    tg_grid grid = tg_grid_make(SIDE, SIDE, SIDE, VOXEL_MM);
    g_autoptr(tg_volume) scan = NULL;
    g_autoptr(tg__mask) mask = NULL;
    assert_ok(tg_volume_new(&scan, &grid, TG_FLOAT32));
    assert_ok(tg__mask_new(&mask, &grid));
    tg__random random = tg__random_stream(count, 0);
    double inside[SIDE];
    for (int i = 0; i < SIDE; i++)
        inside[i] = (1 + erf((HALF_BLOCK - fabs(i - 31.5)) / BLUR / G_SQRT2)) / 2;
    for (int i = 0; i < SIDE * SIDE * SIDE; i++) {
        int x = i % SIDE, y = i / SIDE % SIDE, z = i / (SIDE * SIDE);
        double share = inside[x] * inside[y] * inside[z];
        for (const flaw *f = flaws; f < flaws + count; f++) {
            double distance = tg__distance(f->centre, tg__vec_of(x, y, z));
            if (distance < f->diameter / 2 + 4 * BLUR)
                share += (f->density - 1) * blurred_ball(distance, f->diameter / 2);
        }
        double cupping = 0.75 + 0.25 * pow(hypot(x - 31.5, y - 31.5) / HALF_BLOCK, 2);
        ((float *)scan->voxels)[i] =
            (float)(100 + 1000 * (share * cupping + noise * tg__random_normal(&random)));
        if (share > 0.5)
            tg__row_fill(tg__mask_row(mask, y, z), x, x + 1);
    }
    tg__grey_part part = {tg__volume_field(scan), 1100, 100, {BLUR, BLUR, BLUR}, {1000 * noise, 0},
                          .designed = designed};
    tg__porosity *found;
    assert_ok(tg__find_pores(&found, mask, &part));
    if (filled)
        *filled = g_steal_pointer(&mask);
    return found;
}

TEST(a_sound_part_has_no_pores_and_a_noisier_scan_admits_more)
{
    g_autoptr(tg__porosity) clean = pores_of(NULL, NULL, 0, 0.01, NULL),
                            noisy = pores_of(NULL, NULL, 0, 0.12, NULL);
    assert_int_equal(clean->pore_count + clean->inclusion_count, 0);
    assert_int_equal(noisy->pore_count + noisy->inclusion_count, 0);
    assert_between(clean->detection_limit_mm / VOXEL_MM, 1.5, 2.5);
    assert_between(noisy->detection_limit_mm, 1.2 * clean->detection_limit_mm, 4 * VOXEL_MM);
}

TEST(a_faint_spot_is_a_pore_unless_it_lies_on_the_axis)
{
    const flaw flaws[] = {{{{31.5, 31.5, 20}}, 2.1, 0}, {{{45, 45, 40}}, 2.1, 0}};
    g_autoptr(tg__porosity) found = pores_of(NULL, flaws, 2, 0.005, NULL);
    assert_int_equal(found->pore_count, 1);
    assert_near(found->pores[0].centre.z, 40 * VOXEL_MM, VOXEL_MM);
}

static tg_verdict_kind verdict_on(const tg__porosity *found, double max_pore_mm, double max_percent)
{
    g_auto(tg__reasons) reasons = {0};
    tg__judge_pores(
        &reasons, found, &(tg__specimen){0}, NULL,
        (tg__interior_rule){VOXEL_MM, max_pore_mm, .max_porosity_percent = max_percent});
    return tg__gravest(&reasons);
}

TEST(a_doubtful_cavity_counts_only_where_it_could_break_a_limit)
{
    /* Dark with a bright rim, as a ring is at its centre. */
    const flaw flaws[] = {{{{25, 25, 25}}, 8, 3}, {{{25, 25, 25}}, 5, -2}};
    g_autoptr(tg__porosity) found = pores_of(NULL, flaws, 2, 0.01, NULL);
    assert_int_equal(found->pore_count, 0);
    assert_int_equal(found->doubtful_count, 1);
    double percent = 100 * G_PI / 6 * pow(5, 3) / pow(2 * HALF_BLOCK, 3);
    assert_int_equal(verdict_on(found, NAN, NAN), TG_VERDICT_INCONCLUSIVE);
    assert_int_equal(verdict_on(found, 5 * VOXEL_MM, NAN), TG_VERDICT_INCONCLUSIVE);
    assert_int_equal(verdict_on(found, 20 * VOXEL_MM, NAN), TG_VERDICT_PASS);
    assert_int_equal(verdict_on(found, NAN, percent), TG_VERDICT_INCONCLUSIVE);
    assert_int_equal(verdict_on(found, NAN, 10 * percent), TG_VERDICT_PASS);
}

TEST(pores_and_inclusions_are_placed_and_sized)
{
    const flaw flaws[] = {{{{20.2, 20.4, 20}}, 11, 0},  {{{44.5, 31.5, 31.5}}, 7, 0},
                          {{{31.5, 31.5, 44.2}}, 4, 0}, {{{10.1, 45, 30.3}}, 3, 0},
                          {{{31.3, 45.5, 20}}, 2.4, 0}, {{{45, 45, 45}}, 8, 3},
                          {{{20, 20, 45.3}}, 4, 2.5}};
    g_autoptr(tg__mask) filled = NULL;
    g_autoptr(tg__porosity) found = pores_of(&filled, flaws, G_N_ELEMENTS(flaws), 0.01, NULL);
    assert_int_equal(found->pore_count, 5);
    assert_int_equal(found->inclusion_count, 2);
    double total = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(flaws); i++) {
        const tg__pore *pore = i < 5 ? &found->pores[i] : &found->inclusions[i - 5];
        const flaw *f = &flaws[i];
        double off_middle = 0, volume = G_PI / 6 * pow(f->diameter * VOXEL_MM, 3);
        for (int axis = 0; axis < 3; axis++)
            off_middle = fmax(off_middle, fabs(f->centre.at[axis] - 31.5));
        assert_near(tg__distance(tg__scale(pore->centre, 1 / VOXEL_MM), f->centre), 0, 0.3);
        assert_near(pore->volume_mm3 / volume, 1, i < 6 ? 0.08 : 0.25);
        assert_near(pore->greatest_diameter_mm / VOXEL_MM, f->diameter, 0.6);
        assert_near(pore->depth_mm / VOXEL_MM, HALF_BLOCK - off_middle - f->diameter / 2, 0.6);
        assert_between(pore->sphericity, f->diameter > 4 ? 0.93 : 0.85, 1);
        total += i < 5 ? volume : 0;
    }
    assert_near(found->percent / (100 * total / pow(2 * HALF_BLOCK * VOXEL_MM, 3)), 1, 0.02);
    assert_true(tg__mask_get(filled, 20, 20, 20));
}

TEST(an_open_pit_and_a_designed_cavity_are_no_pores)
{
    flaw flaws[6] = {{{{31.5, 31.5, 31.5}}, 12, 0}};
    /* A channel too fine for the mask, that runs in from a face. */
    for (int i = 1; i < 6; i++)
        flaws[i] = (flaw){{{4.4 + 1.9 * i, 15, 15}}, 2.4, 0};
    tg_grid grid = tg_grid_make(SIDE, SIDE, SIDE, VOXEL_MM);
    g_autoptr(tg__mask) designed = NULL, filled = NULL;
    assert_ok(tg__mask_new(&designed, &grid));
    for (int row = 0; row < 12 * 12; row++)
        tg__row_fill(tg__mask_row(designed, 26 + row % 12, 26 + row / 12), 26, 38);
    tg__mask_invert(designed);
    g_autoptr(tg__porosity) found = pores_of(&filled, flaws, 6, 0.01, designed);
    assert_int_equal(found->pore_count, 0);
    assert_false(tg__mask_get(filled, 31, 31, 31));
}

TEST(a_mask_s_cavities_are_counted_and_a_long_one_is_not_round)
{
    tg_grid grid = tg_grid_make(80, 20, 20, 0.5);
    g_autoptr(tg__mask) mask = NULL;
    assert_ok(tg__mask_new(&mask, &grid));
    for (int y = 2; y < 18; y++)
        for (int z = 2; z < 18; z++) {
            bool is_hollow = y >= 7 && y < 13 && z >= 7 && z < 13;
            tg__row_fill(tg__mask_row(mask, y, z), 2, is_hollow ? 30 : 78);
            tg__row_fill(tg__mask_row(mask, y, z), 70, 78);
        }
    g_autoptr(tg__porosity) found = NULL;
    assert_ok(tg__find_pores(&found, mask, &(tg__grey_part){0}));
    assert_int_equal(found->pore_count, 1);
    assert_near(found->pores->volume_mm3, 20 * 3 * 3, 1e-6);
    assert_near(found->pores->greatest_diameter_mm, sqrt(400 + 18), 0.5);
    assert_near(found->pores->sphericity, cbrt(36 * G_PI * 180 * 180) / 258, 0.06);
    assert_near(found->pores->depth_mm, 2.5, 0.15);
    assert_int_equal(tg__mask_count(mask), 76 * 16 * 16);
}

RUN_TESTS(cmocka_unit_test(a_sound_part_has_no_pores_and_a_noisier_scan_admits_more),
          cmocka_unit_test(a_faint_spot_is_a_pore_unless_it_lies_on_the_axis),
          cmocka_unit_test(a_doubtful_cavity_counts_only_where_it_could_break_a_limit),
          cmocka_unit_test(pores_and_inclusions_are_placed_and_sized),
          cmocka_unit_test(an_open_pit_and_a_designed_cavity_are_no_pores),
          cmocka_unit_test(a_mask_s_cavities_are_counted_and_a_long_one_is_not_round))
