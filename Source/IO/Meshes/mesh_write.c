/* The formats that are a header, a list of vertices and a list of faces. */
#include "IO/Meshes/mesh_formats.h"
#include "IO/stream.h"

#include "numbers.h"

enum {
    MOST_ROW_BYTES = 72,
    ROWS_IN_BLOCK = 16384,
    BLOCK_BYTES = ROWS_IN_BLOCK * MOST_ROW_BYTES
};

static char *put_ply_faces(char *at, tg__stretch triangles, const void *payload)
{
    const tg_mesh *mesh = payload;
    for (size_t t = triangles.from; t < triangles.to; t++) {
        *at++ = 3;
        at = mempcpy(at, mesh->triangles[t], sizeof *mesh->triangles);
    }
    return at;
}

tg_status tg__write_ply(const tg_mesh *mesh, const char *staged)
{
    g_autofree char *header =
        g_strdup_printf("ply\nformat binary_little_endian 1.0\ncomment SPACE=LPS\n"
                        "element vertex %zu\nproperty float x\nproperty float y\nproperty float z\n"
                        "element face %zu\nproperty list uchar int vertex_indices\nend_header\n",
                        mesh->vertex_count, mesh->triangle_count);
    tg__stream stream = tg__stream_open(staged);
    tg__stream_add_text(&stream, header);
    tg__stream_add(&stream, mesh->vertices, mesh->vertex_count * sizeof *mesh->vertices);
    tg__stream_add_blocks(&stream, mesh->triangle_count, ROWS_IN_BLOCK, BLOCK_BYTES, put_ply_faces,
                          mesh);
    return tg__stream_close(&stream);
}

typedef struct text_layout {
    const char *header, *vertex, *between, *face, *footer;
    uint32_t first_vertex;
    bool numbers_rows;
} text_layout;

typedef struct listing {
    const tg_mesh *mesh;
    const text_layout *layout;
    bool of_faces;
} listing;

static char *print_rows(char *at, tg__stretch rows, const void *payload)
{
    const listing *list = payload;
    const text_layout *layout = list->layout;
    for (size_t row = rows.from; row < rows.to; row++) {
        if (layout->numbers_rows)
            at = tgw_print_whole(at, row + 1);
        at = stpcpy(at, list->of_faces ? layout->face : layout->vertex);
        for (int i = 0; i < 3; i++) {
            at = list->of_faces
                     ? tgw_print_whole(at, list->mesh->triangles[row][i] + layout->first_vertex)
                     : tgw_print_float(at, list->mesh->vertices[row][i]);
            *at++ = i < 2 ? ' ' : '\n';
        }
    }
    return at;
}

static tg_status write_text(const tg_mesh *mesh, const text_layout *layout, const char *staged)
{
    tg__stream stream = tg__stream_open(staged);
    tg__stream_add_text(&stream, layout->header);
    tg__stream_add_blocks(&stream, mesh->vertex_count, ROWS_IN_BLOCK, BLOCK_BYTES, print_rows,
                          &(listing){mesh, layout, false});
    tg__stream_add_text(&stream, layout->between);
    tg__stream_add_blocks(&stream, mesh->triangle_count, ROWS_IN_BLOCK, BLOCK_BYTES, print_rows,
                          &(listing){mesh, layout, true});
    tg__stream_add_text(&stream, layout->footer);
    return tg__stream_close(&stream);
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
