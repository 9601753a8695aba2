/* Rays run along x through the voxel centres; a voxel is inside where the winding is not zero. */
#include "Geometry/field.h"

#include "Geometry/mesh.h"

/* Across the rays, vertices snap to this fraction of a voxel, so that crossings are decided
 * exactly and triangles that share an edge agree on them. */
#define STEPS 65536
#define FARTHEST 0x1p40

typedef struct snapped {
    int64_t y, z;
    double x;
} snapped;

typedef struct crossing {
    uint32_t next; /* in its row, by x; 0 ends the list */
    int32_t x, turn;
} crossing;

typedef struct voxeliser {
    const tg_mesh *mesh;
    const snapped *vertices;
    tg__mask *mask;
    size_t slabs;
} voxeliser;

typedef struct crossings {
    uint32_t *first_of_row;
    crossing *items;
    size_t count, room;
} crossings;

static tg_status add_crossing(crossings *all, int64_t row, int32_t x, int32_t turn)
{
    if (++all->count >= all->room) {
        all->room = 2 * all->room + 4096;
        crossing *grown = all->room < UINT32_MAX
                              ? tg__grown(all->items, all->count, all->room, sizeof *grown)
                              : NULL;
        if (!grown)
            return tg__fail(TG_ERROR_MEMORY, "not enough memory to voxelise the mesh; decimate it");
        memset(grown + all->count, 0, (all->room - all->count) * sizeof *grown);
        all->items = grown;
    }
    uint32_t *link = &all->first_of_row[row];
    while (*link && all->items[*link].x < x)
        link = &all->items[*link].next;
    all->items[all->count] = (crossing){*link, x, turn};
    *link = (uint32_t)all->count;
    return TG_OK;
}

/* Twice the area between the edge and the ray; `side` is its sign with the ray nudged off ties. */
static double edge_area(int *side, const snapped *a, const snapped *b, int64_t y, int64_t z)
{
    __extension__ typedef __int128 wide;
    wide area = (wide)(b->y - a->y) * (z - a->z) - (wide)(b->z - a->z) * (y - a->y);
    wide decider = area ? area : a->z != b->z ? a->z - b->z : b->y - a->y;
    *side = (decider > 0) - (decider < 0);
    return area == (int64_t)area ? (double)(int64_t)area : (double)area;
}

static int64_t first_line(int64_t from, int64_t least)
{
    return (MAX(from, least * STEPS) + STEPS - 1) / STEPS;
}

/* Where the line at `z` meets the triangle, a little widened: a slanting sliver fills little of its
 * box. */
static void narrow_to_line(int64_t *least_y, int64_t *most_y, const snapped *const corners[3],
                           int64_t z)
{
    double least = INFINITY, most = -INFINITY;
    for (int side = 0; side < 3; side++) {
        const snapped *a = corners[side], *b = corners[(side + 1) % 3];
        if (z < MIN(a->z, b->z) || z > MAX(a->z, b->z))
            continue;
        double y =
            (double)a->y +
            (a->z == b->z ? 0 : (double)(b->y - a->y) * (double)(z - a->z) / (double)(b->z - a->z));
        least = MIN(least, y);
        most = MAX(most, y);
    }
    *least_y = (int64_t)least - STEPS / 16;
    *most_y = (int64_t)most + STEPS / 16;
}

static tg_status cross_triangle(crossings *all, const voxeliser *job, size_t t, int64_t from,
                                int64_t to)
{
    const int64_t *size = job->mask->grid.size;
    const uint32_t *corners = job->mesh->triangles[t];
    const snapped *a = &job->vertices[corners[0]], *b = &job->vertices[corners[1]];
    const snapped *c = &job->vertices[corners[2]];
    int64_t low_y = MIN(a->y, MIN(b->y, c->y)), top_y = MAX(a->y, MAX(b->y, c->y));
    int64_t low_z = MIN(a->z, MIN(b->z, c->z)), top_z = MAX(a->z, MAX(b->z, c->z));
    bool is_wide = top_y - low_y > 3 * STEPS;
    for (int64_t z = first_line(low_z, from); z < to && z * STEPS <= top_z; z++) {
        if (is_wide)
            narrow_to_line(&low_y, &top_y, (const snapped *[]){a, b, c}, z * STEPS);
        for (int64_t y = first_line(low_y, 0); y < size[1] && y * STEPS <= top_y; y++) {
            int sides[3];
            double at_a = edge_area(&sides[0], b, c, y * STEPS, z * STEPS);
            double at_b = edge_area(&sides[1], c, a, y * STEPS, z * STEPS);
            double at_c = edge_area(&sides[2], a, b, y * STEPS, z * STEPS);
            if (abs(sides[0] + sides[1] + sides[2]) != 3)
                continue;
            double x = ceil((at_a * a->x + at_b * b->x + at_c * c->x) / (at_a + at_b + at_c));
            TG_TRY(add_crossing(all, y + (z - from) * size[1], (int32_t)CLAMP(x, 0, size[0]),
                                sides[0]));
        }
    }
    return TG_OK;
}

static tg_status voxelise_slab(size_t index, void *payload)
{
    const voxeliser *job = payload;
    const int64_t *size = job->mask->grid.size;
    tg__stretch slab = tg__share_of(size[2], index, job->slabs);
    int64_t from = (int64_t)slab.from, to = (int64_t)slab.to;
    crossings all = {0};
    TG_ALLOCATE_ZEROS(all.first_of_row, (to - from) * size[1]);
    tg_status status = TG_OK;
    for (size_t t = 0; t < job->mesh->triangle_count && status == TG_OK; t++)
        status = cross_triangle(&all, job, t, from, to);
    for (int64_t row = 0; all.items && row < (to - from) * size[1]; row++) {
        int winding = 0;
        for (uint32_t i = all.first_of_row[row]; i && all.items[i].next; i = all.items[i].next)
            if ((winding += all.items[i].turn) != 0)
                tg__row_fill(tg__mask_row(job->mask, row, from), all.items[i].x,
                             all.items[all.items[i].next].x);
    }
    g_free(all.first_of_row);
    g_free(all.items);
    return status;
}

tg_status tg__voxelise(tg__mask **out, const tg_mesh *mesh, const tg_grid *grid)
{
    *out = NULL;
    g_autoptr(tg__mask) mask = NULL;
    g_autofree snapped *vertices = NULL;
    TG_TRY(tg__mask_new(&mask, grid));
    TG_ALLOCATE(vertices, mesh->vertex_count);
    tg_transform to_index = tg__mm_to_index(grid);
#pragma omp parallel for
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        tg__vec at = tg__apply(&to_index, tg__load(mesh->vertices[v]));
        vertices[v] = (snapped){llrint(CLAMP(at.y, -FARTHEST, FARTHEST) * STEPS),
                                llrint(CLAMP(at.z, -FARTHEST, FARTHEST) * STEPS), at.x};
    }
    voxeliser job = {mesh, vertices, mask, tg__threads()};
    TG_TRY(tg__parallel(NULL, job.slabs, voxelise_slab, &job));
    *out = g_steal_pointer(&mask);
    return TG_OK;
}
