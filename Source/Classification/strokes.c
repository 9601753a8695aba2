#include "Classification/strokes.h"

#include "Classification/apply.h"
#include "Core/order.h"
#include "Geometry/bodies.h"

/* Marks up to twice this many voxels apart are one stroke: the finer features overlap that far. */
enum {
    JOINING_VOXELS = 2
};

struct tg__strokes {
    tg__bodies *bodies[TG__MOST_CLASSES];
    uint8_t *folds[TG__MOST_CLASSES]; /* of each body */
};
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__strokes, tg__strokes_free)

/* The largest first. */
static tg_status share_out(uint8_t *folds, int64_t loads[TG__FOLDS], const tg__bodies *bodies)
{
    g_autofree uint64_t *order = NULL;
    TG_ALLOCATE(order, bodies->count);
    for (size_t i = 0; i < bodies->count; i++)
        order[i] = tg__keyed(~tg__float_key((float)bodies->voxels[i]), i);
    TG_TRY(tg__sort_keyed(order, bodies->count));
    for (size_t i = 0; i < bodies->count; i++) {
        uint32_t body = (uint32_t)order[i];
        int lightest = 0;
        for (int fold = 1; fold < TG__FOLDS; fold++)
            lightest = loads[fold] < loads[lightest] ? fold : lightest;
        folds[body] = (uint8_t)lightest;
        loads[lightest] += bodies->voxels[body];
    }
    return TG_OK;
}

tg_status tg__strokes_find(tg__strokes **out, int64_t (*loads)[TG__FOLDS], const tg_volume *labels,
                           const int64_t *classes, size_t class_count)
{
    g_autoptr(tg__strokes) strokes = g_new0(tg__strokes, 1);
    for (size_t k = 0; k < class_count; k++) {
        g_autoptr(tg__mask) mask = NULL;
        TG_TRY(tg__mask_of_value(&mask, labels, classes[k]));
        TG_TRY(tg__mask_dilate(mask, JOINING_VOXELS, true));
        TG_TRY(tg__bodies_find(&strokes->bodies[k], mask));
        TG_ALLOCATE(strokes->folds[k], strokes->bodies[k]->count);
        TG_TRY(share_out(strokes->folds[k], loads[k], strokes->bodies[k]));
    }
    *out = g_steal_pointer(&strokes);
    return TG_OK;
}

void tg__strokes_free(tg__strokes *strokes)
{
    for (size_t k = 0; strokes && k < TG__MOST_CLASSES; k++) {
        tg__bodies_free(strokes->bodies[k]);
        g_free(strokes->folds[k]);
    }
    g_free(strokes);
}

int tg__stroke_fold(const tg__strokes *strokes, size_t class_index, const int32_t at[3])
{
    const tg__bodies *bodies = strokes->bodies[class_index];
    size_t run = bodies->first_run[at[1] + bodies->grid.size[1] * at[2]];
    while (bodies->runs[run].to <= at[0])
        run++;
    return strokes->folds[class_index][bodies->body_of_run[run]];
}
