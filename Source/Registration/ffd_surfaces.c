#include "Registration/ffd_surfaces.h"
#include "Core/options.h"

#include "Core/order.h"

enum {
    POSE_VERTICES = 200,
    POSE_ROUNDS = 5,
    ROUNDS_A_LEVEL = 3,
    SOLVER_STEPS = 14,
    VERTICES_A_CELL_FACE = 12
};

/* A match holds its point along the surface this much as firmly as across it: closest points say
 * little of where along a surface a point belongs. */
static const float GRIP = 0.03F;
/* Matches this many times as far as the mean count for 70%, and ever less beyond. */
static const double USUAL_DISTANCES = 4;
/* The weight of bending on a grid of one cell, in the box's diagonals. It falls with the cube of
 * the cells, so that each level bends about as much within one of its own. */
static const double BENDING_WEIGHT = 2e-3;
/* A surface has anatomy that the other lacks if over this share of its area lies farther from the
 * other than so many times the upper quartile of the distances back, and than that share of the
 * diagonal. Between two people's vertebrae it is under 2%. */
static const double EXTRA_SHARE = 0.04, EXTRA_QUARTILES = 5, EXTRA_DIAGONALS = 0.01;
static const float LANDMARK_SHARE = 0.01F; /* of a part's weight, for each landmark */

/* A likeness of an anatomy, as fine as the level needs, and where it lies now. */
typedef struct side {
    tg__anatomy *anatomy;
    float (*now)[3], (*normals)[3], *areas;
    tg__search **searches;
    tg_mesh *parts;
    bool has_extra; /* then its vertices seek no matches */
} side;

typedef struct matcher {
    side moving, fixed;
    tg__hit *hits;
    tg__pull *pulls;
    size_t count;
    double mean_distance_mm;
} matcher;

static void side_clear(side *s)
{
    for (size_t p = 0; s->anatomy && p < s->anatomy->part_count; p++)
        tg__search_free(s->searches[p]);
    tg__anatomy_free(s->anatomy);
    g_free(s->now);
    g_free(s->normals);
    g_free(s->areas);
    g_free(s->searches);
    g_free(s->parts);
}

