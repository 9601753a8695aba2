/* Sparse symmetric systems, whose pattern is analysed once and whose values may change. */
#ifndef TGW_EIGEN_SPARSE_H
#define TGW_EIGEN_SPARSE_H

#include "tomogauge/core.h"

TG_BEGIN_DECLS

typedef struct tgw_sparse tgw_sparse;

/* A `size` x `size` matrix with entries at `places` (row, column). A place stands for its mirror
 * image too, so give only one of the two. Places may repeat: their values add up. */
tg_status tgw_sparse_new(tgw_sparse **out, size_t size, uint32_t (*places)[2], size_t count);
void tgw_sparse_free(tgw_sparse *matrix);

/* One value a place. Fails if the matrix is singular. */
tg_status tgw_sparse_factorise(tgw_sparse *matrix, const double *values);

/* `x` and `right` are row-major with `columns` columns, and may be the same array. */
tg_status tgw_sparse_solve(double *x, const tgw_sparse *matrix, const double *right,
                           size_t columns);

TG_END_DECLS
#endif
