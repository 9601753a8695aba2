#include "Registration/landmarks.h"

#include "Core/libraries.h"
#include "VTK/transforms.h"

/* Landmarks that spread less than a hundredth as far across their line as along it are on a line.
 */
static const double LEAST_VARIANCE_SHARE = 1e-4;
/* Of the landmarks' distance from their centre. Careful picking leaves a few hundredths, and one
 * exchanged pair typically a third. */
static const double MOST_RESIDUAL_SHARE = 0.1;

/* The one point of that name; SIZE_MAX if there is none or there are several. */
static size_t point_named(const tg_points *points, const char *name)
{
    size_t found = SIZE_MAX, count = 0;
    for (size_t i = 0; points->names && *name && i < points->count; i++)
        if (g_ascii_strcasecmp(points->names[i], name) == 0 && !count++)
            found = i;
    return count == 1 ? found : SIZE_MAX;
}

typedef struct pairs {
    float (*from)[3], (*to)[3];
    size_t *places; /* in the scan's list */
    size_t count;
} pairs;

static void pair_up(pairs *out, const tg_points *reference, const tg_points *scan)
{
    for (int by_order = 0; !out->count && by_order <= (scan->count == reference->count); by_order++)
        for (size_t i = 0; i < scan->count; i++) {
            size_t j = by_order ? i : point_named(reference, scan->names ? scan->names[i] : "");
            if (j == SIZE_MAX || isnan(scan->positions_mm[i][0] + reference->positions_mm[j][0]))
                continue;
            tg__store(out->from[out->count], tg__load_doubles(scan->positions_mm[i]));
            tg__store(out->to[out->count], tg__load_doubles(reference->positions_mm[j]));
            out->places[out->count++] = i;
        }
}

tg_status tg__fit_landmarks(tg__pose *out, const tg_points *reference, const tg_points *scan)
{
    g_autofree float(*from)[3] = NULL, (*to)[3] = NULL;
    g_autofree size_t *places = NULL;
    TG_ALLOCATE(from, scan->count);
    TG_ALLOCATE(to, scan->count);
    TG_ALLOCATE(places, scan->count);
    pairs found = {from, to, places, 0};
    pair_up(&found, reference, scan);
    tg_transform frame;
    double variances[3] = {0};
    if (found.count >= 3)
        TG_TRY(tg__principal_frame(&frame, variances, to, NULL, found.count));
    if (!(variances[1] > LEAST_VARIANCE_SHARE * variances[0]))
        return tg__fail(
            TG_ERROR_INPUT,
            "%zu of the %zu scan and %zu reference landmarks pair up; give at least three pairs, "
            "not on a line, with the same names or in the same order",
            found.count, scan->count, reference->count);
    TG_TRY(
        TG_CALL(TG__VTK, tgw_landmark_transform, &out->to_reference, from[0], to[0], found.count));
    double squares = 0, worst_mm = 0, count = (double)found.count;
    size_t worst = 0;
    for (size_t i = 0; i < found.count; i++) {
        double mm = tg__distance(tg__apply(&out->to_reference, tg__load(from[i])), tg__load(to[i]));
        squares += mm * mm;
        worst = mm > worst_mm ? places[i] : worst;
        worst_mm = fmax(worst_mm, mm);
    }
    double residual_mm = sqrt(squares / count);
    if (!(residual_mm <= MOST_RESIDUAL_SHARE * sqrt(variances[0] + variances[1] + variances[2])))
        return tg__fail(
            TG_ERROR_INPUT,
            "the landmarks cannot be the same points: their residual is %.3g mm, and %.3g "
            "mm at number %zu; check their order, names, units and left against right",
            residual_mm, worst_mm, worst + 1);
    tg__notice("%zu pairs of landmarks fit with a residual of %.3g mm (RMS), at most %.3g mm",
               found.count, residual_mm, worst_mm);
    out->spread_mm = sqrt(squares / (3 * count - 6));
    out->matched = found.count;
    return TG_OK;
}
