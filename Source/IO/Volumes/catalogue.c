#include "IO/Volumes/catalogue.h"

#include "Core/options.h"
#include "Geometry/annotations.h"
#include "IO/Dicom/dicom.h"
#include "IO/Volumes/layout.h"
#include "IO/guard.h"
#include "IO/input.h"

enum {
    MOST_LISTED = 30
};

/* A picometre and a kilometre: beyond them a size is a placeholder or damage. */
static const double LEAST_SPACING_MM = 1e-9, MOST_SPACING_MM = 1e6;

static void entry_free(void *pointer)
{
    tg__entry *entry = pointer;
    g_free(entry->title);
    g_free(entry->description);
    g_ptr_array_unref(entry->members);
    g_free(entry);
}

void tg__catalogue_add(tg__catalogue *catalogue, tg__entry entry)
{
    entry.catalogue = catalogue;
    g_ptr_array_add(entry.reason ? catalogue->left_out : catalogue->volumes,
                    g_memdup2(&entry, sizeof entry));
}

void tg__catalogue_free(tg__catalogue *catalogue)
{
    if (!catalogue)
        return;
    g_ptr_array_unref(catalogue->volumes);
    g_ptr_array_unref(catalogue->left_out);
    g_clear_pointer(&catalogue->dicom_files, g_ptr_array_unref);
    g_clear_pointer(&catalogue->paths, g_ptr_array_unref);
    g_free(catalogue->path);
    g_free(catalogue);
}

bool tg__image_format(tgw_image_format *out, const char *path)
{
    static const struct {
        const char *extension;
        tgw_image_format format;
    } FORMATS[] = {{".nrrd", TGW_NRRD},    {".nhdr", TGW_NRRD}, {".nii", TGW_NIFTI},
                   {".nii.gz", TGW_NIFTI}, {".mha", TGW_META},  {".mhd", TGW_META},
                   {".tif", TGW_TIFF},     {".tiff", TGW_TIFF}, {".png", TGW_PNG},
                   {".bmp", TGW_BMP}};
    for (size_t i = 0; i < G_N_ELEMENTS(FORMATS); i++) {
        *out = FORMATS[i].format;
        if (tg__has_extension(path, FORMATS[i].extension))
            return true;
    }
    return false;
}

static tg_status load_file(tg_volume **out, const tg__entry *entry, tg__request *request)
{
    return tg__blame(tg__volume_file_read(out, entry->path, request), entry->path);
}

static void add_file(tg__catalogue *catalogue, const char *path, const char *kind, tg__loader load)
{
    tg__entry entry = {
        .title = g_strdup(kind), .path = path, .members = g_ptr_array_new(), .load = load};
    g_ptr_array_add(entry.members, (void *)path);
    tg__catalogue_add(catalogue, entry);
}

static void add_structure_sets(tg__catalogue *catalogue)
{
    for (guint i = 0; i < catalogue->dicom_files->len; i++) {
        const tg__dicom_file *file = catalogue->dicom_files->pdata[i];
        if (tg__is_structure_set(file) && !file->fault)
            add_file(catalogue, file->path, "RT Structure Set", tg__structures_load);
    }
}

/* Waygate's programs may describe one data file twice. */
static bool is_second_header(const char *path)
{
    if (!tg__has_extension(path, ".vgi"))
        return false;
    g_autofree char *other = g_strdup_printf("%.*s.pcr", (int)(strrchr(path, '.') - path), path);
    return g_file_test(other, G_FILE_TEST_IS_REGULAR);
}

/* Other volumes count only where there is no DICOM one; they are mostly made from it. */
static tg_status open_folder(tg__catalogue *catalogue, const char *folder)
{
    TG_TRY(tg__folder_list(&catalogue->paths, folder, true));
    TG_TRY(tg__catalogue_add_dicom(catalogue, NULL));
    if (catalogue->volumes->len > 0)
        return TG_OK;
    tg__catalogue_add_stacks(catalogue);
    if (catalogue->volumes->len > 0)
        return TG_OK;
    for (guint i = 0; i < catalogue->paths->len; i++) {
        bool is_data;
        const char *path = catalogue->paths->pdata[i], *kind = tg__volume_file_kind(path, &is_data);
        if (kind && !is_data && !is_second_header(path))
            add_file(catalogue, path, kind, load_file);
    }
    if (catalogue->volumes->len == 0)
        add_structure_sets(catalogue);
    return TG_OK;
}

