/* BYU, GIFTI and FreeSurfer surfaces, which ITK reads in the reader program. */
#include "IO/Meshes/mesh_formats.h"
#include "IO/input.h"
#include "IO/isolate.h"

#include "ITK/Meshes/mesh_files.h"

typedef struct transfer {
    const char *path;
    tgw_itk_mesh_format format;
    tg__mesh_builder builder;
} transfer;

static tg_status damaged(void)
{
    return tg__fail(TG_ERROR_INPUT, "the file is damaged, cut short, written with decimal commas "
                                    "or no surface; export it again");
}

tg_status tg__send_itk_mesh(const char *path, const void *settings)
{
    tgw_itk_mesh_format format = *(const tgw_itk_mesh_format *)settings;
    int64_t size;
    TG_TRY(tg__file_size(&size, path));
    tg__allow_memory((format == TGW_GIFTI ? TG__BEST_DEFLATION : TG__MOST_GROWTH) * (double)size);
    return TG_CALL(TG__ITK_MESHES, tgw_itk_mesh_read, path, format, tg__reply) == TG_OK ? TG_OK
                                                                                        : damaged();
}

static const char *describe(void *format, size_t index G_GNUC_UNUSED, void *payload)
{
    *(tgw_itk_mesh_format *)format = ((transfer *)payload)->format;
    return ((transfer *)payload)->path;
}

static tg_status add_cells(tg__mesh_builder *builder, const double *numbers, size_t count)
{
    g_autoptr(GArray) corners = g_array_new(false, false, sizeof(uint32_t));
    for (size_t at = 0; at < count; at += 2 + corners->len) {
        if (count - at < 2 ||
            !(numbers[at + 1] >= 3 && numbers[at + 1] <= (double)(count - at - 2)))
            return damaged();
        g_array_set_size(corners, (guint)numbers[at + 1]);
        for (guint i = 0; i < corners->len; i++) {
            if (!(numbers[at + 2 + i] >= 0 &&
                  numbers[at + 2 + i] < (double)builder->mesh->vertex_count))
                return damaged();
            g_array_index(corners, uint32_t, i) = (uint32_t)numbers[at + 2 + i];
        }
        TG_TRY(tg__builder_face(builder, (uint32_t *)corners->data, corners->len));
    }
    return TG_OK;
}

static tg_status receive(size_t index G_GNUC_UNUSED, size_t part, void *bytes, size_t size,
                         void *payload)
{
    tg__mesh_builder *builder = &((transfer *)payload)->builder;
    if (part > 0)
        return add_cells(builder, bytes, size / sizeof(double));
    for (size_t v = 0; v < size / sizeof(double[3]); v++)
        TG_TRY(tg__builder_vertex(builder, (double *)bytes + 3 * v));
    return TG_OK;
}

/* FreeSurfer measures from the middle of its volume, and says at the file's end where that is. */
static void add_centre(tg__mesh_file *file)
{
    const ptrdiff_t footer_bytes = 1 << 16;
    tg__text text = tg__text_of(file->bytes);
    text.at = text.end - MIN(text.end - text.at, footer_bytes);
    tg__vec centre;
    if (tg__text_find(&text, "valid = 1") && tg__text_find(&text, "\ncras") &&
        tg__text_take(&text, "=") && tg__text_point(centre.at, &text))
        file->origin = tg__add(file->origin, centre);
}

/* ITK's reader never returns from a file that has fewer polygons than it counts. */
static bool byu_is_whole(GBytes *bytes)
{
    tg__text text = tg__text_of(bytes), rest;
    size_t parts, vertices, polygons, corners;
    if (!tg__text_count(&parts, &text) || !tg__text_count(&vertices, &text) ||
        !tg__text_count(&polygons, &text) || !tg__text_count(&corners, &text))
        return false;
    /* A polygon's last corner is negative. */
    size_t count = 0, ended = 0;
    for (double number; tg__text_number(&number, &text); count++)
        ended += count >= 2 * parts + 3 * vertices && number < 0;
    return ended == polygons && !tg__text_word(&rest, &text);
}

tg_status tg__parse_with_itk(tg_mesh **out, tg__mesh_file *file)
{
    if (tg__has_extension(file->path, ".byu") && !byu_is_whole(file->bytes))
        return damaged();
    transfer job = {file->path,
                    tg__has_extension(file->path, ".byu")   ? TGW_BYU
                    : tg__has_extension(file->path, ".gii") ? TGW_GIFTI
                    : tg__has_extension(file->path, ".fsa") ? TGW_FREESURFER_TEXT
                                                            : TGW_FREESURFER_BINARY,
                    tg__builder_new(file)};
    tg_status status =
        tg__isolate(&(tg__isolation){NULL, 1, TG__READ_ITK_MESH, 1 << TG__ITK_MESHES,
                                     sizeof job.format, describe, receive, NULL, &job});
    *out = job.builder.mesh;
    file->is_ras = file->is_ras || job.format != TGW_BYU;
    if (job.format == TGW_FREESURFER_BINARY)
        add_centre(file);
    return status;
}
