/* What only voxels show of the first method's part: cracks, whiskers and pores. */
#include "Jobs/Evaluate/evaluation.h"

#include "Morphometry/scan_pores.h"
#include "Segmentation/thin.h"

/* The refined method's grey values are searched, whichever method is judged. */
static tg_status find_defects(tg__measurement *m, const tg__setup *setup)
{
    const tg__segmented *refined = m->part.segmented;
    g_auto(tg__ct_part) other = {0};
    if (!refined->deblurred) {
        TG_TRY(tg__ct_segment(&other, setup->located.ct, &setup->footprint, TG_METHOD_REFINED, 0));
        refined = other.segmented;
    }
    return tg__find_thin_defects(&m->defects, refined,
                                 other.segmented ? other.touched : m->part.touched,
                                 &setup->footprint, setup->placed->surface->search);
}

/* A sheet has no inside: all is its material but the spaces that it runs through. */
static tg_status material_of_sheet(tg__mask **out, const tg__mask *part,
                                   const tg__footprint *footprint)
{
    g_autoptr(tg__bodies) spaces = NULL;
    TG_TRY(tg__mask_copy(out, part));
    tg__mask_invert(*out);
    TG_TRY(tg__bodies_find(&spaces, *out));
    tg__bodies_choose_meeting(spaces, footprint->body);
    tg__bodies_paint(*out, spaces);
    tg__mask_invert(*out);
    return TG_OK;
}

static tg_status find_pores(tg__measurement *m, const tg__setup *setup, bool is_excerpt)
{
    const tg__ct *ct = setup->located.ct;
    tg__mask *mask = m->part.segmented->mask;
    g_autoptr(tg__mask) of_sheet = NULL, within = NULL;
    if (!setup->footprint.inside)
        TG_TRY(material_of_sheet(&of_sheet, mask, &setup->footprint));
    tg__grey_part grey = tg__grey_part_of(ct->scan, ct->edges, ct->correction, ct->dark);
    grey.designed = of_sheet ? of_sheet : setup->footprint.inside;
    if (ct->binary)
        grey.grey = (tg__field){0};
    if (ct->correction && ct->correction->streaked)
        m->streaked_share = (double)tg__mask_count_both(mask, ct->correction->streaked) /
                            (double)tg__mask_count(mask);
    if (!is_excerpt)
        return tg__find_pores(&m->porosity, mask, &grey);
    TG_TRY(tg__mask_copy(&within, mask));
    tg__mask_combine(within, TG__AND, setup->footprint.near);
    TG_TRY(tg__find_pores(&m->porosity, within, &grey));
    tg__mask_combine(mask, TG__OR, within);
    return TG_OK;
}

tg_status tg__measurement_look_inside(tg__measurement *m, const tg__setup *setup,
                                      const tg_evaluate_options *options)
{
    const tg__ct *ct = setup->located.ct;
    if (!ct || !tg__mask_count(m->part.segmented->mask))
        return TG_OK;
    /* Only a verdict is worth a second segmentation. */
    if (m->part.segmented->deblurred || !isnan(options->tolerance_mm) || options->plan)
        TG_TRY(find_defects(m, setup));
    return find_pores(m, setup, options->excerpt);
}

tg_status tg__fill_pores_of(tg__mask *mask, const tg__measurement *first)
{
    const int reach_voxels = 2; /* by which another level may widen a pore */
    g_autoptr(tg__mask) pores = NULL;
    if (!first->porosity || !first->porosity->pore_voxels)
        return TG_OK;
    TG_TRY(tg__mask_copy(&pores, first->porosity->pore_voxels));
    TG_TRY(tg__mask_dilate(pores, reach_voxels, true));
    tg__mask_combine(pores, TG__AND, first->part.segmented->mask);
    tg__mask_combine(mask, TG__OR, pores);
    return TG_OK;
}
