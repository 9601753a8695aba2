#include "Segmentation/methods.h"

#include "Classification/apply.h"
#include "Core/libraries.h"
#include "Geometry/transform.h"
#include "ITK/thresholds.h"
#include "Segmentation/inserts.h"
#include "Segmentation/levels.h"

enum {
    MOST_FOUND_CLASSES = 4,
    MOST_MORPHOLOGY_VOXELS = 100
};
/* As a share of the contrast: a level this near the middle of the edge parts the right classes, so
 * no more are tried. */
static const double CENTRAL_ENOUGH = 0.4;
/* The noise of some thousands of voxels spans up to this many SD. Their mean is the background's
 * within this share of the contrast. */
static const double NOISE_SPAN_SDS = 9, BACKGROUND_SHADING = 0.1;
/* A level further than this from the middle of the edge lies in the noise, and counts as there. */
static const double MOST_LEVEL_SIGMAS = 1.8;

tg_status tg__check_segment_options(const tg_segment_options *o, tg_method method)
{
    if ((unsigned)method >= TG_METHOD_SURFACE)
        return tg__fail(TG_ERROR_ARGUMENT, "there is no method %d", method);
    if (isinf(o->threshold) || (method == TG_METHOD_THRESHOLD && isnan(o->threshold)))
        return tg__fail(TG_ERROR_ARGUMENT,
                        "the threshold method needs a grey value; give --threshold");
    if (method == TG_METHOD_CLASSIFIER && !o->classifier)
        return tg__fail(TG_ERROR_ARGUMENT, "the classifier method needs a model; give --model");
    if (o->classes < 0 || o->classes == 1 || o->classes > TG_MOST_CLASSES)
        return tg__fail(TG_ERROR_ARGUMENT, "--classes takes 2 to %d, not %d", TG_MOST_CLASSES,
                        o->classes);
    int most = (o->classes ? o->classes : TG_MOST_CLASSES) - 1;
    if (o->material < 0 || o->material > most)
        return tg__fail(TG_ERROR_ARGUMENT, "--material takes 1 to %d, not %d", most, o->material);
    if (!(o->denoise_mm >= 0 && o->gmm_sd >= 0 && isfinite(o->denoise_mm + o->gmm_sd)))
        return tg__fail(TG_ERROR_ARGUMENT, "--denoise and --gmm-sd take a number of 0 or more");
    if (MIN(o->opening_voxels, o->closing_voxels) < 0 ||
        MAX(o->opening_voxels, o->closing_voxels) > MOST_MORPHOLOGY_VOXELS)
        return tg__fail(TG_ERROR_ARGUMENT, "--open and --close take 0 to %d voxels",
                        MOST_MORPHOLOGY_VOXELS);
    return TG_OK;
}

tg_status tg__fail_for_no_material(const tg__scan *scan, const tg_segment_options *options)
{
    double least = tg__histogram_quantile(&scan->histogram, 0),
           most = tg__histogram_quantile(&scan->histogram, 1);
    if (options->seed_count)
        return tg__fail(TG_ERROR_INPUT, "a seed is not in the material; give --seed a place inside "
                                        "it, in the scan's LPS millimetres");
    if (!isnan(options->threshold))
        return tg__fail(TG_ERROR_INPUT,
                        "the segmentation is empty: there is no edge at %g; give a --threshold "
                        "within the scan's values, which run from about %g to %g",
                        options->threshold, least, most);
    return tg__fail(
        TG_ERROR_INPUT,
        "the segmentation is empty: no material stands out from the noise in values from %g "
        "to %g; check that this is the right scan, or give --threshold",
        least, most);
}

static double contrast_of(tg__subject subject)
{
    return subject.edges->high - subject.edges->low;
}

/* The level of `classes` that best parts the two sides of the edge, and how far off centre it is.
 */
static int choose_level(double *off_centre, const tg__classes *classes, tg__subject subject)
{
    double middle = (subject.edges->low + subject.edges->high) / 2;
    int best = 0;
    for (int c = 1; c + 1 < classes->count; c++)
        if (fabs(classes->levels[c] - middle) < fabs(classes->levels[best] - middle))
            best = c;
    if (subject.options->material)
        best = subject.options->material - 1;
    *off_centre = fabs(classes->levels[best] - middle) / contrast_of(subject);
    return best;
}

