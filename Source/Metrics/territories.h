/* A reference surface shared out among the vertices of a coarser mesh that lies on it. */
#ifndef TG_METRICS_TERRITORIES_H
#define TG_METRICS_TERRITORIES_H

#include "Metrics/deviation.h"

typedef struct tg__territories tg__territories;

/* Borrows `landmarks`, whose vertices must not move meanwhile, and `reference`. */
tg_status tg__territories_new(tg__territories **out, const tg_mesh *landmarks,
                              const tg__surface *reference);
void tg__territories_free(tg__territories *territories);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__territories, tg__territories_free)

/* For each landmark: the mean distance over its territory, in both directions and weighted by area,
 * with the sign that prevails there. */
tg_status tg__territory_errors(float *out, const tg__territories *territories,
                               const tg__deviation *of_reference, const tg__deviation *of_test,
                               const tg__surface *test);

#endif
