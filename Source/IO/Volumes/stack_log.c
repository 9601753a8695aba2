#include "IO/Volumes/stack_log.h"

#include "IO/Volumes/ini.h"
#include "IO/input.h"

static const char PROJECTIONS[] = "X-ray projections, not slices; reconstruct them first";

static bool lies_in(const char *path, const char *folder, const char *extension)
{
    if (!tg__has_extension(path, extension))
        return false;
    g_autofree char *own = g_path_get_dirname(path);
    return strcmp(own, folder) == 0;
}

static double reconstructed_um(GBytes *log)
{
    return tg__ini_number(log, "[Reconstruction]", "Pixel Size (um)");
}

static double acquired_um(GBytes *log)
{
    return tg__ini_number(log, "[Acquisition]", "Image Pixel Size (um)");
}

/* The log named after the slices, or else the one that all the folder's logs agree with. */
static GBytes *find_skyscan_log(const GPtrArray *paths, const char *folder, const char *prefix)
{
    g_autofree char *own_name = g_strconcat(prefix, ".log", NULL);
    g_autoptr(GBytes) best = NULL;
    bool disputed = false;
    for (guint i = 0; i < paths->len; i++) {
        g_autoptr(GBytes) log = NULL;
        if (!lies_in(paths->pdata[i], folder, ".log") ||
            tg__file_map(&log, paths->pdata[i]) != TG_OK)
            continue;
        g_autofree char *name = g_path_get_basename(paths->pdata[i]);
        if (g_ascii_strcasecmp(name, own_name) == 0)
            return g_steal_pointer(&log);
        double size = reconstructed_um(log), so_far = best ? reconstructed_um(best) : 0;
        disputed = disputed || (size > 0 && so_far > 0 && size != so_far);
        if (so_far <= 0 && (size > 0 || acquired_um(log) > 0)) {
            g_clear_pointer(&best, g_bytes_unref);
            best = g_steal_pointer(&log);
        }
    }
    return disputed ? NULL : g_steal_pointer(&best);
}

/* Projections carry the acquisition's prefix; NRecon adds "_rec" to it for the slices. */
static tg__stack_log read_skyscan_log(GBytes *log, const char *prefix)
{
    static const char SECTION[] = "[Reconstruction]";
    double mm = fmax(reconstructed_um(log), 0) / 1000;
    double step = fmax(tg__ini_number(log, SECTION, "Section to Section Step"), 1);
    tg__stack_log found = {mm > 0 ? "the SkyScan log" : NULL,
                           {mm, mm, mm * step},
                           {tg__ini_number(log, SECTION, "Result Image Width (pixels)"),
                            tg__ini_number(log, SECTION, "Result Image Height (pixels)"),
                            tg__ini_number(log, SECTION, "Sections Count")},
                           step,
                           .is_seen_from_above = mm > 0};
    g_autofree char *acquired = tg__ini_text(log, "[Acquisition]", "Filename Prefix");
    if (g_str_has_suffix(prefix, "_pp"))
        found.why_not_slices = "previews";
    else if (!strcasestr(prefix, "_rec") &&
             ((mm == 0 && acquired_um(log) > 0) || (*acquired && strcmp(prefix, acquired) == 0)))
        found.why_not_slices = PROJECTIONS;
    return found;
}

static tg__stack_log read_xtekct(const char *path, bool is_beside, size_t count)
{
    static const char SECTION[] = "[XTekCT]";
    g_autoptr(GBytes) ini = NULL;
    tg__stack_log found = {0};
    if (tg__file_map(&ini, path) != TG_OK)
        return found;
    g_autofree char *unit = tg__ini_text(ini, SECTION, "Units");
    for (int axis = 0; axis < 3; axis++) {
        g_autofree char *size = g_strdup_printf("Voxels%c", 'X' + axis);
        g_autofree char *spacing = g_strdup_printf("VoxelSize%c", 'X' + axis);
        found.size[axis] = tg__ini_number(ini, SECTION, size);
        found.spacing_mm[axis] = tg__ini_number(ini, SECTION, spacing) * tg__unit_mm(unit);
    }
    found.name = found.spacing_mm[0] > 0 ? "the .xtekct file" : NULL;
    /* The last projection may repeat the first. */
    double extra = (double)count - tg__ini_number(ini, SECTION, "Projections");
    if (is_beside && (extra == 0 || extra == 1) && (double)count != found.size[2])
        found.why_not_slices = PROJECTIONS;
    return found;
}

/* Each reconstruction has its own, so several must agree. */
static tg__stack_log find_xtekct(const GPtrArray *paths, const char *folder, bool is_beside,
                                 size_t count)
{
    tg__stack_log found = {0};
    for (guint i = 0; paths && i < paths->len; i++) {
        if (!lies_in(paths->pdata[i], folder, ".xtekct"))
            continue;
        tg__stack_log own = read_xtekct(paths->pdata[i], is_beside, count);
        if (found.name && own.spacing_mm[0] != found.spacing_mm[0])
            return (tg__stack_log){.why_not_slices = own.why_not_slices};
        found = own;
    }
    return found;
}

tg__stack_log tg__stack_log_find(const GPtrArray *paths, const char *first, const char *prefix,
                                 size_t count)
{
    g_autofree char *folder = g_path_get_dirname(first);
    g_autoptr(GPtrArray) beside = NULL, above = NULL;
    g_autoptr(GBytes) log = paths ? find_skyscan_log(paths, folder, prefix) : NULL;
    tg__stack_log found = log ? read_skyscan_log(log, prefix) : (tg__stack_log){0};
    if (found.name || found.why_not_slices)
        return found;
    g_autofree char *waygate = g_strconcat(folder, "/", prefix, ".pca", NULL);
    if (g_file_test(waygate, G_FILE_TEST_IS_REGULAR))
        return (tg__stack_log){.why_not_slices = PROJECTIONS};
    if (!paths && tg__folder_list(&beside, folder, false) == TG_OK)
        paths = beside;
    found = find_xtekct(paths, folder, true, count);
    /* Nikon's programs put a reconstruction in a folder below the scan's. */
    g_autofree char *parent = g_build_filename(folder, "..", NULL);
    if (found.name || found.why_not_slices || count < 2 ||
        tg__folder_list(&above, parent, false) != TG_OK)
        return found;
    found = find_xtekct(above, parent, false, count);
    return found.size[2] == (double)count ? found : (tg__stack_log){0};
}
