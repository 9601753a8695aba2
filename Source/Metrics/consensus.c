#include "Metrics/consensus.h"

#include "Core/libraries.h"
#include "ITK/staple.h"

enum {
    MESH_VOXELS = 1 << 21, /* for raters that are all meshes: 128 along a side */
    MARGIN_VOXELS = 4,     /* of background, from which STAPLE learns each rater's specificity */
    MOST_ITERATIONS = 50   /* it usually settles within 20 */
};

static tg_status staple(tg__mask *all, const GPtrArray *masks)
{
    tg__box box =
        tg__box_grown(tg__mask_bounds(all, 0, all->grid.size[2]), MARGIN_VOXELS, &all->grid);
    size_t count = tg__box_voxels(&box);
    g_autofree uint8_t *votes = NULL;
    g_autofree float *probabilities = NULL;
    TG_ALLOCATE(votes, masks->len * count);
    TG_ALLOCATE(probabilities, count);
    uint8_t *vote = votes;
    for (guint rater = 0; rater < masks->len; rater++)
        for (int64_t z = box.low[2]; z < box.high[2]; z++)
            for (int64_t y = box.low[1]; y < box.high[1]; y++)
                for (int64_t x = box.low[0]; x < box.high[0]; x++)
                    *vote++ = tg__mask_get(masks->pdata[rater], x, y, z);
    TG_TRY(TG_CALL(TG__ITK, tgw_staple, probabilities, votes, masks->len, count, MOST_ITERATIONS));
    const float *probability = probabilities;
    for (int64_t z = box.low[2]; z < box.high[2]; z++)
        for (int64_t y = box.low[1]; y < box.high[1]; y++)
            for (int64_t x = box.low[0]; x < box.high[0]; x++)
                if (*probability++ < 0.5)
                    tg__mask_row(all, y, z)[x / 64] &= ~((uint64_t)1 << x % 64);
    return TG_OK;
}

tg_status tg__consensus(tg__operand *out, const tg__operand *const *raters, size_t count)
{
    *out = (tg__operand){0};
    size_t voters = 0;
    for (size_t i = 0; i < count; i++) {
        if (!raters[i]->closed)
            return tg__fail(TG_ERROR_INPUT, "an open mesh has no inside to vote with; close it");
        voters += !tg__operand_is_empty(raters[i]);
    }
    tg_grid grid = tg_grid_make(1, 1, 1, 1);
    bool exists = voters && 2 * voters >= count;
    if (!exists && count && raters[0]->mask)
        grid = raters[0]->mask->grid;
    if (exists && !tg__shared_grid(&grid, raters, count, MESH_VOXELS))
        return tg__fail(TG_ERROR_INPUT, "the segmentations lie too far apart; check their origins");
    g_autoptr(tg__mask) all = NULL;
    g_autoptr(GPtrArray) masks = g_ptr_array_new_with_free_func((GDestroyNotify)tg__mask_free);
    TG_TRY(tg__mask_new(&all, &grid));
    for (size_t i = 0; exists && i < count; i++) {
        if (tg__operand_is_empty(raters[i]))
            continue;
        tg__mask *mask = NULL;
        TG_TRY(tg__operand_voxels(&mask, raters[i], &grid));
        g_ptr_array_add(masks, mask);
        tg__mask_combine(all, TG__OR, mask);
    }
    if (masks->len > 1 && tg__mask_count(all))
        TG_TRY(staple(all, masks));
    *out = (tg__operand){g_steal_pointer(&all), .closed = true};
    return TG_OK;
}
