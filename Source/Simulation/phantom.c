#include "tomogauge/phantom.h"

#include "Core/options.h"
#include "Simulation/projected.h"
#include "Simulation/scanner.h"

enum {
    MOST_PROJECTED_WIDTH = 768 /* the work grows as its fourth power: minutes */
};
static const double PADDING_HU = -3024;
/* Of the part's width: the least field that leaves it some air. */
static const double LEAST_FIELD = 1.08;
/* The field of the phantom paper's scanner: 512 x 512 x 427 voxels of 0.09 mm. */
static const double FIELD_MM = 46.08, HEIGHT_SHARE = 427.0 / 512;

static tg_status check_options(const tg_phantom_options *o)
{
    if (o->material == TG_SUBSTANCE_AIR || o->insert_material == TG_SUBSTANCE_NONE)
        return tg__fail(TG_ERROR_ARGUMENT, "--material cannot be air, nor --insert-material none");
    if (!o->material && (o->inserts || o->pores || o->crack_mm > 0 || o->foam || o->kilovolts > 0 ||
                         !isnan(o->filter_mm)))
        return tg__fail(
            TG_ERROR_ARGUMENT,
            "a tube, foam, inserts, pores and cracks need a projected scan; give --material");
    if (o->material && o->width > MOST_PROJECTED_WIDTH)
        return tg__fail(TG_ERROR_ARGUMENT, "with --material, --width takes up to %d",
                        MOST_PROJECTED_WIDTH);
    return TG_OK;
}

/* A scanner sees only the cylinder that it turns in. */
static tg_grid round_field_around(const tg_mesh *part, const tg_phantom_options *options)
{
    const int spare_slices = 16;
    tg__vec low, high;
    tg__points_bounds(&low, &high, part->vertices, part->vertex_count);
    tg__vec middle = tg__scale(tg__add(low, high), 0.5);
    double radius = 0;
    for (size_t v = 0; v < part->vertex_count; v++)
        radius =
            fmax(radius, hypot(part->vertices[v][0] - middle.x, part->vertices[v][1] - middle.y));
    radius = fmax(radius, (high.z - low.z) / 3) + fabs(options->offset_mm);
    double voxel_mm = options->voxel_mm > 0
                          ? options->voxel_mm
                          : 2 * radius * LEAST_FIELD / (options->width - spare_slices / 2.0);
    double slices = (high.z - low.z + 2 * fabs(options->offset_mm)) / voxel_mm + spare_slices;
    tg_grid grid = tg_grid_make(options->width, options->width,
                                (int64_t)fmin(slices, 2 * options->width), voxel_mm);
    for (int axis = 0; axis < 3; axis++)
        grid.origin_mm[axis] = middle.at[axis] - (double)(grid.size[axis] - 1) / 2 * voxel_mm;
    return grid;
}

static tg_grid field_around(const tg_mesh *part, const tg_phantom_options *options,
                            tg__random *random)
{
    tg__vec low, high;
    tg__points_bounds(&low, &high, part->vertices, part->vertex_count);
    tg__vec extent = tg__sub(high, low);
    double needed = LEAST_FIELD * MAX(MAX(extent.x, extent.y), extent.z / HEIGHT_SHARE);
    double field_mm = needed > FIELD_MM       ? 1.1 * needed
                      : needed < FIELD_MM / 2 ? 1.3 * needed
                                              : FIELD_MM;
    tg_grid grid =
        tg_grid_make(options->width, options->width, lround(options->width * HEIGHT_SHARE),
                     options->voxel_mm > 0 ? options->voxel_mm : field_mm / options->width);
    for (int axis = 0; axis < 3; axis++) {
        double from_centre = (double)grid.size[axis] / 2 - tg__random_uniform(random);
        grid.origin_mm[axis] =
            (low.at[axis] + high.at[axis]) / 2 - from_centre * grid.spacing_mm[axis];
    }
    return grid;
}

