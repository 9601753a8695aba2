#include "Morphometry/scan_pores.h"

/* The corrected scan, with plain material where streaks hide the part. */
static tg_status fill_unstreaked(float *values, const tg__box *box, const void *payload)
{
    const tg__correction *c = payload;
    tg__field grey = tg__scan_values(tg__corrected_scan(c));
    TG_TRY(grey.fill(values, box, grey.payload));
    for (int64_t z = box->low[2]; z < box->high[2]; z++)
        for (int64_t y = box->low[1]; y < box->high[1]; y++)
            for (int64_t x = box->low[0]; x < box->high[0]; x++, values++)
                if (tg__mask_get(c->streaked, x, y, z))
                    *values = (float)c->edges->high;
    return TG_OK;
}

static tg_status fill_ringless(float *values, const tg__box *box, const void *payload)
{
    const tg__correction *c = payload;
    tg__field grey = tg__scan_values(c->with_hardening);
    TG_TRY(grey.fill(values, box, grey.payload));
    tg__subtract_rings(values, box, c->rings, c->with_hardening);
    return TG_OK;
}

tg__grey_part tg__grey_part_of(const tg__scan *scan, const tg__edge_survey *edges,
                               const tg__correction *correction, bool dark)
{
    /* The correction of hardening deepens the pores that its mask shows and not the others, so
     * their grey values no longer add up to their volumes. Cupping does the search no harm; only
     * the streaks of inserts are worth that price. */
    if (correction && (!correction->was_hardened || correction->inserts)) {
        scan = tg__corrected_scan(correction);
        edges = correction->edges;
    } else if (correction && correction->without_cone.scan) {
        scan = correction->without_cone.scan;
        edges = correction->without_cone.edges;
    }
    tg__grey_part part = {tg__scan_values(scan), dark ? edges->low : edges->high,
                          dark ? edges->high : edges->low, .noise = edges->noise};
    memcpy(part.blur_voxels, edges->blur_voxels, sizeof part.blur_voxels);
    part.rings = correction ? correction->rings : NULL;
    part.has_streaks = correction && correction->streaked;
    if (part.has_streaks)
        part.grey = (tg__field){fill_unstreaked, correction};
    else if (correction && correction->rings && scan == correction->with_hardening)
        part.grey = (tg__field){fill_ringless, correction};
    return part;
}
