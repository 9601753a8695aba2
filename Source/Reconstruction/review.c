#include "Reconstruction/review.h"

#include "Statistics/statistics.h"

/* Among sound subjects, residuals stay within about 1.5 medians and organs' offsets within 3. */
static const double ODD_RESIDUAL_MEDIANS = 2.5, ODD_OFFSET_MEDIANS = 5;

/* An organ has taken another's place if it lies this many times nearer to it than to its own. */
static const double TAKEN_PLACE_RATIO = 2;

static tg__vec place_of(const tg__anatomy *subject, size_t organ)
{
    const tg_mesh *skin = subject->parts, *part = &subject->parts[organ + 1];
    return tg__sub(tg__points_centre(part->vertices, part->vertex_count),
                   tg__points_centre(skin->vertices, skin->vertex_count));
}

static tg__subject_review review(const tg__vec *places, const tg__vec *usual, size_t organs)
{
    tg__subject_review r = {0};
    for (size_t organ = 0; organ < organs; organ++)
        if (tg__distance(places[organ], usual[organ]) > r.organ_offset_mm) {
            r.organ_offset_mm = tg__distance(places[organ], usual[organ]);
            r.organ = r.lies_at = organ;
        }
    double nearest_mm = r.organ_offset_mm / TAKEN_PLACE_RATIO;
    for (size_t other = 0; other < organs; other++)
        if (tg__distance(places[r.organ], usual[other]) < nearest_mm) {
            nearest_mm = tg__distance(places[r.organ], usual[other]);
            r.lies_at = other;
        }
    return r;
}

void tg__review_subjects(tg__subject_review *out, const tg__atlas *atlas,
                         tg__anatomy *const *subjects)
{
    size_t count = atlas->count, organs = atlas->template->part_count - 1;
    g_autofree tg__vec *places = g_new0(tg__vec, count * organs), *usual = g_new0(tg__vec, organs);
    g_autofree double *values = g_new0(double, count), *offsets = g_new0(double, count);
    for (size_t i = 0; i < count * organs; i++)
        places[i] = place_of(subjects[i / organs], i % organs);
    for (size_t i = 0; i < 3 * organs; i++) {
        for (size_t s = 0; s < count; s++)
            values[s] = places[s * organs + i / 3].at[i % 3];
        usual[i / 3].at[i % 3] = tg__median(values, count);
    }
    for (size_t s = 0; s < count; s++) {
        out[s] = review(places + s * organs, usual, organs);
        values[s] = out[s].residual_mm = atlas->members[s].residual_mm;
        offsets[s] = out[s].organ_offset_mm;
    }
    double residual_mm = tg__median(values, count), offset_mm = tg__median(offsets, count);
    for (tg__subject_review *r = out; r < out + count; r++) {
        r->fits_badly = r->residual_mm > ODD_RESIDUAL_MEDIANS * residual_mm;
        r->is_misplaced = r->organ_offset_mm > MAX(ODD_OFFSET_MEDIANS * offset_mm, residual_mm);
        if (r->lies_at != r->organ && r->organ_offset_mm > TAKEN_PLACE_RATIO * offset_mm)
            r->is_misplaced = true;
    }
}

tg_status tg__cohort_spread(float **out, const tg__cohort *cohort)
{
    const tg__anatomy *mean = cohort->average.shape;
    g_autofree float(*normals)[3] = NULL;
    TG_ALLOCATE(*out, mean->point_count);
    TG_ALLOCATE_ZEROS(normals, mean->point_count);
    tg__anatomy_normals(normals, mean, mean->points);
    for (size_t v = 0; v < mean->point_count; v++) {
        double sum = 0;
        for (size_t s = 0; s < cohort->count; s++) {
            tg__vec away =
                tg__sub(tg__load(cohort->members[s]->shape->points[v]), tg__load(mean->points[v]));
            sum += pow(tg__dot(away, tg__load(normals[v])), 2);
        }
        (*out)[v] = (float)sqrt(sum / (double)(cohort->count - 1));
    }
    return TG_OK;
}