static void add_bed(tg_volume *occupancy, const tg_mesh *part)
{
    const tg_grid *grid = &occupancy->grid;
    tg__vec low, high;
    tg__points_bounds(&low, &high, part->vertices, part->vertex_count);
    int64_t top = (int64_t)((high.y - grid->origin_mm[1]) / grid->spacing_mm[1]);
    int16_t *voxels = occupancy->voxels, bed = TG__FULL * 0.9;
    for (int64_t z = 0; z < grid->size[2]; z++)
        for (int64_t y = MAX(top, 0); y < MIN(top + 3 + grid->size[1] / 50, grid->size[1]); y++)
            for (int64_t i = tg__voxel_index(grid, 0, y, z), end = i + grid->size[0]; i < end; i++)
                voxels[i] = MAX(voxels[i], bed);
}

static void add_padding(tg_volume *scan)
{
    const int64_t *size = scan->grid.size;
    double radius = (double)(size[0] - 1) / 2;
    for (int64_t y = 0; y < size[1]; y++)
        for (int64_t x = 0; x < size[0]; x++)
            for (int64_t z = hypot((double)x - radius, (double)y - radius) > radius ? 0 : size[2];
                 z < size[2]; z++)
                ((int16_t *)scan->voxels)[tg__voxel_index(&scan->grid, x, y, z)] =
                    (int16_t)PADDING_HU;
}

static tg_status blur_part(tg_volume **out, const tg_mesh *part, const tg_phantom_options *options,
                           tg__random *random)
{
    tg_grid grid = field_around(part, options, random);
    g_autoptr(tg_volume) occupancy = NULL;
    TG_TRY(tg__occupancy(&occupancy, part, &grid, options->offset_mm));
    if (options->holder)
        add_bed(occupancy, part);
    double blur = options->blur_voxels;
    tg__scanner scanner = {TG__AIR_HU,        TG__PART_HU, {blur, blur, blur}, options->shading,
                           options->noise_hu, 0,           options->seed,      TG_INT16};
    return tg__simulate_scan(out, occupancy, &scanner);
}

tg_status tg_phantom_scan(tg_volume **out, tg_transform *reference_to_scan,
                          const tg_mesh *reference, const tg_phantom_options *options)
{
    *out = NULL;
    tg_phantom_options copy;
    TG_TRY(tg__options_copy(&copy, options, tg_phantom_option_table()));
    options = &copy;
    TG_TRY(check_options(options));
    tg_mesh_facts facts;
    TG_TRY(tg_mesh_describe(&facts, reference));
    if (!facts.closed)
        return tg__fail(
            TG_ERROR_INPUT,
            "the mesh is open (%zu border edges), so it has no inside to scan; close it first",
            facts.border_edges);

    tg__random random = tg__random_stream(options->seed, 0);
    tg__vec centre = tg__scale(
                tg__add(tg__load_doubles(facts.low_mm), tg__load_doubles(facts.high_mm)), 0.5),
            place;
    tg_transform centring = tg__translation(tg__scale(centre, -1)),
                 turn = tg__random_rotation(&random);
    for (int axis = 0; axis < 3; axis++)
        place.at[axis] = 100 * (tg__random_uniform(&random) - 0.5);
    *reference_to_scan =
        options->pose ? *options->pose : tg__then(tg__then(centring, turn), tg__translation(place));
    tg_transform printing =
        tg__then(tg__then(centring, tg__scaling(tg__scale(tg__vec_of(1, 1, 1), options->scale))),
                 tg__translation(centre));
    tg_transform placing = tg__then(printing, *reference_to_scan);
    g_autoptr(tg_mesh) part = NULL;
    TG_TRY(tg_mesh_copy(&part, reference));
    tg_mesh_transform(part, &placing);

    if (options->material) {
        tg_grid grid = round_field_around(part, options);
        TG_TRY(tg__project_phantom(out, part, &placing, &grid, options));
    } else {
        TG_TRY(blur_part(out, part, options, &random));
    }
    if (options->padding)
        add_padding(*out);
    return TG_OK;
}
