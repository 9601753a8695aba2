/* A printable surface from a scan, a mask or a mesh: what the `mesh` command does. */
#ifndef TOMOGAUGE_SURFACE_H
#define TOMOGAUGE_SURFACE_H

#include "tomogauge/align.h"
#include "tomogauge/segment.h"

TG_BEGIN_DECLS

#define TG_SURFACE_OPTIONS_VERSION 1
typedef struct tg_surface_options {
    unsigned version;
    const char *method; /* NULL (default): as tg_method_choose has it */
    int64_t label;      /* the volume is labels: this one, or with 0 all. -1 (default): a scan */
    int smoothing_iterations;
    bool laplacian;
    int64_t triangles; /* decimate to about this many; 0 (default): keep all */
    const tg_segment_options *segment;
    const tg_read_options *read;
} tg_surface_options;

const tg_option_table *tg_surface_option_table(void);
#define tg_surface_options_init(options)                                                           \
    tg_options_init(options, TG_SURFACE_OPTIONS_VERSION, tg_surface_option_table())

/* How far smoothing and decimation moved the surface, from each one's vertices to the other. */
typedef struct tg_surface_change {
    double mean_mm, greatest_mm; /* NaN if neither was asked for */
} tg_surface_change;

/* `change` may be NULL. If `triangles` cannot be reached without harm, a notice says so. */
tg_status tg_surface_make(tg_mesh **out, tg_surface_change *change, const tg_input *input,
                          const tg_surface_options *options);
tg_status tg_surface_of_file(tg_mesh **out, tg_surface_change *change, const char *path,
                             const tg_surface_options *options);

TG_END_DECLS
#endif
