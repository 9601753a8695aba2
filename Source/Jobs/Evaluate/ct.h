/* The measured side as a CT scan or a mask: its material, and a specimen from each method. */
#ifndef TG_JOBS_EVALUATE_CT_H
#define TG_JOBS_EVALUATE_CT_H

#include "Inspection/nominal.h"
#include "Inspection/specimen.h"
#include "Registration/align.h"
#include "Segmentation/foreign.h"
#include "Segmentation/methods.h"

typedef struct tg__ct {
    const tg_segment_options *options;
    const tg_volume *volume; /* as given */
    tg_volume *binary;       /* stands in for a volume of labels */
    tg__scan *scan;
    tg__edge_survey *edges; /* of the material that is meant */
    bool dark;
    tg__correction *correction; /* NULL for a mask or a cavity */
    tg__cloud *cloud;           /* of the corrected edges, those of inserts among them */
} tg__ct;

/* Borrows `volume` and `options`. */
tg_status tg__ct_new(tg__ct **out, const tg_volume *volume, const tg_segment_options *options);
void tg__ct_free(tg__ct *ct);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__ct, tg__ct_free)

static inline tg__subject tg__ct_subject(const tg__ct *ct)
{
    return (tg__subject){ct->scan, ct->edges, ct->dark, ct->options, ct->correction};
}

/* Settles which material is meant, by the nominal's fit to each, and gives its first pose there.
 * Turns a sheet that is wound the other way. */
tg_status tg__ct_find_material(tg__ct *ct, tg__placement *placement, tg__nominal *nominal,
                               const tg_align_options *options);

/* Once `edges` and `dark` are set: sets `correction` and `cloud`. */
tg_status tg__ct_correct(tg__ct *ct);

/* The edge points that the pose is fitted to, whatever the methods. */
tg__source tg__ct_source(const tg__ct *ct);

/* One method's part, and what else it found. */
typedef struct tg__ct_part {
    tg__segmented *segmented; /* its mask is the part */
    tg__mask *foreign, *touched;
} tg__ct_part;

/* With no `footprint`, all the material is the part. */
tg_status tg__ct_segment(tg__ct_part *out, const tg__ct *ct, const tg__footprint *footprint,
                         tg_method method, double level_shift);
void tg__ct_part_clear(tg__ct_part *part);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg__ct_part, tg__ct_part_clear)

/* The surface of `part`, which it borrows; NULL if the mask is mostly noise. */
tg_status tg__ct_specimen(tg__specimen **out, const tg__ct *ct, const tg__ct_part *part,
                          tg_smoothing smoothing, int iterations);

/* Adds the local uncertainty. `level_is_given` if the level defines the surface, and is no
 * estimate.
 */
tg_status tg__ct_add_uncertainty(tg__specimen *specimen, const tg__ct *ct, const tg__ct_part *part,
                                 bool level_is_given);

/* A nominal from a second scan or a mask. Its caps at the edge of the field are no surface. */
tg_status tg__nominal_of_volume(tg__nominal **out, const tg_volume *volume, tg_method method,
                                const tg_segment_options *options);

#endif
