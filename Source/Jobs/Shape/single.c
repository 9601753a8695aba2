/* The work on one shape: reading it, and mapping it to the sphere. */
#include "Jobs/Shape/files.h"

#include "IO/input.h"
#include "Report/shape.h"

tg_status tg__shape_surface_read(tg__shape_source *out, const char *path,
                                 const tg_shape_options *options)
{
    TG_TRY(tg__shape_source_read(out, path, options));
    return tg__blame(tg__shape_source_to_surface(out, options->label), path);
}

tg_status tg__sphere_of_source(tg__shape *out, const tg__shape_source *source,
                               const tg_shape_options *options, bool even)
{
    TG_TRY(tg__shape_prepare(out, source, NULL));
    TG_TRY(tg__shape_map(out, source, even));
    return options->features == TG_SHAPE_CURVATURE ? tg__shape_add_curvature(out) : TG_OK;
}

char *tg__shape_file_name(const tg__shape *subject, const char *path)
{
    g_autofree char *base = g_path_get_basename(path);
    if (!subject->identifiers)
        return g_steal_pointer(&base);
    g_autoptr(json_t) quoted = json_pack("{so}", "scan", tg__json_text(base));
    tg__withhold_identifiers(quoted, subject->identifiers);
    return g_strdup(json_string_value(json_object_get(quoted, "scan")));
}

void tg__shape_notices(const tg__shape *subject, const char *path)
{
    g_autofree char *name = tg__shape_file_name(subject, path),
                    *text = tg__repairs_text(&subject->repairs);
    if (*text)
        tg__notice("%s: repaired %s; the surface moved %.2g mm at most, %.2g mm on average", name,
                   text, subject->repairs.largest_move_mm, subject->repairs.mean_move_mm);
    if (subject->refused_given_map)
        tg__notice("%s: its .par map is folded or no longer fits, so a new one was made", name);
}

static tg_status write_map(const tg__shape *subject, const char *staged)
{
    if (tg__has_extension(staged, ".pts"))
        return tg__paper_files_write(subject, staged);
    size_t count = subject->mesh->vertex_count;
    g_autoptr(tg_mesh) sphere = NULL;
    g_autofree float *angles = NULL;
    TG_TRY(tg_mesh_copy(&sphere, subject->mesh));
    TG_ALLOCATE(angles, 2 * count);
    for (size_t v = 0; v < count; v++) {
        tg__store(sphere->vertices[v], subject->sphere[v]);
        angles[v] = tg__sphere_angle(subject->sphere[v], false);
        angles[count + v] = tg__sphere_angle(subject->sphere[v], true);
    }
    if (!tg__has_extension(staged, ".vtp"))
        return tg__mesh_write(sphere, staged);
    tg__array arrays[] = {
        {.name = "phi_degrees", .values = angles},
        {.name = "theta_degrees", .values = angles + count},
        {"sphere", subject->sphere, .components = 3, .is_double = true},
        {"features", subject->features, .components = (int)subject->feature_count}};
    return tg__vtp_write(subject->mesh, arrays, subject->features ? 4 : 3, staged);
}

tg_status tg_shape_parameterize(tg_shape_map_summary *summary, const char *input, const char *path,
                                const tg_shape_options *given)
{
    tg_shape_options options;
    g_auto(tg__shape) subject = {0};
    g_autoptr(tg__output) output = NULL;
    const char *staged;
    TG_TRY(tg__shape_options(&options, given));
    if (!tg__has_extension(path, ".pts") && !tg_path_is_mesh(path))
        return tg__fail(TG_ERROR_ARGUMENT, "%s: name a .vtp, a .pts or another mesh file", path);
    TG_TRY(tg__output_file(&output, &staged, path));
    g_auto(tg__shape_source) source = {0};
    TG_TRY(tg__shape_surface_read(&source, input, &options));
    g_clear_pointer(&source.sphere, g_free);
    TG_TRY(tg__blame(tg__sphere_of_source(&subject, &source, &options, !options.conformal), input));
    tg__shape_notices(&subject, input);
    TG_TRY(tg__blame(write_map(&subject, staged), path));
    if (summary)
        *summary = (tg_shape_map_summary){subject.mesh->vertex_count, subject.distortion.angle,
                                          subject.distortion.area};
    return tg__output_commit(output);
}
