/* What the projections in hardening.c share with the fit of their weights. */
#ifndef TG_SEGMENTATION_HARDENING_MODEL_H
#define TG_SEGMENTATION_HARDENING_MODEL_H

#include "Segmentation/hardening.h"
#include "Segmentation/radon.h"

enum {
    LANES = TG__SLICE_LANES,
    CURVES = 4, /* concave functions of a length: three that level off, and a cubic for scatter */
    EDGE_TERMS = 4, /* functions of its gradient */
    OF_LENGTH = CURVES + EDGE_TERMS,
    MOST_BASES = 2 * OF_LENGTH + 1,
};

/* The scan around its material, in cubes of `binning` voxels. Slice z is lane z / stacks of stack
 * z % stacks, so a slice's neighbours lie in the same lane, and any stack spans the whole scan. */
typedef struct model {
    const tg__scan *scan, *shapes;
    const tg__edge_survey *edges[2];
    const tg__cone *cone;
    int materials, binning, stacks, depth;
    bool is_pilot; /* one voxel then stands for each cube */
    tg__box box;
    tg__radon radon;
    size_t pixels, rays;   /* in a stack */
    float insert_ratio;    /* of the insert's contrast to the first material's */
    float per_longest[2];  /* of the total attenuation, and of the insert's length */
    tg__lanes *filled[2];  /* the share of each pixel that each material takes */
    tg__lanes *lengths[2]; /* the total attenuation, and the insert's length */
    tg__lanes *bases;      /* reconstructed for the middle stack */
    float weights[MOST_BASES], linear[2];
    tg_volume *corrected;
    void *memory[3];
} model;

static inline int base_count(const model *m)
{
    return m->materials == 2 ? MOST_BASES : OF_LENGTH;
}

static inline float *filled_at(const model *m, int material, int x, int y, int z)
{
    return (float *)&m
               ->filled[material][z % m->stacks * m->pixels + (size_t)y * m->radon.width + x] +
           z / m->stacks;
}

/* The voxel in the middle of a cube. */
static inline void voxel_of(int64_t voxel[3], const model *m, int x, int y, int z)
{
    for (int axis = 0; axis < 3; axis++)
        voxel[axis] = m->box.low[axis] +
                      (axis == 0   ? x
                       : axis == 1 ? y
                                   : z) *
                          m->binning +
                      m->binning / 2;
}

static inline float grey_at(const model *m, const int64_t voxel[3])
{
    float grey;
    tg__volume_load(&grey, m->scan->volume,
                    tg__voxel_index(m->scan->grid, voxel[0], voxel[1], voxel[2]), 1);
    return grey;
}

/* 0 for the background, 1 for the first material, 2 for the insert. */
static inline int class_at(const model *m, const int64_t voxel[3])
{
    float grey = grey_at(m, voxel);
    int found = 0;
    for (int n = 0; n < m->materials; n++)
        found += 2 * grey > m->edges[n]->low + m->edges[n]->high;
    return found;
}

/* One stack of the weighted functions, at every `step`th pixel. */
tg_status tg__reconstruct_hardening(tg__lanes *slices, const model *m, int stack,
                                    const float *weights, const float linear[2], int step);

/* Sets the model's weights. `out` is 0 if a correction is not worthwhile. */
tg_status tg__fit_hardening(tg__hardening *out, model *m);

#endif
