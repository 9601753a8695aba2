#include "Simulation/cone_beam.h"

#include "Geometry/field.h"

enum {
    RAYS = 2,         /* along a pixel's side */
    SPARE_PIXELS = 4, /* around the field's shadow */
    NOISE_VALUES = 1 << 14
};
/* Views in a turn, for each voxel across. */
static const double VIEWS_A_VOXEL = 1.6;
/* The share of the mean signal that arrives everywhere. */
static const double SCATTER = 0.012;

/* Lengths are in voxels, about the middle of the field. The source lies `distance` from the axis,
 * and the detector is described where it would stand on the axis. Its rows run fastest. */
typedef struct scanning {
    const tg__body *bodies;
    int body_count;
    const tg_grid *grid;
    const tg__cone_beam *scanner;
    tg__spectrum spectrum;
    tg__vec centre;
    double distance;
    int views, columns, rows;
    float *gains, *normals, *kernel, *filtered;
    tg_volume *volume;
} scanning;

static void scanning_clear(scanning *s)
{
    g_free(s->gains);
    g_free(s->normals);
    g_free(s->kernel);
    g_free(s->filtered);
    tg_volume_free(s->volume);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(scanning, scanning_clear)

/* Where a ray enters or leaves a body. Each ray has a list, from the source on. */
typedef struct crossing {
    uint32_t next; /* 0 ends the list */
    float depth;
    int8_t body, turn;
} crossing;

typedef struct rays {
    int columns, rows;
    uint32_t *first;
    GArray *crossings;
} rays;

static void add_crossing(rays *r, size_t ray, crossing added)
{
    g_array_append_val(r->crossings, added);
    crossing *all = (crossing *)r->crossings->data;
    uint32_t *link = &r->first[ray];
    while (*link && all[*link].depth < added.depth)
        link = &all[*link].next;
    all[r->crossings->len - 1].next = *link;
    *link = r->crossings->len - 1;
}

/* A corner holds its ray's column and row, and its magnification. */
static void cross_triangle(rays *r, int body, tg__vec a, tg__vec b, tg__vec c)
{
    const tg__vec corners[] = {a, b, c, a};
    int first = (int)ceil(MAX(MIN(a.x, MIN(b.x, c.x)), 0));
    double last = MIN(MAX(a.x, MAX(b.x, c.x)), r->columns - 1), slopes[3] = {0};
    double area = (b.x - a.x) * (c.y - a.y) - (c.x - a.x) * (b.y - a.y);
    for (int n = 0; first <= last && n < 3; n++)
        slopes[n] = (corners[n + 1].y - corners[n].y) / (corners[n + 1].x - corners[n].x);
    for (int x = first; area != 0 && x <= last; x++) {
        const double rounding = 1e-6;
        double top = INFINITY, bottom = -INFINITY;
        for (int n = 0; n < 3; n++)
            if ((corners[n].x < x) != (corners[n + 1].x < x)) {
                double y = corners[n].y + slopes[n] * (x - corners[n].x);
                top = MIN(top, y - rounding);
                bottom = MAX(bottom, y + rounding);
            }
        bottom = MIN(bottom, r->rows - 1);
        for (int y = (int)ceil(CLAMP(top, 0, r->rows)); y <= bottom; y++) {
            /* Both triangles at an edge work out the same product, so just one of them is met. */
            double at_a = (b.x - x) * (c.y - y) - (c.x - x) * (b.y - y),
                   at_b = (c.x - x) * (a.y - y) - (a.x - x) * (c.y - y),
                   at_c = (a.x - x) * (b.y - y) - (b.x - x) * (a.y - y);
            if (at_a * area > 0 && at_b * area > 0 && at_c * area > 0)
                add_crossing(r, (size_t)x * r->rows + y,
                             (crossing){0, (float)(area / (at_a * a.z + at_b * b.z + at_c * c.z)),
                                        (int8_t)body, area > 0 ? -1 : 1});
        }
    }
}

static tg_status cross_body(rays *r, const scanning *s, int body, double angle)
{
    /* Keeps the rays off the round coordinates that drawings have. */
    const double nudge = 1.2345e-4;
    const tg_mesh *mesh = s->bodies[body].mesh;
    g_autofree tg__vec *seen = NULL;
    TG_ALLOCATE(seen, mesh->vertex_count);
    double cosine = cos(angle), sine = sin(angle);
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        tg__vec p =
            tg__scale(tg__sub(tg__load(mesh->vertices[v]), s->centre), 1 / s->grid->spacing_mm[0]);
        double gain = s->distance / fmax(s->distance + cosine * p.x + sine * p.y, 1);
        seen[v] =
            tg__vec_of(RAYS * gain * (cosine * p.y - sine * p.x) + (r->columns - 1) / 2.0 + nudge,
                       RAYS * gain * p.z + (r->rows - 1) / 2.0 + G_PI * nudge, gain);
    }
    for (size_t t = 0; t < mesh->triangle_count; t++)
        cross_triangle(r, body, seen[mesh->triangles[t][0]], seen[mesh->triangles[t][1]],
                       seen[mesh->triangles[t][2]]);
    return TG_OK;
}

