#include "Report/analysis.h"

enum {
    BODIES_SHOWN = 10
};

static void add_figure(tg__page *page, const char *label, double value, const char *unit)
{
    if (!isnan(value))
        tg__page_figure(page, label, value < 1e4 ? "%.4g%s" : "%.0f%s", value, unit);
}

static void add_printing(tg__page *page, const tg__analysed *f)
{
    g_autoptr(json_t) lines = tg__printing_obstacles(f);
    bool will_print = !json_array_size(lines);
    if (will_print)
        json_array_append_new(lines,
                              json_string("It is one closed piece that does not cross itself."));
    if (f->printing.cavities.count)
        json_array_append_new(lines,
                              json_sprintf("Closed cavities, which trap resin or powder: %zu.",
                                           f->printing.cavities.count));
    if (isnan(f->min_wall_mm))
        json_array_append_new(lines,
                              json_string("No least wall thickness was given, so none is judged."));
    tg__page_banner(page, will_print ? "pass" : "fail",
                    will_print ? "It will print" : "It will not print as it is", lines);
}

static void add_size(tg__page *page, const tg__analysed *f)
{
    tg__vec extent = tg__sub(f->high, f->low);
    add_figure(page, "Volume", f->volume_mm3, " mm³");
    add_figure(page, "Area", f->area_mm2, " mm²");
    tg__page_figure(page, "Bodies", "%u", f->bodies->len);
    if (f->porosity)
        tg__page_figure(page, "Porosity", "%.3g%%", f->porosity->percent);
    add_figure(page, "Mean thickness", f->thickness.mean_mm, " mm");
    if (f->has_walls)
        add_figure(page, "Thinnest wall", f->walls.thinnest_mm, " mm");
    tg__page_text(page, "It spans %.4g × %.4g × %.4g mm along x, y and z.", extent.x, extent.y,
                  extent.z);
    if (f->walls.thin.count)
        tg__page_text(page, "%.4g mm² of the surface lies on walls thinner than %g mm.",
                      f->walls.area_mm2, f->min_wall_mm);
    if (f->cut_area_mm2 > 0)
        tg__page_text(page,
                      "The edge of the grid cuts the material over %.4g mm², which is no part of "
                      "the area. The figures are of what was scanned.",
                      f->cut_area_mm2);
    for (char **note = f->notes; note && *note; note++)
        tg__page_text(page, "On reading: %s", *note);
}

static json_t *add_scene(json_t *scenes, const char *name, const tg__colour_scale *scale,
                         const tg__analysis_views *views)
{
    json_t *scene = tg__scene_new(name, "Local thickness", "mm", scale);
    json_object_set_new(scene, "eye", tg__json_numbers(views->eye.at, 3));
    json_object_set_new(scene, "up", tg__json_numbers(views->up.at, 3));
    json_array_append_new(scenes, scene);
    return scene;
}

static void add_highlight(json_t *scenes, const tg__highlight *shown,
                          const tg__analysis_views *views)
{
    static const char COLOUR[] = "#d55e00";
    json_t *scene = add_scene(scenes, shown->name, NULL, views), *points = json_array();
    json_array_append_new(json_object_get(scene, "meshes"),
                          json_pack("{s[ii] sf}", "mesh", 0, 0, "opacity", 0.2));
    json_object_update_new(tg__scene_add(scene, shown->mesh, NULL),
                           json_pack("{ss ss}", "colour", COLOUR, "name", shown->name));
    for (guint i = 0; i < shown->places->len; i++)
        json_array_append_new(
            points, json_pack("{so ss}", "position",
                              tg__json_numbers(g_array_index(shown->places, tg__vec, i).at, 3),
                              "colour", COLOUR));
    json_object_set_new(scene, "points", points);
}

static void add_view(tg__page *page, const tg__analysis_views *views)
{
    json_t *scenes = json_array();
    tg__scene_add(views->thickness_mm ? add_scene(scenes, "Local thickness", &views->scale, views)
                                      : add_scene(scenes, "Surface", NULL, views),
                  views->surface, views->thickness_mm);
    for (size_t i = 0; i < views->highlight_count; i++)
        add_highlight(scenes, &views->highlights[i], views);
    tg__page_widget(page, "view", json_pack("{so}", "scenes", scenes), views->still);
}

static json_t *json_of_stack(const tg__slice_stack *stack, int64_t slices)
{
    json_t *pictures = json_array(), *indices = json_array();
    for (guint i = 0; i < stack->pictures->len; i++) {
        gsize size;
        const guchar *png = g_bytes_get_data(stack->pictures->pdata[i], &size);
        g_autofree char *encoded = g_base64_encode(png, size);
        json_array_append_new(pictures, json_string_nocheck(encoded));
        json_array_append_new(indices, json_integer(g_array_index(stack->indices, int64_t, i)));
    }
    return json_pack("{so so sI sf sf so so}", "pictures", pictures, "indices", indices, "slices",
                     (json_int_t)slices, "width_mm", stack->width_mm, "height_mm", stack->height_mm,
                     "right", tg__json_numbers(stack->right.at, 3), "up",
                     tg__json_numbers(stack->up.at, 3));
}

