#include "Simulation/projected.h"

#include "Geometry/search.h"
#include "Simulation/solids.h"

enum {
    PLACE_TRIES = 20000
};
/* Of the part's diagonal: a crack's width across, and the length of a typical ray. */
static const double CRACK_SHARE = 0.5, TYPICAL_RAY = 0.2;
/* In voxels: a holder's thickness. */
static const double BED_VOXELS = 8;
/* The variance that a pixel's width, the filter and back-projection add to the detector's blur. */
static const double RECONSTRUCTION_VARIANCE = 1.0 / 3;

/* A random place at least `depth_mm` within the part. */
static tg_status place_within(tg__vec *out, const tg__search *part, double depth_mm,
                              tg__random *random)
{
    const tg_mesh *mesh = tg__search_mesh(part);
    tg__vec low, high;
    tg__points_bounds(&low, &high, mesh->vertices, mesh->vertex_count);
    for (int tries = 0; tries < PLACE_TRIES; tries++) {
        float point[3];
        tg__hit hit;
        for (int axis = 0; axis < 3; axis++)
            point[axis] =
                (float)(low.at[axis] + (high.at[axis] - low.at[axis]) * tg__random_uniform(random));
        TG_TRY(tg__search_closest(&hit, part, &point, NULL, 1, INFINITY));
        *out = tg__load(point);
        if (hit.distance < -depth_mm)
            return TG_OK;
    }
    return tg__fail(TG_ERROR_ARGUMENT,
                    "the part is too thin for its pores; give a smaller --pore-size");
}

static tg_status make_voids(tg_mesh **voids, const tg_mesh *part, double diagonal_mm,
                            const tg_phantom_options *options)
{
    g_autoptr(tg__search) search = NULL;
    tg__random random = tg__random_stream(options->seed, 1);
    tg__vec place;
    TG_TRY(tg__search_new(&search, part));
    for (int n = 0; n < options->pores; n++) {
        TG_TRY(place_within(&place, search, options->pore_mm, &random));
        TG_TRY(tg__add_ball(voids, place, options->pore_mm));
    }
    if (options->crack_mm == 0)
        return TG_OK;
    TG_TRY(place_within(&place, search, 0, &random));
    tg_transform turn = tg__random_rotation(&random);
    tg__vec across = tg__apply_to_direction(&turn, tg__vec_of(0, 0, options->crack_mm));
    return tg__add_rod(voids, place, tg__add(place, across), CRACK_SHARE * diagonal_mm);
}

tg_status tg__project_phantom(tg_volume **out, tg_mesh *part, const tg_transform *placing,
                              const tg_grid *grid, const tg_phantom_options *o)
{
    *out = NULL;
    g_autoptr(tg_mesh) mount = NULL, bed = NULL, inserts = NULL, voids = NULL;
    tg__vec low, high;
    if (o->offset_mm != 0)
        TG_TRY(tg__offset_faces(part, o->offset_mm));
    tg__points_bounds(&low, &high, part->vertices, part->vertex_count);
    double voxel_mm = grid->spacing_mm[0], diagonal_mm = tg__distance(low, high);
    tg__vec middle = tg__scale(tg__add(low, high), 0.5), below = tg__vec_of(0, 0, -diagonal_mm);
    if (o->foam)
        TG_TRY(tg__add_rod(&mount, middle, tg__add(middle, below),
                           0.8 * voxel_mm * (double)grid->size[0]));
    if (o->holder)
        TG_TRY(tg__add_rod(&bed, middle, tg__add(middle, below), BED_VOXELS * voxel_mm));
    if (o->inserts) {
        TG_TRY(tg_mesh_copy(&inserts, o->inserts));
        tg_mesh_transform(inserts, placing);
    }
    TG_TRY(make_voids(&voids, part, diagonal_mm, o));
    const tg__body all[] = {{mount, TG_SUBSTANCE_FOAM},
                            {bed, o->material},
                            {part, o->material},
                            {inserts, o->insert_material},
                            {voids, TG_SUBSTANCE_AIR}};
    tg__body bodies[G_N_ELEMENTS(all)];
    int count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        if (all[i].mesh)
            bodies[count++] = all[i];

    /* An operator goes half way to the tube that the inserts alone would need. */
    tg__tube own = tg__tube_for(o->material),
             hardest =
                 tg__tube_for(o->inserts ? MAX(o->material, o->insert_material) : o->material);
    tg__cone_beam scanner = {
        {o->kilovolts > 0 ? o->kilovolts : (own.kilovolts + hardest.kilovolts) / 2,
         isnan(o->filter_mm) ? (own.filter_mm + hardest.filter_mm) / 2 : o->filter_mm},
        o->photons,
        o->rings,
        sqrt(fmax(o->blur_voxels * o->blur_voxels - RECONSTRUCTION_VARIANCE, 0)),
        o->cone_degrees / 2,
        o->seed};
    g_autoptr(tg_volume) attenuation = NULL;
    TG_TRY(tg__cone_beam_scan(&attenuation, bodies, count, grid, &scanner));
    tg__spectrum spectrum = tg__spectrum_of(scanner.tube);
    float lengths_mm[TG_SUBSTANCE_COUNT] = {0};
    lengths_mm[o->material] = (float)(TYPICAL_RAY * diagonal_mm);
    double gain = (TG__PART_HU - TG__AIR_HU) * lengths_mm[o->material] /
                  -log(fmax(tg__transmission(&spectrum, lengths_mm), 0.01));
    float *values = attenuation->voxels;
    for (int64_t i = 0; i < tg__grid_voxels(grid); i++)
        values[i] = (float)(TG__AIR_HU + gain * values[i]);
    TG_TRY(tg__volume_new_unset(out, grid, TG_INT16));
    tg__volume_store(*out, 0, tg__grid_voxels(grid), values);
    return TG_OK;
}
