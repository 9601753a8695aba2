#include "Jobs/Shape/study.h"

#include "Core/order.h"
#include "Shape/pose.h"
#include "Shape/template.h"

enum {
    MOST_LEVELS = 6,
    LEAST_LANDMARKS = 42,
    MOST_LANDMARKS = 50000
};

/* An outlier lies above the median by Iglewicz and Hoaglin's 3.5 robust SD; and, where all are much
 * alike, by this share of the median and of a voxel too. */
static const double OUTLIER_SDS = 3.5, OUTLIER_SHARE = 0.3, SD_PER_MEDIAN_DEVIATION = 1.4826;

static void study_clear(tg__shape_study *study)
{
    for (size_t i = 0; i < study->count + study->skipped; i++) {
        g_free(study->members[i].path);
        g_free(study->members[i].name);
        g_free(study->members[i].failure);
        g_free(study->members[i].plain_failure);
        tg__shape_clear(&study->subjects[i]);
    }
    tg__correspondence_clear(&study->found);
    tg_shape_model_free(study->model);
    tg_mesh_free(study->mean);
    tg__group_study_clear(&study->groups);
    void *arrays[] = {study->members, study->subjects,  study->aligned,    study->moves,
                      study->scales,  study->scores_sd, study->left_out_mm};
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

static tg_status choose_sphere_landmarks(tg_mesh **out, const tg_shape_options *options)
{
    if (options->landmark_path)
        return read_landmarks(out, options->landmark_path);
    for (int levels = 2; levels <= MOST_LEVELS; levels++)
        if (options->landmarks == (10 << 2 * levels) + 2)
            return tg__icosphere(out, levels);
    return tg__fail(
        TG_ERROR_ARGUMENT,
        "for shapes like spheres, --landmarks takes 162, 642, 2562, 10242, 40962 or a file, not %d",
        options->landmarks);
}

static tg_status find_voxel_size(tg__shape_study *study)
{
    double radius_voxels = study->options.model_radius_voxels;
    for (const tg__shape *s = study->subjects; s < study->subjects + study->count; s++) {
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

static tg_status find_correspondence(tg__shape_study *study, const tg__template_start *start)
{
    const tg_shape_options *given = &study->options;
    tg_shape_model *model = study->model;
    model->is_spherical = !start->poses;
    if (!model->is_spherical && (given->landmark_path || given->features || given->paper_files))
        return tg__fail(
            TG_ERROR_INPUT,
            "most of these shapes are no spheres, so they get a template; leave out --features, "
            "--paper-files and a file of --landmarks, which are for spheres");
    TG_TRY(model->is_spherical ? choose_sphere_landmarks(&model->landmarks, given)
                               : tg__mean_template(&model->landmarks, study->subjects, start->poses,
                                                   study->count, start->source, given->landmarks));
    TG_TRY(find_voxel_size(study));
    tg__correspondence_options options = {.landmarks = model->landmarks,
                                          .voxel_mm = model->voxel_mm,
                                          .most_iterations = given->iterations,
                                          .scaled = model->scaled,
                                          .with_position = !given->features_only,
                                          .with_features = given->features != TG_SHAPE_NO_FEATURES};
    if (!model->is_spherical)
        return tg__correspond_by_template(&study->found, study->subjects, start->poses,
                                          study->count, &options);
    size_t typical;
    TG_TRY(tg__typical_subject(&typical, study->subjects, study->count));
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
    double spread = SD_PER_MEDIAN_DEVIATION * tg__quantile(values, NULL, study->count, 0.5);
    double limit_mm =
        median + fmax(OUTLIER_SDS * spread, OUTLIER_SHARE * fmax(study->model->voxel_mm, median));
    for (size_t i = 0; i < study->count; i++)
        study->summary.outliers += study->members[i].is_outlier = study->left_out_mm[i] > limit_mm;
    return TG_OK;
}

static tg_status describe_model(tg__shape_study *study)
{
    const tg__pca *pca = study->model->pca;
    TG_ALLOCATE(study->scales, study->count);
    TG_ALLOCATE(study->scores_sd, study->count * pca->mode_count);
    for (size_t i = 0; i < study->count; i++) {
        double *scores = study->scores_sd + i * pca->mode_count;
        tg__pca_project(scores, pca, (float *)study->aligned + i * pca->dimensions,
                        pca->mode_count);
        for (size_t m = 0; m < pca->mode_count; m++)
            scores[m] /= sqrt(pca->variances[m]);
        study->scales[i] = 1 / cbrt(tg__determinant(&study->moves[i]));
        if (study->subjects[i].is_mirrored)
            study->moves[i] = tg__then(tg__mirror(), study->moves[i]);
    }
    TG_TRY(tg_shape_sample(&study->mean, study->model, NULL, 0));
    TG_TRY(tg_mesh_describe(&study->mean_facts, study->mean));
    return tg__principal_frame(&study->frame, study->spreads, study->mean->vertices, NULL,
                               study->mean->vertex_count);
}

static tg_status build_model(tg__shape_study *study)
{
    TG_ALLOCATE(study->aligned, study->count * study->model->landmarks->vertex_count);
    TG_ALLOCATE(study->moves, study->count);
    TG_ALLOCATE(study->left_out_mm, study->count);
    study->model->subjects = study->count;
    TG_TRY(analyse(&study->before, study, study->found.before));
    TG_TRY(analyse(&study->after, study, study->found.after));
    TG_TRY(describe_model(study));
    return mark_outliers(study);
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

/* `factors` gets the table of groups, which the study borrows. */
static tg_status run_study(tg__shape_study *study, GArray **factors)
{
    double clock[4] = {tg__seconds()};
    g_auto(tg__template_start) start = {0};
    TG_TRY(tg__prepare_members(&start, study));
    if (study->options.groups_path)
        TG_TRY(tg__read_factors(factors, study, true));
    clock[1] = tg__seconds();
    TG_TRY(find_correspondence(study, &start));
    clock[2] = tg__seconds();
    TG_TRY(build_model(study));
    if (*factors)
        TG_TRY(tg__study_groups(&study->groups, (tg__factor *)(*factors)->data, (*factors)->len,
                                study->aligned, study->scales, study->count, study->mean));
    clock[3] = tg__seconds();
    for (int i = 0; i < 3; i++)
        study->seconds[i] = clock[i + 1] - clock[i];
    return TG_OK;
}

/* All that can be found wrong before the long work. */
static tg_status check_requests(tg_points **points, const tg__shape_study *study)
{
    const tg_shape_options *o = &study->options;
    g_autoptr(GArray) factors = NULL;
    if (!o->landmark_path && (o->landmarks < LEAST_LANDMARKS || o->landmarks > MOST_LANDMARKS))
        return tg__fail(TG_ERROR_ARGUMENT, "--landmarks takes %d to %d, not %d", LEAST_LANDMARKS,
                        MOST_LANDMARKS, o->landmarks);
    if (o->groups_path)
        TG_TRY(tg__read_factors(&factors, study, false));
    if (!o->points_path)
        return TG_OK;
    TG_TRY(tg__find_points_owner(&(ptrdiff_t){0}, study));
    return tg_points_read(points, o->points_path);
}

static tg_status write_study(tg__output *output, tg__shape_study *study, const tg_points *points)
{
    TG_TRY(tg__write_members(output, study));
    TG_TRY(tg__shape_model_write(study->model, tg__output_path(output, "model.vtp")));
    if (points)
        TG_TRY(tg__write_carried_points(output, study, points));
    if (study->groups.count)
        TG_TRY(tg__write_group_surfaces(output, &study->groups));
    summarise(study);
    g_autoptr(json_t) results = tg__shape_results(study);
    TG_TRY(tg__write_shape_tables(output, study));
    TG_TRY(tg__results_write(output, results));
    TG_TRY(tg__write_shape_page(output, study, results));
    return tg__output_commit(output);
}

static tg_status build(tg_shape_summary *summary, char **text, const char *const *inputs,
                       const char *folder, const tg_shape_options *options)
{
    g_auto(tg__shape_study) study = {.model = g_new0(tg_shape_model, 1)};
    g_autoptr(tg__output) output = NULL;
    g_autoptr(tg_points) points = NULL;
    g_autoptr(GArray) factors = NULL;
    TG_TRY(tg__shape_options(&study.options, options));
    study.model->scaled = !study.options.keep_size;
    TG_TRY(tg__list_members(&study, inputs));
    TG_TRY(tg__output_folder(&output, folder, "shape-build"));
    TG_TRY(check_requests(&points, &study));
    TG_TRY(run_study(&study, &factors));
    TG_TRY(write_study(output, &study, points));
    if (summary)
        *summary = study.summary;
    if (text)
        *text = tg__shape_summary_text(&study);
    return TG_OK;
}

tg_status tg_shape_build(tg_shape_summary *summary, const char *const *inputs, const char *folder,
                         const tg_shape_options *options)
{
    return build(summary, NULL, inputs, folder, options);
}

tg_status tg_shape_build_summarised(char **text, const char *const *inputs, const char *folder,
                                    const tg_shape_options *options)
{
    *text = NULL;
    return build(NULL, text, inputs, folder, options);
}
