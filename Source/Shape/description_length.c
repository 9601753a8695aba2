#include "Shape/description_length.h"

double tg__description_length(const double *variances, size_t count, double cut)
{
    double length = 0;
    for (size_t i = 0; i < count; i++)
        length += variances[i] >= cut ? 1 + log(variances[i] / cut) : variances[i] / cut;
    return length;
}

double tg__length_gain(const double *variances, size_t count, double cut)
{
    double gain = 0;
    for (size_t i = 0; i < count; i++)
        gain += fmin(variances[i] / cut, 1);
    return fmax(gain, 1);
}

void tg__remove_mean(double *rows, size_t count, size_t first, size_t length)
{
    enum {
        BLOCK = 128
    };
#pragma omp parallel for
    for (size_t from = first; from < length; from += BLOCK) {
        size_t width = MIN(BLOCK, length - from);
        double sums[BLOCK] = {0}, share = 1 / (double)count;
        for (size_t i = 0; i < count; i++)
            for (size_t d = 0; d < width; d++)
                sums[d] += rows[i * length + from + d];
        for (size_t i = 0; i < count; i++)
            for (size_t d = 0; d < width; d++)
                rows[i * length + from + d] -= sums[d] * share;
    }
}

tg_status tg__population_length(double *out, double *variances, double *mixing, double *rows,
                                size_t count, size_t length, double cut)
{
    g_autofree double *vectors = NULL;
    TG_ALLOCATE(vectors, count * count);
    tg__remove_mean(rows, count, 0, length);
    TG_TRY(tg__row_spectrum(variances, vectors, rows, count, length));
    memset(mixing, 0, count * count * sizeof *mixing);
    for (size_t mode = 0; mode < count; mode++) {
        variances[mode] /= (double)(count - 1);
        double weight = 2 / ((double)(count - 1) * fmax(variances[mode], cut));
        const double *vector = vectors + mode * count;
        for (size_t i = 0; i < count; i++)
            for (size_t j = 0; j < count; j++)
                mixing[i * count + j] += weight * vector[i] * vector[j];
    }
    *out = tg__description_length(variances, count, cut);
    return TG_OK;
}

double tg__newcomer_length(double *slopes, double *square, double *row, const tg__pca *model,
                           double cut)
{
    double cost = 0;
    *square = 0;
    for (size_t d = 0; d < model->dimensions; d++) {
        row[d] -= model->mean[d];
        slopes[d] = 2 * row[d] / cut;
        *square += row[d] * row[d];
    }
    for (size_t mode = 0; mode < model->mode_count && model->variances[mode] > cut; mode++) {
        const double *direction = model->modes + mode * model->dimensions;
        double score = 0, saving = 1 / cut - 1 / model->variances[mode];
        for (size_t d = 0; d < model->dimensions; d++)
            score += direction[d] * row[d];
        for (size_t d = 0; d < model->dimensions; d++)
            slopes[d] -= 2 * saving * score * direction[d];
        cost -= saving * score * score;
    }
    return cost + *square / cut;
}
