#include "benchmark.h"

#include <unistd.h>

enum {
    LEAST_RUNS = 3,
    MOST_RUNS = 7
};
static const double ENOUGH_SECONDS = 8;

static run run_once(const char *line, tg_status (*call)(void *), void *payload)
{
    require(line || call, "there is nothing to time");
    if (!line) {
        double start = tg__seconds();
        assert_ok(call(payload));
        return (run){.seconds = tg__seconds() - start};
    }
    run ran = run_line("%s", line);
    require(ran.status != 1 && ran.status != 2 && ran.status <= 4, "%s: %s", line, ran.err);
    return ran;
}

/* The first runs pay for cold caches and fresh memory. */
static bool needs_more(int runs, double start)
{
    return runs < LEAST_RUNS || (runs < MOST_RUNS && tg__seconds() - start < ENOUGH_SECONDS);
}

static run fastest_run(const char *line, tg_status (*call)(void *), void *payload)
{
    run best = {.seconds = INFINITY};
    sync(); /* or the inputs would still be going to disk */
    double start = tg__seconds();
    for (int runs = 0; needs_more(runs, start); runs++) {
        run ran = run_once(line, call, payload);
        best = ran.seconds < best.seconds ? ran : best;
    }
    return best;
}

void time_threads(const char *label, const char *line, tg_status (*call)(void *), void *payload)
{
    sync();
    double best[] = {INFINITY, INFINITY}, start = tg__seconds();
    for (int runs = 0; needs_more(runs, start); runs++)
        for (int threads = 1; threads <= 2; threads++) {
            tg_set_threads(threads);
            run ran =
                run_once(line ? text_of("%s --threads %d", line, threads) : NULL, call, payload);
            best[threads - 1] = MIN(best[threads - 1], ran.seconds);
        }
    tg_set_threads(0);
    print_message("%-50s %8.3f s, on two threads %8.3f s: %.2f times as fast\n", label, best[0],
                  best[1], best[0] / best[1]);
}

run time_line(const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    run ran = fastest_run(line, NULL, NULL);
    print_message("%-58s %8.3f s %7.0f MB\n", label, ran.seconds, ran.peak_mb);
    return ran;
}

double time_call(const char *label, tg_status (*call)(void *payload), void *payload)
{
    double seconds = fastest_run(NULL, call, payload).seconds;
    print_message("%-58s %8.3f s\n", label, seconds);
    return seconds;
}

void time_other_program(const char *label, run ours, const char *line)
{
    g_auto(GStrv) words = NULL;
    require(g_shell_parse_argv(line, NULL, &words, NULL), "cannot split: %s", line);
    g_autofree char *program = g_find_program_in_path(words[0]);
    if (!program) {
        print_message("%-58s not run: %s is not installed\n", label, words[0]);
        return;
    }
    run peer = fastest_run(line, NULL, NULL);
    require(peer.status == 0, "%s", peer.err);
    print_message("%-58s %8.3f s %7.0f MB   ours is %.1f times as fast\n", label, peer.seconds,
                  peer.peak_mb, peer.seconds / ours.seconds);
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
    time_other_program(
        label, ours,
        text_of("'%s' -B '%s'/Testing/Benchmarks/peers/%s", python, TEST_SOURCE_DIR, script));
}
