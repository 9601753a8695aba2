#include "testing.h"

#include "Geometry/field.h"
#include "IO/files.h"
#include "Jobs/Reconstruct/database.h"
#include "Reconstruction/tuning.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg_reconstruction, tg_reconstruction_free)

enum {
    SUBJECTS = 8,
    PATIENT = SUBJECTS + 1
};

static const int64_t ORGANS[] = {2, 4};

static const char *labels_of(int subject)
{
    return text_of("t/labels/simulated-%02d.nrrd", subject);
}

static tg_database *the_database(void)
{
    tg_database *database;
    if (!exists("db")) {
        tg_thorax_options cohort = {TG_THORAX_OPTIONS_VERSION, PATIENT, 12, 3};
        assert_ok(tg_thorax_cohort_write("t", &cohort));
        const char *paths[SUBJECTS];
        for (int s = 0; s < SUBJECTS; s++)
            paths[s] = labels_of(s + 1);
        tg_database_options options = {
            TG_DATABASE_OPTIONS_VERSION, ORGANS, 2, 400, "t/groups.csv", "t/landmarks", NULL};
        assert_ok(tg_database_build(&database, paths, SUBJECTS, &options));
        assert_ok(tg_database_write(database, "db"));
        tg_database_free(database);
    }
    assert_ok(tg_database_read(&database, "db"));
    return database;
}

/* Two landmarks, 16 points on the front and sides, 3 on the back and 4 on the shoulders. */
static tg_points *patient_points(const tg_transform *move, bool named)
{
    tg_points *points;
    assert_ok(tg_points_read(&points, text_of("t/points/simulated-%02d.csv", PATIENT)));
    for (size_t i = 0; i < points->count; i++) {
        tg__vec at = tg__apply(move, tg__load_doubles(points->positions_mm[i]));
        memcpy(points->positions_mm[i], at.at, sizeof at.at);
        if (!named)
            points->names[i][0] = 0;
    }
    return points;
}

static tg__errors errors_of(const tg_reconstruction *fit, const tg_transform *move)
{
    g_autoptr(tg_volume) labels = NULL;
    assert_ok(tg_volume_read(&labels, labels_of(PATIENT), NULL));
    tg__errors all = {0}, own;
    for (size_t p = 0; p < fit->surface_count; p++) {
        g_autoptr(tg__mask) mask = NULL;
        g_autoptr(tg_mesh) surface = NULL;
        g_autoptr(tg__anatomy) truth = NULL, fitted = NULL;
        assert_ok(tg__mask_from_labels(&mask, labels, fit->surfaces[p].label));
        assert_ok(tg__isosurface(&surface, mask, NULL));
        tg_mesh_transform(surface, move);
        assert_ok(tg__anatomy_new(&truth, surface, 1, NULL, 0));
        assert_ok(tg__anatomy_new(&fitted, fit->surfaces[p].mesh, 1, NULL, 0));
        assert_ok(tg__anatomy_errors(&own, truth, 3, fitted, fit->surfaces[p].sd_mm));
        all.mean_mm[p > 0] += own.mean_mm[0] / (p ? 2 : 1);
        all.covered[p > 0] += own.covered[0] / (p ? 2 : 1);
    }
    return all;
}

TEST(the_affine_fit_recovers_a_known_pose)
{
    g_autoptr(tg_database) database = the_database();
    const tg__member *model = database->atlas->members;
    tg_transform truth =
        tg__then(tg__scaling(tg__vec_of(1.08, 0.95, 1.03)),
                 tg__rotation(tg__vec_of(0.05, -0.04, 0.08), tg__vec_of(30, 0, 90)));
    tg__digitised digitised = {.count = 100};
    for (size_t i = 0; i < digitised.count; i++)
        tg__move_points(digitised.points + i, &truth, model->shape->points + 3 * i, 1);
    g_autoptr(tg__anatomy) fitted = NULL;
    assert_ok(tg__anatomy_copy(&fitted, model->shape, NULL));
    assert_ok(tg__fit_model(fitted->points, model, &digitised, 9, 0, 0));
    for (size_t v = 0; v < fitted->point_count; v++) {
        tg__vec expected = tg__apply(&truth, tg__load(model->shape->points[v]));
        assert_between(tg__distance(tg__load(fitted->points[v]), expected), 0, 0.1);
    }
}

