/* A tube of cortex around spongy bone, with a porous plug driven in from one side. Plug and bone
 * have the same grey value; only the size of their pores differs. */
#include "tomogauge/implant.h"

#include "Core/options.h"
#include "Simulation/scanner.h"

enum label {
    BACKGROUND,
    BONE,
    IMPLANT
};

/* The first three are in voxels, the rest in widths of the field. */
static const double TRABECULA = 9, PORE = 2.6, BLUR = 0.7;
static const double OUTER = 0.42, INNER = 0.35, PLUG_RADIUS = 0.15, PLUG_END = 0.08, LOST = 0.015;
static const double CONTRAST = 1150;

typedef struct specimen {
    const tg_implant_options *options;
    bool later;
    tg_transform to_bone; /* from voxel indices, to voxels from the bone's centre */
    tg_volume *labels, *solid;
} specimen;

void tg_implant_options_init(tg_implant_options *options)
{
    *options = (tg_implant_options){TG_IMPLANT_OPTIONS_VERSION, .seed = 1, .width = 256,
                                    .voxel_mm = 0.03, .noise_sd = 60};
}

/* Smooth noise about 0, with blobs about `size` across, along axes that are not the grid's. */
static double blobs(tg__vec p, double size, uint64_t seed)
{
    tg__vec q = tg__scale(
        tg__vec_of(2 * p.x + 2 * p.y - p.z, 2 * p.y + 2 * p.z - p.x, 2 * p.z + 2 * p.x - p.y),
        1 / (3 * size));
    double weights[3], sum = 0;
    uint64_t cell = 0;
    for (int axis = 0; axis < 3; axis++) {
        double whole = floor(q.at[axis]), part = q.at[axis] - whole;
        weights[axis] = part * part * (3 - 2 * part);
        cell |= (uint64_t)(whole + (1 << 15)) << 16 * axis;
    }
    for (uint64_t corner = 0; corner < 8; corner++) {
        tg__random random = {(cell + (corner & 1) + ((corner & 2) << 15) + ((corner & 4) << 30)) ^
                             seed << 48};
        double value = tg__random_uniform(&random) - 0.5;
        for (int axis = 0; axis < 3; axis++)
            value *= corner >> axis & 1 ? weights[axis] : 1 - weights[axis];
        sum += value;
    }
    return sum;
}

static enum label tissue_at(bool *solid, const specimen *s, tg__vec p)
{
    uint64_t seed = 4 * s->options->seed;
    double width = s->options->width, radius = hypot(p.x, 1.1 * p.y) / width;
    *solid = false;
    if (radius > OUTER)
        return BACKGROUND;
    double depth = fmin(PLUG_RADIUS - hypot(p.y, p.z) / width, PLUG_END - p.x / width);
    if (depth > 0 && depth > s->later * LOST * (1 + 3 * blobs(p, width / 10, seed + 2))) {
        *solid = blobs(p, PORE, seed + 1) > -0.06;
        return IMPLANT;
    }
    *solid = radius > INNER || blobs(p, TRABECULA, seed) > (depth > 0 ? -0.1 : 0.03);
    return *solid ? BONE : BACKGROUND;
}

static tg_status grow_slice(size_t z, void *payload)
{
    const specimen *s = payload;
    const tg_grid *grid = &s->labels->grid;
    for (int64_t y = 0; y < grid->size[1]; y++)
        for (int64_t x = 0; x < grid->size[0]; x++) {
            bool solid;
            int64_t at = tg__voxel_index(grid, x, y, (int64_t)z);
            tg__vec p = tg__apply(&s->to_bone, tg__vec_of((double)x, (double)y, (double)z));
            ((uint8_t *)s->labels->voxels)[at] = tissue_at(&solid, s, p);
            ((int16_t *)s->solid->voxels)[at] = solid ? TG__FULL : 0;
        }
    return TG_OK;
}

tg_status tg_implant_scan(tg_volume **scan, tg_volume **labels, bool later,
                          const tg_implant_options *given)
{
    *scan = *labels = NULL;
    TG__TAKE_OPTIONS(tg_implant_options, given);
    tg_implant_options o = *given;
    if (o.width < 48 || o.width > 1024 || !(o.voxel_mm >= 1e-6 && o.voxel_mm <= 100) ||
        !(o.noise_sd >= 0 && o.noise_sd <= 5000))
        return tg__fail(
            TG_ERROR_ARGUMENT,
            "an implant takes --width 48 to 1024, --voxel up to 100 mm and --noise 0 to 5000");
    int64_t more = later ? o.width / 24 : 0;
    tg_grid grid = tg_grid_make(o.width + more, o.width, o.width * 5 / 6 - more, o.voxel_mm);
    tg__vec middle =
        tg__scale(tg__vec_of((double)grid.size[0], (double)grid.size[1], (double)grid.size[2]),
                  later ? -0.48 : -0.5);
    g_autoptr(tg_volume) tissues = NULL, solid = NULL;
    TG_TRY(tg__volume_new_unset(&tissues, &grid, TG_UINT8));
    TG_TRY(tg__volume_new_unset(&solid, &grid, TG_INT16));
    tg_transform turn =
        tg__rotation(tg__scale(tg__vec_of(0.05, 0.1, 0.5), later), tg__vec_of(0, 0, 0));
    specimen s = {&o, later, tg__then(tg__translation(middle), turn), tissues, solid};
    TG_TRY(tg__parallel("simulating", grid.size[2], grow_slice, &s));
    double gain = later ? 1.2 : 1, background = later ? -850 : -1000;
    tg__scanner scanner = {.background = background,
                           .material = background + gain * CONTRAST,
                           .blur_voxels = {BLUR, BLUR, BLUR},
                           .noise_sd = gain * o.noise_sd,
                           .seed = 2 * o.seed + later,
                           .type = TG_INT16};
    TG_TRY(tg__simulate_scan(scan, solid, &scanner));
    *labels = g_steal_pointer(&tissues);
    return TG_OK;
}