static float transmission_of(const scanning *s, const rays *r, int column, int row)
{
    const crossing *all = (const crossing *)r->crossings->data;
    uint32_t i = r->first[(size_t)column * r->rows + row];
    if (!i)
        return 1;
    double u = (column - (r->columns - 1) / 2.0) / RAYS, v = (row - (r->rows - 1) / 2.0) / RAYS;
    float ray_mm =
        (float)(s->grid->spacing_mm[0] * sqrt(s->distance * s->distance + u * u + v * v));
    float lengths_mm[TG_SUBSTANCE_COUNT] = {0};
    int windings[TG__MOST_BODIES] = {0};
    for (; all[i].next; i = all[i].next) {
        windings[all[i].body] += all[i].turn;
        int body = s->body_count - 1;
        while (body >= 0 && windings[body] <= 0)
            body--;
        if (body >= 0)
            lengths_mm[s->bodies[body].material] +=
                ray_mm * (all[all[i].next].depth - all[i].depth);
    }
    return tg__transmission(&s->spectrum, lengths_mm);
}

/* The intensity that reaches each ray's place on the detector. */
static tg_status expose(float *intensities, const scanning *s, double angle)
{
    g_autofree uint32_t *first = NULL;
    g_autoptr(GArray) crossings = g_array_new(false, true, sizeof(crossing));
    TG_ALLOCATE_ZEROS(first, (size_t)RAYS * RAYS * s->columns * s->rows);
    g_array_set_size(crossings, 1);
    rays r = {RAYS * s->columns, RAYS * s->rows, first, crossings};
    for (int body = 0; body < s->body_count; body++)
        TG_TRY(cross_body(&r, s, body, angle));
    tg_volume sharp = {.grid = tg_grid_make(r.rows, r.columns, 1, 1), .type = TG_FLOAT32};
    g_autofree float *values = NULL;
    TG_ALLOCATE(values, (size_t)r.rows * r.columns);
    for (int column = 0; column < r.columns; column++)
        for (int row = 0; row < r.rows; row++)
            values[(size_t)column * r.rows + row] = transmission_of(s, &r, column, row);
    sharp.voxels = values;
    tg__field field = tg__volume_field(&sharp);
    tg__box all = tg__grid_box(&sharp.grid);
    double sigma = RAYS * s->scanner->blur_pixels;
    return tg__smooth_box(intensities, &field, &sharp.grid, &all, (double[]){sigma, sigma, 0});
}

TG_VECTORISED static void filter_rows(float *restrict out, const float *restrict in,
                                      const scanning *s)
{
    memset(out, 0, (size_t)s->columns * s->rows * sizeof *out);
    for (int column = 0; column < s->columns; column++, out += s->rows)
        for (int other = 0; other < s->columns; other++) {
            float weight = s->kernel[abs(column - other)];
            for (int row = 0; row < s->rows; row++)
                out[row] += weight * in[other * s->rows + row];
        }
}

static tg_status take_view(size_t view, void *payload)
{
    const scanning *s = payload;
    size_t pixels = (size_t)s->columns * s->rows;
    g_autofree float *fine = NULL, *signal = NULL;
    TG_ALLOCATE(fine, pixels * RAYS * RAYS);
    TG_ALLOCATE_ZEROS(signal, pixels);
    TG_TRY(expose(fine, s, 2 * G_PI * (double)view / s->views));
    double mean = 0, photons = s->scanner->photons;
    for (int column = 0; column < RAYS * s->columns; column++)
        for (int row = 0; row < RAYS * s->rows; row++) {
            float share = fine[column * RAYS * s->rows + row] / (RAYS * RAYS);
            signal[column / RAYS * s->rows + row / RAYS] += share;
            mean += share;
        }
    mean /= (double)pixels;
    tg__random random = tg__random_stream(s->scanner->seed, view + 1);
    for (int column = 0, i = 0; column < s->columns; column++)
        for (int row = 0; row < s->rows; row++, i++) {
            double u = column - (s->columns - 1) / 2.0, v = row - (s->rows - 1) / 2.0;
            double counts = photons * ((1 - SCATTER) * signal[i] + SCATTER * mean);
            counts += sqrt(counts) * s->normals[tg__random_bits(&random) % NOISE_VALUES];
            signal[i] = -logf((float)(fmax(counts, 1) / photons) * s->gains[i]) *
                        (float)(s->distance / sqrt(s->distance * s->distance + u * u + v * v));
        }
    filter_rows(s->filtered + view * pixels, signal, s);
    return TG_OK;
}

