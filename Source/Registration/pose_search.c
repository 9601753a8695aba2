/* From rough poses to the one pose, by robust ICP from several starts.
 *
 * Most of a near-symmetric part fits at every candidate pose, so candidates are scored on a
 * stratified sample that stresses the strays: the points that the best pose so far leaves off the
 * reference. Assumes that three quarters of the surface near the reference is the part's. */
#include "Registration/rigid.h"

enum {
    SPARSE_POINTS = 400, /* on the part; more are drawn where there is clutter too */
    MOST_SPARSE_POINTS = 3000,
    MEDIUM_POINTS = 5000,
    STRAY_POINTS = 300,
    LEAST_STRAYS = 3,
    RESCORED_CANDIDATES = 32,
    REFINED_CANDIDATES = 3,
    LOOSE_CANDIDATES = 8,
    MOST_ROUNDS = 4
};
/* Of the best rough score. Once a pose fits tightly, only a near symmetry of it can do better. */
static const double CANDIDATE_SHARE = 0.8, TIGHT_CANDIDATE_SHARE = 0.93;

/* Slacks, within which a point counts as on the reference: at least this many voxels, which covers
 * a rounded edge, and at most this share of the diagonal, past which any pose would fit. */
static const double LEAST_SLACK_VOXELS = 0.6, MOST_SLACK_SHARE = 0.005;
/* A point strays from this many slacks, up to this share of the diagonal; further off is clutter.
 */
static const double STRAY_SLACKS = 1.4, STRAY_REACH_SHARE = 1.0 / 16;
/* Of the reference's area: found with this much on it, and complete with this much. */
static const double FOUND_SHARE = 0.85, COMPLETE_SHARE = 0.98;
/* A sample of STRAY_POINTS scatters by 3%, so a smaller change in its score is chance. */
static const double CHANCE_SHARE = 0.03;
/* In square voxels: the smallest feature that may decide a pose. */
static const double LEAST_FEATURE = 4;
/* A fit that starts with a spread of this share of the diagonal sees both faces of an oversize
 * part.
 */
static const double WIDE_SPREAD_SHARE = 1.0 / 40;
/* Of the diagonal: how far a shrinkage of some 7% moves a face. */
static const double LOOSE_SLACK_SHARE = 0.02;
/* Two surfaces stay as they lie if that scores this share of the best pose. */
static const double AS_THEY_LIE_SHARE = 0.995;

typedef struct pose_search {
    const tg__target *target;
    tg__source source;
    tg__cloud *sparse, *medium;
    GArray *candidates;
    double slack_mm;
    tg__cloud *strata[3]; /* samples of the points that fit, that stray, and that lie far off */
    tg__cloud *fitting;   /* a denser sample of the first */
    /* A feature that strayed at an earlier pose stays in view, so that no candidate loses it
     * unseen. */
    bool *has_strayed;
    size_t strays;
    double stray_mm2;
} pose_search;

static void clear_strata(pose_search *c)
{
    g_clear_pointer(&c->fitting, tg__cloud_free);
    for (int i = 0; i < 3; i++)
        g_clear_pointer(&c->strata[i], tg__cloud_free);
}

