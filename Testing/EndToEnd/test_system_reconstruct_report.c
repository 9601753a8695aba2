#include "browser.h"

TEST(a_whole_study_runs_and_the_three_reports_draw)
{
    assert_exits(0, "tomogauge phantom thorax --subjects 8 --voxel 12 --out t");
    assert_exits(0,
                 "sh -c \"'%s' reconstruct build t/labels/* --organs 2,4 --vertices 300 --groups "
                 "t/groups.csv --landmarks t/landmarks --out db\"",
                 TEST_PROGRAM);
    assert_exits(0, "tomogauge reconstruct fit db t/points/simulated-01.csv --out fit");
    assert_exits(0, "tomogauge reconstruct study db --models 2 --out study");
    json_t *results = read_json("study/results.json");
    assert_int_equal(json_object_size(json_at(results, "methods")), TG_RECONSTRUCT_METHOD_COUNT);
    assert_between(number_at(results, "methods.posterior.total_mm"), 1,
                   0.8 * number_at(results, "methods.7A.total_mm"));
    assert_between(number_at(results, "methods.posterior.coverage"), 0.85, 0.99);
    assert_between(number_at(results, "methods.M3S.total_mm"), 1, 15);
    assert_between(number_at(results, "point_sets.M16bs.7AA.2.total_mm"), 1,
                   number_at(results, "point_sets.M18.7AA.0.total_mm"));
    assert_in_browser("db/report.html", "reconstruct.js");
    assert_in_browser("fit/report.html", "reconstruct.js");
    assert_in_browser("study/report.html", "reconstruct.js");
}

RUN_TESTS(cmocka_unit_test(a_whole_study_runs_and_the_three_reports_draw))
