/* Folders of numbered TIFF, PNG or BMP slices, and the logs that Bruker SkyScan puts beside them.
 */
#include "IO/Volumes/catalogue.h"
#include "IO/input.h"
#include "IO/text.h"

/* The last run of digits in the file's name is its number. Returns its start, or NULL. */
static const char *find_number(const char *path, const char **end)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    const char *at = strrchr(name, '.');
    while (at && at > name && !g_ascii_isdigit(at[-1]))
        at--;
    *end = at;
    while (at && at > name && g_ascii_isdigit(at[-1]))
        at--;
    return at != *end ? at : NULL;
}

static double number_of(const char *path)
{
    const char *end, *first = find_number(path, &end);
    return first ? (double)g_ascii_strtoull(first, NULL, 10) : 0;
}

static char *name_before_number(const char *path)
{
    const char *end, *first = find_number(path, &end);
    g_autofree char *start = g_strndup(path, first ? (size_t)(first - path) : strlen(path));
    const char *slash = strrchr(start, '/');
    return g_strdup(slash ? slash + 1 : start);
}

/* The value of `key` in a section of a log, or empty text. */
static char *log_value(GBytes *log, const char *section, const char *key)
{
    bool within = false;
    for (tg__text text = tg__text_of(log), line; tg__text_line(&line, &text);) {
        g_autofree char *entry = g_strstrip(g_strndup(line.at, line.end - line.at));
        char *equals = strchr(entry, '=');
        if (*entry == '[')
            within = g_ascii_strcasecmp(entry, section) == 0;
        if (!within || !equals)
            continue;
        *equals = '\0';
        if (g_ascii_strcasecmp(g_strchomp(entry), key) == 0)
            return g_strchug(g_strdup(equals + 1));
    }
    return g_strdup("");
}

static double log_number(GBytes *log, const char *section, const char *key)
{
    g_autofree char *value = log_value(log, section, key);
    return g_ascii_strtod(g_strdelimit(value, ",", '.'), NULL);
}

static double reconstructed_size_um(GBytes *log)
{
    return log_number(log, "[Reconstruction]", "Pixel Size (um)");
}

/* The log named after the slices, or else the one that all the folder's logs agree with. */
static GBytes *find_log(const tg__catalogue *catalogue, const char *slice)
{
    g_autofree char *folder = g_path_get_dirname(slice), *prefix = name_before_number(slice);
    g_autofree char *own_name = g_strconcat(prefix, ".log", NULL);
    g_autoptr(GBytes) best = NULL;
    bool disputed = false;
    for (guint i = 0; catalogue->paths && i < catalogue->paths->len; i++) {
        const char *path = catalogue->paths->pdata[i];
        if (!tg__has_extension(path, ".log"))
            continue;
        g_autofree char *its_folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
        g_autoptr(GBytes) log = NULL;
        if (strcmp(its_folder, folder) != 0 || tg__file_map(&log, path) != TG_OK)
            continue;
        if (g_ascii_strcasecmp(name, own_name) == 0)
            return g_steal_pointer(&log);
        double size = reconstructed_size_um(log), so_far = best ? reconstructed_size_um(best) : 0;
        disputed = disputed || (size > 0 && so_far > 0 && size != so_far);
        if (so_far <= 0 &&
            (size > 0 || log_number(log, "[Acquisition]", "Image Pixel Size (um)"))) {
            g_clear_pointer(&best, g_bytes_unref);
            best = g_steal_pointer(&log);
        }
    }
    return disputed ? NULL : g_steal_pointer(&best);
}

/* Projections carry the acquisition's prefix; NRecon adds "_rec" to it for the slices. */
static const char *why_not_slices(const tg__catalogue *catalogue, const char *first)
{
    g_autofree char *prefix = name_before_number(first);
    g_autoptr(GBytes) log = find_log(catalogue, first);
    if (!log)
        return NULL;
    if (g_str_has_suffix(prefix, "_pp"))
        return "previews";
    g_autofree char *acquired = log_value(log, "[Acquisition]", "Filename Prefix");
    bool only_acquired = reconstructed_size_um(log) <= 0 &&
                         log_number(log, "[Acquisition]", "Image Pixel Size (um)") > 0;
    if (!strcasestr(prefix, "_rec") && (only_acquired || (*acquired && !strcmp(prefix, acquired))))
        return "X-ray projections, not slices; reconstruct them first";
    return NULL;
}

