/* Classifiers and labelled scans as files. */
#ifndef TG_STUDIES_CLASSIFY_FILES_H
#define TG_STUDIES_CLASSIFY_FILES_H

#include "Classification/training.h"
#include "IO/files.h"

GBytes *tg__classifier_bytes(const tg_classifier *classifier);

/* Labelled scans that are read when they are first needed, with the labels on the scan's grid. */
typedef struct tg__shelf {
    tg__examples examples;
    const tg_labelled_scan *given;
    const tg_read_options *read;
    tg_volume *(*held)[2];
} tg__shelf;

tg_status tg__shelf_init(tg__shelf *shelf, const tg_labelled_scan *given, size_t count,
                         const tg_read_options *read);
void tg__shelf_clear(tg__shelf *shelf);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__shelf, tg__shelf_clear)

#endif
