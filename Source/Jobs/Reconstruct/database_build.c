#include "Jobs/Reconstruct/database.h"

#include "Core/options.h"
#include "Geometry/bodies.h"
#include "Geometry/field.h"
#include "IO/Tables/csv.h"
#include "IO/cases.h"
#include "IO/files.h"

/* Of the outer surface's diagonal: a landmark farther outside its box is in another frame. */
static const double MOST_LANDMARK_OVERHANG = 0.05;
/* An infant and an adult differ by less, and centimetres and millimetres by more. */
static const double MOST_SIZE_RATIO = 5;

void tg_database_options_init(tg_database_options *options)
{
    *options = (tg_database_options){TG_DATABASE_OPTIONS_VERSION, .vertices = 2500};
}

tg_database *tg__database_new(size_t count)
{
    tg_database *database = g_new0(tg_database, 1);
    database->count = count;
    database->names = g_ptr_array_new_with_free_func(g_free);
    database->group_names = g_ptr_array_new_with_free_func(g_free);
    database->landmark_names = g_ptr_array_new_with_free_func(g_free);
    database->subjects = g_new0(tg__anatomy *, count);
    database->groups = g_new(int, count);
    for (size_t s = 0; s < count; s++)
        database->groups[s] = TG__NO_GROUP;
    return database;
}

void tg_database_free(tg_database *database)
{
    if (!database)
        return;
    for (size_t s = 0; s < database->count; s++)
        tg__anatomy_free(database->subjects[s]);
    g_ptr_array_unref(database->names);
    g_ptr_array_unref(database->group_names);
    g_ptr_array_unref(database->landmark_names);
    g_free(database->subjects);
    g_free(database->groups);
    tg__atlas_free(database->atlas);
    g_free(database);
}

size_t tg_database_subject_count(const tg_database *database)
{
    return database->count;
}

double tg_database_residual_mm(const tg_database *database)
{
    double sum = 0;
    for (size_t s = 0; s < database->count; s++)
        sum += database->atlas->members[s].residual_mm;
    return sum / (double)database->count;
}

int tg__name_place(const GPtrArray *names, const char *name)
{
    for (guint i = 0; name && i < names->len; i++)
        if (g_ascii_strcasecmp(names->pdata[i], name) == 0)
            return (int)i;
    return -1;
}

typedef struct loading {
    tg_database *database;
    const char *const *paths;
    const tg_read_options *read;
    GHashTable *landmark_files; /* NULL without landmarks */
    const char *landmarks_folder;
} loading;

static tg_status surface_of_label(tg_mesh **out, const tg_volume *labels, int64_t label,
                                  const char *path)
{
    g_autoptr(tg__mask) mask = NULL;
    TG_TRY(tg__mask_from_labels(&mask, labels, label));
    if (!tg__mask_count(mask))
        return label ? tg__fail(TG_ERROR_INPUT,
                                "%s: no voxel has label %" G_GINT64_FORMAT
                                "; leave out this subject or that organ",
                                path, label)
                     : tg__fail(TG_ERROR_INPUT, "%s: no voxel is labelled; leave it out", path);
    if (!label) /* unlabelled cavities, such as airways, are not skin */
        TG_TRY(tg__mask_fill_holes(mask));
    return tg__isosurface(out, mask, NULL);
}

static tg_status surface_in_file(tg_mesh **out, const char *path, int64_t label,
                                 const tg_read_options *read)
{
    /* A surface is matched and scored at its vertices, so it needs at least about these. */
    const double outer_vertices = 10000, organ_vertices = 2000;
    g_autoptr(tg_mesh) mesh = NULL;
    TG_TRY(tg_mesh_read(&mesh, path, read));
    if (!(tg__mesh_area(mesh) > 0))
        return tg__fail(TG_ERROR_INPUT, "%s: the mesh has no area; export it again", path);
    return tg__mesh_refine(out, mesh,
                           sqrt(tg__mesh_area(mesh) / (label ? organ_vertices : outer_vertices)));
}

static tg_status surface_in_folder(tg_mesh **out, GHashTable *files, int64_t label,
                                   const char *folder, const tg_read_options *read)
{
    g_autofree char *name = tg__surface_name(label);
    const char *path = g_hash_table_lookup(files, name);
    if (!path || !tg_path_is_mesh(path))
        return tg__fail(TG_ERROR_INPUT, "%s: there is no mesh named %s, such as %s.ply", folder,
                        name, name);
    return surface_in_file(out, path, label, read);
}

