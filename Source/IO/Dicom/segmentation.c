/* A DICOM Segmentation, binary, fractional or a label map, as a volume of segment numbers. It lies
 * on its source's grid if that is found, and else on the smallest grid that holds its frames. */
#include "Geometry/annotations.h"
#include "IO/Dicom/dicom.h"

/* Frames closer than this lie in one slice; positions are written to at least two places. */
static const double SAME_SLICE_MM = 0.011;
/* In voxels: how far off a lattice rounded positions and spacings may lead. */
static const double ON_LATTICE = 0.1;

typedef struct painting {
    tg__canvas canvas;
    tg_transform to_index;
    tg_volume *volume;
    int least;   /* the lowest stored value that is inside */
    int highest; /* that was seen */
    GMutex lock;
} painting;

/* Where a frame's first pixel is. Without positions, frames follow one another. */
static tg__vec index_of(const tg_transform *to_index, const tg__dicom_frame *frame)
{
    return tg__frame_is_placed(frame) ? tg__apply(to_index, tg__load_doubles(frame->position))
                                      : tg__vec_of(0, 0, (double)frame->index);
}

static bool frames_lie_on(const tg__canvas *canvas, const GPtrArray *frames, const tg_grid *own)
{
    tg_transform to_index = tg__mm_to_index(&canvas->grid);
    tg_transform relative = tg__then(tg__index_to_mm(own), to_index);
    for (int i = 0; i < 6; i++)
        if (fabs(relative.m[i / 2][i % 2] - (i / 2 == i % 2)) * (double)own->size[i % 2] >
            ON_LATTICE)
            return false;
    for (guint i = 0; i < frames->len; i++) {
        tg__vec at = index_of(&to_index, frames->pdata[i]);
        int64_t slices[2];
        if (!tg__frame_is_placed(frames->pdata[i]) ||
            !tg__canvas_slices(slices, canvas, at.z, ON_LATTICE))
            return false;
        for (int axis = 0; axis < 2; axis++)
            if (rint(at.at[axis]) < 0 ||
                rint(at.at[axis]) + (double)own->size[axis] > (double)canvas->grid.size[axis])
                return false;
    }
    return true;
}

static bool divides(double step, const GArray *gaps)
{
    for (guint i = 0; step > 0 && i < gaps->len; i++) {
        double steps = g_array_index(gaps, double, i) / step;
        if (steps < 1 - ON_LATTICE || fabs(steps - rint(steps)) > ON_LATTICE)
            return false;
    }
    return step > 0;
}

/* The narrowest gap between frames, unless a tag gives a step that all gaps are multiples of. Tags
 * may be stale, so a gap that recurs overrules one, though not both. */
static double choose_step(const GArray *gaps, const tg__dicom_frame *first)
{
    double stated = fabs(first->slice_step), narrowest = INFINITY;
    for (guint i = 0; i < gaps->len; i++)
        narrowest = fmin(narrowest, g_array_index(gaps, double, i));
    int recurrences = -1;
    for (guint i = 0; i < gaps->len; i++)
        recurrences += g_array_index(gaps, double, i) < narrowest * (1 + ON_LATTICE);
    bool tags_agree = !(first->thickness > stated * (1 + ON_LATTICE));
    bool positions_decide = recurrences > 0 && divides(narrowest, gaps);
    if (divides(stated, gaps) && (tags_agree || !positions_decide))
        return stated;
    if (divides(first->thickness, gaps) && !positions_decide)
        return first->thickness;
    const int most_parts = 4; /* finer steps would fit any gaps */
    for (int parts = 1; gaps->len && parts <= most_parts; parts++)
        if (divides(narrowest / parts, gaps))
            return narrowest / parts;
    return gaps->len ? narrowest : 0;
}

/* `frames` are in order of height. */
static tg_status grid_of_frames(tg_grid *grid, const GPtrArray *frames, tg__request *request)
{
    const tg__dicom_frame *first = frames->pdata[0];
    tg__vec axes[3];
    tg__frame_axes(axes, first);
    g_autoptr(GArray) gaps = g_array_new(false, false, sizeof(double));
    double extent = 0, steps = 0;
    for (guint i = 1; tg__frame_is_placed(first) && i < frames->len; i++) {
        const double *position = ((const tg__dicom_frame *)frames->pdata[i])->position;
        double gap = tg__dot(tg__sub(tg__load_doubles(position), tg__load_doubles(first->position)),
                             axes[2]) -
                     extent;
        if (gap > fmin(SAME_SLICE_MM, first->pixel_spacing[0] * ON_LATTICE)) {
            g_array_append_val(gaps, gap);
            extent += gap;
        }
    }
    double step = choose_step(gaps, first);
    for (guint i = 0; i < gaps->len; i++)
        steps += rint(g_array_index(gaps, double, i) / step);
    *grid =
        (tg_grid){{first->file->image.format.columns, first->file->image.format.rows, 1},
                  {first->pixel_spacing[1], first->pixel_spacing[0], steps ? extent / steps : step},
                  .origin_mm = {0}};
    for (int i = 0; i < 9; i++) {
        grid->origin_mm[i % 3] = tg__frame_is_placed(first) ? first->position[i % 3] : 0;
        grid->direction[i % 3][i / 3] = axes[i / 3].at[i % 3];
    }
    tg_grid settled = *grid;
    TG_TRY(tg__settle_spacing(&settled, request, "the frames state no voxel size"));
    for (int axis = 0; axis < 3; axis++)
        if (!(grid->spacing_mm[axis] > 0))
            grid->spacing_mm[axis] = settled.spacing_mm[axis];
    return TG_OK;
}

