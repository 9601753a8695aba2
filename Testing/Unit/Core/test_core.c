#include "testing.h"

#include "Core/order.h"

TEST(sorting_is_stable_and_ordered)
{
    tg__random random = tg__random_stream(1, 0);
    uint64_t items[5000];
    for (size_t i = 0; i < G_N_ELEMENTS(items); i++)
        items[i] = tg__keyed((uint32_t)tg__random_bits(&random) & 0xf00f00f0, i);
    assert_ok(tg__sort_keyed(items, G_N_ELEMENTS(items)));
    for (size_t i = 1; i < G_N_ELEMENTS(items); i++)
        assert_true(items[i - 1] < items[i]);
}

TEST(a_quantile_is_the_lowest_value_that_holds_its_share)
{
    tg__random random = tg__random_stream(2, 0);
    float values[999], weights[999];
    for (int trial = 0; trial <= 20; trial++) {
        double total = 0, below = 0, at_or_below = 0, share = trial / 20.0;
        for (int i = 0; i < 999; i++) {
            values[i] = (float)tg__random_normal(&random);
            total += weights[i] = (float)tg__random_below(&random, 4);
        }
        double quantile = tg__quantile(values, weights, 999, share);
        for (int i = 0; i < 999; i++) {
            below += values[i] < quantile ? weights[i] : 0;
            at_or_below += values[i] <= quantile ? weights[i] : 0;
        }
        assert_true(at_or_below >= share * total && at_or_below > below);
        assert_true(below < share * total || below == 0);
    }
    assert_true(isnan(tg__quantile(values, weights, 0, 0.5)));
}

static tg_status fail_from_seven(size_t index, void *payload G_GNUC_UNUSED)
{
    return index < 7 ? TG_OK : tg__fail(TG_ERROR_INPUT, "task %zu failed", index);
}

static bool cancel(const char *stage, double fraction G_GNUC_UNUSED, void *payload)
{
    *(const char **)payload = stage;
    return false;
}

TEST(parallel_work_reports_its_first_failure_and_can_be_cancelled)
{
    assert_fails(tg__parallel(NULL, 100, fail_from_seven, NULL), TG_ERROR_INPUT, "task 7 failed");
    const char *stage = "";
    tg_set_threads(1);
    tg_set_progress(cancel, &stage);
    assert_int_equal(tg__parallel("work", 5, fail_from_seven, NULL), TG_CANCELLED);
    assert_string_equal(stage, "work");
    tg_set_progress(NULL, NULL);
    tg_set_threads(0);
}

static tg_status speak_slowly(size_t index, void *payload G_GNUC_UNUSED)
{
    g_usleep(1000);
    tg__notice("%zu", index);
    return TG_OK;
}

static void add_up(const char *message, void *total)
{
    *(long *)total += atol(message);
}

TEST(notices_from_every_thread_reach_the_caller)
{
    long total = 0;
    tg_set_threads(3);
    tg_set_notices(add_up, &total);
    assert_ok(tg__parallel(NULL, 21, speak_slowly, NULL));
    tg_set_notices(NULL, NULL);
    assert_int_equal(total, 210);
}

TEST(an_impossible_allocation_is_an_error)
{
    tg_volume *volume;
    tg_grid grid = tg_grid_make(INT32_MAX, INT32_MAX, 4, 1);
    assert_fails(tg_volume_new(&volume, &grid, TG_FLOAT32), TG_ERROR_MEMORY, "not enough memory");
    assert_null(volume);
}

RUN_TESTS(cmocka_unit_test(sorting_is_stable_and_ordered),
          cmocka_unit_test(a_quantile_is_the_lowest_value_that_holds_its_share),
          cmocka_unit_test(parallel_work_reports_its_first_failure_and_can_be_cancelled),
          cmocka_unit_test(notices_from_every_thread_reach_the_caller),
          cmocka_unit_test(an_impossible_allocation_is_an_error))
