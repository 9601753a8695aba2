#include "Report/reconstruction_study.h"

typedef struct writing {
    tg__output *output;
    tg__page *page;
    json_t *results;
    const tg__reconstruction_study *study;
} writing;

static json_t *json_of_errors(const tg__errors *errors)
{
    json_t *entry = json_object();
    tg__json_set_number(entry, "outer_mm", errors->mean_mm[0]);
    tg__json_set_number(entry, "inner_mm", errors->mean_mm[1]);
    tg__json_set_number(entry, "total_mm", tg__total_mm(errors));
    if (!isnan(errors->covered[0])) {
        tg__json_set_number(entry, "outer_coverage", errors->covered[0]);
        tg__json_set_number(entry, "inner_coverage", errors->covered[1]);
        tg__json_set_number(entry, "coverage", (errors->covered[0] + errors->covered[1]) / 2);
    }
    return entry;
}

static void add_error_cells(tg__table *table, const tg__errors *errors)
{
    tg__table_cells(table, "fff", errors->mean_mm[0], errors->mean_mm[1], tg__total_mm(errors));
}

static tg_status write_methods(const writing *w)
{
    const char *no_groups = "needs a database with groups of at least 4 subjects";
    g_autoptr(tg__table) table =
        tg__table_new("method", "description", "outer_mm", "inner_mm", "total_mm", NULL);
    g_autoptr(tg__table) each =
        tg__table_new("subject", "method", "outer_mm", "inner_mm", "total_mm", NULL);
    json_t *methods = json_object(), *names = json_array(), *bars[2] = {json_array(), json_array()};
    json_object_set_new(w->results, "methods", methods);
    for (size_t m = 0; m < TG_RECONSTRUCT_METHOD_COUNT; m++) {
        const char *name = tg_reconstruct_methods()[m];
        tg__errors mean = w->study->mean.methods[m];
        bool ran = !isnan(tg__total_mm(&mean));
        json_object_set_new(methods, name, json_of_errors(&mean));
        tg__table_row(table, "ss", name, ran ? tg__method_at(m)->summary : no_groups);
        add_error_cells(table, &mean);
        if (!ran) {
            json_object_set_new(json_object_get(methods, name), "undefined",
                                json_string(no_groups));
            continue;
        }
        json_array_append_new(names, json_string(name));
        for (int inner = 0; inner < 2; inner++)
            json_array_append_new(bars[inner], tg__json_number(mean.mean_mm[inner]));
        for (size_t s = 0; s < w->study->count; s++) {
            tg__table_row(each, "ss", w->study->names->pdata[s], name);
            add_error_cells(each, &w->study->folds[s].methods[m]);
        }
    }
    tg__page_section(w->page, "Methods");
    tg__page_text(w->page,
                  "Mean distance from the true surfaces' vertices to the fitted surfaces, from 23 "
                  "simulated points (M16bs) with 1 mm of noise and a tilt of a few degrees. The "
                  "millimetres belong to this cohort: they cannot be compared with the 7.64 mm "
                  "published for another.");
    tg__page_table_as(w->page, table, "Method", "Description", "Skin (mm)", "Organs (mm)",
                      "Total (mm)", NULL);
    json_t *plot = tg__plot_new("Error by method", "Method", "Mean error (mm)");
    tg__plot_add(plot, "skin", "bars", json_incref(names), bars[0]);
    tg__plot_add(plot, "organs", "bars", names, bars[1]);
    tg__page_widget(w->page, "plot", plot, NULL);
    TG_TRY(tg__table_write(w->output, "methods.csv", table));
    return tg__table_write(w->output, "subjects.csv", each);
}

static void plot_uncertainty(const writing *w)
{
    json_t *plot = tg__plot_new("The posterior's error against what it expected, by subject",
                                "Expected mean error (mm)", "Mean error (mm)");
    for (int inner = 0; inner < 2; inner++) {
        json_t *expected = json_array(), *found = json_array();
        for (size_t s = 0; s < w->study->count; s++) {
            json_array_append_new(expected, tg__json_number(w->study->expected_mm[s][inner]));
            json_array_append_new(found,
                                  tg__json_number(w->study->folds[s].methods[0].mean_mm[inner]));
        }
        tg__plot_add(plot, inner ? "organs" : "skin", "points", expected, found);
        tg__plot_name_points(plot, tg__json_names(w->study->names), NULL);
    }
    tg__page_widget(w->page, "plot", plot, NULL);
}