static void matcher_clear(matcher *m)
{
    side_clear(&m->moving);
    side_clear(&m->fixed);
    g_free(m->hits);
    g_free(m->pulls);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(matcher, matcher_clear)

static tg_status side_init(side *s, const tg__anatomy *anatomy, size_t most_vertices)
{
    s->searches = g_new0(tg__search *, anatomy->part_count);
    s->parts = g_new0(tg_mesh, anatomy->part_count);
    TG_TRY(tg__anatomy_coarsen(&s->anatomy, anatomy, most_vertices));
    TG_ALLOCATE(s->now, s->anatomy->point_count);
    TG_ALLOCATE(s->normals, s->anatomy->point_count);
    TG_ALLOCATE(s->areas, s->anatomy->point_count);
    memcpy(s->now, s->anatomy->points, s->anatomy->point_count * sizeof *s->now);
    return TG_OK;
}

static tg_status side_update(side *s)
{
    for (size_t p = 0; p < s->anatomy->part_count; p++) {
        size_t start = tg__part_start(s->anatomy, p);
        s->parts[p] = tg__part_at(s->anatomy, p, s->now);
        g_clear_pointer(&s->searches[p], tg__search_free);
        TG_TRY(tg__search_new(&s->searches[p], &s->parts[p]));
        tg__vertex_measures(s->areas + start, s->normals + start, &s->parts[p]);
    }
    return TG_OK;
}

static tg_status matcher_init(matcher *m, const tg__anatomy *moving, const tg__anatomy *fixed,
                              size_t most_vertices)
{
    TG_TRY(side_init(&m->moving, moving, most_vertices));
    TG_TRY(side_init(&m->fixed, fixed, most_vertices));
    size_t both = m->moving.anatomy->point_count + m->fixed.anatomy->point_count;
    TG_ALLOCATE(m->hits, both);
    TG_ALLOCATE(m->pulls, both);
    return side_update(&m->fixed);
}

/* Matches the vertices of one side of a part with the other side. */
static tg_status match_side(matcher *m, size_t part, const side *own, const side *other)
{
    size_t start = tg__part_start(own->anatomy, part), count = own->parts[part].vertex_count;
    size_t moving_start = tg__part_start(m->moving.anatomy, part);
    const float *areas = own->areas + start;
    float(*points)[3] = own->now + start;
    TG_TRY(tg__search_closest(m->hits, other->searches[part], points, own->normals + start, count,
                              INFINITY));
    double area = 1e-30, mean = 0;
    for (size_t v = 0; v < count; v++) {
        area += areas[v];
        mean += m->hits[v].triangle == TG__NO_TRIANGLE ? 0 : fabsf(m->hits[v].distance) * areas[v];
    }
    mean /= area;
    m->mean_distance_mm += mean / (double)(2 * own->anatomy->part_count);
    for (size_t v = 0; v < count; v++) {
        if (m->hits[v].triangle == TG__NO_TRIANGLE)
            continue;
        tg__site from = tg__site_of_vertex(v);
        tg__site found = tg__site_nearest(&other->parts[part], m->hits[v].triangle, points[v]);
        const tg__site *site = own == &m->moving ? &from : &found;
        /* Matches far beyond the usual are most likely wrong. */
        double far = m->hits[v].distance / (USUAL_DISTANCES * mean + 1e-30);
        tg__pull *pull = &m->pulls[m->count++];
        pull->weight = (float)(areas[v] / area / sqrt(1 + far * far));
        pull->grip = GRIP;
        tg__store(pull->rest, tg__site_value(site, m->moving.anatomy->points + moving_start));
        tg__store(pull->normal, tg__unit(tg__site_value(site, m->moving.normals + moving_start)));
        tg__store(pull->target,
                  tg__site_value(site == &from ? &found : &from, m->fixed.parts[part].vertices));
    }
    return TG_OK;
}

/* Finds the pulls for the moving side as it lies now. */
static tg_status match(matcher *m)
{
    const tg__anatomy *moving = m->moving.anatomy;
    m->count = 0;
    m->mean_distance_mm = 0;
    TG_TRY(side_update(&m->moving));
    for (size_t p = 0; p < moving->part_count; p++) {
        if (!m->moving.has_extra)
            TG_TRY(match_side(m, p, &m->moving, &m->fixed));
        if (!m->fixed.has_extra)
            TG_TRY(match_side(m, p, &m->fixed, &m->moving));
    }
    for (size_t i = 0; i < moving->landmark_count; i++) {
        tg__pull *pull = &m->pulls[m->count++];
        *pull = (tg__pull){.weight = LANDMARK_SHARE, .grip = 1};
        memcpy(pull->rest, moving->landmarks[i], sizeof pull->rest);
        memcpy(pull->target, m->fixed.anatomy->landmarks[i], sizeof pull->target);
    }
    return TG_OK;
}

static tg_status improve_pose(tg_transform *pose, matcher *m, int rounds)
{
    const tg__anatomy *moving = m->moving.anatomy;
    g_autofree float(*from)[3] = NULL, (*to)[3] = NULL;
    TG_ALLOCATE(from, moving->point_count + m->fixed.anatomy->point_count);
    TG_ALLOCATE(to, moving->point_count + m->fixed.anatomy->point_count);
    for (int round = 0; round < rounds; round++) {
        tg__move_points(m->moving.now, pose, moving->points, moving->point_count);
        TG_TRY(match(m));
        for (size_t i = 0; i < m->count; i++) {
            memcpy(from[i], m->pulls[i].rest, sizeof *from);
            memcpy(to[i], m->pulls[i].target, sizeof *to);
        }
        if (m->count >= 3)
            TG_TRY(tg__rigid_fit(pose, from, to, m->count, true));
    }
    return TG_OK;
}

tg_status tg__anatomy_pose(tg_transform *out, const tg__anatomy *moving, const tg__anatomy *fixed)
{
    const double clearly_better = 0.7;
    g_auto(matcher) m = {0};
    TG_TRY(matcher_init(&m, moving, fixed, POSE_VERTICES));
    tg_transform from, to;
    double from_radius, to_radius;
    TG_TRY(tg__surface_frame(&from, &from_radius, m.moving.anatomy->parts));
    TG_TRY(tg__surface_frame(&to, &to_radius, m.fixed.anatomy->parts));
    double s = to_radius / from_radius;
    *out = tg__then(tg__then(tg__translation(tg__scale(tg__origin_of(&from), -1)),
                             tg__scaling(tg__vec_of(s, s, s))),
                    tg__translation(tg__origin_of(&to)));
    TG_TRY(improve_pose(out, &m, POSE_ROUNDS));
    double least = clearly_better * m.mean_distance_mm;
    for (int flips = 0; flips < 4; flips++) {
        double x = flips & 1 ? -1 : 1, y = flips & 2 ? -1 : 1;
        tg_transform turn = tg__scaling(tg__scale(tg__vec_of(x, y, x * y), s));
        tg_transform pose = tg__then(tg__then(tg__inverse(from), turn), to);
        TG_TRY(improve_pose(&pose, &m, 2));
        if (m.mean_distance_mm < least) {
            least = m.mean_distance_mm;
            *out = pose;
        }
    }
    return improve_pose(out, &m, 2);
}

static size_t vertices_for(size_t cells)
{
    return MAX(VERTICES_A_CELL_FACE * cells * cells, POSE_VERTICES);
}

static tg_status register_level(tg_ffd *ffd, const tg__anatomy *moving, const tg__anatomy *fixed,
                                size_t cells, const tg__ffd_plan *plan)
{
    g_auto(matcher)
        m = {.moving.has_extra = plan->has_extra[0], .fixed.has_extra = plan->has_extra[1]};
    TG_TRY(matcher_init(&m, moving, fixed, plan->keeps_vertices ? SIZE_MAX : vertices_for(cells)));
    for (int round = 0; round < ROUNDS_A_LEVEL * (cells < 6 ? 2 : 1); round++) {
        tg__ffd_move(m.moving.now, ffd, m.moving.anatomy->points, m.moving.anatomy->point_count);
        TG_TRY(match(&m));
        TG_TRY(tg__ffd_solve(ffd, m.pulls, m.count,
                             plan->stiffness * BENDING_WEIGHT / pow((double)cells, 3),
                             SOLVER_STEPS));
    }
    return TG_OK;
}

tg_status tg__ffd_register(tg_ffd **out, const tg__anatomy *moving, const tg__anatomy *fixed,
                           const int grid[3], tg__ffd_plan plan)
{
    *out = NULL;
    g_autoptr(tg_ffd) ffd = NULL;
    TG_TRY(tg__ffd_new(&ffd, moving->points, moving->point_count, (int[]){2, 2, 2}));
    int most_cells = MAX(MAX(grid[0], grid[1]), grid[2]) - 1, halvings = 0;
    while (most_cells > plan.first_cells << halvings)
        halvings++;
    for (; halvings >= 0; halvings--) {
        int level[3];
        for (int axis = 0; axis < 3; axis++)
            level[axis] = ((grid[axis] - 2) >> halvings) + 2;
        TG_TRY(tg__ffd_regrid(ffd, level));
        TG_TRY(register_level(ffd, moving, fixed, ((most_cells - 1) >> halvings) + 1, &plan));
    }
    *out = g_steal_pointer(&ffd);
    return TG_OK;
}

void tg__ffd_grid_for(int grid[3], const tg_mesh *mesh, int longest)
{
    tg__vec low, high;
    tg__points_bounds(&low, &high, mesh->vertices, mesh->vertex_count);
    tg__vec extent = tg__sub(high, low);
    double most = MAX(MAX(extent.x, extent.y), MAX(extent.z, 1e-30));
    for (int axis = 0; axis < 3; axis++)
        grid[axis] = MAX((int)lround((longest - 1) * extent.at[axis] / most) + 1, 2);
}

static tg_status sample_evenly(tg__anatomy **out, const tg_mesh *mesh, size_t vertices)
{
    g_autoptr(tg_mesh) even = NULL;
    g_autoptr(tg__anatomy) whole = NULL;
    TG_TRY(tg__mesh_refine(&even, mesh, sqrt(tg__mesh_area(mesh) / (double)(4 * vertices))));
    TG_TRY(tg__anatomy_new(&whole, even, 1, NULL, 0));
    return tg__anatomy_coarsen(out, whole, 4 * vertices);
}

/* For each of the two, the share of its area that the other has nothing like. */
static tg_status find_extra_shares(double shares[2], const tg_mesh *const meshes[2])
{
    size_t both = meshes[0]->vertex_count + meshes[1]->vertex_count,
           starts[] = {0, meshes[0]->vertex_count};
    g_autofree tg__hit *hits = NULL;
    g_autofree float *distances = NULL, *areas = NULL;
    TG_ALLOCATE(hits, both);
    TG_ALLOCATE(distances, both);
    TG_ALLOCATE(areas, both);
    double quartiles[2], diagonal_mm = INFINITY;
    for (int n = 0; n < 2; n++) {
        const tg_mesh *own = meshes[n];
        g_autoptr(tg__search) other = NULL;
        TG_TRY(tg__search_new(&other, meshes[!n]));
        TG_TRY(tg__search_closest(hits, other, own->vertices, NULL, own->vertex_count, INFINITY));
        for (size_t v = 0; v < own->vertex_count; v++)
            distances[starts[n] + v] = fabsf(hits[v].distance);
        tg__vertex_measures(areas + starts[n], NULL, own);
        quartiles[n] =
            tg__quantile(distances + starts[n], areas + starts[n], own->vertex_count, 0.75);
        tg__vec low, high;
        tg__points_bounds(&low, &high, own->vertices, own->vertex_count);
        diagonal_mm = fmin(diagonal_mm, tg__distance(low, high));
    }
    for (int n = 0; n < 2; n++) {
        double reach_mm = fmax(EXTRA_QUARTILES * quartiles[!n], EXTRA_DIAGONALS * diagonal_mm),
               far = 0;
        for (size_t v = starts[n]; v < starts[n] + meshes[n]->vertex_count; v++)
            far += distances[v] > reach_mm ? areas[v] : 0;
        shares[n] = far / tg__mesh_area(meshes[n]);
    }
    return TG_OK;
}

void tg_ffd_options_init(tg_ffd_options *options)
{
    *options = (tg_ffd_options){TG_FFD_OPTIONS_VERSION, .grid_size = 16, .stiffness = 1};
}

tg_status tg_ffd_register(tg_ffd **out, const tg_mesh *moving, const tg_mesh *fixed,
                          const tg_ffd_options *options)
{
    *out = NULL;
    TG__TAKE_OPTIONS(tg_ffd_options, options);
    if (options->grid_size < 2 || options->grid_size > 64)
        return tg__fail(TG_ERROR_ARGUMENT, "the deformation grid takes 2 to 64 points, not %d",
                        options->grid_size);
    if (!(options->stiffness >= 1e-3 && options->stiffness <= 1e6))
        return tg__fail(TG_ERROR_ARGUMENT, "the stiffness takes 0.001 to 1000000, not %g",
                        options->stiffness);
    if (!(tg__mesh_area(moving) > 0 && tg__mesh_area(fixed) > 0))
        return tg__fail(TG_ERROR_INPUT, "a surface with no area cannot be registered");

    size_t vertices = vertices_for(options->grid_size);
    g_autoptr(tg__anatomy) from = NULL, to = NULL;
    TG_TRY(tg__progress("deforming", 0));
    /* Sampling shrinks a surface a little, so both are sampled equally densely. */
    const double most_area_ratio = 8;
    double ratio = tg__mesh_area(fixed) / tg__mesh_area(moving);
    TG_TRY(sample_evenly(&from, moving,
                         (size_t)((double)vertices * CLAMP(1 / ratio, 1, most_area_ratio))));
    TG_TRY(
        sample_evenly(&to, fixed, (size_t)((double)vertices * CLAMP(ratio, 1, most_area_ratio))));
    int grid[3];
    tg__ffd_grid_for(grid, moving, options->grid_size);
    double shares[2];
    TG_TRY(find_extra_shares(shares, (const tg_mesh *[]){from->parts, to->parts}));
    int larger = shares[1] > shares[0];
    tg__ffd_plan plan = {2, options->stiffness, .keeps_vertices = true};
    if ((plan.has_extra[larger] = shares[larger] > EXTRA_SHARE))
        tg__notice("%.0f%% of the %s surface has nothing like it in the other, and does not pull "
                   "on the deformation",
                   100 * shares[larger], larger ? "measured" : "moving");
    return tg__ffd_register(out, from, to, grid, plan);
}
