#include "Report/evaluation.h"

static const char FOREIGN_COLOUR[] = "#009e73";
static const double RAREST_GREY_SHOWN = 1e-6;

static void add_length(tg__page *page, const char *label, const char *sign, double mm)
{
    if (isnan(mm))
        tg__page_figure(page, label, "–");
    else if (fabs(mm) < 0.9995)
        tg__page_figure(page, label, "%s%.*f µm", mm < 0 ? "−" : sign, fabs(mm) < 0.1,
                        1000 * fabs(mm));
    else
        tg__page_figure(page, label, "%s%.2f mm", mm < 0 ? "−" : sign, fabs(mm));
}

static void add_share(tg__page *page, const char *label, const char *sign, double share)
{
    if (!isnan(share))
        tg__page_figure(page, label, "%s%.2f%%", share < 0 ? "−" : sign, 100 * fabs(share));
}

static void add_verdict(tg__page *page, const tg__findings *f, json_t *results)
{
    static const char *const headlines[] = {NULL, "Pass", "Fail", "Inconclusive"};
    const tg_method_result *first = &f->methods[0];
    const tg_surface_metrics *surface = &first->metrics.surface;
    g_autofree char *diagnosis = tg_alignment_diagnosis(&f->alignment);
    if (f->verdict.kind) {
        g_autofree char *headline =
            g_strdup_printf("%s at ±%g mm", headlines[f->verdict.kind], f->options.tolerance_mm);
        tg__page_banner(page, tg_verdict_name(f->verdict.kind), headline,
                        json_object_get(results, "verdict_reasons"));
    } else {
        g_autoptr(json_t) lines =
            json_pack("[s]", diagnosis ? diagnosis : "Give a tolerance for a verdict.");
        tg__page_banner(page, diagnosis ? "fail" : "plain",
                        diagnosis ? "Wrong reference" : "Measured, not judged", lines);
    }
    add_length(page, "Mean distance", "", surface->mean_distance_mm);
    add_length(page, "Signed mean", "+", surface->signed_mean_mm);
    add_length(page, "Hausdorff 95%", "", surface->hausdorff95_mm);
    add_length(page, "Greatest distance", "", surface->hausdorff_mm);
    add_share(page, "Within tolerance", "",
              MIN(surface->test_within_tolerance, surface->reference_within_tolerance));
    if (!isnan(first->metrics.voxel.dice))
        tg__page_figure(page, "Dice", "%.4f", first->metrics.voxel.dice);
    if (f->coverage > f->options.pass_share && !f->cuts)
        add_share(page, "Volume difference", "+", first->volume_mm3 / f->reference.volume_mm3 - 1);
    add_share(page, "Coverage", "", f->coverage);
    add_length(page, "Uncertainty U", "", f->verdict.uncertainty_mm);
    if (first->unmeasured_area_mm2 > 0 || first->foreign_volume_mm3 > 0)
        tg__page_text(page,
                      "Left out of the scores: %.4g mm³ of foreign material, and %.4g mm² of the "
                      "reference (%.2f%%) that could not be measured.",
                      first->foreign_volume_mm3, first->unmeasured_area_mm2,
                      100 * first->unmeasured_area_mm2 / f->reference.area_mm2);
}

static json_t *add_scene(json_t *scenes, const char *name, bool of_thickness,
                         const tg__illustrations *shown)
{
    json_t *scene = of_thickness
                        ? tg__scene_new(name, "Wall thickness", "mm", &shown->thickness_scale)
                        : tg__scene_new(name, "Deviation: blue is missing material, red is excess",
                                        "mm", &shown->deviation_scale);
    json_object_set_new(scene, "eye", tg__json_numbers(shown->eye.at, 3));
    json_object_set_new(scene, "up", tg__json_numbers(shown->up.at, 3));
    json_object_set_new(scene, "fit_solid", json_true());
    json_object_set_new(json_object_get(scene, "scale"), "missing", json_string("not measured"));
    json_array_append_new(scenes, scene);
    return scene;
}

/* A mesh that another scene has already is not stored again. */
static void share_mesh(json_t *scene, size_t other_scene, const float *values, size_t count)
{
    json_array_append_new(json_object_get(scene, "meshes"),
                          json_pack("{s[ii] so}", "mesh", (int)other_scene, 0, "values",
                                    tg__pack_floats(values, count)));
}