static tg_status write_point_sets(const writing *w)
{
    g_autoptr(tg__table) table = tg__table_new("point_set", "method", "alpha", "outer_mm",
                                               "inner_mm", "total_mm", "coverage", NULL);
    g_autoptr(tg__table) shown = tg__table_new("Set", "Layout", NULL);
    int alphas = w->study->has_landmarks ? TG__ALPHAS : 1;
    for (int a = 0; a < alphas; a++)
        tg__table_cells(shown, "o", json_sprintf("7AA, alpha %g (mm)", TG__STUDY_ALPHAS[a]));
    tg__table_cells(shown, "ss", "Posterior (mm)", "Its coverage");
    json_t *sets = json_object();
    json_object_set_new(w->results, "point_sets", sets);
    for (int set = 0; set < TG__POINT_SETS; set++) {
        g_autofree char *name = tg__layout_name(set / TG__EXTRA_CHOICES, set % TG__EXTRA_CHOICES);
        json_t *affine = json_array();
        tg__table_row(shown, "ss", name, tg__layout_summary(set / TG__EXTRA_CHOICES));
        for (int a = 0; a <= alphas; a++) {
            bool posterior = a == alphas;
            tg__errors mean = w->study->mean.point_sets[set][posterior ? TG__SET_POSTERIOR : a];
            double alpha = posterior ? NAN : TG__STUDY_ALPHAS[a];
            double coverage = (mean.covered[0] + mean.covered[1]) / 2;
            tg__table_row(table, "ssf", name, posterior ? "posterior" : "7AA", alpha);
            add_error_cells(table, &mean);
            tg__table_cells(table, "f", coverage);
            tg__table_cells(shown, posterior ? "ff" : "f", tg__total_mm(&mean), coverage);
            json_t *entry = json_of_errors(&mean);
            if (posterior) {
                json_object_set_new(sets, name,
                                    json_pack("{so so}", "7AA", affine, "posterior", entry));
            } else {
                tg__json_set_number(entry, "alpha", alpha);
                json_array_append_new(affine, entry);
            }
        }
    }
    tg__page_section(w->page, "Point sets");
    tg__page_text(w->page,
                  "Total error in mm. b adds 3 points on the back, and s adds 4 on the "
                  "shoulders.%s",
                  alphas > 1 ? "" : " Alpha needs a database with landmarks.");
    tg__page_table(w->page, shown);
    return tg__table_write(w->output, "point_sets.csv", table);
}

static tg_status show_extremes(const writing *w)
{
    const size_t *extremes = w->study->extremes;
    double reach_mm = ceil(2 * tg__total_mm(w->study->folds[extremes[1]].methods));
    g_autoptr(json_t) scenes = json_array();
    for (int worst = 0; worst < 2; worst++) {
        const tg__fold *fold = &w->study->folds[extremes[worst]];
        const float *errors = w->study->errors_mm[worst];
        g_autoptr(json_t) balls = json_array();
        tg__add_balls(balls, (float(*)[3])fold->digitised.points, fold->digitised.count,
                      "digitised", "#1b2430");
        for (int sd = 0; sd < 2; sd++) {
            g_autofree char *title =
                g_strdup_printf("%s (%s, %.3g mm), %s", worst ? "Worst" : "Best",
                                (char *)w->study->names->pdata[extremes[worst]],
                                tg__total_mm(fold->methods), sd ? "uncertainty" : "error");
            tg__colour_scale scale = {sd ? TG__SEQUENTIAL : TG__DIVERGING, sd ? 0 : -reach_mm,
                                      reach_mm};
            tg__add_anatomy_scenes(scenes, title,
                                   sd ? "Standard deviation" : "Outside the true surface",
                                   fold->fitted, sd ? fold->sd_mm : errors, &scale, balls);
        }
    }
    tg__page_section(w->page, "The posterior's best and worst subjects");
    tg__page_widget(w->page, "view", json_pack("{sO}", "scenes", scenes), NULL);
    return TG_OK;
}

static void add_answer(const writing *w, const tg__errors *posterior)
{
    size_t other = w->study->best_other, wins = w->study->wins, count = w->study->count;
    double other_mm = tg__total_mm(&w->study->mean.methods[other]);
    bool is_clear = w->study->is_clear;
    g_autofree char *headline = g_strdup_printf(
        "The posterior finds a new subject's skin to %.1f mm, and its organs to %.1f mm",
        posterior->mean_mm[0], posterior->mean_mm[1]);
    g_autoptr(json_t) lines = json_pack(
        "[o]", json_sprintf("Its total error is %.2f mm, against %.2f mm for %s, the best of the "
                            "others. It is the closer in %zu of %zu subjects%s.",
                            tg__total_mm(posterior), other_mm, tg_reconstruct_methods()[other],
                            wins, count, is_clear ? "" : ", which could be chance"));
    tg__page_banner(w->page, is_clear ? "plain" : "inconclusive", headline, lines);
}

tg_status tg__write_reconstruction_study(tg__output *output, const tg__reconstruction_study *study)
{
    g_autoptr(json_t) results = tg__results_new("reconstruct study");
    g_autoptr(tg__page) page =
        tg__page_new("Reconstruction study", "Each subject reconstructed from the others");
    writing w = {output, page, results, study};
    tg__errors posterior = study->mean.methods[0];
    json_object_set_new(results, "subjects", json_integer((json_int_t)study->count));
    add_answer(&w, &posterior);
    tg__page_figure(page, "Subjects", "%zu", study->count);
    tg__page_figure(page, "Posterior's total error", "%.3g mm", tg__total_mm(&posterior));
    tg__page_figure(page, "Skin within its 95% interval", "%.1f%%", 100 * posterior.covered[0]);
    tg__page_figure(page, "Organs within theirs", "%.1f%%", 100 * posterior.covered[1]);
    TG_TRY(write_methods(&w));
    plot_uncertainty(&w);
    TG_TRY(show_extremes(&w));
    if (!isnan(tg__total_mm(study->folds->point_sets[0])))
        TG_TRY(write_point_sets(&w));
    json_object_set_new(results, "seconds", json_pack("{sf}", "total", study->seconds));
    TG_TRY(tg__results_write(output, results));
    return tg__page_write(output, page, results);
}
