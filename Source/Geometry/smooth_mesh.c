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
    TG_TRY(tg__keep_untangled(smooth->vertices, NULL, mesh));
    memcpy(mesh->vertices, smooth->vertices, mesh->vertex_count * sizeof *mesh->vertices);
    return TG_OK;
}
