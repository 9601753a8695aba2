/* Sorts frames into volumes. One series UID may hold several, and UIDs may be empty. */
#include "IO/Dicom/dicom.h"
#include "IO/input.h"

enum {
    /* Fewer images than this with no positions are captures, where there is a real volume. */
    LEAST_UNPLACED = 8,
    RECENT_GROUPS = 256 /* more than the phases or orientations that one series interleaves */
};

static const double SAME_PLACE_MM = 1e-5; /* far finer than any slice, and coarser than rounding */
/* Direction cosines and pixel sizes are written to as few as four places. */
static const double SAME_COSINE = 1e-3, SAME_SPACING_SHARE = 1e-4;
/* Gaps within this factor of one another, or of the slices' thickness, count as equal. */
static const double SAME_GAP_FACTOR = 1.25;

void tg__frame_axes(tg__vec axes[3], const tg__dicom_frame *frame)
{
    tg__vec down = tg__load_doubles(frame->orientation + 3);
    axes[0] = tg__unit(tg__load_doubles(frame->orientation));
    axes[2] = tg__unit(tg__cross(axes[0], down));
    if (tg__length(axes[2]) < 0.5) {
        axes[0] = tg__vec_of(1, 0, 0);
        axes[2] = tg__vec_of(0, 0, 1);
    }
    axes[1] = tg__cross(axes[2], axes[0]);
}

/* Frames of one volume differ a little in their rounding, so all use the first one's normal. */
static double height_along(const tg__dicom_frame *frame, const tg__vec *normal)
{
    return tg__frame_is_placed(frame) ? tg__dot(tg__load_doubles(frame->position), *normal) : 0;
}

static int compare_heights(const void *a, const void *b, void *normal)
{
    double left = height_along(*(tg__dicom_frame *const *)a, normal);
    double right = height_along(*(tg__dicom_frame *const *)b, normal);
    return (left > right) - (left < right);
}

guint tg__first_repeat(const GPtrArray *frames)
{
    tg__vec axes[3];
    tg__frame_axes(axes, frames->pdata[0]);
    for (guint i = 1; i < frames->len; i++)
        if (height_along(frames->pdata[i], &axes[2]) -
                height_along(frames->pdata[i - 1], &axes[2]) <
            SAME_PLACE_MM)
            return i;
    return 0;
}

static const tg__dicom_file *first_file(const GPtrArray *frames)
{
    return ((const tg__dicom_frame *)frames->pdata[0])->file;
}

static size_t folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) : 0;
}

static bool in_one_folder(const char *a, const char *b)
{
    return folder_length(a) == folder_length(b) && strncmp(a, b, folder_length(a)) == 0;
}

static bool is_localizer(const tg__dicom_file *file)
{
    return strstr(file->fields[TG__IMAGE_TYPE], "LOCALIZER") != NULL;
}

/* A multi-frame file is a volume by itself, unless it is a part of a concatenation. */
static char *series_key(const tg__dicom_file *file)
{
    const char *const *fields = file->fields;
    bool stands_alone = file->frame_count > 1 || tg__is_segmentation(file);
    const char *own = *fields[TG__CONCATENATION] ? fields[TG__CONCATENATION]
                      : stands_alone             ? file->path
                                                 : "";
    return g_strdup_printf("%s|%s|%s|%s|%.*s|%d %d %d %d", fields[TG__SERIES_UID],
                           fields[TG__PATIENT_ID],
                           *fields[TG__SERIES_UID] ? "" : fields[TG__SERIES_NUMBER], own,
                           *fields[TG__SERIES_UID] ? 0 : (int)folder_length(file->path), file->path,
                           file->image.format.columns, file->image.format.rows, file->image.samples,
                           is_localizer(file));
}

static bool lie_alike(const tg__dicom_frame *a, const tg__dicom_frame *b, int unused G_GNUC_UNUSED)
{
    for (int i = 0; i < 6; i++)
        if (fabs(a->orientation[i] - b->orientation[i]) > SAME_COSINE)
            return false;
    for (int i = 0; i < 2; i++)
        if (fabs(a->pixel_spacing[i] - b->pixel_spacing[i]) >
            SAME_SPACING_SHARE * fabs(a->pixel_spacing[i]))
            return false;
    return tg__frame_is_placed(a) == tg__frame_is_placed(b);
}

/* Trait 0 is the folder, 1 the image type, and the rest are the phase tags. */
static bool share_trait(const tg__dicom_frame *a, const tg__dicom_frame *b, int trait)
{
    if (trait == 0)
        return in_one_folder(a->file->path, b->file->path);
    if (trait == 1)
        return strcmp(a->file->fields[TG__IMAGE_TYPE], b->file->fields[TG__IMAGE_TYPE]) == 0;
    return a->phases[trait - 2] == b->phases[trait - 2];
}

static GPtrArray *list_of_lists(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
}

