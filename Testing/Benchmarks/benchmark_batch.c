/* Whether a batch's time grows in step with its jobs, and its memory not at all. */
#include "benchmark.h"
#include "lab.h"

#include <sys/wait.h>

static void write_jobs(int count)
{
    g_autoptr(GString) table = g_string_new("name,scan,reference,methods\n");
    for (int job = 0; job < count; job++)
        g_string_append_printf(table, "part%d,part/dicom,part/reference.stl,otsu\n", job);
    write_text("jobs.csv", table->str);
}

/* The peak of the batch's own process; a job's is the same however many there are. */
static void time_batch(int count, int threads, const char *folder)
{
    write_jobs(count);
    double start = tg__seconds(), peak_kb = 0;
    GPid batch = start_line("log", "'%s' batch jobs.csv --threads %d --out %s", TEST_PROGRAM,
                            threads, folder);
    g_autofree char *path = g_strdup_printf("/proc/%d/status", batch);
    int outcome;
    for (; waitpid(batch, &outcome, WNOHANG) == 0; g_usleep(5000)) {
        g_autofree char *status = NULL;
        if (g_file_get_contents(path, &status, NULL, NULL) && strstr(status, "VmHWM:"))
            peak_kb = g_ascii_strtod(strstr(status, "VmHWM:") + 6, NULL);
    }
    require(outcome == 0, "%s", read_text("log"));
    double seconds = tg__seconds() - start;
    print_message("%3d jobs, %d thread(s), %-8s %7.2f s %7.4f s a job %5.1f MB\n", count, threads,
                  folder, seconds, seconds / count, peak_kb / 1024);
}

TEST(many_small_jobs)
{
    simulate_block("part", 0);
    time_line("one job by itself, 1 thread",
              "tomogauge evaluate part/dicom --reference part/reference.stl --methods otsu "
              "--threads 1 --out one");
    time_batch(20, 1, "serial");
    time_batch(20, 2, "twenty");
    time_batch(200, 2, "many");
    print_message("and again, with nothing to do:\n");
    time_batch(200, 2, "many");
}

RUN_TESTS(cmocka_unit_test(many_small_jobs))
