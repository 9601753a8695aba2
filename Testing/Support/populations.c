#include "populations.h"

tg_mesh *pear_mesh(uint64_t seed, int levels)
{
    tg__random random = tg__random_stream(seed, 7);
    double length = 26 + 8 * tg__random_uniform(&random),
           bend = 6 + 8 * tg__random_uniform(&random);
    tg__vec bump = tg__unit(tg__vec_of(0.6 * tg__random_uniform(&random) - 0.5, 0.2, 1));
    tg_mesh *mesh = sphere_mesh(tg__vec_of(0, 0, 0), 1, levels);
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        tg__vec p = tg__load(mesh->vertices[v]);
        double girth = (1 + 0.4 * p.x) * (1 + 0.8 * exp(-12 * pow(tg__distance(p, bump), 2)));
        tg__store(mesh->vertices[v],
                  tg__vec_of(length * p.x, 12 * girth * p.y + bend * p.x * p.x, 8 * girth * p.z));
    }
    return mesh;
}

tg_transform pose_of(uint64_t seed)
{
    tg__random random = tg__random_stream(seed, 8);
    tg_transform turn = tg__random_rotation(&random);
    return tg__then(turn, tg__translation(tg__vec_of(500 * tg__random_uniform(&random), -200, 90)));
}

tg__vec cuboid_halves(int index, int count)
{
    return tg__vec_of(20 + 20.0 * index / (count - 1), 15, 10);
}

static void write_posed(tg_mesh *mesh, const char *folder, int index)
{
    tg_transform pose = pose_of(index);
    tg_mesh_transform(mesh, &pose);
    assert_ok(tg_mesh_write(mesh, text_of("%s/%d.ply", folder, index)));
    tg_mesh_free(mesh);
}

void write_cuboids(const char *folder, int count)
{
    for (int i = 0; i < count; i++)
        write_posed(box_mesh(tg__scale(cuboid_halves(i, count), -1), cuboid_halves(i, count)),
                    folder, i);
}

void write_pears(const char *folder, int count, int levels)
{
    for (int i = 0; i < count; i++)
        write_posed(pear_mesh(i, levels), folder, i);
}

tg_mesh *mesh_at(const char *path)
{
    tg_mesh *mesh;
    assert_ok(tg_mesh_read(&mesh, path, NULL));
    return mesh;
}
