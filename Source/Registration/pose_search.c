/* From rough poses to the one pose. Most of a near-symmetric part fits every rival, so rivals are
 * judged on the points that the best pose so far leaves stray. */
#include "Registration/rigid.h"

enum {
    SPARSE_POINTS = 400, /* on the part; more are drawn where there is clutter too */
    MOST_SPARSE_POINTS = 3000,
    MIDDLING_POINTS = 5000,
    STRAY_POINTS = 300,
    LEAST_STRAYS = 3,
    SEMIFINALISTS = 32,
    FINALISTS = 3,
    LOOSE_RIVALS = 8,
    MOST_CHALLENGES = 4
};
/* Of the best rough score. Once a pose fits tightly, only a near symmetry of it can do better. */
static const double RIVAL_SHARE = 0.8, TIGHT_RIVAL_SHARE = 0.93;

typedef struct contest {
    const tg__target *target;
    tg__source source;
    tg__cloud *sparse, *middling;
    GArray *rivals;
    double slack_mm;
    tg__cloud *strata[3]; /* samples of the points that fit, that stray, and that lie far off */
    tg__cloud *fitting;   /* a denser sample of the first */
    /* A feature that strayed at an earlier pose stays in view, so that no rival loses it unseen. */
    bool *has_strayed;
    size_t strays;
    double stray_mm2;
} contest;

static void clear_strata(contest *c)
{
    g_clear_pointer(&c->fitting, tg__cloud_free);
    for (int i = 0; i < 3; i++)
        g_clear_pointer(&c->strata[i], tg__cloud_free);
}

