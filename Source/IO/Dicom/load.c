/* A DICOM volume's geometry: from its slices' positions, or from the next best tag. */
#include "IO/Dicom/dicom.h"

typedef struct plan {
    GPtrArray *frames; /* in slice order */
    tg_grid grid;
    tg__vec axes[3];
    tg__slice_places places;
    const char *source; /* of the slice spacing, where not the positions */
} plan;

static void plan_clear(plan *layout)
{
    g_ptr_array_unref(layout->frames);
    g_free(layout->places.offsets_mm);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(plan, plan_clear)

static const tg__dicom_frame *frame_at(const plan *layout, guint index)
{
    return layout->frames->pdata[index];
}

/* The coarsest of 0.01, 0.001 and so on to which all the positions could have been rounded. */
static double find_rounding(const plan *layout)
{
    const int most_places = 7;      /* finer than any scanner's positions */
    const double most_stray = 1e-3; /* in last places: a decimal is not exact as a double */
    int places = 2;
    for (guint i = 0; i < layout->frames->len; i++) {
        const tg__dicom_frame *frame = frame_at(layout, i);
        for (int axis = 0; axis < 3; axis++) {
            double value = layout->source ? frame->location : frame->position[axis];
            while (places < most_places && fabs(remainder(value * pow(10, places), 1)) > most_stray)
                places++;
        }
    }
    return (1 + 10 * most_stray) * pow(10, -places);
}

static tg_status repeated(const tg__dicom_frame *a, const tg__dicom_frame *b)
{
    g_autofree char *name = g_path_get_basename(a->file->path);
    if (a->file == b->file)
        return tg__fail(TG_ERROR_INPUT,
                        "%s: frames %zu and %zu have the same position, so this is "
                        "not one volume; export a single phase",
                        b->file->path, a->index + 1, b->index + 1);
    return tg__fail(TG_ERROR_INPUT,
                    "%s: it has the same position as %s, so this is not one volume; "
                    "remove the copies, or export a single phase",
                    b->file->path, name);
}

static tg_status place_by_position(plan *layout)
{
    tg__vec origin = tg__load_doubles(frame_at(layout, 0)->position);
    guint repeat = tg__first_repeat(layout->frames), last = layout->frames->len - 1;
    if (repeat)
        return repeated(frame_at(layout, repeat - 1), frame_at(layout, repeat));
    double(*offsets)[3] = layout->places.offsets_mm;
    for (guint i = 0; i <= last; i++) {
        tg__vec offset = tg__sub(tg__load_doubles(frame_at(layout, i)->position), origin);
        for (int axis = 0; axis < 3; axis++)
            offsets[i][axis] = tg__dot(offset, layout->axes[axis]);
    }
    if (last > 0)
        layout->grid.spacing_mm[2] = offsets[last][2] / last;
    layout->places.rounding_mm = find_rounding(layout);
    return TG_OK;
}

static double order_key(const tg__dicom_frame *frame, bool by_location)
{
    return by_location ? frame->location : frame->file->image.instance + (double)frame->index;
}

static int compare_keys(const void *a, const void *b, void *by_location)
{
    double left = order_key(*(tg__dicom_frame *const *)a, by_location);
    double right = order_key(*(tg__dicom_frame *const *)b, by_location);
    return (left > right) - (left < right);
}

/* Sorts the frames by the key, if they all have different ones. Returns the least step, or 0. */
static double sort_by(plan *layout, bool by_location)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_copy(layout->frames, NULL, NULL);
    g_ptr_array_sort_with_data(sorted, compare_keys, by_location ? layout : NULL);
    double least = INFINITY;
    for (guint i = 1; i < sorted->len; i++) {
        double step =
            order_key(sorted->pdata[i], by_location) - order_key(sorted->pdata[i - 1], by_location);
        if (!(step > 0))
            return 0;
        least = fmin(least, step);
    }
    memcpy(layout->frames->pdata, sorted->pdata, sorted->len * sizeof *sorted->pdata);
    return least;
}

/* A jump in the instance numbers is taken for slices that are missing. */
static void place_without_positions(plan *layout)
{
    bool by_location = sort_by(layout, true) > 0;
    double number_step = by_location ? 0 : sort_by(layout, false),
           *step = &layout->grid.spacing_mm[2];
    const tg__dicom_frame *first = frame_at(layout, 0);
    guint count = layout->frames->len;
    layout->source = by_location              ? "Slice Location"
                     : first->slice_step != 0 ? "Spacing Between Slices"
                                              : "Slice Thickness";
    if (by_location) {
        layout->places.rounding_mm = find_rounding(layout);
        *step = (frame_at(layout, count - 1)->location - first->location) / fmax(count - 1, 1);
    }
    for (guint i = 0; i < count; i++) {
        double past_first =
            order_key(frame_at(layout, i), by_location) - order_key(first, by_location);
        double steps = number_step > 0 && i > 0 ? past_first / number_step : i;
        layout->places.offsets_mm[i][2] =
            by_location ? past_first : steps * (*step > 0 ? *step : 1);
    }
}

