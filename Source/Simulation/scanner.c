#include "Simulation/scanner.h"

#include "Geometry/search.h"

enum {
    NOISE_VALUES = 1 << 16
};
/* Between neighbours. Less needs a Gaussian that is narrower than voxels can show. */
static const double LEAST_CORRELATION = 0.1;

typedef struct filling {
    const tg__search *search;
    const tg__mask *inside, *band;
    double offset_mm;
    tg_volume *occupancy;
} filling;

static tg_status fill_slice(size_t slice, void *payload)
{
    const filling *job = payload;
    const tg_grid *grid = &job->occupancy->grid;
    tg_transform to_mm = tg__index_to_mm(grid), to_index = tg__mm_to_index(grid);
    int64_t z = (int64_t)slice, area = grid->size[0] * grid->size[1];
    int16_t *voxels = (int16_t *)job->occupancy->voxels + z * area;
    g_autofree float(*points)[3] = NULL;
    g_autofree int64_t *places = NULL;
    g_autofree tg__hit *hits = NULL;
    TG_ALLOCATE(points, area);
    TG_ALLOCATE(places, area);
    size_t count = 0;
    for (int64_t y = 0; y < grid->size[1]; y++) {
        const uint64_t *inside = tg__mask_row(job->inside, y, z),
                       *band = tg__mask_row(job->band, y, z);
        for (int64_t word = 0; word < job->band->row_words; word++)
            for (uint64_t bits = inside[word] | band[word]; bits; bits &= bits - 1) {
                int64_t x = word * 64 + __builtin_ctzll(bits);
                voxels[x + y * grid->size[0]] = inside[word] >> (x % 64) & 1 ? TG__FULL : 0;
                if (band[word] >> (x % 64) & 1) {
                    tg__store(points[count], tg__apply(&to_mm, tg__vec_of(x, y, z)));
                    places[count++] = x + y * grid->size[0];
                }
            }
    }
    TG_ALLOCATE(hits, count);
    TG_TRY(tg__search_closest(hits, job->search, points, NULL, count, INFINITY));
    for (size_t i = 0; i < count; i++) {
        tg__vec normal = tg__unit(tg__area_normal(tg__search_mesh(job->search), hits[i].triangle));
        tg__vec in_voxels = tg__apply_to_direction(&to_index, normal);
        for (int axis = 0; axis < 3; axis++)
            in_voxels.at[axis] *= grid->spacing_mm[axis] * grid->spacing_mm[axis];
        double depth =
            (voxels[places[i]] ? 1 : -1) * (double)fabsf(hits[i].distance) + job->offset_mm;
        double filled = 0.5 + depth / MAX(tg__length(in_voxels), 1e-12);
        voxels[places[i]] = (int16_t)lrint(TG__FULL * CLAMP(filled, 0, 1));
    }
    return TG_OK;
}

tg_status tg__occupancy(tg_volume **out, const tg_mesh *mesh, const tg_grid *grid, double offset_mm)
{
    *out = NULL;
    g_autoptr(tg__mask) inside = NULL, band = NULL, core = NULL;
    g_autoptr(tg__search) search = NULL;
    g_autoptr(tg_volume) occupancy = NULL;
    int reach = 1 + (int)ceil(fabs(offset_mm) / tg__finest_spacing_mm(grid));
    TG_TRY(tg__voxelise(&inside, mesh, grid));
    TG_TRY(tg__mask_copy(&band, inside));
    TG_TRY(tg__mask_copy(&core, inside));
    TG_TRY(tg__mask_dilate(band, offset_mm > 0 ? reach : 1, true));
    TG_TRY(tg__mask_erode(core, offset_mm < 0 ? reach : 1, true));
    tg__mask_combine(band, TG__AND_NOT, core);
    TG_TRY(tg__search_new(&search, mesh));
    TG_TRY(tg_volume_new(&occupancy, grid, TG_INT16));
    filling job = {search, inside, band, offset_mm, occupancy};
    TG_TRY(tg__parallel("simulating", grid->size[2], fill_slice, &job));
    *out = g_steal_pointer(&occupancy);
    return TG_OK;
}