static tg_status cover_frames(tg_grid *grid, const GPtrArray *frames)
{
    const double farthest_voxels = 1e6;
    tg_transform to_index = tg__mm_to_index(grid);
    tg__box box = tg__grid_box(grid);
    for (guint i = 0; i < frames->len; i++) {
        tg__vec at = index_of(&to_index, frames->pdata[i]);
        if (!(tg__length(at) < farthest_voxels))
            return tg__fail(TG_ERROR_INPUT, "a frame's position is astray; export it again");
        for (int axis = 0; axis < 3; axis++) {
            box.low[axis] = MIN(box.low[axis], llrint(at.at[axis]));
            box.high[axis] = MAX(box.high[axis], llrint(at.at[axis]) + grid->size[axis]);
        }
    }
    *grid = tg__grid_cropped(grid, &box);
    return TG_OK;
}

static bool is_label_map(const tg__dicom_file *file)
{
    return strcmp(file->fields[TG__SEGMENTATION_TYPE], "LABELMAP") == 0;
}

static void paint_frame(const tg__dicom_frame *frame, size_t index G_GNUC_UNUSED, void *stored,
                        void *payload)
{
    painting *job = payload;
    const tg__dicom_image *image = &frame->file->image;
    const int64_t *size = job->canvas.grid.size;
    int width = image->format.columns, bytes = MAX(image->format.bits_allocated / 8, 1);
    tg__vec at = index_of(&job->to_index, frame);
    int64_t slices[2], left = llrint(at.x), top = llrint(at.y);
    tg__canvas_slices(slices, &job->canvas, at.z, INFINITY);
    bool is_map = is_label_map(frame->file);
    tg__annotations *annotations = tg__annotate(job->volume);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&job->lock);
    for (int64_t y = MAX(-top, 0); y < MIN(image->format.rows, size[1] - top); y++) {
        const uint8_t *row = (const uint8_t *)stored + y * width * bytes;
        int from = 0, label = 0;
        for (int x = tg__all_zero(row, (size_t)width * bytes) ? width : 0; x <= width; x++) {
            int value = x == width ? 0 : bytes == 1 ? row[x] : ((const uint16_t *)row)[x];
            int next = is_map                ? (value == image->padding[0] ? 0 : value)
                       : value >= job->least ? (int)frame->segment
                                             : 0;
            job->highest = MAX(job->highest, value);
            if (next == label)
                continue;
            for (int64_t k = slices[0]; label && k < slices[1]; k++)
                tg__segment_paint(job->volume, annotations,
                                  (tg__voxel_run){top + y + k * size[1], left + from, left + x},
                                  label);
            from = x;
            label = next;
        }
    }
}

static tg_status load(tg_volume **out, const GPtrArray *frames, tg__request *request)
{
    const tg__dicom_file *file = ((const tg__dicom_frame *)frames->pdata[0])->file;
    g_auto(tg__canvas) source = {0};
    painting job = {0};
    bool is_wide = file->image.format.bits_allocated > 8;
    for (guint i = 0; i < frames->len; i++)
        is_wide |= ((const tg__dicom_frame *)frames->pdata[i])->segment > UINT8_MAX;
    if (file->image.format.bits_allocated > 16)
        return tg__fail(TG_ERROR_INPUT, "a Segmentation has 1, 8 or 16 bits; export it again");
    TG_TRY(grid_of_frames(&job.canvas.grid, frames, request));
    if (tg__canvas_of_source(&source, file) && frames_lie_on(&source, frames, &job.canvas.grid))
        job.canvas = source;
    else
        TG_TRY(cover_frames(&job.canvas.grid, frames));
    TG_TRY(tg__check_grid(&job.canvas.grid, 1 + is_wide));
    TG_TRY(tg_volume_new(out, &job.canvas.grid, is_wide ? TG_UINT16 : TG_UINT8));
    tg__annotate(*out)->is_cropped = !job.canvas.heights_mm;
    job.volume = *out;
    job.to_index = tg__mm_to_index(&job.canvas.grid);
    bool is_fractional = strcmp(file->fields[TG__SEGMENTATION_TYPE], "FRACTIONAL") == 0;
    job.least = is_fractional ? (int)ceil(fmax(file->image.most_fraction, 1) / 2) : 1;
    tg__name_segments(*out, file);
    TG_TRY(tg__dicom_frames(frames, paint_frame, &job));
    if (job.highest == 1 && job.least > 1) {
        job.least = 1;
        tg__volume_note(*out, "its fractions are all 0 or 1, so its stated maximum was ignored");
        TG_TRY(tg__dicom_frames(frames, paint_frame, &job));
    }
    tg__segments_note_overlap(*out);
    (*out)->identifiers = tg__dicom_identifiers(file);
    return TG_OK;
}

tg_status tg__segmentation_load(tg_volume **out, const tg__entry *entry, tg__request *request)
{
    return tg__blame(load(out, entry->members, request), entry->path);
}