/* One position for every slice is a placeholder if something else says where they lie: their
 * locations, the user, or their being frames of one file. */
static bool has_positions(plan *layout, const tg__request *request)
{
    guint last = layout->frames->len - 1;
    const tg__dicom_frame *first = frame_at(layout, 0);
    if (!tg__frame_is_placed(first))
        return false;
    if (tg__distance(tg__load_doubles(first->position),
                     tg__load_doubles(frame_at(layout, last)->position)) > 0)
        return true;
    return !(first->file->frame_count > 1 || request->options.spacing_mm[0] > 0 ||
             sort_by(layout, true) > 0);
}

static tg_status make_plan(plan *layout, tg__request *request)
{
    const tg__dicom_frame *first = frame_at(layout, 0);
    const tgw_frame_format *format = &first->file->image.format;
    tg_grid *grid = &layout->grid;
    /* Pixel Spacing gives the distance between rows first. */
    *grid = (tg_grid){
        .size = {format->columns, format->rows, layout->frames->len},
        .spacing_mm = {first->pixel_spacing[1], first->pixel_spacing[0],
                       first->slice_step != 0 ? fabs(first->slice_step) : first->thickness}};
    TG_ALLOCATE_ZEROS(layout->places.offsets_mm, layout->frames->len);
    for (guint i = 0; i < layout->frames->len; i++)
        layout->places.thickness_mm =
            fmax(layout->places.thickness_mm, frame_at(layout, i)->thickness);
    tg__frame_axes(layout->axes, first);
    if (has_positions(layout, request))
        TG_TRY(place_by_position(layout));
    else
        place_without_positions(layout);
    for (int row = 0; row < 3; row++) {
        grid->origin_mm[row] = tg__frame_is_placed(first) ? first->position[row] : 0;
        for (int axis = 0; axis < 3; axis++)
            grid->direction[row][axis] = layout->axes[axis].at[row];
    }
    /* Tilt and gaps are worked out in the file's own sizes; --spacing replaces them afterwards. */
    tg_grid settled = *grid;
    const char *why = grid->spacing_mm[0] > 0 && grid->spacing_mm[1] > 0
                          ? "the slices state neither their positions nor their spacing"
                          : "the slices state no Pixel Spacing";
    TG_TRY(tg__blame(tg__settle_spacing(&settled, request, why), first->file->path));
    for (int axis = 0; axis < 3; axis++)
        if (!(grid->spacing_mm[axis] > 0))
            grid->spacing_mm[axis] = settled.spacing_mm[axis];
    return TG_OK;
}

char **tg__dicom_identifiers(const tg__dicom_file *file)
{
    GPtrArray *found = g_ptr_array_new();
    for (int field = TG__PATIENT_NAME; field < TG__DICOM_FIELDS; field++) {
        bool is_name = strcmp(tg__dicom_tags[field].vr, "PN") == 0;
        g_auto(GStrv) parts = g_strsplit_set(file->fields[field], is_name ? "^=\\ ," : "\\", -1);
        for (char **part = parts; *part; part++)
            if (strlen(*part) > 1)
                g_ptr_array_add(found, g_strdup(*part));
    }
    g_ptr_array_add(found, NULL);
    return (char **)g_ptr_array_free(found, false);
}

tg_status tg__dicom_load(tg_volume **out, const tg__entry *entry, tg__request *request)
{
    TG_TRY(tg__dicom_check_whole(entry->catalogue, entry));
    if (tg__is_segmentation(((const tg__dicom_frame *)entry->members->pdata[0])->file))
        return tg__segmentation_load(out, entry, request);
    g_auto(plan) layout = {.frames = g_ptr_array_copy(entry->members, NULL, NULL)};
    TG_TRY(make_plan(&layout, request));
    const tg__dicom_frame *first = frame_at(&layout, 0);
    const char *path = entry->catalogue->path;
    TG_TRY(tg__blame(
        tg__check_grid(&layout.grid, (first->file->image.format.bits_allocated + 7) / 8), path));
    TG_TRY(tg__dicom_greys(out, layout.frames, &layout.grid));
    (*out)->identifiers = tg__dicom_identifiers(first->file);
    if (layout.source && request->options.spacing_mm[0] == 0 && !request->spacing_is_unknown)
        tg__volume_note(*out, "the slices state no positions; their spacing is from %s",
                        layout.source);
    return tg__blame(tg__slices_place(out, &layout.places), path);
}

tg_status tg__dicom_grid(tg_grid *grid, GArray **heights_mm, const tg__entry *entry)
{
    g_auto(plan) layout = {.frames = g_ptr_array_copy(entry->members, NULL, NULL)};
    TG_TRY(make_plan(&layout, &(tg__request){0}));
    TG_TRY(tg__slices_grid(&layout.grid, &layout.places));
    *grid = layout.grid;
    *heights_mm = g_array_new(false, false, sizeof(double));
    for (guint i = 0; i < layout.frames->len; i++)
        g_array_append_val(*heights_mm, layout.places.offsets_mm[i][2]);
    return TG_OK;
}
