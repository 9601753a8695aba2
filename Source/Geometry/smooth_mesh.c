/* Smoothing by VTK's windowed sinc (Taubin, Zhang and Golub, 1996) or Laplacian filter. Moves that
 * would make the surface cross itself are shortened or taken back. */
#include "Geometry/intersections.h"

#include "Core/libraries.h"
#include "VTK/surfaces.h"

tg_status tg__check_smoothing(int iterations)
{
    if (iterations < 0 || iterations > 1000)
        return tg__fail(TG_ERROR_ARGUMENT, "--smooth takes 0 to 1000 iterations, not %d",
                        iterations);
    return TG_OK;
}

static tg__vec mean_vertex(const tg_mesh *mesh)
{
    tg__vec sum = {0};
    for (size_t v = 0; v < mesh->vertex_count; v++)
        sum = tg__add(sum, tg__load(mesh->vertices[v]));
    return tg__scale(sum, 1 / (double)mesh->vertex_count);
}

/* VTK's filter does not pass the lowest frequencies at exactly 1, which resizes a whole part by
 * some parts in a thousand: more than the errors that are looked for. */
static void restore_size(tg_mesh *smooth, const tg_mesh *original)
{
    tg__vec from = mean_vertex(smooth), to = mean_vertex(original);
    double along = 0, squares = 0;
    for (size_t v = 0; v < smooth->vertex_count; v++) {
        tg__vec arm = tg__sub(tg__load(smooth->vertices[v]), from);
        along += tg__dot(arm, tg__sub(tg__load(original->vertices[v]), to));
        squares += tg__dot(arm, arm);
    }
    for (size_t v = 0; squares > 0 && v < smooth->vertex_count; v++)
        tg__store(smooth->vertices[v],
                  tg__step(to, tg__sub(tg__load(smooth->vertices[v]), from), along / squares));
}

typedef struct spread {
    tg__vec sum;
    double squares, count;
} spread;

static double variance_of(const spread *s)
{
    return s->squares / s->count - tg__dot(s->sum, s->sum) / (s->count * s->count);
}

/* A piece of a few triangles is all detail, and would shrink to a point. One that loses over half
 * its width is left as it was. */
static tg_status spare_specks(tg_mesh *smooth, const tg_mesh *original)
{
    g_autofree uint32_t *piece_of = NULL;
    g_autofree spread(*spreads)[2] = NULL;
    TG_ALLOCATE(piece_of, original->vertex_count);
    size_t pieces = tg__mesh_pieces(piece_of, original);
    TG_ALLOCATE_ZEROS(spreads, pieces);
    for (size_t v = 0; v < original->vertex_count; v++)
        for (int is_smooth = 0; is_smooth < 2; is_smooth++) {
            spread *s = &spreads[piece_of[v]][is_smooth];
            tg__vec at = tg__load((is_smooth ? smooth : original)->vertices[v]);
            *s = (spread){tg__add(s->sum, at), s->squares + tg__dot(at, at), s->count + 1};
        }
    for (size_t v = 0; v < original->vertex_count; v++)
        if (4 * variance_of(&spreads[piece_of[v]][1]) < variance_of(&spreads[piece_of[v]][0]))
            memcpy(smooth->vertices[v], original->vertices[v], sizeof *smooth->vertices);
    return TG_OK;
}

tg_status tg_mesh_smooth(tg_mesh *mesh, tg_smoothing kind, int iterations)
{
    TG_TRY(tg__check_smoothing(iterations));
    if (iterations == 0 || mesh->triangle_count == 0)
        return TG_OK;
    /* VTK's windowed sinc needs some twenty terms to leave the volume alone. */
    g_autoptr(tg_mesh) smooth = NULL;
    TG_TRY(kind == TG_SMOOTHING_LAPLACIAN
               ? TG_CALL(TG__VTK, tgw_smooth_laplacian, &smooth, mesh, iterations, 0.5)
               : TG_CALL(TG__VTK, tgw_smooth_sinc, &smooth, mesh, MAX(iterations, 20),
                         MIN(2.0 / iterations, 1)));
    if (kind == TG_SMOOTHING_VOLUME_PRESERVING)
        restore_size(smooth, mesh);
    TG_TRY(spare_specks(smooth, mesh));
    TG_TRY(tg__keep_untangled(smooth->vertices, NULL, mesh));
    memcpy(mesh->vertices, smooth->vertices, mesh->vertex_count * sizeof *mesh->vertices);
    return TG_OK;
}
