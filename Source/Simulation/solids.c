#include "Simulation/solids.h"

#include "Eigen/dense.h"
#include "Geometry/repair.h"

enum {
    ROD_SIDES = 96, /* its facets then lie within 0.06% of the radius */
    BALL_LEVELS = 3
};

static tg_status append(tg_mesh **mesh, const tg_mesh *added, const tg_transform *transform)
{
    const tg_mesh *old = *mesh ? *mesh : &(tg_mesh){0};
    tg_mesh *both;
    TG_TRY(tg_mesh_new(&both, old->vertex_count + added->vertex_count,
                       old->triangle_count + added->triangle_count));
    if (*mesh) {
        memcpy(both->vertices, old->vertices, old->vertex_count * sizeof *old->vertices);
        memcpy(both->triangles, old->triangles, old->triangle_count * sizeof *old->triangles);
    }
    for (size_t v = 0; v < added->vertex_count; v++)
        tg__store(both->vertices[old->vertex_count + v],
                  tg__apply(transform, tg__load(added->vertices[v])));
    for (size_t side = 0; side < 3 * added->triangle_count; side++)
        both->triangles[old->triangle_count + side / 3][side % 3] =
            old->vertex_count + added->triangles[side / 3][side % 3];
    tg_mesh_free(*mesh);
    *mesh = both;
    return TG_OK;
}

/* Around z from 0 to 1, with its corners on the unit circle. */
static tg_status add_prism(tg_mesh **mesh, uint32_t sides, const tg_transform *transform)
{
    g_autoptr(tg_mesh) prism = NULL;
    TG_TRY(tg_mesh_new(&prism, 2 * sides + 2, 4 * sides));
    for (uint32_t n = 0; n < sides; n++) {
        double angle = 2 * G_PI * (n + 0.5) / sides;
        uint32_t a = 2 * n, b = 2 * ((n + 1) % sides);
        for (int top = 0; top < 2; top++) {
            tg__store(prism->vertices[a + top], tg__vec_of(cos(angle), sin(angle), top));
            tg__store(prism->vertices[2 * sides + top], tg__vec_of(0, 0, top));
        }
        memcpy(prism->triangles[4 * n],
               (uint32_t[]){a, b, b + 1, a, b + 1, a + 1, 2 * sides, b, a, 2 * sides + 1, a + 1,
                            b + 1},
               4 * sizeof *prism->triangles);
    }
    return append(mesh, prism, transform);
}

tg_status tg__add_box(tg_mesh **mesh, tg__vec low, tg__vec high)
{
    tg__vec size = tg__sub(high, low);
    tg_transform place =
        tg__then(tg__scaling(tg__vec_of(size.x / G_SQRT2, size.y / G_SQRT2, size.z)),
                 tg__translation(tg__vec_of(low.x + size.x / 2, low.y + size.y / 2, low.z)));
    return add_prism(mesh, 4, &place);
}

tg_status tg__add_rod(tg_mesh **mesh, tg__vec from, tg__vec to, double diameter_mm)
{
    tg__vec along = tg__sub(to, from),
            across = tg__scale(tg__perpendicular(along), diameter_mm / 2);
    tg_transform place =
        tg__frame((tg__vec[]){across, tg__cross(tg__unit(along), across), along}, from);
    return add_prism(mesh, ROD_SIDES, &place);
}

tg_status tg__add_ball(tg_mesh **mesh, tg__vec centre, double diameter_mm)
{
    g_autoptr(tg_mesh) ball = NULL;
    TG_TRY(tg__icosphere(&ball, BALL_LEVELS));
    tg_transform place = tg__then(tg__scaling(tg__scale(tg__vec_of(1, 1, 1), diameter_mm / 2)),
                                  tg__translation(centre));
    return append(mesh, ball, &place);
}

tg_status tg__cut_away(tg_mesh **mesh, const tg_mesh *holes)
{
    tg_transform still = tg_transform_identity();
    TG_TRY(tg__mesh_repair(mesh));
    size_t first_negative = (*mesh)->triangle_count;
    TG_TRY(append(mesh, holes, &still));
    return tg__mesh_subtract(mesh, first_negative);
}

tg_status tg__offset_faces(tg_mesh *mesh, double offset_mm)
{
    /* Relative to a face: keeps a vertex from sliding along faces that are nearly one. */
    const double damping = 1e-3;
    g_autofree struct {
        double matrix[9], normals[3];
    } *sums = NULL;
    TG_ALLOCATE_ZEROS(sums, mesh->vertex_count);
    for (size_t side = 0; side < 3 * mesh->triangle_count; side++) {
        tg__vec normal = tg__unit(tg__area_normal(mesh, side / 3));
        uint32_t v = mesh->triangles[side / 3][side % 3];
        for (int i = 0; i < 9; i++)
            sums[v].matrix[i] += normal.at[i / 3] * normal.at[i % 3] + (i % 4 ? 0 : damping);
        for (int axis = 0; axis < 3; axis++)
            sums[v].normals[axis] += normal.at[axis];
    }
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        double move[3];
        TG_TRY(tgw_symmetric_solve(move, sums[v].matrix, sums[v].normals, 3, 1));
        tg__store(mesh->vertices[v],
                  tg__step(tg__load(mesh->vertices[v]), tg__load_doubles(move), offset_mm));
    }
    return TG_OK;
}
