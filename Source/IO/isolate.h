/* Runs other libraries' parsers and codecs in child processes. On a damaged file they may abort,
 * exit, print or loop; here that becomes a failure of one task. */
#ifndef TG_IO_ISOLATE_H
#define TG_IO_ISOLATE_H

#include "Core/core.h"

typedef struct tg__isolation {
    const char *stage; /* for progress; may be NULL */
    size_t count;
    /* Runs in a child, which has one thread and must not start OpenMP's. Only what it passes to
     * tg__reply comes back. The libraries that it calls must be loaded beforehand. */
    tg__task task;
    /* These run in the caller's process, side by side for different tasks. `part` counts a task's
     * replies from 0; `bytes` may be changed but not kept. */
    tg_status (*receive)(size_t index, size_t part, void *bytes, size_t size, void *payload);
    /* Gets each failure, with its message set, and returns TG_OK to carry on. NULL stops. */
    tg_status (*failed)(size_t index, tg_status status, void *payload);
    void *payload;
} tg__isolation;

tg_status tg__isolate(const tg__isolation *work);
void tg__reply(const void *bytes, size_t size);

/* For a task: caps the child's memory at a margin plus `bytes`, so that a parser which believes a
 * false length fails at once. */
void tg__allow_memory(double bytes);

#endif
