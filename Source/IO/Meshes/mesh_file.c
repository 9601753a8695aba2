#include "IO/Meshes/mesh_formats.h"
#include "IO/Meshes/mesh_step.h"
#include "IO/input.h"

#include <float.h>

typedef struct mesh_format {
    const char *extension;
    tg_status (*parse)(tg_mesh **out, tg__mesh_file *file);
    tg_status (*write)(const tg_mesh *mesh, const char *staged);
} mesh_format;

static const mesh_format FORMATS[] = {
    {".stl", tg__parse_stl, tg__write_stl},
    {".ply", tg__parse_ply, tg__write_ply},
    {".obj", tg__parse_obj, tg__write_obj},
    {".off", tg__parse_off, tg__write_off},
    {".vtk", tg__parse_with_vtk, tg__write_with_vtk},
    {".vtp", tg__parse_with_vtk, tg__write_with_vtk},
    {".msh", tg__parse_gmsh, tg__write_gmsh},
    {".3mf", tg__parse_3mf, tg__write_3mf},
    {".step", tg__parse_step, NULL},
    {".stp", tg__parse_step, NULL},
    {".byu", tg__parse_with_itk, NULL},
    {".gii", tg__parse_with_itk, NULL},
    {".fsa", tg__parse_with_itk, NULL},
    {".fsb", tg__parse_with_itk, NULL},
    {".pial", tg__parse_with_itk, NULL},
    {".white", tg__parse_with_itk, NULL},
    {".smoothwm", tg__parse_with_itk, NULL},
    {".surf", tg__parse_with_itk, NULL},
    {".xyz", tg__parse_point_rows, NULL},
    {".csv", tg__parse_point_rows, NULL},
    {".txt", tg__parse_point_rows, NULL},
    {".asc", tg__parse_point_rows, NULL},
    {".pts", tg__parse_point_rows, NULL},
};
#define EXTENSIONS ".stl, .ply, .obj, .off, .vtk, .vtp, .msh or .3mf"

enum {
    HEADER_BYTES = 512,        /* within which 3D Slicer names its coordinate system */
    PLY_HEADER_BYTES = 1 << 20 /* more than any list of comments and properties */
};

/* Floats may move a vertex by the larger of these. Neither is seen by the finest scan of a part. */
static const double ROUNDING_MM = 5e-4, ROUNDING_SHARE_OF_DIAGONAL = 2e-5;

static const mesh_format *format_of(const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(FORMATS); i++)
        if (tg__has_extension(path, FORMATS[i].extension))
            return &FORMATS[i];
    return NULL;
}

bool tg_path_is_mesh(const char *path)
{
    const mesh_format *format = format_of(path);
    return format && format->parse != tg__parse_point_rows;
}

bool tg__path_is_point_cloud(const char *path)
{
    const mesh_format *format = format_of(path);
    g_autoptr(GBytes) header = NULL;
    if (!format || format->parse != tg__parse_ply)
        return format && format->parse == tg__parse_point_rows;
    return tg__file_map_start(&header, path, PLY_HEADER_BYTES) == TG_OK &&
           tg__ply_is_point_cloud(header);
}

/* 3D Slicer says so in the header or a leading comment. */
static bool header_says_ras(GBytes *bytes)
{
    tg__text header = tg__text_of(bytes);
    header.end = header.at + MIN(header.end - header.at, HEADER_BYTES);
    return tg__text_find(&header, "SPACE=RAS");
}

/* Scanners that keep their grid of pixels write NaN where they saw nothing. */
static tg_status tidy_points(tg_mesh *cloud, const char *path)
{
    size_t kept = 0;
    for (size_t v = 0; v < cloud->vertex_count; v++) {
        const float *point = cloud->vertices[v];
        if (!isnan(point[0] + point[1] + point[2]) && kept++ != v)
            memcpy(cloud->vertices[kept - 1], point, sizeof *cloud->vertices);
    }
    if (kept == 0)
        return tg__fail(TG_ERROR_INPUT, "it has no points and no triangles; export it again");
    if (kept < cloud->vertex_count)
        tg__notice("%s: %zu points have no position, and were left out", path,
                   cloud->vertex_count - kept);
    cloud->vertex_count = kept;
    return tg__mesh_check(cloud);
}

/* Moves a mesh that is measured from `own_mm` so that it is measured from `origin_mm`. */
static tg_status move_origin(tg_mesh *mesh, tg__vec own_mm, tg__vec *origin_mm)
{
    bool is_free = isnan(origin_mm->x);
    if (is_free)
        *origin_mm = (tg__vec){0};
    tg__vec shift = tg__sub(own_mm, *origin_mm), low, high;
    if (tg__length(shift) == 0)
        return TG_OK;
    tg__points_bounds(&low, &high, mesh->vertices, mesh->vertex_count);
    double farthest = fmax(fabs(shift.x), fmax(fabs(shift.y), fabs(shift.z)));
    double rounding_mm = ldexp(FLT_EPSILON / 2, ilogb(farthest));
    if (rounding_mm <= fmax(ROUNDING_MM, ROUNDING_SHARE_OF_DIAGONAL * tg__distance(low, high))) {
        tg_transform move = tg__translation(shift);
        tg_mesh_transform(mesh, &move);
    } else if (is_free) {
        *origin_mm = own_mm;
    } else {
        return tg__fail(TG_ERROR_INPUT,
                        "it lies %.4g mm from the origin, where its vertices would be rounded by "
                        "%.2g mm; move it to the origin and export it again",
                        tg__length(shift), rounding_mm);
    }
    return TG_OK;
}

