/* Each half of the subjects is reconstructed with a template made from the other half. Subjects are
 * fitted to a template one by one, so a fold holds nothing of the subject that it leaves out. */
#include "Jobs/Reconstruct/study.h"
#include "Core/options.h"

enum {
    MEASURED_VERTICES = 3000
};

static const double NOISE_MM = 1, TILT_SD_DEGREES = 2, OFFSET_SD_MM = 200, ALPHA = 0.5;
static const tg__errors NOT_TRIED = {{NAN, NAN}, {NAN, NAN}};

void tg_reconstruct_study_options_init(tg_reconstruct_study_options *options)
{
    *options = (tg_reconstruct_study_options){TG_RECONSTRUCT_STUDY_OPTIONS_VERSION, .models = 40,
                                              .point_sets = true};
}

typedef struct study {
    const tg_database *database;
    const tg_reconstruct_study_options *options;
    tg__atlas *atlases[2];
    tg__fold *folds;
    bool by_group;
} study;

/* One subject, digitised in one way. */
typedef struct trial {
    const tg__anatomy *truth;
    tg__search *outer;
    tg__cohort *cohort, *group;
    tg__random random;
    tg__digitised digitised;
    tg_transform to_truth;
    tg__anatomy *fitted;
    float *sd_mm;
} trial;

