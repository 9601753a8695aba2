/* From grey values to a mask and a surface. */
#ifndef TOMOGAUGE_SEGMENT_H
#define TOMOGAUGE_SEGMENT_H

#include "tomogauge/classify.h"

TG_BEGIN_DECLS

typedef enum tg_method {
    TG_METHOD_REFINED,        /* half way between the local material and background values */
    TG_METHOD_OTSU,           /* one level, by Otsu's criterion */
    TG_METHOD_GMM,            /* one level, where the posteriors of a Gaussian mixture cross */
    TG_METHOD_REGION_GROWING, /* what is connected to the seeds at `threshold`, or Otsu's level */
    TG_METHOD_THRESHOLD,      /* one level, given */
    TG_METHOD_CLASSIFIER,     /* a learned classifier; it has no level */
    TG_METHOD_SURFACE         /* in results only: a mesh or points were given, so none was needed */
} tg_method;

/* "refined", "otsu", ...; NULL past the last method. */
const char *tg_method_name(tg_method method);

#define TG_MOST_CLASSES 6

#define TG_SEGMENT_OPTIONS_VERSION 1
typedef struct tg_segment_options {
    unsigned version;
    /* The least value that is material. It also tells the other methods which edge is meant.
     * NaN (default): none. */
    double threshold;
    int classes;   /* for Otsu and the mixture; 0 (default): the fewest that part the material */
    int material;  /* the darkest class that is material, from 1; 0 (default): found */
    bool dark;     /* the object is darker than what surrounds it */
    double gmm_sd; /* if above 0, the mixture's level is the material's mean less this many SD */
    const double (
        *seeds_mm)[3]; /* only the bodies that hold them are kept; NULL (default): found */
    size_t seed_count;
    double denoise_mm; /* sigma of a Gaussian applied first; 0 (default): none */
    bool has_region;
    double region_mm[2][3]; /* opposite corners of the region of interest */
    int opening_voxels, closing_voxels;
    bool fill_holes;
    bool largest_only;
    bool binary_surface;             /* mesh the mask, not the grey values */
    const tg_classifier *classifier; /* for that method; borrowed */
    int64_t classifier_label;        /* its object; 0 (default): all non-zero labels */
} tg_segment_options;

const tg_option_table *tg_segment_option_table(void);
void tg_segment_options_init(tg_segment_options *options);
#define tg_segment_options_init(options)                                                           \
    tg_options_init(options, TG_SEGMENT_OPTIONS_VERSION, tg_segment_option_table())

/* The method called `name`; with NULL, the one that a classifier, seeds or a threshold among the
 * options calls for, or else the refined one. */
tg_status tg_method_choose(tg_method *out, const char *name, const tg_segment_options *options);

typedef struct tg_segmentation tg_segmentation;

/* Borrows `scan`, which must outlive the result. Finding no material is an error. */
tg_status tg_segment(tg_segmentation **out, const tg_volume *scan, tg_method method,
                     const tg_segment_options *options);
void tg_segmentation_free(tg_segmentation *segmentation);

/* The grey value of the surface; for the refined method, its typical value. */
double tg_segmentation_level(const tg_segmentation *segmentation);
double tg_segmentation_volume_mm3(const tg_segmentation *segmentation);

/* 0 and 1, on the scan's grid. */
tg_status tg_segmentation_mask(tg_volume **out, const tg_segmentation *segmentation);

/* Closed and wound outwards. */
tg_status tg_segmentation_surface(tg_mesh **out, const tg_segmentation *segmentation);

/* Whether the options ask for several classes, and so for tg_segment_classes. */
bool tg_method_gives_classes(tg_method method, const tg_segment_options *options);

/* Every voxel's class from 0, by Otsu or the mixture, and the `classes` - 1 levels between them. */
tg_status tg_segment_classes(tg_volume **out, double levels[TG_MOST_CLASSES - 1],
                             const tg_volume *scan, tg_method method,
                             const tg_segment_options *options);

/* The surface of one label, half way between the voxels; 0 takes all non-zero labels. */
tg_status tg_labels_surface(tg_mesh **out, const tg_volume *labels, int64_t label);

TG_END_DECLS
#endif
