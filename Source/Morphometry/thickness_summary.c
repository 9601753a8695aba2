#include "Morphometry/thickness.h"

void tg__thickness_on_surface(float *out, const tg_volume *thickness, const tg_mesh *surface)
{
    const tg_grid *grid = &thickness->grid;
    const float *values = thickness->voxels;
    tg_transform to_index = tg__mm_to_index(grid);
#pragma omp parallel for
    for (size_t v = 0; v < surface->vertex_count; v++) {
        tg__vec at = tg__apply(&to_index, tg__load(surface->vertices[v]));
        float largest = 0;
        for (int corner = 0; corner < 8; corner++) {
            int64_t voxel[3];
            for (int axis = 0; axis < 3; axis++)
                voxel[axis] = (int64_t)CLAMP(floor(at.at[axis]) + (corner >> axis & 1), 0,
                                             (double)grid->size[axis] - 1);
            largest = MAX(largest, values[tg__voxel_index(grid, voxel[0], voxel[1], voxel[2])]);
        }
        out[v] = largest > 0 ? largest : NAN;
    }
}

typedef struct sums {
    double count, sum, squares, bins[TG__THICKNESS_BINS];
    float greatest;
} sums;

/* The last bin takes in all that is thicker. */
static void sum_slice(sums *out, const tg_volume *thickness, const tg__mask *region,
                      const tg__box *box, int64_t z, float bins_per_mm)
{
    sums s = {0};
    for (int64_t y = box->low[1]; y < box->high[1]; y++) {
        const float *row =
            (const float *)thickness->voxels + tg__voxel_index(&thickness->grid, 0, y, z);
        for (int64_t x = box->low[0]; x < box->high[0]; x++) {
            if (row[x] <= 0 || (region && !tg__mask_get(region, x, y, z)))
                continue;
            s.bins[MIN((int)(row[x] * bins_per_mm), TG__THICKNESS_BINS - 1)]++;
            s.count++;
            s.sum += row[x];
            s.squares += (double)row[x] * row[x];
            s.greatest = MAX(s.greatest, row[x]);
        }
    }
    *out = s;
}

static tg_status sum_box(sums *out, const tg_volume *thickness, const tg__mask *region,
                         const tg__box *box, double bins_per_mm)
{
    int64_t slices = tg__box_width(box, 2);
    g_autofree sums *of_slice = NULL;
    TG_ALLOCATE(of_slice, slices);
#pragma omp parallel for
    for (int64_t n = 0; n < slices; n++)
        sum_slice(&of_slice[n], thickness, region, box, box->low[2] + n, (float)bins_per_mm);
    *out = (sums){0};
    for (const sums *s = of_slice; s < of_slice + slices; s++) {
        out->count += s->count;
        out->sum += s->sum;
        out->squares += s->squares;
        out->greatest = MAX(out->greatest, s->greatest);
        for (int bin = 0; bin < TG__THICKNESS_BINS; bin++)
            out->bins[bin] += s->bins[bin];
    }
    return TG_OK;
}

/* The grid less `width_mm`, or a quarter of its side, at each face that cuts the structure. */
static tg_status find_guarded_box(tg__box *out, const tg_volume *thickness, const tg__mask *region,
                                  double width_mm)
{
    const tg_grid *grid = &thickness->grid;
    *out = tg__grid_box(grid);
    for (int face = 0; face < 6; face++) {
        int axis = face / 2;
        tg__box layer = tg__grid_box(grid);
        layer.low[axis] = face % 2 ? grid->size[axis] - 1 : 0;
        layer.high[axis] = layer.low[axis] + 1;
        sums on_face;
        TG_TRY(sum_box(&on_face, thickness, region, &layer, 0));
        int64_t guard = MIN(llround(width_mm / grid->spacing_mm[axis]), grid->size[axis] / 4);
        if (on_face.count > 0)
            *(face % 2 ? &out->high[axis] : &out->low[axis]) += face % 2 ? -guard : guard;
    }
    return TG_OK;
}

tg_status tg__summarise_thickness(tg__thickness_summary *out, const tg_volume *thickness,
                                  const tg__mask *region)
{
    *out = (tg__thickness_summary){NAN, NAN, NAN, NAN, {0}};
    tg__box whole = tg__grid_box(&thickness->grid), guarded;
    sums all, within;
    TG_TRY(sum_box(&all, thickness, region, &whole, 0));
    if (all.count == 0)
        return TG_OK;
    TG_TRY(find_guarded_box(&guarded, thickness, region, all.sum / all.count));
    /* Bins of whole voxels: narrower ones would show the steps of the grid. The margin puts a
     * thickness of exactly n voxels in bin n. */
    const double margin = 1e-4;
    double voxel_mm = tg__finest_spacing_mm(&thickness->grid);
    out->bin_mm = voxel_mm * (floor(all.greatest / voxel_mm / TG__THICKNESS_BINS + margin) + 1);
    TG_TRY(sum_box(&within, thickness, region, &guarded, (1 + margin) / out->bin_mm));
    /* Quarters off all six faces leave an eighth of an even structure. Much less is no sample. */
    if (within.count < all.count / 16)
        TG_TRY(sum_box(&within, thickness, region, &whole, (1 + margin) / out->bin_mm));
    out->mean_mm = within.sum / within.count;
    out->sd_mm = sqrt(fmax(within.squares / within.count - out->mean_mm * out->mean_mm, 0));
    out->greatest_mm = within.greatest;
    for (int bin = 0; bin < TG__THICKNESS_BINS; bin++)
        out->shares[bin] = within.bins[bin] / within.count;
    return TG_OK;
}
