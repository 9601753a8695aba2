/* Marching cubes on the mask's bits, 64 cubes a step. Only the tiles that the surface crosses are
 * read from the field. A first pass counts their vertices and triangles, and a second writes them
 * in place, so neighbours in space are neighbours in memory.
 *
 * Cubes start one voxel before the grid, where all is outside: corner c is voxel c - 1. A corner
 * owns the three edges that run up from it. */
#include "Geometry/field.h"

#include "Core/pool.h"
#include "Geometry/mesh.h"
#include "VTK/Cases/cube_cases.h"

enum {
    WIDTH = 64, /* of a tile, in cubes: one word */
    SIDE = 8,
    BUNDLE = 4 /* rows along y and z whose triangles are written together */
};

/* Keeps vertices off the voxel centres, where several would coincide. */
static const float LEAST_MAGNITUDE = 1e-3F;

typedef struct tile {
    size_t vertices, triangles;      /* first its own counts, then those of all tiles before it */
    uint16_t before_row[SIDE][SIDE]; /* its vertices in earlier rows */
    tg__box cubes;                   /* those that are crossed, from its first corner */
} tile;

typedef struct extraction {
    const tg__mask *mask;
    const tg__field *field;
    tg_transform to_mm;
    int64_t counts[3];
    tile **tiles; /* NULL where no surface crosses */
    tg__pool *pool;
    tg_mesh *mesh;
} extraction;

/* Which corners are inside, along the rows of a tile and the two beyond. `next` is one on in x. */
typedef struct corners {
    uint64_t own[SIDE + 2][SIDE + 2], next[SIDE + 2][SIDE + 2];
} corners;

static tile **tile_at(const extraction *job, int64_t x, int64_t y, int64_t z)
{
    return &job->tiles[x + job->counts[0] * (y + job->counts[1] * z)];
}

/* False if they are all alike. */
TG_INLINE bool read_corners(corners *c, const tg__mask *mask, const int64_t at[3])
{
    uint64_t any = 0, all = UINT64_MAX;
    for (int64_t k = 0, z = at[2] * SIDE - 1; k < SIDE + 2; k++, z++)
        for (int64_t j = 0, y = at[1] * SIDE - 1; j < SIDE + 2; j++, y++) {
            uint64_t word = 0, before = 0;
            if (y >= 0 && z >= 0 && y < mask->grid.size[1] && z < mask->grid.size[2]) {
                const uint64_t *row = tg__mask_row(mask, y, z);
                word = at[0] < mask->row_words ? row[at[0]] : 0;
                before = at[0] ? row[at[0] - 1] : 0;
            }
            c->next[k][j] = word;
            c->own[k][j] = word << 1 | before >> 63;
            any |= word | c->own[k][j];
            all &= word & c->own[k][j];
        }
    return any && ~all;
}

TG_INLINE void find_crossed_edges(uint64_t edges[3], const corners *c, int y, int z)
{
    edges[0] = c->own[z][y] ^ c->next[z][y];
    edges[1] = c->own[z][y] ^ c->own[z][y + 1];
    edges[2] = c->own[z][y] ^ c->own[z + 1][y];
}

/* The corners of a row of cubes, in the order of VTK's cases. Gives the cubes that are crossed. */
TG_INLINE uint64_t find_crossed_cubes(uint64_t inside[8], const corners *c, int y, int z)
{
    uint64_t any = 0, all = UINT64_MAX;
#pragma GCC unroll 8
    for (int n = 0; n < 8; n++) {
        inside[n] = ((n ^ n >> 1) & 1 ? c->next : c->own)[z + n / 4][y + n / 2 % 2];
        any |= inside[n];
        all &= inside[n];
    }
    return any & ~all;
}

TG_INLINE const tgw_cube_case *case_of(const uint64_t inside[8], int x)
{
    unsigned index = 0;
#pragma GCC unroll 8
    for (int n = 0; n < 8; n++)
        index |= (unsigned)(inside[n] >> x & 1) << n;
    return &TGW_CUBE_CASES[index];
}

