/* Segmentation without a reference. */
#include "Core/options.h"
#include "Geometry/labels.h"
#include "Segmentation/methods.h"

struct tg_segmentation {
    tg_segment_options options;
    tg_grid grid; /* as it was given */
    tg__scan *scan;
    tg__edge_survey *edges;
    tg__correction *correction;
    tg__segmented *segmented;
};
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg_segmentation, tg_segmentation_free)

static tg_status begin(tg_segmentation *s, const tg_volume *scan, tg_method method,
                       const tg_segment_options *options)
{
    TG_TRY(tg__options_copy(&s->options, options, tg_segment_option_table()));
    TG_TRY(tg__check_segment_options(&s->options, method));
    s->grid = scan->grid;
    return method == TG_METHOD_REFINED ? tg__upright_scan_new(&s->scan, scan, &s->options)
                                       : tg__scan_new(&s->scan, scan, &s->options);
}

tg_status tg_segment(tg_segmentation **out, const tg_volume *scan, tg_method method,
                     const tg_segment_options *options)
{
    *out = NULL;
    g_autoptr(tg_segmentation) s = g_new0(tg_segmentation, 1);
    TG_TRY(begin(s, scan, method, options));
    bool needs_edges = method != TG_METHOD_CLASSIFIER;
    if (needs_edges)
        TG_TRY(
            tg__survey_first_edges(&s->edges, s->scan, &s->options, method == TG_METHOD_REFINED));
    if (method == TG_METHOD_REFINED && !s->options.dark)
        TG_TRY(tg__correct(&s->correction, s->scan, s->edges, &s->options));
    TG_TRY(
        tg__segment(&s->segmented,
                    (tg__subject){s->scan, s->edges, s->options.dark, &s->options, s->correction},
                    method, 0, NULL));
    if (!needs_edges && !tg__mask_count(s->segmented->mask))
        return tg__fail(TG_ERROR_INPUT,
                        "the classifier finds none of the object; check --model-label");
    if (!tg__mask_count(s->segmented->mask))
        return tg__fail(
            TG_ERROR_INPUT,
            "the segmentation is empty at the level %g; try another method, or less --open",
            s->segmented->level);
    *out = g_steal_pointer(&s);
    return TG_OK;
}

void tg_segmentation_free(tg_segmentation *segmentation)
{
    if (!segmentation)
        return;
    tg__segmented_free(segmentation->segmented);
    tg__correction_free(segmentation->correction);
    tg__edge_survey_free(segmentation->edges);
    tg__scan_free(segmentation->scan);
    g_free(segmentation);
}

double tg_segmentation_level(const tg_segmentation *segmentation)
{
    return segmentation->segmented->level;
}

double tg_segmentation_volume_mm3(const tg_segmentation *segmentation)
{
    return (double)tg__mask_count(segmentation->segmented->mask) *
           tg__voxel_volume_mm3(segmentation->scan->grid);
}

tg_status tg_segmentation_mask(tg_volume **out, const tg_segmentation *segmentation)
{
    return tg__mask_to_volume_on(out, segmentation->segmented->mask, &segmentation->grid);
}

tg_status tg_segmentation_surface(tg_mesh **out, const tg_segmentation *segmentation)
{
    return tg__segmented_surface(out, segmentation->segmented);
}

typedef struct classing {
    const tg__scan *scan;
    tg__classes classes;
} classing;

static tg_status fill_classes(float *values, const tg__box *box, const void *payload)
{
    const classing *job = payload;
    tg__field grey = tg__scan_values(job->scan);
    TG_TRY(grey.fill(values, box, grey.payload));
    for (int64_t i = 0, count = tg__box_voxels(box); i < count; i++) {
        int found = 0;
        for (int c = 0; c + 1 < job->classes.count; c++)
            found += values[i] > job->classes.levels[c];
        values[i] = (float)found;
    }
    return TG_OK;
}

tg_status tg_segment_classes(tg_volume **out, double levels[TG_MOST_CLASSES - 1],
                             const tg_volume *scan, tg_method method,
                             const tg_segment_options *options)
{
    *out = NULL;
    if (method != TG_METHOD_OTSU && method != TG_METHOD_GMM)
        return tg__fail(TG_ERROR_ARGUMENT,
                        "only otsu and gmm find classes; choose one with --method");
    g_autoptr(tg_segmentation) s = g_new0(tg_segmentation, 1);
    TG_TRY(begin(s, scan, method, options));
    classing job = {.scan = s->scan};
    TG_TRY(tg__otsu(&job.classes, &s->scan->histogram, MAX(s->options.classes, 2)));
    if (method == TG_METHOD_GMM)
        tg__fit_mixture(&job.classes, &s->scan->histogram);
    memcpy(levels, job.classes.levels, sizeof job.classes.levels);
    s->scan->filler = (float)s->scan->histogram.low;
    return tg__smooth_volume(out, &(tg__field){fill_classes, &job}, &scan->grid, (double[3]){0},
                             TG_UINT8);
}

tg_status tg_labels_surface(tg_mesh **out, const tg_volume *labels, int64_t label)
{
    *out = NULL;
    g_autoptr(tg__mask) mask = NULL;
    TG_TRY(tg__mask_of_number(&mask, labels, label));
    if (!tg__mask_count(mask))
        return tg__fail(TG_ERROR_INPUT,
                        "no voxel has that label; 'tomogauge info' shows the values");
    return tg__isosurface(out, mask, NULL);
}