static tg_status find_classes(tg__segmented *s)
{
    const tg_segment_options *options = s->subject.options;
    const tg__histogram *histogram = &s->subject.scan->histogram;
    int least = options->classes ? options->classes : MAX(options->material + 1, 2);
    int most = options->classes || options->material ? least : MOST_FOUND_CLASSES;
    double best = INFINITY, off_centre;
    for (int count = least; count <= most && best > CENTRAL_ENOUGH; count++) {
        tg__classes classes;
        TG_TRY(tg__otsu(&classes, histogram, count));
        choose_level(&off_centre, &classes, s->subject);
        if (off_centre < best)
            s->classes = classes;
        best = MIN(best, off_centre);
    }
    if (s->method == TG_METHOD_GMM)
        tg__fit_mixture(&s->classes, histogram);
    int chosen = choose_level(&off_centre, &s->classes, s->subject),
        material = chosen + !s->subject.dark;
    s->level = s->classes.levels[chosen];
    if (s->method == TG_METHOD_GMM && options->gmm_sd > 0)
        s->level = s->classes.means[material] +
                   (s->subject.dark ? 1 : -1) * options->gmm_sd * s->classes.sds[material];
    return TG_OK;
}

TG_VECTORISED static tg_status fill_inside(float *values, const tg__box *box, const void *payload)
{
    const tg__segmented *s = payload;
    tg__field grey = tg__scan_values(s->subject.scan);
    float level = (float)s->level,
          scale = (float)((s->subject.dark ? -1 : 1) / contrast_of(s->subject));
    TG_TRY(grey.fill(values, box, grey.payload));
    for (int64_t i = 0, count = tg__box_voxels(box); i < count; i++)
        values[i] = (values[i] - level) * scale;
    return TG_OK;
}

static void negate(float *values, const tg__box *box)
{
    for (int64_t i = 0, count = tg__box_voxels(box); i < count; i++)
        values[i] = -values[i];
}

static tg_status fill_above_level(float *values, const tg__box *box, const void *payload)
{
    const tg__subject *subject = payload;
    TG_TRY(tg__fill_above_level(values, subject->scan, subject->edges, box));
    if (subject->dark)
        negate(values, box);
    return TG_OK;
}

static bool is_background(const tg__box *box, const void *payload)
{
    const tg__subject *subject = payload;
    const tg__edge_survey *edges = subject->edges;
    float shading = (float)(BACKGROUND_SHADING * contrast_of(*subject));
    tg__range middles = {subject->dark ? (float)edges->high - shading : -INFINITY,
                         subject->dark ? INFINITY : (float)edges->low + shading};
    return tg__box_is_quiet(subject->scan, box, middles,
                            fmaxf((float)(NOISE_SPAN_SDS * edges->noise.sd), shading / 2));
}

static tg_status refine(tg__segmented *s)
{
    const tg__subject *subject = &s->subject;
    const tg__correction *correction = subject->correction;
    const tg__edge_survey *edges = subject->edges;
    tg__blurred blurred = {subject->scan->grid,
                           {fill_above_level, subject},
                           is_background,
                           .noise = tg__smoothed_noise(edges->noise, edges->denoise_voxels) /
                                    contrast_of(*subject),
                           .shift = s->level_shift};
    for (int axis = 0; axis < 3; axis++)
        blurred.blur_voxels[axis] = tg__smoothed_blur_voxels(edges, axis);
    if (correction && correction->rings) {
        blurred.axis = correction->rings->axis;
        blurred.rings =
            tg__smoothed_noise((tg__noise){correction->rings->strength, 0}, edges->denoise_voxels);
    }
    tg__subject of_inserts = {0};
    tg__field inserts = {fill_above_level, &of_inserts};
    if (correction && correction->insert_mask) {
        of_inserts.scan = correction->with_inserts;
        of_inserts.edges = correction->inserts;
        blurred.inserts = &inserts;
        blurred.leaves_out_inserts = correction->leaves_out_inserts;
    }
    TG_TRY(tg__deblur(&s->deblurred, &s->mask, &blurred));
    return correction && correction->streaked
               ? tg__even_out_streaks(s->mask, correction->streaked,
                                      correction->leaves_out_inserts ? correction->insert_mask
                                                                     : NULL)
               : TG_OK;
}

