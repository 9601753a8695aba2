#include "Core/spill.h"

#include <sys/mman.h>

enum {
    PAGE_BYTES = 4096,
    HUGE_PAGE_BYTES = 2 << 20
};

/* Faulting in 4 kB at a time costs more than most passes over the data. */
static void prefer_huge_pages(char *memory, size_t bytes)
{
#ifdef MADV_HUGEPAGE
    size_t into_page = (uintptr_t)memory % PAGE_BYTES;
    if (bytes >= HUGE_PAGE_BYTES)
        madvise(memory - into_page, bytes + into_page, MADV_HUGEPAGE);
#endif
}

void *tg__allocate(size_t count, size_t size, bool zeroed)
{
    size_t bytes;
    void *memory = NULL;
    bool is_countable = g_size_checked_mul(&bytes, MAX(count, 1), size);
    if (is_countable && tg__should_spill(bytes))
        return tg__spill(bytes);
    if (is_countable)
        memory = zeroed ? g_try_malloc0(bytes) : g_try_malloc(bytes);
    if (memory)
        prefer_huge_pages(memory, bytes);
    else
        tg__set_error("not enough memory for another %.0f MB; use a smaller input or free some",
                      (double)count * (double)size / 1e6);
    return memory;
}

void *tg__shrunk(void *memory, size_t bytes)
{
    return tg__is_spilled(memory) ? memory : g_realloc(memory, MAX(bytes, 1));
}

void *tg__grown(void *memory, size_t kept, size_t count, size_t size)
{
    void *grown = tg__allocate(count, size, false);
    if (grown && memory) {
        memcpy(grown, memory, kept * size);
        tg__free(memory);
    }
    return grown;
}

#undef g_free
void tg__free(void *memory)
{
    if (!tg__spill_free(memory))
        g_free(memory);
}
