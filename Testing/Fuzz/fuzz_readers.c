/* A libFuzzer target for the readers. FUZZ_FILE is where each input is put; its extension chooses
 * the reader. See run.sh. */
#include "IO/Volumes/image_facts.h"
#include "IO/Volumes/stack_log.h"
#include "IO/files.h"

#include <zlib.h>

static void append(GByteArray *bytes, const uint32_t *words, size_t size)
{
    g_byte_array_append(bytes, (const uint8_t *)words, size);
}

/* An archive that stores the text as its model and as a slicer's settings, so that mutations reach
 * past the checksums. */
static GByteArray *as_3mf(const uint8_t *text, uint32_t size)
{
    static const char *const NAMES[] = {"3D/3dmodel.model", "Metadata/model_settings.config"};
    GByteArray *zip = g_byte_array_new();
    g_autoptr(GByteArray) index = g_byte_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(NAMES); i++) {
        uint32_t length = strlen(NAMES[i]), start = zip->len;
        const uint32_t facts[] = {crc32(0, text, size), size, size, length};
        append(zip, (uint32_t[]){0x04034b50, 20, 0, 0}, 14);
        append(zip, facts, sizeof facts);
        g_byte_array_append(zip, (const uint8_t *)NAMES[i], length);
        g_byte_array_append(zip, text, size);
        append(index, (uint32_t[]){0x02014b50, 20 << 16, 0, 0}, 16);
        append(index, facts, sizeof facts);
        append(index, (uint32_t[]){0, 0, 0}, 10);
        append(index, &start, sizeof start);
        g_byte_array_append(index, (const uint8_t *)NAMES[i], length);
    }
    const uint32_t end[] = {0x06054b50, 0, 2 | 2 << 16, index->len, zip->len, 0};
    g_byte_array_append(zip, index->data, index->len);
    append(zip, end, 22);
    return zip;
}

static void read_side_file(const char *path, const uint8_t *bytes, size_t size)
{
    g_autofree char *text = g_strndup((const char *)bytes, size);
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    g_ptr_array_add(paths, (void *)path);
    tg__image_facts facts = {.image = {tg_grid_make(4, 4, 5, 0), .channels = 1}};
    if (g_str_has_suffix(path, ".description"))
        tg__tiff_describe(&facts, &(int64_t){0}, text ? text : "", (double[]){50, 50});
    else
        tg__stack_log_find(paths, path, "a_rec", 5);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const char *path = g_getenv("FUZZ_FILE");
    if (!path || size == 0)
        return 0;
    bool is_model = g_str_has_suffix(path, ".model");
    g_autofree char *archive = g_strconcat(path, ".3mf", NULL);
    g_autoptr(GByteArray) zip = is_model ? as_3mf(bytes, size) : NULL;
    if (tg__write_bytes(zip ? path = archive : path, zip ? zip->data : bytes,
                        zip ? zip->len : size) != TG_OK)
        abort();
    g_autoptr(tg_mesh) mesh = NULL;
    g_autoptr(tg_points) points = NULL;
    g_autoptr(tg_volume) volume = NULL, mask = NULL;
    tg_transform transform;
    tg_read_options options;
    tg_read_options_init(&options);
    for (int axis = 0; axis < 3; axis++)
        options.flip[axis] = (options.spacing_mm[axis] = (double)(size % 2)) > 0;
    if (g_str_has_suffix(path, "csv") || g_str_has_suffix(path, ".json"))
        tg_points_read(&points, path);
    else if (tg_path_is_mesh(path) || tg__path_is_point_cloud(path))
        tg__surface_read_about(&mesh, &TG__ANY_ORIGIN, path, NULL, true);
    else if (g_str_has_suffix(path, ".tfm"))
        tg_transform_read(&transform, path);
    else if (g_regex_match_simple("\\.(log|xtekct|description)$", path, G_REGEX_RAW, 0))
        read_side_file(path, bytes, size);
    else if (tg_volume_read(&volume, path, &options) == TG_OK)
        tg_label_mask(&mask, volume, "1");
    return 0;
}