/* Keeps the frames' order. Only recent groups are tried, so that the time stays linear. */
static GPtrArray *partition(const GPtrArray *frames, int trait,
                            bool (*alike)(const tg__dicom_frame *, const tg__dicom_frame *, int))
{
    GPtrArray *groups = list_of_lists();
    for (guint i = 0; i < frames->len; i++) {
        GPtrArray *group = NULL;
        for (guint back = 1; !group && back <= MIN(groups->len, RECENT_GROUPS); back++) {
            GPtrArray *other = groups->pdata[groups->len - back];
            group = alike(other->pdata[0], frames->pdata[i], trait) ? other : NULL;
        }
        if (!group)
            g_ptr_array_add(groups, group = g_ptr_array_new());
        g_ptr_array_add(group, frames->pdata[i]);
    }
    return groups;
}

typedef struct span {
    double low, high, narrowest, widest;
} span;

static span span_of(const GPtrArray *frames, const tg__vec *normal)
{
    double first = height_along(frames->pdata[0], normal);
    span own = {first, first, INFINITY, 0};
    for (guint i = 1; i < frames->len; i++) {
        double gap = height_along(frames->pdata[i], normal) - own.high;
        own = (span){first, own.high + gap, fmin(own.narrowest, gap), fmax(own.widest, gap)};
    }
    return own;
}

/* Whether groups whose slices lie between one another's are each a volume. They are not if they
 * make one even volume together, and each by itself would have gaps: scanners take the odd slices
 * and the even ones in two passes. */
static bool cover_one_place(const GPtrArray *groups, const GPtrArray *frames)
{
    tg__vec axes[3];
    tg__frame_axes(axes, frames->pdata[0]);
    span all = span_of(frames, &axes[2]), first = span_of(groups->pdata[0], &axes[2]);
    for (guint i = 0; i < groups->len; i++) {
        const GPtrArray *group = groups->pdata[i];
        span own = span_of(group, &axes[2]);
        double shared = fmin(own.high, first.high) - fmax(own.low, first.low);
        double thickness = ((const tg__dicom_frame *)group->pdata[0])->thickness;
        bool has_gaps = own.narrowest > SAME_GAP_FACTOR * thickness;
        bool shares_evenly = own.narrowest < SAME_GAP_FACTOR * groups->len * all.narrowest;
        if (group->len < 3 || 2 * shared < fmin(own.high - own.low, first.high - first.low) ||
            (has_gaps && shares_evenly))
            return false;
    }
    return true;
}

/* Phases or copies: repeated or interleaved positions that one tag, or the folder, parts into whole
 * volumes. */
static void add_phases(GPtrArray *volumes, GPtrArray *frames)
{
    const tg__dicom_frame *first = frames->pdata[0];
    bool repeats = tg__first_repeat(frames);
    for (int trait = 0; !tg__is_segmentation(first->file) && trait < 2 + TG__PHASE_TAGS; trait++) {
        g_autoptr(GPtrArray) phases = partition(frames, trait, share_trait);
        bool whole = phases->len > 1 && (repeats || cover_one_place(phases, frames));
        for (guint i = 0; whole && i < phases->len; i++) {
            const GPtrArray *phase = phases->pdata[i];
            whole =
                phase->len > 1 && (tg__frame_is_placed(first) ? !tg__first_repeat(phase) : !trait);
        }
        for (guint i = 0; whole && i < phases->len; i++)
            g_ptr_array_add(volumes, g_ptr_array_ref(phases->pdata[i]));
        if (whole)
            return;
    }
    g_ptr_array_add(volumes, g_ptr_array_ref(frames));
}

static GPtrArray *group_frames(const GPtrArray *files)
{
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) all_series = list_of_lists();
    for (guint i = 0; i < files->len; i++) {
        tg__dicom_file *file = files->pdata[i];
        if (file->frame_count == 0)
            continue;
        g_autofree char *key = series_key(file);
        GPtrArray *series = g_hash_table_lookup(by_key, key);
        if (!series) {
            g_ptr_array_add(all_series, series = g_ptr_array_new());
            g_hash_table_insert(by_key, g_steal_pointer(&key), series);
        }
        for (size_t frame = 0; frame < file->frame_count; frame++)
            g_ptr_array_add(series, &file->frames[frame]);
    }
    GPtrArray *groups = list_of_lists();
    for (guint i = 0; i < all_series->len; i++) {
        g_autoptr(GPtrArray) parts = partition(all_series->pdata[i], 0, lie_alike);
        for (guint part = 0; part < parts->len; part++) {
            GPtrArray *frames = parts->pdata[part];
            tg__vec axes[3];
            tg__frame_axes(axes, frames->pdata[0]);
            g_ptr_array_sort_with_data(frames, compare_heights, &axes[2]);
            add_phases(groups, frames);
        }
    }
    return groups;
}

static const char *why_no_volume(const GPtrArray *frames, bool beside_a_volume)
{
    const tg__dicom_frame *first = frames->pdata[0];
    const tg__dicom_file *file = first->file;
    if (is_localizer(file))
        return "a localizer";
    if (file->image.samples != 1 ||
        (g_str_has_prefix(file->fields[TG__PHOTOMETRIC], "PALETTE") && !tg__is_segmentation(file)))
        return "a capture in colour";
    if (frames->len == 1 && !tg__is_segmentation(file))
        return "no stack of parallel slices";
    if (beside_a_volume && !tg__frame_is_placed(first) &&
        (frames->len < LEAST_UNPLACED || !(first->pixel_spacing[0] > 0)))
        return "captures with no volume geometry";
    return NULL;
}