/* One slice stands for its series, and a DICOMDIR or a Nikon project for its folder. */
static tg_status open_dicom_file(tg__catalogue *catalogue, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
    if (g_ascii_strcasecmp(name, "DICOMDIR") == 0 || tg__has_extension(name, ".xtekct"))
        return open_folder(catalogue, folder);
    if (!tg__looks_like_dicom(path))
        return tg__fail(TG_ERROR_INPUT,
                        "this is %s; give DICOM, NRRD, NIfTI, MetaImage, TIFF, a .vgi, .pcr, .isq "
                        "or .raw file, or a folder of slices",
                        tg_path_is_mesh(path) ? "a mesh, not a volume"
                                              : "not a known volume format");
    catalogue->paths = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(catalogue->paths, g_strdup(path));
    TG_TRY(tg__catalogue_add_dicom(catalogue, NULL));
    add_structure_sets(catalogue);
    if (catalogue->volumes->len > 0 || catalogue->left_out->len == 0)
        return TG_OK;
    g_ptr_array_set_size(catalogue->left_out, 0);
    g_ptr_array_unref(catalogue->dicom_files);
    g_ptr_array_unref(catalogue->paths);
    catalogue->dicom_files = NULL;
    TG_TRY(tg__folder_list(&catalogue->paths, folder, false));
    g_autofree char *listed = g_build_filename(folder, name, NULL);
    return tg__catalogue_add_dicom(catalogue, listed);
}

static tg_status open_path(tg__catalogue *catalogue, const char *path)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return open_folder(catalogue, path);
    int64_t size;
    tgw_image_format format;
    TG_TRY(tg__file_size(&size, path));
    if (size == 0)
        return tg__fail(TG_ERROR_INPUT, "the file is empty; copy it again");
    bool is_data;
    const char *kind = tg__volume_file_kind(path, &is_data);
    /* Raw voxels may start as a bare DICOM data set does; only .img is a usual name for those. */
    bool is_dicom = is_data && (tg__has_extension(path, ".img") ? tg__looks_like_dicom(path)
                                                                : tg__has_dicom_preamble(path));
    if (kind && !is_dicom)
        add_file(catalogue, path, kind, load_file);
    else if (tg__image_format(&format, path))
        add_file(catalogue, path,
                 format == TGW_TIFF  ? "TIFF"
                 : format == TGW_PNG ? "PNG"
                                     : "BMP",
                 tg__stack_load);
    else
        return open_dicom_file(catalogue, path);
    return TG_OK;
}

tg__catalogue *tg__catalogue_new(const char *path)
{
    tg__catalogue *catalogue = g_new0(tg__catalogue, 1);
    catalogue->path = g_strdup(path);
    catalogue->volumes = g_ptr_array_new_with_free_func(entry_free);
    catalogue->left_out = g_ptr_array_new_with_free_func(entry_free);
    return catalogue;
}

tg_status tg__catalogue_open(tg__catalogue **out, const char *path)
{
    *out = NULL;
    g_autoptr(tg__catalogue) catalogue = tg__catalogue_new(path);
    TG_TRY(tg__blame(open_path(catalogue, catalogue->path), path));
    *out = g_steal_pointer(&catalogue);
    return TG_OK;
}

static void append_list(GString *text, const GPtrArray *entries)
{
    for (guint i = 0; i < MIN(entries->len, MOST_LISTED); i++) {
        const tg__entry *entry = entries->pdata[i];
        if (entry->reason)
            g_string_append_printf(text, "\n  left out: %s: %s", entry->title, entry->reason);
        else
            g_string_append_printf(text, tg__worded("\n  --series %u: %s"), i + 1, entry->title);
        g_string_append_printf(text, " (%s)", entry->path);
    }
    if (entries->len > MOST_LISTED)
        g_string_append_printf(text, "\n  and %u more", entries->len - MOST_LISTED);
}

