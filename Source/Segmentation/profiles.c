#include "Segmentation/profiles.h"

enum {
    SAMPLES = TG__PROFILE_SAMPLES,
    LANES = TG__PROFILE_LANES,
    EDGES = 3
};

/* Samples fade out this many sigma from the edge. */
static const float REACH = 5;
static const float THINNEST_WALL = 1.2F;

#define EACH_LANE _Pragma("GCC unroll 1") for (int lane = 0; lane < LANES; lane++)
/* The longest steps of the fit, within which it is about linear: of the contrast, and in sigma. */
static const float MOST_GREY_STEP = 0.45F, MOST_SHIFT_STEP = 0.8F;

static float crossing(const float *values, int before, float level, float spacing)
{
    float share = (level - values[before]) / (values[before + 1] - values[before]);
    return tg__profile_position(before, spacing) + share * spacing;
}

bool tg__profile_start(tg__profiles *profiles, int lane, float spacing, float level, float low,
                       float high)
{
    float values[SAMPLES], margin = (high - low) / 6;
    for (int i = 0; i < SAMPLES; i++)
        values[i] = (profiles->values[MAX(i - 1, 0)][lane] + 2 * profiles->values[i][lane] +
                     profiles->values[MIN(i + 1, SAMPLES - 1)][lane]) /
                    4;
    float model[] = {0, -TG__FAR_AWAY, TG__FAR_AWAY, low, high};
    int edge = -1;
    for (int n = 0; n < SAMPLES / 2 && edge < 0; n++) {
        int i = SAMPLES / 2 - 1 + (n % 2 ? (n + 1) / 2 : -n / 2);
        edge = values[i] > level && values[i + 1] <= level ? i : -1;
    }
    if (edge >= 0) {
        model[TG__EDGE] = crossing(values, edge, level, spacing);
        /* Another edge counts once the values have clearly passed the level. */
        for (int i = edge, last = edge; i >= 0 && model[TG__FAR_SIDE] == -TG__FAR_AWAY; i--)
            if (values[i] > level)
                last = i;
            else if (values[i] < level - margin)
                model[TG__FAR_SIDE] = crossing(values, last - 1, level, spacing);
        for (int i = edge + 1, last = i; i < SAMPLES && model[TG__NEXT_WALL] == TG__FAR_AWAY; i++)
            if (values[i] <= level)
                last = i;
            else if (values[i] > level + margin)
                model[TG__NEXT_WALL] = crossing(values, last, level, spacing);
    }
    for (int parameter = 0; parameter < TG__BLUR; parameter++)
        profiles->model[parameter][lane] = model[parameter];
    return edge >= 0;
}

/* The normal density at z, and the area below z (Abramowitz and Stegun 26.2.16), to 1e-4. */
TG_INLINE float normal_curve(float *below, float z)
{
    float size = fabsf(z), y = (size < 5 ? size * size : 25) * (-0.5F / 16);
    float density = 1 + y * (1 + y * (0.5F + y * (1.0F / 6 + y * (1.0F / 24))));
    density *= density;
    density *= density;
    density *= density;
    density = size < 5 ? density * density * 0.39894228F : 0;
    float t = 1 / (1 + 0.33267F * size);
    float tail = density * t * (0.4361836F + t * (-0.1201676F + t * 0.937298F));
    *below = z > 0 ? 1 - tail : tail;
    return density;
}

/* The normal equations, with the right side as a last column; grey values in units of contrast. */
typedef float equations[TG__PARAMETERS][TG__PARAMETERS + 1][LANES];