/* Only what cannot be a name goes into a title. */
static char *title_of(const GPtrArray *frames)
{
    const tg__dicom_file *file = first_file(frames);
    g_autofree char *modality = g_strndup(file->fields[TG__MODALITY], 8);
    g_strcanon(modality, G_CSET_A_2_Z G_CSET_DIGITS, '?');
    return g_strdup_printf("%s series number %lld, %d x %d x %u", *modality ? modality : "DICOM",
                           atoll(file->fields[TG__SERIES_NUMBER]), file->image.format.columns,
                           file->image.format.rows, frames->len);
}

static bool holds_file(const GPtrArray *frames, const char *path)
{
    for (guint i = 0; i < frames->len; i++)
        if (strcmp(((const tg__dicom_frame *)frames->pdata[i])->file->path, path) == 0)
            return true;
    return false;
}

/* Images that are left out of one series for one reason are listed together. */
static bool join_left_out(const tg__catalogue *catalogue, GPtrArray *frames, const char *reason)
{
    guint count = catalogue->left_out->len;
    tg__entry *last = count ? catalogue->left_out->pdata[count - 1] : NULL;
    if (!last || last->reason != reason ||
        strcmp(first_file(last->members)->fields[TG__SERIES_UID],
               first_file(frames)->fields[TG__SERIES_UID]) != 0)
        return false;
    g_ptr_array_extend(last->members, frames, NULL, NULL);
    g_free(last->title);
    last->title = title_of(last->members);
    return true;
}

tg_status tg__catalogue_add_dicom(tg__catalogue *catalogue, const char *only_with)
{
    TG_TRY(tg__dicom_scan(&catalogue->dicom_files, catalogue->paths));
    g_autoptr(GPtrArray) groups = group_frames(catalogue->dicom_files);
    bool has_volume = false;
    for (guint i = 0; i < groups->len; i++) {
        const GPtrArray *frames = groups->pdata[i];
        has_volume |= tg__frame_is_placed(frames->pdata[0]) && !why_no_volume(frames, false);
    }
    for (guint i = 0; i < groups->len; i++) {
        GPtrArray *frames = groups->pdata[i];
        const tg__dicom_file *file = first_file(frames);
        const char *reason = why_no_volume(frames, has_volume);
        if ((only_with && !holds_file(frames, only_with)) ||
            join_left_out(catalogue, frames, reason))
            continue;
        tg__catalogue_add(catalogue, (tg__entry){.title = title_of(frames),
                                                 .description = g_utf8_make_valid(
                                                     file->fields[TG__SERIES_DESCRIPTION], -1),
                                                 .path = file->path,
                                                 .reason = reason,
                                                 .members = g_ptr_array_ref(frames),
                                                 .load = tg__dicom_load});
    }
    return TG_OK;
}

/* Whether two paths differ only in their numbers. */
static bool named_alike(const char *a, const char *b)
{
    while (*a && *b) {
        size_t in_a = strspn(a, G_CSET_DIGITS), in_b = strspn(b, G_CSET_DIGITS);
        if (!(in_a && in_b) && *a != *b)
            return false;
        a += MAX(in_a, 1);
        b += MAX(in_b, 1);
    }
    return *a == *b;
}

/* A copy that failed early leaves no series UID, and may leave no sign of DICOM at all. */
static bool is_lost_slice(const tg__dicom_file *file, const tg__dicom_file *slice)
{
    if (file->frame_count > 0 || slice->frame_count > 1)
        return false;
    const char *series = file->fields[TG__SERIES_UID], *class = file->fields[TG__SOP_CLASS];
    bool same_class = g_str_has_prefix(slice->fields[TG__SOP_CLASS], class);
    if (*series && same_class && strcmp(series, slice->fields[TG__SERIES_UID]) == 0)
        return true;
    if (!in_one_folder(file->path, slice->path))
        return false;
    if (file->text)
        return same_class && g_str_has_prefix(slice->fields[TG__SERIES_UID], series);
    return named_alike(file->path, slice->path) ||
           (file->fault && tg__looks_like_dicom(file->path) &&
            !strcasestr(file->path + folder_length(file->path), "DIR"));
}

tg_status tg__dicom_check_whole(const tg__catalogue *catalogue, const tg__entry *series)
{
    const tg__dicom_frame *slice = series ? series->members->pdata[0] : NULL;
    for (guint i = 0; catalogue->dicom_files && i < catalogue->dicom_files->len; i++) {
        const tg__dicom_file *file = catalogue->dicom_files->pdata[i];
        if (slice ? is_lost_slice(file, slice->file) : file->fault != NULL)
            return tg__fail(TG_ERROR_INPUT, "%s: %s", file->path,
                            file->fault ? file->fault
                                        : "this slice is cut short or damaged; copy it again");
        if (file->fault)
            tg__notice("left out %s: %s", file->path, file->fault);
    }
    return TG_OK;
}
