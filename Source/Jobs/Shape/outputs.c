/* The surfaces and points that `shape build` writes. */
#include "Jobs/Shape/study.h"

#include "Shape/carry.h"

typedef struct member_files {
    const char *surface, *local, *world, *paper;
} member_files;

typedef struct writer {
    tg__shape_study *study;
    member_files *files;
} writer;

static tg_status write_member(size_t index, void *payload)
{
    const writer *w = payload;
    tg__shape_study *study = w->study;
    tg__shape_member *member = &study->members[index];
    const member_files *files = &w->files[index];
    const tg_mesh *landmarks = study->model->landmarks;
    size_t n = landmarks->vertex_count;
    g_autoptr(tg_mesh) surface = NULL;
    g_autoptr(tg__search) search = NULL;
    TG_TRY(tg__landmark_mesh(&surface, landmarks, study->found.after + index * n));
    TG_TRY(tg__search_new(&search, surface));
    TG_TRY(tg__vertex_distances(&member->coverage_mm, &member->largest_gap_mm,
                                study->subjects[index].mesh, search));
    tg_transform mirror = tg__mirror();
    if (study->subjects[index].is_mirrored)
        tg_mesh_transform(surface, &mirror);
    TG_TRY(tg__mesh_write(surface, files->surface));
    TG_TRY(tg__point_lines_write(surface->vertices, n, files->local));
    TG_TRY(tg__point_lines_write(study->aligned + index * n, n, files->world));
    if (!study->options.paper_files)
        return TG_OK;
    TG_TRY(tg__adopt_correspondence(&study->subjects[index], study->found.directions + index * n,
                                    landmarks));
    return tg__paper_files_write(&study->subjects[index], files->paper);
}

static const char *member_path(tg__output *output, const char *folder, const char *name,
                               const char *ending)
{
    g_autofree char *relative = g_strconcat(folder, "/", name, ending, NULL);
    return tg__output_path(output, relative);
}

tg_status tg__write_members(tg__output *output, tg__shape_study *study)
{
    g_autofree member_files *files = NULL;
    g_autoptr(GString) list = g_string_new(NULL);
    bool paper_files = study->options.paper_files;
    TG_ALLOCATE(files, study->count);
    for (size_t i = 0; i < study->count; i++) {
        const char *name = study->members[i].name;
        files[i] =
            (member_files){member_path(output, "surfaces", name, ".ply"),
                           member_path(output, "particles", name, "_local.particles"),
                           member_path(output, "particles", name, "_world.particles"),
                           paper_files ? member_path(output, "paper/shapes", name, ".pts") : NULL};
        g_string_append_printf(list, "shapes/%s.pts\n", name);
    }
    TG_TRY(tg__parallel("writing", study->count, write_member, &(writer){study, files}));
    if (!paper_files)
        return TG_OK;
    TG_TRY(tg__write_bytes(tg__output_path(output, "paper/list.txt"), list->str, list->len));
    return tg__paper_files_write(&(tg__shape){.mesh = study->model->landmarks},
                                 tg__output_path(output, "paper/landmarks.pts"));
}

tg_status tg__write_group_surfaces(tg__output *output, const tg__group_study *s)
{
    for (size_t g = 0; g < s->group_count; g++) {
        g_autofree char *name = g_strdup_printf("groups/mean-%zu.ply", g + 1);
        TG_TRY(tg__mesh_write(s->groups[g].mean, tg__output_path(output, name)));
    }
    tg__array arrays[] = {{.name = "difference_mm", .values = s->differences_mm},
                          {.name = "p_corrected", .values = s->p_values}};
    return tg__vtp_write(s->mean, arrays, G_N_ELEMENTS(arrays),
                         tg__output_path(output, "groups/difference.vtp"));
}

tg_status tg__find_points_owner(ptrdiff_t *out, const tg__shape_study *study)
{
    const char *given = study->options.points_on;
    g_autofree char *name =
        given ? g_strdup(given) : g_path_get_basename(study->options.points_path);
    if (!given)
        name[strcspn(name, ".")] = 0;
    *out = tg__find_member(study, name);
    if (*out >= 0 || !g_ascii_strcasecmp(name, "mean"))
        return TG_OK;
    return tg__fail(TG_ERROR_ARGUMENT,
                    "no subject is called '%s'; give --points-on the name of the one that the "
                    "points lie on, or mean",
                    name);
}

/* `mesh` is room for the result's landmarks, which it borrows. */
static tg__landmarked landmarked(tg_mesh *mesh, const tg__shape_study *study, ptrdiff_t subject)
{
    *mesh = *study->mean;
    if (subject >= 0)
        mesh->vertices = study->found.after + subject * mesh->vertex_count;
    return (tg__landmarked){mesh, subject >= 0 ? study->subjects[subject].mesh : mesh};
}

static double side_of(const tg__shape_study *study, ptrdiff_t subject, int axis)
{
    return axis == 0 && subject >= 0 && study->subjects[subject].is_mirrored ? -1 : 1;
}

tg_status tg__write_carried_points(tg__output *output, const tg__shape_study *study,
                                   const tg_points *points)
{
    /* Of the root of the area: about the radius of a ball. */
    const double greatest_height = 0.25;
    ptrdiff_t owner;
    tg_mesh mesh;
    size_t count = points->count;
    g_autofree float(*places)[3] = NULL;
    g_autofree double(*positions)[3] = NULL;
    g_autofree tg__attachment *attachments = NULL;
    TG_TRY(tg__find_points_owner(&owner, study));
    TG_ALLOCATE(places, count);
    TG_ALLOCATE(positions, count);
    TG_ALLOCATE(attachments, count);
    for (size_t i = 0; i < count; i++)
        for (int axis = 0; axis < 3; axis++)
            places[i][axis] = (float)(side_of(study, owner, axis) * points->positions_mm[i][axis]);
    TG_TRY(tg__attach_points(attachments, places, count, landmarked(&mesh, study, owner)));
    for (size_t i = 0; i < count; i++)
        if (fabs(attachments[i].height) > greatest_height)
            return tg__fail(TG_ERROR_INPUT,
                            "%s: point %zu lies %.3g mm from that shape; check --points-on, and "
                            "whether the file is in RAS or LPS",
                            study->options.points_path, i + 1,
                            fabs(attachments[i].height) * sqrt(tg__mesh_area(&mesh)));
    for (ptrdiff_t s = -1; s < (ptrdiff_t)study->count; s++) {
        TG_TRY(tg__place_attached(places, attachments, count, landmarked(&mesh, study, s)));
        for (size_t i = 0; i < count; i++)
            for (int axis = 0; axis < 3; axis++)
                positions[i][axis] = side_of(study, s, axis) * places[i][axis];
        TG_TRY(tg__points_write(
            s == owner ? points : &(tg_points){count, positions, points->names},
            s < 0 ? tg__output_path(output, "mean.mrk.json")
                  : member_path(output, "points", study->members[s].name, ".mrk.json")));
    }
    return TG_OK;
}
