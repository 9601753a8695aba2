#include "Geometry/mesh.h"

tg_status tg_mesh_new(tg_mesh **out, size_t vertex_count, size_t triangle_count)
{
    *out = NULL;
    if (vertex_count > INT32_MAX || triangle_count > INT32_MAX / 3)
        return tg__fail(TG_ERROR_INPUT, "a mesh of %zu triangles is too large; decimate it",
                        triangle_count);
    g_autoptr(tg_mesh) mesh = g_new0(tg_mesh, 1);
    mesh->vertex_count = vertex_count;
    mesh->triangle_count = triangle_count;
    TG_ALLOCATE(mesh->vertices, vertex_count);
    TG_ALLOCATE(mesh->triangles, triangle_count);
    *out = g_steal_pointer(&mesh);
    return TG_OK;
}

tg_status tg_mesh_copy(tg_mesh **out, const tg_mesh *mesh)
{
    TG_TRY(tg_mesh_new(out, mesh->vertex_count, mesh->triangle_count));
    memcpy((*out)->vertices, mesh->vertices, mesh->vertex_count * sizeof *mesh->vertices);
    memcpy((*out)->triangles, mesh->triangles, mesh->triangle_count * sizeof *mesh->triangles);
    return TG_OK;
}

void tg_mesh_free(tg_mesh *mesh)
{
    if (!mesh)
        return;
    g_free(mesh->vertices);
    g_free(mesh->triangles);
    g_free(mesh);
}

void tg__mesh_flip(tg_mesh *mesh)
{
    for (size_t t = 0; t < mesh->triangle_count; t++)
        tg__flip_triangle(mesh->triangles[t]);
}

void tg_mesh_transform(tg_mesh *mesh, const tg_transform *transform)
{
    for (size_t v = 0; v < mesh->vertex_count; v++)
        tg__store(mesh->vertices[v], tg__apply(transform, tg__load(mesh->vertices[v])));
    if (tg__determinant(transform) < 0)
        tg__mesh_flip(mesh);
}

/* In fixed chunks, so that the sum is the same at any thread count. */
static double sum_over_triangles(const tg_mesh *mesh, bool of_volume)
{
    enum {
        CHUNKS = 16
    };
    double sums[CHUNKS], total = 0;
    size_t count = mesh->triangle_count;
#pragma omp parallel for if (count > TG__THREADED)
    for (size_t chunk = 0; chunk < CHUNKS; chunk++) {
        double sum = 0;
        tg__stretch own = tg__share_of(count, chunk, CHUNKS);
        for (size_t t = own.from; t < own.to; t++) {
            tg__vec normal = tg__area_normal(mesh, t);
            sum += of_volume ? tg__dot(normal,
                                       tg__sub(tg__corner(mesh, t, 0), tg__load(mesh->vertices[0])))
                             : tg__length(normal);
        }
        sums[chunk] = sum;
    }
    for (size_t chunk = 0; chunk < CHUNKS; chunk++)
        total += sums[chunk];
    return total;
}

double tg__mesh_area(const tg_mesh *mesh)
{
    return sum_over_triangles(mesh, false);
}

double tg__mesh_volume(const tg_mesh *mesh)
{
    return sum_over_triangles(mesh, true) / 3;
}

/* Over whole vectors of coordinates. */
TG_VECTORISED void tg__points_bounds(tg__vec *low, tg__vec *high, float (*points)[3], size_t count)
{
    enum {
        LANES = 48
    };
    float least[LANES], most[LANES];
    for (int lane = 0; lane < LANES; lane++)
        most[lane] = -(least[lane] = INFINITY);
    const float *next = (const float *)points;
    size_t left = 3 * count;
    for (; left >= LANES; left -= LANES, next += LANES)
#pragma GCC unroll 1
        for (int lane = 0; lane < LANES; lane++) {
            least[lane] = MIN(least[lane], next[lane]);
            most[lane] = MAX(most[lane], next[lane]);
        }
    for (size_t lane = 0; lane < LANES; lane++) {
        least[lane % 3] =
            MIN(least[lane % 3], lane < left ? MIN(least[lane], next[lane]) : least[lane]);
        most[lane % 3] =
            MAX(most[lane % 3], lane < left ? MAX(most[lane], next[lane]) : most[lane]);
    }
    *low = tg__load(least);
    *high = tg__load(most);
}

