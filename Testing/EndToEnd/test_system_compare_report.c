#include "browser.h"
#include "cohorts.h"

/* `upper` swells the top and `lower` the bottom. One case of `upper` is wild at the bottom. */
static void write_report(void)
{
    if (exists("out"))
        return;
    const char *const folders[] = {"truth", "upper", "lower"};
    for (int i = 0; i < 3; i++) {
        write_eggs(folders[i], 6, i == 1 ? 1 : 0, i == 2 ? 0.5 : 0);
        write_egg(text_of("%s/<img src=x onerror=alert(1)>.nrrd", folders[i]), 6, i == 1 ? 1 : 0,
                  i == 1   ? -6
                  : i == 2 ? 0.5
                           : 0);
    }
    assert_exits(0, "tomogauge compare --reference truth --algorithm upper=upper --algorithm "
                    "'</script>lower=lower' --tolerance 0.1 --regions 2 --out out");
}

TEST(every_interaction_works)
{
    write_report();
    assert_in_browser("out/report.html", "compare.js");
}

TEST(without_webgl_a_picture_and_the_table_stand_in)
{
    write_report();
    assert_in_browser_with("out/report.html", "compare_still.js", "--disable-3d-apis");
}

TEST(a_tie_names_all_and_labels_can_be_switched)
{
    write_report();
    assert_exits(0,
                 "tomogauge compare --reference truth --algorithm one=upper --algorithm two=upper "
                 "--algorithm three=upper "
                 "--every-label --regions 1 --out labels");
    assert_in_browser("labels/report.html", "compare_labels.js");
}

RUN_TESTS(cmocka_unit_test(every_interaction_works),
          cmocka_unit_test(without_webgl_a_picture_and_the_table_stand_in),
          cmocka_unit_test(a_tie_names_all_and_labels_can_be_switched))
