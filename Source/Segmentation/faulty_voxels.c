/* Hot and dead voxels, which smoothing would spread into lumps and pits. */
#include "Segmentation/scan.h"

/* A faulty voxel lies this share of the histogram's range outside it, and as far from the median of
 * its neighbours, as no blurred inclusion does. */
static const double FAULTY_RANGES = 0.5;

typedef struct mending {
    const tg__scan *scan;
    float least, most, jump;
    bool *is_suspect; /* for each slice */
    tg_volume *mended;
} mending;

TG_VECTORISED static bool lie_within(const float *values, int64_t count, float least, float most)
{
    int outside = 0;
    for (int64_t i = 0; i < count; i++)
        outside |= (values[i] < least) | (values[i] > most);
    return !outside;
}

static float median_around(const tg_volume *volume, int64_t x, int64_t y, int64_t z)
{
    float sorted[6], value;
    for (int n = 0; n < 6; n++) {
        int64_t at[] = {x, y, z};
        at[n / 2] = CLAMP(at[n / 2] + (n % 2 ? 1 : -1), 0, volume->grid.size[n / 2] - 1);
        tg__volume_load(&value, volume, tg__voxel_index(&volume->grid, at[0], at[1], at[2]), 1);
        int place = n;
        for (; place && sorted[place - 1] > value; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = value;
    }
    return sorted[2] / 2 + sorted[3] / 2;
}

/* With no `mended`, only notes whether the slice has any. */
static tg_status mend_slice(size_t slice, void *payload)
{
    const mending *m = payload;
    const tg_grid *grid = m->scan->grid;
    tg__field field = tg__scan_values(m->scan);
    int64_t z = (int64_t)slice, width = grid->size[0];
    if (tg__slice_lies_within(m->scan, z, (tg__range){m->least, m->most}))
        return TG_OK;
    g_autofree float *row = NULL;
    TG_ALLOCATE(row, width);
    for (int64_t y = 0; y < grid->size[1] && (!m->mended || m->is_suspect[z]); y++) {
        TG_TRY(field.fill(row, &(tg__box){{0, y, z}, {width, y + 1, z + 1}}, field.payload));
        for (int64_t x = lie_within(row, width, m->least, m->most) ? width : 0; x < width; x++) {
            float median = row[x] < m->least || row[x] > m->most
                               ? median_around(m->scan->volume, x, y, z)
                               : row[x];
            if (fabsf(row[x] - median) <= MAX(m->jump, fabsf(row[x]) / 2))
                continue;
            m->is_suspect[z] = true;
            if (m->mended)
                tg__volume_store(m->mended, tg__voxel_index(grid, x, y, z), 1, &median);
        }
    }
    return TG_OK;
}

tg_status tg__scan_mend_voxels(tg__scan *scan)
{
    const tg__histogram *histogram = &scan->histogram;
    double range = (double)histogram->bins * histogram->width, jump = FAULTY_RANGES * range;
    g_autofree bool *is_suspect = NULL;
    TG_ALLOCATE_ZEROS(is_suspect, scan->grid->size[2]);
    mending m = {scan, (float)(histogram->low - jump), (float)(histogram->low + range + jump),
                 (float)jump, .is_suspect = is_suspect};
    TG_TRY(tg__parallel(NULL, scan->grid->size[2], mend_slice, &m));
    if (!memchr(is_suspect, true, scan->grid->size[2]))
        return TG_OK;
    TG_TRY(tg__scan_copy_voxels(&scan->owned_volume, scan));
    m.mended = scan->owned_volume;
    TG_TRY(tg__parallel(NULL, scan->grid->size[2], mend_slice, &m));
    scan->volume = scan->owned_volume;
    return TG_OK;
}
