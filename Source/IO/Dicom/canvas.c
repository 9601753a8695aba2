/* Finds the images that a Segmentation or an RT Structure Set was drawn on. Neither states their
 * grid: the one leaves out empty frames, and the other has only contours. */
#include "Geometry/annotations.h"
#include "IO/Dicom/dicom.h"
#include "IO/input.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    HEAD_BYTES = 1 << 15, /* a slice names its frame of reference within so many */
    MOST_DEPTH = 2,       /* of folders below the one that is searched */
    MOST_FILES = 20000    /* that are looked at: some twenty studies, in a fraction of a second */
};

typedef struct search {
    const tg__dicom_file *file;
    GPtrArray *found;
    size_t looked_at;
} search;

/* Far quicker than parsing every header in a cohort's folder. */
static bool mentions(const char *path, const char *uid)
{
    char head[HEAD_BYTES];
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = file < 0 ? 0 : read(file, head, sizeof head);
    close(file);
    return size > 0 && memmem(head, size, uid, strlen(uid));
}

static void look_in(search *job, const char *folder, int depth)
{
    const char *space = job->file->fields[TG__FRAME_OF_REFERENCE];
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name;
         entries && job->looked_at++ < MOST_FILES && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (*name == '.')
            continue;
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
            if (tg__looks_like_dicom(path) &&
                mentions(path, *space ? space : job->file->source_series))
                g_ptr_array_add(job->found, g_steal_pointer(&path));
        } else if (depth > 0) {
            look_in(job, path, depth - 1);
        }
    }
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* The series that it names; or, as UIDs are often replaced, the only one in its frame of reference.
 */
static const tg__entry *choose(const tg__catalogue *catalogue, const tg__dicom_file *file)
{
    const tg__entry *only = NULL;
    int count = 0;
    for (guint i = 0; i < catalogue->volumes->len; i++) {
        const tg__entry *entry = catalogue->volumes->pdata[i];
        const tg__dicom_frame *frame =
            entry->load == tg__dicom_load ? entry->members->pdata[0] : NULL;
        if (!frame || tg__is_segmentation(frame->file) || !tg__frame_is_placed(frame) ||
            strcmp(frame->file->fields[TG__MODALITY], "RTDOSE") == 0)
            continue;
        const char *const *fields = frame->file->fields;
        if (*file->source_series && strcmp(fields[TG__SERIES_UID], file->source_series) == 0)
            return entry;
        if (strcmp(fields[TG__FRAME_OF_REFERENCE], file->fields[TG__FRAME_OF_REFERENCE]) == 0 &&
            !count++)
            only = entry;
    }
    return count == 1 ? only : NULL;
}

bool tg__canvas_of_source(tg__canvas *out, const tg__dicom_file *file)
{
    if (!*file->fields[TG__FRAME_OF_REFERENCE] && !*file->source_series)
        return false;
    g_autofree char *folder = g_path_get_dirname(file->path);
    g_autofree char *parent = g_build_filename(folder, "..", NULL);
    for (int above = 0; above < 2; above++) {
        g_autoptr(tg__catalogue) catalogue = tg__catalogue_new(above ? parent : folder);
        search job = {file, catalogue->paths = g_ptr_array_new_with_free_func(g_free), 0};
        look_in(&job, catalogue->path, MOST_DEPTH);
        g_ptr_array_sort(job.found, compare_paths);
        /* A search that was cut off may have missed slices. */
        const tg__entry *source = job.found->len > 1 && job.looked_at <= MOST_FILES &&
                                          tg__catalogue_add_dicom(catalogue, NULL) == TG_OK
                                      ? choose(catalogue, file)
                                      : NULL;
        if (source)
            return tg__entry_note_inputs(source) == TG_OK &&
                   tg__dicom_grid(&out->grid, &out->heights_mm, source) == TG_OK;
    }
    return false;
}

void tg__canvas_clear(tg__canvas *canvas)
{
    g_clear_pointer(&canvas->heights_mm, g_array_unref);
}

bool tg__canvas_slices(int64_t range[2], const tg__canvas *canvas, double height, double reach)
{
    double step = canvas->grid.spacing_mm[2], count = (double)canvas->grid.size[2];
    double nearest = CLAMP(rint(height), 0, count - 1), below = nearest - 1, above = nearest + 1;
    if (canvas->heights_mm) {
        const double *heights = (const double *)canvas->heights_mm->data;
        guint best = 0, last = canvas->heights_mm->len - 1;
        while (best < last && heights[best] + heights[best + 1] < 2 * height * step)
            best++;
        nearest = heights[best] / step;
        below = best > 0 ? heights[best - 1] / step : nearest - 1;
        above = best < last ? heights[best + 1] / step : nearest + 1;
    }
    /* Midway goes to the lower slice, however the heights are rounded. */
    const double rounding = 1e-3;
    range[0] = (int64_t)CLAMP(floor((below + nearest) / 2 + rounding) + 1, 0, count);
    range[1] = (int64_t)CLAMP(floor((nearest + above) / 2 + rounding) + 1, 0, count);
    return fabs(height - nearest) <= reach;
}

void tg__name_segments(tg_volume *volume, const tg__dicom_file *file)
{
    size_t size;
    const char *end = (const char *)g_bytes_get_data(file->segments, &size) + size;
    for (const char *number = file->source_series + strlen(file->source_series) + 1;
         number < end;) {
        const char *name = number + strlen(number) + 1;
        if (atoll(number) > 0)
            tg__segment_add(tg__annotate(volume), atoll(number), name);
        number = name + strlen(name) + 1;
    }
}
