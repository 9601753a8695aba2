/* The steps of `shape build`: members -> correspondence -> model -> groups and points -> files. */
#ifndef TG_JOBS_SHAPE_STUDY_H
#define TG_JOBS_SHAPE_STUDY_H

#include "Jobs/Shape/files.h"
#include "Report/shape.h"

/* Lists the members, and names them by their files. */
tg_status tg__list_members(tg__shape_study *study, const char *const *inputs);

/* How the subjects lie, for a model that is no sphere. */
typedef struct tg__template_start {
    tg_transform *poses; /* NULL for spheres */
    size_t source;       /* the subject whose topology the template takes */
} tg__template_start;

static inline void tg__template_start_clear(tg__template_start *start)
{
    g_free(start->poses);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__template_start, tg__template_start_clear)

/* Reads the members, settles their side and topology, and prepares them. Those that fail are moved
 * to the end. */
tg_status tg__prepare_members(tg__template_start *start, tg__shape_study *study);

/* The member of that name or file name, in any case; -1 if there is none. */
ptrdiff_t tg__find_member(const tg__shape_study *study, const char *name);

/* The table of groups, as a GArray of tg__factor with a value for each member in use. Says what
 * does not match only if `is_final`. */
tg_status tg__read_factors(GArray **out, const tg__shape_study *study, bool is_final);

/* Which member `points_on` names, or -1 for the mean. */
tg_status tg__find_points_owner(ptrdiff_t *out, const tg__shape_study *study);

/* Each subject's surface and landmarks; also measures their coverage. */
tg_status tg__write_members(tg__output *output, tg__shape_study *study);
tg_status tg__write_carried_points(tg__output *output, const tg__shape_study *study,
                                   const tg_points *points);
tg_status tg__write_group_surfaces(tg__output *output, const tg__group_study *groups);

#endif