void tg__points_enclose(tg__vec *low, tg__vec *high, float (*points)[3], size_t count,
                        const tg_transform *transform)
{
    double *least = low->at, *most = high->at;
#pragma omp parallel for reduction(min                                                             \
                                   : least[:3]) reduction(max                                      \
                                                          : most[:3]) if (count > TG__THREADED)
    for (size_t i = 0; i < count; i++) {
        tg__vec at = tg__apply(transform, tg__load(points[i]));
        for (int axis = 0; axis < 3; axis++) {
            least[axis] = MIN(least[axis], at.at[axis]);
            most[axis] = MAX(most[axis], at.at[axis]);
        }
    }
}

TG_VECTORISED static void measure_own_vertices(float *areas, float (*normals)[3],
                                               const tg_mesh *mesh, tg__stretch own)
{
    if (areas)
        memset(areas + own.from, 0, (own.to - own.from) * sizeof *areas);
    if (normals)
        memset(normals + own.from, 0, (own.to - own.from) * sizeof *normals);
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        const uint32_t *corners = mesh->triangles[t];
        if (!tg__triangle_touches(corners, own))
            continue;
        tg__vec normal = tg__area_normal(mesh, t);
        float third = (float)(tg__length(normal) * (1.0 / 3));
#pragma GCC unroll 3
        for (int corner = 0; corner < 3; corner++) {
            uint32_t v = corners[corner];
            if (areas && tg__stretch_holds(own, v))
                areas[v] += third;
            if (normals && tg__stretch_holds(own, v))
                tg__store(normals[v], tg__add(tg__load(normals[v]), normal));
        }
    }
    for (size_t v = own.from; normals && v < own.to; v++)
        tg__store(normals[v], tg__unit(tg__load(normals[v])));
}

void tg__vertex_measures(float *areas, float (*normals)[3], const tg_mesh *mesh)
{
    int shares = tg__shares_for(mesh->triangle_count);
#pragma omp parallel for if (shares > 1)
    for (int share = 0; share < shares; share++)
        measure_own_vertices(areas, normals, mesh, tg__share_of(mesh->vertex_count, share, shares));
}

tg_status tg__mesh_subset(tg_mesh **out, uint32_t *renumbered, const tg_mesh *mesh,
                          const bool *keep)
{
    *out = NULL;
    g_autofree uint32_t *own = NULL;
    if (!renumbered) {
        TG_ALLOCATE(own, mesh->vertex_count);
        renumbered = own;
    }
    memset(renumbered, 0xff, mesh->vertex_count * sizeof *renumbered);
    size_t vertices = 0, triangles = 0;
    for (size_t t = 0; t < mesh->triangle_count; t++)
        for (int corner = 0; keep[t] && corner < 3; corner++) {
            renumbered[mesh->triangles[t][corner]] = 0;
            triangles += corner == 0;
        }
    for (size_t v = 0; v < mesh->vertex_count; v++)
        if (renumbered[v] != TG__NO_VERTEX)
            renumbered[v] = vertices++;
    TG_TRY(tg_mesh_new(out, vertices, triangles));
    for (size_t v = 0; v < mesh->vertex_count; v++)
        if (renumbered[v] != TG__NO_VERTEX)
            memcpy((*out)->vertices[renumbered[v]], mesh->vertices[v], sizeof *mesh->vertices);
    for (size_t t = 0, next = 0; t < mesh->triangle_count; next += keep[t++])
        for (int corner = 0; keep[t] && corner < 3; corner++)
            (*out)->triangles[next][corner] = renumbered[mesh->triangles[t][corner]];
    return TG_OK;
}