static tg_status read_landmark_file(tg_points **out, const char **path, const loading *job,
                                    size_t subject)
{
    const char *name = job->database->names->pdata[subject];
    *path = g_hash_table_lookup(job->landmark_files, name);
    if (!*path)
        return tg__fail(TG_ERROR_INPUT, "%s: there are no landmarks for '%s'; add %s.mrk.json",
                        job->landmarks_folder, name, name);
    return tg_points_read(out, *path);
}

/* The first subject's named points are the landmarks. */
static tg_status name_landmarks(const loading *job)
{
    GPtrArray *names = job->database->landmark_names;
    g_autoptr(tg_points) points = NULL;
    const char *path;
    TG_TRY(read_landmark_file(&points, &path, job, 0));
    for (size_t i = 0; i < points->count && names->len <= TG__MOST_LANDMARKS; i++)
        if (*points->names[i] && !isnan(points->positions_mm[i][0]) &&
            tg__name_place(names, points->names[i]) < 0)
            g_ptr_array_add(names, g_strdup(points->names[i]));
    if (!names->len || names->len > TG__MOST_LANDMARKS)
        return tg__fail(TG_ERROR_INPUT, "%s: landmarks are 1 to %d points with names", path,
                        TG__MOST_LANDMARKS);
    return TG_OK;
}

static tg_status read_landmarks(float (*out)[3], const loading *job, size_t subject,
                                const tg_mesh *outer)
{
    const GPtrArray *names = job->database->landmark_names;
    g_autoptr(tg_points) points = NULL;
    const char *path;
    TG_TRY(read_landmark_file(&points, &path, job, subject));
    tg__vec low, high;
    tg__points_bounds(&low, &high, outer->vertices, outer->vertex_count);
    for (guint n = 0; n < names->len; n++) {
        size_t found = 0;
        for (size_t i = 0; i < points->count; i++)
            if (tg__name_place(names, points->names[i]) == (int)n &&
                !isnan(points->positions_mm[i][0]) && !found++)
                tg__store(out[n], tg__load_doubles(points->positions_mm[i]));
        if (found != 1)
            return tg__fail(TG_ERROR_INPUT,
                            "%s: %zu points are named '%s'; every subject needs one", path, found,
                            (char *)names->pdata[n]);
        for (int axis = 0; axis < 3; axis++)
            if (MAX(low.at[axis] - out[n][axis], out[n][axis] - high.at[axis]) >
                MOST_LANDMARK_OVERHANG * tg__distance(low, high))
                return tg__fail(TG_ERROR_INPUT,
                                "%s: '%s' lies off the subject; landmarks are in the scan's frame "
                                "(LPS, mm)",
                                path, (char *)names->pdata[n]);
    }
    return TG_OK;
}

static tg_status load_subject(size_t subject, void *payload)
{
    const loading *job = payload;
    tg_database *database = job->database;
    const char *path = job->paths[subject];
    g_autoptr(GHashTable) files = NULL;
    g_autoptr(tg_volume) labels = NULL;
    if (tg_path_is_mesh(path) && database->organ_count)
        return tg__fail(
            TG_ERROR_INPUT,
            "%s: a subject's meshes go in a folder, as outer.ply and organ-<label>.ply; "
            "give that folder",
            path);
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        TG_TRY(tg__cases_list(&files, NULL, path, TG__OBJECT_FILES));
    else if (!tg_path_is_mesh(path))
        TG_TRY(tg_volume_read(&labels, path, job->read));
    g_autoptr(GPtrArray) owned = g_ptr_array_new_with_free_func((GDestroyNotify)tg_mesh_free);
    tg_mesh parts[TG__MOST_ORGANS + 1];
    for (size_t p = 0; p <= database->organ_count; p++) {
        int64_t label = p ? database->organs[p - 1] : 0;
        tg_mesh *mesh = NULL;
        TG_TRY(labels  ? surface_of_label(&mesh, labels, label, path)
               : files ? surface_in_folder(&mesh, files, label, path, job->read)
                       : surface_in_file(&mesh, path, label, job->read));
        g_ptr_array_add(owned, mesh);
        parts[p] = *mesh;
    }
    float landmarks[TG__MOST_LANDMARKS][3];
    if (job->landmark_files)
        TG_TRY(read_landmarks(landmarks, job, subject, parts));
    return tg__anatomy_new(&database->subjects[subject], parts, owned->len, landmarks,
                           database->landmark_names->len);
}

