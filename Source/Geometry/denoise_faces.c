#include "Geometry/denoise_faces.h"

#include "Core/sets.h"

#include <float.h>

enum {
    CURVATURE_RINGS = 3 /* wider than the grain of a scan's noise */
};
/* The length of the mean normal, from which a vertex lies on a face: about 18 degrees of spread. */
static const double LEAST_COHERENCE = 0.95;
/* A triangle's centre includes the vertex itself, which weakens the pull to two thirds. */
static const float PULL_GAIN = 1.5F;
/* A side is short under this share of the side of a square that holds two mean triangles. */
static const double SHORT_SIDE = 0.25;
/* The cosine of 37 degrees: no triangle turns further. */
static const double LEAST_TURN_COSINE = 0.8;

typedef struct vertex {
    float normal[3], pull[3], area;
} vertex;

TG_VECTORISED static void gather(vertex *vertices, float *areas, const tg_mesh *mesh,
                                 tg__stretch own)
{
    memset(vertices + own.from, 0, (own.to - own.from) * sizeof *vertices);
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        const uint32_t *corners = mesh->triangles[t];
        if (!tg__triangle_touches(corners, own))
            continue;
        tg__vec normal = tg__area_normal(mesh, t), centre = tg__triangle_centre(mesh, t);
        float area = (float)tg__length(normal);
        if (tg__stretch_holds(own, corners[0]))
            areas[t] = area;
        for (int corner = 0; corner < 3; corner++) {
            if (!tg__stretch_holds(own, corners[corner]))
                continue;
            vertex *v = &vertices[corners[corner]];
            for (int axis = 0; axis < 3; axis++) {
                v->normal[axis] += (float)normal.at[axis];
                v->pull[axis] +=
                    area * (float)(centre.at[axis] - mesh->vertices[corners[corner]][axis]);
            }
            v->area += area;
        }
    }
}

/* Of a weighted pull and its weight, over one ring. */
static void average(float (*out)[2], float (*in)[2], const vertex *vertices, const float *areas,
                    const tg_mesh *mesh, tg__stretch own)
{
    memset(out + own.from, 0, (own.to - own.from) * sizeof *out);
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        const uint32_t *v = mesh->triangles[t];
        if (!tg__triangle_touches(v, own))
            continue;
        float sums[2];
        for (int n = 0; n < 2; n++)
            sums[n] = areas[t] * (in[v[0]][n] + in[v[1]][n] + in[v[2]][n]);
        for (int corner = 0; corner < 3; corner++)
            for (int n = 0; n < 2 && tg__stretch_holds(own, v[corner]); n++)
                out[v[corner]][n] += sums[n];
    }
    for (size_t v = own.from; v < own.to; v++)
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

/* The ends of a short side move as one, or its slivers would turn over. */
static tg_status tie_short_sides(vertex *vertices, const tg_mesh *mesh)
{
    g_autofree uint32_t *sets = NULL;
    TG_ALLOCATE(sets, mesh->vertex_count);
    tg__sets_reset(sets, mesh->vertex_count);
    double thrice_area = 0;
    for (size_t v = 0; v < mesh->vertex_count; v++)
        thrice_area += vertices[v].area;
    double least_mm2 = SHORT_SIDE * SHORT_SIDE * 2 * thrice_area / 3 / (double)mesh->triangle_count;
#pragma omp parallel for
    for (size_t t = 0; t < mesh->triangle_count; t++)
#pragma GCC unroll 3
        for (int corner = 0; corner < 3; corner++) {
            uint32_t a = mesh->triangles[t][corner], b = mesh->triangles[t][(corner + 1) % 3];
            tg__vec side = tg__sub(tg__load(mesh->vertices[a]), tg__load(mesh->vertices[b]));
            if ((a < b) & (tg__dot(side, side) < least_mm2))
                tg__sets_join(sets, a, b);
        }
    for (uint32_t v = 0; v < mesh->vertex_count; v++)
        memmove(vertices[v].pull, vertices[tg__sets_root(sets, v)].pull, sizeof vertices->pull);
    return TG_OK;
}

