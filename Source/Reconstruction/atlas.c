#include "Reconstruction/atlas.h"

tg_status tg__member_shape(tg__member *member, const tg__anatomy *template, float (*points)[3])
{
    TG_TRY(tg__anatomy_copy(&member->shape, template, points));
    return tg__search_new(&member->outer, member->shape->parts);
}

static void member_clear(tg__member *member)
{
    tg__search_free(member->outer);
    tg__anatomy_free(member->shape);
    tg_ffd_free(member->deformation);
}

typedef struct fitting {
    tg__atlas *atlas;
    tg__anatomy *const *subjects;
} fitting;

static tg_status fit_member(size_t index, void *payload)
{
    const fitting *job = payload;
    const tg__anatomy *template = job->atlas->template, *subject = job->subjects[index];
    tg__member *member = &job->atlas->members[index];
    g_autoptr(tg__anatomy) fitted = NULL;
    TG_TRY(tg__anatomy_copy(&fitted, template, NULL));
    TG_TRY(tg__template_fit(fitted->points, &member->deformation, template, subject, TG__FINE));
    const size_t enough_vertices = 4000; /* for a mean to 2% */
    tg__errors errors;
    TG_TRY(tg__anatomy_errors(&errors, subject, subject->point_count / enough_vertices + 1, fitted,
                              NULL));
    member->residual_mm = (errors.mean_mm[0] + errors.mean_mm[template->part_count > 1]) / 2;
    TG_TRY(tg__template_centre(fitted->points, template));
    return tg__member_shape(member, template, fitted->points);
}

tg_status tg__atlas_new(tg__atlas **out, tg__anatomy *const *subjects, const int *groups,
                        size_t count, tg__anatomy *const *sources, size_t source_count,
                        size_t vertices)
{
    *out = NULL;
    g_autoptr(tg__atlas) atlas = g_new0(tg__atlas, 1);
    atlas->members = g_new0(tg__member, count);
    atlas->count = count;
    for (size_t s = 0; s < count; s++)
        atlas->members[s].group = groups[s];
    TG_TRY(tg__template_new(&atlas->template, sources, source_count, vertices, TG__FINE));
    TG_TRY(tg__parallel("correspondence", count, fit_member, &(fitting){atlas, subjects}));
    *out = g_steal_pointer(&atlas);
    return TG_OK;
}

void tg__atlas_free(tg__atlas *atlas)
{
    if (!atlas)
        return;
    for (size_t s = 0; s < atlas->count; s++)
        member_clear(&atlas->members[s]);
    tg__anatomy_free(atlas->template);
    g_free(atlas->members);
    g_free(atlas);
}

tg_status tg__cohort_new(tg__cohort **out, const tg__atlas *atlas, int group, size_t left_out)
{
    *out = NULL;
    g_autoptr(tg__cohort) cohort = g_new0(tg__cohort, 1);
    cohort->template = atlas->template;
    cohort->members = g_new(const tg__member *, atlas->count);
    for (size_t s = 0; s < atlas->count; s++)
        if (s != left_out && (group == TG__NO_GROUP || atlas->members[s].group == group))
            cohort->members[cohort->count++] = &atlas->members[s];
    if (cohort->count < TG__LEAST_SUBJECTS)
        return tg__fail(TG_ERROR_INPUT, "a fit needs %d subjects to learn from, and has %zu",
                        TG__LEAST_SUBJECTS, cohort->count);
    g_autofree float(*mean)[3] = NULL;
    TG_ALLOCATE_ZEROS(mean, atlas->template->point_count);
    for (size_t s = 0; s < cohort->count; s++) {
        const tg__member *member = cohort->members[s];
        for (size_t v = 0; v < atlas->template->point_count; v++)
            for (int axis = 0; axis < 3; axis++)
                mean[v][axis] += member->shape->points[v][axis] / (float)cohort->count;
        cohort->average.residual_mm += member->residual_mm / (double)cohort->count;
    }
    TG_TRY(tg__member_shape(&cohort->average, atlas->template, mean));
    tg_transform frame;
    TG_TRY(tg__surface_frame(&frame, &cohort->radius_mm, cohort->average.shape->parts));
    cohort->centre = tg__origin_of(&frame);
    *out = g_steal_pointer(&cohort);
    return TG_OK;
}

void tg__cohort_free(tg__cohort *cohort)
{
    if (!cohort)
        return;
    member_clear(&cohort->average);
    g_free(cohort->members);
    g_free(cohort);
}

tg_status tg__anatomy_errors(tg__errors *out, const tg__anatomy *truth, size_t stride,
                             const tg__anatomy *fitted, const float *sd_mm)
{
    *out = (tg__errors){0};
    double counts[2] = {0};
    g_autofree float(*points)[3] = NULL;
    g_autofree tg__hit *hits = NULL;
    TG_ALLOCATE(points, truth->point_count / stride + 1);
    TG_ALLOCATE(hits, truth->point_count / stride + 1);
    for (size_t p = 0; p < truth->part_count; p++) {
        size_t count = 0;
        for (size_t v = 0; v < truth->parts[p].vertex_count; v += stride)
            memcpy(points[count++], truth->parts[p].vertices[v], sizeof *points);
        g_autoptr(tg__search) search = NULL;
        TG_TRY(tg__search_new(&search, &fitted->parts[p]));
        TG_TRY(tg__search_closest(hits, search, points, NULL, count, INFINITY));
        counts[p > 0] += (double)count;
        for (size_t i = 0; i < count; i++) {
            out->mean_mm[p > 0] += fabsf(hits[i].distance);
            if (!sd_mm || hits[i].triangle == TG__NO_TRIANGLE)
                continue;
            tg__site site = tg__site_nearest(&fitted->parts[p], hits[i].triangle, points[i]);
            double sd = 0;
            for (int corner = 0; corner < 3; corner++)
                sd +=
                    site.weights[corner] * sd_mm[tg__part_start(fitted, p) + site.vertices[corner]];
            const double sds_for_95 = 1.96;
            out->covered[p > 0] += fabsf(hits[i].distance) <= sds_for_95 * sd;
        }
    }
    for (int inner = 0; inner < 2; inner++) {
        out->mean_mm[inner] /= counts[inner];
        out->covered[inner] = sd_mm ? out->covered[inner] / counts[inner] : NAN;
    }
    return TG_OK;
}
