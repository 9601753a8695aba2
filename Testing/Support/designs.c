#include "designs.h"

#include "Geometry/repair.h"

tg_mesh *turned_mesh(const double (*outline)[2], size_t count, int sections, tg__vec at)
{
    tg_mesh *mesh;
    assert_ok(tg_mesh_new(&mesh, count * sections, 2 * count * sections));
    for (uint32_t v = 0; v < mesh->vertex_count; v++) {
        uint32_t i = v % count, s = v / count;
        uint32_t up = (i + 1) % count, next = (s + 1) % sections * count;
        double turn = 2 * G_PI * s / sections;
        tg__store(mesh->vertices[v],
                  tg__add(at, tg__vec_of(outline[i][0] * cos(turn), outline[i][0] * sin(turn),
                                         outline[i][1])));
        memcpy(mesh->triangles[2 * v], (uint32_t[]){v, next + i, next + up},
               sizeof *mesh->triangles);
        memcpy(mesh->triangles[2 * v + 1], (uint32_t[]){v, next + up, v - i + up},
               sizeof *mesh->triangles);
    }
    assert_ok(tg__mesh_repair(&mesh));
    return mesh;
}

tg_mesh *rod_mesh(double diameter, double length, int sections, tg__vec foot)
{
    const double outline[][2] = {{0, 0}, {diameter / 2, 0}, {diameter / 2, length}, {0, length}};
    return turned_mesh(outline, 4, sections, foot);
}

void cut_away(tg_mesh **solid, tg_mesh *hole)
{
    const tg_mesh *first = *solid;
    tg_mesh *both;
    assert_ok(tg_mesh_new(&both, first->vertex_count + hole->vertex_count,
                          first->triangle_count + hole->triangle_count));
    memcpy(both->vertices, first->vertices, first->vertex_count * sizeof *both->vertices);
    memcpy(both->vertices + first->vertex_count, hole->vertices,
           hole->vertex_count * sizeof *both->vertices);
    memcpy(both->triangles, first->triangles, first->triangle_count * sizeof *both->triangles);
    for (size_t k = 0; k < 3 * hole->triangle_count; k++)
        both->triangles[first->triangle_count + k / 3][k % 3] =
            hole->triangles[k / 3][k % 3] + first->vertex_count;
    assert_ok(tg__mesh_subtract(&both, first->triangle_count));
    tg_mesh_free(hole);
    tg_mesh_free(*solid);
    *solid = both;
}

tg_mesh *gauge_block(gauge_faults faults, int sections)
{
    tg_mesh *block = box_mesh(tg__vec_of(0, 0, 0), tg__vec_of(30, 20, 8));
    for (size_t v = 0; v < block->vertex_count; v++)
        if (block->vertices[v][2] > 4)
            block->vertices[v][2] +=
                faults.top_mm + faults.top_slope * (block->vertices[v][1] - 10);
    if (!faults.lacks_bore) {
        tg_mesh *bore =
            rod_mesh(4 + faults.bore_mm, 12, sections, tg__vec_of(6 + faults.bore_x_mm, 7, -2));
        tg_transform lean = tg__rotation(tg__vec_of(0, faults.bore_lean, 0), tg__vec_of(6, 7, 4));
        tg_mesh_transform(bore, &lean);
        cut_away(&block, bore);
    }
    cut_away(&block, rod_mesh(5, 12, sections, tg__vec_of(23, 10, -2)));
    cut_away(&block, rod_mesh(9, 6, sections, tg__vec_of(23, 10 + faults.counterbore_y_mm, 4)));
    double slope = (2 + faults.cone_mm) / 8;
    const double cone[][2] = {{0, -1}, {1 - slope, -1}, {1 + 9 * slope, 9}, {0, 9}};
    cut_away(&block, turned_mesh(cone, 4, sections, tg__vec_of(13, 5, 0)));
    cut_away(&block, sphere_mesh(tg__vec_of(12, 14, 8.01), 3 + faults.socket_mm / 2,
                                 sections > 48 ? 4 : 2));
    assert_ok(tg__mesh_repair(&block));
    return block;
}
