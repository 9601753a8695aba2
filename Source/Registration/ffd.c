#include "Registration/ffd.h"

#include "Eigen/dense.h"
#include "Registration/ffd_support.h"

tg_status tg__ffd_new(tg_ffd **out, float (*points)[3], size_t count, const int grid[3])
{
    *out = NULL;
    g_autoptr(tg_ffd) ffd = g_new0(tg_ffd, 1);
    tg__vec low, high;
    tg__points_bounds(&low, &high, points, count);
    const double margin_share = 0.02; /* of the diagonal; stored databases depend on it */
    double margin = MAX(margin_share * tg__distance(low, high), 1e-6);
    ffd->count = 1;
    for (int axis = 0; axis < 3; axis++) {
        ffd->low.at[axis] = low.at[axis] - margin;
        ffd->extent_mm.at[axis] = high.at[axis] - low.at[axis] + 2 * margin;
        ffd->count *= ffd->size[axis] = grid[axis] + 2;
    }
    TG_ALLOCATE_ZEROS(ffd->shifts, ffd->count);
    *out = g_steal_pointer(&ffd);
    return TG_OK;
}

void tg_ffd_free(tg_ffd *ffd)
{
    if (ffd)
        g_free(ffd->shifts);
    g_free(ffd);
}

TG_VECTORISED void tg__ffd_move(float (*out)[3], const tg_ffd *ffd, float (*points)[3],
                                size_t count)
{
    for (size_t i = 0; i < count; i++) {
        support s;
        find_support(&s, ffd, points[i]);
        patch around;
        load_patch(&around, ffd->shifts, ffd->size, s.first);
        tg__shift shift = gather(&around, &s);
        for (int axis = 0; axis < 3; axis++)
            out[i][axis] = points[i][axis] + shift[axis];
    }
}

void tg_ffd_apply(tg_mesh *mesh, const tg_ffd *ffd)
{
    const size_t block = 4096;
#pragma omp parallel for
    for (size_t first = 0; first < mesh->vertex_count; first += block)
        tg__ffd_move(mesh->vertices + first, ffd, mesh->vertices + first,
                     MIN(block, mesh->vertex_count - first));
}

/* The matrix that takes `old` spline coefficients to the nearest `size` ones. */
static tg_status spline_projection(double *out, int size, int old)
{
    g_autofree double *gram = g_new0(double, size *size);
    int samples = 4 * MAX(size, old);
    for (int n = 0; n <= samples; n++) {
        float weights[4], old_weights[4];
        int cell = spline_weights(weights, (double)n / samples, size);
        int old_cell = spline_weights(old_weights, (double)n / samples, old);
        for (int i = 0; i < 4; i++)
            for (int j = 0; j < 4; j++) {
                gram[(cell + i) * size + cell + j] += (double)weights[i] * weights[j];
                out[(cell + i) * old + old_cell + j] += (double)weights[i] * old_weights[j];
            }
    }
    return tgw_symmetric_solve(out, gram, out, size, old);
}

tg_status tg__ffd_regrid(tg_ffd *ffd, const int grid[3])
{
    size_t stride = 1;
    for (int axis = 0; axis < 3; stride *= ffd->size[axis++]) {
        int old = ffd->size[axis], size = grid[axis] + 2;
        if (size == old)
            continue;
        g_autofree double *projection = g_new0(double, size *old);
        TG_TRY(spline_projection(projection, size, old));
        size_t layers = ffd->count / stride / old;
        tg__shift *shifts;
        TG_ALLOCATE_ZEROS(shifts, layers * size * stride);
        for (size_t row = 0; row < layers * size; row++)
            for (int j = 0; j < old; j++) {
                float weight = (float)projection[row % size * old + j];
                const tg__shift *from = ffd->shifts + (row / size * old + j) * stride;
                for (size_t i = 0; i < stride; i++)
                    shifts[row * stride + i] += weight * from[i];
            }
        g_free(ffd->shifts);
        ffd->shifts = shifts;
        ffd->size[axis] = size;
        ffd->count = layers * size * stride;
    }
    return TG_OK;
}