static void add_maps(tg__page *page, const tg__findings *f, const tg__illustrations *shown)
{
    json_t *scenes = json_array();
    size_t scene_of_method[TG_MOST_METHODS] = {0};
    for (size_t i = 0; i < f->options.method_count; i++) {
        const tg__map *map = shown->maps[i];
        if (!map)
            continue;
        size_t same = 0;
        while (shown->maps[same] != map)
            same++;
        scene_of_method[i] = json_array_size(scenes);
        json_t *scene = add_scene(scenes, tg_method_name(f->methods[i].method), false, shown);
        if (same < i)
            share_mesh(scene, scene_of_method[same], map->deviations_mm, map->mesh->vertex_count);
        else
            tg__scene_add(scene, map->mesh, map->deviations_mm);
        if (i == 0 && shown->foreign)
            json_object_update_new(tg__scene_add(scene, shown->foreign, NULL),
                                   json_pack("{ss ss sf}", "name", "foreign material", "colour",
                                             FOREIGN_COLOUR, "opacity", 0.25));
    }
    size_t of_reference = json_array_size(scenes);
    const tg__map *reference = shown->reference, *part = shown->maps[0];
    tg__scene_add(add_scene(scenes, "on the reference", false, shown), reference->mesh,
                  reference->deviations_mm);
    if (part)
        share_mesh(add_scene(scenes, "wall thickness of the part", true, shown), 0,
                   part->thicknesses_mm, part->mesh->vertex_count);
    share_mesh(add_scene(scenes, "wall thickness of the reference", true, shown), of_reference,
               reference->thicknesses_mm, reference->mesh->vertex_count);
    tg__page_section(page, "Deviation map");
    tg__page_widget(page, "view", json_pack("{so}", "scenes", scenes), shown->deviation_still);
}

static void add_patches(tg__page *page, const tg__findings *f)
{
    tg__page_section(page, "Worst patches");
    if (!f->patches->len) {
        tg__page_text(page, "No resolvable patch deviates by more than %.3g mm.",
                      f->patch_limit_mm);
        return;
    }
    tg__page_text(
        page,
        "Connected areas that deviate by more than %.3g mm. Places are the scan's LPS millimetres.",
        f->patch_limit_mm);
    g_autoptr(tg__table) table =
        tg__table_new("Material", "Peak (mm)", "Area (mm²)", "Across (mm)", "x", "y", "z", NULL);
    for (guint i = 0; i < f->patches->len; i++) {
        const tg__patch *p = &g_array_index(f->patches, tg__patch, i);
        tg__table_row(table, "sffffff", p->peak_mm > 0 ? "excess" : "missing", p->peak_mm,
                      p->area_mm2, p->width_mm, p->place.x, p->place.y, p->place.z);
    }
    tg__page_table(page, table);
}

static void add_sections(tg__page *page, const tg__findings *f, const tg__illustrations *shown)
{
    static const char *const captions[] = {"At one column", "At one row", "At one slice"};
    tg__page_section(page, "Slices");
    tg__page_text(page,
                  "Through %s, at %.1f, %.1f, %.1f. Magenta is the reference, yellow the measured "
                  "surface, green foreign material.",
                  f->patches->len ? "the worst patch" : "the middle", shown->section_place.x,
                  shown->section_place.y, shown->section_place.z);
    for (int axis = 2; axis >= 0; axis--)
        tg__page_picture(page, shown->sections[axis],
                         axis == 0 && f->patches->len ? "At one column, close up" : captions[axis]);
}

/* As percentages; those under `least` are left out. */
static void plot_spread(json_t *plot, const char *name, const char *style, const tg__spread *spread,
                        double least)
{
    double x[TG__PLOT_BINS], y[TG__PLOT_BINS];
    for (int bin = 0; bin < TG__PLOT_BINS; bin++) {
        x[bin] = spread->low + (spread->high - spread->low) * (bin + 0.5) / TG__PLOT_BINS;
        y[bin] = spread->shares[bin] < least ? NAN : 100 * spread->shares[bin];
    }
    if (isfinite(spread->high))
        tg__plot_add(plot, name, style, tg__json_numbers(x, TG__PLOT_BINS),
                     tg__json_numbers(y, TG__PLOT_BINS));
}

