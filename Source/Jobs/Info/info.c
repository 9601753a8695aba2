#include "tomogauge/info.h"

#include "Core/options.h"
#include "Geometry/annotations.h"
#include "IO/Volumes/catalogue.h"
#include "IO/input.h"
#include "Report/json.h"

static const char *const TYPE_NAMES[] = {"uint8", "int16", "uint16", "int32", "float32"};

/* Both forms are made side by side. */
typedef struct description {
    json_t *json;
    GString *text;
} description;

static void description_clear(description *both)
{
    json_decref(both->json);
    g_string_free(both->text, true);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(description, description_clear)

static G_GNUC_PRINTF(3, 4) void add_line(GString *text, const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *value = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    for (char *at = value; *at; at++)
        *at = g_ascii_iscntrl(*at) ? ' ' : *at;
    g_string_append_printf(text, "  %-13s%s\n", label, value);
}

static void describe_cloud(description *out, const tg_mesh *cloud, tg__vec origin_mm)
{
    tg__vec low, high;
    tg__points_bounds(&low, &high, cloud->vertices, cloud->vertex_count);
    json_object_set_new(out->json, "point_cloud",
                        json_pack("{sI so so}", "points", (json_int_t)cloud->vertex_count, "low_mm",
                                  tg__json_numbers(tg__add(low, origin_mm).at, 3), "high_mm",
                                  tg__json_numbers(tg__add(high, origin_mm).at, 3)));
    g_string_append_printf(out->text, "Point cloud: %zu points\n", cloud->vertex_count);
    add_line(out->text, "extent", "%g x %g x %g mm", high.x - low.x, high.y - low.y,
             high.z - low.z);
}

static tg_status describe_mesh(description *out, const char *path, const tg_read_options *options)
{
    g_autoptr(tg_mesh) mesh = NULL;
    tg_mesh_facts facts;
    tg__vec origin_mm = TG__ANY_ORIGIN;
    TG_TRY(tg__surface_read_about(&mesh, &origin_mm, path, options, true));
    if (mesh->triangle_count == 0) {
        describe_cloud(out, mesh, origin_mm);
        return TG_OK;
    }
    TG_TRY(tg_mesh_describe(&facts, mesh));
    for (int axis = 0; axis < 3; axis++) {
        facts.low_mm[axis] += origin_mm.at[axis];
        facts.high_mm[axis] += origin_mm.at[axis];
    }
    json_t *json = json_pack(
        "{sI sI so so sb so sI sI sI so so}", "triangles", (json_int_t)mesh->triangle_count,
        "vertices", (json_int_t)mesh->vertex_count, "area_mm2", tg__json_number(facts.area_mm2),
        "volume_mm3", tg__json_number(facts.volume_mm3), "closed", facts.closed, "genus",
        facts.genus < 0 ? json_null() : json_integer(facts.genus), "pieces",
        (json_int_t)facts.pieces, "border_edges", (json_int_t)facts.border_edges,
        "non_manifold_edges", (json_int_t)facts.non_manifold_edges, "low_mm",
        tg__json_numbers(facts.low_mm, 3), "high_mm", tg__json_numbers(facts.high_mm, 3));
    json_object_set_new(out->json, "mesh", json);
    const char *why = facts.closed ? "the mesh is not manifold" : "the mesh is open";
    if (!facts.closed)
        json_object_set_new(json, "volume_mm3_reason", json_string(why));
    if (facts.genus < 0)
        json_object_set_new(json, "genus_reason", json_string(why));

    tg__vec extent = tg__sub(tg__load_doubles(facts.high_mm), tg__load_doubles(facts.low_mm));
    g_string_append_printf(out->text, "Mesh: %zu triangles, %zu vertices\n", mesh->triangle_count,
                           mesh->vertex_count);
    add_line(out->text, "extent", "%g x %g x %g mm", extent.x, extent.y, extent.z);
    add_line(out->text, "area", "%.7g mm2", facts.area_mm2);
    if (facts.closed)
        add_line(out->text, "volume", "%.7g mm3", facts.volume_mm3);
    add_line(out->text, "closed", "%s (%zu border edges, %zu non-manifold edges)",
             facts.closed ? "yes" : "no", facts.border_edges, facts.non_manifold_edges);
    add_line(out->text, "pieces", "%zu", facts.pieces);
    if (facts.genus >= 0)
        add_line(out->text, "genus", "%lld", (long long)facts.genus);
    return TG_OK;
}

static tg_status describe_points(description *out, const char *path)
{
    g_autoptr(tg_points) points = NULL;
    TG_TRY(tg_points_read(&points, path));
    json_t *list = json_array();
    json_object_set_new(out->json, "points", list);
    g_string_append_printf(out->text, "Points: %zu, in mm and LPS\n", points->count);
    for (size_t i = 0; i < points->count; i++) {
        const double *at = points->positions_mm[i];
        json_array_append_new(list, json_pack("{so so}", "name", tg__json_text(points->names[i]),
                                              "position_mm",
                                              isnan(*at) ? json_null() : tg__json_numbers(at, 3)));
        if (isnan(*at))
            add_line(out->text, "", "%38s  %s", "not placed", points->names[i]);
        else
            add_line(out->text, "", "%12g %12g %12g  %s", at[0], at[1], at[2], points->names[i]);
    }
    return TG_OK;
}

static void describe_grid(json_t *json, GString *text, const tg_grid *grid, bool has_spacing)
{
    const double *spacing = grid->spacing_mm, *origin = grid->origin_mm;
    const int64_t *size = grid->size;
    json_t *direction = json_array();
    for (int row = 0; row < 3; row++)
        json_array_append_new(direction, tg__json_numbers(grid->direction[row], 3));
    json_object_update_new(json, json_pack("{s[III] so so so}", "size", (json_int_t)size[0],
                                           (json_int_t)size[1], (json_int_t)size[2], "spacing_mm",
                                           has_spacing ? tg__json_numbers(spacing, 3) : json_null(),
                                           "origin_mm", tg__json_numbers(origin, 3), "direction",
                                           direction));
    add_line(text, "size", "%d x %d x %d voxels", (int)size[0], (int)size[1], (int)size[2]);
    if (has_spacing) {
        add_line(text, "voxel size", "%g x %g x %g mm", spacing[0], spacing[1], spacing[2]);
        add_line(text, "extent", "%g x %g x %g mm", spacing[0] * (double)size[0],
                 spacing[1] * (double)size[1], spacing[2] * (double)size[2]);
    } else {
        const char *why = tg__worded("no reliable voxel size is stated; give it with --spacing");
        json_object_set_new(json, "spacing_mm_reason", json_string(why));
        add_line(text, "voxel size", "unknown: %s", why);
    }
    add_line(text, "origin", "%g, %g, %g mm (LPS)", origin[0], origin[1], origin[2]);
    for (int axis = 0; axis < 3; axis++)
        add_line(text, axis ? "" : "axes", "%7.4f %7.4f %7.4f", grid->direction[0][axis] + 0.0,
                 grid->direction[1][axis] + 0.0, grid->direction[2][axis] + 0.0);
}

static void describe_segments(json_t *json, GString *text, const tg_volume *volume)
{
    const tg__annotations *annotations = tg__annotations_of(volume);
    if (!annotations || annotations->segments->len == 0)
        return;
    json_t *list = json_array();
    json_object_set_new(json, "segments", list);
    for (guint i = 0; i < annotations->segments->len; i++) {
        const tg__named_label *segment = annotations->segments->pdata[i];
        json_array_append_new(list, json_pack("{sI so}", "label", (json_int_t)segment->number,
                                              "name", tg__json_text(segment->name)));
        add_line(text, i ? "" : "segments", "%" G_GINT64_FORMAT " %s", segment->number,
                 segment->name ? segment->name : "");
    }
}

static tg_status describe_volume(json_t *json, GString *text, const tg__entry *entry,
                                 const tg_read_options *options)
{
    tg__request request = {*options, .any_spacing = true};
    g_autoptr(tg_volume) volume = NULL;
    TG_TRY(tg__entry_load(&volume, entry, &request));
    describe_grid(json, text, &volume->grid, !request.spacing_is_unknown);
    double low, high;
    tg__voxels_range(&low, &high, volume);
    json_t *notes = json_array();
    json_object_update_new(json, json_pack("{ss sf sf so sf so}", "type", TYPE_NAMES[volume->type],
                                           "minimum", low, "maximum", high, "padding_value",
                                           tg__json_number(volume->padding_value), "tilt_degrees",
                                           volume->tilt_degrees, "notes", notes));
    add_line(text, "values", "%g to %g (%s)", low, high, TYPE_NAMES[volume->type]);
    if (!isnan(volume->padding_value))
        add_line(text, "padding", "%g", volume->padding_value);
    describe_segments(json, text, volume);
    for (char **note = volume->notes; note && *note; note++) {
        json_array_append_new(notes, tg__json_text(*note));
        add_line(text, "note", "%s", *note);
    }
    return TG_OK;
}

/* The path below the folder that was named. */
static const char *short_path(const tg__entry *entry)
{
    const char *root = entry->catalogue->path, *slash = strrchr(entry->path, '/');
    if (g_str_has_prefix(entry->path, root) && entry->path[strlen(root)])
        return entry->path + strlen(root) + (entry->path[strlen(root)] == '/');
    return slash ? slash + 1 : entry->path;
}

static json_t *begin_entry(json_t *list, GString *text, const char *heading, const tg__entry *entry)
{
    json_t *json = json_pack("{so so so}", "title", tg__json_text(entry->title), "description",
                             tg__json_text(entry->description), "first_file",
                             tg__json_text(short_path(entry)));
    json_array_append_new(list, json);
    g_string_append_printf(text, "%s: %s\n", heading, entry->title);
    if (entry->description && *entry->description)
        add_line(text, "description", "%s", entry->description);
    add_line(text, entry->members->len > 1 ? "first file" : "file", "%s", short_path(entry));
    return json;
}

static tg_status describe_volumes(description *out, const char *path,
                                  const tg_read_options *options)
{
    g_autoptr(tg__catalogue) catalogue = NULL;
    TG_TRY(tg__catalogue_open(&catalogue, path));
    const tg__entry *only = NULL;
    if (options->series || catalogue->volumes->len < 2)
        TG_TRY(tg__catalogue_choose(&only, catalogue, options->series));
    json_t *volumes = json_array(), *left_out = json_array();
    json_object_update_new(out->json,
                           json_pack("{so so}", "volumes", volumes, "left_out", left_out));
    for (guint i = 0; i < catalogue->volumes->len; i++) {
        const tg__entry *entry = catalogue->volumes->pdata[i];
        if (only && entry != only)
            continue;
        g_autofree char *heading = catalogue->volumes->len > 1
                                       ? g_strdup_printf(tg__worded("--series %u"), i + 1)
                                       : g_strdup("Volume");
        json_t *json = begin_entry(volumes, out->text, heading, entry);
        json_object_set_new(json, "series", json_integer(i + 1));
        tg_status status = describe_volume(json, out->text, entry, options);
        if (status == TG_OK)
            continue;
        if (only || status == TG_CANCELLED)
            return status;
        json_object_set_new(json, "error", tg__json_text(tg_last_error()));
        add_line(out->text, "refused", "%s", tg_last_error());
    }
    for (guint i = 0; i < catalogue->left_out->len; i++) {
        const tg__entry *entry = catalogue->left_out->pdata[i];
        json_object_set_new(begin_entry(left_out, out->text, "Left out", entry), "reason",
                            json_string(entry->reason));
        add_line(out->text, "reason", "%s", entry->reason);
    }
    return TG_OK;
}

/* A small CSV file has landmarks, which are listed with their names. */
static bool is_list_of_points(const char *path)
{
    const int64_t most_bytes = 1 << 18;
    int64_t size;
    return tg__has_extension(path, ".csv") &&
           (tg__file_size(&size, path) != TG_OK || size <= most_bytes);
}

tg_status tg_info(char **out, const char *path, tg_info_style style, const tg_read_options *given)
{
    *out = NULL;
    tg_read_options options;
    TG_TRY(tg__read_options(&options, given));
    g_auto(description) both = {json_pack("{si}", "format", 1), g_string_new(NULL)};
    if (tg_path_is_mesh(path) || (tg__path_is_point_cloud(path) && !is_list_of_points(path)))
        TG_TRY(describe_mesh(&both, path, &options));
    else if (tg__has_extension(path, ".json") || tg__has_extension(path, "csv"))
        TG_TRY(describe_points(&both, path));
    else
        TG_TRY(describe_volumes(&both, path, &options));
    *out = style == TG_INFO_JSON ? tg__json_dump(both.json) : g_strdup(both.text->str);
    return TG_OK;
}
