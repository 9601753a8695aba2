/* Pores and denser inclusions in a scanned part.
 *
 * Candidates are the closed cavities of the mask, and voxels that stand out from the mean of the
 * material around them, so cupping does no harm. One is kept if it is clear of the noise and the
 * artefacts in a shell around it, has edges as sharp as the scan's, and is closed off from the
 * outside. A pore's volume is the grey value that is missing there, which blur conserves, over the
 * contrast that the large pores show. It is assumed that the part is of one material and the blur
 * about Gaussian. */
#ifndef TG_MORPHOMETRY_PORES_H
#define TG_MORPHOMETRY_PORES_H

#include "Geometry/field.h"
#include "Geometry/mesh.h"
#include "Segmentation/rings.h"

typedef struct tg__pore {
    tg__vec centre;
    double volume_mm3;
    double diameter_mm; /* of a sphere of that volume */
    double greatest_diameter_mm;
    double sphericity; /* that sphere's area over its own */
    double depth_mm;   /* the least material between it and the outer surface */
    double contrast;   /* its peak, over the contrast between material and background */
} tg__pore;

enum {
    TG__PORE_SIZE_BINS = 20
};

typedef struct tg__porosity {
    tg__pore *pores, *inclusions; /* the largest first */
    size_t pore_count, inclusion_count;
    /* Cavities of the mask that cannot be told from streaks or rings; and if they are pores, the
     * most that one can measure across, and that all can hold. */
    size_t doubtful_count;
    double doubtful_width_mm, doubtful_volume_mm3;
    double pore_volume_mm3, inclusion_volume_mm3;
    double part_volume_mm3; /* pores included */
    double percent;
    /* A round pore of this diameter is found 19 times in 20, unless it lies within `skin_mm` of the
     * surface; there it must be wide enough to show in the mask. NaN for a mask or a mesh. */
    double detection_limit_mm, skin_mm;
    double bin_mm; /* bin n holds the diameters from n * bin_mm on */
    size_t bin_counts[TG__PORE_SIZE_BINS];
    /* The voxels of the pores and of the inclusions; NULL where there are none, and for a mesh. */
    tg__mask *pore_voxels, *inclusion_voxels;
} tg__porosity;

typedef struct tg__grey_part {
    tg__field grey;              /* with a NULL `fill`, the pores are just the mask's cavities */
    double material, background; /* typical grey values; the material may be the darker */
    double blur_voxels[3];       /* sigma */
    tg__noise noise;
    const tg__rings *rings; /* NULL if none were found */
    /* A cavity that lies mostly outside this mask is there by design, and is left alone. May be
     * NULL. */
    const tg__mask *designed;
    bool has_streaks; /* of a dense insert; also taken as so if one is found among the inclusions */
} tg__grey_part;

/* Also fills the cavities of `mask`, all but the designed ones. */
tg_status tg__find_pores(tg__porosity **out, tg__mask *mask, const tg__grey_part *part);

/* The cavities of a closed mesh: its shells that are wound inwards. */
tg_status tg__pores_of_mesh(tg__porosity **out, const tg_mesh *mesh);

void tg__porosity_free(tg__porosity *porosity);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__porosity, tg__porosity_free)

#endif
