#include "IO/Dicom/dicom.h"
#include "IO/Volumes/layout.h"
#include "IO/input.h"

static void survey_dicom(tg__survey *out, const GPtrArray *frames)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < frames->len; i++) {
        tg__dicom_file *file = ((const tg__dicom_frame *)frames->pdata[i])->file;
        if (g_hash_table_add(seen, file))
            g_ptr_array_add(out->paths, g_strdup(file->path));
        const tg__dicom_frame *frame = frames->pdata[i];
        const tgw_frame_format *format = &file->image.format;
        bool is_whole =
            frame->slope == rint(frame->slope) && frame->intercept == rint(frame->intercept);
        out->voxels += (double)format->rows * format->columns;
        out->voxel_bytes = MAX(out->voxel_bytes, is_whole ? (format->bits_allocated + 7) / 8 : 4);
    }
}

static tg_status survey_files(tg__survey *out, const tg__entry *entry)
{
    bool is_data;
    const char *kind = tg__volume_file_kind(entry->path, &is_data);
    g_auto(tg__layout) layout = {0};
    for (guint i = 0; i < entry->members->len; i++)
        g_ptr_array_add(out->paths, g_strdup(entry->members->pdata[i]));
    if (is_data && tg__layout_read(&layout, entry->path, NULL) != TG_OK) {
        /* Its type comes with the job's options; two bytes a voxel is the most usual. */
        int64_t bytes;
        TG_TRY(tg__file_size(&bytes, entry->path));
        out->voxels = (double)bytes / (out->voxel_bytes = 2);
        return TG_OK;
    }
    if (kind) {
        if (!is_data)
            TG_TRY(tg__layout_read(&layout, entry->path, NULL));
        if (strcmp(layout.data_path, entry->path) != 0)
            g_ptr_array_add(out->paths, g_strdup(layout.data_path));
    } else {
        tg__image_facts facts;
        TG_TRY(tg__image_header(&facts, entry->path));
        layout.image = facts.image;
        layout.encoding = tg__plain_encoding(layout.image.scalar);
        const GPtrArray *others = entry->catalogue->paths;
        for (guint i = 0; others && i < others->len; i++)
            if (tg__has_extension(others->pdata[i], ".log") ||
                tg__has_extension(others->pdata[i], ".xtekct"))
                g_ptr_array_add(out->paths, g_strdup(others->pdata[i]));
    }
    const int64_t *size = layout.image.grid.size;
    out->voxels = (double)size[0] * (double)size[1] * (double)size[2] * entry->members->len;
    out->voxel_bytes = (int)tg__voxel_bytes(tg__likely_type(&layout.encoding));
    return TG_OK;
}

tg_status tg__volume_survey(tg__survey *out, const char *path, int series)
{
    g_autoptr(tg__catalogue) catalogue = NULL;
    const tg__entry *entry;
    TG_TRY(tg__catalogue_open(&catalogue, path));
    TG_TRY(tg__catalogue_choose(&entry, catalogue, series));
    if (entry->load == tg__structures_load) {
        g_ptr_array_add(out->paths, g_strdup(entry->path));
        return TG_OK;
    }
    if (entry->load != tg__dicom_load)
        return tg__blame(survey_files(out, entry), entry->path);
    survey_dicom(out, entry->members);
    return tg__dicom_check_whole(catalogue, entry);
}
