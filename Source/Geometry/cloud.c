#include "Geometry/cloud.h"

#include "Core/order.h"

tg_status tg__cloud_new(tg__cloud **out, size_t capacity)
{
    *out = NULL;
    g_autoptr(tg__cloud) cloud = g_new0(tg__cloud, 1);
    TG_ALLOCATE(cloud->points, capacity);
    TG_ALLOCATE(cloud->normals, capacity);
    TG_ALLOCATE(cloud->areas, capacity);
    *out = g_steal_pointer(&cloud);
    return TG_OK;
}

void tg__cloud_free(tg__cloud *cloud)
{
    if (!cloud)
        return;
    g_free(cloud->points);
    g_free(cloud->normals);
    g_free(cloud->areas);
    g_free(cloud);
}

tg_status tg__cloud_of_mesh(tg__cloud **out, const tg_mesh *mesh, size_t count)
{
    TG_TRY(tg__cloud_new(out, count));
    tg__random random = tg__random_stream(0, 0);
    g_autofree double *areas = NULL;
    TG_ALLOCATE(areas, mesh->triangle_count);
#pragma omp parallel for if (mesh->triangle_count > TG__THREADED)
    for (size_t t = 0; t < mesh->triangle_count; t++)
        areas[t] = tg__length(tg__area_normal(mesh, t));
    double share = tg__mesh_area(mesh) / (double)count, owed = share / 2;
    for (size_t t = 0; t < mesh->triangle_count && share > 0; t++) {
        for (owed += areas[t]; owed >= share && (*out)->count < count; owed -= share) {
            double root = sqrt(tg__random_uniform(&random)), across = tg__random_uniform(&random);
            tg__vec point = tg__scale(tg__corner(mesh, t, 0), 1 - root);
            point = tg__step(point, tg__corner(mesh, t, 1), root * (1 - across));
            point = tg__step(point, tg__corner(mesh, t, 2), root * across);
            tg__cloud_add(*out, point, tg__unit(tg__area_normal(mesh, t)), share);
        }
    }
    return TG_OK;
}

tg_status tg__cloud_sample(tg__cloud **out, const tg__cloud *cloud, const bool *chosen, size_t most)
{
    size_t left = cloud->count;
    for (size_t i = 0; chosen && i < cloud->count; i++)
        left -= !chosen[i];
    size_t wanted = MIN(most, left);
    TG_TRY(tg__cloud_new(out, wanted));
    double gain = (double)left / (double)MAX(wanted, 1);
    tg__random random = tg__random_stream(0, wanted);
    for (size_t i = 0; i < cloud->count; i++)
        if ((!chosen || chosen[i]) &&
            (gain == 1 || tg__random_below(&random, left--) < wanted - (*out)->count))
            tg__cloud_add(*out, tg__load(cloud->points[i]), tg__load(cloud->normals[i]),
                          cloud->areas[i] * gain);
    return TG_OK;
}

void tg__cloud_transform(tg__cloud *cloud, const tg_transform *transform)
{
    double scale = cbrt(fabs(tg__determinant(transform)));
    for (size_t i = 0; i < cloud->count; i++) {
        tg__store(cloud->points[i], tg__apply(transform, tg__load(cloud->points[i])));
        tg__store(
            cloud->normals[i],
            tg__scale(tg__apply_to_direction(transform, tg__load(cloud->normals[i])), 1 / scale));
        cloud->areas[i] *= (float)(scale * scale);
    }
}

void tg__cloud_turn_inside_out(tg__cloud *cloud)
{
    for (size_t i = 0; i < cloud->count; i++)
        tg__store(cloud->normals[i], tg__scale(tg__load(cloud->normals[i]), -1));
}

double tg__cloud_area(const tg__cloud *cloud)
{
    return tg__sum(cloud->areas, cloud->count);
}
