/* The page's order: the verdict and where the faults are, then what a lab needs, then research. */
#include "Report/evaluation_page.h"

#include "Report/porosity.h"

enum {
    OPENING_REASONS = 2
};

void tg__page_length(tg__page *page, const char *label, const char *sign, double mm)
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

void tg__page_still(tg__page *page, GBytes *png, const char *label, const tg__colour_scale *scale)
{
    json_t *scene = tg__scene_new("From both sides", label, "mm", scale);
    json_object_set_new(json_object_get(scene, "scale"), "missing", json_string("not measured"));
    tg__page_widget(page, "still", scene, png);
}

void tg__page_verdict(tg__page *page, const tg__findings *f, size_t most_reasons)
{
    static const char *const headlines[] = {NULL, "Pass", "Fail", "Inconclusive"};
    g_autoptr(json_t) lines = json_array();
    if (!f->verdict.kind) {
        g_autofree char *diagnosis = tg_alignment_diagnosis(&f->alignment);
        json_array_append_new(
            lines,
            json_string(diagnosis ? diagnosis : "Give a tolerance or a plan for a verdict."));
        tg__page_banner(page, diagnosis ? "fail" : "plain",
                        diagnosis ? "Wrong reference" : "Measured, not judged", lines);
        return;
    }
    size_t count = g_strv_length(f->verdict.reasons);
    /* What limits a pass is never cut short. */
    size_t shown = f->verdict.kind == TG_VERDICT_PASS ? count : MIN(count, most_reasons);
    for (size_t i = 0; i < shown; i++)
        json_array_append_new(lines, tg__json_text(f->verdict.reasons[i]));
    if (shown < count)
        json_array_append_new(
            lines, json_sprintf("“Reasons for the verdict” has %zu more.", count - shown));
    g_autoptr(GString) headline = g_string_new(headlines[f->verdict.kind]);
    if (!isnan(f->options.tolerance_mm))
        g_string_append_printf(headline, " at ±%g mm", f->options.tolerance_mm);
    if (f->options.plan)
        g_string_append(headline, isnan(f->options.tolerance_mm) ? " by the plan"
                                                                 : ", together with the plan");
    tg__page_banner(page, tg_verdict_name(f->verdict.kind), headline->str, lines);
}

static void add_figures(tg__page *page, const tg__findings *f)
{
    const tg_method_result *first = &f->methods[0];
    const tg_surface_metrics *surface = &first->metrics.surface;
    tg__page_length(page, "Mean distance", "", surface->mean_distance_mm);
    tg__page_length(page, "Signed mean", "+", surface->signed_mean_mm);
    tg__page_length(page, "95% lie within", "", surface->hausdorff95_mm);
    tg__page_length(page, "Greatest distance", "", surface->hausdorff_mm);
    add_share(page, "Within tolerance", "",
              MIN(surface->test_within_tolerance, surface->reference_within_tolerance));
    if (f->coverage > f->options.pass_share && !f->cuts)
        add_share(page, "Volume difference", "+", first->volume_mm3 / f->reference.volume_mm3 - 1);
    add_share(page, "Coverage", "", f->coverage);
    tg__page_length(page, "Uncertainty U", "", f->verdict.uncertainty_mm);
    if (first->unmeasured_area_mm2 > 0 || first->foreign_volume_mm3 > 0)
        tg__page_text(page,
                      "Left out of the scores: %.4g mm³ of foreign material, and %.4g mm² of the "
                      "reference (%.2f%%) that could not be measured.",
                      first->foreign_volume_mm3, first->unmeasured_area_mm2,
                      100 * first->unmeasured_area_mm2 / f->reference.area_mm2);
}

static void add_reasons(tg__page *page, const tg__findings *f)
{
    if (f->verdict.kind <= TG_VERDICT_PASS || g_strv_length(f->verdict.reasons) <= OPENING_REASONS)
        return;
    tg__page_section(page, "Reasons for the verdict");
    for (char **reason = f->verdict.reasons; *reason; reason++)
        tg__page_text(page, "%s", *reason);
}

static void add_parts(tg__page *page, const GArray *parts)
{
    if (parts->len < 2)
        return;
    g_autoptr(tg__table) table =
        tg__table_new("Part", "Verdict", "In the scan at (mm)", "Mean distance (mm)",
                      "Greatest distance (mm)", "Coverage (%)", "Reason", NULL);
    for (guint i = 0; i < parts->len; i++) {
        const tg__part *p = &g_array_index(parts, tg__part, i);
        tg__table_row(table, "ioooooo", (int)i + 1, tg__json_text(tg_verdict_name(p->verdict.kind)),
                      json_sprintf("%.1f, %.1f, %.1f", p->centre.x, p->centre.y, p->centre.z),
                      tg__fixed_cell(p->surface.mean_distance_mm, 3),
                      tg__fixed_cell(p->surface.hausdorff_mm, 3),
                      tg__fixed_cell(100 * p->coverage, 1),
                      tg__json_text(p->verdict.kind ? p->verdict.reasons[0] : NULL));
    }
    tg__page_section(page, "The parts in the scan");
    tg__page_text(page, "The maps, findings and figures on this page are those of part 1.");
    tg__page_table(page, table);
}

