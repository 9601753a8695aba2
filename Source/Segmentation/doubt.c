/* The refined surface's local uncertainty: from the residual that deblurring leaves, and from a
 * share of what the corrections changed. */
#include "Segmentation/methods.h"

#include "Core/order.h"
#include "Geometry/transform.h"

enum {
    LEVEL_REACH =
        1 /* a surface is no wall if it lies between the voxels this far above and below */
};
/* Doubts are two SD, as a share of the contrast. */
/* The share of a correction for beam hardening and rings that may be wrong. */
static const float CORRECTION_DOUBT = 0.3F;
/* Of the RMS of the hardening, and of its bowl: where that is all there is to see, as in a rounded
 * part, no streak shows how far all the edges have moved. */
static const float HARDENING_DOUBT = 1.1F, BOWL_DOUBT = 9, MOST_HARDENING_DOUBT = 0.065F;
/* Of the contrast: the bowl that scatter and the cone leave in a plastic, whose edges stay put. */
static const float HARMLESS_BOWL = 0.004F;
/* Of the cone-beam artefact around a place. Its correction takes the material as even, so the share
 * grows to this many times the RMS of the hardening. */
static const float CONE_DOUBT = 0.2F, UNEVEN_CONE_DOUBT = 10, MOST_CONE_DOUBT = 0.8F;
/* A level face is unsure by this times that share of its smear. */
static const float SMEAR_GAIN = 0.5F;
/* Where an insert was painted over: of its contrast. On its own wall: of the wall's contrast. */
static const float PAINTED_DOUBT = 0.025F, WALL_DOUBT = 0.06F;
/* An insert's streaks, by their RMS over the part as a share of its contrast. Where strong: */
static const float INSERT_DOUBT = 0.003F, STREAKED_DOUBT = 0.45F;
/* They stay within this share of the scan's width from the slices that hold the insert, as the cone
 * is narrow. Scatter takes this share of their variance everywhere. */
static const double CONE_SPREAD = 0.03, SCATTERED_SHARE = 0.15;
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

/* The streaks' variance in a slice goes with the area of the insert in and near it. Without a
 * correction that fitted, the slices may not be the planes of the rays. NULL without an insert. */
static float *insert_doubt_by_slice(const tg__segmented *s)
{
    const tg__correction *c = s->subject.correction;
    if (!c || !c->inserts)
        return NULL;
    const tg_grid *grid = &s->mask->grid;
    int64_t depth = grid->size[2], reach = lround(CONE_SPREAD * (double)grid->size[0] *
                                                  grid->spacing_mm[0] / grid->spacing_mm[2]);
    float *doubts = g_new0(float, depth);
    for (int64_t z = 0; c->was_hardened && c->insert_mask && z < depth; z++) {
        tg__mask slice = *c->insert_mask;
        slice.words = tg__mask_row(&slice, 0, z);
        slice.grid.size[2] = 1;
        float area = (float)tg__mask_count(&slice);
        for (int64_t near = MAX(z - reach, 0); near <= MIN(z + reach, depth - 1); near++)
            doubts[near] += area;
    }
    tg__box part = tg__mask_bounds(s->mask, 0, depth);
    double mean = tg__sum(doubts, depth) / (double)MAX(tg__box_width(&part, 2), 1);
    for (int64_t z = 0; z < depth; z++) {
        double share = mean > 0 ? doubts[z] / mean : 1;
        doubts[z] = INSERT_DOUBT * (float)sqrt(SCATTERED_SHARE + (1 - SCATTERED_SHARE) * share);
    }
    return doubts;
}

static float cone_doubt(const tg__correction *c)
{
    float uneven = UNEVEN_CONE_DOUBT * (float)hypot(c->hardening.strength, c->hardening.bowl);
    return CLAMP(uneven, CONE_DOUBT, MOST_CONE_DOUBT);
}

/* In voxels along the axis: how far the level's error takes a face that the cone has smeared. */
static float smeared_doubt(const tg__segmented *s, const int64_t voxel[3])
{
    const tg__correction *c = s->subject.correction;
    if (!c || !c->cone ||
        tg__mask_get(s->mask, voxel[0], voxel[1], voxel[2] - LEVEL_REACH) ==
            tg__mask_get(s->mask, voxel[0], voxel[1], voxel[2] + LEVEL_REACH))
        return 0;
    return SMEAR_GAIN * cone_doubt(c) * tg__cone_smear(c->cone, voxel);
}

static float doubt_at(const tg__segmented *s, const tg__scan *original, const float *of_insert,
                      float at[3], const int64_t voxel[3])
{
    const tg__correction *c = s->subject.correction;
    const tg__edge_survey *edges = s->subject.edges;
    float doubt = tg__deblurred_doubt(s->deblurred, voxel);
    if (!c || c->scan == original || doubt == 0)
        return doubt;
    float hardened = hypotf(HARDENING_DOUBT * (float)c->hardening.strength,
                            BOWL_DOUBT * fmaxf((float)c->hardening.bowl - HARMLESS_BOWL, 0));
    doubt = hypotf(doubt, fminf(hardened, MOST_HARDENING_DOUBT));
    if (c->cone)
        doubt = hypotf(doubt, cone_doubt(c) * tg__cone_size(c->cone, voxel));
    float contrast = (float)(edges->high - edges->low), painted = grey_at(c->scan, at);
    float corrected = c->with_inserts ? grey_at(c->with_inserts, at) : painted;
    float changed = CORRECTION_DOUBT * (corrected - grey_at(original, at));
    if (!c->inserts)
        return hypotf(doubt, changed / contrast);
    float step = (float)(c->inserts->high - edges->high);
    doubt = hypotf(doubt, of_insert[voxel[2]] * step / contrast);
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
    g_autofree float *of_insert = insert_doubt_by_slice(segmented);
#pragma omp parallel for
    for (size_t v = 0; v < surface->vertex_count; v++) {
        int64_t voxel[3];
        float at[3];
        tg__vec index = tg__apply(&to_index, tg__load(surface->vertices[v]));
        tg__store(at, index);
        float doubt = tg__nearest_voxel(voxel, original->grid, index.at)
                          ? doubt_at(segmented, original, of_insert, at, voxel)
                          : 0;
        float flatness = 1 - doubt * doubt / (TOTAL_DOUBT * TOTAL_DOUBT);
        if (doubt > 0)
            uncertainty_mm[v] =
                hypotf(per_contrast_mm * doubt / MAX(flatness, 1 / MOST_WIDENING),
                       smeared_doubt(segmented, voxel) * (float)original->grid->spacing_mm[2]);
    }
}
