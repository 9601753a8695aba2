#include "Geometry/labels.h"
#include "tomogauge/metrics.h"

tg_status tg_object_read(tg_object *out, const char *path, const tg_read_options *options)
{
    *out = (tg_object){0};
    if (tg_path_is_mesh(path))
        return tg_mesh_read(&out->mesh, path, options);
    g_autoptr(tg_volume) volume = NULL;
    g_autoptr(GArray) labels = tg__labels_new();
    TG_TRY(tg_volume_read(&volume, path, options));
    TG_TRY(tg__blame(tg__labels_add_volume(labels, volume), path));
    if (labels->len && g_array_index(labels, int64_t, 0) < 0)
        return tg__fail(TG_ERROR_INPUT,
                        "%s: has negative values, so it is a scan and not labels; segment it first",
                        path);
    out->labels = g_steal_pointer(&volume);
    return TG_OK;
}

void tg_object_clear(tg_object *object)
{
    tg_volume_free(object->labels);
    tg_mesh_free(object->mesh);
    *object = (tg_object){0};
}
