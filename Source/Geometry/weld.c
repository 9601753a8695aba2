/* Joins the vertices that are in one place, by hashing: exactly for a soup of triangles, and
 * within a tolerance along borders. */
#include "Core/order.h"
#include "Geometry/repair.h"

#include <float.h>

enum {
    BATCH = 96,              /* corners whose table entries are fetched together */
    CHUNK_CORNERS = 3 << 13, /* whose own table fits the cache */
    CELL_TOLERANCES = 16     /* most vertices then have no other cell within reach */
};

/* A crack is also narrower than this share of the median border edge, so that a fine mesh keeps its
 * detail. */
static const double SHARE_OF_USUAL_EDGE = 0.01;
/* Keeps the number of cells along the diagonal within what a double counts exactly. */
static const double LEAST_SHARE_OF_DIAGONAL = 1e-15;

static uint64_t hash_of(const uint32_t key[3])
{
    uint64_t mixed = (key[0] | (uint64_t)key[1] << 32) * 0x9e3779b97f4a7c15U;
    mixed = (mixed ^ mixed >> 32 ^ key[2]) * 0xd6e8feb86659fd93U;
    return mixed ^ mixed >> 32;
}

/* An open-addressed table of numbers plus one, never more than four fifths full. */
static tg_status table_new(uint32_t **table, size_t *mask, size_t most_entries)
{
    *mask = ((size_t)1 << g_bit_storage(most_entries + most_entries / 4)) - 1;
    TG_ALLOCATE_ZEROS(*table, *mask + 1);
    return TG_OK;
}

/* The number of `key` among `keys`, to which it is added if it is new. */
TG_INLINE uint32_t intern(uint32_t *table, size_t mask, size_t slot, uint32_t (*keys)[3],
                          size_t *count, const uint32_t key[3])
{
    for (; table[slot]; slot = (slot + 1) & mask)
        if (memcmp(keys[table[slot] - 1], key, sizeof *keys) == 0)
            return table[slot] - 1;
    memcpy(keys[*count], key, sizeof *keys);
    table[slot] = ++*count;
    return table[slot] - 1;
}

/* Numbers `count` places as they first appear, and adds the new ones to `keys`. They come in
 * threes, `stride` bytes apart. */
static void intern_places(uint32_t *numbers, uint32_t *table, size_t mask, uint32_t (*keys)[3],
                          size_t *key_count, const char *first, size_t stride, size_t count)
{
    for (size_t start = 0; start < count; start += BATCH) {
        uint32_t places[BATCH][3];
        size_t slots[BATCH], batch = MIN(BATCH, count - start);
        for (size_t i = 0; i < batch; i++)
            memcpy(places[i], first + (start + i) / 3 * stride + i % 3 * sizeof *places,
                   sizeof *places);
        for (uint32_t *bits = (uint32_t *)places, *end = bits + 3 * batch; bits < end; bits++)
            *bits = *bits << 1 ? *bits : 0; /* -0 is 0 */
        for (size_t i = 0; i < batch; i++) {
            slots[i] = hash_of(places[i]) & mask;
            __builtin_prefetch(&table[slots[i]]);
        }
        for (size_t i = 0; i < batch; i++)
            numbers[start + i] = intern(table, mask, slots[i], keys, key_count, places[i]);
    }
}

/* Most corners repeat one nearby, so chunks are welded side by side and then to each other. */
typedef struct soup {
    const char *first;
    size_t stride, corner_count;
    uint32_t *corners;
    GBytes **places; /* each chunk's distinct ones */
} soup;

static size_t chunk_size(const soup *s, size_t chunk)
{
    return MIN(CHUNK_CORNERS, s->corner_count - chunk * CHUNK_CORNERS);
}

static tg_status weld_chunk(size_t chunk, void *payload)
{
    const soup *s = payload;
    g_autofree uint32_t *table = NULL, (*keys)[3] = NULL;
    size_t mask, count = 0, start = chunk * CHUNK_CORNERS;
    TG_TRY(table_new(&table, &mask, CHUNK_CORNERS));
    TG_ALLOCATE(keys, CHUNK_CORNERS);
    intern_places(s->corners + start, table, mask, keys, &count, s->first + start / 3 * s->stride,
                  s->stride, chunk_size(s, chunk));
    size_t size = count * sizeof *keys;
    s->places[chunk] = tg__bytes_take(tg__shrunk(g_steal_pointer(&keys), size), size);
    return TG_OK;
}