TG_INLINE void accumulate(equations sums, tg__profiles *p, float spacing, int free)
{
    float total[LANES] = {0}, squares[LANES] = {0};
    for (int sample = 0; sample < SAMPLES; sample++) {
        float slopes[TG__PARAMETERS][LANES], weights[LANES], residuals[LANES];
        EACH_LANE
        {
            float position = tg__profile_position(sample, spacing),
                  sharpness = 1 / p->model[TG__BLUR][lane];
            float filled = 1, by_blur = 0;
#pragma GCC unroll 3
            for (int edge = 0; edge < EDGES; edge++) {
                float sign = edge == TG__EDGE ? 1 : -1,
                      z = (p->model[edge][lane] - position) * sharpness, below;
                slopes[edge][lane] = sign * normal_curve(&below, z) * sharpness;
                filled += sign * below;
                by_blur -= slopes[edge][lane] * z;
            }
            slopes[TG__LOW][lane] = 1 - filled;
            slopes[TG__HIGH][lane] = filled;
            slopes[TG__BLUR][lane] = by_blur;
            float low = p->model[TG__LOW][lane],
                  away = (p->model[TG__EDGE][lane] - position) * sharpness / REACH;
            residuals[lane] =
                (p->values[sample][lane] - low) / (p->model[TG__HIGH][lane] - low) - filled;
            weights[lane] = away * away < 1 ? 1 - away * away : 0;
            total[lane] += weights[lane];
            squares[lane] += weights[lane] * residuals[lane] * residuals[lane];
        }
        for (int row = 0; row < free; row++) {
            for (int column = row; column < free; column++)
                EACH_LANE sums[row][column][lane] +=
                    weights[lane] * slopes[row][lane] * slopes[column][lane];
            EACH_LANE sums[row][free][lane] += weights[lane] * slopes[row][lane] * residuals[lane];
        }
    }
    EACH_LANE p->misfit[lane] = squares[lane] / (total[lane] + 1e-6F);
}

/* Gauss-Jordan in place: the matrix becomes its inverse, and the last column the solution. */
TG_INLINE void solve(equations sums, int free)
{
    for (int row = 0; row < free; row++) {
        for (int column = 0; column < row; column++)
            EACH_LANE sums[row][column][lane] = sums[column][row][lane];
        EACH_LANE sums[row][row][lane] += 1e-3F; /* holds edges that are out of reach */
    }
    for (int pivot = 0; pivot < free; pivot++) {
        float factor[LANES];
        EACH_LANE
        {
            factor[lane] = 1 / sums[pivot][pivot][lane];
            sums[pivot][pivot][lane] = 1;
        }
        for (int column = 0; column <= free; column++)
            EACH_LANE sums[pivot][column][lane] *= factor[lane];
        for (int row = 0; row < free; row++) {
            if (row == pivot)
                continue;
            EACH_LANE
            {
                factor[lane] = sums[row][pivot][lane];
                sums[row][pivot][lane] = 0;
            }
            for (int column = 0; column <= free; column++)
                EACH_LANE sums[row][column][lane] -= factor[lane] * sums[pivot][column][lane];
        }
    }
}

TG_VECTORISED void tg__profiles_step(tg__profiles *profiles, float spacing, int free, int moved)
{
    equations sums = {0};
    accumulate(sums, profiles, spacing, free);
    solve(sums, free);
    float(*model)[LANES] = profiles->model, contrast[LANES];
    EACH_LANE contrast[lane] = model[TG__HIGH][lane] - model[TG__LOW][lane];
    for (int parameter = 0; parameter < free; parameter++) {
        bool is_grey = parameter == TG__LOW || parameter == TG__HIGH;
        EACH_LANE
        {
            float change = sums[parameter][free][lane], unit = is_grey ? contrast[lane] : 1;
            float limit = is_grey ? MOST_GREY_STEP : MOST_SHIFT_STEP * model[TG__BLUR][lane];
            profiles->estimate[parameter][lane] = model[parameter][lane] + change * unit;
            profiles->weight[parameter][lane] = 1 / sums[parameter][parameter][lane];
            model[parameter][lane] += parameter < moved ? CLAMP(change, -limit, limit) * unit : 0;
        }
    }
    EACH_LANE
    {
        float edge = model[TG__EDGE][lane], least = THINNEST_WALL * model[TG__BLUR][lane];
        model[TG__FAR_SIDE][lane] = MIN(model[TG__FAR_SIDE][lane], edge - least);
        model[TG__NEXT_WALL][lane] = MAX(model[TG__NEXT_WALL][lane], edge + least);
    }
}
