/* One triangle is pinned in the plane and the rest solve Laplace's equation inside it. The plane is
 * then lifted to the sphere, and Mobius maps bring the surface's centre of area to the centre. */
#include "Shape/sphere_map.h"

#include "Core/order.h"
#include "Eigen/dense.h"
#include "Eigen/sparse.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tgw_sparse, tgw_sparse_free)

/* A well-shaped triangle near the middle, so that neither end of a long shape is crushed. */
static size_t choose_pinned(const tg_mesh *mesh, const tg__rest_shape *rest)
{
    tg__vec centre = {0};
    for (size_t t = 0; t < mesh->triangle_count; t++)
        centre = tg__step(centre, tg__triangle_centre(mesh, t), rest[t].area / (4 * G_PI));
    double size = sqrt(tg__mesh_area(mesh)), least = INFINITY;
    size_t best = 0;
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        double cost = rest[t].weights[0] + rest[t].weights[1] + rest[t].weights[2] +
                      tg__distance(tg__triangle_centre(mesh, t), centre) / size;
        if (cost < least) {
            least = cost;
            best = t;
        }
    }
    return best;
}

static tg_status flatten(double (*plane)[2], const tg_mesh *mesh, const tg__rest_shape *rest)
{
    size_t vertices = mesh->vertex_count, pinned = choose_pinned(mesh, rest);
    g_autoptr(tg__edges) edges = NULL;
    g_autoptr(tgw_sparse) laplacian = NULL;
    g_autofree uint32_t(*places)[2] = NULL;
    g_autofree double *values = NULL;
    TG_TRY(tg__edges_find(&edges, mesh));
    TG_ALLOCATE(places, edges->count + vertices);
    TG_ALLOCATE_ZEROS(values, edges->count + vertices);
    double *diagonal = values + edges->count;
    memcpy(places, edges->ends, edges->count * sizeof *places);
    for (size_t side = 0; side < 3 * mesh->triangle_count; side++)
        values[edges->of_side[side]] -= rest[side / 3].weights[side % 3];
    for (size_t edge = 0; edge < edges->count; edge++)
        for (int end = 0; end < 2; end++)
            diagonal[places[edge][end]] -= values[edge];
    for (size_t v = 0; v < vertices; v++)
        places[edges->count + v][0] = places[edges->count + v][1] = v;

    /* A similar triangle, wound the other way: it is the outside of all the others. */
    const double *w = rest[pinned].weights, stiffness = 1e9;
    double corners[3][2] = {{0, 0}, {2 * (w[1] + w[2]), 0}, {2 * w[1], -1}};
    for (int corner = 0; corner < 3; corner++) {
        uint32_t v = mesh->triangles[pinned][corner];
        diagonal[v] += stiffness;
        for (int axis = 0; axis < 2; axis++)
            plane[v][axis] = stiffness * corners[corner][axis];
    }
    TG_TRY(tgw_sparse_new(&laplacian, vertices, places, edges->count + vertices));
    TG_TRY(tgw_sparse_factorise(laplacian, values));
    return tgw_sparse_solve((double *)plane, laplacian, (double *)plane, 2);
}

/* One triangle is a coarse pole, which shears the whole plane. This undoes the mean shear. */
static void unshear(double (*plane)[2], const tg_mesh *mesh, const tg__rest_shape *rest)
{
    double xx = 0, xy = 0, yy = 0;
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        double own[3] = {0};
        for (int side = 0; side < 3; side++) {
            const double *from = plane[mesh->triangles[t][side]];
            const double *to = plane[mesh->triangles[t][(side + 1) % 3]];
            own[0] += rest[t].weights[side] * (to[0] - from[0]) * (to[0] - from[0]);
            own[1] += rest[t].weights[side] * (to[0] - from[0]) * (to[1] - from[1]);
            own[2] += rest[t].weights[side] * (to[1] - from[1]) * (to[1] - from[1]);
        }
        double share = own[0] + own[2] > 0 ? rest[t].area / (own[0] + own[2]) : 0;
        xx += share * own[0];
        xy += share * own[1];
        yy += share * own[2];
    }
    for (size_t v = 0; v < mesh->vertex_count; v++)
        plane[v][1] = (xx * plane[v][1] - xy * plane[v][0]) / sqrt(xx * yy - xy * xy);
}

/* Puts half of the area on each side of the equator. */
static tg_status lift(tg__vec *sphere, double (*plane)[2], const float *areas, size_t count)
{
    g_autofree float *values = NULL;
    TG_ALLOCATE(values, count);
    double middle[2];
    for (int axis = 0; axis < 2; axis++) {
        for (size_t v = 0; v < count; v++)
            values[v] = (float)plane[v][axis];
        middle[axis] = tg__quantile(values, areas, count, 0.5);
    }
    for (size_t v = 0; v < count; v++)
        values[v] = (float)hypot(plane[v][0] - middle[0], plane[v][1] - middle[1]);
    double radius = fmax(tg__quantile(values, areas, count, 0.5), 1e-12);
    for (size_t v = 0; v < count; v++) {
        double x = (plane[v][0] - middle[0]) / radius, y = (plane[v][1] - middle[1]) / radius;
        sphere[v] = tg__unit(tg__vec_of(2 * x, 2 * y, 1 - x * x - y * y));
    }
    return TG_OK;
}

static tg_status centre(tg__vec *sphere, const float *areas, size_t count)
{
    /* Newton's method, with shifts in the ball's hyperbolic radians: a longer one may overshoot. */
    const int most_rounds = 50;
    const double settled = 1e-8, longest_shift = 0.5;
    for (int round = 0; round < most_rounds; round++) {
        tg__vec mean = {0}, shift;
        double slope[3][3] = {0};
        for (size_t v = 0; v < count; v++) {
            mean = tg__step(mean, sphere[v], -areas[v]);
            for (int row = 0; row < 3; row++)
                for (int column = 0; column < 3; column++)
                    slope[row][column] +=
                        2 * areas[v] * ((row == column) - sphere[v].at[row] * sphere[v].at[column]);
        }
        TG_TRY(tgw_symmetric_solve(shift.at, (double *)slope, mean.at, 3, 1));
        if (!(tg__length(shift) > settled))
            break;
        shift = tg__scale(tg__unit(shift), tanh(fmin(tg__length(shift), longest_shift)));
        for (size_t v = 0; v < count; v++) {
            tg__vec moved = tg__add(sphere[v], shift);
            sphere[v] = tg__unit(
                tg__step(shift, moved, (1 - tg__dot(shift, shift)) / tg__dot(moved, moved)));
        }
    }
    return TG_OK;
}

tg_status tg__conformal_map(tg__vec *sphere, const tg_mesh *mesh)
{
    g_autofree tg__rest_shape *rest = NULL;
    g_autofree double(*plane)[2] = NULL;
    g_autofree float *areas = NULL;
    TG_TRY(tg__rest_shapes(&rest, mesh));
    TG_ALLOCATE_ZEROS(plane, mesh->vertex_count);
    TG_ALLOCATE(areas, mesh->vertex_count);
    tg__vertex_measures(areas, NULL, mesh);
    TG_TRY(flatten(plane, mesh, rest));
    unshear(plane, mesh, rest);
    TG_TRY(lift(sphere, plane, areas, mesh->vertex_count));
    return centre(sphere, areas, mesh->vertex_count);
}