typedef struct imaging {
    const tg__scanner *scanner;
    const tg_volume *occupancy;
    float *normals; /* NOISE_VALUES of them, with mean 0 and SD 1 */
    double grain_voxels[3], noise_gain;
} imaging;

static tg_status fill_noise(float *values, const tg__box *box, const void *payload)
{
    const imaging *job = payload;
    for (int64_t z = box->low[2]; z < box->high[2]; z++)
        for (int64_t y = box->low[1]; y < box->high[1]; y++) {
            tg__random random = tg__random_stream(job->scanner->seed,
                                                  tg__voxel_index(&job->occupancy->grid, 1, y, z));
            uint64_t bits = 0;
            for (int64_t x = 0; x < tg__box_width(box, 0); x++, bits /= NOISE_VALUES) {
                bits = x % 4 ? bits : tg__random_bits(&random);
                *values++ = job->normals[bits % NOISE_VALUES];
            }
        }
    return TG_OK;
}

/* The contrast slopes across the field and dips in its middle, as scatter and hardening make it. */
static tg_status fill_shaded(float *values, const tg__box *box, const void *payload)
{
    const imaging *job = payload;
    const tg_grid *grid = &job->occupancy->grid;
    tg__field occupancy = tg__volume_field(job->occupancy);
    TG_TRY(occupancy.fill(values, box, occupancy.payload));
    float contrast = (float)((job->scanner->material - job->scanner->background) / TG__FULL);
    float shading = (float)job->scanner->shading, step = 2.0F / (float)grid->size[0];
    for (int64_t z = box->low[2]; z < box->high[2]; z++)
        for (int64_t y = box->low[1]; y < box->high[1]; y++) {
            float v = 2 * (float)y / (float)grid->size[1] - 1;
            for (int32_t x = (int32_t)box->low[0]; x < box->high[0]; x++) {
                float u = (float)x * step - 1;
                *values++ *= contrast * (1 + shading * (v + (u * u + v * v) / 2 - 0.2F));
            }
        }
    return TG_OK;
}

static tg_status fill_image(float *values, const tg__box *box, const void *payload)
{
    const imaging *job = payload;
    const tg_grid *grid = &job->occupancy->grid;
    g_autofree float *noise = NULL;
    TG_ALLOCATE(noise, tg__box_voxels(box));
    TG_TRY(tg__smooth_box(values, &(tg__field){fill_shaded, job}, grid, box,
                          job->scanner->blur_voxels));
    TG_TRY(tg__smooth_box(noise, &(tg__field){fill_noise, job}, grid, box, job->grain_voxels));
    float background = (float)job->scanner->background, gain = (float)job->noise_gain;
    for (int64_t i = 0, count = tg__box_voxels(box); i < count; i++)
        values[i] += background + gain * noise[i];
    return TG_OK;
}

tg_status tg__simulate_scan(tg_volume **out, const tg_volume *occupancy, const tg__scanner *scanner)
{
    g_autofree float *normals = g_new(float, NOISE_VALUES);
    tg__random random = tg__random_stream(0, 0);
    double squares = 0;
    for (int i = 0; i < NOISE_VALUES; i += 2) {
        normals[i] = (float)tg__random_normal(&random);
        normals[i + 1] = -normals[i];
        squares += 2.0 * normals[i] * normals[i];
    }
    /* Smoothing white noise by sigma correlates neighbours by exp(-1 / (4 sigma^2)). */
    double grain = scanner->noise_correlation > LEAST_CORRELATION
                       ? sqrt(-0.25 / log(scanner->noise_correlation))
                       : 0;
    imaging job = {scanner, occupancy, normals, {grain, grain, grain}, 0};
    job.noise_gain =
        scanner->noise_sd /
        tg__smoothed_noise((tg__noise){sqrt(squares / NOISE_VALUES), 0}, job.grain_voxels);
    return tg__smooth_volume(out, &(tg__field){fill_image, &job}, &occupancy->grid, (double[3]){0},
                             scanner->type);
}
