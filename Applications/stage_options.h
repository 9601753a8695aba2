/* Options that several commands share. Each parser returns an exit_status. */
#ifndef TOMOGAUGE_STAGE_OPTIONS_H
#define TOMOGAUGE_STAGE_OPTIONS_H

#include "command.h"

extern const GOptionEntry smoothing_option_table[];

int parse_smoothing_options(tg_smoothing *kind, int *iterations);

/* A mesh file as it is; of a volume the surface of `label`, or with -1 of its segmentation. */
int read_surface(tg_mesh **out, const char *path, const tg_read_options *read, int64_t label,
                 tg_method method, const tg_segment_options *options);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg_segmentation, tg_segmentation_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg_classifier, tg_classifier_free)

/* Says on standard error what is wrong with the reference, if anything is. */
void print_diagnosis(const tg_alignment *alignment);

/* Returns from a command if a parser fails. */
#define PARSE(call)                                                                                \
    do {                                                                                           \
        int parsed = (call);                                                                       \
        if (parsed != EXIT_DONE)                                                                   \
            return parsed;                                                                         \
    } while (0)

#endif
