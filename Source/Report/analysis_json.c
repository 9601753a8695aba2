/* An analysis as JSON, as tables and in a few lines of text. */
#include "Report/analysis.h"

const char *const TG__BONE_REGION_NAMES[] = {"grid", "envelope", "box", "mask"};

static void set_count(json_t *object, const char *key, size_t count)
{
    json_object_set_new(object, key, json_integer((json_int_t)count));
}

static json_t *json_of_thickness(const tg__thickness_summary *summary)
{
    json_t *entry = json_object();
    TG_SET_FIELD(entry, summary, mean_mm);
    TG_SET_FIELD(entry, summary, sd_mm);
    TG_SET_FIELD(entry, summary, greatest_mm);
    TG_SET_FIELD(entry, summary, bin_mm);
    json_object_set_new(
        entry, "shares",
        tg__json_numbers(summary->shares, isnan(summary->bin_mm) ? 0 : TG__THICKNESS_BINS));
    return entry;
}

static json_t *json_of_bone(const tg__analysed *f)
{
    const tg__bone *bone = &f->bone;
    json_t *entry = json_pack("{ss}", "region", TG__BONE_REGION_NAMES[f->bone_region]);
    if (f->bone_region == TG_BONE_REGION_ENVELOPE)
        TG_SET_FIELD(entry, f, envelope_mm);
    TG_SET_FIELD(entry, bone, total_volume_mm3);
    TG_SET_FIELD(entry, bone, bone_volume_mm3);
    TG_SET_FIELD(entry, bone, bone_surface_mm2);
    TG_SET_FIELD(entry, bone, volume_fraction);
    tg__json_set_number(entry, "thickness_mm", bone->thickness.mean_mm);
    tg__json_set_number(entry, "thickness_sd_mm", bone->thickness.sd_mm);
    tg__json_set_number(entry, "separation_mm", bone->separation.mean_mm);
    tg__json_set_number(entry, "separation_sd_mm", bone->separation.sd_mm);
    TG_SET_FIELD(entry, bone, number_per_mm);
    TG_SET_FIELD(entry, bone, surface_density_per_mm);
    TG_SET_FIELD(entry, bone, connectivity);
    TG_SET_FIELD(entry, bone, connectivity_density_per_mm3);
    TG_SET_FIELD(entry, bone, anisotropy);
    json_object_set_new(entry, "main_direction", tg__json_numbers(bone->main_direction.at, 3));
    return entry;
}

static json_t *json_of_walls(const tg__analysed *f)
{
    json_t *entry = json_object();
    TG_SET_FIELD(entry, &f->walls, thinnest_mm);
    json_object_set_new(entry, "thinnest_place_mm",
                        isnan(f->walls.thinnest_mm)
                            ? json_null()
                            : tg__json_numbers(f->walls.thinnest_place.at, 3));
    TG_SET_FIELD(entry, f, min_wall_mm);
    tg__json_set_number(entry, "thin_area_mm2", f->walls.area_mm2);
    return entry;
}

json_t *tg__printing_obstacles(const tg__analysed *f)
{
    const tg__printing *p = &f->printing;
    const struct {
        const char *what;
        size_t count;
    } faults[] = {{"Open edges", p->open_edges.count},
                  {"Edges with more than two triangles", p->non_manifold_edges.count},
                  {"Triangles that cross others", p->self_intersections.count},
                  {"Loose pieces beside the largest", p->loose_pieces.count}};
    json_t *lines = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++)
        if (faults[i].count)
            json_array_append_new(lines, json_sprintf("%s: %zu.", faults[i].what, faults[i].count));
    if (f->walls.thin.count)
        json_array_append_new(
            lines, json_sprintf("Walls under %g mm: %.3g mm2 of surface, down to %.3g mm.",
                                f->min_wall_mm, f->walls.area_mm2, f->walls.thinnest_mm));
    return lines;
}

static json_t *json_of_printing(const tg__analysed *f)
{
    json_t *obstacles = tg__printing_obstacles(f);
    json_t *entry =
        json_pack("{sb so}", "printable", !json_array_size(obstacles), "obstacles", obstacles);
    set_count(entry, "open_edges", f->printing.open_edges.count);
    set_count(entry, "non_manifold_edges", f->printing.non_manifold_edges.count);
    set_count(entry, "self_intersecting_triangles", f->printing.self_intersections.count);
    set_count(entry, "loose_pieces", f->printing.loose_pieces.count);
    set_count(entry, "cavities", f->printing.cavities.count);
    return entry;
}

