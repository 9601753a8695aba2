/* Objects made ready once, to be measured against several others. */
#ifndef TG_METRICS_MEASURE_H
#define TG_METRICS_MEASURE_H

#include "Metrics/deviation.h"
#include "Metrics/options.h"

typedef struct tg__operand {
    tg__mask *mask;       /* of a label volume, on its own grid; NULL for a mesh */
    tg__surface *surface; /* of a mask: NULL until it is added */
    bool closed;
    bool is_cropped; /* to less than the grid that it was drawn on */
} tg__operand;

/* A mesh, or the set's voxels. `known` (may be NULL) gets, for each of the set's words, whether the
 * object has that label. */
tg_status tg__operand_init(tg__operand *out, bool *known, const tg_object *object,
                           const tg__label_set *set);
tg_status tg__operand_add_surface(tg__operand *operand);
bool tg__operand_is_empty(const tg__operand *operand);

static inline bool tg__operand_is_set(const tg__operand *operand)
{
    return operand->mask || operand->surface;
}

void tg__operand_clear(tg__operand *operand);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__operand, tg__operand_clear)

/* The first mask's grid, else one of about `mesh_voxels`; grown until it holds every operand.
 * False if that would be too large. */
bool tg__shared_grid(tg_grid *out, const tg__operand *const *operands, size_t count,
                     double mesh_voxels);

/* A closed operand's voxels on any grid. */
tg_status tg__operand_voxels(tg__mask **out, const tg__operand *operand, const tg_grid *grid);

/* All of a score but its name. The surface convention needs both operands' surfaces; where they
 * have them, the deviations are filled in. The caller clears those, also on failure. */
tg_status tg__measure(tg_score *out, tg__deviation *of_reference, tg__deviation *of_test,
                      const tg__operand *reference, const tg__operand *test,
                      const tg_metrics_options *options);

#endif