static tg_status weld_chunks(tg_mesh *mesh, const soup *s, size_t chunks)
{
    size_t most = 0, mask, vertices = 0;
    for (size_t chunk = 0; chunk < chunks; chunk++)
        most += g_bytes_get_size(s->places[chunk]) / sizeof *mesh->vertices;
    g_autofree uint32_t *table = NULL, (*keys)[3] = NULL;
    TG_TRY(table_new(&table, &mask, most));
    TG_ALLOCATE(keys, most);
#pragma omp parallel for ordered schedule(static, 1) if (chunks > 1)
    for (size_t chunk = 0; chunk < chunks; chunk++) {
        size_t size;
        const char *places = g_bytes_get_data(s->places[chunk], &size);
        g_autofree uint32_t *numbers = g_new(uint32_t, size / sizeof *keys);
#pragma omp ordered
        intern_places(numbers, table, mask, keys, &vertices, places, 3 * sizeof *keys,
                      size / sizeof *keys);
        uint32_t *corners = s->corners + chunk * CHUNK_CORNERS;
        for (size_t i = 0, count = chunk_size(s, chunk); i < count; i++)
            corners[i] = numbers[corners[i]];
    }
    g_free(mesh->vertices);
    mesh->vertices = tg__shrunk(g_steal_pointer(&keys), vertices * sizeof *keys);
    mesh->vertex_count = vertices;
    return TG_OK;
}

tg_status tg__mesh_from_soup(tg_mesh **out, const char *first, size_t stride, size_t count)
{
    if (count > TG__MOST_TRIANGLES)
        return tg__fail(TG_ERROR_INPUT, "%zu triangles are more than the limit of %d; decimate it",
                        count, TG__MOST_TRIANGLES);
    g_autoptr(tg_mesh) mesh = NULL;
    TG_TRY(tg_mesh_new(&mesh, 0, count));
    size_t chunks = (3 * count + CHUNK_CORNERS - 1) / CHUNK_CORNERS;
    g_autoptr(GPtrArray) places = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_ptr_array_set_size(places, (gint)chunks);
    soup s = {first, stride, 3 * count, (uint32_t *)mesh->triangles, (GBytes **)places->pdata};
    TG_TRY(tg__parallel(NULL, chunks, weld_chunk, &s));
    TG_TRY(weld_chunks(mesh, &s, chunks));
    *out = g_steal_pointer(&mesh);
    return TG_OK;
}

/* Gives each triangle the first one that has its corners, in the same order if `with_order`. */
static tg_status find_firsts(uint32_t *firsts, const tg_mesh *mesh, bool with_order)
{
    g_autofree uint32_t *table = NULL, (*keys)[3] = NULL, *owners = NULL;
    size_t mask, count = 0;
    TG_TRY(table_new(&table, &mask, mesh->triangle_count));
    TG_ALLOCATE(keys, mesh->triangle_count);
    TG_ALLOCATE(owners, mesh->triangle_count);
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        const uint32_t *corners = mesh->triangles[t];
        int low = corners[0] < MIN(corners[1], corners[2]) ? 0 : corners[1] < corners[2] ? 1 : 2;
        uint32_t key[] = {corners[low], corners[(low + 1) % 3], corners[(low + 2) % 3]};
        if (!with_order && key[1] > key[2])
            tg__flip_triangle(key);
        owners[count] = t;
        firsts[t] = owners[intern(table, mask, hash_of(key) & mask, keys, &count, key)];
    }
    return TG_OK;
}

tg_status tg__mesh_keep(tg_mesh **mesh, const bool *keep)
{
    tg_mesh *smaller;
    TG_TRY(tg__mesh_subset(&smaller, NULL, *mesh, keep));
    tg_mesh_free(*mesh);
    *mesh = smaller;
    return TG_OK;
}

tg_status tg__mesh_tidy(tg_mesh **mesh, tg__edges **edges)
{
    const tg_mesh *old = *mesh;
    g_autofree bool *keep = NULL, *used = NULL;
    TG_ALLOCATE(keep, old->triangle_count);
    TG_ALLOCATE_ZEROS(used, old->vertex_count);
#pragma omp parallel for if (old->triangle_count > TG__THREADED)
    for (size_t t = 0; t < old->triangle_count; t++) {
        uint32_t a = old->triangles[t][0], b = old->triangles[t][1], c = old->triangles[t][2];
        keep[t] = a != b && b != c && c != a;
        for (int corner = 0; corner < 3; corner++)
            __atomic_store_n(&used[old->triangles[t][corner]], true, __ATOMIC_RELAXED);
    }
    if (memchr(keep, false, old->triangle_count) || memchr(used, false, old->vertex_count)) {
        TG_TRY(tg__mesh_keep(mesh, keep));
        g_clear_pointer(edges, tg__edges_free);
    }
    return *edges ? TG_OK : tg__edges_find(edges, *mesh);
}