static void contest_clear(contest *c)
{
    clear_strata(c);
    tg__cloud_free(c->sparse);
    tg__cloud_free(c->middling);
    g_free(c->has_strayed);
    g_clear_pointer(&c->rivals, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(contest, contest_clear)

static tg_status polish_on(tg__pose *pose, const contest *c, const tg__cloud *cloud, int rounds)
{
    return tg__polish(pose, c->target, (tg__source){cloud, c->source.voxel_mm}, rounds);
}

/* Sorts the points by how they lie at `pose`, and scores it. */
static tg_status stratify(contest *c, tg__pose *pose)
{
    const tg__cloud *cloud = c->source.cloud;
    g_autofree float *misfits = NULL;
    g_autofree bool *chosen = NULL;
    TG_ALLOCATE(misfits, cloud->count);
    TG_ALLOCATE(chosen, cloud->count);
    c->slack_mm =
        MAX(0.6 * c->source.voxel_mm, MIN(2 * pose->spread_mm, c->target->diagonal_mm / 200));
    double reach_mm = MAX(c->target->diagonal_mm / 16, 3 * c->slack_mm);
    TG_TRY(tg__misfits(misfits, pose, c->target, cloud, reach_mm));
    pose->score = tg__area_on_reference(misfits, cloud->areas, cloud->count, c->slack_mm);
    c->stray_mm2 = 0;
    c->strays = 0;
    for (size_t i = 0; i < cloud->count; i++)
        if (misfits[i] > 1.4 * c->slack_mm && misfits[i] <= reach_mm) {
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
            TG_TRY(tg__cloud_sample(&c->fitting, cloud, chosen, MIDDLING_POINTS));
    }
    return TG_OK;
}

static tg_status score_on_strata(tg__pose *pose, const contest *c)
{
    pose->score = 0;
    for (int stratum = 0; stratum < 3; stratum++) {
        double area;
        TG_TRY(tg__explained_area(&area, pose, c->target, c->strata[stratum], c->slack_mm));
        /* Chance decides which of the fitting points lie near a rounded edge; only a real loss
         * counts. */
        double all = tg__cloud_area(c->strata[stratum]);
        pose->score += stratum == 0 && area > 0.97 * all ? all : area;
    }
    return TG_OK;
}

static tg_status try_rival(size_t index, void *payload)
{
    const contest *c = payload;
    tg__pose *rival = &g_array_index(c->rivals, tg__pose, index);
    TG_TRY(polish_on(rival, c, c->sparse, 4));
    return score_on_strata(rival, c);
}

/* A rival may gain one feature by losing another, which only a dense sample shows. */
static tg_status rescore(tg__pose *rival, const contest *c)
{
    double kept;
    TG_TRY(tg__explained_area(&kept, rival, c->target, c->fitting, c->slack_mm));
    rival->score += kept - tg__cloud_area(c->fitting);
    return TG_OK;
}

static tg_status rescore_rival(size_t index, void *payload)
{
    const contest *c = payload;
    return rescore(&g_array_index(c->rivals, tg__pose, index), c);
}

static tg_status finish(tg__pose *pose, const contest *c)
{
    TG_TRY(polish_on(pose, c, c->middling, 15));
    return polish_on(pose, c, c->source.cloud, 4);
}

/* Replaces `best` if a rival explains more. */
static tg_status challenge(bool *replaced, tg__pose *best, contest *c)
{
    tg__pose turned = *best, holder = *best;
    turned.spread_mm = MAX(best->spread_mm, c->source.voxel_mm / 2);
    TG_TRY(tg__add_turned_poses(c->rivals, &turned, c->target,
                                (tg__source){c->strata[1], c->source.voxel_mm}, c->strata[0],
                                c->slack_mm));
    TG_TRY(tg__parallel("aligning", c->rivals->len, try_rival, c));
    g_array_sort(c->rivals, tg__compare_poses);
    TG_TRY(score_on_strata(&holder, c));
    /* Less than this is the same pose again, or no feature that the scan resolves. */
    double margin = MAX(4 * pow(c->source.voxel_mm, 2), 0.03 * c->stray_mm2);
    guint hopefuls = 0;
    while (hopefuls < MIN(c->rivals->len, SEMIFINALISTS) &&
           g_array_index(c->rivals, tg__pose, hopefuls).score > holder.score + margin)
        hopefuls++;
    TG_TRY(tg__parallel("aligning", hopefuls, rescore_rival, c));
    TG_TRY(rescore(&holder, c));
    if (hopefuls)
        qsort(c->rivals->data, hopefuls, sizeof holder, tg__compare_poses);
    *replaced = false;
    for (guint i = 0; i < MIN(hopefuls, FINALISTS); i++) {
        tg__pose rival = g_array_index(c->rivals, tg__pose, i);
        /* What the dense sample took from it shows that it only traded one stray for another. */
        if (rival.score < holder.score + margin / 2)
            break;
        TG_TRY(finish(&rival, c));
        TG_TRY(tg__explained_area(&rival.score, &rival, c->target, c->source.cloud, c->slack_mm));
        if (rival.score > best->score + (*replaced ? 0 : margin / 2)) {
            *best = rival;
            *replaced = true;
        }
    }
    g_array_set_size(c->rivals, hopefuls);
    return TG_OK;
}

/* Once most of the reference is found, the clutter is known; the strays hold a ball's turn. */
static tg_status sample_part_only(contest *c)
{
    g_clear_pointer(&c->sparse, tg__cloud_free);
    TG_TRY(tg__cloud_new(&c->sparse, c->strata[0]->count + c->strata[1]->count));
    for (tg__cloud **stratum = c->strata; stratum < c->strata + 2; stratum++)
        for (size_t i = 0; i < (*stratum)->count; i += stratum == c->strata ? 1 : 2)
            tg__cloud_add(c->sparse, tg__load((*stratum)->points[i]),
                          tg__load((*stratum)->normals[i]), (*stratum)->areas[i]);
    return TG_OK;
}

static tg_status begin(contest *c, const tg__target *target, tg__source source)
{
    *c = (contest){.target = target, .source = source};
    double clutter = MAX(tg__cloud_area(source.cloud) / target->area_mm2, 1);
    TG_TRY(tg__cloud_sample(&c->sparse, source.cloud, NULL,
                            (size_t)MIN(SPARSE_POINTS * clutter, MOST_SPARSE_POINTS)));
    return tg__cloud_sample(&c->middling, source.cloud, NULL,
                            (size_t)(MIDDLING_POINTS * MIN(clutter, 4)));
}

static bool is_tight(const tg__pose *pose, tg__source source)
{
    return pose->spread_mm < source.voxel_mm / 5;
}

/* Judged as finely as the closer fit allows: a small overlap that is exact beats a large loose one.
 */
static tg_status keep_better(tg__pose *best, tg__pose other, const contest *c)
{
    TG_TRY(polish_on(&other, c, c->sparse, 8));
    double slack_mm = MAX(0.6 * c->source.voxel_mm,
                          MIN(MIN(best->spread_mm, other.spread_mm), c->target->diagonal_mm / 200));
    TG_TRY(tg__explained_area(&best->score, best, c->target, c->middling, slack_mm));
    TG_TRY(tg__explained_area(&other.score, &other, c->target, c->middling, slack_mm));
    if (other.score > 1.05 * best->score)
        *best = other;
    return TG_OK;
}

tg_status tg__first_pose(tg__placement *found, const tg__target *target, tg__source source,
                         double score_to_match)
{
    g_auto(contest) c = {0};
    TG_TRY(begin(&c, target, source));
    TG_TRY(tg__rough_poses(&c.rivals, target, source));
    *found =
        (tg__placement){.pose = g_array_index(c.rivals, tg__pose, 0), .rough_count = c.rivals->len};
    memcpy(found->rough, c.rivals->data, c.rivals->len * sizeof *found->rough);
    if (found->rough[0].score < TIGHT_RIVAL_SHARE * score_to_match)
        return TG_OK;
    TG_TRY(polish_on(&found->pose, &c, c.sparse, 10));
    if (!is_tight(&found->pose, source)) {
        for (size_t i = 1; i < MIN(found->rough_count, FINALISTS); i++)
            TG_TRY(keep_better(&found->pose, found->rough[i], &c));
        /* Two scans of one session share a frame, however little they overlap. */
        TG_TRY(keep_better(&found->pose,
                           (tg__pose){tg_transform_identity(), .spread_mm = source.voxel_mm / 4},
                           &c));
    }
    return polish_on(&found->pose, &c, c.middling, 15);
}

static void enter_rough_rivals(contest *c, const tg__placement *found, bool is_settled)
{
    double least = (is_settled ? TIGHT_RIVAL_SHARE : RIVAL_SHARE) * found->rough[0].score;
    for (size_t i = 1; i < found->rough_count && found->rough[i].score >= least; i++)
        if (i < LOOSE_RIVALS || found->rough[i].score >= TIGHT_RIVAL_SHARE * found->rough[0].score)
            g_array_append_val(c->rivals, found->rough[i]);
}

tg_status tg__final_pose(tg__placement *found, const tg__target *target, tg__source source)
{
    tg__pose *best = &found->pose;
    g_auto(contest) c = {0};
    TG_TRY(begin(&c, target, source));
    TG_ALLOCATE_ZEROS(c.has_strayed, source.cloud->count);
    c.rivals = g_array_new(false, false, sizeof(tg__pose));
    TG_TRY(polish_on(best, &c, source.cloud, 4));
    bool replaced = true;
    for (int round = 0; replaced; round++) {
        TG_TRY(stratify(&c, best));
        bool is_clean =
            is_tight(best, source) && c.strays < LEAST_STRAYS &&
            (c.strata[2]->count < LEAST_STRAYS || best->score > 0.98 * target->area_mm2);
        if (is_clean || round == MOST_CHALLENGES)
            break;
        bool is_settled =
            best->score > 0.85 * target->area_mm2 && best->spread_mm < source.voxel_mm;
        if (round == 0)
            enter_rough_rivals(&c, found, is_settled);
        if (is_settled)
            TG_TRY(sample_part_only(&c));
        TG_TRY(challenge(&replaced, best, &c));
    }
    found->stray_mm2 = c.stray_mm2;
    return TG_OK;
}
