/* Flying Edges runs on thin slabs side by side, each cropped to what it holds; then they are sewn.
 */
#include "Geometry/field.h"

#include "Core/libraries.h"
#include "Geometry/mesh.h"
#include "VTK/surfaces.h"

enum {
    SLAB_SLICES = 12
};

/* Keeps vertices off the voxel centres, where several would coincide. */
static const float LEAST_MAGNITUDE = 1e-3F;

typedef struct slab {
    tg__box box; /* may reach one voxel past the grid; shares its end slices with its neighbours */
    tg_mesh *mesh;
    size_t shared_vertices, first_vertex, first_triangle;
} slab;

typedef struct extraction {
    const tg__mask *mask;
    const tg__field *field;
    slab *slabs;
    tg_mesh *whole;
} extraction;

/* The field's size with the mask's sign. */
TG_VECTORISED static void sign_row(float *values, const uint64_t *row, int64_t from, int64_t to)
{
    while (from < to) {
        int count = (int)MIN(32 - from % 32, to - from);
        uint32_t bits = (uint32_t)(row[from / 64] >> (from % 64));
        for (int i = 0; i < count; i++) {
            float size = MAX(fabsf(values[i]), LEAST_MAGNITUDE);
            values[i] = bits >> i & 1 ? size : -size;
        }
        values += count;
        from += count;
    }
}

/* Spreads `values`, given for `inner`, over `box`. Past the grid they mirror the last voxel with
 * an outside sign, which caps the surface at the edge of the field. */
static void add_rim(float *out, const tg__box *box, const float *values, const tg__box *inner)
{
    int64_t width = tg__box_width(inner, 0), before = inner->low[0] - box->low[0];
    for (int64_t z = box->low[2]; z < box->high[2]; z++)
        for (int64_t y = box->low[1]; y < box->high[1]; y++, out += tg__box_width(box, 0)) {
            int64_t near_y = CLAMP(y, inner->low[1], inner->high[1] - 1);
            int64_t near_z = CLAMP(z, inner->low[2], inner->high[2] - 1);
            int64_t row =
                near_y - inner->low[1] + (near_z - inner->low[2]) * tg__box_width(inner, 1);
            const float *in = values + row * width;
            out[0] = -fabsf(in[0]);
            out[tg__box_width(box, 0) - 1] = -fabsf(in[width - 1]);
            for (int64_t x = 0; x < width; x++)
                out[before + x] = y == near_y && z == near_z ? in[x] : -fabsf(in[x]);
        }
}

static tg_status extract_slab(size_t index, void *payload)
{
    const extraction *job = payload;
    slab *s = &job->slabs[index];
    tg__box bounds = tg__mask_bounds(job->mask, s->box.low[2], s->box.high[2]);
    if (!tg__box_voxels(&bounds))
        return tg_mesh_new(&s->mesh, 0, 0);
    for (int axis = 0; axis < 2; axis++) {
        s->box.low[axis] = bounds.low[axis] - 1;
        s->box.high[axis] = bounds.high[axis] + 1;
    }
    tg__box inner = tg__box_grown(s->box, 0, &job->mask->grid);
    int64_t count = tg__box_voxels(&s->box), inner_count = tg__box_voxels(&inner);
    bool has_rim = inner_count < count;
    g_autofree float *values = NULL;
    TG_ALLOCATE(values, has_rim ? count + inner_count : count);
    float *row = has_rim ? values + count : values;
    if (job->field)
        TG_TRY(job->field->fill(row, &inner, job->field->payload));
    else
        memset(row, 0, inner_count * sizeof *row);
    for (int64_t z = inner.low[2]; z < inner.high[2]; z++)
        for (int64_t y = inner.low[1]; y < inner.high[1]; y++, row += tg__box_width(&inner, 0))
            sign_row(row, tg__mask_row(job->mask, y, z), inner.low[0], inner.high[0]);
    if (has_rim)
        add_rim(values, &s->box, values + count, &inner);

    int size[3];
    for (int axis = 0; axis < 3; axis++)
        size[axis] = (int)tg__box_width(&s->box, axis);
    TG_TRY(TG_CALL(TG__VTK, tgw_flying_edges, &s->mesh, values, size));
    for (size_t v = 0; v < s->mesh->vertex_count && s->mesh->vertices[v][2] <= 1; v++)
        s->shared_vertices += s->mesh->vertices[v][2] == 0;
    return TG_OK;
}

/* A slab's vertices on its first slice are the last ones of the slab before, in the same order. */
static tg_status sew_slab(size_t index, void *payload)
{
    const extraction *job = payload;
    const slab *s = &job->slabs[index];
    g_autofree uint32_t *numbers = NULL;
    TG_ALLOCATE(numbers, s->mesh->vertex_count);
    tg_grid grid = tg__grid_cropped(&job->mask->grid, &s->box);
    tg_transform to_mm = tg__index_to_mm(&grid);
    size_t own = s->first_vertex, shared = own - s->shared_vertices;
    for (size_t v = 0; v < s->mesh->vertex_count; v++) {
        bool is_shared = s->mesh->vertices[v][2] == 0;
        numbers[v] = is_shared ? shared++ : own++;
        if (!is_shared)
            tg__store(job->whole->vertices[numbers[v]],
                      tg__apply(&to_mm, tg__load(s->mesh->vertices[v])));
    }
    bool mirrored = tg__determinant(&to_mm) < 0;
    for (size_t t = 0; t < s->mesh->triangle_count; t++) {
        uint32_t *triangle = job->whole->triangles[s->first_triangle + t];
        for (int corner = 0; corner < 3; corner++)
            triangle[corner] = numbers[s->mesh->triangles[t][corner]];
        if (mirrored)
            tg__flip_triangle(triangle);
    }
    return TG_OK;
}

static tg_status extract(extraction *job, size_t count)
{
    TG_TRY(tg__parallel("surface", count, extract_slab, job));
    size_t vertices = 0, triangles = 0;
    for (slab *s = job->slabs; s < job->slabs + count; s++) {
        s->first_vertex = vertices;
        s->first_triangle = triangles;
        vertices += s->mesh->vertex_count - s->shared_vertices;
        triangles += s->mesh->triangle_count;
    }
    TG_TRY(tg_mesh_new(&job->whole, vertices, triangles));
    return tg__parallel(NULL, count, sew_slab, job);
}

tg_status tg__isosurface(tg_mesh **out, const tg__mask *mask, const tg__field *field)
{
    int64_t slices = mask->grid.size[2];
    size_t count = (slices + SLAB_SLICES) / SLAB_SLICES;
    extraction job = {mask, field, g_new0(slab, count), NULL};
    for (size_t i = 0; i < count; i++) {
        job.slabs[i].box.low[2] = (int64_t)i * SLAB_SLICES - 1;
        job.slabs[i].box.high[2] = MIN((int64_t)(i + 1) * SLAB_SLICES, slices + 1);
    }
    tg_status status = extract(&job, count);
    for (size_t i = 0; i < count; i++)
        tg_mesh_free(job.slabs[i].mesh);
    g_free(job.slabs);
    if (status != TG_OK)
        g_clear_pointer(&job.whole, tg_mesh_free);
    *out = job.whole;
    return status;
}
