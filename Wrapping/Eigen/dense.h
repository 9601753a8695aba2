/* Dense linear algebra. Matrices are row-major. */
#ifndef TGW_EIGEN_DENSE_H
#define TGW_EIGEN_DENSE_H

#include "tomogauge/core.h"

TG_BEGIN_DECLS

/* Eigenvalues of a symmetric matrix, descending, with one eigenvector a row of `vectors`. */
tg_status tgw_symmetric_eigen(double *values, double *vectors, const double *matrix, size_t size);

/* Solves matrix * x = right for a symmetric, positive semi-definite matrix. `x` and `right` have
 * `size` rows and `columns` columns, and may be the same array. */
tg_status tgw_symmetric_solve(double *x, const double *matrix, const double *right, size_t size,
                              size_t columns);

/* The rotation nearest to a 3 x 3 matrix, by its singular value decomposition. */
tg_status tgw_nearest_rotation(double rotation[9], const double matrix[9]);

/* Replaces a positive definite matrix by the inverse of its lower Cholesky factor. */
tg_status tgw_whitening(double *matrix, size_t size);

/* out (rows x columns) = a (rows x inner) * b (inner x columns). A flag says that the operand is
 * stored as its transpose. */
tg_status tgw_multiply(double *out, const double *a, bool a_transposed, const double *b,
                       bool b_transposed, size_t rows, size_t inner, size_t columns);

TG_END_DECLS
#endif
