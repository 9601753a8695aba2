/* Volumes and meshes from a caller's own memory, checked as those from files are. */
#include "Geometry/repair.h"
#include "Geometry/transform.h"
#include "Geometry/volume.h"

/* How far the axes may be from unit vectors at right angles: files often give six digits. */
static const double AXIS_TOLERANCE = 1e-3;

static bool is_placed(const tg_grid *grid)
{
    bool sound = true;
    for (int a = 0; a < 3; a++)
        for (int b = 0; b < 3; b++) {
            double dot = 0;
            for (int row = 0; row < 3; row++)
                dot += grid->direction[row][a] * grid->direction[row][b];
            sound = sound && fabs(dot - (a == b)) < AXIS_TOLERANCE && isfinite(grid->origin_mm[a]);
        }
    return sound;
}

static bool all_finite(const float *values, int64_t count)
{
    int bad = 0;
#pragma omp parallel for simd reduction(| : bad) if (parallel : count > 8 * TG__THREADED)
    for (int64_t i = 0; i < count; i++)
        bad |= !(fabsf(values[i]) < INFINITY);
    return !bad;
}

tg_status tg_volume_wrap(tg_volume **out, const tg_grid *grid, tg_voxel_type type,
                         const void *voxels)
{
    *out = NULL;
    tg_grid one_voxel = *grid;
    for (int axis = 0; axis < 3; axis++)
        if (grid->size[axis] > 0 && grid->size[axis] <= INT32_MAX)
            one_voxel.size[axis] = 1;
    g_autoptr(tg_volume) volume = NULL;
    TG_TRY(tg_volume_new(&volume, &one_voxel, type));
    if (!is_placed(grid))
        return tg__fail(TG_ERROR_ARGUMENT,
                        "a grid needs a finite origin, and unit axes at right angles");
    if (type == TG_FLOAT32 && !all_finite(voxels, tg__grid_voxels(grid)))
        return tg__fail(TG_ERROR_INPUT, "some voxels are NaN or infinite; replace them first");
    g_free(volume->voxels);
    volume->voxels = (void *)voxels;
    volume->grid = *grid;
    *out = g_steal_pointer(&volume);
    return TG_OK;
}

void tg_volume_unwrap(tg_volume *volume)
{
    if (volume)
        volume->voxels = NULL;
    tg_volume_free(volume);
}

tg_status tg_mesh_import(tg_mesh **out, const tg_mesh *mesh)
{
    *out = NULL;
    g_autoptr(tg_mesh) copy = NULL;
    TG_TRY(tg_mesh_copy(&copy, mesh));
    TG_TRY(copy->triangle_count ? tg__mesh_repair(&copy) : tg__mesh_check(copy));
    *out = g_steal_pointer(&copy);
    return TG_OK;
}
