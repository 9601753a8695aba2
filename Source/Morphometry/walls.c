/* A ray through the wall gives the first sphere. While the other side still cuts into it, it
 * shrinks to pass through the nearest point there. */
#include "Morphometry/thickness.h"

enum {
    MOST_SHRINKINGS = 6 /* each step more than halves what is left to gain */
};
static const double OPPOSED_COSINE = -0.7;
static const double LEAST_GAIN = 0.01; /* of the radius: a smaller one ends the search */
/* In sides of a mean triangle. A sphere costs as many steps as it has triangles near its rim, so a
 * thicker wall keeps the ray's length. */
static const double MOST_SHRUNK_SIDES = 20;

typedef struct ball {
    float contact[3], inward[3], diameter;
    uint32_t triangle; /* of the contact */
    size_t place;
} ball;

/* A scan's small triangles tilt by tens of degrees, so at the scale of a much larger sphere their
 * corners' normals stand in. */
static tg__vec normal_at_scale(const tg_mesh *mesh, float (*normals)[3], size_t triangle,
                               double diameter)
{
    tg__vec sum = {0};
    double perimeter = 0;
    for (int corner = 0; corner < 3; corner++) {
        sum = tg__add(sum, tg__load(normals[mesh->triangles[triangle][corner]]));
        perimeter += tg__distance(tg__corner(mesh, triangle, corner),
                                  tg__corner(mesh, triangle, (corner + 1) % 3));
    }
    return tg__unit(perimeter < diameter ? sum : tg__area_normal(mesh, triangle));
}

static bool is_opposed(const tg_mesh *mesh, float (*normals)[3], const ball *b, size_t triangle,
                       double diameter)
{
    return tg__dot(normal_at_scale(mesh, normals, b->triangle, diameter),
                   normal_at_scale(mesh, normals, triangle, diameter)) <= OPPOSED_COSINE;
}

tg_status tg__thickness_of_walls(float *out, float (*places)[3], size_t count,
                                 const tg__search *surface)
{
    const tg_mesh *mesh = tg__search_mesh(surface);
    for (size_t i = 0; i < count; i++)
        out[i] = NAN;
    if (!mesh->triangle_count || !count)
        return TG_OK;
    g_autofree tg__hit *hits = NULL;
    g_autofree ball *balls = NULL;
    g_autofree float(*points)[3] = NULL, (*inwards)[3] = NULL, (*normals)[3] = NULL;
    TG_ALLOCATE(normals, mesh->vertex_count);
    tg__vertex_measures(NULL, normals, mesh);
    TG_ALLOCATE(hits, count);
    TG_ALLOCATE(balls, count);
    TG_ALLOCATE(points, count);
    TG_ALLOCATE(inwards, count);
    TG_TRY(tg__search_closest(hits, surface, places, NULL, count, INFINITY));
    tg__vec low, high;
    tg__points_bounds(&low, &high, mesh->vertices, mesh->vertex_count);
    /* Rays start clear of their own triangle and its edges, and of rounding. */
    const double off_edges = 0.01;
    double head_start = 1e-5 * tg__distance(low, high) + 1e-6 * tg__length(low);
#pragma omp parallel for
    for (size_t i = 0; i < count; i++) {
        size_t t = hits[i].triangle;
        tg__vec inward = tg__scale(tg__unit(tg__area_normal(mesh, t)), -1);
        tg__vec start = tg__closest_on_triangle(NULL, mesh, t, tg__load(places[i]));
        start = tg__step(start, tg__sub(tg__triangle_centre(mesh, t), start), off_edges);
        balls[i].place = i;
        balls[i].triangle = t;
        tg__store(balls[i].contact, start);
        tg__store(balls[i].inward, inward);
        tg__store(inwards[i], inward);
        tg__store(points[i], tg__step(start, inward, head_start));
    }
    TG_TRY(tg__search_rays(hits, surface, points, inwards, count));
    size_t open = 0;
    double most = MOST_SHRUNK_SIDES * sqrt(2 * tg__mesh_area(mesh) / (double)mesh->triangle_count);
    for (size_t i = 0; i < count; i++)
        if (hits[i].distance < 0) {
            balls[i].diameter = (float)head_start - hits[i].distance;
            if (is_opposed(mesh, normals, &balls[i], hits[i].triangle, balls[i].diameter))
                out[i] = balls[i].diameter;
            if (balls[i].diameter < most)
                balls[open++] = balls[i];
        }

    for (int step = 0; step < MOST_SHRINKINGS && open; step++) {
        for (size_t i = 0; i < open; i++) {
            const ball *b = &balls[i];
            tg__store(points[i],
                      tg__step(tg__load(b->contact), tg__load(b->inward), b->diameter / 2));
            memcpy(inwards[i], b->inward, sizeof *inwards);
        }
        TG_TRY(tg__search_closest(hits, surface, points, inwards, open, INFINITY));
        size_t still_open = 0;
        for (size_t i = 0; i < open; i++) {
            ball b = balls[i];
            size_t t = hits[i].triangle;
            if (t == TG__NO_TRIANGLE || fabsf(hits[i].distance) > (1 - LEAST_GAIN) * b.diameter / 2)
                continue;
            tg__vec inward = tg__load(b.inward);
            tg__vec chord = tg__sub(tg__closest_on_triangle(NULL, mesh, t, tg__load(points[i])),
                                    tg__load(b.contact));
            double depth = tg__dot(chord, inward), square = tg__dot(chord, chord);
            /* The angle at the new centre, between the two contacts. */
            double cosine = 1 - 2 * depth * depth / square;
            if (!(cosine <= OPPOSED_COSINE) || !is_opposed(mesh, normals, &b, t, square / depth))
                continue;
            out[b.place] = b.diameter = (float)(square / depth);
            balls[still_open++] = b;
        }
        open = still_open;
    }
    return TG_OK;
}

tg_status tg__chords_through(float *chords, float *distances, float (*points)[3], size_t count,
                             const tg__search *surface)
{
    const tg_mesh *mesh = tg__search_mesh(surface);
    g_autofree tg__hit *hits = NULL;
    g_autofree float(*away)[3] = NULL;
    TG_ALLOCATE(hits, count);
    TG_ALLOCATE(away, count);
    TG_TRY(tg__search_closest(hits, surface, points, NULL, count, INFINITY));
#pragma omp parallel for
    for (size_t i = 0; i < count; i++) {
        tg__vec point = tg__load(points[i]), nearest = point;
        if (hits[i].triangle != TG__NO_TRIANGLE)
            nearest = tg__closest_on_triangle(NULL, mesh, hits[i].triangle, point);
        distances[i] = fabsf(hits[i].distance);
        tg__store(away[i], tg__unit(tg__sub(point, nearest)));
    }
    TG_TRY(tg__search_rays(hits, surface, points, away, count));
    for (size_t i = 0; i < count; i++)
        chords[i] = distances[i] + fabsf(hits[i].distance);
    return TG_OK;
}
