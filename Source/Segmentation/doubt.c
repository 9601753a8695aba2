/* The refined surface's local uncertainty: from the residual that deblurring leaves, and from a
 * share of what the corrections changed. */
#include "Segmentation/methods.h"

#include "Geometry/transform.h"

/* Doubts are two SD, as a share of the contrast. */
/* The share of a correction for beam hardening and rings that may be wrong. */
static const float CORRECTION_DOUBT = 0.3F;
/* Of the RMS of the hardening, and of its bowl: where that is all there is to see, as in a rounded
 * part, no streak shows how far all the edges have moved. */
static const float HARDENING_DOUBT = 1.1F, BOWL_DOUBT = 9, MOST_HARDENING_DOUBT = 0.065F;
/* Of the contrast: the bowl that scatter and the cone leave in a plastic, whose edges stay put. */
static const float HARMLESS_BOWL = 0.004F;
/* Where an insert was painted over: of its contrast. On its own wall: of the wall's contrast. */
static const float PAINTED_DOUBT = 0.025F, WALL_DOUBT = 0.06F;
/* An insert's streaks reach everywhere, by this share of its contrast. Where they are strong: */
static const float INSERT_DOUBT = 0.004F, STREAKED_DOUBT = 0.45F;
/* An edge flattens towards its ends. From this doubt on it may lie anywhere, or not exist; the
 * uncertainty then stops growing at this many times its linear value. */
static const float TOTAL_DOUBT = 0.55F, MOST_WIDENING = 15;

static float grey_at(const tg__scan *scan, float at[3])
{
    float grey;
    tg__volume_sample(&grey, scan->volume, (float(*)[3])at, 1);
    return grey;
}

/* A surface may follow the border of the streaks, and then its nearest voxel may lie outside. */
static bool touches(const tg__mask *mask, const int64_t voxel[3])
{
    for (int n = 0; n < 27; n++)
        if (tg__mask_get(mask, voxel[0] + n % 3 - 1, voxel[1] + n / 3 % 3 - 1,
                         voxel[2] + n / 9 - 1))
            return true;
    return false;
}

static float doubt_at(const tg__segmented *s, const tg__scan *original, float at[3],
                      const int64_t voxel[3])
{
    const tg__correction *c = s->subject.correction;
    const tg__edge_survey *edges = s->subject.edges;
    float doubt = tg__deblurred_doubt(s->deblurred, voxel);
    if (!c || c->scan == original || doubt == 0)
        return doubt;
    float hardened = hypotf(HARDENING_DOUBT * (float)c->hardening.strength,
                            BOWL_DOUBT * fmaxf((float)c->hardening.bowl - HARMLESS_BOWL, 0));
    doubt = hypotf(doubt, fminf(hardened, MOST_HARDENING_DOUBT));
    float contrast = (float)(edges->high - edges->low), painted = grey_at(c->scan, at);
    float corrected = c->with_inserts ? grey_at(c->with_inserts, at) : painted;
    float changed = CORRECTION_DOUBT * (corrected - grey_at(original, at));
    if (!c->inserts)
        return hypotf(doubt, changed / contrast);
    float step = (float)(c->inserts->high - edges->high);
    doubt = hypotf(doubt, INSERT_DOUBT * step / contrast);
    if (c->streaked && touches(c->streaked, voxel))
        doubt = hypotf(doubt, STREAKED_DOUBT);
    if (corrected == painted)
        return hypotf(doubt, changed / contrast);
    /* Half way up the insert's edge, with the material well behind it. */
    if (corrected > edges->high + step / 3 &&
        (!c->leaves_out_inserts || painted > edges->high - contrast / 4))
        return hypotf(WALL_DOUBT, changed / step);
    return hypotf(hypotf(doubt, changed / contrast), PAINTED_DOUBT * step / contrast);
}

void tg__refined_uncertainty(float *uncertainty_mm, const tg_mesh *surface,
                             const tg__segmented *segmented, const tg__scan *original)
{
    tg_transform to_index = tg__mm_to_index(original->grid);
    float per_contrast_mm = (float)(sqrt(2 * G_PI) * tg__surface_blur_mm(segmented));
#pragma omp parallel for
    for (size_t v = 0; v < surface->vertex_count; v++) {
        int64_t voxel[3];
        float at[3];
        tg__vec index = tg__apply(&to_index, tg__load(surface->vertices[v]));
        tg__store(at, index);
        float doubt = tg__nearest_voxel(voxel, original->grid, index.at)
                          ? doubt_at(segmented, original, at, voxel)
                          : 0;
        float flatness = 1 - doubt * doubt / (TOTAL_DOUBT * TOTAL_DOUBT);
        if (doubt > 0)
            uncertainty_mm[v] = per_contrast_mm * doubt / MAX(flatness, 1 / MOST_WIDENING);
    }
}
