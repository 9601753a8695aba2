/* The steps of rigid alignment. Every pose here takes the scanned cloud to the reference. */
#ifndef TG_REGISTRATION_RIGID_H
#define TG_REGISTRATION_RIGID_H

#include "Geometry/cloud.h"
#include "Geometry/search.h"
#include "tomogauge/align.h"

/* The reference, made ready to align to. */
typedef struct tg__target {
    const tg__search *search; /* borrowed */
    tg__cloud *cloud;
    double area_mm2, diagonal_mm;
    tg__vec centre;
    /* Lines to turn about, the one that changes the surface least last. */
    tg__vec axes[3], axis_points[3];
    double resistance[3];
} tg__target;

tg_status tg__target_new(tg__target **out, const tg__search *search);
void tg__target_free(tg__target *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__target, tg__target_free)

/* What is aligned to it, and the size of the smallest thing that this shows. */
typedef struct tg__source {
    const tg__cloud *cloud;
    double voxel_mm;
} tg__source;

typedef struct tg__pose {
    tg_transform to_reference;
    double score;     /* higher is better; comparable within one step only */
    double offset_mm; /* an even offset of the surface, which must not pull the pose */
    double spread_mm; /* of the distances about that */
    size_t matched;   /* points that count in the fit */
    bool keeps_free;  /* what the shape barely holds is not fitted */
} tg__pose;

/* As close a fit as the noise of a good scan allows. */
static inline bool tg__is_tight(const tg__pose *pose, tg__source source)
{
    return pose->spread_mm < source.voxel_mm / 5;
}

#define TG__ROUGH_POSES 64

/* Distinct rough poses, best first, as a GArray of tg__pose; `spread_mm` says how rough. */
tg_status tg__rough_poses(GArray **out, const tg__target *target, tg__source source);
int tg__compare_poses(const void *a, const void *b);

/* Robust point-to-plane ICP, for up to `rounds` searches. */
tg_status tg__refine_pose(tg__pose *pose, const tg__target *target, tg__source source, int rounds);

/* Each point's distance from the reference, less the offset; infinite if over `reach_mm`. */
tg_status tg__misfits(float *out, const tg__pose *pose, const tg__target *target,
                      const tg__cloud *cloud, double reach_mm);

/* The area that lies on the reference, give or take `slack_mm`. */
double tg__area_on_reference(const float *misfits, const float *areas, size_t count,
                             double slack_mm);
tg_status tg__explained_area(double *area, const tg__pose *pose, const tg__target *target,
                             const tg__cloud *cloud, double slack_mm);

/* The part's size over the reference's, along each of the reference's axes. */
tg_status tg__estimate_scale(double scale[3], const tg__pose *pose, const tg__target *target,
                             tg__source source);

tg_status tg__count_free_rotations(int *count, const tg__target *target, double voxel_mm);

/* Adds poses that differ from `pose` by a near symmetry and put the `stray` points on the reference
 * while the `settled` ones stay there. */
tg_status tg__add_turned_poses(GArray *poses, const tg__pose *pose, const tg__target *target,
                               tg__source stray, const tg__cloud *settled, double slack_mm);

typedef struct tg__placement {
    tg__pose pose;
    tg__pose rough[TG__ROUGH_POSES]; /* best first */
    size_t rough_count;              /* 0 if the pose was given */
    double stray_mm2;                /* near the reference, but not explained by it */
    double fit; /* the share of the reference that the cloud lies on, loosely judged */
} tg__placement;

/* The search, as far as telling whether this is the right material. It ends at the rough pose if
 * that falls clearly short of `score_to_match`. */
tg_status tg__first_pose(tg__placement *found, const tg__target *target, tg__source source,
                         double score_to_match);

/* The rest of it: near symmetries, and the last micrometre. */
tg_status tg__final_pose(tg__placement *found, const tg__target *target, tg__source source);

#endif