void tg__catalogue_add_stacks(tg__catalogue *catalogue)
{
    g_autoptr(GHashTable) by_pattern = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) stacks = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < catalogue->paths->len; i++) {
        const char *path = catalogue->paths->pdata[i], *end, *first = find_number(path, &end);
        tgw_image_format format;
        if (!tg__image_format(&format, path) || format < TGW_TIFF)
            continue;
        g_autofree char *pattern =
            first ? g_strdup_printf("%.*s\n%s", (int)(first - path), path, end) : g_strdup(path);
        GPtrArray *stack = g_hash_table_lookup(by_pattern, pattern);
        if (!stack) {
            g_ptr_array_add(stacks, stack = g_ptr_array_new());
            g_hash_table_insert(by_pattern, g_steal_pointer(&pattern), stack);
        }
        g_ptr_array_add(stack, (void *)path);
    }
    guint longest = 0;
    for (guint i = 0; i < stacks->len; i++)
        longest = MAX(longest, ((GPtrArray *)stacks->pdata[i])->len);
    for (guint i = 0; i < stacks->len; i++) {
        GPtrArray *stack = stacks->pdata[i];
        const char *first = stack->pdata[0];
        bool may_have_pages = longest == 1 && strcasestr(strrchr(first, '.'), "tif");
        if (stack->len == 1 && !may_have_pages)
            continue;
        tg__catalogue_add(
            catalogue,
            (tg__entry){.title = g_strdup_printf("%u %s file%s", stack->len, strrchr(first, '.'),
                                                 stack->len > 1 ? "s" : ""),
                        .path = first,
                        .reason = why_not_slices(catalogue, first),
                        .members = g_ptr_array_ref(stack),
                        .load = tg__stack_load});
    }
}

/* The numbers must rise in equal steps; a jump is a slice that was lost. */
static tg_status find_step(double *step, const char *const *paths, size_t count)
{
    *step = count > 1 ? INFINITY : 1;
    for (size_t i = 1; i < count; i++)
        *step = fmin(*step, number_of(paths[i]) - number_of(paths[i - 1]));
    for (size_t i = 1; i < count; i++) {
        g_autofree char *before = g_path_get_basename(paths[i - 1]);
        g_autofree char *after = g_path_get_basename(paths[i]);
        double jump = number_of(paths[i]) - number_of(paths[i - 1]);
        if (jump == 0)
            return tg__fail(TG_ERROR_INPUT, "%s and %s have the same number; remove one", before,
                            after);
        if (jump != *step && *step > 0)
            return tg__fail(TG_ERROR_INPUT, "a slice is missing between %s and %s; copy it again",
                            before, after);
    }
    return TG_OK;
}

static tg_status load_stack(tg_volume **out, const tg__entry *entry, tg__request *request)
{
    const char *const *paths = (const char *const *)entry->members->pdata;
    double step;
    TG_TRY(find_step(&step, paths, entry->members->len));
    bool is_given = request->options.spacing_mm[0] > 0;
    g_autoptr(GBytes) log = is_given ? NULL : find_log(entry->catalogue, entry->path);
    double logged_um = log ? reconstructed_size_um(log) : 0;
    tg_grid grid = tg_grid_make(1, 1, 1, logged_um / 1000);
    if (log)
        grid.spacing_mm[2] *=
            fmax(step, log_number(log, "[Reconstruction]", "Section to Section Step"));
    TG_TRY(tg__settle_spacing(&grid, request, "images hold no reliable voxel size"));
    TG_TRY(tg__images_read(out, paths, entry->members->len, &grid));
    if ((*out)->grid.size[2] == 1)
        return tg__fail(TG_ERROR_INPUT, "this is a single image; name the folder of slices");
    tg__voxels_make_finite(*out);
    if (!(logged_um > 0))
        return TG_OK;
    double width = log_number(log, "[Reconstruction]", "Result Image Width (pixels)");
    if (width > 0 && width != (double)(*out)->grid.size[0]) {
        g_autofree char *why = g_strdup_printf(
            "the log's %g um is for slices %.0f pixels wide, and these were cropped or resized",
            logged_um, width);
        (*out)->grid.spacing_mm[0] = 0;
        return tg__settle_spacing(&(*out)->grid, request, why);
    }
    tg__volume_note(*out, "the voxel size, %g um, is from the SkyScan log", logged_um);
    return TG_OK;
}

tg_status tg__stack_load(tg_volume **out, const tg__entry *entry, tg__request *request)
{
    g_autofree char *folder = g_path_get_dirname(entry->path);
    return tg__blame(load_stack(out, entry, request),
                     entry->members->len > 1 ? folder : entry->path);
}
