/* From a method's segmentation to a specimen, or to a nominal. */
#include "Jobs/Evaluate/ct.h"

#include "Geometry/denoise_faces.h"

/* A mask with this many times the faces that the scan's edges account for is noise, unless it has
 * so few that meshing it costs little. */
static const double NOISE_FACES = 12, ALWAYS_MESHED_FACES = 2e6;
/* How far a level that is estimated for the whole scan may lie off, as a share of the contrast. */
static const double LEVEL_DOUBT = 0.05;
/* The same for the refined method's local levels, in so far as averaging does not reduce it. */
static const double REFINED_LEVEL_DOUBT = 0.015;
/* 95% of a mask's surface lies within this many voxels of the surface that it was drawn from. */
static const double STAIRCASE_VOXELS = 0.4;
/* Of the largest body of a reference scan: smaller ones are specks. */
static const double LEAST_BODY_SHARE = 0.01;

tg_status tg__ct_segment(tg__ct_part *out, const tg__ct *ct, const tg__footprint *footprint,
                         tg_method method, double level_shift)
{
    *out = (tg__ct_part){0};
    TG_TRY(tg__segment(&out->segmented, tg__ct_subject(ct), method, level_shift,
                       footprint ? footprint->body : NULL));
    if (!footprint)
        return TG_OK;
    return tg__remove_foreign(&out->foreign, &out->touched, out->segmented->mask, footprint,
                              ct->scan);
}

void tg__ct_part_clear(tg__ct_part *part)
{
    tg__segmented_free(part->segmented);
    tg__mask_free(part->foreign);
    tg__mask_free(part->touched);
    *part = (tg__ct_part){0};
}

static bool is_refined_on_grey(const tg__ct *ct, const tg__ct_part *part)
{
    return part->segmented->deblurred && !ct->binary && !ct->options->binary_surface;
}

tg_status tg__ct_specimen(tg__specimen **out, const tg__ct *ct, const tg__ct_part *part,
                          tg_smoothing smoothing, int iterations)
{
    *out = NULL;
    const tg_grid *grid = ct->scan->grid;
    double expected_faces = tg__cloud_area(ct->edges->cloud) / pow(tg__finest_spacing_mm(grid), 2);
    if ((double)tg__mask_count_faces(part->segmented->mask) >
        MAX(NOISE_FACES * expected_faces, ALWAYS_MESHED_FACES))
        return TG_OK;
    g_autoptr(tg_mesh) mesh = NULL;
    TG_TRY(tg__segmented_surface(&mesh, part->segmented));
    if (!mesh->triangle_count)
        return TG_OK;
    if (is_refined_on_grey(ct, part))
        TG_TRY(tg__denoise_faces(mesh));
    TG_TRY(tg_mesh_smooth(mesh, smoothing, iterations));
    TG_TRY(tg__progress("measuring", 0));
    TG_TRY(tg__specimen_new(out, g_steal_pointer(&mesh), tg__voxel_size_mm(grid)));
    (*out)->view = tg__view_of(grid, ct->scan->rim, part->touched);
    (*out)->least_patch_mm2 = pow(tg__edge_width_mm(tg__ct_subject(ct)), 2);
    (*out)->is_deblurred = part->segmented->deblurred;
    (*out)->blur_mm = tg__surface_blur_mm(part->segmented);
    return TG_OK;
}

static void find_usual_errors(double *noise_mm, double *level_mm, const tg__ct *ct,
                              const tg__segmented *segmented, bool level_is_given)
{
    double per_contrast_mm;
    tg__surface_sensitivity(noise_mm, &per_contrast_mm, segmented);
    *noise_mm *= 2;
    *level_mm = ct->binary       ? STAIRCASE_VOXELS * tg__voxel_size_mm(ct->scan->grid)
                : level_is_given ? 0
                                 : LEVEL_DOUBT * per_contrast_mm;
}

