#include "Registration/ffd_template.h"

#include "Core/order.h"

enum {
    TRAITS = 5,
    RELAXATIONS = 8,
    SMOOTHING_ITERATIONS = 20, /* takes a label's steps off */
    ROUGH_GRID = 9             /* control points along the longest side */
};

/* A subject that is turned farther was not scanned in the others' axes. */
static const double MOST_POSTURE_DEGREES = 25;
/* Splitting edges at this share of the spacing wanted leaves about as many vertices as wanted. */
static const double SPLIT_SHARE = 0.85;
/* An organ gets this share of the outer surface's vertices for each share of its width, as it is
 * known less exactly; but enough to keep its form. */
static const double ORGAN_DENSITY = 0.7, LEAST_ORGAN_SHARE = 0.1;
/* Control points along a part, over the root of its vertices: a cell then holds a few of them. */
static const double GRID_PER_ROOT_VERTEX = 0.45;

tg_status tg__relax_on_surface(tg_mesh *mesh, const tg_mesh *surface)
{
    size_t count = mesh->vertex_count;
    g_autoptr(tg__search) search = NULL;
    g_autofree tg__vec *sums = NULL;
    g_autofree float *areas = NULL, (*normals)[3] = NULL;
    g_autofree tg__hit *hits = NULL;
    g_autofree bool *on_border = NULL;
    TG_TRY(tg__mesh_border(&on_border, mesh));
    TG_TRY(tg__search_new(&search, surface));
    TG_ALLOCATE(sums, count);
    TG_ALLOCATE(areas, count);
    TG_ALLOCATE(normals, count);
    TG_ALLOCATE(hits, count);
    for (int round = 0; round < RELAXATIONS; round++) {
        tg__vertex_measures(areas, normals, mesh);
        memset(sums, 0, count * sizeof *sums);
        for (size_t t = 0; t < mesh->triangle_count; t++)
            for (int corner = 0; corner < 3; corner++) {
                uint32_t v = mesh->triangles[t][corner];
                tg__vec away = tg__sub(tg__triangle_centre(mesh, t), tg__corner(mesh, t, corner));
                sums[v] = tg__step(sums[v], away, tg__length(tg__area_normal(mesh, t)) / 3);
            }
        for (size_t v = 0; v < count; v++) {
            if (on_border && on_border[v])
                continue;
            tg__vec normal = tg__load(normals[v]);
            tg__vec along = tg__step(sums[v], normal, -tg__dot(sums[v], normal));
            tg__store(mesh->vertices[v],
                      tg__step(tg__load(mesh->vertices[v]), along, 1 / (areas[v] + 1e-30)));
        }
        TG_TRY(tg__search_closest(hits, search, mesh->vertices, NULL, count, INFINITY));
        for (size_t v = 0; v < count; v++)
            tg__store(mesh->vertices[v], tg__closest_on_triangle(NULL, surface, hits[v].triangle,
                                                                 tg__load(mesh->vertices[v])));
    }
    return TG_OK;
}

static tg_status even_mesh(tg_mesh **out, const tg_mesh *mesh, size_t vertices)
{
    g_autoptr(tg_mesh) smooth = NULL, coarse = NULL, even = NULL;
    double spacing_mm = SPLIT_SHARE * sqrt(tg__mesh_area(mesh) / (double)vertices);
    TG_TRY(tg__mesh_refine(&smooth, mesh, spacing_mm));
    TG_TRY(tg_mesh_smooth(smooth, TG_SMOOTHING_VOLUME_PRESERVING, SMOOTHING_ITERATIONS));
    TG_TRY(tg_mesh_decimate(&coarse, smooth, MIN(vertices, smooth->triangle_count)));
    TG_TRY(tg__relax_on_surface(coarse, smooth));
    TG_TRY(tg__mesh_refine(&even, coarse, spacing_mm));
    TG_TRY(tg__relax_on_surface(even, smooth));
    *out = g_steal_pointer(&even);
    return TG_OK;
}

