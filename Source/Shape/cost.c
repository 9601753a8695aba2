#include "Shape/cost_work.h"

#include "Eigen/dense.h"

static size_t feature_count(const tg__mdl *m)
{
    return m->with_features ? m->subjects[0].feature_count : 0;
}

static size_t first_feature(const tg__mdl *m)
{
    return m->with_position ? 3 * landmark_count(m) : 0;
}

static size_t row_length(const tg__mdl *m)
{
    return first_feature(m) + feature_count(m) * landmark_count(m);
}

tg_status tg__mdl_init(tg__mdl *mdl, const tg_mesh *landmarks)
{
    size_t count = mdl->count, all = count * landmarks->vertex_count;
    work *w = mdl->work = g_new0(work, 1);
    TG_TRY(tg__warp_basis_init(&mdl->basis, landmarks));
    TG_ALLOCATE_ZEROS(mdl->reference, landmarks->vertex_count);
    TG_ALLOCATE_ZEROS(mdl->shared, 3 * mdl->basis.sizes[TG__WARP_LEVELS]);
    TG_ALLOCATE(mdl->points, all);
    TG_ALLOCATE(mdl->warped, all);
    TG_ALLOCATE_ZEROS(mdl->variances, count);
    TG_ALLOCATE(w->warps, count * mdl->basis.sizes[TG__WARP_LEVELS]);
    TG_ALLOCATE(w->placements, count);
    for (size_t i = 0; i < count; i++)
        w->placements[i].area = tg__mesh_area(mdl->subjects[i].guide);
    TG_ALLOCATE_ZEROS(w->triangles, 3 * all + count * LOOK_AHEAD);
    TG_ALLOCATE(w->pulls, all);
    TG_ALLOCATE(w->rows, all * (3 + mdl->subjects[0].feature_count));
    TG_ALLOCATE(w->slopes, all * (3 + mdl->subjects[0].feature_count));
    TG_ALLOCATE(w->mixing, count * count);
    return TG_OK;
}

void tg__mdl_clear(tg__mdl *mdl)
{
    work *w = mdl->work;
    if (!w)
        return;
    void *arrays[] = {mdl->reference,
                      mdl->shared,
                      mdl->points,
                      mdl->warped,
                      mdl->variances,
                      w->warps,
                      w->placements,
                      w->triangles,
                      w->pulls,
                      w->rows,
                      w->slopes,
                      w->mixing,
                      w};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_free(arrays[i]);
    tg__warp_basis_clear(&mdl->basis);
}

TG_VECTORISED static tg_status place_subject(size_t index, void *payload)
{
    const tg__mdl *m = payload;
    const tg__shape *s = &m->subjects[index];
    size_t n = landmark_count(m), features = feature_count(m);
    const tg__vec *warp = m->work->warps + index * m->basis.sizes[m->levels];
    placement *p = &m->work->placements[index];
    p->distortion = tg__warp_landmarks(m->warped + index * n, &m->basis, warp, m->levels,
                                       m->stiffness / (double)m->count);
    p->spin = tg__warp_rotation(&m->basis, warp);
    p->turn = tg__then(p->spin, m->starts[index]);
    float(*vertices)[3] = (m->on_guides ? s->guide : s->mesh)->vertices;
    double *values = m->work->rows + index * row_length(m) + first_feature(m);
    for (size_t j = 0; j < n; j++) {
        site here = find_site(m, index, j, m->warped[index * n + j].direction);
        tg__store(m->points[index * n + j], point_at(&here, vertices));
        for (size_t f = 0; f < features; f++, values++) {
            *values = 0;
            for (int k = 0; k < 3; k++)
                *values += here.weights[k] * s->features[here.corners[k] * features + f];
            *values *= m->feature_scales[f];
        }
    }
    return TG_OK;
}

