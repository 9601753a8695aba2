/* What `classify train` and `classify study` share. */
#ifndef TOMOGAUGE_TRAIN_OPTIONS_H
#define TOMOGAUGE_TRAIN_OPTIONS_H

#include "stage_options.h"

extern const GOptionEntry train_option_table[];

/* Also pairs the arguments into `*examples`, which the caller frees. Returns an exit_status. */
int parse_train_options(tg_train_options *options, tg_labelled_scan **examples,
                        const invocation *call);

#endif
