/* The maps, slices and histograms of an evaluation's page. */
#include "Jobs/Evaluate/evaluation.h"

#include "Rendering/section.h"

enum {
    OTHER_MAP_VERTICES = 24000,
    FOREIGN_VERTICES = 8000,
    FOREIGN_GRID_VOXELS = 1 << 20,
    STILL_PIXELS = 380,
    SECTION_PIXELS = 384,
    CLOSE_UP_VOXELS = 20
};

enum task {
    DEVIATION_STILL,
    THICKNESS_STILL,
    FOREIGN,
    FIRST_SECTION,
    FIRST_METHOD = FIRST_SECTION + 3
};

struct tg__illustrator {
    const tg_evaluation *e;
    tg__illustrations shown;
    tg__map maps[TG_MOST_METHODS];
    tg_mesh *foreign;
    tg__section section;
    int64_t section_voxel[3];
};

/* The next of 1, 2, 5, 10, ... */
static double round_up(double value)
{
    double power = pow(10, floor(log10(value)));
    return power * (value <= power ? 1 : value <= 2 * power ? 2 : value <= 5 * power ? 5 : 10);
}

static void spread_greys(tg__illustrations *shown, const tg_evaluation *e)
{
    const tg__histogram *histogram = &e->setup.located.ct->scan->histogram;
    const tg__classes *mixture = NULL;
    for (size_t i = 0; i < e->findings.options.method_count; i++)
        if (e->measurements[i].part.segmented->method == TG_METHOD_GMM)
            mixture = &e->measurements[i].part.segmented->classes;
    size_t group = (histogram->bins + TG__PLOT_BINS - 1) / TG__PLOT_BINS;
    shown->greys =
        (tg__spread){histogram->low,
                     .high = histogram->low + (double)(group * TG__PLOT_BINS) * histogram->width};
    shown->mixture_count = mixture ? mixture->count : 0;
    for (int c = 0; c < shown->mixture_count; c++)
        shown->mixture[c] = shown->greys;
    for (size_t bin = 0; bin < histogram->bins; bin++) {
        shown->greys.shares[bin / group] +=
            (double)histogram->counts[bin] / (double)histogram->total;
        for (int c = 0; c < shown->mixture_count; c++)
            shown->mixture[c].shares[bin / group] +=
                tg__component_share(mixture, c, histogram, tg__bin_centre(histogram, bin));
    }
}

/* Through the worst patch, else the middle of the part. */
static void plan_sections(tg__illustrator *job)
{
    const tg_evaluation *e = job->e;
    const tg_grid *grid = e->setup.located.ct->scan->grid;
    const tg__measurement *m = &e->measurements[0];
    tg__box box = tg__mask_bounds(m->part.segmented->mask, 0, grid->size[2]);
    tg__box of_reference = tg__mask_bounds(e->setup.footprint.body, 0, grid->size[2]);
    for (int axis = 0; axis < 3; axis++) {
        box.low[axis] = MIN(box.low[axis], of_reference.low[axis]);
        box.high[axis] = MAX(box.high[axis], of_reference.high[axis]);
    }
    box = tg__box_voxels(&box) ? tg__box_grown(box, 4 + tg__box_width(&box, 0) / 16, grid)
                               : tg__grid_box(grid);
    tg_transform to_index = tg__mm_to_index(grid), to_mm = tg__index_to_mm(grid);
    int64_t *voxel = job->section_voxel;
    const GArray *patches = e->findings.patches;
    if (!patches->len ||
        !tg__nearest_voxel(voxel, grid,
                           tg__apply(&to_index, g_array_index(patches, tg__patch, 0).place).at))
        for (int axis = 0; axis < 3; axis++)
            voxel[axis] = (box.low[axis] + box.high[axis]) / 2;
    job->shown.section_place = tg__apply(&to_mm, tg__vec_of(voxel[0], voxel[1], voxel[2]));
    double contrast = e->setup.located.ct->edges->high - e->setup.located.ct->edges->low;
    job->section = (tg__section){e->findings.scan,
                                 box,
                                 .black = e->setup.located.ct->edges->low - 0.15 * contrast,
                                 .white = e->setup.located.ct->edges->high + 0.3 * contrast,
                                 .wide_outline = e->setup.placed->surface->mesh,
                                 .fine_outline = m->specimen ? m->specimen->surface->mesh : NULL,
                                 .tinted = m->part.foreign};
}

tg_status tg__illustrator_new(tg__illustrator **out, size_t *task_count, const tg_evaluation *e)
{
    const tg__findings *f = &e->findings;
    tg__illustrator *job = *out = g_new0(tg__illustrator, 1);
    tg__illustrations *shown = &job->shown;
    job->e = e;
    *task_count = FIRST_METHOD + f->options.method_count;
    double range =
        isnan(f->options.tolerance_mm) ? round_up(f->patch_limit_mm) : f->options.tolerance_mm;
    shown->deviation_scale = (tg__colour_scale){TG__DIVERGING, -range, range};
    shown->thickness_scale =
        (tg__colour_scale){TG__SEQUENTIAL, 0, fmax(f->reference_walls.spread.high, 1e-3)};
    shown->reference = &e->reference_map;
    for (size_t i = 0; i < f->options.method_count; i++) {
        const tg__measurement *source = e->measurements[i].source;
        shown->maps[i] = !source->specimen           ? NULL
                         : source == e->measurements ? &e->part_map
                                                     : &job->maps[source - e->measurements];
    }
    if (f->scan) {
        spread_greys(shown, e);
        plan_sections(job);
    }
    return tg__viewpoint(&shown->eye, &shown->up, e->setup.placed->surface->mesh);
}

