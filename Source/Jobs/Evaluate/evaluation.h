/* An evaluation in the making, shared by the files of that study. */
#ifndef TG_STUDIES_EVALUATION_H
#define TG_STUDIES_EVALUATION_H

#include "Jobs/Evaluate/options.h"
#include "Registration/align.h"
#include "Report/evaluation.h"
#include "Segmentation/foreign.h"
#include "Segmentation/methods.h"

/* One method's part, measured against the posed reference. */
typedef struct tg__trial {
    tg_method_result result;
    tg__segmented *segmented; /* its mask is the part */
    tg__mask *foreign, *touched;
    /* An earlier trial with the same part, whose surface and distances serve; else this one. */
    const struct tg__trial *measured;
    tg__surface *surface; /* NULL if the mask is mostly noise */
    tg__deviation of_part, of_reference;
    tg__map map;
} tg__trial;

struct tg_evaluation {
    tg_evaluate_options *options;
    tg__findings findings;
    tg_volume *owned_scan;
    tg__scan *scan;
    tg__edge_survey *edges;
    tg__surface *reference; /* posed, once the pose is found */
    bool *on_open_border;   /* for each vertex of an open reference; else NULL */
    tg__footprint footprint;
    double likeness_mm;
    tg__trial trials[TG_MOST_METHODS];
    tg__map reference_map;
    json_t *inputs, *seconds;
    double clock;
};
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg_evaluation, tg_evaluation_free)

tg_status tg__evaluation_new(tg_evaluation **out, const tg_evaluate_options *options);

/* The pose and every method's metrics. Takes over `reference`. */
tg_status tg__evaluation_measure(tg_evaluation *e, const tg_volume *scan, tg_mesh *reference);

/* The verdict, patches, voids, walls and budget of the first method. */
tg_status tg__evaluation_inspect(tg_evaluation *e);
tg_status tg__evaluation_budget(tg_evaluation *e);

/* Adds the time since the last lap to `stage`. */
void tg__evaluation_lap(tg_evaluation *e, const char *stage);

static inline tg__subject tg__evaluation_subject(const tg_evaluation *e)
{
    return (tg__subject){e->scan, e->edges, e->findings.dark, &e->findings.segment};
}

/* Finds which material is meant and where the reference lies, and moves the reference there. */
tg_status tg__evaluation_locate(tg_evaluation *e, tg_mesh *reference);

tg_status tg__trial_segment(tg__trial *trial, const tg_evaluation *e, tg_method method,
                            double level_shift);
tg_status tg__trial_measure(tg__trial *trial, tg_evaluation *e, tg_smoothing smoothing,
                            int iterations);
void tg__trial_clear(tg__trial *trial);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__trial, tg__trial_clear)

/* A page's version of `samples`, keeping the peaks beyond `limit_mm`. */
tg_status tg__map_make(tg__map *map, const tg_mesh *samples, const tg__deviation *deviation,
                       size_t most_vertices, double limit_mm);
void tg__map_clear(tg__map *map);

/* Pictures and plots for the page, as tasks that can run beside the writing of other files. */
typedef struct tg__illustrator tg__illustrator;
tg_status tg__illustrator_new(tg__illustrator **out, size_t *task_count, const tg_evaluation *e);
tg_status tg__illustrator_run(tg__illustrator *illustrator, size_t task);
const tg__illustrations *tg__illustrator_result(const tg__illustrator *illustrator);
void tg__illustrator_free(tg__illustrator *illustrator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__illustrator, tg__illustrator_free)

#endif
