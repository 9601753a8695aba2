/* Between a database and what its files hold. */
#include "Jobs/Reconstruct/database.h"

static void lend_anatomy(tg__stored_anatomy *out, const tg__anatomy *anatomy)
{
    memcpy(out->parts, anatomy->parts, anatomy->part_count * sizeof *anatomy->parts);
    out->landmarks = anatomy->landmarks;
}

static tg_status write_report(tg__output *output, const tg_database *database)
{
    g_autoptr(tg__cohort) cohort = NULL;
    g_autofree float *spread_mm = NULL;
    g_autofree tg__subject_review *reviews = g_new(tg__subject_review, database->count);
    g_autofree const char **groups = g_new(const char *, database->count);
    TG_TRY(tg__cohort_new(&cohort, database->atlas, TG__NO_GROUP, SIZE_MAX));
    TG_TRY(tg__cohort_spread(&spread_mm, cohort));
    tg__review_subjects(reviews, database->atlas, database->subjects);
    for (size_t s = 0; s < database->count; s++) {
        groups[s] =
            database->groups[s] < 0 ? "" : database->group_names->pdata[database->groups[s]];
        if (reviews[s].is_misplaced || reviews[s].fits_badly)
            tg__notice("%s is unlike the other subjects; see the report",
                       (char *)database->names->pdata[s]);
    }
    return tg__write_database_report(
        output,
        &(tg__database_facts){database->count, database->organ_count, database->landmark_names->len,
                              database->organs, (char **)database->names->pdata, groups, reviews,
                              tg_database_residual_mm(database), cohort->average.shape, spread_mm});
}

tg_status tg_database_write(const tg_database *database, const char *folder)
{
    g_autoptr(tg__output) output = NULL;
    TG_TRY(tg__output_folder(&output, folder, "database"));
    g_auto(tg__stored_database)
        stored = {database->count,
                  database->organ_count,
                  database->group_names->len,
                  database->landmark_names->len,
                  .vertices = database->vertices,
                  .group_names = (const char **)database->group_names->pdata,
                  .landmark_names = (const char **)database->landmark_names->pdata};
    memcpy(stored.organs, database->organs, sizeof stored.organs);
    lend_anatomy(&stored.template, database->atlas->template);
    TG_ALLOCATE(stored.subjects, stored.count);
    for (size_t s = 0; s < stored.count; s++) {
        const tg__member *member = &database->atlas->members[s];
        stored.subjects[s] =
            (tg__stored_subject){database->names->pdata[s],
                                 member->group,
                                 member->residual_mm,
                                 .fitted = member->shape->points,
                                 .shifts = (float *)member->deformation->shifts,
                                 .shift_stride = sizeof(tg__shift) / sizeof(float)};
        lend_anatomy(&stored.subjects[s].own, database->subjects[s]);
    }
    TG_TRY(tg__blame(tg__database_files_write(output, &stored), folder));
    TG_TRY(write_report(output, database));
    return tg__output_commit(output);
}

typedef struct unpacking {
    tg_database *database;
    const tg__stored_database *stored;
} unpacking;

static tg_status copy_anatomy(tg__anatomy **out, const tg__stored_anatomy *anatomy,
                              const tg__stored_database *stored)
{
    return tg__anatomy_new(out, anatomy->parts, stored->organ_count + 1, anatomy->landmarks,
                           stored->landmark_count);
}

static tg_status take_subject(size_t s, void *payload)
{
    const unpacking *job = payload;
    const tg__stored_subject *own = &job->stored->subjects[s];
    const tg__anatomy *template = job->database->atlas->template;
    tg__member *member = &job->database->atlas->members[s];
    job->database->groups[s] = member->group = own->group;
    member->residual_mm = own->residual_mm;
    TG_TRY(copy_anatomy(&job->database->subjects[s], &own->own, job->stored));
    TG_TRY(tg__ffd_new(&member->deformation, template->points, template->point_count,
                       TG__SHARED_GRID));
    for (size_t i = 0; i < TG__STORED_CONTROL_POINTS; i++)
        memcpy(&member->deformation->shifts[i], own->shifts + i * own->shift_stride,
               sizeof(float[3]));
    return tg__member_shape(member, template, own->fitted);
}

static tg_status read_database(tg_database **out, const char *folder)
{
    g_auto(tg__stored_database) stored = {0};
    TG_TRY(tg__database_files_read(&stored, folder));
    size_t count = stored.count;
    if (count < TG__LEAST_SUBJECTS || count > TG__MOST_SUBJECTS ||
        stored.vertices < TG__LEAST_VERTICES || stored.vertices > TG__MOST_VERTICES ||
        stored.landmark_count > TG__MOST_LANDMARKS || stored.group_count > count)
        return tg__database_is_damaged();
    g_autoptr(tg_database) database = tg__database_new(count);
    database->vertices = stored.vertices;
    database->organ_count = stored.organ_count;
    memcpy(database->organs, stored.organs, sizeof stored.organs);
    for (size_t s = 0; s < count; s++)
        g_ptr_array_add(database->names, g_strdup(stored.subjects[s].name));
    for (size_t i = 0; i < stored.group_count; i++)
        g_ptr_array_add(database->group_names, g_strdup(stored.group_names[i]));
    for (size_t i = 0; i < stored.landmark_count; i++)
        g_ptr_array_add(database->landmark_names, g_strdup(stored.landmark_names[i]));
    database->atlas = g_new(tg__atlas, 1);
    *database->atlas = (tg__atlas){.count = count, .members = g_new0(tg__member, count)};
    TG_TRY(copy_anatomy(&database->atlas->template, &stored.template, &stored));
    TG_TRY(tg__parallel(NULL, count, take_subject, &(unpacking){database, &stored}));
    *out = g_steal_pointer(&database);
    return TG_OK;
}

tg_status tg_database_read(tg_database **out, const char *folder)
{
    *out = NULL;
    return tg__blame(read_database(out, folder), folder);
}