typedef enum reading {
    REPAIRED,
    REPAIRED_OR_POINTS,
    AS_DRAWN
} reading;

static tg_status read_surface(tg_mesh **out, tg__faces **faces, tg__vec *origin_mm,
                              const char *path, const tg_read_options *options, reading how)
{
    bool takes_points = how == REPAIRED_OR_POINTS;
    g_autoptr(GBytes) bytes = NULL;
    TG_TRY(tg__file_map(&bytes, path));
    const mesh_format *format = format_of(path);
    if (!(takes_points ? format != NULL : tg_path_is_mesh(path)))
        return tg__fail(TG_ERROR_INPUT, "this is not a mesh format; use .step, " EXTENSIONS);
    if (g_bytes_get_size(bytes) == 0)
        return tg__fail(TG_ERROR_INPUT, "the file is empty, with no triangles; copy it again");

    g_autoptr(tg_mesh) mesh = NULL;
    tg__mesh_file file = {path, bytes, 1, .is_ras = header_says_ras(bytes), .faces = faces};
    TG_TRY(format->parse(&mesh, &file));
    if (file.is_in_mm && options->mesh_unit_mm > 0)
        tg__notice("%s states its own unit, which was used", path);
    double unit =
        options->mesh_unit_mm > 0 && !file.is_in_mm ? options->mesh_unit_mm : file.unit_mm;
    double across = file.is_ras ? -unit : unit;
    tg_transform to_lps = tg__scaling(tg__vec_of(across, across, unit));
    if (unit != 1 || file.is_ras)
        tg_mesh_transform(mesh, &to_lps);
    /* An STL file or a 3MF model with no triangles is an empty mesh, and no cloud. */
    bool is_cloud = takes_points && mesh->triangle_count == 0 && mesh->vertex_count > 0;
    if (is_cloud)
        TG_TRY(tidy_points(mesh, path));
    else
        TG_TRY((file.is_repaired || how == AS_DRAWN) && mesh->triangle_count
                   ? tg__mesh_check(mesh)
                   : tg__mesh_repair(&mesh));
    TG_TRY(move_origin(mesh, tg__apply(&to_lps, file.origin), origin_mm));
    *out = g_steal_pointer(&mesh);
    return TG_OK;
}

tg_status tg__surface_read_about(tg_mesh **out, tg__vec *origin_mm, const char *path,
                                 const tg_read_options *given, bool takes_points)
{
    *out = NULL;
    tg_read_options options;
    TG_TRY(tg__read_options(&options, given));
    return tg__blame(read_surface(out, NULL, origin_mm, path, &options,
                                  takes_points ? REPAIRED_OR_POINTS : REPAIRED),
                     path);
}

tg_status tg_mesh_read(tg_mesh **out, const char *path, const tg_read_options *options)
{
    return tg__surface_read_about(out, &(tg__vec){0}, path, options, false);
}

tg_status tg__mesh_read_as_drawn(tg_mesh **out, const char *path, const tg_read_options *given)
{
    *out = NULL;
    tg_read_options options;
    TG_TRY(tg__read_options(&options, given));
    return tg__blame(read_surface(out, NULL, &(tg__vec){0}, path, &options, AS_DRAWN), path);
}

tg_status tg__step_read(tg_mesh **mesh, tg__faces **faces, const char *path)
{
    tg_read_options options;
    TG_TRY(tg__read_options(&options, NULL));
    return tg__blame(read_surface(mesh, faces, &(tg__vec){0}, path, &options, REPAIRED), path);
}

tg_status tg__surface_scan_read(tg_mesh **out, const char *path, const tg_read_options *options)
{
    return tg__surface_read_about(out, &(tg__vec){0}, path, options, true);
}

tg_status tg__mesh_write(const tg_mesh *mesh, const char *staged)
{
    const mesh_format *format = format_of(staged);
    if (!format || !format->write)
        return tg__fail(TG_ERROR_ARGUMENT, "a mesh's name must end in " EXTENSIONS);
    return format->write(mesh, staged);
}

tg_status tg_mesh_write(const tg_mesh *mesh, const char *path)
{
    g_autoptr(tg__output) output = NULL;
    const char *staged;
    TG_TRY(tg__output_file(&output, &staged, path));
    TG_TRY(tg__blame(tg__mesh_write(mesh, staged), path));
    return tg__output_commit(output);
}