static void trial_clear(trial *t)
{
    tg__search_free(t->outer);
    tg__cohort_free(t->cohort);
    tg__cohort_free(t->group);
    tg__anatomy_free(t->fitted);
    g_free(t->sd_mm);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(trial, trial_clear)

static tg__vec random_vector(tg__random *random, double sd)
{
    tg__vec v;
    for (int axis = 0; axis < 3; axis++)
        v.at[axis] = sd * tg__random_normal(random);
    return v;
}

static tg_status digitise(trial *t, int layout, int extras)
{
    tg__random random = t->random;
    tg__vec tilt = random_vector(&random, TILT_SD_DEGREES * G_PI / 180);
    tg_transform to_digitiser = tg__rotation(tilt, random_vector(&random, OFFSET_SD_MM)), back;
    to_digitiser = tg__then(to_digitiser, tg__translation(random_vector(&random, OFFSET_SD_MM)));
    TG_TRY(
        tg__layout_digitise(&t->digitised, t->truth, t->outer, layout, extras, NOISE_MM, &random));
    tg__digitised_move(&t->digitised, &to_digitiser);
    TG_TRY(tg__digitised_place(&back, &t->digitised, t->cohort));
    t->to_truth = tg__then(back, tg__inverse(to_digitiser));
    return TG_OK;
}

static tg_status score(tg__errors *out, trial *t, const tg__method *method,
                       tg__fit_request *request)
{
    TG_TRY(tg__method_run(t->fitted->points, method, request));
    tg__move_points(t->fitted->points, &t->to_truth, t->fitted->points, t->fitted->point_count);
    return tg__anatomy_errors(out, t->truth, t->truth->point_count / MEASURED_VERTICES + 1,
                              t->fitted, method->kind == TG__POSTERIOR ? t->sd_mm : NULL);
}

/* As in the paper, every member stands in turn for the random model. */
static tg_status score_random_models(tg__errors *out, trial *t, const tg__method *method,
                                     tg__fit_request *request, size_t most)
{
    size_t members = t->cohort->count, count = MIN(members, most);
    tg__random random = t->random;
    size_t first = tg__random_below(&random, members);
    *out = (tg__errors){.covered = {NAN, NAN}};
    for (size_t n = 0; n < count; n++) {
        tg__errors errors;
        request->model = (first + n * members / count) % members;
        TG_TRY(score(&errors, t, method, request));
        for (int inner = 0; inner < 2; inner++)
            out->mean_mm[inner] += errors.mean_mm[inner] / (double)count;
    }
    return TG_OK;
}

static tg_status compare_methods(tg__fold *fold, trial *t, const study *job)
{
    TG_TRY(digitise(t, 0, TG__ON_BACK | TG__ON_SHOULDERS));
    fold->digitised = t->digitised;
    tg__digitised_move(&fold->digitised, &t->to_truth);
    tg__fit_request all = {t->cohort, &t->digitised, ALPHA, .sd_mm = t->sd_mm}, grouped = all;
    grouped.cohort = t->group;
    for (size_t m = 0; m < TG_RECONSTRUCT_METHOD_COUNT; m++) {
        const tg__method *method = tg__method_at(m);
        if (method->by_group && !t->group)
            fold->methods[m] = NOT_TRIED;
        else if (method->kind == TG__RANDOM_MODEL)
            TG_TRY(score_random_models(&fold->methods[m], t, method, &all, job->options->models));
        else
            TG_TRY(score(&fold->methods[m], t, method, method->by_group ? &grouped : &all));
        if (method->kind == TG__POSTERIOR) {
            TG_TRY(tg__anatomy_copy(&fold->fitted, t->fitted, NULL));
            fold->sd_mm = g_memdup2(t->sd_mm, t->fitted->point_count * sizeof *t->sd_mm);
        }
    }
    return TG_OK;
}

static tg_status try_point_set(tg__errors *out, trial *t, int set)
{
    const tg__method affine = {.kind = TG__AVERAGE_MODEL, .parameters = 7};
    TG_TRY(digitise(t, set / TG__EXTRA_CHOICES, set % TG__EXTRA_CHOICES));
    tg__fit_request request = {t->cohort, &t->digitised, .sd_mm = t->sd_mm};
    for (int a = 0; a < (t->truth->landmark_count ? TG__ALPHAS : 1); a++) {
        request.alpha = TG__STUDY_ALPHAS[a];
        TG_TRY(score(&out[a], t, &affine, &request));
    }
    return score(&out[TG__SET_POSTERIOR], t, &(tg__method){.kind = TG__POSTERIOR}, &request);
}

static tg_status run_fold(size_t subject, void *payload)
{
    const study *job = payload;
    const tg__atlas *atlas = job->atlases[subject % 2];
    tg__fold *fold = &job->folds[subject];
    g_auto(trial) t = {job->database->subjects[subject],
                       .random = tg__random_stream(job->options->seed, subject)};
    TG_TRY(tg__search_new(&t.outer, t.truth->parts));
    TG_TRY(tg__cohort_new(&t.cohort, atlas, TG__NO_GROUP, subject));
    if (job->by_group)
        TG_TRY(tg__cohort_new(&t.group, atlas, job->database->groups[subject], subject));
    TG_TRY(tg__anatomy_copy(&t.fitted, atlas->template, NULL));
    TG_ALLOCATE(t.sd_mm, t.fitted->point_count);
    TG_TRY(compare_methods(fold, &t, job));
    for (int set = 0; set < TG__POINT_SETS; set++) {
        for (int column = 0; column <= TG__ALPHAS; column++)
            fold->point_sets[set][column] = NOT_TRIED;
        if (job->options->point_sets)
            TG_TRY(try_point_set(fold->point_sets[set], &t, set));
    }
    return TG_OK;
}

static bool groups_are_large_enough(const tg_database *database)
{
    for (size_t s = 0; s < database->count; s++) {
        size_t others = 0;
        for (size_t other = 0; other < database->count; other++)
            others += other != s && database->groups[other] == database->groups[s];
        if (database->groups[s] == TG__NO_GROUP || others < TG__LEAST_SUBJECTS)
            return false;
    }
    return true;
}

static tg_status run_study(study *job)
{
    const tg_database *database = job->database;
    g_autofree tg__anatomy **sources = g_new(tg__anatomy *, database->count);
    for (size_t half = 0; half < 2; half++) {
        size_t count = 0;
        for (size_t s = 1 - half; s < database->count; s += 2)
            sources[count++] = database->subjects[s];
        TG_TRY(tg__atlas_new(&job->atlases[half], database->subjects, database->groups,
                             database->count, sources, count, database->vertices));
    }
    return tg__parallel("leaving one out", database->count, run_fold, job);
}

static void study_clear(study *job)
{
    for (size_t s = 0; job->folds && s < job->database->count; s++) {
        tg__anatomy_free(job->folds[s].fitted);
        g_free(job->folds[s].sd_mm);
    }
    g_free(job->folds);
    tg__atlas_free(job->atlases[0]);
    tg__atlas_free(job->atlases[1]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(study, study_clear)

tg_status tg_reconstruct_study(tg_reconstruct_scores *out, const tg_database *database,
                               const char *folder, const tg_reconstruct_study_options *options)
{
    TG__TAKE_OPTIONS(tg_reconstruct_study_options, options);
    if (options->models < 1)
        return tg__fail(TG_ERROR_ARGUMENT, "--models takes 1 or more, not %d", options->models);
    if (database->count <= TG__LEAST_SUBJECTS)
        return tg__fail(TG_ERROR_INPUT, "a study needs %d subjects, and the database has %zu",
                        TG__LEAST_SUBJECTS + 1, database->count);
    double start = tg__seconds();
    g_autoptr(tg__output) output = NULL;
    g_auto(study) job = {database, options, .by_group = groups_are_large_enough(database)};
    TG_TRY(tg__output_folder(&output, folder, "reconstruct-study"));
    TG_ALLOCATE_ZEROS(job.folds, database->count);
    TG_TRY(run_study(&job));
    TG_TRY(tg__study_write(out, output, job.folds, database, tg__seconds() - start));
    return tg__output_commit(output);
}
