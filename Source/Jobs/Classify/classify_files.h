/* Classifiers and labelled scans as files. */
#ifndef TG_JOBS_CLASSIFY_FILES_H
#define TG_JOBS_CLASSIFY_FILES_H

#include "Classification/training.h"
#include "IO/files.h"

/* Labelled scans that are read when they are first needed, with the labels on the scan's grid. */
typedef struct tg__example_cache {
    tg__examples examples;
    const tg_labelled_scan *given;
    const tg_read_options *read;
    tg_volume *(*held)[2];
} tg__example_cache;

tg_status tg__example_cache_init(tg__example_cache *cache, const tg_labelled_scan *given,
                                 size_t count, const tg_read_options *read);
void tg__example_cache_clear(tg__example_cache *cache);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__example_cache, tg__example_cache_clear)

#endif
