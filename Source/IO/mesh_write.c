/* The formats that are a header, a list of vertices and a list of faces. */
#include "IO/mesh_formats.h"

#include "numbers.h"

enum {
    MOST_ROW_BYTES = 72,
    ROWS_IN_BLOCK = 16384
};

tg_status tg__write_ply(const tg_mesh *mesh, const char *staged)
{
    g_autofree char *header =
        g_strdup_printf("ply\nformat binary_little_endian 1.0\ncomment SPACE=LPS\n"
                        "element vertex %zu\nproperty float x\nproperty float y\nproperty float z\n"
                        "element face %zu\nproperty list uchar int vertex_indices\nend_header\n",
                        mesh->vertex_count, mesh->triangle_count);
    size_t vertex_bytes = mesh->vertex_count * sizeof *mesh->vertices;
    g_autofree char *bytes = NULL;
    TG_ALLOCATE(bytes, strlen(header) + vertex_bytes + 13 * mesh->triangle_count + 1);
    char *at = mempcpy(stpcpy(bytes, header), mesh->vertices, vertex_bytes);
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        *at++ = 3;
        at = mempcpy(at, mesh->triangles[t], sizeof *mesh->triangles);
    }
    return tg__write_bytes(staged, bytes, at - bytes);
}

typedef struct text_layout {
    const char *header, *vertex, *between, *face, *footer;
    uint32_t first_vertex;
    bool numbers_rows;
} text_layout;

static char *print_row(char *at, const tg_mesh *mesh, const text_layout *layout, bool is_face,
                       size_t row)
{
    if (layout->numbers_rows)
        at = tgw_print_whole(at, row + 1);
    at = stpcpy(at, is_face ? layout->face : layout->vertex);
    for (int i = 0; i < 3; i++) {
        at = is_face ? tgw_print_whole(at, mesh->triangles[row][i] + layout->first_vertex)
                     : tgw_print_float(at, mesh->vertices[row][i]);
        *at++ = i < 2 ? ' ' : '\n';
    }
    return at;
}

/* Blocks of rows are printed side by side, each in its own room, and then closed up. */
static char *print_rows(char *at, const tg_mesh *mesh, const text_layout *layout, bool is_face)
{
    size_t rows = is_face ? mesh->triangle_count : mesh->vertex_count;
    char *rooms = at;
#pragma omp parallel for ordered schedule(dynamic)
    for (size_t first = 0; first < rows; first += ROWS_IN_BLOCK) {
        char *room = rooms + first * MOST_ROW_BYTES, *end = room;
        for (size_t row = first; row < MIN(first + ROWS_IN_BLOCK, rows); row++)
            end = print_row(end, mesh, layout, is_face, row);
#pragma omp ordered
        at = (char *)memmove(at, room, end - room) + (end - room);
    }
    return at;
}

static tg_status write_text(const tg_mesh *mesh, const text_layout *layout, const char *staged)
{
    g_autofree char *text = NULL;
    TG_ALLOCATE(text, (mesh->vertex_count + mesh->triangle_count + 4) * MOST_ROW_BYTES);
    char *at = print_rows(stpcpy(text, layout->header), mesh, layout, false);
    at = print_rows(stpcpy(at, layout->between), mesh, layout, true);
    return tg__write_bytes(staged, text, stpcpy(at, layout->footer) - text);
}

tg_status tg__write_obj(const tg_mesh *mesh, const char *staged)
{
    return write_text(mesh, &(text_layout){"# SPACE=LPS\n", "v ", "", "f ", "", 1, false}, staged);
}

tg_status tg__write_off(const tg_mesh *mesh, const char *staged)
{
    g_autofree char *header =
        g_strdup_printf("OFF\n%zu %zu 0\n", mesh->vertex_count, mesh->triangle_count);
    return write_text(mesh, &(text_layout){header, "", "", "3 ", "", 0, false}, staged);
}

tg_status tg__write_gmsh(const tg_mesh *mesh, const char *staged)
{
    g_autofree char *header =
        g_strdup_printf("$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n%zu\n", mesh->vertex_count);
    g_autofree char *between = g_strdup_printf("$EndNodes\n$Elements\n%zu\n", mesh->triangle_count);
    text_layout layout = {header, " ", between, " 2 2 0 1 ", "$EndElements\n", 1, true};
    return write_text(mesh, &layout, staged);
}