/* Closed solids that overlap may have a triangle in common, and each needs its own. */
static tg_status drop_repeats(tg_mesh **mesh, tg__edges **edges)
{
    size_t count = (*mesh)->triangle_count;
    g_autofree uint32_t *firsts = NULL;
    g_autofree bool *keep = NULL;
    TG_ALLOCATE(firsts, count);
    TG_ALLOCATE(keep, count);
    TG_TRY(find_firsts(firsts, *mesh, true));
    for (size_t t = 0; t < count; t++)
        keep[t] = firsts[t] == t;
    if (!memchr(keep, false, count))
        return TG_OK;
    g_autoptr(tg_mesh) other = NULL;
    g_autoptr(tg__edges) other_edges = NULL;
    TG_TRY(tg__mesh_subset(&other, NULL, *mesh, keep));
    TG_TRY(tg__edges_find(&other_edges, other));
    if ((*edges)->is_closed && !other_edges->is_closed)
        return TG_OK;
    tg_mesh_free(*mesh);
    tg__edges_free(*edges);
    *mesh = g_steal_pointer(&other);
    *edges = g_steal_pointer(&other_edges);
    return TG_OK;
}

tg_status tg__mesh_drop_flaps(tg_mesh **mesh)
{
    size_t count = (*mesh)->triangle_count;
    g_autofree uint32_t *firsts = NULL, *alike = NULL;
    g_autofree int32_t *excess = NULL; /* of those that face as the first does */
    g_autofree bool *keep = NULL;
    TG_ALLOCATE(firsts, count);
    TG_ALLOCATE(alike, count);
    TG_ALLOCATE_ZEROS(excess, count);
    TG_ALLOCATE(keep, count);
    TG_TRY(find_firsts(firsts, *mesh, false));
    TG_TRY(find_firsts(alike, *mesh, true));
    for (size_t t = 0; t < count; t++)
        excess[firsts[t]] += alike[t] == firsts[t] ? 1 : -1;
    for (size_t t = 0; t < count; t++) {
        int side = alike[t] == firsts[t] ? 1 : -1;
        keep[t] = side * excess[firsts[t]] > 0;
        excess[firsts[t]] -= keep[t] ? side : 0;
    }
    return memchr(keep, false, count) ? tg__mesh_keep(mesh, keep) : TG_OK;
}

tg_status tg__mesh_one_sided(bool **was_two_sided, tg_mesh **mesh, tg__edges **edges)
{
    size_t count = (*mesh)->triangle_count, kept = 0;
    g_autofree uint32_t *firsts = NULL, *shell_of = NULL;
    g_autofree bool *has_twin = NULL, *is_open = NULL, *has_single = NULL, *keep = NULL;
    TG_ALLOCATE(firsts, count);
    TG_ALLOCATE_ZEROS(has_twin, count);
    TG_TRY(find_firsts(firsts, *mesh, false));
    for (size_t t = 0; t < count; t++)
        if (firsts[t] != t)
            has_twin[t] = has_twin[firsts[t]] = true;
    if (!memchr(has_twin, true, count))
        return TG_OK;
    TG_ALLOCATE(shell_of, count);
    TG_ALLOCATE(keep, count);
    size_t shell_count = tg__mesh_shells(shell_of, *mesh, *edges);
    TG_ALLOCATE_ZEROS(has_single, shell_count);
    TG_TRY(tg__open_shells(&is_open, *mesh, *edges, shell_of, shell_count));
    for (size_t t = 0; t < count; t++)
        has_single[shell_of[t]] |= !has_twin[t];
    for (size_t t = 0; t < count; t++) {
        keep[t] = firsts[t] == t || (has_single[shell_of[t]] && !is_open[shell_of[t]]);
        has_twin[kept] = !has_single[shell_of[t]];
        kept += keep[t];
    }
    if (kept == count)
        return TG_OK;
    TG_TRY(tg__mesh_keep(mesh, keep));
    *was_two_sided = g_steal_pointer(&has_twin);
    g_clear_pointer(edges, tg__edges_free);
    return tg__edges_find(edges, *mesh);
}

/* Vertices filed under the cell that they lie in. */
typedef struct cells {
    const tg_mesh *mesh;
    uint32_t *table;
    size_t mask;
    tg__vec low;
    double tolerance;
} cells;

