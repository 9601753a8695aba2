#include "Jobs/Evaluate/pair.h"

#include "Geometry/point_surface.h"
#include "Geometry/repair.h"
#include "IO/Meshes/mesh_step.h"
#include "IO/files.h"

enum {
    MESH_POINTS = 60000 /* that a pose is fitted to: as many as a scan's edges give */
};
/* An open surface with less than this share of itself on the nominal may be inside out. */
static const double CERTAIN_OVERLAP = 0.8;

tg_status tg__input_read(tg__input *out, const char *path, const tg_read_options *given,
                         bool is_reference)
{
    *out = (tg__input){0};
    tg_read_options options = *given;
    if (is_reference && tg__path_is_step(path))
        return tg__step_read(&out->mesh, &out->faces, path);
    if (tg_path_is_mesh(path) || tg__path_is_point_cloud(path)) {
        options.mesh_unit_mm = is_reference ? options.mesh_unit_mm : 0;
        return tg__surface_scan_read(&out->mesh, path, &options);
    }
    options.series = is_reference ? 0 : options.series;
    for (int axis = 0; is_reference && axis < 3; axis++)
        options.flip[axis] = false;
    TG_TRY(tg_volume_read(&out->owned_volume, path, &options));
    out->volume = out->owned_volume;
    return TG_OK;
}

tg_status tg__input_copy(tg__input *out, const tg_input *given)
{
    *out = (tg__input){.volume = given->volume};
    if (!given->volume == !given->mesh)
        return tg__fail(TG_ERROR_ARGUMENT, "an input is either a volume or a mesh; set just one");
    if (given->volume)
        return TG_OK;
    TG_TRY(tg_mesh_copy(&out->mesh, given->mesh));
    return out->mesh->triangle_count ? tg__mesh_repair(&out->mesh) : tg__mesh_check(out->mesh);
}

void tg__input_clear(tg__input *input)
{
    tg_volume_free(input->owned_volume);
    tg_mesh_free(input->mesh);
    tg__faces_free(input->faces);
    *input = (tg__input){0};
}

tg_status tg__nominal_of_input(tg__nominal **out, tg__input *reference,
                               const tg_evaluate_options *options)
{
    TG_TRY(tg__progress("preparing", 0));
    if (reference->volume) {
        TG_TRY(
            tg__nominal_of_volume(out, reference->volume, options->methods[0], options->segment));
        (*out)->is_of_voxels = true;
        return TG_OK;
    }
    if (!reference->mesh->triangle_count)
        return tg__fail(TG_ERROR_INPUT,
                        "the reference has no triangles; points can only be the measured side, so "
                        "give a mesh, a mask or a scan");
    TG_TRY(tg__nominal_new(out, g_steal_pointer(&reference->mesh), NULL));
    (*out)->faces = g_steal_pointer(&reference->faces);
    return TG_OK;
}

tg_status tg__place_in_scan(tg__placed **placed, tg__footprint *footprint, const tg__ct *ct,
                            const tg__nominal *nominal, const tg__pose *pose)
{
    tg_transform to_scan = tg__inverse(pose->to_reference);
    tg__source source = tg__ct_source(ct);
    TG_TRY(tg__nominal_place(placed, nominal, &to_scan, tg__cloud_area(source.cloud),
                             source.voxel_mm));
    return tg__footprint_find(footprint, (*placed)->solid, (*placed)->surface->samples, ct->scan,
                              pose->offset_mm + 2 * pose->spread_mm);
}

typedef struct voxel_pair {
    const tg__ct *ct;
    const tg__nominal *nominal;
    tg_method method;
} voxel_pair;

/* The phantom paper's way: landmarks from the voxels of the first method and of the reference. */
static tg_status align_by_voxels(tg__placement *placement, const void *payload)
{
    const voxel_pair *pair = payload;
    g_autoptr(tg__placed) placed = NULL;
    g_auto(tg__footprint) footprint = {0};
    g_auto(tg__ct_part) part = {0};
    g_autofree float(*of_reference)[3] = NULL, (*of_part)[3] = NULL;
    if (!pair->nominal->solid)
        return tg__fail(TG_ERROR_INPUT,
                        "--align pca needs a closed reference; close it, or use --align auto");
    TG_TRY(tg__place_in_scan(&placed, &footprint, pair->ct, pair->nominal, &placement->pose));
    TG_TRY(tg__ct_segment(&part, pair->ct, &footprint, pair->method, 0));
    TG_TRY(tg__mask_centres(&of_reference, footprint.inside));
    TG_TRY(tg__mask_centres(&of_part, part.segmented->mask));
    return tg__align_by_axes(placement, of_reference, tg__mask_count(footprint.inside), of_part,
                             tg__mask_count(part.segmented->mask));
}

