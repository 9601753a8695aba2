/* An RT Structure Set as a volume of ROI numbers, on the grid of its CT.
 *
 * A voxel belongs to a structure if its centre is inside an odd number of that structure's closed
 * contours in its slice. So a contour within another is a hole, as is one joined to it by a
 * keyhole. Points and open contours enclose nothing. */
#include "Geometry/annotations.h"
#include "IO/Dicom/dicom.h"
#include "IO/input.h"
#include "IO/isolate.h"
#include "IO/text.h"

/* In slices: a contour must lie in one, as far as rounding allows. */
static const double MOST_LEAN = 0.25, MOST_OFF_SLICE = 0.5;

/* Sends a contour as doubles: its ROI number, then its points. */
static tg_status send_contour(const tgw_dataset *contour, double number)
{
    g_autofree char *kind = tg__dicom_text(contour, 0x30060042);
    size_t size;
    const char *data = GDCM(value)(&size, contour, 0x30060050);
    if (!g_str_has_prefix(kind, "CLOSED") || !data)
        return TG_OK;
    g_autofree char *copy = g_strdelimit(g_strndup(data, size), "\\", ' ');
    g_autoptr(GArray) numbers = g_array_new(false, false, sizeof(double));
    g_array_append_val(numbers, number);
    tg__text text = {copy, copy, copy + strlen(copy)}, rest;
    for (double value; tg__text_decimal(&value, &text) && isfinite(value);)
        g_array_append_val(numbers, value);
    if (tg__text_word(&rest, &text) || numbers->len % 3 != 1)
        return tg__fail(TG_ERROR_INPUT, "a contour is damaged or cut short; export it again");
    tg__reply(numbers->data, numbers->len * sizeof(double));
    return TG_OK;
}

tg_status tg__send_contours(const char *path, const void *settings G_GNUC_UNUSED)
{
    g_autoptr(tgw_dicom) dicom = NULL;
    int64_t size;
    TG_TRY(tg__file_size(&size, path));
    TG_TRY(tg__dicom_open(&dicom, &(int64_t){0}, path, size));
    const tgw_dataset *structure, *contour;
    for (size_t i = 0; (structure = GDCM(item)(GDCM(data)(dicom), 0x30060039, i)); i++) {
        g_autofree char *number = tg__dicom_text(structure, 0x30060084);
        for (size_t k = 0; (contour = GDCM(item)(structure, 0x30060040, k)); k++)
            TG_TRY(send_contour(contour, (double)atoll(number)));
    }
    return TG_OK;
}

/* Where a contour's side crosses the line through a row's centres. */
typedef struct crossing {
    int64_t number, row;
    double x;
} crossing;

typedef struct drawing {
    const char *path;
    tg__canvas canvas;
    GArray *crossings;
    GHashTable *drawn; /* the contours so far, as some programs write one twice */
} drawing;

static const char *path_of(void *settings G_GNUC_UNUSED, size_t index G_GNUC_UNUSED, void *payload)
{
    return ((drawing *)payload)->path;
}

static void add_crossings(drawing *job, int64_t number, const tg__vec *points, size_t count,
                          int64_t slice)
{
    double rows = (double)job->canvas.grid.size[1];
    for (size_t i = 0; i < count; i++) {
        tg__vec a = points[i], b = points[(i + 1) % count];
        tg__vec low = a.y < b.y ? a : b, high = a.y < b.y ? b : a;
        int64_t end = (int64_t)CLAMP(ceil(high.y), 0, rows);
        for (int64_t y = (int64_t)CLAMP(ceil(low.y), 0, rows); y < end; y++) {
            crossing found = {number, y + slice * job->canvas.grid.size[1],
                              low.x + (high.x - low.x) * ((double)y - low.y) / (high.y - low.y)};
            g_array_append_val(job->crossings, found);
        }
    }
}