typedef struct evening {
    const tg__anatomy *anatomy;
    size_t vertices;
    tg_mesh **parts;
} evening;

static tg_status even_part(size_t p, void *payload)
{
    const evening *job = payload;
    const tg_mesh *parts = job->anatomy->parts;
    double share = sqrt(tg__mesh_area(&parts[p]) / tg__mesh_area(parts));
    return even_mesh(&job->parts[p], &parts[p],
                     (size_t)((double)job->vertices *
                              (p ? CLAMP(ORGAN_DENSITY * share, LEAST_ORGAN_SHARE, 1) : 1)));
}

static tg_status even_anatomy(tg__anatomy **out, const tg__anatomy *anatomy, size_t vertices)
{
    g_autoptr(GPtrArray) owned = g_ptr_array_new_with_free_func((GDestroyNotify)tg_mesh_free);
    g_ptr_array_set_size(owned, (gint)anatomy->part_count);
    evening job = {anatomy, vertices, (tg_mesh **)owned->pdata};
    TG_TRY(tg__parallel(NULL, anatomy->part_count, even_part, &job));
    g_autofree tg_mesh *parts = g_new(tg_mesh, anatomy->part_count);
    for (size_t p = 0; p < anatomy->part_count; p++)
        parts[p] = *job.parts[p];
    return tg__anatomy_new(out, parts, anatomy->part_count, anatomy->landmarks,
                           anatomy->landmark_count);
}

/* The subject nearest the median in the size and topology of every part. */
static tg_status most_typical(size_t *out, tg__anatomy *const *subjects, size_t count)
{
    if (!count)
        return tg__fail(TG_ERROR_INPUT, "a template needs a subject");
    double oddness[TG__TEMPLATE_SUBJECTS] = {0};
    for (size_t p = 0; p < subjects[0]->part_count; p++) {
        float traits[TRAITS][TG__TEMPLATE_SUBJECTS];
        for (size_t s = 0; s < count; s++) {
            tg_mesh_facts facts;
            TG_TRY(tg_mesh_describe(&facts, &subjects[s]->parts[p]));
            for (int axis = 0; axis < 3; axis++)
                traits[axis][s] = (float)log(facts.high_mm[axis] - facts.low_mm[axis] + 1e-9);
            traits[3][s] = (float)facts.pieces;
            traits[4][s] = (float)facts.genus;
        }
        for (int trait = 0; trait < TRAITS; trait++) {
            double median = tg__quantile(traits[trait], NULL, count, 0.5);
            for (size_t s = 0; s < count; s++)
                oddness[s] += fabs(traits[trait][s] - median);
        }
    }
    *out = 0;
    for (size_t s = 1; s < count; s++)
        *out = oddness[s] < oddness[*out] ? s : *out;
    return TG_OK;
}

typedef struct averaging {
    tg__anatomy *subjects[TG__TEMPLATE_SUBJECTS];
    const tg__anatomy *reference;
    tg__detail detail;
    float (*fitted)[3];
} averaging;

static tg_status fit_reference(size_t subject, void *payload)
{
    const averaging *job = payload;
    float(*points)[3] = job->fitted + subject * job->reference->point_count;
    TG_TRY(tg__template_fit(points, NULL, job->reference, job->subjects[subject], job->detail));
    return tg__template_centre(points, job->reference);
}

