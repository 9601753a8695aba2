#include "Jobs/Analyse/analysis.h"

#include "Jobs/Evaluate/room.h"

#include "Morphometry/distance.h"

/* The spaces of trabecular bone are up to some eight times as wide as its trabeculae, and the
 * envelope's ball must not pass through them. */
static const double ENVELOPE_THICKNESSES = 5;
/* The ball needs room around the bone, which costs memory. */
static const double MOST_ENVELOPE_VOXELS = 150;

/* `is_surface` gets, for each triangle of a volume's surface, whether it is no cap. */
static tg_status measure_size(tg_analysis *a, bool **is_surface)
{
    tg__analysed *f = &a->found;
    const tg_mesh *surface = a->surface;
    tg__points_bounds(&f->low, &f->high, surface->vertices, surface->vertex_count);
    f->area_mm2 = tg__mesh_area(surface);
    if (f->kind == TG__INPUT_MESH)
        return TG_OK;
    TG_ALLOCATE(*is_surface, surface->triangle_count);
    tg_transform to_index = tg__mm_to_index(&f->grid);
#pragma omp parallel for
    for (size_t t = 0; t < surface->triangle_count; t++)
        (*is_surface)[t] = !tg__is_cap(surface, t, &f->grid, &to_index);
    for (size_t t = 0; t < surface->triangle_count; t++)
        if (!(*is_surface)[t])
            f->cut_area_mm2 += tg__length(tg__area_normal(surface, t));
    f->area_mm2 -= f->cut_area_mm2;
    return TG_OK;
}

static tg_status inspect_surface(tg_analysis *a, const tg__search *search)
{
    tg__analysed *f = &a->found;
    bool is_mesh = f->kind == TG__INPUT_MESH;
    g_autofree bool *is_surface = NULL, *on_border = NULL;
    g_auto(tg__shells) shells = {0};
    TG_TRY(measure_size(a, &is_surface));
    if (is_mesh)
        TG_TRY(tg__mesh_border(&on_border, a->surface));
    TG_TRY(tg__shells_measure(&shells, a->surface, on_border));
    f->bodies = tg__list_bodies(&shells);
    f->has_walls = is_mesh || !isnan(f->min_wall_mm);
    if (!f->has_walls)
        return TG_OK;
    if (is_mesh)
        TG_TRY(tg__check_printing(&f->printing, a->drawn, a->surface, &shells));
    if (f->cut_area_mm2 == 0)
        return tg__find_thin_walls(&f->walls, search, f->min_wall_mm);
    g_autoptr(tg_mesh) uncapped = NULL;
    g_autoptr(tg__search) of_uncapped = NULL;
    TG_TRY(tg__mesh_subset(&uncapped, NULL, a->surface, is_surface));
    TG_TRY(tg__search_new(&of_uncapped, uncapped));
    return tg__find_thin_walls(&f->walls, of_uncapped, f->min_wall_mm);
}

static tg_status mask_of_box(tg__mask **out, const tg_grid *grid, const double corners[2][3])
{
    TG_TRY(tg__mask_new(out, grid));
    tg_transform to_mm = tg__index_to_mm(grid);
#pragma omp parallel for
    for (int64_t z = 0; z < grid->size[2]; z++)
        for (int64_t y = 0; y < grid->size[1]; y++)
            for (int64_t x = 0; x < grid->size[0]; x++) {
                tg__vec at = tg__apply(&to_mm, tg__vec_of(x, y, z));
                bool is_within = true;
                for (int axis = 0; axis < 3; axis++)
                    is_within &=
                        (at.at[axis] - corners[0][axis]) * (at.at[axis] - corners[1][axis]) <= 0;
                tg__mask_row(*out, y, z)[x / 64] |= (uint64_t)is_within << (x % 64);
            }
    return TG_OK;
}

