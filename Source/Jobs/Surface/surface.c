#include "tomogauge/surface.h"

#include "Core/options.h"
#include "Geometry/repair.h"
#include "Geometry/search.h"
#include "Geometry/volume.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg_segmentation, tg_segmentation_free)

/* A count within this share of the one asked for is "about" it. */
static const double COUNT_TOLERANCE = 0.02;

#define FIELD(field) TG__FIELD(tg_surface_options, field)

static const tg__option_row ROWS[] = {
    {"method", "NAME", "refined (default), otsu, gmm, region-growing or threshold", FIELD(method)},
    {"label", "N", "The input is labels: mesh this one, or with 0 all", FIELD(label),
     .most = INFINITY},
    {"triangles", "N", "Decimate to about N triangles", FIELD(triangles), .least = 4,
     .most = INFINITY},
    {"smooth", "N", "Smooth the surface N times, keeping its volume; try 20",
     FIELD(smoothing_iterations)},
    {"laplacian", NULL, "Smooth by the plain Laplacian, which shrinks", FIELD(laplacian)},
    {FIELD(segment), .nested = tg_segment_option_table},
    {FIELD(read), .nested = tg_read_option_table},
    {0}};

const tg_option_table *tg_surface_option_table(void)
{
    static const tg_surface_options DEFAULTS = {TG_SURFACE_OPTIONS_VERSION, .label = -1};
    static const tg_option_table TABLE = {
        "tg_surface_options", &DEFAULTS, {sizeof DEFAULTS}, .rows = ROWS};
    return &TABLE;
}

static tg_status check_options(tg_surface_options *out, tg_method *method,
                               const tg_surface_options *given)
{
    TG_TRY(tg__options_copy(out, given, tg_surface_option_table()));
    if (out->laplacian && !out->smoothing_iterations)
        return tg__fail(TG_ERROR_ARGUMENT, "--laplacian needs --smooth");
    TG_TRY(tg__check_smoothing(out->smoothing_iterations));
    return tg_method_choose(method, out->method, out->segment);
}

static tg_status surface_of_volume(tg_mesh **out, const tg_volume *volume, tg_method method,
                                   const tg_surface_options *o)
{
    if (o->label >= 0)
        return tg_labels_surface(out, volume, o->label);
    g_autoptr(tg_segmentation) segmentation = NULL;
    TG_TRY(tg_segment(&segmentation, volume, method, o->segment));
    return tg_segmentation_surface(out, segmentation);
}

static tg_status measure_change(tg_surface_change *out, const tg_mesh *before, const tg_mesh *after)
{
    const tg_mesh *meshes[] = {before, after};
    double sum = 0, area = 0;
    out->greatest_mm = 0;
    for (int from = 0; from < 2; from++) {
        const tg_mesh *mesh = meshes[from];
        g_autoptr(tg__search) other = NULL;
        g_autofree tg__hit *hits = NULL;
        g_autofree float *areas = NULL;
        TG_ALLOCATE(hits, mesh->vertex_count);
        TG_ALLOCATE(areas, mesh->vertex_count);
        TG_TRY(tg__search_new(&other, meshes[1 - from]));
        TG_TRY(tg__search_closest(hits, other, mesh->vertices, NULL, mesh->vertex_count, INFINITY));
        tg__vertex_measures(areas, NULL, mesh);
        for (size_t v = 0; v < mesh->vertex_count; v++) {
            sum += areas[v] * fabsf(hits[v].distance);
            area += areas[v];
            out->greatest_mm = MAX(out->greatest_mm, areas[v] > 0 ? fabsf(hits[v].distance) : 0);
        }
    }
    out->mean_mm = sum / area;
    return TG_OK;
}

/* Takes over the mesh. */
static tg_status finish(tg_mesh **out, tg_surface_change *change, tg_mesh *taken,
                        const tg_surface_options *o)
{
    g_autoptr(tg_mesh) original = taken, smooth = NULL, fewer = NULL;
    if (o->smoothing_iterations) {
        TG_TRY(tg_mesh_copy(&smooth, original));
        TG_TRY(tg_mesh_smooth(
            smooth, o->laplacian ? TG_SMOOTHING_LAPLACIAN : TG_SMOOTHING_VOLUME_PRESERVING,
            o->smoothing_iterations));
    }
    if (o->triangles)
        TG_TRY(tg_mesh_decimate(&fewer, smooth ? smooth : original, o->triangles));
    if (fewer && (double)fewer->triangle_count > (1 + COUNT_TOLERANCE) * (double)o->triangles)
        tg__notice(
            "stopped at %zu triangles, not %zu: fewer would close its holes or make it cross "
            "itself. To go lower, first remove small holes and pieces (--close, "
            "--fill-holes, --largest)",
            fewer->triangle_count, (size_t)o->triangles);
    tg_mesh **result = fewer ? &fewer : smooth ? &smooth : &original;
    if (change)
        *change = (tg_surface_change){NAN, NAN};
    if (change && *result != original)
        TG_TRY(measure_change(change, original, *result));
    *out = g_steal_pointer(result);
    return TG_OK;
}

tg_status tg_surface_make(tg_mesh **out, tg_surface_change *change, const tg_input *input,
                          const tg_surface_options *options)
{
    *out = NULL;
    tg_surface_options o;
    tg_method method;
    TG_TRY(check_options(&o, &method, options));
    if (!input->volume == !input->mesh)
        return tg__fail(TG_ERROR_ARGUMENT, "give either a volume or a mesh");
    g_autoptr(tg_mesh) mesh = NULL;
    if (input->volume) {
        TG_TRY(surface_of_volume(&mesh, input->volume, method, &o));
    } else {
        TG_TRY(tg_mesh_copy(&mesh, input->mesh));
        TG_TRY(tg__mesh_repair(&mesh));
    }
    return finish(out, change, g_steal_pointer(&mesh), &o);
}

tg_status tg_surface_of_file(tg_mesh **out, tg_surface_change *change, const char *path,
                             const tg_surface_options *options)
{
    *out = NULL;
    tg_surface_options o;
    tg_method method;
    TG_TRY(check_options(&o, &method, options));
    g_autoptr(tg_mesh) mesh = NULL;
    if (tg_path_is_mesh(path)) {
        TG_TRY(tg_mesh_read(&mesh, path, o.read));
    } else {
        g_autoptr(tg_volume) volume = NULL;
        TG_TRY(tg_volume_read(&volume, path, o.read));
        tg_status status = surface_of_volume(&mesh, volume, method, &o);
        TG_TRY(status == TG_ERROR_INPUT ? tg__blame(status, path) : status);
    }
    return finish(out, change, g_steal_pointer(&mesh), &o);
}