TEST(one_observation_conditions_the_process_as_the_textbook_says)
{
    g_autoptr(tg_database) database = the_database();
    g_autoptr(tg__cohort) cohort = NULL;
    g_autoptr(tg__prior) prior = NULL;
    g_autoptr(tg__process) before = NULL, after = NULL;
    g_auto(tg__probes) probes = {0};
    assert_ok(tg__cohort_new(&cohort, database->atlas, TG__NO_GROUP, SIZE_MAX));
    assert_ok(tg__prior_new(&prior, cohort));
    assert_ok(tg__probes_init(&probes, prior, 2));
    for (size_t i = 0; i < 2; i++) {
        tg__site site = tg__site_of_vertex(100 * i);
        tg__probes_add(&probes, prior, &site, tg__unit(tg__vec_of(1, (double)i, 0)));
    }
    tg__kernel kernel = tg__kernel_default();
    double value = 7, noise = 2, no_news = 1e9, k[4];
    assert_ok(tg__process_new(&before, prior, &kernel, probes.list, &value, &no_news, 1));
    assert_ok(tg__process_new(&after, prior, &kernel, probes.list, &value, &noise, 1));
    assert_ok(tg__process_covariance(k, before, probes.list, 2));
    assert_near(k[1], k[2], 0.01);
    double seen = k[0] + noise * noise;
    assert_near(tg__process_mean(after, probes.list + 1), k[1] / seen * value, 1e-3);
    assert_near(tg__process_variance(after, probes.list + 1), k[3] - k[1] * k[1] / seen, 0.01);
    assert_near(tg__process_evidence(after), -(log(seen) + value * value / seen) / 2, 1e-4);
}

TEST(a_member_left_out_of_the_prior_is_as_if_it_were_not_in_the_cohort)
{
    g_autoptr(tg_database) database = the_database();
    double variances[2];
    for (int absent = 0; absent < 2; absent++) {
        g_autoptr(tg__cohort) cohort = NULL;
        g_autoptr(tg__prior) prior = NULL;
        g_autoptr(tg__process) process = NULL;
        assert_ok(tg__cohort_new(&cohort, database->atlas, TG__NO_GROUP, absent ? 2 : SIZE_MAX));
        assert_ok(tg__prior_new(&prior, cohort));
        float loads[64];
        tg__site site = tg__site_of_vertex(50);
        tg__probe probe = tg__probe_make(loads, prior, &site, tg__vec_of(0, 1, 0));
        memset(loads + 2 * cohort->count, 0, (prior->rows - 2 * cohort->count) * sizeof *loads);
        tg__kernel kernel = {{[TG__FADING_REACH] = 1, [TG__SMOOTH_REACH] = 1},
                             .left_out = absent ? SIZE_MAX : 2};
        assert_ok(
            tg__process_new(&process, prior, &kernel, &probe, &(double){0}, &(double){1e9}, 1));
        variances[absent] = tg__process_variance(process, &probe);
    }
    assert_near(variances[0] / variances[1], 1, 1e-4);
}

TEST(every_method_fits_an_unseen_patient_at_any_offset)
{
    g_autoptr(tg_database) database = the_database();
    tg_transform move = tg__translation(tg__vec_of(900, -400, 55));
    g_autoptr(tg_points) points = patient_points(&move, true);
    tg_reconstruct_options options;
    tg_reconstruct_options_init(&options);
    for (size_t m = 0; m < TG_RECONSTRUCT_METHOD_COUNT; m++) {
        options.method = tg_reconstruct_methods()[m];
        options.group = tg__method_at(m)->by_group ? "Male" : NULL;
        g_autoptr(tg_reconstruction) fit = NULL;
        assert_ok(tg_reconstruct(&fit, database, points, &options));
        tg__errors errors = errors_of(fit, &move);
        assert_between(errors.mean_mm[0], 0, m ? 13 : 6);
        assert_between(errors.mean_mm[1], 0, m ? 20 : 10);
        if (!m)
            assert_between(errors.covered[0], 0.85, 1);
        assert_int_equal(fit->landmark_count, 2);
    }
}

