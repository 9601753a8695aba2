/* The distance transform gives a sphere for each voxel. Those that a neighbour's sphere holds are
 * dropped. The rest, largest first, are passed down ever smaller boxes of the grid; a box's list
 * ends at the first sphere that covers it, so that most spheres never reach a voxel. */
#include "Morphometry/thickness.h"

#include "Core/order.h"
#include "Core/pool.h"
#include "Morphometry/distance.h"

enum {
    KINDS = 7, /* of neighbour: a bit for each axis along which it is offset, less 1 */
    SLAB_SLICES = 32,
    LEAF_SIDE = 4,
    LEAF_VOXELS = LEAF_SIDE * LEAF_SIDE * LEAF_SIDE
};

/* Lengths are in units of the finest spacing. It holds the points closer than its radius. */
typedef struct sphere {
    float centre[3], square;
    uint32_t rank; /* from 1, the largest first */
} sphere;

typedef struct sphere_list {
    sphere *items;
    size_t count, room;
} sphere_list;

typedef struct mapping {
    const tg__mask *mask, *centres;
    float steps[3], unit_mm;
    const tg__search *surface;
    float *values;   /* squared distances at first, then the spheres' ranks, then the result */
    uint32_t *ranks; /* the same memory */
    /* [n][kind]: a neighbour's sphere holds every voxel of a sphere whose squared radius rounds up
     * to n, if its own squared radius exceeds this. */
    float *needed;
    sphere_list *of_slice, sorted;
    tg__pool *pool; /* of the slices' items */
} mapping;

/* Squared radii that differ by rounding alone count as equal. */
static const float SLACK = 1 - 1e-5F;

/* In voxels. A surface says little of what is thinner than the first, and beyond the second half a
 * voxel is under 1%. */
static const float LEAST_MEASURED_RADIUS = 1.1F, MOST_MEASURED_RADIUS = 25;
static const float MOST_CHORD_EXCESS = 1.3F;

