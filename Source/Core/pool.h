/* Many small blocks that are freed together. They are cut from large ones, which unlike small ones
 * can go to a scratch file. */
#ifndef TG_CORE_POOL_H
#define TG_CORE_POOL_H

#include "Core/core.h"

/* Starts as all zeros. */
typedef struct tg__pool {
    GMutex mutex;
    GSList *chunks;
    char *next;
    size_t left, total; /* in bytes */
} tg__pool;

/* As tg__allocate, with no zeroing. Threads may take side by side. */
void *tg__pool_take(tg__pool *pool, size_t bytes);
#define TG_TAKE(pointer, pool, count)                                                              \
    do {                                                                                           \
        (pointer) =                                                                                \
            (__typeof__(pointer))tg__pool_take(pool, (count) * sizeof(__typeof__(*(pointer))));    \
        if (!(pointer))                                                                            \
            return TG_ERROR_MEMORY;                                                                \
    } while (0)

void tg__pool_clear(tg__pool *pool);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__pool, tg__pool_clear)

#endif