static tg_status finish(tg__located *out, tg__placement *placement, const tg__nominal *nominal,
                        tg__source source, const tg_align_options *options, tg__axis_fit by_axes)
{
    TG_TRY(tg__finish_alignment(&out->alignment, placement, nominal->target, source, options,
                                by_axes));
    out->pose = placement->pose;
    out->fit = placement->fit;
    out->area_mm2 = tg__cloud_area(source.cloud);
    return TG_OK;
}

/* Sets `is_inverted`, unless that is NULL, if the mesh fits better the other way out. */
static tg_status align_mesh(tg__located *out, bool *is_inverted, const tg_mesh *mesh,
                            const tg__nominal *nominal, const tg_align_options *options)
{
    g_autoptr(tg__cloud) cloud = NULL;
    TG_TRY(tg__cloud_of_mesh(&cloud, mesh, MESH_POINTS));
    if (!cloud->count)
        return tg__fail(TG_ERROR_INPUT, "the measured surface has no area; export it again");
    /* A mesh has no voxels; half the spacing of its samples stands in for their size. */
    tg__source source = {cloud, sqrtf(cloud->areas[0]) / 2};
    tg__placement placement, inverted;
    TG_TRY(tg__place(&placement, nominal->target, source, options));
    double most_fit = fmin(tg__cloud_area(cloud) / nominal->area_mm2, 1);
    if (is_inverted && placement.fit < CERTAIN_OVERLAP * most_fit) {
        tg__cloud_turn_inside_out(cloud);
        TG_TRY(tg__place(&inverted, nominal->target, source, options));
        *is_inverted = inverted.fit > placement.fit;
        if (*is_inverted)
            placement = inverted;
        else
            tg__cloud_turn_inside_out(cloud);
    }
    return finish(out, &placement, nominal, source, options, (tg__axis_fit){0});
}

tg_status tg__locate_mesh(tg__located *out, const tg_mesh *mesh, const tg__nominal *nominal,
                          const tg_align_options *options)
{
    *out = (tg__located){0};
    return align_mesh(out, NULL, mesh, nominal, options);
}

static tg_status locate_in_surface(tg__located *out, tg__input *measured, tg__nominal *nominal,
                                   const tg_align_options *options)
{
    g_autofree bool *on_border = NULL;
    if (measured->mesh->triangle_count) {
        out->mesh = g_steal_pointer(&measured->mesh);
        TG_TRY(tg__mesh_border(&on_border, out->mesh));
    } else {
        TG_TRY(tg__surface_of_points(&out->mesh, &out->border_of_points, measured->mesh->vertices,
                                     measured->mesh->vertex_count));
    }
    bool is_open = on_border || out->border_of_points, is_inverted = false;
    TG_TRY(align_mesh(out, is_open || !nominal->solid ? &is_inverted : NULL, out->mesh, nominal,
                      options));
    if (is_inverted && is_open)
        tg__mesh_flip(out->mesh);
    return is_inverted && !is_open ? tg__nominal_flip(nominal) : TG_OK;
}

tg_status tg__locate(tg__located *out, tg__input *measured, tg__nominal *nominal,
                     const tg_evaluate_options *options)
{
    *out = (tg__located){0};
    if (measured->mesh)
        return locate_in_surface(out, measured, nominal, options->align);
    tg__placement placement;
    TG_TRY(tg__ct_new(&out->ct, measured->volume, options->segment));
    TG_TRY(tg__ct_find_material(out->ct, &placement, nominal, options->align));
    voxel_pair pair = {out->ct, nominal, options->methods[0]};
    return finish(out, &placement, nominal, tg__ct_source(out->ct), options->align,
                  (tg__axis_fit){align_by_voxels, &pair});
}

void tg__located_clear(tg__located *located)
{
    tg__ct_free(located->ct);
    tg_mesh_free(located->mesh);
    g_free(located->border_of_points);
    *located = (tg__located){0};
}
