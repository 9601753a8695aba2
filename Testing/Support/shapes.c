#include "testing.h"

tg_mesh *box_mesh(tg__vec low, tg__vec high)
{
    static const uint32_t triangles[12][3] = {{0, 2, 3}, {0, 3, 1}, {4, 5, 7}, {4, 7, 6},
                                              {0, 1, 5}, {0, 5, 4}, {2, 6, 7}, {2, 7, 3},
                                              {0, 4, 6}, {0, 6, 2}, {1, 3, 7}, {1, 7, 5}};
    tg_mesh *mesh;
    assert_ok(tg_mesh_new(&mesh, 8, 12));
    for (int corner = 0; corner < 8; corner++)
        for (int axis = 0; axis < 3; axis++)
            mesh->vertices[corner][axis] = (float)(corner >> axis & 1 ? high : low).at[axis];
    memcpy(mesh->triangles, triangles, sizeof triangles);
    return mesh;
}

tg_mesh *sphere_mesh(tg__vec centre, double radius, int levels)
{
    tg_mesh *mesh;
    assert_ok(tg__icosphere(&mesh, levels));
    tg_transform place =
        tg__then(tg__scaling(tg__vec_of(radius, radius, radius)), tg__translation(centre));
    tg_mesh_transform(mesh, &place);
    return mesh;
}
