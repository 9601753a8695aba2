/* A specimen's dimensions: every feature fitted, and each row of a plan measured and judged.
 *
 * Characteristics follow ISO 1101, simplified as Documentation/dimensions.md says. Their
 * uncertainty is propagated by measuring again with each independent error of each feature that
 * takes part, datums too. A pass must hold with the uncertainty counted against the part, and a
 * fail with it counted for the part. */
#ifndef TG_INSPECTION_DIMENSIONS_H
#define TG_INSPECTION_DIMENSIONS_H

#include "Inspection/Dimensions/association.h"
#include "Inspection/Dimensions/requirements.h"
#include "tomogauge/evaluate.h"

typedef struct tg__characteristic {
    const tg__requirement *requirement;
    double value, uncertainty; /* mm, or degrees for an angle; NaN if unmeasured */
    double seen_share;         /* the least of its features' */
    tg__vec place;             /* on the nominal; a profile's worst */
    tg_verdict_kind verdict;
    char *reason; /* a sentence; NULL for a pass */
} tg__characteristic;

typedef struct tg__dimensions {
    const tg__features *features;
    const tg__requirements *requirements; /* may be NULL */
    tg__fitted *fitted;                   /* one a feature */
    size_t count;
    tg__characteristic *characteristics; /* the plan's rows, less its datums */
    tg_verdict_kind verdict;             /* the worst of theirs; none without a plan */
} tg__dimensions;

/* `search` is of the features' mesh. With `is_partial`, a feature can pass on the part that was
 * seen. Borrows the features and the requirements. */
tg_status tg__dimensions_measure(tg__dimensions **out, const tg__features *features,
                                 const tg__search *search, const tg__requirements *requirements,
                                 const tg__measured_points *specimen, bool is_partial);
void tg__dimensions_free(tg__dimensions *dimensions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__dimensions, tg__dimensions_free)

/* The further motion, in the nominal's frame, that puts the specimen on its datums. False if one of
 * them was not measured. */
bool tg__datum_motion(tg_transform *out, const tg__dimensions *dimensions,
                      const tg__datum_system *datums);

/* Sets a profile's value, uncertainty, seen share and place, with the specimen moved by `motion`.
 * With one limit the value is the width of a zone centred on the nominal. With two, it is the
 * deviation that is nearest to a limit, or farthest beyond. */
tg_status tg__profile_measure(tg__characteristic *out, const tg__extraction *extraction,
                              const tg_transform *motion);

/* A plan to start from: three datums if there are square planes, and a row for each feature's size,
 * place or form, within `tolerance_mm` either way. */
tg_status tg__plan_draft(tg__plan **out, const tg__dimensions *dimensions, double tolerance_mm);

#endif
