/* The options of an evaluation, as the job holds them. */
#ifndef TG_JOBS_EVALUATE_OPTIONS_H
#define TG_JOBS_EVALUATE_OPTIONS_H

#include "Core/core.h"
#include "tomogauge/evaluate.h"

/* A checked copy of `given` (may be NULL), of the newest version, in which `read`, `segment` and
 * `align` are never NULL. It owns its text and seeds. Meshes, landmarks and the classifier are
 * borrowed, and good only during the call that was given them. */
tg_status tg__evaluate_options_resolve(tg_evaluate_options **out, const tg_evaluate_options *given);
void tg__evaluate_options_free(tg_evaluate_options *options);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg_evaluate_options, tg__evaluate_options_free)

#endif
