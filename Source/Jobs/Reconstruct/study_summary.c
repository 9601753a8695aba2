/* What the folds of the study add up to. */
#include "Jobs/Reconstruct/study.h"

#include "Statistics/statistics.h"

static void study_clear(tg__reconstruction_study *s)
{
    g_free(s->expected_mm);
    g_free(s->errors_mm[0]);
    g_free(s->errors_mm[1]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__reconstruction_study, study_clear)

static void add_share(tg__errors *mean, const tg__errors *own, size_t count)
{
    for (int inner = 0; inner < 2; inner++) {
        mean->mean_mm[inner] += own->mean_mm[inner] / (double)count;
        mean->covered[inner] += own->covered[inner] / (double)count;
    }
}

static void average_folds(tg__reconstruction_study *s)
{
    for (const tg__fold *fold = s->folds; fold < s->folds + s->count; fold++) {
        for (size_t m = 0; m < TG_RECONSTRUCT_METHOD_COUNT; m++)
            add_share(&s->mean.methods[m], &fold->methods[m], s->count);
        for (size_t set = 0; set < TG__POINT_SETS; set++)
            for (size_t fit = 0; fit <= TG__SET_POSTERIOR; fit++)
                add_share(&s->mean.point_sets[set][fit], &fold->point_sets[set][fit], s->count);
    }
}

/* The mean size of a normal error is sqrt(2 / pi) standard deviations. */
static double expected_error_mm(const tg__fold *fold, int inner)
{
    const tg__anatomy *fitted = fold->fitted;
    size_t ends[] = {0, fitted->parts[0].vertex_count,
                     fitted->point_count - fitted->landmark_count};
    double sum = 0;
    for (size_t v = ends[inner]; v < ends[inner + 1]; v++)
        sum += fold->sd_mm[v];
    return sum / (double)(ends[inner + 1] - ends[inner]) * sqrt(2 / G_PI);
}

static void compare_with_others(tg__reconstruction_study *s)
{
    double least_mm = INFINITY;
    for (size_t m = 1; m < TG_RECONSTRUCT_METHOD_COUNT; m++)
        if (tg__total_mm(&s->mean.methods[m]) < least_mm) {
            least_mm = tg__total_mm(&s->mean.methods[m]);
            s->best_other = m;
        }
    for (size_t i = 0; i < s->count; i++) {
        double own_mm = tg__total_mm(s->folds[i].methods);
        s->wins += own_mm < tg__total_mm(&s->folds[i].methods[s->best_other]);
        for (int worst = 0; worst < 2; worst++)
            if ((own_mm > tg__total_mm(s->folds[s->extremes[worst]].methods)) == worst)
                s->extremes[worst] = i;
    }
    s->is_clear = tg__sign_test(s->wins, s->count - s->wins) < TG__SIGNIFICANCE;
}

/* Positive where the fit lies outside the truth. */
static tg_status signed_errors(float *out, const tg__anatomy *fitted, const tg__anatomy *truth)
{
    g_autofree tg__hit *hits = NULL;
    TG_ALLOCATE(hits, fitted->point_count);
    for (size_t p = 0; p < fitted->part_count; p++) {
        const tg_mesh *part = &fitted->parts[p];
        g_autoptr(tg__search) search = NULL;
        TG_TRY(tg__search_new(&search, &truth->parts[p]));
        TG_TRY(
            tg__search_closest(hits, search, part->vertices, NULL, part->vertex_count, INFINITY));
        for (size_t v = 0; v < part->vertex_count; v++)
            out[tg__part_start(fitted, p) + v] = hits[v].distance;
    }
    return TG_OK;
}

tg_status tg__study_write(tg_reconstruct_scores *out, tg__output *output, const tg__fold *folds,
                          const tg_database *database, double seconds)
{
    g_auto(tg__reconstruction_study)
        s = {database->count, database->names, database->landmark_names->len > 0, folds,
             .seconds = seconds};
    average_folds(&s);
    compare_with_others(&s);
    TG_ALLOCATE(s.expected_mm, s.count);
    for (size_t i = 0; i < 2 * s.count; i++)
        s.expected_mm[i / 2][i % 2] = expected_error_mm(&folds[i / 2], (int)(i % 2));
    for (int worst = 0; worst < 2; worst++) {
        const tg__anatomy *fitted = folds[s.extremes[worst]].fitted;
        TG_ALLOCATE_ZEROS(s.errors_mm[worst], fitted->point_count);
        TG_TRY(signed_errors(s.errors_mm[worst], fitted, database->subjects[s.extremes[worst]]));
    }
    for (size_t m = 0; m < TG_RECONSTRUCT_METHOD_COUNT; m++) {
        out->outer_mm[m] = s.mean.methods[m].mean_mm[0];
        out->inner_mm[m] = s.mean.methods[m].mean_mm[1];
    }
    out->outer_coverage = s.mean.methods->covered[0];
    out->inner_coverage = s.mean.methods->covered[1];
    return tg__write_reconstruction_study(output, &s);
}
