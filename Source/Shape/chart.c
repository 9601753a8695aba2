#include "Shape/sphere_map.h"

enum {
    MOST_UNTANGLING = 200
};
static const double FATTENING = 0.02;

static double span_of(const tg__vec *sphere, const uint32_t corners[3])
{
    return tg__span(sphere[corners[0]], sphere[corners[1]], sphere[corners[2]]);
}

bool tg__map_is_one_to_one(const tg__vec *sphere, const tg_mesh *mesh)
{
    double solid_angle = 0;
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        const uint32_t *v = mesh->triangles[t];
        tg__vec a = sphere[v[0]], b = sphere[v[1]], c = sphere[v[2]];
        if (!(tg__span(a, b, c) > 0))
            return false;
        solid_angle +=
            2 * atan2(tg__span(a, b, c), 1 + tg__dot(a, b) + tg__dot(b, c) + tg__dot(c, a));
    }
    return fabs(solid_angle - 4 * G_PI) < 1;
}

tg_status tg__rest_shapes(tg__rest_shape **out, const tg_mesh *mesh)
{
    TG_ALLOCATE(*out, mesh->triangle_count);
    double least = 1e-4 * tg__mesh_area(mesh) / (double)mesh->triangle_count + 1e-30, total = 0;
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        double squares[3], sum = 0;
        for (int side = 0; side < 3; side++) {
            tg__vec edge = tg__sub(tg__corner(mesh, t, (side + 1) % 3), tg__corner(mesh, t, side));
            sum += squares[side] = tg__dot(edge, edge);
        }
        double added = FATTENING * sum / 3 + least;
        double a = squares[0] + added, b = squares[1] + added, c = squares[2] + added;
        double area = sqrt(2 * (a * b + b * c + c * a) - a * a - b * b - c * c) / 4;
        (*out)[t] = (tg__rest_shape){
            {(b + c - a) / (8 * area), (c + a - b) / (8 * area), (a + b - c) / (8 * area)}, area};
        total += area;
    }
    for (size_t t = 0; t < mesh->triangle_count; t++)
        (*out)[t].area *= 4 * G_PI / total;
    return TG_OK;
}

tg_status tg__map_distortion(tg__distortion *out, const tg__vec *sphere, const tg_mesh *mesh)
{
    g_autofree tg__rest_shape *rest = NULL;
    TG_TRY(tg__rest_shapes(&rest, mesh));
    double angle = 0, area = 0;
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        const uint32_t *v = mesh->triangles[t];
        double energy = 0, span = span_of(sphere, v);
        for (int side = 0; side < 3; side++)
            energy += rest[t].weights[side] *
                      pow(tg__distance(sphere[v[side]], sphere[v[(side + 1) % 3]]), 2);
        angle += rest[t].area * acosh(fmax(energy / span, 1));
        area += rest[t].area * fabs(log(span / (2 * rest[t].area)));
    }
    *out = (tg__distortion){exp(angle / (4 * G_PI)), exp(area / (4 * G_PI))};
    return TG_OK;
}

TG_VECTORISED uint32_t tg__chart_walk(const tg__chart *chart, const tg__vec *direction,
                                      uint32_t start)
{
    /* A walk that always tried the sides in one order could go round in a circle. */
    uint32_t triangle = start, random = 1;
    for (size_t step = 0; step < 16 * chart->mesh->triangle_count; step++) {
        tg__vec planes[3];
        unsigned beyond = tg__chart_sides(planes, chart, *direction, triangle);
        if (!beyond)
            break;
        random = random * 1664525 + 1013904223;
        unsigned first = (random >> 16) % 3;
        unsigned corner = first + __builtin_ctz((beyond | beyond << 3) >> first);
        triangle = chart->neighbours[triangle][(corner + 1) % 3];
    }
    return triangle;
}

uint32_t tg__chart_weights(double weights[3], const tg__chart *chart, tg__vec direction,
                           uint32_t start)
{
    tg__vec planes[3];
    uint32_t triangle = tg__chart_locate(planes, chart, direction, start);
    double total = 0;
    for (int corner = 0; corner < 3; corner++)
        total += weights[corner] = tg__dot(planes[corner], direction);
    for (int corner = 0; corner < 3; corner++)
        weights[corner] /= total;
    return triangle;
}

tg_status tg__map_untangle(tg__vec *sphere, const tg_mesh *mesh, double least_span)
{
    g_auto(tg__fans) fans = {0};
    TG_TRY(tg__fans_find(&fans, mesh));
    bool folded = true;
    for (int round = 0; folded && round < MOST_UNTANGLING; round++) {
        folded = false;
        for (size_t t = 0; t < mesh->triangle_count; t++) {
            if (span_of(sphere, mesh->triangles[t]) > least_span)
                continue;
            folded = true;
            for (int corner = 0; corner < 3; corner++) {
                uint32_t v = mesh->triangles[t][corner];
                tg__vec sum = {0};
                for (uint32_t i = fans.first[v]; i < fans.first[v + 1]; i++)
                    sum = tg__add(sum, sphere[tg__side_vertex(mesh, fans.sides[i], 1)]);
                sphere[v] = tg__unit(sum);
            }
        }
    }
    return TG_OK;
}
