#include "Inspection/nominal.h"

enum {
    LEAST_SAMPLES = 50000, /* put a share of 1% right to a twentieth of itself */
    MOST_SAMPLES = 4000000
};
/* In units of the specimen's resolution: no flaw that it shows falls between the samples. */
static const double SAMPLE_SPACING = 2;
/* A nominal with more than this many times the specimen's area needs no closer look for that. */
static const double MOST_SAMPLED_AREA = 4;

static tg_status prepare_search(tg__nominal *n)
{
    g_clear_pointer(&n->target, tg__target_free);
    g_clear_pointer(&n->search, tg__search_free);
    TG_TRY(tg__search_new(&n->search, n->mesh));
    return tg__target_new(&n->target, n->search);
}

tg_status tg__nominal_new(tg__nominal **out, tg_mesh *mesh, const bool *is_surface)
{
    *out = NULL;
    g_autoptr(tg__nominal) n = g_new0(tg__nominal, 1);
    if (is_surface && memchr(is_surface, false, mesh->triangle_count)) {
        n->solid = mesh;
        TG_TRY(tg__mesh_subset(&n->mesh, NULL, mesh, is_surface));
    } else {
        n->mesh = mesh;
    }
    TG_TRY(tg__mesh_border(&n->on_border, n->mesh));
    if (!n->on_border && !n->solid)
        n->solid = n->mesh;
    n->area_mm2 = tg__mesh_area(n->mesh);
    n->volume_mm3 = n->solid == n->mesh ? tg__mesh_volume(n->mesh) : NAN;
    TG_TRY(prepare_search(n));
    *out = g_steal_pointer(&n);
    return TG_OK;
}

void tg__nominal_free(tg__nominal *n)
{
    if (!n)
        return;
    tg__requirements_free(n->requirements);
    tg__features_free(n->features);
    tg__faces_free(n->faces);
    tg__target_free(n->target);
    tg__search_free(n->search);
    if (n->solid != n->mesh)
        tg_mesh_free(n->solid);
    tg_mesh_free(n->mesh);
    g_free(n->on_border);
    g_free(n);
}

tg_status tg__nominal_flip(tg__nominal *n)
{
    tg__mesh_flip(n->mesh);
    return prepare_search(n);
}

/* A random point of the third of a triangle that lies nearest to one corner. */
static tg__vec point_near_corner(const tg_mesh *mesh, size_t triangle, int corner,
                                 tg__random *random)
{
    double a = tg__random_uniform(random), b = tg__random_uniform(random);
    double weights[] = {MIN(a, b), fabs(a - b), 1 - MAX(a, b)};
    int heaviest = weights[1] > weights[0];
    heaviest = weights[2] > weights[heaviest] ? 2 : heaviest;
    tg__vec point = {0};
    for (int n = 0; n < 3; n++)
        point = tg__step(point, tg__corner(mesh, triangle, (corner + n) % 3),
                         weights[(heaviest + n) % 3]);
    return point;
}

/* For each of some vertices, one of the sides that start there, by its triangle's area. */
static void choose_sides(uint32_t *sides, float *areas, const tg_mesh *mesh, tg__stretch own)
{
    tg__random choice = tg__random_stream(0, 0);
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        double drawn = tg__random_uniform(&choice);
        if (!tg__triangle_touches(mesh->triangles[t], own))
            continue;
        float third = (float)tg__length(tg__area_normal(mesh, t)) / 3;
        for (int corner = 0; corner < 3; corner++) {
            uint32_t v = mesh->triangles[t][corner];
            if (tg__stretch_holds(own, v))
                sides[v] = drawn * (areas[v] += third) <= third ? 3 * t + corner : sides[v];
        }
    }
}

static tg_status draw_samples(tg__cloud **out, const tg_mesh *mesh)
{
    g_autofree uint32_t *chosen_sides = NULL;
    TG_TRY(tg__cloud_new(out, mesh->vertex_count));
    TG_ALLOCATE_ZEROS(chosen_sides, mesh->vertex_count);
    tg__cloud *samples = *out;
    samples->count = mesh->vertex_count;
    memset(samples->areas, 0, samples->count * sizeof *samples->areas);
    int shares = tg__shares_for(mesh->triangle_count);
#pragma omp parallel for
    for (int share = 0; share < shares; share++)
        choose_sides(chosen_sides, samples->areas, mesh,
                     tg__share_of(samples->count, share, shares));
#pragma omp parallel for
    for (size_t v = 0; v < samples->count; v++) {
        tg__random random = tg__random_stream(1, v);
        size_t t = chosen_sides[v] / 3;
        tg__store(samples->points[v],
                  point_near_corner(mesh, t, (int)(chosen_sides[v] % 3), &random));
        tg__store(samples->normals[v], tg__unit(tg__area_normal(mesh, t)));
    }
    return TG_OK;
}

tg_status tg__nominal_place(tg__placed **out, const tg__nominal *nominal,
                            const tg_transform *to_specimen, double specimen_area_mm2,
                            double resolution_mm)
{
    *out = NULL;
    g_autoptr(tg__placed) placed = g_new(tg__placed, 1);
    *placed = (tg__placed){nominal, *to_specimen, .to_nominal = tg__inverse(*to_specimen)};
    double samples = MIN(nominal->area_mm2, MOST_SAMPLED_AREA * specimen_area_mm2) /
                     pow(SAMPLE_SPACING * resolution_mm, 2);
    TG_TRY(tg__surface_moved(&placed->surface, nominal->search, to_specimen,
                             (size_t)fmin(fmax(samples, LEAST_SAMPLES), MOST_SAMPLES)));
    if (nominal->solid == nominal->mesh) {
        placed->solid = placed->surface->mesh;
    } else if (nominal->solid) {
        TG_TRY(tg_mesh_copy(&placed->solid, nominal->solid));
        tg_mesh_transform(placed->solid, to_specimen);
    }
    TG_TRY(draw_samples(&placed->samples, placed->surface->samples));
    *out = g_steal_pointer(&placed);
    return TG_OK;
}

void tg__placed_free(tg__placed *placed)
{
    if (!placed)
        return;
    if (placed->surface && placed->solid != placed->surface->mesh)
        tg_mesh_free(placed->solid);
    tg__surface_free(placed->surface);
    tg__cloud_free(placed->samples);
    g_free(placed);
}
