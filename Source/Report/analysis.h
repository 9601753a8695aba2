/* What `analyse` found, and its files. */
#ifndef TG_REPORT_ANALYSIS_H
#define TG_REPORT_ANALYSIS_H

#include "Morphometry/bone.h"
#include "Morphometry/printing.h"
#include "Report/porosity.h"
#include "tomogauge/analyse.h"

typedef enum tg__input_kind {
    TG__INPUT_SCAN,
    TG__INPUT_MASK,
    TG__INPUT_MESH
} tg__input_kind;

typedef struct tg__analysed {
    tg__input_kind kind;
    char *name, *title, *back_link; /* each may be NULL */
    char **notes;                   /* the reader's; borrowed */
    tg_grid grid;                   /* of the input, or of a closed mesh's voxels; else of size 0 */
    tg_method method;               /* of a scan, with the next */
    double level;

    double volume_mm3; /* of the material; NaN for an open mesh */
    double area_mm2, cut_area_mm2;
    tg__vec low, high;
    GArray *bodies;         /* of tg__shell, the largest first */
    tg__porosity *porosity; /* NULL for an open mesh */
    tg__thickness_summary thickness;

    bool has_walls, has_bone;
    double min_wall_mm;
    tg__thin_walls walls;
    tg__bone bone;
    tg_bone_region bone_region;
    double envelope_mm;
    tg__printing printing; /* of a mesh */
} tg__analysed;

/* What a pixel of a slice is, in its green channel. */
enum {
    TG__SLICE_MATERIAL = 1,
    TG__SLICE_PORE = 2,
    TG__SLICE_INCLUSION = 4,
    TG__SLICE_BEYOND_REGION = 8
};

/* Slices across one axis of the grid. In each PNG, red is the grey value, green those flags and
 * blue the thickness, from 0 to the top of its colour scale. */
typedef struct tg__slice_stack {
    GPtrArray *pictures; /* of GBytes */
    GArray *indices;     /* int64_t */
    double width_mm, height_mm;
    tg__vec right, up; /* unit vectors */
} tg__slice_stack;

/* Triangles to be shown within the faint surface, and places at which to look for them. */
typedef struct tg__highlight {
    const char *name;
    tg_mesh *mesh;
    GArray *places; /* of tg__vec */
} tg__highlight;

enum {
    TG__MOST_HIGHLIGHTS = 8
};

typedef struct tg__analysis_views {
    tg_mesh *surface; /* coarse */
    float *thickness_mm;
    tg__colour_scale scale;
    tg__vec eye, up;
    GBytes *still;
    tg__highlight highlights[TG__MOST_HIGHLIGHTS];
    size_t highlight_count;
    tg__slice_stack stacks[3]; /* with NULL pictures for an open mesh */
    GBytes *still_slice;
} tg__analysis_views;

void tg__json_add_analysis(json_t *results, const tg__analysed *found);
char *tg__analysis_summary(const tg__analysed *found);

/* Why a mesh will not print, as sentences. */
json_t *tg__printing_obstacles(const tg__analysed *found);

tg_status tg__write_analysis_tables(tg__output *output, const tg__analysed *found);
tg_status tg__write_analysis_page(tg__output *output, const tg__analysed *found,
                                  const tg__analysis_views *views, const json_t *results);

extern const char *const TG__BONE_REGION_NAMES[];

#endif
