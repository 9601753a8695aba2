/* What a scanner's own files say of a folder of images: Bruker SkyScan's .log, Nikon's .xtekct and
 * Waygate's .pca. */
#ifndef TG_IO_STACK_LOG_H
#define TG_IO_STACK_LOG_H

#include "Core/core.h"

/* Numbers that are not stated are 0. */
typedef struct tg__stack_log {
    const char *name; /* "the SkyScan log"; NULL if there is none */
    double spacing_mm[3];
    double size[3];
    double number_step;      /* between the numbers of neighbouring files */
    bool is_seen_from_above; /* with the slices numbered from below, which is left-handed */
    const char *why_not_slices;
} tg__stack_log;

/* For `count` images whose names are `prefix` and a number, in the folder of `first`. `paths` (may
 * be NULL) lists the files there. */
tg__stack_log tg__stack_log_find(const GPtrArray *paths, const char *first, const char *prefix,
                                 size_t count);

#endif
