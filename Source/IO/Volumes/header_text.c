/* The headers of NRRD and MetaImage. ITK reads the geometry. What it passes over is read here:
 * units, scaling, segments, where the voxels lie, and which facts the file never stated. */
#include "Core/libraries.h"
#include "Geometry/transform.h"
#include "IO/Volumes/catalogue.h"
#include "IO/Volumes/layout.h"
#include "IO/guard.h"
#include "IO/input.h"
#include "IO/text.h"

#include <sys/mman.h>
#include <unistd.h>

enum {
    MOST_HEADER_BYTES = 16 << 20
};

/* Fields by their lower-case names, less spaces. NRRD's end at an empty line, MetaImage's with the
 * name of the data file. */
static GHashTable *read_fields(int64_t *length, GBytes *bytes, bool is_nrrd)
{
    GHashTable *fields = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    tg__text text = tg__text_of(bytes), line;
    while (!g_hash_table_contains(fields, "elementdatafile") && tg__text_line(&line, &text) &&
           !(is_nrrd && line.at == line.end)) {
        g_autoptr(GString) key = g_string_new(NULL);
        for (; line.at < line.end && *line.at != ':' && *line.at != '='; line.at++)
            if (!g_ascii_isspace(*line.at))
                g_string_append_c(key, g_ascii_tolower(*line.at));
        line.at += line.at < line.end;
        line.at += line.at < line.end && *line.at == '=';
        g_hash_table_insert(fields, g_strdup(key->str),
                            g_strstrip(g_strndup(line.at, line.end - line.at)));
    }
    *length = text.at - text.start;
    return fields;
}

const char *tg__header_field(const tg__layout *layout, const char *key)
{
    const char *value = layout->fields ? g_hash_table_lookup(layout->fields, key) : NULL;
    return value ? value : "";
}

#define FIELD(key) tg__header_field(layout, key)

static bool is_true(const char *value)
{
    return g_ascii_tolower(*value) == 't' || *value == '1';
}

static tg_status read_text_header(GBytes **header, tg__layout *layout, const char *path,
                                  bool is_nrrd)
{
    TG_TRY(tg__file_map_start(header, path, MOST_HEADER_BYTES));
    layout->fields = read_fields(&layout->offset, *header, is_nrrd);
    if (*FIELD("tomogaugepadding"))
        layout->padding_value = g_ascii_strtod(FIELD("tomogaugepadding"), NULL);
    return TG_OK;
}

/* Slices in many files are listed after the header, or named by a pattern. All are inputs. */
static tg_status note_slice_files(GBytes *header, const char *path, const char *name)
{
    g_autofree char *folder = g_path_get_dirname(path);
    tg__text text = tg__text_of(header), line;
    for (bool is_list = *name == 'L' && tg__text_find(&text, name);
         is_list && tg__text_line(&line, &text);) {
        g_autofree char *file = g_strstrip(g_strndup(line.at, line.end - line.at));
        g_autofree char *whole = g_canonicalize_filename(folder, NULL);
        g_autofree char *slice = g_canonicalize_filename(file, whole);
        TG_TRY(tg__blame(tg__input_note(slice), slice));
    }
    g_autofree char *start = g_strdup_printf("%s/%.*s", folder, (int)strcspn(name, "%"), name);
    g_autofree char *within = g_path_get_dirname(start);
    g_autoptr(GPtrArray) files = NULL;
    if (!strchr(name, '%') || tg__folder_list(&files, within, false) != TG_OK)
        return TG_OK;
    const char *prefix = strrchr(start, '/') + 1;
    for (guint i = 0; i < files->len; i++) {
        const char *base = strrchr(files->pdata[i], '/') + 1;
        if (g_str_has_prefix(base, prefix) && g_ascii_isdigit(base[strlen(prefix)]))
            TG_TRY(tg__blame(tg__input_note(files->pdata[i]), files->pdata[i]));
    }
    return TG_OK;
}

