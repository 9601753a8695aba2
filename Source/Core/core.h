/* What every internal file needs: failure, memory, threads and progress. */
#ifndef TG_CORE_CORE_H
#define TG_CORE_CORE_H

#include "tomogauge/core.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

TG_BEGIN_DECLS

/* Returns from the calling function if `call` fails. Use with g_autoptr and g_autofree. */
#define TG_TRY(call)                                                                               \
    do {                                                                                           \
        tg_status tried = (call);                                                                  \
        if (tried != TG_OK)                                                                        \
            return tried;                                                                          \
    } while (0)

/* Sets the message and evaluates to `status`: return tg__fail(TG_ERROR_INPUT, "%s: ...", path). */
#define tg__fail(status, ...) (tg__set_error(__VA_ARGS__), (status))
void tg__set_error(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* If `status` is a failure, puts "subject: " before its message. Returns `status`. */
tg_status tg__blame(tg_status status, const char *subject);

/* Fails unless `version` is one that this release knows. */
tg_status tg__check_version(unsigned version, unsigned newest, const char *type_name);

void tg__notice(const char *format, ...) G_GNUC_PRINTF(1, 2);
const char *tg__command_line(void);

/* Memory whose size depends on the input; release it with g_free. GLib's own allocators abort
 * when memory runs out, so they are for small things only. Never returns NULL for a count of 0. */
void *tg__allocate(size_t count, size_t size, bool zeroed);
#define TG_ALLOCATE_AS(pointer, count, zeroed)                                                     \
    do {                                                                                           \
        (pointer) =                                                                                \
            (__typeof__(pointer))tg__allocate(count, sizeof(__typeof__(*(pointer))), zeroed);      \
        if (!(pointer))                                                                            \
            return TG_ERROR_MEMORY;                                                                \
    } while (0)
#define TG_ALLOCATE(pointer, count) TG_ALLOCATE_AS(pointer, count, false)
#define TG_ALLOCATE_ZEROS(pointer, count) TG_ALLOCATE_AS(pointer, count, true)

/* Such memory may be a scratch file (Core/spill.h). Here g_free and g_autofree know that; GLib
 * does not, so never pass it to g_realloc or to a function that takes it over. */
void tg__free(void *memory);
static inline void tg__autofree(void *pointer)
{
    tg__free(*(void **)pointer);
}
#undef g_free
#define g_free tg__free
#undef g_autofree
#define g_autofree __attribute__((cleanup(tg__autofree)))

/* Gives back all but the first `bytes`. */
void *tg__shrunk(void *memory, size_t bytes);
/* Moves the first `kept` items to a block of `count`. NULL, as from tg__allocate, leaves them. */
void *tg__grown(void *memory, size_t kept, size_t count, size_t size);

static inline GBytes *tg__bytes_take(void *memory, size_t size)
{
    return g_bytes_new_with_free_func(memory, size, tg__free, memory);
}

int tg__threads(void);

/* Tells the caller's callback; TG_CANCELLED if it asks to stop. */
tg_status tg__progress(const char *stage, double fraction);

/* Runs task(0 .. count - 1) side by side and returns the failure with the lowest index, with its
 * message. `stage` names it in progress reports, or is NULL. Loops nested in a task run serially.
 * Loops that cannot fail use `#pragma omp parallel for`; sums must be taken in a fixed order. */
typedef tg_status (*tg__task)(size_t index, void *payload);
tg_status tg__parallel(const char *stage, size_t count, tg__task task, void *payload);

enum {
    TG__THREADED = 1 << 15, /* a light loop over fewer items is not worth sharing out */
    TG__MOST_SHARES = 8
};

/* How many threads should take a stretch each of a light loop over `count` items. */
static inline int tg__shares_for(size_t count)
{
    return count > TG__THREADED ? MIN(tg__threads(), TG__MOST_SHARES) : 1;
}

typedef struct tg__stretch {
    size_t from, to;
} tg__stretch;

static inline tg__stretch tg__share_of(size_t count, size_t share, size_t shares)
{
    return (tg__stretch){count * share / shares, count * (share + 1) / shares};
}

static inline bool tg__stretch_holds(tg__stretch stretch, size_t index)
{
    return index - stretch.from < stretch.to - stretch.from;
}

static inline bool tg__all_zero(const void *bytes, size_t size)
{
    return !size ||
           (!*(const char *)bytes && memcmp(bytes, (const char *)bytes + 1, size - 1) == 0);
}

/* A monotonic clock. */
double tg__seconds(void);

/* Compiles a function for several instruction sets and picks one at run time. What it calls
 * must be TG_INLINE to be compiled along with it. */
#if defined(__x86_64__) && __GNUC__ >= 12 && !defined(__SANITIZE_ADDRESS__)
#define TG_VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define TG_VECTORISED
#endif
#define TG_INLINE static inline __attribute__((always_inline))

TG_END_DECLS
#endif