static tg_status draw_still(GBytes **out, const tg__illustrations *shown, bool of_thickness)
{
    g_autoptr(tg__picture) picture = NULL;
    const tg__map *map = shown->maps[0] ? shown->maps[0] : shown->reference;
    TG_TRY(tg__picture_of_mesh(&picture, map->mesh,
                               of_thickness ? map->thicknesses_mm : map->deviations_mm,
                               of_thickness ? &shown->thickness_scale : &shown->deviation_scale,
                               of_thickness ? STILL_PIXELS * 3 / 4 : STILL_PIXELS));
    return tg__picture_png(out, picture);
}

static tg_status draw_section(tg__illustrator *job, int axis)
{
    if (!job->section.scan)
        return TG_OK;
    g_autoptr(tg__picture) picture = NULL;
    tg__section section = job->section;
    section.axis = axis;
    section.index = job->section_voxel[axis];
    /* The last is a close-up, where the two outlines come apart. */
    if (axis == 0 && job->e->findings.patches->len) {
        const tg__patch *worst = &g_array_index(job->e->findings.patches, tg__patch, 0);
        double reach_mm =
            MAX(3 * fabs(worst->peak_mm), CLOSE_UP_VOXELS * tg__voxel_size_mm(&section.scan->grid));
        for (int n = 0; n < 3; n++) {
            int64_t reach = (int64_t)ceil(reach_mm / section.scan->grid.spacing_mm[n]);
            section.box.low[n] = MAX(job->section_voxel[n] - reach, 0);
            section.box.high[n] =
                MIN(job->section_voxel[n] + reach + 1, section.scan->grid.size[n]);
        }
    }
    TG_TRY(tg__picture_of_section(&picture, &section, SECTION_PIXELS));
    return tg__picture_png(&job->shown.sections[axis], picture);
}

static tg_status outline_foreign(tg__illustrator *job)
{
    const tg__measurement *m = &job->e->measurements[0];
    if (m->result.foreign_volume_mm3 == 0)
        return TG_OK;
    tg_grid grid = m->part.foreign->grid;
    int64_t step = (int64_t)ceil(cbrt((double)tg__grid_voxels(&grid) / FOREIGN_GRID_VOXELS));
    for (int axis = 0; axis < 3; axis++) {
        grid.size[axis] = (grid.size[axis] + step - 1) / step;
        grid.spacing_mm[axis] *= (double)step;
    }
    g_autoptr(tg__mask) coarse = NULL;
    g_autoptr(tg_mesh) surface = NULL;
    g_autofree uint32_t *merged_into = NULL;
    TG_TRY(tg__mask_resample(&coarse, m->part.foreign, &grid));
    TG_TRY(tg__isosurface(&surface, coarse, NULL));
    TG_ALLOCATE(merged_into, surface->vertex_count);
    TG_TRY(tg__mesh_coarsen(&job->foreign, merged_into, surface, FOREIGN_VERTICES));
    job->shown.foreign = job->foreign->triangle_count ? job->foreign : NULL;
    return TG_OK;
}

static tg_status illustrate_method(tg__illustrator *job, size_t index)
{
    const tg__findings *f = &job->e->findings;
    const tg__measurement *m = &job->e->measurements[index];
    const tg__deviation *deviation = &m->source->comparison.part.deviation;
    double range = job->shown.deviation_scale.high;
    for (size_t i = 0; i < f->options.method_count; i++)
        range = fmax(range, f->methods[i].metrics.surface.hausdorff95_mm);
    tg__spread *spread = &job->shown.deviations[index];
    *spread = (tg__spread){-1.25 * range, .high = 1.25 * range};
    tg__area_histogram(spread->shares, TG__PLOT_BINS, spread->low, spread->high,
                       deviation->distances_mm, deviation->areas_mm2, deviation->count);
    if (index == 0 || !m->specimen)
        return TG_OK;
    return tg__map_make(
        &job->maps[index], &m->comparison.part, OTHER_MAP_VERTICES,
        fmax(f->patch_limit_mm, 2 * f->methods[index].metrics.surface.hausdorff95_mm));
}

tg_status tg__illustrator_run(tg__illustrator *job, size_t task)
{
    if (task == DEVIATION_STILL)
        return draw_still(&job->shown.deviation_still, &job->shown, false);
    if (task == THICKNESS_STILL)
        return draw_still(&job->shown.thickness_still, &job->shown, true);
    if (task == FOREIGN)
        return outline_foreign(job);
    return task < FIRST_METHOD ? draw_section(job, (int)task - FIRST_SECTION)
                               : illustrate_method(job, task - FIRST_METHOD);
}

const tg__illustrations *tg__illustrator_result(const tg__illustrator *illustrator)
{
    return &illustrator->shown;
}

void tg__illustrator_free(tg__illustrator *job)
{
    if (!job)
        return;
    g_bytes_unref(job->shown.deviation_still);
    g_bytes_unref(job->shown.thickness_still);
    for (int axis = 0; axis < 3; axis++)
        g_bytes_unref(job->shown.sections[axis]);
    for (size_t i = 0; i < TG_MOST_METHODS; i++)
        tg__map_clear(&job->maps[i]);
    tg_mesh_free(job->foreign);
    g_free(job);
}