tg_status tg__template_new(tg__anatomy **out, tg__anatomy *const *subjects, size_t count,
                           size_t vertices, tg__detail detail)
{
    *out = NULL;
    averaging job = {.detail = detail};
    size_t used = MIN(count, TG__TEMPLATE_SUBJECTS), typical;
    for (size_t s = 0; s < used; s++)
        job.subjects[s] = subjects[s * count / used];
    g_autoptr(tg__anatomy) average = NULL;
    g_autofree float(*fitted)[3] = NULL;
    TG_TRY(most_typical(&typical, job.subjects, used));
    TG_TRY(even_anatomy(&average, job.subjects[typical], vertices));
    TG_ALLOCATE(fitted, used * average->point_count);
    job.reference = average;
    job.fitted = fitted;
    TG_TRY(tg__parallel("template", used, fit_reference, &job));
    for (size_t v = 0; v < average->point_count; v++) {
        tg__vec sum = {0};
        for (size_t s = 0; s < used; s++)
            sum = tg__add(sum, tg__load(fitted[s * average->point_count + v]));
        tg__store(average->points[v], tg__scale(sum, 1 / (double)used));
    }
    /* What is left of one subject's voxel steps is no feature of a rough average. */
    for (size_t p = 0; detail == TG__ROUGH && p < average->part_count; p++) {
        g_autoptr(tg_mesh) smooth = NULL;
        TG_TRY(tg_mesh_copy(&smooth, &average->parts[p]));
        TG_TRY(tg_mesh_smooth(smooth, TG_SMOOTHING_VOLUME_PRESERVING, SMOOTHING_ITERATIONS));
        memcpy(average->parts[p].vertices, smooth->vertices,
               smooth->vertex_count * sizeof *smooth->vertices);
    }
    *out = g_steal_pointer(&average);
    return TG_OK;
}

static tg_status refine_part(tg_mesh *part, const tg_mesh *fixed)
{
    g_autoptr(tg__anatomy) moving = NULL, whole = NULL;
    g_autoptr(tg_ffd) ffd = NULL;
    int grid[3], grid_size = (int)(GRID_PER_ROOT_VERTEX * sqrt((double)part->vertex_count)) + 3;
    tg__ffd_grid_for(grid, part, grid_size);
    TG_TRY(tg__anatomy_new(&moving, part, 1, NULL, 0));
    TG_TRY(tg__anatomy_new(&whole, fixed, 1, NULL, 0));
    TG_TRY(
        tg__ffd_register(&ffd, moving, whole, grid, (tg__ffd_plan){grid_size / 2, .stiffness = 1}));
    tg__ffd_move(part->vertices, ffd, part->vertices, part->vertex_count);
    return TG_OK;
}

tg_status tg__template_fit(float (*out)[3], tg_ffd **shared, const tg__anatomy *template,
                           const tg__anatomy *subject, tg__detail detail)
{
    g_autoptr(tg__anatomy) posed = NULL;
    g_autoptr(tg_ffd) ffd = NULL;
    tg_transform pose;
    TG_TRY(tg__anatomy_coarsen(&posed, subject, 2 * template->parts[0].vertex_count));
    TG_TRY(tg__anatomy_pose(&pose, template, posed));
    tg_transform back = tg__inverse(pose);
    tg__move_points(posed->points, &back, posed->points, posed->point_count);
    int rough_grid[3];
    tg__ffd_grid_for(rough_grid, &template->parts[0], ROUGH_GRID);
    TG_TRY(tg__ffd_register(&ffd, template, posed,
                            detail == TG__FINE ? TG__SHARED_GRID : rough_grid,
                            (tg__ffd_plan){2, .stiffness = 1}));
    tg__ffd_move(out, ffd, template->points, template->point_count);
    tg__move_points(out, &pose, out, template->point_count);
    for (size_t p = 0; detail == TG__FINE && p < template->part_count; p++) {
        tg_mesh part = tg__part_at(template, p, out);
        TG_TRY(refine_part(&part, &subject->parts[p]));
    }
    memcpy(out + template->point_count - template->landmark_count, subject->landmarks,
           template->landmark_count * sizeof *out);
    if (shared)
        *shared = g_steal_pointer(&ffd);
    return TG_OK;
}

tg_status tg__template_centre(float (*points)[3], const tg__anatomy *template)
{
    size_t count = template->parts[0].vertex_count;
    tg_transform move;
    TG_TRY(tg__rigid_fit(&move, points, template->points, count, false));
    if (tg__turn_degrees(&move) < MOST_POSTURE_DEGREES)
        move = tg__translation(
            tg__sub(tg__points_centre(template->points, count), tg__points_centre(points, count)));
    tg__move_points(points, &move, points, template->point_count);
    return TG_OK;
}