static uint32_t cell_along(const cells *grid, tg__vec point, int axis, double shift)
{
    double across = (point.at[axis] + shift - grid->low.at[axis]) / grid->tolerance;
    return (uint32_t)(uint64_t)(across / CELL_TOLERANCES + 1.5);
}

/* An earlier vertex within the tolerance, or else `vertex`, which is then filed. */
static uint32_t find_or_file(cells *grid, uint32_t vertex)
{
    tg__vec point = tg__load(grid->mesh->vertices[vertex]);
    uint32_t own[3], ends[2][3];
    int straddled = 0;
    for (int axis = 0; axis < 3; axis++) {
        own[axis] = cell_along(grid, point, axis, 0);
        ends[0][axis] = cell_along(grid, point, axis, -grid->tolerance);
        ends[1][axis] = cell_along(grid, point, axis, grid->tolerance);
        straddled |= (ends[0][axis] != ends[1][axis]) << axis;
    }
    for (int side = 0; side < 8; side++) {
        if (side & ~straddled)
            continue;
        uint32_t cell[] = {ends[side & 1][0], ends[side >> 1 & 1][1], ends[side >> 2][2]};
        for (size_t slot = hash_of(cell) & grid->mask; grid->table[slot];
             slot = (slot + 1) & grid->mask) {
            uint32_t other = grid->table[slot] - 1;
            if (tg__distance(point, tg__load(grid->mesh->vertices[other])) <= grid->tolerance)
                return other;
        }
    }
    size_t slot = hash_of(own) & grid->mask;
    while (grid->table[slot])
        slot = (slot + 1) & grid->mask;
    grid->table[slot] = vertex + 1;
    return vertex;
}

tg_status tg__mesh_join_vertices(bool *changed, tg_mesh *mesh, const bool *marked, double reach_mm)
{
    g_autofree uint32_t *merged = NULL, *table = NULL;
    size_t count = 0;
    for (size_t v = 0; v < mesh->vertex_count; v++)
        count += marked[v];
    cells grid = {.mesh = mesh, .tolerance = reach_mm};
    tg__points_bounds(&grid.low, &(tg__vec){0}, mesh->vertices, mesh->vertex_count);
    TG_ALLOCATE(merged, mesh->vertex_count);
    TG_TRY(table_new(&table, &grid.mask, 2 * count));
    grid.table = table;
    *changed = false;
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        merged[v] = marked[v] ? find_or_file(&grid, v) : v;
        *changed = *changed || merged[v] != v;
    }
    uint32_t *corners = (uint32_t *)mesh->triangles;
    for (size_t i = 0; *changed && i < 3 * mesh->triangle_count; i++)
        corners[i] = merged[corners[i]];
    return TG_OK;
}

/* Only vertices on a border move, so a surface that is already closed keeps its finest detail. */
static tg_status close_cracks(bool *changed, tg_mesh *mesh, const tg__edges *edges, size_t borders)
{
    g_autofree bool *on_border = NULL;
    g_autofree float *lengths = NULL;
    TG_ALLOCATE_ZEROS(on_border, mesh->vertex_count);
    TG_ALLOCATE(lengths, borders);
    for (size_t edge = 0, count = 0; edge < edges->count; edge++) {
        if (edges->uses[edge] != 1)
            continue;
        uint32_t a = edges->ends[edge][0], b = edges->ends[edge][1];
        on_border[a] = on_border[b] = true;
        lengths[count++] = tg__distance(tg__load(mesh->vertices[a]), tg__load(mesh->vertices[b]));
    }
    tg__vec low, high;
    tg__points_bounds(&low, &high, mesh->vertices, mesh->vertex_count);
    double diagonal = fmax(tg__distance(low, high), FLT_MIN);
    double usual_edge = tg__quantile(lengths, NULL, borders, 0.5);
    return tg__mesh_join_vertices(changed, mesh, on_border,
                                  CLAMP(SHARE_OF_USUAL_EDGE * usual_edge,
                                        LEAST_SHARE_OF_DIAGONAL * diagonal,
                                        TG__SAME_PLACE_SHARE * diagonal));
}

tg_status tg__mesh_weld(tg_mesh **mesh, tg__edges **edges)
{
    *edges = NULL;
    TG_TRY(tg__mesh_tidy(mesh, edges));
    size_t borders = tg__edges_used(*edges, 1, 1);
    bool changed = false;
    if (borders)
        TG_TRY(close_cracks(&changed, *mesh, *edges, borders));
    if (changed)
        TG_TRY(tg__mesh_tidy(mesh, edges));
    return tg__edges_used(*edges, 3, UINT32_MAX) ? drop_repeats(mesh, edges) : TG_OK;
}
