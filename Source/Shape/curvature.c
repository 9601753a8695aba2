/* The shape operator is the slope of the vertex normals across each triangle. It is averaged as a
 * tensor, in which noise cancels, before the principal curvatures are taken. */
#include "Shape/subject.h"

typedef struct tensor {
    tg__vec rows[3];
    double weight;
} tensor;

static void add_tensor(tensor *sum, const tensor *t, double factor)
{
    for (int row = 0; row < 3; row++)
        sum->rows[row] = tg__step(sum->rows[row], t->rows[row], factor);
    sum->weight += factor * t->weight;
}

static tensor slope_of_normals(const tg_mesh *mesh, size_t t, float (*normals)[3])
{
    tg__vec area_normal = tg__area_normal(mesh, t);
    tensor slope = {.weight = tg__length(area_normal)};
    for (int corner = 0; corner < 3; corner++) {
        tg__vec opposite =
            tg__sub(tg__corner(mesh, t, (corner + 2) % 3), tg__corner(mesh, t, (corner + 1) % 3));
        tg__vec uphill = tg__scale(tg__cross(tg__unit(area_normal), opposite), 0.5);
        for (int row = 0; row < 3; row++)
            slope.rows[row] =
                tg__step(slope.rows[row], uphill, normals[mesh->triangles[t][corner]][row]);
    }
    return slope;
}

static double between(const tensor *t, tg__vec a, tg__vec b)
{
    tg__vec image =
        tg__vec_of(tg__dot(t->rows[0], b), tg__dot(t->rows[1], b), tg__dot(t->rows[2], b));
    return t->weight > 0 ? tg__dot(a, image) / t->weight : 0;
}

tg_status tg__curvature(float (*out)[2], const tg_mesh *mesh, int smoothing_rounds)
{
    size_t count = mesh->vertex_count;
    g_autofree float(*normals)[3] = NULL;
    g_autofree tensor *tensors = NULL, *before = NULL;
    TG_ALLOCATE(normals, count);
    TG_ALLOCATE_ZEROS(tensors, count);
    TG_ALLOCATE(before, count);
    tg__vertex_measures(NULL, normals, mesh);
    for (int round = 0; round <= smoothing_rounds; round++) {
        memcpy(before, tensors, count * sizeof *tensors);
        memset(tensors, 0, count * sizeof *tensors);
        for (size_t t = 0; t < mesh->triangle_count; t++) {
            tensor own = round ? (tensor){0} : slope_of_normals(mesh, t, normals);
            for (int corner = 0; round && corner < 3; corner++) {
                const tensor *at = &before[mesh->triangles[t][corner]];
                add_tensor(&own, at, at->weight > 0 ? 1 / at->weight : 0);
            }
            for (int corner = 0; corner < 3; corner++)
                add_tensor(&tensors[mesh->triangles[t][corner]], &own, 1);
        }
    }
    for (size_t v = 0; v < count; v++) {
        tg__vec a = tg__perpendicular(tg__load(normals[v])), b = tg__cross(tg__load(normals[v]), a);
        double aa = between(&tensors[v], a, a), bb = between(&tensors[v], b, b);
        double gap = hypot(aa - bb, between(&tensors[v], a, b) + between(&tensors[v], b, a));
        out[v][0] = (float)(2 / G_PI * atan2(aa + bb, gap));
        out[v][1] = (float)(hypot(aa + bb, gap) / 2);
    }
    return TG_OK;
}
