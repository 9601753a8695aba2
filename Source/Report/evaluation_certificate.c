/* One printed page that stands alone. On screen it is hidden, as the page says all of it. */
#include "Report/evaluation_page.h"

/* What one sheet has room for. */
enum {
    MOST_REASONS = 3,
    MOST_CHARACTERISTICS = 6
};

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static void add_identity(tg__page *page, const tg_evaluate_options *o, const json_t *provenance)
{
    g_autofree char *date = g_strndup(text_at(provenance, "date"), sizeof "2000-01-01" - 1);
    const char *const cells[] = {o->part,          o->job,           o->printer,
                                 o->part_material, o->operator_name, date};
    g_autoptr(tg__table) table =
        tg__table_new("Part", "Job", "Printer", "Material", "Operator", "Date", NULL);
    tg__table_row(table, "");
    for (size_t i = 0; i < G_N_ELEMENTS(cells); i++)
        tg__table_cells(table, "s", cells[i] ? cells[i] : "");
    tg__page_table(page, table);
}

static void add_limits(tg__page *page, const tg__findings *f)
{
    const tg_evaluate_options *o = &f->options;
    const tg__dimensions *d = tg__first_dimensions(f);
    g_autoptr(GString) text = g_string_new("Limits:");
    if (!isnan(o->tolerance_mm))
        g_string_append_printf(
            text, " %g%% of the surface within ±%g mm, and no patch beyond twice that;",
            100 * o->pass_share, o->tolerance_mm);
    const struct {
        const char *before, *unit;
        double limit;
    } others[] = {{"pores up to", " mm", o->max_pore_mm},
                  {"porosity up to", "%", o->max_porosity_percent},
                  {"walls from", " mm", o->min_wall_mm}};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        if (!isnan(others[i].limit))
            g_string_append_printf(text, " %s %g%s;", others[i].before, others[i].limit,
                                   others[i].unit);
    if (d && d->count)
        g_string_append_printf(text, " the plan's %zu characteristic%s;", d->count,
                               d->count == 1 ? "" : "s");
    if (text->str[text->len - 1] == ':')
        g_string_append(text, " none were given;");
    text->str[text->len - 1] = '.';
    tg__page_text(page,
                  "%s Deviations are from %s%s. A pass or a fail holds with the uncertainty, at "
                  "95%%, counted against it.%s%s%s%s",
                  text->str, o->datums ? "the datums " : "the best fit", o->datums ? o->datums : "",
                  o->partial ? " Only what was scanned is judged." : "",
                  o->excerpt ? " The model's cuts are not judged." : "",
                  o->outer ? " Only the outside is judged." : "",
                  o->ignore ? " A region was left out on request." : "");
}

static void add_failures(tg__page *page, const tg__dimensions *d)
{
    size_t counts[TG_VERDICT_INCONCLUSIVE + 1] = {0};
    for (size_t i = 0; d && i < d->count; i++)
        counts[d->characteristics[i].verdict]++;
    size_t others = counts[TG_VERDICT_FAIL] + counts[TG_VERDICT_INCONCLUSIVE];
    if (!others)
        return;
    g_autoptr(tg__table) table = tg__characteristics_table(d, MOST_CHARACTERISTICS);
    tg__page_text(page, "Characteristics: %zu pass, %zu fail, %zu inconclusive.%s",
                  counts[TG_VERDICT_PASS], counts[TG_VERDICT_FAIL], counts[TG_VERDICT_INCONCLUSIVE],
                  others > MOST_CHARACTERISTICS
                      ? " The following pages list those that have no room here."
                      : "");
    tg__page_table(page, table);
}

static void add_inputs(tg__page *page, const json_t *provenance)
{
    static const char *const INPUTS[][3] = {{"Measured", "scan", "scan_xxh128"},
                                            {"Reference", "reference", "reference_xxh128"},
                                            {"Plan", "plan", "plan_xxh128"}};
    g_autoptr(tg__table) table = tg__table_new("Input", "File", "Hash (XXH128)", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(INPUTS); i++)
        if (text_at(provenance, INPUTS[i][2]))
            tg__table_row(table, "sos", INPUTS[i][0],
                          tg__json_text(text_at(provenance, INPUTS[i][1])),
                          text_at(provenance, INPUTS[i][2]));
    if (json_array_size(table) > 1)
        tg__page_table(page, table);
}

void tg__page_certificate(tg__page *page, const tg__findings *f, const tg__illustrations *shown,
                          const json_t *results)
{
    const json_t *provenance = json_object_get(results, "provenance");
    const tg_surface_metrics *surface = &f->methods[0].metrics.surface;
    tg__page_section_as(page, "certificate", "Inspection certificate");
    add_identity(page, &f->options, provenance);
    tg__page_verdict(page, f, MOST_REASONS);
    add_limits(page, f);
    tg__page_length(page, "Mean distance", "", surface->mean_distance_mm);
    tg__page_length(page, "Greatest distance", "", surface->hausdorff_mm);
    tg__page_length(page, "Uncertainty U (median)", "", f->verdict.uncertainty_mm);
    tg__page_figure(page, "Coverage", "%.2f%%", 100 * f->coverage);
    tg__page_still(page, shown->deviation_still,
                   shown->opens_on_reference ? TG__DEVIATION_LABEL ", on the reference"
                                             : TG__DEVIATION_LABEL,
                   &shown->deviation_scale);
    add_failures(page, tg__first_dimensions(f));
    add_inputs(page, provenance);
    g_autoptr(tg__table) signatures = tg__table_new("Checked by", "Date", "Signature", NULL);
    tg__table_row(signatures, "oss", json_pack("[[][][]]"), "", "");
    tg__page_table(page, signatures);
    tg__page_text(page, "Made by Tomogauge %s, which is not a certified medical device.",
                  tg_version());
}
