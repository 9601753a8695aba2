#include "Morphometry/distance.h"

#include "Geometry/bodies.h"

enum {
    LANES = 32 /* columns that are swept together */
};

typedef struct transform {
    const tg__mask *mask;
    float *squares;
    float steps[3]; /* the spacings over the finest */
    float most;
} transform;

static void sweep_row(float *out, const uint64_t *row, int64_t width, float step, float most)
{
    float since = INFINITY;
    for (int64_t x = 0; x < width; x++)
        out[x] = since = row[x / 64] >> (x % 64) & 1 ? since + 1 : 0;
    since = INFINITY;
    for (int64_t x = width; x-- > 0;) {
        since = MIN(since + 1, out[x]);
        out[x] = MIN(since * step * (since * step), most);
    }
}

/* The least of column[n + k] + (k step)^2 over k, for `lanes` neighbouring columns. The search
 * widens until it can gain nothing, so its cost follows the distances and not the grid. */
TG_VECTORISED static void sweep_columns(float *first, int64_t stride, int64_t length, int lanes,
                                        float step, float (*copy)[LANES])
{
    for (int64_t n = 0; n < length; n++) {
        if (lanes == LANES) {
            memcpy(copy[n], first + n * stride, sizeof *copy);
            continue;
        }
        memset(copy[n], 0, sizeof *copy);
        memcpy(copy[n], first + n * stride, lanes * sizeof *first);
    }
    for (int64_t n = 0; n < length; n++) {
        float best[LANES];
        memcpy(best, copy[n], sizeof best);
        for (int64_t k = 1, last = MAX(n, length - 1 - n); k <= last; k++) {
            float cost = (float)k * step * ((float)k * step);
            int can_gain = k % 4 != 1;
            for (int lane = 0; k % 4 == 1 && lane < LANES; lane++)
                can_gain |= best[lane] > cost;
            if (!can_gain)
                break;
            const float *before = copy[MAX(n - k, 0)], *after = copy[MIN(n + k, length - 1)];
#pragma omp simd
            for (int lane = 0; lane < LANES; lane++)
                best[lane] = MIN(best[lane], MIN(before[lane], after[lane]) + cost);
        }
        if (lanes == LANES)
            memcpy(first + n * stride, best, sizeof best);
        else
            memcpy(first + n * stride, best, lanes * sizeof *first);
    }
}

static tg_status sweep_plane(const transform *t, float *plane, int axis)
{
    const int64_t *size = t->mask->grid.size;
    g_autofree float(*copy)[LANES] = NULL;
    TG_ALLOCATE(copy, size[axis]);
    for (int64_t x = 0; x < size[0]; x += LANES)
        sweep_columns(plane + x, axis == 1 ? size[0] : size[0] * size[1], size[axis],
                      (int)MIN(LANES, size[0] - x), t->steps[axis], copy);
    return TG_OK;
}

static tg_status sweep_slice(size_t z, void *payload)
{
    const transform *t = payload;
    const int64_t *size = t->mask->grid.size;
    float *slice = t->squares + z * size[0] * size[1];
    for (int64_t y = 0; y < size[1]; y++)
        sweep_row(slice + y * size[0], tg__mask_row(t->mask, y, (int64_t)z), size[0], t->steps[0],
                  t->most);
    return sweep_plane(t, slice, 1);
}

static tg_status sweep_across_slices(size_t y, void *payload)
{
    const transform *t = payload;
    return sweep_plane(t, t->squares + y * t->mask->grid.size[0], 2);
}

tg_status tg__squared_distances(tg_volume **out, const tg__mask *mask, double reach_mm)
{
    *out = NULL;
    g_autoptr(tg_volume) squares = NULL;
    TG_TRY(tg__volume_new_unset(&squares, &mask->grid, TG_FLOAT32));
    double unit_mm = tg__finest_spacing_mm(&mask->grid);
    transform t = {mask, squares->voxels, .most = (float)pow(reach_mm / unit_mm, 2)};
    for (int axis = 0; axis < 3; axis++)
        t.steps[axis] = (float)(mask->grid.spacing_mm[axis] / unit_mm);
    TG_TRY(tg__parallel("distances", mask->grid.size[2], sweep_slice, &t));
    TG_TRY(tg__parallel("distances", mask->grid.size[1], sweep_across_slices, &t));
    *out = g_steal_pointer(&squares);
    return TG_OK;
}

/* The 64 voxels of a row from `x` on; unset beyond its ends. */
static uint64_t bits_from(const uint64_t *row, int64_t words, int64_t x)
{
    int64_t shift = x & 63, word = (x - shift) / 64;
    uint64_t low = word >= 0 && word < words ? row[word] : 0,
             high = word >= -1 && word + 1 < words ? row[word + 1] : 0;
    return shift ? low >> shift | high << (64 - shift) : low;
}

