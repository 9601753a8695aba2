/* Page faults cost more than most passes over the data. A library must leave the heap's settings
 * alone, so the program makes them. */
#include "command.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MOST_BYTES_FROM_HEAP = 32 << 20,
    KEPT_BYTES = 256 << 20,
    THREADS_AN_ARENA = 4,
    SPARING_BYTES = 8 << 20 /* in place of both, under a limit */
};

void prepare_heap(void)
{
#if defined(M_MMAP_THRESHOLD) && !defined(__SANITIZE_ADDRESS__)
    /* Stages reuse each other's memory. */
    mallopt(M_MMAP_THRESHOLD, MOST_BYTES_FROM_HEAP);
    mallopt(M_TRIM_THRESHOLD, KEPT_BYTES);
    /* So do threads, a few to each arena, of which only the first has huge pages. */
    mallopt(M_ARENA_MAX, (int)g_get_num_processors() / THREADS_AN_ARENA + 1);
    /* The heap grows once by what it will keep, and that part takes huge pages. */
    mallopt(M_TOP_PAD, KEPT_BYTES);
    char *start = sbrk(0);
    g_autofree void *forces_growth = g_malloc(1 << 20);
    start -= (uintptr_t)start % sysconf(_SC_PAGESIZE);
    madvise(start, (char *)sbrk(0) - start, MADV_HUGEPAGE);
#endif
}

int parse_memory(double *megabytes, const char *size)
{
    static const char *const units[] = {"m", "mb", "g", "gb", "t", "tb", NULL};
    char *unit;
    *megabytes = g_ascii_strtod(size, &unit);
    g_autofree char *lower = g_strstrip(g_ascii_strdown(unit, -1));
    if (!(*megabytes > 0) || !g_strv_contains(units, lower))
        return usage_error("--memory takes a size with its unit, such as 800M or 16G, not '%s'",
                           size);
    *megabytes *= *lower == 't' ? 1e6 : *lower == 'g' ? 1e3 : 1;
    return EXIT_DONE;
}

int limit_memory(double megabytes)
{
#if defined(M_MMAP_THRESHOLD) && !defined(__SANITIZE_ADDRESS__)
    mallopt(M_MMAP_THRESHOLD, SPARING_BYTES);
    mallopt(M_TRIM_THRESHOLD, 2 * SPARING_BYTES);
    mallopt(M_TOP_PAD, 0);
    malloc_trim(0);
#endif
    return tg_set_memory(megabytes) == TG_OK ? EXIT_DONE : usage_error("%s", tg_last_error());
}