static tg_status find_data(tg__layout *layout, GBytes *header, const char *path, const char *name,
                           int64_t skip)
{
    if (g_str_has_prefix(name, "LIST") || (strchr(name, '%') && strchr(name, ' '))) {
        layout->packing = TG__LEFT_TO_ITK;
        return note_slice_files(header, path, name);
    }
    if (*name) {
        tg__layout_find_data(layout, path, name);
        layout->offset = 0;
    }
    if (skip && (layout->packing != TG__RAW || skip < -1 || skip > INT32_MAX))
        layout->packing = TG__LEFT_TO_ITK;
    else
        layout->offset = skip < 0 ? -1 : layout->offset + skip;
    int64_t size;
    return *name ? tg__blame(tg__file_size(&size, layout->data_path), layout->data_path) : TG_OK;
}

static tg_status ask_itk(tg__layout *layout, const char *path)
{
    TG_TRY(tg__library_load(TG__ITK));
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&tg__itk_lock);
    if (TG_CALL(TG__ITK, tgw_image_read, &layout->image, NULL, NULL, path, TGW_NRRD) == TG_OK)
        return TG_OK;
    g_autofree char *text = g_strchomp(g_strdup(tg_last_error()));
    return tg__damaged_header(strrchr(text, '\n') ? strrchr(text, '\n') + 1 : text);
}

/* ITK opens the data file too, which may have been renamed; so it gets a header that has none. */
static tg_status ask_itk_without_data(tg__layout *layout, GBytes *header)
{
    g_autoptr(GString) kept = g_string_new(NULL);
    for (tg__text text = tg__text_of(header), line; tg__text_line(&line, &text);)
        if (!tg__text_take(&(tg__text){line.start, line.at, line.end}, "data") &&
            !tg__text_take(&(tg__text){line.start, line.at, line.end}, "datafile:") &&
            !tg__text_find(&(tg__text){line.start, line.at, line.end}, "skip:"))
            g_string_append_printf(kept, "%.*s\n", (int)(line.end - line.at), line.at);
    g_string_append_c(kept, '\n');
    int file = memfd_create("header", MFD_CLOEXEC);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file);
    tg_status status = write(file, kept->str, kept->len) == (ssize_t)kept->len
                           ? ask_itk(layout, path)
                           : tg__out_of_memory((double)kept->len);
    close(file);
    return status;
}

/* Millimetres in the last three of a list of units. None, or "?", is 1; one that is no length, 0.
 */
static tg__vec units_of(const char *list)
{
    g_auto(GStrv) parts = g_strsplit_set(list, strchr(list, '"') ? "\"" : " ", -1);
    tg__vec mm = {{1, 1, 1}};
    int count = 0;
    for (guint i = strchr(list, '"') != NULL; i < g_strv_length(parts);
         i += strchr(list, '"') ? 2 : 1) {
        double unit = *parts[i] && *parts[i] != '?' ? tg__unit_mm(parts[i]) : 1;
        mm = count++ ? tg__vec_of(mm.y, mm.z, unit) : tg__vec_of(unit, unit, unit);
    }
    return mm;
}

/* Scales each coordinate of space by its unit. */
static void scale_space(tg_grid *grid, tg__vec mm)
{
    if (!(mm.x * mm.y * mm.z > 0)) {
        memset(grid->spacing_mm, 0, sizeof grid->spacing_mm);
        return;
    }
    for (int axis = 0; axis < 3; axis++) {
        tg__vec along;
        for (int row = 0; row < 3; row++)
            along.at[row] = grid->direction[row][axis] * mm.at[row];
        bool is_even = mm.x == mm.y && mm.y == mm.z;
        grid->spacing_mm[axis] *= is_even ? mm.x : tg__length(along);
        grid->origin_mm[axis] *= mm.at[axis];
        for (int row = 0; !is_even && row < 3; row++)
            grid->direction[row][axis] = tg__unit(along).at[row];
    }
}