static void add_methods(tg__page *page, const tg__findings *f, const tg__illustrations *shown,
                        json_t *results)
{
    json_t *deviations =
        tg__plot_new("Deviation of the part's surface", "Deviation (mm)", "Area (%)");
    json_t *greys =
        tg__plot_new("Grey values, and each method's level", "Grey value", "Voxels (%)");
    json_object_set_new(greys, "log_y", json_true());
    plot_spread(greys, "scan", "steps", &shown->greys, RAREST_GREY_SHOWN);
    for (int c = 0; c < shown->mixture_count; c++) {
        g_autofree char *name = g_strdup_printf("Gaussian %d of the mixture", c + 1);
        plot_spread(greys, name, "line", &shown->mixture[c], RAREST_GREY_SHOWN);
    }
    for (size_t i = 0; i < f->options.method_count; i++) {
        plot_spread(deviations, tg_method_name(f->methods[i].method), "steps",
                    &shown->deviations[i], 0);
        tg__plot_mark(greys, tg_method_name(f->methods[i].method), f->methods[i].level);
    }
    tg__plot_mark(deviations, "tolerance", f->options.tolerance_mm);
    tg__plot_mark(deviations, "", -f->options.tolerance_mm);
    tg__page_section(page, "Methods side by side");
    tg__page_widget(page, "plot", deviations, NULL);
    if (f->scan)
        tg__page_widget(page, "plot", greys, NULL);
    else
        json_decref(greys);
    g_autoptr(tg__table) table = tg__metrics_by_method(results);
    tg__page_table(page, table);
    for (size_t i = 0; i < f->options.method_count; i++) {
        const tg_metrics *m = &f->methods[i].metrics;
        if (m->surface.undefined || (i == 0 && m->voxel.undefined))
            tg__page_text(page, "%s lacks some figures: %s.", tg_method_name(f->methods[i].method),
                          m->surface.undefined ? m->surface.undefined : m->voxel.undefined);
    }
    json_t *notes = json_object_get(results, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++)
        tg__page_text(page, "%s", json_string_value(json_array_get(notes, i)));
}

static void add_wall_row(tg__table *table, const char *name, const tg__walls *walls, json_t *voids)
{
    tg__table_row(table, "sffffoo", name, walls->p1_mm, walls->p5_mm, walls->median_mm,
                  walls->p95_mm, json_incref(json_object_get(voids, "count")),
                  json_incref(json_object_get(voids, "volume_mm3")));
}

static void add_walls(tg__page *page, const tg__findings *f, const tg__illustrations *shown,
                      json_t *results)
{
    tg__page_section(page, "Wall thickness and voids");
    json_t *plot = tg__plot_new("Wall thickness", "Thickness (mm)", "Area (%)"),
           *voids = json_object_get(results, "voids");
    plot_spread(plot, "part", "steps", &f->walls.spread, 0);
    plot_spread(plot, "reference", "steps", &f->reference_walls.spread, 0);
    tg__page_widget(page, "plot", plot, NULL);
    g_autofree char *caption = g_strdup_printf(
        "From both sides: purple is 0, yellow %.3g mm or more", shown->thickness_scale.high);
    tg__page_picture(page, shown->thickness_still, caption);
    g_autoptr(tg__table) table = tg__table_new("", "1% thinner than (mm)", "5% (mm)", "Median (mm)",
                                               "95% (mm)", "Voids", "Their volume (mm³)", NULL);
    add_wall_row(table, "Part", &f->walls, json_object_get(voids, "part"));
    add_wall_row(table, "Reference", &f->reference_walls, json_object_get(voids, "reference"));
    tg__page_table(page, table);
    json_t *largest = json_object_get(json_object_get(voids, "part"), "largest");
    g_autoptr(tg__table) list =
        tg__table_new("Largest voids of the part", "Volume (mm³)", "x", "y", "z", NULL);
    for (size_t i = 0; i < json_array_size(largest); i++) {
        const tg__void *each = &g_array_index(f->voids, tg__void, i);
        tg__table_row(list, "offff", json_sprintf("Void %zu", i + 1), each->volume_mm3,
                      each->centre.x, each->centre.y, each->centre.z);
    }
    if (json_array_size(largest))
        tg__page_table(page, list);
}

static void add_nudges(tg__page *page, const char *title, const char *x_label,
                       const tg__nudges *nudges)
{
    json_t *plot = tg__plot_new(title, x_label, "Overlap");
    tg__plot_add(plot, "Dice", "line", tg__json_numbers(nudges->sizes, TG__NUDGES),
                 tg__json_numbers(nudges->dice, TG__NUDGES));
    tg__plot_add(plot, "Jaccard", "line", tg__json_numbers(nudges->sizes, TG__NUDGES),
                 tg__json_numbers(nudges->jaccard, TG__NUDGES));
    tg__page_widget(page, "plot", plot, NULL);
}

