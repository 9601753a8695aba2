/* The full leave-one-out study, on simulated thoraxes and on the real cohort. */
#include "testing.h"

static void study(const char *subjects_and_options)
{
    assert_exits(0, "sh -c \"'%s' reconstruct build %s --out db\"", TEST_PROGRAM,
                 subjects_and_options);
    run ran = assert_exits(0, "tomogauge reconstruct study db --out study");
    printf("%s%s%.0f s\n", ran.out, read_text("study/point_sets.csv"), ran.seconds);
    json_t *methods = json_at(read_json("study/results.json"), "methods"), *scores;
    const char *name;
    json_object_foreach(methods, name, scores)
    {
        if (json_is_number(json_at(scores, "total_mm")))
            assert_between(number_at(scores, "total_mm"), number_at(methods, "posterior.total_mm"),
                           20);
    }
    assert_between(number_at(methods, "posterior.outer_coverage"), 0.9, 0.98);
    assert_between(number_at(methods, "posterior.inner_coverage"), 0.9, 0.98);
}

TEST(simulated_thoraxes)
{
    assert_exits(0, "tomogauge phantom thorax --out t");
    study("t/labels/* --organs 2,3,4 --groups t/groups.csv --landmarks t/landmarks");
}

TEST(real_upper_bodies)
{
    study(text_of("'%s'/* --organs 2,3", real_data("shapes/upper-body-openkbp/labels")));
}

RUN_TESTS(cmocka_unit_test(simulated_thoraxes), cmocka_unit_test(real_upper_bodies))
