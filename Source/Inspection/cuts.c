/* An excerpt's cuts. Where the model's surface runs through the specimen's material, it is a
 * section. A section that is flat is a cut; a hollow or rounded one is a bite. */
#include "Inspection/comparison.h"

#include "Core/sets.h"
#include "Eigen/dense.h"
#include "Inspection/planes.h"

enum {
    MOST_PLANES = 48,
    TERMS = 6 /* of a quadratic over a plane */
};
/* In units of the coarsest voxel side: how deep a section lies in the material at least, how far a
 * cut's samples stray from its plane, and how much it may sag, as an RMS. A curved face that fills
 * the band of FLATNESS sags by 0.4 of that. */
static const double SECTION_DEPTH = 0.25, FLATNESS = 0.75, MOST_SAG = 0.13;
/* In the same unit squared: a smaller plane lies in any curved face. */
static const double LEAST_CUT_AREA = 12;

static double coarsest_side_mm(const tg__specimen *specimen)
{
    const tg_grid *grid = specimen->view.grid;
    return grid ? fmax(grid->spacing_mm[0], fmax(grid->spacing_mm[1], grid->spacing_mm[2]))
                : specimen->resolution_mm;
}

/* The RMS height of the quadratic that fits the plane's samples. */
static tg_status find_sag(double *sag_mm, const tg__plane *plane, const tg__cloud *samples,
                          const bool *on_plane)
{
    double sums[TERMS][TERMS] = {0}, right[TERMS] = {0}, factors[TERMS];
    tg__vec u = tg__perpendicular(plane->normal), v = tg__cross(plane->normal, u);
    for (size_t i = 0; i < samples->count; i++) {
        if (!on_plane[i])
            continue;
        tg__vec arm = tg__sub(tg__load(samples->points[i]), plane->centre);
        double x = tg__dot(arm, u), y = tg__dot(arm, v), terms[] = {1, x, y, x * x, x * y, y * y};
        for (int row = 0; row < TERMS; row++) {
            for (int column = 0; column < TERMS; column++)
                sums[row][column] += samples->areas[i] * terms[row] * terms[column];
            right[row] += samples->areas[i] * terms[row] * tg__dot(arm, plane->normal);
        }
    }
    TG_TRY(tgw_symmetric_solve(factors, (double *)sums, right, TERMS, 1));
    double explained = -right[0] * right[0] / sums[0][0];
    for (int term = 0; term < TERMS; term++)
        explained += factors[term] * right[term];
    *sag_mm = sqrt(fmax(explained, 0) / sums[0][0]);
    return TG_OK;
}

/* The samples of a plane lie in a ring around a bite, but their normals lean inwards. */
static double mean_agreement(const tg__plane *plane, const tg__cloud *samples, const bool *on_plane)
{
    double sum = 0, area = 0;
    for (size_t i = 0; i < samples->count; i++)
        if (on_plane[i]) {
            sum += samples->areas[i] * tg__dot(tg__load(samples->normals[i]), plane->normal);
            area += samples->areas[i];
        }
    return sum / area;
}

/* No bite has such a plane, however rough a face the voxels have left on it. */
static bool bounds_model(const tg__plane *plane, const tg__cloud *samples, double slack_mm)
{
    for (size_t i = 0; i < samples->count; i++)
        if (tg__height_above(plane, tg__load(samples->points[i])) > slack_mm)
            return false;
    return true;
}

