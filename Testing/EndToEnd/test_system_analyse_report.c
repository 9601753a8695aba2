#include "browser.h"

TEST(slices_page_and_overlays_switch)
{
    assert_exits(0, "tomogauge phantom aneurysm --width 64 --out phantom");
    assert_exits(0, "tomogauge analyse phantom/dicom --min-wall 5 --out result");
    assert_in_browser("result/report.html", "analyse.js");
}

RUN_TESTS(cmocka_unit_test(slices_page_and_overlays_switch))
