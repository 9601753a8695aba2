/* Folders of numbered TIFF, PNG or BMP slices, and TIFF files of many pages. */
#include "Geometry/annotations.h"
#include "IO/Volumes/catalogue.h"
#include "IO/Volumes/stack_log.h"
#include "IO/input.h"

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

static tg__stack_log log_of(const tg__catalogue *catalogue, const GPtrArray *files)
{
    g_autofree char *prefix = name_before_number(files->pdata[0]);
    return tg__stack_log_find(catalogue->paths, files->pdata[0], prefix, files->len);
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
                        .reason = log_of(catalogue, stack).why_not_slices,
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

/* The log's voxel size holds for slices of the log's width, and for every `step`th of them. */
static tg_status settle_spacing(tg_grid *grid, const tg__stack_log *log, double step,
                                tg__request *request)
{
    bool is_logged_size = (!log->size[0] || log->size[0] == (double)grid->size[0]) &&
                          (!log->size[1] || log->size[1] == (double)grid->size[1]);
    if (log->name && is_logged_size) {
        memcpy(grid->spacing_mm, log->spacing_mm, sizeof grid->spacing_mm);
        grid->spacing_mm[2] *= fmax(step / fmax(log->number_step, 1), 1);
    } else if (step > 1) {
        grid->spacing_mm[2] = 0;
    }
    g_autofree char *why =
        log->name
            ? g_strdup_printf("the %g um in %s is for slices %.0f pixels wide, and these were "
                              "cropped or resized",
                              1000 * log->spacing_mm[0], log->name, log->size[0])
        : grid->spacing_mm[0] > 0 ? g_strdup("the images state no distance between slices")
                                  : g_strdup("images hold no reliable voxel size");
    return tg__settle_spacing(grid, request, why);
}

static void apply_log(tg_volume *volume, const tg__stack_log *log, double step)
{
    tg_grid *grid = &volume->grid;
    if (grid->spacing_mm[0] == log->spacing_mm[0])
        tg__volume_note(volume, "the voxel size, %g um, is from %s", 1000 * log->spacing_mm[0],
                        log->name);
    double counted = floor(log->size[2] / fmax(step / fmax(log->number_step, 1), 1));
    if ((double)grid->size[2] < counted)
        tg__volume_note(volume, "slices are missing from an end: %s counts %.0f, and there are %d",
                        log->name, log->size[2], (int)grid->size[2]);
    if (log->is_seen_from_above) {
        grid->direction[1][1] = -1;
        grid->origin_mm[1] = (double)(grid->size[1] - 1) * grid->spacing_mm[1];
    }
}

static tg_status load_stack(tg_volume **out, const tg__entry *entry, tg__request *request)
{
    const char *const *paths = (const char *const *)entry->members->pdata;
    g_autofree char *name = g_path_get_basename(*paths);
    double step;
    tg__image_facts first;
    TG_TRY(find_step(&step, paths, entry->members->len));
    tg_status status = tg__image_header(&first, *paths);
    TG_TRY(entry->members->len > 1 ? tg__blame(status, name) : status);
    if (first.image.grid.size[2] == 1 && entry->members->len == 1)
        return tg__fail(TG_ERROR_INPUT, "this is a single image; name the folder of slices");
    tg__stack_log log = log_of(entry->catalogue, entry->members);
    TG_TRY(settle_spacing(&first.image.grid, &log, step, request));
    TG_TRY(tg__images_read(out, paths, entry->members->len, &first, request));
    if (log.name)
        apply_log(*out, &log, step);
    tg__annotate(*out)->lacks_handedness = true;
    return TG_OK;
}

tg_status tg__stack_load(tg_volume **out, const tg__entry *entry, tg__request *request)
{
    g_autofree char *folder = g_path_get_dirname(entry->path);
    return tg__blame(load_stack(out, entry, request),
                     entry->members->len > 1 ? folder : entry->path);
}