static tg_status read_groups(tg_database *database, const char *path)
{
    g_autoptr(tg__csv) table = NULL;
    TG_TRY(tg__csv_read(&table, path, (const char *[]){"name", "group", NULL}));
    int names = tg__csv_column(table, "name"), groups = tg__csv_column(table, "group");
    if (names < 0 || groups < 0)
        return tg__fail(TG_ERROR_INPUT, "%s: the table needs the columns name and group", path);
    for (size_t row = 0; row < table->rows->len; row++) {
        const char *name = tg__csv_cell(table, row, names),
                   *group = tg__csv_cell(table, row, groups);
        g_autofree char *stem = tg__case_name(name);
        int subject = tg__name_place(database->names, name);
        subject = subject < 0 ? tg__name_place(database->names, stem) : subject;
        if (subject < 0 || !*group)
            continue;
        if (tg__name_place(database->group_names, group) < 0)
            g_ptr_array_add(database->group_names, g_strdup(group));
        int place = tg__name_place(database->group_names, group);
        if (database->groups[subject] != TG__NO_GROUP && database->groups[subject] != place)
            return tg__fail(TG_ERROR_INPUT, "%s: row %zu gives '%s' a second group; keep one", path,
                            tg__csv_line(table, row), name);
        database->groups[subject] = place;
    }
    for (size_t s = 0; s < database->count; s++)
        if (database->groups[s] == TG__NO_GROUP)
            return tg__fail(TG_ERROR_INPUT, "%s: '%s' has no group; add a row for it", path,
                            (char *)database->names->pdata[s]);
    return TG_OK;
}

static tg_status check_options(const tg_database_options *options, size_t count)
{
    if (count < TG__LEAST_SUBJECTS || count > TG__MOST_SUBJECTS)
        return tg__fail(TG_ERROR_ARGUMENT, "a database takes %d to %d subjects, not %zu",
                        TG__LEAST_SUBJECTS, TG__MOST_SUBJECTS, count);
    if (options->vertices < TG__LEAST_VERTICES || options->vertices > TG__MOST_VERTICES)
        return tg__fail(TG_ERROR_ARGUMENT, "--vertices takes %d to %d, not %d", TG__LEAST_VERTICES,
                        TG__MOST_VERTICES, options->vertices);
    if (options->organ_count > TG__MOST_ORGANS)
        return tg__fail(TG_ERROR_ARGUMENT, "--organs takes up to %d labels, such as 2,3",
                        TG__MOST_ORGANS);
    for (size_t i = 0; i < options->organ_count; i++)
        for (size_t j = 0; j <= i; j++)
            if (options->organs[i] == (j < i ? options->organs[j] : 0))
                return tg__fail(TG_ERROR_ARGUMENT, "--organs takes each label once, and not 0");
    return TG_OK;
}

/* One subject in other units would spoil the whole prior. */
static tg_status check_sizes(const tg_database *database, const char *const *paths)
{
    double first = sqrt(tg__mesh_area(database->subjects[0]->parts));
    for (size_t s = 1; s < database->count; s++) {
        double ratio = sqrt(tg__mesh_area(database->subjects[s]->parts)) / first;
        if (!(ratio > 1 / MOST_SIZE_RATIO && ratio < MOST_SIZE_RATIO))
            return tg__fail(TG_ERROR_INPUT, "%s is %.3g times the size of %s; check their units",
                            paths[s], ratio, paths[0]);
    }
    return TG_OK;
}

tg_status tg_database_build(tg_database **out, const char *const *subjects, size_t count,
                            const tg_database_options *options)
{
    *out = NULL;
    TG__TAKE_OPTIONS(tg_database_options, options);
    TG_TRY(check_options(options, count));
    g_autoptr(tg_database) database = tg__database_new(count);
    database->vertices = options->vertices;
    database->organ_count = options->organ_count;
    for (size_t i = 0; i < options->organ_count; i++)
        database->organs[i] = options->organs[i];
    for (size_t s = 0; s < count; s++) {
        g_ptr_array_add(database->names, tg__case_name(subjects[s]));
        int first = tg__name_place(database->names, database->names->pdata[s]);
        if (first != (int)s)
            return tg__fail(TG_ERROR_INPUT, "%s and %s have the same name; rename one",
                            subjects[first], subjects[s]);
    }
    if (options->groups_path)
        TG_TRY(read_groups(database, options->groups_path));
    g_autoptr(GHashTable) landmark_files = NULL;
    if (options->landmarks_folder)
        TG_TRY(tg__cases_list(&landmark_files, NULL, options->landmarks_folder, TG__POINT_FILES));
    loading job = {database, subjects, options->read, landmark_files, options->landmarks_folder};
    if (landmark_files)
        TG_TRY(name_landmarks(&job));
    TG_TRY(tg__parallel("reading", count, load_subject, &job));
    TG_TRY(check_sizes(database, subjects));
    TG_TRY(tg__atlas_new(&database->atlas, database->subjects, database->groups, count,
                         database->subjects, count, database->vertices));
    *out = g_steal_pointer(&database);
    return TG_OK;
}