static tg_status describe_subject(size_t index, void *payload)
{
    const tg__mdl *m = payload;
    size_t n = landmark_count(m);
    tg_transform *move = &m->work->placements[index].move;
    TG_TRY(place_subject(index, payload));
    tg__probe_gaps(m, index);
    if (!m->with_position)
        return TG_OK;
    TG_TRY(tg__procrustes_fit(move, m->points + index * n, m->reference, n, m->scaled));
    tg__vec *row = (tg__vec *)(m->work->rows + index * row_length(m));
    for (size_t j = 0; j < n; j++)
        row[j] = tg__apply(move, tg__load(m->points[index * n + j]));
    return TG_OK;
}

/* Turns slopes against the aligned landmarks into slopes against the subject's own. Alignment
 * undoes any shift, turn or growth, so the slope along each of those is taken out. */
static tg_status slope_through_alignment(tg__vec *slopes, const tg__mdl *m, size_t subject)
{
    size_t n = landmark_count(m);
    const tg_transform *move = &m->work->placements[subject].move;
    tg__vec shift = {0}, turn = {0};
    double growth = 0, overlap = 0, inertia[3][3] = {0};
    for (size_t j = 0; j < n; j++) {
        tg__vec point = tg__apply(move, tg__load(m->points[subject * n + j]));
        tg__vec mean = tg__load(m->reference[j]);
        shift = tg__step(shift, slopes[j], 1 / (double)n);
        turn = tg__add(turn, tg__cross(point, slopes[j]));
        growth += tg__dot(point, slopes[j]);
        overlap += tg__dot(point, mean);
        for (int i = 0; i < 9; i++)
            inertia[i / 3][i % 3] -= mean.at[i / 3] * point.at[i % 3];
    }
    for (int axis = 0; axis < 3; axis++)
        inertia[axis][axis] += overlap;
    TG_TRY(tgw_symmetric_solve(turn.at, (double *)inertia, turn.at, 3, 1));
    growth = m->scaled ? growth / overlap : 0;
    tg__vec rows[] = {tg__load_doubles(move->m[0]), tg__load_doubles(move->m[1]),
                      tg__load_doubles(move->m[2])};
    tg_transform transposed = tg__frame(rows, tg__vec_of(0, 0, 0));
    for (size_t j = 0; j < n; j++) {
        tg__vec mean = tg__load(m->reference[j]);
        tg__vec undone = tg__step(tg__add(shift, tg__cross(turn, mean)), mean, growth);
        slopes[j] = tg__apply_to_direction(&transposed, tg__sub(slopes[j], undone));
    }
    return TG_OK;
}

TG_VECTORISED static tg_status slope_of_subject(size_t index, void *payload)
{
    const tg__mdl *m = payload;
    const work *w = m->work;
    const tg__shape *s = &m->subjects[index];
    size_t n = landmark_count(m), features = feature_count(m), length = row_length(m);
    double *slopes = w->slopes + index * length;
    if (!m->model)
        tg__mix_rows(slopes, w->mixing + index * m->count, w->rows, m->count, length);
    if (m->with_position)
        TG_TRY(slope_through_alignment((tg__vec *)slopes, m, index));

    float(*vertices)[3] = (m->on_guides ? s->guide : s->mesh)->vertices;
    tg_transform back = tg__inverse(w->placements[index].turn);
    tg__warped *warped = m->warped + index * n;
    tg__vec torque = {0};
    for (size_t j = 0; j < n; j++) {
        site here = find_site(m, index, j, warped[j].direction);
        tg__vec pull = w->pulls[index * n + j];
        if (m->with_position)
            pull = tg__add(pull, ((tg__vec *)slopes)[j]);
        double worth[3];
        for (int k = 0; k < 3; k++) {
            worth[k] = tg__dot(pull, tg__load(vertices[here.corners[k]]));
            for (size_t f = 0; f < features; f++)
                worth[k] += slopes[first_feature(m) + j * features + f] * m->feature_scales[f] *
                            s->features[here.corners[k] * features + f];
        }
        warped[j].slope =
            tg__add(warped[j].slope, tg__apply_to_direction(&back, slope_at(&here, worth)));
        torque = tg__add(torque, tg__cross(warped[j].direction, warped[j].slope));
    }
    size_t first = index * m->basis.sizes[m->levels];
    tg__warp_slope(w->gradient + first, &m->basis, w->warps + first, m->levels, warped,
                   tg__apply_to_direction(&w->placements[index].spin, torque));
    return TG_OK;
}

