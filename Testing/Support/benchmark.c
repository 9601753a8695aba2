#include "benchmark.h"

static const double LONG_SECONDS = 5;

static int by_seconds(const void *a, const void *b)
{
    double difference = ((const run *)a)->seconds - ((const run *)b)->seconds;
    return (difference > 0) - (difference < 0);
}

static run median_run(const char *line, tg_status (*call)(void *), void *payload)
{
    run runs[3] = {0};
    for (int i = 0; i < 3; i++) {
        double start = tg__seconds();
        if (!call) {
            runs[i] = run_line("%s", line);
            require(runs[i].status != 1 && runs[i].status != 2 && runs[i].status <= 4, "%s: %s",
                    line, runs[i].err);
        } else {
            assert_ok(call(payload));
            runs[i].seconds = tg__seconds() - start;
        }
        if (runs[i].seconds > LONG_SECONDS)
            return runs[i];
    }
    qsort(runs, 3, sizeof *runs, by_seconds);
    return runs[1];
}

run time_line(const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    run ran = median_run(line, NULL, NULL);
    print_message("%-58s %8.3f s %7.0f MB\n", label, ran.seconds, ran.peak_mb);
    return ran;
}

double time_call(const char *label, tg_status (*call)(void *payload), void *payload)
{
    double seconds = median_run(NULL, call, payload).seconds;
    print_message("%-58s %8.3f s\n", label, seconds);
    return seconds;
}

void time_peer(const char *label, run ours, const char *format, ...)
{
    const char *python = g_getenv("TOMOGAUGE_PEER_PYTHON");
    if (!python) {
        print_message("%-58s not run: TOMOGAUGE_PEER_PYTHON is unset\n", label);
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *script = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    run peer = median_run(
        text_of("'%s' -B '%s'/Testing/Benchmarks/peers/%s", python, TEST_SOURCE_DIR, script), NULL,
        NULL);
    require(peer.status == 0, "%s", peer.err);
    print_message("%-58s %8.3f s %7.0f MB   ours is %.1f times as fast\n", label, peer.seconds,
                  peer.peak_mb, peer.seconds / ours.seconds);
}
