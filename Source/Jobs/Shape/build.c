#include "Jobs/Shape/study.h"

#include "Core/options.h"
#include "Core/order.h"

enum {
    MOST_SUBJECTS = 2000,
    MOST_IN_BATCH = 32,
    BATCH_BYTES = 400 << 20,
    MOST_LEVELS = 6,
    LEAST_LANDMARKS = 42,
    MOST_LANDMARKS = 50000
};

static void study_clear(tg__shape_study *study)
{
    for (size_t i = 0; i < study->count + study->skipped; i++) {
        g_free(study->members[i].path);
        g_free(study->members[i].name);
        g_free(study->members[i].failure);
        tg__specimen_clear(&study->subjects[i]);
    }
    tg__correspondence_clear(&study->found);
    tg_shape_model_free(study->model);
    void *arrays[] = {study->members, study->subjects, study->aligned, study->moves,
                      study->left_out_mm};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_free(arrays[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__shape_study, study_clear)

static tg_status read_landmarks(tg_mesh **out, const char *path)
{
    g_auto(tg__shape_source) source = {0};
    TG_TRY(tg__shape_source_read(&source, path, &(tg_shape_options){0}));
    tg_mesh *mesh = *out = g_steal_pointer(&source.object.mesh);
    if (!mesh || mesh->vertex_count < LEAST_LANDMARKS || mesh->vertex_count > MOST_LANDMARKS)
        return tg__fail(TG_ERROR_INPUT, "%s: landmarks must be a mesh of %d to %d vertices", path,
                        LEAST_LANDMARKS, MOST_LANDMARKS);
    for (size_t v = 0; v < mesh->vertex_count; v++)
        tg__store(mesh->vertices[v], tg__unit(tg__load(mesh->vertices[v])));
    if (tg__mesh_volume(mesh) < 0)
        tg__mesh_flip(mesh);
    return tg__blame(tg__landmarks_check(mesh), path);
}

static tg_status choose_landmarks(tg_mesh **out, const tg_shape_options *options)
{
    if (options->landmark_path)
        return read_landmarks(out, options->landmark_path);
    for (int levels = 2; levels <= MOST_LEVELS; levels++)
        if (options->landmarks == (10 << 2 * levels) + 2)
            return tg__icosphere(out, levels);
    return tg__fail(TG_ERROR_ARGUMENT,
                    "--landmarks takes 162, 642, 2562, 10242, 40962 or a file, not %d",
                    options->landmarks);
}

/* The file's name less all extensions, numbered if another has taken it. */
static char *unique_name(GHashTable *taken, char *base)
{
    char *stem = base + strspn(base, ".");
    stem[strcspn(stem, ".\r\n")] = 0;
    for (int number = 1;; number++) {
        char *name = number == 1 ? g_strdup(stem) : g_strdup_printf("%s-%d", stem, number);
        if (*name && g_hash_table_add(taken, g_ascii_strdown(name, -1)))
            return name;
        g_free(name);
    }
}

static void name_members(tg__shape_study *study)
{
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < study->count; i++) {
        g_autofree char *base = tg__specimen_file_name(&study->subjects[i], study->members[i].path);
        study->members[i].name = unique_name(taken, base);
    }
}

static tg_status list_members(tg__shape_study *study, const char *const *inputs)
{
    g_autoptr(GPtrArray) paths = NULL;
    TG_TRY(tg__shape_paths(&paths, inputs));
    if (paths->len < 2 || paths->len > MOST_SUBJECTS)
        return tg__fail(TG_ERROR_INPUT,
                        "a model takes 2 to %d shapes, not %u; give meshes, label "
                        "volumes, a folder of them or a list file",
                        MOST_SUBJECTS, paths->len);
    TG_ALLOCATE_ZEROS(study->members, paths->len);
    TG_ALLOCATE_ZEROS(study->subjects, paths->len);
    for (study->count = 0; study->count < paths->len; study->count++)
        study->members[study->count].path = g_strdup(paths->pdata[study->count]);
    return TG_OK;
}

/* A bad input does not stop the rest, so that one run names them all. */
static tg_status note_failure(tg__shape_member *member, tg_status status)
{
    if (status != TG_ERROR_INPUT)
        return status;
    member->failure = g_strdup(tg_last_error());
    return TG_OK;
}

typedef struct batch {
    tg__shape_study *study;
    size_t first, count;
    tg__shape_source sources[MOST_IN_BATCH];
} batch;

static void batch_clear(batch *b)
{
    for (size_t i = 0; i < MOST_IN_BATCH; i++)
        tg__shape_source_clear(&b->sources[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(batch, batch_clear)

static tg_status prepare_member(size_t index, void *payload)
{
    batch *b = payload;
    tg__shape_member *member = &b->study->members[b->first + index];
    if (member->failure)
        return TG_OK;
    return note_failure(member, tg__specimen_of_source(&b->study->subjects[b->first + index],
                                                       &b->sources[index], member->path,
                                                       &b->study->options, true));
}

/* Readers fork, and a child would inherit any lock that a working thread held. So files are read
 * while the threads rest, a batch at a time. */
static tg_status read_members(tg__shape_study *study)
{
    for (size_t first = 0; first < study->count;) {
        g_auto(batch) b = {.study = study, .first = first};
        for (double bytes = 0;
             first < study->count && b.count < MOST_IN_BATCH && bytes < BATCH_BYTES; first++) {
            tg__shape_member *member = &study->members[first];
            tg__shape_source *source = &b.sources[b.count++];
            TG_TRY(tg__progress("reading", (double)first / (double)study->count));
            TG_TRY(
                note_failure(member, tg__shape_source_read(source, member->path, &study->options)));
            const tg_volume *labels = source->object.labels;
            bytes += labels
                         ? (double)(tg__grid_voxels(&labels->grid) * tg__voxel_bytes(labels->type))
                         : 0;
        }
        TG_TRY(tg__parallel("mapping to the sphere", b.count, prepare_member, &b));
    }
    return TG_OK;
}

static void move_to_end(void *items, size_t index, size_t count, size_t size)
{
    char *at = (char *)items + index * size;
    g_autofree void *item = g_memdup2(at, size);
    memmove(at, at + size, (count - 1 - index) * size);
    memcpy((char *)items + (count - 1) * size, item, size);
}

static tg_status set_aside_failures(tg__shape_study *study)
{
    g_autoptr(GString) reasons = g_string_new(NULL);
    size_t all = study->count;
    for (size_t i = 0; i < study->count;) {
        if (!study->members[i].failure) {
            i++;
            continue;
        }
        g_string_append_printf(reasons, "\n  %s", study->members[i].failure);
        move_to_end(study->members, i, all, sizeof *study->members);
        move_to_end(study->subjects, i, all, sizeof *study->subjects);
        study->count--;
        study->skipped++;
    }
    if (study->skipped && (!study->options.skip_unusable || study->count < 2))
        return tg__fail(
            TG_ERROR_INPUT, "%zu of %zu shapes cannot be used%s:%s", study->skipped, all,
            study->count < 2 ? "" : tg__worded(" (--skip-unusable leaves them out)"), reasons->str);
    if (study->skipped)
        tg__notice("%zu of %zu shapes are left out:%s", study->skipped, all, reasons->str);
    for (size_t i = 0; i < study->count; i++) {
        tg__specimen_notices(&study->subjects[i], study->members[i].path);
        if (study->subjects[i].feature_count != study->subjects[0].feature_count)
            return tg__fail(TG_ERROR_INPUT,
                            "%s: it has %zu features and the first shape %zu; give all the same",
                            study->members[i].path, study->subjects[i].feature_count,
                            study->subjects[0].feature_count);
    }
    return TG_OK;
}

static tg_status find_voxel_size(tg__shape_study *study)
{
    double radius_voxels = study->options.model_radius_voxels;
    for (const tg__specimen *s = study->subjects; s < study->subjects + study->count; s++) {
        tg_transform frame;
        double variances[3];
        TG_TRY(
            tg__principal_frame(&frame, variances, s->mesh->vertices, NULL, s->mesh->vertex_count));
        double radius_mm = sqrt(variances[0] + variances[1] + variances[2]);
        study->model->voxel_mm +=
            (radius_voxels ? radius_mm / radius_voxels : s->voxel_mm) / (double)study->count;
    }
    return TG_OK;
}

static tg_status find_correspondence(tg__shape_study *study)
{
    const tg_shape_options *given = &study->options;
    size_t typical;
    TG_TRY(find_voxel_size(study));
    TG_TRY(tg__typical_subject(&typical, study->subjects, study->count));
    tg__correspondence_options options = {.landmarks = study->model->landmarks,
                                          .voxel_mm = study->model->voxel_mm,
                                          .most_iterations = given->iterations,
                                          .scaled = study->model->scaled,
                                          .with_position = !given->features_only,
                                          .with_features = given->features != TG_SHAPE_NO_FEATURES};
    return tg__correspond(&study->found, study->subjects, study->count, &study->subjects[typical],
                          &options);
}

static tg_status analyse(tg__shape_quality *quality, tg__shape_study *study, float (*points)[3])
{
    tg_shape_model *model = study->model;
    size_t n = model->landmarks->vertex_count;
    memcpy(study->aligned, points, study->count * n * sizeof *points);
    TG_TRY(tg__procrustes(study->moves, study->aligned, study->count, n, model->scaled));
    g_clear_pointer(&model->pca, tg__pca_free);
    TG_TRY(tg__pca_new(&model->pca, (float *)study->aligned, study->count, 3 * n));
    return tg__shape_quality_of(quality, study->left_out_mm, study->aligned, study->count,
                                model->pca, model->landmarks);
}

/* Far from the rest by the median and its absolute deviation, and by more than the noise. */
static tg_status mark_outliers(tg__shape_study *study)
{
    g_autofree float *values = NULL;
    TG_ALLOCATE(values, study->count);
    for (size_t i = 0; i < study->count; i++)
        values[i] = (float)study->left_out_mm[i];
    double median = tg__quantile(values, NULL, study->count, 0.5);
    for (size_t i = 0; i < study->count; i++)
        values[i] = (float)fabs(values[i] - median);
    double spread = 1.4826 * tg__quantile(values, NULL, study->count, 0.5);
    double limit_mm = median + fmax(3.5 * spread, 0.3 * fmax(study->model->voxel_mm, median));
    for (size_t i = 0; i < study->count; i++)
        study->summary.outliers += study->members[i].is_outlier = study->left_out_mm[i] > limit_mm;
    return TG_OK;
}

static tg_status build_model(tg__shape_study *study)
{
    TG_ALLOCATE(study->aligned, study->count * study->model->landmarks->vertex_count);
    TG_ALLOCATE(study->moves, study->count);
    TG_ALLOCATE(study->left_out_mm, study->count);
    study->model->subjects = study->count;
    TG_TRY(analyse(&study->before, study, study->found.before));
    TG_TRY(analyse(&study->after, study, study->found.after));
    return mark_outliers(study);
}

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

static tg_status write_members(tg__output *output, tg__shape_study *study)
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
    return tg__paper_files_write(&(tg__specimen){.mesh = study->model->landmarks},
                                 tg__output_path(output, "paper/landmarks.pts"));
}

static void summarise(tg__shape_study *study)
{
    tg_shape_summary *s = &study->summary;
    s->subjects = study->count;
    s->landmarks = study->model->landmarks->vertex_count;
    s->modes_for_95_percent = tg__pca_modes_for(study->model->pca, 0.95);
    s->iterations = study->found.costs->len - 1;
    s->first_mode_share = study->after.modes ? study->after.compactness[1] : NAN;
    s->generalisation_before_mm = study->before.generalisation_mm[study->before.modes];
    s->generalisation_mm = study->after.generalisation_mm[study->after.modes];
    for (size_t i = 0; i < study->count; i++) {
        s->repaired += study->subjects[i].repairs.changed;
        s->worst_coverage_mm = fmax(s->worst_coverage_mm, study->members[i].coverage_mm);
    }
}

static tg_status run_study(tg__shape_study *study)
{
    double clock[4] = {tg__seconds()};
    TG_TRY(read_members(study));
    name_members(study);
    TG_TRY(set_aside_failures(study));
    clock[1] = tg__seconds();
    TG_TRY(find_correspondence(study));
    clock[2] = tg__seconds();
    TG_TRY(build_model(study));
    clock[3] = tg__seconds();
    for (int i = 0; i < 3; i++)
        study->seconds[i] = clock[i + 1] - clock[i];
    return TG_OK;
}

tg_status tg_shape_build(tg_shape_summary *summary, const char *const *inputs, const char *folder,
                         const tg_shape_options *options)
{
    g_auto(tg__shape_study) study = {.model = g_new0(tg_shape_model, 1)};
    g_autoptr(tg__output) output = NULL;
    TG_TRY(tg__shape_options(&study.options, options));
    study.model->scaled = !study.options.keep_size;
    TG_TRY(choose_landmarks(&study.model->landmarks, &study.options));
    TG_TRY(list_members(&study, inputs));
    TG_TRY(tg__output_folder(&output, folder, "shape-build"));
    TG_TRY(run_study(&study));
    TG_TRY(write_members(output, &study));
    TG_TRY(tg__shape_model_write(study.model, tg__output_path(output, "model.vtp")));
    summarise(&study);
    TG_TRY(tg__shape_report_write(output, &study));
    if (summary)
        *summary = study.summary;
    return tg__output_commit(output);
}
