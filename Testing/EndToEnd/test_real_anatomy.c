#include "testing.h"

#include "IO/files.h"

/* Four anatomical landmarks came with each vertebra, and the model never sees them. */
TEST(vertebrae_keep_their_canal_and_their_landmarks)
{
    const char *folder = real_data("shapes/vertebrae");
    assert_exits(0, "tomogauge shape build '%s' --points '%s/verse010.csv' --out model", folder,
                 folder);
    assert_int_equal(number_at(read_json("model/results.json"), "topology.genus"), 1);
    const char *others[] = {"013", "016", "018", "022", "023", "024", "026", "030", "041"};
    double mean_mm = 0;
    for (size_t s = 0; s < G_N_ELEMENTS(others); s++) {
        g_autoptr(tg_points) own = NULL, carried = NULL;
        assert_ok(tg_points_read(&own, text_of("%s/verse%s.csv", folder, others[s])));
        assert_ok(tg_points_read(&carried, text_of("model/points/verse%s.mrk.json", others[s])));
        for (size_t i = 0; i < 4; i++)
            mean_mm += tg__distance(tg__load_doubles(own->positions_mm[i]),
                                    tg__load_doubles(carried->positions_mm[i])) /
                       36;
    }
    printf("landmarks land %.2f mm off\n", mean_mm);
    assert_between(mean_mm, 0, 3.5);
}

TEST(a_skull_is_decimated_to_a_printable_mesh)
{
    assert_exits(0,
                 "tomogauge mesh '%s' --threshold 226 --largest --smooth 20 --triangles 20000 "
                 "--out skull.stl",
                 real_data("volumes/ct-cranium-with-mesh/cranium.nrrd"));
    assert_exits(0, "tomogauge analyse skull.stl --out skull");
    assert_true(json_is_true(json_at(read_json("skull/results.json"), "printing.printable")));
}

RUN_TESTS(cmocka_unit_test(vertebrae_keep_their_canal_and_their_landmarks),
          cmocka_unit_test(a_skull_is_decimated_to_a_printable_mesh))
