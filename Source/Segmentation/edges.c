/* One profile cannot tell a thin wall from a faint one, and is noisy. So the blur is pooled over
 * the whole scan and the grey values over each neighbourhood, in turn with placing the edges. */
#include "Segmentation/edges.h"

#include "Core/order.h"
#include "Segmentation/levels.h"
#include "Segmentation/pooling.h"
#include "Segmentation/profiles.h"

enum {
    PROBES = 70000,
    PILOT_PROBES = 3000,
    MEDIAN_PROBES = 10000,
    BLUR_ROUNDS = 5,
    POOLING_ROUNDS = 3,
    LEAST_PROBES = 24,
    LEAST_CELL_VOXELS = 8,
    MOST_CELLS = 300000,
    LANES = TG__PROFILE_LANES
};

/* Reading between voxels blurs a profile by this variance, and leaves this share of white noise. */
static const double SAMPLING_VARIANCE = 1.0 / 6, SAMPLED_NOISE = 0.5;
/* Light smoothing aims at this much surface noise; heavier only keeps specks from appearing. */
static const double SURFACE_NOISE_VOXELS = 0.028, LIGHT_SMOOTHING = 0.9,
                    SPECKLESS_CONTRAST_TO_NOISE = 14;

/* In sigma: how deep a profile's plateau lies on average, and the material that its edge feels. */
static const double MEASURED_DEPTH = 2.9, FELT_DEPTH = 0.8;
static const double BEND_REACH = 3, SHARP_DROP = 0.45; /* of the contrast */
/* Between the samples of a profile: in sigma of the blur, plus in blocks of the overview, by which
 * a probe may miss its edge. */
static const double SPACING_SIGMAS = 0.65, SPACING_BLOCKS = 0.05;
/* Factors on the blur in one step, within which the linearised fit holds. */
static const double LEAST_BLUR_CHANGE = 0.7, MOST_BLUR_CHANGE = 1.5;
/* In voxels: the blur that sampling alone gives, and one past which nothing is an edge. */
static const double LEAST_BLUR = 0.4, MOST_BLUR = 12;
/* A blur of more samples than this overflows its profile, which is then read more widely. */
static const double MOST_BLUR_SAMPLES = 1.7;
/* As shares of the contrast: how far shading takes the background, and the material. */
static const double MOST_LOW_SHADING = 0.45, MOST_HIGH_SHADING = 0.8;
/* As shares of the contrast: the least that is left locally, and how far a level keeps from both
 * materials, whose noise would cross it. */
static const double LEAST_LOCAL_CONTRAST = 0.1, LEVEL_MARGIN = 0.15;
/* Of all voxels: no noise puts so many in the lowest bin. */
static const double CLIPPED_SHARE = 0.1;

typedef struct probing {
    const tg__scan *scan;
    tg__boundary boundary;
    const tg__cloud *probes;
    size_t blocks;
    tg__profiles *profiles;
    bool *found;
    float *bends;
    float *values, *weights; /* working space, one a probe */
    float spacing;           /* of the samples */
    double blur[2];          /* as the profiles show it, within slices and across them */
    tg_grid coarse;
    double cells_a_voxel;
} probing;

