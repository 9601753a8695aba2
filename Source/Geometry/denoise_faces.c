#include "Geometry/denoise_faces.h"

#include <float.h>

enum {
    CURVATURE_RINGS = 3 /* wider than the grain of a scan's noise */
};
/* The length of the mean normal, from which a vertex lies on a face: about 18 degrees of spread. */
static const double LEAST_COHERENCE = 0.95;
/* A triangle's centre includes the vertex itself, which weakens the pull to two thirds. */
static const float PULL_GAIN = 1.5F;

typedef struct vertex {
    float normal[3], pull[3], area;
} vertex;

static void gather(vertex *vertices, float *areas, const tg_mesh *mesh)
{
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        tg__vec normal = tg__area_normal(mesh, t), centre = tg__triangle_centre(mesh, t);
        areas[t] = (float)tg__length(normal);
        for (int corner = 0; corner < 3; corner++) {
            vertex *v = &vertices[mesh->triangles[t][corner]];
            tg__vec pull = tg__sub(centre, tg__corner(mesh, t, corner));
            tg__store(v->normal, tg__add(tg__load(v->normal), normal));
            tg__store(v->pull, tg__step(tg__load(v->pull), pull, areas[t]));
            v->area += areas[t];
        }
    }
}

/* Of a weighted pull and its weight, over one ring. */
static void average(float (*out)[2], float (*in)[2], const vertex *vertices, const float *areas,
                    const tg_mesh *mesh)
{
    memset(out, 0, mesh->vertex_count * sizeof *out);
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        const uint32_t *v = mesh->triangles[t];
        float sums[2];
        for (int n = 0; n < 2; n++)
            sums[n] = areas[t] * (in[v[0]][n] + in[v[1]][n] + in[v[2]][n]);
        for (int corner = 0; corner < 3; corner++)
            for (int n = 0; n < 2; n++)
                out[v[corner]][n] += sums[n];
    }
    for (size_t v = 0; v < mesh->vertex_count; v++)
        for (int n = 0; n < 2; n++)
            out[v][n] /= 3 * vertices[v].area + FLT_MIN;
}

/* The pull along the normal times its weight, and that weight. */
static void weigh(float out[2], const vertex *v)
{
    double length = tg__length(tg__load(v->normal)) + FLT_MIN, area = v->area + FLT_MIN;
    double weight = MAX(length / area - LEAST_COHERENCE, 0) / (1 - LEAST_COHERENCE);
    out[0] = (float)(weight * tg__dot(tg__load(v->pull), tg__load(v->normal)) / length / area);
    out[1] = (float)weight;
}

tg_status tg__denoise_faces(tg_mesh *mesh)
{
    size_t count = mesh->vertex_count;
    g_autofree vertex *vertices = NULL;
    g_autofree float *areas = NULL, (*pulls)[2] = NULL;
    TG_ALLOCATE_ZEROS(vertices, count);
    TG_ALLOCATE(areas, mesh->triangle_count);
    TG_ALLOCATE(pulls, 2 * count);
    gather(vertices, areas, mesh);
#pragma omp parallel for
    for (size_t v = 0; v < count; v++)
        weigh(pulls[v], &vertices[v]);
    for (int ring = 0; ring < CURVATURE_RINGS; ring++)
        average(pulls + (ring + 1) % 2 * count, pulls + ring % 2 * count, vertices, areas, mesh);
#pragma omp parallel for
    for (size_t v = 0; v < count; v++) {
        const float *usual = pulls[CURVATURE_RINGS % 2 * count + v];
        float own[2];
        weigh(own, &vertices[v]);
        if (own[1] > 0 && usual[1] > 0)
            tg__store(mesh->vertices[v],
                      tg__step(tg__load(mesh->vertices[v]), tg__unit(tg__load(vertices[v].normal)),
                               PULL_GAIN * (own[0] - own[1] * usual[0] / usual[1])));
    }
    return TG_OK;
}