tg_status tg__entry_note_inputs(const tg__entry *entry)
{
    for (guint i = 0; i < entry->members->len; i++) {
        const void *member = entry->members->pdata[i];
        const char *path =
            entry->load == tg__dicom_load ? ((const tg__dicom_frame *)member)->file->path : member;
        TG_TRY(tg__blame(tg__input_note(path), path));
    }
    return TG_OK;
}

tg_status tg__catalogue_choose(const tg__entry **out, const tg__catalogue *catalogue, int series)
{
    guint count = catalogue->volumes->len;
    if (series ? (guint)series <= count : count == 1) {
        *out = catalogue->volumes->pdata[MAX(series, 1) - 1];
        return tg__entry_note_inputs(*out);
    }
    g_autoptr(GString) list = g_string_new(NULL);
    append_list(list, count ? catalogue->volumes : catalogue->left_out);
    if (count == 0) {
        TG_TRY(tg__dicom_check_whole(catalogue, NULL));
        return tg__fail(TG_ERROR_INPUT, "%s: no volume was found; give a scan's file or folder%s",
                        catalogue->path, list->str);
    }
    if (series)
        return tg__fail(TG_ERROR_INPUT, "%s: there is no volume %d; choose one of these:%s",
                        catalogue->path, series, list->str);
    return tg__fail(TG_ERROR_INPUT, "%s: there are %u volumes; choose one with --series:%s",
                    catalogue->path, count, list->str);
}

tg_status tg__settle_spacing(tg_grid *grid, tg__request *request, const char *why)
{
    for (int axis = 0; axis < 3; axis++) {
        double *size = &grid->spacing_mm[axis];
        if (request->options.spacing_mm[axis] > 0)
            *size = request->options.spacing_mm[axis];
        if (*size > LEAST_SPACING_MM && *size < MOST_SPACING_MM)
            continue;
        if (!request->any_spacing)
            return tg__fail(TG_ERROR_INPUT, "%s; give the voxel size in mm with --spacing", why);
        request->spacing_is_unknown = true;
        *size = 1;
    }
    return TG_OK;
}

tg_status tg__entry_load(tg_volume **out, const tg__entry *entry, tg__request *request)
{
    *out = NULL;
    g_autoptr(tg_volume) volume = NULL;
    TG_TRY(entry->load(&volume, entry, request));
    const double *given = request->options.spacing_mm;
    if (given[0] > 0) {
        memcpy(volume->grid.spacing_mm, given, sizeof volume->grid.spacing_mm);
        tg__volume_note(volume,
                        tg__worded("the voxel size, %g x %g x %g mm, was given with --spacing"),
                        given[0], given[1], given[2]);
    }
    for (int axis = 0; axis < 3; axis++)
        if (request->options.flip[axis]) {
            tg__volume_flip(volume, axis);
            tg__volume_note(volume, "it was mirrored along %c, as asked", 'x' + axis);
        }
    *out = g_steal_pointer(&volume);
    return TG_OK;
}

tg_status tg__volume_read(tg_volume **out, const char *path, tg__request *request)
{
    g_autoptr(tg__catalogue) catalogue = NULL;
    const tg__entry *chosen;
    TG_TRY(tg__catalogue_open(&catalogue, path));
    TG_TRY(tg__catalogue_choose(&chosen, catalogue, request->options.series));
    TG_TRY(tg__entry_load(out, chosen, request));
    for (char **note = (*out)->notes; note && *note; note++)
        if (!strstr(*note, tg__worded("given with --spacing")))
            tg__notice("%s: %s", path, *note);
    for (guint i = 0; i < catalogue->left_out->len; i++) {
        const tg__entry *entry = catalogue->left_out->pdata[i];
        tg__volume_note(*out, "left out %s: %s", entry->title, entry->reason);
        tg__notice("left out %s: %s (%s)", entry->title, entry->reason, entry->path);
    }
    return TG_OK;
}

tg_status tg_volume_read(tg_volume **out, const char *path, const tg_read_options *options)
{
    *out = NULL;
    tg__request request = {0};
    TG_TRY(tg__read_options(&request.options, options));
    return tg__volume_read(out, path, &request);
}
