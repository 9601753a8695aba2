#include "Metrics/territories.h"

enum {
    SAMPLES_A_TERRITORY = 6
};

/* Every `stride`th sample of a surface, and the landmark nearest to it. */
typedef struct allotment {
    size_t stride, count;
    uint32_t *landmarks;
} allotment;

struct tg__territories {
    tg_mesh landmarks;
    tg__search *search;
    allotment reference;
    uint32_t *own_samples; /* a reference sample by each landmark, so that no territory is empty */
};

static uint32_t nearest_corner(const tg_mesh *mesh, uint32_t triangle, const float point[3])
{
    int nearest = 0;
    double least = INFINITY;
    for (int corner = 0; corner < 3; corner++) {
        tg__vec away = tg__sub(tg__corner(mesh, triangle, corner), tg__load(point));
        nearest = tg__dot(away, away) < least ? corner : nearest;
        least = MIN(least, tg__dot(away, away));
    }
    return mesh->triangles[triangle][nearest];
}

static tg_status nearest_vertices(uint32_t **out, const tg__search *search, float (*points)[3],
                                  size_t count)
{
    g_autofree tg__hit *hits = NULL;
    TG_ALLOCATE(hits, count);
    TG_ALLOCATE_ZEROS(*out, count);
    TG_TRY(tg__search_closest(hits, search, points, NULL, count, INFINITY));
    for (size_t i = 0; i < count; i++)
        if (hits[i].triangle != TG__NO_TRIANGLE)
            (*out)[i] = nearest_corner(tg__search_mesh(search), hits[i].triangle, points[i]);
    return TG_OK;
}

static tg_status allot(allotment *out, const tg__territories *territories, const tg_mesh *samples)
{
    /* Odd, as marching cubes emits its vertices in near and far pairs. */
    out->stride =
        samples->vertex_count / (SAMPLES_A_TERRITORY * territories->landmarks.vertex_count) | 1;
    out->count = (samples->vertex_count + out->stride - 1) / out->stride;
    g_autofree float(*points)[3] = NULL;
    TG_ALLOCATE(points, out->count);
    for (size_t i = 0; i < out->count; i++)
        memcpy(points[i], samples->vertices[i * out->stride], sizeof *points);
    return nearest_vertices(&out->landmarks, territories->search, points, out->count);
}

tg_status tg__territories_new(tg__territories **out, const tg_mesh *landmarks,
                              const tg__surface *reference)
{
    *out = NULL;
    g_autoptr(tg__territories) territories = g_new0(tg__territories, 1);
    territories->landmarks = *landmarks;
    TG_TRY(tg__search_new(&territories->search, &territories->landmarks));
    TG_TRY(allot(&territories->reference, territories, reference->samples));
    TG_TRY(nearest_vertices(&territories->own_samples, reference->search, landmarks->vertices,
                            landmarks->vertex_count));
    *out = g_steal_pointer(&territories);
    return TG_OK;
}

void tg__territories_free(tg__territories *territories)
{
    if (!territories)
        return;
    tg__search_free(territories->search);
    g_free(territories->reference.landmarks);
    g_free(territories->own_samples);
    g_free(territories);
}

typedef struct tally {
    double area, size, sign;
} tally;

static void add_samples(tally *tallies, const allotment *shares, const tg__deviation *deviation)
{
    for (size_t i = 0; i < shares->count; i++) {
        double area = (double)shares->stride * deviation->areas_mm2[i * shares->stride];
        double distance = deviation->distances_mm[i * shares->stride];
        tally *t = &tallies[shares->landmarks[i]];
        *t = (tally){t->area + area, t->size + area * fabs(distance), t->sign + area * distance};
    }
}

tg_status tg__territory_errors(float *out, const tg__territories *territories,
                               const tg__deviation *of_reference, const tg__deviation *of_test,
                               const tg__surface *test)
{
    g_autofree tally *tallies = NULL;
    TG_ALLOCATE_ZEROS(tallies, territories->landmarks.vertex_count);
    allotment of_samples = {0};
    tg_status status = allot(&of_samples, territories, test->samples);
    g_autofree uint32_t *owned G_GNUC_UNUSED = of_samples.landmarks;
    TG_TRY(status);
    add_samples(tallies, &territories->reference, of_reference);
    add_samples(tallies, &of_samples, of_test);
    for (size_t v = 0; v < territories->landmarks.vertex_count; v++)
        out[v] = tallies[v].area > 0
                     ? (float)copysign(tallies[v].size / tallies[v].area, tallies[v].sign)
                     : of_reference->distances_mm[territories->own_samples[v]];
    return TG_OK;
}
