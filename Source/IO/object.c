#include "Geometry/annotations.h"
#include "Geometry/labels.h"
#include "IO/Volumes/catalogue.h"
#include "IO/input.h"
#include "tomogauge/metrics.h"

tg_status tg_object_read(tg_object *out, const char *path, const tg_read_options *options)
{
    *out = (tg_object){0};
    if (tg_path_is_mesh(path))
        return tg_mesh_read(&out->mesh, path, options);
    g_autoptr(tg_volume) volume = NULL;
    g_autoptr(GArray) labels = tg__labels_new();
    tg__request asked = {.wants_labels = true};
    TG_TRY(tg__read_options(&asked.options, options));
    TG_TRY(tg__volume_read(&volume, path, &asked));
    TG_TRY(tg__blame(tg__labels_add_volume(labels, volume), path));
    if (labels->len && g_array_index(labels, int64_t, 0) < 0)
        return tg__fail(TG_ERROR_INPUT,
                        "%s: has negative values, so it is a scan and not labels; segment it first",
                        path);
    out->labels = g_steal_pointer(&volume);
    return TG_OK;
}

typedef struct request {
    tg_object *object;
    const char *path;
    tg_read_options options;
} request;

static tg_status read_requested(size_t index, void *payload)
{
    const request *r = (request *)payload + index;
    return tg_object_read(r->object, r->path, &r->options);
}

/* If the first mesh lies far from the origin, both objects are moved towards it alike. */
static tg_status read_with_meshes(request pair[2])
{
    tg__vec origin_mm = TG__ANY_ORIGIN;
    for (request *r = pair; r < pair + 2; r++)
        TG_TRY(tg_path_is_mesh(r->path) ? tg__surface_read_about(&r->object->mesh, &origin_mm,
                                                                 r->path, &r->options, false)
                                        : read_requested(0, r));
    for (request *r = pair; r < pair + 2; r++)
        for (int axis = 0; r->object->labels && axis < 3; axis++)
            r->object->labels->grid.origin_mm[axis] -= origin_mm.at[axis];
    return TG_OK;
}

tg_status tg_object_read_pair(tg_object *reference, tg_object *test, const char *reference_path,
                              const char *test_path, const tg_read_options *given)
{
    *reference = *test = (tg_object){0};
    tg_read_options options;
    TG_TRY(tg__read_options(&options, given));
    request pair[] = {{reference, reference_path, options}, {test, test_path, options}};
    pair[1].options.mesh_unit_mm = 0;
    if (!tg_path_is_mesh(test_path))
        memset(pair[0].options.flip, 0, sizeof options.flip);
    /* One thread inflates a mask, while a mesh has use for them all. */
    tg_status status = TG_OK;
    if (!tg_path_is_mesh(reference_path) && !tg_path_is_mesh(test_path))
        status = tg__parallel(NULL, 2, read_requested, pair);
    else
        status = read_with_meshes(pair);
    if (status == TG_OK && reference->labels && test->labels) {
        g_autoptr(GHashTable) numbers = tg__segment_numbers(reference->labels);
        tg__share_handedness(reference->labels, test->labels);
        status = tg__segments_match(test->labels, numbers);
    }
    if (status != TG_OK) {
        tg_object_clear(reference);
        tg_object_clear(test);
    }
    return status;
}

void tg_object_clear(tg_object *object)
{
    tg_volume_free(object->labels);
    tg_mesh_free(object->mesh);
    *object = (tg_object){0};
}
