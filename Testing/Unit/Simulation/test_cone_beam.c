#include "testing.h"

#include "Simulation/cone_beam.h"
#include "Simulation/solids.h"

static float grey_at(const tg_volume *volume, double x, double y, double z)
{
    float grey, at[3] = {(float)(2 * x + 23.5), (float)(2 * y + 23.5), (float)(2 * z + 15.5)};
    tg__volume_sample(&grey, volume, &at, 1);
    return grey;
}

static tg_volume *scan_tube(tg_substance material, tg__tube tube)
{
    g_autoptr(tg_mesh) rod = NULL, bore = NULL;
    assert_ok(tg__add_rod(&rod, tg__vec_of(0, 0, -5), tg__vec_of(0, 0, 5), 18));
    assert_ok(tg__add_rod(&bore, tg__vec_of(4, 1, -9), tg__vec_of(4, 1, 9), 5));
    tg_grid grid = tg_grid_make(48, 48, 32, 0.5);
    memcpy(grid.origin_mm, (double[]){-11.75, -11.75, -7.75}, sizeof grid.origin_mm);
    tg_volume *volume;
    assert_ok(tg__cone_beam_scan(&volume, (tg__body[]){{rod, material}, {bore, TG_SUBSTANCE_AIR}},
                                 2, &grid, &(tg__cone_beam){tube, 1e10, 0, 0.5, 3, 1}));
    return volume;
}

/* Hubbell and Seltzer's tables give 0.2778 cm²/g for aluminium at 60 keV, and 1.205 for iron. */
TEST(attenuation_follows_the_tables_between_the_energies_it_was_fitted_at)
{
    tg__spectrum spectrum = tg__spectrum_of((tg__tube){15 + 45 * 16 / 8.5, 0});
    assert_near(spectrum.per_mm[TG_SUBSTANCE_ALUMINIUM][8], 0.02778 * 2.70, 0.002);
    assert_near(spectrum.per_mm[TG_SUBSTANCE_STEEL][8], 0.1205 * 7.87, 0.03);
}

TEST(a_light_part_in_a_hard_beam_comes_back_flat_and_in_place)
{
    tg__tube hard = {150, 8};
    g_autoptr(tg_volume) volume = scan_tube(TG_SUBSTANCE_RESIN, hard);
    tg__spectrum spectrum = tg__spectrum_of(hard);
    double resin =
        -logf(tg__transmission(&spectrum, (float[TG_SUBSTANCE_COUNT]){[TG_SUBSTANCE_RESIN] = 10})) /
        10;
    assert_near(grey_at(volume, -3, 0, 0) / resin, 1, 0.03);
    assert_near(grey_at(volume, 4, 1, 0) / resin, 0, 0.03);
    assert_near(grey_at(volume, 0, 9, 0) / resin, 0.5, 0.04);
    assert_near(grey_at(volume, -3, 0, 5) / resin, 0.5, 0.04);
}

TEST(a_dense_part_in_a_soft_beam_is_cupped)
{
    g_autoptr(tg_volume) volume = scan_tube(TG_SUBSTANCE_TITANIUM, (tg__tube){120, 0.1});
    assert_between(grey_at(volume, -1, 0, 0) / grey_at(volume, -8, 0, 0), 0.4, 0.85);
    assert_between(grey_at(volume, 4, 1, 0) / grey_at(volume, -1, 0, 0), 0.1, 0.7);
}

RUN_TESTS(cmocka_unit_test(attenuation_follows_the_tables_between_the_energies_it_was_fitted_at),
          cmocka_unit_test(a_light_part_in_a_hard_beam_comes_back_flat_and_in_place),
          cmocka_unit_test(a_dense_part_in_a_soft_beam_is_cupped))