static tg_status find_region(tg_analysis *a, const tg_analyse_options *o)
{
    tg__analysed *f = &a->found;
    if (o->bone_region == TG_BONE_REGION_BOX) {
        TG_TRY(mask_of_box(&a->region, &f->grid, o->bone_box_mm));
    } else if (o->bone_region == TG_BONE_REGION_MASK) {
        g_autoptr(tg__mask) given = NULL;
        TG_TRY(tg__mask_from_labels(&given, o->bone_mask, 0));
        TG_TRY(tg__mask_resample(&a->region, given, &f->grid));
    } else if (o->bone_region == TG_BONE_REGION_ENVELOPE) {
        double most_mm = MOST_ENVELOPE_VOXELS * tg__finest_spacing_mm(&f->grid);
        if (o->envelope_mm > most_mm)
            return tg__fail(TG_ERROR_ARGUMENT, "--envelope takes up to %g voxels, which is %g mm",
                            MOST_ENVELOPE_VOXELS, most_mm);
        f->envelope_mm = o->envelope_mm > 0
                             ? o->envelope_mm
                             : fmin(ENVELOPE_THICKNESSES * f->thickness.mean_mm, most_mm);
        TG_TRY(tg__mask_envelope(&a->region, a->mask, f->envelope_mm));
    }
    if (a->scanned && !a->region)
        return tg__mask_copy(&a->region, a->scanned);
    if (a->scanned)
        tg__mask_combine(a->region, TG__AND, a->scanned);
    return TG_OK;
}

static tg_status measure_thickness(tg_analysis *a, const tg__search *search,
                                   const tg_analyse_options *o)
{
    tg__analysed *f = &a->found;
    /* The spaces between trabeculae may reach anywhere. */
    tg__box bounds = tg__mask_bounds(a->mask, 0, f->grid.size[2]);
    a->box = o->bone || !tg__box_voxels(&bounds) ? tg__grid_box(&f->grid)
                                                 : tg__box_grown(bounds, 1, &f->grid);
    g_autoptr(tg__mask) cropped = NULL;
    TG_TRY(tg__mask_crop(&cropped, a->mask, &a->box));
    TG_TRY(tg__local_thickness(&a->thickness, cropped, NULL, search));
    TG_TRY(tg__summarise_thickness(&f->thickness, a->thickness, NULL));
    if (!o->bone)
        return TG_OK;
    f->has_bone = true;
    f->bone_region = o->bone_region;
    TG_TRY(find_region(a, o));
    return tg__measure_bone(&f->bone, a->saves_volumes ? &a->separation : NULL, a->mask, a->region,
                            a->thickness, search);
}

tg_status tg__analysis_run(tg_analysis *a, const tg_analyse_options *options)
{
    tg__analysed *f = &a->found;
    if (options->bone && !a->volume)
        return tg__fail(TG_ERROR_ARGUMENT, "--bone needs a scan or a mask, not a mesh");
    if (a->volume)
        TG_TRY(
            tg__check_room((tg__job_size){.voxels = (double)tg__grid_voxels(&a->volume->grid)}, 0));
    a->saves_volumes = options->save_volumes;
    f->title = g_strdup(options->title);
    f->back_link = g_strdup(options->back_link);
    f->min_wall_mm = options->min_wall_mm;
    f->thickness = (tg__thickness_summary){NAN, NAN, NAN, NAN, {0}};
    TG_TRY(tg__find_material(a, options));
    g_autoptr(tg__search) search = NULL;
    TG_TRY(tg__search_new(&search, a->surface));
    TG_TRY(inspect_surface(a, search));
    return a->mask ? measure_thickness(a, search, options) : TG_OK;
}

tg_status tg_analyse(tg_analysis **out, const tg_input *input, const tg_analyse_options *given)
{
    *out = NULL;
    tg_analyse_options options;
    tg_segment_options segment;
    TG_TRY(tg__analyse_options(&options, &segment, given));
    if (!input->volume == !input->mesh)
        return tg__fail(TG_ERROR_ARGUMENT, "give either a volume or a mesh");
    g_autoptr(tg_analysis) a = g_new0(tg_analysis, 1);
    a->volume = input->volume;
    if (input->mesh)
        TG_TRY(tg_mesh_copy(&a->drawn, input->mesh));
    TG_TRY(tg__analysis_run(a, &options));
    *out = g_steal_pointer(&a);
    return TG_OK;
}

void tg_analysis_free(tg_analysis *a)
{
    if (!a)
        return;
    tg__analysed *f = &a->found;
    g_free(f->name);
    g_free(f->title);
    g_free(f->back_link);
    g_clear_pointer(&f->bodies, g_array_unref);
    tg__porosity_free(f->porosity);
    tg_mesh_free(f->walls.thin.mesh);
    tg__printing_clear(&f->printing);
    tg_volume_free(a->owned_volume);
    tg__mask_free(a->mask);
    tg__mask_free(a->scanned);
    tg__mask_free(a->region);
    tg_mesh_free(a->surface);
    tg_mesh_free(a->drawn);
    tg_volume_free(a->thickness);
    tg_volume_free(a->separation);
    g_free(a->file_hash);
    g_free(a);
}
