#include "IO/cases.h"

#include "IO/input.h"

char *tg__case_name(const char *path)
{
    char *name = g_path_get_basename(path);
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return name;
    int extensions = 1 + (tg__has_extension(name, ".gz") || tg__has_extension(name, ".seg.nrrd") ||
                          tg__has_extension(name, ".mrk.json"));
    for (char *dot; extensions-- && (dot = strrchr(name, '.')) && dot > name;)
        *dot = 0;
    return name;
}

static bool is_of_kind(const char *path, tg__case_kind kind)
{
    static const char *const extensions[][15] = {
        [TG__OBJECT_FILES] = {".nii", ".nii.gz", ".nrrd", ".nhdr", ".mha", ".mhd", ".hdr", ".tif",
                              ".tiff", ".dcm", ".hdr.gz", ".vgi", ".pcr", ".isq"},
        [TG__POINT_FILES] = {".json", ".fcsv", ".csv"}};
    for (const char *const *each = extensions[kind]; *each; each++)
        if (tg__has_extension(path, *each))
            return true;
    return kind == TG__OBJECT_FILES && tg_path_is_mesh(path);
}

tg_status tg__cases_list(GHashTable **out, GPtrArray **names, const char *folder,
                         tg__case_kind kind)
{
    *out = NULL;
    g_autoptr(GPtrArray) paths = NULL, order = g_ptr_array_new();
    g_autoptr(GHashTable) cases = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    TG_TRY(tg__blame(tg__folder_list(&paths, folder, false), folder));
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        if (!is_of_kind(path, kind))
            continue;
        g_autofree char *name = tg__case_name(path);
        const char *other = g_hash_table_lookup(cases, name);
        if (other)
            return tg__fail(TG_ERROR_INPUT, "%s and %s are both '%s'; keep one of them", other,
                            path, name);
        g_ptr_array_add(order, name);
        g_hash_table_insert(cases, g_steal_pointer(&name), g_strdup(path));
    }
    if (names)
        *names = g_steal_pointer(&order);
    *out = g_steal_pointer(&cases);
    return TG_OK;
}
