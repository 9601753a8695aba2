#include "Geometry/faces.h"

#include "Eigen/dense.h"

/* Text files keep six or seven digits. */
#define SHARE_OF_DIAGONAL 1e-5
#define SHARE_OF_COORDINATE 5e-7

enum {
    STEPS_ON_EXACT_POINTS = 3 /* with no residual, each step doubles the digits */
};

void tg__faces_free(tg__faces *faces)
{
    if (!faces)
        return;
    tg_mesh_free(faces->mesh);
    g_array_unref(faces->each);
    g_array_unref(faces->of_triangle);
    g_free(faces);
}

tg_status tg__adjacency_find(tg__adjacency *out, const tg_mesh *mesh)
{
    *out = (tg__adjacency){.mesh = mesh};
    size_t count = mesh->triangle_count;
    g_autoptr(tg__edges) edges = NULL;
    TG_TRY(tg__edges_find(&edges, mesh));
    TG_ALLOCATE(out->across, 3 * count);
    TG_ALLOCATE(out->normals, count);
    TG_ALLOCATE(out->areas, count);
    memset(out->across, 0xff, 3 * count * sizeof *out->across);
#pragma omp parallel for if (count > TG__THREADED)
    for (size_t t = 0; t < count; t++) {
        tg__vec normal = tg__area_normal(mesh, t);
        out->areas[t] = (float)tg__length(normal);
        tg__store(out->normals[t], tg__unit(normal));
        for (size_t side = 3 * t; side < 3 * t + 3; side++) {
            uint32_t edge = edges->of_side[side], first = edges->first_side[edge];
            if (edges->uses[edge] == 2 && first != side) {
                out->across[side] = first;
                out->across[first] = (uint32_t)side;
            }
        }
    }
    tg__vec low, high;
    tg__points_bounds(&low, &high, mesh->vertices, mesh->vertex_count);
    out->diagonal_mm = tg__distance(low, high);
    out->tolerance_mm = SHARE_OF_DIAGONAL * out->diagonal_mm +
                        SHARE_OF_COORDINATE * MAX(tg__length(low), tg__length(high));
    return TG_OK;
}

void tg__adjacency_clear(tg__adjacency *adjacency)
{
    g_free(adjacency->across);
    g_free(adjacency->normals);
    g_free(adjacency->areas);
}

/* A cylinder's normals are all square to its axis, and a cone's all make one angle with it. */
static bool axis_of_normals(tg__vec *out, tg_fit_kind kind, const tg__vec *normals, size_t count)
{
    tg__vec mean = tg__fit_centroid((tg__fit_points){count, normals, NULL});
    *out = kind == TG_FIT_PLANE ? tg__unit(mean) : tg__vec_of(0, 0, 1);
    if (kind == TG_FIT_PLANE || kind == TG_FIT_SPHERE)
        return tg__length(*out) > 0;
    double scatter[9] = {0}, values[3], vectors[9];
    for (size_t i = 0; i < count; i++) {
        tg__vec n = kind == TG_FIT_CONE ? tg__sub(normals[i], mean) : normals[i];
        for (int k = 0; k < 9; k++)
            scatter[k] += n.at[k / 3] * n.at[k % 3];
    }
    if (tgw_symmetric_eigen(values, vectors, scatter, 3) != TG_OK)
        return false;
    *out = tg__load_doubles(vectors + 6);
    return true;
}

double tg__shape_through(tg__primitive *out, tg_fit_kind kind, tg__fit_points points,
                         const tg__vec *normals, size_t normal_count)
{
    tg__vec axis, normal;
    if (points.count < (size_t)tg__parameter_count(kind) ||
        !axis_of_normals(&axis, kind, normals, normal_count) ||
        !tg__fit_guess(out, kind, axis, points) ||
        !isfinite(tg__fit_refine(out, points, STEPS_ON_EXACT_POINTS)))
        return INFINITY;
    double worst = 0;
    for (size_t i = 0; i < points.count; i++)
        worst = fmax(worst, fabs(tg__primitive_distance(&normal, out, points.at[i])));
    return worst;
}