void tg__json_add_analysis(json_t *results, const tg__analysed *f)
{
    json_t *input =
        json_pack("{ss s[]}", "kind", (const char *[]){"scan", "mask", "mesh"}[f->kind], "notes");
    for (char **note = f->notes; note && *note; note++)
        json_array_append_new(json_object_get(input, "notes"), tg__json_text(*note));
    if (f->grid.size[0])
        json_object_set_new(input, "spacing_mm", tg__json_numbers(f->grid.spacing_mm, 3));
    if (f->kind == TG__INPUT_SCAN) {
        json_object_set_new(input, "method", json_string(tg_method_name(f->method)));
        TG_SET_FIELD(input, f, level);
    }
    json_object_set_new(results, "input", input);
    TG_SET_FIELD(results, f, volume_mm3);
    TG_SET_FIELD(results, f, area_mm2);
    TG_SET_FIELD(results, f, cut_area_mm2);
    json_object_set_new(results, "extent_mm", tg__json_numbers(tg__sub(f->high, f->low).at, 3));
    json_object_set_new(results, "low_mm", tg__json_numbers(f->low.at, 3));
    json_object_set_new(results, "high_mm", tg__json_numbers(f->high.at, 3));
    set_count(results, "bodies", f->bodies->len);
    json_object_set_new(results, "porosity",
                        f->porosity ? tg__json_porosity(f->porosity) : json_null());
    json_object_set_new(results, "thickness", json_of_thickness(&f->thickness));
    if (f->has_walls)
        json_object_set_new(results, "walls", json_of_walls(f));
    if (f->has_bone)
        json_object_set_new(results, "morphometry", json_of_bone(f));
    if (f->kind == TG__INPUT_MESH)
        json_object_set_new(results, "printing", json_of_printing(f));
}

tg_status tg__write_analysis_tables(tg__output *output, const tg__analysed *f)
{
    g_autoptr(tg__table) bodies =
        tg__table_new("id", "x", "y", "z", "volume_mm3", "area_mm2", NULL);
    for (size_t i = 0; i < f->bodies->len; i++) {
        const tg__shell *body = &g_array_index(f->bodies, tg__shell, i);
        tg__table_row(bodies, "zfffff", i + 1, body->centre.x, body->centre.y, body->centre.z,
                      body->volume_mm3, body->area_mm2);
    }
    TG_TRY(tg__table_write(output, "bodies.csv", bodies));
    return f->porosity ? tg__write_pore_tables(output, f->porosity) : TG_OK;
}

static void summarise_pores(GString *text, const tg__porosity *p)
{
    g_string_append_printf(text, "Pores      %zu, porosity %.3g%%", p->pore_count, p->percent);
    if (p->pore_count)
        g_string_append_printf(text, ", the largest %.3g mm", p->pores[0].diameter_mm);
    if (!isnan(p->detection_limit_mm))
        g_string_append_printf(text, "; detection limit %.2g mm\nInclusions %zu",
                               p->detection_limit_mm, p->inclusion_count);
    if (p->doubtful_count)
        g_string_append_printf(text, "\nDoubtful   %zu dark places, left out", p->doubtful_count);
    g_string_append_c(text, '\n');
}

char *tg__analysis_summary(const tg__analysed *f)
{
    GString *text = g_string_new(NULL);
    tg__vec extent = tg__sub(f->high, f->low);
    if (f->kind == TG__INPUT_SCAN && !isnan(f->level))
        g_string_append_printf(text, "Level      %.5g (%s)\n", f->level, tg_method_name(f->method));
    if (!isnan(f->volume_mm3))
        g_string_append_printf(text, "Volume     %.6g mm3\n", f->volume_mm3);
    g_string_append_printf(text,
                           "Area       %.6g mm2\nExtent     %.4g x %.4g x %.4g mm\n"
                           "Bodies     %u\n",
                           f->area_mm2, extent.x, extent.y, extent.z, f->bodies->len);
    if (f->porosity)
        summarise_pores(text, f->porosity);
    if (!isnan(f->thickness.mean_mm))
        g_string_append_printf(text, "Thickness  %.4g mm (SD %.3g)\n", f->thickness.mean_mm,
                               f->thickness.sd_mm);
    if (f->has_walls && !isnan(f->walls.thinnest_mm))
        g_string_append_printf(text, "Thinnest   %.3g mm\n", f->walls.thinnest_mm);
    if (f->kind != TG__INPUT_MESH && f->walls.thin.count)
        g_string_append_printf(text, "Under %g mm: %.3g mm2 of surface\n", f->min_wall_mm,
                               f->walls.area_mm2);
    const tg__bone *b = &f->bone;
    if (f->has_bone)
        g_string_append_printf(
            text,
            "BV/TV      %.4g, in the %s\nTb.Th      %.4g mm\nTb.Sp      %.4g mm\n"
            "Tb.N       %.4g /mm\nBS/BV      %.4g /mm\nConn.D     %.4g /mm3\nDA         %.3f\n",
            b->volume_fraction, TG__BONE_REGION_NAMES[f->bone_region], b->thickness.mean_mm,
            b->separation.mean_mm, b->number_per_mm, b->surface_density_per_mm,
            b->connectivity_density_per_mm3, b->anisotropy);
    if (f->kind == TG__INPUT_MESH) {
        g_autoptr(json_t) obstacles = tg__printing_obstacles(f);
        g_string_append_printf(text, "Printable  %s\n", json_array_size(obstacles) ? "no" : "yes");
        for (size_t i = 0; i < json_array_size(obstacles); i++)
            g_string_append_printf(text, "  %s\n", json_string_value(json_array_get(obstacles, i)));
    }
    return g_string_free(text, false);
}
