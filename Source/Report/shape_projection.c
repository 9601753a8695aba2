/* One shape against a model. */
#include "Report/shape.h"

static tg_status add_view(tg__page *page, const tg_shape_projection *p, const float *distances_mm,
                          const char *name)
{
    g_autoptr(GBytes) still = NULL;
    tg__colour_scale scale = {TG__DIVERGING, -p->largest_distance_mm, p->largest_distance_mm};
    TG_TRY(tg__shape_still(&still, p->surface, distances_mm, &scale));
    json_t *scene = tg__scene_new(name, "The shape beyond the model", "mm", &scale);
    tg__scene_add(scene, p->surface, distances_mm);
    tg__page_widget(page, "view", json_pack("{s[o]}", "scenes", scene), still);
    return TG_OK;
}

static void add_answer(tg__page *page, const tg_shape_projection *p)
{
    const double usual_sd = 3; /* all but 3 in 1000 of a normal population lie within it */
    size_t farthest = 0;
    for (size_t m = 0; m < p->modes; m++)
        farthest = fabs(p->scores_sd[m]) > fabs(p->scores_sd[farthest]) ? m : farthest;
    double sd = p->modes ? fabs(p->scores_sd[farthest]) : 0;
    g_autofree char *headline =
        sd > usual_sd
            ? g_strdup_printf("It lies %.1f SD from the mean on mode %zu", sd, farthest + 1)
            : g_strdup_printf("It lies within %.1f SD of the mean on every mode", sd);
    g_autoptr(json_t) lines = json_pack(
        "[o]", json_sprintf("Those modes rebuild it to %.3g mm on average, and %.3g mm at worst; "
                            "the scores say nothing of the rest.",
                            p->mean_distance_mm, p->largest_distance_mm));
    tg__page_banner(page, sd > usual_sd ? "inconclusive" : "plain", headline, lines);
}

tg_status tg__write_projection_report(tg__output *output, const tg__projected *projected)
{
    const tg_shape_projection *p = projected->projection;
    g_autoptr(json_t) results = tg__results_new("shape project");
    g_autoptr(tg__table) scores = tg__table_new("mode", "score_sd", NULL);
    g_autoptr(tg__page) page = tg__page_new("Shape against a model", projected->name);
    json_object_set_new(results, "scores_sd", tg__json_numbers(p->scores_sd, p->modes));
    TG_SET_FIELD(results, p, mahalanobis_distance);
    TG_SET_FIELD(results, p, scale);
    TG_SET_FIELD(results, p, mean_distance_mm);
    TG_SET_FIELD(results, p, largest_distance_mm);
    json_object_set_new(results, "mirrored", json_boolean(projected->subject->is_mirrored));
    tg__withhold_identifiers(json_object_get(results, "provenance"),
                             projected->subject->identifiers);
    for (size_t m = 0; m < p->modes; m++)
        tg__table_row(scores, "zf", m + 1, p->scores_sd[m]);
    add_answer(page, p);
    tg__page_figure(page, "Modes", "%zu", p->modes);
    tg__page_figure(page, "Mahalanobis distance", "%.3g", p->mahalanobis_distance);
    tg__page_figure(page, "Mean distance", "%.3g mm", p->mean_distance_mm);
    tg__page_figure(page, "Largest distance", "%.3g mm", p->largest_distance_mm);
    if (projected->subject->is_mirrored)
        tg__page_text(page, "It is of the other side, and was mirrored to match the model.");
    TG_TRY(add_view(page, p, projected->distances_mm, projected->name));
    tg__page_table_as(page, scores, "Mode", "Score (SD)", NULL);
    TG_TRY(tg__table_write(output, "scores.csv", scores));
    TG_TRY(tg__results_write(output, results));
    return tg__page_write(output, page, results);
}
