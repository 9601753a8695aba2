/* Which side of a surface a point is on, where a vertex is its closest point: by the angle-weighted
 * normal (Baerentzen and Aanaes, 2005). At a thin tip no single triangle can tell. */
#include "Geometry/contacts.h"
#include "Geometry/search_tree.h"

/* Of a coordinate: how far rounding takes a moved vertex out of its box. */
static const double ROUNDING = 1e-6;

static tg__vec angle_weighted_normal(const tg__search *search, tg__vec vertex)
{
    const tg_mesh *mesh = search->mesh;
    tg__vec place = tg__apply(&search->to_boxes, vertex), sum = {0};
    g_autoptr(GArray) near = g_array_sized_new(false, false, sizeof(uint32_t), 4 * TG__CHILDREN);
    tg__triangles_along(near, search, place, (tg__vec){0}, 0,
                        ROUNDING * (tg__length(place) + tg__length(vertex)));
    for (guint i = 0; i < near->len; i++)
        for (int corner = 0; corner < 3; corner++) {
            uint32_t t = g_array_index(near, uint32_t, i);
            tg__vec away = tg__sub(tg__corner(mesh, t, corner), vertex);
            if (tg__dot(away, away) > 0)
                continue;
            tg__vec a = tg__sub(tg__corner(mesh, t, (corner + 1) % 3), vertex),
                    b = tg__sub(tg__corner(mesh, t, (corner + 2) % 3), vertex),
                    normal = tg__cross(a, b);
            sum = tg__step(sum, tg__unit(normal), atan2(tg__length(normal), tg__dot(a, b)));
        }
    return sum;
}

float tg__side_at_vertex(tg__vertex_normal *latest, const tg__search *search, uint32_t triangle,
                         tg__vec point)
{
    double weights[3];
    tg__closest_on_triangle(weights, search->mesh, triangle, point);
    for (int corner = 0; corner < 3; corner++) {
        if (weights[corner] < 1)
            continue;
        uint32_t v = search->mesh->triangles[triangle][corner];
        tg__vec vertex = tg__load(search->mesh->vertices[v]);
        if (latest->vertex != v)
            *latest = (tg__vertex_normal){v, angle_weighted_normal(search, vertex)};
        return (float)tg__dot(tg__unit(latest->normal), tg__sub(point, vertex));
    }
    return 0;
}
