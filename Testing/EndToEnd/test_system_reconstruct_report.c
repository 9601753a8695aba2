#include "browser.h"

TEST(the_three_reports_draw)
{
    assert_exits(0, "tomogauge phantom thorax --subjects 4 --voxel 12 --out t");
    assert_exits(0, "sh -c '%s reconstruct build t/labels/* --organs 2,4 --vertices 300 --out db'",
                 TEST_PROGRAM);
    assert_exits(0, "tomogauge reconstruct fit db t/points/simulated-01.csv --out fit");
    assert_exits(0, "tomogauge reconstruct study db --models 1 --no-point-sets --out study");
    assert_in_browser("db/report.html", "reconstruct.js");
    assert_in_browser("fit/report.html", "reconstruct.js");
    assert_in_browser("study/report.html", "reconstruct.js");
}

RUN_TESTS(cmocka_unit_test(the_three_reports_draw))
