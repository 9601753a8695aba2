/* Tells, at little cost, the large smooth pieces of a mesh that hold no designed face. */
#include "Geometry/facets.h"

#include "Core/sets.h"

enum {
    LEAST_TRIANGLES = 8000, /* a smaller piece is searched in a few milliseconds */
    SAMPLES = 40,
    PATCH_TRIANGLES = 300,
    PATCH_POINTS = 40
};

/* The terraces of a segmentation end at up to 55 degrees, and belong to their piece. */
#define SMOOTH_COSINE 0.5
/* CAD programs span planes and cylinders with long triangles: those whose longest side, squared, is
 * this many times the piece's mean area. */
#define LONG_TRIANGLE 40
/* A piece may have designed faces if those cover this share of it, or if one is very long. */
#define LONG_SHARE 0.01
#define VERY_LONG_TRIANGLE 150

typedef struct piece {
    uint32_t count;
    float area_mm2, long_mm2;
    float until_sample_mm2;
    bool is_free_form;
} piece;

/* Whether the triangles around `first` lie on a primitive, to well within the tolerance. */
static bool patch_is_primitive(const tg__adjacency *a, uint32_t first, uint32_t *marks,
                               uint32_t mark)
{
    uint32_t patch[PATCH_TRIANGLES + 2] = {first};
    size_t count = 1;
    marks[first] = mark;
    for (size_t i = 0; i < count && count < PATCH_TRIANGLES; i++)
        for (size_t side = 3 * (size_t)patch[i]; side < 3 * (size_t)patch[i] + 3; side++)
            if (!tg__side_is_sharp(a, side) && marks[a->across[side] / 3] != mark)
                marks[patch[count++] = a->across[side] / 3] = mark;
    tg__vec points[PATCH_POINTS], normals[PATCH_POINTS];
    for (size_t i = 0; i < PATCH_POINTS; i++) {
        points[i] = tg__corner(a->mesh, patch[i * count / PATCH_POINTS], (int)(i % 3));
        normals[i] = tg__load(a->normals[patch[i * count / PATCH_POINTS]]);
    }
    tg__primitive shape;
    for (tg_fit_kind kind = 0; count >= PATCH_TRIANGLES && kind <= TG_FIT_CONE; kind++)
        if (kind != TG_FIT_CIRCLE &&
            tg__shape_through(&shape, kind, (tg__fit_points){PATCH_POINTS, points, NULL}, normals,
                              PATCH_POINTS) < a->tolerance_mm / 20)
            return true;
    return false;
}

tg_status tg__find_free_form(bool *is_free_form, const tg__adjacency *a)
{
    size_t count = a->mesh->triangle_count;
    g_autofree uint32_t *piece_of = NULL, *marks = NULL;
    g_autofree piece *pieces = NULL;
    TG_ALLOCATE(piece_of, count);
    tg__sets_reset(piece_of, count);
#pragma omp parallel for if (count > TG__THREADED)
    for (size_t side = 0; side < 3 * count; side++)
        if (a->across[side] < side &&
            tg__dot(tg__load(a->normals[side / 3]), tg__load(a->normals[a->across[side] / 3])) >
                SMOOTH_COSINE)
            tg__sets_join(piece_of, side / 3, a->across[side] / 3);
    size_t piece_count = tg__sets_number(piece_of, count);
    TG_ALLOCATE_ZEROS(pieces, piece_count);
    TG_ALLOCATE_ZEROS(marks, count);
    for (size_t t = 0; t < count; t++) {
        pieces[piece_of[t]].count++;
        pieces[piece_of[t]].area_mm2 += a->areas[t];
    }
    for (size_t t = 0; t < count; t++) {
        piece *p = &pieces[piece_of[t]];
        /* The longer of two sides is over half the longest. */
        tg__vec first = tg__sub(tg__corner(a->mesh, t, 0), tg__corner(a->mesh, t, 2));
        tg__vec second = tg__sub(tg__corner(a->mesh, t, 1), tg__corner(a->mesh, t, 2));
        double length =
            MAX(tg__dot(first, first), tg__dot(second, second)) * p->count / p->area_mm2;
        p->long_mm2 += length > VERY_LONG_TRIANGLE ? p->area_mm2
                       : length > LONG_TRIANGLE    ? a->areas[t]
                                                   : 0;
    }
    for (piece *p = pieces; p < pieces + piece_count; p++) {
        p->is_free_form = p->count >= LEAST_TRIANGLES && p->long_mm2 < LONG_SHARE * p->area_mm2;
        p->until_sample_mm2 = p->area_mm2 / SAMPLES / 2;
    }
    uint32_t mark = 0;
    for (size_t t = 0; t < count; t++) {
        piece *p = &pieces[piece_of[t]];
        if (p->is_free_form && (p->until_sample_mm2 -= a->areas[t]) < 0) {
            p->until_sample_mm2 += p->area_mm2 / SAMPLES;
            p->is_free_form = !patch_is_primitive(a, t, marks, ++mark);
        }
    }
    for (size_t t = 0; t < count; t++)
        is_free_form[t] = pieces[piece_of[t]].is_free_form;
    return TG_OK;
}