static bool would_turn(const vertex *vertices, const tg_mesh *mesh, size_t t)
{
    tg__vec at[3], before = tg__area_normal(mesh, t);
    for (int n = 0; n < 3; n++)
        at[n] = tg__add(tg__corner(mesh, t, n), tg__load(vertices[mesh->triangles[t][n]].pull));
    tg__vec after = tg__cross(tg__sub(at[1], at[0]), tg__sub(at[2], at[0]));
    double product = tg__dot(before, after);
    return product * fabs(product) <
           LEAST_TURN_COSINE * LEAST_TURN_COSINE * tg__dot(before, before) * tg__dot(after, after);
}

/* Holds the corners of every triangle that would turn too far, which may turn its neighbours. */
static tg_status hold_turning(vertex *vertices, const tg_mesh *mesh)
{
    g_autofree bool *turns = NULL, *was_held = NULL;
    TG_ALLOCATE(turns, mesh->triangle_count);
    TG_ALLOCATE(was_held, mesh->vertex_count);
    memset(was_held, true, mesh->vertex_count);
    for (bool any = true; any;) {
#pragma omp parallel for
        for (size_t t = 0; t < mesh->triangle_count; t++) {
            const uint32_t *v = mesh->triangles[t];
            turns[t] =
                (was_held[v[0]] | was_held[v[1]] | was_held[v[2]]) && would_turn(vertices, mesh, t);
        }
        memset(was_held, false, mesh->vertex_count);
        any = false;
        const bool *end = turns + mesh->triangle_count;
        for (const bool *t = turns; (t = memchr(t, true, end - t)); t++)
            for (int n = 0; n < 3; n++) {
                uint32_t v = mesh->triangles[t - turns][n];
                any |= !tg__all_zero(vertices[v].pull, sizeof vertices->pull);
                memset(vertices[v].pull, 0, sizeof vertices->pull);
                was_held[v] = true;
            }
    }
    return TG_OK;
}

tg_status tg__denoise_faces(tg_mesh *mesh)
{
    size_t count = mesh->vertex_count;
    g_autofree vertex *vertices = NULL;
    g_autofree float *areas = NULL, (*pulls)[2] = NULL;
    TG_ALLOCATE(vertices, count);
    TG_ALLOCATE(areas, mesh->triangle_count);
    TG_ALLOCATE(pulls, 2 * count);
    int shares = tg__shares_for(mesh->triangle_count);
#pragma omp parallel for
    for (int share = 0; share < shares; share++)
        gather(vertices, areas, mesh, tg__share_of(count, share, shares));
#pragma omp parallel for
    for (size_t v = 0; v < count; v++)
        weigh(pulls[v], &vertices[v]);
    for (int ring = 0; ring < CURVATURE_RINGS; ring++) {
#pragma omp parallel for
        for (int share = 0; share < shares; share++)
            average(pulls + (ring + 1) % 2 * count, pulls + ring % 2 * count, vertices, areas, mesh,
                    tg__share_of(count, share, shares));
    }
#pragma omp parallel for
    for (size_t v = 0; v < count; v++) {
        const float *usual = pulls[CURVATURE_RINGS % 2 * count + v];
        float own[2];
        weigh(own, &vertices[v]);
        double step = own[1] > 0 && usual[1] > 0 ? own[0] - own[1] * usual[0] / usual[1] : 0;
        tg__store(vertices[v].pull,
                  step == 0 ? (tg__vec){0}
                            : tg__scale(tg__unit(tg__load(vertices[v].normal)), PULL_GAIN * step));
    }
    g_clear_pointer(&areas, g_free);
    g_clear_pointer(&pulls, g_free);
    TG_TRY(tie_short_sides(vertices, mesh));
    TG_TRY(hold_turning(vertices, mesh));
#pragma omp parallel for
    for (size_t v = 0; v < count; v++)
        tg__store(mesh->vertices[v],
                  tg__add(tg__load(mesh->vertices[v]), tg__load(vertices[v].pull)));
    return TG_OK;
}