static void pose_search_clear(pose_search *c)
{
    clear_strata(c);
    tg__cloud_free(c->sparse);
    tg__cloud_free(c->medium);
    g_free(c->has_strayed);
    g_clear_pointer(&c->candidates, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(pose_search, pose_search_clear)

static tg_status refine_on(tg__pose *pose, const pose_search *c, const tg__cloud *cloud, int rounds)
{
    return tg__refine_pose(pose, c->target, (tg__source){cloud, c->source.voxel_mm}, rounds);
}

/* Sorts the points by how they lie at `pose`, and scores it. */
static tg_status stratify(pose_search *c, tg__pose *pose)
{
    const tg__cloud *cloud = c->source.cloud;
    g_autofree float *misfits = NULL;
    g_autofree bool *chosen = NULL;
    TG_ALLOCATE(misfits, cloud->count);
    TG_ALLOCATE(chosen, cloud->count);
    c->slack_mm = MAX(LEAST_SLACK_VOXELS * c->source.voxel_mm,
                      MIN(2 * pose->spread_mm, MOST_SLACK_SHARE * c->target->diagonal_mm));
    double reach_mm = MAX(STRAY_REACH_SHARE * c->target->diagonal_mm, 3 * c->slack_mm);
    TG_TRY(tg__misfits(misfits, pose, c->target, cloud, reach_mm));
    pose->score = tg__area_on_reference(misfits, cloud->areas, cloud->count, c->slack_mm);
    c->stray_mm2 = 0;
    c->strays = 0;
    for (size_t i = 0; i < cloud->count; i++)
        if (misfits[i] > STRAY_SLACKS * c->slack_mm && misfits[i] <= reach_mm) {
            c->has_strayed[i] = true;
            c->stray_mm2 += cloud->areas[i];
            c->strays++;
        }
    clear_strata(c);
    for (int stratum = 0; stratum < 3; stratum++) {
        for (size_t i = 0; i < cloud->count; i++)
            chosen[i] = stratum == (c->has_strayed[i] ? 1 : misfits[i] > reach_mm ? 2 : 0);
        TG_TRY(tg__cloud_sample(&c->strata[stratum], cloud, chosen, STRAY_POINTS));
        if (stratum == 0)
            TG_TRY(tg__cloud_sample(&c->fitting, cloud, chosen, MEDIUM_POINTS));
    }
    return TG_OK;
}

static tg_status score_on_strata(tg__pose *pose, const pose_search *c)
{
    pose->score = 0;
    for (int stratum = 0; stratum < 3; stratum++) {
        double area;
        TG_TRY(tg__explained_area(&area, pose, c->target, c->strata[stratum], c->slack_mm));
        /* Chance decides which of the fitting points lie near a rounded edge; only a real loss
         * counts. */
        double all = tg__cloud_area(c->strata[stratum]);
        pose->score += stratum == 0 && area > (1 - CHANCE_SHARE) * all ? all : area;
    }
    return TG_OK;
}

static tg_status try_candidate(size_t index, void *payload)
{
    const pose_search *c = payload;
    tg__pose *candidate = &g_array_index(c->candidates, tg__pose, index);
    TG_TRY(refine_on(candidate, c, c->sparse, 4));
    return score_on_strata(candidate, c);
}

/* A candidate may gain one feature by losing another, which only a dense sample shows. */
static tg_status rescore(tg__pose *candidate, const pose_search *c)
{
    double kept;
    TG_TRY(tg__explained_area(&kept, candidate, c->target, c->fitting, c->slack_mm));
    candidate->score += kept - tg__cloud_area(c->fitting);
    return TG_OK;
}

static tg_status rescore_candidate(size_t index, void *payload)
{
    const pose_search *c = payload;
    return rescore(&g_array_index(c->candidates, tg__pose, index), c);
}

static tg_status finish(tg__pose *pose, const pose_search *c)
{
    TG_TRY(refine_on(pose, c, c->medium, 15));
    return refine_on(pose, c, c->source.cloud, 4);
}

/* Replaces `best` if a candidate explains more. */
static tg_status try_candidates(bool *replaced, tg__pose *best, pose_search *c)
{
    tg__pose turned = *best, present = *best;
    turned.spread_mm = MAX(best->spread_mm, c->source.voxel_mm / 2);
    TG_TRY(tg__add_turned_poses(c->candidates, &turned, c->target,
                                (tg__source){c->strata[1], c->source.voxel_mm}, c->strata[0],
                                c->slack_mm));
    TG_TRY(tg__parallel("aligning", c->candidates->len, try_candidate, c));
    g_array_sort(c->candidates, tg__compare_poses);
    TG_TRY(score_on_strata(&present, c));
    /* Less than this is the same pose again, or no feature that the scan resolves. */
    double margin = MAX(LEAST_FEATURE * pow(c->source.voxel_mm, 2), CHANCE_SHARE * c->stray_mm2);
    guint better = 0;
    while (better < MIN(c->candidates->len, RESCORED_CANDIDATES) &&
           g_array_index(c->candidates, tg__pose, better).score > present.score + margin)
        better++;
    TG_TRY(tg__parallel("aligning", better, rescore_candidate, c));
    TG_TRY(rescore(&present, c));
    if (better)
        qsort(c->candidates->data, better, sizeof present, tg__compare_poses);
    *replaced = false;
    for (guint i = 0; i < MIN(better, REFINED_CANDIDATES); i++) {
        tg__pose candidate = g_array_index(c->candidates, tg__pose, i);
        /* What the dense sample took from it shows that it only traded one stray for another. */
        if (candidate.score < present.score + margin / 2)
            break;
        TG_TRY(finish(&candidate, c));
        TG_TRY(tg__explained_area(&candidate.score, &candidate, c->target, c->source.cloud,
                                  c->slack_mm));
        if (candidate.score > best->score + (*replaced ? 0 : margin / 2)) {
            *best = candidate;
            *replaced = true;
        }
    }
    g_array_set_size(c->candidates, better);
    return TG_OK;
}

/* Once most of the reference is found, the clutter is known; the strays hold a ball's turn. */
static tg_status sample_part_only(pose_search *c)
{
    g_clear_pointer(&c->sparse, tg__cloud_free);
    TG_TRY(tg__cloud_new(&c->sparse, c->strata[0]->count + c->strata[1]->count));
    for (tg__cloud **stratum = c->strata; stratum < c->strata + 2; stratum++)
        for (size_t i = 0; i < (*stratum)->count; i += stratum == c->strata ? 1 : 2)
            tg__cloud_add(c->sparse, tg__load((*stratum)->points[i]),
                          tg__load((*stratum)->normals[i]), (*stratum)->areas[i]);
    return TG_OK;
}

static tg_status begin(pose_search *c, const tg__target *target, tg__source source)
{
    *c = (pose_search){.target = target, .source = source};
    double clutter = MAX(tg__cloud_area(source.cloud) / target->area_mm2, 1);
    TG_TRY(tg__cloud_sample(&c->sparse, source.cloud, NULL,
                            (size_t)MIN(SPARSE_POINTS * clutter, MOST_SPARSE_POINTS)));
    return tg__cloud_sample(&c->medium, source.cloud, NULL,
                            (size_t)(MEDIUM_POINTS * MIN(clutter, 4)));
}

/* Judged as finely as the closer fit allows: a small overlap that is exact beats a large loose one.
 */
static tg_status keep_better(tg__pose *best, tg__pose other, const pose_search *c)
{
    TG_TRY(refine_on(&other, c, c->sparse, 8));
    double slack_mm =
        MAX(LEAST_SLACK_VOXELS * c->source.voxel_mm,
            MIN(MIN(best->spread_mm, other.spread_mm), MOST_SLACK_SHARE * c->target->diagonal_mm));
    TG_TRY(tg__explained_area(&best->score, best, c->target, c->medium, slack_mm));
    TG_TRY(tg__explained_area(&other.score, &other, c->target, c->medium, slack_mm));
    if (other.score > (1 + CHANCE_SHARE) * best->score)
        *best = other;
    return TG_OK;
}

tg_status tg__first_pose(tg__placement *found, const tg__target *target, tg__source source,
                         double score_to_match)
{
    g_auto(pose_search) c = {0};
    TG_TRY(begin(&c, target, source));
    TG_TRY(tg__rough_poses(&c.candidates, target, source));
    *found = (tg__placement){.pose = g_array_index(c.candidates, tg__pose, 0),
                             .rough_count = c.candidates->len};
    memcpy(found->rough, c.candidates->data, c.candidates->len * sizeof *found->rough);
    if (found->rough[0].score < TIGHT_CANDIDATE_SHARE * score_to_match)
        return TG_OK;
    TG_TRY(refine_on(&found->pose, &c, c.sparse, 10));
    if (!tg__is_tight(&found->pose, source)) {
        for (size_t i = 1; i < MIN(found->rough_count, REFINED_CANDIDATES); i++)
            TG_TRY(keep_better(&found->pose, found->rough[i], &c));
        /* Two scans of one session share a frame, however little they overlap. */
        TG_TRY(keep_better(&found->pose,
                           (tg__pose){tg_transform_identity(), .spread_mm = source.voxel_mm / 4},
                           &c));
    }
    /* A fit may have closed on the faces around one corner of a part that is too large all over. */
    tg__pose wide = {found->pose.to_reference,
                     .spread_mm = WIDE_SPREAD_SHARE * target->diagonal_mm};
    TG_TRY(keep_better(&found->pose, wide, &c));
    return refine_on(&found->pose, &c, c.medium, 15);
}

/* What the shape leaves free, the search settles at random. If the two fit as they lie, their
 * frames settle it. */
static tg_status prefer_as_they_lie(tg__pose *best, const pose_search *c)
{
    tg__pose lying = {tg_transform_identity(), .spread_mm = c->source.voxel_mm, .keeps_free = true};
    double reach_mm = 3 * c->source.voxel_mm, near_best;
    TG_TRY(tg__explained_area(&near_best, best, c->target, c->strata[0], reach_mm));
    TG_TRY(tg__explained_area(&lying.score, &lying, c->target, c->strata[0], reach_mm));
    if (lying.score < near_best / 2)
        return TG_OK;
    TG_TRY(finish(&lying, c));
    TG_TRY(tg__explained_area(&lying.score, &lying, c->target, c->source.cloud, c->slack_mm));
    /* A weak hold may still be a real one, which a closer fit shows. */
    if (lying.score >= AS_THEY_LIE_SHARE * best->score &&
        lying.spread_mm <= (1 + CHANCE_SHARE) * best->spread_mm)
        *best = lying;
    return TG_OK;
}

static void enter_rough_candidates(pose_search *c, const tg__placement *found, bool is_settled)
{
    double least = (is_settled ? TIGHT_CANDIDATE_SHARE : CANDIDATE_SHARE) * found->rough[0].score;
    for (size_t i = 1; i < found->rough_count && found->rough[i].score >= least; i++)
        if (i < LOOSE_CANDIDATES ||
            found->rough[i].score >= TIGHT_CANDIDATE_SHARE * found->rough[0].score)
            g_array_append_val(c->candidates, found->rough[i]);
}

/* A part that shrank unevenly fits nowhere exactly, while turned by a right angle it may have the
 * faces around one corner exact. A loose fit of the whole reference beats that. */
static tg_status prefer_whole(tg__placement *found, const pose_search *c)
{
    double least = FOUND_SHARE * c->target->area_mm2, so_far,
           slack_mm = MAX(LOOSE_SLACK_SHARE * c->target->diagonal_mm, c->slack_mm);
    if (found->pose.score > least || tg__cloud_area(c->medium) < least)
        return TG_OK;
    TG_TRY(tg__explained_area(&so_far, &found->pose, c->target, c->medium, slack_mm));
    least = MAX(least, (1 + CHANCE_SHARE) * so_far);
    if (least > c->target->area_mm2)
        return TG_OK;
    tg__pose best = {found->pose.to_reference, .score = 0};
    for (size_t i = 0; i < found->rough_count; i++) {
        tg__pose wide = {found->rough[i].to_reference,
                         .spread_mm = WIDE_SPREAD_SHARE * c->target->diagonal_mm};
        TG_TRY(refine_on(&wide, c, c->sparse, 3));
        TG_TRY(tg__explained_area(&wide.score, &wide, c->target, c->sparse, slack_mm));
        best = wide.score > best.score ? wide : best;
    }
    TG_TRY(tg__explained_area(&best.score, &best, c->target, c->medium, slack_mm));
    if (best.score < least)
        return TG_OK;
    TG_TRY(finish(&best, c));
    found->pose = best;
    return tg__explained_area(&found->pose.score, &best, c->target, c->source.cloud, c->slack_mm);
}

tg_status tg__final_pose(tg__placement *found, const tg__target *target, tg__source source)
{
    tg__pose *best = &found->pose;
    g_auto(pose_search) c = {0};
    TG_TRY(begin(&c, target, source));
    TG_ALLOCATE_ZEROS(c.has_strayed, source.cloud->count);
    c.candidates = g_array_new(false, false, sizeof(tg__pose));
    TG_TRY(refine_on(best, &c, source.cloud, 4));
    bool replaced = true;
    for (int round = 0; replaced; round++) {
        TG_TRY(stratify(&c, best));
        bool is_clean =
            tg__is_tight(best, source) && c.strays < LEAST_STRAYS &&
            (c.strata[2]->count < LEAST_STRAYS || best->score > COMPLETE_SHARE * target->area_mm2);
        if (is_clean || round == MOST_ROUNDS)
            break;
        bool is_settled =
            best->score > FOUND_SHARE * target->area_mm2 && best->spread_mm < source.voxel_mm;
        if (round == 0)
            enter_rough_candidates(&c, found, is_settled);
        if (is_settled)
            TG_TRY(sample_part_only(&c));
        TG_TRY(try_candidates(&replaced, best, &c));
    }
    found->stray_mm2 = c.stray_mm2;
    TG_TRY(prefer_whole(found, &c));
    return prefer_as_they_lie(best, &c);
}