static tg_status grow_from_seeds(tg__mask **mask, const tg_segment_options *options)
{
    g_autofree int64_t(*seeds)[3] = g_malloc_n(options->seed_count, sizeof *seeds);
    tg_transform to_index = tg__mm_to_index(&(*mask)->grid);
    for (size_t i = 0; i < options->seed_count; i++) {
        tg__vec seed = tg__load_doubles(options->seeds_mm[i]), at = tg__apply(&to_index, seed);
        if (!tg__nearest_voxel(seeds[i], &(*mask)->grid, at.at) ||
            !tg__mask_get(*mask, seeds[i][0], seeds[i][1], seeds[i][2]))
            return tg__fail(TG_ERROR_INPUT,
                            "the seed at %g,%g,%g is not in the material; give a place inside "
                            "it, in the scan's LPS millimetres",
                            seed.x, seed.y, seed.z);
    }
    g_autoptr(tg_volume) region = NULL;
    TG_TRY(tg__mask_to_volume(&region, *mask));
    TG_TRY(TG_CALL(TG__ITK, tgw_connected_threshold, region->voxels, region->grid.size, seeds[0],
                   options->seed_count));
    g_clear_pointer(mask, tg__mask_free);
    return tg__mask_from_labels(mask, region, 1);
}

static tg_status clean_mask(tg__segmented *s, const tg__mask *wanted)
{
    const tg_segment_options *options = s->subject.options;
    if (options->opening_voxels) {
        TG_TRY(tg__mask_erode(s->mask, options->opening_voxels, false));
        TG_TRY(tg__mask_dilate(s->mask, options->opening_voxels, false));
    }
    if (options->closing_voxels) {
        TG_TRY(tg__mask_dilate(s->mask, options->closing_voxels, false));
        TG_TRY(tg__mask_erode(s->mask, options->closing_voxels, false));
    }
    if (s->subject.scan->outside)
        tg__mask_combine(s->mask, TG__AND_NOT, s->subject.scan->outside);
    /* Finding seeds means finding the bodies, so there is then nothing left to grow. */
    if (options->seed_count)
        TG_TRY(grow_from_seeds(&s->mask, options));
    else if (s->method == TG_METHOD_REGION_GROWING)
        TG_TRY(tg__keep_bodies(s->mask, wanted));
    if (options->largest_only)
        TG_TRY(tg__keep_bodies(s->mask, NULL));
    return options->fill_holes ? tg__mask_fill_holes(s->mask) : TG_OK;
}

static tg_status fill_lead(float *values, const tg__box *box, const void *payload)
{
    const tg__segmented *s = payload;
    tg__field lead = tg__volume_field(s->lead);
    TG_TRY(lead.fill(values, box, lead.payload));
    for (int64_t i = 0, count = tg__box_voxels(box); i < count; i++)
        values[i] = values[i] / (2 * TG__FULL_LEAD) - s->level_shift;
    return TG_OK;
}

static tg__field inside_field(const tg__segmented *s)
{
    return s->deblurred ? tg__deblurred_field(s->deblurred)
                        : (tg__field){s->lead ? fill_lead : fill_inside, s};
}

static tg_status find_level(tg__segmented *s, double level_shift)
{
    tg__subject subject = s->subject;
    s->level = (subject.edges->low + subject.edges->high) / 2;
    if (s->method == TG_METHOD_THRESHOLD ||
        (s->method == TG_METHOD_REGION_GROWING && !isnan(subject.options->threshold)))
        s->level = tg__threshold_level(subject.scan, subject.options);
    else if (s->method != TG_METHOD_REFINED)
        TG_TRY(find_classes(s));
    s->level += (subject.dark ? -level_shift : level_shift) * contrast_of(subject);
    return TG_OK;
}

tg_status tg__segment(tg__segmented **out, tg__subject subject, tg_method method,
                      double level_shift, const tg__mask *wanted)
{
    *out = NULL;
    if (method == TG_METHOD_REFINED && subject.correction) {
        subject.scan = subject.correction->scan;
        subject.edges = subject.correction->edges;
    }
    g_autoptr(tg__segmented) s = g_new(tg__segmented, 1);
    *s = (tg__segmented){subject, method, .level = NAN, .level_shift = (float)level_shift};
    if (method == TG_METHOD_CLASSIFIER)
        TG_TRY(tg__classify_object(&s->lead, subject.options->classifier, subject.scan->volume,
                                   subject.options->classifier_label));
    else
        TG_TRY(find_level(s, level_shift));
    if (method == TG_METHOD_REFINED)
        TG_TRY(refine(s));
    else if (s->lead)
        TG_TRY(tg__field_mask(&s->mask, &(tg__field){fill_lead, s}, subject.scan->grid));
    else
        TG_TRY(tg__scan_threshold(&s->mask, subject.scan, s->level, subject.dark));
    TG_TRY(clean_mask(s, wanted));
    *out = g_steal_pointer(&s);
    return TG_OK;
}