static uint64_t bits_within(const tg__mask *mask, int64_t word)
{
    return UINT64_MAX >> MAX(64 * (word + 1) - mask->grid.size[0], 0);
}

tg_status tg__mask_crop(tg__mask **out, const tg__mask *mask, const tg__box *box)
{
    tg_grid grid = tg__grid_cropped(&mask->grid, box);
    TG_TRY(tg__mask_new(out, &grid));
    const tg__mask *part = *out;
    tg__box shared = tg__box_grown(*box, 0, &mask->grid);
#pragma omp parallel for if (tg__box_voxels(box) > 64 * TG__THREADED)
    for (int64_t z = shared.low[2]; z < shared.high[2]; z++)
        for (int64_t y = shared.low[1]; y < shared.high[1]; y++)
            for (int64_t word = 0; word < part->row_words; word++)
                tg__mask_row(part, y - box->low[1], z - box->low[2])[word] =
                    bits_from(tg__mask_row(mask, y, z), mask->row_words, box->low[0] + 64 * word) &
                    bits_within(part, word);
    return TG_OK;
}

void tg__mask_insert(tg__mask *mask, const tg__mask *part, const int64_t first[3])
{
    tg__box box = tg__grid_box(&part->grid);
    for (int axis = 0; axis < 3; axis++) {
        box.low[axis] += first[axis];
        box.high[axis] += first[axis];
    }
    box = tg__box_grown(box, 0, &mask->grid);
    for (int64_t z = box.low[2]; z < box.high[2]; z++)
        for (int64_t y = box.low[1]; y < box.high[1]; y++)
            for (int64_t word = box.low[0] / 64; 64 * word < box.high[0]; word++) {
                uint64_t bits = bits_from(tg__mask_row(part, y - first[1], z - first[2]),
                                          part->row_words, 64 * word - first[0]) &
                                bits_within(mask, word);
                if (bits)
                    __atomic_fetch_or(&tg__mask_row(mask, y, z)[word], bits, __ATOMIC_RELAXED);
            }
}

/* Keeps the voxels that lie farther than `radius_mm` from every unset one. */
static tg_status erode_by_ball(tg__mask *mask, double radius_mm)
{
    double unit_mm = tg__finest_spacing_mm(&mask->grid);
    g_autoptr(tg_volume) squares = NULL;
    TG_TRY(tg__squared_distances(&squares, mask, radius_mm + unit_mm));
    float limit = (float)pow(radius_mm / unit_mm, 2);
    const int64_t *size = mask->grid.size;
#pragma omp parallel for
    for (int64_t row = 0; row < size[1] * size[2]; row++) {
        float *values = (float *)squares->voxels + row * size[0];
        for (int64_t x = 0; x < size[0]; x++)
            values[x] -= limit;
        tg__row_from_positive(tg__mask_row(mask, row, 0), values, size[0]);
    }
    return TG_OK;
}

tg_status tg__mask_envelope(tg__mask **out, const tg__mask *mask, double radius_mm)
{
    *out = NULL;
    const tg_grid *grid = &mask->grid;
    /* The ball needs room all round, except where the grid cuts the mask. */
    tg__box box = tg__mask_bounds(mask, 0, grid->size[2]);
    if (!tg__box_voxels(&box))
        return tg__mask_copy(out, mask);
    for (int axis = 0; axis < 3; axis++) {
        int64_t room = (int64_t)(radius_mm / grid->spacing_mm[axis]) + 2;
        box.low[axis] -= box.low[axis] > 0 ? room : 0;
        box.high[axis] += box.high[axis] < grid->size[axis] ? room : 0;
    }
    g_autoptr(tg__mask) air = NULL;
    TG_TRY(tg__mask_crop(&air, mask, &box));
    tg__mask_invert(air);
    TG_TRY(erode_by_ball(air, radius_mm));

    /* A canal that the grid cuts open at its ends is still inside. So the outside is what reaches
     * round a corner of the box. */
    g_autoptr(tg__bodies) places = NULL;
    g_autoptr(tg__mask) corners = NULL;
    TG_TRY(tg__bodies_find(&places, air));
    TG_TRY(tg__mask_new(&corners, &air->grid));
    const int64_t *size = air->grid.size;
    for (int corner = 0; corner < 8; corner++) {
        int64_t x = corner & 1 ? size[0] - 1 : 0;
        tg__row_fill(
            tg__mask_row(corners, corner & 2 ? size[1] - 1 : 0, corner & 4 ? size[2] - 1 : 0), x,
            x + 1);
    }
    tg__bodies_choose_meeting(places, corners);
    tg__bodies_paint(air, places);
    tg__mask_invert(air);
    TG_TRY(erode_by_ball(air, radius_mm));
    TG_TRY(tg__mask_copy(out, mask));
    tg__mask_insert(*out, air, box.low);
    return TG_OK;
}
