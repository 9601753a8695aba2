/* Options that several commands share. Each parser returns an exit_status. */
#ifndef TOMOGAUGE_STAGE_OPTIONS_H
#define TOMOGAUGE_STAGE_OPTIONS_H

#include "command.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg_segmentation, tg_segmentation_free)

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
