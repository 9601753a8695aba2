#include "Registration/landmarks.h"
#include "testing.h"

enum {
    COUNT = 5
};

TEST(skipped_landmarks_keep_their_places_and_wrong_pairs_are_refused)
{
    double on_part[COUNT][3] = {{0, 0, 0}, {30, 0, 0}, {0, 20, 0}, {0, 0, 10}, {25, 15, 8}},
           in_scan[COUNT][3];
    tg_transform move = tg__rotation(tg__vec_of(1, -2, 0.5), tg__vec_of(3, 4, 5));
    for (int i = 0; i < COUNT; i++)
        memcpy(in_scan[i], tg__apply(&move, tg__load_doubles(on_part[i])).at, sizeof *in_scan);
    tg_points reference = {COUNT, on_part, NULL}, scan = {COUNT, in_scan, NULL};
    tg__pose pose;
    in_scan[4][0] += 0.3;
    assert_ok(tg__fit_landmarks(&pose, &reference, &scan));
    assert_between(pose.spread_mm, 0.03, 0.1);

    on_part[1][0] = in_scan[4][0] = NAN;
    assert_ok(tg__fit_landmarks(&pose, &reference, &scan));
    assert_int_equal(pose.matched, 3);
    assert_near(tg__distance(tg__apply(&pose.to_reference, tg__load_doubles(in_scan[1])),
                             tg__vec_of(30, 0, 0)),
                0, 1e-4);

    memcpy(in_scan[2], in_scan[1], sizeof *in_scan);
    assert_fails(tg__fit_landmarks(&pose, &reference, &scan), TG_ERROR_INPUT,
                 "cannot be the same points");
}

RUN_TESTS(cmocka_unit_test(skipped_landmarks_keep_their_places_and_wrong_pairs_are_refused))