/* One view into one column of voxels along the axis. */
TG_VECTORISED static void back_project(float *restrict voxels, float *restrict line,
                                       const float *restrict left, float share, float gain,
                                       int rows, int slices)
{
    for (int row = 0; row < rows; row++)
        line[row] = gain * gain * (left[row] + share * (left[row + rows] - left[row]));
    /* Slice z falls on row z + drift, and the drift passes a whole row only now and then. */
    float first = ((float)rows - 1 - gain * (float)(slices - 1)) / 2, slope = gain - 1;
    for (int z = 0; z < slices;) {
        int whole = (int)floorf(first + slope * (float)z);
        float change = slope == 0 ? (float)slices : ((float)(whole + (slope > 0)) - first) / slope;
        int end = (int)CLAMP(change + 1, (float)z + 1, (float)slices);
        for (int n = MAX(z, -whole), last = MIN(end, rows - 1 - whole); n < last; n++)
            voxels[n] += line[n + whole] + (first - (float)whole + slope * (float)n) *
                                               (line[n + whole + 1] - line[n + whole]);
        z = end;
    }
}

static tg_status reconstruct_row(size_t y, void *payload)
{
    const scanning *s = payload;
    const int64_t *size = s->grid->size;
    g_autofree float *voxels = NULL;
    TG_ALLOCATE_ZEROS(voxels, size[0] * size[2] + s->rows);
    for (int view = 0; view < s->views; view++) {
        double angle = 2 * G_PI * view / s->views, cosine = cos(angle), sine = sin(angle);
        for (int64_t x = 0; x < size[0]; x++) {
            double px = (double)x - (double)(size[0] - 1) / 2,
                   py = (double)y - (double)(size[1] - 1) / 2;
            double gain = s->distance / (s->distance + cosine * px + sine * py);
            double column = gain * (cosine * py - sine * px) + (s->columns - 1) / 2.0;
            if (column >= 0 && column < s->columns - 1)
                back_project(voxels + x * size[2], voxels + size[0] * size[2],
                             s->filtered + ((size_t)view * s->columns + (size_t)column) * s->rows,
                             (float)(column - floor(column)), (float)gain, s->rows, (int)size[2]);
        }
    }
    for (int64_t z = 0; z < size[2]; z++)
        for (int64_t x = 0; x < size[0]; x++)
            ((float *)s->volume->voxels)[tg__voxel_index(s->grid, x, (int64_t)y, z)] =
                voxels[x * size[2] + z];
    return TG_OK;
}

tg_status tg__cone_beam_scan(tg_volume **out, const tg__body *bodies, int count,
                             const tg_grid *grid, const tg__cone_beam *scanner)
{
    *out = NULL;
    const int64_t *size = grid->size;
    double radius = (double)MAX(size[0], size[1]) / 2;
    tg_transform to_mm = tg__index_to_mm(grid);
    g_auto(scanning)
        s = {bodies,
             count,
             grid,
             scanner,
             tg__spectrum_of(scanner->tube),
             tg__apply(&to_mm, tg__scale(tg__vec_of(size[0] - 1, size[1] - 1, size[2] - 1), 0.5)),
             fmax((double)size[2] / 2 / tan(scanner->half_cone_degrees * G_PI / 180), 3 * radius),
             .views = (int)(2 * radius * VIEWS_A_VOXEL)};
    s.columns = 2 * (int)(radius * s.distance / sqrt(s.distance * s.distance - radius * radius) +
                          SPARE_PIXELS);
    s.rows = (int)((double)size[2] * s.distance / (s.distance - radius)) + SPARE_PIXELS;
    size_t pixels = (size_t)s.columns * s.rows;
    TG_ALLOCATE(s.gains, pixels);
    TG_ALLOCATE(s.normals, NOISE_VALUES);
    TG_ALLOCATE(s.kernel, s.columns);
    TG_ALLOCATE(s.filtered, s.views * pixels);
    TG_TRY(tg_volume_new(&s.volume, grid, TG_FLOAT32));
    tg__random random = tg__random_stream(scanner->seed, 0);
    for (size_t i = 0; i < pixels; i++)
        s.gains[i] = (float)(1 + scanner->gain_sd * tg__random_normal(&random));
    for (int i = 0; i < NOISE_VALUES; i += 2)
        s.normals[i + 1] = -(s.normals[i] = (float)tg__random_normal(&random));
    for (int i = 0; i < s.columns; i++)
        s.kernel[i] = (float)(2 / (G_PI * (1 - 4.0 * i * i)) / s.views / grid->spacing_mm[0]);
    TG_TRY(tg__parallel("projecting", s.views, take_view, &s));
    TG_TRY(tg__parallel("reconstructing", size[1], reconstruct_row, &s));
    *out = g_steal_pointer(&s.volume);
    return TG_OK;
}
