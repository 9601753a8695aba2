#include "IO/Meshes/mesh_formats.h"
#include "IO/input.h"

typedef struct mesh_format {
    const char *extension;
    tg_status (*parse)(tg_mesh **out, tg__mesh_file *file);
    tg_status (*write)(const tg_mesh *mesh, const char *staged);
} mesh_format;

static const mesh_format FORMATS[] = {
    {".stl", tg__parse_stl, tg__write_stl},
    {".ply", tg__parse_with_vtk, tg__write_ply},
    {".obj", tg__parse_obj, tg__write_obj},
    {".off", tg__parse_off, tg__write_off},
    {".vtk", tg__parse_with_vtk, tg__write_with_vtk},
    {".vtp", tg__parse_with_vtk, tg__write_with_vtk},
    {".msh", tg__parse_gmsh, tg__write_gmsh},
    {".3mf", tg__parse_3mf, tg__write_3mf},
};
#define EXTENSIONS ".stl, .ply, .obj, .off, .vtk, .vtp, .msh or .3mf"

static const mesh_format *format_of(const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(FORMATS); i++)
        if (tg__has_extension(path, FORMATS[i].extension))
            return &FORMATS[i];
    return NULL;
}

bool tg_path_is_mesh(const char *path)
{
    return format_of(path) != NULL;
}

/* 3D Slicer says so in the header or a leading comment. */
static bool header_says_ras(GBytes *bytes)
{
    tg__text header = tg__text_of(bytes);
    header.end = header.at + MIN(header.end - header.at, 512);
    return tg__text_find(&header, "SPACE=RAS");
}

static tg_status read_mesh(tg_mesh **out, const char *path, const tg_read_options *options)
{
    g_autoptr(GBytes) bytes = NULL;
    TG_TRY(tg__file_map(&bytes, path));
    const mesh_format *format = format_of(path);
    if (!format)
        return tg__fail(TG_ERROR_INPUT, "this is not a mesh format; use " EXTENSIONS);
    if (g_bytes_get_size(bytes) == 0)
        return tg__fail(TG_ERROR_INPUT, "the file is empty, with no triangles; copy it again");

    g_autoptr(tg_mesh) mesh = NULL;
    tg__mesh_file file = {path, bytes, 1, header_says_ras(bytes)};
    TG_TRY(format->parse(&mesh, &file));
    double unit = options->mesh_unit_mm > 0 ? options->mesh_unit_mm : file.unit_mm;
    double across = file.is_ras ? -unit : unit;
    tg_transform to_lps = tg__scaling(tg__vec_of(across, across, unit));
    if (unit != 1 || file.is_ras)
        tg_mesh_transform(mesh, &to_lps);
    TG_TRY(tg__mesh_repair(&mesh));
    *out = g_steal_pointer(&mesh);
    return TG_OK;
}

tg_status tg_mesh_read(tg_mesh **out, const char *path, const tg_read_options *given)
{
    *out = NULL;
    tg_read_options options;
    TG_TRY(tg__read_options(&options, given));
    return tg__blame(read_mesh(out, path, &options), path);
}

tg_status tg__mesh_write(const tg_mesh *mesh, const char *staged)
{
    const mesh_format *format = format_of(staged);
    if (!format)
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