static void sphere_list_clear(sphere_list *list)
{
    g_free(list->items);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(sphere_list, sphere_list_clear)

static tg_status make_room(sphere_list *list, size_t more)
{
    if (list->items && list->count + more <= list->room)
        return TG_OK;
    list->room = list->count + more + list->room / 2;
    sphere *grown = tg__grown(list->items, list->count, list->room, sizeof *grown);
    if (!grown)
        return TG_ERROR_MEMORY;
    list->items = grown;
    return TG_OK;
}

/* Containment between digital balls, by table (Remy and Thiel, 2005). */
static tg_status tabulate_containment(mapping *m, float greatest_square)
{
    size_t rows = (size_t)ceilf(greatest_square) + 1;
    TG_ALLOCATE_ZEROS(m->needed, rows * KINDS);
    const int64_t *size = m->mask->grid.size;
    for (int64_t z = 0; z < size[2]; z++)
        for (int64_t y = 0; y < size[1]; y++)
            for (int64_t x = 0; x < size[0]; x++) {
                float at[] = {(float)x * m->steps[0], (float)y * m->steps[1],
                              (float)z * m->steps[2]};
                float square = at[0] * at[0] + at[1] * at[1] + at[2] * at[2];
                if ((size_t)square + 1 >= rows)
                    break;
                float *row = m->needed + ((size_t)square + 1) * KINDS;
                for (int kind = 0; kind < KINDS; kind++) {
                    float reach = square;
                    for (int axis = 0; axis < 3; axis++)
                        if ((kind + 1) >> axis & 1)
                            reach += (2 * at[axis] + m->steps[axis]) * m->steps[axis];
                    row[kind] = MAX(row[kind], reach / SLACK);
                }
            }
    for (size_t i = KINDS; i < rows * KINDS; i++)
        m->needed[i] = MAX(m->needed[i], m->needed[i - KINDS]);
    return TG_OK;
}

/* `largest[n]` has, for each x from -1 on, the largest squared radius in the rows that are offset
 * along neither axis, y, z or both. */
TG_VECTORISED static void find_ridge(int32_t *restrict on_ridge, float *const largest[4],
                                     const float *restrict needed, int64_t width)
{
    const float *own = largest[0] + 1, *by_y = largest[1] + 1, *by_z = largest[2] + 1,
                *by_both = largest[3] + 1;
#pragma omp simd
    for (int64_t x = 0; x < width; x++) {
        int32_t whole = (int32_t)own[x], row = (whole + ((float)whole < own[x])) * KINDS;
        on_ridge[x] =
            (own[x] > 0) & (MAX(own[x - 1], own[x + 1]) <= needed[row]) &
            (by_y[x] <= needed[row + 1]) & (MAX(by_y[x - 1], by_y[x + 1]) <= needed[row + 2]) &
            (by_z[x] <= needed[row + 3]) & (MAX(by_z[x - 1], by_z[x + 1]) <= needed[row + 4]) &
            (by_both[x] <= needed[row + 5]) &
            (MAX(by_both[x - 1], by_both[x + 1]) <= needed[row + 6]);
    }
}

TG_VECTORISED static void gather_rows(float *const largest[4], const mapping *m, int64_t y,
                                      int64_t z)
{
    const tg_grid *grid = &m->mask->grid;
    memset(largest[0], 0, 4 * (grid->size[0] + 2) * sizeof(float));
    for (int64_t k = MAX(z - 1, 0); k <= MIN(z + 1, grid->size[2] - 1); k++)
        for (int64_t j = MAX(y - 1, 0); j <= MIN(y + 1, grid->size[1] - 1); j++) {
            float *restrict into = largest[(j != y) + 2 * (k != z)] + 1;
            const float *restrict row = m->values + tg__voxel_index(grid, 0, j, k);
            for (int64_t x = 0, width = grid->size[0]; x < width; x++)
                into[x] = MAX(into[x], row[x]);
        }
}

static float diameter_of(const mapping *m, const sphere *s)
{
    float radius = sqrtf(s->square / SLACK), diameter = 2 * radius;
    for (int axis = 0; axis < 3; axis++) {
        int64_t reach = (int64_t)(radius * SLACK / m->steps[axis]) + 1, a[3], b[3];
        float run = (float)(2 * reach - 1) * m->steps[axis];
        if (run >= diameter)
            continue;
        for (int n = 0; n < 3; n++)
            a[n] = b[n] = lrintf(s->centre[n] / m->steps[n]);
        if ((a[axis] -= reach) >= 0 && (b[axis] += reach) < m->mask->grid.size[axis] &&
            !tg__mask_get(m->mask, a[0], a[1], a[2]) && !tg__mask_get(m->mask, b[0], b[1], b[2]))
            diameter = run;
    }
    return diameter;
}

static tg_status list_spheres(size_t z, void *payload)
{
    const mapping *m = payload;
    const int64_t *size = m->mask->grid.size;
    g_autofree float *rows = NULL;
    g_autofree int32_t *on_ridge = NULL;
    TG_ALLOCATE(rows, 4 * (size[0] + 2));
    TG_ALLOCATE(on_ridge, size[0]);
    float *largest[4];
    for (int n = 0; n < 4; n++)
        largest[n] = rows + n * (size[0] + 2);
    g_auto(sphere_list) list = {0};
    for (int64_t y = 0; y < size[1]; y++) {
        if (tg__all_zero(tg__mask_row(m->mask, y, (int64_t)z), 8 * m->mask->row_words))
            continue;
        gather_rows(largest, m, y, (int64_t)z);
        find_ridge(on_ridge, largest, m->needed, size[0]);
        TG_TRY(make_room(&list, size[0]));
        for (int64_t x = 0; x < size[0]; x++)
            if (on_ridge[x])
                list.items[list.count++] = (sphere){
                    {(float)x * m->steps[0], (float)y * m->steps[1], (float)z * m->steps[2]},
                    largest[0][x + 1] * SLACK,
                    0};
    }
    if (!list.count)
        return TG_OK;
    TG_TAKE(m->of_slice[z].items, m->pool, list.count);
    memcpy(m->of_slice[z].items, list.items, list.count * sizeof *list.items);
    m->of_slice[z].count = list.count;
    return TG_OK;
}

static tg_status sort_spheres(mapping *m)
{
    sphere_list all = {0};
    size_t slices = m->mask->grid.size[2];
    for (size_t z = 0; z < slices; z++)
        all.room += m->of_slice[z].count;
    if (all.room > INT32_MAX)
        return tg__fail(TG_ERROR_INPUT, "the mask is mostly noise; denoise the scan first");
    g_autofree sphere *items = NULL;
    g_autofree uint64_t *order = NULL;
    TG_ALLOCATE(items, all.room);
    TG_ALLOCATE(order, all.room);
    for (sphere_list *list = m->of_slice; list < m->of_slice + slices; list++)
        for (size_t i = 0; i < list->count; i++, all.count++) {
            items[all.count] = list->items[i];
            order[all.count] = tg__keyed(~tg__float_key(list->items[i].square), all.count);
        }
    tg__pool_clear(m->pool);
    TG_TRY(tg__sort_keyed(order, all.count));
    TG_ALLOCATE(m->sorted.items, all.count);
    m->sorted.count = all.count;
#pragma omp parallel for
    for (size_t i = 0; i < all.count; i++) {
        m->sorted.items[i] = items[(uint32_t)order[i]];
        m->sorted.items[i].rank = i + 1;
    }
    return TG_OK;
}

/* Shrinks `box` to its set voxels. False if it has none. */
static bool shrink_to_mask(tg__box *box, const tg__mask *mask)
{
    tg__box tight = {{INT64_MAX, INT64_MAX, INT64_MAX}, {0}};
    for (int64_t word = box->low[0] / 64; 64 * word < box->high[0]; word++) {
        uint64_t any = 0, within = UINT64_MAX << MAX(box->low[0] - 64 * word, 0) &
                                   UINT64_MAX >> MAX(64 * (word + 1) - box->high[0], 0);
        for (int64_t z = box->low[2]; z < box->high[2]; z++)
            for (int64_t y = box->low[1]; y < box->high[1]; y++) {
                uint64_t bits = tg__mask_row(mask, y, z)[word] & within;
                any |= bits;
                tight.low[1] = MIN(tight.low[1], bits ? y : INT64_MAX);
                tight.low[2] = MIN(tight.low[2], bits ? z : INT64_MAX);
                tight.high[1] = MAX(tight.high[1], bits ? y + 1 : 0);
                tight.high[2] = MAX(tight.high[2], bits ? z + 1 : 0);
            }
        if (any) {
            tight.low[0] = MIN(tight.low[0], 64 * word + __builtin_ctzll(any));
            tight.high[0] = 64 * word + 64 - __builtin_clzll(any);
        }
    }
    *box = tight;
    return tight.high[0] > 0;
}

/* The spheres that reach into `box`, up to the first that covers it. */
TG_VECTORISED static size_t select_spheres(sphere *restrict out, bool *first_covers,
                                           const sphere *restrict in, size_t count,
                                           const tg__box *box, const float steps[3])
{
    float low[3], high[3];
    for (int axis = 0; axis < 3; axis++) {
        low[axis] = (float)box->low[axis] * steps[axis];
        high[axis] = (float)(box->high[axis] - 1) * steps[axis];
    }
    size_t kept = 0;
    *first_covers = false;
    for (const sphere *s = in; s < in + count; s++) {
        float nearest = 0, farthest = 0;
        for (int axis = 0; axis < 3; axis++) {
            float below = low[axis] - s->centre[axis], above = s->centre[axis] - high[axis];
            float gap = MAX(below, above), span = MIN(below, above);
            gap += fabsf(gap); /* twice the gap, or 0 within the box */
            nearest += gap * gap;
            farthest += span * span;
        }
        out[kept] = *s;
        kept += nearest < 4 * s->square;
        if (farthest < s->square) {
            *first_covers = kept == 1;
            break;
        }
    }
    return kept;
}

TG_VECTORISED static void fill_leaf(const mapping *m, const tg__box *box, const sphere *spheres,
                                    size_t count)
{
    const int32_t unfilled = -1;
    float xs[LEAF_VOXELS], ys[LEAF_VOXELS], zs[LEAF_VOXELS];
    int32_t found[LEAF_VOXELS] = {0};
    for (int i = 0; i < LEAF_VOXELS; i++) {
        int x = (int)box->low[0] + i % LEAF_SIDE, y = (int)box->low[1] + i / LEAF_SIDE % LEAF_SIDE,
            z = (int)box->low[2] + i / (LEAF_SIDE * LEAF_SIDE);
        xs[i] = (float)x * m->steps[0];
        ys[i] = (float)y * m->steps[1];
        zs[i] = (float)z * m->steps[2];
    }
    int64_t width = tg__box_width(box, 0);
    for (int64_t z = box->low[2]; z < box->high[2]; z++)
        for (int64_t y = box->low[1]; y < box->high[1]; y++) {
            int32_t *row = found + ((z - box->low[2]) * LEAF_SIDE + y - box->low[1]) * LEAF_SIDE;
            const uint64_t *bits = tg__mask_row(m->mask, y, z);
            for (uint64_t x = box->low[0]; x < (uint64_t)box->high[0]; x++)
                *row++ = unfilled * (int32_t)(bits[x / 64] >> (x % 64) & 1);
        }
    for (size_t n = 0; n < count; n++) {
        sphere s = spheres[n];
#pragma omp simd
        for (int i = 0; i < LEAF_VOXELS; i++) {
            float x = xs[i] - s.centre[0], y = ys[i] - s.centre[1], z = zs[i] - s.centre[2];
            found[i] =
                (found[i] < 0) & (x * x + y * y + z * z < s.square) ? (int32_t)s.rank : found[i];
        }
        int unfinished = n % 4 != 3;
        for (int i = 0; n % 4 == 3 && i < LEAF_VOXELS; i++)
            unfinished |= found[i] < 0;
        if (!unfinished)
            break;
    }
    for (int64_t z = box->low[2]; z < box->high[2]; z++)
        for (int64_t y = box->low[1]; y < box->high[1]; y++) {
            const int32_t *row =
                found + ((z - box->low[2]) * LEAF_SIDE + y - box->low[1]) * LEAF_SIDE;
            uint32_t *into = m->ranks + tg__voxel_index(&m->mask->grid, box->low[0], y, z);
            for (int64_t x = 0; x < width; x++)
                into[x] = MAX(row[x], 0);
        }
}

/* The spheres of the box above are those of `above` from `first` on. Its own go on `stack`. */
static tg_status fill_box(const mapping *m, tg__box box, sphere_list *stack,
                          const sphere_list *above, size_t first)
{
    if (!shrink_to_mask(&box, m->mask))
        return TG_OK;
    size_t own = stack->count, count = above->count - first;
    TG_TRY(make_room(stack, count + 1));
    bool is_covered;
    count = select_spheres(stack->items + own, &is_covered, above->items + first, count, &box,
                           m->steps);
    int longest = 0;
    for (int axis = 1; axis < 3; axis++)
        if (tg__box_width(&box, axis) > tg__box_width(&box, longest))
            longest = axis;
    if (is_covered || !count) {
        /* A sphere holds set voxels only, and where there is none the distances are to be wiped. */
        uint32_t rank = count ? stack->items[own].rank : 0;
        for (int64_t z = box.low[2]; z < box.high[2]; z++)
            for (int64_t y = box.low[1]; y < box.high[1]; y++)
                for (int64_t x = box.low[0]; x < box.high[0]; x++)
                    m->ranks[tg__voxel_index(&m->mask->grid, x, y, z)] = rank;
        return TG_OK;
    }
    if (tg__box_width(&box, longest) <= LEAF_SIDE) {
        fill_leaf(m, &box, stack->items + own, count);
        return TG_OK;
    }
    tg__box other = box;
    int64_t leaves = (tg__box_width(&box, longest) + LEAF_SIDE - 1) / LEAF_SIDE;
    box.high[longest] = other.low[longest] += leaves / 2 * LEAF_SIDE;
    stack->count += count;
    TG_TRY(fill_box(m, box, stack, stack, own));
    TG_TRY(fill_box(m, other, stack, stack, own));
    stack->count = own;
    return TG_OK;
}

static tg_status fill_slab(size_t index, void *payload)
{
    const mapping *m = payload;
    tg__box box = tg__grid_box(&m->mask->grid);
    box.low[2] = (int64_t)index * SLAB_SLICES;
    box.high[2] = MIN(box.low[2] + SLAB_SLICES, box.high[2]);
    sphere_list stack = {0};
    tg_status status = fill_box(m, box, &stack, &m->sorted, 0);
    g_free(stack.items);
    return status;
}

/* Zeroes the distances outside `centres`, and returns the greatest that is left. */
static float confine_centres(const mapping *m)
{
    const int64_t *size = m->mask->grid.size;
    float greatest = 0;
#pragma omp parallel for reduction(max : greatest)
    for (int64_t row = 0; row < size[1] * size[2]; row++) {
        float *values = m->values + row * size[0];
        for (int64_t x = 0; m->centres && x < size[0]; x++)
            if (!(tg__mask_row(m->centres, row, 0)[x / 64] >> (x % 64) & 1))
                values[x] = 0;
#pragma omp simd reduction(max : greatest)
        for (int64_t x = 0; x < size[0]; x++)
            greatest = MAX(greatest, values[x]);
    }
    return greatest;
}

/* `diameters` is by rank, and is 0 for a sphere that no voxel has taken. */
static tg_status measure_across(float *diameters, const mapping *m)
{
    g_autofree uint32_t *ranks = NULL;
    g_autofree float(*centres)[3] = NULL, *radii = NULL;
    size_t count = 0;
    TG_ALLOCATE(ranks, m->sorted.count);
    for (const sphere *s = m->sorted.items; s < m->sorted.items + m->sorted.count; s++)
        if (diameters[s->rank] > 0 && s->square > LEAST_MEASURED_RADIUS * LEAST_MEASURED_RADIUS &&
            s->square < MOST_MEASURED_RADIUS * MOST_MEASURED_RADIUS)
            ranks[count++] = s->rank;
    TG_ALLOCATE(centres, count);
    TG_ALLOCATE(radii, count);
    g_autofree float *chords = NULL;
    TG_ALLOCATE(chords, count);
    tg_transform to_mm = tg__index_to_mm(&m->mask->grid);
    for (size_t i = 0; i < count; i++) {
        const float *at = m->sorted.items[ranks[i] - 1].centre;
        tg__store(centres[i], tg__apply(&to_mm, tg__vec_of(at[0] / m->steps[0], at[1] / m->steps[1],
                                                           at[2] / m->steps[2])));
    }
    TG_TRY(tg__chords_through(chords, radii, centres, count, m->surface));
    /* Where the far side is not within a voxel or so of the sphere, the sphere sits in a corner or
     * at the edge of the grid, and the chord is no diameter. */
    float voxel_mm = m->unit_mm * MAX(m->steps[0], MAX(m->steps[1], m->steps[2]));
    for (size_t i = 0; i < count; i++)
        if (chords[i] - 2 * radii[i] < MOST_CHORD_EXCESS * voxel_mm &&
            fabsf(chords[i] - diameters[ranks[i]]) < MOST_CHORD_EXCESS * voxel_mm)
            diameters[ranks[i]] = chords[i];
    return TG_OK;
}

static tg_status write_diameters(const mapping *m)
{
    int64_t voxels = tg__grid_voxels(&m->mask->grid);
    g_autofree float *diameters = NULL;
    g_autofree bool *is_taken = NULL;
    TG_ALLOCATE_ZEROS(diameters, m->sorted.count + 1);
    TG_ALLOCATE_ZEROS(is_taken, m->sorted.count + 1);
#pragma omp parallel for
    for (int64_t i = 0; i < voxels; i++)
        if (m->ranks[i])
            __atomic_store_n(&is_taken[m->ranks[i]], true, __ATOMIC_RELAXED);
#pragma omp parallel for schedule(dynamic, 4096)
    for (size_t i = 0; i < m->sorted.count; i++)
        if (is_taken[i + 1])
            diameters[i + 1] = diameter_of(m, &m->sorted.items[i]) * m->unit_mm;
    if (m->surface)
        TG_TRY(measure_across(diameters, m));
#pragma omp parallel for
    for (int64_t i = 0; i < voxels; i++)
        memcpy(&m->ranks[i], &diameters[m->ranks[i]], sizeof *diameters);
    return TG_OK;
}

static tg_status map_thickness(mapping *m)
{
    int64_t slices = m->mask->grid.size[2];
    TG_TRY(tabulate_containment(m, confine_centres(m)));
    TG_TRY(tg__parallel("thickness: spheres", slices, list_spheres, m));
    TG_TRY(sort_spheres(m));
    TG_TRY(tg__parallel("thickness", (slices + SLAB_SLICES - 1) / SLAB_SLICES, fill_slab, m));
    return write_diameters(m);
}

tg_status tg__local_thickness(tg_volume **out, const tg__mask *mask, const tg__mask *centres,
                              const tg__search *surface)
{
    *out = NULL;
    const tg_grid *grid = &mask->grid;
    if (tg__mask_count(mask) == tg__grid_voxels(grid))
        return tg_volume_new(out, grid, TG_FLOAT32);
    g_autoptr(tg_volume) map = NULL;
    TG_TRY(tg__squared_distances(&map, mask, INFINITY));
    g_auto(tg__pool) pool = {0};
    mapping m = {mask,
                 centres,
                 .unit_mm = (float)tg__finest_spacing_mm(grid),
                 .surface = surface,
                 .values = map->voxels,
                 .ranks = map->voxels,
                 .pool = &pool,
                 .of_slice = g_new0(sphere_list, grid->size[2])};
    for (int axis = 0; axis < 3; axis++)
        m.steps[axis] = (float)(grid->spacing_mm[axis] / tg__finest_spacing_mm(grid));
    tg_status status = map_thickness(&m);
    g_free(m.of_slice);
    g_free(m.sorted.items);
    g_free(m.needed);
    *out = status == TG_OK ? g_steal_pointer(&map) : NULL;
    return status;
}
