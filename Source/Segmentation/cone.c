#include "Segmentation/cone.h"

/* A face is smeared over about this share of the rays' rise across the scan, to either side. */
static const double SMEARED_SHARE = 0.4;

void tg__cone_free(tg__cone *cone)
{
    if (cone)
        g_free(cone->artefact);
    g_free(cone);
}

typedef struct removal {
    tg_volume *volume;
    const tg__scan *scan;
    const tg__columns *columns;
    const float *means;
    float factor;
} removal;

static tg_status remove_from_slice(size_t slice, void *payload)
{
    const removal *r = payload;
    const tg_grid *grid = r->scan->grid;
    int64_t width = grid->size[0], z = (int64_t)slice;
    g_autofree float *values = NULL;
    TG_ALLOCATE(values, width);
    for (int64_t y = 0; y < grid->size[1]; y++) {
        tg__run span = tg__scan_span(r->scan, y, z);
        tg__box row = {{0, y, z}, {width, y + 1, z + 1}};
        tg__volume_load_box(values, r->volume, &row);
        tg__subtract_columns(values, &row, r->columns, r->means, r->factor);
        if (span.to > span.from)
            tg__volume_store(r->volume, tg__voxel_index(grid, span.from, y, z), span.to - span.from,
                             values + span.from);
    }
    return TG_OK;
}

tg_status tg__remove_cone(tg_volume **out, const tg__scan *scan, const tg__cone *cone)
{
    TG_TRY(tg__scan_copy_voxels(out, scan));
    return tg__parallel("correcting", scan->grid->size[2], remove_from_slice,
                        &(removal){*out, scan, &cone->columns, cone->artefact, cone->contrast});
}

tg_status tg__allow_for_cone(tg_volume *corrected, const tg__scan *scan, const tg__cone *cone)
{
    size_t count = tg__column_means(&cone->columns);
    g_autoptr(tg__shadow_zone) zone = NULL;
    g_autofree float *before = NULL, *after = NULL;
    TG_ALLOCATE(before, count);
    TG_ALLOCATE(after, count);
    tg__field fields[] = {tg__volume_field(scan->volume), tg__volume_field(corrected)};
    TG_TRY(tg__average_columns(before, &cone->columns, &fields[0]));
    TG_TRY(tg__average_columns(after, &cone->columns, &fields[1]));
    for (size_t i = 0; i < count; i++)
        before[i] -= after[i];
    TG_TRY(tg__shadow_zone_new(&zone, &cone->columns, cone->most_slope));
    tg__shadow_zone_transform(zone, before, 0);
    tg__shadow_zone_artefact(after, zone, cone->path);
    return tg__parallel("correcting", scan->grid->size[2], remove_from_slice,
                        &(removal){corrected, scan, &cone->columns, after, 1});
}

double tg__cone_slope(const tg__cone *cone, int64_t z)
{
    double height = ((double)z + 0.5) / (double)cone->columns.step - cone->columns.size[2] / 2.0;
    return fabs(height - cone->path.middle) / cone->path.distance;
}

/* The artefact in a voxel's column, within `reach` steps of it. */
static const float *artefact_around(int64_t *count, const tg__cone *cone, const int64_t voxel[3],
                                    int64_t reach)
{
    const tg__columns *c = &cone->columns;
    int64_t step = voxel[2] / c->step, first = MAX(step - reach, 0);
    *count = MIN(step + reach + 1, c->size[2]) - first;
    return cone->artefact + tg__column_place(c, voxel[0] / c->cell, voxel[1] / c->cell, first);
}

float tg__cone_size(const tg__cone *cone, const int64_t voxel[3])
{
    int64_t count;
    const float *near = artefact_around(&count, cone, voxel, cone->reach);
    float size = 0;
    for (int64_t i = 0; i < count; i++)
        size = MAX(size, fabsf(near[i]));
    return size;
}

float tg__cone_smear(const tg__cone *cone, const int64_t voxel[3])
{
    const tg__columns *c = &cone->columns;
    double rise = tg__cone_slope(cone, voxel[2]) * (double)c->grid.size[0] / (double)c->step;
    int64_t count;
    const float *near =
        artefact_around(&count, cone, voxel, cone->reach + (int64_t)(SMEARED_SHARE * rise));
    float sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += fabsf(near[i]);
    return sum * (float)c->step;
}
