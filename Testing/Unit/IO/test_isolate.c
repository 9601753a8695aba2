#include "IO/isolate.h"
#include "testing.h"

#include <signal.h>

enum {
    TASKS = 9
};

static tg_status misbehave(size_t index, void *payload G_GNUC_UNUSED)
{
    if (index == 1)
        abort();
    if (index == 2)
        exit(0);
    if (index == 4)
        raise(SIGSEGV);
    if (index == 7)
        return tg__fail(TG_ERROR_OUTPUT, "seven");
    tg__reply(&(int){(int)index * 10}, sizeof(int));
    return TG_OK;
}

static tg_status receive(size_t index, size_t part G_GNUC_UNUSED, void *bytes, size_t size,
                         void *payload)
{
    memcpy((int *)payload + index, bytes, size);
    return TG_OK;
}

static tg_status record(size_t index, tg_status status, void *payload)
{
    ((int *)payload)[index] = -(int)status;
    return TG_OK;
}

TEST(a_crash_fails_one_task_only)
{
    const int expected[] = {
        0, -TG_ERROR_INPUT, -TG_ERROR_INPUT, 30, -TG_ERROR_INPUT, 50, 60, -TG_ERROR_OUTPUT, 80};
    for (int threads = 1; threads <= 3; threads++) {
        int outcomes[TASKS] = {1};
        tg_set_threads(threads);
        assert_ok(tg__isolate(&(tg__isolation){NULL, TASKS, misbehave, receive, record, outcomes}));
        assert_memory_equal(outcomes, expected, sizeof expected);
        assert_fails(tg__isolate(&(tg__isolation){NULL, TASKS, misbehave, receive, NULL, outcomes}),
                     TG_ERROR_INPUT, "stopped its reader");
    }
}

static bool refuse(const char *stage G_GNUC_UNUSED, double fraction G_GNUC_UNUSED,
                   void *payload G_GNUC_UNUSED)
{
    return false;
}

TEST(it_can_be_cancelled)
{
    int outcomes[TASKS];
    tg_set_progress(refuse, NULL);
    assert_int_equal(
        tg__isolate(&(tg__isolation){"work", TASKS, misbehave, receive, record, outcomes}),
        TG_CANCELLED);
    tg_set_progress(NULL, NULL);
}

static GMutex busy;

static tg_status need_lock(size_t index, void *payload)
{
    g_mutex_lock(&busy);
    return misbehave(index + 3, payload);
}

static bool release_lock(const char *stage G_GNUC_UNUSED, double fraction G_GNUC_UNUSED,
                         void *children)
{
    if (++*(int *)children == 1)
        g_mutex_unlock(&busy);
    return true;
}

TEST(a_child_that_inherits_a_held_lock_is_replaced)
{
    int outcome = 0, children = 0;
    g_mutex_lock(&busy);
    tg_set_progress(release_lock, &children);
    assert_ok(tg__isolate(&(tg__isolation){"work", 1, need_lock, receive, NULL, &outcome}));
    tg_set_progress(NULL, NULL);
    assert_int_equal(outcome, 30);
    assert_int_equal(children, 2);
}

RUN_TESTS(cmocka_unit_test(a_child_that_inherits_a_held_lock_is_replaced),
          cmocka_unit_test(a_crash_fails_one_task_only), cmocka_unit_test(it_can_be_cancelled))
