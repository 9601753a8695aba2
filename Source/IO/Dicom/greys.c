/* Two tags that change what a scan's values mean, and that are often left over from another image:
 * MONOCHROME1 and the padding value. Each is checked against the pixels. */
#include "IO/Dicom/dicom.h"

enum {
    SAMPLED_SLICES = 5
};

/* Padding lies apart from all scanned values, by this share of their range or by so many stored
 * steps; scanners leave about a thousand. Closer than that it is air, or as good as air. */
static const double LEAST_PADDING_GAP_SHARE = 0.05, LEAST_PADDING_GAP_STEPS = 100;
/* An intercept this low is there to make Hounsfield units. */
static const double HOUNSFIELD_INTERCEPT = -1000;

static int64_t sampled_slice(const tg_volume *volume, int sample)
{
    return (volume->grid.size[2] - 1) * sample / (SAMPLED_SLICES - 1);
}

static bool is_within(float value, const float range[2])
{
    return value >= range[0] && value <= range[1];
}

static float corner_value(const tg_volume *volume, int corner, int64_t slice)
{
    const int64_t *size = volume->grid.size;
    float value;
    tg__volume_load(&value, volume,
                    tg__voxel_index(&volume->grid, corner % 2 * (size[0] - 1),
                                    corner / 2 * (size[1] - 1), slice),
                    1);
    return value;
}

/* The first slice that has padding in a corner, or -1. */
static int64_t padded_slice(const tg_volume *volume, const float range[2])
{
    for (int64_t k = 0; k < volume->grid.size[2]; k++)
        for (int corner = 0; corner < 4; corner++)
            if (is_within(corner_value(volume, corner, k), range))
                return k;
    return -1;
}

static bool corners_are_alike(const tg_volume *volume)
{
    for (int corner = 1; corner < 4; corner++)
        if (corner_value(volume, corner, 0) != corner_value(volume, 0, 0))
            return false;
    return true;
}

static void widen(float ends[2], float value)
{
    ends[0] = MIN(ends[0], value);
    ends[1] = MAX(ends[1], value);
}

static tg_status settle_padding(tg_volume *volume, const tg__dicom_frame *frame, bool inverted)
{
    const double *stated = frame->file->image.padding;
    float one = (float)tg__frame_value(frame, stated[0], inverted);
    float other = isnan(stated[1]) ? one : (float)tg__frame_value(frame, stated[1], inverted);
    const float range[] = {fminf(one, other), fmaxf(one, other)};
    int64_t first = isnan(one) ? -1 : padded_slice(volume, range);
    /* The corners may be padded with another value, which is found later if none is stated. */
    if (isnan(one) || (first < 0 && corners_are_alike(volume)))
        return TG_OK;
    int64_t area = volume->grid.size[0] * volume->grid.size[1];
    g_autofree float *values = NULL;
    TG_ALLOCATE(values, area);
    float padded[] = {INFINITY, -INFINITY}, scanned[] = {INFINITY, -INFINITY};
    for (int sample = 0; sample < SAMPLED_SLICES; sample++) {
        tg__volume_load(values, volume,
                        (sample || first < 0 ? sampled_slice(volume, sample) : first) * area, area);
        for (int64_t i = 0; i < area; i++)
            widen(is_within(values[i], range) ? padded : scanned, values[i]);
    }
    if (padded[0] > padded[1])
        memcpy(padded, range, sizeof padded);
    double gap = fmaxf(scanned[0] - padded[1], padded[0] - scanned[1]);
    if (!(scanned[1] > scanned[0]) ||
        gap < fmin(LEAST_PADDING_GAP_SHARE * (scanned[1] - scanned[0]),
                   LEAST_PADDING_GAP_STEPS * fabs(frame->slope)))
        return TG_OK;
    volume->padding_value = padded[0];
    for (int64_t k = 0; range[0] < range[1] && k < volume->grid.size[2]; k++) {
        tg__volume_load(values, volume, k * area, area);
        for (int64_t i = 0; i < area; i++)
            values[i] = is_within(values[i], range) ? padded[0] : values[i];
        tg__volume_store(volume, k * area, area, values);
    }
    return TG_OK;
}

/* Whether the outer quarter of the scanned part of the rows is darker than the rest. */
static tg_status has_dark_surroundings(bool *out, const tg_volume *volume)
{
    const int64_t *size = volume->grid.size;
    g_autofree float *row = NULL;
    TG_ALLOCATE(row, size[0]);
    double sums[2] = {0}, counts[2] = {0};
    for (int sample = 0; sample < SAMPLED_SLICES; sample++)
        for (int64_t y = 0; y < size[1]; y++) {
            tg__volume_load(row, volume,
                            tg__voxel_index(&volume->grid, 0, y, sampled_slice(volume, sample)),
                            size[0]);
            for (int64_t x = 0; x < size[0]; x++) {
                bool is_outer = 8 * MIN(x, size[0] - 1 - x) < size[0];
                bool is_scanned = row[x] != (float)volume->padding_value;
                sums[is_outer] += is_scanned ? row[x] : 0;
                counts[is_outer] += is_scanned;
            }
        }
    *out = sums[1] * counts[0] < sums[0] * counts[1];
    return TG_OK;
}

static tg_status load(tg_volume **out, const GPtrArray *frames, const tg_grid *grid, bool inverted)
{
    g_clear_pointer(out, tg_volume_free);
    TG_TRY(tg__dicom_pixels(out, frames, grid, inverted));
    return settle_padding(*out, frames->pdata[0], inverted);
}

/* MONOCHROME1 shows low values as white, so dense material is low: unless the values are Hounsfield
 * units, and only the picture was meant to be a negative. */
tg_status tg__dicom_greys(tg_volume **out, const GPtrArray *frames, const tg_grid *grid)
{
    const tg__dicom_frame *first = frames->pdata[0];
    bool is_negative = strcmp(first->file->fields[TG__PHOTOMETRIC], "MONOCHROME1") == 0;
    bool may_be_hounsfield =
        first->intercept <= HOUNSFIELD_INTERCEPT || first->file->image.format.is_signed;
    bool is_as_stored = !is_negative;
    if (!is_negative || may_be_hounsfield)
        TG_TRY(load(out, frames, grid, false));
    if (is_negative && may_be_hounsfield)
        TG_TRY(has_dark_surroundings(&is_as_stored, *out));
    if (!is_as_stored)
        TG_TRY(load(out, frames, grid, true));
    if (is_negative)
        tg__volume_note(*out, "it is MONOCHROME1, %s",
                        is_as_stored ? "but its air is low already, so the values were kept"
                                     : "so the values were inverted");
    return TG_OK;
}