TG_INLINE tile count_tile(const corners *c)
{
    tile t = {.cubes = {.low = {0, SIDE, SIDE}}};
    uint64_t columns = 0;
    for (int z = 0; z < SIDE; z++)
        for (int y = 0; y < SIDE; y++) {
            uint64_t edges[3], inside[8], cubes = find_crossed_cubes(inside, c, y, z);
            t.before_row[z][y] = (uint16_t)t.vertices;
            if (!cubes)
                continue;
            find_crossed_edges(edges, c, y, z);
            for (int axis = 0; axis < 3; axis++)
                t.vertices += __builtin_popcountll(edges[axis]);
            columns |= cubes;
            t.cubes = (tg__box){
                {__builtin_ctzll(columns), MIN(t.cubes.low[1], y), MIN(t.cubes.low[2], z)},
                {WIDTH - __builtin_clzll(columns), MAX(t.cubes.high[1], y + 1), z + 1}};
            for (; cubes; cubes &= cubes - 1)
                t.triangles += case_of(inside, __builtin_ctzll(cubes))->triangle_count;
        }
    return t;
}

static bool strip_is_empty(const tg__mask *mask, int64_t y, int64_t z)
{
    tg__box box = tg__box_grown(
        (tg__box){{0, y * SIDE - 1, z * SIDE - 1}, {0, (y + 1) * SIDE, (z + 1) * SIDE}}, 0,
        &mask->grid);
    for (int64_t slice = box.low[2]; slice < box.high[2]; slice++)
        if (!tg__all_zero(tg__mask_row(mask, box.low[1], slice),
                          tg__box_width(&box, 1) * mask->row_words * sizeof *mask->words))
            return false;
    return true;
}

/* A strip is a line of tiles along x. */
TG_VECTORISED static tg_status count_strip(size_t strip, void *payload)
{
    const extraction *job = payload;
    int64_t at[] = {0, (int64_t)strip % job->counts[1], (int64_t)strip / job->counts[1]};
    if (strip_is_empty(job->mask, at[1], at[2]))
        return TG_OK;
    for (; at[0] < job->counts[0]; at[0]++) {
        corners c;
        if (!read_corners(&c, job->mask, at))
            continue;
        tile counted = count_tile(&c), **kept = tile_at(job, at[0], at[1], at[2]);
        if (!counted.triangles)
            continue;
        TG_TAKE(*kept, job->pool, 1);
        **kept = counted;
    }
    return TG_OK;
}

/* The vertex on each crossed edge of a tile's cubes, by its corner and its axis. */
typedef uint32_t numbers[SIDE + 1][SIDE + 1][WIDTH + 1][3];

/* Where each of a cube's edges lies in those, in VTK's order. */
#define EDGE(x, y, z, axis) ((((z) * (SIDE + 1) + (y)) * (WIDTH + 1) + (x)) * 3 + (axis))
static const uint16_t EDGE_PLACES[] = {EDGE(0, 0, 0, 0), EDGE(1, 0, 0, 1), EDGE(0, 1, 0, 0),
                                       EDGE(0, 0, 0, 1), EDGE(0, 0, 1, 0), EDGE(1, 0, 1, 1),
                                       EDGE(0, 1, 1, 0), EDGE(0, 0, 1, 1), EDGE(0, 0, 0, 2),
                                       EDGE(1, 0, 0, 2), EDGE(0, 1, 0, 2), EDGE(1, 1, 0, 2)};

/* Rows and columns past the tile's own belong to its neighbours. */
TG_INLINE uint32_t first_in_row(const extraction *job, const int64_t at[3], int beyond, int y,
                                int z)
{
    int64_t x = at[0] + beyond, row = at[1] + y / SIDE, layer = at[2] + z / SIDE;
    const tile *t = x < job->counts[0] && row < job->counts[1] && layer < job->counts[2]
                        ? *tile_at(job, x, row, layer)
                        : NULL;
    return t ? (uint32_t)t->vertices + t->before_row[z % SIDE][y % SIDE] : 0;
}

