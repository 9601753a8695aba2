/* Objects made ready once, to be measured against several others. */
#ifndef TG_METRICS_MEASURE_H
#define TG_METRICS_MEASURE_H

#include "Metrics/deviation.h"

typedef struct tg__operand {
    tg__mask *mask; /* of a label volume, on its own grid; NULL for a mesh */
    tg__surface *surface;
    bool closed;
} tg__operand;

/* A label volume's object is all of `labels` together; with none, every non-zero label. */
tg_status tg__operand_init(tg__operand *out, const tg_object *object, const int64_t *labels,
                           size_t label_count);

/* Takes over `mask`, also on failure. */
tg_status tg__operand_of_mask(tg__operand *out, tg__mask *mask);
void tg__operand_clear(tg__operand *operand);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__operand, tg__operand_clear)

/* The first mask's grid, else one of about `mesh_voxels`; grown until it holds every operand.
 * False if that would be too large. */
bool tg__shared_grid(tg_grid *out, const tg__operand *const *operands, size_t count,
                     double mesh_voxels);

/* A closed operand's voxels on any grid. */
tg_status tg__operand_voxels(tg__mask **out, const tg__operand *operand, const tg_grid *grid);

/* The caller clears both deviations, also on failure. */
tg_status tg__measure(tg_metrics *out, tg__deviation *of_reference, tg__deviation *of_test,
                      const tg__operand *reference, const tg__operand *test,
                      const tg_metrics_options *options);

#endif
