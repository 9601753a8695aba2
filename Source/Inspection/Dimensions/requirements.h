/* A plan bound to a nominal: its rows with their features found, and their sense checked. */
#ifndef TG_INSPECTION_REQUIREMENTS_H
#define TG_INSPECTION_REQUIREMENTS_H

#include "Geometry/search.h"
#include "IO/Tables/plan.h"
#include "Inspection/Dimensions/datums.h"

typedef struct tg__datum_system {
    int count;
    uint32_t features[TG__MOST_DATUMS];
} tg__datum_system;

typedef struct tg__requirement {
    const tg__plan_row *row;
    uint32_t feature, other; /* or TG__NO_FEATURE */
    tg__datum_system datums;
    double nominal;      /* 0 for a zone */
    double lower, upper; /* limits of the value; a zone's lower is NaN */
    bool is_supplement;  /* an angle is meant from its other side */
    tg__vec place;       /* on the nominal, for a label */
    bool *triangles;     /* a profile's face; of it, what lies within the row's radius of `place` */
} tg__requirement;

typedef struct tg__requirements {
    tg__plan *plan;
    const tg__features *features;
    const tg__search *search; /* for binding only */
    size_t count;
    tg__requirement *each; /* datums too, in the plan's order */
} tg__requirements;

/* Takes over `plan`, and borrows the rest. A failure names the row. */
tg_status tg__requirements_bind(tg__requirements **out, tg__plan *plan,
                                const tg__features *features, const tg__search *search);
void tg__requirements_free(tg__requirements *requirements);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__requirements, tg__requirements_free)

/* From datums' names or features' ids, as in "A B C". */
tg_status tg__datums_find(tg__datum_system *out, const tg__requirements *requirements,
                          const char *names);

/* With everything free, about the part's features. */
tg__datum_frame tg__frame_around(const tg__features *features, const tg__datum_system *datums);

/* Whether a profile has this point of the nominal, on this triangle. */
static inline bool tg__profile_covers(const tg__requirement *r, uint32_t triangle, tg__vec at)
{
    return r->triangles && r->triangles[triangle] &&
           tg__distance(at, r->place) <= r->row->radius_mm;
}

/* The size that a row asks for, of these shapes; `other` may be NULL. The nominal shapes say how it
 * is to be taken. */
double tg__size_of(const tg__requirement *r, const tg__features *features,
                   const tg__primitive *shape, const tg__primitive *other);

#endif
