#include "Core/pool.h"

enum {
    LEAST_CHUNK_BYTES = 1 << 20,
    GROWTH = 4, /* a new chunk is that of those before over this, which bounds the waste */
    ALIGNMENT = 16
};

void *tg__pool_take(tg__pool *pool, size_t bytes)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&pool->mutex);
    bytes = (MAX(bytes, 1) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (bytes > pool->left) {
        size_t size = MAX(bytes, LEAST_CHUNK_BYTES + pool->total / GROWTH);
        char *chunk = tg__allocate(size, 1, false);
        if (!chunk)
            return NULL;
        pool->chunks = g_slist_prepend(pool->chunks, chunk);
        pool->next = chunk;
        pool->total += pool->left = size;
    }
    pool->left -= bytes;
    pool->next += bytes;
    return pool->next - bytes;
}

void tg__pool_clear(tg__pool *pool)
{
    g_slist_free_full(pool->chunks, tg__free);
    *pool = (tg__pool){0};
}