static void add_cuts(tg__page *page, const tg__findings *f)
{
    if (!f->cuts || !f->cuts->len)
        return;
    tg_transform to_reference = tg__inverse(f->alignment.reference_to_scan);
    g_autoptr(tg__table) table =
        tg__table_new("Cut", "Area (mm²)", "x (mm)", "y (mm)", "z (mm)", NULL);
    for (guint i = 0; i < f->cuts->len; i++) {
        const tg__cut *cut = &g_array_index(f->cuts, tg__cut, i);
        tg__vec at = tg__apply(&to_reference, cut->centre);
        tg__table_row(table, "ioooo", (int)i + 1, tg__fixed_cell(cut->area_mm2, 1),
                      tg__fixed_cell(at.x, 1), tg__fixed_cell(at.y, 1), tg__fixed_cell(at.z, 1));
    }
    tg__page_section(page, "Where the model was cut from the anatomy");
    tg__page_table(page, table);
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
    tg__plot_spread(plot, "part", "steps", &f->walls.spread, 0);
    tg__plot_spread(plot, "reference", "steps", &f->reference_walls.spread, 0);
    tg__page_widget(page, "plot", plot, NULL);
    tg__page_still(page, shown->thickness_still, "Wall thickness", &shown->thickness_scale);
    g_autoptr(tg__table) table = tg__table_new("", "1% thinner than (mm)", "5% (mm)", "Median (mm)",
                                               "95% (mm)", "Voids", "Their volume (mm³)", NULL);
    add_wall_row(table, "Part", &f->walls, json_object_get(voids, "part"));
    add_wall_row(table, "Reference", &f->reference_walls, json_object_get(voids, "reference"));
    tg__page_table(page, table);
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
    for (int row = 0; row < 3; row++)
        tg__table_row(table, "oo", json_sprintf("Reference to scan, row %d", row + 1),
                      tg__json_numbers(a->reference_to_scan.m[row], 4));
    tg__table_row(table, "si", "Free rotations", a->free_rotations);
    for (char **note = f->scan ? f->scan->notes : NULL; note && *note; note++)
        tg__table_row(table, "ss", "On reading the scan", *note);
    tg__page_section(page, "Scan and alignment");
    tg__page_table(page, table);
    json_t *notes = json_object_get(results, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++)
        tg__page_text(page, "%s", json_string_value(json_array_get(notes, i)));
}

/* The part is named wherever the title is: on the tab, and on every printed page. */
static char *title_of(const tg_evaluate_options *o, const char *scan)
{
    const char *parts[] = {o->title, o->part, o->job};
    GString *title = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (parts[i] && *parts[i])
            g_string_append_printf(title, "%s%s", title->len ? " · " : "", parts[i]);
    if (!title->len)
        g_string_printf(title, scan ? "Accuracy report: %s" : "Accuracy report%s",
                        scan ? scan : "");
    return g_string_free(title, false);
}

tg_status tg__write_evaluation_page(tg__output *output, const tg__findings *f,
                                    const tg__illustrations *shown, json_t *results)
{
    json_t *provenance = json_object_get(results, "provenance");
    const char *scan = json_string_value(json_object_get(provenance, "scan"));
    const char *reference = json_string_value(json_object_get(provenance, "reference"));
    g_autofree char *title = title_of(&f->options, scan);
    g_autofree char *subtitle = g_strdup_printf(
        "Scan %s against reference %s, %.10s", scan ? scan : "data", reference ? reference : "mesh",
        json_string_value(json_object_get(provenance, "date")));
    g_autoptr(tg__page) page = tg__page_new(title, subtitle);
    if (f->options.back_link)
        tg__page_parent(page, "← All parts", f->options.back_link);
    tg__page_certificate(page, f, shown, results);
    tg__page_section_as(page, "opening", NULL);
    tg__page_verdict(page, f, OPENING_REASONS);
    tg__page_part(page, f, shown);
    add_figures(page, f);
    add_reasons(page, f);
    add_parts(page, f->parts);
    tg__page_finding_tables(page, f, shown);
    add_cuts(page, f);
    if (f->porosity)
        tg__page_porosity(page, f->porosity);
    add_walls(page, f, shown, results);
    if (f->options.budget)
        tg__page_budget(page, &f->budget);
    add_conditions(page, f, results);
    tg__page_research(page, f, shown, results);
    return tg__page_write(output, page, results);
}
