/* Page faults cost more than most passes over the data. A library must leave the heap's settings
 * alone, so the program makes them. */
#include "command.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MOST_BYTES_FROM_HEAP = 32 << 20,
    KEPT_BYTES = 128 << 20
};

void prepare_heap(void)
{
#if defined(M_MMAP_THRESHOLD) && !defined(__SANITIZE_ADDRESS__)
    /* Stages reuse each other's memory. */
    mallopt(M_MMAP_THRESHOLD, MOST_BYTES_FROM_HEAP);
    mallopt(M_TRIM_THRESHOLD, KEPT_BYTES);
    /* The heap grows once by what it will keep, and that part takes huge pages. */
    mallopt(M_TOP_PAD, KEPT_BYTES);
    char *start = sbrk(0);
    g_autofree void *forces_growth = g_malloc(1 << 20);
    start -= (uintptr_t)start % sysconf(_SC_PAGESIZE);
    madvise(start, (char *)sbrk(0) - start, MADV_HUGEPAGE);
#endif
}