TEST(landmarks_give_the_pose_and_organs_stay_inside)
{
    g_autoptr(tg_database) database = the_database();
    tg__random random = tg__random_stream(5, 0);
    for (int trial = 0; trial < 3; trial++) {
        tg_transform move = tg__random_rotation(&random);
        g_autoptr(tg_points) points = patient_points(&move, true);
        g_autoptr(tg_reconstruction) fit = NULL;
        assert_ok(tg_reconstruct(&fit, database, points, NULL));
        assert_between(errors_of(fit, &move).mean_mm[0], 0, 7);
        g_autoptr(tg__search) skin = NULL;
        assert_ok(tg__search_new(&skin, fit->surfaces[0].mesh));
        const tg_mesh *lung = fit->surfaces[1].mesh;
        g_autofree tg__hit *hits = g_new(tg__hit, lung->vertex_count);
        assert_ok(
            tg__search_closest(hits, skin, lung->vertices, NULL, lung->vertex_count, INFINITY));
        for (size_t v = 0; v < lung->vertex_count; v++)
            assert_true(hits[v].distance < 0);
    }
}

static double back_of(const tg_reconstruction *fit)
{
    tg__vec low, high;
    tg__points_bounds(&low, &high, fit->surfaces->mesh->vertices,
                      fit->surfaces->mesh->vertex_count);
    return high.y;
}

TEST(the_bed_places_the_back_and_the_suggested_point_helps)
{
    g_autoptr(tg_database) database = the_database();
    tg_transform still = tg_transform_identity();
    g_autoptr(tg_points) points = patient_points(&still, false);
    tg_points front = {18, points->positions_mm, NULL};
    g_autoptr(tg_reconstruction) unaided = NULL, bedded = NULL, helped = NULL;
    assert_ok(tg_reconstruct(&unaided, database, &front, NULL));
    tg_reconstruct_options options;
    tg_reconstruct_options_init(&options);
    options.bed_level_mm = back_of(unaided) + 20;
    assert_ok(tg_reconstruct(&bedded, database, &front, &options));
    assert_near(back_of(bedded), options.bed_level_mm, 7);

    assert_between(unaided->next_point_gain, 0.01, 1);
    memcpy(front.positions_mm[front.count++], unaided->next_point_mm,
           sizeof unaided->next_point_mm);
    assert_ok(tg_reconstruct(&helped, database, &front, NULL));
    assert_true(helped->surfaces->mean_sd_mm < unaided->surfaces->mean_sd_mm);
}

TEST(the_fit_is_the_same_at_any_thread_count)
{
    g_autoptr(tg_database) database = the_database();
    tg_transform still = tg_transform_identity();
    g_autoptr(tg_points) points = patient_points(&still, true);
    g_autoptr(tg_reconstruction) one = NULL, three = NULL;
    tg_set_threads(1);
    assert_ok(tg_reconstruct(&one, database, points, NULL));
    tg_set_threads(3);
    assert_ok(tg_reconstruct(&three, database, points, NULL));
    tg_set_threads(0);
    const tg_mesh *heart = one->surfaces[2].mesh;
    assert_memory_equal(heart->vertices, three->surfaces[2].mesh->vertices,
                        heart->vertex_count * sizeof *heart->vertices);
}

