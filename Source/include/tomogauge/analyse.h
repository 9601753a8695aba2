/* The inside of a scan, a mask or a mesh, with no reference: size, pores, thickness, bone
 * morphometry, and whether a mesh will print. Documentation/analyse.md defines the figures. */
#ifndef TOMOGAUGE_ANALYSE_H
#define TOMOGAUGE_ANALYSE_H

#include "tomogauge/align.h"
#include "tomogauge/segment.h"

TG_BEGIN_DECLS

typedef enum tg_bone_region {
    TG_BONE_REGION_GRID,
    TG_BONE_REGION_ENVELOPE, /* what a ball rolled over the bone cannot reach */
    TG_BONE_REGION_BOX,
    TG_BONE_REGION_MASK
} tg_bone_region;

#define TG_ANALYSE_OPTIONS_VERSION 1
typedef struct tg_analyse_options {
    unsigned version;
    const char *method; /* NULL (default): as tg_method_choose has it */
    int64_t label;      /* the volume is labels: this one, or with 0 all. -1 (default): found out */
    double min_wall_mm; /* show the walls that are thinner; NaN (default): none */
    bool bone;
    tg_bone_region bone_region;
    double bone_box_mm[2][3];   /* opposite corners */
    const tg_volume *bone_mask; /* its non-zero voxels, on any grid */
    double envelope_mm;         /* that ball's radius; 0 (default): five times the mean thickness */
    bool save_volumes;          /* also write the mask and the maps */
    const char *title;
    const char *back_link; /* from the report to the page that lists it; default NULL */
    const tg_segment_options *segment;
    const tg_read_options *read;
} tg_analyse_options;

const tg_option_table *tg_analyse_option_table(void);
#define tg_analyse_options_init(options)                                                           \
    tg_options_init(options, TG_ANALYSE_OPTIONS_VERSION, tg_analyse_option_table())

typedef struct tg_analysis tg_analysis;

/* Borrows a volume, which must outlive the result. Opens no file. */
tg_status tg_analyse(tg_analysis **out, const tg_input *input, const tg_analyse_options *options);

/* results.json, report.html, pores.csv, bodies.csv and surface.vtp. */
tg_status tg_analysis_write(const tg_analysis *analysis, const char *folder);

/* Reads, analyses and writes; with a NULL folder, writes nothing. */
tg_status tg_analyse_file(tg_analysis **out, const char *path, const char *folder,
                          const tg_analyse_options *options);
void tg_analysis_free(tg_analysis *analysis);

/* All that was found, as in results.json; and its gist in a few lines. Free with tg_text_free. */
char *tg_analysis_json(const tg_analysis *analysis);
char *tg_analysis_summary(const tg_analysis *analysis);

TG_END_DECLS
#endif
