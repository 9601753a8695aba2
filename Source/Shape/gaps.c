/* Landmarks describe more briefly if they slide off the tips and ridges where shapes differ. So a
 * probe in the middle of each landmark triangle charges for its gap to the surface. */
#include "Shape/cost_work.h"

TG_VECTORISED void tg__probe_gaps(const tg__mdl *m, size_t subject)
{
    const tg_mesh *landmarks = m->basis.landmarks;
    const tg__shape *s = &m->subjects[subject];
    size_t n = landmarks->vertex_count;
    placement *p = &m->work->placements[subject];
    float(*vertices)[3] = (m->on_guides ? s->guide : s->mesh)->vertices,
    (*points)[3] = m->points + subject * n;
    tg__warped *warped = m->warped + subject * n;
    tg__vec *pulls = memset(m->work->pulls + subject * n, 0, n * sizeof *pulls);
    tg_transform back = tg__inverse(p->turn);
    double share = 1 / (p->area * (double)(landmarks->triangle_count * m->count));
    p->gaps = 0;
    for (size_t t = 0; t < landmarks->triangle_count; t++) {
        const uint32_t *corners = landmarks->triangles[t];
        tg__vec middle = {0}, sum = {0};
        for (int k = 0; k < 3; k++) {
            middle = tg__add(middle, warped[corners[k]].direction);
            sum = tg__add(sum, tg__load(points[corners[k]]));
        }
        site here = find_site(m, subject, n + t, middle);
        tg__vec gap = tg__step(point_at(&here, vertices), sum, -1.0 / 3);
        p->gaps += share * tg__dot(gap, gap);
        gap = tg__scale(gap, 2 * share * m->gap_weight);
        double worth[3];
        for (int k = 0; k < 3; k++)
            worth[k] = tg__dot(gap, tg__load(vertices[here.corners[k]]));
        tg__vec slope = tg__apply_to_direction(&back, slope_at(&here, worth));
        for (int k = 0; k < 3; k++) {
            warped[corners[k]].slope = tg__add(warped[corners[k]].slope, slope);
            pulls[corners[k]] = tg__step(pulls[corners[k]], gap, -1.0 / 3);
        }
    }
}
