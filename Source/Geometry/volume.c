#include "Geometry/volume.h"

#include "Core/spill.h"
#include "Geometry/annotations.h"
#include "Geometry/transform.h"

tg_grid tg_grid_make(int64_t nx, int64_t ny, int64_t nz, double spacing_mm)
{
    return (tg_grid){.size = {nx, ny, nz},
                     .spacing_mm = {spacing_mm, spacing_mm, spacing_mm},
                     .direction = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
}

tg__box tg__grid_box(const tg_grid *grid)
{
    return (tg__box){{0, 0, 0}, {grid->size[0], grid->size[1], grid->size[2]}};
}

tg__box tg__box_grown(tg__box box, int64_t margin, const tg_grid *grid)
{
    for (int axis = 0; axis < 3; axis++) {
        box.low[axis] = MAX(box.low[axis] - margin, 0);
        box.high[axis] = MIN(box.high[axis] + margin, grid->size[axis]);
    }
    return box;
}

tg_grid tg__grid_cropped(const tg_grid *grid, const tg__box *box)
{
    tg_grid cropped = *grid;
    tg_transform to_mm = tg__index_to_mm(grid);
    tg__vec origin = tg__apply(&to_mm, tg__vec_of(box->low[0], box->low[1], box->low[2]));
    for (int axis = 0; axis < 3; axis++) {
        cropped.size[axis] = tg__box_width(box, axis);
        cropped.origin_mm[axis] = origin.at[axis];
    }
    return cropped;
}

tg_grid tg__grid_sliced_across(const tg_grid *grid, int axis)
{
    tg_grid sliced = *grid;
    const int order[] = {axis == 0, axis == 2 ? 1 : 2, axis};
    for (int n = 0; n < 3; n++) {
        sliced.size[n] = grid->size[order[n]];
        sliced.spacing_mm[n] = grid->spacing_mm[order[n]];
        for (int row = 0; row < 3; row++)
            sliced.direction[row][n] = grid->direction[row][order[n]];
    }
    return sliced;
}

tg_transform tg__index_to_mm(const tg_grid *grid)
{
    tg__vec axes[3];
    for (int axis = 0; axis < 3; axis++)
        for (int row = 0; row < 3; row++)
            axes[axis].at[row] = grid->direction[row][axis] * grid->spacing_mm[axis];
    return tg__frame(axes, tg__load_doubles(grid->origin_mm));
}

tg_transform tg__mm_to_index(const tg_grid *grid)
{
    return tg__inverse(tg__index_to_mm(grid));
}

double tg__voxel_volume_mm3(const tg_grid *grid)
{
    tg_transform to_mm = tg__index_to_mm(grid);
    return fabs(tg__determinant(&to_mm));
}

double tg__voxel_size_mm(const tg_grid *grid)
{
    return cbrt(tg__voxel_volume_mm3(grid));
}

bool tg__grids_match(const tg_grid *a, const tg_grid *b)
{
    if (memcmp(a->size, b->size, sizeof a->size) != 0)
        return false;
    tg_transform a_to_b = tg__then(tg__index_to_mm(a), tg__mm_to_index(b));
    for (int corner = 0; corner < 8; corner++) {
        tg__vec index;
        for (int axis = 0; axis < 3; axis++)
            index.at[axis] = corner >> axis & 1 ? (double)a->size[axis] : 0;
        if (!(tg__distance(tg__apply(&a_to_b, index), index) < 0.01))
            return false;
    }
    return true;
}

size_t tg__voxel_bytes(tg_voxel_type type)
{
    return type == TG_UINT8 ? 1 : type == TG_INT16 || type == TG_UINT16 ? 2 : 4;
}

static tg_status volume_new(tg_volume **out, const tg_grid *grid, tg_voxel_type type, bool zeroed)
{
    *out = NULL;
    size_t count = 1;
    for (int axis = 0; axis < 3; axis++)
        if (grid->size[axis] < 1 || grid->size[axis] > INT32_MAX ||
            !g_size_checked_mul(&count, count, grid->size[axis]) ||
            !(grid->spacing_mm[axis] > 0 && isfinite(grid->spacing_mm[axis])))
            return tg__fail(TG_ERROR_ARGUMENT, "a grid needs a positive, finite size and spacing");
    void *voxels = tg__allocate(count, tg__voxel_bytes(type), zeroed);
    if (!voxels)
        return TG_ERROR_MEMORY;
    *out = g_new(tg_volume, 1);
    **out = (tg_volume){.grid = *grid, .type = type, .voxels = voxels, .padding_value = NAN};
    return TG_OK;
}

tg_status tg_volume_new(tg_volume **out, const tg_grid *grid, tg_voxel_type type)
{
    return volume_new(out, grid, type, true);
}

tg_status tg__volume_new_unset(tg_volume **out, const tg_grid *grid, tg_voxel_type type)
{
    return volume_new(out, grid, type, false);
}

void tg_volume_free(tg_volume *volume)
{
    if (!volume)
        return;
    g_free(volume->voxels);
    g_free(volume->slice_is_interpolated);
    g_strfreev(volume->notes);
    g_strfreev(volume->identifiers);
    tg__annotations_drop(volume);
    g_free(volume);
}

void tg__volume_note(tg_volume *volume, const char *format, ...)
{
    guint count = volume->notes ? g_strv_length(volume->notes) : 0;
    volume->notes = g_renew(char *, volume->notes, count + 2);
    va_list arguments;
    va_start(arguments, format);
    volume->notes[count] = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    volume->notes[count + 1] = NULL;
}

/* Runs BODY with `voxels` pointing at the volume's own type. */
#define CASE_OF_TYPE(name, type, volume, BODY)                                                     \
    case name: {                                                                                   \
        __typeof__(type) *restrict voxels = (volume)->voxels;                                      \
        BODY;                                                                                      \
    } break
#define WITH_VOXELS(volume, BODY)                                                                  \
    switch ((volume)->type) {                                                                      \
        CASE_OF_TYPE(TG_UINT8, uint8_t, volume, BODY);                                             \
        CASE_OF_TYPE(TG_INT16, int16_t, volume, BODY);                                             \
        CASE_OF_TYPE(TG_UINT16, uint16_t, volume, BODY);                                           \
        CASE_OF_TYPE(TG_INT32, int32_t, volume, BODY);                                             \
        CASE_OF_TYPE(TG_FLOAT32, float, volume, BODY);                                             \
    }

TG_VECTORISED void tg__volume_load(float *out, const tg_volume *volume, int64_t first,
                                   int64_t count)
{
    tg__spill_tend();
    WITH_VOXELS(volume, for (int64_t i = 0; i < count; i++) out[i] = (float)voxels[first + i])
}

TG_VECTORISED void tg__volume_load_box(float *restrict out, const tg_volume *volume,
                                       const tg__box *box)
{
    int64_t width = tg__box_width(box, 0), rows = tg__box_width(box, 1),
            step = volume->grid.size[0];
    for (int64_t z = box->low[2]; z < box->high[2]; z++) {
        int64_t first = tg__voxel_index(&volume->grid, box->low[0], box->low[1], z);
        tg__spill_tend();
        WITH_VOXELS(volume,
                    for (int64_t y = 0; y < rows;
                         y++, first += step, out += width) for (int64_t x = 0; x < width; x++)
                        out[x] = (float)voxels[first + x])
    }
}

TG_VECTORISED void tg__volume_store(tg_volume *volume, int64_t first, int64_t count,
                                    const float *values)
{
    static const float ranges[][2] = {[TG_UINT8] = {0, UINT8_MAX},
                                      [TG_INT16] = {INT16_MIN, INT16_MAX},
                                      [TG_UINT16] = {0, UINT16_MAX},
                                      [TG_INT32] = {-0x1p31F, 0x1.fffffep30F}};
    if (volume->type == TG_FLOAT32) {
        memcpy((float *)volume->voxels + first, values, count * sizeof *values);
        return;
    }
    float low = ranges[volume->type][0], high = ranges[volume->type][1];
    WITH_VOXELS(volume, for (int64_t i = 0; i < count; i++) voxels[first + i] =
                            (int32_t)rintf(CLAMP(values[i], low, high)))
}

enum {
    SAMPLED_TOGETHER = 64
};

/* The lower of the eight voxels around each position, and how far the position is past it. */
TG_INLINE void locate(int64_t *restrict firsts, float fractions[restrict 3][SAMPLED_TOGETHER],
                      const float *restrict indices, size_t count, const tg_grid *grid)
{
    memset(firsts, 0, count * sizeof *firsts);
    for (int axis = 2; axis >= 0; axis--) {
        int size = (int)grid->size[axis];
        for (size_t i = 0; i < count; i++) {
            float index = indices[3 * i + axis], at = index > 0 ? MIN(index, (float)(size - 1)) : 0;
            int cell = MIN((int)at, MAX(size - 2, 0));
            fractions[axis][i] = at - (float)cell;
            firsts[i] = firsts[i] * size + cell;
        }
    }
}

TG_INLINE float mix(float a, float b, float fraction)
{
    return a + (b - a) * fraction;
}

/* The voxels are fetched in a loop of their own, so that many are on their way at once. */
TG_VECTORISED void tg__volume_sample(float *out, const tg_volume *volume, float (*indices)[3],
                                     size_t count)
{
    const tg_grid *grid = &volume->grid;
    int64_t dx = grid->size[0] > 1, dy = grid->size[1] > 1 ? grid->size[0] : 0;
    int64_t dz = grid->size[2] > 1 ? grid->size[0] * grid->size[1] : 0;
    tg__spill_tend();
    for (size_t first = 0; first < count; first += SAMPLED_TOGETHER) {
        size_t some = MIN(SAMPLED_TOGETHER, count - first);
        int64_t firsts[SAMPLED_TOGETHER];
        float f[3][SAMPLED_TOGETHER];
        locate(firsts, f, indices[first], some, grid);
        WITH_VOXELS(volume, {
            __typeof__(*voxels + 0) around[8][SAMPLED_TOGETHER];
            for (size_t i = 0; i < some; i++)
                for (int n = 0; n < 8; n++)
                    around[n][i] = voxels[firsts[i] + n % 2 * dx + n / 2 % 2 * dy + n / 4 * dz];
            for (size_t i = 0; i < some; i++) {
                float rows[4];
                for (int n = 0; n < 4; n++)
                    rows[n] = mix(around[2 * n][i], around[2 * n + 1][i], f[0][i]);
                out[first + i] =
                    mix(mix(rows[0], rows[1], f[1][i]), mix(rows[2], rows[3], f[1][i]), f[2][i]);
            }
        })
    }
}