tg_status tg__ct_add_uncertainty(tg__specimen *s, const tg__ct *ct, const tg__ct_part *part,
                                 bool level_is_given)
{
    const tg_mesh *mesh = s->surface->mesh;
    const tg_volume *volume = ct->volume;
    find_usual_errors(&s->noise_mm, &s->level_mm, ct, part->segmented, level_is_given);
    TG_ALLOCATE(s->uncertainty_mm, mesh->vertex_count);
    float usual = (float)hypot(s->noise_mm, s->level_mm);
    for (size_t v = 0; v < mesh->vertex_count; v++)
        s->uncertainty_mm[v] = usual;
    if (is_refined_on_grey(ct, part)) {
        tg__refined_uncertainty(s->uncertainty_mm, mesh, part->segmented, ct->scan);
        s->level_mm *= REFINED_LEVEL_DOUBT / LEVEL_DOUBT;
    }
    for (size_t v = 0; volume->slice_is_interpolated && v < mesh->vertex_count; v++) {
        int64_t voxel[3];
        if (tg__nearest_voxel(voxel, &volume->grid,
                              tg__apply(&s->view.to_index, tg__load(mesh->vertices[v])).at) &&
            volume->slice_is_interpolated[voxel[2]])
            s->uncertainty_mm[v] = NAN;
    }
    return TG_OK;
}

/* The largest body, and the others that are no specks and, unlike a holder, end within the field.
 */
static tg_status keep_object(tg__mask *mask, const tg__scan *scan)
{
    g_autoptr(tg__bodies) bodies = NULL;
    TG_TRY(tg__bodies_find(&bodies, mask));
    tg__bodies_choose_at_border(bodies);
    if (scan->rim)
        tg__bodies_choose_meeting(bodies, scan->rim);
    int64_t largest = 0;
    for (size_t b = 0; b < bodies->count; b++)
        largest = MAX(largest, bodies->voxels[b]);
    for (size_t b = 0; b < bodies->count; b++)
        bodies->chosen[b] =
            bodies->voxels[b] == largest ||
            (!bodies->chosen[b] && (double)bodies->voxels[b] >= LEAST_BODY_SHARE * (double)largest);
    tg__bodies_paint(mask, bodies);
    return TG_OK;
}

tg_status tg__nominal_of_volume(tg__nominal **out, const tg_volume *volume, tg_method method,
                                const tg_segment_options *given)
{
    *out = NULL;
    /* Places are in the measured scan's frame, and levels in its grey values. */
    tg_segment_options options = *given;
    options.seed_count = 0;
    options.has_region = false;
    if (tg__holds_labels(volume)) {
        tg_segment_options_init(&options);
        method = TG_METHOD_OTSU;
    }
    g_autoptr(tg__ct) ct = NULL;
    g_auto(tg__ct_part) part = {0};
    g_autoptr(tg_mesh) mesh = NULL;
    TG_TRY(tg__ct_new(&ct, volume, &options));
    ct->dark = options.dark;
    TG_TRY(tg__survey_first_edges(&ct->edges, ct->scan, &options, true));
    TG_TRY(tg__ct_correct(ct));
    TG_TRY(tg__ct_segment(&part, ct, NULL, method, 0));
    if (!ct->binary)
        TG_TRY(keep_object(part.segmented->mask, ct->scan));
    TG_TRY(tg__segmented_surface(&mesh, part.segmented));
    if (!mesh->triangle_count)
        return tg__fail_for_no_material(ct->scan, &options);

    g_autofree bool *is_surface = NULL;
    TG_ALLOCATE(is_surface, mesh->triangle_count);
    tg__view view = tg__view_of(&volume->grid, ct->scan->rim, NULL);
#pragma omp parallel for
    for (size_t t = 0; t < mesh->triangle_count; t++)
        is_surface[t] = tg__view_shows(&view, tg__corner(mesh, t, 0)) &&
                        tg__view_shows(&view, tg__corner(mesh, t, 1)) &&
                        tg__view_shows(&view, tg__corner(mesh, t, 2));
    TG_TRY(tg__nominal_new(out, g_steal_pointer(&mesh), is_surface));
    double noise_mm, level_mm;
    find_usual_errors(&noise_mm, &level_mm, ct, part.segmented, method == TG_METHOD_THRESHOLD);
    (*out)->uncertainty_mm = hypot(noise_mm, level_mm);
    (*out)->is_scanned = true;
    return TG_OK;
}
