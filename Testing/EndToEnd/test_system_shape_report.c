#include "browser.h"
#include "populations.h"

TEST(sliders_move_the_shape_and_colours_switch)
{
    write_pears("pears", 4, 3);
    assert_exits(0, "mv pears/0.ply 'pears/<img src=x onerror=alert(1)>.ply'");
    assert_exits(0, "tomogauge shape build pears --landmarks 162 --out model");
    assert_in_browser("model/report.html", "shape.js");
}

RUN_TESTS(cmocka_unit_test(sliders_move_the_shape_and_colours_switch))