TEST(unusable_points_are_refused)
{
    g_autoptr(tg_database) database = the_database();
    tg_reconstruction *fit;
    static const struct {
        double x, y, z;
        const char *message;
    } scalings[] = {{0.1, 0.1, 0.1, "millimetres"},
                    {0.001, 0.001, 0.001, "millimetres"},
                    {25.4, 25.4, 25.4, "millimetres"},
                    {1.75, 1.75, 1.75, "millimetres"},
                    {0.5, 0.5, 0.5, "millimetres"},
                    {0, 0, 1, "collinear"},
                    {0, 0, 0, "too few"}};
    for (size_t i = 0; i < G_N_ELEMENTS(scalings); i++) {
        tg_transform scale = tg__scaling(tg__vec_of(scalings[i].x, scalings[i].y, scalings[i].z));
        g_autoptr(tg_points) points = patient_points(&scale, false);
        assert_fails(tg_reconstruct(&fit, database, points, NULL), TG_ERROR_INPUT,
                     scalings[i].message);
    }
    tg_transform still = tg_transform_identity();
    g_autoptr(tg_points) points = patient_points(&still, true);
    tg_points few = {5, points->positions_mm, NULL};
    assert_fails(tg_reconstruct(&fit, database, &few, NULL), TG_ERROR_INPUT, "too few");
    tg_reconstruct_options options;
    tg_reconstruct_options_init(&options);
    options.bed_level_mm = 700;
    assert_fails(tg_reconstruct(&fit, database, points, &options), TG_ERROR_INPUT, "the bed");
    options.method = "M3S";
    assert_fails(tg_reconstruct(&fit, database, points, &options), TG_ERROR_ARGUMENT,
                 "male, female");
    options.method = "best";
    assert_fails(tg_reconstruct(&fit, database, points, &options), TG_ERROR_ARGUMENT, "SDM");
    points->positions_mm[9][1] -= 200;
    assert_fails(tg_reconstruct(&fit, database, points, NULL), TG_ERROR_INPUT, "a point lies");
}

/* The lines of subjects.csv for the first subject, without the error of its organs. */
static char *first_fold(const tg_database *database, const char *folder,
                        tg_reconstruct_scores *scores)
{
    tg_reconstruct_study_options options = {TG_RECONSTRUCT_STUDY_OPTIONS_VERSION, .models = 1};
    assert_ok(tg_reconstruct_study(scores, database, folder, &options));
    g_auto(GStrv) lines = g_strsplit(read_text(text_of("%s/subjects.csv", folder)), "\n", -1);
    GString *skin = g_string_new(NULL);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) cells = g_strsplit(*line, ",", -1);
        if (g_strcmp0(cells[0], "simulated-01") == 0)
            g_string_append_printf(skin, "%s %s\n", cells[1], cells[2]);
    }
    return g_string_free(skin, false);
}

TEST(the_study_learns_nothing_from_the_subject_left_out)
{
    tg_thorax_options cohort = {TG_THORAX_OPTIONS_VERSION, 4, 20, 0};
    const char *paths[] = {"few/labels/simulated-01.nrrd", "few/labels/simulated-02.nrrd",
                           "few/labels/simulated-03.nrrd", "few/labels/simulated-04.nrrd"};
    g_autoptr(tg_database) database = NULL;
    assert_ok(tg_thorax_cohort_write("few", &cohort));
    assert_ok(tg_database_build(
        &database, paths, 4,
        &(tg_database_options){TG_DATABASE_OPTIONS_VERSION, ORGANS, 1, .vertices = 200}));
    tg_reconstruct_scores scores;
    g_autofree char *before = first_fold(database, "study", &scores);
    double organs_before = scores.inner_mm[0];

    /* Its organs would change any template, model or regression that had seen them. */
    tg_transform shift = tg__translation(tg__vec_of(0, 15, -20));
    tg_mesh_transform(&database->subjects[0]->parts[1], &shift);
    g_autofree char *after = first_fold(database, "moved", &scores);
    assert_true(scores.inner_mm[0] != organs_before);
    assert_contains(before, "SDM");
    assert_string_equal(before, after);
}

RUN_TESTS(cmocka_unit_test(the_affine_fit_recovers_a_known_pose),
          cmocka_unit_test(one_observation_conditions_the_process_as_the_textbook_says),
          cmocka_unit_test(a_member_left_out_of_the_prior_is_as_if_it_were_not_in_the_cohort),
          cmocka_unit_test(every_method_fits_an_unseen_patient_at_any_offset),
          cmocka_unit_test(landmarks_give_the_pose_and_organs_stay_inside),
          cmocka_unit_test(the_bed_places_the_back_and_the_suggested_point_helps),
          cmocka_unit_test(the_fit_is_the_same_at_any_thread_count),
          cmocka_unit_test(unusable_points_are_refused),
          cmocka_unit_test(the_study_learns_nothing_from_the_subject_left_out))
