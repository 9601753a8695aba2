#include "Geometry/repair.h"

tg_status tg__mesh_check(const tg_mesh *mesh)
{
    /* Squared distances must still fit a float. */
    const float farthest = 1e12F;
    const float *coordinates = (const float *)mesh->vertices;
    const uint32_t *corners = (const uint32_t *)mesh->triangles;
    size_t sides = 3 * mesh->triangle_count, numbers = 3 * mesh->vertex_count;
    size_t bad_side = sides, bad_number = numbers;
#pragma omp parallel if (sides > TG__THREADED) reduction(min : bad_side, bad_number)
    {
#pragma omp for nowait
        for (size_t i = 0; i < sides; i++)
            if (corners[i] >= mesh->vertex_count)
                bad_side = MIN(bad_side, i);
#pragma omp for nowait
        for (size_t i = 0; i < numbers; i++)
            if (!(fabsf(coordinates[i]) < farthest))
                bad_number = MIN(bad_number, i);
    }
    if (bad_side < sides)
        return tg__fail(TG_ERROR_INPUT,
                        "face %zu names a vertex that is not there; export the mesh again",
                        bad_side / 3 + 1);
    if (bad_number < numbers)
        return tg__fail(TG_ERROR_INPUT,
                        "a vertex has the coordinate %g; repair the mesh or export it again",
                        coordinates[bad_number]);
    return TG_OK;
}

tg_status tg__mesh_repair(tg_mesh **mesh)
{
    TG_TRY(tg__mesh_check(*mesh));

    g_autoptr(tg__edges) edges = NULL;
    TG_TRY(tg__mesh_weld(mesh, &edges));
    if ((*mesh)->triangle_count == 0)
        return tg__fail(TG_ERROR_INPUT, "the mesh has no triangles; export it as a surface");
    return tg__mesh_orient(*mesh, edges);
}