/* A segmentation's layers are read as one long volume. */
static void find_layers(tg__layout *layout, const char *path)
{
    const char *directions = FIELD("spacedirections");
    bool is_segmentation = tg__has_extension(path, ".seg.nrrd") || *FIELD("segment0_name") ||
                           *FIELD("segment0_id") || strstr(FIELD("kinds"), "list");
    if (layout->image.channels < 2 || !is_segmentation || layout->packing == TG__LEFT_TO_ITK)
        return;
    if (g_str_has_prefix(directions, "none"))
        layout->layer_axis = 0;
    else if (g_str_has_suffix(directions, "none"))
        layout->layer_axis = 2;
}

tg_status tg__nrrd_header(tg__layout *layout, const char *path)
{
    g_autoptr(GBytes) header = NULL;
    TG_TRY(read_text_header(&header, layout, path, true));
    const char *encoding = FIELD("encoding"), *spacings = FIELD("spacings");
    layout->packing = atoll(FIELD("lineskip"))           ? TG__LEFT_TO_ITK
                      : strcmp(encoding, "raw") == 0     ? TG__RAW
                      : g_str_has_prefix(encoding, "gz") ? TG__DEFLATED
                                                         : TG__LEFT_TO_ITK;
    TG_TRY(find_data(layout, header, path, FIELD("datafile"), atoll(FIELD("byteskip"))));
    bool is_detached = *FIELD("datafile") && layout->packing != TG__LEFT_TO_ITK;
    TG_TRY(is_detached ? ask_itk_without_data(layout, header) : ask_itk(layout, path));
    layout->encoding.scalar = layout->image.scalar;
    layout->encoding.is_swapped = strcmp(FIELD("endian"), "big") == 0;
    bool has_directions = strchr(FIELD("spacedirections"), '(');
    bool has_spacing = has_directions || (*spacings && !strcasestr(spacings, "nan"));
    const char *units =
        has_directions && *FIELD("spaceunits") ? FIELD("spaceunits") : FIELD("units");
    scale_space(&layout->image.grid, has_spacing ? units_of(units) : (tg__vec){0});
    layout->lacks_handedness = !has_directions;
    find_layers(layout, path);
    return TG_OK;
}

tg_status tg__meta_header(tg__layout *layout, const char *path)
{
    g_autoptr(GBytes) header = NULL;
    TG_TRY(read_text_header(&header, layout, path, false));
    const char *name = FIELD("elementdatafile"), *dimensions = FIELD("ndims");
    if (!*name || strlen(dimensions) != 1 || *dimensions < '2' || *dimensions > '4' ||
        !*FIELD("dimsize") || !g_str_has_prefix(FIELD("elementtype"), "MET_"))
        return tg__damaged_header("it needs NDims, DimSize, ElementType and ElementDataFile");
    layout->packing = *FIELD("binarydata") && !is_true(FIELD("binarydata")) ? TG__LEFT_TO_ITK
                      : is_true(FIELD("compresseddata"))                    ? TG__DEFLATED
                                                                            : TG__RAW;
    TG_TRY(find_data(layout, header, path, g_ascii_strcasecmp(name, "LOCAL") ? name : "",
                     atoll(FIELD("headersize"))));
    /* MetaIO prints its complaints, so it is kept in the reader program. */
    tg__image_facts facts;
    TG_TRY(tg__image_header(&facts, path));
    layout->image = facts.image;
    double slope = g_ascii_strtod(FIELD("elementtointensityfunctionslope"), NULL);
    double intercept = g_ascii_strtod(FIELD("elementtointensityfunctionoffset"), NULL);
    layout->encoding = (tg__encoding){
        facts.image.scalar,
        is_true(FIELD("binarydatabyteordermsb")) || is_true(FIELD("elementbyteordermsb")),
        .slope = isnormal(slope) ? slope : 1, .intercept = isfinite(intercept) ? intercept : 0};
    bool has_spacing = *FIELD("elementspacing") || *FIELD("elementsize");
    scale_space(&layout->image.grid, has_spacing ? units_of(FIELD("distanceunits")) : (tg__vec){0});
    return TG_OK;
}