static tg_status list_cuts(tg__comparison *c, const tg__cloud *samples, double side_mm)
{
    const double least_agreement = 0.95; /* the cosine of 18 degrees */
    const tg__deviation *own = &c->nominal.deviation;
    g_autofree bool *is_section = NULL, *on_plane = NULL;
    TG_ALLOCATE(is_section, own->count);
    TG_ALLOCATE(on_plane, own->count);
    for (size_t i = 0; i < own->count; i++)
        is_section[i] = own->areas_mm2[i] > 0 && own->distances_mm[i] > SECTION_DEPTH * side_mm;
    for (int tries = 0; tries < MOST_PLANES; tries++) {
        tg__plane plane;
        double sag_mm;
        TG_TRY(tg__largest_plane(&plane, samples, is_section, FLATNESS * side_mm));
        if (plane.area_mm2 < LEAST_CUT_AREA * side_mm * side_mm)
            break;
        for (size_t i = 0; i < own->count; i++) {
            on_plane[i] =
                is_section[i] && tg__lies_on_plane(&plane, samples, i, FLATNESS * side_mm);
            is_section[i] = is_section[i] && !on_plane[i];
        }
        TG_TRY(find_sag(&sag_mm, &plane, samples, on_plane));
        if (sag_mm < MOST_SAG * side_mm &&
            (mean_agreement(&plane, samples, on_plane) > least_agreement ||
             bounds_model(&plane, samples, side_mm)))
            g_array_append_vals(c->cuts, &(tg__cut){plane.centre, plane.normal, plane.area_mm2}, 1);
    }
    return TG_OK;
}

static bool is_at_a_cut(const GArray *cuts, tg__vec place, double reach_mm)
{
    for (const tg__cut *cut = (tg__cut *)cuts->data; cut < (tg__cut *)cuts->data + cuts->len; cut++)
        if (fabs(tg__dot(tg__sub(place, cut->centre), cut->normal)) < reach_mm)
            return true;
    return false;
}

/* Excess of the specimen is the model's fault only where it is joined to the model other than at a
 * cut: there the model should have gone on. Other bones are none of its business. */
static tg_status exempt_beyond(tg__comparison *c, const tg_mesh *model, double side_mm)
{
    const tg__deviation *own = &c->part.deviation;
    const tg_mesh *mesh = c->part.mesh;
    g_autofree uint32_t *sets = NULL;
    g_autofree bool *is_excess = NULL, *is_joined = NULL;
    TG_ALLOCATE(sets, own->count);
    TG_ALLOCATE(is_excess, own->count);
    TG_ALLOCATE_ZEROS(is_joined, own->count);
    for (size_t v = 0; v < own->count; v++) {
        tg__vec place = tg__load(c->part.points[v]);
        if (own->distances_mm[v] > 0 &&
            is_at_a_cut(c->cuts, tg__closest_on_triangle(NULL, model, own->triangles[v], place),
                        (FLATNESS + 1) * side_mm))
            tg__side_exempt(&c->part, v);
        is_excess[v] = own->areas_mm2[v] > 0 && own->distances_mm[v] > SECTION_DEPTH * side_mm;
    }
    tg__sets_reset(sets, own->count);
    for (int pass = 0; pass < 2; pass++)
        for (size_t side = 0; side < 3 * mesh->triangle_count; side++) {
            uint32_t a = mesh->triangles[side / 3][side % 3],
                     b = mesh->triangles[side / 3][(side + 1) % 3];
            if (pass == 0 && is_excess[a] && is_excess[b])
                tg__sets_join(sets, a, b);
            if (pass == 1 && is_excess[a] && !is_excess[b] && own->areas_mm2[b] > 0)
                is_joined[tg__sets_root(sets, a)] = true;
        }
    for (uint32_t v = 0; v < own->count; v++)
        if (is_excess[v] && !is_joined[tg__sets_root(sets, v)])
            tg__side_exempt(&c->part, v);
    return TG_OK;
}

tg_status tg__find_cuts(tg__comparison *c, const tg__specimen *specimen, const tg__placed *nominal)
{
    double side_mm = coarsest_side_mm(specimen);
    c->cuts = g_array_new(false, false, sizeof(tg__cut));
    TG_TRY(list_cuts(c, nominal->samples, side_mm));
    for (size_t i = 0; i < c->nominal.deviation.count; i++)
        if (c->nominal.deviation.distances_mm[i] > 0 &&
            is_at_a_cut(c->cuts, tg__load(c->nominal.points[i]), side_mm))
            tg__side_exempt(&c->nominal, i);
    return exempt_beyond(c, nominal->surface->mesh, side_mm);
}