static tg_status receive_contour(size_t index G_GNUC_UNUSED, size_t part G_GNUC_UNUSED, void *bytes,
                                 size_t size, void *payload)
{
    const double farthest_voxels = 1e9, places = 1 << 16;
    const guint most_crossings = 100000000;
    drawing *job = payload;
    double number = *(double *)bytes;
    tg__vec *points = (tg__vec *)((double *)bytes + 1);
    size_t count = size / sizeof *points;
    if (count < 3 || !g_hash_table_add(job->drawn, g_bytes_new(bytes, size)))
        return TG_OK;
    if (!(number >= 0 && number < UINT16_MAX) || job->crossings->len > most_crossings)
        return tg__fail(TG_ERROR_INPUT, "its ROI numbers or contours are too many; export fewer");
    tg_transform to_index = tg__mm_to_index(&job->canvas.grid);
    for (size_t i = 0; i < count; i++) {
        points[i] = tg__apply(&to_index, points[i]);
        /* A contour that was traced through voxel centres stays on them. */
        for (int axis = 0; axis < 2; axis++)
            points[i].at[axis] = rint(points[i].at[axis] * places) / places;
        if (!(fabs(points[i].z - points[0].z) < MOST_LEAN &&
              tg__length(points[i]) < farthest_voxels))
            return tg__fail(TG_ERROR_INPUT,
                            "a contour does not lie in a slice of its CT; export the "
                            "structures as a Segmentation or a mask");
    }
    int64_t slices[2];
    if (!tg__canvas_slices(slices, &job->canvas, points[0].z, MOST_OFF_SLICE))
        return tg__fail(TG_ERROR_INPUT,
                        "a contour lies where its CT has no slice; copy the whole CT");
    for (int64_t k = slices[0]; k < slices[1]; k++)
        add_crossings(job, (int64_t)number, points, count, k);
    return TG_OK;
}

static int compare_crossings(const void *left, const void *right)
{
    const crossing *a = left, *b = right;
    if (a->number != b->number)
        return a->number < b->number ? -1 : 1;
    if (a->row != b->row)
        return a->row < b->row ? -1 : 1;
    return (a->x > b->x) - (a->x < b->x);
}

/* Some programs count their ROIs from 0, which is no label: that one gets the next free number. */
static int64_t highest_number(const char **name_of_zero, const tg__dicom_file *file,
                              const GArray *crossings)
{
    size_t size;
    const char *end = (const char *)g_bytes_get_data(file->segments, &size) + size;
    int64_t highest =
        crossings->len ? g_array_index(crossings, crossing, crossings->len - 1).number : 0;
    for (const char *number = file->source_series + strlen(file->source_series) + 1;
         number < end;) {
        const char *name = number + strlen(number) + 1;
        highest = MAX(highest, MIN(atoll(number), UINT16_MAX - 1));
        *name_of_zero = atoll(number) == 0 ? name : *name_of_zero;
        number = name + strlen(name) + 1;
    }
    return highest;
}

static tg_status load(tg_volume **out, const tg__dicom_file *file)
{
    g_auto(tg__canvas) canvas = {0};
    if (!file->segments || !tg__canvas_of_source(&canvas, file))
        return tg__fail(TG_ERROR_INPUT,
                        "an RT Structure Set has no grid of its own, and its CT was "
                        "not found; put the CT in its folder, or in one beside that");
    g_autoptr(GArray) crossings = g_array_new(false, false, sizeof(crossing));
    g_autoptr(GHashTable) drawn =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    drawing job = {file->path, canvas, crossings, drawn};
    TG_TRY(tg__isolate(&(tg__isolation){NULL, 1, TG__READ_CONTOURS, 1 << TG__GDCM, 0, path_of,
                                        receive_contour, NULL, &job}));
    g_array_sort(crossings, compare_crossings);
    const char *name_of_zero = NULL;
    int64_t spare = highest_number(&name_of_zero, file, crossings) + 1;
    TG_TRY(tg__check_grid(&canvas.grid, 2));
    TG_TRY(tg_volume_new(out, &canvas.grid, spare > UINT8_MAX ? TG_UINT16 : TG_UINT8));
    tg__annotations *annotations = tg__annotate(*out);
    tg__name_segments(*out, file);
    if (name_of_zero)
        tg__segment_add(annotations, spare, name_of_zero);
    double width = (double)canvas.grid.size[0];
    for (guint i = 0; i + 1 < crossings->len; i += 2) {
        const crossing *pair = &g_array_index(crossings, crossing, i);
        tg__voxel_run run = {pair->row, (int32_t)CLAMP(ceil(pair[0].x), 0, width),
                             (int32_t)CLAMP(ceil(pair[1].x), 0, width)};
        tg__segment_paint(*out, annotations, run, (int)(pair->number ? pair->number : spare));
    }
    tg__segments_note_overlap(*out);
    (*out)->identifiers = tg__dicom_identifiers(file);
    return TG_OK;
}

tg_status tg__structures_load(tg_volume **out, const tg__entry *entry, tg__request *request)
{
    (void)request;
    const GPtrArray *files = entry->catalogue->dicom_files;
    guint index = 0;
    while (((const tg__dicom_file *)files->pdata[index])->path != entry->path)
        index++;
    return tg__blame(load(out, files->pdata[index]), entry->path);
}