tg_status tg__keep_seeded_edges(tg__subject subject)
{
    const int reach_voxels = 2; /* from an edge point to its body, past noise */
    g_autoptr(tg__segmented) seeded = NULL;
    tg__cloud *cloud = subject.edges->cloud;
    size_t count = cloud->count;
    tg_status status = tg__segment(&seeded, subject, TG_METHOD_OTSU, 0, NULL);
    cloud->count = 0;
    if (status != TG_OK)
        return status == TG_ERROR_INPUT ? TG_OK : status;
    TG_TRY(tg__mask_dilate(seeded->mask, reach_voxels, true));
    tg_transform to_index = tg__mm_to_index(subject.scan->grid);
    for (size_t i = 0; i < count; i++) {
        tg__vec point = tg__load(cloud->points[i]), at = tg__apply(&to_index, point);
        if (tg__mask_get(seeded->mask, lround(at.x), lround(at.y), lround(at.z)))
            tg__cloud_add(cloud, point, tg__load(cloud->normals[i]), cloud->areas[i]);
    }
    return TG_OK;
}

tg_status tg__survey_first_edges(tg__edge_survey **out, const tg__scan *scan,
                                 const tg_segment_options *options, bool thorough)
{
    g_autoptr(GArray) boundaries = NULL;
    TG_TRY(tg__list_boundaries(&boundaries, scan, options));
    for (guint i = 0; i < boundaries->len; i++) {
        TG_TRY(tg__survey_edges(out, scan, g_array_index(boundaries, tg__boundary, i), thorough));
        if ((*out)->cloud->count)
            return TG_OK;
        g_clear_pointer(out, tg__edge_survey_free);
    }
    return tg__fail_for_no_material(scan, options);
}

tg__segmented *tg__segmented_with_mask(const tg__segmented *segmented, tg__mask *mask)
{
    tg__segmented *other = g_memdup2(segmented, sizeof *segmented);
    other->mask = mask;
    other->borrows_fields = true;
    return other;
}

void tg__segmented_free(tg__segmented *segmented)
{
    if (!segmented)
        return;
    if (!segmented->borrows_fields) {
        tg__deblurred_free(segmented->deblurred);
        tg_volume_free(segmented->lead);
    }
    tg__mask_free(segmented->mask);
    g_free(segmented);
}

tg_status tg__segmented_surface(tg_mesh **out, const tg__segmented *segmented)
{
    tg__field field = inside_field(segmented);
    return tg__isosurface(out, segmented->mask,
                          segmented->subject.options->binary_surface ? NULL : &field);
}

static double mean_blur_mm(tg__subject subject, const double more_voxels[3])
{
    double variance = 0;
    for (int axis = 0; axis < 3; axis++)
        variance += pow(hypot(subject.edges->blur_voxels[axis], more_voxels[axis]) *
                            subject.scan->grid->spacing_mm[axis],
                        2);
    return sqrt(variance / 3);
}

double tg__edge_width_mm(tg__subject subject)
{
    const double sigmas = 2.563;
    return sigmas * mean_blur_mm(subject, (double[3]){0});
}

double tg__surface_blur_mm(const tg__segmented *s)
{
    return mean_blur_mm(s->subject, s->method == TG_METHOD_REFINED
                                        ? s->subject.edges->denoise_voxels
                                        : (double[3]){0});
}

void tg__surface_sensitivity(double *noise_mm, double *per_contrast_mm, const tg__segmented *s)
{
    const tg__edge_survey *edges = s->subject.edges;
    const double *smoothing =
        s->method == TG_METHOD_REFINED ? edges->denoise_voxels : (double[3]){0};
    /* The edge is steepest half way up. */
    double height = fabs((s->level - edges->low) / contrast_of(s->subject) - 0.5), z = 0;
    while (z < MOST_LEVEL_SIGMAS && erf(z / sqrt(2)) / 2 < height)
        z += 0.01;
    *per_contrast_mm = tg__surface_blur_mm(s) * sqrt(2 * G_PI) * exp(z * z / 2);
    *noise_mm =
        *per_contrast_mm * tg__smoothed_noise(edges->noise, smoothing) / contrast_of(s->subject);
    if (s->subject.options->binary_surface)
        *noise_mm = hypot(*noise_mm, tg__voxel_size_mm(s->subject.scan->grid) / 6);
}
