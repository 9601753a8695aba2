/* What the files of the cost share: its working memory, and places on a subject. */
#ifndef TG_SHAPE_COST_WORK_H
#define TG_SHAPE_COST_WORK_H

#include "Shape/cost.h"

enum {
    LOOK_AHEAD = 16
};

typedef struct placement {
    tg_transform spin, turn; /* the warp's rotation, and that followed by the start */
    tg_transform move;       /* onto the reference */
    double distortion, gaps, area;
} placement;

typedef struct tg__mdl_work {
    tg__vec *warps, *gradient; /* the first is a copy without the mean; the second is borrowed */
    placement *placements;
    uint32_t *triangles; /* where each subject's landmarks, then its probes, were last found */
    tg__vec *pulls;      /* the slope of the gaps against each landmark */
    double *rows, *slopes, *mixing;
} work;

static inline size_t landmark_count(const tg__mdl *m)
{
    return m->basis.landmarks->vertex_count;
}

/* A landmark on a subject's surface. */
typedef struct site {
    tg__vec planes[3];
    const uint32_t *corners;
    double weights[3], total;
} site;

/* A population does not fit the cache, and waiting for it would take half the time. */
TG_INLINE void fetch_ahead(const tg__shape *s, float (*vertices)[3], const uint32_t *triangles)
{
    /* Entries past this subject's last are unused, so they stay 0. */
    __builtin_prefetch(s->mesh->triangles[triangles[LOOK_AHEAD]]);
    __builtin_prefetch(s->neighbours[triangles[LOOK_AHEAD]]);
    for (int k = 0; k < 3; k++) {
        uint32_t v = s->mesh->triangles[triangles[LOOK_AHEAD / 2]][k];
        __builtin_prefetch(&s->sphere[v]);
        __builtin_prefetch(vertices[v]);
    }
}

/* `number` names the landmark or probe, which is sought from where it last was. */
TG_INLINE site find_site(const tg__mdl *m, size_t subject, size_t number, tg__vec unturned)
{
    const tg__shape *s = &m->subjects[subject];
    site here;
    tg__vec direction = tg__apply_to_direction(&m->work->placements[subject].turn, unturned);
    tg__chart chart = {s->mesh, s->sphere, s->neighbours};
    uint32_t *triangle =
        &m->work->triangles[subject * (3 * landmark_count(m) + LOOK_AHEAD) + number];
    fetch_ahead(s, (m->on_guides ? s->guide : s->mesh)->vertices, triangle);
    *triangle = tg__chart_locate(here.planes, &chart, direction, *triangle);
    here.corners = s->mesh->triangles[*triangle];
    here.total = 0;
    for (int k = 0; k < 3; k++)
        here.total += here.weights[k] = tg__dot(here.planes[k], direction);
    for (int k = 0; k < 3; k++)
        here.weights[k] *= 1 / here.total;
    return here;
}

TG_INLINE tg__vec point_at(const site *here, float (*vertices)[3])
{
    tg__vec point = {0};
    for (int k = 0; k < 3; k++)
        point = tg__step(point, tg__load(vertices[here->corners[k]]), here->weights[k]);
    return point;
}

/* The slope against the site's direction of something that is `worth` so much at each corner. */
TG_INLINE tg__vec slope_at(const site *here, const double worth[3])
{
    double mean = tg__dot(tg__load_doubles(worth), tg__load_doubles(here->weights));
    tg__vec slope = {0};
    for (int k = 0; k < 3; k++)
        slope = tg__step(slope, here->planes[k], worth[k] - mean);
    return tg__scale(slope, 1 / here->total);
}

/* Sets a placed subject's gaps and pulls, and adds to the slopes of its directions. */
void tg__probe_gaps(const tg__mdl *m, size_t subject);

#endif
