#include "Core/core.h"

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

tg_status tg__progress(const char *stage, double fraction)
{
    if (progress_callback && !progress_callback(stage, fraction, progress_payload))
        return tg__fail(TG_CANCELLED, "cancelled");
    return TG_OK;
}

tg_status tg__parallel(const char *stage, size_t count, tg__task task, void *payload)
{
    atomic_size_t first_failure = count;
    tg_status failure = TG_OK;
    char *message = NULL;
    /* A single task runs outside a parallel region, so that its own loops get the threads. */
    if (count == 1)
        return task(0, payload);
#pragma omp parallel for schedule(dynamic)
    for (size_t i = 0; i < count; i++) {
        if (i > first_failure)
            continue;
        tg_status status = stage ? tg__progress(stage, (double)i / (double)count) : TG_OK;
        if (status == TG_OK)
            status = task(i, payload);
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
    if (message)
        tg__set_error("%s", message);
    g_free(message);
    return failure;
}

double tg__seconds(void)
{
    return (double)g_get_monotonic_time() * 1e-6;
}
