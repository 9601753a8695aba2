/* The segmentation methods, each as a level on the grey values and the mask that follows. */
#ifndef TG_SEGMENTATION_METHODS_H
#define TG_SEGMENTATION_METHODS_H

#include "Segmentation/correction.h"
#include "Segmentation/deblur.h"

/* What is to be segmented. All is borrowed. */
typedef struct tg__subject {
    const tg__scan *scan;
    const tg__edge_survey *edges;
    bool dark;
    const tg_segment_options *options;
    const tg__correction
        *correction; /* what the refined method takes in their place; may be NULL */
} tg__subject;

typedef struct tg__segmented {
    tg__subject subject;
    tg_method method;
    double level;
    tg__classes classes;      /* of Otsu or the mixture; otherwise their count is 0 */
    tg__deblurred *deblurred; /* of the refined method */
    tg_volume *lead;          /* the classifier: how sure it is of the object */
    float level_shift;
    tg__mask *mask;
    bool borrows_fields;
} tg__segmented;

/* In the order of tg_method, and NULL-ended. */
extern const char *const TG__METHOD_NAMES[];

static inline bool tg__options_name_a_level(const tg_segment_options *o)
{
    return !isnan(o->threshold) || o->material || o->classes || o->dark || o->classifier;
}

tg_status tg__check_segment_options(const tg_segment_options *options, tg_method method);

/* `level_shift` moves the level into the material, as a share of the contrast. Region growing
 * without seeds keeps the bodies that meet `wanted`, or with NULL the largest. */
tg_status tg__segment(tg__segmented **out, tg__subject subject, tg_method method,
                      double level_shift, const tg__mask *wanted);

/* Other bodies of the same segmentation, which it borrows. Takes over `mask`. */
tg__segmented *tg__segmented_with_mask(const tg__segmented *segmented, tg__mask *mask);
void tg__segmented_free(tg__segmented *segmented);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__segmented, tg__segmented_free)

/* The surface of `segmented->mask`, placed by the grey values. */
tg_status tg__segmented_surface(tg_mesh **out, const tg__segmented *segmented);

/* How far the surface moves: under the noise (one SD), and as the level moves by the contrast. */
void tg__surface_sensitivity(double *noise_mm, double *per_contrast_mm,
                             const tg__segmented *segmented);

/* Replaces the uncertainty of each vertex of a refined surface by its own, where that is known. */
void tg__refined_uncertainty(float *uncertainty_mm, const tg_mesh *surface,
                             const tg__segmented *segmented, const tg__scan *original);

/* The distance over which an edge of the scan rises from 10% to 90%, as a mean over the axes. */
double tg__edge_width_mm(tg__subject subject);

/* The edge's sigma as a method sees it. */
double tg__surface_blur_mm(const tg__segmented *segmented);

/* Drops from the survey's cloud the points of bodies that hold no seed; all, if a seed lies in
 * none. */
tg_status tg__keep_seeded_edges(tg__subject subject);

/* The survey of the first boundary that has any edges. */
tg_status tg__survey_first_edges(tg__edge_survey **out, const tg__scan *scan,
                                 const tg_segment_options *options, bool thorough);

/* The error for a scan in which no boundary was found. */
tg_status tg__fail_for_no_material(const tg__scan *scan, const tg_segment_options *options);

#endif
