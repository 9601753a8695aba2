#include "browser.h"

TEST(the_study_scores_every_pair_and_its_turntables_turn)
{
    assert_exits(0, "tomogauge phantom implant --width 64 --out pair");
    run ran = assert_exits(
        0, "tomogauge classify study pair/week1.nrrd pair/week1-labels.nrrd pair/week4.nrrd "
           "pair/week4-labels.nrrd --trees 12 --out study");
    assert_contains(ran.out, "logistic  stratified");
    json_t *runs = json_at(read_json("study/results.json"), "runs");
    assert_int_equal(json_array_size(runs), 20);
    for (int other = 5; other < 20; other++)
        assert_true(number_at(runs, "4.second_scan.2") >
                    number_at(runs, text_of("%d.second_scan.2", other)));
    assert_in_browser("study/report.html", "classify.js");
}

RUN_TESTS(cmocka_unit_test(the_study_scores_every_pair_and_its_turntables_turn))
