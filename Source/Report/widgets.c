/* The data that assets/plot.js and assets/view.js draw. */
#include "Report/page.h"

enum {
    PACKED_NAN = UINT16_MAX
};

json_t *tg__plot_new(const char *title, const char *x_label, const char *y_label)
{
    return json_pack("{so so so s[] s[]}", "title", tg__json_text(title), "x_label",
                     tg__json_text(x_label), "y_label", tg__json_text(y_label), "series", "marks");
}

void tg__plot_add(json_t *plot, const char *name, const char *style, json_t *x, json_t *y)
{
    json_array_append_new(
        json_object_get(plot, "series"),
        json_pack("{so ss so so}", "name", tg__json_text(name), "style", style, "x", x, "y", y));
}

void tg__plot_name_points(json_t *plot, json_t *names, json_t *links)
{
    json_t *all = json_object_get(plot, "series");
    json_object_update_new(json_array_get(all, json_array_size(all) - 1),
                           json_pack("{so* so*}", "names", names, "links", links));
}

void tg__plot_mark(json_t *plot, const char *label, double x)
{
    if (isfinite(x))
        json_array_append_new(json_object_get(plot, "marks"),
                              json_pack("{so sf}", "label", tg__json_text(label), "x", x));
}

const char *tg__palette_name(tg__palette palette)
{
    return (const char *[]){"diverging", "sequential", "categories"}[palette];
}

json_t *tg__json_palette(tg__palette palette)
{
    size_t count;
    const uint32_t *colours = tg__palette_colours(&count, palette);
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_sprintf("#%06x", colours[i]));
    return list;
}

json_t *tg__scene_new(const char *name, const char *label, const char *unit,
                      const tg__colour_scale *scale)
{
    json_t *scene = json_pack("{so s[]}", "name", tg__json_text(name), "meshes");
    if (scale)
        json_object_set_new(
            scene, "scale",
            json_pack("{so so ss so so}", "label", tg__json_text(label), "unit",
                      tg__json_text(unit), "palette", tg__palette_name(scale->palette), "low",
                      tg__json_number(scale->low), "high", tg__json_number(scale->high)));
    return scene;
}

json_t *tg__scene_add(json_t *scene, const tg_mesh *mesh, const float *values)
{
    json_t *entry = json_pack("{so}", "mesh", tg__pack_mesh(mesh));
    if (values)
        json_object_set_new(entry, "values", tg__pack_floats(values, mesh->vertex_count));
    json_array_append_new(json_object_get(scene, "meshes"), entry);
    return entry;
}

static json_t *json_of_bytes(const void *bytes, size_t count)
{
    g_autofree char *encoded = g_base64_encode(bytes, count);
    return json_string_nocheck(encoded);
}

/* Takes every `stride`-th value. */
static json_t *pack(const float *values, size_t count, size_t stride)
{
    float low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < count; i++)
        if (isfinite(values[i * stride])) {
            low = MIN(low, values[i * stride]);
            high = MAX(high, values[i * stride]);
        }
    double step = high > low ? ((double)high - low) / (PACKED_NAN - 1) : 1;
    g_autofree uint16_t *packed = g_new(uint16_t, count);
    for (size_t i = 0; i < count; i++) {
        double value = values[i * stride];
        packed[i] =
            GUINT16_TO_LE(isfinite(value) ? (uint16_t)lrint((value - low) / step) : PACKED_NAN);
    }
    return json_pack("{sf sf so}", "low", low <= high ? low : 0.0, "step", step, "data",
                     json_of_bytes(packed, count * sizeof *packed));
}

json_t *tg__pack_floats(const float *values, size_t count)
{
    return pack(values, count, 1);
}

json_t *tg__pack_mesh(const tg_mesh *mesh)
{
    json_t *axes = json_array();
    for (int axis = 0; axis < 3; axis++)
        json_array_append_new(axes,
                              pack((const float *)mesh->vertices + axis, mesh->vertex_count, 3));
    size_t corners = 3 * mesh->triangle_count, width = mesh->vertex_count > UINT16_MAX ? 4 : 2;
    g_autofree uint8_t *bytes = g_malloc(corners * width);
    for (size_t i = 0; i < corners; i++)
        for (size_t byte = 0; byte < width; byte++)
            bytes[i * width + byte] =
                (uint8_t)(((const uint32_t *)mesh->triangles)[i] >> (8 * byte));
    return json_pack("{so si so}", "axes", axes, "index_bytes", (int)width, "triangles",
                     json_of_bytes(bytes, corners * width));
}
