#include "IO/isolate.h"
#include "testing.h"

#include <pthread.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    TASKS = 9
};

static const char *describe(void *settings, size_t index, void *payload G_GNUC_UNUSED)
{
    *(size_t *)settings = index;
    return "marker";
}

static tg_status misbehave(const char *path, const void *settings)
{
    size_t index = *(const size_t *)settings;
    if (!exists(path))
        return tg__fail(TG_ERROR_OUTPUT, "not in the caller's folder");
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

static tg_status run_tasks(const char *stage, bool carries_on, int *outcomes)
{
    write_text("marker", "");
    return tg__isolate(&(tg__isolation){stage, TASKS, 0, 0, sizeof(size_t), describe, receive,
                                        carries_on ? record : NULL, outcomes});
}

TEST(a_crash_fails_one_task_only)
{
    const int expected[] = {
        0, -TG_ERROR_INPUT, -TG_ERROR_INPUT, 30, -TG_ERROR_INPUT, 50, 60, -TG_ERROR_OUTPUT, 80};
    for (int threads = 1; threads <= 3; threads++) {
        int outcomes[TASKS] = {1};
        tg_set_threads(threads);
        assert_ok(run_tasks(NULL, true, outcomes));
        assert_memory_equal(outcomes, expected, sizeof expected);
        assert_fails(run_tasks(NULL, false, outcomes), TG_ERROR_INPUT, "stopped its reader");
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
    assert_int_equal(run_tasks("work", true, outcomes), TG_CANCELLED);
    tg_set_progress(NULL, NULL);
}

static int forks;

static void count_fork(void)
{
    forks++;
}

TEST(the_caller_is_never_forked_and_its_folder_is_followed)
{
    int outcomes[TASKS] = {0};
    pthread_atfork(count_fork, NULL, NULL);
    assert_int_equal(mkdir("elsewhere", 0777), 0);
    assert_int_equal(unlink("marker"), 0);
    assert_int_equal(chdir("elsewhere"), 0);
    assert_ok(run_tasks(NULL, true, outcomes));
    assert_int_equal(outcomes[8], 80);
    assert_int_equal(forks, 0);
}

/* This program is its own reader program. */
int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "serve") == 0)
        tg__serve((tg__isolated_task *const[]){misbehave});
    tg__reader_program = "/proc/self/exe";
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_crash_fails_one_task_only), cmocka_unit_test(it_can_be_cancelled),
        cmocka_unit_test(the_caller_is_never_forked_and_its_folder_is_followed)};
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