static void remove_shared_push(double *warps, const tg__mdl *m)
{
    if (!m->model)
        tg__remove_mean(warps, m->count, 3, 3 * m->basis.sizes[m->levels]);
}

static void take_warps(tg__mdl *m, const double *warps)
{
    size_t length = 3 * m->basis.sizes[m->levels];
    memcpy(m->work->warps, warps, m->count * length * sizeof *warps);
    remove_shared_push((double *)m->work->warps, m);
    for (size_t i = 0; i < m->count; i++)
        for (size_t d = 3; d < length; d++)
            ((double *)m->work->warps)[i * length + d] += m->shared[d];
}

tg_status tg__mdl_place(tg__mdl *mdl, const double *warps)
{
    take_warps(mdl, warps);
    return tg__parallel(NULL, mdl->count, place_subject, mdl);
}

/* All but the description length. */
static tg_status find_penalties(double *value, tg__mdl *m, const double *warps)
{
    take_warps(m, warps);
    TG_TRY(tg__parallel(NULL, m->count, describe_subject, m));
    double distortion = 0;
    m->gaps = 0;
    for (size_t i = 0; i < m->count; i++) {
        distortion += m->work->placements[i].distortion / (double)m->count;
        m->gaps += m->work->placements[i].gaps;
    }
    *value = isfinite(distortion) ? m->stiffness * distortion + m->gap_weight * m->gaps : INFINITY;
    return TG_OK;
}

tg_status tg__mdl_evaluate(double *value, double *gradient, const double *warps, void *mdl)
{
    tg__mdl *m = mdl;
    double length = 0;
    TG_TRY(find_penalties(value, m, warps));
    if (isinf(*value))
        return TG_OK;
    if (m->model)
        length =
            tg__newcomer_length(m->work->slopes, m->variances, m->work->rows, m->model, m->cut);
    else
        TG_TRY(tg__population_length(&length, m->variances, m->work->mixing, m->work->rows,
                                     m->count, row_length(m), m->cut));
    *value += length;
    m->work->gradient = (tg__vec *)gradient;
    TG_TRY(tg__parallel(NULL, m->count, slope_of_subject, m));
    remove_shared_push(gradient, m);
    return TG_OK;
}

tg_status tg__mdl_evaluate_shared(double *value, double *gradient, const double *warps,
                                  tg__mdl *mdl)
{
    size_t length = 3 * mdl->basis.sizes[mdl->levels];
    g_autofree double *each = NULL;
    TG_ALLOCATE(each, mdl->count * length);
    tg__mdl plain = *mdl;
    plain.with_position = plain.with_features = false;
    TG_TRY(find_penalties(value, &plain, warps));
    if (isinf(*value))
        return TG_OK;
    plain.work->gradient = (tg__vec *)each;
    TG_TRY(tg__parallel(NULL, plain.count, slope_of_subject, &plain));
    memset(gradient, 0, length * sizeof *gradient);
    for (size_t i = 0; i < plain.count; i++)
        for (size_t d = 3; d < length; d++)
            gradient[d] += each[i * length + d];
    return TG_OK;
}

void tg__mdl_directions(tg__vec *out, const tg__mdl *mdl, size_t subject)
{
    for (size_t j = 0; j < landmark_count(mdl); j++)
        out[j] = tg__apply_to_direction(&mdl->work->placements[subject].turn,
                                        mdl->warped[subject * landmark_count(mdl) + j].direction);
}