/* The field's size at the corners of a tile's crossed cubes. Past the grid it mirrors the last
 * voxel, which caps the surface half a voxel out. */
typedef struct sizes {
    tg__box voxels;
    int64_t first[3]; /* the voxel at the tile's first corner */
    float values[(WIDTH + 1) * (SIDE + 1) * (SIDE + 1)];
} sizes;

static tg_status read_sizes(sizes *s, const extraction *job, const tile *t, const int64_t at[3])
{
    for (int axis = 0; axis < 3; axis++) {
        s->first[axis] = at[axis] * (axis ? SIDE : WIDTH) - 1;
        s->voxels.low[axis] = s->first[axis] + t->cubes.low[axis];
        s->voxels.high[axis] = s->first[axis] + t->cubes.high[axis] + 1;
    }
    s->voxels = tg__box_grown(s->voxels, 0, &job->mask->grid);
    return job->field ? job->field->fill(s->values, &s->voxels, job->field->payload) : TG_OK;
}

/* How far along its edge the surface lies from `voxel`. */
TG_INLINE float crossing(const sizes *s, const int64_t voxel[3], int axis)
{
    const tg__box *box = &s->voxels;
    if (voxel[axis] < box->low[axis] || voxel[axis] + 1 == box->high[axis])
        return 0.5F;
    int64_t row = box->high[0] - box->low[0];
    const int64_t steps[] = {1, row, row * (box->high[1] - box->low[1])};
    const float *near = s->values;
    for (int n = 0; n < 3; n++)
        near += (voxel[n] - box->low[n]) * steps[n];
    float from = MAX(fabsf(*near), LEAST_MAGNITUDE);
    float to = MAX(fabsf(near[steps[axis]]), LEAST_MAGNITUDE);
    return from / (from + to);
}

/* A row's vertices come corner by corner, and that on the edge along x last: so those at the next
 * tile's first corner can be numbered from this one. */
TG_INLINE void number_row(uint32_t row[WIDTH + 1][3], const uint64_t edges[3], uint32_t next)
{
    for (uint64_t left = edges[0] | edges[1] | edges[2]; left; left &= left - 1) {
        int x = __builtin_ctzll(left);
#pragma GCC unroll 3
        for (int n = 1; n <= 3; n++) {
            row[x][n % 3] = next;
            next += edges[n % 3] >> x & 1;
        }
    }
}

TG_INLINE void write_vertices(numbers found, const extraction *job, const corners *c,
                              const sizes *s, const int64_t at[3])
{
    const tg_transform *to_mm = &job->to_mm;
    for (int z = 0; z <= SIDE; z++)
        for (int y = 0; y <= SIDE; y++) {
            uint64_t edges[3];
            find_crossed_edges(edges, c, y, z);
            if (edges[0] | edges[1] | edges[2])
                number_row(found[z][y], edges, first_in_row(job, at, 0, y, z));
            uint32_t last_y = (c->next[z][y] ^ c->next[z][y + 1]) >> 63,
                     last_z = (c->next[z][y] ^ c->next[z + 1][y]) >> 63;
            if (last_y | last_z) {
                found[z][y][WIDTH][1] = first_in_row(job, at, 1, y, z);
                found[z][y][WIDTH][2] = found[z][y][WIDTH][1] + last_y;
            }
#pragma GCC unroll 3
            for (int axis = 0; axis < 3; axis++)
                for (uint64_t left = y < SIDE && z < SIDE ? edges[axis] : 0; left;
                     left &= left - 1) {
                    int x = __builtin_ctzll(left);
                    int64_t voxel[] = {s->first[0] + x, s->first[1] + y, s->first[2] + z};
                    tg__vec place = tg__vec_of(voxel[0], voxel[1], voxel[2]);
                    place.at[axis] += job->field ? crossing(s, voxel, axis) : 0.5;
                    tg__store(job->mesh->vertices[found[z][y][x][axis]], tg__apply(to_mm, place));
                }
        }
}

