/* The job `analyse`: material -> size and bodies -> pores -> thickness -> bone, walls -> report. */
#ifndef TG_JOBS_ANALYSE_ANALYSIS_H
#define TG_JOBS_ANALYSE_ANALYSIS_H

#include "Report/analysis.h"

struct tg_analysis {
    tg__analysed found;
    bool saves_volumes;
    const tg_volume *volume; /* NULL for a mesh */
    tg_volume *owned_volume;
    double black, white; /* the grey values that slices span */
    tg__mask *mask;      /* the material, on found.grid; NULL for an open mesh */
    tg__mask *scanned;   /* clear of the padding; NULL where there is none */
    tg__mask *region;    /* of the bone figures; NULL for the whole grid */
    tg_mesh *drawn;      /* a mesh as it was given; NULL for a volume */
    tg_mesh *surface;
    tg__box box; /* of found.grid, which the maps cover */
    tg_volume *thickness, *separation;
    char *file_hash;
};
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg_analysis, tg_analysis_free)

/* A checked copy, with `segment` pointing to the second result. */
tg_status tg__analyse_options(tg_analyse_options *out, tg_segment_options *segment,
                              const tg_analyse_options *given);

/* Sets the mask, the surface, the volume and the pores, from `volume` or else from `drawn`. */
tg_status tg__find_material(tg_analysis *a, const tg_analyse_options *options);

/* The whole job, once `volume` or `drawn` is set. */
tg_status tg__analysis_run(tg_analysis *a, const tg_analyse_options *options);

tg_status tg__analysis_views_make(tg__analysis_views *out, const tg_analysis *a);
void tg__analysis_views_clear(tg__analysis_views *views);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__analysis_views, tg__analysis_views_clear)

#endif
