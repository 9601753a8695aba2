#include "Core/spill.h"

#include <omp.h>
#include <stdatomic.h>

static _Thread_local tg_progress_callback progress_callback;
static _Thread_local void *progress_payload;

void tg_set_threads(int count)
{
    omp_set_num_threads(count > 0 ? count : omp_get_num_procs());
}

int tg__threads(void)
{
    return omp_in_parallel() ? 1 : omp_get_max_threads();
}

void tg_set_progress(tg_progress_callback callback, void *payload)
{
    progress_callback = callback;
    progress_payload = payload;
}

bool tg_progress_until_set(const char *stage, double fraction, void *payload)
{
    (void)stage, (void)fraction;
    return !__atomic_load_n((bool *)payload, __ATOMIC_RELAXED);
}

tg_status tg__progress(const char *stage, double fraction)
{
    if (progress_callback && !progress_callback(stage, fraction, progress_payload))
        return tg__fail(TG_CANCELLED, "cancelled");
    return TG_OK;
}

/* The notice callback belongs to the calling thread, which passes on what the others have to say.
 */
static void hold_notice(const char *message, void *held)
{
#pragma omp critical(tg_held_notices)
    g_queue_push_tail(held, g_strdup(message));
}

static tg_status run_task(tg__task task, size_t index, void *payload, GQueue *held)
{
    tg__spill_tend();
    if (omp_get_thread_num() == 0)
        return task(index, payload);
    tg_set_notices(hold_notice, held);
    tg_status status = task(index, payload);
    tg_set_notices(NULL, NULL);
    return status;
}

tg_status tg__parallel(const char *stage, size_t count, tg__task task, void *payload)
{
    atomic_size_t first_failure = count;
    tg_status failure = TG_OK;
    char *message = NULL;
    GQueue held = G_QUEUE_INIT;
    /* A single task runs outside a parallel region, so that its own loops get the threads. */
    if (count == 1)
        return task(0, payload);
#pragma omp parallel for schedule(dynamic)
    for (size_t i = 0; i < count; i++) {
        if (i > first_failure)
            continue;
        tg_status status = stage ? tg__progress(stage, (double)i / (double)count) : TG_OK;
        if (status == TG_OK)
            status = run_task(task, i, payload, &held);
        if (status == TG_OK)
            continue;
#pragma omp critical(tg_parallel_failure)
        if (i < first_failure) {
            first_failure = i;
            failure = status;
            g_free(message);
            message = g_strdup(tg_last_error());
        }
    }
    for (char *notice; (notice = g_queue_pop_head(&held)); g_free(notice))
        tg__notice("%s", notice);
    if (message)
        tg__set_error("%s", message);
    g_free(message);
    return failure;
}

double tg__seconds(void)
{
    return (double)g_get_monotonic_time() * 1e-6;
}

/* GLib makes its C locale on first use. A thread that waits for that gets an errno, which makes
 * g_ascii_string_to_signed and its kin refuse a good number. */
__attribute__((constructor)) static void make_c_locale_before_threads(void)
{
    (void)g_ascii_strtoll("0", NULL, 10);
}
