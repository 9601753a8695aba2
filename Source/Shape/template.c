#include "Shape/template.h"

#include "Geometry/intersections.h"
#include "Registration/ffd_template.h"

enum {
    /* Deformations are found with a template of this many vertices, however many landmarks they
     * then carry. */
    FITTING_VERTICES = 2500,
    COARSE_GRID = 10, /* control points along the longest side: for the proportions, */
    FINE_GRID = 24    /* and then for the detail */
};

tg_status tg__lay_on_surface(tg_mesh *mesh, const tg__search *surface)
{
    g_autofree tg__hit *hits = NULL;
    g_autofree float(*normals)[3] = NULL;
    TG_ALLOCATE(hits, mesh->vertex_count);
    TG_ALLOCATE(normals, mesh->vertex_count);
    tg__vertex_measures(NULL, normals, mesh);
    TG_TRY(
        tg__search_closest(hits, surface, mesh->vertices, normals, mesh->vertex_count, INFINITY));
    for (size_t v = 0; v < mesh->vertex_count; v++)
        if (hits[v].triangle != TG__NO_TRIANGLE)
            tg__store(mesh->vertices[v],
                      tg__closest_on_triangle(NULL, tg__search_mesh(surface), hits[v].triangle,
                                              tg__load(mesh->vertices[v])));
    return TG_OK;
}

/* Decimation crowds vertices where the surface bends; relaxing then evens the triangles out. */
static tg_status remesh(tg_mesh **out, const tg_mesh *surface, size_t vertices)
{
    g_autoptr(tg_mesh) fine = NULL, even = NULL;
    TG_TRY(tg__mesh_refine(&fine, surface, sqrt(tg__mesh_area(surface) / (double)(4 * vertices))));
    TG_TRY(tg_mesh_decimate(out, fine, 2 * vertices));
    TG_TRY(tg_mesh_copy(&even, *out));
    TG_TRY(tg__relax_on_surface(even, surface));
    TG_TRY(tg__keep_untangled(even->vertices, NULL, *out));
    memcpy((*out)->vertices, even->vertices, even->vertex_count * sizeof *even->vertices);
    return TG_OK;
}

typedef struct fitting {
    const tg__shape *subjects;
    const tg_transform *poses;
    size_t count, used; /* `used` of the subjects are fitted, evenly spread */
    const tg_mesh *template;
    tg_mesh *guide;     /* the template, with FITTING_VERTICES */
    float (*fitted)[3]; /* in the frame of the poses */
} fitting;

static tg_status fit_subject(size_t index, void *payload)
{
    const fitting *job = payload;
    size_t s = index * job->count / job->used, n = job->template->vertex_count;
    g_autoptr(tg__anatomy) fixed = NULL, moving = NULL;
    g_autoptr(tg_mesh) fewer = NULL, surface = NULL;
    TG_TRY(tg_mesh_decimate(&fewer, job->subjects[s].mesh, 2 * FITTING_VERTICES));
    TG_TRY(tg__mesh_refine(&surface, fewer, sqrt(tg__mesh_area(fewer) / FITTING_VERTICES)));
    TG_TRY(tg__anatomy_new(&fixed, surface, 1, NULL, 0));
    tg__move_points(fixed->points, &job->poses[s], fixed->points, fixed->point_count);
    TG_TRY(tg__anatomy_new(&moving, job->guide, 1, NULL, 0));
    float(*points)[3] = job->fitted + index * n;
    memcpy(points, job->template->vertices, n * sizeof *points);
    for (int pass = 0; pass < 2; pass++) {
        g_autoptr(tg_ffd) ffd = NULL;
        int grid[3];
        tg__ffd_grid_for(grid, moving->parts, pass ? FINE_GRID : COARSE_GRID);
        TG_TRY(
            tg__ffd_register(&ffd, moving, fixed, grid,
                             (tg__ffd_plan){pass ? FINE_GRID / 2 : 2, 1, .keeps_vertices = true}));
        tg__ffd_move(moving->points, ffd, moving->points, moving->point_count);
        tg__ffd_move(points, ffd, points, n);
    }
    return TG_OK;
}

static tg_status fit_template(fitting job, const char *stage)
{
    g_autoptr(tg_mesh) guide = NULL;
    TG_TRY(tg__mesh_refine(&guide, job.template,
                           sqrt(tg__mesh_area(job.template) / FITTING_VERTICES)));
    job.guide = guide;
    return tg__parallel(stage, job.used, fit_subject, &job);
}

tg_status tg__mean_template(tg_mesh **out, const tg__shape *subjects, const tg_transform *poses,
                            size_t count, size_t source, size_t vertices)
{
    *out = NULL;
    g_autoptr(tg_mesh) mean = NULL;
    g_autofree float(*fitted)[3] = NULL;
    TG_TRY(remesh(&mean, subjects[source].mesh, MAX(vertices, FITTING_VERTICES)));
    tg_mesh_transform(mean, &poses[source]);
    size_t n = mean->vertex_count, used = MIN(count, TG__TEMPLATE_SUBJECTS);
    TG_ALLOCATE(fitted, used * n);
    TG_TRY(
        fit_template((fitting){subjects, poses, count, used, mean, .fitted = fitted}, "template"));
    for (size_t v = 0; v < n; v++) {
        tg__vec sum = {0};
        for (size_t i = 0; i < used; i++)
            sum = tg__add(sum, tg__load(fitted[i * n + v]));
        tg__store(mean->vertices[v], tg__scale(sum, 1 / (double)used));
    }
    return remesh(out, mean, vertices);
}

static void free_search(void *search)
{
    tg__search_free(search);
}

tg_status tg__correspond_by_template(tg__correspondence *out, const tg__shape *subjects,
                                     const tg_transform *poses, size_t count,
                                     const tg__correspondence_options *options)
{
    size_t n = options->landmarks->vertex_count;
    TG_ALLOCATE(out->before, count * n);
    TG_TRY(fit_template(
        (fitting){subjects, poses, count, count, options->landmarks, .fitted = out->before},
        "deforming"));
    g_autoptr(GPtrArray) surfaces = g_ptr_array_new_with_free_func(free_search);
    for (size_t s = 0; s < count; s++) {
        tg__search *surface;
        TG_TRY(tg__search_new(&surface, subjects[s].mesh));
        g_ptr_array_add(surfaces, surface);
        tg_mesh own = *options->landmarks;
        own.vertices = out->before + s * n;
        tg_transform back = tg__inverse(poses[s]);
        tg__move_points(own.vertices, &back, own.vertices, n);
        TG_TRY(tg__lay_on_surface(&own, surface));
    }
    return tg__slide_landmarks(out, (tg__search *const *)surfaces->pdata, count, options);
}