static void add_slices(tg__page *page, const tg__analysed *f, const tg__analysis_views *views)
{
    tg__page_section(page, f->kind == TG__INPUT_SCAN ? "The segmentation" : "Slices");
    if (f->kind == TG__INPUT_SCAN)
        tg__page_text(
            page,
            "By the %s method, at a grey value of about %.5g. Every figure rests on it, so "
            "check that the outline follows the material.",
            tg_method_name(f->method), f->level);
    json_t *stacks = json_array();
    for (int axis = 2; axis >= 0; axis--)
        json_array_append_new(stacks, json_of_stack(&views->stacks[axis], f->grid.size[axis]));
    tg__page_widget(page, "slices",
                    json_pack("{so sf sb}", "stacks", stacks, "thickest_mm", views->scale.high,
                              "has_region", f->has_bone && f->bone_region != TG_BONE_REGION_GRID),
                    views->still_slice);
}

static void add_histogram(tg__page *page, const char *title, const tg__thickness_summary *summary,
                          double limit_mm)
{
    if (isnan(summary->mean_mm))
        return;
    json_t *plot = tg__plot_new(title, "Diameter of the largest inscribed sphere (mm)",
                                "Share of the volume (%)"),
           *middles = json_array(), *percents = json_array();
    for (int bin = 0;
         bin < TG__THICKNESS_BINS && bin * summary->bin_mm <= summary->greatest_mm * 1.01; bin++) {
        json_array_append_new(middles, tg__json_number((bin + 0.5) * summary->bin_mm));
        json_array_append_new(percents, tg__json_number(100 * summary->shares[bin]));
    }
    tg__plot_add(plot, title, "bars", middles, percents);
    tg__plot_mark(plot, "mean", summary->mean_mm);
    tg__plot_mark(plot, "least wall", limit_mm);
    tg__page_widget(page, "plot", plot, NULL);
}

static void add_bone(tg__page *page, const tg__analysed *f)
{
    static const char *const REGIONS[] = {"the whole grid", "the bone's envelope, cortex included",
                                          "the given box", "the given mask"};
    const tg__bone *b = &f->bone;
    tg__page_section(page, "Bone morphometry");
    tg__page_text(page, "Within %s: %.4g mm³.", REGIONS[f->bone_region], b->total_volume_mm3);
    add_figure(page, "Fraction BV/TV", 100 * b->volume_fraction, "%");
    add_figure(page, "Thickness Tb.Th", b->thickness.mean_mm, " mm");
    add_figure(page, "Separation Tb.Sp", b->separation.mean_mm, " mm");
    add_figure(page, "Number Tb.N", b->number_per_mm, " /mm");
    add_figure(page, "Surface BS/BV", b->surface_density_per_mm, " /mm");
    add_figure(page, "Connectivity Conn.D", b->connectivity_density_per_mm3, " /mm³");
    if (!isnan(b->anisotropy))
        tg__page_figure(page, "Anisotropy DA", "%.3f", b->anisotropy);
    tg__page_text(page,
                  "The trabeculae are %.1f voxels thick on average. Under about three, the "
                  "figures depend strongly on the grey level.",
                  b->thickness.mean_mm / tg__voxel_size_mm(&f->grid));
    add_histogram(page, "Trabecular thickness", &b->thickness, NAN);
    add_histogram(page, "Trabecular separation", &b->separation, NAN);
}

static void add_bodies(tg__page *page, const GArray *bodies)
{
    g_autoptr(tg__table) table = tg__table_new("Body", "x (mm)", "y (mm)", "z (mm)",
                                               "Enclosed volume (mm³)", "Area (mm²)", NULL);
    for (size_t i = 0; i < MIN(bodies->len, BODIES_SHOWN); i++) {
        const tg__shell *body = &g_array_index(bodies, tg__shell, i);
        tg__table_row(table, "zfffff", i + 1, body->centre.x, body->centre.y, body->centre.z,
                      body->volume_mm3, body->area_mm2);
    }
    tg__page_section(page, "Bodies");
    tg__page_text(page, "The figures above are of all %u bodies together; bodies.csv lists them.",
                  bodies->len);
    tg__page_table(page, table);
}

tg_status tg__write_analysis_page(tg__output *output, const tg__analysed *f,
                                  const tg__analysis_views *views, const json_t *results)
{
    /* The name as the provenance has it, with any identifier withheld. */
    const char *name =
        json_string_value(json_object_get(json_object_get(results, "provenance"), "input"));
    g_autoptr(tg__page) page = tg__page_new(f->title ? f->title : "Analysis", name);
    if (f->back_link)
        tg__page_parent(page, "← All parts", f->back_link);
    if (f->kind == TG__INPUT_MESH)
        add_printing(page, f);
    add_size(page, f);
    add_view(page, views);
    if (f->has_bone)
        add_bone(page, f);
    if (views->stacks[0].pictures)
        add_slices(page, f, views);
    if (f->porosity)
        tg__page_porosity(page, f->porosity);
    if (!isnan(f->thickness.mean_mm) && !(f->has_bone && f->bone_region == TG_BONE_REGION_GRID)) {
        tg__page_section(page, "Thickness");
        add_histogram(page, "Local thickness", &f->thickness, f->min_wall_mm);
    }
    if (f->bodies->len > 1)
        add_bodies(page, f->bodies);
    return tg__page_write(output, page, results);
}
