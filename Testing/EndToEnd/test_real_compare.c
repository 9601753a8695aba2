#include "testing.h"

TEST(all_eight_organs_are_compared_and_the_absent_ones_are_listed)
{
    const char *data = real_data("shapes/headneck-2-raters");
    assert_exits(
        0,
        "tomogauge compare --reference '%s/oncologist' --algorithm 'rater=%s/radiographer' "
        "--every-label --out out",
        data, data);
    json_t *results = read_json("out/results.json");
    assert_int_equal(json_object_size(json_at(results, "labels")), 8);
    assert_int_equal(json_array_size(json_at(results, "failures")), 5);
    const char *failures = read_text("out/failures.csv");
    assert_contains(failures, "TCGA-CV-7245,rater,5,empty");
    assert_contains(failures, "TCGA-CV-A6K0,rater,6,spurious");
    assert_contains(read_text("out/metrics.csv"), ",rater,5,absent,dice,,surface\n");
    double mandible_mm2 = 0;
    for (size_t r = 0; r < json_array_size(json_at(results, "regions")); r++)
        if (strcmp(json_string_value(json_at(results, text_of("regions.%zu.label", r))), "2") == 0)
            mandible_mm2 += number_at(results, text_of("regions.%zu.area_mm2", r));
    assert_between(mandible_mm2, 14000, 24000);
}

/* Both files' labels are parsed at once, as the first numbers that the program reads. */
TEST(a_label_gives_the_same_dice_in_every_run)
{
    const char *data = real_data("shapes/headneck-2-raters");
    for (int n = 0; n < 100; n++) {
        const char *out =
            assert_exits(0,
                         "tomogauge metrics '%s/oncologist/0522c0416.nrrd' "
                         "'%s/radiographer/0522c0416.nrrd' --label 1 --convention monai --json",
                         data, data)
                .out;
        assert_contains(out, "\"dice\": 0.89205");
    }
}

RUN_TESTS(cmocka_unit_test(a_label_gives_the_same_dice_in_every_run),
          cmocka_unit_test(all_eight_organs_are_compared_and_the_absent_ones_are_listed))