static void probing_clear(probing *p)
{
    g_free(p->profiles);
    g_free(p->found);
    g_free(p->bends);
    g_free(p->values);
    g_free(p->weights);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(probing, probing_clear)

#define OF_PROBE(p, member, i) ((p)->profiles[(i) / LANES].member[(i) % LANES])

static double across_share(const probing *p, size_t i)
{
    return (double)p->probes->normals[i][2] * p->probes->normals[i][2];
}

static void set_blur(probing *p, size_t i)
{
    double across = i < p->probes->count ? across_share(p, i) : 0;
    OF_PROBE(p, model[TG__BLUR], i) =
        (float)sqrt((1 - across) * p->blur[0] * p->blur[0] + across * p->blur[1] * p->blur[1]);
}

/* Blur draws a curved edge inwards by sigma squared times its mean curvature. Going BEND_REACH
 * sigma along the tangent plane shows that curvature as a drop in the grey value. */
static float grey_lost_to_bend(const probing *p, size_t i)
{
    tg__vec normal = tg__load(p->probes->normals[i]), across = tg__perpendicular(normal);
    tg__vec tangents[] = {across, tg__cross(normal, across)};
    tg__vec edge =
        tg__step(tg__load(p->probes->points[i]), normal, OF_PROBE(p, model[TG__EDGE], i));
    float places[5][3], values[5];
    for (int n = 0; n < 4; n++)
        tg__store(places[n],
                  tg__step(edge, tangents[n / 2],
                           (n % 2 ? BEND_REACH : -BEND_REACH) * OF_PROBE(p, model[TG__BLUR], i)));
    tg__store(places[4], edge);
    tg__volume_sample(values, p->scan->volume, places, 5);
    double drops = 0, sharpness = 0;
    for (int n = 0; n < 4; n++) {
        drops += values[4] - values[n];
        sharpness = fmax(sharpness, fabsf(values[4] - values[n]) /
                                        (SHARP_DROP * (p->boundary.high - p->boundary.low)));
    }
    /* A sharp bend is no arc, and undoing it would bulge the flat faces beside it. */
    sharpness *= sharpness;
    return (float)(drops / (2 * BEND_REACH * BEND_REACH) * MAX(1 - sharpness * sharpness, 0));
}

static void read_profile(probing *p, size_t i)
{
    size_t probe = MIN(i, p->probes->count - 1);
    float places[TG__PROFILE_SAMPLES][3], values[TG__PROFILE_SAMPLES];
    for (int n = 0; n < TG__PROFILE_SAMPLES; n++)
        for (int axis = 0; axis < 3; axis++)
            places[n][axis] = p->probes->points[probe][axis] +
                              p->probes->normals[probe][axis] * tg__profile_position(n, p->spacing);
    tg__volume_sample(values, p->scan->volume, places, TG__PROFILE_SAMPLES);
    bool in_field = true;
    for (int n = 0; n < TG__PROFILE_SAMPLES; n++) {
        OF_PROBE(p, values[n], i) = values[n];
        if (p->scan->rim && n % 4 == 2)
            in_field = in_field && !tg__mask_get(p->scan->rim, lrintf(places[n][0]),
                                                 lrintf(places[n][1]), lrintf(places[n][2]));
    }
    tg__boundary b = p->boundary;
    bool crosses = tg__profile_start(&p->profiles[i / LANES], (int)(i % LANES), p->spacing, b.level,
                                     b.low, b.high);
    p->found[i] = crosses && in_field && i == probe;
    set_blur(p, i);
    p->bends[i] = p->found[i] ? grey_lost_to_bend(p, i) : 0;
}

/* Reads the profiles and fits each one's edges and grey values by itself. */
static tg_status start_probing(probing *p, const tg__cloud *probes)
{
    probing_clear(p);
    *p = (probing){p->scan, p->boundary, probes, (probes->count + LANES - 1) / LANES,
                   .blur = {p->blur[0], p->blur[1]}};
    /* Wide enough to see any other edge whose blur reaches the samples that count. */
    p->spacing = (float)(SPACING_SIGMAS * MAX(p->blur[0], p->blur[1]) +
                         SPACING_BLOCKS * p->scan->binning[0]);
    TG_ALLOCATE(p->profiles, p->blocks);
    TG_ALLOCATE(p->found, p->blocks * LANES);
    TG_ALLOCATE(p->bends, p->blocks * LANES);
    TG_ALLOCATE(p->values, probes->count);
    TG_ALLOCATE(p->weights, probes->count);
#pragma omp parallel for schedule(dynamic, 16)
    for (size_t block = 0; block < p->blocks; block++) {
        for (size_t lane = 0; lane < LANES; lane++)
            read_profile(p, block * LANES + lane);
        tg__profiles_step(&p->profiles[block], p->spacing, TG__BLUR, TG__BLUR);
    }
    return TG_OK;
}

/* Refits the first `settled` parameters, then estimates the first `free` without moving any. */
static void step(probing *p, int settled, int free)
{
#pragma omp parallel for schedule(guided)
    for (size_t block = 0; block < p->blocks; block++) {
        tg__profiles_step(&p->profiles[block], p->spacing, settled, settled);
        if (free)
            tg__profiles_step(&p->profiles[block], p->spacing, free, 0);
    }
}

/* Of the listed values; a few thousand of them tell it well enough. Overwrites the list. */
static double take_median(probing *p)
{
    size_t count = 0;
    for (size_t i = 0; i < p->probes->count; i += p->probes->count / MEDIAN_PROBES + 1, count++) {
        p->values[count] = p->values[i];
        p->weights[count] = p->weights[i];
    }
    return tg__quantile(p->values, p->weights, count, 0.5);
}

static double median_misfit(probing *p)
{
#pragma omp parallel for if (p->probes->count > PILOT_PROBES)
    for (size_t i = 0; i < p->probes->count; i++) {
        p->values[i] = OF_PROBE(p, misfit, i);
        p->weights[i] = p->found[i] && isfinite(p->values[i]);
    }
    return take_median(p);
}

/* Lists one parameter's estimates. Profiles that the model does not fit count for little. */
static void gather(probing *p, tg__parameter parameter, double usual_misfit)
{
#pragma omp parallel for if (p->probes->count > PILOT_PROBES)
    for (size_t i = 0; i < p->probes->count; i++) {
        double excess = OF_PROBE(p, misfit, i) / (4 * usual_misfit + 1e-4);
        float weight = (float)(OF_PROBE(p, weight[parameter], i) / (1 + excess * excess));
        bool usable = p->found[i] && weight > 0 && isfinite(OF_PROBE(p, estimate[parameter], i));
        p->values[i] = usable ? OF_PROBE(p, estimate[parameter], i) : 0;
        p->weights[i] = usable ? weight : 0;
    }
}

static void pool_blur(probing *p, int settled)
{
    step(p, settled, TG__PARAMETERS);
    double misfit = median_misfit(p);
    for (int direction = 0; direction < 2; direction++) {
        gather(p, TG__BLUR, misfit);
#pragma omp parallel for if (p->probes->count > PILOT_PROBES)
        for (size_t i = 0; i < p->probes->count; i++) {
            double share = direction ? across_share(p, i) : 1 - across_share(p, i);
            p->weights[i] *= (float)(share * share * share + 1e-3);
            p->values[i] /= OF_PROBE(p, model[TG__BLUR], i);
        }
        double change = take_median(p);
        p->blur[direction] *=
            isnan(change) ? 1 : CLAMP(change, LEAST_BLUR_CHANGE, MOST_BLUR_CHANGE);
        p->blur[direction] = CLAMP(p->blur[direction], LEAST_BLUR, MOST_BLUR);
    }
#pragma omp parallel for if (p->probes->count > PILOT_PROBES)
    for (size_t i = 0; i < p->probes->count; i++)
        set_blur(p, i);
}

static tg_status find_blur(probing *p, const tg__cloud *pilot)
{
    p->blur[0] = p->blur[1] = 1;
    for (int tries = 0;
         tries < 4 && (!tries || MAX(p->blur[0], p->blur[1]) > MOST_BLUR_SAMPLES * p->spacing);
         tries++) {
        TG_TRY(start_probing(p, pilot));
        for (int round = 0; round < BLUR_ROUNDS; round++)
            pool_blur(p, TG__BLUR);
    }
    return TG_OK;
}

/* The place `depth` voxels behind a probe's edge, in the indices of the coarse grid. */
static void place_behind(float out[3], const probing *p, size_t i, double depth)
{
    double along = p->found[i] ? OF_PROBE(p, model[TG__EDGE], i) - depth : 0;
    along = fabs(along) < TG__FAR_AWAY ? along : 0;
    tg__store(out, tg__scale(tg__step(tg__load(p->probes->points[i]),
                                      tg__load(p->probes->normals[i]), along),
                             p->cells_a_voxel));
}

/* Replaces each profile's own grey value on one side by that of its neighbourhood. */
static tg_status pool_grey(probing *p, tg__edge_survey *survey, tg__parameter side, double misfit)
{
    double usual = side == TG__LOW ? survey->low : survey->high,
           contrast = survey->high - survey->low;
    double inwards = side == TG__LOW ? -1 : 1;
    size_t count = p->probes->count;
    g_autofree float(*places)[3] = NULL;
    TG_ALLOCATE(places, 2 * count);
    gather(p, side, misfit);
#pragma omp parallel for
    for (size_t i = 0; i < count; i++) {
        /* Much further out than shading goes lies a third material. */
        if (fabs(p->values[i] - usual) >
            (side == TG__LOW ? MOST_LOW_SHADING : MOST_HIGH_SHADING) * contrast)
            p->weights[i] = 0;
        double blur = OF_PROBE(p, model[TG__BLUR], i), edge = OF_PROBE(p, model[TG__EDGE], i);
        double room =
            inwards *
            (edge - OF_PROBE(p, model[side == TG__LOW ? TG__NEXT_WALL : TG__FAR_SIDE], i));
        place_behind(places[i], p, i, inwards * MIN(MEASURED_DEPTH * blur, room / 2));
        place_behind(places[count + i], p, i, inwards * FELT_DEPTH * blur);
    }
    TG_TRY(tg__pool_with_trend((tg__scattered){count, places, p->values, p->weights},
                               places + count, &p->coarse, usual));
#pragma omp parallel for
    for (size_t i = 0; i < count; i++)
        OF_PROBE(p, model[side], i) =
            side == TG__LOW ? p->values[i]
                            : MAX(p->values[i], OF_PROBE(p, model[TG__LOW], i) +
                                                    (float)(LEAST_LOCAL_CONTRAST * contrast));
    return TG_OK;
}

static void choose_denoising(tg__edge_survey *survey, const tg_grid *grid)
{
    double finest = tg__finest_spacing_mm(grid);
    for (int twentieths = 0; twentieths <= 50; twentieths += twentieths ? 1 : 6) {
        double sigma = twentieths / 20.0;
        for (int axis = 0; axis < 3; axis++)
            survey->denoise_voxels[axis] = sigma * finest / grid->spacing_mm[axis];
        double noise = tg__smoothed_noise(survey->noise, survey->denoise_voxels) /
                       (survey->high - survey->low);
        double surface_noise = noise * sqrt(2 * G_PI) * hypot(survey->blur_voxels[0], sigma);
        if ((surface_noise <= SURFACE_NOISE_VOXELS || sigma >= LIGHT_SMOOTHING) &&
            noise * SPECKLESS_CONTRAST_TO_NOISE <= 1)
            break;
    }
}

/* Half way between the local values. */
static tg_status pool_levels(tg__edge_survey *survey, probing *p)
{
    g_autofree float(*places)[3] = NULL;
    TG_ALLOCATE(places, p->probes->count);
    double contrast = survey->high - survey->low;
#pragma omp parallel for
    for (size_t i = 0; i < p->probes->count; i++) {
        place_behind(places[i], p, i, 0);
        double level = (OF_PROBE(p, model[TG__LOW], i) + OF_PROBE(p, model[TG__HIGH], i)) / 2;
        p->weights[i] = p->found[i] && isfinite(level);
        p->values[i] = p->weights[i] > 0
                           ? (float)CLAMP(level, survey->low + LEVEL_MARGIN * contrast,
                                          survey->high - LEVEL_MARGIN * contrast)
                           : 0;
    }
    g_autoptr(tg_volume) levels = NULL;
    TG_TRY(tg__pool_locally(&levels,
                            (tg__scattered){p->probes->count, places, p->values, p->weights},
                            &p->coarse, survey->low + contrast / 2));
    return tg__expand_levels(survey, levels, p->scan->grid->size[0]);
}

static tg_status list_points(tg__edge_survey *survey, const probing *p)
{
    TG_TRY(tg__cloud_new(&survey->cloud, p->probes->count));
    tg_transform to_mm = tg__index_to_mm(p->scan->grid);
    for (size_t i = 0; i < p->probes->count; i++) {
        tg__vec normal = tg__load(p->probes->normals[i]), slope;
        double contrast = OF_PROBE(p, model[TG__HIGH], i) - OF_PROBE(p, model[TG__LOW], i);
        double edge = OF_PROBE(p, model[TG__EDGE], i) +
                      p->bends[i] / contrast * sqrt(2 * G_PI) * OF_PROBE(p, model[TG__BLUR], i);
        for (int axis = 0; axis < 3; axis++)
            slope.at[axis] = normal.at[axis] / pow(p->scan->grid->spacing_mm[axis], 2);
        if (p->found[i] && fabs(edge) < p->spacing * TG__PROFILE_SAMPLES / 3)
            tg__cloud_add(survey->cloud,
                          tg__apply(&to_mm, tg__step(tg__load(p->probes->points[i]), normal, edge)),
                          tg__unit(tg__apply_to_direction(&to_mm, slope)), p->probes->areas[i]);
    }
    return TG_OK;
}

static tg_status fit_profiles(tg__edge_survey *survey, probing *p)
{
    const tg_grid *fine = p->scan->grid;
    survey->cell_voxels =
        MAX((int64_t)cbrt((double)tg__grid_voxels(fine) / MOST_CELLS), LEAST_CELL_VOXELS);
    int64_t cell = survey->cell_voxels;
    p->coarse = tg_grid_make(fine->size[0] / cell + 2, fine->size[1] / cell + 2,
                             fine->size[2] / cell + 2, 1);
    p->cells_a_voxel = 1.0 / (double)cell;

    double misfit = 0;
    for (int round = 0; round < POOLING_ROUNDS; round++) {
        /* With each profile's own grey values, noise made the blur come out small. */
        if (round == 1)
            pool_blur(p, TG__LOW);
        step(p, round ? TG__LOW : TG__BLUR, TG__BLUR);
        misfit = median_misfit(p);
        for (tg__parameter side = TG__LOW; side <= TG__HIGH; side++) {
            gather(p, side, misfit);
            *(side == TG__LOW ? &survey->low : &survey->high) = take_median(p);
        }
        if (!(survey->high > survey->low))
            return tg__cloud_new(&survey->cloud, 0);
        TG_TRY(pool_grey(p, survey, TG__LOW, misfit));
        TG_TRY(pool_grey(p, survey, TG__HIGH, misfit));
    }
    step(p, TG__LOW, 0);

    for (int axis = 0; axis < 3; axis++)
        survey->blur_voxels[axis] =
            sqrt(MAX(pow(p->blur[axis / 2], 2) - SAMPLING_VARIANCE, 1.0 / 12));
    /* A background clipped to one value hides its noise; the profiles still show the material's. */
    const tg__histogram *histogram = &p->scan->histogram;
    if ((double)histogram->counts[0] > CLIPPED_SHARE * (double)histogram->total)
        survey->noise.sd =
            MAX(survey->noise.sd, sqrt(misfit) * (survey->high - survey->low) / SAMPLED_NOISE);
    choose_denoising(survey, fine);
    TG_TRY(pool_levels(survey, p));
    return list_points(survey, p);
}

tg_status tg__survey_edges(tg__edge_survey **out, const tg__scan *scan, tg__boundary boundary,
                           bool thorough)
{
    *out = NULL;
    g_autoptr(tg__edge_survey) survey = g_new0(tg__edge_survey, 1);
    g_autoptr(tg__cloud) probes = NULL, pilot = NULL;
    g_auto(probing) p = {.scan = scan, .boundary = boundary};
    survey->noise = scan->noise;
    TG_TRY(tg__place_probes(&probes, scan, boundary.level, thorough ? PROBES : PILOT_PROBES));
    if (probes->count < LEAST_PROBES) {
        TG_TRY(tg__cloud_new(&survey->cloud, 0));
    } else {
        TG_TRY(tg__cloud_sample(&pilot, probes, NULL, PILOT_PROBES));
        TG_TRY(find_blur(&p, pilot));
        TG_TRY(start_probing(&p, probes));
        TG_TRY(fit_profiles(survey, &p));
    }
    *out = g_steal_pointer(&survey);
    return TG_OK;
}

void tg__edge_survey_free(tg__edge_survey *survey)
{
    if (!survey)
        return;
    tg__cloud_free(survey->cloud);
    tg_volume_free(survey->levels);
    g_free(survey);
}
