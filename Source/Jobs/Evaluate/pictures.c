/* The maps, slices and histograms of an evaluation's page. */
#include "Jobs/Evaluate/spots.h"

enum {
    FOREIGN_VERTICES = 8000,
    FOREIGN_GRID_VOXELS = 1 << 20,
    STILL_PIXELS = 380,
    CLOSE_UP_VOXELS = 16 /* at least, to each side */
};

enum task {
    DEVIATION_STILL,
    THICKNESS_STILL,
    FOREIGN,
    FIRST_METHOD /* and after the methods, the close-ups */
};

struct tg__illustrator {
    const tg_evaluation *e;
    tg__illustrations shown;
    tg_mesh *foreign;
    tg__close_up_source source;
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

static tg_status plan_close_ups(tg__illustrator *job)
{
    const tg_evaluation *e = job->e;
    const tg__specimen *specimen = e->measurements[0].specimen;
    const tg__ct *ct = e->setup.located.ct;
    job->source = (tg__close_up_source){
        e->findings.scan, .to_scan = e->setup.placed->to_specimen,
        .meshes = {e->setup.placed->surface->mesh, specimen ? specimen->surface->mesh : NULL}};
    if (ct) {
        double contrast = ct->edges->high - ct->edges->low;
        job->source.black = ct->edges->low - 0.15 * contrast;
        job->source.white = ct->edges->high + 0.3 * contrast;
    }
    job->shown.spots = g_array_new(false, false, sizeof(tg__spot));
    TG_TRY(tg__find_spots(job->shown.spots, e));
    double worst_mm = 0;
    for (guint i = 0; i < job->shown.spots->len; i++) {
        const tg__spot *spot = &g_array_index(job->shown.spots, tg__spot, i);
        if (fabs(spot->peak_mm) > worst_mm)
            job->shown.opens_on_reference = spot->is_on_reference;
        worst_mm = MAX(worst_mm, fabs(spot->peak_mm));
    }
    return TG_OK;
}

tg_status tg__illustrator_new(tg__illustrator **out, size_t *task_count, const tg_evaluation *e)
{
    const tg__findings *f = &e->findings;
    tg__illustrator *job = *out = g_new0(tg__illustrator, 1);
    tg__illustrations *shown = &job->shown;
    job->e = e;
    TG_TRY(plan_close_ups(job));
    *task_count = FIRST_METHOD + f->options.method_count + shown->spots->len + 1;
    double range =
        isnan(f->options.tolerance_mm) ? round_up(f->patch_limit_mm) : f->options.tolerance_mm;
    shown->deviation_scale = (tg__colour_scale){TG__DIVERGING, -range, range};
    shown->thickness_scale =
        (tg__colour_scale){TG__SEQUENTIAL, 0, fmax(f->reference_walls.spread.high, 1e-3)};
    shown->uncertainty_scale =
        (tg__colour_scale){TG__SEQUENTIAL, 0, round_up(fmax(2 * f->verdict.uncertainty_mm, 1e-4))};
    shown->reference = &e->reference_map;
    for (size_t i = 0; i < f->options.method_count; i++) {
        const tg__map *map = &e->measurements[i].source->map;
        shown->maps[i] = map->mesh ? map : NULL;
    }
    if (f->scan)
        spread_greys(shown, e);
    return tg__viewpoint(&shown->eye, &shown->up, e->setup.placed->surface->mesh);
}

static tg_status draw_still(GBytes **out, const tg__illustrations *shown, bool of_thickness)
{
    g_autoptr(tg__picture) picture = NULL;
    const tg__map *map = shown->maps[0] && (of_thickness || !shown->opens_on_reference)
                             ? shown->maps[0]
                             : shown->reference;
    TG_TRY(tg__picture_of_mesh(&picture, map->mesh,
                               of_thickness ? map->thicknesses_mm : map->deviations_mm,
                               of_thickness ? &shown->thickness_scale : &shown->deviation_scale,
                               of_thickness ? STILL_PIXELS * 3 / 4 : STILL_PIXELS));
    return tg__picture_png(out, picture);
}

/* A slice that lay in one of the reference's planes would cut its triangles at random. */
static tg__vec off_planes(tg__vec centre, const tg__features *features, double step_mm)
{
    for (size_t f = 0; features && f < features->count; f++)
        for (int axis = 0; axis < 3; axis++) {
            const tg__primitive *plane = &features->each[f].shape;
            if (plane->kind == TG_FIT_PLANE && fabs(plane->direction.at[axis]) > 0.999 &&
                fabs(centre.at[axis] - plane->point.at[axis]) < step_mm)
                centre.at[axis] = plane->point.at[axis] - plane->direction.at[axis] * step_mm;
        }
    return centre;
}

/* The one after the last spot's is the overview. */
static tg_status cut_close_up(tg__illustrator *job, size_t index)
{
    const tg_mesh *nominal = job->e->nominal->mesh;
    const tg__specimen *specimen = job->e->measurements[0].specimen;
    tg__vec low, high;
    tg__points_bounds(&low, &high, nominal->vertices, nominal->vertex_count);
    tg__vec size = tg__sub(high, low);
    double whole_mm = 0.55 * MAX(size.x, MAX(size.y, size.z));
    const tg__features *features = job->e->nominal->features;
    double step_mm = specimen ? 1.5 * specimen->resolution_mm : 0;
    if (index == job->shown.spots->len)
        return tg__close_up_make(&job->shown.overview, &job->source,
                                 off_planes(tg__step(low, size, 0.5), features, step_mm), whole_mm);
    tg__spot *spot = &g_array_index(job->shown.spots, tg__spot, index);
    double least_mm = specimen ? CLOSE_UP_VOXELS * specimen->resolution_mm : 0;
    return tg__close_up_make(
        &spot->close_up, &job->source,
        off_planes(spot->slice_centre, spot->is_within ? NULL : features, step_mm),
        fmin(fmax(0.7 * spot->size_mm, fmax(least_mm, whole_mm / 50)), whole_mm));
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
    TG_TRY(tg__mesh_coarsen(&job->foreign, merged_into, surface, tg__mesh_area(surface),
                            FOREIGN_VERTICES));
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
    return TG_OK;
}

tg_status tg__illustrator_run(tg__illustrator *job, size_t task)
{
    if (task == DEVIATION_STILL)
        return draw_still(&job->shown.deviation_still, &job->shown, false);
    if (task == THICKNESS_STILL)
        return draw_still(&job->shown.thickness_still, &job->shown, true);
    if (task == FOREIGN)
        return outline_foreign(job);
    size_t methods = job->e->findings.options.method_count;
    return task < FIRST_METHOD + methods ? illustrate_method(job, task - FIRST_METHOD)
                                         : cut_close_up(job, task - FIRST_METHOD - methods);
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
    for (guint i = 0; job->shown.spots && i < job->shown.spots->len; i++) {
        g_free(g_array_index(job->shown.spots, tg__spot, i).text);
        tg__close_up_free(g_array_index(job->shown.spots, tg__spot, i).close_up);
    }
    g_clear_pointer(&job->shown.spots, g_array_unref);
    tg__close_up_free(job->shown.overview);
    tg_mesh_free(job->foreign);
    g_free(job);
}