static void add_budget(tg__page *page, const tg__budget *b)
{
    const struct {
        const char *name;
        tg__error_term term;
        const char *meaning;
    } rows[] = {
        {"Measured", b->measured, "The part's surface against the reference."},
        {"Method's floor", b->floor,
         "A perfect part, simulated at this pose with this scan's blur and noise, and measured the "
         "same way."},
        {"The part", b->part, "What remains."},
        {"Threshold", b->threshold,
         "How far the surface moves as the level changes by 5% of the contrast."},
        {"Alignment", b->alignment, "How far off the pose came out for the perfect part."},
        {"Smoothing", b->smoothing, "How far the surface moves when smoothing is switched."}};
    tg__page_section(page, "Where the error comes from");
    g_autoptr(tg__table) table =
        tg__table_new("Source", "Signed mean (µm)", "RMS (µm)", "Meaning", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        tg__table_row(table, "sffs", rows[i].name, rint(1e4 * rows[i].term.signed_mm) / 10,
                      rint(1e4 * rows[i].term.rms_mm) / 10, rows[i].meaning);
    tg__page_table(page, table);
    if (b->undefined)
        tg__page_text(page, "The floor is unknown: %s.", b->undefined);
    else
        tg__page_text(page,
                      "The part's own error is %s the %.1f µm by which those three choices "
                      "together move the surface. A perfect part scores Dice %.4f.",
                      b->part.rms_mm > b->sensitivity_mm ? "larger than" : "within",
                      1000 * b->sensitivity_mm, b->floor_dice);
    if (isnan(b->shifts_mm.dice[0]))
        return;
    add_nudges(page, "Overlap as the reference is shifted", "Shift (mm)", &b->shifts_mm);
    add_nudges(page, "Overlap as the reference is turned", "Turn (degrees)", &b->turns_degrees);
}

static void add_conditions(tg__page *page, const tg__findings *f, json_t *results)
{
    json_t *scan = json_object_get(results, "scan");
    const tg_alignment *a = &f->alignment;
    const tg_verdict *v = &f->verdict;
    double shrinkage[3];
    for (int axis = 0; axis < 3; axis++)
        shrinkage[axis] = rint(1e5 * (a->scale[axis] - 1)) / 1e3 + 0.0;
    g_autoptr(tg__table) table = tg__table_new("Item", "Value", NULL);
    if (f->scan) {
        tg__table_row(table, "so", "Voxels", json_incref(json_object_get(scan, "size")));
        tg__table_row(table, "so", "Voxel size (mm)",
                      json_incref(json_object_get(scan, "spacing_mm")));
        tg__table_row(table, "so", "Background, material (grey values)",
                      tg__json_numbers((double[]){f->background, f->material}, 2));
        tg__table_row(
            table, "so", "Contrast, noise SD",
            json_pack("[Oo]", json_object_get(scan, "contrast"), tg__json_number(f->noise_sd)));
        tg__table_row(table, "sf", "Edge width (mm)", f->edge_width_mm);
    }
    tg__table_row(table, "so", "U from noise, level, pose (mm)",
                  tg__json_numbers((double[]){v->noise_mm, v->level_mm, v->pose_mm}, 3));
    tg__table_row(table, "so", "Reference: area (mm²), volume (mm³)",
                  tg__json_numbers((double[]){f->reference.area_mm2, f->reference.volume_mm3}, 2));
    tg__table_row(table, "so", "Size against the reference along its x, y, z (%; not applied)",
                  tg__json_numbers(shrinkage, 3));
    tg__table_row(table, "so", "Reference to scan", tg__json_transform(&a->reference_to_scan));
    tg__table_row(table, "si", "Free rotations", a->free_rotations);
    for (char **note = f->scan ? f->scan->notes : NULL; note && *note; note++)
        tg__table_row(table, "ss", "On reading the scan", *note);
    tg__page_section(page, "Scan and alignment");
    tg__page_table(page, table);
}

tg_status tg__write_evaluation_page(tg__output *output, const tg__findings *f,
                                    const tg__illustrations *shown, json_t *results)
{
    json_t *provenance = json_object_get(results, "provenance");
    const char *scan = json_string_value(json_object_get(provenance, "scan"));
    const char *reference = json_string_value(json_object_get(provenance, "reference"));
    g_autofree char *subtitle = g_strdup_printf(
        "Scan %s against reference %s, by the %s method, %.10s", scan ? scan : "data",
        reference ? reference : "mesh", tg_method_name(f->methods[0].method),
        json_string_value(json_object_get(provenance, "date")));
    g_autoptr(tg__page) page =
        tg__page_new(f->options.title ? f->options.title : "Accuracy report", subtitle);
    add_verdict(page, f, results);
    add_maps(page, f, shown);
    add_patches(page, f);
    if (f->scan)
        add_sections(page, f, shown);
    if (f->options.budget)
        add_budget(page, &f->budget);
    add_walls(page, f, shown, results);
    add_methods(page, f, shown, results);
    add_conditions(page, f, results);
    g_autoptr(tg__table) definitions = tg__metric_definitions(),
                         signatures = tg__table_new("Checked by", "Date", "Signature", NULL);
    tg__page_section(page, "Definitions");
    tg__page_table(page, definitions);
    tg__page_section(page, "Sign-off");
    tg__table_row(signatures, "oss", json_pack("[[][][]]"), "", "");
    tg__page_table(page, signatures);
    return tg__page_write(output, page, results);
}
