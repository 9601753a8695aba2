/* The main job: specimen and nominal -> pose -> deviation -> defects -> verdict -> report. */
#ifndef TG_JOBS_EVALUATE_EVALUATION_H
#define TG_JOBS_EVALUATE_EVALUATION_H

#include "IO/files.h"
#include "Inspection/verdict.h"
#include "Jobs/Evaluate/options.h"
#include "Jobs/Evaluate/pair.h"
#include "Report/evaluation.h"

/* One method's specimen, measured against the placed nominal. */
typedef struct tg__measurement {
    tg_method_result result;
    tg__ct_part part;   /* empty unless a volume was measured */
    tg__hash mask_hash; /* outlives the mask */
    /* An earlier one with the same part, whose specimen and comparison serve; else this one. */
    const struct tg__measurement *source;
    tg__specimen *specimen; /* NULL if the method found no surface, or mostly noise */
    tg__comparison comparison;
    tg__map map; /* of its side of that, for the page; with no mesh if there was no specimen */
    tg__porosity *porosity; /* of a volume, once it was looked into; else NULL */
    GArray *defects;        /* of tg__defect, likewise */
    double streaked_share;  /* of its volume, where neither could be seen */
} tg__measurement;

/* What every method is measured against. */
typedef struct tg__setup {
    tg__located located;
    tg__placed *placed;
    tg__footprint footprint; /* in a volume */
} tg__setup;

/* Borrows `nominal`, `options` and the measured volume. */
tg_status tg__setup_make(tg__setup *out, tg__input *measured, tg__nominal *nominal,
                         const tg_evaluate_options *options);
/* Its last step, which may be taken again with another pose. */
tg_status tg__setup_place(tg__setup *setup, const tg__nominal *nominal);
void tg__setup_clear(tg__setup *setup);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__setup, tg__setup_clear)

/* Segments a volume; does nothing for a surface. */
tg_status tg__measurement_segment(tg__measurement *out, const tg__setup *setup,
                                  const tg_evaluate_options *options, tg_method method,
                                  double level_shift);
/* Finds its defects and pores, and fills the pores: they are no error of form. */
tg_status tg__measurement_look_inside(tg__measurement *m, const tg__setup *setup,
                                      const tg_evaluate_options *options);
/* Fills the same pores in another method's mask. */
tg_status tg__fill_pores_of(tg__mask *mask, const tg__measurement *first);
tg_status tg__measurement_finish(tg__measurement *m, const tg__setup *setup,
                                 const tg_evaluate_options *options);
/* The last step of that, for a measurement that has its specimen. */
tg_status tg__measurement_compare(tg__measurement *m, const tg__placed *placed,
                                  const tg_evaluate_options *options, bool has_clutter);
void tg__measurement_clear(tg__measurement *m);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__measurement, tg__measurement_clear)

struct tg_evaluation {
    tg_evaluate_options *options;
    tg__input measured;
    tg__nominal *nominal;
    tg__setup setup;
    tg__measurement measurements[TG_MOST_METHODS];
    tg__findings findings;
    tg__map reference_map;        /* against the first method */
    char *reference_path;         /* NULL if it was given in memory */
    char **reference_identifiers; /* of a reference that is a scan */
    json_t *inputs, *seconds;
    double clock;
};
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg_evaluation, tg_evaluation_free)

tg_status tg__evaluation_new(tg_evaluation **out, const tg_evaluate_options *options);

/* The whole job, once `measured` and `nominal` are set. */
tg_status tg__evaluation_run(tg_evaluation *e);

/* Adds the time since the last lap to `stage`. */
void tg__evaluation_lap(tg_evaluation *e, const char *stage);

/* Judges a measurement, and appends it to a GArray of tg__part. Takes its pores and defects. */
tg_status tg__add_part(GArray *parts, tg__measurement *m, const tg__setup *setup,
                       const tg_evaluate_options *options);
void tg__part_clear(void *part);

/* The datums are measured at the best fit. This clears `m`, which is to be made again from them. */
tg_status tg__move_to_datums(tg__setup *setup, tg__measurement *m,
                             const tg_evaluate_options *options);

/* Appends to a GArray of tg__part each further copy among what `first` left as foreign. */
tg_status tg__add_copies(GArray *parts, const tg__measurement *first, const tg__setup *setup,
                         const tg_evaluate_options *options);

/* Of a later method, keeps only what is shown or saved. */
tg_status tg__describe_later(tg__measurement *m, const tg_evaluate_options *options);

/* The first method's patches, voids, walls and maps. */
tg_status tg__describe_first(tg_evaluation *e);
tg_status tg__find_budget(tg__budget *out, const tg__measurement *first, const tg__setup *setup,
                          const tg__findings *findings);

void tg__map_clear(tg__map *map);

/* Pictures and plots for the page, as tasks that can run beside the writing of other files. */
typedef struct tg__illustrator tg__illustrator;
tg_status tg__illustrator_new(tg__illustrator **out, size_t *task_count, const tg_evaluation *e);
tg_status tg__illustrator_run(tg__illustrator *illustrator, size_t task);
const tg__illustrations *tg__illustrator_result(const tg__illustrator *illustrator);
void tg__illustrator_free(tg__illustrator *illustrator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__illustrator, tg__illustrator_free)

#endif
