#include "testing.h"

static void assert_covered(json_t *results, double limit_mm)
{
    for (size_t i = 0; i < json_array_size(json_at(results, "subjects")); i++)
        assert_between(number_at(results, text_of("subjects.%zu.coverage_mm", i)), 0, limit_mm);
}

TEST(hippocampi_are_repaired_covered_and_generalise)
{
    assert_exits(0, "tomogauge shape build '%s' --out model",
                 real_data("shapes/hippocampus-msd/labels"));
    json_t *results = read_json("model/results.json");
    assert_between(number_at(results, "quality.after.generalisation_mm.10"), 0.2, 0.45);
    assert_contains(read_text("model/subjects.csv"), "2 handles");
    assert_covered(results, 0.2);
}

TEST(mandibles_with_handles_are_mapped_evenly)
{
    const char *folder = real_data("shapes/mandible-meshes");
    assert_exits(0,
                 "tomogauge shape build '%s/0522c0161.ply' '%s/0522c0248.ply' '%s/0522c0014.ply' "
                 "--iterations 60 --out jaws",
                 folder, folder, folder);
    json_t *results = read_json("jaws/results.json");
    assert_near(number_at(results, "subjects.0.repairs.handles"), 3, 0);
    assert_between(number_at(results, "subjects.0.repairs.largest_move_mm"), 0, 2);
    assert_between(number_at(results, "subjects.0.area_distortion"), 1, 1.2);
    assert_covered(results, 0.7);
}

RUN_TESTS(cmocka_unit_test(hippocampi_are_repaired_covered_and_generalise),
          cmocka_unit_test(mandibles_with_handles_are_mapped_evenly))
