/* A scan made ready for segmenting: what was scanned, how noisy it is, and a small overview. */
#ifndef TG_SEGMENTATION_SCAN_H
#define TG_SEGMENTATION_SCAN_H

#include "Geometry/bodies.h"
#include "Geometry/field.h"
#include "Segmentation/histogram.h"

typedef struct tg__range {
    float least, most;
} tg__range;

typedef struct tg__scan {
    const tg_volume *volume; /* as given, or denoised */
    const tg_grid *grid;
    /* The field is what was scanned and lies in the region of interest. Each is NULL where that is
     * the whole grid. */
    tg__run *spans;    /* the field's part of each row */
    tg__mask *outside; /* the rest */
    tg__mask *rim;     /* the rest, and the voxels that it disturbs */
    int64_t scanned_voxels;
    float filler; /* stands in for the values outside the field */
    tg__histogram histogram;
    tg__noise noise;
    tg__range *ranges; /* of the values in each brick */

    /* Blocks of voxels averaged, until the scan is small and its materials stand out. */
    const tg_volume *overview;
    int binning[3];
    tg__histogram overview_histogram;
    double overview_noise_sd;

    tg_volume *owned_upright, *owned_volume, *owned_overview;
} tg__scan;

/* The part of a row that lies in the field. */
static inline tg__run tg__scan_span(const tg__scan *scan, int64_t y, int64_t z)
{
    const int64_t *size = scan->grid->size;
    return scan->spans ? scan->spans[y + z * size[1]] : (tg__run){0, (int32_t)size[0]};
}

/* Whether the volume is a mask: whole numbers from zero up, in runs, where a scan has noise. */
bool tg__holds_labels(const tg_volume *volume);

/* Borrows `volume`. */
tg_status tg__scan_new(tg__scan **out, const tg_volume *volume, const tg_segment_options *options);
/* The same; but if its rings lie about x or y, the scan is of a copy with that as its last axis. */
tg_status tg__upright_scan_new(tg__scan **out, const tg_volume *volume,
                               const tg_segment_options *options);
void tg__scan_free(tg__scan *scan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__scan, tg__scan_free)

/* Frees the overview, which only the search for edges needs. */
void tg__scan_drop_overview(tg__scan *scan);

/* A copy of its volume to be corrected: with the padding, and with room for fractions of a byte. */
tg_status tg__scan_copy_voxels(tg_volume **out, const tg__scan *scan);

/* The grey values, with the filler outside the field. */
tg__field tg__scan_values(const tg__scan *scan);

/* Where the values lie above `level`, or if `dark` below it. */
tg_status tg__scan_threshold(tg__mask **out, const tg__scan *scan, double level, bool dark);

/* Fills in `ranges`, anew whenever the values have changed. */
tg_status tg__scan_find_ranges(tg__scan *scan);

/* False also if only a slice near it has a value outside `range`. */
bool tg__slice_lies_within(const tg__scan *scan, int64_t z, tg__range range);

/* Whether the values of each brick that meets `box` span less than `span`, about a middle that lies
 * within `middles`. */
bool tg__box_is_quiet(const tg__scan *scan, const tg__box *box, tg__range middles, float span);

/* Widens each column's range by `count` rows; and the range of some of the columns. */
void tg__widen_ranges(float *least, float *most, const float *rows, int64_t width, int64_t count);
tg__range tg__range_of(const float *least, const float *most, int64_t from, int64_t to);

/* Gives single voxels that lie far outside the histogram the median of their neighbours. */
tg_status tg__scan_mend_voxels(tg__scan *scan);

/* Fills in spans, outside, rim and scanned_voxels. */
tg_status tg__scan_find_field(tg__scan *scan, const tg_segment_options *options);

/* The level just short of `threshold`, which is itself material. */
double tg__threshold_level(const tg__scan *scan, const tg_segment_options *options);

#endif
