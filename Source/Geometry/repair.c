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

tg_status tg__mesh_repair_as(tg_mesh **mesh, tg__fill_rule rule)
{
    TG_TRY(tg__mesh_check(*mesh));
    g_autoptr(tg__edges) edges = NULL;
    g_autofree bool *was_two_sided = NULL;
    TG_TRY(tg__mesh_weld(mesh, &edges));
    if ((*mesh)->triangle_count == 0)
        return tg__fail(TG_ERROR_INPUT, "the mesh has no triangles; export it as a surface");
    bool has_junctions = tg__edges_used(edges, 3, UINT32_MAX) > 0;
    if (has_junctions)
        TG_TRY(tg__mesh_one_sided(&was_two_sided, mesh, &edges));
    tg__shell_facts shells;
    TG_TRY(tg__mesh_orient(&shells, *mesh, edges, was_two_sided, rule));
    if (shells.count == 1 && !has_junctions)
        return TG_OK;
    if (shells.were_turned) {
        g_clear_pointer(&edges, tg__edges_free);
        TG_TRY(tg__edges_find(&edges, *mesh));
    }
    TG_TRY(tg__mesh_unite(mesh, edges, rule, SIZE_MAX, shells.may_be_buried));
    if ((*mesh)->triangle_count == 0)
        return tg__fail(TG_ERROR_INPUT, "its shells enclose no material; export it again");
    return TG_OK;
}

tg_status tg__mesh_repair(tg_mesh **mesh)
{
    return tg__mesh_repair_as(mesh, TG__FILL_ANY);
}

tg_status tg__mesh_subtract(tg_mesh **mesh, size_t first_negative)
{
    g_autoptr(tg__edges) edges = NULL;
    TG_TRY(tg__edges_find(&edges, *mesh));
    if (!edges->is_closed)
        return tg__fail(TG_ERROR_INPUT, "an object with a negative volume has an open mesh; repair "
                                        "it in the slicer, or export it as STL");
    return tg__mesh_unite(mesh, edges, TG__FILL_POSITIVE, first_negative, true);
}
