/* What a learner sees of a voxel. Every value depends on the voxel's place in the scan alone, never
 * on the tile that it was asked for in.
 *
 * Wide features are worked out on coarse cells and interpolated, so that they cost no more than
 * narrow ones and no volume of features is ever held. */
#ifndef TG_CLASSIFICATION_FEATURES_H
#define TG_CLASSIFICATION_FEATURES_H

#include "Classification/intensity.h"
#include "Classification/tiles.h"
#include "Geometry/field.h"

enum {
    TG__GREY_LAYERS = 5,
    TG__LAYERS = 9, /* the rest hold structure tensors */
    TG__MOST_FEATURES = 74
};

typedef struct tg__feature_set {
    bool multiscale, position, direction;
    double scale_mm;
} tg__feature_set;

/* NULL-ended. */
char **tg__feature_names(const tg__feature_set *set);

/* In units of scale_mm. Stored models depend on these. */
typedef struct tg__layer_plan {
    double sigma, cell;
    double inner_sigma; /* of a tensor's gradient */
} tg__layer_plan;
extern const tg__layer_plan tg__layer_plans[TG__LAYERS];

typedef struct tg__layer {
    int bins[3]; /* voxels in a cell */
    tg_grid grid;
    tg_volume *channels[6]; /* cell means; none where the cells are the scan's own voxels */
    double sigma_cells[3];  /* the smoothing that is still to do */
} tg__layer;

/* A scan with its coarse layers. Borrows the scan. */
typedef struct tg__context {
    const tg_volume *scan;
    tg__feature_set set;
    tg__grey_map grey;
    tg__layer voxels, layers[TG__LAYERS];
} tg__context;

tg_status tg__context_new(tg__context **out, const tg_volume *scan, const tg__feature_set *set,
                          tg__grey_map grey);
void tg__context_free(tg__context *context);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__context, tg__context_free)

/* The most that making a context holds. */
double tg__context_bytes(const tg_grid *grid, const tg__feature_set *set);

/* One channel of a layer in a box of cells, smoothed, with a rim of one cell and spare lanes. */
typedef struct tg__patch {
    float *values;
    int64_t origin, row, slice;
    float per_cell[3]; /* one over a cell's sides, in units of scale_mm */
} tg__patch;

tg_status tg__patch_of(tg__patch *out, const tg__context *context, const tg__layer *layer,
                       int channel, const tg__box *cells);

TG_INLINE const float *tg__patch_at(const tg__patch *patch, int64_t x, int64_t y, int64_t z)
{
    return patch->values + (patch->origin + x + y * patch->row + z * patch->slice);
}

/* All that the features of one tile need. */
typedef struct tg__window tg__window;

tg_status tg__window_new(tg__window **out, const tg__context *context, const tg__box *tile);
void tg__window_free(tg__window *window);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__window, tg__window_free)

/* Feature f of the TG__LANES voxels from (x, y, z) goes to out[f * TG__BLOCK] on. `x` is a whole
 * number of such runs into the tile. Lanes past the
 * tile hold finite nonsense. */
void tg__window_features(float *out, const tg__window *window, int64_t x, int64_t y, int64_t z);

#endif
