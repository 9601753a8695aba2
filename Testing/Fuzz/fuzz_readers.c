/* A libFuzzer target for the readers. FUZZ_FILE is where each input is put; its extension chooses
 * the reader. See run.sh. */
#include "IO/files.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const char *path = g_getenv("FUZZ_FILE");
    if (!path || tg__write_bytes(path, bytes, size) != TG_OK)
        abort();
    g_autoptr(tg_mesh) mesh = NULL;
    g_autoptr(tg_points) points = NULL;
    g_autoptr(tg_volume) volume = NULL;
    tg_transform transform;
    tg_read_options options;
    tg_read_options_init(&options);
    for (int axis = 0; axis < 3; axis++)
        options.spacing_mm[axis] = (double)(size % 2);
    if (tg_path_is_mesh(path))
        tg_mesh_read(&mesh, path, NULL);
    else if (g_str_has_suffix(path, "csv") || g_str_has_suffix(path, ".json"))
        tg_points_read(&points, path);
    else if (g_str_has_suffix(path, ".tfm"))
        tg_transform_read(&transform, path);
    else
        tg_volume_read(&volume, path, &options);
    return 0;
}
