/* The error budget, and the sections below what a lab needs. */
#include "Report/evaluation_page.h"

static const double RAREST_GREY_SHOWN = 1e-6;

void tg__plot_spread(json_t *plot, const char *name, const char *style, const tg__spread *spread,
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

static void add_term(tg__table *table, const char *name, tg__error_term term, const char *meaning)
{
    tg__table_row(table, "soos", name, tg__fixed_cell(1000 * term.signed_mm, 1),
                  tg__fixed_cell(1000 * term.rms_mm, 1), meaning);
}

void tg__page_budget(tg__page *page, const tg__budget *b)
{
    tg__page_section(page, "Where the error comes from");
    if (b->undefined)
        tg__page_text(page,
                      "Of the %.1f µm (RMS) that were measured, the scan's share is unknown: %s.",
                      1000 * b->measured.rms_mm, b->undefined);
    else
        tg__page_text(page,
                      "Of the %.1f µm (RMS) that were measured, %.1f µm are the part's own, and "
                      "%.1f µm are the scan's, which would show them on a perfect part.",
                      1000 * b->measured.rms_mm, 1000 * b->part.rms_mm, 1000 * b->floor.rms_mm);
    g_autoptr(tg__table) sum =
        tg__table_new("What adds up", "Signed mean (µm)", "RMS (µm)", "Meaning", NULL);
    add_term(sum, "The part", b->part, "What remains when the scan's share is taken away.");
    add_term(
        sum, "The scan", b->floor,
        "A perfect part, simulated at this pose with this scan's blur and noise, and measured the "
        "same way.");
    add_term(sum, "Measured", b->measured, "Means add; RMS values add as squares.");
    tg__page_table(page, sum);
    tg__page_text(page,
                  "Sensitivities are no part of that sum. Together, these three choices move the "
                  "surface by %.1f µm%s.",
                  1000 * b->sensitivity_mm,
                  b->undefined ? ""
                  : b->part.rms_mm > b->sensitivity_mm
                      ? ", which is less than the part's own error"
                      : ", which could account for the part's own error");
    g_autoptr(tg__table) choices =
        tg__table_new("Sensitivity", "Signed mean (µm)", "RMS (µm)", "Meaning", NULL);
    add_term(choices, "Threshold", b->threshold,
             "How far the surface moves as the level changes by 5% of the contrast.");
    add_term(choices, "Alignment", b->alignment,
             "How far off the pose came out for the perfect part.");
    add_term(choices, "Smoothing", b->smoothing,
             "How far the surface moves when smoothing is switched.");
    tg__page_table(page, choices);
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

void tg__page_research(tg__page *page, const tg__findings *f, const tg__illustrations *shown,
                       json_t *results)
{
    json_t *deviations =
        tg__plot_new("Deviation of the part's surface", "Deviation (mm)", "Area (%)");
    json_t *greys =
        tg__plot_new("Grey values, and each method's level", "Grey value", "Voxels (%)");
    json_object_set_new(greys, "log_y", json_true());
    tg__plot_spread(greys, "scan", "steps", &shown->greys, RAREST_GREY_SHOWN);
    for (int c = 0; c < shown->mixture_count; c++) {
        g_autofree char *name = g_strdup_printf("Gaussian %d of the mixture", c + 1);
        tg__plot_spread(greys, name, "line", &shown->mixture[c], RAREST_GREY_SHOWN);
    }
    for (size_t i = 0; i < f->options.method_count; i++) {
        tg__plot_spread(deviations, tg_method_name(f->methods[i].method), "steps",
                        &shown->deviations[i], 0);
        tg__plot_mark(greys, tg_method_name(f->methods[i].method), f->methods[i].level);
    }
    tg__plot_mark(deviations, "tolerance", f->options.tolerance_mm);
    tg__plot_mark(deviations, "", -f->options.tolerance_mm);
    tg__page_section(page, "For researchers: overlap, and the methods side by side");
    tg__page_text(page, "The verdict rests on the first method alone, %s.",
                  tg_method_name(f->methods[0].method));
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
    if (f->options.budget && !isnan(f->budget.shifts_mm.dice[0])) {
        if (!f->budget.undefined)
            tg__page_text(page, "A perfect part scores Dice %.4f in this scan.",
                          f->budget.floor_dice);
        add_nudges(page, "Overlap as the reference is shifted", "Shift (mm)", &f->budget.shifts_mm);
        add_nudges(page, "Overlap as the reference is turned", "Turn (degrees)",
                   &f->budget.turns_degrees);
    }
    g_autoptr(tg__table) definitions = tg__metric_definitions();
    tg__page_section(page, "Definitions");
    tg__page_table(page, definitions);
}