/* Of the rows from y and z on, cross-section by cross-section: so a few triangles in turn make a
 * compact patch, as the search likes it. Returns the next triangle. */
TG_INLINE size_t write_bundle(tg_mesh *mesh, size_t next, numbers found, const corners *c, int y,
                              int z)
{
    uint64_t inside[BUNDLE * BUNDLE][8], crossed[BUNDLE * BUNDLE], columns = 0;
    for (int row = 0; row < BUNDLE * BUNDLE; row++)
        columns |= crossed[row] =
            find_crossed_cubes(inside[row], c, y + row % BUNDLE, z + row / BUNDLE);
    for (; columns; columns &= columns - 1) {
        int x = __builtin_ctzll(columns);
        uint64_t rows = 0;
#pragma GCC unroll 1
        for (uint64_t row = 0; row < BUNDLE * BUNDLE; row++)
            rows |= (crossed[row] >> x & 1) << row;
        for (; rows; rows &= rows - 1) {
            int row = __builtin_ctzll(rows);
            const tgw_cube_case *cube = case_of(inside[row], x);
            const uint32_t *from_corner =
                (const uint32_t *)found + EDGE(x, y + row % BUNDLE, z + row / BUNDLE, 0);
            for (int t = 0; t < cube->triangle_count; t++, next++)
                for (int corner = 0; corner < 3; corner++)
                    mesh->triangles[next][corner] =
                        from_corner[EDGE_PLACES[cube->edges[t][corner]]];
        }
    }
    return next;
}

TG_VECTORISED static tg_status write_strip(size_t strip, void *payload)
{
    const extraction *job = payload;
    int64_t at[] = {0, (int64_t)strip % job->counts[1], (int64_t)strip / job->counts[1]};
    for (; at[0] < job->counts[0]; at[0]++) {
        const tile *t = *tile_at(job, at[0], at[1], at[2]);
        if (!t)
            continue;
        corners c;
        sizes s;
        numbers found;
        TG_TRY(read_sizes(&s, job, t, at));
        read_corners(&c, job->mask, at);
        write_vertices(found, job, &c, &s, at);
        size_t next = t->triangles;
        for (int z = 0; z < SIDE; z += BUNDLE)
            for (int y = 0; y < SIDE; y += BUNDLE)
                next = write_bundle(job->mesh, next, found, &c, y, z);
    }
    return TG_OK;
}

static tg_status extract(extraction *job, size_t strips)
{
    TG_TRY(tg__parallel(NULL, strips, count_strip, job));
    size_t vertices = 0, triangles = 0;
    for (tile **t = job->tiles; t < job->tiles + strips * job->counts[0]; t++)
        if (*t) {
            tile own = **t;
            (*t)->vertices = vertices;
            (*t)->triangles = triangles;
            vertices += own.vertices;
            triangles += own.triangles;
        }
    TG_TRY(tg_mesh_new(&job->mesh, vertices, triangles));
    TG_TRY(tg__parallel("surface", strips, write_strip, job));
    if (tg__determinant(&job->to_mm) < 0)
        tg__mesh_flip(job->mesh);
    return TG_OK;
}

tg_status tg__isosurface(tg_mesh **out, const tg__mask *mask, const tg__field *field)
{
    *out = NULL;
    const int64_t *size = mask->grid.size;
    g_auto(tg__pool) pool = {0};
    extraction job = {mask, field, tg__index_to_mm(&mask->grid), .pool = &pool,
                      .counts = {size[0] / WIDTH + 1, size[1] / SIDE + 1, size[2] / SIDE + 1}};
    size_t strips = job.counts[1] * job.counts[2];
    TG_ALLOCATE_ZEROS(job.tiles, strips * job.counts[0]);
    tg_status status = extract(&job, strips);
    g_free(job.tiles);
    if (status != TG_OK)
        g_clear_pointer(&job.mesh, tg_mesh_free);
    *out = job.mesh;
    return status;
}
